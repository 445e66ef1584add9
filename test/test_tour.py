"""Runs "make tour" as a user would, while the fixtures hold its servers."""

import subprocess

from harness.cluster import make
from harness.estate import AGES, ARTICLES, CUSTOMERS, EVENTS, ORDERS, REVIEWS

pytest_plugins = ["accumulo_fixtures", "hbase_fixtures"]


def test_tour_shows_each_statement_and_its_result(hive, solr, phoenix, accumulo):
    # They outlive the tour, for the suites that follow.
    assert solr("cloud").port and phoenix.port and hive["2.3"].sql("") == hive["3.1"].sql("")
    tour = make("tour", stdin=subprocess.DEVNULL, capture_output=True)
    assert tour.returncode == 0, tour.stdout + tour.stderr
    assert "SELECT hivefed_use('new', 'sales');" in tour.stdout
    rows = [tuple(cell.strip() for cell in line.split("|")) for line in tour.stdout.splitlines()]

    assert ("2024-05-03", "1000") in rows
    assert ("2007", "3") in rows
    assert ("Emeka", "43", "emeka") in rows and ("Ada", "23", "ada") not in rows
    assert [row[0] for row in rows if len(row) == 4 and row[1].startswith("\\x")] == list("0011")
    assert ("fruit flies", "3") in rows

    titles = {author: title for title, author, _ in ARTICLES if "solar" in title.lower()}
    expected = [
        (
            name.title(),
            str(AGES[name]),
            country,
            titles[name],
            f"{sum(order[4] for order in ORDERS if order[1] == number):.2f}",
            str(sum(event[1] == number for event in EVENTS)),
            " ".join(dict(REVIEWS)[number].split()[:3]),
        )
        for number, name, country in CUSTOMERS
        if name in titles
    ]
    assert len(expected) == 3
    assert [row for row in rows if len(row) == 7][1:] == expected
