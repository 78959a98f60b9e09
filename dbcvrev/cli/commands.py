"""The program, `dbcvrev score` and `dbcvrev explain`. Each imports what it needs when it runs."""

import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from .. import __version__, disco_score
from .._explain.report import DBCVReport, dbcv_report
from .._explain.text import printable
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
        except KeyboardInterrupt:  # or click would print an empty line first
            raise click.Abort from None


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

    Each command reads FILE, a table with a row for each point: delimited text, JSON Lines, ARFF,
    Parquet, Feather, .xlsx or .npy, compressed or not, or - for standard input.
    """
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


main.add_command(tune)


@main.command()
@shared.label_options
@click.option("--per-cluster-scores", is_flag=True, help="Also give each cluster's validity.")
@click.option("--disco", is_flag=True, help="Also give the DISCO score, which is always Euclidean.")
@shared.shared_options
def score(per_cluster_scores: bool, disco: bool, as_json: bool, **options: Any) -> None:
    """Print the DBCV score of the clustering in FILE."""
    if disco and options["metric"].lower() == "precomputed":
        raise click.UsageError("--disco needs coordinates, not precomputed distances")
    data = shared.read(options)
    report = _report(options, data)
    scores = {"score": report.score}
    if disco:
        with output.library_rows():
            scores["disco"] = disco_score(
                data.X, data.labels, noise_label=data.noise_label, n_jobs=options["n_jobs"]
            )
    facts = output.counts(report) | output.sources(data) | output.agreement(data)
    validity = {}
    if per_cluster_scores:
        validity = {str(label): value for label, value in report.to_frame().validity.items()}
    if as_json:
        extra = {"per_cluster_scores": validity} if per_cluster_scores else {}
        output.print_json(scores | facts | extra)
        return
    click.echo(f"DBCV: {report.score:.6f}")
    if disco:
        click.echo(f"DISCO (Euclidean): {scores['disco']:.6f}")
    output.print_facts(facts)
    for label, value in validity.items():
        click.echo(f"Validity of {printable(label)}: {value:.6f}")


@main.command()
@shared.label_options
@click.option("--plot", type=Path, metavar="OUT.png", help="Save a picture: .png, .svg or .pdf.")
@click.option("--rows", type=Path, metavar="OUT.csv", help="Save each row's margin, beside its id.")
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
    plot: Path | None,
    rows: Path | None,
    force: bool,
    shuffles: int,
    seed: int,
    as_json: bool,
    **options: Any,
) -> None:
    """Show the clusters and rows that decide the score of FILE."""
    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf", ".jpg", ".jpeg"):
        raise click.UsageError("--plot: the name must end in .png, .svg, .pdf or .jpg")
    if plot and rows and plot.resolve() == rows.resolve():
        raise click.UsageError("--plot and --rows name the same file")
    for path in filter(None, (plot, rows)):
        output.check_writable(path, force)
    data = shared.read(options, needs_keys=bool(rows))
    report = _report(options, data, n_shuffles=shuffles, random_state=seed)
    if rows:
        frame = report.rows().rename_axis("row").reset_index()
        output.write_table(rows, force, data, dict(frame.items()))
    if plot:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(14, 6), layout="constrained")
        left, right = figure.subplots(1, 2, width_ratios=(4, 3))
        is_named = data.X.shape[1:] == (len(data.columns),)  # unlike the elements of a vector
        report.plot(left, feature_names=data.columns if is_named else None)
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


def _report(options: shared.Options, data: "Dataset", **extra: Any) -> DBCVReport:
    keywords = shared.library_options(options) | extra
    keywords |= {"noise_label": data.noise_label, "progress": shared.shows_progress(options)}
    with output.library_rows():
        return dbcv_report(data.X, data.labels, **keywords)
