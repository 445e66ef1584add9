"""Kerberos and TLS to real HiveServer2s, over sockets and HTTP."""

import time

import pytest

from harness.proxy import Proxy
from harness.secure_hive import HIVESERVERS
from secured import create_server, new_reader, whole_text

pytest_plugins = ["kdc_fixtures", "secure_hive_fixtures"]

WHO = "SELECT name FROM who"


@pytest.fixture
def serve(db, kdc, secure_hive, vault):
    """serve(kind, **options): as alice, with the views that only HiveServer2 can read."""

    def create(kind, port=None, **options):
        address = f"localhost:{port or secure_hive.hiveserver2_port(kind)}"
        suited = {
            "metastore": secure_hive.metastore("privacy"),
            "hiveserver2": f"{kind.partition('+')[2]}://{address}" if "http" in kind else address,
            "hiveserver2_tls": "tls" in kind or None,
            "hiveserver2_kerberos": False if kind == "tls" else None,
            "ca_file": kdc.certificate("ca"),
            "connect_timeout": 60,
        }
        create_server(
            db, "hive", suited | options, {"keytab": kdc.keytab("alice"), "user": "carol"}
        )
        db.execute(f"""
            CREATE FOREIGN TABLE who (name text) SERVER s OPTIONS (schema_name '{vault.name}');
            CREATE FOREIGN TABLE shouted (n int, s text) SERVER s
                OPTIONS (schema_name '{vault.name}')""")

    return create


@pytest.mark.parametrize("kind", HIVESERVERS)
def test_reads(db, serve, secure_hive, kind):
    with Proxy(secure_hive.hiveserver2_port(kind)) as proxy:
        serve(kind, proxy.port)
        assert db.value(WHO) == ("carol" if kind == "tls" else "alice")
        assert sorted(db.rows("SELECT * FROM shouted")) == [(n, "WORD" * 25) for n in range(5000)]
        db.execute("SELECT hivefed_disconnect_all()")
    readable = kind in ("authentication", "integrity", "kerberos+http")
    assert (b"shouted" in proxy.requests) == readable


@pytest.mark.parametrize("kind", ["privacy", "kerberos+https"])
def test_two_roles_in_one_session_keep_their_principals(db, kdc, serve, kind):
    serve(kind)
    bob = new_reader(db, {"ticket_cache": kdc.ticket_cache("bob"), "user": "alice"}).role
    db.execute("CREATE VIEW lent AS TABLE who; GRANT SELECT ON lent TO PUBLIC")
    db.execute(f"SET ROLE {bob}")
    for _ in range(2):
        assert db.rows("SELECT * FROM who, lent") == [("bob", "alice")]


@pytest.mark.parametrize("kind", ["privacy", "kerberos+tls", "kerberos+https"])
def test_a_cancel_leaves_the_next_query_working(db, serve, secure_hive, kind):
    with Proxy(secure_hive.hiveserver2_port(kind)) as proxy:
        serve(kind, proxy.port)
        assert db.value(WHO) == "alice"
        proxy.rewrite = lambda reply: time.sleep(0.4) or reply
        db.execute("SET statement_timeout = 200")
        assert db.error("SELECT * FROM shouted").sqlstate == "57014"
        proxy.rewrite = lambda reply: reply
        db.execute("RESET statement_timeout")
        assert db.value(WHO) == "alice"
        db.execute("SELECT hivefed_disconnect_all()")


@pytest.mark.parametrize(
    "kind, options, complaint",
    [
        ("integrity", {"protection": "privacy"}, "less protection"),
        ("kerberos+http", {"protection": "privacy"}, "need HTTPS"),
        ("kerberos+http", {"hiveserver2_tls": True}, "Write https://"),
        ("kerberos+http", {"hiveserver2_kerberos": False}, '"keytab"'),
        ("kerberos+http", {"hiveserver2_service_principal": "hdfs/_HOST"}, "service_principal"),
        ("kerberos+https", {"ca_file": None}, "ca_file"),
        ("kerberos+tls", {"hiveserver2_tls": None}, 'starts with "hiveserver2_"'),
        ("privacy", {"hiveserver2_service_principal": "hdfs/_HOST"}, "login was refused"),
        ("tls", {"ca_file": None}, "certificate was refused"),
    ],
)
def test_mismatches(db, serve, kind, options, complaint):
    serve(kind, **options)
    assert complaint in whole_text(db.error(WHO))


def test_no_fallback_to_a_hiveserver2_without_kerberos(db, serve, hive):
    serve("privacy", hive["3.1"].sql_port)
    assert "does not use Kerberos" in db.error(WHO).message_hint


def test_hive_site(db, serve, secure_hive, scratch):
    site = scratch / "hive-site.xml"

    def write(**properties):
        body = f'<property name="hive.metastore.uris" value="{secure_hive.metastore("privacy")}"/>'
        for name, value in properties.items():
            body += f'<property name="hive.server2.{name.replace("_", ".")}" value="{value}"/>'
        site.write_text(f"<configuration>{body}</configuration>")
        db.execute("SELECT hivefed_disconnect_all()")

    write(use_SSL="true")
    serve("kerberos+tls", metastore=None, hive_site=site, hiveserver2_tls=None)
    assert db.value(WHO) == "alice"
    write(use_SSL="true", authentication_kerberos_principal="nobody/_HOST")
    assert "nobody/localhost" in db.error(WHO).message_primary
    port = secure_hive.hiveserver2_port("integrity")
    db.execute(f"ALTER SERVER s OPTIONS (SET hiveserver2 'localhost:{port}')")
    write(thrift_sasl_qop="auth-conf")
    assert "less protection" in db.error(WHO).message_primary
