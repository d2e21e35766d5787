"""The page's figures, as SVG whose text the browser sets in its own fonts."""

from __future__ import annotations

import base64
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import dates, style, ticker
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cvlab.core.meets import LATER_TIMES, NEW_GROUPS, NEW_REGION
from cvlab.plots.calibration import draw_calibration
from cvlab.plots.maps import plot_fold_map
from cvlab.plots.splits import plot_splits
from cvlab.plots.style import COLORS, MUTED, STYLE
from cvlab.reports.job import Job

# Narrow, so that the text can still be read on a phone.
WIDTH, MOST_SPLITS, MOST_POINTS, MOST_TIMES = 5.4, 5, 600, 150
MODEL, ACTUAL = COLORS["training"], COLORS["truth"]
SETTINGS = {
    "figure.constrained_layout.use": False,
    "font.size": 10,
    "svg.fonttype": "none",
    "svg.hashsalt": "cvlab",
    "axes.formatter.useoffset": False,
}


def _as_percent(share: float, position: Any) -> str:
    return f"{100 * share:.4g}%"


@contextmanager
def page_style() -> Iterator[None]:
    """Draw in the house style, whatever the user's own settings are."""
    with style.context(["default", STYLE | SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does")
        yield


def n_drawn(job: Job) -> int:
    """Return how many splits to draw. A walk cut short would seem to waste rows."""
    return len(job.splits) if LATER_TIMES in job.meets else MOST_SPLITS


def splits(job: Job) -> str:
    """Draw the first splits as strips, or on the map."""
    data, shown = job.data, job.splits[: n_drawn(job)]
    rows = np.arange(len(job.y))
    if NEW_REGION in job.meets:
        figure = plot_fold_map(shown, rows, coordinates=data.coordinates)
        plt.close(figure)
        for marks in (line for ax in figure.axes for line in ax.lines):
            marks.set_rasterized(True)  # As shapes, many marks would bloat the page.
        return _as_address(figure)
    times = data.times if LATER_TIMES in job.meets or data.groups is None else None
    order, by_group = rows, NEW_GROUPS in job.meets and times is None
    if by_group:
        fold = np.zeros(len(rows))
        for number, (_, held) in enumerate(shown):
            fold[held] = number
        order = np.lexsort([pd.factorize(data.groups)[0], fold])
        place = np.argsort(order)
        shown = [(place[train], place[held]) for train, held in shown]
    ax = _axes(0.9 + 0.27 * (len(shown) + (by_group or times is not None)))
    groups = np.asarray(data.groups, str)[order] if by_group else None
    plot_splits(shown, rows, groups=groups, times=_plain(times), ax=ax)
    if by_group:
        ax.set_xlabel("Rows, sorted by fold and group")
    elif times is not None:
        ax.set_xlabel("Rows in time order")
    return _as_address(ax.figure)


def over_time(errors: pd.DataFrame, label: str, as_share: bool) -> str:
    """Draw the model's and the baseline's error in each period."""
    ax, times = _axes(2.5), _plain(errors.index)
    ax.plot(times, errors["model"], "o-", color=MODEL, label="model")
    ax.plot(
        times, errors["baseline"], "s--", color=MUTED, lw=1.2, ms=3, label="baseline"
    )
    ax.set_ylim(0, 1.08 * errors[["model", "baseline"]].max().max() or 1)
    if as_share:
        ax.yaxis.set_major_formatter(_as_percent)
    return _finish_times(ax, times, label)


def forecasts(job: Job, predicted: pd.Series) -> str:
    """Draw the target and its forecasts at the last times, averaged over the rows."""
    both = pd.DataFrame({"actual": job.y, "forecast": predicted}).dropna()
    means = both.groupby(job.data.times).mean().tail(MOST_TIMES)
    ax, times = _axes(2.5), _plain(means.index)
    ax.plot(times, means["actual"], color=ACTUAL, lw=1, label="actual")
    ax.plot(times, means["forecast"], color=MODEL, lw=1.6, alpha=0.85, label="forecast")
    return _finish_times(ax, times, "Target")


def scatter(y: pd.Series, predicted: pd.Series) -> str:
    """Draw some rows' targets against their held-out predictions."""
    both = pd.DataFrame({"y": y, "predicted": predicted}).dropna()
    both = both.sample(min(len(both), MOST_POINTS), random_state=0)
    ax = _axes(3.0)
    ax.plot(both["predicted"], both["y"], "o", color=MODEL, ms=4, mew=0, alpha=0.5)
    ends = [both["predicted"].min(), both["predicted"].max()]
    ax.plot(ends, ends, "--", color=ACTUAL, lw=1, label="perfect")
    return _finish_against(ax, "Predicted", "Actual")


def calibration(bins: pd.DataFrame) -> str:
    """Draw how often a class came true against the chance that it was given."""
    ax = _axes(3.0)
    draw_calibration(ax, {"model": bins})
    for axis in ax.xaxis, ax.yaxis:
        axis.set_major_formatter(_as_percent)
    return _finish_against(ax, "Predicted chance", "Came true")


def _plain(times: Any) -> Any:
    if times is None:
        return None
    times = pd.Index(times)
    return times.tz_localize(None) if isinstance(times, pd.DatetimeIndex) else times


def _axes(height: float) -> Axes:
    """Lay the figure out in inches; automatic layout would draw it twice."""
    box = 0.145, 0.5 / height, 0.82, 1 - 0.85 / height
    return Figure(figsize=(WIDTH, height), dpi=140).add_axes(box)


def _finish_times(ax: Axes, times: pd.Index, label: str) -> str:
    if isinstance(times, pd.DatetimeIndex):
        locator = dates.AutoDateLocator(minticks=2, maxticks=7)
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
    else:
        ax.xaxis.set_major_locator(ticker.MaxNLocator(6, integer=True))
    return _finish(ax, label)


def _finish_against(ax: Axes, across: str, up: str) -> str:
    ax.locator_params(axis="x", nbins=5)
    ax.set_xlabel(across)
    return _finish(ax, up)


def _finish(ax: Axes, label: str) -> str:
    """Name the upright axis above it, where long numbers cannot push it away."""
    top = 1 - 0.1 * ax.figure.dpi / ax.figure.bbox.height
    ax.figure.text(0.01, top, label, va="top", parse_math=False)
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderpad=0)
    ax.locator_params(axis="y", nbins=5)
    return _as_address(ax.figure)


def _as_address(figure: Any) -> str:
    file = io.BytesIO()
    blank = dict.fromkeys(["Date", "Creator", "Format", "Type"])
    figure.savefig(file, format="svg", metadata=blank, dpi=140)
    return f"data:image/svg+xml;base64,{base64.b64encode(file.getvalue()).decode()}"
