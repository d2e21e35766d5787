"""The models that the default one blends, and the matrices that they are fitted on."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import ensemble
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso, LogisticRegression, Ridge

from cvlab.core.metrics import Array
from cvlab.reports.encoding import Encoder
from cvlab.reports.forest import Forest

PENALTIES = {"loose line": 0.05, "line": 2.0, "stiff line": 60.0}
MEAN, LASSO, TREES, LINE_AND_TREES = "mean", "lasso", "trees", "line and trees"
MOST_TERMS, MOST_DENSE_COLUMNS, TERMS_FOR_TREES = 20_000, 300, 40
ROWS_TO_BOOST, MOST_TREE_ROWS, MOST_BOOSTED_CLASSES = 600, 50_000, 4


@dataclass
class Views:
    """Some rows as each candidate sees them.

    ``levels`` holds a forecast's earlier targets, the latest first, or no columns.
    """

    line: Any
    trees: Array
    levels: Array

    def take(self, rows: Any) -> Views:
        """Return these rows."""
        return Views(*(getattr(self, part.name)[rows] for part in fields(self)))

    @property
    def anchor(self) -> Array:
        """What a line predicts the change from: the last value, or else zero."""
        return self.levels[:, 0] if self.levels.size else np.zeros(len(self.levels))


class Viewer:
    """Learns from the training rows' features how to make `Views`."""

    def __init__(
        self,
        X: pd.DataFrame,
        labels: Sequence[str],
        text: Sequence[str],
        levels: Sequence[str],
        extrapolates: bool,
    ) -> None:
        self.levels, self.extrapolates = list(levels), extrapolates
        changes = self._changes(X)
        self.encoder = Encoder(labels, text, MOST_TERMS).fit(changes)
        numbers, _, _, counts = blocks = self.encoder.blocks(changes)
        self.range = numbers.min(axis=0), numbers.max(axis=0)
        self.centre = numbers.mean(axis=0)
        self.spread = np.where(np.ptp(numbers, axis=0) > 0, numbers.std(axis=0), np.inf)
        rows = counts.getnnz(0)
        common = np.argsort(-rows, kind="stable")[:TERMS_FOR_TREES]
        self.common = common[rows[common] >= len(X) / TERMS_FOR_TREES]
        self.training = self._views(X, blocks)

    def __call__(self, X: pd.DataFrame) -> Views:
        """Return the views of any rows."""
        return self._views(X, self.encoder.blocks(self._changes(X)))

    def _changes(self, X: pd.DataFrame) -> pd.DataFrame:
        """Measure earlier targets from the latest, so that a trend does no harm."""
        if not self.levels:
            return X
        last, *others = self.levels
        return X.assign(**{name: (X[name] - X[last]).fillna(0) for name in others})

    def _views(self, X: pd.DataFrame, blocks: tuple[Any, ...]) -> Views:
        numbers, gaps, ranks, counts = blocks
        # One wild value would otherwise send a line's prediction far away.
        tame = numbers if self.extrapolates else np.clip(numbers, *self.range)
        dense = np.hstack([(tame - self.centre) / self.spread, gaps])
        if counts.shape[1] <= MOST_DENSE_COLUMNS:
            line = np.hstack([dense, counts.toarray()])
        else:
            line = sparse.hstack([sparse.csr_matrix(dense), counts], "csr")
        common = counts[:, self.common].toarray()
        trees = np.hstack([numbers - self.centre, gaps, ranks, common])
        return Views(line, trees, X[self.levels].to_numpy(float))


class Candidates:
    """Some of the candidates, fitted. A class target is codes below ``n_classes``.

    A name that is a number stands for repeating that column of the levels. ``rough``
    fits half as many trees, which is enough to judge them by.
    """

    def __init__(
        self,
        names: Sequence[Any],
        views: Views,
        y: Array,
        weights: Any,
        n_classes: int,
        rough: bool = False,
    ) -> None:
        self.names, self.n_classes = names, n_classes
        fit_trees = partial(_fit_trees, stride=2 if rough else 1)
        self.models: dict[Any, Any] = {}
        if n_classes:
            counts = np.bincount(y, weights, n_classes)
            self.mean = counts / counts.sum()
        else:
            self.mean = np.average(y, weights=weights)
        if np.ptp(y) == 0 or not views.line.shape[1]:
            return
        has_past = ~np.isnan(views.anchor)
        # A row with no past, such as a shop's first, is left to the trees.
        if TREES in names or (~has_past).sum() > 1:
            most = MOST_TREE_ROWS if TREES in names else MOST_TREE_ROWS // 10
            self.models[TREES] = fit_trees(views.trees, y, weights, n_classes, most)
        if not has_past.all():
            views, y = views.take(has_past), y[has_past]
            weights = None if weights is None else weights[has_past]
        if len(y) < 2 or (weights is not None and not weights.any()):
            return
        change = y if n_classes else y - views.anchor
        for name in *PENALTIES, LASSO:
            if name in names or (name == "line" and LINE_AND_TREES in names):
                self.models[name] = _line(name, views.line, change, weights, n_classes)
        if LINE_AND_TREES in names:
            rest = change - self.models["line"].predict(views.line)
            self.models[LINE_AND_TREES] = fit_trees(
                views.trees, rest, weights, 0, MOST_TREE_ROWS
            )

    def predict(self, views: Views) -> Array:
        """Return each one's predictions or probabilities, along the last axis."""
        mean = np.broadcast_to(self.mean, (len(views.trees), *np.shape(self.mean)))
        found: dict[Any, Array] = {MEAN: mean}
        for name, model in self.models.items():
            X = views.trees if name in (TREES, LINE_AND_TREES) else views.line
            if self.n_classes:
                found[name] = np.zeros(mean.shape)
                found[name][:, model.classes_] = model.predict_proba(X)
            else:
                base = found["line"] if name == LINE_AND_TREES else views.anchor
                found[name] = model.predict(X) + (0 if name == TREES else base)
        for number, level in enumerate(views.levels.T):
            found[number] = np.where(np.isnan(level), views.anchor, level)
        spare = found.get(TREES, mean)
        each = np.stack([found.get(name, spare) for name in self.names], axis=-1)
        return np.where(np.isnan(each), spare[..., None], each)


def _line(name: str, X: Any, y: Array, weights: Any, n_classes: int) -> Any:
    if name == LASSO:
        # A share of the largest correlation that a useless column reaches by chance.
        chance = np.sqrt(2 * np.log(X.shape[1] + 1) / len(y))
        model = Lasso(0.2 * chance * y.std() or 1, max_iter=200, tol=1e-3)
    elif n_classes:
        model, penalty = LogisticRegression(tol=1e-3), PENALTIES[name]
        has_alpha = "alpha" in model.get_params()  # From scikit-learn 1.10.
        model.set_params(**{"alpha": penalty} if has_alpha else {"C": 1 / penalty})
    else:
        model = Ridge(PENALTIES[name])
    with warnings.catch_warnings():
        # A fit that stops early is still a candidate, and is judged like the rest.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return model.fit(X, y, sample_weight=weights)


def thinned(rows: Array, most: int) -> Array:
    """Return at most so many of the rows, in their order."""
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def _fit_trees(
    X: Array, y: Array, weights: Any, n_classes: int, most: int, stride: int
) -> Any:
    """Fit on at most so many rows, unless a rare class of two cannot spare any."""
    is_scarce = n_classes == 2 and np.bincount(y).min() < most / 10
    rows = thinned(np.arange(len(y)), len(y) if is_scarce else most)
    X, weights = X[rows], None if weights is None else weights[rows]
    return _trees(X.shape, n_classes, stride).fit(X, y[rows], sample_weight=weights)


def _trees(shape: tuple[int, ...], n_classes: int, stride: int) -> Any:
    """Return boosted trees, or a forest where rows are few or classes many."""
    n_rows, n_columns = shape
    if n_rows >= ROWS_TO_BOOST and n_classes <= MOST_BOOSTED_CLASSES:
        kind = ensemble.HistGradientBoostingRegressor
        kind = ensemble.HistGradientBoostingClassifier if n_classes else kind
        return kind(
            max_iter=(100 if n_rows >= 10_000 else 50) // stride,
            max_leaf_nodes=int(np.clip(np.sqrt(n_rows) / 4, 8, 31)),
            max_bins=255 if n_rows >= 10_000 else 63,
            learning_rate=0.15 * stride,
            l2_regularization=1.0,
            early_stopping=False,
            random_state=0,
        )
    return Forest(
        (20 if n_rows < 100 else 30) // stride,
        bool(n_classes),
        max_features=min(n_columns, max(n_columns // 2, 4 if n_classes else 10), 30),
        # Each leaf stores a number for each class.
        min_samples_leaf=max(2, n_rows * n_classes // 500_000),
    )
