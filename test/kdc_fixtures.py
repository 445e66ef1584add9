"""The fixture of the suites that use Kerberos or certificates."""

import pytest

from harness.kdc import Kdc


@pytest.fixture(scope="session")
def kdc(services, cluster):
    """Request it before starting a server that logs in."""
    return Kdc(services, cluster)
