"""A grouping that stays local gets partial groups from the engine, where those are few."""

import pytest

from samples import samples

MONTH = "to_char(d, 'YYYY-MM')"


@pytest.fixture(scope="module")
def db(module_db, hive):
    samples(hive).mount(module_db)
    module_db.execute("LOAD 'hivefed'")
    return module_db


def grouped_early(db, queries):
    assert [outcome.sqlstate for outcome in db.compare_all(queries)] == [None] * len(queries)
    return [q for q in queries if "GROUP BY" in db.foreign_scans(q)[0]["Engine SQL"]]


def test_partial_groups_add_up(db):
    aggregates = """count(*), count(s), sum(i2), sum(i8), sum(price), sum(price / 7), avg(i4),
        avg(i8), avg(rate), avg(i1::real), sum(i1::float8), min(s), max(ts), min(price), bool_or(b),
        count(*) FILTER (WHERE b), sum(id) FILTER (WHERE region ~* '^[ac]'), count(DISTINCT i1)"""
    queries = [
        f"SELECT {MONTH}, {aggregates} FROM t GROUP BY 1",
        f"SELECT {aggregates} FROM t WHERE id < 0 AND b GROUP BY {MONTH}",
        "SELECT date_trunc('month', d), s, id % 3, sum(big) FROM t_orc GROUP BY 1, 2, 3",
        "SELECT to_char(date_trunc('year', ts), 'YYYY') || 'x', count(*) FROM t GROUP BY ts::date,"
        " to_char(date_trunc('year', ts), 'YYYY')",
        f"SELECT count(*), count(b), sum(i2), avg(price), max(s) FROM t WHERE {MONTH} > '1970'",
        f"SELECT count(*), count(b), sum(i2), avg(price), max(s) FROM t WHERE {MONTH} = ''",
        f"SELECT max({MONTH}), count(DISTINCT {MONTH}), count(*) FROM t",
        f"SELECT {MONTH}, b, grouping({MONTH}, b), count(*) FROM t GROUP BY CUBE (1, 2)",
        f"SELECT {MONTH}, rank() OVER (ORDER BY sum(id)) FROM t GROUP BY 1 HAVING count(*) > 80"
        f" AND {MONTH} > '1900' ORDER BY min(id) LIMIT 3",
        "SELECT to_char(a.d, 'Dy'), sum(b.price) FROM t a LEFT JOIN t_orc b ON a.i4 = b.id GROUP BY 1",
        "SELECT md5(r), count(*) FROM (SELECT region r FROM t UNION ALL SELECT 'x' FROM flat) u"
        " GROUP BY 1",
        "SELECT CASE to_char(d, 'a')::varchar WHEN region THEN 1 ELSE 0 END, count(*) FROM t GROUP BY 1",
        "SELECT CASE WHEN i1 <> 0 THEN to_hex(100 / i1) END, count(*) FROM t GROUP BY 1",
    ]
    assert grouped_early(db, queries) == queries
    (scan,) = db.foreign_scans(f"SELECT {MONTH}, sum(price) FROM t GROUP BY 1", analyze=True)
    assert scan["Actual Rows"] == 7


def test_rows_are_fetched_where_partial_groups_would_not_do(db):
    queries = [
        "SELECT md5(s), count(*) FROM t GROUP BY 1",
        "SELECT to_char(ts, 'YYYY'), count(*) FROM t GROUP BY 1",
        "SELECT (i1 * 0::float8)::text, count(*) FROM t WHERE b IS NOT NULL GROUP BY 1, f8",
        f"SELECT {MONTH}, stddev(i1), sum(length({MONTH})) FROM t GROUP BY 1",
        f"SELECT {MONTH}, string_agg(region, ',' ORDER BY id) FROM t GROUP BY 1",
        f"SELECT {MONTH}, count(*) FROM t WHERE random() < 2 GROUP BY 1",
        "SELECT sum(id / i1) FROM t WHERE to_hex(i1::int) <> '0'",
        "SELECT sum(id / i1) FILTER (WHERE to_hex(i1::int) <> '0') FROM t",
    ]
    assert grouped_early(db, queries) == []


def test_analyze_tells_of_columns_with_few_values(db):
    queries = [
        f"SELECT md5({column}::text), count(*) FROM flat GROUP BY 1" for column in ("s", "id")
    ]
    assert grouped_early(db, queries) == []
    db.execute("ANALYZE flat")
    assert grouped_early(db, queries) == queries[:1]
