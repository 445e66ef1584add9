"""Kerberos and TLS to real metastores."""

import socket
import threading
import time
from contextlib import suppress

import pytest

from harness.hive import HiveDatabase
from harness.proxy import Proxy
from harness.secure_hive import METASTORES
from secured import create_server, whole_text

pytest_plugins = ["kdc_fixtures", "secure_hive_fixtures"]

LIST = "SELECT * FROM hivefed_databases('s')"


@pytest.fixture
def serve(db, kdc, secure_hive):
    """serve(kind, **options): the server "s", with what suits the kind unless told otherwise."""

    def create(kind, login=None, **options):
        suited = {"metastore": secure_hive.metastore(kind), "connect_timeout": 60}
        if "tls" in kind:
            suited |= {"tls": True, "ca_file": kdc.certificate("ca")}
        if login is None and kind != "tls":
            login = {"keytab": kdc.keytab("alice")}
        create_server(db, "hive", suited | options, login)

    return create


@pytest.mark.parametrize("kind", METASTORES)
def test_reads(db, serve, vault, kind):
    serve(kind)
    db.execute(f"IMPORT FOREIGN SCHEMA {vault.name} LIMIT TO (parts) FROM SERVER s INTO public")
    assert db.rows("SELECT count(*), sum(n) FROM parts") == [(40, sum(range(40)))]


@pytest.mark.parametrize("kind", ["kerberos+tls", "integrity", "privacy"])
def test_writes(db, serve, secure_hive, kind):
    database = HiveDatabase(secure_hive, "written", secure_hive.files / "written.db")
    properties = ", ".join(f"'k{i}' = '{'v' * 3000}'" for i in range(40))
    database.create(f"""CREATE TABLE wide (n int)
                        TBLPROPERTIES ({properties}, 'numRows' = '0')""")
    database.path.chmod(0o777)
    serve(kind)
    db.execute("""SELECT hivefed_mount('s', 'written');
                  INSERT INTO s_written.wide VALUES (7)""")
    db.execute("SELECT hivefed_create_table('s_written.made', 'SELECT 8 AS n')")
    assert database.sql("SELECT * FROM wide;\nSELECT * FROM made") == [("7",), ("8",)]
    assert database.sql("SHOW TBLPROPERTIES wide ('k39')")[0][0] == "v" * 3000
    described = database.sql("DESCRIBE FORMATTED made")
    assert [row[1].strip() for row in described if row[0].strip() == "Owner:"] == ["alice"]


@pytest.mark.parametrize("kind", METASTORES)
def test_what_the_wire_shows(db, serve, secure_hive, vault, kind):
    with Proxy(secure_hive.metastore_port(kind)) as proxy:
        serve(kind, metastore=f"thrift://localhost:{proxy.port}")
        assert "confidential" in db.column(f"SELECT * FROM hivefed_tables('s', '{vault.name}')")
    assert (vault.name.encode() in proxy.requests) == (kind in ("authentication", "integrity"))


def test_replies_longer_than_a_packet_are_fetched_in_parts(db, serve, secure_hive):
    """Each partition repeats the table's columns."""
    columns = ", ".join(f"c{i} int COMMENT '{'c' * 250}'" for i in range(1000))
    database = secure_hive.database(
        f"""CREATE EXTERNAL TABLE wide ({columns}) PARTITIONED BY (p int)
                LOCATION '${{location}}/wide';
            MSCK REPAIR TABLE wide;
            CREATE TABLE long1 (n int) TBLPROPERTIES ('k' = '{"v" * 9_000_000}');
            CREATE TABLE long2 (n int) TBLPROPERTIES ('k' = '{"v" * 9_000_000}');""",
        {f"wide/p={p}/f": b"%d\n" % p for p in range(70)},
    )
    serve("integrity")
    db.execute(f"IMPORT FOREIGN SCHEMA {database.name} FROM SERVER s INTO public")
    assert db.value("SELECT count(*) FROM pg_foreign_table") == 3
    assert db.rows("SELECT count(*), sum(c0) FROM wide") == [(70, sum(range(70)))]


def test_integrity_notices_a_changed_reply(db, serve, secure_hive, vault):
    with Proxy(secure_hive.metastore_port("integrity")) as proxy:
        serve("integrity", metastore=f"thrift://localhost:{proxy.port}")
        proxy.rewrite = lambda reply: reply.replace(b"confidential", b"confidentiaL")
        error = db.error(f"SELECT * FROM hivefed_tables('s', '{vault.name}')")
    assert "invalid Message Integrity Check" in error.message_primary


def test_the_least_protection(db, serve):
    levels = ["authentication", "integrity", "privacy"]
    for offered in [*levels, "kerberos+tls"]:
        for wanted in levels:
            serve(offered, protection=wanted)
            if offered in levels and levels.index(offered) < levels.index(wanted):
                assert "less protection" in db.error(LIST).message_primary
            else:
                assert db.rows(LIST)
            db.execute("DROP SERVER s CASCADE")


def test_protection_without_means_sends_nothing(db, hive):
    with Proxy(hive["3.1"].port) as proxy:
        create_server(db, "hive", {"metastore": proxy.uri, "protection": "privacy"})
        assert db.error(LIST).message_hint == "Integrity and privacy need Kerberos or TLS."
    assert proxy.connections == 0


def test_hive_site(db, kdc, secure_hive, scratch):
    def write(name, properties):
        body = "".join(f'<property name="{k}" value="{v}"/>' for k, v in properties.items())
        (scratch / name).write_text(f"<configuration>{body}</configuration>")
        db.execute("SELECT hivefed_disconnect_all()")

    site = {
        "hive.metastore.uris": secure_hive.metastore("integrity"),
        "hive.metastore.sasl.enabled": "true",
        "hive.metastore.kerberos.principal": f"hive/_HOST@{kdc.realm}",
    }
    write("hive-site.xml", site)
    options = {"hive_site": scratch / "hive-site.xml", "ca_file": kdc.certificate("ca")}
    create_server(db, "hive", options)
    assert "has no credentials" in db.error(LIST).message_primary
    db.execute(f"CREATE USER MAPPING FOR PUBLIC SERVER s OPTIONS (keytab '{kdc.keytab('bob')}')")
    assert db.rows(LIST)

    write("core-site.xml", {"hadoop.rpc.protection": "privacy"})
    assert "less protection" in db.error(LIST).message_primary
    write("core-site.xml", {"hadoop.rpc.protection": "PRIVACY, Integrity"})
    assert db.rows(LIST)

    write("hive-site.xml", site | {"hive.metastore.kerberos.principal": "nobody/_HOST"})
    assert "nobody/localhost" in db.error(LIST).message_primary
    write("hive-site.xml", site | {"hive.metastore.kerberos.principal": "hive"})
    assert "invalid service principal" in db.error(LIST).message_primary
    site["hive.metastore.uris"] = secure_hive.metastore("kerberos+tls")
    write("hive-site.xml", site | {"hive.metastore.use.SSL": "true"})
    assert db.rows(LIST)


def test_a_principal_can_name_another_host_than_the_uri(db, serve, secure_hive):
    uri = f"thrift://127.0.0.1:{secure_hive.metastore_port('privacy')}"
    serve("privacy", metastore=uri)
    error = db.error(LIST)
    assert "the login was refused" in error.message_primary
    assert "service_principal" in error.message_hint
    db.execute("ALTER SERVER s OPTIONS (service_principal 'hive/localhost')")
    assert db.rows(LIST)


@pytest.mark.parametrize(
    "kind, options, complaint, hint",
    [
        ("privacy", {"kerberos": False}, "wants a login by SASL", '"keytab"'),
        ("privacy", {"service_principal": "no/_HOST"}, "not found in Kerberos", "full name"),
        ("privacy", {"tls": True}, "TLS", "TLS"),
        ("kerberos+tls", {"tls": False}, "wants TLS", '"tls" to true'),
        ("tls", {"tls": False}, "wants TLS", '"tls" to true'),
        ("tls", {"ca_file": None}, "certificate was refused", "ca_file"),
        ("tls", {"ca_file": "/nonexistent"}, "No such file", "PEM file"),
        ("tls", {"ca_file": "/tmp"}, "not a regular file", "PEM file"),
    ],
)
def test_mismatches(db, serve, kind, options, complaint, hint):
    serve(kind, **options)
    (failed,) = db.rows("SELECT step, detail, fix FROM hivefed_check('s') WHERE NOT ok")
    assert failed[0] == "log in"
    assert complaint in failed[1]
    assert hint in failed[2]


def test_tls_verifies_issuer_and_name(db, serve, kdc, secure_hive):
    serve("tls", ca_file=kdc.certificate("other-ca"))
    assert "certificate was refused" in db.error(LIST).message_primary
    db.execute("DROP SERVER s")
    serve("tls", metastore=f"thrift://127.0.0.1:{secure_hive.metastore_port('tls')}")
    assert "IP address mismatch" in db.error(LIST).message_primary


def test_no_fallback_to_a_metastore_without_kerberos(db, kdc, hive):
    with Proxy(hive["3.1"].port) as proxy:
        options = {"metastore": f"thrift://localhost:{proxy.port}", "connect_timeout": 2}
        create_server(db, "hive", options, {"keytab": kdc.keytab("alice")})
        error = db.error(LIST)
    assert "no reply to the Kerberos login" in error.message_primary
    assert '"kerberos"' in error.message_hint
    assert proxy.calls == []


@pytest.mark.parametrize(
    "reply, complaint",
    [
        (b"\5\0\0\0\0", "ended the Kerberos login early"),
        (b"\2\0\0\0\4fake", "GSSAPI Error"),
        (b"\2\x7f\0\0\0", "is not SASL"),
    ],
)
def test_an_impostor_is_not_believed(db, kdc, reply, complaint):
    def answer():
        with suppress(OSError), listener.accept()[0] as client:
            client.sendall(reply)
            while client.recv(4096):
                time.sleep(0.01)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=answer, daemon=True).start()
        options = {"metastore": f"thrift://localhost:{listener.getsockname()[1]}"}
        create_server(db, "hive", options, {"keytab": kdc.keytab("alice")})
        assert complaint in whole_text(db.error(LIST))
