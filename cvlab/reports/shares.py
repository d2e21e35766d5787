"""Learn each candidate's share of a blend from its misses on inner splits.

Shares that are not negative and minimise the held-out squared error are Breiman's
stacked regressions. The pull towards a simple rule in forecasts is our own.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from cvlab.core.metrics import Array
from cvlab.core.rows import Split
from cvlab.reports.candidates import MEAN, TREES, Candidates, Views, thinned

ENOUGH_VALIDATED, MOST_INNER_ROWS = 2000, 20_000
LEAST_SHARE = 0.04
BLOCKS_A_SPLIT, LUCKY_T = 4, 1.5


def learn_shares(
    names: list[Any],
    views: Views,
    y: Array,
    weights: Array | None,
    n_classes: int,
    splits: list[Split],
) -> pd.Series:
    """Return the shares of the candidates that earn one. They sum to 1."""
    blocks, validated = [], 0
    for split in splits:
        train, held = (thinned(side, MOST_INNER_ROWS) for side in split)
        own = None if weights is None else weights[train]
        if validated >= ENOUGH_VALIDATED or (own is not None and not own.any()):
            continue
        if np.isnan(views.anchor[train]).all():  # One time cannot teach a forecast.
            continue
        fitted = Candidates(
            names, views.take(train), y[train], own, n_classes, rough=True
        )
        truth = np.eye(n_classes)[y[held]] if n_classes else y[held]
        misses = fitted.predict(views.take(held)) - truth[..., None]
        if weights is not None:
            misses = (misses.T * np.sqrt(weights[held])).T
        for block in np.array_split(misses, min(BLOCKS_A_SPLIT, len(held))):
            flat = block.reshape(-1, len(names))
            blocks.append(flat.T @ flat)
        validated += len(held)
    if not np.any(blocks):
        # Trees cannot follow a level, so an untested forecast keeps to the last rule.
        rules = [name for name in names if isinstance(name, int)]
        return pd.Series(1.0, rules[-1:]) if rules else pd.Series(0.5, ["line", TREES])
    products = np.array(blocks)
    shares = _least_squares(products.sum(axis=0))
    if views.levels.size:
        is_simple = [name == MEAN or isinstance(name, int) for name in names]
        shares = _towards_a_rule(shares, products, np.array(is_simple))
    kept = pd.Series(shares, names)[shares >= LEAST_SHARE]
    return kept / kept.sum()


def _least_squares(products: Array) -> Array:
    # With the misses scaled to about 1, the last row fixes only the shares' sum.
    errors = products.diagonal()
    values, vectors = np.linalg.eigh(products / errors[errors > 0].min())
    root = np.sqrt(np.maximum(values, 1e-12))[:, None] * vectors.T
    ones = np.ones(len(products))
    shares = nnls(np.vstack([root, ones]), np.append(0 * ones, 1), maxiter=1000)[0]
    return shares / shares.sum()


def _towards_a_rule(shares: Array, products: Array, is_simple: Array) -> Array:
    """Keep the blend only as far as it beats the best rule steadily.

    Any stretch of a random walk seems to have a trend, which then fails to go on.
    """
    errors = products.diagonal(axis1=1, axis2=2)
    best = np.where(is_simple, errors.sum(axis=0), np.inf).argmin()
    gains = errors[:, best] - shares @ products @ shares
    luck = LUCKY_T**2 * gains.var() / max(len(gains) - 1, 1)
    kept = max(1 - luck / gains.mean() ** 2, 0) if gains.mean() > 0 else 0
    kept = min(kept / 0.7, 1)  # From a t of about 2.7, the blend is kept whole.
    return kept * shares + (1 - kept) * (np.arange(len(shares)) == best)
