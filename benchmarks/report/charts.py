"""The charts. Each file holds a digest of what it shows, since pixels vary with matplotlib."""

import re
from collections.abc import Callable
from functools import cache, partial
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

import pandas as pd

from .. import identity
from ..methods import title
from ..parity import TOLERANCE
from .frames import methods_in

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colours; markers and dashes tell the lines apart without them too.
STYLES = {
    "dbcvrev": ("#0072B2", "o", "-"),
    "dbcvrev-all": ("#56B4E9", "D", "--"),
    "dbcv-revisited": ("#D55E00", "s", "-"),
    "hdbscan": ("#009E73", "^", "-."),
    "felsiq-port": ("#CC79A7", "v", ":"),
    "felsiq": ("#882255", "P", "--"),
    "kdbcv": ("#E69F00", "<", "-"),
}
# Their numbers share no factor, so 105 further methods differ.
SPARE_STYLES = (
    ("#000000", "#999933", "#332288", "#AA4499", "#777777"),
    ("*", "h", ">", "p", "d", "1", "H"),
    ("-", "--", ":"),
)
STARVED: dict[str, Any] = {"color": "red", "marker": "o", "ms": 11, "mfc": "none", "ls": ""}
QUANTITIES = {"time": ("seconds", 1, "Wall time (s)"), "memory": ("peak_rss", 1e6, "Peak RSS (MB)")}
SHOWN = ["dataset", "n", "seed", "method", "status", "seconds", "peak_rss", "starved"]
PLAIN_NAMES = {"blobs10": "Ten round clusters", "circles": "Two rings", "moons": "Two half-moons"}
PANELS_IN_A_ROW = 3
# Where a gap of exactly 0 is drawn.
ZERO_GAP = 1e-17

Styles = dict[str, dict[str, Any]]


class Chart(NamedTuple):
    name: str
    caption: str
    data: pd.DataFrame
    draw: Callable[["Figure", pd.DataFrame], None]

    @property
    def file_name(self) -> str:
        safe = re.sub(r"[^\w+-]", "_", self.name)
        return f"{safe}.png" if safe == self.name else f"{safe}-{identity.digest([self.name])}.png"

    def digest(self) -> str:
        data = self.data.to_csv(index=False, float_format="%.6g", lineterminator="\n")
        return identity.digest([data, *map(title, methods_in(self.data)), _drawing_code()])

    def is_in(self, path: Path) -> bool:
        from PIL import Image

        try:
            with Image.open(path) as image:
                return image.info.get("Digest") == self.digest()
        except OSError:
            return False

    def save(self, file: Path | BinaryIO) -> None:
        from matplotlib import style
        from matplotlib.figure import Figure

        # A dollar sign in a user's file name is not mathematics.
        with style.context(["default", {"text.parse_math": False}]):
            figure = Figure(layout="constrained")
            self.draw(figure, self.data)
            # An opaque ground keeps the chart legible on a dark page.
            figure.savefig(file, dpi=120, facecolor="white", metadata={"Digest": self.digest()})


@cache
def _drawing_code() -> str:
    return identity.files_digest([Path(__file__)])


def headline(cells: pd.DataFrame) -> Chart:
    return Chart("headline", "Wall time against the number of points", cells[SHOWN], _draw_headline)


def parity(gaps: pd.DataFrame) -> Chart:
    return Chart("parity", "Gap to FelSiq against the number of points", gaps, _draw_parity)


def per_dataset(cells: pd.DataFrame) -> list[Chart]:
    return [
        Chart(
            f"{dataset}-{scale}",
            f"Wall time and peak RSS on {dataset}, {scale} value axis",
            own[SHOWN],
            partial(_draw_dataset, scale),
        )
        for dataset, own in cells.groupby("dataset")
        for scale in ("log", "linear")
    ]


def _styles(cells: pd.DataFrame) -> Styles:
    spare = zip(*map(cycle, SPARE_STYLES), strict=True)
    chosen = {method: STYLES.get(method) or next(spare) for method in methods_in(cells)}
    return {
        m: {"color": c, "marker": marker, "linestyle": ls} for m, (c, marker, ls) in chosen.items()
    }


def _draw_headline(figure: "Figure", cells: pd.DataFrame) -> None:
    styles = _styles(cells)
    for ax, own in _panel_per_dataset(figure, cells):
        _plot(ax, own, styles, "time", "log")
        _size_axis(ax, cells.n)
    _legend(figure, styles, cells.starved.any())


def _draw_dataset(scale: str, figure: "Figure", cells: pd.DataFrame) -> None:
    figure.set_size_inches(10, 4.6)
    figure.suptitle(cells.dataset.iloc[0])
    styles = _styles(cells)
    for ax, quantity in zip(figure.subplots(1, 2), QUANTITIES, strict=True):
        _plot(ax, cells, styles, quantity, scale)
        _size_axis(ax, cells.n)
    _legend(figure, styles, cells.starved.any())


def _draw_parity(figure: "Figure", gaps: pd.DataFrame) -> None:
    styles: Styles = {
        m: style | {"linestyle": "", "fillstyle": "none"} for m, style in _styles(gaps).items()
    }
    for ax, own in _panel_per_dataset(figure, gaps):
        for method, points in own.groupby("method"):
            ax.plot(points.n, points.gap.clip(lower=ZERO_GAP), **styles[str(method)])
        ax.axhline(TOLERANCE, color="black", linestyle="--", linewidth=1)
        ax.set(yscale="log", ylabel=f"Gap to FelSiq (0 is drawn at {ZERO_GAP:g})")
        ax.yaxis.set_major_formatter("{x:g}")
        _size_axis(ax, gaps.n)
    _legend(figure, styles | {f"limit, {TOLERANCE:g}": {"color": "black", "linestyle": "--"}})


def _panel_per_dataset(figure: "Figure", cells: pd.DataFrame) -> list[tuple["Axes", pd.DataFrame]]:
    """Panels with the same ranges."""
    columns = min(PANELS_IN_A_ROW, count := cells.dataset.nunique())
    rows = -(-count // columns)
    figure.set_size_inches(10, 1 + 3.4 * rows)
    panels = []
    for place, (dataset, own) in enumerate(cells.groupby("dataset")):
        name = PLAIN_NAMES.get(str(dataset), dataset)
        first = figure.axes[0] if figure.axes else None
        ax = figure.add_subplot(rows, columns, place + 1, sharex=first, sharey=first, title=name)
        if place % columns:
            ax.tick_params(labelleft=False)
            ax.yaxis.label.set_visible(False)
        panels.append((ax, own))
    return panels


def _plot(ax: "Axes", cells: pd.DataFrame, styles: Styles, quantity: str, scale: str) -> None:
    """Medians, with the range shaded. A mark for an unfinished size would read as a value."""
    field, unit, label = QUANTITIES[quantity]
    for method in methods_in(cells):
        own, colour = cells[cells.method == method], styles[method]["color"]
        values = (own[field] / unit).groupby(own.n).agg(["median", "min", "max"]).dropna()
        ax.plot(values.index, values["median"], markersize=5, **styles[method])
        ax.fill_between(values.index, values["min"], values["max"], color=colour, alpha=0.2, lw=0)
        if quantity == "time":
            starved = values[values.index.isin(own.n[own.starved])]
            ax.plot(starved.index, starved["median"], **STARVED)
    ax.set(yscale=scale if cells[field].count() else "linear", ylabel=label)
    if (quantity, scale) == ("memory", "log") and cells[field].count():
        ax.locator_params("y", subs=(1, 2, 5))
    if scale == "linear":
        ax.set_ylim(bottom=-0.02 * ax.get_ylim()[1])
    ax.yaxis.set_major_formatter("{x:,g}")


def _size_axis(ax: "Axes", sizes: pd.Series) -> None:
    from matplotlib.ticker import EngFormatter

    ax.set(xscale="log", xlabel="Points", xlim=(sizes.min() / 1.3, sizes.max() * 1.3))
    if sizes.max() / sizes.min() < 1000:
        ticks = [sizes.min()]
        for size in sorted(set(sizes)):
            # Closer than this, their labels would overlap.
            if size / ticks[-1] > (sizes.max() / sizes.min()) ** 0.12:
                ticks.append(size)
        ax.set_xticks(ticks)
    short = EngFormatter(sep="")
    ax.xaxis.set_major_formatter(lambda x, _: f"{x:,.0f}" if x % 1000 else short(x))
    ax.tick_params("x", labelsize=9)
    ax.minorticks_off()
    ax.grid(color="0.9")
    ax.spines[["top", "right"]].set_visible(False)


def _legend(figure: "Figure", styles: Styles, starved: bool = False) -> None:
    from matplotlib.lines import Line2D

    styles = styles | ({"starved of CPU time": STARVED} if starved else {})
    handles, labels = [Line2D([], [], **style) for style in styles.values()], [*map(title, styles)]
    columns = max(1, min(4, 110 // (8 + max(map(len, labels)))))
    figure.legend(handles, labels, loc="outside lower center", ncols=columns, frameon=False)
