"""The public function."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from cvlab.core.checks import is_number
from cvlab.core.data import Data
from cvlab.core.seeds import Seed
from cvlab.estimation.conformal.fits import fit_folds
from cvlab.estimation.conformal.folds import read_folds
from cvlab.estimation.conformal.quantile import Misses
from cvlab.estimation.regressors import check_regressor
from cvlab.estimation.task import Task
from cvlab.splitters.stream import splits_data

PREDICTIONS_AT_ONCE = 2**18


def prediction_intervals(
    model: Any,
    X: Any,
    y: Any,
    X_new: Any,
    cv: Any,
    *,
    groups: Any = None,
    level: float = 0.9,
    stopping: Any = None,
    random_state: Seed = None,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Give each new row a range for its target, from the misses on held-out rows.

    Parameters
    ----------
    model : estimator
        A regressor, pipeline or search. It is copied, never fitted itself.
    X, y
        The rows in hand, as in `evaluate`.
    X_new : array, sparse matrix, pandas or polars frame
        The rows to predict. Columns are matched by name.
    cv : splitter or iterable of (train, validation) positions
        One split gives split conformal intervals, folds give CV+, and leave-one-out
        gives jackknife+. Several splits must hold out each row exactly once.
    groups : array, Series or column name, optional
        The intervals are then for a row of a new group. ``cv`` must keep groups
        whole, and each group counts once, however many rows it has.
    level : float, default 0.9
        The share of new rows to cover, from 0.5 up. It takes at least
        ``level / (1 - level)`` held-out rows, or groups.
    stopping, random_state, n_jobs
        As in `evaluate`.

    Returns
    -------
    DataFrame
        ``low``, ``prediction`` and ``high``, with the index of ``X_new``. The
        prediction is the mean of the split models, each weighed by the rows or
        groups that it held out.

    Notes
    -----
    The level is an average over data sets and new rows, which must come from the
    same source as the old. Split conformal guarantees it. Jackknife+ and CV+ are
    usually at or above it, and guarantee about ``2 * level - 1``.

    Examples
    --------
    >>> from sklearn.dummy import DummyRegressor
    >>> from sklearn.model_selection import LeaveOneOut
    >>> X, y = [[0]] * 5, [11, 12, 13, 14, 15]
    >>> prediction_intervals(DummyRegressor(), X, y, [[0]], LeaveOneOut(), level=0.8)
        low  prediction  high
    0  10.0        13.0  16.0
    """
    if not is_number(level) or not 0.5 <= level < 1:
        raise ValueError(
            "level is the share of new rows to cover, such as 0.9. It must be at "
            f"least 0.5 and below 1; got {level!r}."
        )
    data = Data(X, y, groups=groups)
    data = cv.complete(data) if splits_data(cv) else data
    new = data.like(X_new, part="_new")
    check_regressor(model)
    task = Task(model, data, None, random_state, test=new, stopping=stopping)
    task = task.with_times_of(cv)
    folds = read_folds(task.stream(cv, warn=()), new, level)
    fits = fit_folds(task, folds, n_jobs)

    n_splits = len(folds.sizes)
    split = np.repeat(np.arange(n_splits), folds.sizes)
    distances = np.abs(data.target[folds.rows].astype(float) - fits.held_out)
    misses = Misses(distances, split, folds.weights, folds.weight_needed(level))
    shares = np.bincount(split, folds.weights) / folds.weights.sum()
    table = np.empty((new.n_rows, 3))
    step = max(1, PREDICTIONS_AT_ONCE // n_splits)
    for start in range(0, new.n_rows, step):
        rows = slice(start, start + step)
        predictions = fits.new(rows)
        table[rows, 0], table[rows, 2] = misses.ends(predictions)
        table[rows, 1] = predictions @ shares
    return pd.DataFrame(table, new.index, ["low", "prediction", "high"])
