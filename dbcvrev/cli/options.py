"""The options that the commands share, and their translation for the reader and the library."""

import json
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from .._options import Options as ScoreOptions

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
    click.option(
        "--noise-label",
        multiple=True,
        metavar="LABEL",
        help="A label of noise; repeat for others.  [default: every negative number]",
    ),
)

force_option = click.option("--force", is_flag=True, help="Overwrite an existing file.")

shared_options = _stack(
    click.argument("file"),
    click.option(
        "--columns",
        multiple=True,
        metavar="LIST",
        help="The features, by name or by number from 1: x,y or 2-5 or 'e*'.  [default: the rest]",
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
    click.option("--degrees", is_flag=True, help="For haversine: the angles are in degrees."),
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
        "--skip-footer",
        type=click.IntRange(0),
        metavar="LINES",
        help="Lines below the table, not counting blank ones.  [default: detected]",
    ),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook that has several."),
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


def read(options: Options, **needs: Any) -> "Dataset":
    from .._engine.threads import thread_count
    from .reading.dataset import Request, read_dataset
    from .reading.table import Format

    checked = ScoreOptions.from_keywords(**library_options(options))
    if options["degrees"] and checked.distance.name != "haversine":
        raise click.UsageError("--degrees needs --metric haversine")
    layout = ("encoding", "sep", "header", "skip", "skip_footer", "sheet")
    given = Format(
        decimal=_MARKS.get(options["decimal"]),
        n_threads=thread_count(options["n_jobs"]),
        **{name: options[name] for name in layout},
    )
    roles = ("columns", "labels", "truth", "key", "noise_label", "text_labels", "degrees")
    keywords = {name: options[name] for name in roles if name in options} | needs
    return read_dataset(Request(options["file"], given, metric=checked.distance.name, **keywords))


def library_options(options: Options) -> Options:
    """The keywords for `dbcv_score`, but for the noise label, which is the data's."""
    if options["n_jobs"] == 0:
        raise click.UsageError("--n-jobs cannot be 0")
    params = {name: parse_value(text) for name, text in options["metric_param"].items()}
    names = ("metric", "dimension", "duplicates", "ties", "n_jobs")
    return params | {name: options[name] for name in names if options[name] is not None}


def shows_progress(options: Options) -> bool:
    return options["progress"] and sys.stderr.isatty()
