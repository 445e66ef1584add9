"""Kerberos and TLS to real Accumulo instances."""

import subprocess
from contextlib import closing, contextmanager

import pytest

from harness.accumulo import Accumulo, Cell
from harness.services import Services
from secured import create_server, map_role, new_reader, whole_text

pytest_plugins = ["accumulo_fixtures", "kdc_fixtures"]

PROTECTIONS = ["auth", "auth-int", "auth-conf"]
COUNT = 3000
READ = "SELECT count(*) FROM t"


def text_of(n):
    return f"{n:05}" * 60


@pytest.fixture(scope="module")
def own_services(kdc):
    """One instance keeps only one core busy while it starts, so they start together."""
    with Services() as held:
        for kind in [*PROTECTIONS, "tls"]:
            held.start("accumulo", f"accumulo-{kind}")
        yield held


@contextmanager
def secured(services, kind):
    """The instance, and a table on three tablets whose replies take many packets."""
    with closing(Accumulo(services, kind)) as instance:
        cells = (Cell(f"{n:05}", "cf", "v", text_of(n)) for n in range(COUNT))
        yield instance, instance.create(cells, ["01000", "02000"])


def declare(db, instance, table, login, **options):
    place = {"instance": "lab", "zookeepers": instance.zookeeper, "connect_timeout": 60}
    create_server(db, "accumulo", place | options, login)
    db.execute(f"""CREATE FOREIGN TABLE t (k text, v text) SERVER s
                       OPTIONS (table_name '{table}', mapping ':rowID,cf:v')""")


def check_reads_and_writes(db, instance, table):
    assert db.rows("SELECT * FROM t ORDER BY k") == [(f"{n:05}", text_of(n)) for n in range(COUNT)]
    assert db.column("SELECT v FROM t WHERE k IN ('00005', '02500') ORDER BY k") == [
        text_of(5),
        text_of(2500),
    ]
    assert len(db.rows("SELECT * FROM t LIMIT 3")) == 3
    db.execute("INSERT INTO t SELECT 'new' || n, repeat('x', 100000) FROM generate_series(1, 9) n")
    written = [cell.value for cell in instance.cells(table) if cell.row.startswith(b"new")]
    assert written == [b"x" * 100000] * 9
    db.execute("DELETE FROM t WHERE k >= 'new'")
    assert db.value(READ) == COUNT


class TestKerberos:
    @pytest.fixture(scope="class", params=PROTECTIONS)
    @classmethod
    def lab(cls, request, own_services):
        with secured(own_services, request.param) as (instance, table):
            yield request.param, instance, table

    def test_reads_and_writes(self, db, kdc, lab):
        kind, *where = lab
        declare(db, *where, {"keytab": kdc.keytab("alice")}, protection=kind)
        check_reads_and_writes(db, *where)
        db.execute("ALTER SERVER s OPTIONS (SET protection 'privacy')")
        if kind != "auth-conf":
            assert "less protection" in db.error(READ).message_primary

    def test_two_roles_in_one_session_keep_their_principals(self, db, kdc, lab):
        declare(db, *lab[1:], None)
        alice = new_reader(db, {"ticket_cache": kdc.ticket_cache("alice")}).role
        bob = new_reader(db, {"keytab": kdc.keytab("bob"), "user": kdc.principal("alice")}).role
        for _ in range(2):
            db.execute(f"SET ROLE {alice}")
            assert db.value(READ) == COUNT
            db.execute(f"SET ROLE {bob}")
            assert f'denied permission to user "bob@{kdc.realm}"' in db.error(READ).message_primary

    def test_a_password_is_no_substitute(self, db, lab):
        declare(db, *lab[1:], {"user": "root", "password": "secret"})
        assert "keytab" in db.error(READ).message_hint


class TestTls:
    @pytest.fixture(scope="class")
    @classmethod
    def lab(cls, own_services):
        with secured(own_services, "tls") as where:
            yield where

    @pytest.fixture
    def log_in(self, db, kdc, lab):
        declare(db, *lab, None, tls=True, ca_file=kdc.certificate("ca"))
        login = {"user": "root", "password": "secret"}
        return lambda **files: map_role(db, "CURRENT_USER", login | files)

    def test_reads_and_writes(self, db, kdc, lab, log_in):
        log_in(sslcert=kdc.certificate("alice"), sslkey=kdc.key("alice"))
        check_reads_and_writes(db, *lab)

    def test_an_encrypted_key_beside_its_certificate(self, db, kdc, log_in, scratch):
        encrypt = ["openssl", "pkey", "-in", kdc.key("bob"), "-aes128", "-passout", "pass:sesame"]
        both = scratch / "both.pem"
        both.write_bytes(kdc.certificate("bob").read_bytes() + subprocess.check_output(encrypt))
        for password in (None, "barley"):
            log_in(sslcert=both, sslpassword=password)
            error = db.error(READ)
            assert "sslpassword" in error.message_hint
            assert "barley" not in whole_text(error)
        log_in(sslcert=both, sslpassword="sesame")
        assert db.value(READ) == COUNT

    def test_refusals(self, db, kdc, log_in):
        for certificate, key, hint in [
            (None, None, "client certificate"),
            (kdc.certificate("stranger"), kdc.key("stranger"), "client certificate"),
            (kdc.certificate("alice"), kdc.key("bob"), "the certificate's key"),
        ]:
            log_in(sslcert=certificate, sslkey=key)
            assert hint in db.error(READ).message_hint
        db.execute("ALTER SERVER s OPTIONS (DROP tls)")
        assert "wants TLS" in db.error(READ).message_primary


@pytest.mark.parametrize("means", ["kerberos", "tls"])
def test_no_fallback_to_a_plain_instance(db, kdc, accumulo, means):
    login = {"user": "root", "password": "secret", "keytab": kdc.keytab("alice")}
    options = {"kerberos": False, "connect_timeout": 3, means: True}
    declare(db, accumulo, accumulo.create(), login, **options)
    assert "suit the server" in db.error(READ).message_hint
