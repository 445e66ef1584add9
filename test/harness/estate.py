"""The small company that the tour and the manual query, written by each system's own client."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from decimal import Decimal

from harness.accumulo import Accumulo, Cell
from harness.hbase import HBase, HBaseError
from harness.hive import Hive, HiveDatabase
from harness.solr import Solr

NAMES = ["ada", "bruno", "chen", "devi", "emeka", "kenji", "lucia", "omar"]
COUNTRIES = ["Brazil", "India", "Japan", "Kenya"]
AGES = {name: 23 + 5 * i for i, name in enumerate(NAMES)}
CUSTOMERS = [(i, name, COUNTRIES[i % 4]) for i, name in enumerate(NAMES)]
ORDERS = [
    (i, i * 7 % 19 % 8, ["open", "paid"][i % 2], ["east", "west", "north"][i % 3])
    + (Decimal(i * 7919 % 50_000) / 100, f"2024-05-0{i % 3 + 1}")
    for i in range(3000)
]
EVENTS = [(i * 13, i % 11 % 8, f"web{i % 3}", "2024-05-01", i * 37 % 900) for i in range(2000)]
REVIEWS = [
    (0, "Time flies like an arrow. Fruit flies like a banana."),
    (2, "The solar lamp works well, and the solar lamp is cheap."),
    (5, "Fruit flies like the solar lamp. Fruit flies everywhere!"),
    (6, "It works well in the rain. It works well at night."),
]
ARTICLES = [
    ("List of solar eclipses", "chen", 2003),
    ("Solar power in Japan", "kenji", 2007),
    ("List of solar deities", "lucia", 2007),
    ("National parks of Kenya", "devi", 2003),
    ("Nation state", "omar", 2012),
    ("Lunar calendar", "ada", 2007),
]

ORDER_COLUMNS = "id int, customer_id int, status string, region string, total decimal(10,2)"
FLAT = "ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' LOCATION '${location}"
OLD_SALES = f"""
CREATE EXTERNAL TABLE staged ({ORDER_COLUMNS}, day string) {FLAT}/staged';
CREATE TABLE orders ({ORDER_COLUMNS}) PARTITIONED BY (day string) STORED AS ORC;
INSERT INTO orders PARTITION (day) SELECT * FROM staged;
DROP TABLE staged;
"""
NEW_SALES = f"""
CREATE EXTERNAL TABLE staged (id int, name string, country string) {FLAT}/staged';
CREATE TABLE customers STORED AS PARQUET AS SELECT * FROM staged;
DROP TABLE staged;
CREATE EXTERNAL TABLE orders ({ORDER_COLUMNS}, day string) {FLAT}/orders';
CREATE EXTERNAL TABLE reviews (customer_id int, body string) {FLAT}/reviews';
CREATE EXTERNAL TABLE events (id bigint, customer_id int, host string, day string, latency int)
    {FLAT}/events';
"""


@dataclass(frozen=True)
class Estate:
    old: Hive
    new: Hive
    solr: Solr
    phoenix: HBase
    accumulo: Accumulo


def lines(rows: Iterable[Iterable[object]]) -> bytes:
    return "".join("|".join(map(str, row)) + "\n" for row in rows).encode()


def fill_hive(stack: ExitStack, hive: Hive, script: str, files: dict[str, bytes]) -> None:
    database = HiveDatabase(hive, "sales", hive.files / "sales.db")
    stack.callback(database.drop)
    # The cluster writes there too.
    umask = os.umask(0)
    try:
        database.create(script, {f"{name}/rows": rows for name, rows in files.items()})
    finally:
        os.umask(umask)


def fill_solr(stack: ExitStack, solr: Solr) -> None:
    with suppress(RuntimeError):
        solr.admin("DELETE", name="wiki")
    wiki = solr.create("wiki")
    stack.callback(wiki.drop)
    fields = {"title": "text_general", "author": "string", "date": "pdate"}
    wiki.define(
        "add-field", *({"name": n, "type": t, "multiValued": False} for n, t in fields.items())
    )
    wiki.add(
        {"id": str(i), "title": title, "author": author, "date": f"{year}-06-01T00:00:00Z"}
        for i, (title, author, year) in enumerate(ARTICLES)
    )
    # A change of the schema reloads the cores in the background, beside that commit.
    solr.admin("RELOAD", name="wiki")


def fill_phoenix(stack: ExitStack, phoenix: HBase) -> None:
    """The table is empty, so that it can be split before its load."""
    stack.callback(phoenix.sql, "DROP TABLE IF EXISTS EVENTS")
    phoenix.sql("DROP TABLE IF EXISTS EVENTS")
    with suppress(HBaseError):
        phoenix.call("drop", "EVENTS")
    phoenix.sql(
        "CREATE TABLE EVENTS (ID BIGINT PRIMARY KEY, CUSTOMER_ID INTEGER, HOST VARCHAR,"
        " DAY VARCHAR, LATENCY INTEGER) SALT_BUCKETS = 2"
    )


def fill_accumulo(stack: ExitStack, accumulo: Accumulo) -> None:
    with suppress(RuntimeError):
        accumulo.run("drop", "people")
    accumulo.run("create", "people", "MILLIS")
    stack.callback(accumulo.run, "drop", "people")
    for name, age in AGES.items():
        cells = {"name": name.title().encode(), "age": age.to_bytes(4)}
        accumulo.put("people", (Cell(name, "cf", q, value) for q, value in cells.items()))


@contextmanager
def filled(estate: Estate) -> Iterator[Estate]:
    """The names are fixed, so what an interrupted run has left is replaced."""
    with ExitStack() as stack:
        fill_hive(stack, estate.old, OLD_SALES, {"staged": lines(ORDERS)})
        files = {"staged": lines(CUSTOMERS), "orders": lines(ORDERS[:90])}
        files |= {"reviews": lines(REVIEWS), "events": lines(EVENTS)}
        fill_hive(stack, estate.new, NEW_SALES, files)
        fill_solr(stack, estate.solr)
        fill_phoenix(stack, estate.phoenix)
        fill_accumulo(stack, estate.accumulo)
        yield estate
