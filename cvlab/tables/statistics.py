"""The statistics that people put below a table, and whether a row holds one."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

Values = NDArray[Any]
SUM = r"(grand |sub[- ]?)?totals?|sum|(zwischen|gesamt)?(summe|ergebnis)|gesamt"
MEAN = r"mean|average|avg|mittelwert"
SD = r"s\.?d|std|st(d|andard)?\.? ?dev(iation)?"


def count(terms: Values, axis: int) -> Values:
    """Count the numbers along an axis."""
    return np.isfinite(terms).sum(axis)


def _standard_error(terms: Values, axis: int) -> Values:
    return np.nanstd(terms, axis, ddof=1) / np.sqrt(count(terms, axis))


STATISTICS: dict[str, list[Any]] = {
    SUM: [np.nansum],
    MEAN: [np.nanmean],
    SD: [np.nanstd, partial(np.nanstd, ddof=1)],
    r"sem?|st(d|andard)\.? err(or)?": [_standard_error],
    r"var(iance)?": [np.nanvar, partial(np.nanvar, ddof=1)],
    r"median": [np.nanmedian],
    r"min(imum)?": [np.nanmin],
    r"max(imum)?": [np.nanmax],
    r"count|n": [count],
}


def rounding_of(row: Values) -> Values:
    """Return half of the last digit that each number shows."""
    slack = np.zeros_like(row)
    for digits in range(9, -1, -1):
        slack[np.round(row, digits) == row] = 0.5 * 10.0**-digits
    return slack


def compare(word: str, row: Values, terms: Values) -> tuple[bool, int]:
    """Say whether most of a row is a statistic of the terms, and on what evidence."""
    if not terms.size:
        return False, 0
    telling = np.isfinite(row) & (row != 0)
    sizes = count(terms, -1)
    slack = rounding_of(row)
    most = np.where(slack == 0.5, 0.005, 0.05)
    slack = np.clip(slack, 1e-9 * np.abs(row), most * np.abs(row))
    if word == SUM:  # The terms may have been rounded, too.
        slack = np.maximum(slack, 1e-3 * np.abs(row))
        sizes = (np.nan_to_num(terms) != 0).sum(axis=-1)
    elif STATISTICS[word] != [count]:  # Any row has the mean of a constant column.
        telling = np.isfinite(row) & (
            (sizes == 1) | (np.nanmin(terms, -1) != row) | (np.nanmax(terms, -1) != row)
        )
    misses = [np.abs(find(terms, axis=-1) - row) for find in STATISTICS[word]]
    agree = telling & (np.min(misses, axis=0) <= slack)
    lead = 2 * agree.sum(axis=1) - telling.sum(axis=1)
    # A row of totals may give the mean of a price, so half of its cells will do.
    fits = agree.any(axis=1) & (lead >= (word != SUM))
    evidence = (agree * (sizes - 1)).sum(axis=1) * (fits | (word == SUM))
    return max(zip(fits.tolist(), evidence.tolist(), strict=True))
