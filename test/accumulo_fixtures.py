"""The fixture of the suites that use Accumulo, which name this file in pytest_plugins."""

from contextlib import closing

import pytest

from harness.accumulo import Accumulo
from harness.services import Services


@pytest.fixture(scope="session")
def accumulo():
    """Accumulo 2.1."""
    with Services() as services, closing(Accumulo(services, "2.1")) as instance:
        yield instance
