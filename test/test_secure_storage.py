"""WebHDFS with Kerberos and HTTPS, and S3 with HTTPS."""

import io
import random
import re
import threading
import time
import uuid

import pyarrow.parquet as pq
import pytest

from harness.curl_hdfs import CurlHdfs
from harness.http_proxy import HttpProxy, Reply
from harness.lake import option_list
from harness.parquet import parquet
from harness.services import Services

pytest_plugins = ["kdc_fixtures", "lake_fixtures"]

# Too large to be fetched whole.
NUMBERS = [random.Random(n).getrandbits(40) for n in range(500)]
MANY = [a ^ (b >> 7) for a in NUMBERS for b in NUMBERS + NUMBERS[::-1]]
TOTALS = "SELECT count(*), sum(n) FROM {}"


@pytest.fixture(scope="module")
def own_services(kdc):
    with Services() as services:
        services.start("storage", "secure_s3")
        yield services


@pytest.fixture(scope="module")
def hdfs(own_services, kdc):
    return CurlHdfs(own_services, kdc)


@pytest.fixture(scope="module")
def warehouse(hdfs):
    """Its path, which is the same in both clusters."""
    path = f"/w{uuid.uuid4().hex[:12]}"
    tables = f"hdfs://lake{path}/db"
    hdfs.put(f"{tables}/large/file", parquet({"n": MANY}, use_dictionary=False))
    for n in range(4):
        hdfs.put(f"{tables}/t/k={n}/file", parquet({"n": [n]}))
    for user in ("alice", "bob"):
        hdfs.put(f"{tables}/of_{user}/file", parquet({"n": [7]}), owner=user)
    hdfs.put(f"hdfs://brief{path}/db/t/k=0/file", parquet({"n": [6]}))
    return path


@pytest.fixture
def serve(db, hdfs, warehouse, kdc):
    """serve(mapping, **options): the server "s" and its tables. By default, alice logs in."""

    def create(mapping=None, cluster="lake", **options):
        defaults = {"warehouse": f"hdfs://{cluster}{warehouse}"}
        defaults |= {"webhdfs": hdfs.urls(cluster), "hdfs_name": cluster}
        db.execute(
            f"CREATE SERVER s FOREIGN DATA WRAPPER hivefed_hive OPTIONS ({option_list(defaults | options)})"
        )
        login = option_list(mapping or {"keytab": kdc.keytab("alice")})
        db.execute(f"CREATE USER MAPPING FOR CURRENT_USER SERVER s OPTIONS ({login})")
        for table in ("t", "large", "of_alice", "of_bob"):
            db.execute(
                f"CREATE FOREIGN TABLE {table} (n bigint{', k int' * (table == 't')}) SERVER s"
                " OPTIONS (schema_name 'db')"
            )

    return create


@pytest.fixture
def proxy(hdfs, serve):
    """In front of the cluster "brief"."""
    with HttpProxy(hdfs.urls("brief")) as started:
        serve(cluster="brief", webhdfs=started.url, webhdfs_service_principal="HTTP/localhost")
        yield started


def tokens_in(requests):
    return {token for r in requests for token in re.findall(r"delegation=([^&]+)", r.path)}


@pytest.mark.parametrize("scheme", ["http", "https"])
@pytest.mark.parametrize("source", ["keytab", "ticket_cache"])
def test_reads(db, hdfs, serve, kdc, scheme, source):
    login = {source: getattr(kdc, source)("alice")}
    serve(login, webhdfs=hdfs.urls("lake", scheme), ca_file=kdc.certificate("ca"))
    assert db.rows(TOTALS.format("large")) == [(len(MANY), sum(MANY))]
    assert db.rows("SELECT * FROM t ORDER BY k") == [(n, n) for n in range(4)]
    db.execute("CREATE SCHEMA s; IMPORT FOREIGN SCHEMA db LIMIT TO (t) FROM SERVER s INTO s")
    assert db.value("SELECT sum(n) FROM s.t") == 6


def test_failover(db, hdfs, serve):
    serve()
    for _ in range(2):
        assert db.rows(TOTALS.format("t")) == [(4, 6)]
        hdfs.fail_over()
        assert db.rows(TOTALS.format("t")) == [(4, 6)]
        assert db.connect().rows(TOTALS.format("t")) == [(4, 6)]


def test_roles_in_one_backend_keep_apart(db, serve, kdc):
    serve()
    roles = {user: db.create_role() for user in ("alice", "bob")}
    for user, role in roles.items():
        db.execute(
            f"""CREATE USER MAPPING FOR {role} SERVER s OPTIONS (keytab '{kdc.keytab(user)}', user 'hdfs');
                GRANT SELECT ON of_alice, of_bob TO {role};
                CREATE VIEW as_{user} AS TABLE of_{user}; ALTER VIEW as_{user} OWNER TO {role}"""
        )
    for user, other in [("alice", "bob"), ("bob", "alice")] * 2:
        db.execute(f"SET ROLE {roles[user]}")
        assert db.rows(f"TABLE of_{user}") == [(7,)]
        error = db.error(f"TABLE of_{other}")
        assert error.sqlstate == "42501" and f"user={user}" in error.message_primary
        assert "principal" in error.message_hint
    db.execute("RESET ROLE; LOAD 'hivefed'")
    assert db.rows("SELECT * FROM as_alice JOIN as_bob USING (n)") == [(7,)]


def test_tickets_and_tokens_are_renewed(db, serve, kdc):
    user = kdc.new_user(seconds=4)
    serve({"keytab": kdc.keytab(user)}, "brief")
    assert db.rows("TABLE t") == [(6, 0)]
    logins = kdc.tickets_issued(user)
    time.sleep(4.5)
    assert db.rows("TABLE t") == [(6, 0)]
    assert kdc.tickets_issued(user) > logins


def test_only_the_login_carries_a_ticket(db, proxy):
    for _ in range(3):
        assert db.rows("TABLE t") == [(6, 0)]
    for request in proxy.requests:
        is_login = "op=GETDELEGATIONTOKEN" in request.path
        assert ("Authorization" in request.headers) == is_login
        assert ("&delegation=" in request.path) != is_login
        assert "user.name" not in request.path and "Cookie" not in request.headers
    assert len(tokens_in(proxy.requests)) < len(proxy.requests) / 2


def test_roles_with_one_keytab_share_no_token(db, proxy, kdc):
    role = db.create_role()
    db.execute(
        f"""CREATE USER MAPPING FOR {role} SERVER s OPTIONS (keytab '{kdc.keytab("alice")}');
            GRANT SELECT ON t TO {role}; TABLE t"""
    )
    first = tokens_in(proxy.requests)
    proxy.requests.clear()
    db.execute(f"SET ROLE {role}; TABLE t")
    assert first and tokens_in(proxy.requests) and not first & tokens_in(proxy.requests)


def test_a_session_that_ends_cancels_its_tokens(db, proxy):
    """The backend and the engine wait only briefly for that, so a busy machine may take a few."""
    cancelled = set()

    def watch(request, forward):
        reply = forward()
        if "op=CANCELDELEGATIONTOKEN" in request.path and reply.status == 200:
            cancelled.update(re.findall(r"&token=([^&]+)", request.path))
        return reply

    def cancels_all():
        proxy.requests.clear()
        with db.connect() as session:
            assert session.rows("TABLE t") == [(6, 0)]
        used = tokens_in(request for request in proxy.requests if "namenoderpc" not in request.path)
        deadline = time.monotonic() + 3
        while not used <= cancelled and time.monotonic() < deadline:
            time.sleep(0.02)
        return len(used) == 2 and used <= cancelled

    proxy.handle = watch
    assert any(cancels_all() for _ in range(20))


def test_tokens_expire_in_mid_query(db, proxy):
    """The backend's before a listing, and the engine's between the name node and the data node."""
    due = ["op=LISTSTATUS", "namenoderpcaddress"]

    def delay(request, forward):
        if due and due[0] in request.path:
            due.pop(0)
            time.sleep(4.2)
        return forward()

    proxy.handle = delay
    assert db.rows("TABLE t") == [(6, 0)]
    assert not due


@pytest.mark.parametrize("operation", ["LISTSTATUS", "OPEN"])
def test_tokens_stay_secret(db, cluster, proxy, operation):
    def quote_request(request, forward):
        if f"op={operation}" not in request.path:
            return forward()
        body = f'{{"RemoteException": {{"exception": "IOException", "message": "{request.path}"}}}}'
        return Reply(400, {}, body.encode())

    plan = db.explain("TABLE t", analyze=True)
    proxy.handle = quote_request
    message = db.error("TABLE t").message_primary
    assert "delegation=..." in message
    shown = plan + message + cluster.log.read_text(errors="replace")
    assert not [token for token in tokens_in(proxy.requests) if token in shown]


def test_a_refused_token_leads_to_nothing_weaker(db, proxy):
    proxy.handle = lambda request, forward: (
        Reply(401, {"www-authenticate": "Basic"}) if "delegation=" in request.path else forward()
    )
    assert db.error("TABLE t").sqlstate == "42501"
    assert len(proxy.requests) == 4
    assert not [r for r in proxy.requests if "user.name" in r.path]


@pytest.mark.parametrize("stalled", [1, 2], ids=["backend", "engine"])
def test_cancel_ends_a_login(db, proxy, stalled):
    release = threading.Event()

    def stall(request, forward):
        logins = [r for r in proxy.requests if "GETDELEGATIONTOKEN" in r.path]
        if "GETDELEGATIONTOKEN" in request.path and len(logins) == stalled:
            db.connection.cancel_safe()
            release.wait(60)
        return forward()

    proxy.handle = stall
    try:
        assert db.error("TABLE t").sqlstate == "57014"
        assert db.rows("TABLE t") == [(6, 0)]
    finally:
        release.set()


def test_client_certificates(db, hdfs, serve, kdc):
    urls = hdfs.urls("brief", "https")
    serve(cluster="brief", webhdfs=urls, ca_file=kdc.certificate("ca"))
    assert "sslcert" in db.error("TABLE t").message_hint

    role = db.create_role()
    certificate = f"sslcert '{kdc.certificate('alice')}'"
    db.execute(
        f"""ALTER USER MAPPING FOR CURRENT_USER SERVER s
                OPTIONS ({certificate}, sslkey '{kdc.key("alice")}');
            CREATE USER MAPPING FOR {role} SERVER s
                OPTIONS (keytab '{kdc.keytab("bob")}', {certificate}, sslkey '{kdc.key("bob")}');
            GRANT SELECT ON t TO {role}"""
    )
    assert db.rows("TABLE t") == [(6, 0)]
    # Its key does not fit, so only the first role's connection would let it in.
    db.execute(f"SET ROLE {role}")
    assert "sslkey" in db.error("TABLE t").message_hint


def test_a_cluster_without_kerberos_is_refused(db, serve, lake):
    serve(webhdfs=lake.other_name_node)
    error = db.error("TABLE t")
    assert "does not use Kerberos" in error.message_primary
    assert "webhdfs_kerberos" in error.message_hint


def test_failed_logins_name_the_remedy(db, serve, kdc):
    serve({"user": "alice"})
    assert '"keytab"' in db.error("TABLE t").message_hint

    db.execute("ALTER USER MAPPING FOR CURRENT_USER SERVER s OPTIONS (keytab '/none')")
    error = db.error("TABLE t")
    assert "/none" in error.message_primary and "read the file" in error.message_hint

    db.execute(
        f"""ALTER USER MAPPING FOR CURRENT_USER SERVER s OPTIONS (SET keytab '{kdc.keytab("bob")}');
            ALTER SERVER s OPTIONS (webhdfs_service_principal 'solr/_HOST')"""
    )
    assert "webhdfs_service_principal" in db.error("TABLE t").message_hint


@pytest.mark.parametrize(("host", "issuer"), [("localhost", "other-ca"), ("127.0.0.1", "ca")])
def test_the_certificate_is_verified(db, hdfs, serve, kdc, host, issuer):
    urls = hdfs.urls("lake", "https").replace("localhost", host)
    serve(webhdfs=urls, ca_file=kdc.certificate(issuer))
    assert "ca_file" in db.error("TABLE t").message_hint


@pytest.mark.parametrize("option", [{"tls": "true"}, {"protection": "privacy"}])
def test_protection_needs_https(db, serve, option):
    serve(**option)
    assert "https" in db.error("TABLE t").message_hint.lower()


def test_swebhdfs_locations(db, hdfs, serve, warehouse, kdc):
    first = hdfs.urls("lake", "https").split(",")[0]
    serve(
        warehouse=first.replace("https", "swebhdfs") + warehouse,
        webhdfs=hdfs.urls("lake", "https"),
        ca_file=kdc.certificate("ca"),
    )
    assert db.rows(TOTALS.format("t")) == [(4, 6)]
    db.execute(
        f"ALTER SERVER s OPTIONS (SET webhdfs '{hdfs.urls()}', SET warehouse 'swebhdfs://lake{warehouse}')"
    )
    assert "not encrypted" in db.error("TABLE t").message_primary


@pytest.mark.parametrize(("policy", "tls"), [("HTTPS_ONLY", None), ("HTTP_AND_HTTPS", "true")])
def test_site_files(db, hdfs, serve, kdc, scratch, policy, tls):
    properties = {
        "hadoop.security.authentication": "Kerberos",
        "dfs.web.authentication.kerberos.principal": f"HTTP/_HOST@{kdc.realm}",
        "dfs.http.policy": policy,
        "dfs.nameservices": "lake",
        "dfs.ha.namenodes.lake": "a,b",
        "dfs.namenode.https-address.lake.a": f"localhost:{hdfs.port + 30}",
        "dfs.namenode.https-address.lake.b": f"localhost:{hdfs.port + 31}",
    }
    (scratch / "hdfs-site.xml").write_text(
        "<configuration>"
        + "".join(
            f"<property><name>{k}</name><value>{v}</value></property>"
            for k, v in properties.items()
        )
        + "</configuration>"
    )
    serve(webhdfs=None, hdfs_name=None, hadoop_conf=scratch, ca_file=kdc.certificate("ca"), tls=tls)
    assert db.rows(TOTALS.format("t")) == [(4, 6)]
    db.execute("DROP USER MAPPING FOR CURRENT_USER SERVER s")
    assert "uses Kerberos" in db.error("TABLE t").message_primary


def test_check(db, serve, kdc):
    serve()
    query = "SELECT step, ok, detail, fix FROM hivefed_check('s')"
    steps = db.rows(query)
    assert all(ok for _, ok, _, _ in steps) and steps[-1][0] == "read"
    assert [s for s in steps if kdc.principal("alice") in (s[2] or "")]
    db.execute("ALTER SERVER s OPTIONS (webhdfs_service_principal 'none/_HOST')")
    assert [fix for _, ok, _, fix in db.rows(query) if not ok and "service_principal" in fix]


def write_and_roll_back(db, database):
    db.execute("LOAD 'hivefed'")
    db.execute(
        f"SELECT hivefed_mount('secure', '{database.name}'); SET search_path = secure_{database.name}"
    )
    db.execute("CREATE TABLE t USING hive WITH (format = parquet) AS SELECT 1::bigint AS n")
    db.execute("BEGIN; TRUNCATE t; INSERT INTO t VALUES (2); ROLLBACK")
    assert db.rows("TABLE t") == [(1,)]
    db.execute("BEGIN; TRUNCATE t; INSERT INTO t SELECT generate_series(1, 100000); COMMIT")
    assert db.rows(TOTALS.format("t")) == [(100000, 5000050000)]


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_writes(db, hdfs, lake, kdc, scheme):
    """The metastore makes its directories in the plain HDFS of the same name."""
    database = lake.database("hdfs")
    hdfs.ask("PUT", f"{database.location}/t", "MKDIRS&permission=777")
    options = {
        "metastore": lake.hive.uri,
        "webhdfs": hdfs.urls("lake", scheme),
        "hdfs_name": "lake",
    }
    options |= {"kerberos": "false", "webhdfs_kerberos": "true", "ca_file": kdc.certificate("ca")}
    db.execute(
        f"""CREATE SERVER secure FOREIGN DATA WRAPPER hivefed_hive OPTIONS ({option_list(options)});
            CREATE USER MAPPING FOR CURRENT_USER SERVER secure OPTIONS (keytab '{kdc.keytab("bob")}')"""
    )
    write_and_roll_back(db, database)
    (file,) = hdfs.listing(f"{database.location}/t")
    assert file["owner"] == "bob"
    content = hdfs.ask("GET", f"{database.location}/t/{file['pathSuffix']}", "OPEN")
    assert sorted(pq.read_table(io.BytesIO(content))["n"].to_pylist()) == list(range(1, 100001))


def test_s3(db, own_services, lake, kdc):
    endpoint = f"https://localhost:{own_services.port('storage', 'secure_s3')}"
    lake.create_server(db, "secure", s3_endpoint=endpoint, ca_file=kdc.certificate("ca"))
    write_and_roll_back(db, lake.database("s3"))
    for change in (
        f"SET s3_endpoint '{endpoint.replace('localhost', '127.0.0.1')}'",
        f"SET s3_endpoint '{endpoint}', DROP ca_file",
        f"ca_file '{kdc.certificate('other-ca')}'",
        "SET ca_file '/none'",
    ):
        db.execute(f"ALTER SERVER secure OPTIONS ({change})")
        assert "ca_file" in db.error("TABLE t").message_hint
