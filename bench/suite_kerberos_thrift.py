"""Scans through a metastore, HiveServer2 and Accumulo with Kerberos, against the same without it."""

import atexit
from collections.abc import Iterator
from functools import cache, cached_property, partial

from bench.measure import Case, Peer, Setting
from bench.suite_kerberos import Bench, case
from harness.accumulo import Accumulo
from harness.database import Database
from harness.hive import HiveDatabase
from harness.secure_hive import SecureHive
from secured import create_server

ROWS = {"tiny": 10_000, "sf1": 100_000, "sf10": 1_000_000}
PARTITIONS = 100
DIGEST = "SELECT count(*), sum(n + length(s)) FROM (SELECT * FROM {} OFFSET 0) AS t"


class ThriftBench(Bench):
    tables = 0

    def digest(self, wrapper: str, server: dict[str, object], kind: str, options: str) -> str:
        """Declares a server and a table, and gives the query on that."""
        self.tables += 1
        name = f"thrift_{self.tables}"
        login: dict[str, object] = {"user": "root", "password": "secret"}
        if kind not in ("plain", "tls"):
            login = {"keytab": self.kdc.keytab("alice")}
        with Database(self.setting.cluster) as db:
            db.execute("CREATE EXTENSION IF NOT EXISTS hivefed")
            create_server(db, wrapper, server, login, name)
            db.execute(f"CREATE FOREIGN TABLE {name} (n int, s text) SERVER {name} {options}")
        return DIGEST.format(name)

    @cached_property
    def servers(self) -> SecureHive:
        assert self.kdc
        servers = SecureHive(self.setting.services)
        atexit.register(servers.close)
        return servers

    @cached_property
    def database(self) -> HiveDatabase:
        rows = range(ROWS[self.setting.scale])
        files = {
            f"t/p={p}/f": b"".join(b"%d\1value-%060d\n" % (n, n) for n in rows[p::PARTITIONS])
            for p in range(PARTITIONS)
        }
        script = """CREATE EXTERNAL TABLE t (n int, s string) PARTITIONED BY (p int)
                        LOCATION '${location}/t';
                    MSCK REPAIR TABLE t;"""
        return self.servers.database(script, files)

    def hive(self, execution: str, secured: str) -> list[str]:
        """All the servers are in one JVM, and on one database."""
        options = f"OPTIONS (schema_name '{self.database.name}', table_name 't')"
        queries = []
        for kind in (secured, "plain"):
            server: dict[str, object] = {
                "metastore": self.servers.metastore(kind),
                "hiveserver2": f"localhost:{self.servers.hiveserver2_port(kind)}",
                "execution": execution,
                "tls": kind == "tls",
                "ca_file": self.kdc.certificate("ca"),
            }
            queries.append(self.digest("hive", server, kind, options))
        return queries

    def accumulo(self) -> list[str]:
        """Two instances that differ in nothing else."""
        assert self.kdc
        queries = []
        for kind in ("auth", "plain"):
            instance = Accumulo(self.setting.services, kind)
            table = instance.create(splits=["25", "5", "75"])
            instance.run("set", table, "table.cache.block.enable", "true")
            server: dict[str, object] = {"instance": "lab", "zookeepers": instance.zookeeper}
            options = f"OPTIONS (table_name '{table}', mapping ':rowID,cf:s')"
            queries.append(self.digest("accumulo", server, kind, options))
            with Database(self.setting.cluster) as db:
                db.execute(
                    f"INSERT INTO thrift_{self.tables} SELECT n, repeat(md5(n::text), 2)"
                    f" FROM generate_series(1, {ROWS[self.setting.scale]}) AS n"
                )
            instance.run("compact", table)
            instance.close()
        return queries


def cases(setting: Setting) -> Iterator[Case]:
    bench = ThriftBench(setting)
    for name, execution in (("metastore", "local"), ("hiveserver2", "remote")):
        yield case(name, partial(bench.in_turns, partial(bench.hive, execution, "authentication")))
    for kind in ("privacy", "tls"):
        both = cache(partial(bench.in_turns, partial(bench.hive, "remote", kind)))
        side = [partial(lambda n, both: both()[n], n, both) for n in range(2)]
        yield Case(f"kerberos/hiveserver2/{kind}", side[0], [Peer("without", side[1])])
    yield case("accumulo", partial(bench.in_turns, bench.accumulo))
