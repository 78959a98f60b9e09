"""The pictures of a report."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from matplotlib.textpath import text_to_path

from .._engine.contract import Floats
from .._evaluation import Evaluation
from .canvas import AS_TYPED, name_axes, say, shorten, titled_axes
from .projection import Projection

# No white or grey in the scale: those are the page and the noise.
_SHADES = LinearSegmentedColormap.from_list(
    "validity", ["#b2182b", "#f46d43", "#e6c229", "#4db6a0", "#2b6cb8"], N=41
)
_VALIDITY = Normalize(-1, 1)
_NOISE_GREY = "0.75"
_HALO = [withStroke(linewidth=3, foreground="white")]
_PAIR = {"color": "black", "markerfacecolor": "none", "path_effects": _HALO, "zorder": 3}
_SPARSENESS: dict[str, Any] = _PAIR | {"marker": "o", "markersize": 8}
_SEPARATION: dict[str, Any] = _PAIR | {"marker": "x", "markersize": 6, "linestyle": ":"}
_BOLD_CLUSTERS = 3  # the pairs of any more are drawn finely, or they would hide the rows
_FINE: dict[str, Any] = {
    "linewidth": 0.5,
    "markersize": 4,
    "markeredgewidth": 0.6,
    "path_effects": [],
}
_NAME_SIZES = (6, 9)  # in points
_GUTTER = 0.35  # of the width of the axes; names shrink to fit it, as far as they can


def plot_points(
    projection: Projection,
    found: Evaluation,
    measure: str,
    values: Floats,
    marked: dict[int, str],
    title: str,
    ax: Axes | None,
) -> Axes:
    """Draw every row by its value, grey for NaN, and the pairs that decide `marked` clusters."""
    ax = titled_axes(ax, title)
    points = projection.points
    shades = np.rint(_VALIDITY(values).data * (_SHADES.N - 1))
    row_shades = np.nan_to_num(shades, nan=_SHADES.N).astype(int)
    dot: dict[str, Any] = {"linestyle": "", "marker": "o", "markeredgewidth": 0}
    size = np.clip(200 / np.sqrt(len(points)), 1, 5)
    # A line of markers for each shade draws far faster than `scatter`. The worst go on top.
    for shade in np.unique(row_shades)[::-1]:
        colour = _NOISE_GREY if shade == _SHADES.N else _SHADES(shade)
        x, y = points[row_shades == shade].T
        ax.plot(x, y, color=colour, markersize=size, rasterized=len(points) > 10_000, **dot)
    weight = _FINE if len(marked) > _BOLD_CLUSTERS else {}
    sparseness, separation = _SPARSENESS | weight, _SEPARATION | weight
    for at in marked:
        ax.plot(*points[found.sparseness_rows[at]].T, **sparseness)
        ax.plot(*points[found.separation_rows[at]].T, **separation)

    key = []
    if marked:
        key.append(Line2D([], [], label="sparseness pair", **sparseness))
        key.append(Line2D([], [], label="separation pair", **separation))
    if (row_shades == _SHADES.N).any():
        key.append(Line2D([], [], label="noise", color=_NOISE_GREY, **dot))
    _add_key(ax, key, "Marked" if marked else None, len(marked), found)
    name_axes(ax, *projection.names)
    if not projection.has_units:
        ax.set(xticks=[], yticks=[])
    _add_colour_bar(ax, measure)
    _name_points(ax, [(name, points[found.sparseness_rows[at, 0]]) for at, name in marked.items()])
    if projection.isometric:
        ax.set_aspect("equal", adjustable="datalim")
    return ax


def plot_clusters(found: Evaluation, marked: dict[int, str], title: str, ax: Axes | None) -> Axes:
    """Draw a disc for each cluster, its area by size, and name the `marked` ones."""
    ax = titled_axes(ax, title)
    name_axes(ax, "separation (from the nearest cluster)", "sparseness (within the cluster)")
    if found.n_clusters < 2:
        return say(ax, "Fewer than two clusters: there is no separation to draw.")
    scored = np.flatnonzero(found.nearest >= 0)
    scored = scored[np.argsort(-found.sizes[scored], kind="stable")]
    measures = np.column_stack([found.separation, found.sparseness])
    drawn, validity = measures[scored], found.validity[scored]
    if drawn.max() > 1e300 or (drawn.max() < 1e-280 and validity.any()):
        return say(ax, "The distances are too near the limits of float64 to draw; rescale X.")

    _set_distance_scales(ax, drawn)
    largest = np.clip(6000 / len(scored), 12, 300)
    areas = np.maximum(largest * found.sizes[scored] / found.sizes.max(), 10)
    colours = _SHADES(_VALIDITY(validity))
    x, y = drawn.T
    ax.scatter(x, y, s=areas, c=colours, edgecolors="white", linewidths=0.3, zorder=2)
    even = "validity 0: good clusters lie below"
    key = ax.plot(ax.get_xlim(), ax.get_xlim(), "--", color="0.5", zorder=1, label=even)
    _add_key(ax, key, "Named", len(marked), found)
    _add_colour_bar(ax, "cluster validity")
    _name_points(ax, [(name, measures[at]) for at, name in marked.items()])
    return ax


def _set_distance_scales(ax: Axes, distances: Floats) -> None:
    """Give both axes one range: logarithmic if it is wide, with a place for 0 if there is one."""
    positive = distances[distances > 0]
    low, high = (positive.min() / 2, positive.max() * 2) if len(positive) else (0.5, 2.0)
    if high < 100 * low:
        low, high = -0.02 * high, 0.57 * high
    elif len(positive) == distances.size:
        ax.set(xscale="log", yscale="log")
    else:
        low = 10 ** np.floor(np.log10(low))
        linear_decades = max(np.log10(high / low) / 8, 0.5)
        ax.set_xscale("symlog", linthresh=low, linscale=linear_decades)
        ax.set_yscale("symlog", linthresh=low, linscale=linear_decades)
        low = -low / 2
    ax.set(xlim=(low, high), ylim=(low, high))


def _add_colour_bar(ax: Axes, measure: str) -> None:
    ax.figure.colorbar(ScalarMappable(_VALIDITY, _SHADES), ax=ax, label=measure)


def _add_key(ax: Axes, key: list[Line2D], verb: str | None, count: int, found: Evaluation) -> None:
    """Put the legend under the axes, where it hides no point and needs no search for room."""
    partial = verb and count < found.n_clusters
    if key:
        ax.legend(
            handles=key,
            title=f"{verb}: the {count} costliest clusters" if partial else None,
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            borderaxespad=4.2 if len(ax.get_xticks()) else 2.4,
            ncols=3,
            frameon=False,
            fontsize="small",
            title_fontsize="small",
        )


def _name_points(ax: Axes, names: list[tuple[str, Floats]]) -> None:
    """List the names in a gutter right of the data, each with a hairline to its point."""
    names = sorted((n for n in names if np.isfinite(n[1]).all()), key=lambda name: name[1][1])
    if not names:
        return
    width = ax.bbox.width * 72 / ax.figure.dpi
    texts = [shorten(name) for name, _ in names]
    ems = max(map(_text_width, texts)) + 2
    size = np.clip(_GUTTER * width / ems, *_NAME_SIZES)
    gutter = min(ems * size / width, 2 * _GUTTER)
    _widen(ax, 1 / (1 - gutter))
    for place, (text, (_, point)) in enumerate(zip(texts, names, strict=True)):
        ax.annotate(
            text,
            tuple(point),
            (1 - gutter + size / width, (place + 0.5) / len(names)),
            textcoords="axes fraction",
            verticalalignment="center",
            fontsize=size,
            arrowprops={"arrowstyle": "-", "linewidth": 0.4, "color": "0.6", "relpos": (0, 0.5)},
            zorder=1.5,  # the hairlines pass under the points
            in_layout=False,
            **AS_TYPED,
        )


def _widen(ax: Axes, factor: float) -> None:
    """Extend the x axis to the right, on whatever scale it has."""
    scale = ax.xaxis.get_transform()
    left, right = scale.transform(ax.get_xlim())
    with np.errstate(over="ignore"):
        end = min(scale.inverted().transform([left + (right - left) * factor])[0], 1e305)
    if ax.get_autoscalex_on():  # an equal aspect may yet move the limits
        ax.update_datalim([(end, 0)], updatey=False)
        ax.autoscale_view()
    else:
        ax.set_xlim(right=end)


def _text_width(text: str) -> float:
    """In units of the font's size."""
    font = FontProperties(size=10)
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0] / 10
