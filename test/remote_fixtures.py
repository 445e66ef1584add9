"""Each kind of HiveServer2, and the same sample tables on each."""

from dataclasses import dataclass

import pytest

from harness import HIVE_VERSIONS
from harness.database import Database, temporary_database
from harness.hive import Hive, HiveDatabase
from samples import COLUMNS, source

KINDS = [*HIVE_VERSIONS, "spark"]

# Texts that must stay text; and times that Los Angeles skips and repeats, or that Hive tells apart.
AWKWARD = r"""
    1|it's|2021-03-14 02:30:00|0001-01-01|-0.0
    2|a\\b|2021-03-14 03:10:00|1500-02-28|0.0
    3|${x}|2021-11-07 01:30:00|1582-10-04|NaN
    4|${system:user.name}|2000-01-01 00:00:00.0000001|1582-10-15|4.9E-324
    5|é😀; --|2000-01-01 00:00:00.0000002|1600-01-01|-4.9E-324
    6|__HIVE_DEFAULT_PARTITION__|2000-01-01 00:00:00|\N|\N
    7|\N|\N|2000-01-01|1"""

# Hive 2.3 would cut the longest word by its bytes.
SCRIPT = f"""
CREATE EXTERNAL TABLE flat ({COLUMNS}, region string, yr int)
    ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' LOCATION '${{location}}/flat';
CREATE TABLE t ({COLUMNS}) PARTITIONED BY (region string, yr int) STORED AS ORC;
INSERT INTO t PARTITION (region, yr)
    SELECT id, b, i1, i2, i4, i8, f4, f8, price, rate, big, s, IF(v = '日本語', NULL, v),
        IF(c = '日本語', NULL, c), bin, d, ts, region, IF(id % 7 = 0, NULL, yr) FROM flat WHERE id <= 200;
CREATE EXTERNAL TABLE awkward (id int, s string, ts timestamp, d date, f8 double)
    ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' ESCAPED BY '\\\\' LOCATION '${{location}}/awkward';
CREATE VIEW few AS SELECT id, s, concat(s, '\\n', s) AS two_lines FROM awkward WHERE id <> 2;
CREATE EXTERNAL TABLE by_regex (id string, rest string)
    ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.RegexSerDe'
    WITH SERDEPROPERTIES ('input.regex' = '([0-9]+).(.).*') LOCATION '${{location}}/awkward';
"""
FILES = {
    "flat/rows": source(),
    "awkward/rows": "".join(f"{line.strip()}\n" for line in AWKWARD.strip().split("\n")).encode(),
}


@dataclass
class Remote:
    """A HiveServer2, and the Hive that writes its tables."""

    kind: str
    hive: Hive
    port: int

    @property
    def samples(self) -> HiveDatabase:
        return self.hive.database(SCRIPT, FILES)

    def mount(self, db: Database, database=None, schema="public", **options) -> None:
        """As the server of the schema's name. An option that is None is left out."""
        options = {"metastore": self.hive.uri, "hiveserver2": f"127.0.0.1:{self.port}"} | options
        options = {name: value for name, value in options.items() if value is not None}
        db.execute(
            f'CREATE SERVER "{schema}" FOREIGN DATA WRAPPER hivefed_hive'
            f" OPTIONS ({', '.join(f'{name} %s' for name in options)})",
            list(options.values()),
        )
        db.execute(
            f"""CREATE SCHEMA IF NOT EXISTS {schema};
                IMPORT FOREIGN SCHEMA {(database or self.samples).name}
                FROM SERVER "{schema}" INTO {schema}"""
        )


def remote_of(kind: str, hive, spark=None) -> Remote:
    if kind == "spark":
        return Remote(kind, hive["3.1"], spark.sql_port)
    return Remote(kind, hive[kind], hive[kind].sql_port)


@pytest.fixture(scope="module", params=KINDS)
def remote(request, hive, spark):
    return remote_of(request.param, hive, spark)


@pytest.fixture(scope="module")
def both_ways(cluster, remote):
    """The samples, read through HiveServer2 in "public" and from their files in "here"."""
    with temporary_database(cluster) as db:
        remote.mount(db, execution="remote")
        remote.mount(db, schema="here", hiveserver2=None)
        yield db


def sent(db: Database, query: str, analyze: bool = False) -> list[str]:
    """The statements for HiveServer2 in the query's plan."""
    scans = db.foreign_scans(query, analyze)
    return [scan["HiveServer2 SQL"] for scan in scans if "HiveServer2 SQL" in scan]
