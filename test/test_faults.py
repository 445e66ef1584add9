"""The matrix of faults for each connector. test_faults_of_stores.py has HDFS and S3."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import federation
from fault_matrix import FaultMatrix, Remote, wait_event
from harness.database import temporary_database
from rescans import check_rescans

pytest_plugins = ["accumulo_fixtures", "hbase_fixtures", "network_fixtures"]

WAITS = {
    "hive": {"HivefedMetastore", "HivefedEngine"},
    "solr": {"HivefedSolr"},
    "hbase": {"HivefedHBase", "HivefedZooKeeper"},
    "phoenix": {"HivefedHBase", "HivefedZooKeeper"},
    "accumulo": {"HivefedAccumulo", "HivefedZooKeeper"},
}


@pytest.fixture(scope="module")
def estate(shared_network, hive, solr, phoenix, accumulo):
    with (
        temporary_database(shared_network.cluster) as db,
        federation.mounted(db, hive, solr, phoenix, accumulo),
    ):
        yield db


@pytest.fixture(scope="module")
def written_collection(estate, hive, solr, phoenix, accumulo):
    with federation.mounted_for_writes(estate, hive, solr, phoenix, accumulo) as collection:
        for name in ("solr", "hbase", "phoenix", "accumulo"):
            estate.execute(f"ALTER FOREIGN TABLE {name}_w OPTIONS (batch_size '200')")
        yield collection


@pytest.fixture
def db(estate, network):
    with estate.connect() as session:
        yield session


class TestConnectors(FaultMatrix):
    @pytest.fixture(params=WAITS)
    def remote(self, db, network, written_collection, request):
        name = request.param
        remote = Remote(name, db, network, WAITS[name], can_undo=name == "hive")
        if name == "solr":
            remote.show_writes = lambda: written_collection.add([])
        return remote


def test_the_disk_is_full_when_a_query_spills(db, network):
    db.execute("LOAD 'hivefed'; SET hivefed.engine_memory = '64MB'")
    pairs = "SELECT a.k, b.k FROM hive_t a, hive_t b WHERE b.n < 200 ORDER BY a.n + b.n"
    with network.full_disk():
        assert "No space left on device" in db.error(pairs).message_detail
    assert db.value("SELECT count(*) FROM hive_t") == federation.COUNT


def test_a_wait_is_named_only_to_those_who_may_see_it(db, network):
    stalled, released = threading.Event(), threading.Event()

    def stall(piece):
        stalled.set()
        released.wait()
        return piece.data

    roles = [db.create_role(), db.create_role("IN ROLE pg_read_all_stats")]
    stranger, monitor = map(db.connect, roles)
    with ThreadPoolExecutor() as pool, network.meddling(stall):
        try:
            running = pool.submit(db.execute, "TABLE solr_t LIMIT 1")
            stalled.wait(60)
            while wait_event(monitor, db.pid) != "HivefedSolr":
                assert not running.done()
            names = stranger.column(
                "SELECT hivefed_wait_event(%s) FROM generate_series(1, 99)", [db.pid]
            )
        finally:
            released.set()
    assert set(names) == {None}
    assert monitor.rows("SELECT hivefed_wait_event(%s), hivefed_wait_event(0)", [db.pid]) == [
        (None, None)
    ]


@pytest.mark.parametrize("table", federation.REMOTES)
def test_rescans_take_no_memory(estate, network, table):
    """make soak does 20,000 on each."""
    check_rescans(estate, table, 20000 if table == "hbase_t" else 1000)


@pytest.mark.parametrize("count", [2**31 - 1, 2**31, 1000], ids=hex)
def test_zookeeper_names_more_children_than_it_sends(db, network, count):
    def inflate(piece):
        """After the reply's size and header comes the count, and then each name after its size."""
        data = piece.data
        is_list = piece.is_reply and b"\0\0\0\x02!0" in data and b"\0\0\0\x02+r" in data
        return data[:20] + count.to_bytes(4) + data[24:] if is_list else data

    with network.meddling(inflate):
        assert db.error("TABLE accumulo_t").sqlstate == "08P01"
