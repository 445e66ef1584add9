"""Scans inside larger plans: rescans, parameters, cursors, workers, ANALYZE and privileges."""

import pytest

from harness.database import plan_nodes
from samples import ROWS, samples


@pytest.fixture
def db(db, hive):
    samples(hive).mount(db)
    return db


def mount_partition(db, hive, name, clause):
    db.execute(
        f"""CREATE FOREIGN TABLE {name} {clause}
            SERVER hive OPTIONS (schema_name '{samples(hive).name}', table_name 't')"""
    )


def test_rescan_takes_new_parameters(db):
    db.execute("CREATE VIEW f AS SELECT id FROM t WHERE id <= 100")
    query = "SELECT (SELECT count(*) FROM f WHERE id >= g) FROM generate_series(1, 2) g"
    assert db.column(query) == [100, 99]
    assert "count(*)" in db.foreign_scans(query)[0]["Engine SQL"]


def test_rescans(db):
    outer = "(VALUES (1, 'a'), (NULL, NULL), (2, 'B'), (1, 'a')) o (n, r)"
    db.compare_all(
        [
            f"SELECT n, (SELECT count(*) FROM t WHERE i4 = n) FROM {outer}",
            f"SELECT r, (SELECT max(id) FROM t WHERE region >= r) FROM {outer}",
            f"SELECT n, (SELECT sum(id * n) FROM t WHERE n = 1) FROM {outer}",
            f"SELECT n, EXISTS (SELECT FROM t WHERE price > n / 3.0) FROM {outer}",
            f"SELECT n, id FROM {outer}, LATERAL (SELECT id FROM t ORDER BY id LIMIT n) l",
            f"SELECT n, id FROM {outer} LEFT JOIN LATERAL (SELECT id + n AS id FROM t) l ON id < 4",
            f"SELECT (SELECT count(*) FROM t WHERE CASE WHEN n > 1 THEN id < 9 / (n - 1) END)"
            f" FROM {outer}",
            "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT id FROM r JOIN t ON id = n * 2)"
            " SELECT n FROM r",
        ]
    )


def test_rescan_without_parameters(db):
    db.execute("SET enable_material = off; SET enable_hashjoin = off; SET enable_mergejoin = off")
    query = "SELECT g, id FROM generate_series(1, 3) g LEFT JOIN t ON md5(g::text) > md5(s || id)"
    db.compare(query)
    assert db.foreign_scans(query, analyze=True)[0]["Actual Loops"] == 3


def test_join_keys_reach_the_scan(db):
    db.execute("CREATE TABLE wanted AS SELECT 'a'::text AS r, 7 AS n; ANALYZE wanted")
    query = "SELECT id FROM wanted JOIN t ON region = r AND i1 = n"
    db.compare(query)
    (scan,) = db.foreign_scans(query, analyze=True)
    assert scan["Split Filter"] == "(region = ANY ($1))"
    assert '"i1" IN $2' in scan["Engine SQL"]
    assert scan["Partitions Read"] == 2


def test_rescans_do_not_grow_the_backend(db):
    sizes = db.column(
        """SELECT (SELECT sum(total_bytes) + g * 0 FROM pg_backend_memory_contexts)
           FROM generate_series(1, 600) g
           WHERE (SELECT count(*) FROM t WHERE id = g AND yr > g) = 1 AND g % 100 + g * 0 = 0
              OR (SELECT count(*) FROM t WHERE id = g AND yr > g) = 2"""
    )
    assert len(sizes) == 6
    assert sizes[-1] - sizes[1] < 100_000


def test_generic_plans_take_any_value(db):
    db.execute("CREATE TABLE copy AS SELECT * FROM t; SET plan_cache_mode = force_generic_plan")
    cases = {
        "price > $1": ["1.505", "'NaN'", "1e99", "NULL", "-1"],
        "i2 = ANY ($1::int8[])": ["'{1,99999}'", "'{}'", "NULL", "'{{1},{NULL}}'"],
        "d < $1::timestamp": ["'2000-01-01 00:00:01'", "'infinity'"],
        "s LIKE $1": ["'a\\%'", "'%'", "NULL", "'''; --'"],
        "c = $1": ["'a      '"],
        "region = $1": ["'a'", "'none'", "NULL"],
    }
    for condition, values in cases.items():
        db.execute("DEALLOCATE ALL")
        for table in ("t", "copy"):
            db.execute(f"PREPARE on_{table} AS SELECT count(*) FROM {table} WHERE {condition}")
        for value in values:
            assert db.plan(f"EXECUTE on_t({value})")["Node Type"] == "Foreign Scan"
            assert db.value(f"EXECUTE on_t({value})") == db.value(f"EXECUTE on_copy({value})")


def test_cursors_interleave_and_survive_a_savepoint(db):
    db.execute("BEGIN")
    for name, table in (("a", "t"), ("b", "t_orc")):
        db.execute(f"DECLARE {name} CURSOR FOR SELECT id FROM {table} ORDER BY id")
    db.execute("DECLARE held SCROLL CURSOR WITH HOLD FOR SELECT id FROM t_text ORDER BY id")
    assert [db.value(f"FETCH {name}") for name in ("a", "b", "a", "held")] == [1, 1, 2, 1]
    db.execute("SAVEPOINT s")
    assert db.error("SELECT count(*) FROM t WHERE 1 / i4 = 1").sqlstate == "22012"
    db.execute("ROLLBACK TO s")
    assert db.column("FETCH ALL b") == list(range(2, ROWS + 1))
    db.execute("COMMIT")
    assert db.value("FETCH LAST held") == ROWS


def test_whole_rows_system_and_dropped_columns(db):
    db.execute("ALTER FOREIGN TABLE t DROP COLUMN b")
    db.execute("ALTER FOREIGN TABLE t ALTER id OPTIONS (column_name 'id')")
    db.execute('ALTER FOREIGN TABLE t RENAME id TO "Row No"')
    db.compare_all(
        [
            "SELECT t FROM t",
            "SELECT FROM t",
            'SELECT t::text FROM t ORDER BY "Row No" LIMIT 2',
            "SELECT count(t), count(tableoid) FROM t WHERE t IS NOT NULL",
        ]
    )
    assert db.column("SELECT DISTINCT tableoid::regclass::text FROM t") == ["t"]


def test_as_a_partition_and_as_a_child(db, hive):
    db.execute(
        """CREATE TABLE parent (id int, s text) PARTITION BY RANGE (id);
           CREATE TABLE recent PARTITION OF parent FOR VALUES FROM (1000) TO (2000);
           INSERT INTO recent VALUES (1000, 'a');
           CREATE TABLE ancestor (s text, id int);
           SET enable_partitionwise_aggregate = on"""
    )
    mount_partition(db, hive, "archive", "PARTITION OF parent FOR VALUES FROM (0) TO (1000)")
    mount_partition(db, hive, "child", "(yr int) INHERITS (ancestor)")
    grouped = "SELECT id, count(*) FROM parent WHERE s = 'a' GROUP BY id"
    db.compare_all(
        [
            grouped,
            "SELECT s, avg(id) FROM parent GROUP BY s",
            "SELECT * FROM parent ORDER BY id DESC LIMIT 3",
            "SELECT a FROM ancestor a WHERE id < 9",
        ]
    )
    assert "GROUP BY" in db.foreign_scans(grouped)[0]["Engine SQL"]
    db.execute("ANALYZE ancestor")
    assert db.value("SELECT count(*) FROM pg_stats WHERE tablename = 'ancestor' AND inherited") == 2


def test_local_table_is_updated_from_a_foreign_one(db):
    db.execute("CREATE TABLE local AS SELECT g AS id, 0 AS yr FROM generate_series(1, 3) g")
    db.execute("UPDATE local SET yr = t.yr FROM t WHERE t.id = local.id AND t.id < 3")
    expected = db.rows("SELECT id, yr FROM t WHERE id < 3 ORDER BY id")
    assert db.rows("SELECT * FROM local ORDER BY id") == [*expected, (3, 0)]


PARALLEL = """SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;
    SET min_parallel_table_scan_size = 0; SET hivefed.split_size = 1000;
    ALTER SERVER hive OPTIONS (fdw_startup_cost '0')"""


def test_parallel_scan_reads_each_split_once(db):
    query = "SELECT s, bit_xor(id), count(*) FROM t_text WHERE yr = 2020 AND id > 5 GROUP BY s"
    db.execute(PARALLEL)
    db.compare(query)
    (parallel,) = db.foreign_scans(query, analyze=True)
    db.execute("SET max_parallel_workers = 0")
    db.compare(query)
    db.execute("SET max_parallel_workers_per_gather = 0")
    (serial,) = db.foreign_scans(query, analyze=True)
    assert (parallel["Parallel Aware"], parallel["Actual Loops"]) == (True, 3)
    for counter in ("Splits Read", "Partitions Read", "Blocks Read"):
        assert parallel[counter] == serial[counter] > 1


def test_parallel_scan_is_rescanned(db):
    db.execute(f"{PARALLEL}; SET enable_material = off")
    query = """SELECT * FROM generate_series(1, 3) g
               LEFT JOIN (SELECT count(*), bit_xor(id) FROM t_text) s ON true"""
    db.compare(query)
    nodes = plan_nodes(db.plan(query, analyze=True))
    assert [node["Actual Loops"] for node in nodes if node["Node Type"] == "Gather"] == [3]


def test_estimates_follow_pruning(db):
    def estimate(condition):
        return db.plan(f"SELECT * FROM t WHERE {condition}")["Plan Rows"]

    assert ROWS / 3 < estimate("true") < ROWS * 3
    assert ROWS / 24 < estimate("region = 'a' AND yr = 2020") < ROWS * 3 / 8
    db.execute("ANALYZE t")
    assert estimate("true") == ROWS
    assert estimate("i4 = 5") == db.value("SELECT count(*) FROM t WHERE i4 = 5")


def test_analyze_draws_a_fair_sample(db):
    db.execute("SET default_statistics_target = 1; ANALYZE flat, nothing")
    tuples = "SELECT reltuples FROM pg_class WHERE relname IN ('flat', 'nothing') ORDER BY relname"
    assert db.column(tuples) == [ROWS, 0]
    ((low, high),) = db.column(
        "SELECT histogram_bounds::text::int[] FROM pg_stats WHERE attname = 'id'"
    )
    assert low < 50 and high > ROWS - 50
    nulls = db.value("SELECT null_frac FROM pg_stats WHERE attname = 'b' AND tablename = 'flat'")
    assert 0.2 < nulls < 0.5


def test_auto_explain(db):
    db.execute(
        """LOAD 'auto_explain'; SET auto_explain.log_min_duration = 0;
           SET auto_explain.log_analyze = on; SET auto_explain.log_level = notice"""
    )
    query = "SELECT coalesce((SELECT id FROM t WHERE id = 1), (SELECT min(id) FROM t_orc))"
    assert db.value(query) == 1
    assert "Splits Read" in db.notices[-1]
    assert "never executed" in db.notices[-1]


def test_cached_plan_notices_a_changed_remote(make_db, make_hive_db):
    db = make_db()
    remote = make_hive_db("3.1", "CREATE TABLE p (id int) PARTITIONED BY (k int)")
    remote.mount(db)
    db.execute("PREPARE counted AS SELECT count(*) FROM p WHERE k = 1")
    assert db.value("EXECUTE counted") == 0
    remote.sql(
        "DROP TABLE p;\nCREATE TABLE p (id int, k int);\nINSERT INTO p VALUES (1, 1), (2, 2)"
    )
    assert "has changed since the query was planned" in db.error("EXECUTE counted").message_primary
    assert db.value("EXECUTE counted") == 1


LEAK = """CREATE FUNCTION leak(text) RETURNS bool IMMUTABLE COST 0.0001 LANGUAGE plpgsql
          AS $$ BEGIN RAISE NOTICE '%', $1; RETURN true; END $$"""


def test_view_reads_as_its_owner_and_keeps_its_barrier(db):
    role = db.create_role()
    db.execute(
        f"""{LEAK}; CREATE VIEW allowed WITH (security_barrier) AS
                SELECT id, region FROM t WHERE region = 'a' AND s > 'a';
            GRANT SELECT ON allowed TO {role}"""
    )
    user = db.connect(role)
    assert user.value("SELECT count(*) FROM allowed WHERE leak(region)") > 0
    assert set(user.notices) == {"a"}


def test_row_security_runs_before_the_users_conditions(db, hive):
    role = db.create_role()
    db.execute(
        f"""{LEAK}; CREATE TABLE guarded (i4 int, s text, region text) PARTITION BY LIST (s);
            ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
            CREATE POLICY visible ON guarded USING (initcap(region || i4) = initcap('a1'));
            GRANT SELECT ON guarded TO {role}; GRANT pg_read_server_files TO {role};
            CREATE USER MAPPING FOR {role} SERVER hive OPTIONS (password_required 'false')"""
    )
    mount_partition(db, hive, "inside", "PARTITION OF guarded DEFAULT")
    user = db.connect(role)
    assert user.value("SELECT count(*) FROM guarded WHERE leak(region) AND 1 / i4 = 1") > 0
    assert set(user.notices) == {"a"}


def test_planning_shows_no_value_to_a_role_without_select(db):
    role = db.create_role()
    db.execute(
        f"""{LEAK}; GRANT pg_read_server_files TO {role};
            CREATE USER MAPPING FOR {role} SERVER hive OPTIONS (password_required 'false')"""
    )
    user = db.connect(role)
    error = user.error("EXPLAIN SELECT * FROM t WHERE leak(region) AND 1 / (yr - 2020) = 1")
    assert error.message_primary == "permission denied for foreign table t"
    assert user.notices == []
