"""The benchmark harness: `python -m benchmarks --help`, and docs/benchmarks.md.

- What is measured: `datasets`, `real`, `public` and `download`; `methods` and `custom`; `suites`.
- Measuring: `supervisor` runs one cell in a `worker` process, with an eye on `contention`. `run`
  goes through many, `provenance` and `identity` say what they measured, and `store` keeps them.
- Checking: `parity`, `rescore`, `conform`, and `asv_suite` from commit to commit.
  `tuning` rates ways of choosing a clustering.
- Publishing: `report` turns cells into pages; `publish` and `record` renew what is committed.
"""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PUBLISHED = ROOT / "results"
SCRATCH = ROOT / ".benchmarks"
