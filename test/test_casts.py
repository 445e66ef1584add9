"""Texts are cast to numbers, and floats summed up, in the engine as PostgreSQL does it."""

import pytest

TEXTS = [
    *["0", "-0", "+7", "007", " 12\t", "\v5\f", "32767", "32768", "-32768", "-32769", "2147483648"],
    *["-2147483648", "9223372036854775807", "-9223372036854775808", "9223372036854775808"],
    *["123456789012345678901234567890.123456789", "1.50", "-0.00", ".5", "5.", "1e3", "1.25E-1"],
    *["12e+1", "1e-50", "1e39", "1e-320", "1e-400", "1e400", "1e200000", "16777217", "0.1"],
    *["0x1F", "-0X_f_f", "0o17", "0b102", "0xFFFFFFFFFFFFFFFFF", "0x", "0x1p3", "1_000", "1_0.0_1"],
    *["1__0", "_1", "1_", "1_.5", "1._5", "1e1_0", "", " ", ".", "-", "+-1", "- 1", "1 2", "1,5"],
    *["1e", "e1", "1f", "12L", "é", "٣", "nope", "infinit"],
]
NOT_FINITE = ["NaN", "nan", "Infinity", "-inf", "+infinity"]
TYPES = ["smallint", "integer", "bigint", "real", "double precision", "numeric", "numeric(12,2)"]


@pytest.fixture(scope="module")
def db(module_db, hive):
    rows = "".join(f"{n}|{text}\n" for n, text in enumerate(TEXTS + NOT_FINITE))
    hive["3.1"].database(
        """CREATE EXTERNAL TABLE texts (n int, s string)
            ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' LOCATION '${location}/texts';
        CREATE TABLE t STORED AS PARQUET AS SELECT * FROM texts;""",
        {"texts/rows": rows.encode()},
    ).mount(module_db)
    module_db.execute("LOAD 'hivefed'")
    return module_db


def compare_pushed(db, queries):
    assert [q for q in queries if db.plan(q)["Node Type"] != "Foreign Scan"] == []
    return db.compare_all(queries)


@pytest.mark.parametrize("type", TYPES)
def test_each_text_gives_the_same_number_or_error(db, type):
    count = len(TEXTS) + (0 if "numeric" in type else len(NOT_FINITE))
    queries = [f"SELECT max(s::{type}) FROM t WHERE n = {n}" for n in range(count)]
    outcomes = compare_pushed(db, queries)
    assert {outcome.sqlstate for outcome in outcomes} == {None, "22P02", "22003"}


def test_errors_name_the_text(db):
    error = db.error("SELECT sum(s::int) FROM t WHERE s = 'nope'")
    assert error.message_primary == 'invalid input syntax for type integer: "nope"'
    error = db.error("SELECT sum(s::numeric) FROM t WHERE s = 'NaN'")
    assert error.message_primary == 'hivefed-engine has no numeric "NaN"'
    assert "double precision" in error.message_hint


def test_a_condition_guards_a_cast_wherever_it_stands(db):
    clean = "(SELECT n, s::int AS i FROM t WHERE s ~ '^[0-9]{1,5}$')"
    queries = [
        "SELECT sum(s::int) FROM t WHERE s ~ '^[0-9]{1,5}$' AND s::int > 5",
        "SELECT sum(CASE WHEN s ~ '^[0-9]{1,5}$' THEN s::int END) FROM t",
        "SELECT sum(s::int) FILTER (WHERE n < 3), count(*) FROM t",
        f"SELECT count(*) FROM {clean} c JOIN t USING (n) WHERE i > 5",
        f"SELECT count(*) FROM {clean} c JOIN t ON i = t.n WHERE t.n > 5",
        f"SELECT count(*) FROM {clean} c JOIN t ON i = t.n WHERE t.n = 7",
        f"SELECT count(*) FROM t WHERE n IN (SELECT i FROM {clean} c) AND n > 5",
        f"SELECT count(*) FROM ({clean} UNION ALL {clean}) u WHERE i IN (7, 8)",
        f"SELECT count(*) FROM (SELECT i, count(*) FROM {clean} c GROUP BY 1) g WHERE i > 5",
        f"SELECT i FROM {clean} c GROUP BY ROLLUP (i) HAVING i = 7",
        "SELECT count(*) FROM t JOIN (SELECT 6 / n AS q FROM t WHERE s <> '0' UNION ALL"
        " SELECT 6 / n FROM t WHERE s !~ '^0') u ON q = n WHERE q IN (2, 3)",
        "SELECT count(*) FROM t a JOIN t b ON a.s::int = b.n WHERE a.n < 4 AND b.n > 5",
        "SELECT count(*) FROM t a JOIN t b ON a.s::int = b.n WHERE a.s ~ '^[0-9]{1,5}$' AND b.n = 7",
    ]
    assert [outcome.sqlstate for outcome in compare_pushed(db, queries)] == [None] * len(queries)


def test_floats_are_rounded_to_even_integers(db):
    values = ["n / 2::float8", "n::real / -2::real", "2147483647.4 + n % 2 * 0.2::float8"]
    values += ["-32768 - n % 2 * 0.6::float8", "n * 1e18::float8"]
    queries = [
        f"SELECT sum(({value})::{type}) FROM t WHERE n BETWEEN {rows}"
        for value in values
        for type in TYPES[:3]
        for rows in ("0 AND 0", "0 AND 20")
    ]
    queries += [f"SELECT sum(s::float8::bigint) FROM t WHERE s = '{s}'" for s in NOT_FINITE]
    assert {outcome.sqlstate for outcome in compare_pushed(db, queries)} == {None, "22003"}


def test_spreads_and_signs_of_floats(db):
    spreads = "stddev({0}), stddev_pop({0}), variance({0}), var_pop({0}) FILTER (WHERE n > 0)"
    queries = [
        f"SELECT {spreads.format(value)} FROM t WHERE {rows}"
        for value in ("s::float8", "s::real")
        for rows in ("n < 0", "n = 2", "n < 9", "s = 'NaN'", "n < 3 OR s = 'Infinity'")
    ]
    queries += ["SELECT variance(n * 1e200::float8) FROM t"]
    queries += [f"SELECT n % 3, {spreads.format('n / 7::float8')} FROM t GROUP BY 1"]
    queries += [
        f"SELECT sum(s::float8), avg(s::float8){more} FROM t WHERE {rows}"
        for rows in ("n = 1", "n <= 1")
        for more in ("", ", rank() OVER ()")
    ]
    outcomes = compare_pushed(db, queries)
    assert outcomes[-4].rows == [("-0", "0")]
