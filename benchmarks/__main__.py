"""Measure dbcvrev and its peers, publish what was measured, and check parity with FelSiq."""

import argparse
import math
import signal
import sys
from itertools import product
from pathlib import Path

from . import ROOT, datasets, parity, provenance, store, suites, supervisor, tuning
from .methods import METHODS
from .report import comparisons, pages, text
from .run import Plan, run
from .suites import Case, Comparison

PUBLISHED = ROOT / "results"
SCRATCH = ROOT / ".benchmarks"


def positive(value: str) -> float:
    if not 0 < float(value) < math.inf:
        raise argparse.ArgumentTypeError(f"{value} is not a positive number")
    return float(value)


def count(value: str) -> int:
    positive(value)
    return int(value)


def size(value: str) -> int:
    if (n := int(value.replace(",", ""))) < 10:
        raise argparse.ArgumentTypeError("a size is at least 10 points")
    return n


def dataset(name: str) -> str:
    try:
        datasets.parse(name)
    except ValueError as error:
        raise argparse.ArgumentTypeError(error) from error
    return name


def parser() -> argparse.ArgumentParser:
    main = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    commands = main.add_subparsers(required=True)
    memory = argparse.ArgumentParser(add_help=False)
    memory.add_argument(
        "--memory-cap", type=positive, metavar="GB", help="default: 60%% of the free memory"
    )

    command = commands.add_parser("run", parents=[memory], help="measure, and store each cell")
    command.set_defaults(command=run_command)
    add = command.add_argument
    add("--quick", action="store_true", help="one run of the grid at 1,000 and 10,000 points")
    add("--suite", nargs="+", choices=suites.SUITES, default=["grid"], help="default: grid")
    add("--datasets", nargs="+", type=dataset, metavar="NAME", help="only these data sets")
    add("--sizes", nargs="+", type=size, metavar="N", help="only these numbers of points")
    add("--methods", nargs="+", choices=METHODS, metavar="NAME", help="from: %(choices)s")
    add("--runs", type=count, help="seeds for each case; default: 3 for the grid, else 1")
    add("--out", type=Path, metavar="DIR", help="where cells are kept; default: .benchmarks")
    add("--fresh", action="store_true", help="measure stored cells again instead of resuming")
    add("--forecast", action="store_true", help="skip cells that smaller sizes put well past a cap")
    add(
        "--time-cap",
        type=positive,
        default=supervisor.DEFAULT_TIME_CAP,
        metavar="SECONDS",
        help="for one call; default: %(default)g",
    )

    command = commands.add_parser("report", help="rebuild the tables and charts from stored cells")
    command.set_defaults(command=report_command)
    add = command.add_argument
    add("--check", action="store_true", help="write nothing, and fail if anything is stale")
    add("--results", type=Path, default=PUBLISHED, metavar="DIR", help="default: results")
    add("--root", type=Path, default=ROOT, metavar="DIR", help="holds README.md, docs and plots")

    command = commands.add_parser("parity", parents=[memory], help="compare dbcvrev with FelSiq")
    command.set_defaults(command=parity_command)
    add = command.add_argument
    add("--sizes", nargs="+", type=size, default=parity.DEFAULT_SIZES, metavar="N")
    add("--runs", type=count, default=3, help="seeds for each case; default: 3")

    tuning.add_command(commands)
    return main


def memory_cap(args: argparse.Namespace) -> int:
    return int(args.memory_cap * 1e9) if args.memory_cap else supervisor.safe_memory()


def select(suite: str, args: argparse.Namespace) -> tuple[list[Case], list[Comparison]]:
    """The grid takes any data sets, sizes and methods; in other suites they are filters."""
    if suite == "grid":
        names = args.datasets or suites.DATASETS
        sizes = args.sizes or (suites.QUICK_SIZES if args.quick else suites.SIZES)
        methods = args.methods or (*suites.OURS, *suites.PEERS)
        cases = dict.fromkeys(map(Case._make, product(names, sizes, methods)))
        return list(cases), suites.grid(names, sizes)
    filters = args.datasets, args.sizes, args.methods
    return [
        case
        for case in suites.cases_of(suites.SUITES[suite])
        if all(not kept or value in kept for value, kept in zip(case, filters, strict=True))
    ], suites.SUITES[suite]


def run_command(args: argparse.Namespace) -> bool:
    folder = args.out or (SCRATCH / "quick" if args.quick else SCRATCH)
    if args.quick and not args.out:
        (folder / store.FILE_NAME).unlink(missing_ok=True)
    caps = supervisor.Caps(args.time_cap, memory_cap(args))
    chosen = {suite: select(suite, args) for suite in args.suite}
    if not any(cases for cases, _ in chosen.values()):
        sys.exit("error: no case of that suite has those data sets, sizes and methods")
    print(f"{text.machine(provenance.machine())}.")
    print(f"A call may take {caps.seconds:g} s and {text.megabytes(caps.memory)}.")

    cells: dict[store.Key, store.Cell] = {}
    for suite, (cases, compared) in chosen.items():
        if cases:
            print(f"\nSuite: {suite}")
            runs = args.runs or (3 if suite == "grid" and not args.quick else 1)
            cells |= run(Plan(cases, runs, caps, args.fresh, args.forecast), folder)
            print_ratios([each for each in compared if each.subject in cases], folder)
    if any(cell["method"] == suites.HDBSCAN for cell in cells.values()):
        print("\nhdbscan's scores differ by convention, not by mistake: docs/disagreement.md.")
    print(f"Cells are in {folder / store.FILE_NAME}.")
    # A peer's failure is a result; dbcvrev's own is a fault.
    return not any(
        cell["status"] == "error" and cell["package"] == "dbcvrev" for cell in cells.values()
    )


def print_ratios(compared: list[Comparison], folder: Path) -> None:
    """Baselines may come from an earlier run into the folder, if nothing has changed since."""
    current = [
        cell
        for cell in store.read(folder).values()
        if cell["method"] in METHODS
        and provenance.setup(METHODS[cell["method"]]).items() <= cell.items()
    ]
    try:
        table = comparisons.table(compared, current, goals=True)
    except store.ResultsError as error:
        print(f"\nNo ratios: {error}")
        return
    if not table.empty:
        print(f"\n{table.to_string(index=False)}")


def report_command(args: argparse.Namespace) -> bool:
    stale = pages.update(args.results, args.root, write=not args.check)
    for path in stale:
        print("Stale:" if args.check else "Wrote", path.relative_to(args.root))
    if stale and args.check:
        print("Run `python -m benchmarks report` and commit what it writes.")
    elif not stale:
        print("Every table and chart is up to date.")
    return not (stale and args.check)


def parity_command(args: argparse.Namespace) -> bool:
    return parity.check(args.sizes, args.runs, memory_cap(args))


def main(arguments: list[str] | None = None) -> int:
    args = parser().parse_args(arguments)
    try:
        return 0 if args.command(args) else 1
    except (store.ResultsError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted. Cells that finished are stored.", file=sys.stderr)
        return 130


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.exit(main())
