"""Scans of HBase and HDFS with Kerberos authentication, against the same scans without it."""

import atexit
import statistics
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property, partial

import pyarrow as pa
from pyarrow import compute

from bench.measure import Case, Measurement, Peer, Rows, Setting, backend_memory
from harness.curl_hdfs import CurlHdfs
from harness.database import Database
from harness.hbase import HBase
from harness.kdc import Kdc
from harness.lake import option_list
from harness.parquet import parquet

TARGET = 1 / 1.1
WARM_SECONDS = 10

# For each scale: the rows in HBase, and the files and rows per file of the two tables on HDFS.
SIZES = {
    "tiny": (20_000, {"large": (2, 500_000), "small": (20, 1000)}),
    "sf1": (300_000, {"large": (8, 3_000_000), "small": (500, 5000)}),
    "sf10": (3_000_000, {"large": (80, 3_000_000), "small": (5000, 5000)}),
}
SIDES = ("kerberos", "simple")


class Bench:
    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self.hbase_rows, self.files = SIZES[setting.scale]

    @cached_property
    def kdc(self) -> Kdc:
        return Kdc(self.setting.services, self.setting.cluster)

    def declare(self, side: str, wrapper: str, server: dict[str, object], table: str) -> str:
        """Gives the new table's name."""
        name = f"{side}_{uuid.uuid4().hex[:8]}"
        login = f"keytab '{self.kdc.keytab('alice')}'" if side == "kerberos" else "user 'alice'"
        with Database(self.setting.cluster) as db:
            db.execute(
                f"""CREATE EXTENSION IF NOT EXISTS hivefed;
                    CREATE SERVER {name} FOREIGN DATA WRAPPER {wrapper} OPTIONS ({option_list(server)});
                    CREATE USER MAPPING FOR CURRENT_USER SERVER {name} OPTIONS ({login});
                    CREATE FOREIGN TABLE {name} {table.format(f"SERVER {name}")}"""
            )
        return name

    def hbase(self) -> list[str]:
        """One cluster, which lets either side in."""
        assert self.kdc
        cluster = HBase(self.setting.services, "either-2.6")
        atexit.register(cluster.close)
        remote = cluster.create("f", ["4", "8", "c"])
        cluster.call("grant", remote, "alice")
        table = f"(k text, n bigint, s text) {{}} OPTIONS (table_name '{remote}', mapping ':key,f:n#b,f:s')"
        server: dict[str, object] = {"zookeepers": cluster.zookeepers}
        names = [self.declare(side, "hivefed_hbase", server, table) for side in SIDES]
        with Database(self.setting.cluster) as db:
            db.execute(
                f"INSERT INTO {names[0]} SELECT md5(i::text), i, 'value-' || i"
                f" FROM generate_series(1, {self.hbase_rows}) AS i"
            )
        cluster.call("flush", remote)
        return [f"SELECT count(*), sum(n + length(s) + length(k)) FROM {name}" for name in names]

    def hdfs(self, kind: str) -> list[str]:
        """Two clusters that differ in nothing else. The files stay for as long as they run."""
        count, rows = self.files[kind]
        numbers = compute.multiply(compute.random(rows, initializer=1), 1e10)
        content = parquet({"n": numbers.cast(pa.int64(), safe=False)}, use_dictionary=False)
        warehouse = f"hdfs://lake/bench_kerberos_{kind}_{self.setting.scale}"
        queries = []
        for side, service in zip(SIDES, ("secure_hdfs", "hdfs")):
            store = CurlHdfs(self.setting.services, self.kdc, service)
            store.ask("PUT", f"{warehouse}/db/t", "MKDIRS")
            present = {file["pathSuffix"] for file in store.listing(f"{warehouse}/db/t")}
            with ThreadPoolExecutor(4) as pool:
                paths = [f"{warehouse}/db/t/{n}" for n in range(count) if str(n) not in present]
                list(pool.map(partial(store.put, content=content), paths))
            server = {"warehouse": warehouse, "webhdfs": store.urls(), "hdfs_name": "lake"}
            table = "(n bigint) {} OPTIONS (schema_name 'db', table_name 't')"
            name = self.declare(side, "hivefed_hive", dict(server), table)
            queries.append(f"SELECT count(*), sum(n) FROM {name}")
        return queries

    def in_turns(self, prepare: Callable[[], list[str]]) -> list[Measurement]:
        """The difference is smaller than a JVM's drift, so the sides take turns."""
        queries = prepare()
        times: list[list[float]] = [[] for _ in queries]
        rows: list[Rows] = [[] for _ in queries]
        with Database(self.setting.cluster) as db:
            warm_until = time.monotonic() + (0 if self.setting.scale == "tiny" else WARM_SECONDS)
            while len(times[0]) < self.setting.runs:
                is_warm = time.monotonic() >= warm_until
                for side, query in enumerate(queries):
                    start = time.perf_counter()
                    rows[side] = db.rows(query)
                    if is_warm:
                        times[side].append(time.perf_counter() - start)
            memory = backend_memory(db.pid)
        return [Measurement(statistics.median(t), r, memory) for t, r in zip(times, rows)]


def case(name: str, measure: Callable[[], list[Measurement]]) -> Case:
    both = cache(measure)
    return Case(f"kerberos/{name}", lambda: both()[0], [Peer("without", lambda: both()[1], TARGET)])


def cases(setting: Setting) -> Iterator[Case]:
    bench = Bench(setting)
    yield case("hbase", partial(bench.in_turns, bench.hbase))
    for kind in ("large", "small"):
        yield case(f"hdfs/{kind}", partial(bench.in_turns, partial(bench.hdfs, kind)))
