"""Rows of every type, as Hive's text, and ways to store them."""

from collections import Counter

CSV = "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde'"
JSON = "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.JsonSerDe'"
HCATALOG_JSON = "ROW FORMAT SERDE 'org.apache.hive.hcatalog.data.JsonSerDe'"
COLUMNAR = "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.columnar.{}' STORED AS RCFILE"
STORAGE = {
    "orc": "STORED AS ORC",
    "parquet": "STORED AS PARQUET",
    "avro": "STORED AS AVRO",
    "sequence": "STORED AS SEQUENCEFILE",
    "rc_text": COLUMNAR.format("ColumnarSerDe"),
    "rc_binary": COLUMNAR.format("LazyBinaryColumnarSerDe"),
    "json": JSON,
}

# Name: type, and the text of each row. Within a value ; : ! and ^ stand for bytes 2 to 5.
COLUMNS = {
    "id": ("int", "1", "2", "3", "4"),
    "flag": ("boolean", "true", "false", r"\N", "true"),
    "tiny": ("tinyint", "-128", "127", r"\N", "0"),
    "small": ("smallint", "-32768", "32767", r"\N", "-113"),
    "big": ("bigint", "-9223372036854775808", "9223372036854775807", r"\N", "128"),
    "single": ("float", "1.1", "-3.4E38", r"\N", "0"),
    "wide": ("double", "0.1", "1.7E308", r"\N", "4.9E-324"),
    "money": ("decimal(10,2)", "-1.5", "99999999.99", r"\N", "0"),
    "huge": ("decimal(38,6)", "1E25", "-0.000001", r"\N", "100"),
    "words": ("string", 'a "long" one, with é€', "", r"\N", "x"),
    "short": ("varchar(3)", "abcd", "é", r"\N", "v"),
    "padded": ("char(3)", "é", "abc", r"\N", "c"),
    "bytes": ("binary", "YWJj", "eA==", r"\N", "eHl6eg=="),
    "born": ("date", "2021-02-03", "1600-01-01", r"\N", "9999-12-31"),
    "moment": (
        "timestamp",
        "2021-07-01 04?05?06.12",
        "1950-01-01 00?00?00",
        r"\N",
        "2100-01-01 00?00?01.5",
    ),
    "ints": ("array<int>", r"1;\N;-3", "7", r"\N", ";".join(map(str, range(70)))),
    "strings": ("array<string>", "a;;a string of over twelve bytes", "é", r"\N", r"\N;x"),
    "chars": ("array<char(2)>", "a;abc", "é", r"\N", "zz"),
    "amounts": ("array<decimal(5,2)>", "1.5;-999.99;1000", "0", r"\N", "1"),
    "doubles": ("array<double>", r"1.5;\N", "1E100", r"\N", "0"),
    "flags": ("array<boolean>", "true;false;true", "false", r"\N", r"\N;true"),
    "days": ("array<date>", "2021-02-03;1969-12-31", "2000-01-01", r"\N", "1970-01-01"),
    "moments": ("array<timestamp>", "2021-07-01 04?05?06.12", "1999-12-31 23?59?59", r"\N", "x;y"),
    "counts": (
        "map<string,bigint>",
        r"bb:1;a:\N;é:3",
        "k:1",
        r"\N",
        ";".join(f"key{n}:{n}" for n in range(40)),
    ),
    "person": (
        "struct<name:string,age:int,born:date,seen:timestamp,score:float,pay:decimal(6,2)>",
        "Ann;30;1990-01-02;2021-01-01 01?02?03.5;0.1;12.5",
        "Bob",
        r"\N",
        r"\N;\N",
    ),
    "grid": ("array<array<double>>", "1:2.5;1E-7", "1E21", r"\N", r"\N;-1"),
    "deep": (
        "array<struct<tags:array<string>,extra:map<string,int>>>",
        r"a!b:k^1!l^2;c:\N",
        "x:y^3",
        r"\N",
        r"\N;\N:z^\N",
    ),
}
DEFINITIONS = ", ".join(f"{name} {column[0]}" for name, column in COLUMNS.items())
ROWS = (
    "\n".join("\x01".join(row) for row in zip(*(column[1:] for column in COLUMNS.values())))
    .translate(str.maketrans(";:!^?", "\x02\x03\x04\x05:"))
    .encode()
)


def external(name, columns, storage="", properties=""):
    """The table's files are in the database's directory, under its name."""
    return (
        f"CREATE EXTERNAL TABLE {name} {f'({columns})' if columns else ''} {storage}"
        f" LOCATION '${{location}}/{name}'"
        f"{f' TBLPROPERTIES ({properties})' if properties else ''};\n"
    )


def formats_of(version):
    return [name for name in STORAGE if name != "json" or version >= "3.1"]


def every_format(hive, version):
    return hive[version].database(
        external("source", DEFINITIONS)
        + "".join(external(name, DEFINITIONS, STORAGE[name]) for name in formats_of(version))
        + "FROM source "
        + " ".join(f"INSERT INTO TABLE {name} SELECT *" for name in formats_of(version)),
        {"source/rows": ROWS},
    )


def texts(db, table, columns="*"):
    """The rows, as PostgreSQL prints them."""
    return sorted(db.column(f"SELECT whole::text FROM (SELECT {columns} FROM {table}) AS whole"))


def with_copy(table, definition):
    """Also has Hive copy what it reads of the table into ORC, as table_copy."""
    return f"{definition}CREATE TABLE {table}_copy STORED AS ORC AS SELECT * FROM {table};\n"


def assert_as_copy(db, table):
    found, expected = Counter(texts(db, table)), Counter(texts(db, f"{table}_copy"))
    assert expected and found == expected, f"ours: {found - expected}, Hive's: {expected - found}"
