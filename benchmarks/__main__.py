"""Measure dbcvrev and its peers, publish what was measured, and check any implementation."""

import argparse
import math
import signal
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from . import (
    commands,
    custom,
    parity,
    publish,
    record,
    store,
    suites,
    supervisor,
    tuning,
)

METHOD_HELP = "a known name, module:function[@PYTHON], or a command that scores a CSV file"
READING_FLAGS = (
    *("--columns", "--labels", "--key", "--noise-label", "--sep", "--decimal"),
    *("--skip", "--skip-footer", "--sheet", "--encoding"),
)
READING_SWITCHES = ("--header", "--no-header", "--text-labels")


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


def method(name: str) -> str:
    try:
        custom.resolve(name)
    except ValueError as error:
        raise argparse.ArgumentTypeError(error) from error
    return name


def parser() -> argparse.ArgumentParser:
    main = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    subparsers = main.add_subparsers(required=True)

    def command(name: str, function: Callable, summary: str, seconds: float = 0) -> Callable:
        """Returns `add_argument`. A command that runs workers names its default time cap."""
        own = subparsers.add_parser(name, help=summary, description=summary)
        own.set_defaults(command=function)
        add = own.add_argument
        if seconds:
            add("--memory-cap", type=positive, metavar="GB", help="default: 60%% of what is free")
            note = "for one call; default: %(default)g"
            add("--time-cap", type=positive, default=seconds, metavar="SECONDS", help=note)
        return add

    add = command(
        "run", commands.run_command, "measure, and store each cell", supervisor.DEFAULT_TIME_CAP
    )
    add("--quick", action="store_true", help="one run of the grid at 1,000 and 10,000 points")
    add("--suite", nargs="+", choices=suites.SUITES, default=["grid"], help="default: grid")
    add("--datasets", nargs="+", metavar="NAME", help="generated sets, public sets or files")
    reading = {"dest": "reading", "default": [], "help": "for files, as in `dbcvrev score`"}
    for flag in READING_FLAGS:
        add(flag, action="append", type=partial("{}={}".format, flag), metavar="VALUE", **reading)
    for flag in READING_SWITCHES:
        add(flag, action="append_const", const=flag, **reading)
    add("--sizes", nargs="+", type=size, metavar="N", help="of the generated sets")
    add("--methods", nargs="+", type=method, metavar="METHOD", help=METHOD_HELP)
    add("--runs", type=count, help="seeds for each case; default: 3 for the grid, else 1")
    add("--out", type=Path, metavar="DIR", help="where cells are kept; default: .benchmarks")
    add("--fresh", action="store_true", help="measure stored cells again instead of resuming")
    add("--forecast", action="store_true", help="skip cells that smaller sizes put well past a cap")

    add = command("report", commands.report_command, "make tables and charts from stored cells")
    add("--check", action="store_true", help="write nothing; fail if stale, or if a score moved")
    add("--results", type=Path, metavar="DIR", help="write DIR/report.html from the cells in DIR")
    add("--root", type=Path, metavar="DIR", help="fill the README.md, docs and plots of DIR")

    add = command("conform", commands.conform_command, "check a method against the definition", 60)
    add("method", type=method, metavar="METHOD", help=METHOD_HELP)
    add("--record", action="store_true", help="keep the findings for docs/disagreement.md")

    add = command(
        "parity", commands.parity_command, "compare dbcvrev with FelSiq", parity.REAL_SECONDS
    )
    add("--real", action="store_true", help="run the real package, not the port; see `make peers`")
    add("--sizes", nargs="+", type=size, default=parity.DEFAULT_SIZES, metavar="N")
    add("--runs", type=count, default=3, help="seeds for each case; default: 3")

    add = command(
        "record", commands.record_command, "regenerate the peers' scores", parity.REAL_SECONDS
    )
    add("--sizes", nargs="+", type=size, choices=record.SIZES, default=record.SIZES, metavar="N")

    add = command(
        "publish", commands.publish_command, "measure and rebuild every page", publish.TIME_CAP
    )
    add("--only", choices=publish.PARTS, help="measure this part, and publish nothing yet")
    add("--up-to", type=size, metavar="N", help="rehearse on small cases, and publish nothing")
    tuning.add_command(subparsers)
    return main


def main(arguments: list[str] | None = None) -> int:
    args = parser().parse_args(arguments)
    try:
        return 0 if args.command(args) else 1
    except (store.ResultsError, OSError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted. Cells that finished are stored.", file=sys.stderr)
        return 130


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.exit(main())
