"""make fuzz: damages files that Hive wrote, and reads them with an engine under sanitizers.

Each read must give rows, or an error that names the file.
"""

import bz2
import gzip
import json
import struct
from pathlib import Path

import psycopg
import pyarrow as pa
import pytest
from damage import ROUNDS, assert_sanitized, damaged, generator_for

from format_samples import COLUMNS, CSV, DEFINITIONS, ROWS, STORAGE, external
from harness import BUILD
from test_formats import AVRO_ROWS, EVOLVED, PATTERNS, WRITTEN, avro_file, literal

LAZY = "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe'"
SPARK_FIELDS = {"n": "integer", "s": "string", "t": "timestamp", "d": "decimal(5,2)"}
SPARK_SCHEMA = json.dumps({"fields": [{"name": n, "type": t} for n, t in SPARK_FIELDS.items()]})


def hadoop_blocks(codec):
    packed = pa.compress(ROWS, codec, asbytes=True)
    return struct.pack(">II", len(ROWS), len(packed)) + packed


def spark(name, provider):
    own = f"'spark.sql.sources.provider'='{provider}', 'spark.sql.sources.schema'='{SPARK_SCHEMA}'"
    return external(name, "col int", "", own)


# What Hive writes, with the codec that it is to use.
WRITTEN_BY_HIVE = {name: (storage, None) for name, storage in STORAGE.items()} | {
    "sequence_blocks": (STORAGE["sequence"], "SnappyCodec"),
    "rc_zlib": (STORAGE["rc_binary"], "DefaultCodec"),
    "avro_snappy": (STORAGE["avro"], "SnappyCodec"),
}
FILES = {
    "text/f": ROWS,
    "gz/f.gz": gzip.compress(ROWS, mtime=0),
    "bz2/f.bz2": bz2.compress(ROWS),
    "zst/f.zst": pa.compress(ROWS, "zstd", asbytes=True),
    "snappy/f.snappy": hadoop_blocks("snappy"),
    "lz4/f.lz4": hadoop_blocks("lz4_raw"),
    "csv/f": 'a,"b ""c"", \\" é",d\\e, "f"\n"unclosed,1\n'.encode(),
    "patterns/f": b"03/02/2021 04:05\nFeb 3, 2021 12:05 AM\n2021-02-03T04:05:06.789Z\n1612325106789",
    "evolved/f": avro_file(WRITTEN, AVRO_ROWS),
    "spark_csv/f": b'1,"a\\"b",2021-02-03T04:05:06.789+05:30,1.5\n',
    "spark_json/f": b'{"n": 1, "s": {"a": [1.5e3, "\\n"]}, "t": "2021-02-03T04:05:06Z", "d": 1.5}\n',
}
SCRIPT = (
    "".join(external(name, DEFINITIONS) for name in ("text", "gz", "bz2", "zst", "snappy", "lz4"))
    + external("csv", "a string, b string, c string, d string", CSV)
    + external("patterns", "t timestamp", LAZY, f"'timestamp.formats'='{PATTERNS}'")
    + external("evolved", "", STORAGE["avro"], literal(EVOLVED))
    + "SET mapreduce.output.fileoutputformat.compress.type=BLOCK;\nSET avro.output.codec=snappy;\n"
    + "".join(
        external(name, DEFINITIONS, storage, "'orc.compress'='NONE'")
        + f"SET hive.exec.compress.output={codec is not None};\n"
        + "SET mapreduce.output.fileoutputformat.compress.codec="
        + f"org.apache.hadoop.io.compress.{codec or 'DefaultCodec'};\n"
        + f"INSERT INTO {name} SELECT * FROM text;\n"
        for name, (storage, codec) in WRITTEN_BY_HIVE.items()
    )
    + spark("spark_csv", "csv")
    + spark("spark_json", "json")
)


@pytest.fixture(scope="module")
def tables(module_db, hive):
    database = hive["3.1"].database(SCRIPT, FILES)
    database.mount(module_db)
    module_db.execute("SET statement_timeout = '20s'")
    module_db.rows("TABLE text")
    (engine,) = Path(f"/proc/{module_db.pid}/task/{module_db.pid}/children").read_text().split()
    assert_sanitized(engine)
    return database


@pytest.mark.parametrize("table", [*WRITTEN_BY_HIVE, *(path.split("/")[0] for path in FILES)])
def test_damage(module_db, tables, table):
    (file,) = (tables.path / table).glob("[!._]*")
    original = file.read_bytes()
    generator = generator_for(table)
    columns = module_db.column(
        f"SELECT json_object_keys(to_json(t.*)) FROM (TABLE {table} LIMIT 1) t"
    )
    assert columns
    try:
        for _ in range(ROUNDS):
            content = damaged(generator, original)
            file.write_bytes(content)
            # An error in one column would hide what the others do.
            some = ", ".join(generator.sample(columns, generator.choice([1, len(columns)])))
            condition = "id <> 2" if set(columns) == set(COLUMNS) else "true"
            try:
                module_db.rows(f"SELECT ROW({some})::text FROM {table} WHERE {condition}")
            except psycopg.Error as error:
                message = error.diag.message_primary
                # These two are found only in results, where the file is no longer known.
                if str(file) not in message and error.sqlstate not in ("22003", "22021"):
                    (BUILD / f"fuzz-{table}").write_bytes(content)
                    pytest.fail(f"build/fuzz-{table} gave, for {some}: {message}")
    finally:
        file.write_bytes(original)
