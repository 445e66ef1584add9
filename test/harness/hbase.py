"""A real HBase cluster, reached through its own Java client and Phoenix's JDBC driver."""

import subprocess
import uuid
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from harness import PROJECT
from harness.database import Database
from harness.services import Services, ctl

Data = bytes | str
RawRows = list[tuple[bytes | None, ...]]


class HBaseError(Exception):
    pass


class Cell(NamedTuple):
    key: bytes
    family: bytes
    qualifier: bytes
    value: bytes


def as_bytes(data: Data) -> bytes:
    return data.encode() if isinstance(data, str) else data


def unique(stem: str = "T") -> str:
    """The servers outlive a run that did not start them."""
    return f"{stem}_{uuid.uuid4().hex[:10].upper()}"


class HBase:
    """The cluster is started when it is first needed."""

    def __init__(self, services: Services, name: str) -> None:
        self.name = name
        self._services = services
        self._client: subprocess.Popen[str] | None = None

    def close(self) -> None:
        if self._client:
            self._client.communicate()
            self._client = None

    @property
    def port(self) -> int:
        return self._services.port("hbase", self.name)

    @property
    def zookeepers(self) -> str:
        return f"127.0.0.1:{self.port}"

    @property
    def masters(self) -> str:
        return f"127.0.0.1:{self.port + 1}"

    def serve(self, db: Database, wrapper: str = "hbase") -> None:
        """Creates a foreign server that is named after the wrapper, "hbase" or "phoenix"."""
        db.execute(
            f"CREATE SERVER {wrapper} FOREIGN DATA WRAPPER hivefed_{wrapper}"
            " OPTIONS (zookeepers %s)",
            (self.zookeepers,),
        )

    def offer(self, protection: str) -> None:
        assert self.port
        subprocess.check_call([ctl("hbase"), "offer", self.name, protection])

    def java(self, source: str, *arguments: str) -> list[str]:
        """The command that runs a file of the project as this cluster's client."""
        assert self.port
        return [str(ctl("hbase")), "java", self.name, str(PROJECT / source), *arguments]

    def call(self, command: str, *arguments: Data) -> RawRows:
        """See test/services/hbase/Client.java."""
        if not self._client:
            self._client = subprocess.Popen(
                self.java("test/services/hbase/Client.java"),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
        assert self._client.stdin and self._client.stdout
        words = [command, *(as_bytes(argument).hex() for argument in arguments)]
        print(*words, file=self._client.stdin, flush=True)
        rows: RawRows = []
        for line in self._client.stdout:
            kind, *values = line.removesuffix("\n").split(" ")
            if kind == "ok":
                return rows
            if kind == "error":
                raise HBaseError(" ".join(values))
            if kind == "row":
                rows.append(tuple(None if v == "-" else bytes.fromhex(v) for v in values))
        self.close()
        raise HBaseError("the client ended")

    def create(self, families: str = "cf", splits: Iterable[Data] = (), name: str = "") -> str:
        name = name or unique()
        self.call("create", name, families, *splits)
        return name

    def put(
        self, table: str, rows: Mapping[Data, Mapping[Data, Data]], time: int | None = None
    ) -> None:
        """A row is given as {"family:qualifier": value}."""
        arguments: list[Data] = []
        for key, cells in rows.items():
            for name, value in cells.items():
                arguments += [key, *as_bytes(name).split(b":", 1), value, str(time or "")]
        self.call("put", table, *arguments)

    def cells(self, table: str) -> list[Cell]:
        return [Cell(*(part or b"" for part in row[:4])) for row in self.call("cells", table)]

    def region_starts(self, table: str) -> list[bytes]:
        return [start or b"" for (start,) in self.call("regions", table)]

    def sql(self, *statements: str) -> list[tuple[str | None, ...]]:
        """Runs Phoenix statements and commits. Gives the rows of all of them, as text."""
        return [
            tuple(None if value is None else value.decode(errors="replace") for value in row)
            for row in self.call("sql", *statements)
        ]
