"""Refuse new rows for which the held-out rows plainly cannot stand in."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse, stats

from cvlab.core.data import Data
from cvlab.core.metrics import Array
from cvlab.core.rows import Positions, Split, as_frame, row_codes
from cvlab.core.times import date_columns, read_times

INDEX = "its index"
FEWEST_LATER_ROWS = 10
MOST_COPIES, CHANCE = 0.1, 1e-4
USE_THE_LAST_PERIOD = (
    "Calibrate on the latest rows with one split, such as "
    "WalkForwardSplit(1, test_size=0.25), or GroupedWalkForwardSplit(1) for new groups."
)


def refuse_hindsight(data: Data, new: Data, one_split: Split | None) -> None:
    """Refuse to calibrate a forecast with models that have seen what came after."""
    past, future = _dates(data), _dates(new)
    later = []
    for where in (where for where in past if where in future):
        is_later = future[where].dropna() > past[where].max()
        # A column may be no clock, and a few dates of birth are later by chance.
        if is_later.sum() > (0 if where == INDEX else len(is_later) / 2):
            later.append(f"later dates than X in {where}")
    clocks = list(past.values())
    for name, numbers in _rising_numbers(data, new):
        later.append(f"only higher numbers than X in the column {name!r}, as if later")
        clocks.append(numbers)
    if one_split:
        train, held = one_split
        if any(clock[train].max() <= clock[held].min() for clock in clocks):
            return
    if later:
        raise ValueError(
            f"X_new has {later[0]}, but cv trains on rows that come after those that "
            f"it holds out. {USE_THE_LAST_PERIOD} If it plays no part, drop it."
        )


def _rising_numbers(data: Data, new: Data) -> Iterator[tuple[object, Array]]:
    """Yield each numeric column in which every new row lies beyond all the old ones."""
    if sparse.issparse(data.X) or sparse.issparse(new.X):
        return
    old, coming = (as_frame(each.X).select_dtypes("number") for each in (data, new))
    if not old.columns.equals(coming.columns):
        return
    for column in np.flatnonzero((coming.min() > old.max()).fillna(False)):
        numbers = old.iloc[:, column].to_numpy(float, na_value=np.nan)
        # By chance, a few rows may be the highest in a column that has no order.
        is_sure = new.n_rows >= FEWEST_LATER_ROWS or (np.diff(numbers) >= 0).all()
        # What does not vary within a group, such as its number, is no clock.
        by = np.zeros(data.n_rows) if data.groups is None else data.groups
        varies = pd.Series(numbers).groupby(by).nunique().max() > 1
        if is_sure and varies:
            yield old.columns.tolist()[column], numbers


def refuse_copies(data: Data, new: Data, held: Positions, sizes: Positions) -> None:
    """Refuse held-out rows that have a copy in training far more often than new ones.

    Rows that are alike by nature are as common among the new rows, and do no harm.
    """
    if (
        sparse.issparse(data.X)
        or len(pd.unique(data.target)) > (1 - MOST_COPIES / 2) * data.n_rows
    ):
        return
    old, coming = row_codes(data.X, new.X)
    fold = np.full(data.n_rows, -1)
    fold[held] = np.repeat(np.arange(len(sizes)), sizes)
    folds = pd.Series(fold).groupby([old, data.target]).transform("nunique")
    share, met = (folds.to_numpy()[held] > 1).mean(), np.isin(coming, old).sum()
    is_rarer = stats.binom.cdf(met, new.n_rows, share) < CHANCE
    if is_rarer and share - met / new.n_rows > MOST_COPIES:
        raise ValueError(
            f"{share:.0%} of the held-out rows have a copy among the training rows, "
            f"but {met / new.n_rows:.0%} of X_new, so the intervals would be too "
            "narrow. Drop the copies, or give each row and its copies one label in "
            "groups, with GroupKFold."
        )


def _dates(data: Data) -> dict[str, pd.DatetimeIndex]:
    """Return the dates in the index and in each column, in UTC."""
    table = as_frame(data.X) if hasattr(data.X, "columns") else pd.DataFrame()
    found = {f"the column {name!r}": table[name] for name in date_columns(table)}
    if isinstance(data.clock, pd.DatetimeIndex):
        found[INDEX] = data.clock
    return {where: _in_utc(pd.Series(dates)) for where, dates in found.items()}


def _in_utc(values: pd.Series) -> pd.DatetimeIndex:
    given = values.reset_index(drop=True).dropna()
    dates = read_times(given, "A date of X or X_new") if len(given) else []
    in_utc = pd.Series(pd.to_datetime(dates, utc=True), given.index)
    return pd.DatetimeIndex(in_utc.reindex(range(len(values))))
