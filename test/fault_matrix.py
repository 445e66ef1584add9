"""Each fault of a connection, at many moments of each kind of statement.

The outcome must be the right answer or an error, and the next query must work. A suite inherits
from FaultMatrix, and gives the fixture "remote". The tables are those of federation.py.
"""

import itertools
import random
import re
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

import psycopg
import pytest

from federation import ROWS
from harness.database import Database
from harness.network import Network

# The aim is one second. A wait that ignored a cancel would last for two minutes.
CANCEL_SECONDS = 20
WRITTEN = 600

_serial = itertools.count()


@dataclass
class Remote:
    name: str
    db: Database
    network: Network
    waits: set[str]  # the wait events of a stall
    can_undo: bool = False
    show_writes: Callable[[], object] = lambda: None

    def reset(self):
        self.db.execute("SELECT hivefed_disconnect_all()")

    @contextmanager
    def options(self, **options):
        """Of those options, the ones that its server has."""
        with ExitStack() as stack:
            for name, value in options.items():
                with suppress(psycopg.errors.FdwInvalidOptionName):
                    self.db.execute(f"ALTER SERVER {self.name} OPTIONS ({name} '{value}')")
                    drop = f"ALTER SERVER {self.name} OPTIONS (DROP {name})"
                    stack.callback(self.db.execute, drop)
            yield


class Read:
    def __init__(self, remote, query, expected):
        self.remote = remote
        self.query = query.format(t=f"{remote.name}_t")
        self.expected = Counter(expected)

    def run(self):
        assert Counter(self.remote.db.rows(self.query)) == self.expected

    def check(self, error):
        self.run()


class Write:
    """Each run has keys of its own, on both sides of the tables' split points."""

    def __init__(self, remote):
        self.remote = remote

    def run(self):
        self.tag = f"run{next(_serial)}"
        self.remote.db.notices.clear()
        self.remote.db.execute(
            f"""INSERT INTO {self.remote.name}_w SELECT 'k' || i || '{self.tag}', i, '{self.tag}', i % 2
                FROM generate_series(1, {WRITTEN}) AS i"""
        )

    def check(self, error):
        warnings = list(self.remote.db.notices)
        self.remote.show_writes()
        found = self.remote.db.rows(f"SELECT * FROM {self.remote.name}_w WHERE w = %s", [self.tag])
        whole = {(f"k{i}{self.tag}", i, self.tag, i % 2) for i in range(1, WRITTEN + 1)}
        assert len(found) == len(set(found)) and set(found) <= whole
        if not error:
            assert len(found) == WRITTEN
        elif self.remote.can_undo:
            assert not found or warnings, error
        elif applied := re.search(r"applied at least (\d+)", error.diag.context or ""):
            assert len(found) >= int(applied[1])
        elif sent := re.search(r"with (\d+) of the transaction's", error.diag.context or ""):
            assert len(found) <= int(sent[1])
        else:
            assert not found, f"the error does not say how far the write got: {error}"


def grouped():
    groups = ([row[1] for row in ROWS if row[3] == p] for p in range(6))
    return [(p, len(group), sum(filter(None, group))) for p, group in enumerate(groups)]


STATEMENTS = {
    "scan": lambda remote: Read(remote, "TABLE {t}", ROWS),
    "groups": lambda remote: Read(
        remote, "SELECT p, count(*), sum(n) FROM {t} GROUP BY p", grouped()
    ),
    "keys": lambda remote: Read(
        remote,
        "SELECT * FROM {t} WHERE k IN ('k1', 'k4001', 'k9001')",
        [ROWS[1], ROWS[4001], ROWS[9001]],
    ),
    "insert": Write,
}


class Trap:
    """Springs once that many bytes have passed, in either direction."""

    def __init__(self, position, action):
        self._left = position
        self._action = action
        self._lock = threading.Lock()
        self.sprung = threading.Event()

    def __call__(self, piece):
        with self._lock:
            before, self._left = self._left, self._left - len(piece.data)
        if not 0 <= before < len(piece.data):
            return piece.data
        with suppress(OSError):
            piece.send(piece.data[:before])
        self.sprung.set()
        self._action(piece.link)
        raise ConnectionAbortedError


def traps(statement, count, action):
    """At the start, within and at the end of messages of a statement that has no connections yet."""
    remote = statement.remote
    remote.reset()
    sizes = [len(piece.data) for piece in remote.network.watch(statement.run)]
    starts = [0, *itertools.accumulate(sizes)]
    generator = random.Random(remote.name)
    # Most are short ones that only find the servers, so the last ones are all taken.
    last = range(max(len(sizes) - count // 2, 0), len(sizes))
    for number in [*generator.sample(range(last[0]), min(count // 2, last[0])), *last]:
        remote.reset()
        within = generator.choice([0, generator.randrange(sizes[number]), sizes[number] - 1])
        yield Trap(starts[number] + within, action)


def outcome(statement):
    """The error, or None."""
    try:
        statement.run()
    except psycopg.Error as error:
        assert error.sqlstate and not error.sqlstate.startswith("XX"), error
        return error
    return None


def wait_event(observer, pid):
    (name, kind, event), *_ = observer.rows(
        """SELECT hivefed_wait_event(pid), wait_event_type, wait_event
           FROM pg_stat_activity WHERE pid = %s""",
        [pid],
    )
    is_named = observer.connection.info.server_version >= 170000
    return name if (kind, event) == ("Extension", name if is_named else "Extension") else None


class FaultsOfScans:
    @pytest.fixture
    def statement(self, remote):
        return STATEMENTS["scan"](remote)

    @pytest.fixture
    def stalled(self, statement):
        return statement

    def test_a_connection_is_cut(self, statement, network):
        sprung = 0
        for trap in traps(statement, 8, lambda link: link.cut()):
            with network.meddling(trap):
                error = outcome(statement)
            statement.check(error)
            sprung += trap.sprung.is_set()
        assert sprung

    def test_the_servers_go_down(self, statement, remote, network):
        errors = 0
        for trap in traps(statement, 4, lambda link: begin()):
            with (
                remote.options(retry_timeout=0.05),
                network.outage() as begin,
                network.meddling(trap),
            ):
                error = outcome(statement)
            statement.check(error)
            errors += error is not None
        assert errors

    def test_a_stall_ends_on_a_cancel(self, stalled, remote, network):
        seen = set()
        released = threading.Event()

        def stall(piece):
            if trap.sprung.is_set() and piece.link.port:
                released.wait()
                raise ConnectionAbortedError
            return trap(piece)

        with remote.db.connect() as observer, ThreadPoolExecutor() as pool:
            for trap in traps(stalled, 6, lambda link: released.wait()):
                released.clear()
                try:
                    with network.meddling(stall):
                        running = pool.submit(outcome, stalled)
                        while not running.done() and not trap.sprung.wait(0.01):
                            pass
                        error = self.cancel(running, observer, remote.db, seen)
                finally:
                    released.set()
                assert not error or error.sqlstate == "57014"
                stalled.check(error)
        assert seen & remote.waits and seen <= remote.waits | {"HivefedPause"}

    def cancel(self, running, observer, db, seen):
        name = None
        while not running.done() and not name:
            time.sleep(0.02)
            name = wait_event(observer, db.pid)
        seen |= {name} - {None}
        start = time.monotonic()
        while not running.done():
            assert time.monotonic() - start < CANCEL_SECONDS
            # To give up undoing a COMMIT takes a second one.
            db.connection.cancel()
            wait([running], 1)
        print(f"cancelled in {time.monotonic() - start:.2f} s, waiting for {name}")
        return running.result()

    def test_a_stall_ends_on_read_timeout(self, stalled, remote, network):
        released = threading.Event()

        # The engine has no timeout, and has its own for the stores.
        def stall(link):
            return link.port and released.wait()

        try:
            for trap in traps(stalled, 4, stall):
                with remote.options(read_timeout=0.3, connect_timeout=0.3), network.meddling(trap):
                    error = outcome(stalled)
                assert not error or error.sqlstate != "57014"
                stalled.check(error)
        finally:
            released.set()


class FaultMatrix(FaultsOfScans):
    @pytest.fixture(params=STATEMENTS)
    def statement(self, remote, request):
        return STATEMENTS[request.param](remote)

    @pytest.fixture(params=["scan", "insert"])
    def stalled(self, remote, request):
        """Fewer, since each stall takes a while."""
        return STATEMENTS[request.param](remote)

    def test_the_disk_is_full(self, remote, network):
        """Writes that outgrow memory wait on the local disk."""
        count = f"SELECT count(*) FROM {remote.name}_w WHERE w LIKE 'full%'"
        with network.full_disk():
            error = remote.db.error(
                f"""INSERT INTO {remote.name}_w SELECT 'full' || i, i, 'full' || repeat(md5(i::text), 50), 0
                    FROM generate_series(1, 3000) AS i"""
            )
        assert "No space left on device" in error.message_primary
        assert remote.db.value(count) == 0
        assert not [path for path in network.cluster.data.rglob("pgsql_tmp*") if path.is_file()]
        statement = Write(remote)
        statement.check(outcome(statement))
