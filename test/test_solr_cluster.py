"""Solr's logins, shards and faults."""

import base64
import hmac
import itertools
import json
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from harness.proxy import Proxy
from harness.solr import PASSWORD, TOKEN_KEY, USER

READS = [
    "SELECT * FROM t",
    "SELECT * FROM t WHERE n_i = 7",
    "SELECT * FROM t ORDER BY n_i LIMIT 3",
    "SELECT count(*) FROM t",
    "SELECT n_i, count(*) FROM t GROUP BY 1",
]


def numbers(count):
    return ({"id": str(n), "n_i": n} for n in range(count))


@pytest.fixture(scope="module")
def cloud(solr):
    return solr("cloud")


@pytest.fixture(scope="module")
def filled(cloud):
    with cloud.temporary() as collection:
        collection.add(numbers(20000))
        yield collection


def declare_behind(proxy, db, collection, columns, **options):
    collection.declare(db, "t", columns, **options)
    db.execute("ALTER SERVER solr OPTIONS (SET url %s)", [f"http://127.0.0.1:{proxy.port}/solr/"])


@pytest.fixture
def proxy(db, filled):
    with Proxy(filled.solr.port) as started:
        declare_behind(started, db, filled, "id text, n_i int")
        yield started


@pytest.fixture(scope="module")
def guarded(solr):
    with solr("secure").temporary() as collection:
        collection.add(numbers(3))
        yield collection


def token(key=TOKEN_KEY):
    def encode(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    parts = [
        {"alg": "HS256", "kid": "test"},
        {"sub": USER, "iss": "test", "exp": time.time() // 1 + 600},
    ]
    signed = b".".join(encode(json.dumps(part).encode()) for part in parts)
    return (signed + b"." + encode(hmac.digest(key, signed, "sha256"))).decode()


def trust(db, collection, scratch):
    (scratch / "ca.pem").write_bytes((collection.solr.files / "certificate.pem").read_bytes())
    db.execute("ALTER SERVER solr OPTIONS (ca_file %s)", [str(scratch / "ca.pem")])


def test_https_verifies_issuer_and_host(db, guarded, scratch):
    guarded.declare(db, "t", "id text")
    db.execute(
        "CREATE USER MAPPING FOR PUBLIC SERVER solr OPTIONS (user %s, password %s)",
        [USER, PASSWORD],
    )
    assert "ca_file" in db.error("TABLE t").message_hint
    trust(db, guarded, scratch)
    assert len(db.rows("TABLE t")) == 3
    db.execute(
        "ALTER SERVER solr OPTIONS (SET url %s)",
        [guarded.solr.url.replace("127.0.0.1", "localhost")],
    )
    assert "localhost" in db.error("TABLE t").message_detail


def test_passwords_and_tokens(db, guarded, scratch):
    guarded.declare(db, "t", "id text")
    trust(db, guarded, scratch)
    assert db.error("TABLE t").sqlstate == "28000"
    role = db.create_role()
    db.execute(f"GRANT SELECT, INSERT ON t TO {role}")
    session = db.connect(role)

    def log_in(options, *values):
        db.execute(f"DROP USER MAPPING IF EXISTS FOR {role} SERVER solr")
        db.execute(f"CREATE USER MAPPING FOR {role} SERVER solr OPTIONS ({options})", values)

    for options, *good, bad in [
        ("user %s, password %s", USER, PASSWORD, "wrong secret"),
        ("token %s", token(), token(b"x" * 40)),
    ]:
        log_in(options, *good)
        assert session.column("SELECT id FROM t WHERE id = '1'") == ["1"]
        assert good[-1] not in session.explain("TABLE t", analyze=True)
        session.execute("INSERT INTO t VALUES (%s)", [options])
        log_in(options, *good[:-1], bad)
        error = session.error("TABLE t")
        assert error.sqlstate == "28000"
        assert bad not in f"{error.message_primary} {error.message_detail} {error.context}"
    assert len(guarded.documents()) == 5


def test_a_role_cannot_borrow_the_hosts_access(db, filled):
    filled.declare(db, "t", "id text")
    role = db.create_role()
    db.execute(
        f"GRANT ALL ON t TO {role}; GRANT USAGE ON FOREIGN DATA WRAPPER hivefed_solr TO {role}"
    )
    session = db.connect(role)
    assert session.error("TABLE t").sqlstate == "2F003"
    db.execute(
        f"CREATE USER MAPPING FOR {role} SERVER solr OPTIONS (user 'a', password 'not asked for')"
    )
    assert session.error("TABLE t").sqlstate == "2F003"
    assert session.error("INSERT INTO t VALUES ('x')").sqlstate == "2F003"
    db.execute(f"CREATE VIEW v AS TABLE t; GRANT ALL ON v TO {role}")
    assert session.value("SELECT count(*) FROM v") == 20000
    session.execute("BEGIN; INSERT INTO v VALUES ('x'); ROLLBACK")
    db.execute(f"ALTER USER MAPPING FOR {role} SERVER solr OPTIONS (password_required 'false')")
    assert session.value("SELECT count(*) FROM t") == 20000
    create = (
        "CREATE SERVER own FOREIGN DATA WRAPPER hivefed_solr OPTIONS (url %s, ca_file '/ca.pem')"
    )
    assert session.error(create, [filled.solr.url]).sqlstate == "42501"


def test_bad_options(db, filled):
    filled.declare(db, "t", "id text")
    for url in (
        "127.0.0.1:8983",
        "file:///tmp",
        "http://me:secret@127.0.0.1/solr",
        "http://127.0.0.1/solr/#/t",
    ):
        error = db.error("ALTER SERVER solr OPTIONS (SET url %s)", [url])
        assert (error.sqlstate, "secret" in error.message_primary) == ("HV024", False)
    for options in (
        "token E'a\\r\\nX: y'",
        "user 'a'",
        "user 'a:b', password 'c'",
        "user 'a', password 'b', token 'c'",
    ):
        assert (
            db.error(f"CREATE USER MAPPING FOR PUBLIC SERVER solr OPTIONS ({options})").sqlstate[:2]
            == "HV"
        )
    for options in (
        "SET collection '../admin'",
        "SET collection 'a,b'",
        "fetch_size '0'",
        "facet_mapping 'x'",
    ):
        assert db.error(f"ALTER FOREIGN TABLE t OPTIONS ({options})").sqlstate == "HV024"
    assert "url" in db.error("CREATE SERVER s FOREIGN DATA WRAPPER hivefed_solr").message_primary


def test_all_requests_go_to_the_url_unless_direct(db, proxy):
    db.value("SELECT sum(n_i + 0) FROM t")
    assert proxy.requests.count(b"_replica_") == 2
    proxy.requests = b""
    db.execute("ALTER SERVER solr OPTIONS (direct 'true')")
    assert db.value("SELECT sum(n_i + 0) FROM t") == sum(range(20000))
    assert b"_replica_" not in proxy.requests


def test_aliases_and_splits_are_followed(db, cloud, solr):
    def point_alias_at(collections):
        cloud.admin("CREATEALIAS", name=alias, collections=collections)
        # This makes a node read the aliases anew.
        for node in (cloud, solr("cloud-2")):
            node.admin("LISTALIASES")

    with ExitStack() as stack:
        old, new = (stack.enter_context(cloud.temporary(numShards=1)) for _ in range(2))
        old.add(numbers(200))
        new.add({"id": f"n{n}", "n_i": n} for n in range(300))
        alias = f"alias_{old.name}"
        stack.callback(cloud.admin, "DELETEALIAS", name=alias)
        old.declare(db, "t", "id text, n_i int", collection=alias)
        for target, count in [(old.name, 200), (f"{old.name},{new.name}", 500), (new.name, 300)]:
            point_alias_at(target)
            assert len(db.rows("TABLE t")) == db.value("SELECT count(*) FROM t") == count

        db.execute(
            f"IMPORT FOREIGN SCHEMA collections LIMIT TO ({alias}, {old.name}, {new.name}) FROM SERVER solr INTO public"
        )
        assert (
            db.error(f"INSERT INTO {alias} VALUES ('x'); TABLE {new.name}").message_hint
            == "Commit first."
        )
        db.execute(f"INSERT INTO {alias} VALUES ('x'); TABLE {old.name}")

        point_alias_at(f"{new.name},{old.name}")
        assert "several collections" in db.error("DELETE FROM t").message_detail

        old.define("add-field", {"name": "n_i", "type": "string"})
        assert old.name in db.error("TABLE t").message_primary
        point_alias_at(new.name)

        cloud.admin("SPLITSHARD", collection=new.name, shard="shard1")
        db.execute("INSERT INTO t VALUES ('y')")
        assert len(db.rows("TABLE t")) == 302


@pytest.mark.parametrize("node", ["cloud", "cloud-2"])
def test_changes_are_checked_and_seen_while_a_shard_splits(db, cloud, solr, node):
    place = f"127.0.0.1:{solr(node).port}_solr"
    with (
        cloud.temporary(numShards=1, createNodeSet=place) as collection,
        ThreadPoolExecutor() as pool,
    ):
        collection.add(numbers(200))
        collection.declare(db, "t", "id text, n_i int")
        expected = {str(n): n for n in range(200)}
        split = pool.submit(collection.split, "shard1")
        for n in itertools.count(200):
            is_over = split.done()
            db.execute("INSERT INTO t VALUES (%s, 0), (%s, 0)", [str(n), f"a!{n}"])
            db.execute("UPDATE t SET n_i = %s WHERE id IN (%s, %s)", [n, str(n), f"a!{n}"])
            expected |= {str(n): n, f"a!{n}": n}
            assert db.error("INSERT INTO t VALUES (%s)", [str(n)]).sqlstate == "23505"
            assert sorted(db.rows("TABLE t")) == sorted(expected.items())
            assert len(db.rows("SELECT id, count(*) FROM t GROUP BY id")) == len(expected)
            if is_over:
                break
        split.result()


def test_a_scan_and_a_write_go_on_in_the_parts_of_their_shard(db, cloud, solr):
    place = f"127.0.0.1:{solr('cloud-2').port}_solr"
    with (
        cloud.temporary(numShards=1, createNodeSet=place) as collection,
        Proxy(cloud.port) as proxy,
    ):
        collection.add({"id": str(n), "a_t": "word"} for n in range(500))
        declare_behind(proxy, db, collection, "id text, a_t text", fetch_size=50)
        db.execute("BEGIN; DECLARE c CURSOR FOR TABLE t")
        rows = db.rows("FETCH 120 FROM c")
        collection.split("shard1")
        rows += db.rows("FETCH ALL FROM c")
        db.execute("COMMIT")
        assert sorted(rows) == sorted((str(n), "word") for n in range(500))

        def split_once_listed(piece):
            if b"shard1_0" in piece:
                proxy.rewrite = lambda piece: piece
                collection.split("shard1_0")
            return piece

        db.execute("BEGIN; INSERT INTO t SELECT generate_series(500, 599)")
        proxy.rewrite = split_once_listed
        db.execute("COMMIT")
        assert re.search(
            rb"shard1_0_replica_\w+/update.*shard1_0_._replica_\w+/update",
            proxy.requests,
            re.DOTALL,
        )
        assert sorted(map(int, db.column("SELECT id FROM t"))) == list(range(600))


def test_documents_that_share_a_key_are_all_rows(db, cloud):
    with cloud.temporary(**{"router.name": "implicit", "shards": "x,y"}) as collection:
        for shard, text in [("x", "\uff21"), ("y", "\U0001f600")]:
            documents = [{"id": "same", "a_s": text}, {"id": shard}]
            cloud.call(f"{collection.name}/update", documents, commit="true", _route_=shard)
        collection.declare(db, "t", 'id text, a_s text COLLATE "C"')
        assert sorted(db.column("SELECT id FROM t")) == ["same", "same", "x", "y"]
        assert [len(db.rows(f"TABLE t LIMIT {n}")) for n in (3, 9)] == [3, 4]
        assert "OFFSET 0" in db.error("SELECT * FROM t ORDER BY a_s LIMIT 2").message_hint
        assert db.column("SELECT id FROM (TABLE t OFFSET 0) s ORDER BY a_s LIMIT 2") == ["same"] * 2
        assert db.rows("SELECT min(a_s), max(a_s) FROM t") == [("\uff21", "\U0001f600")]
        assert "implicit router" in db.error("DELETE FROM t").message_detail


@pytest.mark.parametrize("router", ["compositeId", "implicit"])
def test_changes_follow_the_router_field(db, cloud, router):
    with cloud.temporary(
        **{"router.name": router, "router.field": "r_s", "shards": "a,b"}
    ) as collection:
        collection.add({"id": str(n), "r_s": "ab"[n % 2], "n_i": n} for n in range(8))
        collection.declare(db, "t", "id text, n_i int")
        db.execute("UPDATE t SET n_i = -n_i")
        db.execute("DELETE FROM t WHERE n_i < -2")
        assert collection.documents() == [
            {"id": str(n), "r_s": "ab"[n % 2], "n_i": -n} for n in range(3)
        ]
        db.execute("ALTER FOREIGN TABLE t ADD r_s text")
        assert "shard" in db.error("UPDATE t SET r_s = 'b'").message_detail


def test_a_lagging_replica_is_not_read(db, cloud):
    with cloud.temporary(numShards=1, nrtReplicas=1, pullReplicas=1) as collection:
        collection.declare(db, "t", "id text")
        for count in range(1, 4):
            db.execute("INSERT INTO t VALUES (%s)", [str(count)])
            for _ in range(4):
                assert len(db.rows("TABLE t")) == db.value("SELECT count(*) FROM t") == count


def test_a_dead_shard_is_an_error(db, cloud):
    with cloud.temporary() as collection:
        collection.add(numbers(500))
        collection.declare(db, "t", "id text, n_i int")
        db.compare_all(READS)
        (replica,) = collection.shards()["shard2"]["replicas"]
        cloud.admin("DELETEREPLICA", collection=collection.name, shard="shard2", replica=replica)
        for query in READS:
            assert db.error(query).sqlstate == "HV000", query


def test_partial_results_are_an_error(db, filled):
    slow = "timeAllowed=1&fq={!frange l=0 cache=false}sleep(5,1)"
    filled.declare(db, "t", "id text, n_i int", qs=slow)
    for query in READS:
        assert "complete result" in db.error(query).message_primary, query


def test_a_cut_or_shortened_reply_is_an_error(db, proxy):
    db.rows("TABLE t")
    for query in (READS[0], READS[-1]):
        seen = 0

        def cut(piece):
            nonlocal seen
            seen += len(piece)
            if seen > 100000:
                raise OSError
            return piece

        proxy.rewrite = cut
        assert db.error(query).sqlstate in ("08001", "08006")

    # The count of documents, before "start" and a null "maxScore": 3 becomes 4.
    proxy.rewrite = lambda piece: piece.replace(b"\x0c\x84\x63\x60", b"\x0c\x84\x64\x60")
    assert "3 of 4" in db.error("SELECT * FROM t WHERE n_i < 3").message_detail
    proxy.rewrite = lambda piece: piece
    assert len(db.rows("TABLE t")) == 20000


def test_damaged_replies_do_not_crash(db, proxy):
    sqlstates = set()
    for position in range(0, 260, 2):

        def damage(piece, position=position):
            at = piece.find(b"responseHeader") + position
            if b"octet-stream" not in piece and b"javabin" not in piece or at >= len(piece) - 8:
                return piece
            return (
                piece[:at] + bytes([piece[at] ^ (0xFF, 0x1F, 0x80)[position % 3]]) + piece[at + 1 :]
            )

        proxy.rewrite = damage
        query = ("SELECT *", "SELECT n_i, count(*), sum(n_i)")[
            position % 4 == 0
        ] + " FROM t WHERE n_i < 9"
        db.execute(
            f"""DO $$BEGIN PERFORM FROM ({query} {"GROUP BY 1" * (position % 4 == 0)} OFFSET 0) q;
                EXCEPTION WHEN OTHERS THEN RAISE NOTICE '%', SQLSTATE; END$$"""
        )
        sqlstates |= set(db.notices)
    assert "08P01" in sqlstates
    assert "XX000" not in sqlstates


def test_waits_end_on_timeouts_and_the_next_query_works(db, proxy):
    db.rows(READS[1])
    released = threading.Event()
    proxy.rewrite = lambda piece: piece if released.wait(60) else b""
    assert db.error("SET LOCAL statement_timeout = 200; TABLE t").sqlstate == "57014"
    db.execute("ALTER SERVER solr OPTIONS (read_timeout '0.2')")
    assert "read_timeout" in db.error("TABLE t").message_hint
    db.execute("ALTER SERVER solr OPTIONS (DROP read_timeout)")
    released.set()
    assert db.rows(READS[1]) == [("7", 7)]

    proxy.drop_connections()
    assert db.rows(READS[1]) == [("7", 7)]
    proxy.stop()
    assert db.error("TABLE t").sqlstate == "08001"


def test_a_paused_cursor_leaves_solr_nothing_to_wait_for(db, proxy):
    db.execute("BEGIN; DECLARE c CURSOR FOR TABLE t; FETCH 1 FROM c")
    proxy.stop()
    assert len(db.rows("FETCH ALL FROM c")) == 19999


@pytest.mark.parametrize("router", [{}, {"router.field": "r_s"}])
def test_changes_go_straight_to_their_shards(db, cloud, router):
    forms = [
        "{}",
        "xyz{}",
        "{}!a",
        "a/1!{}",
        "{}/0!b",
        "a!b!{}",
        "a/1!{}/1!c",
        "{}!",
        "{}!!",
        "a!/{}!b!",
    ]
    keys = [form.format(n) for form in forms for n in range(6)]
    with cloud.temporary(numShards=3, **router) as collection, Proxy(cloud.port) as proxy:
        declare_behind(proxy, db, collection, "id text, r_s text, n_i int", batch_size=1)
        db.execute("INSERT INTO t SELECT k, reverse(k) FROM unnest(%s::text[]) k", [keys])
        db.execute("UPDATE t SET n_i = 1")
        sent = set(
            re.findall(
                r'POST /solr/(\w+)/update[^{]*\{[^\r]*?"id":"([^"]+)"', proxy.requests.decode()
            )
        )
        cores = [r["core"] for s in collection.shards().values() for r in s["replicas"].values()]
        assert len(sent) == len(keys)
        assert sent == {
            (core, document["id"])
            for core in cores
            for document in cloud.call(f"{core}/select", q="*:*", distrib="false", rows=99)[
                "response"
            ]["docs"]
        }


def test_a_change_whose_reply_is_lost_is_not_sent_again(db, cloud):
    """It would conflict with itself, and a client that retries conflicts would apply it twice."""

    def lose(piece):
        if b"/update" in proxy.requests:
            proxy.rewrite = lambda piece: piece
            raise OSError
        return piece

    with cloud.temporary(numShards=1) as collection, Proxy(cloud.port) as proxy:
        collection.add(numbers(1))
        declare_behind(proxy, db, collection, "id text, n_i int")
        proxy.rewrite = lose
        assert db.error("UPDATE t SET n_i = n_i + 1").sqlstate == "08006"
        assert proxy.requests.count(b"/update") == 1


def test_a_statement_with_parameters_checks_the_schema_once(db, proxy):
    db.rows(READS[1])
    proxy.requests = b""
    assert db.connection.pgconn.exec_params(b"SELECT * FROM t WHERE n_i = $1", [b"7"]).ntuples == 1
    assert proxy.requests.count(b"/schema") == 1
