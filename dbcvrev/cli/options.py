"""The options that the commands share, and their translation for the reader and the library."""

import json
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from .reading.dataset import Dataset

Options = dict[str, Any]

_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " "}
_MARKS = {"point": ".", "comma": ",", ".": ".", ",": ","}


def parse_value(text: str) -> Any:
    """A number, true, false, null or list, as JSON or Python spells it; otherwise the text."""
    constants = {"none": None, "true": True, "false": False}
    for parse in (json.loads, float):
        try:
            return parse(text)
        except ValueError:
            continue
    return constants.get(text.strip().lower(), text.strip())


def assignments(_context: click.Context, _option: click.Parameter, texts: tuple[str]) -> Options:
    pairs = [text.partition("=") for text in texts]
    if not all(name and value for name, _, value in pairs):
        raise click.BadParameter("write it as NAME=VALUE")
    if len({name for name, _, _ in pairs}) < len(pairs):
        raise click.BadParameter("a name is given twice")
    return {name.strip(): value for name, _, value in pairs}


def _separator(_context: click.Context, _option: click.Parameter, text: str | None) -> str | None:
    separator = text and _SEPARATORS.get(text.lower(), text)
    if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
        raise click.BadParameter("give comma, semicolon, tab, space or one character")
    return separator


def _encoding(_context: click.Context, _option: click.Parameter, name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise click.BadParameter(f"{name!r} is not a text encoding") from None
    return name


def _stack(*decorators: Callable) -> Callable:
    def decorate(command: Callable) -> Callable:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


label_options = _stack(
    click.option(
        "--labels",
        metavar="COLUMN_OR_FILE",
        help="Each row's cluster.  [default: the column named label or cluster]",
    ),
    click.option("--noise-label", metavar="LABEL", help="The label of noise.  [default: -1]"),
)

force_option = click.option("--force", is_flag=True, help="Overwrite an existing file.")

shared_options = _stack(
    click.argument("file"),
    click.option(
        "--columns",
        multiple=True,
        metavar="LIST",
        help="The features, by name or by number from 1: x,y or 2-5.  [default: all the others]",
    ),
    click.option("--truth", metavar="COLUMN_OR_FILE", help="True classes to compare with."),
    click.option(
        "--key",
        metavar="COLUMN",
        help="The column that names the rows, to join files on and to save beside results.",
    ),
    click.option("--json", "as_json", is_flag=True, help="Print one object, at full precision."),
    click.option(
        "--metric",
        default="sqeuclidean",
        show_default=True,
        metavar="NAME",
        help="A SciPy or scikit-learn metric, or precomputed.",
    ),
    click.option(
        "--metric-param",
        multiple=True,
        callback=assignments,
        metavar="NAME=VALUE",
        help="A parameter of the metric, such as p=3.",
    ),
    click.option("--dimension", type=float, help="The definition's d.  [default: the features]"),
    click.option(
        "--duplicates",
        type=click.Choice(["collapse", "skip"], case_sensitive=False),
        default="collapse",
        show_default=True,
        help="What a repeated point does to core distances.",
    ),
    click.option(
        "--ties",
        type=click.Choice(["row_order", "density"], case_sensitive=False),
        default="row_order",
        show_default=True,
        help="With density, the order of the rows does not matter.",
    ),
    click.option("--n-jobs", default=-1, help="Cores to use.  [default: all]"),
    click.option(
        "--progress/--no-progress", default=True, help="Show progress, on a terminal only."
    ),
    click.option(
        "--sep",
        callback=_separator,
        metavar="SEPARATOR",
        help="comma, semicolon, tab, space or a character.  [default: detected]",
    ),
    click.option(
        "--decimal",
        type=click.Choice(list(_MARKS), case_sensitive=False),
        metavar="[point|comma]",
        help="The decimal mark; the other may then group thousands.  [default: detected]",
    ),
    click.option(
        "--header/--no-header",
        default=None,
        help="Whether the first row names the columns.  [default: detected]",
    ),
    click.option(
        "--skip",
        type=click.IntRange(0),
        metavar="LINES",
        help="Lines above the table.  [default: detected]",
    ),
    click.option(
        "--encoding",
        default="utf-8",
        show_default=True,
        callback=_encoding,
        metavar="NAME",
        help="The encoding of a text file.",
    ),
    click.option(
        "--text-labels", is_flag=True, help="Take labels as typed: 01 is not 1, NA is a name."
    ),
)


def read(options: Options, needs_labels: bool = True) -> "Dataset":
    from .reading.dataset import Request, read_dataset
    from .reading.table import Format

    layout = {name: options[name] for name in ("encoding", "sep", "header", "skip")}
    roles = ("columns", "labels", "truth", "text_labels")
    return read_dataset(
        Request(
            options["file"],
            Format(decimal=_MARKS.get(options["decimal"]), **layout),
            noise_label=_noise_label(options),
            needs_labels=needs_labels,
            is_distances=options["metric"].lower() == "precomputed",
            **{name: options[name] for name in roles if name in options},
        )
    )


def library_options(options: Options) -> Options:
    """The keywords for `dbcv_score`, checked before a long read."""
    from .._distances.metrics import resolve_metric

    params = {name: parse_value(text) for name, text in options["metric_param"].items()}
    if options["n_jobs"] == 0:
        raise click.UsageError("--n-jobs cannot be 0")
    resolve_metric(options["metric"], params)
    given = {
        name: options[name] for name in ("metric", "dimension", "duplicates", "ties", "n_jobs")
    }
    given["noise_label"] = _noise_label(options)
    return params | {name: value for name, value in given.items() if value is not None}


def _noise_label(options: Options) -> str | None:
    from .reading.labels import spell_as_label

    text = options.get("noise_label")
    return text if text is None or options["text_labels"] else spell_as_label(text)


def shows_progress(options: Options) -> bool:
    return options["progress"] and sys.stderr.isatty()
