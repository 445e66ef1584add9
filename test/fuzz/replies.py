"""make fuzz: damages real servers' replies on their way to an extension under sanitizers.

Each query must give rows or an error of ours, and may not hang. Only reads are fuzzed, and only
the servers that an undamaged run has used can be reached.
"""

import itertools
import threading
from contextlib import ExitStack

import psycopg
import pytest
from damage import ROUNDS, assert_sanitized, damaged, generator_for

import federation
from harness.database import temporary_database
from harness.hbase import unique
from harness.network import ENGINE
from phoenix_values import import_table

pytest_plugins = ["accumulo_fixtures", "hbase_fixtures", "lake_fixtures", "network_fixtures"]

ROWS = federation.ROWS[1:9]
READS = [
    "TABLE t",
    "SELECT * FROM t WHERE k IN ('k1', 'k3', 'k8')",
    "SELECT * FROM t ORDER BY n DESC LIMIT 3",
    "SELECT count(*) FROM t",
    "SELECT p, count(*), sum(n), min(n), max(n) FROM t GROUP BY p",
]
NESTED = """CREATE EXTERNAL TABLE t (a array<int>, b array<string>, c array<decimal(9,2)>,
        d decimal(30,4), m map<string, struct<x: double, y: decimal(5,1), z: boolean>>, s string,
        t timestamp) LOCATION '${location}/t'"""
NESTED_ROWS = "".join(
    f"{i},N|a,{'é' * 40 * i}|1.5,-20|{i}.25|k=1.5;2.5;true|s{i % 2}|2021-02-03 04:05:06\nN\n"
    for i in range(3)
).translate(str.maketrans({"|": "\1", ",": "\2", "=": "\3", ";": "\4", "N": "\\N"}))
NESTED_FILES = {"t/rows": NESTED_ROWS.encode()}

# A decoder that waits for the rest of a length which has grown would wait for read_timeout.
CUT_SECONDS = 0.1


@pytest.fixture
def db(network):
    with temporary_database(network.cluster) as database:
        assert_sanitized(database.pid)
        yield database


def spoiled(generator, data):
    """As a rule, the frame stays whole and HTTP's headers unharmed, so that the decoder is reached."""
    start = data.find(b"\r\n\r\n") + 4 if data.startswith(b"HTTP/1.") else 0
    if start == len(data) or generator.random() < 0.05:
        return damaged(generator, data)
    return (data[:start] + damaged(generator, data[start:]) + data[start:])[: len(data)]


@pytest.fixture
def fuzz(db, network, request):
    """fuzz(server, queries, link_matters): damages one reply in each round."""
    generator = generator_for(request.node.name)

    def run(server, query):
        # The new version closes the connections, with all that they have learnt.
        db.execute(f"ALTER SERVER {server} VERSION ''")
        db.execute(f"SELECT max(length(q::text)) FROM ({query} OFFSET 0) AS q")

    def attack(server, query, matters, victim):
        count = itertools.count(-victim)

        def damage(piece):
            if not matters(piece) or next(count) != 0:
                return piece.data
            timer = threading.Timer(CUT_SECONDS, piece.link.cut)
            timers.callback(piece.link.cut)
            timers.callback(timer.cancel)
            timer.start()
            return spoiled(generator, piece.data)

        with ExitStack() as timers, network.confined(), network.meddling(damage):
            try:
                run(server, query)
            except psycopg.Error as error:
                assert error.sqlstate not in (None, "XX000", "57014"), query
                return 1
        return 0

    def rounds(server, queries, port=lambda port: port != ENGINE):
        def matters(piece):
            return piece.is_reply and port(piece.link.port)

        db.execute("SET statement_timeout = '60s'")
        sizes = {}
        for query in queries:
            pieces = filter(matters, network.watch(lambda query=query: run(server, query)))
            sizes[query] = [len(piece.data) ** 0.5 for piece in pieces]
        if server in ("accumulo", "hbase", "phoenix"):
            db.execute(f"ALTER SERVER {server} OPTIONS (retry_timeout '0.05', connect_timeout '1')")
        errors = 0
        for _ in range(ROUNDS):
            query = generator.choice(queries)
            (victim,) = generator.choices(range(len(sizes[query])), sizes[query])
            errors += attack(server, query, matters, victim)
        print(f"{errors} errors in {ROUNDS} rounds")
        assert errors

    return rounds


@pytest.mark.parametrize("part", ["servers", "zookeeper"])
def test_accumulo(db, fuzz, accumulo, part):
    federation.mount_accumulo(db, accumulo, "t", ROWS)
    fuzz("accumulo", READS[:2], lambda port: (port == accumulo.port) == (part == "zookeeper"))


@pytest.mark.parametrize("part", ["servers", "zookeeper"])
def test_hbase(db, fuzz, phoenix, part):
    phoenix.serve(db)
    federation.mount_hbase(db, phoenix, "t", ROWS)
    queries = [*READS, "SELECT * FROM hivefed_regions('t')"]
    fuzz("hbase", queries, lambda port: (port == phoenix.port) == (part == "zookeeper"))


@pytest.mark.parametrize("scheme", ["", "IMMUTABLE_ROWS = true"], ids=["cells", "packed"])
def test_phoenix(db, fuzz, phoenix, scheme):
    name = unique()
    phoenix.sql(
        f"""CREATE TABLE {name} (K VARCHAR NOT NULL, D DECIMAL NOT NULL, N INTEGER, P VARCHAR DEFAULT 'p',
                E DECIMAL(9,2), T TIMESTAMP, F DOUBLE, A VARCHAR ARRAY, B DECIMAL ARRAY, C INTEGER ARRAY
                CONSTRAINT PK PRIMARY KEY (K, D DESC)) {scheme}""",
        *(
            f"""UPSERT INTO {name} VALUES ('k{i}', -{i}.25, {i}, 'p{i % 2}', {i}.5, '2021-02-03 04:05:06',
                    1.5, ARRAY['a', NULL, 'bc'], ARRAY[1.5, NULL, -200], ARRAY[1, 2, {i}])"""
            for i in range(1, 9)
        ),
    )
    phoenix.serve(db, "phoenix")
    import_table(db, name)
    groups = "SELECT p, n, count(*), sum(e), min(t), max(f), avg(n) FROM t GROUP BY p, n"
    fuzz("phoenix", [*READS, groups], lambda port: port != phoenix.port)


@pytest.mark.parametrize("mode", ["cloud", "standalone"])
def test_solr(db, fuzz, solr, mode):
    with solr(mode).temporary() as collection:
        collection.add(
            {"id": f"k{i}", "n_i": i, "p_s": f"p{i % 2}", "a_ss": ["a", "é"], "d_dt": "2021-02-03T04:05:06Z",
             "f_ds": [1.5, i], "b_b": True, "x_txt": ["some words"]}
            for i in range(1, 9)
        )  # fmt: skip
        collection.declare(
            db,
            "t",
            """k text OPTIONS (column_name 'id'), n int OPTIONS (column_name 'n_i'),
               p text OPTIONS (column_name 'p_s'), a_ss text[], d_dt timestamptz, f_ds float8[],
               b_b bool, x_txt text[]""",
        )
        fuzz("solr", [*READS, "SELECT k, n, a_ss FROM t", "SELECT DISTINCT p, n FROM t"])


def test_metastore(db, fuzz, lake):
    """The table is on HDFS, so that no damaged location names local files."""
    database = lake.database(
        "hdfs",
        f"{federation.hive_table('t')};\nALTER TABLE t ADD PARTITION (p = 1) PARTITION (p = 2)",
    )
    database.mount(db)
    listings = [
        "SELECT hivefed_databases('lake')",
        f"SELECT hivefed_tables('lake', '{database.name}')",
    ]
    fuzz("lake", ["TABLE t", "SELECT * FROM t WHERE p = 1", *listings], lake.hive.port.__eq__)


def test_store(db, fuzz, lake, store):
    database = lake.database(store, "CREATE TABLE t (n int)")
    lake.put_all({f"{database.location}/t/{name}": b"1\n2\n" for name in ("a", "b c", "d/e")})
    database.mount(db)
    fuzz("lake", ["TABLE t"], lambda port: port not in (ENGINE, lake.hive.port))


@pytest.mark.parametrize("transport", ["sasl", "http"])
def test_hiveserver2(db, fuzz, hive, hiveserver2_port, transport):
    federation.mount_hiveserver2(
        db, hive["4.0"].database(NESTED, NESTED_FILES), hiveserver2_port, transport
    )
    fuzz("hs2", ["TABLE t", "SELECT s, d FROM t"], lambda port: port != hive["4.0"].port)


def test_engine(db, fuzz, hive):
    hive["3.1"].database(NESTED, NESTED_FILES).mount(db)
    queries = ["TABLE t", "SELECT s, avg(d), sum(d / 3) FROM t GROUP BY s", "SELECT a, c FROM t"]
    fuzz("hive", queries, ENGINE.__eq__)
