"""Planning, splitting and merging regions."""

import bisect
import hashlib
from collections import Counter

import pytest

from harness.hbase import unique
from hbase_queries import declare
from phoenix_values import import_table

pytest_plugins = ["hbase_fixtures"]


def rows_per_region(cluster, table):
    starts = cluster.region_starts(table)
    counts = Counter(
        bisect.bisect_right(starts, key) - 1 for key in {cell.key for cell in cluster.cells(table)}
    )
    return [counts[region] for region in range(len(starts))]


def test_a_load_after_a_split_fills_the_regions_evenly(db, phoenix):
    name = unique()
    keys = [
        f"user-{hashlib.md5(bytes(str(i), 'ascii')).hexdigest()[: 8 + i % 5]}" for i in range(8000)
    ]
    phoenix.serve(db, "phoenix")
    phoenix.sql(f"CREATE TABLE {name} (K VARCHAR PRIMARY KEY, V INTEGER) SALT_BUCKETS = 2")
    import_table(db, name)
    db.execute("CREATE TABLE staged AS SELECT unnest(%s::text[]) AS k", (keys,))

    plan = db.rows("SELECT * FROM hivefed_split_plan('t', 'TABLE staged', 4)")
    assert len(phoenix.region_starts(name)) == 2
    done = db.rows("SELECT * FROM hivefed_split('t', 'TABLE staged', 4)")
    assert [row[:3] for row in done] == plan
    assert [row[3] for row in done] == [False, True, True, True] * 2
    assert db.notices[-1] == "6 of 6 splits done"
    assert phoenix.region_starts(name) == [row[1] for row in plan]
    assert db.rows("SELECT bucket, start_key FROM hivefed_regions('t')") == [
        row[:2] for row in plan
    ]

    phoenix.sql(*(f"UPSERT INTO {name} VALUES ('{key}', 1)" for key in keys))
    counts = rows_per_region(phoenix, name)
    assert counts == [row[2] for row in plan]
    assert all(900 <= count <= 1100 for count in counts)
    stored = [cell.key for cell in phoenix.cells(name)[:200]] + [phoenix.cells(name)[-1].key]
    assert db.column(
        "SELECT hivefed_salt(k, 2) FROM unnest(%s::bytea[]) AS k", ([k[1:] for k in stored],)
    ) == [k[0] for k in stored]

    assert db.value("SELECT hivefed_merge('t')") == 6
    assert phoenix.region_starts(name) == [b"", b"\x01"]
    assert db.value("SELECT hivefed_merge('t')") == 0
    assert sorted(db.column("SELECT k FROM t")) == sorted(keys)


def test_an_unsalted_table_with_rows_and_an_interruption(db, hbase):
    table = hbase.create()
    hbase.serve(db)
    declare(db, table, "k int, v text", ":key#b,cf:v")
    db.execute("INSERT INTO t SELECT i, 'v' FROM generate_series(-300, 299) AS i")
    split = "SELECT * FROM hivefed_split('t', 'SELECT k::bigint FROM t', 6)"

    db.connection.add_notice_handler(
        lambda notice: notice.message_primary.startswith("1 of 5") and db.connection.cancel()
    )
    # The cancel may come at any later moment, even after the last split.
    assert db.error(f"{split}; SELECT pg_sleep(120)").sqlstate == "57014"
    done = db.rows(split)
    assert [(row[0], row[2]) for row in done] == [(None, 100)] * 6
    assert sum(row[3] for row in done) <= 4
    assert rows_per_region(hbase, table) == [100] * 6
    assert not any(row[3] for row in db.rows(split))

    assert db.value("SELECT hivefed_merge('t')") == 5
    assert rows_per_region(hbase, table) == [600]


@pytest.fixture(scope="module")
def composite(phoenix):
    name = unique()
    phoenix.sql(
        f"CREATE TABLE {name} (A VARCHAR NOT NULL, B BIGINT NOT NULL CONSTRAINT PK PRIMARY KEY (A, B)) SALT_BUCKETS = 2"
    )
    return name


@pytest.fixture
def plan(db, phoenix, composite):
    phoenix.serve(db, "phoenix")
    import_table(db, composite)
    return lambda query, count: db.rows(
        "SELECT * FROM hivefed_split_plan('t', %s, %s)", (query, count)
    )


def test_without_rows_the_plan_is_phoenixs_own(plan, phoenix, composite):
    assert plan("SELECT 'a' WHERE false", 4) == [
        (i, start, 0) for i, start in enumerate(phoenix.region_starts(composite))
    ]


def test_leading_fields_with_skew_and_nulls(db, plan):
    query = "SELECT CASE WHEN i <= 7000 THEN 'hot' WHEN i <= 10000 THEN 'z' || i END FROM generate_series(1, 10005) AS i"
    regions = plan(query, 4)
    assert [rows for _, _, rows in regions] == [3500, 500, 500, 500] * 2
    assert regions[5][1] == b"\x01z10000" + bytes(9)
    assert db.notices == [
        "5 rows of the source query are left out, since their key is null or empty"
    ]
    assert [rows for _, _, rows in plan("SELECT 'same' FROM generate_series(1, 11)", 4)] == [6, 5]


def test_a_whole_key_counts_once(plan):
    regions = plan("SELECT 'a', i % 10 FROM generate_series(1, 1000) AS i", 50)
    assert (len(regions), sum(rows for _, _, rows in regions)) == (20, 10)


def test_memory_is_bounded(db, plan):
    def peak():
        with open(f"/proc/{db.pid}/status") as status:
            return next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))

    plan("SELECT 'a'", 1)
    before = peak()
    regions = plan("SELECT repeat('x', 200), generate_series(1, 300000)", 3)
    assert sum(rows for _, _, rows in regions) == 300000
    assert peak() - before < 20_000


def test_bad_arguments(db, plan):
    def error(query, count=2, table="t"):
        return db.error("SELECT hivefed_split(%s, %s, %s)", (table, query, count)).message_primary

    db.execute("CREATE TABLE heap (a text)")
    assert error("SELECT 'a'", 0) == 'regions_per_bucket must be from 1 to 50000 for "t"'
    assert error("SELECT 'a', 1, 2") == 'source query has 3 columns, but the key of "t" has 2'
    assert "bigint" in error("SELECT 'a', 'b'")
    assert "DELETE" in error("DELETE FROM heap RETURNING a")
    refusal = error("SELECT 'a'", table="heap")
    assert refusal == '"heap" is not a foreign table on HBase, Phoenix or Accumulo'
    assert db.error("SELECT hivefed_salt('a', 257)").sqlstate == "22023"
    assert db.rows(r"SELECT hivefed_salt('a', 5), hivefed_salt('\x80000001', 16)") == [(3, 14)]


def test_only_the_owner_may(db, plan):
    role = db.create_role()
    db.execute(f"GRANT ALL ON t TO {role}; CREATE TABLE secret (a text)")
    db.execute(f"CREATE USER MAPPING FOR {role} SERVER phoenix OPTIONS (password_required 'false')")
    session = db.connect(role)
    for call in (
        "regions('t')",
        "merge('t')",
        "split('t', 'SELECT 1', 2)",
        "split_plan('t', 'SELECT 1', 2)",
    ):
        assert (
            session.error(f"SELECT hivefed_{call}").message_primary
            == "must be owner of foreign table t"
        )
    db.execute(f"ALTER FOREIGN TABLE t OWNER TO {role}")
    assert session.value("SELECT count(*) FROM hivefed_regions('t')") == 2
    assert session.error("SELECT hivefed_split_plan('t', 'TABLE secret', 2)").sqlstate == "42501"
