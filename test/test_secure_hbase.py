"""HBase and Phoenix with Kerberos, and HBase 2.6 with TLS."""

import time
from contextlib import closing

import pytest

from harness.hbase import HBase, unique
from harness.lake import option_list
from harness.services import Services

pytest_plugins = ["hbase_fixtures", "kdc_fixtures"]

PROTECTIONS = ["authentication", "integrity", "privacy"]


@pytest.fixture(scope="module")
def own_services(kdc):
    with Services() as services:
        services.start("hbase", "kerberos-2.5")
        services.start("hbase", "tls-2.6")
        yield services


@pytest.fixture(scope="module")
def secure(own_services):
    """It offers each protection, and has Phoenix."""
    with closing(HBase(own_services, "kerberos-2.5")) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def encrypted(own_services):
    """It asks for TLS and a client certificate, and offers Kerberos with privacy."""
    with closing(HBase(own_services, "tls-2.6")) as cluster:
        yield cluster


def table_of(cluster, user):
    name = cluster.create(splits=["5"])
    cluster.put(name, {"1": {"cf:v": "one"}, "9": {"cf:v": "nine"}})
    cluster.call("grant", name, user)
    return name


@pytest.fixture(scope="module")
def tables(secure):
    return {user: table_of(secure, user) for user in ("alice", "bob")}


@pytest.fixture(scope="module")
def encrypted_table(encrypted):
    return table_of(encrypted, "alice")


ROWS = [("1", "one"), ("9", "nine")]
READ = "SELECT * FROM t ORDER BY k"


def serve(db, mapping, wrapper="hbase", **options):
    db.execute(
        f"""CREATE SERVER s FOREIGN DATA WRAPPER hivefed_{wrapper} OPTIONS ({option_list(options)});
            CREATE USER MAPPING FOR CURRENT_USER SERVER s OPTIONS ({option_list(mapping)})"""
    )


def declare(db, remote, name="t"):
    db.execute(
        f"CREATE FOREIGN TABLE {name} (k text, v text) SERVER s"
        f" OPTIONS (table_name '{remote}', mapping ':key,cf:v')"
    )


def certified(kdc, name="alice"):
    return {
        "keytab": kdc.keytab("alice"),
        "sslcert": kdc.certificate(name),
        "sslkey": kdc.key(name),
    }


def write_and_read(db, cluster, rows=20):
    """400 rows are more than SASL can take in one reply."""
    name = cluster.create()
    cluster.call("grant", name, "alice")
    declare(db, name, "w")
    value = "repeat(md5({}), 1500)"
    db.execute(
        f"""INSERT INTO w SELECT i, {value.format("i::text")} FROM generate_series(1, {rows}) AS i;
            ALTER FOREIGN TABLE w OPTIONS (fetch_bytes '67108864')"""
    )
    intact = f"SELECT count(*) FROM w WHERE v = {value.format('k')}"
    assert db.value(intact) == rows
    assert db.value(f"{intact} AND k = ANY (%s)", ([str(k) for k in range(rows)],)) == rows - 1
    db.execute("DELETE FROM w WHERE k <> '7'; UPDATE w SET v = 'seven' WHERE k = '7'")
    assert [(cell.key, cell.value) for cell in cluster.cells(name)] == [(b"7", b"seven")]


@pytest.fixture(params=PROTECTIONS)
def protection(secure, request):
    """The only one that the servers offer."""
    secure.offer(request.param)
    yield request.param
    secure.offer(",".join(PROTECTIONS))


def test_each_protection(db, secure, tables, kdc, protection):
    serve(db, {"keytab": kdc.keytab("alice")}, zookeepers=secure.zookeepers)
    declare(db, tables["alice"])
    assert db.rows(READ) == ROWS
    write_and_read(db, secure, 400 if protection == "integrity" else 20)

    db.execute("ALTER SERVER s OPTIONS (protection 'privacy')")
    for least in PROTECTIONS:
        db.execute("ALTER SERVER s OPTIONS (SET protection %s)", (least,))
        if PROTECTIONS.index(least) <= PROTECTIONS.index(protection):
            assert db.rows(READ) == ROWS
        else:
            assert '"protection"' in db.error(READ).message_hint


def test_a_ticket_cache_and_masters(db, secure, tables, kdc):
    serve(
        db,
        {"ticket_cache": kdc.ticket_cache("bob")},
        masters=secure.masters,
        service_principal=f"hbase/localhost@{kdc.realm}",
    )
    db.execute(
        f'IMPORT FOREIGN SCHEMA "default" LIMIT TO ({tables["bob"]}) FROM SERVER s INTO public'
    )
    assert db.rows(f"SELECT cf ->> 'v' FROM {tables['bob']} ORDER BY key") == [("one",), ("nine",)]


def test_phoenix(db, secure, kdc):
    name = unique()
    secure.sql(
        f"CREATE TABLE {name} (k integer PRIMARY KEY, v varchar) SALT_BUCKETS = 2",
        f"UPSERT INTO {name} VALUES (1, 'from Java')",
    )
    for table in (name, "SYSTEM.CATALOG", "SYSTEM.CHILD_LINK"):
        secure.call("grant", table, "alice")
    login = {"keytab": kdc.keytab("alice")}
    serve(db, login, "phoenix", zookeepers=secure.zookeepers, protection="privacy")
    db.execute(f'IMPORT FOREIGN SCHEMA "default" LIMIT TO ({name}) FROM SERVER s INTO public')
    db.execute(f"INSERT INTO {name} VALUES (2, 'from psql')")
    assert db.compare(f"SELECT count(*), sum(k) FROM {name}").rows == [("2", "3")]
    assert secure.sql(f"SELECT v FROM {name} ORDER BY k") == [("from Java",), ("from psql",)]


def test_roles_in_one_backend_keep_apart(db, secure, tables, kdc):
    serve(db, {"user": "hbase"}, zookeepers=secure.zookeepers)
    roles = {user: db.create_role() for user in tables}
    for user, role in roles.items():
        declare(db, tables[user], f"of_{user}")
        db.execute(
            f"""CREATE USER MAPPING FOR {role} SERVER s OPTIONS (keytab '{kdc.keytab(user)}', user 'hbase');
                GRANT SELECT ON of_{user} TO PUBLIC"""
        )
    for user, other in [("alice", "bob"), ("bob", "alice")] * 2:
        db.execute(f"SET ROLE {roles[user]}")
        assert sorted(db.rows(f"TABLE of_{user}")) == ROWS
        error = db.error(f"TABLE of_{other}")
        assert error.sqlstate == "42501" and user in error.message_detail
    db.execute("RESET ROLE")
    error = db.error("TABLE of_alice")
    assert error.sqlstate == "28000" and '"keytab"' in error.message_hint


def test_tickets_are_renewed(db, secure, tables, kdc):
    """A kept connection outlives its ticket, and a new one gets another."""
    user = kdc.new_user(seconds=4)
    secure.call("grant", tables["alice"], user)
    serve(db, {"keytab": kdc.keytab(user)}, zookeepers=secure.zookeepers, protection="privacy")
    declare(db, tables["alice"])
    assert db.rows(READ) == ROWS
    logins = kdc.tickets_issued(user)
    time.sleep(4.5)
    assert db.rows(READ) == ROWS
    assert db.value("SELECT count(*) FROM hivefed_check('s') WHERE NOT ok") == 0
    assert kdc.tickets_issued(user) > logins


def test_a_wrong_service_principal(db, secure, tables, kdc):
    login = {"keytab": kdc.keytab("alice")}
    serve(db, login, zookeepers=secure.zookeepers, service_principal="hive/_HOST")
    declare(db, tables["alice"])
    error = db.error(READ)
    assert error.sqlstate == "28000" and "service_principal" in error.message_hint
    failed = db.rows("SELECT step, fix FROM hivefed_check('s') WHERE NOT ok")
    assert failed == [("log in", error.message_hint)]


def test_a_cluster_without_kerberos_is_refused(db, phoenix, kdc):
    serve(db, {"keytab": kdc.keytab("alice")}, zookeepers=phoenix.zookeepers)
    declare(db, "any")
    error = db.error(READ)
    assert error.sqlstate == "28000" and "does not use Kerberos" in error.message_detail


@pytest.mark.parametrize("discovery", ["zookeepers", "masters"])
def test_tls(db, encrypted, encrypted_table, kdc, discovery):
    address = getattr(encrypted, discovery).replace("127.0.0.1", "localhost")
    serve(db, certified(kdc), tls="true", ca_file=kdc.certificate("ca"), **{discovery: address})
    declare(db, encrypted_table)
    assert db.rows(READ) == ROWS
    assert db.value("SELECT bool_and(ok) FROM hivefed_check('s')")
    if discovery == "masters":
        write_and_read(db, encrypted)


def test_tls_without_kerberos(db, encrypted, encrypted_table, kdc):
    login = certified(kdc) | {"keytab": None, "user": "alice"}
    serve(db, login, zookeepers=encrypted.zookeepers, tls="true", ca_file=kdc.certificate("ca"))
    declare(db, encrypted_table)
    assert db.rows(READ) == ROWS


@pytest.mark.parametrize(
    ("mapping", "options", "remedy"),
    [
        ({"sslcert": None, "sslkey": None}, {}, "sslcert"),
        ("stranger", {}, "sslcert"),
        ({}, {"ca_file": None}, "ca_file"),
        ({}, {"masters": "127.0.0.1"}, "name"),
        ({}, {"tls": "false"}, '"tls"'),
    ],
)
def test_tls_failures_name_the_remedy(
    db, encrypted, encrypted_table, kdc, mapping, options, remedy
):
    options = {"masters": "localhost", "tls": "true", "ca_file": kdc.certificate("ca")} | options
    options["masters"] += f":{encrypted.port + 1}"
    serve(
        db,
        certified(kdc, mapping) if mapping == "stranger" else certified(kdc) | mapping,
        **options,
    )
    declare(db, encrypted_table)
    assert remedy in db.error(READ).message_hint
