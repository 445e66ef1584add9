"""Expressions on nested columns run in the engine, and give what they give on a heap copy."""

import io
import random

import pyarrow as pa
import pytest
from pyarrow import orc

from format_samples import JSON, every_format, external, formats_of
from harness.parquet import mount_files, parquet

ARRAYS = ["ints", "strings", "chars", "amounts", "doubles", "flags", "days", "moments"]
KEYS = {
    "counts": ["a", "bb", "é", "k", "key39", ""],
    "person": ["name", "age", "born", "seen", "score", "pay", "Name", "Ann"],
    "grid": ["0", "1", "+1", " 0", "x"],
    "deep": ["0", "1", "tags", "extra", "k", "z", "a", "c"],
}


def is_pushed(db, query):
    plan = db.plan(query)
    computed = "OVER ()" in query and any("(" in output for output in plan["Output"])
    return plan["Node Type"] == "Foreign Scan" and "Filter" not in plan and not computed


def assert_pushed(db, queries):
    outcomes = db.compare_all(queries)
    assert [query for query in queries if not is_pushed(db, query)] == []
    assert [outcome.message for outcome in outcomes if outcome.sqlstate] == []


def of_each_row(table, expressions):
    """With a window the query is pushed whole, so its outputs are the engine's too."""
    return f"SELECT id, {', '.join(expressions)}, count(*) OVER () FROM {table}"


def random_pick(generator, column, keys):
    def key():
        return f"'{generator.choice(keys)}'"

    def path():
        return f"ARRAY[{', '.join(key() for _ in range(generator.randrange(4)))}]::text[]"

    def index():
        return generator.choice([0, 0, 1, 2])

    value = column
    for _ in range(generator.randrange(4)):
        step = generator.choice(
            [
                f" -> {key()}",
                f" -> {index()}",
                f" -> {index()}",
                f" #> {path()}",
                f"[{key()}]",
                "[0]",
            ]
        )
        value = f"({value}{step})"
    last = [f"->> {key()}", f"->> {index()}", f"#>> {path()}", f"? {key()}", "IS NULL", ""]
    return f"{value} {generator.choice(last)}"


def test_parts_in_every_format(db, hive):
    every_format(hive, "3.1").mount(db)
    generator = random.Random(1)
    elements = [f"{column}[{n}]" for column in ARRAYS for n in (-1, 0, 1, 2, 3, 70, "NULL::int")]
    sizes = [f"cardinality({a}), array_length({a}, 1), {a} IS NOT NULL" for a in ARRAYS]
    searches = [f"{n} = ANY (ints)" for n in (1, -3, 7, 69, 70, "NULL::int")]
    searches += [f"'{text}' = ANY (strings)" for text in ("a", "", "é", "x", "a.b")]
    fields = [f"person {op} '{key}'" for op in ("->", "->>", "?") for key in KEYS["person"]]
    fields += ["deep #>> '{0,extra,l}'", "deep -> 0 -> 'tags' ? 'b'", "deep #>> '{0,NULL}'"]
    queries = []
    for table in ["source", *formats_of("3.1")]:
        chosen = [random_pick(generator, c, keys) for c, keys in KEYS.items() for _ in range(40)]
        queries += [of_each_row(table, e) for e in (elements, sizes + searches + fields, chosen)]
    assert_pushed(db, queries)


def test_queries_above_parts(db, hive):
    every_format(hive, "3.1").mount(db)
    db.execute("CREATE VIEW people AS SELECT * FROM orc WHERE id > 0")
    assert_pushed(
        db,
        [
            "SELECT count(ints), count(counts) FILTER (WHERE id > 1), count(deep -> 1) FROM orc",
            "SELECT sum(ints[1]), sum(amounts[1] * amounts[2]), avg(amounts[1]) FROM parquet",
            "SELECT max(days[1] + 1), min(chars[1]), bool_or(flags[2]) FROM parquet",
            "SELECT id, person FROM avro WHERE person ->> 'name' = 'Bob' AND person IS NOT NULL",
            "SELECT id FROM orc WHERE chars[1] = 'a' OR amounts[1] < 0.001 OR 7 = ANY (ints)",
            "SELECT person ->> 'age', count(*) FROM orc GROUP BY 1 HAVING person ->> 'age' > ''",
            "SELECT a.id, b.counts ? 'a', b.counts IS NULL, cardinality(b.ints) FROM orc a"
            " LEFT JOIN orc b ON a.ints[1] = b.id AND b.person ->> 'name' LIKE 'A%'",
            "SELECT id FROM json a WHERE EXISTS (SELECT FROM avro WHERE id = a.ints[1])",
            "SELECT person ->> 'name', count(deep) FROM people GROUP BY 1",
            "SELECT p ->> 'k', count(*) FROM (SELECT deep #> '{0,extra}' p FROM orc) s GROUP BY 1",
        ],
    )
    db.compare_all(
        [
            "SELECT id, ints[1] + id, person, upper(person ->> 'name') FROM orc WHERE id > 1",
            "SELECT deep -> -1, ints[1], random() > 2 FROM parquet",
            "SELECT jsonb_typeof(deep -> 0), chars[1] FROM parquet ORDER BY id LIMIT 2",
            "SELECT n, (SELECT ints[n] FROM orc WHERE id = 1) FROM generate_series(0, 4) n",
            "SELECT n, (SELECT ints[6 / n] FROM orc WHERE id = 9) FROM generate_series(0, 1) n",
            "SELECT (SELECT ints[1] + n FROM generate_series(1, 1) n) FROM orc",
        ]
    )
    local = [
        f"SELECT id FROM parquet WHERE {condition}"
        for condition in (
            "deep -> -1 ? 'tags'",
            "grid #>> '{-1,0}' = '-1'",
            "ints[id] = 1",
            "ints[1:1] = '{7}'",
            "ints[1][1] IS NULL",
            "array_length(ints, 2) IS NULL",
            "1 < ANY (ints)",
            "5000000000 = ANY (ints)",
            "'a' = ANY (chars)",
        )
    ]
    db.compare_all(local)
    assert [query for query in local if is_pushed(db, query)] == []

    db.execute("DROP VIEW people")
    db.execute("ALTER FOREIGN TABLE orc ALTER amounts TYPE numeric[], ALTER ints TYPE jsonb")
    db.compare("SELECT sum(amounts[1]), max(ints ->> 0), count(ints ->> 1) FROM orc")


def test_keys_and_subscripts_may_be_parameters(db, hive):
    every_format(hive, "3.1").mount(db)
    db.execute("""SET plan_cache_mode = force_generic_plan;
        PREPARE q (text, int) AS SELECT max(counts ->> $1), sum(ints[$2]), bool_or(counts ? $1),
            bool_or($2 = ANY (ints)) FROM parquet WHERE id < 3""")
    assert is_pushed(db, "EXECUTE q('bb', 1)")
    assert db.rows("EXECUTE q('bb', 1)") == [("1", 8, True, True)]
    assert db.rows("EXECUTE q('it''s', 3)") == [(None, -3, False, False)]
    assert db.rows("EXECUTE q(NULL, NULL)") == [(None, None, None, None)]


def test_the_text_of_a_part_is_that_of_jsonb(db, scratch):
    reals = [0.0, -0.0, 1e300, 5e-324, -1.5e-7, 100.0, float("nan"), float("-inf")]
    text = 'a"\\/\b\f\n\r\t\x01\x1f\x7fé'
    values = {
        "id": [1],
        "s": [{"in": {text: text, "reals": reals, "bytes": b"\x00\xff", "flag": True}}],
        "m": pa.array(
            [[("k", [1]), ("j", []), ("k", [None, 2])]], pa.map_(pa.string(), pa.list_(pa.int8()))
        ),
        "n": pa.array([[(1, "a"), (-2, None), (1, "b")]], pa.map_(pa.int32(), pa.string())),
    }
    mount_files(db, scratch, {"t/f": parquet(values)})
    parts = [f"s #>> '{{in,reals,{n}}}', s #> '{{in,reals,{n}}}'" for n in range(len(reals))]
    parts += ["s ->> 'in'", "s #> '{in,reals}' ? 'NaN'", "s #> '{in,reals}' ? '100'", "m #>> '{}'"]
    parts += ["m -> 'k' ->> 0", "m ->> 'j'", "n ->> '1'", "n ->> 1", "n ? '-2'", "n -> '-2' -> 0"]
    assert_pushed(db, [of_each_row("t", parts)])


def test_the_last_of_equal_keys_in_json(db, hive):
    lines = (
        b'{"id": 1, "s": {"a": {"b": 1}, "a": {}, "m": {"k": 1, "k": null}}}\n{"id": 2, "s": {}}'
    )
    columns = "id int, s struct<a:struct<b:int>,m:map<string,int>>"
    hive["3.1"].database(external("t", columns, JSON), {"t/f": lines}).mount(db)
    parts = ["s #>> '{a,b}'", "s #> '{a,b}'", "s -> 'a' ? 'b'", "s #>> '{m,k}'", "s -> 'm' ? 'k'"]
    assert_pushed(db, [of_each_row("t", parts)])


@pytest.mark.parametrize("kind", ["parquet", "orc"])
def test_other_fields_are_not_read(db, scratch, kind):
    generator = random.Random(kind)
    rows = [{"n": n % 7, "long": generator.randbytes(200).hex()} for n in range(5000)]
    file = io.BytesIO()
    orc.write_table(pa.table({"s": rows}), file)
    mount_files(db, scratch, {"t/f": file.getvalue() if kind == "orc" else parquet({"s": rows})})

    def bytes_read(query):
        return db.foreign_scans(query, analyze=True)[0]["Bytes Read"]

    query = "SELECT count(s) FROM t WHERE s ->> 'n' = '3'"
    assert db.value(query) == 714
    for cheap in (
        query,
        "SELECT md5(s ->> 'n') FROM t",
        "SELECT s -> 'n' FROM t ORDER BY s ->> 'n' IS NULL",
    ):
        assert bytes_read(cheap) * 5 < bytes_read("TABLE t")
