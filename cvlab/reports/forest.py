"""scikit-learn's extra trees, without the overhead that dominates on a few rows."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.tree import ExtraTreeClassifier, ExtraTreeRegressor

from cvlab.core.metrics import Array


class Forest:
    """The mean of some trees. It equals scikit-learn's forest with the seed 0."""

    def __init__(self, n_trees: int, classes: bool, **settings: Any) -> None:
        kind = ExtraTreeClassifier if classes else ExtraTreeRegressor
        seeds = np.random.RandomState(0).randint(2**31 - 1, size=n_trees)
        self.trees = [kind(random_state=seed, **settings) for seed in seeds]

    @property
    def classes_(self) -> Array:
        """The classes that it was fitted on."""
        return self.trees[0].classes_

    def fit(self, X: Array, y: Array, sample_weight: Any = None) -> Forest:
        """Fit each tree on all the rows, which have no gaps."""
        X = _single(X)
        with config_context(skip_parameter_validation=True):
            for tree in self.trees:
                tree.fit(X, y, sample_weight, check_input=False)
        return self

    def predict(self, X: Array) -> Array:
        """Return the mean prediction of a quantity."""
        return self._mean("predict", _single(X))

    def predict_proba(self, X: Array) -> Array:
        """Return the mean probabilities of the classes."""
        return self._mean("predict_proba", _single(X))

    def _mean(self, method: str, X: Array) -> Any:
        each = (getattr(tree, method)(X, check_input=False) for tree in self.trees)
        return sum(each) / len(self.trees)


def _single(X: Array) -> Array:
    most = np.finfo(np.float32).max / 2
    return X.clip(-most, most).astype(np.float32)
