"""Read the parameters of ``fit``, and refuse those that would spoil the score."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from cvlab.core.data import Data
from cvlab.core.rows import count_rows, row_codes
from cvlab.estimation.delivery import WEIGHTS

OFFSET = (
    "would shift the fit, but not the predictions that are scored. For an exposure, "
    "predict the rate and pass weights=exposure; otherwise take the offset off the "
    "target."
)
HEAD_START = (
    "is not refitted, so it may have seen the held-out rows. If it was trained on "
    "other rows, make its predictions a column of X."
)
REFUSED = {
    "init_score": OFFSET,
    "base_margin": OFFSET,
    "init_model": HEAD_START,
    "xgb_model": HEAD_START,
}
STOPPING_SETS = "eval_set", "eval_X", "X_val"


def read_params(data: Data, params: Any) -> tuple[Data, dict[str, Any], set[str]]:
    """Let groups or times in ``params`` replace the splitter's, for the model."""
    if not isinstance(params, Mapping | None):
        raise TypeError(f"params must be a dict of fit parameters; got {params!r}.")
    rest, own = {}, {}
    for key, value in (params or {}).items():
        name = key.rpartition("__")[2]
        if name in REFUSED and value is not None:
            raise ValueError(f"{key} {REFUSED[name]}")
        if name in STOPPING_SETS and _is_part_of(data.X, value):
            raise ValueError(
                f"{key} holds rows of X, so a model would stop on rows that score it, "
                "or that train it. Pass stopping=ShuffleSplit(1, test_size=0.1)."
            )
        if name not in ("groups", "times"):
            rest[key] = value
        elif name in own:
            raise ValueError(f"params gives {name} twice. One set serves every step.")
        else:
            own[name] = value
    return data.knowing(**own), rest, set(own)


def _is_part_of(X: Any, rows: Any) -> bool:
    """Whether these rows, or a table listed among them, are taken from ``X``."""
    if isinstance(rows, list | tuple):
        return any(_is_part_of(X, each) for each in rows)
    if np.ndim(rows) != 2 or sparse.issparse(X) or sparse.issparse(rows):
        return False
    ours, theirs = row_codes(X, rows)
    # Where rows are often alike, another table may well have them all.
    return bool(np.isin(theirs, ours).all() and len(pd.unique(ours)) > 0.9 * len(ours))


def has_an_entry_a_row(key: str, value: Any, n_rows: int) -> bool:
    """Whether a parameter is to be cut to the training rows."""
    is_weights = key.rpartition("__")[2] == WEIGHTS and np.ndim(value) == 1
    if is_weights or isinstance(value, pd.Series):
        return True
    shape = getattr(value, "shape", ())
    return (isinstance(value, list | tuple) or bool(shape)) and count_rows(
        value
    ) == n_rows
