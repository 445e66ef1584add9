"""Many rescans in one query, on a table of federation.py."""

from federation import COUNT, ROWS

# What the session holds, as seen from within the query.
FOOTPRINT = """CREATE FUNCTION pg_temp.footprint() RETURNS bigint[] VOLATILE LANGUAGE sql AS $$
    SELECT ARRAY[(SELECT sum(total_bytes) FROM pg_backend_memory_contexts),
                 substring(pg_read_file('/proc/self/status') FROM 'RssAnon:\\s*(\\d+)')::bigint * 1024,
                 (SELECT count(*) FROM pg_ls_dir('/proc/self/fd'))]$$"""


def check_rescans(estate, table, count):
    with estate.connect() as db:
        db.execute(f"{FOOTPRINT}; SET statement_timeout = '20min'")
        rows = db.rows(
            f"""SELECT (SELECT n FROM {table} WHERE k = 'k' || g % {COUNT} AND p = g % 6),
                       CASE WHEN g IN ({count // 4}, {count}) THEN pg_temp.footprint() END
                FROM generate_series(1, {count}) AS g"""
        )
    found = {row[0]: row[1] for row in ROWS}
    assert [n for n, _ in rows] == [found.get(f"k{g % COUNT}") for g in range(1, count + 1)]
    early, late = (footprint for _, footprint in rows if footprint)
    contexts, resident, descriptors = (after - before for before, after in zip(early, late))
    # The contexts do not show what libraries take.
    assert contexts < 128 * 1024 and resident < 2 * 1024 * 1024 and descriptors <= 2, (early, late)
