"""Writing HBase tables, checked with HBase's own client."""

import struct

import pytest

from hbase_queries import declare

pytest_plugins = ["hbase_fixtures"]


@pytest.fixture(scope="module")
def shared(hbase):
    return hbase.create("cf,more", ["3", "m"])


@pytest.fixture
def db(db, hbase, shared):
    hbase.serve(db)
    declare(db, shared, "k bytea", ":key", "everything")
    yield db
    db.execute("DELETE FROM everything")
    assert hbase.cells(shared) == []


@pytest.fixture
def stored(hbase, shared):
    def cells():
        rows = {}
        for cell in hbase.cells(shared):
            rows.setdefault(cell.key, {})[b"%s:%s" % (cell.family, cell.qualifier)] = cell.value
        return rows

    return cells


VALUES = [
    ("boolean", "s", "true", b"true"),
    ("boolean", "b", "true", b"\x01"),
    ("smallint", "b", "-2", b"\xff\xfe"),
    ("int", "s", "-12", b"-12"),
    ("bigint", "b", "1", struct.pack(">q", 1)),
    ("real", "b", "-0", b"\x80\0\0\0"),
    ("float8", "b", "NaN", b"\x7f\xf8\0\0\0\0\0\0"),
    ("real", "s", "0.1", b"0.1"),
    *(
        ("float8", "s", text, text.encode())
        for text in [
            "100.0",
            "-0.0",
            "0.001",
            "1.0E-4",
            "9999999.5",
            "1.0E7",
            "-1.2345E300",
            "NaN",
            "-Infinity",
            "12.5",
        ]
    ),
    ("numeric(6,2)", "s", "1.5", b"1.50"),
    ("numeric", "s", "1e-40", b"0." + b"0" * 39 + b"1"),
    ("text", "s", "é😀", "é😀".encode()),
    ("text", "s", "", b""),
    ("bytea", "s", "\\x00ff", b"\x00\xff"),
    ("bytea OPTIONS (hive_type 'binary')", "s", "\\x00ff", b"AP8="),
    ("date", "s", "0099-01-02", b"0099-01-02"),
    ("timestamp", "s", "2021-02-03 04:05:06.5", b"2021-02-03 04:05:06.5"),
    ("timestamptz", "s", "2021-02-03 04:05:06+01", b"2021-02-03 03:05:06 UTC"),
]


def test_values_are_written_as_java_writes_them(db, shared, stored):
    columns = ", ".join(f"c{i} {case[0]}" for i, case in enumerate(VALUES))
    declare(
        db,
        shared,
        f"k int, {columns}",
        ":key#b," + ",".join(f"cf:{i}#{case[1]}" for i, case in enumerate(VALUES)),
    )
    db.execute("SET datestyle = german; SET extra_float_digits = -5; CREATE TABLE copy (LIKE t)")
    db.execute(f"INSERT INTO copy VALUES (-1{', %s' * len(VALUES)})", [case[2] for case in VALUES])
    db.execute("INSERT INTO t TABLE copy")
    assert stored() == {b"\xff" * 4: {b"cf:%d" % i: case[3] for i, case in enumerate(VALUES)}}
    assert db.rows("SELECT t::text FROM t") == db.rows("SELECT copy::text FROM copy")


def test_insert_overwrites_the_mapped_cells_of_a_key(db, hbase, shared, stored):
    declare(db, shared, "k text, a text, b text, tags jsonb", "cf:a,cf:b,more:t_.*")
    hbase.put(
        shared,
        {
            "r": {
                "cf:a": "1",
                "cf:b": "2",
                "cf:c": "3",
                "more:t_x": "4",
                "more:t_y": "5",
                "more:z": "6",
            }
        },
    )
    db.execute("""INSERT INTO t VALUES ('r', 'new', NULL, '{"t_y": 7, "t_n": null}')""")
    assert stored() == {b"r": {b"cf:a": b"new", b"cf:c": b"3", b"more:t_y": b"7", b"more:z": b"6"}}


def test_the_last_row_for_a_key_wins(db, shared):
    declare(db, shared, "k text, a int, b int, m jsonb", "cf:a,cf:b,more:")
    db.execute(
        """INSERT INTO t SELECT i % 3, i, nullif(i % 2, 0), jsonb_build_object(i, i)
           FROM generate_series(1, 60) AS i"""
    )
    assert db.rows("TABLE t ORDER BY k") == [
        ("0", 60, None, {"60": "60"}),
        ("1", 58, None, {"58": "58"}),
        ("2", 59, 1, {"59": "59"}),
    ]


def test_a_put_right_after_a_delete_is_seen(db, shared):
    declare(db, shared, "k text, a int", "cf:a")
    db.execute(
        """DO $$ BEGIN FOR i IN 1..200 LOOP
             DELETE FROM t WHERE k = 'r';
             INSERT INTO t VALUES ('r', i);
             ASSERT (SELECT a FROM t WHERE k = 'r') = i;
           END LOOP; END $$"""
    )
    assert db.rows("TABLE t") == [("r", 200)]


def test_update_writes_only_what_changed(db, hbase, shared, stored):
    declare(db, shared, "k int, a int, b int, m jsonb", "cf:a,cf:b,more:")
    hbase.put(shared, {"07": {"cf:a": "001", "cf:b": "2", "more:x": "1"}, "8": {"cf:a": "1"}})
    assert db.rows('UPDATE t SET b = b + 1, m = \'{"y": "2"}\' WHERE k = 7 RETURNING k, b') == [
        (7, 3)
    ]
    db.execute("UPDATE t SET a = NULL, b = 5 WHERE k = 8")
    db.execute("UPDATE t SET a = a")
    assert stored() == {
        b"07": {b"cf:a": b"001", b"cf:b": b"3", b"more:y": b"2"},
        b"8": {b"cf:b": b"5"},
    }
    db.execute("UPDATE t SET m = NULL")
    assert db.rows("DELETE FROM t WHERE b = 5 RETURNING k") == [(8,)]
    assert stored() == {b"07": {b"cf:a": b"001", b"cf:b": b"3"}}


def test_copy_and_statements_that_read_their_own_table(db, shared):
    declare(
        db, shared, "k text, n int", "cf:n#b", options="batch_size '300', concurrent_regions '1'"
    )
    with db.connection.cursor().copy("COPY t FROM STDIN") as copy:
        for i in range(5000):
            copy.write_row((str(i), i))
    db.execute("INSERT INTO t SELECT 'z' || k, n FROM t")
    db.execute("UPDATE t SET n = n + 1")
    db.execute("DELETE FROM t USING generate_series(1, 4000) AS i WHERE n = (i + 1) / 2")
    assert db.rows("SELECT count(*), sum(n) FROM t") == [(6000, 2 * sum(range(2001, 5001)))]


def test_the_time_of_cells(db, hbase, shared):
    declare(db, shared, "k text, a int, at bigint", "cf:a,:timestamp")
    db.execute("INSERT INTO t VALUES ('dated', 1, 12345), ('now', 2, NULL)")
    assert db.value("SELECT at FROM t WHERE k = 'dated'") == 12345
    assert db.value("SELECT abs(at / 1000 - extract(epoch FROM now())) < 60 FROM t WHERE k = 'now'")
    assert db.error("UPDATE t SET at = 5").message_primary == 'cannot update column "at"'

    future = hbase.create()
    hbase.put(future, {"r": {"cf:a": "1"}}, time=2**62)
    declare(db, future, "k text, a int", "cf:a", "future")
    for statement in ("UPDATE future SET a = 2", "DELETE FROM future"):
        assert "in the future" in db.error(statement).message_detail


def test_a_change_to_a_cell_from_the_near_future_is_not_lost(db, shared):
    declare(db, shared, "k text, a int, at bigint", "cf:a,:timestamp")
    soon = "extract(epoch FROM clock_timestamp()) * 1000 + 500"
    db.execute(f"INSERT INTO t VALUES ('changed', 1, {soon})")
    db.execute("UPDATE t SET a = 2")
    db.execute(f"INSERT INTO t VALUES ('deleted', 1, {soon})")
    db.execute("DELETE FROM t WHERE k = 'deleted'")
    assert db.rows("SELECT k, a FROM t") == [("changed", 2)]


def test_a_sparse_row_deletes_only_the_cells_that_it_had(db, hbase, stored, shared):
    columns = [f"c{i}" for i in range(40)]
    mapping = ",".join(f"cf:{column}" for column in columns)
    declare(db, shared, f"k text, {' text, '.join(columns)} text", mapping)
    hbase.put(shared, {"sparse": {"cf:c1": "1", "cf:c2": "2", "cf:c20": "3", "cf:unmapped": "4"}})
    db.execute("INSERT INTO t (k, c2, c3) VALUES ('sparse', 'a', 'b'), ('sparse', 'c', NULL)")

    # A marker would hide this.
    hbase.put(shared, {"sparse": {"cf:c30": "old"}}, time=1000)
    assert stored() == {b"sparse": {b"cf:c2": b"c", b"cf:c30": b"old", b"cf:unmapped": b"4"}}


def test_the_last_row_for_a_key_wins_across_rounds(db, shared):
    declare(db, shared, "k text, a int, bulk text", "cf:a,cf:bulk")
    db.execute("INSERT INTO t SELECT i % 7, i, repeat('x', 500000) FROM generate_series(1, 70) i")
    assert db.column("SELECT a FROM t ORDER BY a") == list(range(64, 71))


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("INSERT INTO t VALUES (NULL, 'x')", 'key column "k" must not be null or empty'),
        ("INSERT INTO t VALUES ('', 'x')", 'key column "k" must not be null or empty'),
        ("INSERT INTO t VALUES (repeat('k', 40000), 'x')", "row key has 40000 bytes"),
        ("INSERT INTO t VALUES ('good', 'x'), ('bare', NULL)", "would have no cell"),
        ("INSERT INTO t VALUES ('r', '\\N')", "would be read back as null"),
        ("INSERT INTO t (k, tiny) VALUES ('r', 128)", 'value "128" cannot be stored as tinyint'),
        ("INSERT INTO t (k, m) VALUES ('r', '[1]')", 'cannot store this value of column "m"'),
        (
            """INSERT INTO t (k, m) VALUES ('r', '{"b": 1}')""",
            'cannot store this value of column "m"',
        ),
        (
            """INSERT INTO t (k, a, m) VALUES ('r', '1', '{"a": 2}')""",
            'two values for the cell "cf:a"',
        ),
        ("INSERT INTO t VALUES ('huge', repeat('x', 11000000))", "failed"),
        ("UPDATE t SET k = 'other'", 'cannot update column "k"'),
        ("UPDATE t SET a = NULL, m = '{}'", "would have no cell"),
    ],
)
def test_a_refused_statement_writes_nothing(db, hbase, shared, stored, statement, message):
    hbase.put(shared, {"kept": {"cf:a": "1"}})
    declare(
        db,
        shared,
        "k text, a text, tiny int OPTIONS (hive_type 'tinyint'), m jsonb",
        "cf:a,more:t#b,cf:a.*",
        options="batch_size '1'",
    )
    assert message in db.error(statement).message_primary
    assert stored() == {b"kept": {b"cf:a": b"1"}}


def test_rollback_does_not_undo_a_finished_statement(db, shared):
    declare(db, shared, "k text, a int", "cf:a")
    db.execute("BEGIN; INSERT INTO t VALUES ('r', 1); ROLLBACK")
    assert db.rows("TABLE t") == [("r", 1)]


def test_a_missing_family_is_named(db, shared):
    declare(db, shared, "k text, a int", "zz:a")
    assert 'no column family "zz"' in db.error("INSERT INTO t VALUES ('r', 1)").message_primary
