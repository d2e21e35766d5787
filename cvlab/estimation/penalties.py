"""Score every ridge penalty of a search from one decomposition for each split."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.linalg import lapack
from sklearn.utils import assert_all_finite

from cvlab.core.metrics import Array
from cvlab.core.rows import Split
from cvlab.estimation.linear import LinearPath
from cvlab.estimation.normal_equations import LinearModel, NormalEquations

# Each turns a split's RMSE or MAE, and its target's variance, into its score.
SCORINGS = {
    None: lambda miss, variance: 1 - miss**2 / variance,
    "r2": lambda miss, variance: 1 - miss**2 / variance,
    "neg_mean_squared_error": lambda miss, variance: -(miss**2),
    "neg_root_mean_squared_error": lambda miss, variance: -miss,
    "neg_mean_absolute_error": lambda miss, variance: -miss,
}
# Past this multiple of a system's safe margins, its rounding cannot be bounded.
MOST_STRAIN = 1e3


@dataclass(frozen=True)
class Penalties:
    """The candidates of a search that tunes only the penalty of a plain ridge."""

    model: LinearModel
    alphas: Array
    scoring: str | None

    def path(self, X: Array, y: Array) -> LinearPath | None:
        """Sum up a table, or return None if a refit would solve a smaller system."""
        if X.shape[1] > 2 * len(X):
            return None
        with np.errstate(all="ignore"):
            path = LinearPath(replace(self.model, alpha=self.alphas.min()), X, y)
        return path if np.isfinite(path.gram).all() else None

    def bounds(self, path: LinearPath, splits: Sequence[Split]) -> Array | None:
        """Bound each candidate's summed score, or return None if unable.

        Whichever way a refit rounds, its sum lies between the result's two rows.
        """
        total = np.zeros((2, len(self.alphas)))
        for block in path.blocks([path.shorten(split, False) for split in splits]):
            if (bounds := self._bounds(path.equations, *block)) is None:
                return None
            total += bounds.sum(axis=1)
        return total

    def _bounds(
        self, equations: NormalEquations, held_out: Array, grams: Array, summed: Array
    ) -> Array | None:
        count = grams[:, -2, -2, None]
        _, unit, margins, spread = equations.penalise(grams, summed)
        try:
            roots = np.linalg.cholesky(grams[:, :-1, :-1])
        except np.linalg.LinAlgError:
            return None
        # These axes make the least penalised system the identity, and the penalty
        # diagonal. Unlike the system's own, they do not suffer from unlike units.
        whiten = np.array([lapack.dtrtri(root, lower=True)[0] for root in roots])
        pull, turn = np.linalg.eigh(
            (whiten[..., :-1] * unit[:, None]) @ whiten[..., :-1].mT
        )
        axes, more = whiten.mT @ turn, self.alphas - equations.model.alpha
        shrink = 1 / (1 + np.maximum(pull, 0)[..., None] * more)
        fits = axes @ (shrink * (grams[:, -1:, :-1] @ axes).mT)
        strain = (margins[:, None] @ axes**2 @ shrink)[:, 0]
        strain *= 1 + self.model.standardise * more / count
        if not (spread.min() >= 0 and (unit > 0).all() and strain.max() < MOST_STRAIN):
            return None
        is_row, y = held_out[..., -2], held_out[..., -1]
        n_rows = is_row.sum(axis=1, keepdims=True)
        minus_y = np.full((len(fits), 1, len(more)), -1.0)
        residuals = held_out @ np.concatenate([fits, minus_y], axis=1)
        if self.scoring == "neg_mean_absolute_error":
            misses = abs(residuals).sum(axis=1) / n_rows
        else:
            misses = np.sqrt(np.einsum("sij,sij->sj", residuals, residuals) / n_rows)
        centred = y - is_row * (y.sum(axis=1, keepdims=True) / n_rows)
        variances = np.vecdot(centred, centred)[:, None] / n_rows
        size = np.sqrt(summed[:, -1:] / count)
        if self.scoring in (None, "r2") and not (variances > 1e-6 * size**2).all():
            return None
        rounding = 1e-10 * np.sqrt(strain) + 1e-9 * strain + 1e-15 * pull[:, -1:] * more
        doubt = rounding * (size + misses) + 1e-14 * abs(equations.centre[-1])
        ends = np.array([misses + doubt, np.maximum(misses - doubt, 0)])
        return SCORINGS[self.scoring](ends, variances)

    def fit(self, path: LinearPath, candidate: int) -> LinearFit | None:
        """Fit one candidate on all the rows, or return None if that is unsafe."""
        equations = copy.copy(path.equations)
        equations.model = replace(self.model, alpha=self.alphas[candidate])
        (weights,), (safe,) = equations.solve(path.whole(equations))
        return LinearFit(equations, weights) if safe else None


@dataclass
class LinearFit:
    """Predicts as the fitted ridge would."""

    equations: NormalEquations
    weights: Array

    def predict(self, X: Any) -> Array:
        """Predict rows whose columns are those that it was fitted on."""
        with np.errstate(invalid="ignore"):
            found = self.equations.predict(
                X := np.asarray(X, dtype=float), self.weights
            )
        if not np.isfinite(found).all():  # As it must be, if a cell is not finite.
            assert_all_finite(X, input_name="X")
        return found
