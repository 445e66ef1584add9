"""What the suites on writes to Hive share."""

import os
import time
import uuid
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from harness.hive import HiveDatabase

FORMATS = ("orc", "parquet", "text")


def data_files(directory):
    """Those that Hive would read, by their paths below the directory."""
    paths = (path.relative_to(directory) for path in Path(directory).rglob("*") if path.is_file())
    return sorted(str(p) for p in paths if not any(part[0] in "._" for part in p.parts))


def leftovers(directory):
    return [path for path in Path(directory).rglob("*") if path.name.startswith(".hivefed")]


def await_next_second():
    """A metastore notes in whole seconds when a table was created."""
    time.sleep(1.01 - time.time() % 1)


def attach(db, database, schema="public", server="hive"):
    """Makes the schema stand for the Hive database, even if that is empty."""
    db.execute("LOAD 'hivefed'")
    database.mount(db, schema, server)
    mark = f"Mounted Hive database {server}.{database.name}"
    db.execute(f"COMMENT ON SCHEMA {schema} IS %s", (mark,))


@contextmanager
def writable_database(hive, script="", files=None):
    name = f"private_{uuid.uuid4().hex[:16]}"
    database = HiveDatabase(hive, name, hive.files / f"{name}.db")
    with ExitStack() as stack:
        stack.callback(database.drop)
        umask = os.umask(0)
        try:
            database.create(script, files)
        finally:
            os.umask(umask)
        yield database


@pytest.fixture
def writable_db(hive):
    """Like make_hive_db, but the cluster may write to the database's directory."""
    with ExitStack() as stack:
        yield lambda version, script="", files=None: stack.enter_context(
            writable_database(hive[version], script, files)
        )


@pytest.fixture
def writable(db, writable_db):
    """writable(script): a Hive 2.3 database, as the schema public of db."""

    def make(script="", version="2.3", files=None):
        database = writable_db(version, script, files)
        attach(db, database)
        return database

    return make
