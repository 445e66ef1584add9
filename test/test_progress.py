"""The view hivefed_progress, and the notices of a long mount."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.parquet import mount_files, parquet

pytest_plugins = ["write_fixtures"]

ROWS = 400_000
SHOWN = """SELECT relid::regclass::text, command, phase, tuples_processed, bytes_processed, bytes_total
           FROM hivefed_progress WHERE pid = %s AND datname = current_database() ORDER BY command"""


@pytest.fixture
def numbers(db, scratch):
    """The size of table t's file."""
    file = parquet(
        {"n": range(ROWS), "s": [f"{n:040}" for n in range(ROWS)]}, row_group_size=10_000
    )
    mount_files(db, scratch, {"t/f": file})
    return len(file)


def watch(db, session, condition):
    deadline = time.monotonic() + 60
    while not condition(rows := db.rows(SHOWN, [session.pid])):
        assert time.monotonic() < deadline, rows
        time.sleep(0.01)
    return rows


def test_a_scan_shows_until_its_last_row(db, numbers):
    reader = db.connect()
    reader.execute("BEGIN; DECLARE c CURSOR FOR TABLE t; MOVE 200000 c")
    ((table, command, phase, rows, done, total),) = db.rows(SHOWN, [reader.pid])
    assert (table, command, phase, total) == ("t", "scan", "reading", numbers)
    assert 200_000 <= rows < ROWS and total / 3 < done < total
    reader.execute("MOVE ALL c")
    assert db.rows(SHOWN, [reader.pid]) == []


def test_a_query_shows_its_bytes_before_its_first_row(db, numbers):
    reader = db.connect()
    reader.execute("SET hivefed.engine_threads = 1")
    slow = "SELECT count(*) FROM t a, t b WHERE a.n < 30000 AND a.n + b.n = -1"
    with ThreadPoolExecutor() as pool:
        running = pool.submit(reader.error, slow)
        try:
            (row,) = watch(db, reader, lambda rows: rows and rows[0][4])
        finally:
            db.execute("SELECT pg_cancel_backend(%s)", [reader.pid])
        assert running.result().sqlstate == "57014"
    assert row[:4] == (None, "scan", "reading", 0) and row[4] < row[5]
    assert db.rows(SHOWN, [reader.pid]) == []


def test_copy_shows_both_here_and_in_postgresqls_view(db, writable):
    writable("CREATE TABLE w (n int) STORED AS ORC")
    writer = db.connect()
    with writer.connection.cursor().copy("COPY w FROM STDIN") as copy:
        copy.write("123456789\n" * 100_000)  # more than the client holds back
        (row,) = watch(db, writer, lambda rows: rows and rows[0][3] > 0)
        assert row[:3] == ("w", "write", "taking rows")
        assert db.value("SELECT count(*) FROM pg_stat_progress_copy WHERE pid = %s", [writer.pid])
    assert db.rows(SHOWN, [writer.pid]) == []


def test_others_work_is_hidden_from_ordinary_roles(db, numbers):
    db.execute("BEGIN; DECLARE c CURSOR FOR TABLE t; MOVE 1 c")
    admin = db.connect()
    assert admin.connect(admin.create_role()).rows(SHOWN, [db.pid]) == [(None,) * 6]
    monitor = admin.connect(admin.create_role("IN ROLE pg_read_all_stats"))
    assert monitor.rows(SHOWN, [db.pid])[0][:3] == ("t", "scan", "reading")


def test_nothing_stays_behind(db, numbers):
    reader = db.connect()
    cursors = "".join(f"DECLARE c{i} CURSOR FOR SELECT n FROM t; MOVE 1 c{i};" for i in range(20))
    for ending in ("ROLLBACK", "COMMIT"):
        reader.execute(f"BEGIN; {cursors}")
        assert len(db.rows(SHOWN, [reader.pid])) == 16
        reader.execute(ending)
        assert db.rows(SHOWN, [reader.pid]) == []
    reader.execute(f"BEGIN; {cursors}")
    db.execute("SELECT pg_terminate_backend(%s)", [reader.pid])
    watch(db, reader, lambda rows: rows == [])


def test_a_long_mount_gives_notices(db, scratch):
    file = parquet({"n": [1]})
    for i in range(260):
        (scratch / "ab"[i // 200] / f"t{i}").mkdir(parents=True)
        (scratch / "ab"[i // 200] / f"t{i}" / "f").write_bytes(file)
    db.execute(
        "CREATE SERVER w FOREIGN DATA WRAPPER hivefed_hive OPTIONS (warehouse %s)", [str(scratch)]
    )
    db.execute("SELECT hivefed_mount('w')")
    assert db.notices == ['250 tables done; now in database "b", which has 60']
