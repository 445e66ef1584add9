"""Seeded random queries give what they give on a heap copy.

HIVEFED_QUERIES and HIVEFED_SEED make a longer or another run.
"""

import os
import re
from contextlib import suppress

import psycopg
import pytest

from harness.compare import difference, relations_used, run, run_on_heap
from random_queries import Generator, WholeGenerator
from samples import FORMATS, samples

BATCH = 250


def asks_row_by_row(db, query):
    """A correlated subquery that stays local takes a request per row, and so too long here."""
    with suppress(psycopg.DataError):
        return re.search(r"^ +SubPlan", db.explain(query), re.MULTILINE)
    return False


def forget_modifiers(*outcomes):
    """PostgreSQL 18's own plan of a set operation may give a column its first arm's modifier."""
    for outcome in outcomes:
        outcome.columns = [(name, kind.partition("(")[0]) for name, kind in outcome.columns]


@pytest.mark.parametrize("batch", range(int(os.environ.get("HIVEFED_QUERIES", "750")) // BATCH))
@pytest.mark.parametrize("kind", [Generator, WholeGenerator])
def test_random_queries(db, hive, kind, batch):
    samples(hive).mount(db)
    generator = kind(f"{os.environ.get('HIVEFED_SEED', '')}{batch}")
    queries = [generator.query() for _ in range(BATCH)]
    used = relations_used(db.connection, "SELECT FROM " + ", ".join(FORMATS))
    # Some nested subqueries take PostgreSQL minutes, and are left out.
    db.execute("SET jit = off; SET statement_timeout = '5s'")
    on_heap = run_on_heap(db.connection, queries, used)
    db.execute("RESET statement_timeout")

    # Whether an overflow is reached depends on the order of evaluation, which SQL leaves open.
    answered = [(query, heap) for query, heap in zip(queries, on_heap) if not heap.sqlstate]
    assert len(answered) > BATCH / 2, {heap.message for heap in on_heap}
    failures = []
    overflows = 0
    for query, heap in answered:
        if asks_row_by_row(db, query):
            continue
        foreign = run(db.connection, query)
        if re.search("EXCEPT|INTERSECT", query):
            forget_modifiers(foreign, heap)
        if (foreign.sqlstate or "").startswith("22"):
            overflows += 1
            print(query, foreign.message)
        elif found := difference(foreign, heap, ordered=query.endswith(generator.ORDERED)):
            failures.append(f"{query}\n{found}")
    assert not failures, "\n\n".join(sorted(failures, key=len)[:10])
    assert overflows < len(answered) / 15
