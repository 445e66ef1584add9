"""The fixtures of the suites that break connections, which name this file in pytest_plugins."""

import pytest

from harness.network import Network
from harness.services import Services


@pytest.fixture(scope="module")
def shared_network():
    with Network() as started:
        yield started


@pytest.fixture
def network(shared_network):
    """Its .cluster is not that of the other fixtures."""
    yield shared_network
    shared_network.cluster.assert_sound()


@pytest.fixture(scope="module")
def hiveserver2_port():
    with Services() as services:
        yield services.port("hive", "hiveserver2-password")
