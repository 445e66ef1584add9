"""Queries through every kind of HiveServer2, against heap copies of the tables' own files."""

import os

from format_samples import DEFINITIONS, ROWS, external
from harness.compare import difference, relations_used, run, run_on_heap
from remote_fixtures import sent

pytest_plugins = ["remote_fixtures"]

# With this, each condition is also tried by itself, and negated, and there are more groups and joins.
THOROUGH = "HIVEFED_THOROUGH" in os.environ

CONDITIONS = r"""
    b; NOT b; b IS NOT TRUE; b = (i4 > 0); i1 = 300; i1 <> 300; i1 NOT IN (300, 7); i2 <= -32768
    i4 IN (1, NULL, -2147483648); i4 NOT IN (1, NULL); i4 <> ALL ('{}'); i4 > 1.5; i2 < i8
    i8 = 9007199254740993; i8 > -9223372036854775808; i8 IN (9007199254740992, -5)
    f8 > 1; f8 <= 'NaN'; f8 = 'NaN'; f8 <> 0; f8 >= 0; f8 < 'Infinity'; f8 IN (0.1, 'NaN')
    price = 1.5; price > 0.005; price < 1e20; price <> 'NaN'; price IN (0.011, -2.25, 100)
    big < 0; big = price; rate < price; price * rate > 0.1; price - rate = 0.5; i4 = price
    s = 'a '; s <> ''; s IN ('it''s', 'a\b', 'é'); s < 'a' COLLATE "C"; v = s; v = 'longer than five'
    c = 'a'; c = 'a '; c::text = s; c NOT IN ('ab', ''); c LIKE 'a%  '; s LIKE 'a\%'; s LIKE '_'
    s NOT LIKE '%a%b%'; s LIKE '%\\%'; length(s) = 1; substr(s, 2, 1) = '本'; trim(s) || v = 'aa'
    d < '1970-01-01'; d > '1000-01-01'; d < 'infinity'; d IN ('1600-02-29', '10000-01-01')
    d = ts; d >= '2000-01-01 00:00:01'::timestamp; extract(year FROM d) = 1969; ts::date = '2021-01-03'
    ts > '2000-01-01 12:30'; ts = '2021-01-03 23:59:59.999999'; ts <> '1970-01-01'; ts > '-infinity'
    date_trunc('month', ts) = '1950-06-01'; extract(hour FROM ts) = 23; bin IS NULL; f4 IS NOT NULL
    i1 + 1 > 1; i4::bigint * i2 < 0; i4 / 2 = -3; i8 % 2 = -1; abs(i2::int) = 3; i4::text = '-7'
    coalesce(i1, i2) = 1; CASE WHEN b THEN s WHEN i4 > 0 THEN v END = 'a'; (i4 > 0 OR b) IS NULL
    region IS NULL OR id < 5; region <> 'a' OR id < 5; region IN ('B', 'c d') OR yr IS NULL OR b"""


def items(text):
    return [item.strip() for line in text.strip().split("\n") for item in line.split(";")]


def assert_same(db, queries, ordered=False):
    """Each query gives through HiveServer2 what it gives on heap copies of the files."""
    remotely = [run(db.connection, query) for query in queries]
    with db.connection.transaction(force_rollback=True):
        db.execute("SET LOCAL search_path = here")
        used = {
            oid: kind for q in queries for oid, kind in relations_used(db.connection, q).items()
        }
        expected = run_on_heap(db.connection, queries, used)
    failures = [
        f"{query[:300]}\n{found[:1500]}"
        for query, got, wanted in zip(queries, remotely, expected)
        if (found := difference(got, wanted, ordered))
    ]
    assert not failures, "\n\n".join(failures)
    return remotely


def assert_sent_whole(db, queries, ordered=False):
    for query in queries:
        plan = db.plan(query)
        assert "HiveServer2 SQL" in plan and "Filter" not in plan, db.explain(query)
    return assert_same(db, queries, ordered)


def test_every_scalar_reads_as_from_the_files(both_ways):
    outcomes = assert_sent_whole(both_ways, [f"TABLE {name}" for name in ("flat", "t", "awkward")])
    assert [len(outcome.rows) for outcome in outcomes] == [600, 200, 7]


def test_conditions(both_ways):
    conditions = items(CONDITIONS)
    assert not [c for c in conditions if "Filter" in both_ways.plan(f"SELECT FROM t WHERE {c}")]
    for form in ["{}", "({}) IS FALSE"] if THOROUGH else ["{}"]:
        sums = ", ".join(f"count(id) FILTER (WHERE {form.format(c)})" for c in conditions)
        assert_sent_whole(both_ways, [f"SELECT {sums} FROM t"])
    chosen = conditions[:: 1 if THOROUGH else 12]
    assert_sent_whole(both_ways, [f"SELECT id FROM t WHERE {condition}" for condition in chosen])


def test_constants_stay_text(both_ways):
    texts = ["it's", "a\\b", "${x}", "${system:user.name}", "é😀; --", "__HIVE_DEFAULT_PARTITION__"]
    queries = ["SELECT id FROM awkward WHERE s = '{}'".format(t.replace("'", "''")) for t in texts]
    outcomes = assert_sent_whole(both_ways, queries)
    assert [outcome.rows for outcome in outcomes] == [[(str(n),)] for n in range(1, 7)]


def test_parameters_in_a_nested_loop(both_ways):
    query = """SELECT n, found.* FROM (VALUES (1), (NULL), (2)) AS wanted (n)
        LEFT JOIN LATERAL (SELECT s FROM awkward WHERE id = n OFFSET 0) AS found ON true"""
    assert "`id` = $1" in sent(both_ways, query)[0]
    (outcome,) = assert_same(both_ways, [query], ordered=True)
    assert outcome.rows == [("1", "it's"), (None, None), ("2", "a\\b")]


def test_times_and_floats_that_the_server_sees_otherwise(both_ways):
    conditions = """ts < '2021-03-14 03:00'; ts = '2000-01-01'; d < '1582-10-10'; f8 = 0; f8 < 0"""
    assert_sent_whole(both_ways, [f"SELECT id FROM awkward WHERE {c}" for c in items(conditions)])


def test_partitions_are_chosen_by_postgresql(both_ways):
    conditions = """region IS NULL; upper(region) > 'A' AND yr IS NULL; region = 'none'
        region = '__HIVE_DEFAULT_PARTITION__'; (region, yr) IN (('a', 2019), ('c d', 2020))
        yr = 2019; yr IS DISTINCT FROM 2020; region IS DISTINCT FROM 'a'; region IS NULL OR yr IS NULL"""
    outcomes = assert_sent_whole(
        both_ways, [f"SELECT id, region, yr FROM t WHERE {c}" for c in items(conditions)]
    )
    assert [bool(outcome.rows) for outcome in outcomes] == [True, True, False, False, *[True] * 5]


GROUPED = [
    """SELECT region, b, count(*), count(DISTINCT c), sum(i4), sum(i8), avg(i2), sum(price * rate),
            avg(big), min(d), max(ts), min(s COLLATE "C"), max(price), bool_and(i4 > 0),
            sum(rate) FILTER (WHERE id < 0)
        FROM t GROUP BY 1, 2 HAVING count(*) > 10""",
    "SELECT count(*), sum(price), sum(f8), max(i4) FROM t WHERE region = 'none'",
]
MORE_GROUPED = [
    "SELECT ts, count(*) FROM awkward GROUP BY 1",
    "SELECT DISTINCT c, d, yr FROM t",
    "SELECT DISTINCT region FROM t",
    "SELECT i4 > 0, v, price, count(f4), count(bin) FROM t GROUP BY 1, 2, 3",
    "SELECT date_trunc('day', ts), extract(month FROM d), sum(i1) FROM t GROUP BY 1, 2",
    "SELECT sum(f8) FROM t WHERE f8 IN (2, -1.5)",
    "SELECT count(*) FROM flat",
]


def test_groups(both_ways):
    assert_sent_whole(both_ways, GROUPED + MORE_GROUPED * THOROUGH)


def test_order_and_limit(both_ways):
    queries = ["SELECT id FROM t ORDER BY ts DESC, price NULLS FIRST, id LIMIT 40 OFFSET 15"]
    if THOROUGH:
        queries += [
            "SELECT id, s FROM awkward ORDER BY ts, id DESC LIMIT 9223372036854775807 OFFSET 1",
            'SELECT c, sum(i2) FROM t GROUP BY c ORDER BY 2 DESC NULLS LAST, c COLLATE "C" LIMIT 5',
            "SELECT id FROM t LIMIT 0",
        ]
    assert_sent_whole(both_ways, queries, ordered=True)


JOINS = [
    """SELECT a.id, b.c, w.s FROM t a JOIN flat b ON a.price = b.big AND a.id < b.id
        LEFT JOIN awkward w ON w.id = a.i4 AND w.s <> 'it''s' WHERE a.region = 'a'""",
]
MORE_JOINS = [
    "SELECT a.id, b.id FROM awkward a FULL JOIN t b ON a.ts = b.ts",
    "SELECT a.id, b.id FROM t a JOIN flat b ON a.region = b.s AND a.id + 1 = b.id",
    "SELECT a.id FROM t a WHERE a.s IN (SELECT s FROM awkward WHERE id < 3)",
    "SELECT a.c, avg(b.price) FROM t a, t b WHERE a.c = b.c AND a.d = b.d GROUP BY 1",
    """SELECT a.id FROM awkward a, t c, flat b WHERE a.id = b.i4 AND b.id = c.id AND c.yr = 2019""",
    """SELECT a.id, n FROM awkward a JOIN (SELECT i4, count(*) AS n FROM t GROUP BY 1) g
        ON g.i4 = a.id""",
    """SELECT s, count(*) FROM (SELECT s FROM t UNION ALL SELECT s FROM awkward) u GROUP BY 1""",
]


def test_joins(both_ways):
    assert_sent_whole(both_ways, JOINS)
    if THOROUGH:
        assert all(len(sent(both_ways, query)) == 1 for query in MORE_JOINS)
        assert_same(both_ways, MORE_JOINS)


def test_what_would_differ_stays_here_or_fails_alike(both_ways, remote):
    conditions = "i4 + 1 < 0; i8 * 2 > 0; i4::smallint > 0; id / i1 > 0; f4 > 0.1; s > 'a'"
    queries = [f"SELECT id FROM flat WHERE {c}" for c in items(conditions)]
    assert ["WHERE" in sent(both_ways, query)[0] for query in queries] == [
        *[True] * 3,
        False,
        remote.kind == "spark",
        False,
    ]
    outcomes = assert_same(both_ways, queries)
    assert [outcome.sqlstate for outcome in outcomes] == [*["22003"] * 3, "22012", None, None]


def test_views_and_other_serdes(both_ways):
    assert both_ways.rows("SELECT id, s FROM few WHERE two_lines LIKE 'i%s_i%'") == [(1, "it's")]
    assert both_ways.rows("SELECT rest FROM by_regex WHERE id = '3'") == [("$",)]
    assert both_ways.value("SELECT to_regclass('here.few')") is None


def test_nested_values_read_as_from_the_files(db, remote):
    tables = remote.hive.database(external("nested", DEFINITIONS), {"nested/rows": ROWS})
    remote.mount(db, tables, execution="remote")
    remote.mount(db, tables, schema="here", hiveserver2=None)
    assert sent(db, "TABLE nested")
    assert_same(db, ["TABLE nested", "SELECT id FROM nested WHERE person IS NULL"])
