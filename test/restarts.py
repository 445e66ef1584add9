"""make soak: real servers end in mid-query. They take too long to recover for make test."""

import subprocess
import time
from contextlib import closing, suppress

import psycopg
import pytest

from harness.accumulo import Accumulo, Cell
from harness.proxy import Proxy
from harness.services import Services, ctl


@pytest.fixture
def doomed_accumulo():
    """Its tablet server does not come back, so the instance is not kept for another run."""
    with Services() as services, closing(Accumulo(services, "3.0")) as instance:
        yield instance
    subprocess.check_call([ctl("accumulo"), "stop", instance.name])


def test_a_tablet_server_is_killed(db, doomed_accumulo):
    accumulo = doomed_accumulo
    rows = [(f"r{n:04}", "v" * 100) for n in range(3000)]
    table = accumulo.create(Cell(row, "cf", "v", value) for row, value in rows)
    accumulo.run("set", table, "table.scan.max.memory", "10K")
    accumulo.declare(db, table, "id text, v text", "rowID,cf|v")
    db.execute("ALTER SERVER accumulo OPTIONS (retry_timeout '600'); SET statement_timeout = 0")
    server = db.value("SELECT server FROM hivefed_regions('t')")

    db.execute("BEGIN; DECLARE c CURSOR FOR TABLE t")
    found = db.rows("FETCH 500 FROM c")
    accumulo.run("halt", server, table)
    assert sorted(found + db.rows("FETCH ALL FROM c")) == rows
    db.execute("INSERT INTO t VALUES ('z', 'last'); COMMIT")
    assert len(accumulo.cells(table)) == len(rows) + 1
    assert db.value("SELECT server FROM hivefed_regions('t')") != server


def test_a_solr_node_is_restarted(db, solr):
    cloud = solr("cloud")

    def is_whole():
        with suppress(psycopg.OperationalError):
            assert sorted(db.column("SELECT n_i FROM t")) == list(range(20000))
            return True

    def stop_node(piece):
        if len(piece) > 5000:
            subprocess.check_call([ctl("solr"), "stop", "cloud-2"])
        return piece

    with (
        Services() as services,
        cloud.temporary(createNodeSet=f"127.0.0.1:{cloud.port + 1}_solr") as collection,
        Proxy(cloud.port) as proxy,
    ):
        collection.add({"id": str(n), "n_i": n} for n in range(20000))
        collection.declare(db, "t", "id text, n_i int")
        db.execute(f"ALTER SERVER solr OPTIONS (SET url 'http://127.0.0.1:{proxy.port}/solr')")
        assert is_whole()
        try:
            proxy.rewrite = stop_node
            is_whole()
            proxy.rewrite = lambda piece: piece
            for query in ["TABLE t", "SELECT count(*) FROM t", "INSERT INTO t VALUES ('new', -1)"]:
                assert db.error(query).sqlstate[:2] in ("08", "HV"), query
        finally:
            services.port("solr", "cloud-2")
        deadline = time.monotonic() + 180
        while not (is_whole() and collection.is_healthy()):
            assert time.monotonic() < deadline
            time.sleep(0.2)
