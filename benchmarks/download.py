"""Download the public data sets that `sources.csv` lists into `data/`: `make data`.

It needs the standard library alone, so that it runs before anything is installed.
"""

import argparse
import csv
import hashlib
import sys
from http.client import HTTPException
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote
from urllib.request import urlopen

from . import ROOT

FOLDER = ROOT / "data"
DEFAULT_BASE = "https://raw.githubusercontent.com/"
TIMEOUT_SECONDS = 60


class Source(NamedTuple):
    name: str
    # "rows", "labels", or "table" for both in one file.
    role: str
    # Under the base address, and under the folder. It names a commit, which pins the file.
    path: str
    sha256: str
    change: str

    def matches(self, content: bytes) -> bool:
        return hashlib.sha256(content).hexdigest() == self.sha256


with Path(__file__).with_name("sources.csv").open(newline="", encoding="utf-8") as _file:
    SOURCES = [Source(**row) for row in csv.DictReader(_file)]


def download(base: str, folder: Path, sources: list[Source]) -> int:
    """Fetch each file that is missing or damaged, and return how many there were."""
    fetched = 0
    for source in sources:
        target = folder / source.path
        if target.is_file() and source.matches(target.read_bytes()):
            continue
        address = f"{base.rstrip('/')}/{quote(source.path)}"
        try:
            with urlopen(address, timeout=TIMEOUT_SECONDS) as response:
                content = response.read()
        except (OSError, ValueError, HTTPException) as error:
            raise OSError(f"cannot download {address}: {error}") from error
        if not source.matches(content):
            raise OSError(f"{address} does not have the SHA-256 that sources.csv pins")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content)
        fetched += 1
    return fetched


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("base", nargs="?", default=DEFAULT_BASE, help="default: %(default)s")
    try:
        fetched = download(parser.parse_args().base, FOLDER, SOURCES)
    except OSError as error:
        sys.exit(f"error: {error}")
    print(f"Downloaded {fetched} files. Every file in {FOLDER.name}/ has its pinned checksum.")


if __name__ == "__main__":
    main()
