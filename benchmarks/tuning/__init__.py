"""`python -m benchmarks tuning`: how near the truth each way of choosing parameters comes."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

from .. import ROOT, public


def add_command(commands: Any) -> None:
    command = commands.add_parser("tuning", help="compare ways of choosing a clustering")
    command.set_defaults(command=run)
    add = command.add_argument
    add("--sets", nargs="+", metavar="NAME", help="only these public sets; nothing is stored")
    add(
        "--also",
        nargs="+",
        type=Path,
        default=[],
        metavar="FILE.npy",
        help="further tables, with the true label in the last column; nothing is stored",
    )
    add("--check", action="store_true", help="measure nothing; fail if the docs' table is stale")


def run(args: argparse.Namespace) -> bool:
    from . import choosers, table

    if args.check:
        is_fresh = table.PAGE.read_text(encoding="utf-8") == table.page(table.read())
        print(
            "The table is up to date." if is_fresh else "Stale: run `python -m benchmarks tuning`."
        )
        return is_fresh
    if unknown := set(args.sets or ()) - choosers.FAMILIES.keys():
        raise SystemExit(f"error: there is no labelled set {min(unknown)!r}")
    sets = {name: public.load(name) for name in args.sets or choosers.FAMILIES}
    for path in args.also:
        rows = np.load(path)
        sets[path.name] = rows[:, :-1], rows[:, -1]
    results = choosers.measure(sets)
    print(table.summary(results))
    if not (args.sets or args.also):
        table.write(results)
        print(f"Wrote {table.RESULTS.relative_to(ROOT)} and {table.PAGE.relative_to(ROOT)}.")
    return True
