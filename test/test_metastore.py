"""The metastore client: versions, round trips, failover, broken peers and hive-site.xml."""

import os
import socket
import struct
import threading
from contextlib import ExitStack

import pytest

from harness import HIVE_VERSIONS
from harness.proxy import Proxy

SCRIPT = """
    CREATE EXTERNAL TABLE t (a int) LOCATION '${location}/t';
    CREATE EXTERNAL TABLE p (a int) PARTITIONED BY (k string) LOCATION '${location}/p';
    ALTER TABLE p ADD PARTITION (k='x') PARTITION (k='y');"""
FILES = {"t/f": b"1\n2\n", "p/k=x/f": b"10\n", "p/k=y/f": b"20\n"}
SUM = "SELECT sum(a) FROM t"


@pytest.fixture
def small(hive):
    return hive["3.1"].database(SCRIPT, FILES)


@pytest.fixture
def make_proxy(hive):
    with ExitStack() as stack:
        yield lambda version="3.1": stack.enter_context(Proxy(hive[version].port))


@pytest.fixture
def proxy(make_proxy):
    return make_proxy()


@pytest.fixture
def dead_uri():
    """A port of ours on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"thrift://127.0.0.1:{reserved.getsockname()[1]}"


def declare(db, database, **options):
    listed = ", ".join(f"{name} '{value}'" for name, value in options.items())
    db.execute(f"""
        CREATE SERVER s FOREIGN DATA WRAPPER hivefed_hive OPTIONS ({listed});
        CREATE FOREIGN TABLE t (a int) SERVER s OPTIONS (schema_name '{database.name}');
        CREATE FOREIGN TABLE p (a int, k text) SERVER s OPTIONS (schema_name '{database.name}')""")


def test_four_versions_in_one_query(db, hive):
    for number, version in enumerate(HIVE_VERSIONS):
        hive[version].database(SCRIPT, FILES).mount(db, f"v{number}", f"server{number}")
    query = """SELECT k, v0.p.a + v1.p.a + v2.p.a + v3.p.a
               FROM v0.p JOIN v1.p USING (k) JOIN v2.p USING (k) JOIN v3.p USING (k) ORDER BY k"""
    assert db.compare(query, ordered=True).rows == [("x", "40"), ("y", "80")]


@pytest.mark.parametrize("version", HIVE_VERSIONS)
def test_missing_objects_are_errors(db, hive, version):
    database = hive[version].database(SCRIPT, FILES)
    declare(db, database, metastore=hive[version].uri)
    error = db.error("IMPORT FOREIGN SCHEMA no_such_database FROM SERVER s INTO public")
    assert error.sqlstate == "HV00Q"
    assert "no_such_database" in error.message_primary
    db.execute("ALTER FOREIGN TABLE p OPTIONS (ADD table_name 'gone')")
    error = db.error("SELECT * FROM p")
    assert error.sqlstate == "HV00R"
    assert f"{database.name}.gone" in error.message_primary
    assert db.value(SUM) == 3


@pytest.mark.parametrize("version", HIVE_VERSIONS)
@pytest.mark.parametrize(
    "method, statement",
    [
        ("get_partition_names", "DROP TABLE p"),
        ("get_partitions_by_names", "ALTER TABLE p DROP PARTITION (k='x')"),
    ],
)
def test_a_drop_between_two_calls_is_an_error(
    db, make_hive_db, make_proxy, version, method, statement
):
    database = make_hive_db(version, SCRIPT, FILES)
    proxy = make_proxy(version)
    declare(db, database, metastore=proxy.uri)
    proxy.before = lambda called: called == method and database.sql(statement)
    assert f"{database.name}.p" in db.error("SELECT * FROM p").message_primary


def test_planning_and_execution_share_their_calls(db, small, proxy):
    declare(db, small, metastore=proxy.uri)
    assert db.value(SUM) == 3
    assert proxy.take_calls() == ["get_table_req"]
    partitioned = ["get_table_req", "get_partition_names", "get_partitions_by_names"]
    assert db.value("SELECT a FROM p WHERE k = 'y'") == 20
    assert proxy.take_calls() == partitioned
    rescans = "SELECT (SELECT sum(a) FROM p WHERE k = v) FROM unnest('{x,y,x,z}'::text[]) AS v"
    assert db.column(rescans) == [10, 20, 10, None]
    assert proxy.take_calls() == partitioned
    assert proxy.connections == 1


def test_an_old_metastore_is_asked_for_a_new_method_once(db, hive, make_proxy):
    proxy = make_proxy("1.2")
    declare(db, hive["1.2"].database(SCRIPT, FILES), metastore=proxy.uri)
    assert [db.value(SUM), db.value(SUM)] == [3, 3]
    assert proxy.calls == ["get_table_req", "get_table", "get_table"]


def test_cached_plans_and_later_statements_see_changes(db, make_hive_db):
    database = make_hive_db("2.3", SCRIPT, FILES)
    database.mount(db)
    db.execute("""SET plan_cache_mode = force_generic_plan;
                  PREPARE total AS SELECT sum(a) FROM p;
                  BEGIN""")
    assert db.value("EXECUTE total") == 30
    db.explain("SELECT sum(a) FROM p")
    database.sql("ALTER TABLE p DROP PARTITION (k='x')")
    assert db.value("EXECUTE total") == 20
    (database.path / "p/k=y/g").write_bytes(b"5\n")
    assert db.value("EXECUTE total") == 25


def test_statements_of_one_function_see_changes(db, make_hive_db):
    database = make_hive_db("2.3", SCRIPT, FILES)
    database.mount(db)
    (database.path / "t").chmod(0o777)
    db.execute(f"""
        CREATE FUNCTION totals() RETURNS SETOF bigint LANGUAGE plpgsql AS $$
        BEGIN
            FOR i IN 1..3 LOOP
                RETURN QUERY SELECT sum(a) FROM t;
                EXECUTE 'SELECT * FROM t WHERE false UNION ALL SELECT a FROM t LIMIT 0';
                EXECUTE 'EXPLAIN SELECT * FROM t';
                EXECUTE format('COPY (SELECT 10) TO %L', '{database.path}/t/new' || i);
            END LOOP;
        END $$""")
    assert db.column("SELECT totals()") == [3, 13, 23]


def test_import_describes_tables_in_one_call(db, small, proxy):
    db.execute(f"""
        CREATE SERVER s FOREIGN DATA WRAPPER hivefed_hive OPTIONS (metastore '{proxy.uri}');
        IMPORT FOREIGN SCHEMA {small.name} FROM SERVER s INTO public""")
    assert proxy.calls == ["get_database", "get_all_tables", "get_table_objects_by_name_req"]


@pytest.mark.parametrize("version", HIVE_VERSIONS)
def test_the_mapped_user_is_announced(db, hive, make_proxy, version):
    proxy = make_proxy(version)
    declare(db, hive[version].database(SCRIPT, FILES), metastore=proxy.uri)
    db.execute("CREATE USER MAPPING FOR CURRENT_USER SERVER s OPTIONS (user 'etl_user')")
    assert [db.value(SUM), db.value(SUM)] == [3, 3]
    assert proxy.calls[0] == "set_ugi"
    assert proxy.requests.count(b"etl_user") == 1


def test_failover(db, small, make_proxy, dead_uri):
    first, second = make_proxy(), make_proxy()
    declare(db, small, metastore=f"{dead_uri}, {first.uri},{second.uri}")
    assert db.value(SUM) == 3
    assert (first.connections, second.connections) == (1, 0)
    first.stop()
    assert db.value(SUM) == 3
    assert second.connections == 1

    second.stop()
    error = db.error(SUM)
    assert error.sqlstate == "08001"
    for uri in (dead_uri, first.uri, second.uri):
        assert f"{uri}: Connection refused" in error.message_primary


def test_failover_past_a_stalled_metastore(db, small, proxy):
    proxy.rewrite = lambda reply: b""
    declare(db, small, metastore=f"{proxy.uri},{small.hive.uri}", read_timeout=2)
    assert db.value(SUM) == 3


def test_a_stale_connection_is_reopened(db, small, proxy):
    declare(db, small, metastore=proxy.uri)
    assert db.value(SUM) == 3
    proxy.drop_connections()
    assert db.value(SUM) == 3
    assert proxy.connections == 2


@pytest.mark.parametrize("kept", [0, 60], ids=["no reply", "half a reply"])
@pytest.mark.parametrize("ending", ["statement_timeout", "cancel", "read_timeout"])
def test_a_stalled_metastore_can_be_left(db, small, proxy, ending, kept):
    declare(db, small, metastore=proxy.uri, read_timeout=0.3 if ending == "read_timeout" else 0)
    stalled = threading.Event()
    proxy.rewrite = lambda reply: stalled.set() or reply[:kept]
    if ending == "statement_timeout":
        db.execute("SET statement_timeout = '300ms'")
    elif ending == "cancel":
        threading.Thread(target=lambda: stalled.wait() and db.connection.cancel()).start()
    error = db.error(SUM)
    if ending == "read_timeout":
        assert f"{proxy.uri}: timed out" in error.message_primary
        db.execute("ALTER SERVER s OPTIONS (DROP read_timeout)")
    else:
        assert error.sqlstate == "57014"

    proxy.rewrite = lambda reply: reply
    db.execute("RESET statement_timeout")
    assert db.value(SUM) == 3
    assert proxy.connections == 2


def field(kind, number):
    return struct.pack(">bh", kind, number)


REPLY = b"\x80\x01\x00\x02" + struct.pack(">i", 13) + b"get_table_req" + bytes(4)
TABLE = REPLY + field(12, 0) + field(12, 1)
HUGE = struct.pack(">i", 2**31 - 1)
DAMAGED_REPLIES = {
    "HTTP": (b"HTTP/1.1 400 Bad Request\r\n\r\n", "not a Thrift message"),
    "long method": (REPLY[:4] + HUGE, "impossible length"),
    "other method": (REPLY.replace(b"table", b"cable") + b"\0", "wrong method name"),
    "long string": (TABLE + field(11, 1) + HUGE, "impossible length"),
    "long skipped string": (TABLE + field(11, 99) + HUGE, "impossible length"),
    "long list": (TABLE + field(15, 8) + b"\x0c" + HUGE, "too large"),
    "long map": (TABLE + field(13, 9) + b"\x0b\x0b" + HUGE, "too large"),
    "deep nesting": (TABLE + field(12, 99) * 500_000, "nested too deeply"),
    "unknown type": (TABLE + field(77, 99), "unrecognized type"),
}


@pytest.mark.parametrize("damage", DAMAGED_REPLIES)
def test_a_damaged_reply_is_an_error(db, small, proxy, damage):
    declare(db, small, metastore=proxy.uri, read_timeout=5)
    reply, complaint = DAMAGED_REPLIES[damage]
    proxy.rewrite = lambda real: reply
    error = db.error(SUM)
    assert proxy.uri in error.message_primary
    assert complaint in error.message_primary
    proxy.rewrite = lambda real: real
    assert db.value(SUM) == 3


def test_an_empty_reply_is_not_an_empty_table(db, small, proxy):
    declare(db, small, metastore=proxy.uri)
    method = b"get_partition_names"
    proxy.rewrite = lambda real: real[: 12 + len(method)] + b"\0" if method in real else real
    assert "holds no result" in db.error("SELECT * FROM p").message_primary


def site_file(directory, properties, prolog=""):
    body = "".join(
        f"<property><name>{name}</name><value>{value}</value></property>"
        for name, value in properties
    )
    path = directory / "hive-site.xml"
    path.write_text(f'<?xml version="1.0"?>{prolog}<configuration>{body}</configuration>')
    return path


@pytest.mark.parametrize("key", ["hive.metastore.uris", "metastore.thrift.uris"])
def test_hive_site(db, small, scratch, dead_uri, key):
    properties = [
        (key, dead_uri),
        ("which", "real"),
        ("port.real", small.hive.port),
        (key, f"\n {dead_uri},\n thrift://${{env.HF_UNSET:-localhost}}:${{port.${{which}}}} "),
        ("hive.metastore.sasl.enabled", "false"),
    ]
    declare(db, small, hive_site=site_file(scratch, properties))
    assert db.value(SUM) == 3


@pytest.mark.parametrize(
    "name, value, complaint",
    [
        ("hive.metastore.sasl.enabled", "TRUE", "has no credentials"),
        ("hadoop.rpc.protection", "secret", "hadoop.rpc.protection"),
        ("hive.metastore.client.thrift.transport.mode", "http", "HTTP"),
        ("hive.metastore.uris", "${hive.metastore.uris}", "too many substitutions"),
        ("hive.metastore.uris", "${unknown}", 'invalid metastore URI "${unknown}"'),
        ("hive.metastore.uris", "<", "not well-formed"),
    ],
)
def test_hive_site_refusals(db, small, scratch, name, value, complaint):
    properties = [("hive.metastore.uris", small.hive.uri), (name, value)]
    declare(db, small, hive_site=site_file(scratch, properties))
    assert complaint in db.error(SUM).message_primary


def test_hive_site_loads_no_other_file(db, small, scratch):
    (scratch / "uri").write_text(small.hive.uri)
    prolog = f'<!DOCTYPE configuration [<!ENTITY uri SYSTEM "file://{scratch}/uri">]>'
    declare(db, small, hive_site=site_file(scratch, [("hive.metastore.uris", "&uri;")], prolog))
    assert "does not set hive.metastore.uris" in db.error(SUM).message_primary


def test_hive_site_must_be_a_file(db, small, scratch):
    declare(db, small, hive_site=scratch / "site")
    assert db.error(SUM).sqlstate == "58P01"
    os.mkfifo(scratch / "site")
    assert "not a regular file" in db.error(SUM).message_primary


def test_hive_site_settings_that_change_values(db, hive, scratch):
    database = hive["3.1"].database(
        """CREATE EXTERNAL TABLE b (a boolean) PARTITIONED BY (k string) LOCATION '${location}/b';
           ALTER TABLE b ADD PARTITION (k='none');""",
        {"b/k=none/f": b"1\n"},
    )
    properties = [
        ("hive.metastore.uris", database.hive.uri),
        ("hive.exec.default.partition.name", "none"),
        ("hive.lazysimple.extended_boolean_literal", "true"),
    ]
    declare(db, database, hive_site=site_file(scratch, properties))
    db.execute(f"IMPORT FOREIGN SCHEMA {database.name} FROM SERVER s INTO public")
    assert db.rows("SELECT * FROM b") == [(True, None)]


@pytest.mark.parametrize(
    "options, complaint",
    [
        ("", "exactly one"),
        ("OPTIONS (metastore 'thrift://a:1', warehouse '/w')", "exactly one"),
        ("OPTIONS (metastore 'a:9083')", "invalid metastore URI"),
        ("OPTIONS (metastore 'thrift://a:99999')", "invalid metastore URI"),
        ("OPTIONS (metastore 'thrift://a:1,http://b:1')", "invalid metastore URI"),
        ("OPTIONS (metastore ' , ')", "invalid metastore URI"),
        ("OPTIONS (hive_site 'site.xml')", "hive_site"),
        ("OPTIONS (warehouse 'gs://bucket/w')", "warehouse"),
        ("OPTIONS (warehouse '/w', allowed_locations '/a,b')", "allowed_locations"),
        ("OPTIONS (warehouse '/w', time_zone 'UTC+3')", "time_zone"),
        ("OPTIONS (warehouse '/w', time_zone 'Mars/Olympus')", "time_zone"),
        ("OPTIONS (metastore 'thrift://a', read_timeout '-1')", "read_timeout"),
    ],
)
def test_bad_server_options(module_db, options, complaint):
    error = module_db.error(f"CREATE SERVER s FOREIGN DATA WRAPPER hivefed_hive {options}")
    assert complaint in error.message_primary
    assert error.message_hint


def test_a_key_hides_a_column_of_the_same_name(db, hive, proxy):
    """Hive's own DDL refuses such a table, but other clients of a metastore write them."""
    database = hive["3.1"].database(
        """CREATE EXTERNAL TABLE t (key_x int, other int, othex int, other_1 int)
               PARTITIONED BY (key_y int) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',';
           ALTER TABLE t ADD PARTITION (key_y=9) LOCATION '${location}/rows';""",
        {"rows/f": b"1,2,3,4\n"},
    )
    proxy.rewrite = lambda reply: reply.replace(b"key_x", b"key_y").replace(b"othex", b"OTHER")
    db.execute(f"""
        CREATE SERVER s FOREIGN DATA WRAPPER hivefed_hive OPTIONS (metastore '{proxy.uri}');
        CREATE FOREIGN TABLE t (key_y int, other int, other_1 int)
            SERVER s OPTIONS (schema_name '{database.name}')""")
    assert db.rows("SELECT * FROM t WHERE key_y = 9 AND key_y > other") == [(9, 2, 4)]


def test_a_dump_restores_while_the_metastore_is_down(db, make_db, small, proxy, cluster):
    declare(db, small, metastore=proxy.uri)
    db.execute("""ALTER FOREIGN TABLE t RENAME a TO b;
                  ALTER FOREIGN TABLE t ALTER b OPTIONS (column_name 'a');
                  CREATE USER MAPPING FOR CURRENT_USER SERVER s OPTIONS (user 'etl')""")
    proxy.stop()
    dump = cluster.run("pg_dump", db.name, capture_output=True, check=True).stdout
    restored = make_db()
    cluster.run("psql", "-Xq", "-vON_ERROR_STOP=1", restored.name, input=dump, check=True)
    restored.execute(f"ALTER SERVER s OPTIONS (SET metastore '{small.hive.uri}')")
    assert restored.value("SELECT sum(b) FROM t") == 3
