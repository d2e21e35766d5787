"""Cross-validate least squares and ridge from one Gram matrix, without refitting."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from cvlab.core.metrics import Array
from cvlab.core.rows import Positions, Split
from cvlab.estimation.grams import gram_of, write_grams
from cvlab.estimation.normal_equations import (
    LinearModel,
    NormalEquations,
    Systems,
    Yardstick,
    can_spare,
    linear_model,
)
from cvlab.estimation.plain import as_numbers, is_exact

NUMBERS_PER_BATCH = 2**23
NUMBERS_IN_CACHE = 2**18

ShortSplit = tuple[Positions | None, Positions]


class LinearPath:
    """A table for `NormalEquations`, its Gram matrix, and the fit on all its rows."""

    X_test: Array | None = None

    def __init__(self, model: LinearModel, X: Array, y: Array) -> None:
        self.equations = equations = NormalEquations(model, X, y)
        self.n_rows = len(X)
        self.table = np.empty((len(X) + 1, equations.p + 2))
        equations.fill(self.table[:-1], [X], y)
        self.table[-1] = 0  # Pads validation sets to one length.
        self.gram = gram_of(self.table)
        self.batch_size = max(1, NUMBERS_PER_BATCH // self.table.size)

    @cached_property
    def weights(self) -> Array | None:
        """The fit on all rows, or None if that is unsafe."""
        (weights,), (safe,) = self.equations.solve(self._whole)
        return weights if safe else None

    def whole(self, equations: NormalEquations) -> Systems:
        """Return the system of all the rows, under the penalty of these equations."""
        return equations.penalise(self.gram[None].copy(), self.gram.diagonal()[None])

    @cached_property
    def _whole(self) -> Systems:
        return self.whole(self.equations)

    @cached_property
    def _yardstick(self) -> Yardstick:
        return Yardstick(self._whole.grams[0])

    def shorten(self, split: Split, disjoint: bool) -> ShortSplit:
        """Drop the training rows of a split that trains on all that it leaves in.

        ``disjoint`` promises that no split of ``n_rows`` positions lists a row twice.
        """
        train, validation = split
        if len(train) + len(validation) != self.n_rows:
            return split
        if not disjoint:
            seen = np.zeros(self.n_rows, dtype=bool)
            seen[train] = seen[validation] = True
            disjoint = bool(seen.all())
        return (None, validation) if disjoint else split

    def blocks(
        self, splits: Sequence[ShortSplit]
    ) -> Iterator[tuple[Array, Array, Array]]:
        """Yield, for a few splits at a time, all that `NormalEquations` needs.

        That is their validation rows, padded with zeros to one length, their training
        rows' Gram matrices, and the squares that went into those. Each block
        overwrites the last, since fresh memory would have to fault in.
        """
        longest, width = max(len(rows) for _, rows in splits), len(self.gram)
        step = min(len(splits), NUMBERS_IN_CACHE // ((longest + width) * width) + 1)
        memory = np.empty((step * (longest + width), width))
        all_held_out = memory[: step * longest].reshape(step, longest, width)
        # LAPACK reads a matrix by columns.
        all_grams = memory[step * longest :].reshape(step, width, width).mT
        all_grams[:] = 0
        for first in range(0, len(splits), step):
            some = splits[first : first + step]
            held_out, grams = all_held_out[: len(some)], all_grams[: len(some)]
            rows = _padded([rows for _, rows in some], longest, self.n_rows)
            self.table.take(rows, axis=0, out=held_out, mode="clip")
            direct = [i for i, (train, _) in enumerate(some) if train is not None]
            if len(direct) < len(some):
                write_grams(held_out, grams)
                np.subtract(self.gram, grams, out=grams)
            summed = self.gram.diagonal()[None].repeat(len(some), axis=0)
            for number in direct:
                training = self.table.take(np.asarray(some[number][0]), axis=0)
                grams[number] = gram_of(training)
                summed[number] = grams[number].diagonal()
            yield held_out, grams, summed

    def predict(
        self, splits: Sequence[ShortSplit], sizes: Positions
    ) -> tuple[Array, Array, Array]:
        """Return the held-out predictions, each split's weights, and which are safe.

        ``sizes`` counts each split's validation rows.
        """
        found = []
        for held_out, grams, summed in self.blocks(splits):
            systems = self.equations.penalise(grams, summed)
            weights, safe = self.equations.solve(systems, self._yardstick)
            found.append(((held_out @ weights[..., None])[..., 0], weights, safe))
        padded, weights, safe = map(np.concatenate, zip(*found, strict=True))
        if sizes.min() < padded.shape[1]:
            padded = padded[np.arange(padded.shape[1]) < sizes[:, None]]
        return padded.ravel(), weights, safe

    def predict_test(self, weights: Array | None = None) -> Array:
        """Predict the test set from all rows, or sum these weights' predictions."""
        total = self.weights if weights is None else weights.sum(axis=0)
        assert self.X_test is not None and total is not None
        return self.equations.predict(self.X_test, total)

    def leave_one_out(self) -> tuple[Array, Array] | None:
        """Return each row's prediction from the others, and the fit without row 0.

        The answer is None if that is unsafe.
        """
        if (found := self._left_out()) is None:
            return None
        predictions = self.table[:-1, -1] + self.equations.centre[-1] - found[1]
        return predictions, self._without(found[0][:1], found[1][:1])[0]

    def leave_one_out_weights(self) -> Array | None:
        """Return the fit without each row, or None if that is unsafe."""
        return None if (found := self._left_out()) is None else self._without(*found)

    def _without(self, whitened: Array, misses: Array) -> Array:
        weights = np.asarray(self.weights)[None].repeat(len(misses), axis=0)
        weights[:, :-1] -= (whitened * misses[:, None]) @ self._yardstick.whiten.T
        return weights

    def _left_out(self) -> tuple[Array, Array] | None:
        """Return the whitened rows, and by how much the others miss each of them."""
        equations, table = self.equations, self.table[:-1]
        if equations.model.standardise and equations.model.alpha:
            return None  # The penalty then changes with every row left out.
        whitened = table[:, :-1] @ self._yardstick.whiten
        kept = 1 - np.square(whitened) @ np.ones(len(self.gram) - 1)
        # Dropping a row shrinks the system by no more than this share.
        (gram,), _, (margins,), (spread,) = self._whole
        least, y = kept.min(), table[:, -1].copy()
        if not (least > 0 and can_spare(least * gram[:-1, :-1], margins)):
            return None
        # Nor may one row hold nearly all of the target's spread.
        if abs(y - gram[-1, -2] / len(y)).max() ** 2 > spread * (1 - 1 / len(y)):
            return None
        return whitened, (y + equations.centre[-1] - table @ self.weights) / kept


def _padded(runs: list[Positions], length: int, filler: int) -> Positions:
    rows = np.concatenate(runs)
    if len(rows) == len(runs) * length:
        return rows.reshape(-1, length)
    padded = np.full((len(runs), length), filler)
    padded[np.arange(length) < np.array(list(map(len, runs)))[:, None]] = rows
    return padded


def linear_path(model: Any, y: Array, *tables: Any) -> LinearPath | None:
    """Return the fast path, given ``X`` and perhaps ``X_test``, or None to refit."""
    linear = linear_model(model)
    arrays = as_numbers(*tables) if linear and is_exact(y.dtype) else None
    if linear is None or arrays is None or arrays[0].shape[1] >= len(y) - 1:
        return None
    X, *tests = arrays
    if not all(np.isfinite(test).all() for test in tests):
        return None
    with np.errstate(all="ignore"):
        path = LinearPath(linear, X, y)
        path.X_test = tests[0] if tests else None
        return None if path.weights is None else path
