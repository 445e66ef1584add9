"""The matrix of faults for Hive tables on HDFS and S3."""

import pytest

import federation
from fault_matrix import FaultMatrix, Remote
from harness.database import temporary_database
from harness.http_proxy import Reply

pytest_plugins = ["lake_fixtures", "network_fixtures"]

WAITS = {"HivefedMetastore", "HivefedEngine", "HivefedStorage"}


@pytest.fixture(scope="module")
def mounted(shared_network, lake, store):
    with temporary_database(shared_network.cluster) as db:
        yield db, federation.mount_store(db, lake, store)


class TestStores(FaultMatrix):
    @pytest.fixture
    def remote(self, mounted, network, store):
        with mounted[0].connect() as db:
            yield Remote(store, db, network, WAITS, can_undo=True)


@pytest.mark.parametrize("store", ["s3"], indirect=True)
def test_a_page_of_a_listing_must_say_that_it_is_the_last(mounted, network):
    def garble(piece):
        return piece.data.replace(b"<IsTruncated>false<", b"<IsTruncated>maybe<")

    with mounted[0].connect() as db, network.meddling(garble):
        assert "not S3's" in db.error("TABLE s3_t").message_primary


def test_the_store_is_full(db, lake, store):
    database = lake.database(store, "CREATE TABLE t (n int)")

    def refuse(request, forward):
        return Reply(507, {}) if request.method == "PUT" and request.body else forward()

    with database.proxied(db) as proxy:
        proxy.handle = refuse
        assert "507" in db.error("INSERT INTO t VALUES (1)").message_primary
    assert not lake.files(database.location)
