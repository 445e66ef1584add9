"""Arrays, maps, structs and unions, and every type in every format that Hive writes."""

import io
import json
import random

import pyarrow as pa
import pytest
from pyarrow import orc

from format_samples import (
    COLUMNS,
    STORAGE,
    assert_as_copy,
    every_format,
    external,
    formats_of,
    texts,
    with_copy,
)
from harness import HIVE_VERSIONS
from harness.parquet import mount_files, parquet


@pytest.mark.parametrize("version", HIVE_VERSIONS)
def test_every_type_in_every_format(db, hive, version):
    every_format(hive, version).mount(db)
    for table in formats_of(version):
        for column in COLUMNS:
            found = texts(db, table, f"id, {column}")
            assert found == texts(db, "source", f"id, {column}"), f"{table}.{column}"
        db.compare_all(
            [
                f"SELECT deep, ints, words FROM {table} WHERE id IN (2, 4)",
                f"SELECT id FROM {table} WHERE person IS NULL OR counts ->> 'bb' = '1'",
                f"SELECT count(*), count(grid) FROM {table}",
                f"SELECT strings, count(*) FROM {table} GROUP BY 1 ORDER BY 1 LIMIT 2",
                f"SELECT a.deep, b.ints FROM {table} a LEFT JOIN source b ON a.id = b.id + 1",
                f"SELECT a.id FROM {table} a JOIN source b USING (amounts, person)",
                f"SELECT counts FROM {table} UNION SELECT counts FROM source",
                f"SELECT chars FROM {table} UNION ALL SELECT chars FROM source",
            ]
        )


def test_values_are_those_that_postgresql_would_make(db, hive):
    every_format(hive, "3.1").mount(db)
    expected = {
        "ints": "{1,NULL,-3}",
        "strings": '{a,"","a string of over twelve bytes"}',
        "chars": '{"a ",ab}',
        "amounts": "{1.50,-999.99,NULL}",
        "doubles": "{1.5,NULL}",
        "flags": "{t,f,t}",
        "days": "{2021-02-03,1969-12-31}",
        "moments": '{"2021-07-01 04:05:06.12"}',
        "counts": '{"a": null, "bb": 1, "é": 3}',
        "person": '{"age": 30, "pay": 12.50, "born": "1990-01-02", "name": "Ann",'
        ' "seen": "2021-01-01T01:02:03.5", "score": 0.1}',
        "grid": "[[1, 2.5], [0.0000001]]",
        "deep": '[{"tags": ["a", "b"], "extra": {"k": 1, "l": 2}}, {"tags": ["c"], "extra": null}]',
    }
    for column, text in expected.items():
        query = f"SELECT {column}::text, {column} = $${text}$$ FROM source WHERE id = 1"
        assert db.rows(query) == [(text, True)]
    assert db.rows("SELECT ints[70], counts -> 'key39' FROM source WHERE id = 4") == [(69, 39)]


def test_an_array_may_be_declared_as_jsonb_but_not_wider(db, hive):
    database = every_format(hive, "3.1")
    database.mount(db)
    db.execute("ALTER FOREIGN TABLE avro ALTER ints TYPE jsonb, ALTER chars TYPE jsonb")
    assert db.rows("SELECT ints, chars FROM avro WHERE id = 1") == [([1, None, -3], ["a ", "ab"])]
    db.execute("ALTER FOREIGN TABLE avro ALTER ints TYPE bigint[]")
    assert "integer[]" in db.error("SELECT id FROM avro").message_hint


def test_nested_strings_in_another_encoding(make_db, hive):
    db = make_db(encoding="LATIN1", locale="C")
    every_format(hive, "3.1").mount(db)
    assert db.rows("SELECT strings, chars FROM orc WHERE id = 2") == [(["é"], ["é "])]
    assert db.value("SELECT counts ->> 'é' FROM orc WHERE id = 1") == "3"
    query = "SELECT counts #>> '{}', strings[1], 'é' = ANY (strings) FROM orc WHERE id < 3"
    assert sorted(db.rows(query)) == [
        ('{"a": null, "é": 3, "bb": 1}', "a", False),
        ('{"k": 1}', "é", True),
    ]


ODD = "a array<string>, m map<int,string>, s struct<x:string,y:array<int>>"
PIECES = [b"1", b"01", b"2", b"x", b"nil", b";", b";", b":", b":", b"\\", b"n", b",", b",", b"\n"]
DELIMITED = (
    "ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' {} COLLECTION ITEMS TERMINATED BY '\\073'"
    " MAP KEYS TERMINATED BY ':' NULL DEFINED AS 'nil'"
)
UNIONS = "id int, u uniontype<int,string,array<int>>"


@pytest.mark.parametrize("version", ["2.3", "4.0"])
def test_nested_text_as_hive_reads_it(db, hive, version):
    noise = b"".join(random.Random(1).choices(PIECES, k=6000))
    hive[version].database(
        "SET hive.vectorized.execution.enabled=false;\n"
        + with_copy("plain", external("plain", ODD, DELIMITED.format("")))
        + with_copy("guarded", external("guarded", ODD, DELIMITED.format("ESCAPED BY '\\\\'")))
        + external("unions", UNIONS)
        + "".join(
            external(f"unions_{name}", UNIONS, STORAGE[name])
            + f"INSERT INTO unions_{name} SELECT * FROM unions;\n"
            for name in ("orc", "avro", "rc_binary")
        ),
        {
            "plain/f": noise,
            "guarded/f": noise,
            "unions/f": b"1\x010\x025\n2\x011\x02x\n3\x012\x021\x032\n4\x01\\N",
        },
    ).mount(db)
    assert_as_copy(db, "plain")
    assert_as_copy(db, "guarded")
    db.compare_all(
        f"SELECT m ->> '1', m ? '2', m -> '1' IS NULL, a[2], cardinality(a), 'x' = ANY (a),"
        f" s #>> '{{y,1}}', s ->> 'y', count(*), count(s) FROM {table} GROUP BY 1, 2, 3, 4, 5, 6, 7, 8"
        for table in ("plain", "guarded")
    )
    for table in ("unions", "unions_orc", "unions_avro", "unions_rc_binary"):
        found = db.column(f"SELECT u FROM {table} ORDER BY id")
        assert found == [{"0": 5}, {"1": "x"}, {"2": [1, 2]}, None]
        db.compare(
            f"SELECT u ->> '0', u ? '1', u #>> '{{2,1}}', u ->> '2', count(u) FROM {table}"
            " GROUP BY 1, 2, 3, 4"
        )


@pytest.mark.parametrize("name", ["orc", "parquet", "avro", "rc_binary", "sequence"])
def test_fields_that_were_added_or_widened(db, hive, name):
    wide = "int" if name == "rc_binary" else "bigint"
    hive["3.1"].database(f"""
        SET hive.metastore.disallow.incompatible.col.type.changes=false;
        CREATE TABLE t (s struct<a:int>, l array<int>) PARTITIONED BY (p int) {STORAGE[name]};
        INSERT INTO t PARTITION (p=1) SELECT named_struct('a', 1), array(2);
        CREATE EXTERNAL TABLE later (s struct<a:{wide},b:string>, l array<{wide}>, c int)
            {STORAGE[name]} LOCATION '${{location}}/t/p=1';""").mount(db)
    assert db.rows("TABLE later") == [({"a": 1, "b": None}, [2], None)]
    query = "SELECT max(s ->> 'a'), count(s ->> 'b'), count(s -> 'b'), sum(l[1]) FROM later"
    assert db.rows(query) == [("1", 0, 1, 2)]


def random_value(generator, kind):
    if generator.random() < 0.15:
        return None
    count = generator.choice([0, 1, 2, 5])
    if pa.types.is_map(kind):
        return [(f"k{n}", random_value(generator, kind.item_type)) for n in range(count)]
    if pa.types.is_list(kind):
        return [random_value(generator, kind.value_type) for _ in range(count)]
    if pa.types.is_struct(kind):
        return {field.name: random_value(generator, field.type) for field in kind}
    if pa.types.is_floating(kind):
        return generator.uniform(-1, 1) * 10.0 ** generator.randint(-300, 300)
    return generator.randrange(50) if pa.types.is_integer(kind) else "é" * generator.randrange(20)


def as_json(value):
    if isinstance(value, list) and value and isinstance(value[0], tuple):
        value = dict(value)
    if isinstance(value, dict):
        return {key: as_json(part) for key, part in value.items()}
    return [as_json(part) for part in value] if isinstance(value, list) else value


@pytest.mark.parametrize("kind", ["parquet", "orc"])
def test_many_rows_of_which_few_are_wanted(db, scratch, kind):
    inner = pa.struct({"Words": pa.list_(pa.string()), "n": pa.int64(), "real": pa.float64()})
    types = {
        "flat": pa.list_(pa.int32()),
        "tree": pa.list_(pa.list_(inner)),
        "pair": pa.struct({"one": inner, "other": pa.string()}),
    }
    generator = random.Random(kind)
    rows = [{n: random_value(generator, t) for n, t in types.items()} for _ in range(12000)]
    columns = {"id": range(len(rows))} | {
        name: pa.array([row[name] for row in rows], types[name]) for name in types
    }
    file = io.BytesIO()
    orc.write_table(pa.table(columns), file, row_index_stride=3000, dictionary_key_size_threshold=1)
    content = file.getvalue() if kind == "orc" else parquet(columns, data_page_size=2000)
    mount_files(db, scratch, {"t/f": content})
    for wanted in (range(len(rows)), [5, 2047, 2048, 9000, 11999]):
        condition = "true" if len(wanted) > 5 else f"id IN {tuple(wanted)}"
        found = db.column(f"SELECT (to_jsonb(t) - 'id')::text FROM t WHERE {condition} ORDER BY id")
        exact = [json.loads(text, parse_int=float) for text in found]
        assert exact == [as_json(rows[n]) for n in wanted]
    db.compare_all(
        f"SELECT DISTINCT id, flat[2], tree #>> '{{1,0,Words}}', tree -> 0 -> 1 ->> 'real',"
        f" pair -> 'one' ->> 'n', pair -> 'one' IS NULL, pair ->> 'one',"
        f" pair ->> 'other', cardinality(flat), flat IS NULL FROM t WHERE {condition}"
        for condition in ("true", "id % 3000 = 7", "tree IS NOT NULL AND 7 = ANY (flat)")
    )


def test_what_postgresql_cannot_store_is_an_error(db, scratch):
    mount_files(
        db,
        scratch,
        {
            "t/f": parquet(
                {
                    "zero": [["a\0b"]],
                    "latin": pa.array([[b"\xe9"]]).view(pa.list_(pa.string())),
                    "clock": pa.array([{"t": 1}], pa.struct({"t": pa.time64("us")})),
                    "odd": [{"n": float("nan"), "b": b"\x01\xff"}],
                }
            )
        },
    )
    for column, words in {"zero": "zero byte", "latin": "UTF-8", "clock": "time"}.items():
        message = db.error(f"SELECT {column} FROM t").message_primary
        assert words in message and f'"{column}"' in message and "t/f" in message
    assert db.value("SELECT odd FROM t") == {"n": "NaN", "b": "\\x01ff"}
