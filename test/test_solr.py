"""Solr tables: import, types, searches, facet tables and the ways of scanning."""

import subprocess
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from harness import PROJECT
from harness.solr import java

CLIENT = PROJECT / "test/services/solr/Client.java"
ARTICLES = [
    {"id": "1", "title_t": "List of solar eclipses", "kind_s": "list", "n_i": 10, "tags_txt": ["sun", "the moon"], "day_dt": "2001-05-01T00:00:00Z"},
    {"id": "2", "title_t": "Solar list of nations", "kind_s": "list", "n_i": 20, "day_dt": "2001-06-01T00:00:00Z"},
    {"id": "3", "title_t": "Apple pie", "kind_s": "food", "n_i": 30, "day_dt": "2003-01-01T00:00:00Z"},
    {"id": "4", "title_t": "Solar solar solar", "kind_s": "a b", "secret_x": "hidden words"},
    {"id": "5", "n_i": 50},
]  # fmt: skip
WIKI = """id int, title text OPTIONS (column_name 'title_t'), kind_s text, n_i int, tags_txt text[],
    solr_query text, score real"""


@pytest.fixture(scope="module", params=["cloud", "standalone"])
def server(request, solr):
    return solr(request.param)


@pytest.fixture(scope="module")
def articles(server):
    with server.temporary() as collection:
        collection.define(
            "add-field", {"name": "secret_x", "type": "text_general", "stored": False}
        )
        collection.add(ARTICLES)
        yield collection


@pytest.fixture
def wiki(db, articles):
    articles.declare(db, "wiki", WIKI)
    return db


@pytest.fixture
def collection(server):
    with server.temporary() as made:
        yield made


def ids(db, condition, parameters=None):
    return db.column(f"SELECT id FROM wiki WHERE {condition} ORDER BY id", parameters)


def test_import_reads_what_solrj_wrote(db, collection):
    collection.define(
        "add-field", {"name": "a_bin", "type": "binary"}, {"name": "Unused", "type": "pint"}
    )
    subprocess.check_call(java(CLIENT, collection.url, "write"))
    collection.mount(db)
    outcome = db.compare("SELECT * FROM t")
    row = dict(zip(outcome.columns, db.rows("SELECT * FROM t")[0]))
    assert row == {
        ("id", "text"): "java",
        ("Unused", "integer"): None,
        ("a_b", "boolean"): True,
        ("a_bin", "bytea"): b"\x00\xff",
        ("a_d", "double precision"): 5e-324,
        ("a_dt", "timestamp(3) with time zone"): datetime(1969, 12, 31, 23, 59, 59, 999000, UTC),
        ("a_f", "real"): 0.1,
        ("a_i", "integer"): -(2**31),
        ("a_l", "bigint"): 9007199254740993,
        ("a_ls", "bigint[]"): [2, -1],
        ("a_s", "text"): "café \U0001f600",
        ("a_ss", "text[]"): ["b", "a", "b"],
        ("a_t", "text"): "Apple pie",
        ("solr_query", "text"): None,
        ("score", "real"): None,
    }
    assert db.value("SELECT sum(a_l) FROM t") == 9007199254740993


def test_import_finds_the_fields_of_every_shard_and_odd_names(db, collection):
    names = [f"only{n}_i" for n in range(8)] + ["1x_i", "my-field_i", "OR", "a.b_i", "LOUD_I_i"]
    collection.define("add-field", {"name": "OR", "type": "pint"})
    collection.add({"id": name, name: number} for number, name in enumerate(names))
    collection.mount(db)
    for number, name in enumerate(names):
        column = '"' + (name if name != "OR" else "or") + '"'
        listed = f"{column} IN ({number}, 91, 92, 93, 94)"
        assert db.rows(f"SELECT id, {column} FROM t WHERE {column} >= 0 AND {listed}") == [
            (name, number)
        ]
        assert db.value(f"SELECT max({column}) FROM t") == number
    assert (
        "collections"
        in db.error("IMPORT FOREIGN SCHEMA x FROM SERVER solr INTO public").message_hint
    )


def test_declared_types_convert_or_refuse_value_by_value(db, collection):
    collection.add(
        [
            {
                "id": "007",
                "a_s": "1.50",
                "a_l": 7,
                "a_f": 0.1,
                "a_ss": ["2020-01-02"],
                "a_t": '{"a": 1}',
            },
            {"id": "x", "a_s": "long  ", "a_l": 2**31, "a_ss": ["a", "b"], "a_t": "nul\0"},
        ]
    )
    columns = "id int, a_s numeric, a_l int, a_f float8, a_ss date, a_t jsonb"
    extra = {"key text": "id", "short varchar(4)": "a_s", "one bigint[]": "a_l", "raw text": "a_t"}
    collection.declare(
        db, "t", columns + "".join(f", {c} OPTIONS (column_name '{f}')" for c, f in extra.items())
    )
    assert db.rows(
        "SELECT id, a_s, a_l, a_f, a_ss::text, a_t, short, one FROM t WHERE key = '007'"
    ) == [(7, Decimal("1.50"), 7, 0.1, "2020-01-02", {"a": 1}, "1.50", [7])]
    assert db.column("SELECT key FROM t WHERE id = 7") == ["007"]
    for column, sqlstate in {
        "id": "22P02",
        "a_l": "22003",
        "a_ss": "21000",
        "short": "22001",
        "raw": "22021",
    }.items():
        error = db.error(f"SELECT {column} FROM t")
        assert (error.sqlstate, "Solr field" in error.context) == (sqlstate, True)


def test_other_encodings(make_db, collection):
    collection.add([{"id": "1", "a_s": "café"}, {"id": "2", "a_s": "\u3000"}])
    db = make_db(encoding="LATIN1", locale="C")
    collection.declare(db, "t", "id text, a_s text")
    db.execute("INSERT INTO t VALUES ('3', 'naïve')")
    assert db.column("SELECT a_s FROM t WHERE a_s = 'café' OR a_s LIKE 'naï%' ORDER BY 1") == [
        "café",
        "naïve",
    ]
    assert db.error("SELECT a_s FROM t").sqlstate == "22P05"
    collection.declare(db, "q", "id text", qs="q=%E3%81%82:1")
    assert "undefined field" in db.error("TABLE q").message_detail


def test_mistakes_in_a_definition_are_named(db, articles):
    articles.declare(db, "t", "id text, secret_x text")
    assert "not stored" in db.error("SELECT * FROM t").message_detail
    assert db.column("SELECT id FROM t WHERE secret_x @@@ 'hidden'") == ["4"]
    db.execute('ALTER FOREIGN TABLE t ADD "ID" text')
    error = db.error("SELECT id FROM t")
    assert (error.sqlstate, "'id'" in error.message_hint) == ("HV005", True)
    db.execute("CREATE FOREIGN TABLE nowhere (id text) SERVER solr")
    error = db.error("TABLE nowhere")
    assert (error.sqlstate, '"nowhere"' in error.context) == ("HV00R", True)


def test_a_changed_schema_is_noticed(db, collection):
    collection.define("add-field", {"name": "v", "type": "string"})
    collection.declare(db, "t", "id text, v text")
    db.execute("PREPARE q AS SELECT id FROM t WHERE v = 'apple'; EXECUTE q")
    collection.define("replace-field", {"name": "v", "type": "text_general", "multiValued": False})
    collection.add([{"id": "1", "v": "Apple pie"}])
    assert "has changed" in db.error("EXECUTE q").message_primary
    assert db.rows("EXECUTE q") == []


def test_solr_query_from_a_constant_a_parameter_and_a_join(wiki):
    assert ids(wiki, "solr_query = 'title_t:natio*'") == [2]
    assert ids(wiki, "'title_t:solar' = solr_query AND n_i > 10") == [2]
    assert ids(wiki, "solr_query = (SELECT 'kind_s:food')") == [3]
    assert ids(wiki, "solr_query = (SELECT NULL::text)") == []
    assert wiki.rows(
        "SELECT solr_query, count(*) FROM wiki WHERE solr_query = 'title_t:solar' GROUP BY 1"
    ) == [("title_t:solar", 3)]
    assert wiki.value("SELECT count(*) FROM wiki WHERE solr_query = 'title_t:solar'") == 3

    wiki.execute(
        "SET plan_cache_mode = force_generic_plan; PREPARE q(text) AS SELECT id FROM wiki WHERE solr_query = $1"
    )
    assert [wiki.column(f"EXECUTE q('n_i:{n}')") for n in (10, 50)] == [[1], [5]]

    wiki.execute(
        "CREATE TABLE terms AS SELECT unnest(ARRAY['title_t:list', 'n_i:30', 'n_i:0', NULL]) q"
    )
    expected = [("n_i:30", 3), ("title_t:list", 1), ("title_t:list", 2)]
    for pushdown in ("on", "off"):
        wiki.execute(f"SET hivefed.pushdown = {pushdown}")
        assert (
            wiki.rows("SELECT q, id FROM wiki JOIN terms ON solr_query = q ORDER BY 1, 2")
            == expected
        )
        assert wiki.value("SELECT count(*) FROM terms LEFT JOIN wiki ON solr_query = q") == 5
        assert ids(wiki, "solr_query IN (SELECT q FROM terms)") == [1, 2, 3]
    both = "(TABLE wiki UNION ALL TABLE wiki) w"
    assert wiki.value(f"SELECT count(*) FROM {both} JOIN terms ON solr_query = q") == 6


@pytest.mark.parametrize(
    "query",
    [
        "SELECT id FROM wiki WHERE solr_query = 'a' OR id = 1",
        "SELECT id FROM wiki WHERE NOT solr_query = 'a'",
        "SELECT count(*) FROM wiki WHERE lower(solr_query) = 'a'",
        "SELECT id FROM wiki WHERE solr_query IN ('a', 'b')",
        "SELECT id FROM wiki WHERE solr_query = kind_s",
        "SELECT id FROM wiki WHERE solr_query = random()::text",
        "SELECT id FROM wiki WHERE solr_query = 'a' AND (solr_query = 'b' OR id = 1)",
        "SELECT id, q FROM wiki LEFT JOIN unnest('{a,b}'::text[]) q ON solr_query = q",
        "SELECT id FROM wiki JOIN unnest('{a,b}'::text[]) q ON solr_query LIKE q",
        "SELECT id FROM (SELECT * FROM wiki LIMIT 3) w WHERE solr_query = 'a'",
        "WITH w AS MATERIALIZED (TABLE wiki) SELECT id FROM w WHERE solr_query = 'a'",
        "WITH w AS (TABLE wiki) SELECT id FROM w WHERE solr_query = 'a' UNION SELECT id FROM w",
        "WITH w AS MATERIALIZED (TABLE wiki) SELECT (SELECT count(*) FROM w WHERE solr_query = 'a')",
        "SELECT count(*) FILTER (WHERE solr_query = 'a') FROM wiki",
        "SELECT solr_query IN ('a', 'b') FROM (TABLE wiki LIMIT 3) w",
        "SELECT id FROM (TABLE wiki UNION TABLE wiki LIMIT 3) w WHERE solr_query = 'a'",
        "CREATE VIEW v AS TABLE wiki; SELECT id FROM (TABLE v LIMIT 3) w WHERE solr_query = 'a'",
        """SELECT id FROM (SELECT * FROM wiki WHERE n_i < 20 UNION ALL SELECT * FROM wiki WHERE n_i > 20) w
           JOIN unnest('{a,b}'::text[]) q ON solr_query = q""",
        """CREATE TABLE parent (solr_query text); ALTER TABLE wiki INHERIT parent;
           SELECT FROM (TABLE parent LIMIT 3) w WHERE solr_query = 'a'""",
    ],
)
def test_solr_query_that_cannot_be_sent(wiki, query):
    error = wiki.error(query)
    assert (error.sqlstate, "solr_query" in error.message_primary) == ("0A000", True)


def test_solr_query_beside_a_scan_without_it(wiki):
    wiki.execute("CREATE VIEW v AS TABLE wiki; CREATE VIEW b WITH (security_barrier) AS TABLE wiki")
    for query in [
        "WITH w AS MATERIALIZED (TABLE wiki) SELECT id FROM w JOIN v USING (id) WHERE v.solr_query = 'n_i:30'",
        "SELECT id FROM b JOIN b other USING (id) WHERE b.solr_query = 'n_i:30'",
        "SELECT id FROM (TABLE wiki LIMIT 9) w WHERE id IN (SELECT id FROM v WHERE solr_query = 'n_i:30')",
        "SELECT id FROM (TABLE wiki UNION TABLE wiki) w WHERE solr_query = 'n_i:30'",
        "SELECT 3 + count(solr_query) FROM wiki",
    ]:
        assert wiki.column(query) == [3], query


def test_a_search_never_finds_a_document_without_the_field(wiki):
    for words in ("-solar", "NOT solar"):
        assert ids(wiki, "title @@@ %s", [words]) == [3]
        assert ids(wiki, "NOT title @@@ %s", [words]) == [1, 2, 4, 5]
    assert ids(wiki, "title @@@ '*:*'") == [1, 2, 3, 4]


def test_a_bad_query_gives_solrs_message(wiki):
    assert (
        "undefined field nope"
        in wiki.error("SELECT id FROM wiki WHERE solr_query = 'nope:1'").message_detail
    )


@pytest.mark.parametrize("pushdown", ["on", "off"])
def test_the_search_operator_stands_anywhere_in_where(wiki, pushdown):
    wiki.execute(f"SET hivefed.pushdown = {pushdown}")
    for condition, expected in {
        "title = 'apple'": [],
        "title @@@ 'apple'": [3],
        "title @@@ '\"List of solar\"'": [1],
        "title @@@ 'list solar'": [1, 2],
        "title @@@ 'apple OR natio*'": [2, 3],
        "title @@@ 'solar -list'": [4],
        "tags_txt @@@ 'moon'": [1],
        "NOT title @@@ 'solar'": [3, 5],
        "title @@@ 'apple' OR n_i = 50": [3, 5],
        "title @@@ 'apple' OR upper(kind_s) = 'A B'": [3, 4],
        "(title @@@ 'list') <> (title @@@ 'solar')": [4],
        "CASE WHEN title @@@ 'list' THEN n_i > 10 ELSE n_i = 50 END": [2, 5],
        "title @@@ (SELECT 'pie') OR title @@@ (SELECT 'nations') OR wiki::text LIKE '(5,%'": [
            2,
            3,
            5,
        ],
        "title @@@ 'solar' AND (n_i > ALL (SELECT id * 9) OR tableoid = 0 OR title @@@ 'zz')": [
            1,
            2,
        ],
        "title @@@ (SELECT 'pie') OR title @@@ 'search 1' OR upper(kind_s) = 'A B'": [3, 4],
        "title @@@ NULL::text OR NOT title @@@ NULL::text": [],
    }.items():
        assert ids(wiki, condition) == expected, condition

    words = "unnest('{apple,nations,none}'::text[]) w"
    assert wiki.rows(f"SELECT w, id FROM {words} JOIN wiki ON title @@@ w ORDER BY 1") == [
        ("apple", 3),
        ("nations", 2),
    ]
    assert (
        wiki.value(
            f"SELECT count(*) FROM {words}, wiki WHERE title @@@ w OR upper(w) = 'NONE' OR id = 5"
        )
        == 9
    )


def test_searched_words_stay_words(wiki):
    for words in [
        "",
        " ",
        "!!!",
        "kind_s:food",
        "{!lucene}kind_s:food",
        '_query_:"id:3"',
        "${y:apple}",
        "(",
        "a\\",
        "} id:3",
    ]:
        assert ids(wiki, "title @@@ %s", [words]) == [], words
        assert ids(wiki, "n_i = 50 AND NOT title @@@ %s", [words]) == [5], words


def test_a_search_that_cannot_be_sent(wiki):
    for query in [
        "SELECT 'a'::text @@@ 'a'",
        "SELECT id FROM wiki WHERE lower(title) @@@ 'apple'",
        "SELECT id FROM wiki WHERE title @@@ kind_s",
        "SELECT title @@@ 'apple' FROM wiki",
    ]:
        assert wiki.error(query).sqlstate == "0A000"


def test_order_by_score(wiki, articles):
    expected = articles.search(q="title_t:solar", fl="id,score")["response"]["docs"]
    for condition in ("solr_query = 'title_t:solar'", "title @@@ 'solar'"):
        query = f"SELECT id, score FROM wiki WHERE {condition} ORDER BY score DESC LIMIT 2"
        assert [score for _, score in wiki.rows(query)] == [each["score"] for each in expected[:2]]
        assert wiki.rows(query)[0][0] == int(expected[0]["id"])
        assert "sort=score desc" in wiki.plan(query)["Solr Request"]
        assert ids(wiki, f"{condition} AND score > {expected[1]['score']} + 0.001") == [
            int(expected[0]["id"])
        ]
    assert wiki.column("SELECT DISTINCT score FROM wiki") == [None]


def test_fixed_parameters(db, articles):
    articles.declare(
        db,
        "wiki",
        WIKI,
        qs="q=solar+list&defType=edismax&qf=title_t&mm=1&fq=n_i%3A%5B1+TO+*%5D&wt=xml",
    )
    assert ids(db, "true") == [1, 2]
    assert ids(db, "solr_query = 'nations apple'") == [2]
    assert ids(db, "n_i < 20 AND title @@@ 'eclipses'") == [1]
    assert db.rows("SELECT kind_s, count(*) FROM wiki GROUP BY 1") == [("list", 2)]
    for qs in ("fq={!collapse field=kind_s}", "q=%7B!knn+f=v}[1]", "fq={!f=v type=knn}[1]"):
        assert (
            "collapse or knn"
            in db.error("ALTER FOREIGN TABLE wiki OPTIONS (SET qs %s)", [qs]).message_hint
        )
    for qs in ("rows=5", "shards=elsewhere", "json.facet={}", "title", "q=100%", "q=%ff", "q=%00"):
        assert db.error("ALTER FOREIGN TABLE wiki OPTIONS (SET qs %s)", [qs]).sqlstate == "HV024"


def test_facet_tables(db, articles):
    years = "facet.range=day_dt&facet.range.start=2001-01-01T00:00:00Z&facet.range.end=2004-01-01T00:00:00Z&facet.range.gap=%2B1YEAR"
    articles.declare(
        db,
        "years",
        "year date, n int, solr_query text",
        qs=f"q=*:*&rows=0&facet=true&{years}",
        facet_mapping="ranges",
    )
    articles.declare(
        db,
        "kinds",
        "value text, count bigint",
        qs="facet.field=kind_s&facet.missing=true&fq=n_i:*",
        facet_mapping="fields",
    )
    articles.declare(
        db,
        "sizes",
        "value text, count int",
        qs="facet.query=n_i:[20 TO *]&facet.query=n_i:0",
        facet_mapping="queries",
    )
    assert db.rows("SELECT year::text, n FROM years") == [
        ("2001-01-01", 2),
        ("2002-01-01", 0),
        ("2003-01-01", 1),
    ]
    assert db.column("SELECT n FROM years WHERE solr_query = 'kind_s:food'") == [0, 0, 1]
    assert db.rows("TABLE kinds") == [("a b", 0), ("food", 1), ("list", 2), (None, 1)]
    assert db.rows("TABLE sizes") == [("n_i:[20 TO *]", 3), ("n_i:0", 0)]
    db.compare("SELECT count(*), sum(count) FROM kinds WHERE value <> 'food' AND count >= 0")

    db.execute("ALTER FOREIGN TABLE kinds OPTIONS (SET facet_mapping 'ranges')")
    assert "facet.range" in db.error("TABLE kinds").message_primary
    db.execute("ALTER FOREIGN TABLE sizes ADD third int")
    assert "two columns" in db.error("TABLE sizes").message_detail
    assert db.error("DELETE FROM years").sqlstate == "0A000"


def test_all_of_100000_groups(db, collection):
    collection.add({"id": str(n), "g_s": f"g{n}" if n else None} for n in range(100001))
    collection.declare(db, "t", "id text, g_s text")
    collection.declare(
        db, "f", "value text, count int", qs="facet.field=g_s", facet_mapping="fields"
    )
    db.execute("SET work_mem = '64kB'")
    groups = "SELECT g_s, count(*) FROM t GROUP BY 1"
    assert dict(db.rows(groups)) == {f"g{n}" if n else None: 1 for n in range(100001)}
    assert db.plan(groups, analyze=True)["Buckets Read"] == 100001
    assert db.value("SELECT count(*) FROM f") == 100000
    collection.declare(db, "wide", "id text, g_s text, a_i int, b_l bigint")
    plan = db.plan("TABLE wide", analyze=True)
    assert (plan["Actual Rows"], plan["Exports"] > 0) == (100001, True)
    assert len(db.rows(f"{groups} LIMIT 3")) == 3
    assert db.value("SELECT count(*) FROM (SELECT id, g_s FROM t GROUP BY 1, 2) g") == 100001
    db.execute("ANALYZE t")
    assert db.value("SELECT reltuples FROM pg_class WHERE relname = 't'") == 100001


WAYS = {
    "select": ("id, s_s, t_t", 500000, {"Exports": False, "Pages": False}),
    "export": ("id, s_s, l_l, f_f, d_d, b_b, w_dt, i_i", 100, {"Exports": True, "Pages": False}),
    "pages": ("id, t_t, m_ss", 100, {"Exports": False, "Pages": True}),
}


def numbered(n):
    if n % 5 == 0:
        return {"id": str(n)}
    return {
        **{
            "id": str(n),
            "s_s": f"é{n}" * (n % 3),
            "t_t": f"text {n} " * 50,
            "m_ss": ["b", "a", "b"],
        },
        **{"l_l": -(2**55) * (n % 3), "f_f": n / 8 - 1, "d_d": ["NaN", "-0.0", n][n % 3]},
        **{"b_b": n % 2 == 0, "w_dt": f"1969-01-01T00:00:00.{n % 1000:03}Z", "i_i": n % 4 - 1},
    }


@pytest.fixture(scope="module")
def many(server):
    with server.temporary() as collection:
        collection.configure("set-user-property", {"update.autoCreateFields": "false"})
        collection.add(map(numbered, range(3001)))
        yield collection


@pytest.mark.parametrize("way", WAYS)
def test_each_way_gives_every_id_once_while_documents_change(db, many, way):
    columns, fetch_size, counted = WAYS[way]
    many.mount(db)
    expected = sorted(db.column(f"SELECT ROW({columns})::text FROM t"))
    assert len(expected) == 3001
    db.execute(f"ALTER FOREIGN TABLE t OPTIONS (fetch_size '{fetch_size}')")
    plan = db.plan(f"SELECT {columns} FROM t", analyze=True)
    assert {name: plan[name] > 0 for name in counted} == counted

    db.execute(f"BEGIN; DECLARE c CURSOR FOR SELECT ROW({columns})::text FROM t")
    rows = db.column("FETCH 150 FROM c")
    for step in range(3):
        many.add(map(numbered, range(step, 3001, 3)))
        rows += db.column("FETCH 700 FROM c")
    assert sorted(rows + db.column("FETCH ALL FROM c")) == expected
    db.execute("COMMIT")


def test_scans_interleave_and_stop_early(db, many):
    many.mount(db)
    db.execute("SET enable_hashjoin = off; SET enable_mergejoin = off; SET enable_material = off")
    db.compare(
        "SELECT a.id, b.t_t FROM t a JOIN t b ON b.id = a.id || '1' WHERE a.i_i = 1 AND a.f_f < 40"
    )
    assert (
        db.column(
            "SELECT (SELECT length(t_t) > 0 FROM t WHERE length(t_t) > g LIMIT 1) FROM generate_series(1, 20) g"
        )
        == [True] * 20
    )
    assert db.value("SELECT count(*) FROM t WHERE random() < 2") == 3001


def test_an_export_does_not_escape_the_handlers_filter(db, collection):
    collection.add({"id": str(n), "n_i": n} for n in range(400))
    handler = {
        "name": "/select",
        "class": "solr.SearchHandler",
        "appends": {"fq": "n_i:[0 TO 299]"},
    }
    collection.configure(
        "update-requesthandler", handler | {"defaults": {"defType": "dismax", "q.op": "AND"}}
    )
    collection.declare(db, "t", "n_i int", fetch_size=10)
    assert sorted(db.column("TABLE t")) == list(range(300))
    assert sorted(db.column("SELECT n_i FROM t WHERE n_i IN (1, 2, 350)")) == [1, 2]


def test_a_handlers_default_filter_and_page_size_lose_no_rows(db, collection):
    collection.add({"id": str(n), "n_i": n} for n in range(20))
    handler = {"name": "/select", "class": "solr.SearchHandler"}
    collection.configure("update-requesthandler", handler | {"defaults": {"fq": "n_i:1"}})
    collection.declare(db, "t", "n_i int, a_t text", fetch_size=3)
    assert db.value("SELECT count(*) FROM t") == 20
    assert db.column("SELECT n_i FROM t WHERE n_i = 2") == [2]
    collection.configure("update-requesthandler", handler | {"invariants": {"rows": 2}})
    assert sorted(db.rows("TABLE t")) == [(n, None) for n in range(20)]


def test_fields_that_only_doc_values_hold(db, collection):
    hidden = {"type": "string", "stored": False, "useDocValuesAsStored": False}
    collection.define(
        "add-field",
        {"name": "first-name"} | hidden,
        {"name": "2nd"} | hidden,
        {"name": "a_bin", "type": "binary", "docValues": True},
    )
    collection.add(
        {"id": str(n), "first-name": "Ann", "2nd": "b", "a_bin": "AAE="} for n in range(9)
    )
    collection.mount(db)
    db.execute("ALTER FOREIGN TABLE t OPTIONS (fetch_size '2')")
    assert db.column('SELECT "first-name" FROM t') == ["Ann"] * 9
    assert db.column("SELECT a_bin FROM t") == [b"\0\1"] * 9
    db.execute('ALTER FOREIGN TABLE t ADD "2nd" text')
    assert "useDocValuesAsStored" in db.error('SELECT "2nd" FROM t').message_detail
