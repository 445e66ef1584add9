"""HDFS through curl, which logs in by its own SPNEGO where it is asked to."""

import json
import os
import subprocess
from typing import Any
from urllib.parse import quote

from harness.kdc import Kdc
from harness.lake import HDFS_SUPERUSER, OPENER
from harness.services import Services


class CurlHdfs:
    """The name service "lake", and "brief", whose delegation tokens last 4 seconds."""

    def __init__(self, services: Services, kdc: Kdc, server: str = "secure_hdfs") -> None:
        self._server = server
        self.port = services.port("storage", server)
        cache = kdc.ticket_cache("hdfs/localhost", 86400)
        self._environment = os.environ | {"KRB5_CONFIG": str(kdc.config), "KRB5CCNAME": str(cache)}

    def urls(self, cluster: str = "lake", scheme: str = "http") -> str:
        first = self.port + (30 if scheme == "https" else 10)
        nodes = (0, 1) if cluster == "lake" else (2,)
        return ",".join(f"{scheme}://localhost:{first + node}" for node in nodes)

    def fail_over(self) -> None:
        OPENER.open(f"http://127.0.0.1:{self.port + 20}/").close()

    def ask(self, method: str, location: str, operation: str, body: bytes = b"") -> bytes:
        """As the superuser."""
        operation += f"&user.name={HDFS_SUPERUSER}" if self._server == "hdfs" else ""
        cluster, _, path = location.partition("://")[2].partition("/")
        command = ["curl", "--silent", "--fail-with-body", "--noproxy", "*", "--location"]
        command += ["--negotiate", "--user", ":", "--request", method]
        command += (
            ["--data-binary", "@-", "--header", "Content-Type: application/octet-stream"]
            if body
            else []
        )
        for url in self.urls(cluster).split(","):
            done = subprocess.run(
                [*command, f"{url}/webhdfs/v1/{quote(path)}?op={operation}"],
                input=body,
                stdout=subprocess.PIPE,
                env=self._environment,
            )
            if done.returncode == 0:
                return done.stdout
        raise RuntimeError(f"{operation} on {location}: {done.stdout!r}")

    def put(self, location: str, content: bytes, owner: str | None = None) -> None:
        """A file with an owner is for that user's eyes only."""
        self.ask("PUT", location, f"CREATE&permission={600 if owner else 644}", content)
        if owner:
            self.ask("PUT", location, f"SETOWNER&owner={owner}")

    def listing(self, location: str) -> Any:
        return json.loads(self.ask("GET", location, "LISTSTATUS"))["FileStatuses"]["FileStatus"]
