"""`dbcvrev tune`. It imports the search when it runs, so that `--help` is quick."""

import re
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import options as shared
from . import output

if TYPE_CHECKING:
    from .._selection.tuning import TuneResult

_LEADERS = 10
_HEADINGS = {
    "cluster_selection_method": "selection",
    "score": "dbcv",
    "n_clusters": "clusters",
    "noise_share": "noise",
    "largest_share": "largest",
}


def _cluster_range(_context: click.Context, _option: click.Parameter, text: str | None) -> Any:
    if text is None:
        return None
    match = re.fullmatch(r"(\d+)|(\d*)-(\d*)", text.replace(" ", ""))
    if not match or text.strip() == "-":
        raise click.BadParameter("write it as 20-200, 20- or 20")
    fewest, most = (int(end) if end else None for end in (match[1] or match[at] for at in (2, 3)))
    if most is not None and most < max(fewest or 0, 2):
        raise click.BadParameter("the fewest come first, and the most must be 2 or more")
    return fewest, most


@click.command()
@click.option(
    "--clusters",
    "n_clusters",
    callback=_cluster_range,
    metavar="FEWEST-MOST",
    help="How many clusters the winner must have, such as 20-200.",
)
@click.option(
    "--max-noise",
    type=click.FloatRange(0, 1),
    metavar="SHARE",
    help="The largest share of the rows that may be noise, such as 0.3.",
)
@click.option(
    "--choose",
    type=click.Choice(["consensus", "score"], case_sensitive=False),
    default="consensus",
    show_default=True,
    help="With score, the highest DBCV wins.",
)
@click.option(
    "--algorithm",
    type=click.Choice(["hdbscan", "cut", "dbscan"], case_sensitive=False),
    help="Only HDBSCAN's selections, flat cuts of its tree, or DBSCAN.  [default: the first two]",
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
    help="Search on this many rows at most.  [default: all]",
)
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="Seeds the sample.")
@click.option(
    "--out",
    type=Path,
    metavar="LABELS.csv",
    help="Save the winner's labels; with --key, beside that column.",
)
@shared.force_option
@shared.shared_options
def tune(
    grid: dict[str, str], seed: int, out: Path | None, force: bool, as_json: bool, **options: Any
) -> None:
    """Cluster FILE with many settings, and keep the best."""
    if out:
        output.check_writable(out, force)
    keywords = shared.library_options(options)
    for name in ("n_clusters", "max_noise", "choose", "algorithm", "sample"):
        keywords[name] = options[name]
    values = {name: list(map(shared.parse_value, text.split(","))) for name, text in grid.items()}
    data = shared.read(options, needs_labels=False)
    progress = shared.shows_progress(options)
    found = _search(
        data.X, data.truth, grid=values, random_state=seed, progress=progress, **keywords
    )
    assert found.best_report_ and found.best_params_ is not None and found.best_calls_

    data.labels = found.labels_
    if out:
        output.write_table(out, force, data if options["key"] else None, {"label": found.labels_})
    facts = output.counts(found.best_report_) | {"rows_searched": found.n_rows_searched_}
    facts |= output.sources(data) | output.agreement(data)
    if as_json:
        best: dict[str, Any] = {"score": found.best_score_, "algorithm": found.best_algorithm_}
        best |= {"best_params": found.best_params_, "best_calls": found.best_calls_}
        output.print_json(best | facts | {"candidates": _candidates(found)})
        return
    is_sample = found.n_rows_searched_ < found.best_report_.n_rows
    click.echo(f"{_leaders(found, is_sample)}\n")
    settings = ", ".join(f"{name}={value}" for name, value in found.best_params_.items())
    output.print_facts({"best": f"{found.best_algorithm_} with {settings}"})
    click.echo(f"DBCV: {found.best_score_:.6f}")
    output.print_facts(facts | {f"in {name}": call for name, call in found.best_calls_.items()})
    if is_sample:
        click.echo(
            "The settings are for the rows searched; each other row follows the nearest one."
        )


def _search(*args: Any, **keywords: Any) -> "TuneResult":
    """The library's `tune`, for which having no winner is an error."""
    from .._selection import choosing, tuning

    with output.library_rows(), warnings.catch_warnings():
        warnings.simplefilter("error", choosing.NoWinnerWarning)
        try:
            return tuning.tune(*args, **keywords)
        except choosing.NoWinnerWarning as warning:
            raise ValueError(f"n{str(warning)[1:]}") from None


def _candidates(found: "TuneResult") -> list[dict[str, Any]]:
    table = found.results_.loc[:, ~found.results_.columns.str.startswith("param_")]
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _leaders(found: "TuneResult", is_sample: bool) -> str:
    """The best few as a table. Many settings give one clustering, which is shown once."""
    ranked = found.results_.dropna(subset="rank").sort_values("rank", kind="stable")
    table = ranked.drop_duplicates(["score", "disco", "noise_share"]).head(_LEADERS)
    table = table.drop(columns=["params", "rank", "fit_time", "score_time", "error"])
    table = table.rename(columns=lambda name: name.removeprefix("param_")).rename(columns=_HEADINGS)
    text = table.dropna(axis=1, how="all").to_string(
        index=False,
        na_rep="-",
        float_format="{:.4g}".format,
    )
    where = ", scored on the sample" if is_sample else ""
    return f"The best {len(table)} clusterings of {len(found.results_)} candidates{where}:\n{text}"
