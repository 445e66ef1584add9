"""Partitions and files of metastore tables: which are read, and with what key values."""

import gzip
import os
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from harness import HIVE_VERSIONS
from harness.proxy import Proxy

AWKWARD = ["a+b", "a b", "5%", "x/y", "1:2", "%41", "k=v", "a", "B"]
AWKWARD_SCRIPT = f"""
    CREATE TABLE source (n int, k string);
    INSERT INTO source VALUES {", ".join(f"({n}, '{k}')" for n, k in enumerate(AWKWARD))}, (99, NULL);
    CREATE TABLE p (n int) PARTITIONED BY (k string);
    INSERT INTO p PARTITION (k) SELECT n, k FROM source;"""
UNCHECKED = "SET hive.typecheck.on.insert=false;\n"


def counters(db, query):
    (scan,) = db.foreign_scans(query, analyze=True)
    return tuple(scan.get(f"Partitions {name}", 0) for name in ("Read", "Skipped", "Fetched"))


@pytest.mark.parametrize("version", HIVE_VERSIONS)
def test_awkward_values(db, hive, version):
    hive[version].database(AWKWARD_SCRIPT).mount(db)
    for n, value in enumerate(AWKWARD):
        assert db.rows("SELECT * FROM p WHERE k = %s", (value,)) == [(n, value)]
    assert db.rows("SELECT * FROM p WHERE k IS NULL") == [(99, None)]
    assert sorted(db.column("SELECT n FROM p WHERE k <> 'a'")) == [0, 1, 2, 3, 4, 5, 6, 8]
    assert counters(db, "SELECT * FROM p WHERE k = 'x/y'") == (1, 9, 1)
    conditions = ["k > 'a'", "k > 'a' COLLATE \"C\"", "upper(k) = 'A+B'", "k ~ '^.:'", "k = 'z'"]
    conditions += ["k NOT IN ('a', 'B')", "k = 'a' OR n = 99", "coalesce(k, 'z') = 'z'"]
    db.compare_all([f"SELECT * FROM p WHERE {condition}" for condition in conditions])


KEY_TYPES = {
    "b boolean": ("true", True),
    "ti tinyint": ("-128", -128),
    "si smallint": ("300", 300),
    "i int": ("7", 7),
    "bi bigint": ("9007199254740993", 9007199254740993),
    "f float": ("0.1", 0.1),
    "d double": ("1.0E-5", 1e-5),
    "de decimal(5,2)": ("1.5", Decimal("1.50")),
    "v varchar(3)": ("ab", "ab"),
    "c char(3)": ("ab", "ab "),
    "da date": ("2020-02-29", date(2020, 2, 29)),
    "ts timestamp": ("2020-02-29 01:02:03.25", datetime(2020, 2, 29, 1, 2, 3, 250000)),
}


def typed_keys(hive, version):
    spec = ", ".join(f"{key.split()[0]}='{text}'" for key, (text, _) in KEY_TYPES.items())
    return hive[version].database(
        f"""CREATE EXTERNAL TABLE p (n int) PARTITIONED BY ({", ".join(KEY_TYPES)});
            ALTER TABLE p ADD PARTITION ({spec}) LOCATION '${{location}}/data';""",
        {"data/f": b"1\n"},
    )


@pytest.mark.parametrize("version", HIVE_VERSIONS)
def test_keys_of_every_type(db, hive, version):
    typed_keys(hive, version).mount(db)
    assert db.rows("SELECT * FROM p") == [(1, *(value for _, value in KEY_TYPES.values()))]
    for key, (text, _) in KEY_TYPES.items():
        assert db.value(f"SELECT count(*) FROM p WHERE {key.split()[0]} = '{text}'") == 1
        assert db.value(f"SELECT count(*) FROM p WHERE {key.split()[0]} <> '{text}'") == 0


def test_keys_declared_wider(db, hive):
    database = typed_keys(hive, "3.1")
    database.mount(db)
    db.execute(f"""
        CREATE FOREIGN TABLE w (ti int, si numeric(8,2), i bigint, bi numeric, f float8,
                                de numeric(9,4), v text, c text)
        SERVER hive OPTIONS (schema_name '{database.name}', table_name 'p')""")
    texts = {"ti": "-128", "si": "300.00", "i": "7", "bi": "9007199254740993"}
    texts |= {"f": "0.10000000149011612", "de": "1.5000", "v": "ab", "c": "ab"}
    for column, text in texts.items():
        query = f"SELECT {column}::text FROM w WHERE {column}::text = '{text}'"
        assert db.compare(query).rows == [(text,)]


@pytest.mark.parametrize("version", ["3.1", "4.0"])
def test_keys_with_a_time_zone(db, hive, version):
    hive[version].database(
        """CREATE TABLE p (n int) PARTITIONED BY (z timestamp with local time zone);
           INSERT INTO p PARTITION (z)
           SELECT 1, cast('2020-07-01 12:00:00 UTC' AS timestamp with local time zone);"""
    ).mount(db)
    assert db.rows("SELECT * FROM p") == [(1, datetime(2020, 7, 1, 12, tzinfo=UTC))]


@pytest.mark.parametrize("version", HIVE_VERSIONS)
def test_unnormalized_values_read_as_in_hive(db, hive, version):
    tables = {
        "i": ("int", ["007", "+8", "abc", "1.9", "3000000000"]),
        "d": ("date", ["2020-1-2", "latest"]),
        "e": ("decimal(5,2)", ["1.005", "125e-2", "1000", "none"]),
    }
    script = UNCHECKED
    for table, (key_type, values) in tables.items():
        script += f"CREATE EXTERNAL TABLE {table} (n int) PARTITIONED BY (k {key_type});\n"
        for n, value in enumerate(values):
            script += f"ALTER TABLE {table} ADD PARTITION (k='{value}') "
            script += f"LOCATION '${{location}}/{n}';\n"
    database = hive[version].database(script, {f"{n}/f": b"%d\n" % n for n in range(5)})
    database.mount(db)
    for table in tables:
        ours = db.rows(f"SELECT n::text, k::text FROM {table}")
        assert sorted(ours) == sorted(database.sql(f"SELECT n, k FROM {table}"))
    assert db.value("SELECT n FROM i WHERE k = 7") == 0


def test_a_value_that_versions_read_differently_is_an_error(db, hive):
    hive["1.2"].database(
        UNCHECKED
        + """CREATE TABLE p (n int) PARTITIONED BY (k date);
           ALTER TABLE p ADD PARTITION (k='2021-02-30');"""
    ).mount(db)
    assert '"2021-02-30" is not a valid date' in db.error("SELECT * FROM p").message_primary


@pytest.mark.parametrize("version", HIVE_VERSIONS)
def test_each_partition_has_its_own_storage(db, hive, version):
    database = hive[version].database(
        """CREATE EXTERNAL TABLE p (a int, b string) PARTITIONED BY (k int)
               ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION '${location}/p';
           ALTER TABLE p ADD PARTITION (k=1) LOCATION '${location}/else where';
           ALTER TABLE p SET SERDEPROPERTIES ('field.delim'='|');
           ALTER TABLE p ADD COLUMNS (c int);
           ALTER TABLE p ADD PARTITION (k=2);
           ALTER TABLE p SET FILEFORMAT PARQUET;
           INSERT INTO p PARTITION (k=4) VALUES (4, 'parquet', 40);
           ALTER TABLE p SET FILEFORMAT ORC;
           INSERT INTO p PARTITION (k=3) VALUES (3, 'orc', 30);""",
        {"else where/f": b"1,comma,10\n", "p/k=1/f": b"9,unused\n", "p/k=2/f": b"2|bar|20\n"},
    )
    database.mount(db)
    assert db.rows("SELECT * FROM p ORDER BY k") == [
        (1, "comma", None, 1),
        (2, "bar", 20, 2),
        (3, "orc", 30, 3),
        (4, "parquet", 40, 4),
    ]


def test_only_the_partitions_that_are_read_can_fail(db, hive):
    hive["2.3"].database(
        """CREATE EXTERNAL TABLE p (a int) PARTITIONED BY (k int) LOCATION '${location}/p';
           ALTER TABLE p ADD PARTITION (k=1) PARTITION (k=2);
           ALTER TABLE p PARTITION (k=2) SET SERDE
               'org.apache.hadoop.hive.serde2.lazybinary.LazyBinarySerDe';""",
        {"p/k=1/f": b"1\n", "p/k=2/f": b"2\n"},
    ).mount(db)
    assert db.value("SELECT a FROM p WHERE k = 1") == 1
    assert db.value("SELECT a FROM p WHERE k = (SELECT 1)") == 1
    message = db.error("SELECT * FROM p").message_primary
    assert '"k=2"' in message
    assert "LazyBinarySerDe" in message


@pytest.fixture
def table_directory(db, make_hive_db):
    """The directory of an empty text table t (a int)."""
    database = make_hive_db("2.3", "CREATE EXTERNAL TABLE t (a int) LOCATION '${location}/in/t'")
    database.mount(db)
    return database.path / "in/t"


def write(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(content)


def test_subdirectories_are_read_and_hidden_names_are_not(db, table_directory):
    files = {"f0": "7\n", "HIVE_UNION_SUBDIR_1/f": "8\n", ".stage/f": "9\n", "_SUCCESS": "9\n"}
    write(table_directory, files | {"a/_tmp/f": "9\n", "a/.f.crc": "9\n", "empty": ""})
    assert db.rows("SELECT sum(a), count(*) FROM t") == [(15, 2)]
    write(table_directory, {"x=1/y/z/[*]?": "100\n"})
    assert db.value("SELECT sum(a) FROM t") == 115


def test_links_and_special_files(db, table_directory, scratch):
    write(scratch, {"file": "1\n", "directory/f": "2\n"})
    (table_directory / "f").symlink_to(scratch / "file")
    (table_directory / "d").symlink_to(scratch / "directory")
    assert db.value("SELECT sum(a) FROM t") == 3

    odd = table_directory / "odd"
    for make, complaint in [
        (lambda: odd.symlink_to(table_directory), "symbolic links"),
        (lambda: odd.symlink_to(scratch / "gone"), "No such file"),
        (lambda: os.mkfifo(odd), "neither a regular file nor a directory"),
    ]:
        make()
        message = db.error("SELECT sum(a) FROM t").message_primary
        assert complaint in message
        assert str(odd) in message
        odd.unlink()


def test_a_missing_directory_is_empty_unless_its_parent_is_missing_too(db, table_directory):
    table_directory.rmdir()
    assert db.value("SELECT count(*) FROM t") == 0
    table_directory.parent.rmdir()
    assert f'"{table_directory}" does not exist' in db.error("SELECT * FROM t").message_primary


def test_split_sizes(db, hive):
    rows = b"".join(b"%d\n" % n for n in range(1000))
    tables = {"head": "header", "foot": "footer", "packed": "header"}
    hive["3.1"].database(
        "".join(
            f"""CREATE EXTERNAL TABLE {table} (a int) PARTITIONED BY (k int)
                    LOCATION '${{location}}/{table}' TBLPROPERTIES ('skip.{end}.line.count'='1');
                ALTER TABLE {table} ADD PARTITION (k=1);\n"""
            for table, end in tables.items()
        ),
        {
            "head/k=1/f": b"5\n" + rows,
            "foot/k=1/f": rows + b"5\n",
            "packed/k=1/f.gz": gzip.compress(b"5\n" + rows, mtime=0),
        },
    ).mount(db)
    db.execute("LOAD 'hivefed'")
    for size in (64, 1000, 1 << 20):
        db.execute(f"SET hivefed.split_size = {size}")
        for table in tables:
            assert db.rows(f"SELECT count(*), sum(a) FROM {table}") == [(1000, 499500)]
            (scan,) = db.foreign_scans(f"SELECT a FROM {table}", analyze=True)
            assert scan["Splits Read"] == (-(-(len(rows) + 2) // size) if table == "head" else 1)


def test_estimates_need_no_analyze(db, hive):
    rows = b"".join(b"%d\x01customer %d\n" % (n, n) for n in range(2000))
    hive["2.3"].database(
        """CREATE EXTERNAL TABLE p (a int, b string) PARTITIONED BY (k int)
               LOCATION '${location}/p';
           MSCK REPAIR TABLE p;
           CREATE TABLE counted STORED AS ORC AS SELECT a % 2 AS a FROM p;""",
        {f"p/k={k}/f": rows for k in range(20)},
    ).mount(db)
    assert db.plan("SELECT * FROM counted")["Plan Rows"] == 40000
    assert 20000 < db.plan("SELECT * FROM p")["Plan Rows"] < 80000
    assert 1000 < db.plan("SELECT * FROM p WHERE k = 3")["Plan Rows"] < 4000
    assert counters(db, "SELECT * FROM p WHERE k = (SELECT 3)") == (1, 19, 1)


def test_ten_thousand_partitions(db, hive):
    days = [f"day-{day}" for day in range(4998)] + ["x/y", "a.c"]
    database = hive["2.3"].database(
        """CREATE EXTERNAL TABLE p (a int) PARTITIONED BY (n int, day string)
               LOCATION '${location}/p';\n"""
        + "".join(
            "ALTER TABLE p ADD "
            + " ".join(f"PARTITION (n={n}, day='{day}')" for day in days[start : start + 500])
            + ";\n"
            for n in (1, 2)
            for start in range(0, len(days), 500)
        ),
        {"p/n=1/day=day-77/f": b"1\n", "p/n=2/day=day-77/f": b"2\n", "p/n=1/day=x%2Fy/f": b"4\n"},
    )
    with Proxy(database.hive.port) as proxy:
        db.execute(f"""
            CREATE SERVER s FOREIGN DATA WRAPPER hivefed_hive OPTIONS (metastore '{proxy.uri}');
            IMPORT FOREIGN SCHEMA {database.name} FROM SERVER s INTO public""")
        one = "SELECT a FROM p WHERE day = 'day-77' AND n = 2"
        for listing in ("get_partition_names", "get_partition_names_ps"):
            proxy.take_calls()
            assert counters(db, one) == (1, 9999, 1)
            assert proxy.calls == ["get_table_req", listing, "get_partitions_by_names"]
        assert db.value(one) == 2
        assert db.value("SELECT a FROM p WHERE day = 'x/y'") == 4
        assert db.value("SELECT count(*) FROM p WHERE day = 'day_77'") == 0
        rescans = """SELECT (SELECT sum(a) FROM p WHERE day = d)
                     FROM unnest('{day-77,day-77,day-1,x/y,day-77}'::text[]) AS d"""
        assert db.column(rescans) == [3, 3, None, 4, 3]
        assert db.value("SELECT sum(a) FROM p") == 7


def test_a_file_that_is_replaced_between_rescans(db, table_directory):
    """INSERT OVERWRITE uses the same names again, and the size may be the same too."""
    (table_directory / "000000_0").write_text("1\n")
    os.utime(table_directory / "000000_0", (0, 1))
    db.execute("""BEGIN; DECLARE c CURSOR FOR
        SELECT (SELECT max(a) FROM t WHERE a > -g) FROM generate_series(1, 2) g""")
    assert db.column("FETCH 1 c") == [1]
    (table_directory / "000000_0").write_text("2\n")
    assert "changed or removed" in db.error("FETCH 1 c").message_primary
    db.execute("ROLLBACK")
