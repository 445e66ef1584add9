"""What an ordinary role cannot borrow or see, in every wrapper.

Locations and redirects are in test_hive_privileges.py and test_storage.py.
"""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow import parquet

import federation
from harness.cluster import Cluster
from harness.database import temporary_database
from secured import create_server, listed, map_role, new_reader, whole_text

pytest_plugins = ["accumulo_fixtures", "hbase_fixtures"]

DENIED = "42501"
SCHEMAS = dict.fromkeys(["hive", "hbase", "phoenix", "accumulo"], "default")
SCHEMAS["solr"] = "collections"
LENDING = [{"keytab": "/k"}, {"ticket_cache": "/c"}, {"sslcert": "/c", "sslkey": "/k"}]
SECRET = "hush-hush"

each_wrapper = pytest.mark.parametrize("wrapper", SCHEMAS)


@pytest.fixture(scope="module")
def estate(module_db, hive, solr, phoenix, accumulo):
    """A superuser's server WRAPPER, and on it the table WRAPPER_t."""
    with federation.mounted(module_db, hive, solr, phoenix, accumulo):
        yield module_db


@pytest.fixture
def user(estate):
    """A session of a role that may create objects, but has been granted none."""
    role = estate.create_role()
    estate.execute(f"GRANT ALL ON SCHEMA public TO {role}")
    with estate.connect(role) as session:
        session.role = role
        yield session


def count(wrapper):
    return f"SELECT count(*) FROM {wrapper}_t"


def own_server(estate, user, wrapper):
    """The role's own server on the same remote."""
    estate.execute(f"GRANT USAGE ON FOREIGN DATA WRAPPER hivefed_{wrapper} TO {user.role}")
    options = estate.rows(f"""SELECT (pg_options_to_table(srvoptions)).* FROM pg_foreign_server
                              WHERE srvname = '{wrapper}'""")
    create_server(user, wrapper, dict(options), name=user.role)
    return user.role


def connections(session):
    return session.rows("SELECT server, role FROM hivefed_connections()")


@each_wrapper
def test_only_superusers_name_key_files(estate, user, wrapper):
    server = own_server(estate, user, wrapper)
    estate.execute(f"GRANT pg_read_server_files TO {user.role}")
    mapping = f"USER MAPPING FOR {user.role} SERVER {server} OPTIONS"
    for login in [*LENDING, {"password_required": False}]:
        assert user.error(f"CREATE {mapping} ({listed(login)})").sqlstate == DENIED
        assert user.error(f"ALTER SERVER {server} OPTIONS ({listed(login)})").sqlstate == "HV00D"
        map_role(estate, user.role, login, server)
        for change in ("principal 'hdfs'", "user 'hdfs'"):
            assert user.error(f"ALTER {mapping} ({change})").sqlstate == DENIED
        estate.execute(f"DROP USER MAPPING FOR {user.role} SERVER {server}")


@each_wrapper
def test_a_ca_file_needs_the_right_to_read_files(estate, user, wrapper):
    alter = f"ALTER SERVER {own_server(estate, user, wrapper)} OPTIONS (ca_file '/ca.pem')"
    assert user.error(alter).sqlstate == DENIED
    estate.execute(f"GRANT pg_read_server_files TO {user.role}")
    user.execute(alter)


@each_wrapper
def test_a_servers_owner_cannot_direct_a_lent_identity(estate, user, wrapper):
    server = own_server(estate, user, wrapper)
    # Accumulo takes no certificate in the place of a password.
    password = {"user": "root", "password": "guess"} if wrapper == "accumulo" else {}
    for login in LENDING:
        map_role(estate, "PUBLIC", login | password, server)
        for session in (user, estate):
            error = session.error(f"SELECT hivefed_tables('{server}', '{SCHEMAS[wrapper]}')")
            assert error.sqlstate == DENIED
            assert "is no superuser" in error.message_detail


@each_wrapper
def test_a_name_that_nobody_verifies_admits_no_role(estate, user, wrapper):
    server = own_server(estate, user, wrapper)
    login = {"user": "root"} | ({"password": "guess"} if wrapper in ("solr", "accumulo") else {})
    map_role(user, "CURRENT_USER", login, server)
    error = user.error(f"SELECT hivefed_tables('{server}', '{SCHEMAS[wrapper]}')")
    assert error.sqlstate == ("28P01" if wrapper == "accumulo" else "2F003")


@each_wrapper
def test_functions_need_usage(user, wrapper):
    calls = [f"hivefed_tables('{wrapper}', '{SCHEMAS[wrapper]}')"]
    if wrapper == "hive":
        calls += ["hivefed_databases('hive')", "hivefed_mount('hive')"]
        calls += ["hivefed_drop_table('hive_t')"]
    elif wrapper != "solr":
        calls += [f"hivefed_regions('{wrapper}_t')", f"hivefed_merge('{wrapper}_t')"]
    for call in calls:
        assert user.error(f"SELECT {call}").sqlstate == DENIED
    assert user.rows(f"SELECT step, ok FROM hivefed_check('{wrapper}')") == [("settings", False)]
    assert connections(user) == []


@each_wrapper
def test_a_denied_query_never_reaches_the_remote(estate, user, wrapper):
    """Through a view, the planner would log in as its owner."""
    table, view = f"{wrapper}_t", f"view_{user.role}"
    estate.execute(f"CREATE VIEW {view} AS SELECT * FROM {table}")
    estate.execute(f"CREATE VIEW grouped_{view} AS SELECT k, max(n) FROM {table} GROUP BY k")
    queries = [
        f"SELECT * FROM {table}",
        f"SELECT * FROM {view}",
        f"EXPLAIN SELECT * FROM grouped_{view}",
        f"SELECT count(*) FROM {view} a JOIN {view} b USING (k)",
        f"SELECT 1 WHERE 5 IN (SELECT n FROM {view})",
        f"WITH w AS MATERIALIZED (SELECT * FROM {view}) SELECT * FROM w",
        f"COPY (SELECT * FROM {view}) TO STDOUT",
        f"CREATE TABLE taken AS SELECT * FROM {view}",
    ]
    # The first query of a session loads the library, too late for its planner hook.
    for query in [queries[2], *queries]:
        assert user.error(query).message_primary.startswith("permission denied for")
    assert connections(user) == []


@each_wrapper
def test_one_column_or_a_view_is_privilege_enough(estate, user, wrapper):
    view = f"view_{user.role}"
    estate.execute(f"""CREATE VIEW {view} AS SELECT * FROM {wrapper}_t;
                       GRANT SELECT (n) ON {view} TO {user.role}""")
    assert user.value(f"SELECT count(*) FROM {view}") == federation.COUNT
    assert user.error(f"SELECT k FROM {view}").sqlstate == DENIED


@each_wrapper
def test_a_superusers_connection_and_plan_serve_no_other_role(estate, user, wrapper):
    estate.execute(f"GRANT SELECT ON {wrapper}_t TO {user.role}")
    with estate.connect() as session:
        session.execute(f"PREPARE p AS {count(wrapper)}")
        assert session.value("EXECUTE p") == federation.COUNT
        session.execute(f"SET ROLE {user.role}")
        for query in ("EXECUTE p", count(wrapper)):
            assert session.error(query).sqlstate == ("HV00J" if wrapper == "accumulo" else "2F003")


def secrets_for(wrapper):
    login = {"sslcert": "/nonexistent", "sslpassword": SECRET}
    if wrapper == "hive":
        return login | {"s3_access_key": "a", "s3_secret_key": SECRET, "s3_session_token": SECRET}
    return login | ({"user": "u", "password": SECRET} if wrapper in ("solr", "accumulo") else {})


@each_wrapper
def test_secrets_show_nowhere(estate, cluster, wrapper):
    """Whether the statement works or, as with Accumulo, the password is refused."""
    with new_reader(estate, secrets_for(wrapper), wrapper) as reader:
        estate.execute(f"GRANT pg_read_server_files TO {reader.role}")
        reader.execute("SET client_min_messages = debug5; SET debug_print_plan = on")
        shown = reader.rows(f"SELECT * FROM hivefed_check('{wrapper}')")
        assert ("log in", wrapper != "accumulo") in [(row[0], row[2]) for row in shown]
        for query in (count(wrapper), f"SELECT * FROM {wrapper}_t WHERE n = 3"):
            if wrapper == "accumulo":
                shown.append(whole_text(reader.error(query)))
            else:
                shown.append(reader.explain(query, analyze=True))
        shown += [reader.notices, connections(reader), reader.rows("TABLE pg_stat_activity")]
        backend = reader.value("SELECT pg_backend_pid()")
        children = Path(f"/proc/{backend}/task/{backend}/children").read_text().split()
        assert children or wrapper != "hive"
        shown += [Path(f"/proc/{pid}/cmdline").read_bytes() for pid in (backend, *children)]
    assert SECRET not in repr(shown)
    assert SECRET.encode() not in cluster.log.read_bytes()


def test_planning_shows_no_partition_that_the_encoding_lacks(make_db, scratch):
    db = make_db(encoding="LATIN1", locale="C")
    for key in ("a", "日本"):
        (scratch / f"db/t/k={key}").mkdir(parents=True)
        parquet.write_table(pa.table({"a": [1]}), scratch / f"db/t/k={key}/f")
    create_server(db, "hive", {"warehouse": scratch})
    db.execute("""CREATE FOREIGN TABLE t (a bigint, k text) SERVER s OPTIONS (schema_name 'db');
                  CREATE VIEW v AS SELECT * FROM t""")
    user = db.connect(db.create_role())
    for query in (
        "SELECT a FROM {} WHERE k = 'a'",
        "SELECT max(a) FROM {} WHERE k > 'a' GROUP BY k",
    ):
        assert "has no equivalent" in db.error(query.format("t")).message_primary
        for name in ("t", "v"):
            assert user.error(query.format(name)).sqlstate == DENIED


class Recorder(BaseHTTPRequestHandler):
    """Refuses every request."""

    def do_GET(self):
        self.server.requests.append(f"{self.requestline}\n{self.headers}")
        self.send_error(403)

    do_HEAD = do_POST = do_GET

    def log_message(self, *arguments):
        pass


def test_the_environment_lends_nothing(monkeypatch, scratch):
    with HTTPServer(("127.0.0.1", 0), Recorder) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        (scratch / ".netrc").write_text(f"default login {SECRET} password {SECRET}\n")
        (scratch / "db").mkdir()
        names = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "HADOOP_USER_NAME"]
        planted = dict.fromkeys(names, SECRET) | {"HOME": str(scratch), "no_proxy": ""}
        planted["http_proxy"] = url.replace("//", f"//{SECRET}:{SECRET}@")
        as_owner = Cluster._as_owner
        monkeypatch.setattr(
            Cluster, "_as_owner", lambda c: as_owner(c) | {"env": as_owner(c)["env"] | planted}
        )
        with Cluster() as cluster, temporary_database(cluster) as db:
            for wrapper, options in [
                ("solr", {"url": f"{url}/solr"}),
                ("hive", {"warehouse": "s3a://bucket/w", "s3_endpoint": url}),
                ("hive", {"warehouse": "hdfs://ns/w", "webhdfs": url, "hdfs_name": "ns"}),
            ]:
                create_server(db, wrapper, options)
                reader = new_reader(db, {"password_required": False})
                reader.error(f"SELECT hivefed_tables('s', '{SCHEMAS[wrapper]}')")
                assert server.requests
                while server.requests:
                    request = server.requests.pop()
                    assert "authorization" not in request.lower()
                    assert SECRET not in request
                db.execute("DROP SERVER s CASCADE")
        server.shutdown()
