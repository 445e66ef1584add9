"""The fixtures of every suite. docs/testing.md describes them."""

import shutil
import tempfile
import uuid
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path

import pytest

from harness import BUILD, HIVE_VERSIONS
from harness.cluster import Cluster
from harness.database import temporary_database
from harness.hive import Hive, HiveDatabase
from harness.services import Services
from harness.solr import Solr

pytest_plugins = ["server_lifetimes"]
pytest.register_assert_rewrite("fault_matrix", "rescans", "write_fixtures")


@pytest.fixture(scope="session")
def cluster():
    # The timeout turns a hang into a failure.
    with Cluster({"statement_timeout": "180s"}) as started:
        yield started
        shutil.copy(started.log, BUILD / "postgres.log")
        assert not started.new_faults()


@pytest.fixture(autouse=True)
def no_crash(request):
    cluster = request.getfixturevalue("cluster") if "cluster" in request.fixturenames else None
    yield
    if cluster:
        cluster.assert_sound()


@pytest.fixture
def make_db(cluster):
    """make_db(encoding="LATIN1", locale="C"): one more database, dropped after the test."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(temporary_database(cluster, **options))


@pytest.fixture
def db(make_db):
    """A session in a new database with an English collation and the extension."""
    return make_db()


@pytest.fixture(scope="module")
def module_db(cluster):
    """Like db, but shared by the tests of one file."""
    with temporary_database(cluster) as database:
        yield database


@pytest.fixture(scope="session")
def make_scratch(cluster):
    """make_scratch(): a new directory that the cluster and the servers can read and write."""

    def make():
        directory = Path(tempfile.mkdtemp(prefix="scratch-", dir=cluster.directory))
        directory.chmod(0o777)
        return directory

    return make


@pytest.fixture
def scratch(make_scratch):
    return make_scratch()


@pytest.fixture(scope="session")
def services():
    """For Hive's servers and small ones: they stay up for most of the run."""
    with Services() as held:
        yield held


@pytest.fixture(scope="session")
def hive(services, pytestconfig):
    """hive["3.1"]: that version's real servers."""
    with ExitStack() as stack:
        versions = {v: stack.enter_context(closing(Hive(services, v))) for v in HIVE_VERSIONS}
        if not pytestconfig.option.file_or_dir and not pytestconfig.option.keyword:
            for version in versions.values():
                version.start()
        yield versions


@pytest.fixture(scope="session")
def spark():
    """Like hive["3.1"], and on its metastore, but Spark runs the SQL."""
    with Services() as services, closing(Hive(services, "3.1", "spark")) as server:
        yield server


@pytest.fixture
def make_hive_db(hive):
    """make_hive_db("3.1", script): a Hive database that the test may change, dropped after it."""
    with ExitStack() as stack:

        def make(version, script="", files=None):
            name = f"private_{uuid.uuid4().hex[:16]}"
            database = HiveDatabase(hive[version], name, hive[version].files / f"{name}.db")
            stack.callback(database.drop)
            database.create(script, files)
            return database

        yield make


@pytest.fixture(scope="session")
def solr():
    """solr("cloud"): the first of two SolrCloud nodes. Also "standalone" and "secure"."""
    with Services() as services:

        @cache
        def server(name):
            if name == "cloud":
                services.port("solr", "cloud-2")
            return Solr(services, name)

        yield server


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """A test that cannot run has failed."""
    report = yield
    if report.skipped:
        report.outcome = "failed"
        report.longrepr = f"tests may not be skipped or expected to fail: {report.longrepr}"
        vars(report).pop("wasxfail", None)
    return report


def pytest_unconfigure(config):
    if reporter := config.pluginmanager.get_plugin("terminalreporter"):

        def tests(*outcomes):
            return {report.nodeid for o in outcomes for report in reporter.stats.get(o, [])}

        failed = tests("failed", "error")
        print(f"{len(tests('passed') - failed)} passed, {len(failed)} failed")
