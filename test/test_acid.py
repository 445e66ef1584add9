"""Transactional tables: deletes, open and aborted transactions, and compactions."""

import shutil
import time
from pathlib import Path

import pytest

from harness.as_hive import assert_as_hive
from harness.transactions import Transactions

pytest_plugins = ["lake_fixtures"]

VERSIONS = ["3.1", "4.0"]
FULL = "STORED AS ORC TBLPROPERTIES ('transactional'='true')"
INSERT_ONLY = "TBLPROPERTIES ('transactional'='true', 'transactional_properties'='insert_only')"


def numbers(db, table="t"):
    found = sorted(db.column(f"SELECT n FROM {table}"))
    assert db.value(f"SELECT count(*) FROM {table}") == len(found)
    return found


def directory(database, table):
    """Hive 4 keeps managed tables outside the database's location."""
    described = database.sql(f"DESCRIBE FORMATTED {table}")
    (location,) = (row[1] for row in described if row[0].startswith("Location:"))
    return Path(location.strip().removeprefix("file:"))


def wait_for_compactions(database):
    deadline = time.monotonic() + 300
    while time.monotonic() < deadline:
        states = {row[5] for row in database.sql("SHOW COMPACTIONS") if database.name in row}
        if not states & {"initiated", "working"}:
            assert states and states <= {"ready for cleaning", "succeeded"}
            return
        time.sleep(0.5)
    raise TimeoutError("Hive did not finish compacting")


@pytest.mark.parametrize("version", VERSIONS)
def test_a_deleted_row_stays_deleted_through_compaction(db, make_hive_db, version):
    made = {"minor": "delete_delta_0000001_0000003*", "major": "base_*"}
    script = "".join(
        f"""CREATE TABLE {kind} (n int) {FULL};
            INSERT INTO {kind} VALUES (10);
            INSERT INTO {kind} VALUES (20);
            DELETE FROM {kind} WHERE n = 10;\n"""
        for kind in made
    )
    database = make_hive_db(version, script)
    database.mount(db)
    files = {kind: directory(database, kind) for kind in made}
    before = {kind: list(files[kind].iterdir()) for kind in made}
    for kind in made:
        deletes = [file.name for file in files[kind].glob("delete_delta_*/bucket_*")]
        assert deletes == ["bucket_00000_0" if version == "4.0" else "bucket_00000"]
        assert numbers(db, kind) == [20]
        database.sql(f"ALTER TABLE {kind} COMPACT '{kind}'")
    wait_for_compactions(database)
    for kind, pattern in made.items():
        assert list(files[kind].glob(pattern))
        assert numbers(db, kind) == [20]
        for replaced in before[kind]:
            shutil.rmtree(replaced)
        assert numbers(db, kind) == [20]


CHANGED = f"""
    CREATE EXTERNAL TABLE source (n int) LOCATION '${{location}}/source';
    CREATE TABLE t (n int, s string, l array<int>) PARTITIONED BY (p int)
        CLUSTERED BY (n) INTO 3 BUCKETS {FULL};
    INSERT INTO t PARTITION (p) SELECT n, concat('row ', n), array(n), n % 2 FROM source;
    UPDATE t SET s = 'changed' WHERE n % 7 = 0;
    DELETE FROM t WHERE n % 5 = 0 OR n BETWEEN 100 AND 20000;
    ALTER TABLE t ADD COLUMNS (added int);
    INSERT INTO t PARTITION (p=1) SELECT -1, 'new', array(-1), 5;

    CREATE TABLE overwritten (n int) {FULL};
    INSERT INTO overwritten VALUES (1);
    INSERT OVERWRITE TABLE overwritten VALUES (2), (3);
    DELETE FROM overwritten WHERE n = 2;

    CREATE TABLE appended (n int) STORED AS PARQUET {INSERT_ONLY};
    INSERT INTO appended VALUES (1);
    TRUNCATE TABLE appended;
    INSERT INTO appended SELECT 2 UNION ALL SELECT 3;
    CREATE TABLE unused (n int) {FULL};
"""


@pytest.mark.parametrize("version", VERSIONS)
def test_changed_rows_as_hive_reads_them(db, hive, version):
    source = b"".join(b"%d\n" % n for n in range(25000))
    database = hive[version].database(CHANGED, {"source/f": source})
    database.mount(db)
    kept = [n for n in range(25000) if n % 5 and not 100 <= n <= 20000]
    assert numbers(db) == [-1, *kept]
    assert db.value("SELECT count(*) FROM t WHERE s = 'changed'") == sum(n % 7 == 0 for n in kept)
    assert db.rows("SELECT l, added FROM t WHERE n IN (-1, 500, 24999) ORDER BY n") == [
        ([-1], 5),
        ([24999], None),
    ]
    db.compare("SELECT p, min(n), max(s), count(added) FROM t WHERE n > 50 GROUP BY p")
    assert db.value("SELECT count(*) FROM t JOIN source USING (n)") == len(kept)
    assert numbers(db, "overwritten") == [3]
    assert numbers(db, "appended") == [2, 3]
    assert numbers(db, "unused") == []
    assert "transactional" in db.error("INSERT INTO unused VALUES (1)").message_primary


def test_rows_from_before_the_table_was_transactional(db, hive):
    database = hive["3.1"].database("""
        CREATE TABLE t (n int) STORED AS ORC;
        INSERT INTO t VALUES (1), (2), (3);
        INSERT INTO t VALUES (4), (5), (6);
        CREATE TABLE other STORED AS ORC AS SELECT n + 10 AS n FROM t;
        ALTER TABLE t SET TBLPROPERTIES ('transactional'='true');
        LOAD DATA INPATH '${location}/other/000000_0' INTO TABLE t;
        DELETE FROM t WHERE n IN (2, 4, 13);""")
    database.mount(db)
    assert numbers(db) == [1, 3, 5, 6, 11, 12, 14, 15, 16]
    assert_as_hive(database, db, "t", "n")


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("kind", [FULL, INSERT_ONLY], ids=["full", "insert_only"])
def test_only_committed_writes_count(db, hive, make_hive_db, version, kind):
    """Hive writes the files in one table, and we take them to another in our own transactions."""
    written = hive[version].database(
        f"CREATE TABLE t (n int) {kind};\n"
        + "".join(f"INSERT INTO t VALUES ({n});\n" for n in (1, 2, 3))
        + ("DELETE FROM t WHERE n = 1" if kind == FULL else "INSERT OVERWRITE TABLE t VALUES (3)")
    )
    database = make_hive_db(version, f"CREATE TABLE t (n int) {kind}")
    database.mount(db)
    with Transactions(hive[version].port) as metastore:
        first, second, third, last = (metastore.begin_write(database.name, "t") for _ in range(4))
        shutil.copytree(directory(written, "t"), directory(database, "t"), dirs_exist_ok=True)
        assert numbers(db) == []
        metastore.commit(first)
        metastore.commit(third)
        assert numbers(db) == [1, 3]
        metastore.abort(second)
        assert numbers(db) == [1, 3]

        db.execute("BEGIN; DECLARE early CURSOR FOR SELECT n FROM t ORDER BY n")
        assert db.column("FETCH 1 early") == [1]
        metastore.commit(last)
        assert numbers(db) == [3]
        assert db.column("FETCH ALL early") == [3]
        db.execute("COMMIT")


def test_the_cleaner_fails_a_query_rather_than_change_its_rows(db, lake, store):
    """It comes just before the deletes are listed, or read. On S3 it removes file by file."""
    database = lake.database(
        store,
        f"""CREATE TABLE t (n int) {FULL};
            INSERT INTO t VALUES (10), (20);
            DELETE FROM t WHERE n = 10;""",
    )
    table = f"{database.location}/t"
    deletes = "delete_delta_0000002_0000002_0000"
    due = {}

    def meddle(request, forward):
        for sign in [sign for sign in due if sign in request.path]:
            due.pop(sign)()
        return forward()

    def compact_and_clean():
        lake.put(f"{table}/base_0000002/bucket_00000", b"ORC")
        lake.remove(f"{table}/{deletes}")
        if store == "s3":
            lake.put(f"{table}/{deletes}/_orc_acid_version", b"2")

    with database.proxied(db) as proxy:
        assert numbers(db) == [20]
        proxy.handle = meddle
        due[f"{deletes}/bucket"] = lambda: lake.remove(f"{table}/{deletes}")
        assert "changed or removed" in db.error("TABLE t").message_primary

        lake.put(f"{table}/{deletes}/bucket_00000", b"ORC")
        due[deletes] = compact_and_clean
        assert db.error("TABLE t").sqlstate == {"s3": "40001", "hdfs": "58P01"}[store]
