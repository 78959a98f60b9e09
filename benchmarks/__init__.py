"""The benchmark harness: `python -m benchmarks --help`, and docs/benchmarks.md.

`datasets`, `methods` and `suites` say what is measured. `supervisor` runs one cell in a `worker`
process, `run` goes through many, `store` keeps them and `report` turns them into pages.
"""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
