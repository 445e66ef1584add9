"""The engine's life: one per backend, replaced when it dies, and never in the way of a cancel."""

import os
import signal
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import samples

ROWS = 2_000_000


@pytest.fixture(scope="module")
def warehouse(make_scratch):
    root = make_scratch()
    (root / "d/numbers").mkdir(parents=True)
    table = pa.table({"n": range(ROWS), "s": [f"{n:060}" for n in range(ROWS)]})
    pq.write_table(table, root / "d/numbers/f", row_group_size=100_000)
    return root


@pytest.fixture
def db(db, warehouse):
    db.execute(
        f"""CREATE SERVER files FOREIGN DATA WRAPPER hivefed_hive OPTIONS (warehouse '{warehouse}');
            IMPORT FOREIGN SCHEMA d FROM SERVER files INTO public"""
    )
    return db


def engine_of(db):
    (pid,) = Path(f"/proc/{db.pid}/task/{db.pid}/children").read_text().split()
    return int(pid)


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def descriptors(pid):
    return len(os.listdir(f"/proc/{pid}/fd"))


def test_killed_engine_fails_one_query(db):
    db.execute("BEGIN; DECLARE c CURSOR FOR SELECT * FROM numbers; FETCH c")
    os.kill(engine_of(db), signal.SIGKILL)
    error = db.error("MOVE ALL c")
    assert error.message_primary == "hivefed-engine ended before the query did"
    assert "signal 9" in error.message_detail
    db.execute("ROLLBACK")
    assert db.value("SELECT count(*) FROM numbers") == ROWS


def test_engine_killed_while_idle_fails_nothing(db):
    pid = engine_of(db)
    os.kill(pid, signal.SIGKILL)
    wait_for(lambda: os.listdir(f"/proc/{pid}/task") == [str(pid)])
    wait_for(lambda: "zombie" in Path(f"/proc/{pid}/status").read_text())
    assert db.value("SELECT count(*) FROM numbers") == ROWS


@pytest.mark.parametrize("how", ["timeout", "cancel"])
def test_stalled_engine_does_not_hold_up_a_cancel(db, how):
    pid = engine_of(db)
    os.kill(pid, signal.SIGSTOP)
    if how == "timeout":
        db.execute("SET statement_timeout = 200")
    else:
        threading.Timer(0.5, db.connection.cancel).start()
    assert db.error("SELECT sum(n) FROM numbers").sqlstate == "57014"
    os.kill(pid, signal.SIGCONT)
    db.execute("RESET statement_timeout")
    assert db.value("SELECT max(n) FROM numbers") == ROWS - 1
    assert engine_of(db) == pid


def test_engine_ends_with_its_backend_even_if_stalled(db):
    session = db.connect()
    session.value("SELECT count(*) FROM numbers")
    pid = engine_of(session)
    os.kill(pid, signal.SIGSTOP)
    session.close()
    wait_for(lambda: not Path(f"/proc/{pid}").exists())


def test_abandoned_and_failed_scans_leak_no_descriptors(db):
    db.value("SELECT count(*) FROM numbers")
    before = descriptors(engine_of(db))
    for _ in range(20):
        db.rows("SELECT * FROM numbers WHERE md5(initcap(s)) > 'f' LIMIT 1")
        db.error("SELECT 1 / (n - n) FROM numbers")
    sockets = [fd for fd in Path(f"/proc/{db.pid}/fd").iterdir() if "socket" in os.readlink(fd)]
    assert len(sockets) == 2  # the client's, and the engine's control socket
    wait_for(lambda: descriptors(engine_of(db)) <= before)


def test_large_sort_spills_and_leaves_nothing_behind(db):
    session = db.connect()
    session.execute("SET hivefed.engine_memory = '100MB'; SET hivefed.engine_threads = 1")
    session.execute('BEGIN; DECLARE c CURSOR FOR SELECT * FROM numbers ORDER BY s COLLATE "C" DESC')
    assert session.rows("FETCH c")[0][0] == ROWS - 1
    spill = db.cluster.data / f"base/pgsql_tmp/pgsql_tmp{session.pid}.hivefed"
    assert list(spill.iterdir())
    session.close()
    wait_for(lambda: not spill.exists())


def test_new_settings_replace_the_engine_once_it_is_idle(db):
    first = engine_of(db)
    db.execute("BEGIN; DECLARE c CURSOR FOR SELECT n FROM numbers; FETCH c")
    db.execute("SET hivefed.engine_threads = 5")
    assert db.value("SELECT count(*) FROM numbers") == ROWS
    assert engine_of(db) == first
    db.execute("MOVE ALL c; COMMIT")
    assert db.value("SELECT count(*) FROM numbers") == ROWS
    assert engine_of(db) != first


def test_backend_memory_does_not_follow_the_result(db):
    def peak_kilobytes():
        status = Path(f"/proc/{db.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0])

    db.execute("SET max_parallel_workers_per_gather = 0; SET jit = off")
    before = peak_kilobytes()
    assert db.value("SELECT count(initcap(s)) FROM numbers") == ROWS
    assert peak_kilobytes() - before < 10_000


def test_threads_may_race_for_the_first_files(db, hive):
    """In a new engine, both threads parse their first delimiter at the same moment."""
    samples.samples(hive).mount(db, schema="racing", server="racing")
    for _ in range(100):
        with db.connect() as session:
            assert session.value("SELECT count(id) FROM racing.t_text") == samples.ROWS


def test_two_threads_share_one_file(db):
    db.execute("SET hivefed.engine_threads = 2; SELECT count(*) FROM numbers")

    def bytes_read():
        found = Counter()
        for io in Path(f"/proc/{engine_of(db)}/task").glob("*/io"):
            with suppress(OSError):  # A query's own thread may have ended.
                found[io] = int(io.read_text().split()[1])
        return found

    def both_read():
        before = bytes_read()
        assert db.value("SELECT count(*) FROM numbers WHERE s LIKE '%0%'") == ROWS
        return sum(count > 500_000 for count in (bytes_read() - before).values()) == 2

    wait_for(both_read)
