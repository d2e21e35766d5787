"""The report's default model: a blend whose shares are learned inside each fit."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from cvlab.core.data import Data
from cvlab.core.meets import LATER_TIMES, NEW_ROWS
from cvlab.core.metrics import Array
from cvlab.core.rows import Split
from cvlab.reports.candidates import (
    LASSO,
    LINE_AND_TREES,
    MEAN,
    PENALTIES,
    TREES,
    Candidates,
    Viewer,
)
from cvlab.reports.shares import learn_shares
from cvlab.splitters.choice import choose_splitter
from cvlab.splitters.spans import Span
from cvlab.splitters.stream import SplitStream

INNER_SPLITS = 3


class _Blend(BaseEstimator):
    """Stacks linear models and trees, with shares that are positive and sum to one.

    The shares minimise the squared error on inner splits that follow ``meets``.
    ``labels`` and ``text`` name the columns that are no numbers. ``levels`` names a
    forecast's earlier targets, the latest first, and ``rules`` those to try as they
    are, the safest last.
    """

    def __init__(
        self,
        meets: Sequence[str] = (NEW_ROWS,),
        horizon: Span | None = None,
        labels: Sequence[str] = (),
        text: Sequence[str] = (),
        levels: Sequence[str] = (),
        rules: Sequence[str] = (),
    ) -> None:
        self.meets, self.horizon = meets, horizon
        self.labels, self.text, self.levels, self.rules = labels, text, levels, rules

    def fit(
        self,
        X: pd.DataFrame,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        times: Any = None,
        coordinates: Any = None,
    ) -> Any:
        """Learn the shares, then fit the candidates that have one on all the rows."""
        y, n_classes = self._target(np.asarray(y))
        weights = None
        if sample_weight is not None:
            weights = np.asarray(sample_weight) / np.mean(sample_weight)
        forecasts = LATER_TIMES in self.meets
        self.viewer_ = Viewer(X, self.labels, self.text, self.levels, forecasts)
        views = vars(self.viewer_).pop("training")
        names = [MEAN, *PENALTIES, TREES, *map(list(self.levels).index, self.rules)]
        names += [] if n_classes else [LASSO]
        if not n_classes and (forecasts or self.labels or self.text):
            names.append(LINE_AND_TREES)
        data = Data(X, y, groups=groups, times=times, coordinates=coordinates)
        splits = self._inner_splits(data, bool(n_classes))
        self.shares_ = learn_shares(names, views, y, weights, n_classes, splits)
        kept = list(self.shares_.index)
        self.candidates_ = Candidates(kept, views, y, weights, n_classes)
        return self

    def _target(self, y: Array) -> tuple[Array, int]:
        return y.astype(float), 0

    def _inner_splits(self, data: Data, classes: bool) -> list[Split]:
        """Return a few splits, or none if the rows are too few to split."""
        count = INNER_SPLITS + 2 * (LATER_TIMES in self.meets)
        try:
            cv = choose_splitter(
                self.meets, data, horizon=self.horizon, n_splits=count, classes=classes
            ).cv
            return list(islice(SplitStream(cv, data), count))[::-1][:INNER_SPLITS]
        except ValueError:
            return []

    def _blended(self, X: pd.DataFrame) -> Array:
        return self.candidates_.predict(self.viewer_(X)) @ self.shares_.to_numpy()


class BlendRegressor(RegressorMixin, _Blend):
    """The default model for a quantity."""

    def predict(self, X: pd.DataFrame) -> Array:
        """Return the blend of the candidates' predictions."""
        return self._blended(X)


class BlendClassifier(ClassifierMixin, _Blend):
    """The default model for classes."""

    def _target(self, y: Array) -> tuple[Array, int]:
        codes, self.classes_ = pd.factorize(y, sort=True)
        return codes, len(self.classes_)

    def predict_proba(self, X: pd.DataFrame) -> Array:
        """Return the blend of the candidates' probabilities, none of them zero."""
        return 0.995 * self._blended(X) + 0.005 * self.candidates_.mean

    def predict(self, X: pd.DataFrame) -> Array:
        """Return the likeliest class."""
        return self.classes_[self.predict_proba(X).argmax(axis=1)]
