"""CSV, JSON, Avro, SequenceFile and RCFile, and Hadoop's codecs, against what Hive reads."""

import bz2
import json
import random
import struct
from datetime import datetime

import pyarrow as pa
import pytest

from format_samples import (
    CSV,
    HCATALOG_JSON,
    JSON,
    STORAGE,
    assert_as_copy,
    external,
    texts,
    with_copy,
)
from harness.parquet import mount_files, parquet, signed_by_java

BOM = b"\xef\xbb\xbf"
STRINGS = "a string, b int, c string, d date"
CSV_PIECES = ['"', '"', '"', ",", ",", ",", "\\", "a", "é", " ", "a longer piece of text", "'", ";"]


@pytest.mark.parametrize("version", ["1.2", "4.0"])
def test_csv_as_hive_reads_it(db, hive, version):
    noise = "".join(random.Random(2).choices([*CSV_PIECES, "\n", "\r\n"], k=30000)).encode()
    options = "WITH SERDEPROPERTIES ('separatorChar'='\\073', 'quoteChar'=\"'\", 'escapeChar'='a')"
    hive[version].database(
        with_copy("usual", external("usual", STRINGS, CSV))
        + with_copy("chosen", external("chosen", STRINGS, f"{CSV} {options}"))
        + external("saved", "a string, b string", CSV, "'skip.header.line.count'='1'"),
        {"usual/f": noise, "chosen/f": noise, "saved/f": BOM + b'a,b\r\n"x, ""y""",\r\n1,2'},
    ).mount(db)
    assert_as_copy(db, "usual")
    assert_as_copy(db, "chosen")
    assert db.rows("SELECT * FROM saved ORDER BY a") == [("1", "2"), ('x, "y"', "")]
    assert texts(db, "usual", "a") == texts(db, "usual_copy", "a")


JSON_COLUMNS = """i int, b boolean, d double, n decimal(5,2), s string, v varchar(2), born date,
    seen timestamp, l array<int>, m map<int,string>, r struct<x:int,y:string>"""
JSON_LINES = [
    '{"i": 1.9, "b": "true", "d": 1e2, "n": "1.255", "s": "\\u00e9\\n\\"\\ud83d\\ude00", "v": "abc"}',
    '{"I": 1, "i": -2, "other": {"i": [5]}, "n": "x", "s": 1.50, "born": "2021-2-3"} ',
    ' {"seen": "2021-02-03 04:05:06.789", "l": [1, null], "m": {"1": "a", "01": "b", "2": null}}',
    '{"r": {"Y": "y", "z": 1}, "l": [], "m": {}, "s": true, "n": 1000, "d": null}',
    "{}",
]
HIVE_4_LINES = [
    '{"i": "5", "d": "NaN", "s": {"a": [1, 2.50, 1e10, "\\t"], "b": null}, "seen": "soon"}',
    '{"_col0": 7, "s": 0.00001, "seen": "2021-02-03T04:05:06"}',
]


@pytest.mark.parametrize("version", ["3.1", "4.0"])
def test_json_as_hive_reads_it(db, hive, version):
    lines = "\r\n".join(JSON_LINES + (HIVE_4_LINES if version == "4.0" else [])).encode()
    hive[version].database(
        with_copy("t", external("t", JSON_COLUMNS, JSON))
        + with_copy("old", external("old", JSON_COLUMNS, HCATALOG_JSON)),
        {"t/f": BOM + lines, "old/f": lines},
    ).mount(db)
    assert_as_copy(db, "t")
    assert_as_copy(db, "old")


@pytest.fixture
def put(db, hive):
    """put("t/part", content) makes that the only file of a table."""
    database = hive["3.1"].database(
        external("json", "i int, l array<int>, born date", JSON)
        + external("lines", "s string")
        + "".join(external(n, "i int", STORAGE[n]) for n in ("avro", "sequence", "rc_text"))
    )
    database.mount(db)

    def clear():
        for file in database.path.glob("*/*"):
            file.unlink()

    def write(relative, content):
        clear()
        (database.path / relative).parent.mkdir(exist_ok=True)
        (database.path / relative).write_bytes(content)

    yield write
    clear()


@pytest.mark.parametrize(
    ("file", "content", "words"),
    [
        ("json/f", b'{"i": 1}\n\n{"i": 2}', "it is empty"),
        ("json/f", b'{"i":\n1}', "not one JSON object"),
        ("json/f", b'[{"i": 1}]', "does not start with"),
        ("json/f", b'{"i": 1}{"i": 2}', "another object follows"),
        ("json/f", b'{"i": "x"}', 'column "i": "x" cannot be read as int'),
        ("json/f", b'{"i": 2147483648}', "cannot be read as int"),
        ("json/f", b'{"l": 1}', "cannot be read as array"),
        ("json/f", b'{"born": "soon"}', "cannot be read as date"),
        ("avro/f", b"1,2,3\n", "not an Avro file"),
        ("sequence/f", b"1,2,3\n", "not a SequenceFile"),
        ("rc_text/f", b"1", "not an RCFile"),
        ("lines/f.bz2", bz2.compress(b"a\n")[:-1], "bzip2 data is truncated"),
        ("lines/f.zst", pa.compress(b"a\n", "zstd", asbytes=True)[:-1], "is truncated"),
        ("lines/f.snappy", pa.compress(b"abcdefgh\n", "snappy", asbytes=True), "past the end"),
        ("lines/f.lz4", struct.pack(">II", 9, 2) + b"\x10a", "LZ4 data is truncated"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_named(db, put, file, content, words):
    put(file, content)
    error = db.error(f"TABLE {file.split('/')[0]}")
    assert words in error.message_primary and file in error.message_primary
    assert error.message_hint


def test_streams_of_several_members(db, put):
    halves = [b"".join(b"%d\n" % n for n in range(100_000)), b"last"]
    for suffix, pack in {"bz2": bz2.compress, "zst": lambda b: pa.compress(b, "zstd")}.items():
        put(f"lines/f.{suffix}", b"".join(map(pack, halves)))
        assert db.rows("SELECT count(*), max(s) FROM lines") == [(100_001, "last")]


ROWS = 40_000
HADOOP = "org.apache.hadoop.io.compress"
# Table: its storage, the codec, and whether a SequenceFile is compressed by record or by block.
PACKED = {
    "lines_bzip2": ("", "BZip2Codec", "BLOCK"),
    "lines_snappy": ("", "SnappyCodec", "BLOCK"),
    "sequence": (STORAGE["sequence"], None, "NONE"),
    "sequence_records": (STORAGE["sequence"], "DefaultCodec", "RECORD"),
    "sequence_zlib": (STORAGE["sequence"], "DeflateCodec", "BLOCK"),
    "sequence_snappy": (STORAGE["sequence"], "SnappyCodec", "BLOCK"),
    "sequence_json": (f"{JSON} STORED AS SEQUENCEFILE", "BZip2Codec", "BLOCK"),
    "rc_text": (STORAGE["rc_text"], None, "NONE"),
    "rc_zlib": (STORAGE["rc_text"], "DefaultCodec", "BLOCK"),
    "rc_snappy": (STORAGE["rc_binary"], "SnappyCodec", "BLOCK"),
    "avro": (STORAGE["avro"], None, "NONE"),
    "avro_deflate": (STORAGE["avro"], "deflate", "BLOCK"),
    "avro_snappy": (STORAGE["avro"], "snappy", "BLOCK"),
    "avro_bzip2": (STORAGE["avro"], "bzip2", "BLOCK"),
}


@pytest.fixture
def packed(db, hive):
    script = external("source", "n int, s string")
    script += "SET hive.io.rcfile.record.buffer.size=150000;\n"
    script += "SET io.seqfile.compress.blocksize=50000;\n"
    for name, (storage, codec, unit) in PACKED.items():
        script += external(name, "n int, s string", storage)
        script += f"SET hive.exec.compress.output={codec is not None};\n"
        script += f"SET mapreduce.output.fileoutputformat.compress.type={unit};\n"
        if codec and name.startswith("avro"):
            script += f"SET avro.output.codec={codec};\n"
        elif codec:
            script += f"SET mapreduce.output.fileoutputformat.compress.codec={HADOOP}.{codec};\n"
        script += f"INSERT INTO {name} SELECT * FROM source;\n"
    rows = b"".join(b"%d\x01%s\n" % (n, b"row %d " % n * (n % 5)) for n in range(ROWS))
    database = hive["3.1"].database(script, {"source/f": rows})
    database.mount(db)
    return database


def test_codecs_and_splits(db, packed):
    queries = [
        "SELECT count(*) FROM {}",
        "SELECT count(*), sum(n), sum(hashtext(n || s)) FROM {}",
        "SELECT n, s FROM {} WHERE n IN (3, 2048, 30001, 39999) ORDER BY n",
    ]
    expected = [db.rows(query.format("source")) for query in queries]
    assert expected[0] == [(ROWS,)]
    for split_size in ("64MB", "33kB"):
        db.execute(f"SET hivefed.split_size = '{split_size}'")
        for table in PACKED:
            assert [db.rows(query.format(table)) for query in queries] == expected, table


@pytest.mark.parametrize("name", ["sequence", "rc_text", "avro"])
def test_a_truncated_file_is_an_error(db, packed, hive, make_hive_db, name):
    (whole,) = (packed.path / name).glob("[!._]*")
    cut = make_hive_db(
        "3.1", external("t", "n int, s string", STORAGE[name]), {"t/f": whole.read_bytes()[:-7]}
    )
    cut.mount(db, "cut")
    for query in ("SELECT count(*) FROM cut.t", "SELECT max(s) FROM cut.t"):
        error = db.error(query)
        assert error.sqlstate == "XX001" and "t/f" in error.message_primary


def test_a_sequence_file_keeps_line_breaks(db, hive):
    hive["3.1"].database(
        """CREATE TABLE t (s string, n int) STORED AS SEQUENCEFILE;
           ALTER TABLE t SET SERDEPROPERTIES ('serialization.encoding'='ISO-8859-1');
           INSERT INTO t VALUES ('é\\nb', 1);"""
    ).mount(db)
    assert db.rows("TABLE t") == [("é\nb", 1)]


def record(name, *fields):
    keys = ("name", "type", "default")
    described = [f if isinstance(f, dict) else dict(zip(keys, f)) for f in fields]
    return {"type": "record", "name": name, "namespace": "a.b", "fields": described}


def literal(schema):
    return "'avro.schema.literal'='{}'".format(json.dumps(schema).replace("\\", "\\\\"))


def number(value):
    rest = value << 1 ^ value >> 63
    return bytes([rest]) if rest < 128 else bytes([rest & 127 | 128]) + unsigned(rest >> 7)


def unsigned(rest):
    return number(rest >> 1 ^ -(rest & 1))


def string(value):
    return number(len(value)) + value


def avro_file(schema, rows, **metadata):
    """Hive cannot write enums, fixed, or arrays whose blocks have a size."""
    entries = {"avro.schema": json.dumps(schema)} | metadata
    header = b"".join(string(k.encode()) + string(v.encode()) for k, v in entries.items())
    marker = bytes(range(16))
    block = number(len(rows)) + string(b"".join(rows))
    return b"Obj\1" + number(len(entries)) + header + b"\0" + marker + block + marker


COLOUR = {"type": "enum", "name": "Colour", "symbols": ["RED", "GREEN"]}
WRITTEN = record(
    "Row",
    ("userId", "int"),
    ("dropped", {"type": "map", "values": {"type": "array", "items": "double"}}),
    ("colour", COLOUR),
    ("other", ["Colour", "null"]),
    ("hash", {"type": "fixed", "name": "Hash", "size": 2}),
    ("old_name", {"type": "array", "items": "float"}),
    ("inside", record("Inner", ("a", "string"))),
    ("either", ["null", "int", "string"]),
)
EVOLVED = record(
    "Row",
    ("added", "string", "é"),
    ("colour", COLOUR | {"symbols": ["BLUE", "GREEN", "RED"]}),
    ("userId", ["null", "long"], None),
    ("other", ["null", "a.b.Colour"]),
    ("hash", {"type": "fixed", "name": "Hash", "size": 2}),
    {"name": "new_name", "aliases": ["old_name"], "type": {"type": "array", "items": "double"}},
    ("inside", record("Inner", ("b", {"type": "map", "values": "int"}, {"k": 1}), ("a", "string"))),
    ("either", ["null", "string", "int"]),
    ("raw", "bytes", "ÿ"),
    ("nothing", ["null", "double"], None),
)
DROPPED = number(1) + string(b"k") + number(1) + struct.pack("<d", 1) + b"\0\0"
SIZED = number(-2) + number(8) + struct.pack("<ff", 1.5, 2) + b"\0"
AVRO_ROWS = [
    number(-7) + DROPPED + b"\2" + b"\0\0" + b"hi" + SIZED + string(b"x") + b"\2" + number(3),
    number(2**31 - 1)
    + b"\0"
    + b"\0"
    + b"\2"
    + b"\0\1"
    + b"\0"
    + string(b"")
    + b"\4"
    + string(b"s"),
]


@pytest.mark.parametrize("version", ["2.3", "4.0"])
def test_avro_schemas_evolve(db, hive, version):
    file = avro_file(WRITTEN, AVRO_ROWS)
    stricter = record("Row", ("userId", "int"), ("required", "int"))
    hive[version].database(
        with_copy("same", external("same", "", STORAGE["avro"], literal(WRITTEN)))
        + external("by_url", "", STORAGE["avro"], "'avro.schema.url'='${location}/schema.avsc'")
        + external("evolved", "", STORAGE["avro"], literal(WRITTEN))
        + f"ALTER TABLE evolved SET TBLPROPERTIES ({literal(EVOLVED)});\n"
        + with_copy("evolved", "")
        + external("strict", "", STORAGE["avro"], literal(stricter)),
        {f"{table}/f": file for table in ("same", "by_url", "evolved", "strict")}
        | {"schema.avsc": json.dumps(EVOLVED).encode()},
    ).mount(db)
    assert_as_copy(db, "same")
    assert_as_copy(db, "evolved")
    assert texts(db, "by_url") == texts(db, "evolved")
    assert db.column("SELECT either FROM evolved ORDER BY userid") == [{"1": 3}, {"0": "s"}]
    assert 'lacks field "required"' in db.error("TABLE strict").message_primary


def test_endless_avro_elements_are_refused(db, hive):
    schema = record("Row", ("l", {"type": "array", "items": "null"}))
    content = avro_file(schema, [number(1 << 60) + number(0)])
    hive["3.1"].database(external("t", "l array<int>", STORAGE["avro"]), {"t/f": content}).mount(db)
    for query in ("TABLE t", "SELECT sum(l[1]) FROM t"):
        assert "20000000 elements" in db.error(query).message_primary


def test_an_avro_schema_url_is_checked_like_a_location(db, hive):
    database = hive["3.1"].database(
        external("t", "", STORAGE["avro"], "'avro.schema.url'='${location}/schema.avsc'"),
        {"t/f": avro_file(WRITTEN, AVRO_ROWS), "schema.avsc": json.dumps(WRITTEN).encode()},
    )
    database.mount(db)
    role = db.create_role()
    db.execute(f"""ALTER SERVER hive OPTIONS (allowed_locations '{database.path}/t');
        CREATE USER MAPPING FOR {role} SERVER hive OPTIONS (password_required 'false');
        GRANT SELECT ON t TO {role}""")
    with db.connect(role) as session:
        error = session.error("TABLE t")
    assert error.sqlstate == "42501" and "avro.schema.url" in error.message_primary


def test_avro_timestamps_are_shown_in_the_writers_zone(db, hive):
    schema = record("Row", ("t", {"type": "long", "logicalType": "timestamp-millis"}))
    three_utc = [number(3 * 3600 * 1000)]
    hive["3.1"].database(
        external("t", "", STORAGE["avro"], literal(schema)),
        {
            "t/named": avro_file(schema, three_utc, **{"writer.time.zone": "Asia/Tokyo"}),
            "t/unnamed": avro_file(schema, three_utc),
        },
    ).mount(db)
    db.execute("ALTER SERVER hive OPTIONS (time_zone 'Asia/Kolkata'); SET TimeZone = 'Etc/GMT+5'")
    assert db.column("SELECT t::time::text FROM t ORDER BY 1") == ["08:30:00", "12:00:00"]


@pytest.mark.parametrize("session_zone", ["UTC", "America/New_York"])
def test_int96_in_a_column_and_in_an_array(db, scratch, session_zone):
    three_utc = datetime(2021, 2, 3, 3)
    file = parquet(
        {"t": [three_utc], "l": [[three_utc]]},
        {"writer.time.zone": "Asia/Tokyo"},
        use_deprecated_int96_timestamps=True,
    )
    mount_files(db, scratch, {"t/f": signed_by_java(file)})
    db.execute(f"SET TimeZone = '{session_zone}'")
    assert db.rows("SELECT t::time::text, l[1]::time::text FROM t") == [("12:00:00", "12:00:00")]


@pytest.mark.parametrize("version", ["2.3", "3.1", "4.0"])
def test_days_before_1582(db, hive, version):
    names = ["avro", "rc_binary", "sequence", "orc"]
    columns = "d date, t timestamp, l array<date>"
    calendar = "'hivefed.proleptic.gregorian'='false'" if version == "2.3" else ""
    hive[version].database(
        external("source", columns)
        + "".join(external(name, columns, STORAGE[name], calendar) for name in names)
        + "FROM source "
        + " ".join(f"INSERT INTO TABLE {name} SELECT *" for name in names),
        {"source/f": b"1000-02-03\x011500-06-07 08:09:10\x010001-01-01"},
    ).mount(db)
    for name in names:
        assert texts(db, name) == ['(1000-02-03,"1500-06-07 08:09:10",{0001-01-01})'], name


PATTERNS = "dd/MM/yyyy HH:mm,yyyyMMddHHmmss,MMM d\\\\, yyyy hh:mm a,yyyy-MM-dd\\'T\\'HH:mm:ss.SSS\\'Z\\',millis"
MOMENTS = """03/02/2021 04:05|3/2/2021 4:5|31/02/2021 04:05|03/13/2021 04:05|03/02/2021 24:00
    |Feb 3, 2021 12:05 AM|feb 3, 2021 01:05 pm|Feb 3, 2021 13:05 PM|2021-02-03T04:05:06.789Z
    |2021-02-03T04:05:06.7Z|1612325106789|-1612325106789.5|5|2021-02-03 04:05:06.123456|soon|"""


@pytest.mark.parametrize("version", ["2.3", "3.1", "4.0"])
def test_timestamp_formats(db, hive, version):
    serde = "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe'"
    options = "'timestamp.formats'='{}', 'hive.serialization.decode.binary.as.base64'='false'"
    lines = "\n".join(f"{m.strip()}\x01{m.strip()}\x01YWJj" for m in MOMENTS.split("|"))
    columns = "written string, t timestamp, b binary"
    hive[version].database(
        "SET hive.vectorized.execution.enabled=false;\n"
        + with_copy(
            "t",
            external("t", columns, f"{serde} WITH SERDEPROPERTIES ({options.format(PATTERNS)})"),
        )
        + external("zoned", columns, f"{serde} WITH SERDEPROPERTIES ({options.format('yyyy z')})"),
        {"t/f": lines.encode(), "zoned/f": lines.encode()},
    ).mount(db)
    assert texts(db, "t", "written, t") == texts(db, "t_copy", "written, t")
    assert db.column("SELECT DISTINCT b FROM t") == [b"YWJj" if version == "4.0" else b"abc"]
    assert 'pattern "yyyy z"' in db.error("TABLE zoned").message_primary
    assert db.value("SELECT count(b) FROM zoned") == MOMENTS.count("|") + 1


def test_partitions_in_every_format(db, hive):
    script = "CREATE TABLE t (id int, l array<string>) PARTITIONED BY (p string);\n"
    for name in ("TEXTFILE", "SEQUENCEFILE", "RCFILE", "PARQUET", "AVRO", "ORC"):
        script += f"ALTER TABLE t SET FILEFORMAT {name};\n"
        script += f"INSERT INTO t PARTITION (p='{name}') SELECT 1, array('{name}');\n"
    hive["3.1"].database(script + "ALTER TABLE t ADD COLUMNS (added int);").mount(db)
    query = "SELECT count(*), sum(id), count(added) FROM t WHERE l = ARRAY[p]"
    assert db.rows(query) == [(6, 6, 0)]
    assert db.value("SELECT count(l) FROM t WHERE l[1] = p AND cardinality(l) = 1") == 6
