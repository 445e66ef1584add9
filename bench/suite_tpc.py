"""All of TPC-H and TPC-DS: against Trino on the same Hive tables, and bare DuckDB on their files."""

import re
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cached_property, partial
from typing import Any

import duckdb

from bench import tpc
from bench.measure import (
    Case,
    Measurement,
    Peer,
    Rows,
    Setting,
    backend_memory,
    peak_megabytes,
    reset_peak,
    timed,
)
from harness.database import Database, plan_nodes

CLIENTS = 4
NOT_IN_TRINO = {("tpcds", 70), ("tpcds", 72), ("tpcds", 86)}  # as they are spelled
Ask = Callable[[str], Rows]


def for_trino(query: str) -> str:
    """It neither compares a date with a string, nor groups by an alias."""
    query = re.sub(r"GROUP BY\s+supplier_no", "GROUP BY l_suppkey", query)
    return re.sub(r"(?i)(?:date )?('\d{4}-\d\d?-\d\d?')", r"DATE \1", query)


def comparable(rows: Rows) -> list[Any]:
    """Trino orders text by its bytes. Fractions are left out of the key, since peers round them."""

    def key(row: Sequence[Any]) -> list[str]:
        return [str(v) for v in row if isinstance(v, str) or "." not in str(v)]

    return sorted(rows, key=key)


class Workload:
    """A time is the sum of each query's median."""

    def __init__(self, setting: Setting, benchmark: str, suffix: str) -> None:
        self.setting = setting
        self.benchmark = benchmark
        self.suffix = suffix
        self.medians: dict[str, dict[int, float]] = {}
        self.megabytes: dict[str, float] = {}

    @cached_property
    def queries(self) -> dict[int, str]:
        queries = tpc.queries(self.benchmark)
        return {n: query for n, query in queries.items() if (self.benchmark, n) not in NOT_IN_TRINO}

    @cached_property
    def schema(self) -> tpc.Schema:
        return tpc.Schema.mounted(self.setting, self.benchmark, self.suffix)

    def connect(self) -> Database:
        name = self.schema.name
        db = Database(self.setting.cluster)
        db.execute(f"LOAD 'hivefed'; SET search_path = {name}")
        return db

    def warm_runs(self, contender: str) -> int:
        """At ten times the size, Trino's compiler has time enough within the one run."""
        if self.setting.scale != "sf1":
            return 0
        return 2 if contender == "Trino" and self.benchmark == "tpch" else 1

    def measure(
        self, contender: str, ask: Ask, memory: Callable[[], dict[str, float]]
    ) -> Measurement:
        times: dict[int, list[float]] = defaultdict(list)

        def run() -> Rows:
            answers = []
            for number, query in self.queries.items():
                start = time.perf_counter()
                answers += comparable(ask(query))
                times[number].append(time.perf_counter() - start)
            return answers

        runs = self.setting.runs
        _, rows = timed(run, runs, warm_runs=self.warm_runs(contender))
        medians = {number: statistics.median(all[-runs:]) for number, all in times.items()}
        self.medians[contender] = medians
        self.megabytes[contender] = sum(memory().values())
        # TPC-DS cuts its answers off by the order of texts, and within ties.
        return Measurement(
            sum(medians.values()), rows if self.benchmark == "tpch" else [], memory()
        )

    def hivefed(self) -> Measurement:
        with self.connect() as db:
            return self.measure("hivefed", db.rows, partial(backend_memory, db.pid))

    def ask_trino(self, query: str) -> Rows:
        return self.schema.trino.rows(for_trino(query), self.schema.name)

    def trino(self) -> Measurement:
        pid = self.schema.trino.pid
        reset_peak(pid)
        return self.measure("Trino", self.ask_trino, lambda: {"Trino": peak_megabytes(pid)})

    def duckdb(self) -> Measurement:
        with duckdb.connect(
            config={
                "memory_limit": "2GiB",
                "temp_directory": str(self.setting.cluster.directory / "spill"),
            }
        ) as bare:
            for table in self.schema.tables:
                files = f"{self.schema.path}/{table}/[!._]*"
                bare.execute(f"CREATE VIEW {table} AS FROM read_parquet('{files}')")
            return self.measure("DuckDB", lambda query: bare.execute(query).fetchall(), dict)

    def none_slower(self) -> tuple[str, bool]:
        ours, theirs = self.medians["hivefed"], self.medians["Trino"]
        worst = sorted(ours, key=lambda number: theirs[number] / ours[number])
        shown = ", ".join(f"Q{n} {theirs[n] / ours[n]:.2f}x" for n in worst[:5])
        mean = statistics.geometric_mean(theirs[n] / ours[n] for n in ours)
        return f"geometric mean {mean:.2f}x Trino, least {shown}", theirs[worst[0]] >= ours[
            worst[0]
        ]

    def fifth_of_memory(self) -> tuple[str, bool]:
        share = self.megabytes["hivefed"] / self.megabytes["Trino"]
        return f"{share:.0%} of Trino's memory", share <= 0.2

    def pushed(self) -> tuple[str, bool]:
        with self.connect() as db:
            plans = [
                list(plan_nodes(db.plan(query))) for query in tpc.queries(self.benchmark).values()
            ]
        shapes = [[node["Node Type"] for node in plan if "Filter" not in node] for plan in plans]
        whole = sum(
            len(plan) == 1 and shape == ["Foreign Scan"] for plan, shape in zip(plans, shapes)
        )
        sorts = (["Sort", "Foreign Scan"], ["Limit", "Sort", "Foreign Scan"])
        but_order = sum(
            len(plan) == len(shape) and shape in sorts for plan, shape in zip(plans, shapes)
        )
        seen = f"of {len(plans)}, {whole} pushed whole and {but_order} but for a last sort by text"
        return seen, whole + but_order >= 0.9 * len(plans)

    def together(self, asks: list[Ask], memory: Callable[[], dict[str, float]]) -> Measurement:
        """Each client runs every second query, so that all are run twice."""
        queries = list(self.queries.values())

        def client(number: int) -> Rows:
            own = queries[number % 2 :: 2]
            return [
                row
                for query in (own if number < 2 else own[::-1])
                for row in comparable(asks[number](query))
            ]

        def run() -> Rows:
            with ThreadPoolExecutor(CLIENTS) as pool:
                return [row for rows in pool.map(client, range(CLIENTS)) for row in rows]

        seconds, rows = timed(run, 1, warm_runs=0 if "Trino" in self.medians else 2)
        return Measurement(seconds, rows, memory())

    def hivefed_together(self) -> Measurement:
        with ExitStack() as stack:
            sessions = [stack.enter_context(self.connect()) for _ in range(CLIENTS)]
            return self.together(
                [db.rows for db in sessions], partial(backend_memory, sessions[0].pid)
            )

    def trino_together(self) -> Measurement:
        return self.together([self.ask_trino] * CLIENTS, dict)


def cases(setting: Setting) -> Iterator[Case]:
    workloads = {
        "tpch/parquet": (Workload(setting, "tpch", "parquet"), 3),
        "tpch/orc": (Workload(setting, "tpch", "orc"), 2.5),
        "tpcds/parquet": (Workload(setting, "tpcds", "parquet"), 2),
    }
    for name, (run, target) in workloads.items():
        peers = [Peer("Trino", run.trino, target)]
        if name == "tpch/parquet":
            peers.insert(0, Peer("DuckDB", run.duckdb, 1 / 1.2))
        yield Case(name, run.hivefed, peers, [run.none_slower, run.fifth_of_memory, run.pushed])
    run, _ = workloads["tpch/parquet"]
    yield Case("tpch/clients", run.hivefed_together, [Peer("Trino", run.trino_together, 2)])
