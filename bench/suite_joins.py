"""A thousand local keys joined to a million remote rows: against the same join by full scan."""

import atexit
import itertools
from collections.abc import Callable, Iterator
from functools import cache, partial

import duckdb

from bench.measure import Case, Measurement, Peer, Setting, backend_memory, timed
from harness.accumulo import Accumulo
from harness.database import Database
from harness.hbase import HBase, unique
from harness.hive import Hive, HiveDatabase
from harness.solr import Collection, Solr

SIZES = {"tiny": 20_000, "sf1": 1_000_000, "sf10": 10_000_000}
KEYS = 1000
PARTS = 4
DAYS = 100
TARGET = 10

COLUMNS = "k varchar, n bigint, day int, owner varchar, title varchar"

# It means the same to DuckDB. Keys come in no order.
ROWS = f"""
    SELECT 'k' || (g * 7919 % {{size}} + {{size}}) AS k, g AS n, (g * {DAYS} // {{size}})::int AS day,
        'user' || g * 17 % 100000 AS owner, 'the title of item ' || g * 31 % 1000003 AS title
    FROM generate_series(0, {{size}}::bigint - 1) AS s (g)"""
JOIN = """SELECT count(*), sum(t.n), sum(length(t.owner) + length(t.title))
          FROM {keys} l JOIN {table} t USING ({columns})"""


class Estate:
    """Each table is made when it is first needed, and none is analyzed."""

    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self.size = SIZES[setting.scale]
        self.rows = ROWS.format(size=self.size)
        self.db = Database(setting.cluster)
        self.db.execute(
            f"""CREATE EXTENSION IF NOT EXISTS hivefed;
                CREATE VIEW join_rows AS {self.rows.replace("//", "/")};
                CREATE TABLE any_keys AS SELECT k, day FROM join_rows ORDER BY md5(k) LIMIT {KEYS};
                CREATE TABLE recent_keys AS
                    SELECT k, day FROM join_rows WHERE day >= {DAYS - 5} ORDER BY md5(k) LIMIT {KEYS}"""
        )
        self.made: set[str] = set()

    def table(self, name: str) -> str:
        if name not in self.made:
            CASES[name][0](self, f"join_{name}")
            self.made.add(name)
        return f"join_{name}"

    def writable_table(self, name: str) -> str:
        """Hive's tables are kept for later runs, so writes get another."""
        if name != "parquet":
            return self.table(name)
        hive = Hive(self.setting.services, "3.1")
        database = HiveDatabase(hive, "bench_statements", hive.files / "bench_statements.db")
        if database.name not in self.made:
            database.create(
                f"CREATE TABLE written ({COLUMNS.replace('varchar', 'string')}) STORED AS PARQUET"
            )
            database.mount(self.db)
            self.made.add(database.name)
        return "written"

    def splits(self) -> list[str]:
        return [f"k{self.size + self.size * part // PARTS}" for part in range(1, PARTS)]

    def load(self, table: str) -> None:
        self.db.execute(f"INSERT INTO {table} TABLE join_rows")

    def hive(self, table: str, stored: str, partitioned: bool = False) -> None:
        source = self.setting.cluster.directory / "join_rows"
        with duckdb.connect() as bare:
            bare.execute(f"COPY ({self.rows}) TO '{source}' (FORMAT csv, HEADER false)")
        columns = "k string, n bigint, owner string, title string"
        layout = f"({columns}) PARTITIONED BY (day int)" if partitioned else f"({columns}, day int)"
        database = Hive(self.setting.services, "3.1").database(
            f"""CREATE EXTERNAL TABLE {table}_text ({COLUMNS.replace("varchar", "string")})
                    ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION '${{location}}/text';
                CREATE TABLE {table} {layout} STORED AS {stored};
                INSERT INTO {table} {"PARTITION (day)" * partitioned}
                    SELECT k, n, owner, title, day FROM {table}_text {"DISTRIBUTE BY day" * partitioned};""",
            {"text/rows": source.read_bytes()},
        )
        database.mount(self.db)

    def solr(self, table: str) -> None:
        solr = Solr(self.setting.services, "cloud")
        if table in solr.admin("LIST")["collections"]:
            Collection(solr, table).drop()
        collection = solr.create(table, createNodeSet=f"127.0.0.1:{solr.port}_solr")
        fields = zip(COLUMNS.split(", "), ("id", "n_l", "day_i", "owner_s", "title_s"))
        columns = (f"{column} OPTIONS (column_name '{field}')" for column, field in fields)
        collection.declare(self.db, table, ", ".join(columns))
        self.load(table)

    def hbase(self, table: str, wrapper: str) -> None:
        cluster = HBase(self.setting.services, "hbase-2.5")
        atexit.register(cluster.close)
        name = unique("JOIN")
        options = f"table_name '{name}'"
        if wrapper == "phoenix":
            columns = "k varchar PRIMARY KEY, n bigint, day integer, owner varchar, title varchar"
            cluster.sql(f"CREATE TABLE {name} ({columns}) SALT_BUCKETS = {PARTS}")
        else:
            cluster.create("f", self.splits(), name)
            options += ", mapping ':key,f:n,f:day,f:owner,f:title'"
        self.db.execute(
            f"""CREATE SERVER {table} FOREIGN DATA WRAPPER hivefed_{wrapper} OPTIONS (zookeepers %s);
                CREATE FOREIGN TABLE {table} ({COLUMNS}) SERVER {table} OPTIONS ({options})""",
            [cluster.zookeepers],
        )
        self.load(table)
        cluster.call("flush", name)

    def accumulo(self, table: str) -> None:
        accumulo = Accumulo(self.setting.services, "2.1")
        name = accumulo.create(splits=self.splits())
        accumulo.run("set", name, "table.cache.block.enable", "true")
        accumulo.run("balance", name)
        accumulo.declare(self.db, name, COLUMNS, "rowID,f|n,f|day,f|owner,f|title", table)
        self.load(table)
        accumulo.run("compact", name)
        accumulo.close()


# Name: how the table is made, which keys are joined, and on what.
CASES: dict[str, tuple[Callable[[Estate, str], None], str, str]] = {
    "parquet": (partial(Estate.hive, stored="PARQUET"), "any_keys", "k"),
    "orc": (partial(Estate.hive, stored="ORC"), "any_keys", "k"),
    "partitions": (
        partial(Estate.hive, stored="PARQUET", partitioned=True),
        "recent_keys",
        "k, day",
    ),
    "solr": (Estate.solr, "any_keys", "k"),
    "hbase": (partial(Estate.hbase, wrapper="hbase"), "any_keys", "k"),
    "phoenix": (partial(Estate.hbase, wrapper="phoenix"), "any_keys", "k"),
    "accumulo": (Estate.accumulo, "any_keys", "k"),
}


estate_of = cache(Estate)


def cases(setting: Setting) -> Iterator[Case]:
    def measure(name: str, pushdown: bool) -> Measurement:
        _, keys, columns = CASES[name]
        text = JOIN.format(keys=keys, table=estate_of(setting).table(name), columns=columns)
        # Solr keeps the documents of a filter that it has seen, so each run adds a key of its own.
        runs = itertools.count()
        with Database(setting.cluster) as db:
            if not pushdown:
                # Without statistics the planner might sort the table, which would flatter us.
                db.execute("SET hivefed.pushdown = off; SET enable_mergejoin = off")

            def vary() -> None:
                db.execute(f"DELETE FROM {keys} WHERE k < 'k'")
                db.execute(f"INSERT INTO {keys} VALUES ('absent{next(runs)}', {DAYS - 1})")

            seconds, rows = timed(partial(db.rows, text), setting.runs, 2, before=vary)
            return Measurement(seconds, rows, backend_memory(db.pid))

    for name in CASES:
        full_scan = Peer("scan", partial(measure, name, False), TARGET)
        yield Case(f"joins/{name}", partial(measure, name, True), [full_scan])
