"""Axes and text for every picture. Users' text is drawn as typed, never as TeX."""

from typing import Any

from matplotlib.axes import Axes

from .text import printable

AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}


def shorten(text: str) -> str:
    return text if len(text) <= 50 else f"{text[:30]}…{text[-19:]}"


def titled_axes(ax: Axes | None, title: str) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=(7.5, 5.5), layout="constrained")
    ax.set_title(title, fontsize="medium", **AS_TYPED)
    return ax


def name_axes(ax: Axes, x: str, y: str) -> None:
    ax.set_xlabel(printable(x), **AS_TYPED)
    ax.set_ylabel(printable(y), **AS_TYPED)


def say(ax: Axes, message: str) -> Axes:
    ax.text(0.5, 0.5, message, ha="center", va="center", transform=ax.transAxes, wrap=True)
    ax.set(xticks=[], yticks=[])
    return ax
