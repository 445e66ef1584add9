"""Reading HBase tables, on each version, with cells that HBase's own client wrote."""

import socket
import struct
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from harness.hbase import unique
from hbase_queries import declare, is_pushed_whole, scan_of

pytest_plugins = ["hbase_fixtures"]

ROWS = 3000


@pytest.fixture
def db(db, hbase):
    hbase.serve(db)
    return db


@pytest.fixture(scope="module")
def shared(hbase):
    """Creating a table takes a while, so most tests use a family and keys of their own in this."""
    return hbase.create("a,b,c,d,e,f,g,h,i,j,k,l,m,n")


@pytest.fixture(scope="module")
def numbers_table(hbase):
    table = hbase.create("cf", [struct.pack(">i", k) for k in (500, 1000, -700)])
    hbase.put(
        table,
        {
            struct.pack(">i", k): {"cf:v": struct.pack(">i", k % 10), "cf:s": f"s{k}", "cf:t": "x"}
            for k in range(-ROWS // 2, ROWS // 2)
        },
    )
    return table


@pytest.fixture
def numbers(db, numbers_table):
    declare(db, numbers_table, "k int, v int, s text, t text", ":key#b,cf:v#b,cf:s,cf:t")


def test_binary_keys_below_zero_sort_last_but_are_found(db, numbers):
    query = "SELECT k FROM t WHERE k BETWEEN -1 AND 1"
    assert sorted(db.column(query)) == [-1, 0, 1]
    assert scan_of(db, query)["Rows Fetched"] == 3


def test_numbers_stored_as_text_compare_as_numbers(db, hbase, shared):
    cells = ["5", "13", "013", "+13", "13.9", "x", "", "-13", "99999999999"]
    hbase.put(shared, {f"r{i}": {"a:n": cell} for i, cell in enumerate(cells)})
    declare(db, shared, "k text, n int", ":key,a:n")
    assert db.column("SELECT k FROM t WHERE n > 6 AND k IN ('r0', 'r1', 'r2')") == ["r1", "r2"]
    assert db.column("SELECT k FROM t WHERE n = 13") == ["r1", "r2", "r3", "r4"]
    assert db.column("SELECT k FROM t WHERE n IS NULL") == ["r5", "r6", "r8"]


def test_a_key_stored_as_text_is_found_in_any_spelling(db, hbase, shared):
    keys = ["7", "07", "+7", "7.5", "70", "8", "-7", "-07", "seven"]
    hbase.put(shared, {key: {"b:v": key} for key in keys})
    declare(db, shared, "k int, v text", ":key,b:v")
    assert db.column('SELECT v FROM t WHERE k = 7 ORDER BY v COLLATE "C"') == [
        "+7",
        "07",
        "7",
        "7.5",
    ]
    assert scan_of(db, "SELECT v FROM t WHERE k = 7")["Rows Fetched"] == 4
    assert sorted(db.column("SELECT v FROM t WHERE k = -7")) == ["-07", "-7"]
    assert db.column("SELECT v FROM t WHERE k IS NULL") == ["seven"]


@pytest.mark.parametrize("collation", ['COLLATE "C"', ""])
def test_overlapping_ranges_give_each_row_once(db, hbase, shared, collation):
    hbase.put(shared, {key: {"c:v": key} for key in "abcde"})
    declare(db, shared, f"k text {collation}, v text", ":key,c:v")
    for condition in ("k >= 'd' OR k >= 'b'", "k >= 'b' OR k >= 'd'"):
        assert sorted(db.column(f"SELECT k FROM t WHERE {condition}")) == list("bcde")
        assert is_pushed_whole(db, f"SELECT k FROM t WHERE {condition}") == bool(collation)


def test_a_row_exists_whichever_columns_are_selected(db, hbase, shared):
    rows = {"r1": {"d:a": "1"}, "r2": {"d:a": "2", "d:b": "3"}, "r3": {"d:b": "4"}}
    hbase.put(shared, rows | {"r4": {"d:unmapped": "5"}})
    declare(db, shared, "k text, a int, b int", ":key,d:a,d:b")
    assert db.rows("SELECT k, a FROM t WHERE b IS NULL") == [("r1", 1)]
    assert db.column("SELECT a FROM t WHERE b IS NULL") == [1]
    assert db.column("SELECT b FROM t") == [None, 3, 4]
    assert db.column("SELECT a FROM t") == [1, 2, None]
    assert db.column("SELECT k FROM t") == ["r1", "r2", "r3"]
    assert db.value("SELECT count(*) FROM t") == 3
    assert db.column("SELECT b FROM t WHERE k IN ('r1', 'r4')") == [None]


def test_only_the_newest_version_counts(db, hbase, shared):
    hbase.put(shared, {"v1": {"e:a": "old", "e:b": "kept"}}, time=1000)
    hbase.put(shared, {"v1": {"e:a": "new", "e:other": "x"}}, time=2500)
    hbase.put(shared, {"v1": {"e:other": "y"}}, time=9000)
    declare(
        db,
        shared,
        "k text, a text, b text, ms bigint, at timestamptz",
        ":key,e:a,e:b,:timestamp,:timestamp",
    )
    assert db.rows("SELECT * FROM t WHERE a = 'old'") == []
    assert db.rows("SELECT a FROM t") == [("new",)]
    assert db.rows("SELECT b, ms, at FROM t WHERE b = 'kept'") == [
        ("kept", 2500, datetime(1970, 1, 1, 0, 0, 2, 500000, UTC))
    ]
    assert db.value("SELECT count(*) FROM t WHERE ms = 2500") == 1


STRINGS = [
    ("boolean", "TRUE", True),
    ("boolean", "1", None),
    ("smallint", "32768", None),
    ("bigint", "-9223372036854775808", -(2**63)),
    ("real", "1.5f", 1.5),
    ("float8", "1.0E-4", 0.0001),
    ("numeric(5,2)", "1.005", Decimal("1.01")),
    ("numeric(5,2)", "1000", None),
    ("numeric", "1.50e50", Decimal("1.5e50")),
    ("numeric", "1e", None),
    ("text", "naïve 😀", "naïve 😀"),
    ("text", "", ""),
    ("text", "\\N", None),
    ("char(4)", "ab", "ab  "),
    ("bytea", "\\N", b"\\N"),
    ("date", "2021-02-03", date(2021, 2, 3)),
    ("date", "2021-02-30", None),
    ("timestamp", "1969-12-31 23:59:59.123456789", datetime(1969, 12, 31, 23, 59, 59, 123456)),
    ("timestamptz", "2021-01-01 00:00:00 America/Los_Angeles", datetime(2021, 1, 1, 8, tzinfo=UTC)),
    ("int OPTIONS (hive_type 'tinyint')", "128", None),
    ("text OPTIONS (hive_type 'varchar(2)')", "éèê", "éè"),
    ("bytea OPTIONS (hive_type 'binary')", "AP8=", b"\x00\xff"),
]
BINARIES = [
    ("boolean", b"\xff", True),
    ("boolean", b"\x00", False),
    ("smallint", b"\\N", 23630),
    ("smallint OPTIONS (hive_type 'tinyint')", b"\xff", -1),
    ("int", b"\\N", None),
    ("bigint", struct.pack(">q", -2), -2),
    ("bigint OPTIONS (hive_type 'int')", struct.pack(">i", -2), -2),
    ("real", struct.pack(">f", -1.5), -1.5),
    ("float8", struct.pack(">d", 1e300), 1e300),
    ("text", b"text ignores it", "text ignores it"),
]


@pytest.mark.parametrize(("family", "form", "cases"), [("f", "s", STRINGS), ("g", "bin", BINARIES)])
def test_values(db, hbase, shared, family, form, cases):
    hbase.put(shared, {"row": {f"{family}:c{i}": case[1] for i, case in enumerate(cases)}})
    columns = ", ".join(f"c{i} {case[0]}" for i, case in enumerate(cases))
    mapping = ", ".join(f"{family}:c{i}#{form}" for i in range(len(cases)))
    declare(db, shared, f"k text, {columns}", mapping)
    assert db.rows("SELECT * FROM t") == [("row", *(case[2] for case in cases))]


def test_families_and_prefixes_are_maps(db, hbase, shared):
    hbase.put(
        shared,
        {
            "m1": {
                "h:tag_a": "1",
                "h:tag_b": "x",
                "h:other": "",
                "i:\x00\x00\x00\x07": b"\xff\x01",
            },
            "m2": {"h:other": "only"},
            "m3": {"h:tag_c": "3"},
        },
    )
    declare(db, shared, "k text, whole jsonb, raw jsonb", ":key,h:,i:#b:b")
    assert db.rows("SELECT whole, raw FROM t WHERE k < 'm3'") == [
        ({"tag_a": "1", "tag_b": "x", "other": ""}, {"\\x00000007": "\\xff01"}),
        ({"other": "only"}, {}),
    ]
    typed = "k text, tags jsonb OPTIONS (hive_type 'map<string,int>')"
    declare(db, shared, typed, ":key,h:tag_.*", "tags", "hide_prefixes 'true'")
    assert db.rows("SELECT * FROM tags") == [("m1", {"a": 1, "b": None}), ("m3", {"c": 3})]
    assert db.value("SELECT count(*) FROM tags") == 2
    declare(db, shared, "k text, m jsonb OPTIONS (hive_type 'map<int,smallint>')", "i:#b:b", "ints")
    assert db.column("SELECT m FROM ints") == [{"7": -255}]
    declare(db, shared, "k text, v text", "h:tag_.*", "literal", "match_prefixes 'false'")
    assert db.rows("SELECT * FROM literal") == []


def test_bad_cells_are_errors_that_name_row_and_column(db, hbase, shared):
    hbase.put(shared, {"bad": {"j:n": b"\x01\x02\x03", "j:s": b"\xff", "j:long": "ab "}})
    declare(
        db, shared, "k text, n int, s text, long varchar(2), u uuid", ":key,j:n#b,j:s,j:long,j:u"
    )
    error = db.error("SELECT n FROM t")
    assert error.message_primary == "stored value has 3 bytes, but type int has 4"
    assert 'column "n" of the row with key "bad"' in error.context
    assert "bytea" in db.error("SELECT s FROM t").message_hint
    assert db.error("SELECT long FROM t").sqlstate == "22001"
    assert "uuid" in db.error("SELECT u FROM t").message_detail
    assert db.column("SELECT k FROM t") == ["bad"]


def test_other_encodings(make_db, hbase, shared):
    hbase.put(shared, {"é": {"k:ü": "ß"}, "€": {"k:ü": "€"}, "z": {"k:ü": "z"}})
    db = make_db(encoding="WIN1252", locale="C")
    hbase.serve(db)
    declare(db, shared, "k text, v text", ":key,k:ü")
    assert db.rows("SELECT * FROM t WHERE k = 'é'") == [("é", "ß")]
    db.compare_all(
        f"SELECT * FROM t WHERE {condition}"
        for condition in ("k > '€'", "k NOT IN ('é', '€')", "v <> 'ß'", "k LIKE 'é%'")
    )
    db.compare("SELECT k FROM t ORDER BY k", ordered=True)


def test_key_lists_become_few_calls(db, numbers):
    query = "SELECT s FROM t WHERE k = ANY (ARRAY(SELECT generate_series(-2000, 2000, 2)))"
    scan = scan_of(db, query)
    assert scan["Actual Rows"] == scan["Rows Fetched"] == ROWS / 2
    assert scan["Remote Calls"] < 10
    assert "2 keys" in scan_of(db, "SELECT s FROM t WHERE k IN (1, -1)")["HBase Request"]


def test_a_join_looks_keys_up(db, numbers):
    db.execute("ANALYZE t; CREATE TABLE few AS VALUES (-3), (NULL), (7); ANALYZE few")
    query = "SELECT s FROM few JOIN t ON k = column1"
    assert sorted(db.column(query)) == ["s-3", "s7"]
    assert scan_of(db, query)["Rows Fetched"] == 2
    assert db.value("SELECT reltuples FROM pg_class WHERE relname = 't'") == ROWS


def test_values_are_filtered_by_the_servers(db, numbers):
    for condition, count in [
        ("v = 3", 300),
        ("v IN (1, 2)", 600),
        ("v > -5 AND v < 1", 300),
        ("s LIKE 's149%'", 11),
    ]:
        scan = scan_of(db, f"SELECT k FROM t WHERE {condition}")
        assert scan["Actual Rows"] == scan["Rows Fetched"] == count


def test_fewer_columns_fetch_fewer_bytes(db, numbers):
    sizes = [
        scan_of(db, f"SELECT {what} FROM t")["Bytes Fetched"] for what in ("count(*)", "t", "*")
    ]
    assert sizes == sorted(set(sizes))


def test_order_limit_and_count_are_pushed(db, numbers):
    queries = {
        "SELECT k FROM t ORDER BY k LIMIT 3": [-1500, -1499, -1498],
        "SELECT k FROM t ORDER BY k DESC LIMIT 2 OFFSET 1": [1498, 1497],
        "SELECT k FROM t WHERE k < 1 ORDER BY k DESC LIMIT 3": [0, -1, -2],
        "SELECT k FROM t WHERE k <= 1000 ORDER BY k DESC LIMIT 2": [1000, 999],
        "SELECT k FROM t WHERE k IN (3, -3, 600) ORDER BY k DESC": [600, 3, -3],
        "SELECT k FROM t WHERE v = 1 ORDER BY k LIMIT 1": [-1499],
        "SELECT k FROM t LIMIT 0": [],
    }
    for query, expected in queries.items():
        assert db.column(query) == expected
        assert is_pushed_whole(db, query)
        assert scan_of(db, query)["Rows Fetched"] <= 3
    assert db.column("SELECT k FROM t ORDER BY k DESC") == list(range(1499, -1501, -1))
    assert is_pushed_whole(db, "SELECT count(*) FROM t WHERE k > 0 AND v <> 2")
    assert db.value("SELECT count(*) FROM t WHERE k > 0 AND v <> 2") == 1349
    assert db.value("SELECT count(*) FROM t WHERE k > 5 AND k < 6") == 0


def test_workers_share_the_regions(db, numbers):
    db.execute(
        "SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0"
    )
    db.execute("ALTER SERVER hbase OPTIONS (fdw_startup_cost '0')")
    query = "SELECT sum(k), count(s) FROM t"
    assert "Parallel Foreign Scan" in db.explain(query)
    assert db.rows(query) == [(-1500, ROWS)]


def test_scans_interleave_and_can_be_given_up(db, numbers):
    db.execute("ALTER FOREIGN TABLE t OPTIONS (fetch_bytes '2000')")
    db.execute(
        "BEGIN; DECLARE a CURSOR FOR SELECT k FROM t ORDER BY k; DECLARE b CURSOR FOR SELECT s FROM t"
    )
    assert db.column("FETCH 2 FROM a") == [-1500, -1499]
    assert len(db.column("FETCH 700 FROM b")) == 700
    db.execute("CLOSE b")
    assert db.value("SELECT s FROM t WHERE k = 5") == "s5"
    assert db.column("FETCH ALL FROM a") == list(range(-1498, 1500))
    db.execute("ALTER SERVER hbase OPTIONS (keep_connections 'false')")
    assert db.error("SELECT 1 / (k - 700) FROM t").sqlstate == "22012"
    db.execute("ROLLBACK")
    assert db.value("SELECT count(s) FROM t") == ROWS


def test_import_gives_a_key_and_a_map_per_family(db, hbase):
    namespace = unique("ns")
    hbase.call("namespace", namespace)
    table = hbase.create("INFO,more", name=f"{namespace}:PEOPLE")
    hbase.put(table, {"ann": {"INFO:age": "7"}, "Bob": {"more:x": "y"}})
    db.execute(f'IMPORT FOREIGN SCHEMA "{namespace}" FROM SERVER hbase INTO public')
    query = "SELECT key, info, more FROM people ORDER BY key"
    assert db.rows(query) == [("Bob", {}, {"x": "y"}), ("ann", {"age": "7"}, {})]
    assert is_pushed_whole(db, query)
    error = db.error("IMPORT FOREIGN SCHEMA nowhere FROM SERVER hbase INTO public")
    assert 'namespace "nowhere" does not exist' in error.message_primary

    hbase.call("disable", table)
    assert db.error(query).message_primary == f'HBase table "{table}" is disabled'


def test_discovery_by_masters(db, hbase, numbers_table, closed_port):
    db.execute(
        "ALTER SERVER hbase OPTIONS (DROP zookeepers, masters %s)",
        (f"{closed_port}, {hbase.masters}",),
    )
    db.execute(
        f'IMPORT FOREIGN SCHEMA "default" LIMIT TO ("{numbers_table}") FROM SERVER hbase INTO public'
    )
    assert db.value(f"SELECT count(*) FROM {numbers_table}") == ROWS


def test_what_is_missing_is_named(db, shared):
    declare(db, shared[:-1], "k text, v text", ":key,a:v", "no_table")
    assert f'table "{shared[:-1]}" does not exist' in db.error("TABLE no_table").message_primary
    declare(db, f"default:{shared}", "k text, v text, w text", ":key,a:v,zz:w", "no_family")
    for query in (
        "TABLE no_family",
        "SELECT v FROM no_family WHERE k = 'a'",
        "SELECT count(*) FROM no_family",
    ):
        assert (
            db.error(query).message_primary == f'HBase table "{shared}" has no column family "zz"'
        )
    declare(db, shared, "k text, v text", ":key,a:v,a:w", "too_long")
    assert db.error("TABLE too_long").message_primary == (
        'foreign table "too_long" has 2 columns, but its mapping has 3 entries'
    )
    declare(db, shared, "k text, v text", ":key,a:", "no_map")
    assert "must be jsonb" in db.error("TABLE no_map").message_primary


@pytest.mark.parametrize("entry", ["cf", "a:b:c", ":rowkey", "cf:q#x", "cf:q#s:b", "cf:#b", ":key"])
def test_bad_mappings_are_refused_at_once(db, entry):
    error = db.error(
        "CREATE FOREIGN TABLE t (k text) SERVER hbase OPTIONS (mapping %s)", (f":key,{entry}",)
    )
    assert error.message_primary == f'invalid entry in option "mapping": "{entry}"'


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{reserved.getsockname()[1]}"


def test_servers_that_cannot_be_reached(db, hbase, numbers, closed_port):
    def change(options, *values):
        db.execute(f"ALTER SERVER hbase OPTIONS ({options})", values)

    change("SET zookeepers %s", f"{closed_port},{hbase.zookeepers}")
    assert db.value("SELECT count(*) FROM t") == ROWS
    change("znode_parent '/elsewhere'")
    assert 'no HBase cluster under "/elsewhere"' in db.error("TABLE t").message_primary
    change("SET zookeepers %s", closed_port)
    assert db.error("TABLE t").message_detail == f"{closed_port}: Connection refused."
    for bad in ("a:2181/hbase", "a:0", "a,", "zk://a"):
        assert (
            db.error("ALTER SERVER hbase OPTIONS (SET zookeepers %s)", (bad,)).sqlstate == "HV024"
        )
    assert "exactly one" in db.error("ALTER SERVER hbase OPTIONS (masters 'a')").message_primary


@pytest.mark.parametrize("option", ["zookeepers", "masters"])
def test_a_silent_server_can_be_timed_out_and_cancelled(db, numbers, option):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        db.execute(f"ALTER SERVER hbase OPTIONS (DROP zookeepers, {option} %s)", (address,))
        db.execute("ALTER SERVER hbase OPTIONS (connect_timeout '1000', read_timeout '1000')")
        assert db.error("SET LOCAL statement_timeout = 200; TABLE t").sqlstate == "57014"
        db.execute("ALTER SERVER hbase OPTIONS (SET connect_timeout '0.2', SET read_timeout '0.2')")
        assert db.error("TABLE t").sqlstate == "HV00N"


def test_an_ordinary_role_needs_a_superusers_word(db, numbers):
    role = db.create_role()
    db.execute(f"GRANT SELECT ON t TO {role}")
    session = db.connect(role)
    assert session.error("TABLE t").sqlstate == "2F003"
    db.execute(
        f"CREATE USER MAPPING FOR {role} SERVER hbase OPTIONS (user 'etl', password_required 'false')"
    )
    assert session.value("SELECT count(*) FROM t") == ROWS


def test_bulky_cells_that_are_not_mapped_stop_being_fetched(db, hbase, shared):
    hbase.put(shared, {f"w{i}": {"l:a": "1", "l:bulk": "x" * 2000} for i in range(3000)})
    declare(db, shared, "k text, a int", "l:a")
    listed = "k = ANY (ARRAY(SELECT 'w' || generate_series(0, 2999)))"
    for condition in ("true", listed):
        scan = scan_of(db, f"SELECT * FROM t WHERE {condition}")
        assert scan["Actual Rows"] == 3000
        assert scan["Bytes Fetched"] < 3000 * 2000 / 2
