"""Queries on several Hive tables go to the engine whole, and give what they give on heap copies."""

import pytest

from harness.database import plan_nodes
from samples import samples

# The tables t, t_orc and t_text are in one metastore, and "old" has the same ones in another.
LOCAL = """CREATE FUNCTION opaque(anyelement) RETURNS anyelement IMMUTABLE LANGUAGE plpgsql
           AS 'BEGIN RETURN $1; END'"""


@pytest.fixture(scope="module")
def db(module_db, hive):
    samples(hive).mount(module_db)
    other = hive["2.3"].database(
        """CREATE TABLE labels (id int, label string) STORED AS ORC;
           INSERT INTO labels VALUES (1, 'one'), (2, 'two'), (2, 'deux'), (NULL, 'none');"""
    )
    other.mount(module_db, server="old")
    module_db.execute(LOCAL)
    return module_db


def node_types(db, query):
    return [node["Node Type"] for node in plan_nodes(db.plan(query))]


def assert_whole(db, queries, ordered=False):
    outcomes = db.compare_all(queries, ordered)
    assert [
        q for q, outcome in zip(queries, outcomes) if outcome.sqlstate or not outcome.rows
    ] == []
    plans = {query: db.plan(query) for query in queries}
    assert {
        query: db.explain(query)
        for query, plan in plans.items()
        if plan["Node Type"] != "Foreign Scan" or "Filter" in plan or "Plans" in plan
    } == {}


def test_joins(db):
    pairs = "SELECT a.id, b.id, b.c FROM (SELECT * FROM t WHERE id < 40) a"
    queries = [
        f"{pairs} {kind} JOIN t_orc b ON a.i4 = b.id AND b.id < 9"
        for kind in ("", "LEFT", "RIGHT", "FULL")
    ]
    queries += [
        "SELECT * FROM t JOIN labels USING (id)",
        "SELECT id, label FROM (SELECT id FROM t WHERE id IN (2, 3)) s NATURAL FULL JOIN labels",
        "SELECT a.label, b.label FROM labels a CROSS JOIN labels b",
        "SELECT count(*) FROM t a JOIN t_orc b ON a.price < b.rate AND a.s = b.v",
        "SELECT count(*) FROM t a JOIN t_text b ON a.f8 = b.f4 AND a.d = b.ts",
        "SELECT count(*) FROM t a JOIN t_text b ON a.c = b.v AND a.i2 IS NOT DISTINCT FROM b.i8",
        "SELECT l.id, x, y FROM labels l LEFT JOIN (SELECT 1 AS x, id AS y FROM nothing) s ON true",
        "SELECT l.id, s.* FROM labels l LEFT JOIN LATERAL"
        " (SELECT id FROM t WHERE i4 = l.id ORDER BY id LIMIT 2) s ON true",
        "SELECT count(*) FROM t a, t_orc b, (VALUES (1, 1.5), (2, 2)) v(k, n)"
        " WHERE a.id = b.id AND a.i4 = k AND b.price < n",
    ]
    assert_whole(db, queries)


def test_subqueries(db):
    conditions = [
        "id IN (SELECT id FROM labels)",
        "id NOT IN (SELECT id FROM labels WHERE id IS NOT NULL)",
        "(id NOT IN (SELECT id FROM labels)) IS NULL",
        "(i4, b) IN (SELECT id, id = 1 FROM labels)",
        "price > ALL (SELECT rate FROM t_orc WHERE rate IS NOT NULL)",
        "price <= ANY (SELECT avg(rate) FROM t_orc GROUP BY b)",
        "EXISTS (SELECT FROM labels WHERE labels.id = t.i4)",
        "NOT EXISTS (SELECT FROM labels WHERE labels.id = t.i4 AND label <> t.s)",
        "b OR EXISTS (SELECT FROM labels WHERE labels.id > t.i2)",
        "price < (SELECT 0.2 * avg(price) FROM t_orc o WHERE o.s = t.s)",
        "0 = (SELECT count(*) FROM labels WHERE labels.id = t.i4)",
    ]
    queries = [f"SELECT id FROM t WHERE {condition}" for condition in conditions]
    queries += [
        "SELECT id, (SELECT max(label) FROM labels WHERE labels.id = t.i4) FROM t",
        "SELECT i4, (SELECT count(*) FROM labels WHERE id = i4) FROM t GROUP BY i4",
        "SELECT s FROM t GROUP BY s HAVING count(*) > (SELECT count(*) * 9 FROM labels)",
        "SELECT max(n), avg(n) FROM (SELECT count(*) AS n FROM t GROUP BY s) s",
    ]
    assert_whole(db, queries)
    (outcome,) = db.compare_all(["SELECT id FROM t WHERE id = (SELECT id FROM labels)"])
    assert outcome.sqlstate == "21000"


def test_with_queries(db):
    queries = [
        "WITH a AS (SELECT i4, sum(price) p FROM t GROUP BY 1) SELECT * FROM a x, a y WHERE x.p < y.p",
        "WITH a AS (TABLE labels), b AS (SELECT id + 1 AS id FROM a) SELECT * FROM a JOIN b USING (id)",
        "WITH a AS MATERIALIZED (TABLE labels) SELECT id FROM t WHERE id IN (SELECT id FROM a)",
        "WITH a AS (SELECT 1 / 0) SELECT id FROM t JOIN labels USING (id)",
        "WITH a AS (TABLE labels) SELECT * FROM a,"
        " (WITH a AS (SELECT max(id) AS m FROM a) SELECT x.m FROM a x, a y) s",
        # Whichever rows it has, both references see the same.
        "WITH a AS (SELECT id FROM t LIMIT 300) SELECT count(*) FROM a JOIN a b USING (id)",
    ]
    assert_whole(db, queries)
    recursive = """WITH RECURSIVE r AS (SELECT id FROM t JOIN labels USING (id)
                   UNION SELECT id + 1 FROM r WHERE id < 5) TABLE r"""
    outside = """WITH w AS MATERIALIZED (SELECT generate_series(1, 2) AS k) SELECT * FROM w,
                 (SELECT count(*) FROM t JOIN labels USING (id)
                  WHERE EXISTS (SELECT FROM w WHERE k = id)) s"""
    assert sorted(db.compare(outside).rows) == [("1", "3"), ("2", "3")]
    assert len(db.compare(recursive).rows) == 5
    assert len(db.foreign_scans(recursive)) == 1


def test_set_operations(db):
    operations = [
        f"{name}{all}" for name in ("UNION", "INTERSECT", "EXCEPT") for all in ("", " ALL")
    ]
    queries = [
        f"SELECT i2, s, price FROM t {operation} SELECT i8, v, price FROM t_orc WHERE id < 400"
        for operation in operations
    ]
    queries += [
        "SELECT price FROM t UNION ALL SELECT rate FROM t_orc UNION ALL SELECT id FROM labels",
        "SELECT sum(x), max(x) FROM (SELECT price FROM t UNION ALL SELECT rate / 3 FROM t) s(x)",
        "(SELECT i4 FROM t UNION SELECT id FROM labels) EXCEPT (SELECT id FROM t ORDER BY 1 LIMIT 1)",
        "SELECT c, NULL AS n FROM t UNION SELECT c, d FROM t_orc",
    ]
    assert_whole(db, [f"SELECT * FROM ({query}) s" for query in queries])
    arms = " UNION ALL ".join(f"SELECT {n}, count(*) FROM t JOIN flat USING (id)" for n in range(9))
    assert_whole(db, [f"{arms} ORDER BY 1 DESC"], ordered=True)
    assert db.rows(arms) == [(n, 600) for n in range(9)]
    db.compare_all(["SELECT FROM t UNION SELECT FROM t_orc", "SELECT c FROM t UNION SELECT 'x'"])


def test_window_functions(db):
    frames = [
        "",
        "ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING",
        "ROWS BETWEEN 3 FOLLOWING AND UNBOUNDED FOLLOWING",
        "RANGE BETWEEN 5 PRECEDING AND CURRENT ROW EXCLUDE CURRENT ROW",
        "GROUPS BETWEEN 2 PRECEDING AND 1 PRECEDING",
    ]
    functions = [
        "sum(price)",
        "avg(rate)",
        "count(*)",
        "min(d)",
        "first_value(c)",
        "nth_value(big, 2)",
    ]
    calls = ", ".join(f"{function} OVER w" for function in functions)
    queries = [
        f"SELECT id, {calls} FROM t WINDOW w AS (PARTITION BY b ORDER BY id DESC {frame})"
        for frame in frames
    ]
    queries += [
        "SELECT id, rank() OVER w, dense_rank() OVER w, percent_rank() OVER w, cume_dist() OVER w,"
        " sum(i2) FILTER (WHERE b) OVER w FROM t WINDOW w AS (ORDER BY f8 NULLS FIRST)",
        "SELECT row_number() OVER w, ntile(7) OVER w, lag(price, 2, 0) OVER w, lead(s) OVER w"
        " FROM t WINDOW w AS (ORDER BY id)",
        "SELECT d, count(*) OVER (ORDER BY d RANGE '31 years' PRECEDING) FROM t",
        "SELECT i8, count(*) OVER (ORDER BY i8 RANGE BETWEEN 1 PRECEDING AND 1 FOLLOWING) FROM t",
        "SELECT s, 100 * sum(id) / sum(sum(id)) OVER (), rank() OVER (ORDER BY avg(id)) FROM t GROUP BY s",
        "SELECT id, sum(CASE WHEN b THEN rate ELSE 0 END) OVER (ORDER BY id ROWS 1 PRECEDING) FROM t",
    ]
    assert_whole(db, queries)


def test_grouping_sets(db):
    queries = [
        f"SELECT s, b, grouping(s, b), count(*), avg(price) FROM {table} GROUP BY {keys}"
        for keys in ("ROLLUP (s, b)", "CUBE (s, b)", "GROUPING SETS ((s, b), s, s, ())")
        for table in ("t", "(SELECT s, id > 0 AS b, price FROM nothing) e")
    ]
    queries += [
        "SELECT c, i2 % 2, (i2 % 2) + 1, count(*) FROM t GROUP BY DISTINCT ROLLUP (1, 2), ROLLUP (c)",
        "SELECT b, count(*) FROM t GROUP BY ROLLUP (b) HAVING b IS NULL",
        "SELECT count(*) FROM t GROUP BY GROUPING SETS ((), ())",
    ]
    assert_whole(db, queries)


def test_order_is_kept(db):
    queries = [
        "SELECT DISTINCT ON (i4) i4, id FROM t ORDER BY i4, price DESC, id",
        "SELECT a.id FROM t a JOIN t_orc b USING (id) ORDER BY b.f8 DESC, a.id OFFSET 590",
        "SELECT id FROM t UNION SELECT id FROM labels ORDER BY 1 DESC NULLS LAST LIMIT 3",
        "SELECT id FROM (SELECT id, rate FROM t ORDER BY price / 7, id) s WHERE rate > 0 LIMIT 50",
        "SELECT id, row_number() OVER () FROM (SELECT id FROM t ORDER BY id DESC) s",
    ]
    assert_whole(db, queries, ordered=True)


def test_numerics_agree_to_the_last_digit(db):
    values = [
        "price / 3", "1 / nullif(big, 0)", "big / nullif(rate, 0)", "price % 0.7", "big * big * big",
        "-(price / 7)", "abs(rate / -9) + id", "round(price / 7, 3)", "round(big, -2)", "round(rate)",
        "trunc(big / 3, 4)", "ceil(rate / 2)", "floor(rate)", "(rate / 3)::numeric(6, 2)",
        "(rate * 10)::numeric(3)", "(rate / 2)::int", "rate::int2", "(big / 3)::float8", "big::text",
        "CASE WHEN b THEN price ELSE 0 END * coalesce(rate, 1.5)", "coalesce(rate / 3, price)",
        "scale(price / 3)", "greatest(price, -price)", "i8 / 3.0", "id * 1e-40",
    ]  # fmt: skip
    source = "t JOIN (SELECT id FROM t_orc) o USING (id)"
    queries = [f"SELECT id, {value} FROM {source}" for value in values]
    numbers = [value for value in values if not value.endswith(("::text", "::float8"))]
    queries += [
        f"SELECT i1, sum(x), avg(x), stddev(x), var_pop(x), count(DISTINCT x)"
        f" FROM (SELECT i1, {value} AS x FROM {source}) s GROUP BY i1"
        for value in numbers
    ]
    queries += [
        f"SELECT id FROM {source} WHERE price / 3 {test}"
        for test in (
            "< 'NaN'",
            "> '-Infinity'",
            "IN (0.5, 0.000, 'Infinity')",
            "= rate * 4",
            "< big",
        )
    ]
    assert_whole(db, queries)
    assert_whole(db, [f"SELECT id FROM {source} ORDER BY big / -7, id"], ordered=True)
    failing = ["price / rate", "price % rate", "rate::numeric(3, 2)", "(big / 3)::int", "i4 + i4"]
    outcomes = db.compare_all(f"SELECT {value} FROM {source}" for value in failing)
    assert [outcome.sqlstate for outcome in outcomes] == ["22012"] * 2 + ["22003"] * 3


def test_texts_follow_the_locale(db, make_db, hive):
    # glibc's sort keys would order the first two the other way round.
    texts = ["2b", "2,B", "É", "é", "e", "ß", "İi", "ǅ", " a ", "", "日本"]
    words = hive["3.1"].database(
        "CREATE EXTERNAL TABLE w (s string) LOCATION '${location}/w';",
        {"w/rows": "".join(f"{text}\n" for text in texts).encode()},
    )
    values = "a.s < b.s, upper(a.s), lower(a.s), trim(a.s), ltrim(a.s, b.s), strpos(a.s, b.s)"
    values += ", replace(a.s, b.s, '-'), left(a.s, -1), right(a.s, 1), starts_with(a.s, b.s)"
    values += ", a.s ILIKE '%É%', concat(a.s, NULL, 1), a.s::varchar(1)"
    queries = [
        f"SELECT a.s, b.s, {values} FROM w a, w b",
        "SELECT min(a.s), max(a.s) FROM w a JOIN w b USING (s) GROUP BY length(a.s)",
    ]
    for database in (db, make_db(locale="C")):
        words.mount(database)
        assert_whole(database, queries)


def test_what_stays_is_above_the_join_and_is_explained(db):
    source = "FROM t JOIN labels USING (id)"
    function = "the engine has no function opaque(anyelement)"
    cases = {
        f"SELECT opaque(s), label {source} ORDER BY id LIMIT 9": (f"a column: {function}", "LIMIT"),
        f"SELECT count(*) {source} WHERE opaque(i2) < id": (f"WHERE: {function}", "WHERE"),
        f"SELECT sum(opaque(i2)) {source}": (f"grouping: {function}", "JOIN"),
        f"SELECT id {source} GROUP BY id HAVING opaque(count(*)) > 1 AND id > 0": (
            f"HAVING: {function}",
            "GROUP BY",
        ),
        f"SELECT label, count(*) {source} GROUP BY 1 ORDER BY 1": (
            'ORDER BY: the engine sorts text only under the collation "C"',
            "GROUP BY",
        ),
        f"SELECT string_agg(label, '' ORDER BY label) {source}": (
            "grouping: the engine has no ordered aggregate string_agg(text,text)",
            "JOIN",
        ),
        f"SELECT generate_series(1, id) {source} ORDER BY id LIMIT 9": (
            "ORDER BY: it follows a set-returning or volatile function",
            "JOIN",
        ),
    }
    db.compare_all(cases)
    for query, (reason, pushed) in cases.items():
        (scan,) = db.foreign_scans(query)
        assert reason in scan["Stays Local"]
        assert pushed in scan["Engine SQL"]
        assert scan["Foreign Tables"] == ["public.t", "public.labels"]
    assert f"Stays Local: WHERE: {function}" in db.explain("SELECT id FROM t WHERE opaque(b)")


def test_local_join_condition_fetches_no_cross_product(db):
    query = "SELECT count(*) FROM t a, t_orc b WHERE opaque(a.id) = b.id"
    assert db.compare(query).rows == [("600",)]
    assert all("JOIN" not in scan["Engine SQL"] for scan in db.foreign_scans(query))


def test_parts_of_a_query_on_local_tables(db):
    db.execute("CREATE TABLE wanted AS SELECT g AS k FROM generate_series(1, 3) g")
    counts = "(SELECT t.i4, count(*) AS n FROM t JOIN t_orc USING (id) GROUP BY 1) s"
    queries = [
        f"SELECT * FROM wanted LEFT JOIN {counts} ON k = i4 WHERE i4 IS DISTINCT FROM 2",
        f"SELECT * FROM wanted JOIN {counts} ON k = i4 WHERE n > 3",
        f"SELECT k, x FROM wanted LEFT JOIN (SELECT i4, 1 AS x FROM {counts}) y ON k = i4",
        f"SELECT k FROM wanted UNION ALL SELECT n FROM {counts}",
        "SELECT k, (SELECT count(*) FROM t JOIN labels USING (id) WHERE id <= k) FROM wanted",
        "SELECT * FROM wanted, LATERAL (SELECT max(s) m, min(id) i FROM t JOIN labels USING (id)"
        " WHERE id <= k) s WHERE i < k",
        "SELECT id FROM t JOIN labels USING (id) WHERE id < (SELECT max(k) FROM wanted)",
        "SELECT id, label FROM t JOIN labels USING (id) WHERE id IN (SELECT k FROM wanted)",
        f"SELECT * FROM wanted JOIN {counts} ON k = i4 FOR UPDATE OF wanted",
    ]
    db.compare_all(queries)
    assert [query for query in queries if len(db.foreign_scans(query)) != 1] == []
    assert "> '3'" in db.foreign_scans(queries[1])[0]["Engine SQL"]
    db.execute(f"UPDATE wanted SET k = n FROM {counts} WHERE k = i4")
    expected = db.column("SELECT count(*) FROM t WHERE i4 IN (1, 2) GROUP BY i4")
    assert sorted(db.column("TABLE wanted")) == sorted([*expected, 3])


def test_partitions_are_pruned(db):
    db.execute("CREATE VIEW twice AS SELECT id, yr FROM t UNION ALL SELECT id, yr FROM t_orc")
    source = "SELECT count(*) FROM t a {} JOIN t_orc b ON a.id = b.id AND a.yr = b.yr"
    inner, left, full = map(source.format, ("", "LEFT", "FULL"))
    cases = {
        inner: 16,
        f"{inner} WHERE a.yr = 2020": 8,
        f"{inner} WHERE opaque(a.region) = 'a'": 10,
        f"{inner} WHERE a.yr = (SELECT 2018 + max(id) FROM labels)": 12,
        f"{left} WHERE a.yr = 2020": 8,
        f"{left} AND opaque(b.region) = 'a'": 10,
        f"{left} AND a.yr = 2020": 12,
        f"{left} WHERE b.region IS NULL": 16,
        f"{full} WHERE b.yr = 2019": 12,
        f"{full} AND b.yr = 2019": 16,
        "SELECT count(*) FROM twice WHERE yr > 2019": 8,
        "SELECT * FROM (SELECT yr, count(*) FROM twice GROUP BY 1) s WHERE yr = 2019": 8,
        "SELECT * FROM (SELECT * FROM twice ORDER BY id LIMIT 20) s WHERE yr = 2019": 16,
    }
    db.compare_all(cases)
    read = {query: db.foreign_scans(query, analyze=True)[0]["Partitions Read"] for query in cases}
    assert read == cases


@pytest.mark.parametrize("mode", ["force_generic_plan", "force_custom_plan"])
def test_prepared_statements(db, mode):
    query = """SELECT count(*), sum(a.price) FROM t a JOIN t_orc b USING (id)
               WHERE a.yr = {0} AND b.price / 3 < {1} AND a.d < {2} + 1 AND id = ANY ({3})
               AND EXISTS (SELECT FROM labels WHERE id < {0}) LIMIT {0}"""
    session = db.connect()
    session.execute(f"LOAD 'hivefed'; SET plan_cache_mode = {mode}")
    session.execute(
        f"PREPARE p (int, numeric, date, int[]) AS {query.format('$1', '$2', '$3', '$4')}"
    )
    ids = f"'{set(range(99))}'::int[]"
    for values in [
        ("2020", "0.5", "'2000-01-01'::date", ids),
        ("2019", "'NaN'::numeric", "'infinity'::date", ids),
        ("NULL::int", "NULL::numeric", "NULL::date", "NULL::int[]"),
    ]:
        db.compare(query.format(*values))
        assert session.rows(f"EXECUTE p ({', '.join(values)})") == db.rows(query.format(*values))
    assert node_types(session, f"EXECUTE p (2020, 1, '2000-01-01', {ids})") == ["Foreign Scan"]


def test_first_page_of_a_generic_plan(db):
    session = db.connect()
    session.execute("LOAD 'hivefed'; SET plan_cache_mode = force_generic_plan")
    session.execute(
        "PREPARE p (int) AS SELECT count(*) FROM (TABLE t ORDER BY id OFFSET $1) x JOIN flat USING (id)"
    )
    assert [session.value(f"EXECUTE p ({n})") for n in (0, 100, "NULL")] == [600, 500, 600]


def test_cached_plan_follows_its_tables(db, hive):
    samples(hive).mount(db, "copy")
    db.execute(
        """CREATE VIEW viewed AS SELECT id FROM copy.t;
           PREPARE counted AS SELECT count(*) FROM viewed JOIN copy.t_orc USING (id)"""
    )
    assert [db.value("EXECUTE counted") for _ in range(2)] == [600, 600]
    db.execute("CREATE OR REPLACE VIEW viewed AS SELECT id FROM copy.t WHERE id < 4")
    assert db.value("EXECUTE counted") == 3
    db.execute("ALTER FOREIGN TABLE copy.t_orc DROP id")
    assert db.error("EXECUTE counted").sqlstate == "42703"


def trusted_role(db):
    role = db.create_role("IN ROLE pg_read_server_files")
    for server in ("hive", "old"):
        db.execute(
            f"CREATE USER MAPPING FOR {role} SERVER {server} OPTIONS (password_required 'false')"
        )
    return role


def test_privileges_hold(db):
    role = trusted_role(db)
    db.execute(
        f"""GRANT SELECT (id) ON t TO {role};
            CREATE VIEW shown AS SELECT id, label FROM labels; GRANT SELECT ON shown TO {role};
            CREATE VIEW unshown AS TABLE labels;
            CREATE VIEW invoked WITH (security_invoker) AS TABLE labels;
            GRANT SELECT ON invoked TO {role}"""
    )
    session = db.connect(role)
    allowed = "SELECT count(*) FROM t JOIN shown USING (id)"
    assert [session.value(allowed) for _ in range(2)] == [3, 3]
    assert node_types(session, allowed) == ["Foreign Scan"]
    for query in [
        "SELECT s FROM t JOIN shown USING (id)",
        f"{allowed} WHERE yr = 2020",
        f"{allowed} WHERE EXISTS (SELECT FROM t_orc)",
        "SELECT count(*) FROM t JOIN labels USING (id)",
        "SELECT count(*) FROM t JOIN unshown USING (id)",
        "SELECT count(*) FROM t JOIN invoked USING (id)",
        "WITH a AS (TABLE labels) SELECT count(*) FROM a, a b",
        "SELECT id FROM t UNION SELECT id FROM t_orc",
    ]:
        for prefix in ("", "EXPLAIN "):
            assert "permission denied" in session.error(prefix + query).message_primary, query


def test_security_barriers_and_row_security_hold(db):
    role = trusted_role(db)
    db.execute(
        f"""CREATE VIEW guarded WITH (security_barrier) AS SELECT t.id, t.i4, label
                FROM t LEFT JOIN labels USING (id) WHERE t.i4 + length(t.s) <> length(t.s) AND t.i4 < 9 AND t.i4 > -9;
            CREATE TABLE parent (id int, label text) PARTITION BY LIST (id);
            CREATE FOREIGN TABLE child PARTITION OF parent DEFAULT SERVER old;
            ALTER TABLE parent ENABLE ROW LEVEL SECURITY;
            CREATE POLICY only_two ON parent USING (id = 2);
            GRANT SELECT ON guarded, parent TO {role}"""
    )
    options = db.value("SELECT ftoptions FROM pg_foreign_table WHERE ftrelid = 'labels'::regclass")
    added = ", ".join("ADD {} '{}'".format(*option.split("=")) for option in options)
    db.execute(f"ALTER FOREIGN TABLE child OPTIONS ({added})")
    session = db.connect(role)
    probe = "SELECT count(*) FROM guarded a JOIN guarded b USING (id) WHERE 1 / a.i4 < 2"
    assert (
        session.value(probe)
        == session.value(probe)
        == session.value("SELECT count(*) FROM guarded")
    )
    assert all("divide" not in scan["Engine SQL"] for scan in session.foreign_scans(probe))
    assert "a view is a security barrier" in session.explain(probe)
    probe = "SELECT count(*) FROM parent a JOIN parent b USING (id) WHERE 1 / (a.id - 1) = 1"
    assert session.value(probe) == 4


def test_first_query_without_preloading(db):
    """The library loads while this query is planned, too late for the planner hook."""
    queries = [
        "SELECT a.s, count(*), avg(b.price) FROM t a JOIN t_orc b USING (id) GROUP BY 1",
        "SELECT a.id, b.id FROM t a LEFT JOIN t_orc b ON a.i4 = b.id AND b.b WHERE a.yr = 2020",
        "SELECT a.id, b.id FROM (SELECT * FROM t WHERE b) a"
        " FULL JOIN (SELECT * FROM t_orc WHERE yr = 2019) b ON a.i4 = b.id",
        "SELECT id FROM t WHERE NOT EXISTS (SELECT FROM t_orc o WHERE o.i4 = t.id) ORDER BY id LIMIT 4",
        "SELECT id FROM t WHERE id IN (SELECT id FROM labels)",
        "SELECT count(*) FROM t a, t_orc b, t_text c WHERE a.id = b.id AND b.id = c.id AND opaque(b.b)",
    ]
    db.compare_all(queries)
    for query in queries:
        with db.connect() as first, db.connect() as second:
            (scan,) = first.foreign_scans(query)
            assert "JOIN" in scan["Engine SQL"]
            assert sorted(second.rows(query), key=repr) == sorted(db.rows(query), key=repr)


def test_nothing_is_joined_with_pushdown_off(db):
    session = db.connect()
    session.execute("LOAD 'hivefed'; SET hivefed.pushdown = off")
    assert len(session.foreign_scans("SELECT count(*) FROM t JOIN labels USING (id)")) == 2


def test_large_join_spills_within_its_limit(db):
    session = db.connect()
    session.execute(
        "LOAD 'hivefed'; SET hivefed.engine_memory = '100MB'; SET hivefed.engine_threads = 2"
    )
    query = """WITH n AS NOT MATERIALIZED (SELECT (a.id * 1000 + b.id) * 100 + c.id AS k
                                           FROM t a, t_orc b, t_text c WHERE c.id <= 15)
               SELECT count(*) FROM n x JOIN n y USING (k)"""
    assert session.value(query) == 600 * 600 * 15
    session.execute("SET temp_file_limit = '1MB'")
    error = session.error(query)
    assert (error.sqlstate, "temp_file_limit" in error.message_primary) == ("53400", True)
    assert session.value("SELECT count(*) FROM t JOIN labels USING (id)") == 3


def test_deep_nesting_is_planned_quickly(db):
    """Each level uses the one below twice."""
    steps = [f"w{n} AS (SELECT a.x + b.x AS x FROM w{n - 1} a, w{n - 1} b)" for n in range(1, 25)]
    query = f"WITH w0 AS (SELECT max(rate) AS x FROM t), {', '.join(steps)} TABLE w24"
    db.execute("SET statement_timeout = '60s'")
    assert db.compare(query).rows == [("167755382.784",)]
    db.execute("RESET statement_timeout")


def test_what_duckdb_alone_would_get_wrong(db):
    queries = [
        "SELECT * FROM (SELECT id, row_number() OVER (ORDER BY id) r FROM nothing) s WHERE r = 1",
        "SELECT count(*) OVER (ORDER BY i4 RANGE BETWEEN 5 FOLLOWING AND 1 FOLLOWING) FROM t",
        "SELECT count(*) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 5 PRECEDING) FROM t",
        "SELECT i1, count(*) OVER (PARTITION BY i1 ROWS UNBOUNDED PRECEDING) FROM t",
        "SELECT first_value(id) OVER (ROWS BETWEEN 1 FOLLOWING AND 2 FOLLOWING) FROM t WHERE id = 1",
        "SELECT id, count(*) OVER (ORDER BY i4 RANGE BETWEEN 1 PRECEDING AND 0 PRECEDING) FROM t",
        "SELECT id, count(*) OVER (ORDER BY d RANGE BETWEEN '0' FOLLOWING AND UNBOUNDED FOLLOWING) FROM t",
        "SELECT count(*) FROM (SELECT DISTINCT ON (i1) i1, id FROM t ORDER BY i1, id) x"
        " JOIN flat y USING (id) WHERE y.id > 5",
        "SELECT id FROM (SELECT id FROM flat ORDER BY id OFFSET 590) x JOIN flat y USING (id)"
        " WHERE y.id > 5",
        "WITH x AS (SELECT id FROM t WHERE id < 9) SELECT id FROM x JOIN flat USING (id)"
        " ORDER BY id LIMIT (SELECT count(*) - 3 FROM x WHERE opaque(id) > 0)",
        "SELECT f8 * 0 FROM t WHERE abs(f8) < 5 ORDER BY 1",
        "SELECT f8 * 0, rank() OVER (ORDER BY f8 * 0) FROM t WHERE abs(f8) < 5",
        "SELECT i1 IS NOT NULL, count(*) FROM t GROUP BY GROUPING SETS (i1, i1 IS NULL)",
        "SELECT coalesce(id, 9 / i1), coalesce(id + 1, 9 / i1) FROM t JOIN flat USING (id, i1)",
        "WITH w AS (TABLE labels) SELECT (SELECT count(*) FROM t FULL JOIN w USING (id)"
        " WHERE i4 = l.id) FROM w l",
        "SELECT id FROM (SELECT id FROM t ORDER BY id LIMIT 20) x WHERE id = (SELECT max(id) FROM flat)",
        "SELECT * FROM labels l, LATERAL (SELECT sum(i2 + l.id) OVER () FROM t WHERE id < 3) s",
        "SELECT * FROM labels l, LATERAL"
        " (SELECT DISTINCT ON (b) id FROM t WHERE i4 = l.id ORDER BY b, id) s",
        "SELECT * FROM labels l, LATERAL (SELECT 0 UNION ALL"
        " (SELECT DISTINCT ON (b) id FROM t WHERE i4 = l.id ORDER BY b, id)) s",
        "SELECT id, (SELECT sum(i2 + l.id) OVER () FROM t WHERE id = 3) FROM labels l",
        "SELECT count(*) FROM labels l JOIN LATERAL (SELECT id FROM t WHERE id < l.id + 3 LIMIT 9) s"
        " ON l.id NOT IN (SELECT max(id) FROM flat) LEFT JOIN t_orc o ON o.id = s.id",
        "SELECT * FROM (SELECT id % 50 id, b FROM t WHERE id < 9) l, LATERAL (SELECT y.id, y.v"
        " FROM (SELECT id % 600 id FROM t WHERE id < 25) x JOIN (SELECT id % 50 id, v FROM t"
        " WHERE id < 9) y USING (id) WHERE x.id = l.id"
        " UNION ALL SELECT id % 50, v FROM t WHERE id % 31 = 1 AND b = l.b) s",
        "SELECT v, v::text, count(*) FROM t GROUP BY GROUPING SETS (v, v::text)",
        "SELECT i1 x, i1 y, count(*) FROM t GROUP BY GROUPING SETS (x, y)",
        "SELECT (SELECT count(*) FROM (SELECT id FROM t WHERE i2 = l.id) b"
        " FULL JOIN (SELECT id FROM t WHERE i1 = l.id) c USING (id)) FROM labels l",
        "SELECT id, (SELECT count(*) FILTER (WHERE l.id > 1 OR (b AND false)) FROM t) FROM labels l",
    ]
    assert [outcome.sqlstate for outcome in db.compare_all(queries)] == [None] * len(queries)


def test_a_zero_keeps_its_sign(db):
    zeros = "(SELECT id, f8 * (id % 2 * 2 - 1) AS z FROM t WHERE f8 = 0) a"
    pushed = [
        f"SELECT z, count(*) OVER (PARTITION BY z) FROM {zeros}",
        f"SELECT z, rank() OVER (ORDER BY z) FROM {zeros}",
        f"SELECT z FROM {zeros} WHERE EXISTS (SELECT FROM t WHERE f8 > z + 1 AND id <> a.id)",
        f"SELECT z, f8 FROM {zeros} JOIN t_orc b ON z = f8 AND b.id < 30",
    ]
    assert_whole(db, pushed)
    db.compare_all(
        [
            f"SELECT id, (SELECT z FROM t WHERE id = 1) FROM {zeros}",
            f"SELECT id, s.* FROM {zeros}, LATERAL (SELECT z * 2 FROM t WHERE id < 3 LIMIT 1) s",
            f"SELECT z FROM {zeros} WHERE id % 2 = 0 EXCEPT ALL SELECT 1",
        ]
    )
