"""Hive's other formats, nested columns and ACID tables, against Trino on the same files."""

import fcntl
from collections.abc import Iterator
from functools import cached_property, partial

from bench.measure import Case, Peer, Setting
from bench.suite_hive import QUERIES, Contenders
from bench.tpch import Warehouse

TARGET = 2.0
SOURCE = "SELECT * FROM tpch.{}.lineitem WHERE l_orderkey <= 2000000"
NAMES = """orderkey partkey suppkey linenumber quantity extendedprice discount tax returnflag
    linestatus shipdate commitdate receiptdate shipinstruct shipmode comment"""
AS_STRINGS = ", ".join(f"CAST(l_{name} AS varchar) AS l_{name}" for name in NAMES.split())
NESTED = """l_linenumber, ARRAY[l_orderkey, l_partkey, l_suppkey] AS keys,
    MAP(ARRAY['mode', 'status'], ARRAY[CAST(l_shipmode AS varchar), l_linestatus]) AS tags,
    CAST(ROW(l_shipmode, l_partkey, l_comment) AS ROW(mode varchar, part bigint, note varchar))
    AS item"""

TPCH = {name: QUERIES[name] for name in ("q1", "q6")}
ON_STRINGS = {
    "groups": """SELECT l_returnflag, l_linestatus, count(*) FROM {}
        WHERE l_comment LIKE '%the%' GROUP BY 1, 2 ORDER BY 1, 2""",
    "cast": "SELECT sum(CAST(l_quantity AS decimal(12, 2))) FROM {} WHERE l_shipmode = 'AIR'",
}
ON_NESTED = {
    "array": "SELECT sum(keys[2]) FROM {}",
    "map": "SELECT count(tags) FROM {}",
    "key": "SELECT tags ->> 'mode', count(*) FROM {} GROUP BY 1 ORDER BY 1",
    "field": "SELECT item ->> 'mode', count(*) FROM {} GROUP BY 1 ORDER BY 1",
    "number": "SELECT sum(CAST(item ->> 'part' AS bigint)) FROM {}",
}
IN_TRINO = {
    "tags ->> 'mode'": "tags['mode']",
    "item ->> 'mode'": "item.mode",
    "item ->> 'part'": "item.part",
}

# Table: Trino's properties, codec, columns and queries.
TABLES = {
    "avro": ("format = 'AVRO'", "SNAPPY", "*", TPCH),
    "json": ("format = 'JSON'", "NONE", "*", TPCH),
    "csv": ("format = 'CSV'", "NONE", AS_STRINGS, ON_STRINGS),
    "sequence": ("format = 'SEQUENCEFILE'", "SNAPPY", "*", TPCH),
    "rc_text": ("format = 'RCTEXT'", "LZ4", "*", TPCH),
    "rc_binary": ("format = 'RCBINARY'", "SNAPPY", "*", TPCH),
    "zstd_text": ("format = 'TEXTFILE'", "ZSTD", "*", {"q1": QUERIES["q1"]}),
    "acid": ("format = 'ORC', transactional = true", "GZIP", "*", TPCH),
    "nested": ("format = 'PARQUET'", "SNAPPY", NESTED, ON_NESTED),
    "nested_orc": ("format = 'ORC'", "GZIP", NESTED, ON_NESTED),
}


class Formats(Warehouse):
    @property
    def name(self) -> str:
        return f"formats_{self.scale}"

    def generate(self) -> None:
        with (self.files / f"{self.name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self._create_schema()
            self._create("source", f"WITH (format = 'PARQUET') AS {SOURCE.format(self.scale)}")
            for table, (properties, codec, columns, _) in TABLES.items():
                definition = f"WITH ({properties}) AS SELECT {columns} FROM source"
                self._create(table, definition, codec, self._delete if table == "acid" else None)

    def _delete(self, table: str) -> None:
        self.trino.rows(f"DELETE FROM {table} WHERE l_partkey % 20 = 0", self.name)


class FormatContenders(Contenders):
    @cached_property
    def warehouse(self) -> Warehouse:
        return Formats.mounted(self.setting)


def in_trino(query: str) -> str:
    for ours, theirs in IN_TRINO.items():
        query = query.replace(ours, theirs)
    return query


def cases(setting: Setting) -> Iterator[Case]:
    run = FormatContenders(setting)
    for table, (*_, queries) in TABLES.items():
        for name, template in queries.items():
            query = template.format(f"formats_{setting.scale}.{table}")
            peer = Peer("Trino", partial(run.trino, in_trino(query)), TARGET)
            yield Case(f"formats/{table}/{name}", partial(run.hivefed, query), [peer])
