"""Queries whose trees differ between PostgreSQL's versions, or that only newer ones have."""

import pytest

from samples import samples

JOINED = "t JOIN t_orc o USING (id)"


@pytest.fixture(scope="module")
def db(module_db, hive):
    samples(hive).mount(module_db)
    module_db.execute(
        """CREATE FUNCTION opaque(anyelement) RETURNS anyelement IMMUTABLE LANGUAGE plpgsql
           AS 'BEGIN RETURN $1; END'"""
    )
    return module_db


def assert_answered_alike(db, queries):
    outcomes = db.compare_all(queries)
    assert {q: o.message for q, o in zip(queries, outcomes) if not o.rows} == {}


def since(db, queries_by_version):
    version = db.connection.info.server_version // 10000
    return [q for first, queries in queries_by_version.items() if first <= version for q in queries]


def test_groups_that_postgresql_forms_above_a_pushed_join(db):
    local = "count(opaque(o.i4))"
    queries = [
        f"SELECT t.b, t.s, {local} FROM {JOINED} GROUP BY ROLLUP (t.b, t.s) HAVING t.s IS NULL",
        f"SELECT t.i2 < 1, NOT t.i2 < 1, {local} FROM {JOINED} GROUP BY CUBE (t.i2 < 1)",
        f"SELECT opaque(t.yr), grouping(opaque(t.yr)), count(*) FROM {JOINED} GROUP BY ROLLUP (1)",
        f"SELECT t.yr, (SELECT opaque(t.yr) + 1), {local} FROM {JOINED} GROUP BY ROLLUP (t.yr)",
        f"SELECT t.yr + 1, rank() OVER (ORDER BY t.yr + 1), {local} FROM {JOINED} GROUP BY 1",
        f"SELECT DISTINCT id / 100, {local} FROM {JOINED} GROUP BY id HAVING id > 300 ORDER BY 1",
    ]
    assert_answered_alike(db, queries)
    for query in queries:
        assert len(db.foreign_scans(query)) == 1, db.explain(query)


def test_keys_of_grouping_sets_that_simplify_to_something_else(db):
    assert_answered_alike(
        db,
        [
            f"SELECT t.yr + (1 + 1), count(*) FROM {JOINED} GROUP BY CUBE (t.yr, t.yr + 2)",
            f"SELECT 1 AS one, count(*) FROM {JOINED} GROUP BY ROLLUP (one)",
            f"SELECT 1 AS one, 2 - 1, t.yr, count(*) FROM {JOINED} GROUP BY CUBE (one, t.yr)",
        ],
    )


def test_a_local_subquery_keeps_its_own_groups(db):
    rollup = "SELECT count(*) FROM generate_series(1, 3) g GROUP BY ROLLUP (g) HAVING g IS NULL"
    assert_answered_alike(db, [f"SELECT id FROM {JOINED} WHERE id = ({rollup})"])


def test_columns_that_outer_joins_make_null(db):
    few = "(SELECT id, i4, b FROM t WHERE id < 30)"
    assert_answered_alike(
        db,
        [
            f"SELECT a.id, j FROM {few} a LEFT JOIN ({few} b JOIN {few} c USING (id)) j ON j.id = a.id * 2",
            f"SELECT id, x FROM {few} a LEFT JOIN ({few} b FULL JOIN {few} c(x) ON x = id) USING (id)",
            f"SELECT a.id, c.id FROM {few} a LEFT JOIN t b ON a.i4 = b.id LEFT JOIN t_orc c ON b.i4 = c.id"
            " WHERE opaque(c.id) IS NULL OR opaque(b.b)",
            "SELECT n, c.id, b.id FROM generate_series(1, 9) n JOIN t a ON a.id = n"
            " LEFT JOIN (t b LEFT JOIN t_orc c ON b.i4 = c.id) ON a.i4 = b.id"
            " WHERE opaque(c.id) IS NULL OR opaque(b.b)",
        ],
    )


def test_partitions_are_pruned_through_groups_and_outer_joins(db):
    for query in [
        f"SELECT * FROM (SELECT t.yr, count(*) FROM {JOINED} GROUP BY 1) s, nothing WHERE yr = 2020",
        "SELECT count(*) FROM flat LEFT JOIN t USING (id) WHERE t.yr = 2020",
    ]:
        (scan,) = db.foreign_scans(query, analyze=True)
        assert scan["Partitions Skipped"] == 4, query


def test_conditions_that_are_the_same_for_all_rows(db):
    queries = [
        f"SELECT n, b.id FROM generate_series(1, 3) n, t a {kind} JOIN t_orc b"
        f" ON a.id = b.id AND opaque(now()) {sign} '2000-01-01' WHERE a.id = n"
        for kind in ("INNER", "LEFT", "FULL")
        for sign in "<>"
    ]
    assert [len(outcome.rows) for outcome in db.compare_all(queries)] == [0, 3, 3, 3, 3, 3]


def test_newer_expressions(db):
    expressions = since(
        db,
        {
            15: ["to_jsonb(t.i4) = '1'"],
            16: ["t.i4::text IS JSON", "json_array(t.i4, 1 RETURNING jsonb) = '[1, 1]'"],
            17: [
                "json_value(to_jsonb(concat(t.s)), '$' RETURNING int DEFAULT 7 ON ERROR) = 7",
                "json_exists(to_jsonb(t.yr), '$ ? (@ > $y)' PASSING 2019 AS y)",
                "upper(t.s COLLATE pg_c_utf8) = 'É'",
                "t.ts + interval 'infinity' > '3000-01-01'",
            ],
            18: ["casefold(t.s COLLATE pg_unicode_fast) = 'a'"],
        },
    )
    assert_answered_alike(
        db,
        [f"SELECT id FROM {source} WHERE {e}" for e in expressions for source in ("t", JOINED)],
    )


def test_generated_columns(db):
    """A stored one is Hive's column of that name. A virtual one is computed."""
    kind, expected = since(db, {18: [("VIRTUAL", 600 * 601)], 15: [("STORED", 600 * 601 // 2)]})[0]
    options = db.value("SELECT ftoptions FROM pg_foreign_table WHERE ftrelid = 't'::regclass")
    db.execute(
        f"""CREATE FOREIGN TABLE generated (id int, twice int OPTIONS (column_name 'id')
                GENERATED ALWAYS AS (id * 2) {kind})
            SERVER hive OPTIONS (schema_name %s, table_name 't')""",
        [dict(option.split("=") for option in options)["schema_name"]],
    )
    for source in ("generated", "generated JOIN t USING (id)"):
        assert db.value(f"SELECT sum(twice) FROM {source}") == expected
