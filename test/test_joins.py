"""Joins between systems: the small side's keys are looked up in the large one."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

import federation
from federation import COUNT, REMOTES, ROWS
from harness.database import plan_nodes
from harness.hbase import unique
from harness.parquet import blocks, mount_files, parquet
from harness.proxy import Proxy
from phoenix_values import import_table
from samples import VALUES, samples

pytest_plugins = ["accumulo_fixtures", "hbase_fixtures"]

each_remote = pytest.mark.parametrize("t", REMOTES)


@pytest.fixture(scope="module")
def estate(module_db, hive, solr, phoenix, accumulo):
    with federation.mounted(module_db, hive, solr, phoenix, accumulo):
        module_db.execute(
            """CREATE TABLE few AS
                   SELECT CASE WHEN g % 9 > 0 THEN 'k' || g % 50 * 301 END AS k, g AS n, g % 6 AS p,
                          (ARRAY['a', 'é', NULL, 'none', ''])[g % 5 + 1] AS w
                   FROM generate_series(1, 60) g;
               INSERT INTO few VALUES (''), (repeat('x', 40000)), ('k1,k2'), ('K1');
               ANALYZE few"""
        )
        yield module_db


@pytest.fixture
def fed(estate):
    """A new session, which has not loaded the library."""
    with estate.connect() as session:
        yield session


def lookups(db, query):
    nodes = plan_nodes(db.plan(query, analyze=True))
    return [node for node in nodes if node.get("Custom Plan Provider") == "Key Lookup"]


def fetched(lookup):
    scans = (node for node in plan_nodes(lookup) if node["Node Type"] == "Foreign Scan")
    return sum(scan["Actual Rows"] * scan["Actual Loops"] for scan in scans)


@contextmanager
def dear_rows(db):
    """Makes a lookup the choice wherever there can be one, as it is for large tables."""
    with db.connection.transaction(force_rollback=True):
        for server in db.column("SELECT srvname FROM pg_foreign_server"):
            db.execute(f"ALTER SERVER {server} OPTIONS (fdw_tuple_cost '10')")
        yield


@each_remote
def test_each_kind_of_join_fetches_only_the_matches(fed, t):
    queries = [
        f"SELECT * FROM few JOIN {t} USING (k)",
        f"SELECT * FROM few LEFT JOIN {t} USING (k)",
        f"SELECT * FROM {t} t RIGHT JOIN few f ON t.k = f.k AND t.n > f.n",
        f"SELECT * FROM few f WHERE EXISTS (SELECT FROM {t} t WHERE t.k = f.k AND t.p <> f.p)",
        f"SELECT * FROM few f WHERE NOT EXISTS (SELECT FROM {t} t WHERE t.k = f.k)",
        f"SELECT * FROM {t} WHERE k IN (SELECT k FROM few)",
        f"SELECT t.w, count(*) FROM {t} t JOIN few f ON t.k = f.k::varchar GROUP BY 1",
    ]
    keys = set(fed.column("SELECT k FROM few WHERE k IS NOT NULL"))
    for query in queries:
        (lookup,) = lookups(fed, query)
        assert (lookup["Keys Sent"], lookup["Key Batches"]) == (len(keys), 1), query
        assert fetched(lookup) == len(keys & {row[0] for row in ROWS}), query
    fed.compare_all(queries)


@each_remote
def test_a_side_whose_rows_are_kept_is_read_whole(fed, t):
    queries = [
        f"SELECT count(*), count(f.n) FROM {t} t LEFT JOIN few f USING (k)",
        f"SELECT count(*), count(f.n) FROM {t} t FULL JOIN few f USING (k)",
        f"SELECT count(*) FROM {t} t WHERE NOT EXISTS (SELECT FROM few f WHERE f.k = t.k)",
    ]
    with dear_rows(fed):
        assert not any(lookups(fed, query) for query in queries)
        fed.compare_all(queries)


@pytest.mark.parametrize(
    ("t", "calls", "rows"),
    [
        ("solr_t", "Requests", "Documents Read"),
        ("hbase_t", "Remote Calls", "Rows Fetched"),
        ("phoenix_t", "Remote Calls", "Rows Fetched"),
        ("accumulo_t", "Remote Calls", "Rows Fetched"),
    ],
)
def test_a_wrong_guess_of_one_row_costs_no_call_per_row(fed, t, calls, rows):
    fed.execute(
        """CREATE FUNCTION pg_temp.keys() RETURNS SETOF text ROWS 1 LANGUAGE plpgsql
           AS $$BEGIN RETURN QUERY SELECT 'k' || g * 10 + 1 FROM generate_series(0, 999) g; END$$"""
    )
    (scan,) = fed.foreign_scans(f"SELECT * FROM pg_temp.keys() k JOIN {t} USING (k)", analyze=True)
    assert (scan["Actual Loops"], scan[rows]) == (1, 1000)
    assert scan[calls] < 100


@each_remote
def test_numbers_of_other_types_find_an_integer(fed, t):
    keys = {
        "bigint": "{1,2,2,4294967297,NULL}",
        "numeric": "{1,1.0,2.00,2.5,NaN,Infinity,-1e30,4294967297,NULL}",
    }
    queries = [
        f"SELECT v, k FROM unnest('{values}'::{kind}[]) v JOIN {t} ON n = v"
        for kind, values in keys.items()
    ]
    with dear_rows(fed):
        assert [fetched(*lookups(fed, query)) for query in queries] == [5, 5]
        fed.compare_all(queries)


def test_integers_find_solr_strings_however_they_are_spelled(db, solr):
    with solr("cloud").temporary() as collection:
        collection.add({"id": ("{}", "00{}", " +{}")[n % 3].format(n)} for n in range(5000))
        collection.declare(db, "t", "id int")
        query = "SELECT * FROM generate_series(-9, 4000, 4) id JOIN t USING (id)"
        with dear_rows(db):
            (scan,) = db.foreign_scans(query, analyze=True)
            assert scan["Documents Read"] == len(db.compare(query).rows) == 1000


def test_keys_choose_partitions(fed):
    query = "SELECT k FROM hive_t JOIN (VALUES (1::bigint), (4), (4), (NULL), (1e10)) v (p) ON v.p::int8 = hive_t.p"
    with dear_rows(fed):
        (scan,) = fed.foreign_scans(query, analyze=True)
        assert (scan["Partitions Read"], scan["Partitions Skipped"]) == (2, 4)
        fed.compare(query)


@pytest.mark.parametrize("column", ["n", "k"])
def test_keys_skip_the_blocks_between_them(db, scratch, column):
    rows = {"n": range(100000), "k": [f"k{n:05}" for n in range(100000)]}
    mount_files(db, scratch, {"t/rows": parquet(rows, row_group_size=5000)})
    db.execute("CREATE TABLE ends AS SELECT * FROM t WHERE n % 10 = 0 AND n % 95000 < 5000")
    query = f"SELECT t.* FROM ends JOIN t USING ({column})"
    assert blocks(db, query) == (2, 18)
    assert len(db.compare(query).rows) == 1000


@each_remote
def test_many_keys_go_in_batches_and_too_many_not_at_all(fed, t):
    fed.execute(
        """SET work_mem = '64kB';
           CREATE FUNCTION pg_temp.keys(count int, width int) RETURNS TABLE (k text, p int) ROWS 5
           LANGUAGE plpgsql AS $$BEGIN RETURN QUERY
               SELECT rpad('k' || g / 2 * 8, width, 'x'), g % 6 FROM generate_series(1, count) g
               UNION ALL SELECT 'k' || g, g % 5 FROM generate_series(1, count / 20) g; END$$"""
    )
    join = "SELECT md5(k), t.n FROM pg_temp.keys({}) f LEFT JOIN " + t + " t USING ({})"
    batched = [join.format("3400, 1000", "k"), join.format("1700, 1000", "k, p")]
    for query in batched:
        (lookup,) = lookups(fed, query)
        assert (lookup["Key Batches"] > 1, lookup["Full Scans"]) == (True, 0)
    unfiltered = join.format("40000, 8", "k")
    (lookup,) = lookups(fed, unfiltered)
    assert (lookup["Keys Sent"], lookup["Full Scans"], fetched(lookup)) == (0, 1, COUNT)
    fed.compare_all([*batched, unfiltered])


@each_remote
def test_rescans(fed, t):
    inputs = "FROM (VALUES (3), (0), (NULL), (40), (3)) o (m)"
    queries = [
        f"SELECT m, (SELECT sum(t.n) FROM few f JOIN {t} t USING (k) WHERE f.n < m) {inputs}",
        f"SELECT m, (SELECT sum(t.n) FROM few f JOIN {t} t USING (k) WHERE t.p < m) {inputs}",
        f"SELECT m, (SELECT sum(t.n + m) FROM few f JOIN {t} t USING (k)) {inputs}",
        f"SELECT m, (SELECT sum(t.n) FROM few f JOIN {t} t ON t.k = f.k || m) {inputs}",
        f"SELECT m, (SELECT count(*) FROM few f WHERE n < m AND NOT EXISTS (SELECT FROM {t} t WHERE t.k = f.k)) {inputs}",
        f"SELECT m, (SELECT count(*) FROM few f WHERE NOT EXISTS (SELECT FROM {t} t WHERE t.k = 'k' || f.n + m)) {inputs}",
        f"SELECT m, (SELECT true FROM few f JOIN {t} t USING (k) WHERE f.n > m LIMIT 1) {inputs}",
        f"""WITH RECURSIVE r (k) AS (VALUES ('k11999'), ('k9001') UNION
            SELECT 'k' || t.n FROM r JOIN {t} t USING (k)) TABLE r""",
    ]
    with dear_rows(fed):
        assert [query for query in queries if not lookups(fed, query)] == []
        fed.compare_all(queries)


def test_one_join_feeds_the_next_and_each_arm_of_a_union(fed):
    chain = """SELECT * FROM few f JOIN hbase_t h USING (k) JOIN solr_t s ON s.k = 'k' || h.n
               LEFT JOIN accumulo_t a ON a.k = 'k' || s.n"""
    arms = " UNION ALL ".join(f"SELECT k, n, '{t}' AS t FROM {t}" for t in REMOTES)
    union = f"SELECT * FROM few JOIN ({arms} UNION ALL SELECT k, n, 'few' FROM few) u USING (k)"
    assert len(lookups(fed, chain)) == 3
    through_hive = "SELECT * FROM few JOIN hive_t h USING (k) JOIN hbase_t b ON b.k = 'k' || h.n"
    assert len(lookups(fed, through_hive)) == 2
    (lookup,) = lookups(fed, union)
    assert lookup["Key Batches"] == len(REMOTES)
    fed.compare_all([chain, through_hive, union])


def test_other_shapes_of_plan(fed):
    fed.execute(
        """CREATE TEMP TABLE parted (k text, n int, w text, p int) PARTITION BY LIST (p);
           CREATE TEMP TABLE parted_low PARTITION OF parted FOR VALUES IN (0, 1, 2);
           CREATE TEMP TABLE parted_rest PARTITION OF parted DEFAULT;
           INSERT INTO parted SELECT k, n, w, p FROM few"""
    )
    queries = [
        "SELECT f.k, t.* FROM few f LEFT JOIN (SELECT k, 1 AS one, coalesce(w, '?') FROM solr_t) t USING (k)",
        "SELECT f.n, t.n FROM few f LEFT JOIN (SELECT coalesce(k, 'k3') AS k, n FROM hive_t) t USING (k)",
        "SELECT t, t.tableoid > 0, (SELECT max(n) FROM few WHERE p = t.p) FROM parted JOIN hbase_t t USING (k)",
        "SELECT generate_series(1, t.p), rank() OVER (ORDER BY t.n) FROM few JOIN accumulo_t t USING (k)",
        "SELECT * FROM generate_series(1, 3) g, LATERAL (SELECT g + t.n FROM few f JOIN hive_t t USING (k) WHERE f.p = g OFFSET 0) l",
        "WITH c AS MATERIALIZED (TABLE few) SELECT count(*) FROM c JOIN hbase_t USING (k) JOIN c d USING (k)",
        "SELECT t.n FROM few f JOIN phoenix_t t ON t.k = f.k AND t.p = f.p + (SELECT min(p) FROM few)",
        "SELECT t.n FROM few f JOIN solr_t t USING (k) WHERE md5(t.w) < '8' FOR SHARE OF f",
    ]
    with dear_rows(fed):
        assert [query for query in queries if not lookups(fed, query)] == []
        fed.compare_all(queries)


def test_a_row_that_changes_under_a_lock_is_joined_again(fed):
    other = fed.connect()
    fed.execute("CREATE TABLE raced (k, n) AS VALUES ('k30', 0), ('k60', 0); ANALYZE raced")
    update = "UPDATE raced r SET n = r.n + t.n FROM hbase_t t WHERE t.k = r.k"
    assert "Key Lookup" in fed.explain(update)
    other.execute("BEGIN; UPDATE raced SET n = 100, k = replace(k, 'k60', 'k90')")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(fed.execute, update)
        while not waiting.done() and not other.value("SELECT pg_blocking_pids(%s)", [fed.pid]):
            time.sleep(0.01)
        other.execute("COMMIT")
        waiting.result()
    assert sorted(fed.rows("TABLE raced")) == [("k30", 110), ("k90", 100)]


def test_a_cached_plan_and_a_worker_take_new_keys(fed):
    fed.execute(
        """SET plan_cache_mode = force_generic_plan;
           PREPARE q (text[]) AS SELECT n FROM unnest($1) k JOIN hbase_t USING (k)"""
    )
    for _ in range(2):
        assert sorted(fed.column("EXECUTE q ('{k3,k30}')")) == [1, 10]
        assert fed.column("EXECUTE q ('{}')") == []
        fed.execute(
            """SELECT set_config(name, 'on', false) FROM pg_settings
               WHERE name IN ('force_parallel_mode', 'debug_parallel_query'); DISCARD PLANS"""
        )
    assert fed.plan("EXECUTE q ('{k3}')", analyze=True)["Workers Launched"] == 1


@pytest.mark.parametrize("t", REMOTES[1:])
def test_rows_are_changed_through_a_lookup(fed, t):
    update = f"UPDATE {t} t SET w = 'new' FROM (VALUES ('k1'), ('k11'), ('k1'), ('no')) v (k) WHERE t.k = v.k"
    assert "Key Lookup" in fed.explain(update)
    fed.execute(update)
    changed = fed.column(f"SELECT k FROM {t} WHERE w = 'new'")
    fed.execute(f"UPDATE {t} SET w = 'A' WHERE w = 'new'")
    assert sorted(changed) == ["k1", "k11"]


@pytest.mark.parametrize("t", ["hbase_t", "phoenix_t"])
def test_bounds_longer_than_any_key(fed, t):
    tests = ["= repeat('k', 32767)", "> 'k5' || repeat('0', 40000)", "< 'k1' || repeat('1', 32766)"]
    queries = [f'SELECT count(*) FROM {t} WHERE k COLLATE "C" {test}' for test in tests]
    assert not any(outcome.sqlstate for outcome in fed.compare_all(queries))


def test_a_policy_comes_before_the_keys(fed):
    role = fed.create_role()
    with dear_rows(fed):
        fed.execute(
            f"""CREATE TABLE parent ({federation.COLUMNS}); ALTER TABLE hive_t INHERIT parent;
                ALTER TABLE parent ENABLE ROW LEVEL SECURITY;
                CREATE POLICY half ON parent USING (md5(k) < '8' AND p > 0);
                GRANT SELECT ON parent, few TO {role}; GRANT pg_read_server_files TO {role};
                CREATE USER MAPPING FOR {role} SERVER hive OPTIONS (password_required 'false');
                SET ROLE {role}"""
        )
        assert lookups(fed, "SELECT * FROM few JOIN parent USING (k)")
        assert not lookups(fed, "SELECT count(*) FROM few f JOIN parent t ON 6 / t.p = f.n")


def test_a_key_of_two_fields_is_got_pair_by_pair(db, phoenix):
    name = unique()
    phoenix.sql(
        f"CREATE TABLE {name} (A INTEGER NOT NULL, B VARCHAR NOT NULL, V INTEGER CONSTRAINT PK PRIMARY KEY (A DESC, B)) SALT_BUCKETS = 3",
        *(
            f"UPSERT INTO {name} VALUES ({a}, 'b{b}', {a * b})"
            for a in range(40)
            for b in range(40)
        ),
    )
    phoenix.serve(db, "phoenix")
    import_table(db, name)
    db.execute(
        """CREATE TABLE pairs AS SELECT g::bigint AS a, 'b' || g AS b FROM generate_series(-2, 42) g;
           INSERT INTO pairs VALUES (1e12, 'b1'), (1, NULL), (1, ''), (1, 'b1'); ANALYZE pairs"""
    )
    query = "SELECT * FROM pairs JOIN t USING (b, a)"
    (scan,) = db.foreign_scans(query, analyze=True)
    assert scan["Rows Fetched"] == 40
    db.compare_all(
        [query, f"{query} WHERE a > 7 AND v < 900", "SELECT * FROM pairs JOIN t USING (a)"]
    )


def test_keys_of_every_type(db, hive):
    samples(hive).mount(db)
    db.execute("CREATE TABLE some_rows AS SELECT * FROM flat WHERE id % 50 = 0; ANALYZE some_rows")
    same = [*sorted(VALUES.keys() - {"b"}), "region", "yr"]
    mixed = {"i2": "i8", "i8": "i1", "f4": "f8", "f8": "f4", "rate": "price", "price": "i4"}
    mixed |= {"v": "s", "s": "c", "c": "v", "yr": "i8 % 2 + 2019", "i4": "big", "d": "ts::date"}
    pairs = [*zip(same, same), *mixed.items()]
    queries = [f"SELECT l.id, t.id FROM some_rows l JOIN t ON t.{a} = l.{b}" for a, b in pairs]
    with dear_rows(db):
        assert [query for query in queries if not lookups(db, query)] == []
        db.compare_all(queries)


def test_a_query_in_the_engine_is_a_small_side_or_an_arm(fed):
    pushed = """SELECT max(a.k COLLATE "C") COLLATE "default" AS k FROM hive_t a JOIN hive_flat b USING (k)
                WHERE a.n < 30 GROUP BY b.n"""
    join = f"SELECT * FROM ({pushed}) s JOIN hbase_t USING (k)"
    union = f"SELECT k FROM solr_t UNION ALL ({pushed}) UNION ALL SELECT k FROM hbase_t"
    fed.execute("LOAD 'hivefed'; SET max_parallel_workers_per_gather = 0")
    with dear_rows(fed):
        (lookup,) = lookups(fed, join)
        assert (len(fed.foreign_scans(join)), lookup["Keys Sent"]) == (2, 30)
        assert [scan["Concurrent"] for scan in fed.foreign_scans(union)] == [True] * 3
        fed.compare_all([join, union])


def union_of(arm, tables=REMOTES):
    return " UNION ALL ".join(f"({arm.format(t)})" for t in tables)


def test_a_union_reads_its_servers_together_and_keeps_its_order(fed):
    fed.execute("SET work_mem = '64kB'; SET max_parallel_workers_per_gather = 0")
    rows = union_of("SELECT tableoid::regclass::text, * FROM {}")
    scans = fed.foreign_scans(rows, analyze=True)
    assert [scan["Rows Read Ahead"] > 0 for scan in scans] == [False, True, True, True, True]
    assert [row[0] for row in fed.rows(rows)] == [t for t in REMOTES for _ in ROWS]
    assert "Concurrent" not in fed.explain(f"{rows} LIMIT 5")

    twice = [*reversed(REMOTES), *REMOTES]
    plain = union_of("SELECT k, n FROM {} WHERE n < 900", twice)
    fed.compare_all(
        [
            union_of("SELECT * FROM {}", twice),
            union_of("SELECT count(*) FROM {}", twice),
            union_of("SELECT p, avg(n) FROM {} GROUP BY p", twice),
            union_of("SELECT k FROM {} t WHERE md5(t::text) < '1' ORDER BY n, k LIMIT 9"),
            f"SELECT * FROM ({plain}) u ORDER BY n, k LIMIT 50",
            f"SELECT m, EXISTS (SELECT FROM ({plain} OFFSET 0) u WHERE n + 0 > m) FROM unnest('{{0,999,5,899}}'::int[]) m",
        ]
    )


@pytest.mark.parametrize("arm", ["SELECT count(*) FROM {}", "SELECT n FROM {} WHERE k = 'k3'"])
def test_a_later_arm_is_asked_before_the_first_has_answered(fed, solr, arm):
    (options,) = fed.column(
        "SELECT ftoptions FROM pg_foreign_table WHERE ftrelid = 'solr_t'::regclass"
    )
    port = solr("cloud").port
    with (
        Proxy(port) as first,
        Proxy(port) as second,
        fed.connection.transaction(force_rollback=True),
    ):
        for name, proxy in [("first", first), ("second", second)]:
            fed.execute(
                f"""CREATE SERVER {name} FOREIGN DATA WRAPPER hivefed_solr OPTIONS (url %s);
                    CREATE FOREIGN TABLE {name} (k text OPTIONS (column_name 'id'), n int OPTIONS (column_name 'n_i'))
                        SERVER {name} OPTIONS (collection %s)""",
                [f"http://127.0.0.1:{proxy.port}/solr", options[0].removeprefix("collection=")],
            )
        second_answers = threading.Event()

        def release(piece):
            if b"POST" in second.requests:
                second_answers.set()
            return piece

        second.rewrite = release
        first.rewrite = lambda piece: (
            piece if b"POST" not in first.requests or second_answers.wait(60) else b""
        )
        assert (
            fed.column(union_of(arm, ["first", "second"])) == fed.column(arm.format("solr_t")) * 2
        )


def random_join(rng):
    def condition(left, right):
        tests = [f"{left}.{c} = {right}.{c}" for c in rng.sample("knwp", rng.choice([0, 0, 1, 2]))]
        first = ["{}.k = {}.k", "{}.n = {}.n", "'k' || {}.n = {}.k", "{}.n::bigint * 7 = {}.n"]
        others = ["{}.p < {}.p", "{}.w IS DISTINCT FROM {}.w", "{1}.w <> 'a'", "{0}.n % 2 = 0"]
        tests += [
            form.format(left, right)
            for form in [rng.choice(first), *rng.sample(others, rng.randrange(2))]
        ]
        return " AND ".join(tests)

    start = rng.choice(["few", f"(SELECT * FROM {rng.choice(REMOTES)} WHERE n < 20 OFFSET 0)"])
    source, names, filters = f"{start} t0", ["t0"], ["true"]
    for step in range(1, rng.randint(2, 4)):
        name, table = f"t{step}", rng.choice(REMOTES)
        on = condition(rng.choice(names), name)
        kind = rng.choice(["JOIN", "JOIN", "LEFT JOIN", "EXISTS", "NOT EXISTS"])
        if kind.endswith("JOIN"):
            source += f" {kind} {table} {name} ON {on}"
            names.append(name)
        else:
            filters.append(f"{kind} (SELECT FROM {table} {name} WHERE {on})")
    outputs = ", ".join(f"{name}.{rng.choice('knwp*')}" for name in names)
    return f"SELECT {outputs} FROM {source} WHERE {' AND '.join(filters)}"


@pytest.mark.parametrize("seed", range(2))
def test_random_joins(fed, seed):
    rng = random.Random(seed)
    queries = [random_join(rng) for _ in range(60)]
    with dear_rows(fed):
        assert sum("Key Lookup" in fed.explain(query) for query in queries) > 45
        assert not any(outcome.sqlstate for outcome in fed.compare_all(queries))
