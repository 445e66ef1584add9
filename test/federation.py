"""The same rows in every kind of remote, each written by the remote's own client."""

from contextlib import contextmanager

from harness.accumulo import Accumulo, Cell
from harness.hbase import unique
from hbase_queries import declare
from write_fixtures import writable_database

REMOTES = ["hive_t", "solr_t", "hbase_t", "phoenix_t", "accumulo_t"]
COUNT = 12000
WORDS = ["a", "A", "a b", "a,b", "it's", 'z"q', "é", "日本語", "*", None]

# k is the key, and p Hive's partition key. n repeats, and some keys are long.
ROWS = [
    (
        f"k{i}" if i % 40 else f"k{i}".ljust(1000, "x"),
        i // 3 if i % 7 else None,
        WORDS[i % 10],
        i % 6,
    )
    for i in range(COUNT)
]
COLUMNS = "k text, n int, w text, p int"


def cells_of(row):
    return {name: str(value) for name, value in zip("nwp", row[1:]) if value is not None}


def flat_file():
    return "".join(
        "|".join("\\N" if v is None else str(v) for v in row) + "\n" for row in ROWS
    ).encode()


def hive_table(name):
    return (
        f"CREATE TABLE {name} (k string, n int, w string) PARTITIONED BY (p int) STORED AS PARQUET"
    )


def flat_table(name):
    return f"""CREATE EXTERNAL TABLE {name} (k string, n int, w string, p int)
               ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' LOCATION '${{location}}/flat'"""


def hive_script(name):
    return f"""{flat_table(f"{name}_flat")};
           {hive_table(f"{name}_t")};
           INSERT INTO {name}_t PARTITION (p) SELECT * FROM {name}_flat;"""


def mount_hive(db, hive):
    hive["3.1"].database(hive_script("hive"), {"flat/rows": flat_file()}).mount(db)


def mount_store(db, lake, store):
    """As hdfs_t or s3_t, beside an empty hdfs_w or s3_w."""
    database = lake.database(store, hive_table(f"{store}_w"))
    lake.put(f"{database.location}/flat/rows", flat_file())
    database.sql(hive_script(store))
    database.mount(db, server=store)
    return database


def mount_solr(db, collection, name="solr_t", rows=ROWS):
    collection.add(dict(zip(("id", "n_i", "w_s", "p_i"), row)) for row in rows)
    fields = zip(COLUMNS.split(", "), ("id", "n_i", "w_s", "p_i"))
    columns = ", ".join(f"{column} OPTIONS (column_name '{field}')" for column, field in fields)
    collection.declare(db, name, columns)


def mount_hbase(db, hbase, name="hbase_t", rows=ROWS):
    table = hbase.create(splits=["k3", "k7"])
    hbase.put(table, {row[0]: {f"cf:{q}": v for q, v in cells_of(row).items()} for row in rows})
    declare(db, table, COLUMNS, ":key,cf:n,cf:w,cf:p", name=name)


def mount_phoenix(db, phoenix, name="phoenix_t", rows=ROWS):
    def literal(value):
        if isinstance(value, str):
            return "'" + value.replace("'", "''") + "'"
        return "NULL" if value is None else str(value)

    table = unique()
    phoenix.sql(
        f"CREATE TABLE {table} (K VARCHAR PRIMARY KEY, N INTEGER, W VARCHAR, P INTEGER) SALT_BUCKETS = 2",
        *(f"UPSERT INTO {table} VALUES ({', '.join(map(literal, row))})" for row in rows),
    )
    db.execute(
        f"CREATE FOREIGN TABLE {name} ({COLUMNS}) SERVER phoenix OPTIONS (table_name '{table}')"
    )


def mount_accumulo(db, accumulo: Accumulo, name="accumulo_t", rows=ROWS):
    cells = (Cell(row[0], "cf", q, v) for row in rows for q, v in cells_of(row).items())
    table = accumulo.create(cells, ["k3", "k7"])
    accumulo.declare(db, table, COLUMNS, ":rowID,cf:n,cf:w,cf:p", name=name)


@contextmanager
def mounted(db, hive, solr, phoenix, accumulo):
    """All of REMOTES."""
    with solr("cloud").temporary() as collection:
        phoenix.serve(db)
        phoenix.serve(db, "phoenix")
        mount_hive(db, hive)
        mount_solr(db, collection)
        mount_hbase(db, phoenix)
        mount_phoenix(db, phoenix)
        mount_accumulo(db, accumulo)
        yield


@contextmanager
def mounted_for_writes(db, hive, solr, phoenix, accumulo):
    """After mounted(): empty tables, whose names end in _w. Gives Solr's collection."""
    with (
        solr("cloud").temporary() as collection,
        writable_database(hive["3.1"], hive_table("hive_w")) as database,
    ):
        database.mount(db)
        mount_solr(db, collection, "solr_w", [])
        mount_hbase(db, phoenix, "hbase_w", [])
        mount_phoenix(db, phoenix, "phoenix_w", [])
        mount_accumulo(db, accumulo, "accumulo_w", [])
        yield collection


def mount_hiveserver2(db, database, port, transport):
    """As the server "hs2". The port is that of hiveserver2-password, and HTTP has the next."""
    address = f"http://127.0.0.1:{port + 1}" if transport == "http" else f"127.0.0.1:{port}"
    db.execute(
        f"""CREATE SERVER hs2 FOREIGN DATA WRAPPER hivefed_hive
                OPTIONS (metastore '{database.hive.uri}', hiveserver2 '{address}', execution 'remote');
            CREATE USER MAPPING FOR CURRENT_USER SERVER hs2 OPTIONS (user 'etl', password 'etl:sésame')"""
    )
    database.mount(db, server="hs2")
