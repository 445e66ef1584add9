"""Writes to Hive show at commit, all of them, or never."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest

from harness.cluster import Cluster
from harness.database import Database
from write_fixtures import attach, await_next_second, data_files, leftovers

pytest_plugins = ["write_fixtures"]

TABLES = """CREATE TABLE t (id int) LOCATION '${location}/t';
    CREATE TABLE p (id int) PARTITIONED BY (k int);
    ALTER TABLE p ADD PARTITION (k = 1);
    CREATE TABLE doomed (id int)"""
FILES = {"t/old": b"1\n", "p/k=1/old": b"1\n", "doomed/old": b"1\n"}
CHANGES = """TRUNCATE t; INSERT INTO t VALUES (2); INSERT INTO p VALUES (2, 1), (3, 2);
    CREATE TABLE n USING hive WITH (partitioned_by = k) AS TABLE p;
    SELECT hivefed_drop_table('doomed')"""


@pytest.fixture
def database(writable):
    return writable(TABLES, files=FILES)


def ids(db, table):
    return db.column(f"SELECT id FROM {table} ORDER BY id")


def assert_untouched(database):
    assert data_files(database.path) == sorted(FILES)
    assert database.sql("SHOW TABLES") == [("doomed",), ("p",), ("t",)]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_only_the_transaction_sees_its_writes_until_it_commits(db, database):
    other = db.connect()
    db.execute(f"BEGIN; {CHANGES}")
    assert [ids(db, table) for table in "tpn"] == [[2], [1, 2, 3], [1, 2, 3]]
    assert db.column("SELECT id FROM n WHERE k = 2") == [3]
    assert ids(other, "p") == [1]
    assert_untouched(database)
    assert database.sql("SHOW PARTITIONS p") == [("k=1",)]
    db.execute("COMMIT")
    assert [ids(other, table) for table in "tpn"] == [[2], [1, 2, 3], [1, 2, 3]]
    assert database.sql("SHOW TABLES") == [("n",), ("p",), ("t",)]
    assert not leftovers(database.path)


@pytest.mark.parametrize("end", ["ROLLBACK", "SELECT 1 / 0", "PREPARE TRANSACTION 'x'", "close"])
def test_a_transaction_that_does_not_commit_leaves_nothing(db, database, end):
    session = db.connect()
    session.execute(f"LOAD 'hivefed'; BEGIN; {CHANGES}")
    if end == "ROLLBACK":
        session.execute(end)
    elif end == "close":
        session.close()
        wait_until(lambda: not Path(f"/proc/{session.pid}").exists())
    else:
        session.error(end)
    assert_untouched(database)
    assert not leftovers(database.path)
    assert not (database.path / "n").exists()


def test_savepoints(db, database):
    db.execute(f"""BEGIN; INSERT INTO t VALUES (10);
        SAVEPOINT a; SAVEPOINT b; {CHANGES}; RELEASE b; ROLLBACK TO a;
        INSERT INTO t VALUES (11); SAVEPOINT c; INSERT INTO t VALUES (12); RELEASE c;
        DO $$ BEGIN INSERT INTO t VALUES (13); RAISE EXCEPTION 'no';
              EXCEPTION WHEN OTHERS THEN INSERT INTO t VALUES (14); END $$""")
    assert ids(db, "t") == [1, 10, 11, 12, 14]
    db.execute("COMMIT")
    assert [ids(db, table) for table in ("t", "p", "doomed")] == [[1, 10, 11, 12, 14], [1], [1]]
    assert database.sql("SHOW TABLES") == [("doomed",), ("p",), ("t",)]
    assert not leftovers(database.path)


def test_later_statements_overrule_earlier_ones(db, database):
    db.execute("""BEGIN; INSERT INTO p VALUES (5, 5); TRUNCATE p; INSERT INTO p VALUES (6, 1);
        CREATE TABLE n USING hive AS SELECT 1 AS id; SELECT hivefed_drop_table('n');
        CREATE TABLE n USING hive AS SELECT 2 AS id; TRUNCATE n; INSERT INTO n VALUES (3);
        CREATE TABLE gone USING hive AS SELECT 1 AS id; SELECT hivefed_drop_table('gone');
        INSERT INTO doomed VALUES (2); SELECT hivefed_drop_table('doomed'); SAVEPOINT s""")
    assert "Commit the drop" in db.error("CREATE TABLE doomed (id int) USING hive").message_hint
    db.execute("ROLLBACK TO s; COMMIT")
    assert (ids(db, "p"), ids(db, "n")) == ([6], [3])
    assert database.sql("SHOW PARTITIONS p;\nSHOW TABLES") == [("k=1",), ("n",), ("p",), ("t",)]
    assert sorted(path.name for path in database.path.iterdir()) == ["n", "p", "t"]


def test_own_writes_follow_snapshots_also_through_another_server(db, database):
    attach(db, database, "again", "again")
    db.execute("""SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;
        SET min_parallel_table_scan_size = 0; SET parallel_leader_participation = off;
        CREATE TABLE heap AS SELECT generate_series(1, 5) AS id;
        PREPARE joined AS SELECT count(*) FROM heap JOIN t USING (id)""")
    assert db.value("EXECUTE joined") == 1
    db.execute("BEGIN; DECLARE earlier CURSOR FOR TABLE t; INSERT INTO t SELECT id + 1 FROM t")
    assert db.column("FETCH ALL earlier") == [1]
    assert db.column("WITH i AS (INSERT INTO t VALUES (3)) SELECT id FROM t ORDER BY id") == [1, 2]
    assert (ids(db, "again.t"), db.value("EXECUTE joined")) == ([1, 2, 3], 3)
    db.execute("""DO $$ BEGIN INSERT INTO t VALUES (4);
                  ASSERT (SELECT count(*) FROM t) = 4; END $$;
        CREATE FUNCTION counted() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM t'""")
    assert db.error("INSERT INTO t SELECT counted()").sqlstate == "55006"


def test_a_failure_while_publishing_undoes_the_rest(db, database):
    db.execute(f"BEGIN; {CHANGES}; CREATE TABLE last USING hive AS SELECT 1 AS id")
    database.sql("CREATE TABLE last (theirs int)")
    assert "already exists" in db.error("COMMIT").message_primary
    assert not database.sql("SELECT theirs FROM last;\nDROP TABLE last")
    assert_untouched(database)
    assert not leftovers(database.path)
    assert (ids(db, "t"), ids(db, "p"), ids(db, "doomed")) == ([1], [1], [1])


def test_a_commit_that_postgres_refuses_is_undone(db, database):
    db.execute("CREATE TABLE heap (id int)")
    other = db.connect()
    for session in (db, other):
        session.execute("BEGIN ISOLATION LEVEL SERIALIZABLE; TABLE heap")
    db.execute(f"{CHANGES}; INSERT INTO heap VALUES (1)")
    other.execute("INSERT INTO heap VALUES (2); COMMIT")
    assert db.error("COMMIT").sqlstate == "40001"
    assert_untouched(database)
    assert not leftovers(database.path)


@pytest.mark.parametrize("change", ["ALTER TABLE t SET FILEFORMAT ORC", "DROP TABLE t"])
def test_a_table_that_changes_meanwhile(db, database, change):
    db.execute("BEGIN; INSERT INTO t VALUES (2)")
    database.sql(change)
    assert db.error("COMMIT").sqlstate == "40001"
    assert set(data_files(database.path)) <= set(FILES)


def test_truncate_spares_what_others_add_before_the_commit(db, database):
    db.execute("BEGIN; TRUNCATE t")
    (database.path / "t" / "new").write_text("5\n")
    db.execute("COMMIT")
    assert ids(db, "t") == [5]


@pytest.mark.parametrize("version", ["1.2", "4.0"])
def test_sessions_that_add_the_same_partitions_keep_their_rows(db, writable, version):
    database = writable("CREATE TABLE p (id int) PARTITIONED BY (k int)", version)
    sessions = [db.connect() for _ in range(3)]
    for number, session in enumerate(sessions):
        session.execute(f"BEGIN; INSERT INTO p SELECT {number}, generate_series({number}, 5)")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda session: session.execute("COMMIT"), sessions))
    expected = [(str(number), str(k)) for number in range(3) for k in range(number, 6)]
    assert sorted(database.sql("SELECT * FROM p")) == expected


ENDLESS = (
    "CREATE TABLE n USING hive WITH (format = text) AS SELECT generate_series(1, 1e12::int8) i"
)


def interrupt_a_write(session, database, interrupt):
    with ThreadPoolExecutor() as pool:
        running = pool.submit(session.execute, f"LOAD 'hivefed'; TRUNCATE t; {ENDLESS}")
        wait_until(lambda: running.done() or any((database.path / "n").glob(".hivefed*/*")))
        interrupt()
        with pytest.raises(psycopg.Error):
            running.result()


@pytest.mark.parametrize("victim", ["cancel", "terminate", "engine"])
def test_an_interrupted_write(db, database, victim):
    session = db.connect()

    def interrupt():
        if victim == "engine":
            children = Path(f"/proc/{session.pid}/task/{session.pid}/children")
            os.kill(int(children.read_text()), signal.SIGKILL)
        else:
            db.execute(f"SELECT pg_{victim}_backend({session.pid})")

    interrupt_a_write(session, database, interrupt)
    assert_untouched(database)
    wait_until(lambda: not leftovers(database.path))


def test_a_killed_backend(writable_db):
    database = writable_db("2.3", TABLES, FILES)
    with Cluster() as cluster:
        with Database(cluster) as db:
            db.execute("CREATE EXTENSION hivefed")
            attach(db, database)
            interrupt_a_write(db, database, lambda: os.kill(db.pid, signal.SIGKILL))
        assert_untouched(database)
        wait_until(lambda: "reinitializing" in cluster.log.read_text())
        cluster.wait_until_ready()
        with Database(cluster) as db:
            assert db.value("SELECT hivefed_create_table('n', 'SELECT 7 AS id')") == 1
    assert database.sql("SELECT * FROM n") == [("7",)]


def peak_megabytes(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


@pytest.mark.parametrize("kind", ["orc", "parquet"])
def test_memory_is_bounded_for_many_partitions(db, writable, kind):
    """The metastore would take most of the time, so this does not commit."""
    database = writable()
    db.execute(f"""SET hivefed.engine_memory = '128MB'; SET hivefed.engine_threads = 2; BEGIN;
        CREATE TABLE t USING hive WITH (format = {kind}, partitioned_by = k) AS
        SELECT i, repeat(i::text, 40) AS s, i % 1000 AS k FROM (SELECT generate_series(1, 1000000)) g (i)""")
    engine = int(Path(f"/proc/{db.pid}/task/{db.pid}/children").read_text())
    assert peak_megabytes(engine) < 400
    assert peak_megabytes(db.pid) < 100
    assert 1000 <= len(list(database.path.glob("t/.hivefed*/*"))) <= 2000
    assert db.rows("SELECT count(*), count(DISTINCT k) FROM t WHERE i % 1000 = k") == [
        (10**6, 1000)
    ]
    db.execute("ROLLBACK")


def test_more_partitions_than_one_call_takes(db, writable):
    database = writable()
    numbers = "SELECT i, i AS k FROM generate_series({}, {}) i"
    db.execute(f"CREATE TABLE t USING hive WITH (partitioned_by = k) AS {numbers.format(1, 110)}")
    db.execute(f"TRUNCATE t; INSERT INTO t {numbers.format(6, 120)}")
    assert len(database.sql("SHOW PARTITIONS t")) == 120
    assert db.rows("SELECT count(*), min(i) FROM t WHERE i = k") == [(115, 6)]


def test_two_addresses_of_one_metastore(db, database):
    """A copy of a metastore looks the same, so its table is not taken for the other."""
    for server, host in (("same", "THRIFT://127.0.0.1"), ("alias", "thrift://localhost")):
        db.execute(f"""CREATE SERVER {server} FOREIGN DATA WRAPPER hivefed_hive
                       OPTIONS (metastore '{host}:{database.hive.port}')""")
        attach(db, database, server, server)
    db.execute("BEGIN; INSERT INTO t SELECT id + 1 FROM alias.t; SAVEPOINT s")
    assert (ids(db, "same.t"), ids(db, "alias.p")) == ([1, 2], [1])
    for statement in ("TABLE alias.t", "TRUNCATE alias.t", "SELECT hivefed_drop_table('alias.t')"):
        assert db.error(statement).sqlstate == "55006"
        db.execute("ROLLBACK TO s")
    db.execute("COMMIT")
    assert ids(db, "alias.t") == [1, 2]


def test_a_drop_spares_a_table_that_has_taken_the_name(db, database):
    db.execute("BEGIN; SELECT hivefed_drop_table('doomed')")
    await_next_second()
    database.sql("DROP TABLE doomed;\nCREATE TABLE doomed (id int)")
    (database.path / "doomed" / "theirs").write_text("5\n")
    assert db.error("COMMIT").sqlstate == "40001"
    assert ids(db, "doomed") == [5]
