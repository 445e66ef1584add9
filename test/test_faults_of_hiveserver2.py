"""The matrix of faults for HiveServer2, which is only read from."""

import pytest

import federation
from fault_matrix import FaultsOfScans, Remote
from harness.database import temporary_database

pytest_plugins = ["network_fixtures"]


@pytest.fixture(scope="module", params=["sasl", "http"])
def mounted(shared_network, hive, hiveserver2_port, request):
    files = {"flat/rows": federation.flat_file()}
    database = hive["4.0"].database(federation.flat_table("hs2_t"), files)
    with temporary_database(shared_network.cluster) as db:
        federation.mount_hiveserver2(db, database, hiveserver2_port, request.param)
        yield db


class TestHiveServer2(FaultsOfScans):
    @pytest.fixture
    def remote(self, mounted, network):
        with mounted.connect() as db:
            yield Remote("hs2", db, network, {"HivefedMetastore", "HivefedHiveServer2"})

    def test_a_lost_batch_is_not_asked_for_again(self, remote, network):
        """The server would give the next one."""
        lost = []

        def lose_first_batch(piece):
            if piece.is_reply and not lost and b"FetchResults" in b"".join(requests):
                lost.append(piece)
                raise ConnectionAbortedError
            requests.append(piece.data)
            return piece.data

        remote.db.execute("TABLE hs2_t")
        requests = []
        with network.meddling(lose_first_batch):
            assert remote.db.error("TABLE hs2_t").sqlstate.startswith("08")
