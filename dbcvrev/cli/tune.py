"""`dbcvrev tune`. It imports the search when it runs, so that `--help` is quick."""

from pathlib import Path
from typing import Any

import click

from . import options as shared
from . import output


@click.command()
@click.option(
    "--algorithm",
    type=click.Choice(["hdbscan", "dbscan"], case_sensitive=False),
    default="hdbscan",
    show_default=True,
    help="The scikit-learn clusterer to tune.",
)
@click.option(
    "--grid",
    multiple=True,
    callback=shared.assignments,
    metavar="NAME=V1,V2",
    help="Values to try for a parameter; repeat for others.  [default: fitted to the data]",
)
@click.option(
    "--sample",
    type=click.IntRange(10),
    metavar="ROWS",
    help="Search on this many rows at most.  [default: 3,000 to 10,000; with --grid, all]",
)
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="Seeds the sample.")
@click.option("--out", type=Path, metavar="LABELS.csv", help="Save the winner's labels.")
@shared.force_option
@shared.shared_options
def tune(
    algorithm: str,
    grid: dict[str, str],
    sample: int | None,
    seed: int,
    out: Path | None,
    force: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Cluster FILE with many settings, and keep the best by DBCV."""
    if out:
        output.check_writable(out, force)
    score_options = shared.library_options(options)
    data = shared.read(options, needs_labels=False)

    from . import tuning

    values = {name: list(map(shared.parse_value, text.split(","))) for name, text in grid.items()}
    with output.library_rows():
        tuned = tuning.tune(
            data, algorithm, values, sample, seed, score_options, shared.shows_progress(options)
        )
    data.labels = tuned.labels
    if out:
        with output.writing(out, force) as draft:
            draft.write_text("\n".join(["label", *map(str, tuned.labels.tolist()), ""]))
    facts = output.counts(tuned.report) | {"rows_searched": tuned.n_searched}
    facts |= output.sources(data) | output.agreement(data)
    if as_json:
        best = {"score": tuned.report.score, "algorithm": algorithm, "best_params": tuned.params}
        output.print_json(best | facts | {"candidates": tuned.candidates()})
        return
    click.echo(f"{tuned.leaders()}\n")
    settings = ", ".join(f"{name}={value}" for name, value in tuned.params.items())
    output.print_facts({"best": f"{algorithm} with {settings}"})
    click.echo(f"DBCV: {tuned.report.score:.6f}")
    output.print_facts(facts)
    if tuned.n_searched < len(tuned.labels):
        click.echo(
            "The settings are for the rows searched; each other row follows the nearest one."
        )
