"""INSERT, COPY, UPDATE and DELETE on Solr, as Solr itself then shows them."""

import subprocess

import pytest

from harness import PROJECT
from harness.proxy import Proxy
from harness.solr import java

COLUMNS = """id text, a_s text, a_t text, a_i bigint, a_l bigint, a_f real, a_d float8, a_b bool,
    a_dt timestamptz, a_ss text[], a_ls bigint[], a_bin bytea, solr_query text, score real"""


@pytest.fixture(scope="module", params=["cloud", "standalone"])
def shared(request, solr):
    with solr(request.param).temporary() as collection:
        collection.define(
            "add-field",
            {"name": "a_bin", "type": "binary"},
            {"name": "copied", "type": "strings"},
            {"name": "unstored", "type": "strings", "stored": False},
        )
        collection.define("add-copy-field", {"source": "from_s", "dest": "copied"})
        yield collection


@pytest.fixture
def collection(db, shared):
    shared.clear()
    shared.declare(db, "t", COLUMNS, batch_size=7)
    return shared


def stored_ids(collection):
    return [document["id"] for document in collection.documents()]


def test_solrj_reads_every_type_back(db, collection):
    db.execute(
        r"""INSERT INTO t VALUES
            ('1', E'"é\\\n\U0001F600', 'Apple pie', -2147483648, 9007199254740993, 0.1, 5e-324, true,
             '1969-12-31 23:59:59.999Z', '{b,a,b}', '{2,-1}', '\x00ff'),
            ('2', '', '', 0, 0, '-0', 'NaN', false, '0002-01-01 00:00Z BC', '{"",x}', '{0}', 'a');
           INSERT INTO t (id) VALUES ('3')"""
    )
    client = java(PROJECT / "test/services/solr/Client.java", collection.url, "read")
    assert subprocess.check_output(client, text=True) == (
        "{a_b=true, a_bin=00ff, a_d=4.9E-324, a_dt=1969-12-31T23:59:59.999Z, a_f=0.1, a_i=-2147483648,"
        ' a_l=9007199254740993, a_ls=[2, -1], a_s="é\\\n\U0001f600, a_ss=[b, a, b], a_t=Apple pie, id=1}\n'
        "{a_b=false, a_bin=61, a_d=NaN, a_dt=-0001-01-01T00:00:00Z, a_f=-0.0, a_i=0, a_l=0, a_ls=[0],"
        " a_s=, a_ss=[, x], a_t=, id=2}\n{id=3}\n"
    )
    assert db.rows("SELECT * FROM t WHERE id = '3'") == [("3", *[None] * 13)]


def test_random_values_come_back_unchanged(db, collection):
    db.execute(
        """SELECT setseed(0.5);
           CREATE TABLE heap AS SELECT g::text AS id,
               (ARRAY['', ' ', 'true', '1,000', '2020-01-01', '${a:b}', chr(g), '{"set":1}'])[g % 9] AS a_s,
               (ARRAY['', '12', '1e5'])[g % 4] AS a_t,
               (random() * 4e9 - 2e9)::bigint AS a_i, ((random() - 0.5) * 1.8e19)::bigint AS a_l,
               CASE g WHEN 1 THEN 'Infinity' WHEN 2 THEN 7.038531e-26 ELSE exp(random() * 170 - 85) END::real AS a_f,
               CASE g WHEN 1 THEN '-Infinity' WHEN 2 THEN 1e15 ELSE -exp(random() * 1400 - 700) END AS a_d,
               g % 3 = 0 AS a_b,
               (timestamptz '1000-01-01' + (random() - 0.3) * interval '15000 years')::timestamptz(3) AS a_dt
           FROM generate_series(1, 300) g;
           INSERT INTO t TABLE heap"""
    )
    columns = "ROW(id, a_s, a_t, a_i, a_l, a_f, a_d, a_b, a_dt)::text"
    assert sorted(db.column(f"SELECT {columns} FROM t")) == sorted(
        db.column(f"SELECT {columns} FROM heap")
    )


def test_other_declared_types_are_written(db, collection):
    collection.declare(
        db,
        "u",
        "id int, a_s date, a_d numeric, a_f float8, a_i numeric, a_dt date, a_ss text, a_l int[]",
    )
    db.execute("SET datestyle = German; SET timezone = 'Asia/Tokyo'")
    db.execute("INSERT INTO u VALUES (7, '2020-02-01', 1.50, 0.1, 5.0, '2020-02-01', 'x', '{3}')")
    db.execute("UPDATE u SET a_d = a_d + 1 WHERE id = 7")
    assert collection.documents() == [
        {
            "id": "7",
            "a_s": "2020-02-01",
            "a_d": 2.5,
            "a_f": 0.1,
            "a_i": 5,
            "a_dt": "2020-02-01T00:00:00Z",
            "a_ss": ["x"],
            "a_l": 3,
        }
    ]
    for column, value in {
        "a_i": "1.9",
        "a_f": "16777217",
        "a_d": "0.12345678901234567890",
        "a_l": "'{1,2}'",
    }.items():
        assert db.error(f"INSERT INTO u (id, {column}) VALUES (8, {value})").sqlstate[:2] in (
            "21",
            "22",
        )


def test_values_that_solr_would_change_are_refused(db, collection):
    db.execute("ALTER FOREIGN TABLE t ADD copied text[], ADD unstored text[], ADD _version_ bigint")
    for column, value, sqlstate in [
        ("a_i", "3000000000", "22003"),
        ("a_s", "repeat('é', 16384)", "22001"),
        ("a_dt", "'2020-01-01 00:00:00.0001'", "22008"),
        ("a_dt", "'infinity'", "22008"),
        ("a_ss", "'{}'", "22000"),
        ("a_ss", "'{a,NULL}'", "22000"),
        ("a_ls", "'{{1},{2}}'", "22000"),
        ("a_ls", "'[0:0]={1}'", "22000"),
        ("unstored", "'{b,a}'", "22000"),
        ("unstored", "'{a,a}'", "22000"),
        ("copied", "'{a}'", "428C9"),
        ("score", "1", "428C9"),
        ("solr_query", "'a'", "428C9"),
        ("_version_", "5", "428C9"),
    ]:
        error = db.error(f"INSERT INTO t (id, {column}) VALUES ('1', NULL), ('2', {value})")
        assert (error.sqlstate, f'"{column}"' in error.message_primary) == (sqlstate, True)
    assert db.error("INSERT INTO t (id) VALUES (NULL)").sqlstate == "23502"
    assert db.error("INSERT INTO t (id) VALUES ('')").sqlstate == "22000"
    assert db.error("INSERT INTO t (id) VALUES ('1') ON CONFLICT DO NOTHING").sqlstate == "0A000"
    assert collection.documents() == []


def test_copy_and_partition_routing(db, collection):
    with db.connection.cursor().copy("COPY t (id, a_i) FROM STDIN") as copy:
        for number in range(100):
            copy.write_row((number, number))
    db.execute(
        f"""CREATE TABLE parent ({COLUMNS}) PARTITION BY RANGE (a_i);
            CREATE TABLE local PARTITION OF parent FOR VALUES FROM (1000) TO (2000);
            ALTER TABLE parent ATTACH PARTITION t DEFAULT;
            INSERT INTO parent (id, a_i) VALUES ('x', 500), ('y', 1500)"""
    )
    db.execute("UPDATE parent SET a_l = a_i * 2 WHERE a_i >= 99")
    assert db.column("SELECT a_l FROM parent WHERE a_l > 0 ORDER BY 1") == [198, 1000, 3000]
    assert sorted(db.column("DELETE FROM parent WHERE a_i > 0 RETURNING a_i"))[-3:] == [
        99,
        500,
        1500,
    ]
    assert stored_ids(collection) == ["0"]


def test_update_and_delete(db, collection):
    collection.add(
        {
            "id": str(n),
            "a_i": n,
            "a_s": "old",
            "a_t": f"word{n % 2}",
            "other_s": "kept",
            "from_s": "f",
        }
        for n in range(300)
    )
    assert db.rows(
        "UPDATE t SET a_i = a_i + 1000, a_s = NULL, a_ss = '{\"\"}' WHERE id = '1' RETURNING a_i, a_t"
    ) == [(1001, "word1")]
    assert collection.documents()[1] == {
        "id": "1",
        "a_i": 1001,
        "a_t": "word1",
        "a_ss": [""],
        "other_s": "kept",
        "from_s": "f",
        "copied": ["f"],
    }

    assert (
        db.connection.execute(
            "UPDATE t SET a_s = '' WHERE a_t @@@ 'word0' OR a_i % 100 = 1"
        ).rowcount
        == 153
    )
    assert db.value("SELECT count(*) FROM t WHERE a_s = ''") == 153
    assert db.connection.execute("UPDATE t SET a_s = a_s").rowcount == 300
    assert db.rows("DELETE FROM t WHERE solr_query = 'a_i:1001' RETURNING id, a_i") == [("1", 1001)]
    assert db.error("UPDATE t SET id = 'new' WHERE id = '2'").sqlstate == "428C9"
    assert db.connection.execute("DELETE FROM t WHERE a_i >= 3").rowcount == 297
    assert stored_ids(collection) == ["0", "2"]


@pytest.mark.parametrize("disabled", ["hashjoin", "nestloop"])
def test_a_join_changes_each_document_once(db, collection, disabled):
    collection.add({"id": str(n), "a_i": n} for n in range(20))
    db.execute(
        f"SET enable_{disabled} = off; CREATE TABLE twice AS SELECT g / 2 AS n FROM generate_series(0, 19) g"
    )
    assert (
        db.connection.execute("UPDATE t SET a_l = n FROM twice WHERE id = n::text").rowcount == 10
    )
    assert db.value("SELECT count(*) FROM t WHERE a_l = a_i") == 10
    assert db.connection.execute("DELETE FROM t USING twice WHERE a_i = n").rowcount == 10
    assert len(stored_ids(collection)) == 10


def test_triggers_see_and_change_rows(db, collection):
    db.execute(
        """CREATE TABLE log (entry text);
           CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN
               INSERT INTO log VALUES (concat(TG_OP, OLD.a_i, '>', NEW.a_i));
               IF TG_OP = 'DELETE' THEN RETURN OLD; END IF;
               NEW.a_s = TG_OP; RETURN NEW; END$$;
           CREATE TRIGGER stamp BEFORE INSERT OR UPDATE OR DELETE ON t FOR EACH ROW EXECUTE FUNCTION stamp()"""
    )
    db.execute("INSERT INTO t (id, a_i) VALUES ('1', 1)")
    db.execute("UPDATE t SET a_i = 2")
    assert db.column("DELETE FROM t RETURNING a_s") == ["UPDATE"]
    assert db.column("TABLE log") == ["INSERT>1", "UPDATE1>2", "DELETE2>"]


def test_rollback_leaves_solr_unchanged(db, collection):
    collection.add([{"id": "kept", "a_i": 1}])
    many = "INSERT INTO t (id, a_s) SELECT g, repeat('x', 1000) FROM generate_series(1, 3000) g"
    for statement in (many, "UPDATE t SET a_i = 2", "DELETE FROM t"):
        db.execute(f"BEGIN; {statement}; ROLLBACK")
    db.error("INSERT INTO t (id) SELECT 100 / g FROM generate_series(-50, 0) g")
    assert (
        db.error("BEGIN; INSERT INTO t VALUES ('p'); PREPARE TRANSACTION 'p'").sqlstate == "0A000"
    )
    assert collection.documents() == [{"id": "kept", "a_i": 1}]

    db.execute(
        f"""BEGIN; SAVEPOINT a; {many}; ROLLBACK TO a;
            INSERT INTO t SELECT id || '2' FROM t;
            SAVEPOINT b; INSERT INTO t VALUES ('b'); SAVEPOINT c; {many}; RELEASE c; ROLLBACK TO b;
            SAVEPOINT d; INSERT INTO t VALUES ('d'); RELEASE d;
            SAVEPOINT e; INSERT INTO t VALUES ('e'); ROLLBACK TO e; COMMIT"""
    )
    assert stored_ids(collection) == ["d", "kept", "kept2"]


def test_a_transaction_does_not_miss_its_own_writes(db, collection):
    collection.add([{"id": "1", "a_i": 1}])
    for read in ("SELECT count(*) FROM t", "UPDATE t SET a_i = 5"):
        assert db.error(f"INSERT INTO t VALUES ('2'); {read}").message_hint == "Commit first."
    db.execute(
        "BEGIN; DECLARE c CURSOR FOR SELECT id FROM t; DELETE FROM t; INSERT INTO t VALUES ('1', 'again')"
    )
    assert db.column("FETCH ALL FROM c") == ["1"]
    db.execute("COMMIT")
    db.execute(
        "WITH gone AS (DELETE FROM t RETURNING *) INSERT INTO t SELECT id, a_s || '!' FROM gone"
    )
    assert collection.documents() == [{"id": "1", "a_s": "again!"}]


def test_conflicts_fail_the_commit(db, collection):
    collection.add([{"id": "1", "a_i": 1}])
    db.execute("CREATE TABLE local (n int)")
    for value in ("NULL", "''"):
        error = db.error(f"INSERT INTO local VALUES (1); INSERT INTO t VALUES ('1', {value})")
        assert (error.sqlstate, "1 of the transaction's 1 changes" in error.context) == (
            "23505",
            True,
        )
    assert db.rows("TABLE local") == []

    for number, statement in enumerate(("UPDATE t SET a_i = 0", "DELETE FROM t")):
        db.execute(f"BEGIN; {statement}")
        collection.add([{"id": "1", "a_i": number + 5}])
        assert db.error("COMMIT").sqlstate == "40001"
        assert collection.documents() == [{"id": "1", "a_i": number + 5}]

    db.execute("BEGIN; UPDATE t SET a_i = 0")
    collection.clear()
    assert db.error("COMMIT").sqlstate == "40001"
    assert collection.documents() == []


def test_changes_that_would_lose_data_are_refused(db, shared):
    with shared.solr.temporary() as collection:
        collection.declare(db, "t", "id text, a_i int")
        collection.add([{"id": "parent", "a_i": 1, "parts": [{"id": "child", "a_i": 2}]}])
        assert "nested" in db.error("DELETE FROM t WHERE id = 'child'").message_detail
        db.execute("UPDATE t SET a_i = 3 WHERE id = 'parent'")
        assert db.rows("SELECT * FROM t ORDER BY id") == [("child", 2), ("parent", 3)]

        collection.define(
            "add-dynamic-field", {"name": "*_gone", "type": "text_general", "stored": False}
        )
        collection.add([{"id": "1", "words_gone": "only in the index"}])
        assert "words_gone" in db.error("UPDATE t SET a_i = 3").message_detail
        db.execute("ALTER FOREIGN TABLE t OPTIONS (updatable 'false')")
        assert db.error("DELETE FROM t").sqlstate == "55000"


@pytest.mark.parametrize("keeps_root", [True, False])
def test_update_does_not_erase_children_without_a_path(db, shared, keeps_root):
    with shared.solr.temporary() as collection:
        root = {"name": "_root_", "type": "string", "stored": False, "docValues": keeps_root}
        collection.define("replace-field", root)
        collection.declare(db, "t", "id text, a_i int")
        parent = 'p, "\\n'
        collection.add([{"id": parent, "_childDocuments_": [{"id": "child"}]}, {"id": "single"}])
        assert parent in db.error("UPDATE t SET a_i = 1 WHERE id = %s", [parent]).message_detail
        assert "nested" in db.error("UPDATE t SET a_i = 1").message_detail
        db.execute("UPDATE t SET a_i = 1 WHERE id = 'single'")
        assert collection.documents() == [
            {"id": "child"},
            {"id": parent},
            {"id": "single", "a_i": 1},
        ]


def test_vectors_and_trie_arrays_are_kept_or_refused(db, shared):
    with shared.solr.temporary() as collection:
        vector = {"class": "solr.DenseVectorField", "vectorDimension": 2}
        collection.define(
            "add-field-type",
            {"name": "floats"} | vector,
            {"name": "bytes", "vectorEncoding": "BYTE"} | vector,
            {"name": "trie", "class": "solr.TrieIntField", "multiValued": True, "docValues": True},
        )
        collection.define(
            "add-field",
            {"name": "f", "type": "floats"},
            {"name": "b", "type": "bytes"},
            {"name": "i", "type": "trie", "stored": False},
        )
        collection.mount(db)
        db.execute("INSERT INTO t (id, f, b, i) VALUES ('1', '{1.5,2}', '{-128,127}', '{1,2}')")
        for column, value in [
            ("f", "1,2,3"),
            ("f", "NaN,1"),
            ("b", "1.5,2"),
            ("b", "128,1"),
            ("i", "1,1"),
        ]:
            error = db.error(
                f"INSERT INTO t (id, {column}) VALUES ('2', NULL), ('3', '{{{value}}}')"
            )
            assert error.sqlstate.startswith("22")
        assert stored_ids(collection) == ["1"]
        assert db.rows("SELECT f, b, i FROM t") == [([1.5, 2], [-128, 127], [1, 2])]


def test_domains_are_their_base_types(db, collection):
    db.execute(
        """SET timezone = 'Asia/Tokyo'; CREATE DOMAIN moment AS timestamptz;
           CREATE DOMAIN tags AS text[] CHECK (cardinality(VALUE) < 3)"""
    )
    collection.declare(db, "d", "id text, a_dt moment, a_ss tags")
    db.execute("INSERT INTO d VALUES ('1', '2020-01-01 09:00', '{a,b}')")
    assert collection.documents() == [
        {"id": "1", "a_dt": "2020-01-01T00:00:00Z", "a_ss": ["a", "b"]}
    ]
    assert db.rows("SELECT a_dt::text, a_ss::text FROM d") == [("2020-01-01 09:00:00+09", "{a,b}")]
    collection.add([{"id": "2", "a_ss": ["a", "b", "c"]}])
    assert db.error("TABLE d").sqlstate == "23514"


def test_a_commit_shows_its_progress(db, collection):
    watcher = db.connect()
    seen = []

    def look(reply):
        seen.extend(
            watcher.rows(
                """SELECT command, phase, tuples_processed, 1.0 * bytes_processed / bytes_total
                   FROM hivefed_progress WHERE pid = %s AND relid IS NULL""",
                [db.pid],
            )
        )
        return reply

    with Proxy(collection.solr.port) as proxy:
        url = f"http://127.0.0.1:{proxy.port}/solr"
        db.execute("ALTER SERVER solr OPTIONS (SET url %s)", [url])
        db.execute("BEGIN; INSERT INTO t (id) SELECT generate_series(1, 300)")
        proxy.rewrite = look
        db.execute("COMMIT")
    assert {row[:3] for row in seen} == {("write", "sending", 300)}
    assert any(0.1 < (row[3] or 0) < 0.9 for row in seen)
