"""The catalog commands: listing, mounting, mounting again, and USE."""

import io
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest
from pyarrow import parquet

from harness import HIVE_VERSIONS
from harness.proxy import Proxy

SHOP = """CREATE TABLE orders (id int COMMENT 'Its number', price decimal(9,2)) PARTITIONED BY (d string);
          CREATE TABLE items (name string);"""


def create_server(db, name, option, value):
    db.execute(
        f"CREATE SERVER {name} FOREIGN DATA WRAPPER hivefed_hive OPTIONS ({option} '{value}')"
    )


def mount(db, *arguments):
    """The report, as {(table, action): detail}."""
    rows = db.rows(f"SELECT * FROM hivefed_mount({', '.join(['%s'] * len(arguments))})", arguments)
    return {(table, action): detail for _, table, action, detail in rows}


def columns(db, table):
    return db.column(
        """SELECT attname || ' ' || format_type(atttypid, atttypmod) FROM pg_attribute
           WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum""",
        (table,),
    )


def put(root, table, **values):
    sink = io.BytesIO()
    parquet.write_table(pa.table({name: [value] for name, value in values.items()}), sink)
    (root / table).mkdir(parents=True, exist_ok=True)
    (root / table / "0").write_bytes(sink.getvalue())


@pytest.fixture
def warehouse(db, scratch):
    put(scratch, "sales.db/orders", id=1)
    put(scratch, "sales.db/items", name="pen")
    put(scratch, "default/orders", id=2)
    create_server(db, "lake", "warehouse", scratch)
    return scratch


@pytest.mark.parametrize("version", HIVE_VERSIONS)
def test_list_and_mount(db, hive, version):
    shop = hive[version].database(SHOP, {"items/f": b"pen\n"})
    create_server(db, "h", "metastore", shop.hive.uri)
    assert db.rows("SELECT * FROM hivefed_catalogs") == [("h", shop.hive.uri, False)]
    assert {"default", shop.name} <= set(db.column("SELECT database FROM hivefed_databases('h')"))
    assert db.column("SELECT hivefed_tables('h', %s)", (shop.name,)) == ["items", "orders"]

    created = {(table, "created"): None for table in (None, "items", "orders")}
    assert mount(db, "h", shop.name.upper()) == created
    assert db.column(f"SELECT * FROM h_{shop.name}.items") == ["pen"]
    assert columns(db, f"h_{shop.name}.orders") == ["id integer", "price numeric(9,2)", "d text"]
    assert mount(db, "h", shop.name) == {}


def test_mounting_again_follows_hive(db, make_hive_db):
    shop = make_hive_db(
        "2.3", f"{SHOP}\nCREATE TABLE gone (a int);\nCREATE TABLE held (a int, b int, c int);"
    )
    create_server(db, "h", "metastore", shop.hive.uri)
    mount(db, "h", shop.name)
    role = db.create_role()
    db.execute(
        f"""SELECT hivefed_use('h', '{shop.name}');
            GRANT SELECT ON orders TO {role};
            ALTER FOREIGN TABLE items RENAME TO things;
            CREATE VIEW public.ids AS SELECT id FROM orders;
            CREATE VIEW public.names AS SELECT name FROM things;
            CREATE VIEW public.ab AS SELECT a, b FROM held"""
    )
    shop.sql(
        """ALTER TABLE orders REPLACE COLUMNS (id int COMMENT 'New', price double, note string);
           ALTER TABLE held REPLACE COLUMNS (a bigint);
           DROP TABLE gone;
           DROP TABLE items;
           CREATE TABLE fresh (a int);"""
    )
    for query in ("SELECT * FROM orders", "SELECT * FROM held", "SELECT * FROM gone"):
        assert "hivefed_mount" in db.error(query).message_hint

    report = mount(db, "h", shop.name)
    assert "view names depends on" in report.pop(("things", "skipped"))
    left = report.pop(("held", "skipped"))
    assert 'change column "a" to bigint' in left and 'drop column "b"' in left and "view ab" in left
    assert report == {
        ("gone", "dropped"): None,
        ("fresh", "created"): None,
        ("held", "altered"): 'Dropped column "c".',
        ("orders", "altered"): 'Set the comment of column "id". '
        'Changed column "price" to double precision. Added column "note".',
    }
    assert columns(db, "orders") == ["id integer", "price double precision", "d text", "note text"]
    assert db.rows("SELECT * FROM ids") == []
    assert db.value(f"SELECT has_table_privilege('{role}', 'orders', 'SELECT')")

    db.execute("DROP VIEW ab, names")
    assert set(mount(db, "h", shop.name)) == {("things", "dropped"), ("held", "altered")}
    db.execute("DROP VIEW ids")
    shop.drop()
    assert set(mount(db, "h", shop.name)) == {
        (table, "dropped") for table in ("orders", "held", "fresh", None)
    }
    assert db.error(f"SELECT hivefed_mount('h', '{shop.name}')").sqlstate == "HV00Q"


def test_drifted_table_reads_by_name(db, make_hive_db):
    shop = make_hive_db("2.3", "CREATE TABLE t (a string, b string)", {"t/f": b"1\x012\x013\n"})
    shop.mount(db)
    shop.sql("ALTER TABLE t REPLACE COLUMNS (z string, b string, a string)")
    assert db.rows("SELECT a, b FROM t") == shop.sql("SELECT a, b FROM t") == [("3", "2")]


@pytest.mark.parametrize("version", ["1.2", "2.3"])
def test_tables_are_described_in_batches_side_by_side(db, hive, version):
    shop = hive[version].database("\n".join(f"CREATE TABLE t{n} (c{n} int);" for n in range(41)))
    with Proxy(shop.hive.port) as proxy:
        create_server(db, "h", "metastore", proxy.uri)
        assert len(mount(db, "h", shop.name)) == 42
        assert (len(proxy.take_calls()), proxy.connections) == (5 + 2 * (version == "1.2"), 2)

        def cut_once(method):
            if method.startswith("get_table_objects"):
                proxy.before = lambda method: None
                proxy.drop_connections()

        proxy.before = cut_once
        db.execute(f"DROP SCHEMA h_{shop.name} CASCADE")
        assert len(mount(db, "h", shop.name)) == 42
    for n in range(41):
        assert columns(db, f"h_{shop.name}.t{n}") == [f"c{n} integer"]


def test_new_tables_hold_no_locks(db, warehouse):
    for n in range(40):
        put(warehouse, f"sales.db/t{n}", id=n)
    db.execute("BEGIN; SELECT hivefed_mount('lake')")
    locks = "SELECT locktype, classid::regclass, mode FROM pg_locks WHERE pid = pg_backend_pid()"
    assert len(db.rows(locks)) < 20, db.rows(locks)
    db.execute("ROLLBACK")
    assert db.value("SELECT to_regnamespace('lake_sales')") is None


def test_use(db, warehouse):
    assert "hivefed_mount('lake')" in db.error("SELECT hivefed_use('lake')").message_hint
    db.execute("SELECT hivefed_mount('lake')")
    assert db.rows("SELECT * FROM hivefed_current_namespace()") == [(None, None)]

    assert db.value("SELECT hivefed_use(server => 'lake', database => 'Sales')") == "lake_sales"
    assert db.value("SELECT id FROM orders") == 1
    assert db.rows("SELECT * FROM hivefed_current_namespace()") == [("lake", "sales")]
    assert db.value("SELECT is_current FROM hivefed_catalogs")

    db.execute("SELECT hivefed_use('lake')")
    assert db.value("SELECT id FROM orders") == 2
    assert db.value("SHOW search_path") == 'lake_default, "$user", public'
    assert db.error("SELECT * FROM items").sqlstate == "42P01"


def test_use_of_an_imported_schema(db, warehouse):
    db.execute(
        'CREATE SCHEMA "My sales"; IMPORT FOREIGN SCHEMA sales FROM SERVER lake INTO "My sales"'
    )
    assert db.value("SELECT hivefed_use('lake', 'sales')") == "My sales"
    assert db.rows("SELECT * FROM hivefed_current_namespace()") == [("lake", "sales")]


def test_mounts_survive_renames_and_a_dump(db, make_db, cluster, warehouse):
    (warehouse / 'Odd "name".db').mkdir()
    db.execute("SELECT hivefed_mount('lake'); ALTER SCHEMA lake_sales RENAME TO sales")
    restored = make_db()
    dump = cluster.run("pg_dump", db.name, capture_output=True, check=True).stdout
    cluster.run("psql", "-qv", "ON_ERROR_STOP=1", restored.name, input=dump, check=True)
    assert mount(restored, "lake") == {}
    assert restored.value("""SELECT hivefed_use('lake', 'Odd "name"')""") == 'lake_Odd "name"'

    db.execute("ALTER SERVER lake RENAME TO sea")
    assert mount(db, "sea", "sales") == {}
    assert db.value("SELECT hivefed_use('sea', 'sales')") == "sales"


def test_names_that_collide(db, warehouse):
    long = "x" * 70
    for name in (f"{long}1/t", f"{long}2/t", f"default/{long}1", f"default/{long}2", "b_c/t"):
        put(warehouse, name, name=name)
    put(warehouse / "_other", "c/t", name="other")
    create_server(db, "lake_b", "warehouse", warehouse / "_other")
    db.execute("CREATE SCHEMA lake_sales; CREATE TABLE lake_sales.items ()")
    assert "another relation" in mount(db, "lake")["items", "skipped"]
    assert list(mount(db, "lake")) == [("items", "skipped")]
    mount(db, "lake_b")
    for server, database, name in [
        ("lake", f"{long}1", f"{long}1/t"),
        ("lake", f"{long}2", f"{long}2/t"),
        ("lake", "b_c", "b_c/t"),
        ("lake_b", "c", "other"),
    ]:
        db.execute("SELECT hivefed_use(%s, %s)", (server, database))
        assert db.value("SELECT name FROM t") == name


def test_what_cannot_be_read_is_reported(db, warehouse):
    (warehouse / "sales.db/notes").mkdir()
    (warehouse / "sales.db/notes/f").write_text("text")
    (warehouse / "default/orders/1").write_text("PAR1, but damaged")
    rows = db.rows(
        "SELECT schema_name, table_name, detail FROM hivefed_mount('lake') WHERE action = 'skipped'"
    )
    assert [row[:2] for row in rows] == [("lake_default", None), ("lake_sales", "notes")]
    assert "orders/1" in rows[0][2] and "neither Parquet nor ORC" in rows[1][2]
    assert db.value("SELECT id FROM lake_sales.orders") == 1


def test_two_sessions_mount_at_once(db, warehouse):
    with ThreadPoolExecutor() as pool:
        reports = pool.map(lambda session: mount(session, "lake"), [db.connect(), db.connect()])
        assert sorted(map(bool, reports)) == [False, True]


def test_privileges(db, warehouse):
    role = db.create_role()
    db.execute(f"GRANT CREATE ON DATABASE {db.name} TO {role}")
    session = db.connect(role)
    for call in ("databases('lake')", "tables('lake', 'sales')", "mount('lake')"):
        assert session.error(f"SELECT hivefed_{call}").sqlstate == "42501"
    assert session.column("SELECT catalog FROM hivefed_catalogs") == ["lake"]

    # Its schema would come first on other users' paths.
    session.execute(
        "CREATE SCHEMA lake_sales; COMMENT ON SCHEMA lake_sales IS 'Mounted Hive database lake.sales'"
    )
    db.execute("SELECT hivefed_mount('lake')")
    assert db.value("SELECT hivefed_use('lake', 'sales')") == "lake_sales_2"
    assert session.error("SELECT hivefed_use('lake', 'sales')").sqlstate == "42501"
    db.execute(f"GRANT USAGE ON SCHEMA lake_sales_2 TO {role}")
    assert session.value("SELECT hivefed_use('lake', 'sales')") == "lake_sales_2"


def test_only_hive_servers_are_catalogs(db):
    db.execute(
        "CREATE SERVER s FOREIGN DATA WRAPPER hivefed_solr OPTIONS (url 'http://127.0.0.1:1')"
    )
    assert db.rows("SELECT * FROM hivefed_catalogs") == []
    assert "not a Hive catalog" in db.error("SELECT hivefed_mount('s')").message_primary
    assert "does not exist" in db.error("SELECT hivefed_use('none')").message_primary
