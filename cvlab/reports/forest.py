"""scikit-learn's extra trees, for features of any size."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from cvlab.core.metrics import Array


class Forest:
    """A seeded forest whose features are clipped to fit its 32-bit floats."""

    def __init__(self, n_trees: int, classes: bool, **settings: Any) -> None:
        kind = ExtraTreesClassifier if classes else ExtraTreesRegressor
        self.forest = kind(n_trees, random_state=0, **settings)

    @property
    def classes_(self) -> Array:
        """The classes that it was fitted on."""
        return self.forest.classes_

    def fit(self, X: Array, y: Array, sample_weight: Any = None) -> Forest:
        """Fit each tree on all the rows."""
        self.forest.fit(_single(X), y, sample_weight)
        return self

    def predict(self, X: Array) -> Array:
        """Return the mean prediction of a quantity."""
        return self.forest.predict(_single(X))

    def predict_proba(self, X: Array) -> Array:
        """Return the mean probabilities of the classes."""
        return self.forest.predict_proba(_single(X))


def _single(X: Array) -> Array:
    most = np.finfo(np.float32).max / 2
    return X.clip(-most, most).astype(np.float32)
