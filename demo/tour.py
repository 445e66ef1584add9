"""Starts the real servers, and runs tour.sql in one session. Run it with "make tour"."""

import sys
from contextlib import ExitStack, closing
from pathlib import Path

from harness.accumulo import Accumulo
from harness.cluster import Cluster
from harness.estate import Estate, filled
from harness.hbase import HBase
from harness.hive import Hive
from harness.services import Services
from harness.solr import Solr

SERVERS = [
    ("hive", "hiveserver2-2.3"),
    ("hive", "hiveserver2-3.1"),
    ("solr", "cloud"),
    ("hbase", "hbase-2.5"),
    ("accumulo", "accumulo-2.1"),
]


def start(stack: ExitStack) -> Estate:
    services = stack.enter_context(Services())
    for server in SERVERS:
        services.start(*server)
    return Estate(
        stack.enter_context(closing(Hive(services, "2.3"))),
        stack.enter_context(closing(Hive(services, "3.1"))),
        Solr(services, "cloud"),
        stack.enter_context(closing(HBase(services, "hbase-2.5"))),
        stack.enter_context(closing(Accumulo(services, "2.1"))),
    )


def main() -> int:
    print(
        "Starting Hive 2.3 and 3.1, Solr, HBase with Phoenix, and Accumulo, and loading them.",
        "That takes a few minutes, and the first time more, to fetch them.",
        sep="\n",
        flush=True,
    )
    with ExitStack() as stack:
        cluster = stack.enter_context(Cluster())
        estate = stack.enter_context(filled(start(stack)))
        variables = {
            "ON_ERROR_STOP": "on",
            "hive_2": estate.old.uri,
            "hive_3": estate.new.uri,
            "solr": estate.solr.url,
            "phoenix": estate.phoenix.zookeepers,
            "accumulo": estate.accumulo.zookeeper,
        }
        arguments = ["--no-psqlrc", "--echo-queries", "--pset=pager=off"]
        arguments += [f"--set={name}={value}" for name, value in variables.items()]
        script = Path(__file__).with_suffix(".sql")
        status = cluster.run("psql", *arguments, f"--file={script}").returncode
        if status == 0 and sys.stdin.isatty() and sys.stdout.isatty():
            print("Your turn: \\det *.* lists the tables, and \\q ends the tour.\n", flush=True)
            cluster.psql()
    return status


sys.exit(main())
