"""Creating, filling, truncating and dropping Hive tables, and what is refused."""

import pyarrow.parquet as pq
import pytest

from harness import HIVE_VERSIONS
from write_fixtures import FORMATS, attach, await_next_second, data_files, leftovers

pytest_plugins = ["write_fixtures"]

NUMBERS = "SELECT i AS id, 'row ' || i AS s, i % 3 AS k FROM generate_series(1, 10) i"


def test_copies_between_catalogs(db, writable_db):
    script = """CREATE TABLE {0} (id int, price decimal(7,2), at timestamp) STORED AS {1};
        INSERT INTO {0} VALUES (1, {2}.5, '2021-07-01 12:00:00'), ({2}, NULL, NULL)"""
    old = writable_db("1.2", script.format("a", "ORC", 2))
    new = writable_db("2.3", script.format("b", "PARQUET", 3))
    attach(db, old, "old", "old")
    attach(db, new, "new", "new")

    db.execute("CREATE TABLE old.b USING hive WITH (format = 'parquet') AS TABLE new.b")
    assert db.value("SELECT hivefed_create_table('new.a', 'TABLE old.a')") == 2
    for table in "ab":
        query = f"SELECT id, CAST(price AS double), at FROM {table}"
        assert old.sql(query) == new.sql(query)
    union = db.compare("SELECT id FROM old.b UNION ALL SELECT id FROM new.a")
    assert sorted(union.rows) == [("1",), ("1",), ("2",), ("3",)]
    join = db.compare("SELECT a.price, b.price FROM new.a JOIN old.b USING (id, at)")
    assert join.rows == [("2.50", "3.50")]


@pytest.mark.parametrize("version", HIVE_VERSIONS)
def test_hive_counts_our_rows_despite_its_statistics(db, writable, version):
    database = writable(
        """CREATE TABLE t (id int) STORED AS ORC TBLPROPERTIES ('mine' = 'kept');
           INSERT INTO t VALUES (1);
           CREATE TABLE p (id int) PARTITIONED BY (k int) STORED AS ORC;
           INSERT INTO p PARTITION (k = 1) VALUES (1)""",
        version,
    )

    def counts():
        queries = "".join(f"SELECT count(*) FROM {table};\n" for table in ("t", "p", "n"))
        return [
            int(n) for (n,) in database.sql(f"SET hive.compute.query.using.stats=true;\n{queries}")
        ]

    def definition():
        changing = ("numFiles", "numRows", "rawDataSize", "totalSize", "transient", "COLUMN_STATS")
        rows = database.sql("DESCRIBE FORMATTED t;\nDESCRIBE FORMATTED p PARTITION (k = 1)")
        return [row for row in rows if not any(word in str(row) for word in changing)]

    before = definition()
    db.execute("""INSERT INTO t VALUES (2); INSERT INTO p VALUES (2, 1), (3, 2);
                  CREATE TABLE n USING hive AS TABLE p""")
    assert counts() == [2, 3, 3]
    assert definition() == before
    database.sql("ANALYZE TABLE p PARTITION (k) COMPUTE STATISTICS")
    db.execute("TRUNCATE p")
    assert database.sql("SET hive.compute.query.using.stats=true;\nSELECT count(*) FROM p") == [
        ("0",)
    ]


@pytest.mark.parametrize("kind", FORMATS)
def test_insert_and_copy_into_partitions(db, writable, kind):
    database = writable()
    db.execute(f"""CREATE TABLE t (region text, id int DEFAULT 7, day date)
                   USING hive WITH (format = {kind}, partitioned_by = 'Region, day')""")
    with db.connection.cursor().copy("COPY t FROM STDIN") as copy:
        copy.write("eu\t1\t2024-01-01\nus\t2\t2024-01-01\neu\t3\t2024-01-01\n\\N\t4\t\\N\n")
    assert db.rows("INSERT INTO t (region, day) VALUES ('eu', '2024-01-02') RETURNING id") == [(7,)]
    db.execute("INSERT INTO t SELECT * FROM t WHERE false")
    assert database.sql("SHOW PARTITIONS t") == [
        ("region=__HIVE_DEFAULT_PARTITION__/day=__HIVE_DEFAULT_PARTITION__",),
        ("region=eu/day=2024-01-01",),
        ("region=eu/day=2024-01-02",),
        ("region=us/day=2024-01-01",),
    ]
    assert sorted(database.sql("SELECT id FROM t WHERE region = 'eu'")) == [("1",), ("3",), ("7",)]
    assert db.column("SELECT id FROM t WHERE region IS NULL") == [4]
    assert not leftovers(database.path)


def test_hive_can_write_to_our_tables(db, writable):
    database = writable()
    db.execute(f"""CREATE TABLE t USING hive
                   WITH (format = text, delimiter = E'\\t', partitioned_by = k) AS {NUMBERS}""")
    database.sql("INSERT INTO t PARTITION (k = 1) VALUES (11, 'from Hive')")
    assert db.value("SELECT s FROM t WHERE k = 1 AND id = 11") == "from Hive"
    assert (database.path / "t" / "k=1" / "000000_0").read_text() == "11\tfrom Hive\n"


def test_which_inserts_bypass_the_backend(db, writable):
    writable()
    db.execute(f"""CREATE TABLE source USING hive WITH (partitioned_by = k) AS {NUMBERS};
        CREATE TABLE t (id bigint, s text, n numeric(9,2), k int) USING hive WITH (partitioned_by = k);
        CREATE TABLE heap (LIKE t);
        CREATE FUNCTION local(int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN $1; END'""")
    for source, direct in {
        "SELECT id, s, NULL, k FROM source": True,
        "SELECT k, 'it''s', 1.5, 9 FROM source WHERE id > 3 AND k <> 1": True,
        "SELECT id, current_date::text, id, id FROM source": True,
        "(k, id) SELECT k, count(*) FROM source GROUP BY k": True,
        "(id) SELECT id FROM source ORDER BY id DESC LIMIT 3": True,
        "(id) SELECT id FROM source WHERE k = 99": True,
        "(id) SELECT count(*) FROM source WHERE k = 99": True,
        "(id) SELECT id FROM source WHERE id > (SELECT min(id) FROM source)": True,
        "(s, k, id) SELECT s || '!', id % 4, id * 2 FROM source WHERE k > 0": True,
        "(id) SELECT CASE WHEN k > 0 THEN id / k END FROM source": True,
        "(id) SELECT local(id) FROM source": False,
        "(id) SELECT id FROM source WHERE local(id) > 3": False,
        "(n) SELECT avg(id) FROM source GROUP BY k": False,
        "(id) SELECT id FROM source RETURNING id": False,
    }.items():
        assert (source, db.plan(f"INSERT INTO t {source}").get("Direct Copy", False)) == (
            source,
            direct,
        )
        counts = [
            db.connection.execute(f"INSERT INTO {t} {source}").rowcount for t in ("t", "heap")
        ]
        assert counts[0] == counts[1]
    query = "SELECT t::text FROM {} t ORDER BY 1"
    assert db.column(query.format("t")) == db.column(query.format("heap"))

    plan = db.plan("INSERT INTO t (id) SELECT id FROM source", analyze=True)
    assert (plan["Rows Copied"], plan["Plans"][0]["Actual Rows"]) == (10, 0)


def test_whole_queries_bypass_the_backend(db, writable):
    writable()
    db.execute("""CREATE TABLE a USING hive AS SELECT i AS id, (i * 1.25)::numeric(9,2) AS price,
            'c'::char(3) AS code FROM generate_series(1, 9) i;
        CREATE TABLE b USING hive WITH (format = parquet) AS
            SELECT i AS id, i % 2 AS k FROM generate_series(1, 9) i""")
    for number, query in enumerate(
        [
            "SELECT k, id, code, price * 2 AS v FROM a JOIN b USING (id)",
            "SELECT k, id, price / 3 AS v FROM a JOIN b USING (id)",
            "SELECT k, sum(price) AS v, count(*) AS id FROM a JOIN b USING (id) GROUP BY k",
            "SELECT 1 AS k, price AS v FROM a UNION ALL SELECT k, id FROM b",
        ]
    ):
        db.execute(f"CREATE TABLE t{number} USING hive WITH (partitioned_by = k) AS {query}")
        assert db.rows(f"(TABLE t{number} EXCEPT ALL ({query}))") == []
        assert db.value(f"SELECT count(*) FROM t{number}") == len(db.rows(query))
    assert db.plan("INSERT INTO t0 SELECT k, id, code FROM a JOIN b USING (id)")["Direct Copy"]
    error = db.error(
        "CREATE TABLE u USING hive AS SELECT price / 3e10 AS v FROM a JOIN b USING (id)"
    )
    assert "does not fit" in error.message_primary


def test_triggers_and_views_see_every_row(db, writable):
    writable()
    db.execute(f"""CREATE TABLE source USING hive AS {NUMBERS};
        CREATE TABLE t USING hive AS TABLE source WITH NO DATA;
        CREATE VIEW small AS SELECT * FROM t WHERE id < 5 WITH CHECK OPTION""")
    assert db.error("INSERT INTO small TABLE source").sqlstate == "44000"
    db.execute("""CREATE FUNCTION odd() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN RETURN CASE WHEN NEW.id % 2 = 1 THEN NEW END; END';
        CREATE TRIGGER odd BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION odd();
        INSERT INTO t TABLE source""")
    assert db.column("SELECT id FROM t ORDER BY id") == [1, 3, 5, 7, 9]


def test_one_engine_thread_reads_and_writes_at_once(db, writable):
    writable()
    db.execute("""SET hivefed.engine_threads = 1;
        CREATE TABLE t USING hive AS SELECT i, md5(i::text) AS s FROM generate_series(1, 200000) i;
        INSERT INTO t SELECT i + (random() * 0)::int, s FROM t""")
    assert db.rows("SELECT count(*), count(DISTINCT s) FROM t") == [(400000, 200000)]


def test_rows_routed_from_a_partitioned_table(db, writable):
    writable()
    db.execute(f"""CREATE TABLE parent (id int, s text, k int) PARTITION BY RANGE (id);
        CREATE TABLE recent PARTITION OF parent FOR VALUES FROM (5) TO (99);
        CREATE TABLE archive (LIKE parent) USING hive;
        ALTER TABLE parent ATTACH PARTITION archive FOR VALUES FROM (0) TO (5);
        INSERT INTO parent {NUMBERS}""")
    assert db.column("SELECT id FROM archive ORDER BY id") == [1, 2, 3, 4]


def test_create_from_solr(db, writable, solr):
    database = writable()
    with solr("standalone").temporary() as core:
        core.mount(db, "found")
        core.add([{"id": "a"}, {"id": "b"}])
        db.execute("CREATE TABLE t USING hive AS SELECT id FROM found")
    assert sorted(database.sql("SELECT id FROM t")) == [("a",), ("b",)]


def test_create_in_a_function_with_parameters(db, writable):
    writable()
    db.execute("""DO $$ DECLARE n int := 3; BEGIN
        CREATE TABLE t (x) USING hive AS SELECT i FROM generate_series(1, n) i ORDER BY -i;
        GET DIAGNOSTICS n = ROW_COUNT;
        INSERT INTO t VALUES (n * 10); END $$""")
    assert db.column("SELECT x FROM t ORDER BY x") == [1, 2, 3, 30]


def test_the_function_needs_no_preloading_and_the_schema_no_mount(db, writable_db):
    database = writable_db("2.3", "CREATE TABLE one (id int)")
    database.mount(db)
    other = db.connect()
    assert other.value("SELECT hivefed_create_table('t', %s, 'parquet', '{k}')", (NUMBERS,)) == 10
    other.execute("CREATE SCHEMA plain")
    assert "hivefed_mount" in other.error("CREATE TABLE plain.u (id int) USING hive").message_hint
    other.execute(
        f"CREATE TABLE plain.u (id int) USING hive WITH (server = hive, schema_name = {database.name})"
    )
    assert database.sql("SHOW TABLES") == [("one",), ("t",), ("u",)]


def test_creating_a_table_that_exists_changes_nothing(db, writable):
    database = writable(files={"orphan/old": b"1\n"})
    database.sql("CREATE TABLE t (id int);\nINSERT INTO t VALUES (1)")
    error = db.error(f'CREATE TABLE "T" USING hive AS {NUMBERS}')
    assert (error.sqlstate, "already exists" in error.message_primary) == ("42P07", True)
    db.execute(f"CREATE TABLE IF NOT EXISTS t USING hive AS {NUMBERS}")
    assert db.notices[-1] == 'table "t" already exists, skipping'
    assert "holds files" in db.error("CREATE TABLE orphan (id int) USING hive").message_primary
    assert db.value("SELECT count(*) FROM pg_foreign_table") == 0
    assert database.sql("SHOW TABLES;\nSELECT * FROM t") == [("t",), ("1",)]


def test_bad_definitions(db, writable):
    database = writable()
    for definition, words in {
        "t (a int) USING hive WITH (format = avro)": "orc, parquet or text",
        "t (a int) USING hive WITH (fromat = orc)": '"format"',
        "t (a int) USING hive WITH (partitioned_by = b)": "name columns",
        "t (a int, b int) USING hive WITH (partitioned_by = 'b,b')": "each once",
        "t (a int) USING hive WITH (partitioned_by = a)": "no columns but",
        "t (a int, b bytea) USING hive WITH (partitioned_by = b)": "has type binary",
        "t (a int) USING hive WITH (delimiter = ',')": "Only format text",
        "t (a int) USING hive WITH (format = text, delimiter = '9')": "one ASCII character",
        "t (a int) USING hive WITH (format = text, compression = gzip)": "uncompressed",
        "t (a int) USING hive WITH (location = 'relative')": "absolute path",
        "t (a numeric) USING hive": "numeric(p,s)",
        "t (a timestamptz) USING hive": "Use timestamp",
        "t (a char(256)) USING hive": "Use text",
        't (a int, "A" int) USING hive': "twice",
        "t (a int PRIMARY KEY) USING hive": "not supported",
        "t (a int) PARTITION BY LIST (a) USING hive": "partitioned_by",
        "t () USING hive": "no columns",
        '"../t" (a int) USING hive': "cannot be the name",
        "t USING hive AS SELECT 1": "cannot be the name",
        "t (a, b) USING hive AS SELECT 1": "too many",
        "pg_temp.t (a int) USING hive": "TEMPORARY",
        "t USING hive AS SELECT 1 / (i - 9000) AS a FROM generate_series(1, 9000) i": "by zero",
    }.items():
        error = db.error(f"CREATE TABLE {definition}")
        assert words in f"{error.message_primary} {error.message_hint}", definition
    assert (
        "one statement"
        in db.error("SELECT hivefed_create_table('t', 'TABLE a; TABLE b')").message_primary
    )
    assert (
        "but SELECT" in db.error("SELECT hivefed_create_table('t', 'CHECKPOINT')").message_primary
    )
    assert not database.sql("SHOW TABLES")
    assert not data_files(database.path)


def test_writes_that_we_cannot_do_right_are_refused(db, writable_db):
    refusals = {
        "STORED AS ORC TBLPROPERTIES ('transactional' = 'true')": "transactional",
        "TBLPROPERTIES ('transactional' = 'true', 'transactional_properties' = 'insert_only')": "ACID",
        "CLUSTERED BY (id) INTO 2 BUCKETS": "bucketed",
        "SKEWED BY (id) ON (1)": "skewed",
        "TBLPROPERTIES ('skip.header.line.count' = '1')": "header",
        "TBLPROPERTIES ('skip.footer.line.count' = '1')": "footer",
        "TBLPROPERTIES ('serialization.encoding' = 'GBK')": "UTF-8",
        "TBLPROPERTIES ('immutable' = 'true')": "immutable",
        "STORED AS AVRO": "",
        "": "delimiter",
    }
    script = "".join(f"CREATE TABLE t{i} (id int, s string) {r};\n" for i, r in enumerate(refusals))
    database = writable_db("3.1", script)
    attach(db, database)
    db.execute("CREATE SCHEMA s")
    for i, words in enumerate(refusals.values()):
        db.execute(f"""CREATE FOREIGN TABLE s.t{i} (id int, s text) SERVER hive
                       OPTIONS (schema_name '{database.name}')""")
        error = db.error(f"INSERT INTO s.t{i} VALUES (1, E'a\\001b')")
        assert (error.sqlstate, words in error.message_primary) == ("0A000", True), words
    plain = f"t{len(refusals) - 1}"
    for value in ("a\nb", "a\rb", "\\N"):
        assert db.error(f"INSERT INTO {plain} VALUES (1, %s)", (value,)).sqlstate == "0A000"
    for statement in ("TRUNCATE s.t0", "SELECT hivefed_drop_table('s.t0')"):
        assert "transactional" in db.error(statement).message_primary
    for statement in (f"UPDATE {plain} SET id = 1", f"DELETE FROM {plain}"):
        assert "does not allow" in db.error(statement).message_primary
    assert not data_files(database.path)


def test_tables_whose_columns_are_not_the_metastores(db, writable):
    field = '{{"name":"{}","type":{},"nullable":true,"metadata":{{}}}}'.format
    struct = '{{"type":"struct","fields":[{}]}}'.format
    schema = struct(field("s", struct(field("a", '"integer"'))) + "," + field("k", '"integer"'))
    database = writable(
        f"""CREATE TABLE csv (id int);
            ALTER TABLE csv SET SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde';
            CREATE TABLE avro (id int) STORED AS AVRO;
            ALTER TABLE avro SET TBLPROPERTIES ('avro.schema.url' = '${{location}}/schema');
            CREATE TABLE sparks (s struct<a:int>) PARTITIONED BY (k int) STORED AS PARQUET
                TBLPROPERTIES ('spark.sql.sources.provider' = 'parquet',
                    'spark.sql.partitionProvider' = 'catalog',
                    'spark.sql.sources.schema' = '{schema}')""",
        files={
            "csv/rows": b"1\n",
            "avro/rows": b"Obj",
            "schema": b'{"type":"record","name":"r","fields":[{"name":"id","type":"int"}]}',
        },
    )
    db.execute("TRUNCATE csv, avro")
    assert data_files(database.path) == ["schema"]
    for value in (1, 2):
        db.execute(f"INSERT INTO sparks VALUES (jsonb_build_object('a', {value}), 7)")
    assert sorted(database.sql("SELECT s.a, k FROM sparks")) == [("1", "7"), ("2", "7")]


def test_partitions_of_their_own_kind(db, writable):
    database = writable("""CREATE TABLE t (id int) PARTITIONED BY (k string);
        ALTER TABLE t ADD PARTITION (k = 'narrow');
        ALTER TABLE t ADD COLUMNS (added int);
        ALTER TABLE t ADD PARTITION (k = 'orc') PARTITION (k = 'away') LOCATION '${location}/away';
        ALTER TABLE t PARTITION (k = 'orc') SET FILEFORMAT ORC""")
    for key in ("narrow", "orc"):
        error = db.error(f"INSERT INTO t VALUES (1, 1, 'new'), (1, 1, '{key}')")
        assert "other columns or another format" in error.message_primary
    for key in ("", "__HIVE_DEFAULT_PARTITION__"):
        assert "read as NULL" in db.error(f"INSERT INTO t VALUES (1, 1, '{key}')").message_primary
    assert db.error("INSERT INTO t VALUES (1, 1, 'a'), (1, 1, repeat('x', 400))")
    db.execute("INSERT INTO t VALUES (1, 2, 'away')")
    assert [name.split("/")[0] for name in data_files(database.path)] == ["away"]
    assert database.sql("SELECT * FROM t") == [("1", "2", "away")]
    db.execute("TRUNCATE t")
    assert not data_files(database.path)


@pytest.mark.parametrize("version", HIVE_VERSIONS)
def test_drop_deletes_only_the_files_of_managed_tables(db, writable, version):
    database = writable(
        "CREATE EXTERNAL TABLE theirs (id int) LOCATION '${location}/theirs'",
        version,
        {"theirs/rows": b"1\n", "adopted/rows": b"2\n"},
    )
    db.execute(f"""CREATE TABLE managed USING hive WITH (partitioned_by = k) AS {NUMBERS};
        CREATE TABLE ours USING hive WITH (location = '{database.path}/elsewhere') AS {NUMBERS};
        CREATE TABLE adopted (id int) USING hive
            WITH (format = text, location = '{database.path}/adopted')""")
    assert db.column("TABLE adopted") == [2]
    for table in ("theirs", "ours"):
        assert "external" in db.error(f"TRUNCATE {table}").message_primary
    db.execute("SELECT hivefed_drop_table(t) FROM unnest('{theirs,managed,adopted}'::regclass[]) t")
    database.sql("DROP TABLE ours")
    assert not database.sql("SHOW TABLES")
    assert db.column("SELECT ftrelid::regclass::text FROM pg_foreign_table") == ["ours"]
    directories = [name.split("/")[0] for name in data_files(database.path)]
    assert directories == ["adopted", "elsewhere", "theirs"]


def test_removals_spare_what_is_not_theirs(db, writable):
    database = writable(
        """CREATE TABLE t (id int);
           CREATE TABLE p (id int) PARTITIONED BY (k int);
           ALTER TABLE p ADD PARTITION (k = 1) LOCATION '${location}/outside';""",
        files={"outside/rows": b"1\n"},
    )
    (database.path / "t" / "more").symlink_to(database.path / "outside")
    assert "link to a directory" in db.error("TRUNCATE t").message_primary
    (database.path / "t" / "more").unlink()

    export = f"CREATE TABLE x USING hive WITH (location = '{database.path}/x') AS SELECT 1 AS id"
    assert db.error(f"{export}; SELECT hivefed_drop_table('x')").sqlstate == "55006"

    role = db.create_role()
    db.execute(f"""CREATE USER MAPPING FOR {role} SERVER hive OPTIONS (password_required 'false');
        GRANT USAGE ON FOREIGN SERVER hive TO {role}; ALTER FOREIGN TABLE p OWNER TO {role};
        ALTER SERVER hive OPTIONS (ADD allow_writes 'true', ADD allowed_locations '{database.path}/p')""")
    assert "outside" in db.connect(role).error("SELECT hivefed_drop_table('p')").message_primary
    assert data_files(database.path) == ["outside/rows"]


def test_tables_of_one_name_and_location_in_two_metastores_are_two(db, writable, hive):
    old = writable("CREATE TABLE t (id int) PARTITIONED BY (k int)")
    db.execute("INSERT INTO t VALUES (1, 1)")
    new = hive["3.1"]
    await_next_second()
    new.sql(f"""CREATE DATABASE {old.name} LOCATION 'file:{old.path}';
        CREATE EXTERNAL TABLE {old.name}.t (id int) PARTITIONED BY (k int) LOCATION 'file:{old.path}/t';""")
    try:
        db.execute(f"""CREATE SERVER new FOREIGN DATA WRAPPER hivefed_hive OPTIONS (metastore '{new.uri}');
            CREATE FOREIGN TABLE u (id int, k int) SERVER new OPTIONS (schema_name '{old.name}', table_name 't');
            BEGIN; INSERT INTO u VALUES (2, 2); TRUNCATE t; COMMIT""")
        assert (db.rows("TABLE t"), db.rows("TABLE u")) == ([], [(2, 2)])
    finally:
        new.sql(f"DROP DATABASE {old.name} CASCADE")


def test_direct_copy_stores_char_without_padding(db, writable):
    database = writable()
    db.execute("CREATE TABLE a USING hive AS SELECT 'c'::char(3) AS code")
    db.execute("CREATE TABLE b USING hive WITH (format = parquet) AS TABLE a")
    (file,) = data_files(database.path / "b")
    assert pq.read_table(database.path / "b" / file).to_pylist() == [{"code": "c"}]


def test_drop_respects_dependents(db, writable):
    database = writable("CREATE TABLE t (id int)")
    db.execute("CREATE VIEW v AS TABLE t")
    assert db.error("SELECT hivefed_drop_table('t')").sqlstate == "2BP01"
    assert db.error("SELECT hivefed_drop_table('v')").sqlstate == "42809"
    db.execute("DROP FOREIGN TABLE t CASCADE")
    assert database.sql("SHOW TABLES") == [("t",)]


def test_who_may_write(db, writable):
    database = writable("CREATE TABLE t (id int)")
    role = db.create_role()
    db.execute(f"""CREATE USER MAPPING FOR {role} SERVER hive OPTIONS (password_required 'false');
        CREATE TABLE secret (id int);
        GRANT ALL ON t TO {role};
        GRANT CREATE ON SCHEMA public TO {role}""")
    user = db.connect(role)
    create = "SELECT hivefed_create_table('u', 'SELECT 1 AS id')"
    changes = ["INSERT INTO t VALUES (1)", "TRUNCATE t", create]

    def denials():
        errors = [user.error(change) for change in changes]
        assert {error.sqlstate for error in errors} == {"42501"}
        return [f"{error.message_primary} {error.message_hint}" for error in errors]

    assert "foreign server" in denials()[-1]
    db.execute(f"GRANT USAGE ON FOREIGN SERVER hive TO {role}")
    assert all("allow_writes" in denial for denial in denials())
    db.execute("ALTER SERVER hive OPTIONS (ADD allow_writes 'true')")
    assert all("allowed_locations" in denial for denial in denials())
    db.execute(f"ALTER SERVER hive OPTIONS (ADD allowed_locations '{database.path}')")
    for change in changes:
        user.execute(change)
    for statement in (
        "SELECT hivefed_drop_table('t')",
        "SELECT hivefed_create_table('v', 'TABLE secret')",
        f"CREATE TABLE v (id int) USING hive WITH (location = '{database.path}/../v')",
    ):
        assert user.error(statement).sqlstate == "42501"

    db.execute("ALTER SERVER hive OPTIONS (ADD updatable 'false')")
    for change in ("INSERT INTO t VALUES (1)", "TRUNCATE t", "SELECT hivefed_drop_table('t')"):
        assert db.error(change).sqlstate == "55000"
    db.execute("ALTER SERVER hive OPTIONS (DROP updatable); SET default_transaction_read_only = on")
    for change in ("CREATE TABLE v (id int) USING hive", "SELECT hivefed_drop_table('t')"):
        assert db.error(change).sqlstate == "25006"
    assert database.sql("SHOW TABLES") == [("t",), ("u",)]
