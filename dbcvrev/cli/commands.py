"""The program, `dbcvrev score` and `dbcvrev explain`. Each imports what it needs when it runs."""

import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from .. import __version__
from .._explain.report import DBCVReport, dbcv_report, printable
from . import options as shared
from . import output
from .tune import tune

if TYPE_CHECKING:
    from .reading.dataset import Dataset


class _Program(click.Group):
    """Turns every error and warning into one line on standard error."""

    def main(self, *args: Any, **kwargs: Any) -> NoReturn:
        kwargs["standalone_mode"] = False
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: output.say("Warning", message)
                warnings.simplefilter("ignore", DeprecationWarning)  # not the user's to mend
                status = super().main(*args, **kwargs)
        except click.ClickException as error:
            _fail(error.format_message(), error.exit_code)
        except click.Abort:
            _fail("interrupted", 130)
        except OSError as error:
            _fail(f"{error.filename}: {error.strerror}" if error.filename else error)
        except MemoryError:
            _fail("out of memory")
        except ValueError as error:
            _fail(error)
        except Exception as error:
            _fail(f"{type(error).__name__}: {error}")
        sys.exit(status or 0)

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except BaseException as error:  # DuckDB wraps Ctrl-C in an error of its own
            if isinstance(error, KeyboardInterrupt) or str(error) == "Query interrupted":
                raise click.Abort from None
            raise


def _fail(message: object, status: int = 1) -> NoReturn:
    output.say("Error", message)
    sys.exit(status)


@click.group(
    cls=_Program,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="dbcvrev")
@click.pass_context
def main(context: click.Context) -> None:
    """Judge a clustering by DBCV, from -1 to 1; higher is better.

    Each command reads FILE, a table with a row for each point: CSV, TSV, whitespace-separated text,
    Parquet or .npy, or - for standard input.
    """
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


main.add_command(tune)


@main.command()
@shared.label_options
@click.option("--per-cluster-scores", is_flag=True, help="Also give each cluster's validity.")
@shared.shared_options
def score(per_cluster_scores: bool, as_json: bool, **options: Any) -> None:
    """Print the DBCV score of the clustering in FILE."""
    data, report = _report(options)
    found = report.evaluation
    facts = output.counts(report) | output.sources(data) | output.agreement(data)
    validity = {}
    if per_cluster_scores:
        validity = dict(zip(map(str, found.labels), found.validity.tolist(), strict=True))
    if as_json:
        extra = {"per_cluster_scores": validity} if per_cluster_scores else {}
        output.print_json({"score": report.score} | facts | extra)
        return
    click.echo(f"DBCV: {report.score:.6f}")
    output.print_facts(facts)
    for label, value in validity.items():
        click.echo(f"Validity of {printable(label)}: {value:.6f}")


@main.command()
@shared.label_options
@click.option("--plot", type=Path, metavar="OUT.png", help="Save a picture: .png, .svg or .pdf.")
@shared.force_option
@click.option(
    "--shuffles",
    "--n-shuffles",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="Also give the score's range over N shuffles of the rows.",
)
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="Seeds the shuffles.")
@shared.shared_options
def explain(
    plot: Path | None, force: bool, shuffles: int, seed: int, as_json: bool, **options: Any
) -> None:
    """Show the clusters and rows that decide the score of FILE."""
    if plot:
        if plot.suffix.lower() not in (".png", ".svg", ".pdf", ".jpg", ".jpeg"):
            raise click.UsageError("--plot: the name must end in .png, .svg, .pdf or .jpg")
        output.check_writable(plot, force)
    data, report = _report(options, n_shuffles=shuffles, random_state=seed)
    if plot:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(14, 6), layout="constrained")
        left, right = figure.subplots(1, 2, width_ratios=(4, 3))
        report.plot(left, feature_names=data.columns if data.X.ndim == 2 else None)
        report.plot_clusters(right)
        with output.writing(plot, force) as draft:
            figure.savefig(draft, dpi=120)
    facts = output.sources(data) | output.agreement(data)
    if as_json:
        table = report.to_frame().reset_index().to_dict("records")
        details = {"score_range": report.score_range, "per_cluster": table}
        output.print_json({"score": report.score} | output.counts(report) | facts | details)
        return
    click.echo(f"{report!r}\nRows count from 0, at the first row of data.")
    output.print_facts(facts)


def _report(options: shared.Options, **extra: Any) -> tuple["Dataset", DBCVReport]:
    keywords = shared.library_options(options)
    keywords["progress"] = shared.shows_progress(options)
    data = shared.read(options)
    with output.library_rows():
        return data, dbcv_report(data.X, data.labels, **keywords, **extra)
