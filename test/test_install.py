"""What "make install", "make deb" and "make dist" give."""

import json
import re
import subprocess
import zipfile
from pathlib import Path

import pytest

from harness import BUILD, PROJECT
from harness.cluster import Cluster, make
from harness.database import temporary_database
from samples import ROWS, samples

# The directory of licences for the libraries whose names start so.
LICENCES = {
    "absl": "libabseil",
    "duckdb": "libduckdb",
    "gcc": "gcc-libs",
    "icu": "icu",
    "lz4": "lz4-c",
    "orc": "orc",
    "protobuf|utf8_": "libprotobuf",
    "snappy": "snappy",
    "stdc": "libstdc++",
    r"z\.": "libzlib",
    "zstd": "zstd",
}


def test_the_engine_has_exactly_its_libraries_beside_it(cluster):
    listing = subprocess.check_output(["ldd", cluster.engine], text=True)
    assert "not found" not in listing
    loaded = {Path(path).resolve() for path in re.findall(r"=> (\S+)", listing)}
    bundled = set(cluster.engine.parent.iterdir()) - {cluster.engine}
    assert {"libduckdb.so", "liborc.so"} <= {library.name for library in bundled}
    assert bundled <= loaded
    assert all(re.match(r"(/usr)?/lib", str(library)) for library in loaded - bundled)


def test_only_entry_points_are_exported(cluster):
    command = ["nm", "--dynamic", "--defined-only", "--just-symbols"]
    exported = subprocess.check_output([*command, cluster.pkglibdir / "hivefed.so"], text=True)
    functions = re.findall(r"pg_finfo_(\w+)", exported)
    assert "hivefed_handler" in functions
    assert set(exported.split()) == {
        "Pg_magic_func",
        "_PG_init",
        *functions,
        *(f"pg_finfo_{name}" for name in functions),
    }


def test_uninstall_removes_every_file(tmp_path):
    make("install", f"DESTDIR={tmp_path}", check=True)
    assert list(tmp_path.rglob("hivefed-engine/hivefed-engine"))
    make("uninstall", f"DESTDIR={tmp_path}", check=True)
    assert [path for path in tmp_path.rglob("*") if path.is_file() or "-engine" in path.name] == []


@pytest.fixture(scope="module")
def package():
    for old in BUILD.glob("*.deb"):
        old.unlink()
    make("deb", check=True)
    (built,) = BUILD.glob("*.deb")
    return built


def test_the_package_mounts_a_metastore(package, hive):
    class FromPackage(Cluster):
        def install_hivefed(self, root):
            subprocess.run(["dpkg-deb", "--extract", package, root], check=True)

    database = samples(hive)
    with FromPackage() as cluster, temporary_database(cluster) as db:
        database.mount(db)
        assert db.value("SELECT count(*) FROM t JOIN t_orc USING (id)") == ROWS


def test_the_package_names_its_needs_and_carries_its_licences(package):
    depends = subprocess.check_output(["dpkg-deb", "--field", package, "Depends"], text=True)
    assert all(name in depends for name in ("libc6", "libcurl4", "libgmp10", "tzdata")), depends
    listing = subprocess.check_output(["dpkg-deb", "--contents", package], text=True)
    assert set(re.findall(r"^\S+ (\S+)", listing, re.MULTILINE)) == {"root/root"}
    licensed = set(re.findall(r"/licenses/([^/\s]+)/\S*[^/\s]$", listing, re.MULTILINE))
    for library in re.findall(r"/hivefed-engine/(lib\S+)", listing):
        (owner,) = (name for start, name in LICENCES.items() if re.match(f"lib({start})", library))
        assert owner in licensed, library


def test_the_source_archive_is_a_pgxn_distribution():
    make("dist", check=True, stdout=subprocess.DEVNULL)
    meta = json.loads((PROJECT / "META.json").read_text())
    name = f"hivefed-{meta['version']}"
    top = zipfile.Path(BUILD / f"{name}.zip", f"{name}/")
    for file in ("META.json", "Makefile", "LICENSE", meta["provides"]["hivefed"]["file"]):
        assert (top / file).is_file()
    assert meta["provides"]["hivefed"]["version"] == meta["version"]
    assert f"'{meta['version'].removesuffix('.0')}'" in (top / "hivefed.control").read_text()
