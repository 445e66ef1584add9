"""Real Solr servers and their collections, through Solr's own HTTP API."""

import json
import subprocess
import time
import urllib.error
import urllib.parse
import urllib.request
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from ssl import create_default_context
from typing import Any

from harness.database import Database
from harness.services import Services, ctl

# As in test/services/solr/security.json.
USER = "reader"
PASSWORD = "p@ss: wörd"
TOKEN_KEY = b"a key for the tokens of the hivefed test server"

Document = Mapping[str, Any]


def ask_ctl(*arguments: str) -> Path:
    return Path(subprocess.check_output([ctl("solr"), *arguments], text=True).strip())


def java(program: Path, *arguments: str) -> list[str]:
    """The command that runs a Java source file with SolrJ."""
    prefix = ask_ctl("prefix")
    server = prefix / "libexec/apache-solr/server"
    jars = [server / "solr-webapp/webapp/WEB-INF/lib/*", server / "lib/*", server / "lib/ext/*"]
    options = ["-Dfile.encoding=UTF-8", "-Dlog4j2.level=OFF", "-cp", ":".join(map(str, jars))]
    return [str(prefix / "lib/jvm/bin/java"), *options, str(program), *arguments]


class Solr:
    """One of the servers of test/services/solr/ctl."""

    def __init__(self, services: Services, name: str) -> None:
        self.port = services.port("solr", name)
        self.is_cloud = name.startswith("cloud")
        self.files = ask_ctl("files", name)
        self.url = f"{'https' if name == 'secure' else 'http'}://127.0.0.1:{self.port}/solr"
        handlers: list[urllib.request.BaseHandler] = [urllib.request.ProxyHandler({})]
        if name == "secure":
            logins = urllib.request.HTTPPasswordMgrWithPriorAuth()
            logins.add_password(None, self.url, USER, PASSWORD, is_authenticated=True)
            context = create_default_context(cafile=self.files / "certificate.pem")
            handlers += [
                urllib.request.HTTPSHandler(context=context),
                urllib.request.HTTPBasicAuthHandler(logins),
            ]
        self._opener = urllib.request.build_opener(*handlers)

    def call(self, path: str, body: Any = None, **parameters: Any) -> Any:
        request = urllib.request.Request(
            f"{self.url}/{path}?{urllib.parse.urlencode(parameters)}",
            None if body is None else json.dumps(body).encode(),
            {"Content-Type": "application/json"},
        )
        try:
            with self._opener.open(request) as reply:
                return json.load(reply)
        except urllib.error.HTTPError as error:
            raise RuntimeError(f"{path}: {error.read().decode()}") from None

    def admin(self, action: str, **parameters: Any) -> Any:
        api = "admin/collections" if self.is_cloud else "admin/cores"
        return self.call(api, action=action, **parameters)

    def create(self, name: str, **parameters: Any) -> "Collection":
        """With a copy of the default configuration, and in SolrCloud two shards."""
        if self.is_cloud:
            self.admin("CREATE", name=name, **({"numShards": 2} | parameters))
        else:
            home = self.files / "home"
            subprocess.check_call(["cp", "-r", home / "configsets/_default", home / name])
            self.admin("CREATE", name=name)
        return Collection(self, name)

    @contextmanager
    def temporary(self, **parameters: Any) -> Iterator["Collection"]:
        collection = self.create(f"c{uuid.uuid4().hex[:12]}", **parameters)
        try:
            yield collection
        finally:
            collection.drop()

    def attach(self, db: Database, server: str = "solr", **options: object) -> None:
        listed = ", ".join(f"{name} %s" for name in ["url", *options])
        db.execute(
            f"CREATE SERVER IF NOT EXISTS {server} FOREIGN DATA WRAPPER hivefed_solr"
            f" OPTIONS ({listed})",
            [self.url, *map(str, options.values())],
        )


class KerberosSolr(Solr):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "kerberos")
        self.url = f"https://localhost:{self.port}/solr"

    def call(self, path: str, body: Any = None, **parameters: Any) -> Any:
        command = [
            str(ctl("solr")),
            "curl",
            f"{self.url}/{path}?{urllib.parse.urlencode(parameters)}",
        ]
        command += [] if body is None else ["--json", "@-"]
        return json.loads(subprocess.check_output(command, input=json.dumps(body).encode()))


class Collection:
    def __init__(self, solr: Solr, name: str) -> None:
        self.solr = solr
        self.name = name
        self.url = f"{solr.url}/{name}"

    def drop(self) -> None:
        if self.solr.is_cloud:
            self.solr.admin("DELETE", name=self.name)
        else:
            self.solr.admin("UNLOAD", core=self.name, deleteInstanceDir="true")

    def shards(self) -> Any:
        status = self.solr.admin("CLUSTERSTATUS", collection=self.name)
        return status["cluster"]["collections"][self.name]["shards"]

    def is_healthy(self) -> bool:
        return all(shard["health"] == "GREEN" for shard in self.shards().values())

    def split(self, shard: str) -> None:
        """Solr answers before the parts take over, so this waits for that."""
        self.solr.admin("SPLITSHARD", collection=self.name, shard=shard)
        while self.shards()[shard]["state"] == "active":
            time.sleep(0.05)

    def define(self, command: str, *definitions: Document) -> None:
        self.solr.call(f"{self.name}/schema", {command: definitions})
        # Other replicas reload in the background, and would not show what is committed meanwhile.
        if self.solr.is_cloud:
            self.solr.admin("RELOAD", name=self.name)

    def configure(self, command: str, setting: Document) -> None:
        self.solr.call(f"{self.name}/config", {command: setting})

    def add(self, documents: Iterable[Document], commit: bool = True) -> None:
        """None stands for no value."""
        body = [{k: v for k, v in document.items() if v is not None} for document in documents]
        self.solr.call(f"{self.name}/update", body, commit=str(commit).lower())

    def clear(self) -> None:
        self.solr.call(f"{self.name}/update", {"delete": {"query": "*:*"}}, commit="true")

    def search(self, **parameters: Any) -> Any:
        return self.solr.call(f"{self.name}/select", **({"q": "*:*"} | parameters))

    def documents(self) -> list[Document]:
        """All that Solr has accepted, committed or not, by id and without Solr's own fields."""
        self.add([])
        found = self.search(rows=100000, sort="id asc")["response"]["docs"]
        return [{k: v for k, v in each.items() if not k.startswith("_")} for each in found]

    def declare(
        self, db: Database, table: str, columns: str, server: str = "solr", **options: object
    ) -> None:
        self.solr.attach(db, server)
        options = {"collection": self.name} | options
        listed = ", ".join(f"{name} %s" for name in options)
        db.execute(
            f"CREATE FOREIGN TABLE {table} ({columns}) SERVER {server} OPTIONS ({listed})",
            [str(value) for value in options.values()],
        )

    def mount(self, db: Database, table: str = "t") -> None:
        self.solr.attach(db)
        db.execute(
            f"IMPORT FOREIGN SCHEMA collections LIMIT TO ({self.name}) FROM SERVER solr INTO public;"
            f" ALTER FOREIGN TABLE {self.name} RENAME TO {table}"
        )
