"""Guess at hidden groups: rows that share some columns, or chains of like rows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from cvlab.core.rows import Positions
from cvlab.diagnostics.leaks.labels import collision, connected, crossed, mates
from cvlab.diagnostics.leaks.models import MOST_LEVELS
from cvlab.diagnostics.leaks.neighbours import (
    MEASURES,
    WHOLE_TABLE,
    Cell,
    Cells,
    Measure,
)
from cvlab.diagnostics.leaks.table import TEXT, Column, Floats, Table

LEAST_GROUPS, MOST_KEYS = 12, 8
LEAST_GAIN = 0.05


@dataclass(frozen=True, eq=False)
class Guess:
    """A grouping of some rows, by the columns in ``keys`` or by a ``measure``."""

    gain: float
    table: Table
    labels: Positions
    residuals: Floats
    keys: tuple[Any, ...] = ()
    measure: Measure | None = None

    def is_promising(self) -> bool:
        """Whether the groups are many, agree clearly, and are not spells of time."""
        return (
            self.gain >= LEAST_GAIN
            and _are_many(self.labels)
            and _agree_clearly(self.labels, self.residuals, self.table.groups)
            and not _follow_time(self.labels, self.table.times)
            and not _hold_classes(self.labels, self.table.target)
        )


def _are_many(labels: Positions) -> bool:
    """Whether there are enough groups to split by, and no few hold most rows."""
    several = (np.bincount(labels) > 1).sum()
    return bool(several >= LEAST_GROUPS and collision(labels) < 1 / LEAST_GROUPS)


def _hold_classes(labels: Positions, target: Column) -> bool:
    """Whether most rows have most of their class in their own group.

    To hold such a group out is to hold the class out, and no model can predict that.
    """
    if target.kind != TEXT:
        return False
    both = crossed(labels, target.codes)
    shares = np.bincount(both)[both] / np.bincount(target.codes)[target.codes]
    return bool(np.median(shares) > 0.5)


def best_guesses(cells: Cells) -> list[Guess]:
    """Return the guesses that deserve a test, the likeliest first."""
    keyed = best_keys(cells.table, cells.residuals)
    # With fewer columns, any curve or grid forms chains.
    may_chain = len(cells.table.columns) >= 3 and _may_chain(cells)
    views = cells.views() if may_chain else []
    chained = [
        guess
        for view in views
        for guess in best_chains(view, cells.table, cells.residuals, MEASURES)
    ]
    # Columns are easier to check than chains, so they win a close contest.
    return sorted(keyed + chained, key=lambda g: -g.gain * (1.3 if g.keys else 1))


def _may_chain(cells: Cells) -> bool:
    """Whether to search for chains, which is slow in a large table.

    There, a sample must first show that residuals follow their nearest rows'.
    """
    if len(cells.table) <= WHOLE_TABLE:
        return True
    products, squares = np.zeros((len(MEASURES), 2)), 0.0
    for cell in cells.sample:
        own = cells.residuals[cells.table.rows.searchsorted(cell.table.rows)]
        near = np.array([cell.nearest(measure).rows[:, :2] for measure in MEASURES])
        products += np.einsum("ro,mrno->mn", own, own[near])
        squares += np.square(own).sum()
    # With copies taken out, rows that are alike in all else differ in the target.
    return bool(np.abs(products).max() > LEAST_GAIN * squares)


def best_keys(table: Table, residuals: Floats) -> list[Guess]:
    """Return the best set of columns to group by, if any is promising."""
    return list(_by_keys(table, residuals))[-1:]


def best_chains(
    view: list[Cell], whole: Table, residuals: Floats, measures: Iterable[Measure]
) -> list[Guess]:
    """Return the longest chains that do as well as any, and that do nearly so.

    Pieces of a drifting group can explain more than the whole group does.
    """
    found = list(_by_chains(view, whole, residuals, measures))
    found.sort(key=lambda guess: guess.labels.max())
    top = max((guess.gain for guess in found), default=0)
    near = [[g for g in found if g.gain >= share * top] for share in (0.95, 0.75)]
    return list(dict.fromkeys(guesses[0] for guesses in near if guesses))


def _gain(labels: Positions, residuals: Floats, given: Positions) -> float:
    """Return the share of the residuals' variance that each row's mates predict."""
    count, total = mates(labels, residuals, given)
    products = (residuals * total / np.maximum(count, 1)).sum()
    if products <= 0:
        return 0.0
    agreement = products / (residuals**2 * (count > 0)).sum()
    predicted = total / (count + 1 / min(agreement, 0.99) - 1)
    return float(1 - ((residuals - predicted) ** 2).sum() / (residuals**2).sum())


def _by_keys(table: Table, residuals: Floats) -> Iterator[Guess]:
    """Add columns to a key for as long as its groups explain more."""
    left = [c for c in table.columns if c.n_values < 0.9 * len(table)]
    labels, best = np.zeros(len(table), dtype=np.intp), 0.0
    keys: list[Column] = []
    while left and len(keys) < MOST_KEYS:
        gains = [_gain(crossed(labels, c.codes), residuals, table.groups) for c in left]
        gain, column = max(gains), left.pop(int(np.argmax(gains)))
        finer = crossed(labels, column.codes)
        # A column that parts only a few groups is telling namesakes apart.
        parts_few = finer.max() <= 1.05 * labels.max()
        if gain <= (best if parts_few or not keys else 1.03 * best + 5 / len(table)):
            return
        best, labels, keys = gain, finer, [*keys, column]
        guess = Guess(gain, table, labels, residuals, tuple(c.name for c in keys))
        if guess.is_promising() and not _is_grid(labels, keys, left):
            yield guess


def _is_grid(labels: Positions, keys: list[Column], others: list[Column]) -> bool:
    """Whether groups are just every mix of a few levels, as hours on weekdays are."""
    if max(column.n_values for column in keys) > MOST_LEVELS:
        return False
    traits = sum(crossed(labels, c.codes).max() == labels.max() for c in others)
    by_chance = np.prod([collision(column.codes) for column in keys])
    return bool(traits < 3 and collision(labels) < 1.5 * by_chance)


def _mutual(cell: Cell, measure: Measure, reach: int) -> Positions:
    """Link the rows that are each among the other's nearest."""
    near = cell.nearest(measure).rows[:, :reach]
    rows = np.arange(len(near))[:, None]
    mutual = np.any([each[near] == rows for each in near.T], axis=0)
    return np.array([mutual.nonzero()[0], near[mutual]])


def _close(cell: Cell, measure: Measure, least: float) -> Positions:
    """Link each row to its nearest, and to others whose score is high enough."""
    near = cell.nearest(measure)
    close = near.scores >= least
    close[:, 0] = True
    return np.array([close.nonzero()[0], near.rows[close]])


def _by_chains(
    view: list[Cell], whole: Table, residuals: Floats, measures: Iterable[Measure]
) -> Iterator[Guess]:
    rows = np.sort(np.concatenate([cell.table.rows for cell in view]))
    positions = whole.rows.searchsorted(rows)
    table, residuals = whole.take(positions), residuals[positions]
    for measure in measures:
        scores = np.vstack([cell.nearest(measure).scores for cell in view])
        limits = np.quantile(scores, [0, 0.03, 0.1, 0.3, 0.5, 0.6, 0.7, 0.8, 0.9])
        rules = [
            partial(_mutual, measure=measure, reach=k) for k in (1, 2, 3, 4, 6, 10)
        ]
        rules += [partial(_close, measure=measure, least=least) for least in limits]
        for rule in rules:
            links = (rows.searchsorted(cell.table.rows[rule(cell)]) for cell in view)
            labels = connected(len(table), *links)
            gain = _gain(labels, residuals, table.groups)
            guess = Guess(gain, table, labels, residuals, measure=measure)
            if guess.is_promising():
                yield guess


def _agree_clearly(labels: Positions, residuals: Floats, given: Positions) -> bool:
    """Whether mates agree far more than they would if residuals had random signs."""
    count, total = mates(labels, residuals, given)
    squares = (residuals**2).sum(axis=1, keepdims=True)
    weight = 1 / np.maximum(count, 1)
    variance = 2 * (weight * squares * mates(labels, squares, given)[1]).sum()
    # With several classes, two residuals seldom point the same way.
    variance /= max(residuals.shape[1] - 1, 1) ** 0.5
    return bool((weight**0.5 * residuals * total).sum() > 5 * abs(variance) ** 0.5)


def _follow_time(labels: Positions, times: Column | None) -> bool:
    """Whether most rows lie in groups that are runs or short spells in time."""
    if times is None or times.n_values == 1:
        return False
    in_order = labels[np.argsort(times.rank, kind="stable")]
    if (in_order[1:] == in_order[:-1]).sum() > (len(labels) - labels.max()) / 2:
        return True
    by_group = pd.Series(times.rank).groupby(labels)
    sizes = by_group.size()
    length = by_group.quantile(0.75) - by_group.quantile(0.25)
    short = length <= np.maximum(2 * sizes / len(labels), 0.02)
    return bool(sizes[short & (sizes > 1)].sum() > 0.5 * sizes[sizes > 1].sum())
