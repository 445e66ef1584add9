"""Listing and closing the cached connections, and what a session waits for."""

import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from fault_matrix import wait_event
from federation import mount_hive

LISTED = "SELECT * FROM hivefed_connections()"
COUNT = "SELECT count(*) FROM hive_t"


@pytest.fixture
def db(db, hive):
    mount_hive(db, hive)
    return db.connect()


def sockets(db):
    return sum("socket" in str(link.readlink()) for link in Path(f"/proc/{db.pid}/fd").iterdir())


def engines(db):
    return Path(f"/proc/{db.pid}/task/{db.pid}/children").read_text().split()


@pytest.mark.parametrize("close", ["hivefed_disconnect('hive')", "hivefed_disconnect_all()"])
def test_closing_frees_the_sockets_and_the_engine(db, close):
    before = sockets(db)
    assert db.rows(LISTED) == []
    assert db.value(f"SELECT {close}") is False
    rows = db.value(COUNT)
    assert db.rows(LISTED) == [("hive", "hivefed_hive", "postgres", False, True)]
    assert sockets(db) > before and engines(db)

    assert db.value(f"SELECT {close}") is True
    assert (db.rows(LISTED), sockets(db), engines(db)) == ([], before, [])
    assert db.value(COUNT) == rows


def test_a_connection_in_use_closes_when_the_transaction_ends(db):
    rows = db.value(COUNT)
    db.execute("BEGIN; DECLARE c CURSOR FOR TABLE hive_t; MOVE 1 IN c")
    assert db.value("SELECT hivefed_disconnect_all()") is True
    assert "when the transaction ends" in db.notices[-1]
    assert db.rows(LISTED) == [("hive", "hivefed_hive", "postgres", True, False)]
    assert len(db.rows("FETCH ALL FROM c")) == rows - 1
    db.execute("COMMIT")
    assert db.rows(LISTED) == []


def test_each_server_and_role_has_its_own(db, hive):
    role = db.create_role("SUPERUSER")
    db.execute(
        "CREATE SERVER other FOREIGN DATA WRAPPER hivefed_hive OPTIONS (metastore %s)",
        [hive["3.1"].uri],
    )
    db.execute(f"{COUNT}; SELECT hivefed_databases('other'); SET ROLE {role}; {COUNT}")
    listed = "SELECT server, role FROM hivefed_connections()"
    assert db.rows(listed) == [("hive", "postgres"), ("other", "postgres"), ("hive", role)]
    db.execute("SELECT hivefed_disconnect('hive')")
    assert db.rows(listed) == [("other", "postgres")]
    assert db.error("SELECT hivefed_disconnect('nowhere')").sqlstate == "42704"

    db.execute("BEGIN; DROP SERVER other")
    assert db.rows("SELECT server, kept FROM hivefed_connections()") == [("other", False)]
    db.execute("COMMIT")
    assert db.rows(LISTED) == []


def test_a_wait_has_its_name(db):
    observer = db.connect()
    with socket.create_server(("127.0.0.1", 0)) as silent, ThreadPoolExecutor() as pool:
        db.execute(
            "CREATE SERVER silent FOREIGN DATA WRAPPER hivefed_hive OPTIONS (metastore %s)",
            [f"thrift://127.0.0.1:{silent.getsockname()[1]}"],
        )
        running = pool.submit(db.error, "SELECT hivefed_databases('silent')")
        while wait_event(observer, db.pid) != "HivefedMetastore":
            assert not running.done()
        db.connection.cancel()
    assert running.result().sqlstate == "57014"
