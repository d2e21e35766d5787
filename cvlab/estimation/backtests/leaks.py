"""Refuse a known column that was computed from targets that an origin has not seen.

A lag, a difference, a rolling sum or mean, a running total and an exponential mean
each follow exactly, by a straight line, from their own last value and two targets.
Logs, products and rolling medians, highs and lows each have a test of their own.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from cvlab.core.metrics import Array
from cvlab.core.rows import Positions, as_frame, take_rows
from cvlab.estimation.backtests.panel import ABSENT, Panel, as_floats

MOST_PLACES, PROBES = 2**12, 64
LONGEST_WINDOW, LONGEST_LAG, LONGEST_LEAD = 366, 1500, 15
FEWEST_CHANGES, FEWEST_EACH_WAY = 10, 100
# The share of a sum of squares that an exact rule may leave, and that rounding does.
EXACT, ROUNDING = 1e-5, 1e-20
ROLLED: list[Any] = [np.median, np.max, np.min]


def refuse_leaks(
    panel: Panel, table: Any, known: list[pd.Series], horizon: int
) -> None:
    """Test each column on a sample of places that have enough periods on both sides."""
    if not known:
        return
    count = len(panel.y)
    places = np.random.default_rng(0).choice(count, min(count, MOST_PLACES), False)
    series = panel.locate(places)[0]
    length = int(np.median(np.diff(panel.start)[series]))
    back = min(horizon + LONGEST_WINDOW, LONGEST_LAG, (length + 1) // 2)
    lags = np.arange(-min(LONGEST_LEAD, length // 8), back + 1)
    inside = places - back >= panel.start[series]
    places = places[inside & (places - lags[0] < panel.start[series + 1])]
    rows = panel.rows[[places, places - 1]]
    telling = np.flatnonzero((rows[0] != ABSENT) & ~np.isin(panel.y[places], (0, 1)))
    telling = telling[:PROBES]  # A product with 0 or 1 says nothing of the target.
    sample = as_frame(take_rows(table, rows[0, telling]))
    products = {
        name: as_floats(other) * panel.y[places[telling]]
        for name, other in sample.items()
        if other.dtype.kind in "iuf"
    }
    unseen = lags[lags < min(horizon, back)]
    for column in known:
        values = pd.to_numeric(column.iloc[rows.ravel()], errors="coerce")
        values = as_floats(values).reshape(rows.shape)
        given = (np.isfinite(values) & (rows != ABSENT)).all(axis=0)
        at, (now, before) = places[given], values[:, given]
        if (
            column.name == panel.target
            or _moves_with(panel, at, now, before, unseen)
            or _follows_from(panel, at, now, before, lags, horizon)
            or _is_rolled(panel, at, now, before, lags, horizon)
        ):
            raise ValueError(
                f"The known column {column.name!r} is the target, or is computed from "
                "values of it that are not known for the whole horizon. Drop it, and "
                "ask for past values with lags= and means=."
            )
        for name, product in products.items():
            if _nearly_equals(values[0, telling], product):
                raise ValueError(
                    f"The known column {column.name!r} is the target times {name!r}, "
                    f"so it is not known in advance. Drop it from known. If {name!r} "
                    "is the one that was computed, drop that from the table."
                )


def _nearly_equals(column: Array, product: Array) -> bool:
    """Whether a column is a product, to within its rounding, where that is not 0."""
    given = np.isfinite(column + product) & (product != 0)
    fits = (abs(column - product) <= 1e-3 * abs(product))[given]
    return bool(fits.sum() >= FEWEST_CHANGES and fits.mean() > 0.9)


def _moves_with(
    panel: Panel, at: Positions, now: Array, before: Array, lags: Array
) -> bool:
    """Whether a column rises and falls just when the target does, as its log would.

    Or else mostly by the same share, as it would if multiplied by a steady price.
    """
    probes = np.flatnonzero(now != before)[:PROBES]
    behind = at[probes, None] - lags
    moves = np.sign(panel.carried[behind] - panel.carried[behind - 1])
    for lag in lags[np.sign(now - before)[probes] @ moves > len(probes) / 2]:
        y, y_before = panel.y[at - lag], panel.y[at - lag - 1]
        signs = np.sign([now - before, y - y_before])[:, ~np.isnan(y - y_before)]
        fewest = min((signs[0] > 0).sum(), (signs[0] < 0).sum())
        if fewest >= FEWEST_EACH_WAY and (signs[0] == signs[1]).all():
            return True
        step = abs(before * (y - y_before)) * (y * y_before != 0)
        fits = (abs(now * y_before - before * y) < step / 100)[step > 0]
        if fits.sum() >= PROBES and fits.mean() > 0.5:
            return True
    return False


def _is_rolled(
    panel: Panel, at: Positions, now: Array, before: Array, lags: Array, horizon: int
) -> bool:
    """Whether a column is the median, highest or lowest of a window of targets.

    Counts on a few places find the windows that may be. A seen one is tried first.
    """
    probes = np.flatnonzero(now != before)[:PROBES]
    some = probes[:FEWEST_CHANGES]
    windows = (panel.carried[place - lags] for place in at[some])
    if len(some) < FEWEST_CHANGES or not all(map(_is_midway, now[some], windows)):
        return False
    first, last = np.triu_indices((lags <= horizon).sum(), 1, len(lags))
    may_be = np.ones((len(ROLLED), len(first)), dtype=bool)
    for probe in probes:
        y = panel.carried[at[probe] - lags]
        counts = np.cumsum([np.r_[0, y > now[probe]], np.r_[0, y < now[probe]]], axis=1)
        above, below = counts[:, last + 1] - counts[:, first]
        size = last + 1 - first
        is_met = above + below < size
        may_be &= [
            2 * np.maximum(above, below) <= size,
            is_met & (above == 0),
            is_met & (below == 0),
        ]
        if not (left := may_be.any(axis=0)).any():
            return False
        first, last, may_be = first[left], last[left], may_be[:, left]
    for window, kind in np.argwhere(may_be.T)[::-1][:PROBES]:
        targets = panel.carried[at[:, None] - lags[first[window] : last[window] + 1]]
        if np.allclose(ROLLED[kind](targets, axis=1), now, rtol=1e-6, atol=0):
            return bool(lags[first[window]] < horizon)
    return False


def _is_midway(value: float, targets: Array) -> bool:
    """Whether a value is one of the targets, or the mean of two."""
    targets, slack = np.unique(targets), 4e-6 * abs(value)
    partners = 2 * value - targets
    found = targets.take(targets.searchsorted(partners - slack), mode="clip")
    return bool((abs(found - partners) <= slack).any())


def _follows_from(
    panel: Panel, at: Positions, now: Array, before: Array, lags: Array, horizon: int
) -> bool:
    """Find the likeliest two lags on a few places, and test them on all."""
    probes = np.flatnonzero(now != before)[:PROBES]
    if len(probes) < FEWEST_CHANGES:
        return False
    own = np.c_[np.ones(len(at)), before - before.mean()]
    table = np.c_[panel.carried[at[probes, None] - lags], now[probes]]
    pair = lags[_best_pair(_rest(table, own[probes]), (lags < horizon).sum())]
    targets = panel.y[at[:, None] - pair]
    kept = ~np.isnan(targets).any(axis=1)
    if (now != before)[kept].sum() < FEWEST_CHANGES:
        return False
    with_all, with_seen = (
        np.square(_rest(now[kept], np.c_[own, some][kept])).sum()
        for some in (targets, targets[:, pair >= horizon])
    )
    return bool(with_seen > max(with_all / EXACT, ROUNDING * np.square(now).sum()))


def _best_pair(table: Array, n_first: int) -> list[int]:
    """Return the two columns that best explain the last. One is among the first few."""
    table = table / np.maximum(np.linalg.norm(table, axis=0), np.finfo(float).tiny)
    columns = table[:, :-1]
    alone, shared = table[:, -1] @ columns, columns[:, :n_first].T @ columns
    first = alone[:n_first, None]
    added = (alone - first * shared) ** 2 / np.maximum(1 - shared**2, 1e-12)
    return list(divmod(int((first**2 + added).argmax()), len(alone)))


def _rest(values: Array, columns: Array) -> Array:
    """Return what least squares on these columns leaves of the values."""
    return values - columns @ (np.linalg.pinv(columns) @ values)
