"""The same rows through each kind of statement, against the plainest one, on every system."""

import itertools
from collections.abc import Callable, Iterator
from functools import cache, partial

from bench.measure import Case, Measurement, Peer, Rows, Setting, backend_memory, timed
from bench.suite_joins import Estate, estate_of
from harness.database import Database

SYSTEMS = ["parquet", "solr", "hbase", "phoenix", "accumulo"]
TARGET = 0.67
FETCHED = 10_000
REPEATS = 100  # of a statement on one row
Run = Callable[[Database, str], int]


def count(db: Database, statement: str) -> int:
    """The client leaves the rows undecoded."""
    return db.connection.execute(statement).rowcount


def by_cursor(db: Database, query: str) -> int:
    with db.connection.transaction():
        db.execute(f"DECLARE rows CURSOR FOR {query}")
        return sum(iter(partial(count, db, f"FETCH {FETCHED} FROM rows"), 0))


READS: dict[str, Run] = {
    "select": count,
    "prepared": lambda db, _: count(db, "EXECUTE wanted ('k')"),
    "cursor": by_cursor,
    "copy": lambda db, query: count(db, f"COPY ({query}) TO '/dev/null'"),
    "insert": lambda db, query: count(db, f"INSERT INTO kept {query}"),
}


def read(estate: Estate, system: str, is_large: bool, run: Run) -> Measurement:
    key = "k <> {}" if is_large else f"k = {{}} || '{estate.size + 7}'"
    query = f"SELECT * FROM {estate.table(system)} WHERE {key}"
    with Database(estate.setting.cluster) as db:
        db.execute(
            f"""SET plan_cache_mode = force_generic_plan;
                PREPARE wanted (text) AS {query.format("$1")};
                CREATE TEMP TABLE kept (LIKE {estate.table(system)})"""
        )
        text = query.format("'k'")

        def repeat() -> Rows:
            return [[run(db, text) for _ in range(1 if is_large else REPEATS)]]

        seconds, rows = timed(
            repeat, estate.setting.runs, before=partial(db.execute, "TRUNCATE kept")
        )
        return Measurement(seconds, rows, backend_memory(db.pid))


# From the table "fresh" or its file.
WRITES = {
    "select": "INSERT INTO {table} TABLE fresh",
    "prepared": "EXECUTE adding",
    "copy": "COPY {table} FROM '{file}'",
}
batches = itertools.count()


def write(estate: Estate, system: str, is_large: bool, template: str) -> Measurement:
    table = estate.writable_table(system)
    file = estate.setting.cluster.data / "fresh"
    size = estate.size // 10 if is_large else 1
    with Database(estate.setting.cluster) as db:
        db.execute(
            f"""CREATE TEMP TABLE fresh (LIKE join_rows);
                PREPARE adding AS INSERT INTO {table} TABLE fresh"""
        )

        def renew() -> None:
            db.execute(
                f"""TRUNCATE fresh;
                    INSERT INTO fresh SELECT 'w{next(batches)}' || k, n, day, owner, title
                        FROM join_rows LIMIT {size};
                    COPY fresh TO '{file}'"""
            )

        statement = template.format(table=table, file=file)
        seconds, rows = timed(lambda: [[count(db, statement)]], estate.setting.runs, before=renew)
        return Measurement(seconds, rows, backend_memory(db.pid))


def cases(setting: Setting) -> Iterator[Case]:
    @cache
    def measure(direction: str, system: str, size: str, kind: str) -> Measurement:
        if direction == "read":
            return read(estate_of(setting), system, size == "large", READS[kind])
        return write(estate_of(setting), system, size == "large", WRITES[kind])

    for direction, kinds in (("read", list(READS)), ("write", list(WRITES))):
        for system, size, kind in itertools.product(SYSTEMS, ("small", "large"), kinds[1:]):
            plain = partial(measure, direction, system, size, "select")
            yield Case(
                f"statements/{direction}/{system}/{size}/{kind}",
                partial(measure, direction, system, size, kind),
                [Peer("plain", plain, TARGET)],
            )
