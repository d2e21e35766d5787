"""The split diagram."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from cvlab.core.data import Data
from cvlab.core.rows import Positions, Split
from cvlab.core.target import class_codes
from cvlab.diagnostics.audit import with_own_columns
from cvlab.plots.roles import (
    BOTH,
    ROLES,
    THRICE,
    TRAINING,
    TWICE,
    embargo_timeline,
    mark_embargo,
    row_roles,
)
from cvlab.plots.strips import HEIGHT, Columns, Pixels, palette, runs, stacked
from cvlab.plots.style import (
    COLORS,
    SMALL,
    WIDTH,
    label_rows,
    note_source,
    plain,
    set_title,
)
from cvlab.splitters.stream import SplitStream
from cvlab.splitters.timeline import Timeline

LABEL_COLORS = [
    *("#D9CCEB", "#A386C9", "#A6D9C8", "#C7A48B", "#F2C6D8", "#7FA99B"),
    *("#DDDDAA", "#B18FA8", "#BBBBBB", "#A8B86C", "#EAD9C6", "#9D9DC7"),
]
CALENDAR_COLORS = ["#EFEFEF", "#C9C9C9"]
MOST_SPLITS, MOST_CELLS, PADDING = 20, 40, 3
Summary = TypeVar("Summary")


@dataclass
class _Strip:
    """A strip's pixels, the words to write on it, and its entries in the legend."""

    name: str
    pixels: Pixels
    words: list[tuple[float, str, str]] = field(default_factory=list)
    legend: dict[str, str] = field(default_factory=dict)
    leaks: NDArray[Any] = field(default_factory=lambda: np.empty(0))


def plot_splits(
    cv: Any,
    X: Any,
    y: Any = None,
    *,
    groups: Any = None,
    times: Any = None,
    coordinates: Any = None,
    ax: Axes | None = None,
    title: str | None = None,
) -> Axes:
    """Draw a strip for each split, with class, group and date strips beneath.

    Where many rows share a column of pixels, their roles are stacked by share. A
    row on both sides, or a thin gap, always fills a whole column. Of more than 20
    splits, the first 20 are drawn. Embargoed rows are darker than purged ones.

    Parameters
    ----------
    cv, X, y, groups
        As in `evaluate`; ``y`` is optional.
    times, coordinates : optional
        As in `audit`. Where the times are known, rows are drawn in time order.
    ax : Axes, optional
        Where to draw.
    title : str, optional
        The figure's point.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.model_selection import KFold
    >>> ax = plot_splits(KFold(2), np.arange(6), groups=list("aabbcc"))
    >>> [label.get_text() for label in ax.get_yticklabels()]
    ['split 0', 'split 1', 'group']
    """
    data = Data(X, y, groups=groups, times=times, coordinates=coordinates)
    source, n_rows = data.source, data.n_rows
    stream = SplitStream(cv, data)
    timeline, order = time_order(cv, data)

    # Never more columns than pixels, or drawing the image would skip some.
    pixels = 0.8 * WIDTH * plt.rcParams["figure.dpi"] if ax is None else ax.bbox.width
    columns = Columns(n_rows, int(0.8 * pixels))
    purging = embargo_timeline(cv, data)
    strips, caveat = first_splits(
        stream, MOST_SPLITS, lambda split: _split_strip(split, order, columns, purging)
    )
    for number, strip in enumerate(strips):
        strip.name += f" {number}"
    if data.y is not None and data.y.ndim == 1:
        strips.append(_target_strip(data.y[order], columns))
    if data.groups is not None:
        codes, names = pd.factorize(data.groups[order], sort=True)
        strips.append(_label_strip("group", codes, names, LABEL_COLORS[::-1], columns))
    if timeline and not timeline.times.equals(pd.RangeIndex(n_rows)):
        strips.append(_time_strip(timeline, order, columns))

    ax = _new_axes(len(strips), bool(title), bool(source)) if ax is None else ax
    _draw(ax, strips, n_rows)
    ordering = "Row" if isinstance(order, slice) else "Rows in time order"
    ax.set_xlabel(ordering + caveat)
    set_title(ax, title, y=1, pad=26)
    note_source(ax, source)
    return ax


def time_order(cv: Any, data: Data) -> tuple[Timeline | None, Any]:
    """Return the rows' times, if the audit would know them, and the order to draw."""
    data = with_own_columns(data, cv)
    timeline = None if data.clock is None else Timeline(data)
    if timeline is None or timeline.in_order:
        return timeline, slice(None)
    return timeline, np.argsort(timeline.start, kind="stable")


def first_splits(
    stream: SplitStream, most: int, summarise: Callable[[Split], Summary]
) -> tuple[list[Summary], str]:
    """Summarise at most so many splits, with words that say so if there are more."""
    splits = iter(stream)
    summaries = [summarise(split) for split in islice(splits, most)]
    if next(splits, None) is None:
        return summaries, ""
    total = f"{stream.count:,}" if stream.count else "more"
    return summaries, f" (showing the first {most} of {total} splits)"


def _split_strip(
    split: Split, order: Any, columns: Columns, purging: Timeline | None
) -> _Strip:
    train, validation = split
    roles = mark_embargo(row_roles(columns.n_rows, train, validation), purging)
    words: list[tuple[float, str, str]] = []
    if np.count_nonzero(roles & TRAINING) < len(train):
        draws = np.bincount(train, minlength=columns.n_rows)
        roles[(roles == TRAINING) & (draws == 2)] = TWICE
        roles[(roles == TRAINING) & (draws > 2)] = THRICE
        if columns.n_rows <= MOST_CELLS:
            words = [(x, str(n), "white") for x, n in enumerate(draws[order]) if n]
    counts = columns.count(roles[order], len(ROLES))
    found = counts.sum(axis=0)
    legend = {
        role: ROLES[role] for role, shown in zip(ROLES, found, strict=True) if shown
    }
    # Thin roles take whole columns, and share those in which they meet.
    holds = counts > 0
    thin = holds & (holds.sum(axis=0) <= columns.width // 50)
    thin[:, [BOTH, TWICE, THRICE]] = False
    counts = np.where(thin.any(axis=1, keepdims=True), thin, counts)
    counts[holds[:, BOTH]] = np.arange(len(ROLES)) == BOTH
    leaks = (
        np.flatnonzero(counts[:, BOTH]) + 0.5
    ) * columns.n_rows / columns.width - 0.5
    return _Strip(
        "split", stacked(counts, palette(ROLES.values())), words, legend, leaks
    )


def _target_strip(y: NDArray[Any], columns: Columns) -> _Strip:
    codes, classes = class_codes(y)
    if codes is None:
        means = columns.mean(y.astype(float))
        shade = 0.1 + 0.8 * (means - means.min()) / (np.ptp(means) or 1)
        pixels = np.tile(colormaps["Purples"](shade, bytes=True), (HEIGHT, 1, 1))
        return _Strip("target", pixels, legend={"high target": "#54278F"})
    strip = _label_strip("class", codes, classes, LABEL_COLORS, columns)
    if len(classes) <= 3 and len(strip.words) < len(runs(codes)[0]):
        strip.legend = dict(zip(map(plain, classes), LABEL_COLORS, strict=False))
    return strip


def _time_strip(timeline: Timeline, order: Any, columns: Columns) -> _Strip:
    if not timeline.dated:
        codes, names = pd.factorize(timeline.start[order])
        return _label_strip("time", codes, names, CALENDAR_COLORS, columns)
    dates = timeline.times[order].tz_localize(None)
    days = (dates[-1] - dates[0]).days
    period = "Y" if days > 700 else "M" if days > 60 else "D" if days else "h"
    codes, names = pd.factorize(dates.to_period(period))
    form = {"Y": "%Y", "M": "%b %y", "D": "%d %b", "h": "%H:00"}[period]
    return _label_strip("date", codes, names.strftime(form), CALENDAR_COLORS, columns)


def _label_strip(
    name: str, codes: Positions, labels: Any, colors: list[str], columns: Columns
) -> _Strip:
    # Where colours must repeat, they go round in turn, so that neighbours differ.
    shades = codes if len(labels) <= len(colors) else pd.factorize(codes)[0]
    counts = columns.count(shades % len(colors), len(colors))
    starts, stops = runs(codes)
    letters = 60 * (stops - starts) / len(codes)  # About how many fit in each run.
    texts = {
        run: text
        for run in np.flatnonzero(letters >= 1)
        if len(text := str(labels[codes[starts[run]]]))
        <= letters[run] - (len(text) > 1)
    }
    # Patchy labels mislead. Only the outer runs, often cut short, may lack one.
    is_patchy = not all(run in texts for run in range(1, len(starts) - 1))
    words = [
        ((starts[run] + stops[run] - 1) / 2, plain(text), "black")
        for run, text in texts.items()
    ]
    return _Strip(name, stacked(counts, palette(colors)), [] if is_patchy else words)


def _new_axes(n_strips: int, has_title: bool, has_source: bool) -> Axes:
    """Lay the figure out in inches; automatic layout would draw it twice."""
    above, below = 0.35 + 0.3 * has_title, 0.55 + 0.14 * has_source
    inside = n_strips * (0.32 if n_strips <= 10 else 0.22)
    height = above + inside + below
    figure = plt.figure(figsize=(WIDTH, height), layout="none")
    return figure.add_axes((0.115, below / height, 0.86, inside / height))


def _draw(ax: Axes, strips: list[_Strip], n_rows: int) -> None:
    margins = (PADDING, PADDING), (0, 0), (0, 0)
    image = np.vstack([np.pad(s.pixels, margins, constant_values=255) for s in strips])
    extent = -0.5, n_rows - 0.5, len(strips) - 0.5, -0.5
    ax.imshow(image, extent=extent, aspect="auto", interpolation="nearest")
    if n_rows <= MOST_CELLS:
        bottom = sum(strip.name.startswith("split") for strip in strips) - 0.5
        ax.vlines(np.arange(n_rows - 1) + 0.5, -0.5, bottom, color="white", lw=1.2)
    for row, strip in enumerate(strips):
        for x, text, color in strip.words:
            ax.text(
                x, row, text, color=color, size=SMALL, ha="center", va="center_baseline"
            )
        if n_rows > MOST_CELLS and 0 < len(strip.leaks) <= 10:
            level = np.full(len(strip.leaks), row)
            ax.plot(strip.leaks, level, "X", color=COLORS["both"], mec="white", ms=9)
    label_rows(ax, [strip.name for strip in strips])
    ax.set_xlim(extent[:2])
    ax.xaxis.set_major_locator(MaxNLocator(n_rows if n_rows <= 24 else 6, integer=True))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.spines[:].set_visible(False)

    found = [key for strip in strips for key in strip.legend.items()]
    roles = "training", "drawn twice", "3 or more times", "validation", "unused"
    known = [(role, ROLES[role]) for role in (*roles, *ROLES)]
    keys = [key for key in dict.fromkeys([*known, *found]) if key in found]
    ax.legend(
        [Patch(color=color) for _, color in keys],
        [name for name, _ in keys],
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=len(keys),
        frameon=False,
        fontsize=SMALL,
        borderpad=0,
        borderaxespad=0.3,
        handlelength=1,
        handletextpad=0.4,
        columnspacing=1.2,
    )
