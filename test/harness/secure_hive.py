"""The metastores and HiveServer2s of test/services/hive/Secured.java."""

from harness.hive import Hive
from harness.services import Services

# In the order of their ports.
METASTORES = ("tls", "kerberos+tls", "authentication", "integrity", "privacy")
HIVESERVERS = (*METASTORES, "kerberos+http", "kerberos+https")


class SecureHive(Hive):
    """The KDC must be running. SQL goes to a HiveServer2 that asks for no login."""

    def __init__(self, services: Services) -> None:
        super().__init__(services, "3.1", "hiveserver2-secure")
        self._metastore = self._hiveserver2

    def metastore_port(self, kind: str) -> int:
        return self.port + 1 + (*METASTORES, "plain").index(kind)

    def metastore(self, kind: str) -> str:
        return f"thrift://localhost:{self.metastore_port(kind)}"

    def hiveserver2_port(self, kind: str) -> int:
        return self.port if kind == "plain" else self.port + 11 + HIVESERVERS.index(kind)
