"""Accumulo tables, with data that its Java client wrote, and our writes read back by it."""

import random
import struct
import subprocess
import time
import uuid
from contextlib import ExitStack, closing
from functools import cache

import pytest

from harness.accumulo import VERSIONS, Accumulo, Cell
from harness.services import Services, ctl

pytest_plugins = ["accumulo_fixtures"]

PEOPLE = ('name text, age int, rowid text COLLATE "C"', "cf|name,cf|age,rowID")
NAMES = [
    "brian",
    "Brian",
    "br.an",
    "b*",
    "(",
    "\\",
    "$^",
    "é",
    "",
    "line\nbreak",
    "brian2",
    "[a-z]",
]
AGES = [-(2**31), -256, -31, -1, 0, 10, 13, 30, 31, 255, 256, 2**31 - 1]


def int32(number):
    return struct.pack(">i", number)


def authorized(instance):
    instance.run("authorize", "root", "A", "B", "x y")
    return instance


@pytest.fixture(scope="module")
def accumulo(accumulo):
    return authorized(accumulo)


@pytest.fixture(scope="module")
def instances(accumulo):
    """No other suite needs the other versions, so their memory is freed after this one."""
    with Services() as services, ExitStack() as clients:
        for version in VERSIONS:
            services.start("accumulo", f"accumulo-{version}")

        @cache
        def instance(version):
            if version == "2.1":
                return accumulo
            return authorized(clients.enter_context(closing(Accumulo(services, version))))

        yield instance


@pytest.fixture(params=VERSIONS)
def any_version(instances, request):
    return instances(request.param)


def people():
    generator = random.Random(1)
    for number in range(600):
        row = f"r{number:03}"
        if generator.random() < 0.9:
            yield Cell(
                row, "cf", "age", int32(generator.choice(AGES)), generator.choice(["", "", "A"])
            )
        if generator.random() < 0.9:
            yield Cell(row, "cf", "name", generator.choice(NAMES))
        yield Cell(
            row, "cf", "other", b"\0\0\0\2cf\0\0\0\3age" + bytes(12) + b"\0\0\0\4" + int32(77)
        )


def test_conditions_equal_a_heap_copys(db, any_version):
    cells = list(people())
    any_version.declare(db, any_version.create(cells, ["r100", "r300"]), *PEOPLE)
    ages = {c.row: struct.unpack(">i", c.value)[0] for c in cells if c.qualifier == "age"}
    names = {c.row: c.value for c in cells if c.qualifier == "name"}
    assert set(db.rows("TABLE t")) == {(names.get(r), ages.get(r), r) for r in ages | names}

    conditions = [f"name = '{name}'" for name in NAMES]
    conditions += [f"age {op} {age}" for age in AGES for op in ("=", "<>", "<", ">=", ">")]
    conditions += [
        f"rowid {op} '{row}'" for row in ("r100", "r3", "") for op in ("=", "<=", ">=", "<", ">")
    ]
    conditions += ["age IS NULL", "name IS NOT NULL", "age > 30 AND name = 'brian'", "age = 77"]
    conditions += ["age < 0 OR age IS NULL", "name LIKE 'bri%'", "name > 'b'", "name IN ('é', '(')"]
    conditions += [
        "rowid IN ('r100', 'r101', 'r300', 'r599', 'none')",
        "rowid LIKE 'r29%' OR rowid = 'r005'",
    ]
    db.compare_all(
        f"SELECT {columns} FROM t WHERE {condition}"
        for condition in conditions
        for columns in ("*", "count(*)")
    )

    (scan,) = db.foreign_scans(
        "SELECT rowid FROM t WHERE name = 'brian' AND rowid >= 'r1'", analyze=True
    )
    assert (
        scan["Accumulo Request"]
        == "1 range [r1, ); cells cf:name; WholeRowIterator, RegExFilter on name"
    )
    assert scan["Rows Fetched"] == scan["Actual Rows"] > 0


def test_random_ranges_of_binary_and_text_numbers(db, accumulo):
    generator = random.Random(2)

    def number():
        return generator.choice([-1, 1]) * generator.getrandbits(generator.choice([3, 9, 17, 31]))

    def cells():
        for key in {number() for _ in range(500)}:
            value = number()
            yield Cell(int32(key), "cf", "d", struct.pack(">d", value / 4))
            yield Cell(int32(key), "cf", "l", struct.pack(">q", value * 2**20))
            yield Cell(int32(key), "cf", "s", f"{value:03}")

    table = accumulo.create(cells(), [int32(5), int32(-5)])
    accumulo.declare(
        db, table, "k int, d float8, l bigint, s int", ":rowID#b, cf:d#b, cf:l#binary, cf:s"
    )
    queries = []
    for _ in range(150):
        column, scale = generator.choice([("k", 1), ("d", 1), ("l", 2**20), ("s", 1)])
        low, high = sorted([number() * scale, number() * scale])
        queries.append(
            f"SELECT * FROM t WHERE {column} {generator.choice(['', 'NOT'])} BETWEEN {low} AND {high}"
        )
    assert sum(bool(outcome.rows) for outcome in db.compare_all(queries)) > 100
    (scan,) = db.foreign_scans("SELECT k FROM t WHERE l BETWEEN -8388608 AND 1048576", analyze=True)
    assert scan["Rows Fetched"] == scan["Actual Rows"]


def test_the_newest_visible_version_wins(db, accumulo):
    table = accumulo.create()
    accumulo.run("set", table, "table.iterator.scan.vers.opt.maxVersions", "5")
    accumulo.put(
        table,
        [
            *[Cell("a", "cf", "name", "old", "", 1), Cell("a", "cf", "name", "new", "A", 2)],
            *[Cell("b", "cf", "name", "new", "A", 2), Cell("b", "cf", "name", "old", "B", 1)],
            *[Cell("c", "cf", "name", "old", "", 1), Cell("c", "cf", "name", "new", "", 2)],
            Cell("d", "cf", "name", "secret", "C"),
        ],
    )
    accumulo.declare(db, table, *PEOPLE)
    assert db.column("SELECT name FROM t") == ["new"] * 3
    assert db.column("SELECT rowid FROM t WHERE name = 'old'") == []
    db.execute("ALTER FOREIGN TABLE t OPTIONS (authorizations 'B, x y')")
    assert db.column("SELECT name FROM t ORDER BY rowid") == ["old", "old", "new"]
    db.execute("ALTER FOREIGN TABLE t OPTIONS (SET authorizations ',')")
    assert db.column("SELECT rowid FROM t ORDER BY 1") == ["a", "c"]
    db.execute("ALTER FOREIGN TABLE t OPTIONS (SET authorizations 'A,C')")
    assert "authorizations" in db.error("TABLE t").message_primary


def test_wide_rows_are_whole(db, accumulo):
    rows = [f"r{n}" for n in range(9)]
    cells = (Cell(row, "cf", f"q{n}", row * 100) for row in rows for n in range(2000))
    table = accumulo.create(cells, ["r2", "r5"])
    accumulo.run("balance", table)
    accumulo.declare(db, table, "id text, cf jsonb", ":rowID,cf:*")
    query = f"SELECT id, cf FROM t WHERE id IN {tuple(rows[1:])}"
    assert dict(db.rows(query)) == {
        row: {f"q{n}": row * 100 for n in range(2000)} for row in rows[1:]
    }
    assert db.plan(query, analyze=True)["Scan Sessions"] <= 2
    assert db.column("SELECT cf ->> 'q7' FROM t WHERE id = 'r1'") == ["r1" * 100]


def test_mappings(db, accumulo):
    table = accumulo.create(
        [
            *[
                Cell("r", "", "q", "no family"),
                Cell("r", "cf", "", "no qualifier"),
                Cell("r", "a:b", "*#,", "odd"),
            ],
            *[
                Cell("r", "cf", "tag_x", "1"),
                Cell("r", "cf", "z", "2"),
                Cell("s", "unmapped", "q", "3"),
            ],
        ]
    )
    accumulo.declare(db, table, "a text, b text, c text, d jsonb", r":q,cf:,a\:b:\*\#\,,cf:tag_*")
    assert db.rows("TABLE t") == [("no family", "no qualifier", "odd", {"x": "1"})]
    assert "rowID" in db.error("INSERT INTO t VALUES ('x')").message_hint
    accumulo.declare(db, table, "a text, b text, id text", "|q, cf|, ROWID", name="u")
    assert db.rows("TABLE u") == [("no family", "no qualifier", "r")]
    accumulo.declare(db, table, "id text", "rowID", name="ids")
    assert db.column("TABLE ids ORDER BY 1") == ["r", "s"]

    for mapping in ("cf", "cf:a#x", "cf:a*b", ":rowID,:rowid", "cf:a,", "rowID,cf:a"):
        assert (
            db.error("ALTER FOREIGN TABLE u OPTIONS (SET mapping %s)", [mapping]).sqlstate
            == "HV024"
        )
    db.execute("ALTER FOREIGN TABLE u OPTIONS (SET mapping 'cf|a,rowID')")
    assert "3 columns, but its mapping has 2" in db.error("TABLE u").message_primary


def test_import(db, any_version):
    namespace = f"n{uuid.uuid4().hex[:8]}"
    any_version.run("namespace", namespace)
    cells = [Cell("a", "cf", "q", "1"), Cell("z", "x:y", "q", "2", "A"), Cell("z", "", "q", "3")]
    full, empty, offline = (any_version.create(c, ["m"], namespace) for c in (cells, [], []))
    any_version.run("offline", offline)
    any_version.serve(db)
    db.execute(f"IMPORT FOREIGN SCHEMA {namespace} FROM SERVER accumulo INTO public")
    assert db.rows(f'SELECT rowid, cf, "x:y", unnamed FROM {full.split(".")[1]} ORDER BY 1') == [
        ("a", {"q": "1"}, {}, {}),
        ("z", {}, {"q": "2"}, {"q": "3"}),
    ]
    assert db.rows(f"TABLE {empty.split('.')[1]}") == []
    assert db.notices == [f'cannot import remote table "{offline}"']

    plain = any_version.create(cells[:1])
    db.execute(
        f'IMPORT FOREIGN SCHEMA "default" LIMIT TO ({plain}) FROM SERVER accumulo INTO public'
    )
    assert db.rows(f"TABLE {plain}") == [("a", {"q": "1"})]
    assert (
        db.error("IMPORT FOREIGN SCHEMA nowhere FROM SERVER accumulo INTO public").sqlstate
        == "HV00Q"
    )


def test_errors_name_their_cause(db, any_version):
    table = any_version.create([Cell("bad", "cf", "age", b"abc")])
    any_version.declare(db, table, *PEOPLE)
    assert 'column "age" of the row with key "bad"' in db.error("TABLE t").context

    user, role = f"u{uuid.uuid4().hex[:8]}", db.create_role()
    any_version.run("user", user, "pässword", table)
    db.execute(f"GRANT ALL ON t TO {role}")
    session = db.connect(role)
    assert "USER MAPPING" in session.error("SELECT rowid FROM t").message_hint
    db.execute(
        f"CREATE USER MAPPING FOR {role} SERVER accumulo OPTIONS (user '{user}', password 'wrong')"
    )
    assert session.error("SELECT rowid FROM t").sqlstate == "28P01"
    db.execute(f"ALTER USER MAPPING FOR {role} SERVER accumulo OPTIONS (SET password 'pässword')")
    assert session.column("SELECT rowid FROM t") == ["bad"]
    assert "Table.WRITE" in session.error("INSERT INTO t VALUES ('a', 1, 'r')").message_hint

    any_version.run("offline", table)
    assert "is offline" in db.error("TABLE t").message_primary
    any_version.run("drop", table)
    assert table in db.error("TABLE t").message_primary
    db.execute("ALTER SERVER accumulo OPTIONS (SET instance 'other')")
    assert 'no Accumulo instance "other"' in db.error("TABLE t").message_primary


def test_a_renamed_table_is_followed(db, accumulo):
    old, new = (accumulo.create([Cell("r", "cf", "name", name)]) for name in ("old", "new"))
    accumulo.declare(db, old, *PEOPLE)
    assert db.column("SELECT name FROM t") == ["old"]
    accumulo.run("rename", old, f"{old}_gone")
    accumulo.run("rename", new, old)
    assert db.column("SELECT name FROM t") == ["new"]


def test_a_scan_survives_splits_moves_and_an_expired_session(db, accumulo):
    rows = [f"r{n:04}" for n in range(4000)]
    table = accumulo.create((Cell(row, "cf", q, row * 20) for row in rows for q in "ab"), ["r2000"])
    accumulo.run("set", table, "table.scan.max.memory", "10K")
    accumulo.declare(db, table, "id text, a text, b text", "rowID,cf|a,cf|b")
    disturbances = [
        lambda: accumulo.split(table, ["r0500", "r1500", "r3500"]),
        lambda: [accumulo.run(command, table) for command in ("offline", "online")],
        lambda: accumulo.run("merge", table),
        lambda: time.sleep(8),
    ]
    db.execute("BEGIN; DECLARE everything CURSOR FOR TABLE t")
    db.execute("DECLARE listed CURSOR FOR SELECT * FROM t WHERE id = ANY (%s)", [rows[::2]])
    found = {"everything": [], "listed": []}
    for disturb in [lambda: None, *disturbances]:
        disturb()
        for cursor, fetched in found.items():
            fetched += db.rows(f"FETCH 300 FROM {cursor}")
    whole = [(row, row * 20, row * 20) for row in rows]
    assert sorted(found["everything"] + db.rows("FETCH ALL FROM everything")) == whole
    assert sorted(found["listed"] + db.rows("FETCH ALL FROM listed")) == whole[::2]


def test_writes_are_read_back_by_java(db, any_version):
    table = any_version.create(
        [Cell("kept", "other", "q", "x"), Cell("kept", "cf", "name", "n", "A")], ["b"]
    )
    any_version.declare(db, table, *PEOPLE, batch_size=2)
    db.execute(
        "INSERT INTO t VALUES ('é', -2, 'a'), (NULL, 300, 'b'), (repeat('x', 70000), NULL, 'c')"
    )
    with db.connection.cursor().copy("COPY t FROM STDIN") as copy:
        copy.write_row(("", 0, "d"))
    assert db.rows("UPDATE t SET name = 'm', age = 1 WHERE rowid = 'kept' RETURNING age") == [(1,)]
    db.execute("UPDATE t SET name = NULL WHERE age < 0")
    assert any_version.cells(table) == [
        Cell(b"a", b"cf", b"age", int32(-2)),
        Cell(b"b", b"cf", b"age", int32(300)),
        Cell(b"c", b"cf", b"name", b"x" * 70000),
        Cell(b"d", b"cf", b"age", int32(0)),
        Cell(b"d", b"cf", b"name", b""),
        Cell(b"kept", b"cf", b"age", int32(1)),
        Cell(b"kept", b"cf", b"name", b"m", b"A"),
        Cell(b"kept", b"other", b"q", b"x"),
    ]
    assert db.connection.execute("DELETE FROM t WHERE rowid > 'a'").rowcount == 4
    assert any_version.cells(table) == [Cell(b"a", b"cf", b"age", int32(-2))]

    for statement, sqlstate in {
        "INSERT INTO t VALUES ('ok', 1, 'e'), (NULL, NULL, 'f')": "23502",
        "INSERT INTO t VALUES ('ok', 1, NULL)": "23502",
        "UPDATE t SET age = NULL": "23502",
        "UPDATE t SET rowid = 'z'": "0A000",
        "INSERT INTO t VALUES ('too long a key', 1, repeat('k', 2000000))": "23514",
    }.items():
        assert db.error(statement).sqlstate == sqlstate
    assert len(any_version.cells(table)) == 1


def test_labels_and_maps_are_written(db, accumulo):
    table = accumulo.create(
        [
            Cell("r", "cf", "tag_a", "1", "B&A"),
            Cell("r", "cf", "tag_b", "2"),
            Cell("r", "cf", "z", "3"),
        ]
    )
    accumulo.declare(db, table, "id text, tags jsonb", ":rowID,cf:tag_*", visibility='(A|C)&"x y"')
    db.execute("""UPDATE t SET tags = '{"b": "4", "c": "5"}'""")
    assert db.value("SELECT tags FROM t") == {"b": "4", "c": "5"}
    assert [(c.qualifier, c.value, c.label) for c in accumulo.cells(table)] == [
        (b"tag_b", b"2", b""),
        (b"tag_b", b"4", b'(A|C)&"x y"'),
        (b"tag_c", b"5", b'(A|C)&"x y"'),
        (b"z", b"3", b""),
    ]
    for label in ("A&B|C", "A&", "(A", "A)", "()", "A B", '""', '"a', '"\\x"', "é", "A(B)"):
        assert (
            db.error("ALTER FOREIGN TABLE t OPTIONS (SET visibility %s)", [label]).sqlstate
            == "HV024"
        )


@pytest.mark.parametrize("clock", ["MILLIS", "LOGICAL"])
def test_changes_in_quick_succession_take_effect(db, accumulo, clock):
    accumulo.declare(db, accumulo.create(time=clock), *PEOPLE)
    db.execute(
        """DO $$BEGIN FOR i IN 1..100 LOOP
               INSERT INTO t VALUES ('a', i, 'r');
               UPDATE t SET name = NULL, age = age + 1;
               UPDATE t SET name = 'b', age = age + 1;
               ASSERT (SELECT name = 'b' AND age = i + 2 FROM t), i::text;
               DELETE FROM t;
               ASSERT NOT EXISTS (TABLE t);
           END LOOP; END$$"""
    )
    db.execute("INSERT INTO t VALUES ('c', 0, 'r')")
    assert db.rows("TABLE t") == [("c", 0, "r")]


def test_cells_from_the_future(db, accumulo):
    future = int(time.time() * 1000) + 10**9
    accumulo.declare(
        db,
        accumulo.create(
            [Cell("r", "cf", "age", int32(1), time=future), Cell("r", "cf", "name", "n", time=-5)]
        ),
        *PEOPLE,
    )
    db.execute("UPDATE t SET age = 2, name = NULL")
    assert db.rows("TABLE t") == [(None, 2, "r")]
    assert "in the future" in db.error("DELETE FROM t").message_detail


def test_deleting_a_cell_from_the_near_future_hides_no_later_one(db, accumulo):
    table = accumulo.create()
    accumulo.declare(db, table, *PEOPLE)
    accumulo.put(table, [Cell("r", "cf", "name", "old", time=int(time.time() * 1000) + 1000)])
    db.execute("DELETE FROM t; INSERT INTO t VALUES ('new', 1, 'r')")
    assert db.rows("TABLE t") == [("new", 1, "r")]


def test_two_columns_must_agree_on_a_cell(db, accumulo):
    accumulo.declare(db, accumulo.create(), "id text, a text, cf jsonb", ":rowID,cf:a,cf:*")
    error = db.error("""INSERT INTO t VALUES ('r', '1', '{"a": 2}')""")
    assert error.message_primary == 'row "r" has two values for the cell "cf:a"'
    db.execute("""INSERT INTO t VALUES ('r', '1', '{"a": 1}'); UPDATE t SET a = '2', cf = '{}'""")
    assert db.rows("TABLE t") == [("r", "2", {"a": "2"})]


def test_values_that_are_not_needed_stay_on_the_servers(db, accumulo):
    accumulo.declare(db, accumulo.create([Cell("r", "cf", "name", "x" * 100000)]), *PEOPLE)
    for query in ("SELECT count(*) FROM t", "SELECT rowid FROM t", "DELETE FROM t"):
        (scan,) = db.foreign_scans(query, analyze=True)
        assert scan["Actual Rows"] == 1 and scan["Bytes Fetched"] < 1000


def test_a_load_follows_tablets_and_does_not_read_its_own_rows(db, accumulo):
    table = accumulo.create()
    accumulo.declare(db, table, *PEOPLE)
    db.execute("INSERT INTO t SELECT repeat('n', 400), g, g FROM generate_series(1, 30000) g")
    accumulo.split(table, ["2", "5"])
    db.execute("INSERT INTO t VALUES ('stale locations', 0, '0')")
    db.execute("INSERT INTO t SELECT name, -age, rowid || '+' FROM t")
    assert db.rows("SELECT count(*), sum(age) FROM t") == [(60002, 0)]


def test_splitting(db, any_version):
    table = any_version.create()
    any_version.declare(db, table, *PEOPLE)
    keys = "SELECT to_char(g, 'FM000') FROM generate_series(0, 799) g"
    plan = db.rows("SELECT * FROM hivefed_split_plan('t', %s, 4)", [keys])
    assert any_version.splits(table) == []
    for is_new in (True, False):
        applied = db.rows("SELECT * FROM hivefed_split('t', %s, 4)", [keys])
        assert applied == [(*plan[0], False)] + [(*row, is_new) for row in plan[1:]]
    assert any_version.splits(table) == [b"200", b"400", b"600"]
    assert [row[1:3] for row in db.rows("SELECT * FROM hivefed_regions('t')")] == [
        (b"", b"200"),
        (b"200", b"400"),
        (b"400", b"600"),
        (b"600", b""),
    ]
    assert db.error("SELECT hivefed_merge('t')").sqlstate == "0A000"


def test_hives_table_is_read_and_written_as_hive_does(db, instances, hive, make_hive_db):
    """Hive's handler has the client of Accumulo 1."""
    accumulo, database = instances("1.10"), make_hive_db("3.1").name
    table = f"t{uuid.uuid4().hex[:12]}"
    settings = f"""SET accumulo.instance.name=lab;
        SET accumulo.zookeepers={accumulo.zookeeper};
        SET accumulo.user.name=root;
        SET accumulo.user.pass=secret;
        USE {database};
        """

    def in_hive(script):
        output = subprocess.run(
            [ctl("accumulo"), "hive-sql"],
            input=settings + script,
            text=True,
            capture_output=True,
            check=False,
        )
        assert output.returncode == 0, output.stdout + output.stderr[-3000:]

    in_hive(
        f"""CREATE TABLE t (n int, id string, b bigint, d double, m map<string,int>)
            STORED BY 'org.apache.hadoop.hive.accumulo.AccumuloStorageHandler'
            WITH SERDEPROPERTIES ('accumulo.columns.mapping' = 'cf:n,:rowID,cf:b#b,cf:d,cf:tag_*',
                'accumulo.visibility.label' = 'A')
            TBLPROPERTIES ('accumulo.table.name' = '{table}');
            INSERT INTO t SELECT -5, 'k', -2, 0.25, map('x', 7);"""
    )
    try:
        accumulo.serve(db)
        db.execute(
            "CREATE SERVER hive FOREIGN DATA WRAPPER hivefed_hive OPTIONS (metastore %s)",
            [hive["3.1"].uri],
        )
        importing = f"IMPORT FOREIGN SCHEMA {database} LIMIT TO (t) FROM SERVER hive INTO public"
        assert '"accumulo_server"' in db.error(importing).message_detail
        db.execute(f"ALTER SERVER hive OPTIONS (accumulo_server 'accumulo'); {importing}")
        assert db.rows("TABLE t") == [(-5, "k", -2, 0.25, {"x": 7})]

        by_hive = accumulo.cells(table)
        db.execute("CREATE TABLE copy AS TABLE t; DELETE FROM t")
        assert accumulo.cells(table) == []
        db.execute("INSERT INTO t TABLE copy")
        assert accumulo.cells(table) == by_hive
    finally:
        in_hive("DROP TABLE t;")


def test_check(db, accumulo):
    first_by_name = f"A{accumulo.create()}"
    accumulo.run("create", first_by_name, "MILLIS")
    accumulo.put(first_by_name, [Cell("r", "cf", "q", "v")])
    accumulo.serve(db)
    steps = "SELECT step FROM hivefed_check('accumulo') WHERE ok"
    assert db.column(steps) == ["settings", "resolve", "connect", "log in", "list", "read"]
    db.execute("ALTER USER MAPPING FOR CURRENT_USER SERVER accumulo OPTIONS (SET password 'wrong')")
    assert db.column(f"{steps} IS FALSE") == ["log in"]
