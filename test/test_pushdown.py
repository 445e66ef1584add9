"""What goes to the engine: the plan shows that it went, and the rows equal a heap copy's."""

import random

import pytest

from harness.database import plan_nodes
from samples import samples


@pytest.fixture(scope="module")
def db(module_db, hive):
    samples(hive).mount(module_db)
    return module_db


def runs_remotely(db, query):
    plan = db.plan(query)
    return plan["Node Type"] == "Foreign Scan" and "Filter" not in plan


def assert_pushed(db, queries, ordered=False):
    outcomes = db.compare_all(queries, ordered)
    assert [query for query in queries if not runs_remotely(db, query)] == []
    assert [query for query, outcome in zip(queries, outcomes) if outcome.sqlstate] == []


def assert_local(db, queries, ordered=False):
    db.compare_all(queries, ordered)
    assert [query for query in queries if runs_remotely(db, query)] == []


def where(conditions, table="t"):
    return [f"SELECT id FROM {table} WHERE {condition}" for condition in conditions]


OPERATORS = ["=", "<>", "<", "<=", ">", ">="]
CONSTANTS = {
    "i2": ["1", "32767", "32768", "-32769", "5000000000", "1.5"],
    "i4": ["0", "-2147483648", "2147483648", "-2147483649", "1::int2", "0.5::float8"],
    "i8": ["9007199254740992", "9007199254740993", "'-9223372036854775808'", "1e19"],
    "f4": [
        "0.1",
        "0.1::float4",
        "16777217::float8",
        "'NaN'",
        "'Infinity'",
        "1e300::float8",
        "'-0'",
    ],
    "f8": ["0.1", "0.1::float4", "'NaN'", "'-Infinity'", "1e-320::float8", "'-0'"],
    "price": [
        "1.5",
        "1.505",
        "-0.005",
        "1e13",
        "-9999999999999.995",
        "1e50",
        "'NaN'",
        "'-Infinity'",
    ],
    "big": ["1.5", "-0.00000000005", "1e-60", "1e28"],
    "d": [
        "'2000-01-01'",
        "timestamp '2000-01-01 12:00'",
        "timestamp '1969-12-31 00:00'",
        "'infinity'",
        "timestamp '-infinity'",
        "'0044-03-15 BC'",
        "'5874897-12-31'",
    ],
    "ts": [
        "'2000-01-01 12:30:00.000001'",
        "date '2000-01-01'",
        "date '5874897-12-31'",
        "'294276-01-01'",
        "'-infinity'",
        "'0044-03-15 10:00 BC'",
    ],
    "ts::date": ["'2000-01-01'", "'infinity'", "'-infinity'", "'5874897-12-31'", "'294247-01-10'"],
    "d::timestamp": ["'2000-01-01 12:00'", "'infinity'", "'294276-01-01'"],
    "b": ["(id > 300)"],
    "bin": ["'\\x00'", "'\\xff'", "'\\x5c27'", "''"],
    's COLLATE "C"': ["'a'", "''", "'it''s'", "'a\\b'", "'é'"],
    'c COLLATE "C"': ["'a'", "'a  '", "''"],
    'v COLLATE "C"': ["'a '", "s"],
}


@pytest.mark.parametrize("table", ["t", "t_orc", "t_text"])
def test_comparisons(db, table):
    conditions = [
        f"{column} {operator} {constant}"
        for column, constants in CONSTANTS.items()
        for constant in constants
        for operator in OPERATORS
    ]
    assert_pushed(db, where(conditions, table))


def test_constants_out_of_range_keep_nulls_unknown(db):
    conditions = [
        "i2 = 40000",
        "i2 <> 40000",
        "price = 1.505",
        "price < 'NaN'",
        "i2 IN (40000, 1e5)",
    ]
    assert_pushed(db, where([f"({condition}) IS NULL" for condition in conditions]))


def test_conditions(db):
    conditions = [
        "b",
        "NOT b",
        "b IS NOT TRUE",
        "b IS FALSE",
        "b IS UNKNOWN",
        "5 < i4",
        "i2 < i8",
        "f4 = f8",
        "d <= ts",
        "price > rate",
        "s IS NULL OR NOT (i4 > 0 AND v = 'a')",
        "i4 IS DISTINCT FROM i2",
        "i4 IN (1, 2, NULL)",
        "i4 NOT IN (1, 2)",
        "(i4 NOT IN (1, NULL)) IS NULL",
        "i2 = ANY ('{1, 70000}'::int8[])",
        "i4 <> ALL ('{}')",
        "price IN (1.5, 1.505, 1e30, 100.000)",
        "price NOT IN (1.505, 1.506)",
        "f8 IN ('NaN', 0.1, '-0', 3, 4, 5, 6, 7)",
        "s IN ('it''s', '', 'a\\b')",
        "c IN ('a', 'B   ')",
        "c = 'a '",
        "c::text = s",
        "s LIKE 'a%'",
        "s LIKE '_'",
        "s NOT LIKE '%\\%'",
        "s LIKE 'a\\_b'",
        "s LIKE 'a\\\\b'",
        "s LIKE '%_%_%_%%'",
        "c LIKE 'a'",
        "c LIKE 'a___'",
        "s || v = 'aa'",
        "length(s) = 3",
        "length(c) = 1",
        "substr(s, 2, 1) = '本'",
        "id / 7 = 3",
        "i4 % 3 = -1",
        "price * rate > 1",
        "abs(price) - 1 < 0.5",
        "price::float8 > 1.5::float8",
        "d + 1 = '1970-01-01'",
        "d - date '1970-01-01' < 0",
        "ts::date = d",
        "extract(year FROM d) = 2000",
        "extract(week FROM d) = 53",
        "extract(dow FROM ts) = 0",
        "date_part('hour', ts) = 12",
        "date_trunc('month', ts) = '2021-01-01'",
        "(date_trunc('year', ts) <> '2021-01-03 12:00') IS NULL",
        "id * -1 > '-2147483648'::int",
        "coalesce(i4, i2, 0) = 0",
        "nullif(i4, 1) IS NULL",
        "CASE i4 WHEN 1 THEN s WHEN 2 THEN 'a' END = 'a'",
        "d > current_date - 7",
        "region = 'a' OR i4 = 1",
        "s > 'a'",
        "c <= v",
        "v::bpchar = 'a'::bpchar",
        "s ILIKE 'a%'",
        "upper(s) = 'É'",
        "price / 3 > 0.5",
        "big * big * big > 1",
        "big::float8 > 1",
        "s ~* '^(A|it.S)\\d? *$' OR v !~* 'b\\%|a'",
        "s SIMILAR TO '(a|B)_?%'",
        "s LIKE ANY ('{a%,_b,NULL}') OR c NOT LIKE ALL ('{a%}')",
        "(i4 > ALL ('{0,1}')) IS NOT FALSE",
        "(i4, s, d) >= (1, 'a', '2000-01-01')",
        "((i2, price) < (i8, 1.5)) IS NULL",
        "md5(s) < '8'",
        "mod(i8, 3) = mod(price, 2) OR mod(i4, -1) = i2",
        "i4 & 5 = 5 OR i8 | 2 = -5",
        "round(f8) = 0 OR round(id / 2::float8) = trunc(id / 2::float8)",
    ]
    assert_pushed(db, where(conditions))


def test_conditions_that_would_mean_something_else_stay(db):
    conditions = [
        """s > 'a' COLLATE "en-x-icu" """,
        "s ~* 'é'",
        "s ~* '[a-c]'",
        "f4::numeric > 1",
        "d::text = '2000-01-01'",
        "substr(s, 0, 2) = 'a'",
        "ts::timestamptz > d",
        "id < 5 + 0 * random()",
    ]
    assert_local(db, where(conditions))


@pytest.mark.parametrize("zone", ["UTC", "America/New_York", "Australia/Lord_Howe", "Pacific/Apia"])
def test_local_times_are_compared_with_instants(db, zone):
    """The column is moved by quarters of an hour across each change of the clocks."""
    session = db.connect()
    session.execute(f"SET TimeZone = '{zone}'")
    changes = ["2021-03-14 07:00", "2021-11-07 06:00", "2021-04-03 15:00", "2011-12-30 10:00"]
    queries = ["SELECT count(*) FROM t WHERE ts > now() - interval '1 day' OR now() <= d"]
    for change in changes:
        day = f"date '{change[:10]}' + (id % 5 - 2)"
        times = [day, *(f"{day} + interval '{n * 30} min'" for n in (2, 3, 4, 5, 6))]
        counts = [
            f"count(*) FILTER (WHERE {time} {operator} timestamptz '{change}+00' + '{minutes} min')"
            for time in times
            for operator in ("<", "=", ">=")
            for minutes in (-45, 0, 30)
        ]
        queries.append(f"SELECT {', '.join(counts)} FROM t")
    assert_pushed(session, queries)


def test_english_order_finds_capitals(db):
    assert "B" in db.column("SELECT DISTINCT s FROM t WHERE s > 'a'")
    assert "B" in db.column("SELECT DISTINCT region FROM t WHERE region > 'a'")
    assert "B" not in db.column("""SELECT DISTINCT s FROM t WHERE s > 'a' COLLATE "C" """)


def test_nondeterministic_collation(db):
    db.execute(
        "CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2',"
        " deterministic = false)"
    )
    assert_local(
        db,
        [
            "SELECT id FROM t WHERE s = 'a' COLLATE caseless",
            "SELECT id FROM t WHERE s COLLATE caseless IN ('a', 'b')",
            "SELECT count(*) FROM t GROUP BY s COLLATE caseless",
            "SELECT count(DISTINCT s COLLATE caseless) FROM t",
        ],
    )
    assert_pushed(db, ["SELECT id FROM t WHERE region = 'b' COLLATE caseless"])


def test_weaker_condition_is_pushed_and_checked_again(db):
    (query,) = where(["(i4 = 1 AND s ~* '[a]') OR i4 = 2"])
    (scan,) = db.foreign_scans(query)
    assert 'WHERE (("i4" = 1) OR ("i4" = 2))' in scan["Engine SQL"]
    assert "Filter" in scan
    db.compare(query)


def test_errors_are_postgresqls(db):
    failing = {
        "id / i4 = 1": "22012",
        "id % i4 = 1": "22012",
        "1 / f8 = 1 AND f8 = 0": "22012",
        "i4 + i4 > id": "22003",
        "i2 * i2 > id": "22003",
        "i4 / -1 > id": "22003",
        "i8 / -1 > id": "22003",
        "-i8 > id": "22003",
        "abs(i2) > id": "22003",
        "f8 * 10 > id": "22003",
        "f8 * 1e-300 > id": "22003",
        "f4 + f4 > id": "22003",
        "i8::int > id": "22003",
    }
    queries = [*where(failing), "SELECT sum(f8) FROM t WHERE f8 = 1e308"]
    assert all(runs_remotely(db, query) for query in queries)
    states = [outcome.sqlstate for outcome in db.compare_all(queries)]
    assert states == [*failing.values(), "22003"]


def test_guards_run_before_what_they_guard(db):
    guarded = [
        "i4 <> 0 AND 100 / i4 > 1",
        "i1 + 1 <> 0 AND 100 / (i1 + 1) > 1",
        "i4 = 0 OR 100 / i4 > 1",
        "CASE WHEN i4 <> 0 THEN 100 / i4 END > 1",
        "100 / nullif(i4, 0) > 1",
    ]
    assert_pushed(
        db,
        [
            *where(guarded),
            "SELECT sum(100 / i4) FILTER (WHERE i4 <> 0) FROM t",
            "SELECT bool_or(i4 <> 0 AND 100 / i4 > 1) FROM t",
        ],
    )
    assert db.compare("SELECT id FROM t WHERE sign(i4::float8) <> 0 AND 1 + 100 / i4 + id > 1").rows


@pytest.mark.parametrize("table", ["t", "t_orc", "t_text"])
def test_aggregates(db, table):
    lists = [
        "count(*), count(s), count(DISTINCT s), count(DISTINCT c), count(*) FILTER (WHERE b)",
        "sum(i2), sum(i4), sum(i8), sum(price), sum(big), sum(DISTINCT i4)",
        "avg(i2), avg(i4), avg(i8), avg(price), avg(big), avg(DISTINCT rate)",
        "sum(id::float8), avg(id::float4), avg(id * 0.5::float8)",
        "min(i8), max(f4), min(f8), max(price), min(d), max(ts), bool_and(b), bool_or(b)",
        'min(s COLLATE "C"), max(c COLLATE "C")',
        "sum(price * (1 - rate) * (1 + rate)), sum(price * price), sum(price + big)",
        "sum(CASE WHEN i4 = 5 THEN price ELSE 0 END), avg(coalesce(rate, 1) * 1.5)",
        "sum(price) / count(*) + 1, round(avg(price), 1), coalesce(max(id), 0)",
    ]
    endings = ["", "WHERE id < 0", "WHERE region = 'none'", "GROUP BY i4", "GROUP BY region, c"]
    assert_pushed(db, [f"SELECT {items} FROM {table} {end}" for items in lists for end in endings])


def test_grouping(db):
    queries = [
        "SELECT c, v, b, d, ts, bin, price, f8, count(*) FROM t GROUP BY 1, 2, 3, 4, 5, 6, 7, 8",
        "SELECT id % 3 + 1, count(*) FROM t GROUP BY id % 3",
        "SELECT extract(year FROM d), date_trunc('day', ts), count(*) FROM t GROUP BY 1, 2",
        "SELECT upper(s), 5 FROM t GROUP BY s, 2",
        "SELECT FROM t GROUP BY s",
        "SELECT s FROM t GROUP BY s HAVING count(*) > 35 AND sum(price) < 1e14",
        "SELECT 1 FROM t HAVING count(*) > 0",
        "SELECT count(*), sum(price), avg(id) FROM nothing",
        "SELECT s, count(*) FROM nothing GROUP BY s",
        "SELECT count(*) FROM t WHERE current_user = 'nobody'",
        "SELECT DISTINCT c, yr FROM t",
        "SELECT DISTINCT i4 > 0, 'x' FROM t",
        "SELECT min(s), max(v), max(c) FROM t",
        "SELECT stddev(id), var_pop(price), variance(i2) FROM t",
        "SELECT max(CASE WHEN b THEN price ELSE 1e14 END) FROM t",
        "SELECT s FROM t GROUP BY s HAVING avg(id) > 300",
        "SELECT id / 100.0 > 2, sum(price / 7) FROM t GROUP BY 1",
    ]
    assert_pushed(db, queries)


def test_grouping_that_stays(db):
    queries = [
        'SELECT min(s COLLATE "en-x-icu") FROM t',
        "SELECT corr(f8, id) FROM t WHERE f8 = 2",
        "SELECT sum(f4) FROM t WHERE f4 = 0",
        "SELECT count(*) FROM t WHERE s ~* '[a]'",
        "SELECT current_user, count(*) FROM nothing GROUP BY 1",
        "SELECT count(*) FROM t WHERE i4 IN (SELECT g FROM generate_series(1, 2) g) OR b",
    ]
    assert_local(db, queries)


def test_order_and_limit(db):
    keys = ["i8", "f8 DESC", "f4 NULLS FIRST", "big DESC NULLS LAST", "b", "bin", "ts", "id % 5"]
    keys += ['s COLLATE "C" DESC', 'c COLLATE "C"']
    endings = ["", "LIMIT 7", "LIMIT 7 OFFSET 595", "OFFSET 590", "LIMIT 9223372036854775807"]
    queries = [f"SELECT id, c FROM t ORDER BY {key}, id {end}" for key in keys for end in endings]
    queries += [
        "SELECT upper(s) FROM t ORDER BY id LIMIT 2 + 1",
        "SELECT i4, avg(id) FROM t GROUP BY i4 ORDER BY sum(id) DESC, i4 LIMIT 3",
        "SELECT DISTINCT d FROM t ORDER BY d DESC LIMIT 2",
        "SELECT 1 FROM t LIMIT 3",
        "SELECT id FROM t LIMIT 0",
    ]
    assert_pushed(db, queries, ordered=True)


def test_order_and_limit_that_stay(db):
    queries = [
        "SELECT id FROM t ORDER BY s, id LIMIT 5",
        "SELECT id FROM t WHERE s ~* '[a]' ORDER BY id LIMIT 5",
        "SELECT i4 FROM t ORDER BY i4 FETCH FIRST 2 ROWS WITH TIES",
        "SELECT generate_series(1, 2), id FROM t ORDER BY id LIMIT 3",
        "SELECT id, rank() OVER (ORDER BY s) FROM t ORDER BY id LIMIT 3",
        "SELECT i4 FROM t GROUP BY i4 HAVING ln(sum(id)) > 9 ORDER BY i4 LIMIT 2",
        "SELECT id FROM t ORDER BY id LIMIT 2 FOR UPDATE",
        'SELECT id FROM t ORDER BY s COLLATE "C" USING ~<~, id LIMIT 2',
    ]
    assert_local(db, queries, ordered=True)
    assert db.error("SELECT id FROM t LIMIT -1").message_primary == "LIMIT must not be negative"


def test_limit_above_a_local_join_is_not_pushed(db):
    query = "SELECT id FROM t JOIN generate_series(591, 600) g ON g = id LIMIT 10"
    assert len(db.compare(query).rows) == 10
    assert all("LIMIT" not in scan["Engine SQL"] for scan in db.foreign_scans(query))


def test_only_needed_columns_are_fetched(db):
    (scan,) = db.foreign_scans("SELECT id FROM t WHERE i4 = 1 AND s ~* '[a]'")
    assert scan["Engine SQL"] == 'SELECT "id", "s" FROM hive_scan(0) WHERE ("i4" = 1)'


def test_any_condition_on_partition_keys_prunes(db):
    for condition, partitions in [
        ("region >= 'b' AND yr = 2020", 2),
        ("upper(region) ~ '^[AB]$'", 4),
        ("yr > extract(year FROM now()) - 1000 AND region IS NULL", 2),
    ]:
        query = f"SELECT count(*) FROM t WHERE {condition}"
        assert_pushed(db, [query])
        (scan,) = db.foreign_scans(query, analyze=True)
        assert (scan["Partitions Read"], scan["Partitions Skipped"]) == (partitions, 8 - partitions)


@pytest.mark.parametrize(
    ("condition", "possible"),
    [
        ("i4 > 5 AND i4 < 3", False),
        ("i4 >= 5 AND i4 <= 5", True),
        ("i4 > 5 AND i4 <= 5", False),
        ("i4 IS NULL AND i4 <> 1", False),
        ("i4 IS NULL AND i4 <> ALL ('{}')", True),
        ("i4 IN (1, 2) AND i4 NOT IN (2, 1)", False),
        ("i4 NOT IN (1, NULL)", False),
        ("(i4 < 1 OR i4 > 1) AND i4 IN (1, NULL)", False),
        ("(i4 < 1 OR id = 1) AND i4 > 1", True),
        ("b AND NOT b", False),
        ("""s > 'a' COLLATE "C" AND s IN ('B', 'A')""", False),
        ("region > 'a' AND region IN ('B', 'A')", True),
    ],
)
def test_contradictions_read_nothing(db, condition, possible):
    (query,) = where([condition])
    db.compare(query)
    (scan,) = db.foreign_scans(query, analyze=True)
    assert (scan["Splits Read"] > 0) == possible


def test_pushdown_off_also_replans_prepared_statements(db):
    session = db.connect()
    session.execute("PREPARE counted AS SELECT count(*) FROM t WHERE yr = 2020 AND b")
    pushed = session.value("EXECUTE counted")
    session.execute("SET hivefed.pushdown = off")
    top, *_, scan = plan_nodes(session.plan("EXECUTE counted"))
    assert top["Node Type"] == "Aggregate"
    assert scan["Engine SQL"] == 'SELECT "b", "yr" FROM hive_scan(0)'
    assert session.value("EXECUTE counted") == pushed


def test_settings_do_not_change_constants(db):
    session = db.connect()
    session.execute("SET extra_float_digits = -10; SET bytea_output = escape")
    session.execute("SET DateStyle = 'SQL, DMY'; SET standard_conforming_strings = off")
    conditions = ["f8 < 0.1000000000001", "d = '03/01/2021'", "bin = E'\\\\000'", "s = E'a\\\\b'"]
    assert_pushed(session, where(conditions))


def test_wider_declared_types(db, hive):
    db.execute(
        f"""CREATE FOREIGN TABLE wider (id bigint, i2 numeric(9,2), f4 float8, price numeric,
                rate numeric(20,6), c text, v text)
            SERVER hive OPTIONS (schema_name '{samples(hive).name}', table_name 't')"""
    )
    declared = db.rows("SELECT i2::text, rate::text, c, f4::text FROM wider ORDER BY id")
    assert declared == db.rows(
        """SELECT i2::numeric(9,2)::text, rate::numeric(20,6)::text, c::text, f4::float8::text
           FROM t ORDER BY id"""
    )
    queries = where(["c = 'a'", "f4 = 0.1", "i2 > 0.5", "id * 1e9::int8 > 3e10"], "wider")
    assert_pushed(db, [*queries, "SELECT c, sum(rate * price), avg(i2) FROM wider GROUP BY c"])


@pytest.mark.parametrize(("encoding", "locale"), [("LATIN1", "C"), ("SQL_ASCII", "C")])
def test_other_encodings(make_db, hive, encoding, locale):
    db = make_db(encoding=encoding, locale=locale)
    samples(hive).mount(db)
    db.execute("CREATE TABLE accented AS SELECT id, s FROM t WHERE s = 'é'")
    assert db.column("SELECT DISTINCT s FROM accented") == ["é"]
    for condition in ["s LIKE '_'", "length(s) = 1"]:
        assert db.value(f"SELECT count(*) FROM t WHERE s = 'é' AND {condition}") == db.value(
            f"SELECT count(*) FROM accented WHERE {condition}"
        )
    if encoding == "LATIN1":
        assert db.error("SELECT s FROM t").sqlstate == "22P05"


def test_huge_conditions(db):
    ids = ", ".join(str(n) for n in range(0, 100_000, 2))
    nested = "i4"
    for _ in range(40):
        nested = f"nullif({nested}, 5)"
    db.compare_all(where([f"id IN ({ids})", f"{nested} = 1", " + ".join(["id"] * 500) + " < 900"]))
    pairs = ", ".join(f"({n}, {n % 3})" for n in range(0, 2000, 2))
    others = " AND ".join(f"i4 <> {n}" for n in range(2, 200))
    assert_pushed(db, where([f"(id, i4) IN ({pairs})", f"({others}) IS NOT TRUE"]))


def test_long_lists(db):
    def listed(sample, *others):
        return ", ".join([*(sample.format(n) for n in range(10, 50)), *others])

    lists = {
        "id": listed("{}", "10", "600"),
        "i2": listed("{}", "-32768", "70000"),
        "i8": listed("{}", "'-9223372036854775808'", "9007199254740993"),
        "i4 + 1::int8": listed("{}", "2147483648"),
        "f8": listed("{}", "'-0'", "'NaN'"),
        "price": listed("{}.001", "1.50", "-9999999999999.99", "1e30"),
        "big": listed("{}", "-0.0000000001"),
        "rate * 2": listed("{}", "0.25"),
        "s": listed("'a,{}'", "''", "'a '", "'a\\b'", "'it''s'", "'日本語'"),
        "s || ',long enough to be apart'": listed("'{}\\'", "'a,long enough to be apart'"),
        "c": listed("'{}'", "'a '", "'é'"),
        "bin": listed("'{}'", "'\\x00'", "'\\x5c27'", "'\\xff'"),
        "d": listed("'19{}-01-01'", "'1600-02-29'", "'infinity'", "'0001-01-01 BC'"),
        "ts": listed("'19{}-01-01'", "'2000-01-01 12:30:00.000001'", "'-infinity'"),
        "i1": listed("{}", "7", "NULL"),
    }
    tests = [f"{value} {op} ({items})" for value, items in lists.items() for op in ("IN", "NOT IN")]
    assert "is_listed(" in db.explain(where(tests)[0])
    assert_pushed(
        db, [query for table in ("t", "t_orc", "t_text") for query in where(tests, table)]
    )
    assert_pushed(db, [f"SELECT {test}, count(*) FROM t GROUP BY 1" for test in tests])
    assert_pushed(db, where([f"id = ANY ('{{{','.join(map(str, range(0, 30000, 7)))}}}')"]))


def test_regular_expressions(db):
    common = [r"^a.$", r"^(a|B)+ *$", r"\\", r"[^a-z ]{2,}", r"^\d{2}$|本", r"a\%?", "", "^.{3}$"]
    texts = ["s", "c", "id::text", r"(s || E'\n' || v)"]
    tests = [f"{s} {op} '{p}'" for p in common for s in texts for op in ("~", "!~")]
    assert_pushed(db, where(tests))
    others = [r"\w", r"(a)\1", "(?i)a", "a{02}", "[[:alpha:]]", r"\ma", "***=a", "a*?", "a{"]
    assert_local(db, where(f"s ~ '{pattern}'" for pattern in others))

    rng = random.Random(1)
    pieces = [
        *"ab é.^$|*+?()[]-{}\\1,",
        "[a-c]",
        "[^a]",
        "(a|)",
        "(.$)",
        "{1,2}",
        r"\d",
        r"\.",
        "\n",
    ]
    patterns = ["".join(rng.choices(pieces, k=rng.randint(1, 5))) for _ in range(300)]
    columns = [f"count(*) FILTER (WHERE s || E'\\n' || c ~ '{pattern}')" for pattern in patterns]
    pushed = [column for column in columns if runs_remotely(db, f"SELECT {column} FROM flat")]
    assert len(pushed) > 50
    assert_pushed(db, [f"SELECT {', '.join(pushed)} FROM flat"])


def test_split_part(db):
    parts = [
        f"split_part(s || 'aaa' || v, '{d}', {n})" for d in ("a", "aa", "é") for n in (1, 3, -2)
    ]
    assert_pushed(db, [f"SELECT {part}, count(*) FROM t GROUP BY 1" for part in parts])
    assert_local(db, where(["split_part(s, '', 1) = 'a'", "split_part(s, 'a', id) = ''"]))
