"""Find columns that add up to the target, and those that hold a group's mean of it."""

from __future__ import annotations

from typing import Any

import numpy as np

from cvlab.core.rows import Positions
from cvlab.diagnostics.leaks.findings import SUMS, Notes
from cvlab.diagnostics.leaks.table import NUMBER, TEXT, Floats, Table

MOST_TERMS, LEAST_ROWS = 4, 12
# A few totals may have been corrected or mistyped.
FITTED, REFITS = 0.95, 4
ROUNDING = 1e-4


def find_sum(table: Table, notes: Notes) -> dict[Any, tuple[float, str]]:
    """Map each term of the sum, if there is one, to its harm and the evidence."""
    terms = [c for c in table.columns if c.kind == NUMBER and not table.is_declared(c)]
    if table.target.kind != NUMBER or len(terms) < 2:
        return {}
    if len(terms) > len(table) / 3:
        notes.skip("X has fewer than three rows for each column of numbers.", SUMS)
        return {}
    X, y = np.column_stack([c.standard for c in terms]), table.target.standard
    gaps = np.column_stack([np.isnan(c.values) for c in terms])

    def fits(chosen: list[int]) -> bool:
        complete = ~gaps[:, chosen].any(axis=1)
        return _fits_most_rows(X[:, chosen][complete], y[complete])

    usual = _usual_rows(X, y)
    weights = np.linalg.lstsq(X[usual] - X[usual].mean(axis=0), y[usual])[0]
    order = np.argsort(-np.abs(weights) * X[usual].std(axis=0))
    needed = order[: 3 * MOST_TERMS].tolist()
    # The gaps of columns that play no part may leave too few complete rows.
    while not fits(needed):
        if not gaps[:, needed].any():
            return {}
        needed.pop()
    for position in needed[::-1]:
        if fits(fewer := [other for other in needed if other != position]):
            needed = fewer
    if len(needed) > MOST_TERMS:
        return {}
    names = [terms[position].name for position in sorted(needed)]
    evidence = (
        f"The target is exactly a weighted sum of the columns {names}, in all or "
        "nearly all of the rows that have them."
    )
    return dict.fromkeys(names, (1.0, evidence))


def find_group_means(table: Table) -> dict[Any, tuple[float, str]]:
    """Map each column that is its group's mean or total of the target, likewise."""
    sizes = np.bincount(table.groups)
    if not LEAST_ROWS <= len(sizes) <= len(table) / 2:
        return {}
    y = table.outputs[:, 0] if table.target.kind == TEXT else table.target.standard
    totals = np.bincount(table.groups, y)
    # The sizes allow for the centring of y.
    forms = (totals / sizes)[:, None], np.c_[totals, sizes]
    first, found = np.unique(table.groups, return_index=True)[1], {}
    for column in table.columns:
        own = column.standard[first]
        is_fixed = np.array_equal(own[table.groups], column.standard)
        # Two or three values may fit by chance, and the sizes alone are no leak.
        if column.kind != NUMBER or column.n_values < MOST_TERMS or not is_fixed:
            continue
        if min(_left(X, own) for X in forms) < ROUNDING * _left(sizes[:, None], own):
            found[column.name] = (
                1.0,
                "It follows each group's mean or total of the target exactly, so it "
                "counts the row's own.",
            )
    return found


def _left(X: Any, y: Floats) -> float:
    """Return the variance that least squares leaves, or a trace if it leaves none."""
    X = np.c_[X, np.ones(len(y))]
    return float((y - X @ np.linalg.lstsq(X, y)[0]).var() + 1e-20)


def _usual_rows(X: Floats, y: Floats) -> Positions:
    """Leave out the few most extreme rows, any of which could bend a fit."""
    return _lowest(np.abs(np.c_[X, y]).max(axis=1))


def _lowest(values: Floats) -> Positions:
    return np.argsort(values)[: int(np.ceil(FITTED * len(values)))]


def _fits_most_rows(X: Floats, y: Floats) -> bool:
    if len(y) < max(LEAST_ROWS, 3 * X.shape[1]):
        return False
    rows, X = _usual_rows(X, y), np.c_[X, np.ones(len(y))]
    for _ in range(REFITS):
        errors = (y - X @ np.linalg.lstsq(X[rows], y[rows])[0]) ** 2
        rows = _lowest(errors)
    # A target that is nearly always the same would fit any columns.
    varied = np.count_nonzero(y[rows] != np.median(y[rows])) >= 2 * X.shape[1]
    return bool(varied and errors[rows].mean() < 1e-6 * y[rows].var())
