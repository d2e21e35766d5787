"""The small models by which the checks measure what predicts the target."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.model_selection import GroupKFold

from cvlab.core.rows import Positions
from cvlab.diagnostics.leaks.labels import mates
from cvlab.diagnostics.leaks.table import TEXT, Floats, Table

FOLDS, TREES = 4, 20
MOST_LEVELS = 30


def bin_residuals(bins: Positions, outputs: Floats, given: Positions) -> Floats:
    """Return what is left by predicting each row by the others in its bin."""
    count, total = mates(bins, outputs, given)
    return outputs - total / np.maximum(count, 1)


def fold_residuals(
    model: Any, X: Any, y: Floats, labels: Positions, seed: int
) -> Floats:
    """Return what a model leaves, in folds that keep each label whole."""
    if labels.min() == labels.max():
        return y
    folds = GroupKFold(min(FOLDS, len(set(labels))), shuffle=True, random_state=seed)
    residuals = np.empty_like(y)
    for train, rest in folds.split(X, groups=labels):
        model.fit(X[train], y[train] if y.shape[1] > 1 else y[train, 0])
        residuals[rest] = y[rest] - model.predict(X[rest]).reshape(len(rest), -1)
    return residuals


def forest_errors(table: Table, labels: Positions, seed: int) -> Floats:
    """Return a forest's squared errors, in folds that keep each label whole."""
    if not table.columns:
        return table.outputs**2
    X = np.column_stack([column.rank for column in table.columns])
    forest = ExtraTreesRegressor(
        TREES, max_features=min(X.shape[1] // 2 + 1, 12), random_state=seed
    )
    return fold_residuals(forest, X, table.outputs, labels, seed) ** 2


def smooth_residuals(table: Table) -> Floats:
    """Return what is left by a model too stiff to remember any one group.

    It adds up a line for each number and a mean for each of a few categories.
    """
    residuals = table.outputs.copy()
    numbers = [c.standard for c in table.columns if c.kind != TEXT]
    if numbers:
        X = np.array(numbers).T
        X.clip(-3, 3, out=X)
        X -= X.mean(axis=0)
        gram = X.T @ X + (0.02 * len(X) + X.shape[1]) * np.eye(X.shape[1])
        residuals -= X @ np.linalg.solve(gram, X.T @ residuals)
    for column in table.columns:
        if column.kind == TEXT and column.n_values <= MOST_LEVELS:
            count, total = mates(column.codes, residuals, np.arange(len(table)))
            residuals -= (total + residuals) / (count + 1)
    return residuals
