import re
import tomllib
from pathlib import Path

import dbcvrev

ROOT = Path(__file__).parents[1]


def test_the_package_its_metadata_and_its_citation_give_one_version():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    cited = re.search(r"^version: (.+)$", (ROOT / "CITATION.cff").read_text(), re.MULTILINE)[1]
    assert dbcvrev.__version__ == declared == cited
