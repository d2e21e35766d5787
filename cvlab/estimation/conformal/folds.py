"""Read a splitter as one calibration set or as folds, or refuse it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import LeaveOneOut, PredefinedSplit

from cvlab.core.data import Data
from cvlab.core.metrics import Array
from cvlab.core.rows import Positions
from cvlab.estimation.conformal.exchange import (
    USE_THE_LAST_PERIOD,
    refuse_copies,
    refuse_hindsight,
)
from cvlab.splitters.stream import SplitStream, columns_used, is_splitter

ROUNDING = 1e-12
USE_FOLDS = (
    "Use KFold, GroupKFold, LeaveOneOut or LeaveOneGroupOut, or one split such as "
    "ShuffleSplit(1, test_size=0.25)."
)


@dataclass(frozen=True)
class Folds:
    """The rows that calibrate the intervals.

    Attributes
    ----------
    cv : splitter or list of splits
        Makes the same splits again.
    rows : positions
        The held-out rows, one split after another.
    sizes : positions
        How many of them each split has.
    weights : array
        Of each held-out row. Those of a group add up to 1.
    """

    cv: Any
    rows: Positions
    sizes: Positions
    weights: Array

    def weight_needed(self, level: float) -> float:
        """Return the weight of misses to cover, counting the new row as uncovered."""
        return level * (round(self.weights.sum()) + 1) * (1 - ROUNDING)


def read_folds(stream: SplitStream, new: Data, level: float) -> Folds:
    """Check all the splits before anything is fitted."""
    data, cv = stream.data, stream.cv
    if is_splitter(cv) and "coordinates" in columns_used(cv):
        raise ValueError(
            f"{type(cv).__name__} holds out places, whose rows do not count as "
            "separate evidence. Pass each row's region as groups, with GroupKFold."
        )
    group = np.arange(data.n_rows)
    if data.groups is not None:
        group = pd.factorize(data.groups)[0]
    if type(cv) is LeaveOneOut and group.max() + 1 == data.n_rows:
        rows, sizes = np.arange(data.n_rows), np.ones(data.n_rows, np.intp)
    else:
        cv, rows, sizes = _read_splits(stream, group)
    refuse_hindsight(data, new, cv[0] if len(sizes) == 1 else None)
    refuse_copies(data, new, rows, sizes)
    counts = np.bincount(group[rows])
    found, least = np.count_nonzero(counts), math.ceil(level / (1 - level) - 1e-6)
    if found < least:
        unit = "rows" if data.groups is None else "groups"
        raise ValueError(
            f"level={level} needs at least {least:,} held-out {unit}, but cv holds "
            f"out {found:,}. Lower the level, or hold out more {unit}."
        )
    return Folds(cv, rows, sizes, 1 / counts[group[rows]])


def _read_splits(
    stream: SplitStream, group: Positions
) -> tuple[Any, Positions, Positions]:
    n_rows, fold = stream.n_rows, np.full(stream.n_rows, -1)
    uses_all = True
    for number, (train, held) in enumerate(stream):
        is_held = np.zeros(n_rows, dtype=bool)
        is_held[group[held]] = True
        if is_held[group[train]].any():
            _refuse_leak(number, stream.data)
        if (fold[held] >= 0).any() or np.bincount(held).max() > 1:
            raise ValueError(
                f"Split {number} holds out a row that is already held out, so its "
                f"miss would count twice. {USE_FOLDS}"
            )
        fold[held] = number
        uses_all &= len(train) + len(held) == n_rows and np.bincount(train).max() == 1
    if number == 0:
        return [(train, held)], held, np.array([len(held)])
    if not uses_all or fold.min() < 0:
        raise ValueError(
            "With several splits, each row must be held out once and train all the "
            f"other splits. {USE_FOLDS} Is it a forecast? {USE_THE_LAST_PERIOD}"
        )
    return PredefinedSplit(fold), np.argsort(fold, kind="stable"), np.bincount(fold)


def _refuse_leak(number: int, data: Data) -> None:
    what, remedy = "a row", USE_FOLDS
    if data.groups is not None:
        what = "a group"
        remedy = "Use GroupKFold, LeaveOneGroupOut or GroupShuffleSplit(1)."
    raise ValueError(
        f"Split {number} has {what} on both sides, so the intervals would be too "
        f"narrow for a new one. {remedy}"
    )
