"""fetch_conda.py CHANNEL LOCK PREFIX: unpacks the conda packages that a lock file pins."""

import asyncio
import os
import shutil
import sys
import tempfile
from pathlib import Path

from rattler import Channel, Client
from rattler.package_streaming import download_and_extract


def move_files(package: Path, name: str, prefix: Path) -> None:
    if (package / "info/licenses").exists():
        shutil.move(package / "info/licenses", prefix / "licenses" / name)
    shutil.rmtree(package / "info")
    for directory, subdirectories, files in os.walk(package):
        destination = prefix / Path(directory).relative_to(package)
        destination.mkdir(parents=True, exist_ok=True)
        links = [name for name in subdirectories if Path(directory, name).is_symlink()]
        for name in files + links:
            Path(directory, name).replace(destination / name)


async def unpack(url: str, sha256: str, prefix: Path) -> None:
    with tempfile.TemporaryDirectory(dir=prefix) as scratch:
        package = Path(scratch, "package")
        digest, _ = await download_and_extract(Client.default_client(), url, package)
        if digest.hex() != sha256:
            raise ValueError(f"{url} has SHA-256 {digest.hex()}, not {sha256}")
        move_files(package, Path(url).name.rsplit("-", 2)[0], prefix)


async def main(channel: str, lock: Path, prefix: Path) -> None:
    (prefix / "licenses").mkdir(parents=True)
    base = Channel(channel).base_url
    pins = [line.split() for line in lock.read_text().splitlines() if not line.startswith("#")]
    await asyncio.gather(*(unpack(base + name, sha256, prefix) for sha256, name in pins))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])))
