"""Fetching a table's rows from HiveServer2, against Hive's own JDBC driver."""

import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from bench.measure import Case, Measurement, Peer, Setting, backend_memory, wait_for_quiet
from harness import PROJECT
from harness.database import Database
from harness.hive import Hive, HiveDatabase
from harness.services import ctl

SIZES = {"tiny": 10_000, "sf1": 1_000_000, "sf10": 10_000_000}
CPU_TARGET = 0.5
COLUMNS = {
    "id": "bigint",
    "quantity": "int",
    "price": "decimal(12,2)",
    "weight": "double",
    "shipped": "date",
    "seen": "timestamp",
    "kind": "string",
    "remark": "string",
}


def line(n: int) -> str:
    day = f"20{n % 24:02}-{n % 12 + 1:02}-{n % 28 + 1:02}"
    remark = f"the remark on order {n * 7919 % 1000003}" if n % 10 else "\\N"
    fields = [n, n % 50, f"{n % 99991}.{n % 100:02}", n / 7, day, f"{day} 12:{n % 60:02}:00.25"]
    return "\x01".join(map(str, [*fields, f"kind{n % 100}", remark])) + "\n"


def cpu_seconds(pid: int) -> float:
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


class Contenders:
    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self.hive = Hive(setting.services, "4.0")
        self.cpu: dict[str, float] = {}

    @cached_property
    def database(self) -> HiveDatabase:
        columns = ", ".join(f"{name} {kind}" for name, kind in COLUMNS.items())
        rows = "".join(map(line, range(SIZES[self.setting.scale]))).encode()
        script = f"CREATE EXTERNAL TABLE fetched ({columns}) LOCATION '${{location}}/fetched'"
        database = self.hive.database(script, {"fetched/rows": rows})
        self.hive.close()
        return database

    def measurement(self, name: str, runs: list[tuple[float, float, list[int]]]) -> Measurement:
        self.cpu[name] = statistics.median(run[1] for run in runs)
        return Measurement(statistics.median(run[0] for run in runs), [runs[-1][2]], {})

    def hivefed(self) -> Measurement:
        with Database(self.setting.cluster) as db:
            db.execute("CREATE EXTENSION IF NOT EXISTS hivefed")
            self.database.mount(db, "fetching", "fetching")
            db.execute(
                f"""ALTER SERVER fetching
                    OPTIONS (hiveserver2 '127.0.0.1:{self.hive.sql_port}', execution 'remote');
                SET hivefed.pushdown = off"""
            )
            query = (
                f"SELECT {', '.join(f'count({name})' for name in COLUMNS)} FROM fetching.fetched"
            )
            db.rows(query)
            wait_for_quiet()
            runs = []
            for _ in range(self.setting.runs):
                start, cpu = time.perf_counter(), cpu_seconds(db.pid)
                (counts,) = db.rows(query)
                runs.append((time.perf_counter() - start, cpu_seconds(db.pid) - cpu, list(counts)))
            measured = self.measurement("hivefed", runs)
            return Measurement(measured.seconds, measured.rows, backend_memory(db.pid))

    def jdbc(self) -> Measurement:
        java, path = subprocess.check_output(
            [ctl("hive"), "java", "hiveserver2"], text=True
        ).split()
        url = f"jdbc:hive2://127.0.0.1:{self.hive.sql_port}/{self.database.name}"
        with tempfile.TemporaryDirectory() as classes:
            subprocess.check_call([f"{java}c", "-d", classes, PROJECT / "bench/JdbcFetch.java"])
            command = [java, "-cp", f"{classes}:{path}", "JdbcFetch", url, "SELECT * FROM fetched"]
            output = subprocess.check_output(
                [*command, "1", str(self.setting.runs)], text=True, stderr=subprocess.DEVNULL
            )
        runs = [json.loads(run) for run in output.splitlines() if run.startswith("[")]
        return self.measurement("JDBC", runs)

    def compare_cpu(self) -> tuple[str, bool]:
        ours, theirs = self.cpu["hivefed"], self.cpu["JDBC"]
        seen = f"the client's CPU: {ours * 1000:.0f} ms against {theirs * 1000:.0f} ms"
        return seen, ours <= CPU_TARGET * theirs


def cases(setting: Setting) -> Iterator[Case]:
    run = Contenders(setting)
    yield Case("jdbc/fetch", run.hivefed, [Peer("JDBC", run.jdbc, 1.0)], [run.compare_cpu])
