"""The same rows through each kind of statement, against the plainest one, on every system."""

import itertools
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache, partial

from bench.measure import Case, Measurement, Peer, Setting, backend_memory
from bench.suite_joins import Estate, estate_of
from harness.database import Database

SYSTEMS = ["parquet", "solr", "hbase", "phoenix", "accumulo"]
TARGET = 0.67
FETCHED = 10_000
REPEATS = 100  # of a statement on one row
MOST_WRITTEN = 100_000
WARM_SECONDS = 5
Run = Callable[[Database, str], int]

# What to do before each run, and the run, which gives its number of rows.
Steps = tuple[Callable[[], object], Callable[[], int]]
Contender = Callable[[Database], Steps]


def in_turns(setting: Setting, contenders: dict[str, Contender]) -> dict[str, Measurement]:
    """A server's JVM gets faster for minutes, so the kinds of statement take turns."""
    with ExitStack() as stack:
        sessions = {kind: stack.enter_context(Database(setting.cluster)) for kind in contenders}
        steps = {kind: contenders[kind](db) for kind, db in sessions.items()}
        times: dict[str, list[float]] = {kind: [] for kind in steps}
        counts = {}
        warm_until = time.monotonic() + WARM_SECONDS
        turns = itertools.cycle(steps.items())
        while min(map(len, times.values())) < setting.runs:
            kind, (before, run) = next(turns)
            before()
            start = time.monotonic()
            counts[kind] = run()
            if start > warm_until:
                times[kind].append(time.monotonic() - start)
        return {
            kind: Measurement(
                statistics.median(times[kind]), [[counts[kind]]], backend_memory(db.pid)
            )
            for kind, db in sessions.items()
        }


def count(db: Database, statement: str) -> int:
    """The client leaves the rows undecoded."""
    return db.connection.execute(statement).rowcount


def by_cursor(db: Database, query: str) -> int:
    db.execute(f"DECLARE rows CURSOR FOR {query}")
    total = 0
    while (fetched := count(db, f"FETCH {FETCHED} FROM rows")) == FETCHED:
        total += fetched
    return total + fetched


READS: dict[str, Run] = {
    "select": count,
    "prepared": lambda db, _: count(db, "EXECUTE wanted ('k')"),
    "cursor": by_cursor,
    "copy": lambda db, query: count(db, f"COPY ({query}) TO '/dev/null'"),
    "insert": lambda db, query: count(db, f"INSERT INTO kept {query}"),
}


def reader(estate: Estate, system: str, is_large: bool, run: Run) -> Contender:
    key = "k <> {}" if is_large else f"k = {{}} || '{estate.size + 7}'"
    query = f"SELECT * FROM {estate.table(system)} WHERE {key}"
    text = query.format("'k'")

    def once(db: Database) -> int:
        """A cursor needs a transaction, so each kind gets one."""
        with db.connection.transaction():
            return run(db, text)

    def prepare(db: Database) -> Steps:
        db.execute(
            f"""SET plan_cache_mode = force_generic_plan;
                PREPARE wanted (text) AS {query.format("$1")};
                CREATE TEMP TABLE kept (LIKE {estate.table(system)})"""
        )
        return (
            partial(db.execute, "TRUNCATE kept"),
            lambda: sum(once(db) for _ in range(1 if is_large else REPEATS)),
        )

    return prepare


# From the table "fresh" or its file.
WRITES = {
    "select": "INSERT INTO {table} TABLE fresh",
    "prepared": "EXECUTE adding",
    "copy": "COPY {table} FROM '{file}'",
}
batches = itertools.count()


def writer(estate: Estate, system: str, is_large: bool, template: str) -> Contender:
    table = estate.writable_table(system)
    file = estate.setting.cluster.data / "fresh"
    size = min(estate.size // 10, MOST_WRITTEN) if is_large else 1

    def renew(db: Database) -> None:
        db.execute(
            f"""TRUNCATE fresh;
                INSERT INTO fresh SELECT 'w{next(batches)}' || k, n, day, owner, title
                    FROM first_rows;
                COPY fresh TO '{file}'"""
        )

    def prepare(db: Database) -> Steps:
        db.execute(
            f"""CREATE TEMP TABLE first_rows AS TABLE join_rows LIMIT {size};
                CREATE TEMP TABLE fresh (LIKE join_rows);
                PREPARE adding AS INSERT INTO {table} TABLE fresh"""
        )
        return partial(renew, db), partial(count, db, template.format(table=table, file=file))

    return prepare


def cases(setting: Setting) -> Iterator[Case]:
    @cache
    def measure_all(direction: str, system: str, size: str) -> dict[str, Measurement]:
        place = estate_of(setting), system, size == "large"
        if direction == "read":
            return in_turns(setting, {kind: reader(*place, run) for kind, run in READS.items()})
        return in_turns(setting, {kind: writer(*place, text) for kind, text in WRITES.items()})

    def measure(direction: str, system: str, size: str, kind: str) -> Measurement:
        return measure_all(direction, system, size)[kind]

    for direction, kinds in (("read", list(READS)), ("write", list(WRITES))):
        for system, size, kind in itertools.product(SYSTEMS, ("small", "large"), kinds[1:]):
            plain = partial(measure, direction, system, size, "select")
            yield Case(
                f"statements/{direction}/{system}/{size}/{kind}",
                partial(measure, direction, system, size, kind),
                [Peer("plain", plain, TARGET)],
            )
