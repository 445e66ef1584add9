"""The fixtures of the suites that use HDFS and S3, which name this file in pytest_plugins."""

from contextlib import closing

import pytest

from harness.lake import Lake
from harness.services import Services


@pytest.fixture(scope="session")
def lake():
    with Services() as services, closing(Lake(services)) as started:
        yield started


@pytest.fixture(scope="module", params=["hdfs", "s3"])
def store(request):
    """Each store's name in turn, for lake.database()."""
    return request.param
