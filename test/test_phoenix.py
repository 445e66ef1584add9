"""Phoenix's catalog, salted and descending keys, and what is refused."""

import time

import pytest

from harness.hbase import unique
from hbase_queries import is_pushed_whole, scan_of
from phoenix_values import import_table

pytest_plugins = ["hbase_fixtures"]


@pytest.fixture
def db(db, phoenix):
    phoenix.serve(db, "phoenix")
    return db


def create(db, phoenix, definition, *rows):
    name = unique()
    phoenix.sql(
        f"CREATE TABLE {name} {definition}", *(f"UPSERT INTO {name} VALUES ({row})" for row in rows)
    )
    import_table(db, name)
    return name


@pytest.mark.parametrize("buckets", [4, 256])
def test_salted_keys_are_found_once(db, phoenix, buckets):
    name = create(
        db,
        phoenix,
        f"(K INTEGER PRIMARY KEY) SALT_BUCKETS = {buckets} SPLIT ON (x'{buckets // 2:02x}', x'{buckets - 1:02x}')",
        *range(1000),
    )

    def check():
        assert sorted(db.column("SELECT k FROM t WHERE k >= 0")) == list(range(1000))
        assert db.value("SELECT count(*) FROM t WHERE k >= 0") == 1000
        assert db.column("SELECT k FROM t WHERE k >= 990 ORDER BY k DESC") == list(
            range(999, 989, -1)
        )
        assert db.column("SELECT k FROM t ORDER BY k LIMIT 3 OFFSET 500") == [500, 501, 502]

    check()
    assert is_pushed_whole(db, "SELECT k FROM t ORDER BY k LIMIT 3")
    assert scan_of(db, "SELECT k FROM t WHERE k = 77")["Remote Calls"] == 1
    scan = scan_of(db, "SELECT k FROM t WHERE k BETWEEN 5 AND 9")
    assert scan["HBase Request"].startswith(f"{buckets} ranges")
    assert scan["Rows Fetched"] == 5
    phoenix.call("merge", name)
    check()


def test_a_merge_of_buckets_holds_few_large_rows(db, phoenix):
    create(db, phoenix, "(K INTEGER PRIMARY KEY, V VARCHAR) SALT_BUCKETS = 2")
    db.execute("INSERT INTO t SELECT i, repeat('x', 300000) FROM generate_series(1, 100) i")
    db.execute("BEGIN; DECLARE c CURSOR FOR TABLE t ORDER BY k; FETCH 1 FROM c")
    held = "SELECT sum(total_bytes) FROM pg_backend_memory_contexts WHERE name = 'hivefed batch'"
    assert 300000 < db.value(held) < 10000000


def test_descending_texts_that_are_prefixes_of_each_other(db, phoenix):
    create(db, phoenix, "(K VARCHAR PRIMARY KEY DESC)", "'o'", "'p'", "'pq'", "'pr'")
    expected = {
        "> 'p'": "pr pq",
        "LIKE 'p%'": "pr pq p",
        "= 'p'": "p",
        "<= 'p'": "p o",
        "< 'pq'": "p o",
        "> ''": "pr pq p o",
        "< ''": "",
    }
    for condition, keys in expected.items():
        query = f"SELECT k FROM t WHERE k {condition} ORDER BY k DESC"
        assert db.column(query) == keys.split()
        assert scan_of(db, query)["Rows Fetched"] == len(keys.split())


def test_composite_keys(db, phoenix):
    rows = [f"'{a}', {b}, '{c}'" for a in ("x", "xy") for b in range(5) for c in ("m", "n", "")]
    create(
        db,
        phoenix,
        "(A VARCHAR NOT NULL, B INTEGER NOT NULL, C VARCHAR CONSTRAINT PK PRIMARY KEY (A, B DESC, C)) SALT_BUCKETS = 2",
        *rows,
    )
    for condition, count in {
        "a = 'x'": 15,
        "a = 'x' AND b > 2": 6,
        "a IN ('x', 'xy') AND b = 1 AND c >= 'n'": 2,
        "a = 'x' AND b = 1 AND c = 'm'": 1,
    }.items():
        scan = scan_of(db, f"SELECT * FROM t WHERE {condition}")
        assert scan["Actual Rows"] == scan["Rows Fetched"] == count
    for order, pushed in {
        "a, b DESC": True,
        "a DESC, b, c DESC NULLS LAST": True,
        "a, b": False,
        "a, b DESC, c": False,
    }.items():
        assert is_pushed_whole(db, f"SELECT * FROM t ORDER BY {order} LIMIT 4") == pushed
    assert is_pushed_whole(db, "SELECT * FROM t WHERE a = 'x' ORDER BY b LIMIT 4")
    assert db.column("SELECT b FROM t WHERE a = 'x' ORDER BY b LIMIT 4") == [0, 0, 0, 1]


def test_import(db, phoenix):
    schema = unique("S")
    phoenix.sql(
        f'CREATE TABLE {schema}.EVENTS (ID VARCHAR PRIMARY KEY, "Mixed" INTEGER, A.X INTEGER, B.X INTEGER)',
        f"UPSERT INTO {schema}.EVENTS VALUES ('e', 1, 2, 3)",
        f"CREATE VIEW {schema}.SOME_EVENTS AS SELECT * FROM {schema}.EVENTS WHERE A.X = 2",
        f'CREATE TABLE {schema}."lower" (TENANT VARCHAR NOT NULL, K INTEGER NOT NULL CONSTRAINT PK PRIMARY KEY (TENANT, K)) MULTI_TENANT = true',
        f"UPSERT INTO {schema}.\"lower\" VALUES ('acme', 1)",
    )
    db.execute(f"IMPORT FOREIGN SCHEMA {schema} FROM SERVER phoenix INTO public")
    assert f'cannot import remote table "{schema.lower()}.SOME_EVENTS"' in db.notices
    assert db.rows('SELECT id, "Mixed", x, x_2 FROM events') == [("e", 1, 2, 3)]
    assert db.rows("TABLE lower") == [("acme", 1)]
    assert (
        "has no tables"
        in db.error("IMPORT FOREIGN SCHEMA nowhere FROM SERVER phoenix INTO public").message_primary
    )

    def error(columns, table):
        return db.error(
            f"CREATE FOREIGN TABLE f ({columns}) SERVER phoenix OPTIONS (schema_name '{schema}', table_name '{table}'); TABLE f"
        )

    assert error("id text", "some_events").message_detail == "It is a view."
    assert (
        error("id text", "gone").message_primary
        == f'Phoenix table "{schema}.gone" does not exist on server "phoenix"'
    )
    assert (
        error("idd text", "events").message_primary
        == f'Phoenix table "{schema}.EVENTS" has no column "idd"'
    )
    assert '"family"' in error("x int", "events").message_hint
    assert (
        error("id int", "events").message_detail
        == "It is VARCHAR in Phoenix, so declare it as text."
    )


def test_what_only_other_installations_have_is_refused_by_name(db, phoenix):
    """This Phoenix has neither a transaction manager nor 5.3's types, so the catalog is edited."""
    name = create(db, phoenix, "(K INTEGER PRIMARY KEY, V VARCHAR)", "1, 'a'")
    phoenix.put("SYSTEM.CATALOG", {f"\0\0{name}\0V\0" + "0": {"0:DATA_TYPE": b"\x80\x00\x13\x88"}})
    assert (
        'Column "V" has Phoenix\'s type number 5000' in db.connect().error("TABLE t").message_detail
    )
    phoenix.put("SYSTEM.CATALOG", {f"\0\0{name}": {"0:TRANSACTION_PROVIDER": b"\x82"}})
    assert db.connect().error("TABLE t").message_detail == "It is a transactional table."


def test_namespace_mapping(make_db, mapped_phoenix):
    schema = unique("S")
    mapped_phoenix.sql(
        f"CREATE SCHEMA {schema}",
        f"CREATE TABLE {schema}.T (K INTEGER PRIMARY KEY, V VARCHAR)",
        f"UPSERT INTO {schema}.T VALUES (1, 'a')",
    )
    assert mapped_phoenix.cells(f"{schema}:T")
    db = make_db()
    mapped_phoenix.serve(db, "phoenix")
    db.execute(
        f"IMPORT FOREIGN SCHEMA {schema} FROM SERVER phoenix INTO public; INSERT INTO t VALUES (2, 'b')"
    )
    assert db.rows("TABLE t") == [(1, "a"), (2, "b")]
    assert mapped_phoenix.sql(f"SELECT V FROM {schema}.T") == [("a",), ("b",)]


def test_changes_in_the_catalog_are_seen_at_once(db, phoenix):
    name = create(db, phoenix, "(K INTEGER PRIMARY KEY, V VARCHAR, W VARCHAR)", "1, 'old', 'w'")
    db.execute("PREPARE kept AS SELECT v FROM t WHERE k = 1")
    assert db.column("EXECUTE kept") == ["old"]
    phoenix.sql(
        f"ALTER TABLE {name} DROP COLUMN V",
        f"ALTER TABLE {name} ADD V VARCHAR",
        f"UPSERT INTO {name} (K, V) VALUES (1, 'new')",
    )
    assert db.column("EXECUTE kept") == ["new"]
    phoenix.sql(
        f"DROP TABLE {name}",
        f"CREATE TABLE {name} (K INTEGER PRIMARY KEY, V VARCHAR, W VARCHAR) SALT_BUCKETS = 2",
        f"UPSERT INTO {name} VALUES (1, 'salted')",
    )
    assert db.column("EXECUTE kept") == ["salted"]


def test_rows_that_were_written_without_phoenix(db, phoenix):
    name = create(
        db,
        phoenix,
        "(K VARCHAR PRIMARY KEY, F.A VARCHAR, F.B VARCHAR, F.C VARCHAR, G.D VARCHAR) COLUMN_ENCODED_BYTES = 0",
        "'bare'",
    )
    phoenix.put(name, {"raw": {"F:B": "b", "G:D": "d"}})
    for column in "kabd":
        assert len(db.column(f"SELECT {column} FROM t")) == 2
    assert db.column("SELECT k FROM t WHERE d = 'd'") == ["raw"]
    assert db.value("SELECT count(*) FROM t") == 2


def test_expired_rows_are_gone(db, phoenix):
    name = create(
        db, phoenix, "(K INTEGER PRIMARY KEY, V VARCHAR, W VARCHAR) TTL = 3600", "1, 'v', 'w'"
    )
    cells = {cell.family + b":" + cell.qualifier: cell.value for cell in phoenix.cells(name)}
    phoenix.put(name, {b"\x80\0\0\2": cells}, time=int(time.time() - 7200) * 1000)
    db.execute("DELETE FROM t WHERE k = 1")
    db.execute("INSERT INTO t VALUES (3, 'v', 'w')")
    assert db.column("SELECT k FROM t ORDER BY k DESC") == [3]
    assert db.column("SELECT k FROM t WHERE k IN (2, 3) AND v = 'v'") == [3]
    assert db.rows("SELECT v, count(*) FROM t GROUP BY v") == [("v", 1)]
    assert db.value("SELECT count(*) FROM t") == 1
    assert phoenix.sql(f"SELECT K FROM {name}") == [("3",)]


def test_update_and_delete(db, phoenix):
    name = create(
        db,
        phoenix,
        "(K INTEGER PRIMARY KEY, A VARCHAR, B.B INTEGER) SALT_BUCKETS = 3",
        *(f"{i}, 'a', {i}" for i in range(4)),
    )
    db.execute(
        "UPDATE t SET a = NULL, b = b * 10 WHERE k > 1; UPDATE t SET b = NULL WHERE k = 3; DELETE FROM t WHERE b = 0"
    )
    db.execute("INSERT INTO t VALUES (1, NULL, 5)")
    assert phoenix.sql(f"SELECT * FROM {name} ORDER BY K") == [
        ("1", None, "5"),
        ("2", None, "20"),
        ("3", None, None),
    ]
    assert db.error("UPDATE t SET k = 9").message_primary == 'cannot update column "k"'
    assert db.error("INSERT INTO t (a) VALUES ('x')").sqlstate == "23502"


@pytest.mark.parametrize(
    "statements",
    [
        ["CREATE INDEX I{t} ON {t} (V)"],
        ["CREATE LOCAL INDEX I{t} ON {t} (V)"],
        [
            "CREATE VIEW S.V{t} AS SELECT * FROM {t}",
            "CREATE VIEW W{t} AS SELECT * FROM S.V{t}",
            "CREATE INDEX I{t} ON W{t} (V)",
        ],
    ],
    ids=["global", "local", "on a view"],
)
def test_a_write_that_would_leave_an_index_stale_is_refused(db, phoenix, statements):
    name = create(db, phoenix, "(K INTEGER PRIMARY KEY, V VARCHAR)")
    db.execute("INSERT INTO t VALUES (1, 'a')")
    phoenix.sql(*(statement.format(t=name) for statement in statements))
    for statement in ("INSERT INTO t VALUES (2, 'b')", "UPDATE t SET v = 'c'", "DELETE FROM t"):
        assert db.error(statement).message_detail == f'Its index "I{name}" would be left stale.'
    assert db.rows("TABLE t") == [(1, "a")]
    assert db.value("SELECT count(*) FROM t") == 1


@pytest.mark.parametrize(
    ("definition", "statement", "reason"),
    [
        (
            "(K INTEGER PRIMARY KEY, V VARCHAR) IMMUTABLE_ROWS = true",
            "UPDATE t SET v = 'a'",
            "immutable",
        ),
        (
            "(K DATE NOT NULL CONSTRAINT PK PRIMARY KEY (K ROW_TIMESTAMP))",
            "DELETE FROM t",
            "ROW_TIMESTAMP",
        ),
    ],
)
def test_other_refused_writes(db, phoenix, definition, statement, reason):
    create(db, phoenix, definition)
    assert reason in db.error(statement).message_detail


def test_the_servers_aggregate(db, phoenix):
    rows = [
        f"'{'xy'[i % 2]}', {i}, {i % 3 or 'NULL'}, '{'ab'[i % 2] * (i % 4 * 70)}', {i}.25, {2**62 + i}"
        for i in range(200)
    ]
    create(
        db,
        phoenix,
        """(A VARCHAR NOT NULL, K BIGINT NOT NULL, N INTEGER, S VARCHAR, D DECIMAL(9,2), BIG BIGINT
            CONSTRAINT PK PRIMARY KEY (A, K)) SALT_BUCKETS = 2""",
        *rows,
    )
    fetched = {
        "SELECT count(*) FROM t": 2,
        "SELECT count(*), sum(n) FROM t WHERE a = 'x' AND k > 1000": 0,
        'SELECT count(n), sum(k), avg(n), sum(d), min(d), max(s COLLATE "C") FROM t': 2,
        "SELECT a, max(k) FROM t WHERE n >= 2 GROUP BY a": 4,
        "SELECT n, s, a, count(*) FROM t GROUP BY n, s, a": 24,
        "SELECT DISTINCT n FROM t WHERE s <> 'zz'": 6,
    }
    for query, most in fetched.items():
        scan = scan_of(db, query)
        assert "aggregated by the servers" in scan["HBase Request"]
        assert scan["Rows Fetched"] <= most

    # Phoenix's sum wraps around, and a parameter's value is known too late for the planner.
    by_rows = [
        "SELECT n, sum(big) FROM t GROUP BY n",
        "SELECT sum(n), count(s) FROM t WHERE k > (SELECT -1)",
    ]
    for query in by_rows:
        assert scan_of(db, query)["Rows Fetched"] >= 200
    db.compare_all([*fetched, *by_rows])
    assert db.value("SELECT sum(big) FROM t") == sum(2**62 + i for i in range(200))
