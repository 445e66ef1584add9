"""One version of real Hive: its metastore, and SQL through its HiveServer2."""

import fcntl
import hashlib
import json
import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from harness.database import Database
from harness.services import Services, ctl

Rows = list[tuple[str | None, ...]]


class HiveError(Exception):
    pass


class Hive:
    """Each of the two servers is started when it is first needed."""

    def __init__(self, services: Services, version: str, sql_server: str | None = None) -> None:
        self.version = version
        self._services = services
        self._metastore = f"metastore-{version.removesuffix('.0')}"
        self._hiveserver2 = sql_server or f"hiveserver2-{version}".removesuffix("-4.0")
        self._client: subprocess.Popen[str] | None = None
        self._databases: dict[str, HiveDatabase] = {}

    def start(self) -> None:
        self._services.start("hive", self._hiveserver2)

    def close(self) -> None:
        if self._client:
            self._client.communicate()
            self._client = None

    @property
    def port(self) -> int:
        return self._services.port("hive", self._metastore)

    @property
    def sql_port(self) -> int:
        return self._services.port("hive", self._hiveserver2)

    @property
    def uri(self) -> str:
        return f"thrift://127.0.0.1:{self.port}"

    @cached_property
    def files(self) -> Path:
        """A directory that is emptied when the metastore is."""
        self._services.port("hive", self._metastore)
        output = subprocess.check_output([ctl("hive"), "files", self._metastore], text=True)
        files = Path(output.strip())
        files.mkdir(exist_ok=True)
        return files

    def sql(self, script: str) -> Rows:
        """Runs statements, each ended by ";" and a newline, in a new session.

        Returns the rows of all of them, as text or None.
        """
        if not self._client:
            self._services.port("hive", self._hiveserver2)
            self._client = subprocess.Popen(
                [ctl("hive"), "sql", self._hiveserver2],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                encoding="utf-8",
            )
        assert self._client.stdin and self._client.stdout
        self._client.stdin.write(f"{script}\n\0")
        self._client.stdin.flush()
        rows: Rows = []
        for line in self._client.stdout:
            if line == "ok\n":
                return rows
            if line.startswith('error "'):
                raise HiveError(f"Hive {self.version}: {json.loads(line.removeprefix('error '))}")
            if line.startswith(('["', "[null")):
                rows.append(tuple(json.loads(line)))
        self.close()
        raise HiveError(f"the client ended: try {ctl('hive')} sql {self._hiveserver2}")

    def database(self, script: str, files: Mapping[str, bytes] | None = None) -> "HiveDatabase":
        """The database that the script builds. It is kept for later runs, so do not change it.

        The script runs in the new database, whose directory it knows as ${location}. The files
        are written there first, under their relative paths.
        """
        files = files or {}
        digest = hashlib.sha256(repr((script, sorted(files.items()))).encode()).hexdigest()
        name = f"test_{digest[:16]}"
        if name not in self._databases:
            database = HiveDatabase(self, name, self.files / f"{name}.db")
            built = self.files / f"{name}.built"
            with (self.files / f"{name}.lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if not (built.exists() and database.path.exists()):
                    built.unlink(missing_ok=True)
                    database.create(script, files)
                    built.touch()
            self._databases[name] = database
        return self._databases[name]


@dataclass(frozen=True)
class HiveDatabase:
    hive: Hive
    name: str
    path: Path

    def create(self, script: str = "", files: Mapping[str, bytes] | None = None) -> None:
        self.drop()
        self.path.mkdir()
        for relative, content in (files or {}).items():
            (self.path / relative).parent.mkdir(parents=True, exist_ok=True)
            (self.path / relative).write_bytes(content)
        self.hive.sql(f"CREATE DATABASE {self.name} LOCATION 'file:{self.path}'")
        self.sql(script)

    def drop(self) -> None:
        self.hive.sql(f"DROP DATABASE IF EXISTS {self.name} CASCADE")
        shutil.rmtree(self.path, ignore_errors=True)

    def sql(self, script: str) -> Rows:
        return self.hive.sql(f"USE {self.name};\nSET hivevar:location=file:{self.path};\n{script}")

    def mount(self, db: Database, schema: str = "public", server: str = "hive") -> None:
        """Imports every table, and creates the server and the schema if they are missing."""
        db.execute(
            f"""CREATE SERVER IF NOT EXISTS {server} FOREIGN DATA WRAPPER hivefed_hive
                    OPTIONS (metastore '{self.hive.uri}');
                CREATE SCHEMA IF NOT EXISTS {schema};
                IMPORT FOREIGN SCHEMA {self.name} FROM SERVER {server} INTO {schema}"""
        )
