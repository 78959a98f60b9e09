"""The pictures of a search."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter, StrMethodFormatter

from .._engine.contract import Floats
from .._explain.canvas import AS_TYPED, name_axes, say, shorten, titled_axes
from .._explain.text import printable
from .results import spell_out

_MAX_TICKS = 12
_NOTHING = "No candidate found two clusters."
_STAR: dict[str, Any] = {"marker": "*", "markersize": 16, "linestyle": "", "zorder": 3}
_STAR |= {"color": "white", "markeredgecolor": "black"}
_KINDS = {"hdbscan": ("o", "HDBSCAN"), "cut": ("s", "flat cut"), "dbscan": ("D", "DBSCAN")}


def plot_candidates(results: pd.DataFrame, best: int | None, ax: Axes | None) -> Axes:
    """Draw each candidate by its clusters and noise, coloured by its consensus."""
    scored = results.dropna(subset="score").sort_values("consensus")
    if scored.empty:
        return say(titled_axes(ax, "Candidates"), _NOTHING)
    title = f"{len(scored):,} candidates with two clusters or more"
    if best is not None:
        title += f"\nWinner: {printable(spell_out(results['params'][best]))}"
    ax = titled_axes(ax, title)
    name_axes(ax, "clusters", "noise")

    def places(rows: pd.DataFrame) -> Floats:
        return rows[["n_clusters", "noise_share"]].to_numpy(float).T

    allowed = scored["consensus"].notna()
    if not allowed.all():
        ax.plot(*places(scored[~allowed]), "x", color="0.6", label="outside the limits", zorder=1)
    if best is not None:
        shades = {"vmin": scored["consensus"].min(), "vmax": scored["consensus"].max()}
        for algorithm, rows in scored[allowed].groupby("algorithm"):
            marker, name = _KINDS[algorithm]
            x, y = places(rows)
            dots = ax.scatter(x, y, c=rows["consensus"], marker=marker, **shades)
            ax.plot([], [], marker, color="0.4", label=name)
        ax.figure.colorbar(dots, ax=ax, label="consensus")
        ax.plot(*places(results.loc[[best]]), label="winner", **_STAR)
    ax.set_xscale("log")
    ax.set_xlim(scored["n_clusters"].min() / 1.7, scored["n_clusters"].max() * 1.7)
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5), numticks=_MAX_TICKS))
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    ax.xaxis.set_minor_formatter(NullFormatter())
    ax.set_ylim(-0.04, 1)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.1), ncols=4, frameon=False)
    return ax


def plot_grid(results: pd.DataFrame, best: int | None, ax: Axes | None) -> Axes:
    """Draw the best merit at each value of the one or two parameters that vary most."""
    by_consensus = "consensus" in results and best is not None
    column, measure = ("consensus", "consensus") if by_consensus else ("score", "DBCV")
    merits, candidates = results[column], list(results["params"])
    if merits.isna().all():
        return say(titled_axes(ax, "DBCV search"), _NOTHING)
    if best is not None:
        merits = merits.where(results["rank"].notna())
    names = dict.fromkeys(name for candidate in candidates for name in candidate)
    scales = {name: _scale([each.get(name, "(not set)") for each in candidates]) for name in names}
    varied = [name for name in scales if len(scales[name][1]) > 1]
    shown = sorted(varied, key=lambda name: -len(scales[name][1]))[:2] or list(scales)[:1]
    if not shown:
        scales, shown = {"candidate": _scale(range(len(candidates)))}, ["candidate"]
    places, ticks = zip(*(scales[name] for name in shown), strict=True)
    grid = np.full([len(texts) for texts in ticks], np.nan)
    np.fmax.at(grid, places, merits.to_numpy())

    title = "No winner" if best is None else f"Best {measure} {merits[best]:.4f} (star)"
    title += f" of {len(merits):,} candidates"
    if hidden := [name for name in varied if name not in shown]:
        title += f"\nEach cell is the best over {', '.join(hidden)}"
    ax = titled_axes(ax, title)
    blank = "no score" if merits.count() == results["score"].count() else "cannot win"
    if len(shown) == 1:
        _draw_curve(ax, grid, blank)
        name_axes(ax, shown[0], measure)
    else:
        image = ax.imshow(grid.T, origin="lower", aspect="auto", interpolation="nearest")
        ax.figure.colorbar(
            image, ax=ax, label=f"{measure} (grey: {blank})" if np.isnan(grid).any() else measure
        )
        ax.set_facecolor("0.9")
        name_axes(ax, *shown)
    if best is not None:
        ax.plot(places[0][best], places[1][best] if len(shown) > 1 else merits[best], **_STAR)
    for axis, texts in zip((ax.xaxis, ax.yaxis), ticks, strict=False):
        step = -(-len(texts) // _MAX_TICKS)
        axis.set_ticks(range(0, len(texts), step), texts[::step], **AS_TYPED)
    if sum(len(label.get_text()) for label in ax.get_xticklabels()) > 40:
        for label in ax.get_xticklabels():
            label.set(rotation=30, horizontalalignment="right")
    return ax


def _draw_curve(ax: Axes, merits: Floats, blank: str) -> None:
    ax.plot(merits, marker="o", markersize=4)
    if len(missing := np.flatnonzero(np.isnan(merits))):
        floor = np.full(len(missing), 0.03)
        ax.plot(missing, floor, "x", c="0.5", label=blank, transform=ax.get_xaxis_transform())
        ax.legend()


def _scale(values: Any) -> tuple[list[int], list[str]]:
    """Each value's place on an axis, and the text at each place: numbers in order, then others."""
    keys = [value if isinstance(value, Real) else " ".join(str(value).split()) for value in values]
    distinct = sorted(dict.fromkeys(keys), key=lambda key: np.inf if isinstance(key, str) else key)
    place = {key: at for at, key in enumerate(distinct)}
    texts = [f"{key:.4g}" if isinstance(key, float | np.floating) else key for key in distinct]
    return [place[key] for key in keys], [shorten(printable(text)) for text in texts]
