"""Real Accumulo instances, through their own Java client."""

import subprocess
import threading
import uuid
from base64 import b64decode, b64encode
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from harness.database import Database
from harness.services import Services, ctl

VERSIONS = ("2.1", "3.0", "1.10")

# The Java client waits for a dead manager for ever.
PATIENCE_SECONDS = 240


class Cell(NamedTuple):
    row: bytes | str
    family: bytes | str
    qualifier: bytes | str
    value: bytes | str
    label: bytes | str = b""
    time: int | None = None


def encode(word: bytes | str) -> str:
    return b64encode(word.encode() if isinstance(word, str) else word).decode()


class Accumulo:
    def __init__(self, services: Services, version: str) -> None:
        self.name = f"accumulo-{version}"
        self.port = services.port("accumulo", self.name)
        self.zookeeper = f"127.0.0.1:{self.port}"

    def java(self, program: object, *arguments: str) -> list[str]:
        return [str(ctl("accumulo")), "java", self.name, str(program), self.zookeeper, *arguments]

    @cached_property
    def _client(self) -> subprocess.Popen[str]:
        command = self.java(ctl("accumulo").with_name("Client.java"))
        return subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
        )

    def close(self) -> None:
        if "_client" in vars(self):
            self._client.communicate()

    def run(self, *words: str) -> list[str]:
        """A command of test/services/accumulo/Client.java."""
        assert self._client.stdin is not None
        assert self._client.stdout is not None
        watchdog = threading.Timer(PATIENCE_SECONDS, self._client.kill)
        watchdog.start()
        try:
            print(*words, sep="\t", file=self._client.stdin, flush=True)
            lines: list[str] = []
            while (line := self._client.stdout.readline()) != "ok\n":
                if not line or line.startswith("error "):
                    raise RuntimeError(f"{words[:2]}: {line or 'no answer from ' + self.name}")
                lines.append(line[:-1])
            return lines
        finally:
            watchdog.cancel()

    def create(
        self,
        cells: Iterable[Cell] = (),
        splits: Iterable[bytes | str] = (),
        namespace: str = "",
        time: str = "MILLIS",
    ) -> str:
        """The name of a new table, which lasts as long as the instance."""
        table = f"{namespace}{'.' if namespace else ''}t{uuid.uuid4().hex[:12]}"
        self.run("create", table, time)
        self.split(table, splits)
        self.put(table, cells)
        return table

    def split(self, table: str, rows: Iterable[bytes | str]) -> None:
        self.run("split", table, *map(encode, rows))

    def splits(self, table: str) -> list[bytes]:
        return [b64decode(line) for line in self.run("splits", table)]

    def put(self, table: str, cells: Iterable[Cell]) -> None:
        words: list[str] = []
        for cell in cells:
            words += map(encode, (cell.row, cell.family, cell.qualifier, cell.label))
            words += ["" if cell.time is None else str(cell.time), encode(cell.value)]
        self.run("put", table, *words)

    def cells(self, table: str) -> list[Cell]:
        """All that root may see, without their times."""
        lines = (line.split("\t") for line in self.run("scan", table))
        return [
            Cell(
                b64decode(row),
                b64decode(family),
                b64decode(name),
                b64decode(value),
                b64decode(label),
            )
            for row, family, name, label, _, value in lines
        ]

    def serve(self, db: Database) -> None:
        db.execute(
            """CREATE SERVER IF NOT EXISTS accumulo FOREIGN DATA WRAPPER hivefed_accumulo
                   OPTIONS (instance 'lab', zookeepers %s);
               CREATE USER MAPPING IF NOT EXISTS FOR CURRENT_USER SERVER accumulo
                   OPTIONS (user 'root', password 'secret')""",
            [self.zookeeper],
        )

    def declare(
        self,
        db: Database,
        table: str,
        columns: str,
        mapping: str,
        name: str = "t",
        **options: object,
    ) -> None:
        self.serve(db)
        options = {"table_name": table, "mapping": mapping} | options
        listed = ", ".join(f"{option} %s" for option in options)
        db.execute(
            f"CREATE FOREIGN TABLE {name} ({columns}) SERVER accumulo OPTIONS ({listed})",
            [str(value) for value in options.values()],
        )
