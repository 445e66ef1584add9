"""The fixtures of the suites that use the secured Hive. They also need kdc_fixtures."""

from contextlib import closing

import pytest

from harness.secure_hive import SecureHive
from harness.services import Services

# Long names make requests and replies that take several of SASL's packets.
TABLES = f"""
    CREATE EXTERNAL TABLE confidential (n int, s string) LOCATION '${{location}}/confidential';
    CREATE EXTERNAL TABLE parts (n int) PARTITIONED BY (p string) LOCATION '${{location}}/parts'
        TBLPROPERTIES ({", ".join(f"'k{i}' = '{'v' * 3000}'" for i in range(40))});
    MSCK REPAIR TABLE parts;
    CREATE VIEW who AS SELECT logged_in_user() AS name;
    CREATE VIEW shouted AS SELECT n, upper(s) AS s FROM confidential;"""
FILES = {f"parts/p={i}/f": b"%d\n" % i for i in range(40)} | {
    "confidential/f": b"".join(b"%d\1%s\n" % (n, b"word" * 25) for n in range(5000))
}


@pytest.fixture(scope="session")
def secure_hive(kdc):
    with Services() as services, closing(SecureHive(services)) as servers:
        yield servers


@pytest.fixture(scope="session")
def vault(secure_hive):
    return secure_hive.database(TABLES, FILES)
