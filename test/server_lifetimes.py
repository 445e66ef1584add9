"""Keeps few servers up at a time: suites run in the order of their servers, and a session's
fixture ends after the last suite that uses it. Such a fixture holds its own Services()."""

import pytest

# The fixtures that hold large servers. Those that suites use together are neighbours.
STAGES = ["accumulo", "hbase", "mapped_phoenix", "phoenix", "solr", "lake", "secure_hive", "spark"]

_started = []


def place_of(fixtures):
    stages = [place for place, name in enumerate(STAGES) if name in fixtures] or [len(STAGES)]
    return max(stages), min(stages)


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    yield
    fixtures = {}
    for item in items:
        fixtures.setdefault(item.path, set()).update(item.fixturenames)
    items.sort(key=lambda item: (place_of(fixtures[item.path]), item.path))


def pytest_fixture_setup(fixturedef, request):
    if fixturedef.scope == "session":
        _started.append((fixturedef, request))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item, nextitem):
    yield
    if nextitem and nextitem.path != item.path:
        items = item.session.items
        needed = {name for later in items[items.index(nextitem) :] for name in later.fixturenames}
        for definition, request in reversed(_started):
            if definition.argname not in needed:
                definition.finish(request)
