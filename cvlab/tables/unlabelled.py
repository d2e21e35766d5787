"""Find a row of totals or means by its numbers alone, whatever its label says."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .statistics import SUM, Values, compare, rounding_of
from .summaries import CHANCE

LAST_ROWS, MOST_COLUMNS, FEWEST_ROWS = 5, 30, 5
# How often a row of data may lie as near to the means as one that is doubted.
MEAN_BY_CHANCE = 2e-4


def find_unlabelled(table: pd.DataFrame) -> range:
    """Return a first row that sums up the others, or the last rows from such a one."""
    numeric = np.flatnonzero([dtype.kind in "iuf" for dtype in table.dtypes])
    columns = [table.iloc[:, i].to_numpy() for i in numeric[-MOST_COLUMNS:]]
    if not columns:
        return range(0)
    totals, counts = np.array([_sum_and_count(column) for column in columns]).T
    first, n_rows, found = _row(columns, 0), len(table), range(0)
    if _is_total(first, [c[1:] for c in columns], totals - first):
        found = range(1)
    for at in range(n_rows - 1, max(n_rows - LAST_ROWS, 2) - 1, -1):
        row, above = _row(columns, at), [c[:at] for c in columns]
        totals, counts = totals - np.nan_to_num(row), counts - np.isfinite(row)
        means = totals / np.where(counts < FEWEST_ROWS, np.nan, counts)
        if _is_total(row, above, totals) or _is_mean(row, columns, means):
            found = range(at, n_rows)
    return found


def _sum_and_count(column: Values) -> tuple[float, int]:
    known = np.isfinite(column)
    if not known.all():
        column = column.compress(known)
    return column.sum(dtype=float), len(column)


def _row(columns: list[Values], at: int) -> Values:
    row = np.array([column[at] for column in columns], float)
    return np.where(np.isinf(row), np.nan, row)


def _is_total(row: Values, others: list[Values], totals: Values) -> bool:
    near = np.isclose(row, totals, rtol=0.05, atol=0) & (totals != 0)
    if not near.any() or len(others[0]) < 2:
        return False
    terms = np.array(others, float)
    # In a series that doubles, as doses do, each value is the sum of those before it.
    largest = np.sort(np.nan_to_num(terms[near]) / row[near, None])[:, -2:]
    if np.allclose(largest, [0.25, 0.5], rtol=0.05):
        return False
    fits, evidence = compare(SUM, row[None], terms[None])
    return fits and evidence > CHANCE


def _is_mean(row: Values, columns: list[Values], means: Values) -> bool:
    """Say whether each cell is a mean, to more digits than chance would explain."""
    shown = np.isfinite(row + means)
    row, slack = row[shown], rounding_of(row[shown]) + 1e-9 * np.abs(row[shown])
    if not shown.any() or (np.abs(row - means[shown]) > slack).any():
        return False
    distances = np.abs(np.array(columns)[shown] - row[:, None])
    # A mean that other rows hold too, as filled gaps do, is a value of the data.
    is_new = (distances == 0).sum(axis=1) == 1
    spreads = np.nanmedian(distances[is_new], axis=1) if is_new.any() else 1
    return bool(np.minimum(slack[is_new] / (2 * spreads), 1).prod() < MEAN_BY_CHANCE)
