"""A grouping that stays local gets partial groups from the engine, where those are few."""

import os
import random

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
        count(*) FILTER (WHERE b), sum(id) FILTER (WHERE initcap(region) ~ '^[AC]'), count(DISTINCT i1)"""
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
        "SELECT initcap(r), count(*) FROM (SELECT region r FROM t UNION ALL SELECT 'x' FROM flat) u"
        " GROUP BY 1",
        "SELECT CASE to_char(d, 'a')::varchar WHEN region THEN 1 ELSE 0 END, count(*) FROM t GROUP BY 1",
        "SELECT b, string_agg(DISTINCT s, ','), array_agg(DISTINCT i4), count(*) FROM t GROUP BY 1",
        "SELECT count(DISTINCT (s, i4)), sum(id) FROM t",
        "SELECT CASE WHEN i1 <> 0 THEN to_hex(100 / i1) END, count(*) FROM t GROUP BY 1",
    ]
    assert grouped_early(db, queries) == queries
    (scan,) = db.foreign_scans(f"SELECT {MONTH}, sum(price) FROM t GROUP BY 1", analyze=True)
    assert scan["Actual Rows"] == 7


def test_rows_are_fetched_where_partial_groups_would_not_do(db):
    queries = [
        "SELECT initcap(s), count(*) FROM t GROUP BY 1",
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
        f"SELECT initcap({column}::text), count(*) FROM flat GROUP BY 1" for column in ("s", "id")
    ]
    assert grouped_early(db, queries) == []
    db.execute("ANALYZE flat")
    assert grouped_early(db, queries) == queries[:1]


@pytest.fixture(scope="module")
def local(db):
    db.execute(
        """CREATE TYPE mood AS ENUM ('low', 'high');
        CREATE TABLE kinds (k int, name text, mood mood, weight numeric(6,2), free numeric, day date);
        INSERT INTO kinds VALUES (0, 'zero', 'low', 0.5, 'Infinity', 'infinity'),
            (1, 'one', 'high', 'NaN', 1.10, '2000-01-01'), (1, 'again', 'high', -2, 3, '1970-01-01'),
            (7, NULL, NULL, NULL, NULL, NULL), (NULL, 'none', 'low', 1, 1, '2000-01-01'),
            (1000, 'many', 'low', 3.25, -1, '2021-01-03');
        CREATE TABLE places (region text PRIMARY KEY, zone text);
        INSERT INTO places VALUES ('a', 'north'), ('c d', 'south'), ('z', 'south');
        CREATE TABLE zones AS VALUES ('north', 'cold'), ('south', 'warm');
        CREATE TABLE crowd AS SELECT g AS k FROM generate_series(1, 150000) g;
        CREATE VIEW pairs AS SELECT a.i4, b.price FROM t a JOIN t_orc b USING (id)"""
    )
    return db


def test_partial_groups_are_joined_with_local_tables(local):
    aggregates = """count(*), count(s), count(name), sum(i2), sum(k), avg(weight), avg(price), min(s),
        max(name), count(DISTINCT name), sum(price * (1 - rate)), sum(price * weight), sum(k * price),
        sum((1 - weight) * k * rate), sum(CASE WHEN mood = 'low' THEN price ELSE 0 END),
        sum(CASE name WHEN 'one' THEN i4 WHEN 'zero' THEN 2 END), sum(id) FILTER (WHERE mood = 'low'),
        sum(weight) FILTER (WHERE b), sum(k) FILTER (WHERE id < 0),
        count(name) FILTER (WHERE b), sum(free), sum(i1::float8)"""
    queries = [
        f"SELECT mood, {aggregates} FROM t JOIN kinds ON i4 = k GROUP BY 1",
        f"SELECT yr, name, {aggregates} FROM t LEFT JOIN kinds ON i4 = k AND b GROUP BY 1, 2",
        f"SELECT {aggregates} FROM kinds RIGHT JOIN t ON i4 = k WHERE id > 100",
        f"SELECT {aggregates} FROM kinds, t WHERE i4 = k AND name = 'absent'",
        "SELECT name, count(*) FROM t JOIN kinds ON d <= day GROUP BY ROLLUP (name) HAVING min(id) > 0",
        "SELECT region, zone, count(*) FROM t JOIN places p USING (region) GROUP BY region, p.region",
        "SELECT column2, name, sum(big) FROM t JOIN places USING (region) JOIN zones ON zone = column1"
        " LEFT JOIN kinds ON i8 = k WHERE to_char(d, 'Dy') <> 'Sun' GROUP BY 1, 2",
        "SELECT name, sum(b.price) FROM t a, kinds, t_orc b WHERE a.id = b.i4 AND a.i1 = k GROUP BY 1",
        "SELECT name, sum(price) FROM pairs JOIN kinds ON i4 = k GROUP BY 1",
        "SELECT name, count(*) FROM (t a FULL JOIN t_orc b USING (i4)) JOIN kinds ON i4 = k GROUP BY 1",
        "SELECT b, sum(price) FROM t WHERE i4 IN (SELECT k FROM kinds WHERE weight > 0) GROUP BY 1",
        "SELECT count(*) FROM t WHERE i4 NOT IN (SELECT k FROM kinds WHERE k > 0)",
        "SELECT sum(i2) FROM t WHERE EXISTS (SELECT FROM kinds WHERE k = i4 AND day > d)",
        "SELECT sum(i2) FROM t WHERE NOT EXISTS (SELECT FROM places p WHERE p.region = t.region)",
        "SELECT sum(id), max(s) FROM t JOIN places USING (region)"
        " WHERE EXISTS (SELECT FROM kinds WHERE k = i4 AND EXISTS (SELECT FROM zones WHERE b))",
        "SELECT name, count(*) FROM (SELECT * FROM t WHERE yr = (SELECT max(k) + 1020 FROM kinds)) x"
        " JOIN kinds ON i4 = k GROUP BY 1",
        "SELECT n, count(*) FROM t JOIN unnest('{1,1,5}'::int[]) n ON n = i4 GROUP BY 1",
        "WITH w AS MATERIALIZED (TABLE kinds) SELECT name, count(*) FROM t JOIN w ON i4 = k GROUP BY 1",
        "SELECT (SELECT sum(price) FROM t JOIN kinds ON i4 = k WHERE t.region = p.region) FROM places p",
        "SELECT kinds, rank() OVER (ORDER BY count(*)) FROM t JOIN kinds ON i4 = k GROUP BY kinds",
    ]
    assert grouped_early(local, queries) == queries


def test_rows_are_joined_where_partial_groups_would_not_do(local):
    queries = [
        "SELECT name, count(*), count(id) FROM kinds LEFT JOIN t ON i4 = k GROUP BY 1",
        "SELECT name, count(*) FROM kinds FULL JOIN t ON i4 = k GROUP BY 1",
        "SELECT sum(price * free) FROM t JOIN kinds ON i4 = k",
        "SELECT sum(id / i4) FROM t JOIN kinds ON i4 = k WHERE name = 'one'",
        "SELECT name, string_agg(name, '') FROM t JOIN kinds ON i4 = k GROUP BY 1",
        "SELECT count(*) FROM t JOIN kinds ON i4 > k",
        "SELECT sum(q) FROM (SELECT id / i4 AS q, i4 FROM t) x JOIN kinds ON i4 = k WHERE name = 'one'",
        "SELECT count(*) FROM t JOIN crowd ON i4 = k",
        "SELECT count(*) FROM t, LATERAL (SELECT FROM kinds WHERE k = i4 LIMIT 1) one",
        "SELECT count(DISTINCT t) FROM t JOIN kinds ON i4 = k",
    ]
    assert grouped_early(local, queries) == []


@pytest.mark.parametrize(
    "query",
    [
        "SELECT sum(price) FROM t JOIN places USING (region) WHERE zone = 'north'",
        "SELECT sum(price) FROM t LEFT JOIN places USING (region) WHERE zone = 'north'",
        "SELECT sum(price) FROM t JOIN places USING (region) JOIN zones ON zone = column1"
        " WHERE column2 = 'cold'",
        "SELECT sum(price) FROM t WHERE region IN (SELECT region FROM places WHERE zone < 's')",
        "SELECT sum(price) FROM t JOIN places p USING (region) WHERE p.region = 'a'",
        "SELECT sum(price) FROM t JOIN places p ON lower(initcap(t.region)) = p.region WHERE zone < 's'",
        "SELECT * FROM places JOIN (SELECT a.region, count(*) FROM t a JOIN flat USING (id) GROUP BY 1)"
        " counts USING (region) WHERE zone = 'north'",
    ],
)
def test_the_keys_of_a_local_table_still_choose_partitions(local, query):
    assert grouped_early(local, [query])
    (scan,) = local.foreign_scans(query, analyze=True)
    assert scan["Partitions Skipped"] == 6


def test_a_plan_outlasts_the_growth_of_its_local_table(local):
    query = "SELECT count(*), sum(price) FROM t JOIN growing ON t.region = growing.region"
    local.execute("CREATE TABLE growing WITH (autovacuum_enabled = off) AS SELECT 'a' region")
    local.compare(query)
    local.execute(f"PREPARE joined AS {query}")
    before = local.rows("EXECUTE joined")
    local.execute("INSERT INTO growing SELECT g FROM generate_series(1, 120000) g")
    assert local.rows("EXECUTE joined") == before != [(0, None)]
    assert "Full Scans: 1" in local.explain("EXECUTE joined", analyze=True)


def test_privileges_and_row_security_hold_on_both_sides(local):
    query = "SELECT zone, count(*) FROM t JOIN guarded USING (region) GROUP BY 1"
    role = local.create_role()
    local.execute(
        f"""CREATE TABLE guarded AS TABLE places;
        ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
        CREATE POLICY north ON guarded USING (zone = 'north');
        CREATE VIEW by_zone AS {query};
        GRANT SELECT ON guarded, by_zone TO {role}"""
    )
    north = [row for row in local.rows(query) if row[0] == "north"]
    with local.connect() as user:
        user.execute(f"LOAD 'hivefed'; SET ROLE {role}")
        assert user.error(query).message_primary == "permission denied for foreign table t"
        assert len(user.rows("TABLE by_zone")) == 2
        local.execute(
            f"""GRANT SELECT ON t TO {role}; GRANT pg_read_server_files TO {role};
            GRANT USAGE ON FOREIGN SERVER hive TO {role};
            CREATE USER MAPPING FOR {role} SERVER hive OPTIONS (password_required 'false')"""
        )
        assert user.rows(query) == north
        assert "GROUP BY" in user.foreign_scans(query)[0]["Engine SQL"]


def test_random_groupings_over_local_tables(local):
    rng = random.Random(os.environ.get("HIVEFED_SEED", 1))
    remote = [
        "t",
        "t_orc t",
        "(SELECT * FROM t WHERE i1 < 7) t",
        "(t LEFT JOIN nothing USING (id, price, s)) t",
    ]
    joins = [
        "i4 = k",
        "i1 = k AND weight > 0",
        "i8 = k AND b",
        "d = day",
        "d > day",
        "yr = k + 2019",
    ]
    conditions = ["b", "name <> 'one'", "price > 1", "b OR mood = 'low'", "name IS NULL", "true"]
    conditions += ["region IN (SELECT region FROM places)", "to_char(d, 'DD') = '01'", "k = 1"]
    conditions += ["NOT EXISTS (SELECT FROM kinds o WHERE o.k = i1 AND o.day < d)"]
    conditions += ["i2 < (SELECT max(o.k) FROM kinds o WHERE o.day = d)", "yr > (SELECT 2019)"]
    keys = ["name", "mood", "region", "b", "k", "i2", "name || region", "coalesce(day, d)"]
    terms = [
        "price",
        "k",
        "i2",
        "weight",
        "rate * weight",
        "k * big",
        "k + i2",
        "free",
        "price - rate",
    ]
    terms += ["CASE WHEN name < 'p' THEN i8 END", "CASE WHEN b THEN weight ELSE price END"]

    def aggregate():
        function = rng.choice(["sum", "sum", "avg", "count", "max"])
        where = rng.choice(["", "", f" FILTER (WHERE {rng.choice(conditions[:6])})"])
        return f"{function}({rng.choice(terms[:4] if function == 'max' else terms)}){where}"

    def query():
        grouped = ", ".join(rng.sample(keys, rng.randint(1, 2)))
        return f"""SELECT {grouped}, count(*), {aggregate()}, {aggregate()}
            FROM {rng.choice(remote)} {rng.choice(["", "LEFT"])} JOIN kinds ON {rng.choice(joins)}
            WHERE ({rng.choice(conditions)}) AND ({rng.choice(conditions)})
            GROUP BY {rng.choice(["", "", "CUBE"])} ({grouped})"""

    queries = [query() for _ in range(int(os.environ.get("HIVEFED_QUERIES", 60)))]
    assert len(grouped_early(local, queries)) > len(queries) / 2
