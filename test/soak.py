"""make soak: clients query and change all five systems side by side, and are cancelled at random.

Every answer must equal that of a heap copy, and no session's memory or descriptors may grow.
"""

import os
import random
import statistics
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psycopg
import pytest

import federation
from federation import COUNT, REMOTES, ROWS
from rescans import check_rescans

pytest_plugins = ["accumulo_fixtures", "hbase_fixtures"]

SECONDS = 60 * float(os.environ.get("MINUTES") or 10)
CLIENTS = int(os.environ.get("CLIENTS") or 16)
SEED = os.environ.get("SEED", "")
SAMPLES = 120
STEPS_PER_CANCEL = 10

QUERIES = [
    "TABLE {t}",
    "SELECT * FROM {t} WHERE k = 'k{number}'",
    "SELECT * FROM {t} WHERE k IN ('k{number}', 'k1{digit}', 'none')",
    "SELECT k, w FROM {t} WHERE n BETWEEN {number} / 3 AND {number} / 3 + 99",
    "SELECT count(*), sum(n), max(n) FROM {t} WHERE p <> {digit}",
    "SELECT w, count(*), min(n) FROM {t} WHERE n < {number} GROUP BY w",
    "SELECT n FROM {t} WHERE p = {digit} ORDER BY n LIMIT 7",
    "SELECT count(*) FROM (TABLE {t} LIMIT {number}) AS abandoned",
    "SELECT a.k, b.w FROM {t} a JOIN {u} b USING (k) WHERE a.n = {number} / 3",
    "SELECT p FROM {t} WHERE n < 50 UNION ALL SELECT p FROM {u} WHERE n = {digit}",
    "SELECT (SELECT n FROM {t} WHERE k = 'k' || {number} + g) FROM generate_series(1, 5) g",
]
DIGEST = "SELECT count(*), sum(hashtext(q::text)) FROM ({} OFFSET 0) AS q"


@pytest.fixture(scope="module")
def estate(module_db, hive, solr, phoenix, accumulo):
    servers = module_db, hive, solr, phoenix, accumulo
    with federation.mounted(*servers), federation.mounted_for_writes(*servers):
        module_db.execute(f"CREATE TABLE heap ({federation.COLUMNS})")
        with module_db.connection.cursor().copy("COPY heap FROM STDIN") as copy:
            for row in ROWS:
                copy.write_row(row)
        module_db.execute("CREATE INDEX ON heap (k); CREATE INDEX ON heap (n); ANALYZE heap")
        yield module_db


class Client:
    samples_due = 0

    def __init__(self, db, number):
        self.db = db
        self.tag = f"client{number}"
        self.generator = random.Random(self.tag + SEED)
        self.done = Counter()
        self.cancelled_at = 0.0
        self.delays = []
        self.samples = []

    def read(self):
        choice = self.generator.choice
        query = choice(QUERIES)
        values = {"number": choice(range(COUNT)), "digit": choice(range(6))}
        foreign = query.format(t=choice(REMOTES), u=choice(REMOTES), **values)
        local = query.format(t="heap", u="heap", **values)
        assert self.db.rows(DIGEST.format(foreign)) == self.db.rows(DIGEST.format(local)), foreign

    def write(self):
        """Hive's files would pile up, so its writes are rolled back."""
        table = self.generator.choice(REMOTES).replace("_t", "_w")
        own = f"{table} WHERE w = '{self.tag}'"
        self.db.execute("BEGIN" if table == "hive_w" else f"DELETE FROM {own}")
        # A cancelled write may still arrive, so it has a mark of its own.
        mark = self.done.total()
        self.db.execute(
            f"""INSERT INTO {table} SELECT 'k' || g || '{self.tag}-{mark}', {mark}, '{self.tag}', g % 2
                FROM generate_series(1, 50) g"""
        )
        assert self.db.value(f"SELECT count(*) FROM {own} AND n = {mark}") == 50, table

    def run(self, stopped):
        try:
            while not stopped.is_set():
                self.step()
        finally:
            stopped.set()

    def step(self):
        action = self.write if self.generator.random() < 0.05 else self.read
        try:
            action()
            self.done[action.__name__] += 1
        except psycopg.errors.QueryCanceled as error:
            assert "user request" in error.diag.message_primary
            self.delays.append(time.monotonic() - self.cancelled_at)
            self.done["cancelled"] += 1
        while self.db.connection.info.transaction_status != psycopg.pq.TransactionStatus.IDLE:
            with suppress(psycopg.errors.QueryCanceled):
                self.db.execute("ROLLBACK")
        if len(self.samples) < self.samples_due:
            self.samples.append(footprint(self.db.pid))

    def cancel(self):
        self.cancelled_at = time.monotonic()
        self.db.connection.cancel_safe()


def footprint(backend):
    """Of a session between two queries."""
    figures = Counter()
    engines = Path(f"/proc/{backend}/task/{backend}/children").read_text().split()
    for name, pid in [("backend", backend), *(("engine", engine) for engine in engines)]:
        status = Path(f"/proc/{pid}/status").read_text()
        figures[f"{name} MB"] = int(status.split("RssAnon:")[1].split()[0]) / 1024
        figures[f"{name} descriptors"] = len(os.listdir(f"/proc/{pid}/fd"))
    return figures


def test_clients(estate):
    clients = [Client(estate.connect(), number) for number in range(CLIENTS)]
    generator = random.Random(SEED)
    stopped = threading.Event()
    start = time.monotonic()
    cancels = 0
    with ThreadPoolExecutor(CLIENTS) as pool:
        running = [pool.submit(client.run, stopped) for client in clients]
        try:
            while (age := time.monotonic() - start) < SECONDS and not stopped.wait(0.05):
                Client.samples_due = age / SECONDS * SAMPLES
                if sum(client.done.total() for client in clients) > cancels * STEPS_PER_CANCEL:
                    generator.choice(clients).cancel()
                    cancels += 1
        finally:
            stopped.set()
        for client in running:
            client.result()

    delays = sorted(delay for client in clients for delay in client.delays)
    print(f"\n{dict(sum((client.done for client in clients), Counter()))}")
    print(f"cancels took {statistics.median(delays):.3f} s, and at most {delays[-1]:.3f} s")

    def level(name, quarter):
        """The mean of the sessions' medians."""
        return statistics.mean(
            statistics.median(sample[name] for sample in part_of(client.samples, quarter))
            for client in clients
        )

    # Caches and pools of connections fill during the first half.
    levels = {name: [level(name, q) for q in range(4)] for name in clients[0].samples[-1]}
    for name, quarters in levels.items():
        print(f"{name} by quarter:", *(f"{figure:.1f}" for figure in quarters))
    assert all(last <= third * 1.05 + 1 for _, _, third, last in levels.values())


def part_of(samples, quarter):
    return samples[len(samples) * quarter // 4 : len(samples) * (quarter + 1) // 4]


@pytest.mark.parametrize("table", REMOTES)
def test_rescans(estate, table):
    check_rescans(estate, table, 20000)
