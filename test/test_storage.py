"""Tables on a real HDFS and a real S3 server."""

import gzip
import io
import json
import random
import socket
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow import orc, parquet

from harness.http_proxy import HttpProxy, Reply
from harness.lake import HDFS_SUPERUSER, SECRET_KEY

pytest_plugins = ["lake_fixtures"]

KEYS = ["x/y", "5%", "a b+c", "é&=?#;", "%2F"]
ROWS = [(n, f"row {n}", Decimal(n) / 4, key) for n, key in enumerate(KEYS)]
BIG = 600_000


def file_bytes(table, write=parquet.write_table, **options):
    sink = io.BytesIO()
    write(table, sink, **options)
    return sink.getvalue()


@pytest.fixture(scope="module")
def noise():
    """Columns that do not compress, so that files are too large to be fetched whole."""
    numbers = random.Random(8)
    columns = {name: [numbers.getrandbits(40) for _ in range(BIG)] for name in "abc"}
    return pa.table({"id": range(BIG), **columns})


@pytest.fixture(scope="module")
def sales(lake, store, noise):
    values = ", ".join(f"({n}, '{s}', {d}, '{key}')" for n, s, d, key in ROWS)
    columns = "(n int, s string, d decimal(9,2)) PARTITIONED BY (k string)"
    big = "(id bigint, a bigint, b bigint, c bigint)"
    database = lake.database(
        store,
        f"""CREATE TABLE in_orc {columns} STORED AS ORC;
        CREATE TABLE in_parquet {columns} STORED AS PARQUET;
        CREATE TABLE in_text {columns};
        INSERT INTO in_orc VALUES {values};
        FROM in_orc INSERT INTO in_parquet SELECT * INSERT INTO in_text SELECT *;
        CREATE TABLE big_orc {big} STORED AS ORC;
        CREATE TABLE big_parquet {big} STORED AS PARQUET;
        CREATE TABLE big_text {big};
        CREATE TABLE big_gzip {big};
        CREATE TABLE empty (n int);
        CREATE TABLE one (n int);""",
    )
    text = "".join(f"{i}\1{a}\1{b}\1{c}\n" for i, a, b, c in zip(*noise.to_pydict().values()))
    for name, content in {
        "big_orc/0": file_bytes(noise, orc.write_table, stripe_size=4 << 20),
        "big_parquet/0": file_bytes(noise, row_group_size=BIG // 4, use_dictionary=False),
        "big_text/0": text.encode(),
        "big_gzip/0.gz": gzip.compress(text.encode(), 1),
        "one/0": b"1\n",
    }.items():
        lake.put(f"{database.location}/{name}", content)
    return database


def external(lake, store, db, files, definition="(n int)", **options):
    """Table t over these files."""
    database = lake.database(
        store, f"CREATE EXTERNAL TABLE t {definition} LOCATION '${{location}}/t'"
    )
    for name, content in files.items():
        lake.put(f"{database.location}/t/{name}", content)
    database.mount(db, **options)
    return database


def is_data(request):
    return "Range" in request.headers or "namenoderpcaddress" in request.path


@pytest.fixture
def dead_url():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


def test_tables_that_hive_wrote(db, sales):
    sales.mount(db)
    for table in ("in_orc", "in_parquet", "in_text"):
        assert db.rows(f"SELECT * FROM {table} ORDER BY n") == ROWS
        assert db.column(f"SELECT n FROM {table} WHERE k = 'x/y'") == [0]
    assert db.value("SELECT count(*) FROM empty") == 0


@pytest.mark.parametrize("table", ["big_orc", "big_parquet", "big_text", "big_gzip"])
def test_large_files(db, sales, noise, table):
    sales.mount(db)
    columns = noise.to_pydict()
    sums = [(BIG, *map(sum, columns.values()))]
    for size in ("128MB", "3MB"):
        db.execute(f"SET hivefed.split_size = '{size}'")
        assert db.rows(f"SELECT count(*), sum(id), sum(a), sum(b), sum(c) FROM {table}") == sums
    assert db.value(f"SELECT c FROM {table} WHERE id = 456789") == columns["c"][456789]
    assert len(db.rows(f"SELECT * FROM {table} LIMIT 3")) == 3


def test_many_files(db, lake, store):
    database = external(lake, store, db, {"_SUCCESS": b"x", "sub/deeper/f": b"-1\n"})
    count = 1010 if store == "s3" else 100  # only S3 answers in pages, of 1,000
    lake.put_all({f"{database.location}/t/{n} +": b"%d\n" % n for n in range(count)})
    assert db.column("SELECT n FROM t ORDER BY n") == list(range(-1, count))


def test_names_that_begin_alike_are_apart(db, lake, store):
    database = external(lake, store, db, {"f": b"1\n"})
    lake.put(f"{database.location}/t2/f", b"2\n")
    assert db.column("SELECT n FROM t") == [1]


def test_missing_partition_is_empty_and_a_location_may_be_a_file(db, lake, store):
    database = external(lake, store, db, {}, "(n int) PARTITIONED BY (k int)")
    database.sql("ALTER TABLE t ADD PARTITION (k=1) PARTITION (k=2)")
    for key in (1, 2):
        lake.remove(f"{database.location}/t/k={key}")
    lake.put(f"{database.location}/t/k=2", b"7\n")
    assert db.rows("SELECT * FROM t") == [(7, 2)]


@pytest.mark.parametrize("definition", ["(n int)", "(n int) PARTITIONED BY (k int)"])
def test_delta_table_is_refused(db, lake, store, definition):
    external(lake, store, db, {"_delta_log/0.json": b"{}"}, definition)
    assert "Delta Lake" in db.error("SELECT * FROM t").message_primary
    address = f"127.0.0.1:{lake.hive.sql_port}"
    db.execute("ALTER SERVER lake OPTIONS (hiveserver2 %s, execution 'remote')", [address])
    assert "Delta Lake" in db.error("SELECT * FROM t").message_primary


def test_warehouse_without_a_metastore(db, lake, store, sales):
    lake.create_server(db, metastore=None, warehouse=lake.roots[store])
    db.execute(f"IMPORT FOREIGN SCHEMA {sales.name} LIMIT TO (in_orc) FROM SERVER lake INTO public")
    assert db.rows("SELECT * FROM in_orc ORDER BY n") == ROWS


def test_reads_are_ranged_merged_and_concurrent(db, lake, store, sales):
    with sales.proxied(db) as proxy:
        for table in ("big_parquet", "big_orc"):
            size = lake.files(f"{sales.location}/{table}")["0"]
            (scan,) = db.foreign_scans(f"SELECT sum(b) FROM {table}", analyze=True)
            assert size / 6 < scan["Bytes Read"] < size / 2

        # The footer comes alone. Then each of the four row groups is asked for at once.
        proxy.requests.clear()
        together = threading.Barrier(4, timeout=60)

        def gather(request, forward):
            if is_data(request) and request is not next(filter(is_data, proxy.requests)):
                together.wait()
            return forward()

        proxy.handle = gather
        db.execute("SET hivefed.engine_threads = 1; SELECT sum(a), sum(b) FROM big_parquet")
        assert len(list(filter(is_data, proxy.requests))) == 5


def test_small_files_and_partitions_are_fetched_side_by_side(db, lake, store, sales):
    with sales.proxied(db) as proxy:
        together = threading.Barrier(len(KEYS), timeout=60)

        def gather(request, forward):
            if "in_orc/k" in request.path.replace("%2F", "/"):
                together.wait()
            return forward()

        proxy.handle = gather
        db.execute("SET hivefed.engine_threads = 1")
        assert db.rows("SELECT * FROM in_orc ORDER BY n") == ROWS
        assert len(list(filter(is_data, proxy.requests))) == len(KEYS)


@pytest.mark.parametrize("fault", ["busy", "cut"])
def test_passing_faults_are_retried(db, lake, store, sales, fault):
    with sales.proxied(db) as proxy:
        seen = set()

        def fail_once(request, forward):
            reply, key = forward(), (request.path, request.headers.get("Range"))
            if key in seen or reply.status == 307:
                return reply
            seen.add(key)
            reply.cut = True
            return Reply(503, {}) if fault == "busy" else reply

        proxy.handle = fail_once
        assert db.rows("SELECT * FROM in_parquet ORDER BY n") == ROWS
        assert db.value("SELECT sum(id) FROM big_orc") == sum(range(BIG))


@pytest.mark.parametrize("declared", [True, False])
def test_short_reply_is_an_error(db, lake, store, sales, declared):
    with sales.proxied(db) as proxy:

        def shorten(request, forward):
            reply = forward()
            if is_data(request):
                reply.cut, reply.body = not declared, reply.body[: -1 if declared else None]
            return reply

        proxy.handle = shorten
        assert "could not read file" in db.error("SELECT * FROM one").message_primary


@pytest.mark.parametrize("store", ["s3"], indirect=True)
def test_a_cancel_while_files_are_being_opened_spares_the_engine(db, lake, store):
    """DuckDB frees a cancelled query's plan before the threads that open its files have ended."""
    database = lake.database(store, "CREATE TABLE t (n bigint) STORED AS PARQUET")
    content = file_bytes(pa.table({"n": [1]}))
    lake.put_all({f"{database.location}/t/{number:02}": content for number in range(40)})
    stalled, released = threading.Event(), threading.Event()

    def stall(request, forward):
        if is_data(request) and request.path[-2:] > "02":
            stalled.set()
            released.wait()
        return forward()

    with database.proxied(db) as proxy, ThreadPoolExecutor() as pool:
        children = Path(f"/proc/{db.pid}/task/{db.pid}/children")
        assert db.value("SELECT sum(n) FROM t") == 40
        engine = children.read_text()
        proxy.handle = stall
        try:
            for _ in range(15):
                stalled.clear()
                running = pool.submit(db.error, "SELECT sum(n) FROM t WHERE n > 0")
                assert stalled.wait(60)
                while not wait([running], 0.05).done:
                    db.connection.cancel()
                assert running.result().sqlstate == "57014"
        finally:
            released.set()
        assert db.value("SELECT sum(n) FROM t") == 40
        assert children.read_text() == engine


def test_file_replaced_by_one_of_the_same_size(db, lake, store):
    database = lake.database(store, "CREATE TABLE t (n int)")
    lake.put(f"{database.location}/t/0", b"1\n" * 2_000_000)
    with database.proxied(db) as proxy:
        once = threading.Lock()

        def replace(request, forward):
            reply = forward()
            if is_data(request) and once.acquire(blocking=False):
                lake.put(f"{database.location}/t/0", b"2\n" * 2_000_000)
            return reply

        proxy.handle = replace
        assert "changed or removed" in db.error("SELECT sum(n) FROM t").message_primary
        assert db.value("SELECT sum(n) FROM t") == 4_000_000


@pytest.mark.parametrize("stalled", ["listing", "data"])
def test_stalled_store(db, lake, store, sales, stalled):
    with sales.proxied(db) as proxy:
        released = threading.Event()

        def stall(request, forward):
            if stalled == "listing" or is_data(request):
                released.wait(120)
            return forward()

        proxy.handle = stall
        assert db.error("SET statement_timeout = 300; SELECT * FROM one").sqlstate == "57014"
        released.set()
        assert db.column("SELECT * FROM one") == [1]


@pytest.mark.parametrize("status", [200, 404])
def test_other_web_server_is_no_empty_table(db, lake, store, sales, status):
    with sales.proxied(db) as proxy:
        proxy.handle = lambda request, forward: Reply(status, {}, b"<html>Hello</html>")
        error = db.error("SELECT * FROM one")
        assert f"HTTP status {status}" in error.message_primary
        assert ("s3_endpoint" if store == "s3" else "webhdfs") in error.message_hint


def test_redirect_elsewhere_is_not_followed(db, lake, store, sales):
    with sales.proxied(db) as proxy, HttpProxy(lake.s3_endpoint) as elsewhere:
        redirect = Reply(307, {"location": f"{elsewhere.url}/private"})
        proxy.handle = lambda request, forward: (
            redirect if "Range" in request.headers or "op=OPEN" in request.path else forward()
        )
        assert "could not read file" in db.error("SELECT * FROM one").message_primary
        assert elsewhere.requests == []


def test_store_that_is_down_or_not_configured(db, store, sales, dead_url):
    sales.mount(db, webhdfs=dead_url, s3_endpoint=dead_url)
    error = db.error("SELECT * FROM one")
    assert error.sqlstate == "08006" and dead_url in error.message_primary
    db.execute("ALTER SERVER lake OPTIONS (DROP webhdfs, DROP s3_endpoint)")
    option = "s3_endpoint" if store == "s3" else "webhdfs"
    assert option in db.error("SELECT * FROM one").message_hint


def test_allowed_locations(db, lake, store, sales):
    sales.mount(db)
    role = db.create_role()
    db.execute(
        f"""CREATE USER MAPPING FOR {role} SERVER lake OPTIONS (password_required 'false',
                s3_access_key 'lake-key', s3_secret_key '{SECRET_KEY}');
            GRANT SELECT ON one, in_orc, in_text TO {role}"""
    )
    session = db.connect(role)
    assert session.error("SELECT * FROM one").sqlstate == "42501"

    location = sales.location.replace("s3a:", "s3:")
    db.execute(f"ALTER SERVER lake OPTIONS (allowed_locations '{location}/one/, {location}/in_o')")
    for each in (session, db):
        assert each.column("SELECT * FROM one") == [1]
        assert "allowed_locations" in each.error("SELECT * FROM in_orc").message_hint


# HDFS


def write_site(path, properties):
    items = "".join(
        f"<property><name>{name}</name><value>{value}</value></property>"
        for name, value in properties.items()
    )
    path.write_text(f"<configuration>{items}</configuration>")


@pytest.mark.parametrize("option", ["hive_site", "hadoop_conf"])
def test_name_service_from_the_site_files_and_failover(db, lake, scratch, option):
    write_site(scratch / "hive-site.xml", {"hive.metastore.uris": lake.hive.uri})
    write_site(scratch / "core-site.xml", {"fs.defaultFS": "hdfs://lake"})
    write_site(
        scratch / "hdfs-site.xml",
        {
            "dfs.nameservices": "far, lake",
            "dfs.ha.namenodes.lake": "nn1,nn2",
            "dfs.namenode.http-address.lake.nn1": lake.name_nodes[0].removeprefix("http://"),
            "dfs.namenode.rpc-address.lake.nn2": f"127.0.0.1:{lake.hdfs_port + 1}",
            "dfs.namenode.http-address.lake.nn2": f"0.0.0.0:{lake.hdfs_port + 11}",
        },
    )
    options = {"hadoop_conf": scratch}
    if option == "hive_site":
        options = {"metastore": None, "hive_site": scratch / "hive-site.xml"}
    external(lake, "hdfs", db, {"f": b"1\n"}, webhdfs=None, hdfs_name=None, **options)
    for _ in range(2):
        assert db.column("SELECT * FROM t") == [1]
        lake.fail_over()
    assert db.column("SELECT * FROM t") == [1]


def test_name_node_that_is_down_is_passed_over(db, lake, dead_url):
    external(lake, "hdfs", db, {"f": b"1\n"}, webhdfs=", ".join([dead_url, *lake.name_nodes]))
    assert db.column("SELECT * FROM t") == [1]


def test_each_catalog_has_its_own_cluster(db, lake):
    here = external(lake, "hdfs", db, {"f": b"1\n"})
    there = lake.database("other", "CREATE TABLE t (n int)")
    lake.put(f"{there.location}/t/f", b"1\n2\n")
    there.mount(db, "far", "far", webhdfs=lake.other_name_node, hdfs_name=None)
    assert db.rows("SELECT * FROM far.t a LEFT JOIN t b ON a.n = b.n ORDER BY 1") == [
        (1, 1),
        (2, None),
    ]

    # The same path in the wrong cluster would be an empty table.
    here.mount(db, "wrong", "far")
    error = db.error("SELECT * FROM wrong.t")
    assert "no WebHDFS address for hdfs://lake" in error.message_primary
    assert "hdfs_name 'lake'" in error.message_hint
    db.execute("ALTER SERVER far OPTIONS (hdfs_name 'lake')")
    assert "does not exist" in db.error("SELECT * FROM wrong.t").message_primary


def test_hdfs_checks_the_mapped_user(db, lake):
    database = external(lake, "hdfs", db, {"f": b"1\n"})
    lake.webhdfs("PUT", f"{database.location}/t/f", "SETPERMISSION&permission=600")
    error = db.error("SELECT * FROM t")
    assert error.sqlstate == "42501" and "user=etl" in error.message_primary
    db.execute(
        "ALTER USER MAPPING FOR CURRENT_USER SERVER lake OPTIONS (SET user %s)", (HDFS_SUPERUSER,)
    )
    assert db.column("SELECT * FROM t") == [1]


def test_file_that_grows_is_read_as_listed(db, lake):
    database = lake.database("hdfs", "CREATE TABLE t (n int)")
    lake.put(f"{database.location}/t/f", b"1\n")
    with database.proxied(db) as proxy:

        def append(request, forward):
            if is_data(request):
                lake.webhdfs("POST", f"{database.location}/t/f", "APPEND", b"2\n")
            return forward()

        proxy.handle = append
        assert db.column("SELECT * FROM t") == [1]


def test_cluster_in_failover_is_waited_for(db, lake):
    database = external(lake, "hdfs", db, {"f": b"1\n"})
    standby = json.dumps({"RemoteException": {"exception": "StandbyException"}}).encode()
    with HttpProxy(lake.active_name_node()) as proxy:
        proxy.handle = lambda request, forward: (
            Reply(403, {}, standby) if len(proxy.requests) <= 10 else forward()
        )
        database.mount(db, "ha", "ha", webhdfs=f"{proxy.url},{proxy.url}")
        assert db.column("SELECT * FROM ha.t") == [1]


# S3


@pytest.mark.parametrize("scheme", ["s3", "s3n"])
def test_older_schemes(db, lake, scheme):
    database = lake.database("s3")
    lake.put(f"{database.location}/t/f", b"1\n")
    location = database.location.replace("s3a", scheme, 1)
    database.sql(f"CREATE EXTERNAL TABLE t (n int) LOCATION '{location}/t'")
    database.mount(db)
    assert db.column("SELECT * FROM t") == [1]


def test_bucket_in_the_host_name(db, lake):
    endpoint = f"http://localhost:{lake.s3_port}/"
    external(lake, "s3", db, {"f": b"1\n"}, s3_endpoint=endpoint, s3_path_style="false")
    assert db.column("SELECT * FROM t") == [1]


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"s3_secret_key": "wrong-secret"}, "SignatureDoesNotMatch"),
        ({"s3_access_key": None, "s3_secret_key": None}, "AccessDenied"),
        ({"s3_secret_key": None}, "only one of the options"),
    ],
)
def test_bad_keys(db, lake, keys, complaint):
    lake.create_server(db, metastore=None, warehouse="s3://lake", **keys)
    error = db.error("IMPORT FOREIGN SCHEMA x FROM SERVER lake INTO public")
    assert complaint in error.message_primary
    assert "wrong-secret" not in f"{error.message_primary} {error.message_hint}"


def test_missing_bucket_is_no_empty_table(db, lake):
    lake.create_server(db, metastore=None, warehouse="s3://no-such-bucket")
    assert (
        "NoSuchBucket"
        in db.error("IMPORT FOREIGN SCHEMA x FROM SERVER lake INTO public").message_primary
    )


def test_secret_stays_out_of_plans_and_requests(db, lake):
    database = lake.database("s3", "CREATE TABLE t (n int)")
    lake.put(f"{database.location}/t/f", b"1\n")
    with database.proxied(db) as proxy:
        assert SECRET_KEY not in db.explain("SELECT * FROM t", analyze=True) + repr(proxy.requests)
        assert all("Credential=lake-key/" in r.headers["Authorization"] for r in proxy.requests)


@pytest.mark.parametrize(
    "option",
    [
        "webhdfs 'nn:9870'",
        "webhdfs 'http://me:hidden@nn:9870'",
        "hdfs_name 'a/b'",
        "hadoop_conf 'conf'",
        "s3_endpoint 'http://s3.test/bucket'",
        "s3_endpoint 'http://me:hidden@s3.test'",
        "s3_region 'a.test/'",
        "allowed_locations 's3://a@b/c'",
    ],
)
def test_bad_options(db, option):
    error = db.error(
        f"CREATE SERVER s FOREIGN DATA WRAPPER hivefed_hive OPTIONS (warehouse '/w', {option})"
    )
    assert f'invalid value for option "{option.split()[0]}"' in error.message_primary
    assert "hidden" not in error.message_primary
