"""Simple rules that a model has to beat. Each reads one column, or none."""

from __future__ import annotations

import warnings
from contextlib import suppress
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from cvlab.core.metrics import Array, Metric
from cvlab.reports.candidates import thinned

MOST_ROWS, MOST_CLASSES, QUANTILES = 20_000, 30, 41


class Repeat(RegressorMixin, BaseEstimator):
    """Predicts the first of some columns that has a value, or else the mean."""

    def __init__(self, columns: list[str]) -> None:
        self.columns = columns

    def fit(self, X: pd.DataFrame, y: Any, sample_weight: Any = None) -> Repeat:
        """Learn the mean."""
        self.mean_ = np.average(y, weights=sample_weight)
        return self

    def predict(self, X: pd.DataFrame) -> Array:
        """Return the columns' values."""
        first, *others = (X[name] for name in self.columns)
        return reduce(pd.Series.fillna, [*others, self.mean_], first).to_numpy()


class _Constant(BaseEstimator):
    """Predicts the one value that scores best on the training rows."""

    def __init__(self, metric: Metric) -> None:
        self.metric = metric

    def _choose(self, values: Array, y: Array, weights: Any) -> Any:
        rows = thinned(np.arange(len(y)), MOST_ROWS)
        y, weights = y[rows], None if weights is None else np.asarray(weights)[rows]
        sign = -1 if self.metric.greater_is_better else 1
        losses = np.full(len(values), np.inf)
        for number in range(len(values)):
            # A metric may be undefined for a value, as a deviance is for 0.
            with warnings.catch_warnings(action="ignore"), suppress(ValueError):
                guesses = values[[number]].repeat(len(y))
                losses[number] = sign * self.metric(y, guesses, weights)
        self.value_ = values[[np.nan_to_num(losses, nan=np.inf).argmin()]]
        return self

    def predict(self, X: pd.DataFrame) -> Array:
        """Return that value for each row."""
        return self.value_.repeat(len(X))


class BestNumber(RegressorMixin, _Constant):
    """Predicts the mean or a quantile, whichever suits the metric."""

    def fit(self, X: pd.DataFrame, y: Any, sample_weight: Any = None) -> BestNumber:
        """Choose the number."""
        y = np.asarray(y, float)
        grid = np.quantile(y, np.r_[np.linspace(0, 1, QUANTILES), 0.01, 0.99])
        values = np.unique([*grid, np.average(y, weights=sample_weight)])
        return self._choose(values, y, sample_weight)


class BestClass(ClassifierMixin, _Constant):
    """Predicts the class that suits the metric, which may be a rare one.

    With a ``label``, it predicts that class whatever the training rows hold.
    """

    def __init__(self, metric: Metric, label: Any = None) -> None:
        self.metric, self.label = metric, label

    def fit(self, X: pd.DataFrame, y: Any, sample_weight: Any = None) -> BestClass:
        """Choose the class, and learn each one's share."""
        codes, self.classes_ = pd.factorize(np.asarray(y), sort=True)
        counts = np.bincount(codes, sample_weight)
        self.shares_ = counts / counts.sum()
        common = self.classes_[np.argsort(-counts, kind="stable")[:MOST_CLASSES]]
        if self.label is not None:
            common = np.array([self.label], common.dtype)
        return self._choose(common, np.asarray(y), sample_weight)

    def predict_proba(self, X: pd.DataFrame) -> Array:
        """Return the shares, which are the best constant probabilities."""
        return np.tile(self.shares_, (len(X), 1))


class _Lookup(BaseEstimator):
    """Averages the targets of the training rows that share a column's value."""

    def __init__(self, column: str) -> None:
        self.column = column

    @property
    def columns(self) -> list[str]:
        """The columns that it reads."""
        return [self.column]

    def _learn(self, X: pd.DataFrame, targets: Array, weights: Any, prior: int) -> Any:
        """Each value also gets ``prior`` rows' worth of the overall mean."""
        weights = np.ones(len(X)) if weights is None else weights / np.mean(weights)
        self.overall_ = np.average(targets, axis=0, weights=weights)
        cells = np.column_stack([targets * weights[:, None], weights])
        sums = pd.DataFrame(cells).groupby(self._keys(X)).sum()
        totals = sums.pop(sums.columns[-1]) + prior
        self.means_ = (sums + prior * self.overall_).div(totals, axis=0)
        return self

    def _look_up(self, X: pd.DataFrame) -> Array:
        found = self.means_.reindex(self._keys(X)).to_numpy()
        return np.where(np.isnan(found), self.overall_, found)

    def _keys(self, X: pd.DataFrame) -> Array:
        return X[self.column].to_numpy(float).round(1)


class MeanBy(RegressorMixin, _Lookup):
    """Predicts the mean of the training rows that share a column's value."""

    def fit(self, X: pd.DataFrame, y: Any, sample_weight: Any = None) -> MeanBy:
        """Learn each value's mean."""
        return self._learn(X, np.asarray(y, float)[:, None], sample_weight, 0)

    def predict(self, X: pd.DataFrame) -> Array:
        """Return the means."""
        return self._look_up(X)[:, 0]


class ClassBy(ClassifierMixin, _Lookup):
    """Predicts the classes of the training rows that share a column's value."""

    def fit(self, X: pd.DataFrame, y: Any, sample_weight: Any = None) -> ClassBy:
        """Learn each value's shares of the classes."""
        codes, self.classes_ = pd.factorize(np.asarray(y), sort=True)
        return self._learn(X, np.eye(len(self.classes_))[codes], sample_weight, 1)

    def predict_proba(self, X: pd.DataFrame) -> Array:
        """Return the shares."""
        return self._look_up(X)

    def predict(self, X: pd.DataFrame) -> Array:
        """Return the commonest class."""
        return self.classes_[self._look_up(X).argmax(axis=1)]
