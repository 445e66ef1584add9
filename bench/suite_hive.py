"""Hive tables: against Trino on the same files and metastore, bare DuckDB, and COPY."""

from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path

import duckdb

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
from bench.tpch import Warehouse
from harness.database import Database

TRINO_TARGETS = {"parquet": 2.5, "orc": 2.0, "text": 3.0, "gzip": 3.0}
DUCKDB_TARGET = 1 / 1.15
COPY_TARGET = 2.0

# Each means the same in all three dialects. None orders by text that a collation would reorder.
QUERIES = {
    "q1": """
        SELECT l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice),
            sum(l_extendedprice * (1 - l_discount)),
            sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)),
            avg(l_quantity), avg(l_extendedprice), avg(l_discount), count(*)
        FROM {} WHERE l_shipdate <= DATE '1998-12-01' - INTERVAL '90' DAY
        GROUP BY l_returnflag, l_linestatus ORDER BY l_returnflag, l_linestatus""",
    "q6": """
        SELECT sum(l_extendedprice * l_discount) FROM {}
        WHERE l_shipdate >= DATE '1994-01-01'
            AND l_shipdate < DATE '1994-01-01' + INTERVAL '1' YEAR
            AND l_discount BETWEEN 0.06 - 0.01 AND 0.06 + 0.01 AND l_quantity < 24""",
    "groups": """
        SELECT l_orderkey, sum(l_quantity) AS quantity FROM {}
        GROUP BY l_orderkey ORDER BY quantity DESC, l_orderkey LIMIT 100""",
    "like": "SELECT count(*), sum(l_quantity) FROM {} WHERE l_comment LIKE '%special%requests%'",
    "top": """
        SELECT l_orderkey, l_linenumber, l_extendedprice, l_shipdate FROM {}
        ORDER BY l_extendedprice DESC, l_orderkey, l_linenumber LIMIT 100""",
    "distinct": "SELECT DISTINCT l_linenumber, l_discount, l_tax FROM {} ORDER BY 1, 2, 3",
    "count-distinct": "SELECT count(DISTINCT l_partkey) FROM {}",
    "count": "SELECT count(*) FROM {}",
    "key": "SELECT * FROM {} WHERE l_orderkey = 30049 ORDER BY l_linenumber",
}
ONE_QUARTER = """
    SELECT l_returnflag, count(*), sum(l_extendedprice) FROM lineitem_by_month
    WHERE l_shipmonth IN ('1995-04', '1995-05', '1995-06') GROUP BY 1 ORDER BY 1"""
TINY = "SELECT n_name FROM nation WHERE n_regionkey = 2 ORDER BY n_nationkey"
ONE_PARTITION = "SELECT count(*), sum(n) FROM many_partitions WHERE p = 77"
CHECKSUM = "SELECT count(*), sum(hashtext(loaded::text)) FROM loaded"


class Contenders:
    def __init__(self, setting: Setting) -> None:
        self.setting = setting

    @cached_property
    def warehouse(self) -> Warehouse:
        warehouse = Warehouse.mounted(self.setting)
        with Database(self.setting.cluster) as db:
            db.execute(f"ALTER DATABASE {db.name} SET search_path = {warehouse.name}, public")
        return warehouse

    def connect(self) -> Database:
        _ = self.warehouse
        return Database(self.setting.cluster)

    def hivefed(self, query: str) -> Measurement:
        with self.connect() as db:
            seconds, rows = timed(partial(db.rows, query), self.setting.runs)
            return Measurement(seconds, rows, backend_memory(db.pid))

    def hivefed_first(self, query: str) -> Measurement:
        """Connecting is timed too."""
        sessions = [self.connect()]

        def connect_and_query() -> Rows:
            sessions.append(self.connect())
            return sessions[-1].rows(query)

        seconds, rows = timed(
            connect_and_query, self.setting.runs, before=lambda: sessions.pop().close()
        )
        with sessions.pop() as db:
            return Measurement(seconds, rows, backend_memory(db.pid))

    def trino(self, query: str) -> Measurement:
        trino = self.warehouse.trino
        reset_peak(trino.pid)
        run = partial(trino.rows, query, self.warehouse.name)
        warm_seconds = 0 if self.setting.scale == "tiny" else 6
        seconds, rows = timed(run, self.setting.runs, warm_seconds, warm_runs=3)
        return Measurement(seconds, rows, {"Trino": peak_megabytes(trino.pid)})

    @property
    def parquet_files(self) -> str:
        return f"read_parquet('{self.warehouse.path}/lineitem_parquet/[!._]*')"

    def duckdb(self, template: str) -> Measurement:
        query = template.format(self.parquet_files)
        with duckdb.connect() as bare:
            seconds, rows = timed(lambda: bare.execute(query).fetchall(), self.setting.runs)
        return Measurement(seconds, rows, {})

    def load(self, statement: str, into_existing: bool) -> Measurement:
        with self.connect() as db, self.connect() as helper:

            def empty() -> None:
                helper.execute("DROP TABLE IF EXISTS loaded")
                if into_existing:
                    helper.execute("CREATE TABLE loaded (LIKE lineitem_parquet)")
                    helper.execute("ALTER TABLE loaded SET (autovacuum_enabled = off)")
                helper.execute("CHECKPOINT")

            def run() -> Rows:
                db.execute(statement)
                return []

            seconds, _ = timed(run, min(self.setting.runs, 3), before=empty)
            measurement = Measurement(seconds, helper.rows(CHECKSUM), backend_memory(db.pid))
            helper.execute("DROP TABLE loaded")
            return measurement

    @cached_property
    def copy(self) -> Measurement:
        csv: Path = self.setting.cluster.directory / "lineitem.csv"
        with duckdb.connect() as bare:
            bare.execute(f"COPY (FROM {self.parquet_files}) TO '{csv}' (HEADER false)")
        measurement = self.load(f"COPY loaded FROM '{csv}' (FORMAT csv)", into_existing=True)
        csv.unlink()
        return measurement

    def fetches_one_partition(self) -> tuple[str, bool]:
        with self.connect() as db:
            (scan,) = db.foreign_scans(ONE_PARTITION, analyze=True)
        fetched = scan["Partitions Fetched"]
        return f"fetched {fetched} of {self.warehouse.partitions} partitions", fetched == 1


def cases(setting: Setting) -> Iterator[Case]:
    run = Contenders(setting)

    def trino(query: str, target: float | None) -> Peer:
        return Peer("Trino", partial(run.trino, query), target)

    for suffix, target in TRINO_TARGETS.items():
        for name, template in QUERIES.items():
            # Inflating dominates every query on gzip alike.
            if suffix == "gzip" and name not in ("q1", "q6"):
                continue
            query = template.format(f"lineitem_{suffix}")
            peers = [trino(query, target)]
            if suffix == "parquet":
                peers.insert(0, Peer("DuckDB", partial(run.duckdb, template), DUCKDB_TARGET))
            yield Case(f"hive/{suffix}/{name}", partial(run.hivefed, query), peers)
    yield Case(
        "hive/parquet/partitioned",
        partial(run.hivefed, ONE_QUARTER),
        [trino(ONE_QUARTER, TRINO_TARGETS["parquet"])],
    )

    yield Case("hive/tiny/warm", partial(run.hivefed, TINY), [trino(TINY, 3)])
    yield Case("hive/tiny/first", partial(run.hivefed_first, TINY), [trino(TINY, 1)])
    yield Case(
        "hive/partitions/one",
        partial(run.hivefed, ONE_PARTITION),
        [trino(ONE_PARTITION, None)],
        [run.fetches_one_partition],
    )

    copy = [Peer("COPY", lambda: run.copy, COPY_TARGET)]
    for suffix in ("parquet", "orc", "text"):
        create = f"CREATE TABLE loaded WITH (autovacuum_enabled = off) AS TABLE lineitem_{suffix}"
        yield Case(f"hive/load/{suffix}", partial(run.load, create, into_existing=False), copy)
    insert = "INSERT INTO loaded SELECT * FROM lineitem_parquet"
    yield Case("hive/load/insert", partial(run.load, insert, into_existing=True), copy)
