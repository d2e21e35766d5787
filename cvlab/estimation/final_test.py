"""Read a final test set, and check it against the training rows."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from cvlab.core.data import Data
from cvlab.core.metrics import Array
from cvlab.core.rows import row_codes

FEWEST_ROWS = 10  # Fewer may all be in X by chance.


def read_test(data: Data, test: Any, weights: Any = None) -> Data | None:
    """Read ``test``, which is features, perhaps with a target and weights.

    If ``weights`` is a column of ``X``, the test set's weights are in its own.
    """
    if test is None:
        return None
    # A list holds either rows, or a whole table and what goes with it.
    depth = len(getattr(data.X, "shape", (0, 0)))
    is_listed = isinstance(test, list) and bool(test) and np.ndim(test[0]) == depth
    parts = test if isinstance(test, tuple) or is_listed else (test,)
    if not 1 <= len(parts) <= 3:
        raise ValueError(
            "test must be X_test, or (X_test, y_test), or that and weights."
        )
    X, y, own_weights = (*parts, None, None)[:3]
    if own_weights is None and y is not None and weights is not None:
        own_weights = _column_of_weights(data, weights)
        if own_weights is None:
            raise ValueError(
                "The rows have weights but the test set has none, so the two scores "
                "would measure different things. Pass test=(X_test, y_test, "
                "weights_test), with ones if its rows count alike."
            )
    found = data.like(X, y, weights=own_weights)
    _refuse_own_rows(data, found)
    return found


def _refuse_own_rows(data: Data, test: Data) -> None:
    """Refuse a scored test set that was cut from ``X`` and left in it.

    All of ``X`` is no such slip: it asks for the training error.
    """
    if test.y is None or not FEWEST_ROWS <= test.n_rows < data.n_rows:
        return
    is_sparse = sparse.issparse(data.X) or sparse.issparse(test.X)
    if is_sparse or not pd.Index(test.target).isin(data.target).all():
        return
    ours, theirs = row_codes(data.X, test.X)
    # Features with few values repeat by nature.
    if np.isin(theirs, ours).all() and len(pd.unique(ours)) > 0.9 * data.n_rows:
        raise ValueError(
            "Every row of the test set is also in X, so the refit would be scored on "
            "rows that trained it. Pass only the training rows as X and y."
        )


def _column_of_weights(data: Data, weights: Any) -> str | None:
    if isinstance(weights, str):
        return weights
    name = getattr(weights, "name", None)
    is_column = isinstance(name, str) and name in getattr(data.X, "columns", ())
    return name if is_column and np.array_equal(data.X[name], data.weights) else None


def check_test_labels(y: Array, classes: Array, may_be_new: bool) -> None:
    """Refuse test labels that are not written as the training classes are."""
    labels, known = set(y.tolist()), set(classes.tolist())
    if known.isdisjoint(labels):
        raise ValueError(
            f"y_test holds labels such as {y.item(0)!r}, and none is a class of "
            f"y, such as {classes.item(0)!r}. Write both in the same way."
        )
    if (unseen := labels - known) and len(labels) == len(known):
        raise ValueError(
            f"y has the classes {sorted(known)}, but y_test has {sorted(labels)}. "
            "Write both in the same way."
        )
    if unseen and not may_be_new:
        raise ValueError(f"The class {unseen.pop()!r} of y_test is not in y.")
