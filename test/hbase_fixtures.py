"""The fixtures of the HBase and Phoenix suites, which name this file in pytest_plugins."""

from contextlib import closing

import pytest

from harness.hbase import HBase
from harness.services import Services


def held(name):
    with Services() as services, closing(HBase(services, name)) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def phoenix():
    """HBase 2.5 with Phoenix 5.2."""
    yield from held("hbase-2.5")


@pytest.fixture(scope="session")
def mapped_phoenix():
    """Likewise, with schemas mapped to namespaces."""
    yield from held("phoenix-mapped")


@pytest.fixture(scope="session")
def newer_hbase():
    yield from held("hbase-2.6")


@pytest.fixture(scope="module", params=["2.5", "2.6"])
def hbase(phoenix, newer_hbase, request):
    """Each version in turn."""
    return phoenix if request.param == "2.5" else newer_hbase
