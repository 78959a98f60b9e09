"""The charts. Each file holds a digest of what it shows, since pixels vary with matplotlib."""

import hashlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from ..methods import METHODS
from ..parity import TOLERANCE
from .tables import methods_in

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colours; markers and dashes tell the lines apart without them too.
STYLES: dict[str, dict[str, Any]] = {
    "dbcvrev": {"color": "#0072B2", "marker": "o", "linestyle": "-"},
    "dbcvrev-all": {"color": "#56B4E9", "marker": "D", "linestyle": "--"},
    "dbcv-revisited": {"color": "#D55E00", "marker": "s", "linestyle": "-"},
    "hdbscan": {"color": "#009E73", "marker": "^", "linestyle": "-."},
    "felsiq-port": {"color": "#CC79A7", "marker": "v", "linestyle": ":"},
}
QUANTITIES = {"time": ("seconds", 1, "Wall time (s)"), "memory": ("peak_rss", 1e6, "Peak RSS (MB)")}
# Where a gap of exactly 0 is drawn.
ZERO_GAP = 1e-17


class Chart(NamedTuple):
    caption: str
    data: pd.DataFrame
    draw: Callable[["Figure", pd.DataFrame], None]

    def digest(self) -> str:
        data = self.data.to_csv(index=False, float_format="%.6g", lineterminator="\n")
        code = Path(__file__).read_text(encoding="utf-8")
        titles = [METHODS[method].title for method in STYLES]
        return hashlib.sha256(f"{data}{titles}{code}".encode()).hexdigest()

    def is_in(self, path: Path) -> bool:
        from PIL import Image

        try:
            with Image.open(path) as image:
                return image.info.get("Digest") == self.digest()
        except OSError:
            return False

    def save(self, path: Path) -> None:
        from matplotlib import style
        from matplotlib.figure import Figure

        with style.context("default"):
            figure = Figure(layout="constrained")
            self.draw(figure, self.data)
            path.parent.mkdir(exist_ok=True)
            # An opaque ground keeps the chart legible on a dark page.
            figure.savefig(path, dpi=120, facecolor="white", metadata={"Digest": self.digest()})


def charts(cells: pd.DataFrame, headline: pd.DataFrame, gaps: pd.DataFrame) -> dict[str, Chart]:
    """Every chart, by file name."""
    shown = ["dataset", "n", "seed", "method", "status", "seconds", "peak_rss"]
    cells, headline = cells[shown], headline[shown]
    every = {
        "headline.png": Chart("Wall time against the number of points", headline, _draw_headline),
        "parity.png": Chart("Gap to FelSiq against the number of points", gaps, _draw_parity),
    }
    for dataset, own in cells.groupby("dataset"):
        for scale in ("log", "linear"):
            caption = f"Wall time and peak RSS on {dataset}, {scale} value axis"
            every[f"{dataset}-{scale}.png"] = Chart(caption, own, partial(_draw_dataset, scale))
    return every


def _draw_headline(figure: "Figure", cells: pd.DataFrame) -> None:
    for ax, own in _panel_per_dataset(figure, cells):
        _plot(ax, own, "time", "log")
        ax.label_outer()
    _legend(figure, cells)


def _draw_dataset(scale: str, figure: "Figure", cells: pd.DataFrame) -> None:
    figure.set_size_inches(10, 4.4)
    figure.suptitle(cells.dataset.iloc[0])
    for ax, quantity in zip(figure.subplots(1, 2), QUANTITIES, strict=True):
        _plot(ax, cells, quantity, scale)
    _legend(figure, cells)


def _draw_parity(figure: "Figure", gaps: pd.DataFrame) -> None:
    for ax, own in _panel_per_dataset(figure, gaps):
        for method, size, fill in zip(methods_in(own), (4, 9), ("full", "none"), strict=False):
            points = own[own.method == method]
            style: dict[str, Any] = STYLES[method] | {"linestyle": "", "fillstyle": fill}
            gap = points.gap.clip(lower=ZERO_GAP)
            ax.plot(points.n, gap, markersize=size, label=METHODS[method].title, **style)
        ax.axhline(TOLERANCE, color="black", linestyle="--", label=f"limit, {TOLERANCE:g}")
        ax.set(yscale="log", ylabel=f"Gap to FelSiq (0 is drawn at {ZERO_GAP:g})")
        _size_axis(ax, own.n)
        ax.label_outer()
    if figure.axes:
        handles = figure.axes[0].get_legend_handles_labels()[0]
        figure.legend(handles=handles, loc="outside lower center", ncols=3, frameon=False)


def _panel_per_dataset(figure: "Figure", cells: pd.DataFrame) -> list[tuple["Axes", pd.DataFrame]]:
    figure.set_size_inches(10, 4.2)
    panels = []
    for place, (dataset, own) in enumerate(cells.groupby("dataset"), 1):
        first = figure.axes[0] if figure.axes else None
        ax = figure.add_subplot(1, cells.dataset.nunique(), place, sharey=first, title=dataset)
        panels.append((ax, own))
    return panels


def _plot(ax: "Axes", cells: pd.DataFrame, quantity: str, scale: str) -> None:
    """Medians, with the range shaded; crosses above the plot, a row for each method."""
    field, unit, label = QUANTITIES[quantity]
    crosses = 0
    for method in methods_in(cells):
        own, colour = cells[cells.method == method], STYLES[method]["color"]
        values = (own[field] / unit).groupby(own.n).agg(["median", "min", "max"]).dropna()
        ax.plot(values.index, values["median"], markersize=4.5, **STYLES[method])
        ax.fill_between(values.index, values["min"], values["max"], color=colour, alpha=0.2, lw=0)
        if failed := sorted(set(own.n[own.status != "ok"])):
            heights = [0.97 - 0.045 * crosses] * len(failed)
            place = ax.get_xaxis_transform()
            ax.plot(failed, heights, "x", color=colour, markeredgewidth=2, transform=place)
            crosses += 1
    ax.set(yscale=scale, ylabel=label)
    ax.set_ymargin(0.2)
    if (quantity, scale) == ("memory", "log"):
        ax.locator_params("y", subs=(1, 2, 5))
    if scale == "linear":
        ax.set_ylim(bottom=-0.02 * ax.get_ylim()[1])
    ax.yaxis.set_major_formatter("{x:,g}")
    _size_axis(ax, cells.n)


def _size_axis(ax: "Axes", sizes: pd.Series) -> None:
    from matplotlib.ticker import EngFormatter

    ax.set(xscale="log", xlabel="Points", xlim=(sizes.min() / 1.3, sizes.max() * 1.3))
    if sizes.max() / sizes.min() < 1000:
        ax.set_xticks(sorted(set(sizes)))
    ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    ax.tick_params("x", labelsize=9)
    ax.minorticks_off()
    ax.grid(color="0.9")
    ax.spines[["top", "right"]].set_visible(False)


def _legend(figure: "Figure", cells: pd.DataFrame) -> None:
    from matplotlib.lines import Line2D

    handles = [Line2D([], [], label=METHODS[m].title, **STYLES[m]) for m in methods_in(cells)]
    handles.append(Line2D([], [], color="0.3", marker="x", mew=2, ls="", label="did not finish"))
    figure.legend(handles=handles, loc="outside lower center", ncols=6, frameon=False, fontsize=9)
