"""Shapes of query that TPC-H lacks, on its tables. Those that are local for us are in Hive for Trino."""

from collections.abc import Iterator
from functools import cache, partial

from bench import tpc
from bench.measure import Case, Measurement, Peer, Setting, backend_memory, timed
from harness.database import Database

TARGET = 3
COPIED = ["supplier", "nation", "part"]
QUERIES = {
    "local-snowflake": """
        SELECT n_nationkey, sum(l_extendedprice * (1 - l_discount))
        FROM lineitem JOIN supplier ON l_suppkey = s_suppkey
            JOIN nation ON s_nationkey = n_nationkey GROUP BY 1 ORDER BY 1""",
    "local-many-keys": """
        SELECT p_size, count(*), sum(l_quantity)
        FROM lineitem JOIN part ON l_partkey = p_partkey GROUP BY 1 ORDER BY 1""",
    "local-product": """
        SELECT s_nationkey, sum(l_quantity * s_acctbal)
        FROM lineitem JOIN supplier ON l_suppkey = s_suppkey GROUP BY 1 ORDER BY 1""",
    "local-in": """
        SELECT l_linenumber, sum(l_quantity) FROM lineitem
        WHERE l_partkey IN (SELECT p_partkey FROM part WHERE p_size = 3)
        GROUP BY 1 ORDER BY 1""",
    "variance": """
        SELECT l_linenumber, round(stddev(CAST(l_extendedprice AS double precision)))
        FROM lineitem GROUP BY 1 ORDER BY 1""",
    "text-to-number": "SELECT sum(CAST(substr(o_clerk, 7) AS bigint)) FROM orders",
    "top-by-text": "SELECT o_clerk, o_orderkey FROM orders ORDER BY 1 DESC, 2 LIMIT 10",
}


def cases(setting: Setting) -> Iterator[Case]:
    @cache
    def schema() -> tpc.Schema:
        mounted = tpc.Schema.mounted(setting, "tpch", "parquet")
        with Database(setting.cluster) as db:
            db.execute("CREATE SCHEMA copied")
            for table in COPIED:
                db.execute(f"CREATE TABLE copied.{table} AS TABLE {mounted.name}.{table}")
                db.execute(f"ANALYZE copied.{table}")
        return mounted

    def hivefed(query: str) -> Measurement:
        name = schema().name
        with Database(setting.cluster) as db:
            db.execute(f"LOAD 'hivefed'; SET search_path = copied, {name}")
            seconds, rows = timed(partial(db.rows, query), setting.runs)
            return Measurement(seconds, rows, backend_memory(db.pid))

    def trino(query: str) -> Measurement:
        run = partial(schema().trino.rows, query, schema().name)
        seconds, rows = timed(run, setting.runs, 0 if setting.scale == "tiny" else 6, warm_runs=3)
        return Measurement(seconds, rows, {})

    for name, query in QUERIES.items():
        peer = Peer("Trino", partial(trino, query), TARGET)
        yield Case(f"shapes/{name}", partial(hivefed, query), [peer])
