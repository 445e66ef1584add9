"""The harness must notice what it is there to notice."""

import os
import re
import signal
import subprocess
import sys

import psycopg
import pytest

from harness import HIVE_VERSIONS, PROJECT
from harness.cluster import Cluster
from harness.compare import Outcome, difference
from harness.database import Database


@pytest.fixture
def numbers(db, scratch):
    """file_fdw tables, so that these tests do not depend on the code that compare() checks."""
    (scratch / "numbers").write_text("1\n2\n\\N\n")
    db.execute(
        f"""CREATE EXTENSION file_fdw;
            CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
            CREATE FOREIGN TABLE "Steady" (n int) SERVER files OPTIONS (filename '{scratch}/numbers');
            CREATE FOREIGN TABLE fickle (n bigint) SERVER files OPTIONS (program 'date +%s%N');
            CREATE VIEW fickle_view AS SELECT * FROM fickle"""
    )
    return db


def test_databases_have_an_english_collation(db):
    assert db.value("SELECT 'B' > 'a'") is True


def test_other_encodings(make_db):
    latin = make_db(encoding="LATIN1", locale="C")
    assert latin.rows("SELECT octet_length('é'), 'B' > 'a'") == [(1, False)]


def test_other_roles(db):
    error = db.connect(db.create_role()).error("SELECT * FROM pg_authid")
    assert (error.sqlstate, error.message_primary) == (
        "42501",
        "permission denied for table pg_authid",
    )


def test_compare_returns_what_both_sides_did(numbers):
    outcome = numbers.compare('SELECT n, s FROM "Steady" s ORDER BY n', ordered=True)
    assert outcome.columns == [("n", "integer"), ("s", '"Steady"')]
    assert outcome.rows == [("1", "(1)"), ("2", "(2)"), (None, "()")]
    assert numbers.compare('SELECT 1 / (n - 1) FROM "Steady"').sqlstate == "22012"
    assert numbers.foreign_scans('TABLE "Steady"')


@pytest.mark.parametrize("table", ["fickle", "fickle_view"])
def test_compare_sees_different_rows(numbers, table):
    with pytest.raises(AssertionError, match="1 rows only foreign"):
        numbers.compare(f"TABLE {table}")


@pytest.mark.parametrize(
    "script",
    [
        'CREATE VIEW parent AS TABLE "Steady"',
        'CREATE TABLE parent (n int); ALTER TABLE "Steady" INHERIT parent',
        """CREATE TABLE parent (n int) PARTITION BY LIST (n);
           ALTER TABLE parent ATTACH PARTITION "Steady" DEFAULT""",
    ],
)
def test_compare_replaces_tables_that_are_reached_indirectly(numbers, script):
    numbers.execute(script)
    assert len(numbers.compare("TABLE parent").rows) == 3
    numbers.execute("ALTER FOREIGN TABLE \"Steady\" OPTIONS (DROP filename, program 'date +%N')")
    numbers.execute(
        """CREATE FUNCTION plan_of(query text) RETURNS SETOF text LANGUAGE plpgsql
           AS $$ BEGIN RETURN QUERY EXECUTE 'EXPLAIN ' || query; END $$"""
    )
    with pytest.raises(AssertionError, match=r"only on the heap: \[\('f',\)\]"):
        numbers.compare("SELECT bool_or(p ~ 'Foreign') FROM parent, plan_of('TABLE parent') p")


def test_compare_refuses_queries_that_test_nothing(numbers):
    with pytest.raises(psycopg.errors.UndefinedColumn):
        numbers.compare("SELECT typo FROM fickle")
    with pytest.raises(AssertionError, match="no foreign table"):
        numbers.compare("SELECT 1")


@pytest.mark.parametrize(
    "other",
    [
        Outcome([("n", "numeric")], [("2",), ("1",)]),
        Outcome([("n", "numeric")], [("1",), ("2",), ("2",)]),
        Outcome([("n", "numeric")], [("1",), ("2.0",)]),
        Outcome([("n", "bigint")], [("1",), ("2",)]),
        Outcome(sqlstate="22012"),
    ],
)
def test_every_kind_of_difference_counts(other):
    assert difference(Outcome([("n", "numeric")], [("1",), ("2",)]), other, ordered=True)


def test_a_crash_is_found_in_the_log():
    with Cluster() as own, Database(own) as victim, Database(own) as bystander:
        assert own.new_faults() == []
        os.kill(victim.pid, signal.SIGKILL)
        with pytest.raises(psycopg.OperationalError):
            bystander.execute("SELECT pg_sleep(60)")
        assert "terminated by signal 9" in own.new_faults()[0]
    assert not own.directory.exists()


@pytest.mark.parametrize("version", HIVE_VERSIONS)
def test_each_hive_reads_files_and_reports_errors(hive, version):
    database = hive[version].database(
        "CREATE EXTERNAL TABLE t (s string, n int) LOCATION '${location}/t';",
        {"t/f": 'NULL\t"é\1\\N\n'.encode()},
    )
    assert database.sql("SELECT * FROM t") == [('NULL\t"é', None)]
    with pytest.raises(Exception, match="absent"):
        database.sql("SELECT * FROM absent")


SESSION_FIXTURES = """
import pytest
pytest_plugins = ["server_lifetimes"]

def server(name):
    def run():
        print(f"<start {name}>")
        yield
        print(f"<stop {name}>")
    return pytest.fixture(run, scope="session", name=name)

one, another = server("phoenix"), server("solr")
"""


def test_a_server_starts_once_and_stops_after_its_last_suite(tmp_path):
    (tmp_path / "conftest.py").write_text(SESSION_FIXTURES)
    for name, fixtures in zip("abcde", ["", "solr", "phoenix", "solr, phoenix", "solr"]):
        (tmp_path / f"test_{name}.py").write_text(f"def test({fixtures}): print('<{name}>')")
    output = subprocess.check_output(
        [sys.executable, "-m", "pytest", "-s"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(PROJECT / "test")},
        text=True,
    )
    assert ", ".join(re.findall("<(.*?)>", output)) == (
        "start phoenix, c, start solr, d, stop phoenix, b, e, stop solr, a"
    )
