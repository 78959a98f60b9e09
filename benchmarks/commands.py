"""What each command does with its arguments. Each returns whether it succeeded."""

import argparse
import math
import shlex
from pathlib import Path

from . import (
    PUBLISHED,
    ROOT,
    SCRATCH,
    custom,
    datasets,
    parity,
    provenance,
    publish,
    record,
    rescore,
    store,
    suites,
    supervisor,
    tuning,
)
from .conform.verdict import conform
from .report import comparisons, frames, pages, standalone, text
from .run import Plan, failures, run
from .suites import Case, Comparison


def caps_of(args: argparse.Namespace) -> supervisor.Caps:
    memory = int(args.memory_cap * 1e9) if args.memory_cap else supervisor.safe_memory()
    return supervisor.Caps(args.time_cap, memory)


def announce(caps: supervisor.Caps) -> None:
    print(f"{text.machine(provenance.machine())}.")
    print(f"A call may take {caps.seconds:g} s and {text.megabytes(caps.memory)}.")


def select(
    suite: str, args: argparse.Namespace, fixed: dict[str, datasets.Data]
) -> tuple[list[Case], list[Comparison]]:
    """The grid takes any data sets, sizes and methods; in other suites they are filters."""
    if suite == "grid":
        sizes = sorted(args.sizes or (suites.QUICK_SIZES if args.quick else suites.SIZES))
        inputs = [
            (name, n)
            for name in args.datasets or suites.DATASETS
            for n in ([len(fixed[name].labels)] if name in fixed else sizes)
        ]
        methods = args.methods or [*suites.OURS, *default_peers(args.quick)]
        cases = dict.fromkeys(Case(*pair, name) for pair in inputs for name in methods)
        return list(cases), suites.grid(inputs, list(dict.fromkeys([*methods, *suites.PEERS])))
    filters = args.datasets, args.sizes, args.methods
    return [
        case
        for case in suites.cases_of(suites.SUITES[suite])
        if all(not kept or value in kept for value, kept in zip(case, filters, strict=True))
    ], suites.SUITES[suite]


def default_peers(quick: bool) -> list[str]:
    """Those in environments of their own are slow, so the demo leaves them out."""
    return [name for name in suites.PEERS if not (quick and custom.resolve(name).python)]


def run_command(args: argparse.Namespace) -> bool:
    names = [name for name in args.datasets or () if not datasets.is_generated(name)]
    fixed = {name: datasets.load_fixed(name, args.reading) for name in names}
    chosen = {suite: select(suite, args, fixed) for suite in args.suite}
    planned = [case for cases, _ in chosen.values() for case in cases]
    if not planned:
        raise ValueError("no case of that suite has those data sets, sizes and methods")
    found = {word for case in planned for word in (case.dataset, case.method)}
    if unused := [name for name in (*names, *(args.methods or ())) if name not in found]:
        raise ValueError(f"{unused[0]} is in no such case; without --suite it runs on anything")
    folder = args.out or (SCRATCH / "quick" if args.quick else SCRATCH)
    if args.quick and not args.out:
        (folder / store.FILE_NAME).unlink(missing_ok=True)
    announce(caps := caps_of(args))

    cells: dict[store.Key, store.Cell] = {}
    for suite, (cases, compared) in chosen.items():
        if cases:
            print(f"\nSuite: {suite}")
            grid = suite == "grid"
            runs = args.runs or (3 if grid and not args.quick else 1)
            cells |= run(
                Plan(cases, runs, caps, grid, args.fresh, args.forecast, fixed=fixed), folder
            )
            print_ratios([each for each in compared if each.subject in cases], folder)
    if {"hdbscan", "kdbcv"} & found:
        print("\nhdbscan's and k-DBCV's scores differ by convention: docs/disagreement.md.")
    if any(cell["starved"] for cell in cells.values()):
        print(text.STARVED_NOTE)
    print(
        f"For tables and charts: python -m benchmarks report --results {shlex.quote(str(folder))}"
    )
    if faults := failures(cells):
        print("\nFAILED:", *faults, sep="\n  ")
    return not faults


def print_ratios(compared: list[Comparison], folder: Path) -> None:
    """Baselines may come from an earlier run into the folder, if nothing has changed since."""
    names = {case.method for case in suites.cases_of(compared)}
    stored = [cell for cell in store.read(folder).values() if cell["method"] in names]
    setups = {
        name: provenance.setup(custom.resolve(name)) for name in {c["method"] for c in stored}
    }
    current = [cell for cell in stored if setups[cell["method"]].items() <= cell.items()]
    measured = set(map(frames.case_of, current))
    compared = [each for each in compared if measured & set(each.baselines)]
    try:
        table = comparisons.table(compared, current)
    except store.ResultsError as error:
        print(f"\nNo ratios: {error}")
        return
    if table.rows:
        print(f"\n{table.frame().to_string(index=False)}")


def report_command(args: argparse.Namespace) -> bool:
    root = args.root or (None if args.results else ROOT)
    return _report(args.results or PUBLISHED, root, write=not args.check)


def _report(results: Path, root: Path | None, write: bool) -> bool:
    """Into the pages under `root`, or else into a page of its own."""
    if not (cells := list(store.read(results).values())):
        raise store.ResultsError(f"{results} holds no cells; `run --out DIR` measures some")
    if root is None:
        stale = standalone.update(cells, results, write)
    else:
        stale = pages.update(cells, results, root, write)
    for path in stale:
        print("Wrote" if write else "Stale:", path)
    if not stale:
        print("Every table and chart is up to date.")
    elif not write:
        print("Run this command without --check, and commit what it writes.")
    return write or (rescore.check(cells) and not stale)


def conform_command(args: argparse.Namespace) -> bool:
    folder = PUBLISHED if args.record else None
    return conform(args.method, custom.resolve(args.method), caps_of(args), folder)


def parity_command(args: argparse.Namespace) -> bool:
    return parity.check(args.sizes, args.runs, caps_of(args), args.real)


def record_command(args: argparse.Namespace) -> bool:
    return record.record(args.sizes, caps_of(args), SCRATCH / "publish")


def publish_command(args: argparse.Namespace) -> bool:
    if not args.up_to:
        print("From nothing this takes about 40 minutes: 30 for the peers, 10 for dbcvrev.")
    announce(caps := caps_of(args))
    folder = SCRATCH / ("rehearsal" if args.up_to else "publish")
    results = folder / "results" if args.up_to else PUBLISHED
    if not publish.publish(args.only, caps, folder, results, args.up_to or math.inf):
        return False
    if args.only:
        return True
    if args.up_to:
        return _report(results, None, write=True)
    choosers = argparse.ArgumentParser()
    tuning.add_command(choosers.add_subparsers())
    return _report(results, ROOT, write=True) and tuning.run(choosers.parse_args(["tuning"]))
