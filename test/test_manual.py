"""Runs the SQL of each page of the manual, in order, with its addresses replaced by real ones."""

import re
import runpy
from contextlib import suppress

import pytest

from harness import PROJECT
from harness.database import Database
from harness.estate import Estate, filled
from harness.hbase import HBaseError
from harness.parquet import parquet

pytest_plugins = ["accumulo_fixtures", "hbase_fixtures"]

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```sql\n(.*?)^```", re.MULTILINE | re.DOTALL)

SALES = """CREATE SERVER IF NOT EXISTS lake FOREIGN DATA WRAPPER hivefed_hive OPTIONS (metastore '');
           SELECT hivefed_mount('lake', 'sales'), hivefed_use('lake', 'sales');"""

# What a page takes for granted.
PREMISES = {
    "hbase": "CREATE SERVER warehouse FOREIGN DATA WRAPPER hivefed_hive OPTIONS (metastore '');",
    "ngrams": SALES,
    "queries": SALES,
    "regions": f"""{SALES} RESET search_path;
        CREATE SERVER phx FOREIGN DATA WRAPPER hivefed_phoenix OPTIONS (zookeepers '');
        IMPORT FOREIGN SCHEMA "default" LIMIT TO (events) FROM SERVER phx INTO public;""",
    "security": "CREATE SERVER search FOREIGN DATA WRAPPER hivefed_solr OPTIONS (url '');",
    "writes": """
        CREATE SERVER old FOREIGN DATA WRAPPER hivefed_hive OPTIONS (metastore 'thrift://a');
        CREATE SERVER new FOREIGN DATA WRAPPER hivefed_hive OPTIONS (metastore '');
        CREATE TABLE local_orders AS SELECT 1 a, 2 b, 'open' c, 'east' d, 9.5 e, '2024-06-01' f;""",
}


@pytest.fixture(scope="module")
def estate(cluster, hive, solr, phoenix, accumulo):
    with filled(Estate(hive["2.3"], hive["3.1"], solr("cloud"), phoenix, accumulo)) as estate:
        estate.new.sql(
            """USE sales;
               CREATE TABLE t (d date) STORED AS PARQUET;
               CREATE TABLE totals (day string, total decimal(20,2)) STORED AS ORC;
               CREATE VIEW big_orders AS SELECT * FROM orders WHERE total > 400"""
        )
        for command in [("namespace", "crm"), ("create", "crm:people", "info,tags")]:
            with suppress(HBaseError):  # left by an earlier run
                phoenix.call(*command)
        phoenix.sql("CREATE TABLE IF NOT EXISTS SALES.REFUNDS (ID BIGINT PRIMARY KEY)")
        with Database(cluster) as admin:
            for statement in (
                "CREATE ROLE analyst",
                "CREATE ROLE etl",
                "CREATE DATABASE analytics",
            ):
                admin.execute(statement)
        yield estate


@pytest.fixture
def files(scratch, estate):
    (scratch / "more.csv").write_text("2,3,paid,west,1.25,2024-06-02\n")
    (scratch / "warehouse/sales/orders").mkdir(parents=True)
    (scratch / "warehouse/sales/orders/f").write_bytes(parquet({"id": [1]}))
    (scratch / "hive-site.xml").write_text(
        "<configuration><property><name>hive.metastore.uris</name>"
        f"<value>{estate.new.uri}</value></property></configuration>"
    )
    return scratch


def with_real_addresses(statement, estate, files, services):
    stores = estate.accumulo.zookeeper if "accumulo" in statement else estate.phoenix.zookeepers
    hiveserver2 = f"hiveserver2-{estate.new.version}"
    values = {
        "metastore": lambda old: (estate.old if old.startswith("thrift://a") else estate.new).uri,
        "hiveserver2": lambda _: f"127.0.0.1:{services.port('hive', hiveserver2)}",
        "hive_site": lambda _: files / "hive-site.xml",
        "url": lambda _: estate.solr.url,
        "zookeepers": lambda _: stores,
        "masters": lambda _: estate.phoenix.masters,
        "instance": lambda _: "lab",
        "password": lambda _: "secret",
    }
    option = rf"\b({'|'.join(values)}) '([^']*)'"
    statement = re.sub(option, lambda m: f"{m[1]} '{values[m[1]](m[2])}'", statement)
    return statement.replace("'/data/", f"'{files}/")


def without_clashes(blocks):
    """A variant of an earlier example makes the same server anew, and is then undone."""
    made = set()
    for block in blocks:
        names = set(re.findall(r"CREATE SERVER (\w+)", block))
        drops = "".join(f"DROP SERVER {name} CASCADE;" for name in names & made)
        yield f"BEGIN; {drops} {block} ROLLBACK;" if drops else block
        made |= names


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.stem
)
def test_the_sql_runs(page, db, estate, files, services):
    blocks = BLOCK.findall(page.read_text())
    for block in blocks:
        if block.startswith("-- In Hive"):
            estate.new.sql(f"USE sales;\n{block}")
    ours = (block for block in blocks if not block.startswith("-- In Hive"))
    script = "\n".join([PREMISES.get(page.stem, ""), *without_clashes(ours)])
    script = ";".join(with_real_addresses(s, estate, files, services) for s in script.split(";"))
    if "CREATE EXTENSION hivefed" in script:
        db.execute("DROP EXTENSION hivefed")

    arguments = ["-XAtb", "--set=ON_ERROR_STOP=on", db.name]
    result = db.cluster.run("psql", *arguments, input=script, capture_output=True)
    assert result.returncode == 0, result.stderr[-2000:]
    for shown in re.findall(r"^-- (\{.*)", script, re.MULTILINE):
        assert shown in result.stdout.splitlines()


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert broken == []


def test_the_chart_shows_the_current_figures():
    chart = runpy.run_path(str(PROJECT / "bench" / "chart.py"))
    assert chart["CHART"].read_text() == chart["draw"](), "run: make chart"
