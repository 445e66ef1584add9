"""Conditions, order and groups on Solr equal those on a heap copy, and are sent when they can be."""

import random
from datetime import UTC, datetime, timedelta

import pytest

STRINGS = [
    *["k:v", "${y:a}", "OR", "*", "a b", "red fox", "red", "a red fox", "", " ", "a,b", ",", "B"],
    *["a", "é", "\U0001f600", "\uffee", "\u3000", 'q"', "back\\", "50%", "a_b", "{!x}", "a?", "TO"],
    *["line\nbreak", "u0041", "/x/", "-1", "a]"],
]
INTS = [0, 1, -1, 5, 7, 2**31 - 1, -(2**31)]
LONGS = [0, 5, -5, 2**31, 2**53 + 1, 2**63 - 1, -(2**63)]
FLOATS = ["0.0", "-0.0", "0.1", "-1.5", "16777216", "1.4e-45", "NaN", "Infinity", "-Infinity"]
DOUBLES = [*FLOATS[:5], "5e-324", "-5e-324", "1.7976931348623157e308", *FLOATS[6:]]
DATES = [
    *["1970-01-01T00:00:00Z", "1969-12-31T23:59:59.999Z", "2020-02-29T12:00:00.001Z"],
    *["0000-06-01T00:00:00Z", "-0100-01-01T00:00:00Z", "+12020-01-01T00:00:00Z"],
]
SQL_DATES = [
    *["1970-01-01 00:00Z", "1969-12-31 23:59:59.999Z", "1969-12-31 23:59:59.9995Z", "infinity"],
    *["2020-02-29 12:00:00.001Z", "2020-02-29 12:00:00.0011Z", "0001-06-01 00:00Z BC"],
    *["12020-01-01 00:00Z", "-infinity"],
]
# Column, Solr type, declared type, values in Solr, and constants.
COLUMNS = [
    ("s", "string", 'text COLLATE "C"', STRINGS, STRINGS),
    ("i", "pint", "int8", INTS, [*INTS, 2**31, -(2**40)]),
    ("l", "plong", "int8", LONGS, [*LONGS, 2**53]),
    ("f", "pfloat", "float4", FLOATS, FLOATS),
    ("d", "pdouble", "float8", DOUBLES, DOUBLES),
    ("dt", "pdate", "timestamptz", DATES, SQL_DATES),
    ("b", "boolean", "bool", [True, False], [True, False]),
]
# How a field is kept. The first letter of a column's name says which.
KEPT = {
    "a": {"indexed": True, "docValues": True, "stored": True},
    "v": {"indexed": False, "docValues": True, "stored": False},
    "x": {"indexed": True, "docValues": False, "stored": True},
    "m": {"indexed": True, "docValues": True, "stored": True, "multiValued": True},
}
ZONES = ["UTC", "America/St_Johns", "Asia/Kathmandu", "America/Sao_Paulo", "Australia/Lord_Howe"]


def literal(value, kind):
    return "'" + str(value).replace("'", "''") + "'::" + kind.split()[0]


def make_documents():
    generator = random.Random(1)
    starts = [datetime(2006, 10, 28, 20), datetime(2006, 11, 4, 12), datetime(2006, 12, 31, 1)]
    for number in range(400):
        document = {"id": str(number), "n_i": number % 7 or None, "n_d": number % 5 / 4 or None}
        for name, _, _, values, _ in COLUMNS:
            for kept in "avx":
                document[kept + name] = generator.choice([None, *values])
            document["m" + name] = generator.choices(values, k=generator.randrange(4)) or None
        when = generator.choice(starts) + timedelta(minutes=generator.randrange(2000))
        if number < 3:
            when = datetime(2006, 10, 29, 2, 29, 30) + timedelta(minutes=number)
        document["when_dt"] = (
            when.replace(tzinfo=UTC).isoformat()[:19] + "Z" if number % 9 < 8 else None
        )
        document["words_t"] = generator.choice(["Apple pie", "!!!", None])
        yield document


@pytest.fixture(scope="module", params=["cloud", "standalone"])
def db(request, solr, module_db):
    with solr(request.param).temporary() as collection:
        collection.configure("set-user-property", {"update.autoCreateFields": "false"})
        collection.define(
            "add-field",
            *(
                {"name": kept + name, "type": field, "uninvertible": False} | properties
                for name, field, *_ in COLUMNS
                for kept, properties in KEPT.items()
            ),
        )
        collection.add(make_documents())
        declared = [
            f"{kept}{name} " + (kind.split()[0] + "[]" if kept == "m" else kind)
            for name, _, kind, *_ in COLUMNS
            for kept in KEPT
        ]
        declared = ", ".join(declared).replace("as text", '"as" text')
        extra = """id text, n_i int, n_d float8, when_dt timestamptz, words_t text,
            english varchar OPTIONS (column_name 'as'), number int OPTIONS (column_name 'id'),
            wall timestamp OPTIONS (column_name 'when_dt')"""
        collection.declare(module_db, "t", f"{declared}, {extra}")
        yield module_db
        module_db.execute("DROP SERVER solr CASCADE; RESET ALL")


def is_pushed(db, query):
    plan = db.plan(query)
    return plan["Node Type"] == "Foreign Scan" and "Filter" not in plan


def check_conditions(db, conditions, pushed=True):
    queries = [f"SELECT id FROM t WHERE {condition}" for condition in conditions]
    for query, outcome in zip(queries, db.compare_all(queries)):
        assert outcome.sqlstate is None, outcome.message
        assert pushed is None or is_pushed(db, query) == pushed, query


@pytest.mark.parametrize(("name", "kind", "constants"), [(c[0], c[2], c[4]) for c in COLUMNS])
def test_comparisons(db, name, kind, constants):
    generator = random.Random(name)
    check_conditions(
        db,
        [
            f'"{generator.choice("avx")}{name}" {operator} {literal(constant, kind)}'
            for constant in constants
            for operator in ("=", "<>", "<", "<=", ">", ">=")
        ]
        + [f'"{kept}{name}" IS {word} NULL' for kept in KEPT for word in ("", "NOT")],
    )


def test_special_strings_match_only_themselves(db):
    for value in STRINGS:
        assert db.column("SELECT DISTINCT english FROM t WHERE english = %s", [value]) == [value]


def test_lists(db):
    conditions = []
    for name, _, kind, _, constants in COLUMNS:
        for chosen in (constants[:2], constants[1:], constants[::2] * 3):
            listed = ", ".join(literal(constant, kind) for constant in chosen)
            for kept in "ax" + "v" * (name in "sb"):
                conditions += [
                    f'"{kept}{name}" IN ({listed})',
                    f'"{kept}{name}" NOT IN ({listed})',
                    f'"{kept}{name}" NOT IN ({listed}, NULL)',
                ]
    check_conditions(db, [*conditions, "ai <> ALL ('{}')", "ai = ANY ('{}')"])
    check_conditions(db, ["vl IN (0, 1, 2, 3, 4, 5)", "vl NOT IN (0, 1, 2, 3, 4, 5)"], pushed=False)


def test_a_list_of_100000_values(db):
    numbers = "{" + ",".join(map(str, range(5, 100005))) + "}"
    check_conditions(db, [f"{column} = ANY ('{numbers}')" for column in ("id", "al")])


def test_like(db):
    patterns = ["red%", "%fox", "%red%", "_", "%", "%%", "", "a_b", r"a\_b", r"50\%", "*", "*%"]
    patterns += ["a?%", "\U0001f600%", "\u3000%", "back\\\\%", "%\\\\", "u%", "k:_", "%\n%", "/%/"]
    patterns += ["{!%", "${%", "% %", "-%", 'q"%', "O_", "é%", "a%b%"]
    check_conditions(
        db,
        [
            f'"{kept}s" {operator} {literal(pattern, "text")}'
            for pattern, kept in zip(patterns, "avx" * 20)
            for operator in ("LIKE", "NOT LIKE")
        ],
    )
    check_conditions(db, [f"xs NOT LIKE '{p}'" for p in ("a" * 2000 + "%", "%a" + "_" * 30)], False)


def test_arrays(db):
    conditions = []
    for name, _, kind, _, constants in COLUMNS:
        first, second = (literal(constant, kind) for constant in constants[:2])
        for test in (
            f"{first} = ANY (m{name})",
            f"m{name} && ARRAY[{first}, {second}, NULL]",
            f"m{name} @> ARRAY[{first}, {second}]",
            f"ARRAY[{first}, NULL] <@ m{name}",
            f"m{name} @> '{{}}'",
            f"m{name} && '{{}}'",
        ):
            conditions += [test, f"NOT ({test}) OR id = '1'"]
    conditions += ["5 < ANY (mi)", "5 = ANY (ml)", "'NaN' <= ANY (md)"]
    check_conditions(db, [c for c in conditions if "NOT (" not in c or "ANY" not in c])
    check_conditions(db, [c for c in conditions if "ANY" in c] + ["5 <> ANY (mi)"], pushed=None)
    check_conditions(db, ["mi[1] = 5", "mi[2] IS NULL", "cardinality(ml) > 1"], pushed=False)
    db.compare_all(
        [
            "SELECT id, mi[1], cardinality(ml) FROM t",
            "SELECT id FROM t ORDER BY mi[1], id LIMIT 3",
            "SELECT count(mi), sum(mi[1]) FROM t",
            "SELECT mi[1], count(*) FROM t GROUP BY 1",
        ]
    )


def test_logic_and_constants_of_other_types(db):
    db.execute("SET timezone = 'Asia/Tokyo'")
    check_conditions(
        db,
        [
            *["ab", "NOT ab", "ab IS NOT TRUE", "vb IS FALSE", "(ai > 1 OR ab) IS NOT FALSE"],
            *["ai IS DISTINCT FROM 5", "ai IS NOT DISTINCT FROM 5", "af = 16777217", "af > 0.1"],
            *["when_dt >= date '2006-10-29'", "when_dt < timestamp '2006-10-29 11:30'"],
            *["wall >= date '2006-10-29'", "n_i < 3000000000", "english LIKE 'r%'"],
        ],
    )


def test_what_solr_would_get_wrong_stays_here(db):
    check_conditions(
        db,
        [
            *["words_t = 'apple'", "words_t = '!!!'", "words_t IS NULL", "words_t LIKE 'A%'"],
            *["english > 'a'", "ai = al", "ai < 1.5", "number > 350", "number = 7"],
            *["number IN (0, -3, 399)", "number <> 7", "ai = 5 OR lower(xs) = 'b'"],
            " OR ".join(f"ai = {n} AND al = {n}" for n in range(600)),
        ],
        pushed=False,
    )
    (scan,) = db.foreign_scans("SELECT id FROM t WHERE number = 7", analyze=True)
    assert scan["Documents Read"] == 1


def random_condition(generator, depth):
    if depth and generator.random() < 0.7:
        left, right = (random_condition(generator, depth - 1) for _ in range(2))
        form = generator.choice(
            ["({} AND {})", "({} OR {})", "NOT ({} AND {})", "({} IS NOT TRUE)"]
        )
        return form.format(left, right)
    name, _, kind, _, constants = generator.choice(COLUMNS)
    column = f'"{generator.choice("avx")}{name}"'
    values = [literal(constant, kind) for constant in generator.choices(constants, k=6)]
    return generator.choice(
        [
            f"({column} {generator.choice(['=', '<>', '<', '<=', '>', '>='])} {values[0]})",
            f"({column} IN ({', '.join(values[: generator.randint(2, 6)])}))",
            f"({column} IS NULL)",
            f"({values[0]} = ANY (m{name}))",
            f"(length({column}::text) > 2)",
        ]
    )


def test_random_conditions(db):
    generator = random.Random(2)
    check_conditions(db, [random_condition(generator, 4) for _ in range(250)], pushed=None)


def test_parameters(db):
    db.execute("SET enable_hashjoin = off; SET enable_mergejoin = off; SET enable_material = off")
    db.compare_all(
        f"SELECT v, (SELECT count(*) FROM t WHERE {condition}) FROM unnest(ARRAY[{values}, NULL]) v"
        for condition, values in [
            ("ai >= v", "5, 3000000000"),
            ("ad < v", "'NaN'::float8, 0"),
            ("xs LIKE v", "'r%', repeat('a', 500), 'red'"),
            ("xs NOT LIKE v", "'r%', repeat('a', 500)"),
            ("ai IS DISTINCT FROM v", "5"),
            ("v OR ab", "true, false"),
            ("when_dt > v", "date '2006-10-29'"),
            ("v = ANY (ms)", "'red', ''"),
            ("number = v", "3, -1"),
        ]
    )
    db.execute("RESET ALL")


def test_order_with_limit(db):
    queries = [
        f'SELECT "{kept}{name}" IS NULL, "{kept}{name}" {"+ 0" * (name in ("f", "d"))} FROM t'
        f' ORDER BY "{kept}{name}" {direction} NULLS {nulls} LIMIT 150 OFFSET 10'
        for name, *_ in COLUMNS
        for kept, direction, nulls in [
            ("a", "ASC", "LAST"),
            ("v", "DESC", "LAST"),
            ("a", "ASC", "FIRST"),
            ("v", "DESC", "FIRST"),
        ]
    ]
    queries += ['SELECT id FROM t WHERE ab ORDER BY ai DESC, vs, id COLLATE "C" LIMIT 30']
    queries += ["SELECT 1 FROM t LIMIT 7 OFFSET 398", "SELECT id FROM t LIMIT 0"]
    db.compare_all(queries, ordered=True)
    assert [query for query in queries if not is_pushed(db, query)] == []

    local = ["english", "ad, id", "xi, id", "ms, id", "number"]
    queries = [f"SELECT {keys.split(', ')[-1]} FROM t ORDER BY {keys} LIMIT 200" for keys in local]
    db.compare_all(queries, ordered=True)
    assert not any(is_pushed(db, query) for query in queries)


def check_groups(db, queries, by_facets=True):
    for query, outcome in zip(queries, db.compare_all(queries)):
        assert outcome.sqlstate is None, outcome.message
        (scan,) = db.foreign_scans(query, analyze=True)
        assert "json.facet" in scan["Solr Request"], query
        assert (scan["Documents Read"] == 0) == by_facets, query


def test_groups(db):
    totals = "count(*), count(vs), sum(n_i), avg(n_i), sum(n_d), avg(n_d), min(al), max(vl)"
    totals += ", min(vs), max(adt), sum(ai), max(n_d), count(ab)"
    check_groups(
        db,
        [
            f'SELECT "{k}{c}", {totals} FROM t GROUP BY 1'
            for k in "av"
            for c in ("s", "i", "l", "dt", "b")
        ]
        + [f"SELECT {c} + 0, count(*) FROM t WHERE {c} <> 'NaN' GROUP BY {c}" for c in ("af", "vd")]
        + [f"SELECT {totals} FROM t WHERE {c}" for c in ("true", "ab", "n_i = 99", "n_i IS NULL")]
        + [
            "SELECT english, ab, n_i, count(*), sum(n_d) FROM t GROUP BY 1, 2, 3",
            "SELECT DISTINCT vb, vs FROM t",
            "SELECT ab, count(DISTINCT vs), count(*), sum(n_i) FROM t GROUP BY 1",
            "SELECT count(DISTINCT n_d) FROM t",
            "SELECT count(DISTINCT ad) FROM t WHERE n_i = 99",
            "SELECT 1 FROM t GROUP BY ab",
            "SELECT ai, count(*) FROM t WHERE n_i = 99 GROUP BY 1",
            "SELECT ai, count(*) FROM t GROUP BY 1 HAVING sum(n_i) > 150 ORDER BY 2, 1 LIMIT 3",
        ],
    )


def test_groups_that_solr_would_get_wrong_come_from_documents(db):
    check_groups(
        db,
        [
            "SELECT ab, sum(al), avg(vl), count(*), count(DISTINCT ai) FROM t GROUP BY 1",
            "SELECT max(ad), min(vf), avg(af), count(*) FROM t",
            "SELECT af + 0, count(*) FROM t GROUP BY af",
            "SELECT adt::date, max(vs) FROM t GROUP BY 1",
        ],
        by_facets=False,
    )
    assert db.value("SELECT sum(al) FROM t WHERE al = 9007199254740993") % 9007199254740993 == 0
    db.compare_all(
        [
            "SELECT xi, count(*) FROM t GROUP BY 1",
            "SELECT ms, count(*) FROM t GROUP BY 1",
            "SELECT words_t, max(english), count(*) FILTER (WHERE ab) FROM t GROUP BY 1",
            "SELECT count(DISTINCT ai), count(DISTINCT al), bool_or(ab), sum(DISTINCT ai) FROM t",
        ]
    )


@pytest.mark.parametrize("zone", ZONES)
def test_calendar_groups(db, zone):
    db.execute("SET timezone = %s", [zone])
    keys = [
        *["extract(year FROM when_dt)", "date_trunc('month', when_dt)", "when_dt::date"],
        *["date_part('DAY', when_dt), extract(year FROM when_dt)::int", "wall::date"],
        "extract(quarter FROM when_dt), ab",
    ]
    check_groups(db, [f"SELECT {k}, count(*), sum(n_i) FROM t GROUP BY {k}" for k in keys])
    check_groups(
        db,
        [
            "SELECT date_trunc('hour', when_dt), count(*) FROM t"
            " WHERE when_dt BETWEEN '2006-10-01' AND '2006-11-06' GROUP BY 1",
            "SELECT when_dt::date, count(*) FROM t WHERE when_dt IS NULL GROUP BY 1",
            "SELECT count(DISTINCT date_trunc('year', when_dt)) FROM t",
        ],
    )
    db.execute("RESET timezone")
