"""The benchmark's Hive tables. Trino writes them once, and later runs reuse them."""

import fcntl
import hashlib
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from bench.measure import Setting
from bench.trino import Trino
from harness.database import Database
from harness.hive import Hive, HiveDatabase

# Table name suffix: format and codec. The codecs are Hive's and Spark's usual ones.
FORMATS = {
    "parquet": ("PARQUET", "SNAPPY"),
    "orc": ("ORC", "GZIP"),
    "text": ("TEXTFILE", "NONE"),
    "gzip": ("TEXTFILE", "GZIP"),
}
PARTITIONS = 10_000


@dataclass(frozen=True)
class Warehouse:
    """One Hive database. scale is a schema of Trino's tpch catalog, such as tiny or sf1."""

    files: Path  # Hive.files
    trino: Trino
    scale: str

    @classmethod
    def mounted(cls, setting: Setting, *details: str) -> Self:
        """Starts Trino, generates what is missing, and mounts it under its name."""
        hive = Hive(setting.services, "3.1")
        setting.services.start("trino", "trino")
        warehouse = cls(hive.files, Trino(setting.services), setting.scale, *details)
        warehouse.generate()
        with Database(setting.cluster) as db:
            db.execute("CREATE EXTENSION IF NOT EXISTS hivefed")
            HiveDatabase(hive, warehouse.name, warehouse.path).mount(db, warehouse.name)
        return warehouse

    @property
    def name(self) -> str:
        return f"tpch_{self.scale}"

    @property
    def path(self) -> Path:
        return self.files / f"{self.name}.db"

    @property
    def partitions(self) -> int:
        return 100 if self.scale == "tiny" else PARTITIONS

    def generate(self) -> None:
        with (self.files / f"{self.name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self._create_schema()
            source = f"tpch.{self.scale}.lineitem"
            for suffix, (kind, codec) in FORMATS.items():
                self._create(
                    f"lineitem_{suffix}", f"WITH (format = '{kind}') AS TABLE {source}", codec
                )
                source = "lineitem_parquet"
            self._create(
                "lineitem_by_month",
                "WITH (format = 'PARQUET', partitioned_by = ARRAY['l_shipmonth']) AS SELECT *,"
                f" substr(CAST(l_shipdate AS varchar), 1, 7) AS l_shipmonth FROM {source}",
            )
            self._create("nation", "WITH (format = 'PARQUET') AS TABLE tpch.tiny.nation")
            self._create(
                "many_partitions",
                "(n bigint, p integer) WITH (format = 'TEXTFILE', partitioned_by = ARRAY['p'])",
                fill=self._add_partitions,
            )

    def _create_schema(self) -> None:
        self.path.mkdir(exist_ok=True)
        self.trino.rows(
            f"CREATE SCHEMA IF NOT EXISTS {self.name} WITH (location = 'file:{self.path}')"
        )

    def _create(
        self,
        table: str,
        definition: str,
        codec: str = "SNAPPY",
        fill: Callable[[str], None] | None = None,
    ) -> None:
        session = {
            "hive.compression_codec": codec,
            # Several files: one gzip file could not be read by two cores.
            "hive.target_max_file_size": "64MB",
        }
        recipe = hashlib.sha256(repr((definition, session)).encode()).hexdigest()
        built = self.path / f".{table}.{recipe[:12]}"
        if built.exists():
            return
        print(f"Generating {self.name}.{table}", flush=True)
        for stale in self.path.glob(f".{table}.*"):
            stale.unlink()
        self.trino.rows(f"DROP TABLE IF EXISTS {table}", self.name)
        shutil.rmtree(self.path / table, ignore_errors=True)
        self.trino.rows(f"CREATE TABLE {table} {definition}", self.name, session)
        # Trino would spend time verifying these, and hivefed would not.
        for checksum in (self.path / table).rglob(".*.crc"):
            checksum.unlink()
        if fill:
            fill(table)
        built.touch()

    def _add_partitions(self, table: str) -> None:
        for p in range(self.partitions):
            directory = self.path / table / f"p={p}"
            directory.mkdir(parents=True)
            (directory / "rows").write_text("".join(f"{p * 10 + i}\n" for i in range(10)))
        self.trino.rows(
            f"CALL system.sync_partition_metadata('{self.name}', '{table}', 'ADD')", self.name
        )
