"""Solr with SPNEGO and client certificates."""

import subprocess
import time

import pytest

from harness.lake import option_list
from harness.services import Services
from harness.solr import KerberosSolr

pytest_plugins = ["kdc_fixtures"]


@pytest.fixture(scope="module")
def collection(kdc):
    with Services() as services, KerberosSolr(services).temporary() as made:
        made.add({"id": str(n), "n_i": n} for n in range(100))
        yield made


def login(kdc, user="alice"):
    return {"keytab": kdc.keytab(user), "sslcert": kdc.certificate(user), "sslkey": kdc.key(user)}


@pytest.fixture
def serve(db, collection, kdc):
    def create(mapping, **options):
        options = {"url": collection.solr.url, "ca_file": kdc.certificate("ca")} | options
        db.execute(
            f"""CREATE SERVER s FOREIGN DATA WRAPPER hivefed_solr OPTIONS ({option_list(options)});
                CREATE USER MAPPING FOR CURRENT_USER SERVER s OPTIONS ({option_list(mapping)});
                CREATE FOREIGN TABLE t (id text, n_i int) SERVER s OPTIONS (collection '{collection.name}')"""
        )

    return create


def test_reads_and_writes(db, serve, collection, kdc):
    serve(login(kdc) | {"keytab": None, "ticket_cache": kdc.ticket_cache("alice")})
    assert db.value("SELECT sum(n_i) FROM t") == 4950
    db.compare("SELECT * FROM t WHERE n_i % 7 = 0")
    db.execute("INSERT INTO t VALUES ('new', 0)")
    assert collection.search(q="id:new")["response"]["numFound"] == 1
    db.execute("DELETE FROM t WHERE id = 'new'")
    assert db.value("SELECT bool_and(ok) FROM hivefed_check('s')")


def test_roles_in_one_backend_keep_apart(db, serve, kdc):
    """Only alice may write."""
    serve(login(kdc))
    role = db.create_role()
    db.execute(
        f"""CREATE USER MAPPING FOR {role} SERVER s OPTIONS ({option_list(login(kdc, "bob"))});
            GRANT ALL ON t TO {role}"""
    )
    update = "UPDATE t SET n_i = 3 - n_i WHERE id IN ('1', '2')"
    for _ in range(2):
        db.execute(update)
        db.execute(f"SET ROLE {role}")
        assert db.value("SELECT sum(n_i) FROM t") == 4950
        assert db.error(update).sqlstate == "42501"
        db.execute("RESET ROLE")


def test_tickets_are_renewed(db, serve, kdc):
    user = kdc.new_user(seconds=4)
    serve(login(kdc) | {"keytab": kdc.keytab(user)})
    assert db.value("SELECT sum(n_i) FROM t") == 4950
    logins = kdc.tickets_issued(user)
    time.sleep(4.5)
    assert db.value("SELECT sum(n_i) FROM t") == 4950
    assert kdc.tickets_issued(user) > logins


def test_a_key_with_a_password(db, serve, kdc, scratch):
    key = scratch / "locked.key"
    command = ["openssl", "pkey", "-in", kdc.key("alice"), "-aes256", "-passout", "pass:open"]
    key.write_bytes(subprocess.check_output(command))
    serve(login(kdc) | {"sslkey": key})
    assert "sslpassword" in db.error("TABLE t").message_hint
    db.execute("ALTER USER MAPPING FOR CURRENT_USER SERVER s OPTIONS (sslpassword 'open')")
    assert db.value("SELECT sum(n_i) FROM t") == 4950


@pytest.mark.parametrize(
    ("mapping", "options", "remedy"),
    [
        ({"keytab": None}, {}, '"keytab"'),
        ({"sslcert": None, "sslkey": None}, {}, '"sslcert"'),
        ({"sslcert": "/none"}, {}, '"sslcert"'),
        ({}, {"ca_file": None}, '"ca_file"'),
        ({}, {"service_principal": "solr/_HOST"}, '"service_principal"'),
    ],
)
def test_failures_name_the_remedy(db, serve, kdc, mapping, options, remedy):
    serve(login(kdc) | mapping, **options)
    assert remedy in db.error("TABLE t").message_hint
    assert remedy in db.column("SELECT fix FROM hivefed_check('s') WHERE NOT ok")[0]


def test_a_server_without_kerberos_is_refused(db, serve, solr, kdc):
    serve({"keytab": kdc.keytab("alice")}, url=solr("standalone").url)
    assert "does not ask for Kerberos" in db.error("TABLE t").message_primary
