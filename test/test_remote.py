"""HiveServer2: what is sent there, its transports, sessions, cancelling and privileges."""

import threading
import time
import uuid

import pytest

from format_samples import external
from harness.proxy import Proxy
from harness.services import Services
from remote_fixtures import remote_of, sent

pytest_plugins = ["remote_fixtures"]

IDS = "SELECT id FROM few WHERE id < 4"
NUMBERS = 30_000
KINDS = (
    external("numbers", "n int")
    + external("with_header", "n int", properties="'skip.header.line.count' = '1'")
    + external("lake", "n int", properties="'table_type' = 'ICEBERG'")
    + external("logged", "n int")
    + external("deep", "n int")
    + external("blobs", "n int, parts array<binary>")
    + external("unions", "u uniontype<int,string>, m map<timestamp,double>, flags map<boolean,int>")
    + external("zoned", "at timestamp with local time zone")
    + external("coded", "n int", "PARTITIONED BY (code varchar(8), price decimal(4,1), day date)")
    + """ALTER TABLE coded ADD PARTITION (code = 'a', price = 1.5, day = '2020-01-02')
            LOCATION '${location}/blobs';
        SET hive.exec.default.partition.name=other;
        ALTER TABLE coded ADD PARTITION (code = 'b', price = 2, day = '2020-01-03')
            LOCATION '${location}/with_header';
        CREATE EXTERNAL TABLE times (at timestamp) STORED AS PARQUET;
        CREATE TABLE acid (n int) STORED AS ORC TBLPROPERTIES ('transactional' = 'true');"""
)
FILES = {
    "numbers/rows": "".join(f"{n}\n" for n in range(NUMBERS)).encode(),
    "with_header/rows": b"0\n1\n",
    "logged/_delta_log/0.json": b"{}",
    "deep/HIVE_UNION_SUBDIR_1/rows": b"1\n",
    "blobs/rows": b"1\x01YQ==\n",
    "unions/rows": b'1\x02a"b\x012020-01-01 00:00:00.5\x03NaN\x01true\x031\n',
    "zoned/rows": b"2021-11-07 08:30:00.123456 UTC\n2021-11-07 09:30:00 UTC\n",
}


@pytest.fixture
def hive3(hive):
    return remote_of("3.1", hive)


@pytest.fixture
def kinds(hive):
    return hive["3.1"].database(KINDS, FILES)


@pytest.fixture(scope="module")
def other_servers():
    with Services() as services:
        for name in ("hiveserver2-nosasl", "hiveserver2-password"):
            services.start("hive", name)
        yield lambda name: services.port("hive", f"hiveserver2-{name}")


@pytest.mark.parametrize(
    ("options", "hint"),
    [
        ("hiveserver2 'jdbc:hive2://host:10000/;password=secret'", "host:port"),
        ("hiveserver2 'http://me:secret@host/cliservice'", "user mapping"),
        ("hiveserver2 'host:0'", "host:port"),
        ("hiveserver2_auth 'ldap'", "plain"),
        ("execution 'there'", "auto, local or remote"),
        ("remote_threshold '-1GB'", "size"),
    ],
)
def test_bad_options(db, options, hint):
    error = db.error(
        f"CREATE SERVER s FOREIGN DATA WRAPPER hivefed_hive OPTIONS (metastore 'thrift://h', {options})"
    )
    assert hint in error.message_hint and "secret" not in error.message_primary


def test_without_the_option_the_hint_names_it(db, hive3):
    hive3.mount(db, hiveserver2=None)
    db.execute(
        f"CREATE FOREIGN TABLE few (id int) SERVER public OPTIONS (schema_name '{hive3.samples.name}')"
    )
    assert '"hiveserver2"' in db.error(IDS).message_hint
    db.execute("ALTER FOREIGN TABLE t OPTIONS (execution 'remote')")
    assert '"hiveserver2"' in db.error("TABLE t").message_hint
    db.execute(f"ALTER SERVER public OPTIONS (hiveserver2 '127.0.0.1:{hive3.port}')")
    assert sorted(db.column(IDS)) == [1, 3]
    db.execute("ALTER FOREIGN TABLE few OPTIONS (execution 'local')")
    assert "a view" in db.error(IDS).message_primary
    db.execute("ALTER SERVER public OPTIONS (execution 'local')")
    assert not sent(db, "TABLE t")


def test_small_scans_stay_and_need_no_hiveserver2(db, hive3):
    with Proxy(hive3.port) as proxy:
        hive3.mount(db, hiveserver2=f"127.0.0.1:{proxy.port}")
        db.execute("SELECT hivefed_disconnect_all()")
        before = proxy.connections
        assert db.value("SELECT count(*) FROM t") == 200 and not sent(db, "TABLE t")
        assert proxy.connections == before


def test_the_size_of_the_partitions_that_are_left_decides(db, hive3):
    size = sum(file.stat().st_size for file in (hive3.samples.path / "t").rglob("0*"))
    hive3.mount(db, remote_threshold=str(size // 2))
    assert sent(db, "SELECT id FROM t WHERE id < 9")
    assert not sent(db, "SELECT id FROM t WHERE id < 9 AND region = 'a'")
    assert not sent(db, "SELECT id FROM t WHERE upper(s) = 'A'")
    db.compare("SELECT id, region FROM t WHERE id < 9")

    db.execute("SET plan_cache_mode = force_generic_plan")
    db.execute("PREPARE chosen (text[]) AS SELECT id FROM t WHERE region = ANY ($1)")
    assert sent(db, "EXECUTE chosen ('{a,B,c d}')", analyze=True)
    assert not sent(db, "EXECUTE chosen ('{a}')", analyze=True)


def test_what_would_read_differently_stays_whatever_its_size(db, hive3, kinds, hive, spark):
    hive3.mount(db, kinds, remote_threshold="0")
    assert sent(db, "SELECT n FROM blobs") and not sent(db, "TABLE blobs")
    assert not sent(db, "TABLE coded")
    join = "SELECT FROM times JOIN numbers ON extract(year FROM at) = n"
    assert not [sql for sql in sent(db, join) if "JOIN" in sql]
    db.execute("ALTER SERVER public OPTIONS (time_zone 'America/Los_Angeles')")
    assert "JOIN" in sent(db, join)[0]

    remote_of("spark", hive, spark).mount(db, kinds, "spark", remote_threshold="0")
    assert sent(db, "TABLE with_header") and not sent(db, "TABLE spark.with_header")
    assert sent(db, "TABLE spark.numbers") and db.column("TABLE spark.deep") == [1]
    db.execute("ALTER FOREIGN TABLE spark.numbers OPTIONS (execution 'remote')")
    assert (
        "subdirectories"
        in db.error("SELECT FROM spark.deep JOIN spark.numbers USING (n)").message_primary
    )
    db.execute("ALTER SERVER spark OPTIONS (execution 'remote')")
    for table in ("with_header", "acid"):
        assert "Spark could give wrong rows" in db.error(f"TABLE spark.{table}").message_primary


def test_rarer_types(db, hive3, kinds):
    hive3.mount(db, kinds, execution="remote")
    hive3.mount(db, kinds, "here", hiveserver2=None)
    for query in (
        "* FROM {}unions",
        "* FROM {}zoned",
        "* FROM {}coded WHERE code > 'a' AND price = 2",
    ):
        rows = db.rows(f"SELECT {query.format('')} ORDER BY 1")
        assert rows and rows == db.rows(f"SELECT {query.format('here.')} ORDER BY 1")
    assert "ambiguous" in db.error("TABLE blobs").message_detail
    assert db.value("SELECT count(*) FROM pg_class WHERE relname IN ('lake', 'logged')") == 0


def test_columns_of_wider_types(make_db, hive3):
    db = make_db(encoding="LATIN1", locale="C")
    hive3.mount(db)
    for name, execution in (("there", "remote"), ("here", "local")):
        db.execute(
            f"""CREATE FOREIGN TABLE {name} (id bigint, i1 numeric(5,1), f4 float8, price numeric,
                rate numeric(9,5), c text, s bytea, yr numeric) SERVER public OPTIONS (table_name 't',
                schema_name '{hive3.samples.name}', execution '{execution}')"""
        )
    query = """SELECT w::text FROM {} w WHERE c IN ('é', 'a') AND yr > 2019 AND (rate > 0.1 OR i1 < 1)
        ORDER BY id"""
    rows = db.rows(query.format("there"))
    assert rows and rows == db.rows(query.format("here"))
    assert db.error("SELECT s FROM few").sqlstate == "22P05"


def test_a_view_whose_table_has_changed(db, hive3, make_hive_db):
    changed = make_hive_db(
        "3.1",
        external("t", "n int, x decimal(5,1)")
        + "CREATE VIEW v AS SELECT * FROM t;\nALTER TABLE t REPLACE COLUMNS (n string, x decimal(5,2))",
        {"t/rows": b"1\x011.25\n"},
    )
    hive3.mount(db, changed)
    for column in "nx":
        assert "create the view again" in db.error(f"SELECT {column} FROM v").message_hint
    changed.sql("DROP TABLE t")
    assert "Table not found" in db.error("TABLE v").message_detail


def test_a_materialized_view_and_a_storage_handler(db, hive):
    tables = hive["4.0"].database("""
        CREATE TABLE source (n int) STORED AS ORC TBLPROPERTIES ('transactional' = 'true');
        INSERT INTO source VALUES (1), (2);
        CREATE MATERIALIZED VIEW kept DISABLE REWRITE AS SELECT n + 1 AS n FROM source;
        CREATE EXTERNAL TABLE plain STORED AS SEQUENCEFILE LOCATION '${location}/plain'
            AS SELECT n + 1 AS n FROM source;
        CREATE EXTERNAL TABLE handled (n int)
            STORED BY 'org.apache.hadoop.hive.ql.metadata.DefaultStorageHandler'
            LOCATION '${location}/plain'""")
    remote_of("4.0", hive).mount(db, tables)
    for table, kind in (("kept", "materialized view"), ("handled", "storage handler")):
        query = f"SELECT n FROM {table} WHERE n > 2"
        assert "WHERE" in sent(db, query)[0] and db.rows(query) == [(3,)]
        assert kind in db.error(f"INSERT INTO {table} VALUES (1)").message_primary


def test_sparks_other_formats(db, hive, spark):
    tables = spark.database(
        """CREATE TABLE lines USING text LOCATION '${location}/lines';
        CREATE VIEW typed AS SELECT TIMESTAMP_NTZ '2021-03-14 02:30:00' AS At,
            array(X'00ff') AS parts, map(DATE '2020-01-02', named_struct('A b', 1E-8BD)) AS m""",
        {"lines/rows": b"one\ntwo\n"},
    )
    remote_of("spark", hive, spark).mount(db, tables)
    assert db.rows("SELECT value FROM lines WHERE value <> 'one'") == [("two",)]
    assert db.rows("SELECT at::text, parts::text, m::text FROM typed") == [
        ("2021-03-14 02:30:00", '{"\\\\x00ff"}', '{"2020-01-02": {"a b": 0.00000001}}')
    ]
    remote_of("3.1", hive).mount(db, tables, "through_hive")
    assert db.value("SELECT to_regclass('through_hive.lines')") is None


def test_remote_and_local_tables_in_one_query(db, hive3):
    hive3.mount(db)
    db.execute("ALTER FOREIGN TABLE t OPTIONS (execution 'local')")
    db.execute("CREATE TABLE wanted AS SELECT generate_series(3, 3000) AS id; ANALYZE wanted, few")
    query = "SELECT few.s, t.region FROM few JOIN t USING (id) JOIN wanted USING (id)"
    assert len(sent(db, query)) == 1 and len(db.compare(query).rows) == 5
    assert "JOIN" in sent(db, "SELECT FROM few JOIN flat USING (id)")[0]


def test_a_long_list(db, hive3, kinds):
    hive3.mount(db, kinds, execution="remote")
    query = "SELECT n FROM numbers WHERE n = ANY (%s::int[])"
    assert len(db.rows(query, [list(range(-5000, 50))])) == 50


def test_writes(db, hive3, make_hive_db):
    target = make_hive_db("3.1", "CREATE TABLE copied (id int) STORED AS ORC")
    hive3.mount(db)
    hive3.mount(db, target, "target", execution="remote")
    assert "a view" in db.error("INSERT INTO few (id) VALUES (1)").message_primary
    assert "a view" in db.error("TRUNCATE few").message_primary
    with db.connection.transaction():
        db.execute("INSERT INTO target.copied SELECT id + 1 FROM few")
        for table in ("target.copied", "few"):
            with pytest.raises(Exception, match="Commit first"), db.connection.transaction():
                db.execute(f"TABLE {table}")
    assert sorted(db.column("TABLE target.copied")) == [2, 4, 5, 6, 7, 8]


def test_an_insert_whose_target_is_joined_there(db, hive, spark, make_hive_db):
    both = make_hive_db(
        "3.1",
        external("source", "n int")
        + external("target", "n int")
        + "CREATE VIEW v AS SELECT n FROM source",
        {"source/rows": b"1\n2\n", "target/rows": b"1\n"},
    )
    (both.path / "target").chmod(0o777)
    remote_of("spark", hive, spark).mount(db, both)
    query = "SELECT n FROM v WHERE NOT EXISTS (SELECT FROM target t WHERE t.n = v.n)"
    assert "ANTI JOIN" in sent(db, query)[0]
    db.execute(f"INSERT INTO target {query}")
    assert sorted(db.column("TABLE target")) == [1, 2]


def test_tables_that_cannot_be_described_share_a_session(db, hive, spark, make_hive_db):
    provider = "'spark.sql.sources.provider' = 'orc', 'spark.sql.sources.schema' = 'damaged'"
    tables = make_hive_db(
        "3.1", "".join(external(name, "n int", properties=provider) for name in "abc")
    )
    with Proxy(spark.sql_port) as proxy:
        remote_of("spark", hive, spark).mount(db, tables, hiveserver2=f"127.0.0.1:{proxy.port}")
        assert proxy.requests.count(b"DESCRIBE") == 3 and proxy.connections == 1
    assert len([notice for notice in db.notices if "schema" not in notice]) == 3


def test_mount_and_check(db, hive3):
    hive3.mount(db)
    steps = "SELECT step, ok, detail, fix FROM hivefed_check('public') WHERE target LIKE %s"
    assert db.rows(steps, [f"%:{hive3.port}"]) == [
        ("connect", True, "HiveServer2", None),
        ("query", True, "It is Apache Hive 3.1.3.", None),
    ]
    db.execute("ALTER SERVER public OPTIONS (hiveserver2_auth 'nosasl')")
    _, (_, ok, _, fix) = db.rows(steps, [f"%:{hive3.port}"])
    assert not ok and "hiveserver2_auth" in fix


def test_results_stream_and_sessions_are_kept(db, hive3, kinds):
    with Proxy(hive3.port) as proxy:
        hive3.mount(db, kinds, execution="remote", hiveserver2=f"127.0.0.1:{proxy.port}")
        with db.connection.transaction():
            for name in "ab":
                db.execute(f"DECLARE {name} CURSOR FOR TABLE numbers")
            proxy.requests = b""
            assert [db.value(f"FETCH {name}") for name in "abab"] == [0, 0, 1, 1]
            assert proxy.requests.count(b"FetchResults") <= 4
            assert db.column("FETCH ALL a") == list(range(2, NUMBERS))
        assert proxy.requests.count(b"CloseOperation") == 2

        proxy.requests = b""
        assert db.column("SELECT n FROM numbers WHERE n = 7") == [7]
        assert b"OpenSession" not in proxy.requests
        proxy.drop_connections()
        assert db.column("SELECT n FROM numbers WHERE n = 8") == [8]

        db.execute("BEGIN; DECLARE a CURSOR FOR TABLE numbers; FETCH a")
        proxy.drop_connections()
        assert db.error("FETCH ALL a").sqlstate == "08006"
        db.execute("ROLLBACK")


def test_the_next_address_is_tried(db, hive3):
    with Proxy(hive3.port) as gone:
        gone.stop()
    hive3.mount(db, hiveserver2=f"127.0.0.1:{gone.port}, 127.0.0.1:{hive3.port}")
    assert sorted(db.column(IDS)) == [1, 3]


def test_nosasl(db, hive, other_servers):
    address = f"127.0.0.1:{other_servers('nosasl')}"
    remote_of("1.2", hive).mount(db, hiveserver2=address, hiveserver2_auth="nosasl")
    assert sorted(db.column(IDS)) == [1, 3]


@pytest.mark.parametrize("http", [False, True])
def test_passwords(db, hive, other_servers, http):
    port = other_servers("password")
    remote_of("4.0", hive).mount(db, execution="remote")
    address = f"http://127.0.0.1:{port + 1}/cliservice" if http else f"127.0.0.1:{port}"
    db.execute(f"ALTER SERVER public OPTIONS (SET hiveserver2 '{address}')")
    db.execute(
        "CREATE USER MAPPING FOR PUBLIC SERVER public OPTIONS (user 'ann', password 'guess')"
    )
    error = db.error(IDS)
    assert "user mapping" in error.message_hint and "guess" not in error.message_primary
    db.execute("ALTER USER MAPPING FOR PUBLIC SERVER public OPTIONS (SET password 'ann:sésame')")
    assert sorted(db.column(IDS)) == [1, 3]
    assert len(db.rows("TABLE flat")) == 600


def test_an_ordinary_role_must_be_admitted_and_is_its_own_user(db, hive3):
    role = db.create_role()
    with Proxy(hive3.port) as proxy:
        hive3.mount(db, hiveserver2=f"127.0.0.1:{proxy.port}")
        db.execute(f"GRANT SELECT ON few, t TO {role}")
        db.execute(f"CREATE USER MAPPING FOR {role} SERVER public OPTIONS (password 'unchecked')")
        session = db.connect(role)
        assert session.error(IDS).sqlstate == "2F003"
        db.execute(
            f"ALTER USER MAPPING FOR {role} SERVER public OPTIONS (password_required 'false')"
        )
        assert sorted(session.column(IDS)) == [1, 3]
        assert f"\0{role}\0unchecked".encode() in proxy.requests
        assert (
            session.error("TABLE t").sqlstate == session.error("TABLE by_regex").sqlstate == "42501"
        )


def watch(key):
    return (
        f"CREATE VIEW progress AS SELECT reflect('java.lang.System', 'getProperty', '{key}') AS n"
    )


def mark(key, value):
    """The test servers run jobs in their own process, so a job can leave a property there."""
    return f"reflect('java.lang.System', 'setProperty', '{key}', {value})"


def cancel_once_running(db):
    """Gives a function that tells the latest mark."""
    watcher = db.connect()

    def cancel():
        while watcher.value("TABLE progress") in (None, "null"):
            time.sleep(0.3)
        watcher.execute(f"SELECT pg_cancel_backend({db.pid})")

    canceller = threading.Thread(target=cancel, daemon=True)
    canceller.start()
    error = db.error("TABLE slow")
    assert error.sqlstate == "57014", error.message_detail
    canceller.join()
    return lambda: db.value("TABLE progress")


@pytest.mark.parametrize("http", [False, True])
def test_cancel_interrupts_hives_job(db, hive, make_hive_db, other_servers, http):
    key = uuid.uuid4().hex
    slow = make_hive_db(
        "4.0",
        external("one", "n int")
        + f"""CREATE VIEW slow AS SELECT count(a) + count(b) + count(c) AS n FROM (SELECT
            {mark(key, "concat('asleep', n)")} AS a,
            reflect('java.lang.Thread', 'sleep', 900000L + n) AS b,
            {mark(key, "concat('woken', n)")} AS c FROM one) steps;
        {watch(key)}""",
        {"one/rows": b"1\n"},
    )
    remote_of("4.0", hive).mount(db, slow)
    if http:
        url = f"http://127.0.0.1:{other_servers('password') + 1}"
        db.execute(
            f"""ALTER SERVER public OPTIONS (SET hiveserver2 '{url}');
            CREATE USER MAPPING FOR PUBLIC SERVER public OPTIONS (user 'a', password 'a:sésame')"""
        )
    progress = cancel_once_running(db)
    deadline = time.monotonic() + 60
    while progress() != "woken1":
        assert time.monotonic() < deadline


def test_cancel_stops_sparks_job(db, hive, spark, make_hive_db):
    key = uuid.uuid4().hex
    slow = make_hive_db(
        "3.1",
        external("numbers", "n int")
        + f"""CREATE VIEW slow AS SELECT count(a) + count(b) AS n FROM (SELECT
            {mark(key, "CAST(n AS string)")} AS a,
            reflect('java.lang.Thread', 'sleep', 20L + n % 2) AS b FROM numbers) steps;
        {watch(key)}""",
        {"numbers/rows": FILES["numbers/rows"]},
    )
    remote_of("spark", hive, spark).mount(db, slow)
    progress = cancel_once_running(db)
    deadline = time.monotonic() + 60
    before = None
    while before != (before := progress()):
        assert time.monotonic() < deadline
        time.sleep(1)
