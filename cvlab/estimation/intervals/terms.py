"""Write a score as a sum with one term for each row, whose spread gives its error."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from cvlab.core.metrics import PROBABILITIES, Array, MeanLoss, Metric
from cvlab.core.named_metrics import NAMED
from cvlab.core.rows import Positions
from cvlab.estimation.held_out import HeldOut
from cvlab.estimation.scorer import Scorer

LOSS, RATE, R2, AUC = "loss", "rate", "r2", "auc"


@dataclass(frozen=True)
class Terms:
    """A loss, and how far each row moved it. R² and AUC are taken from 1.

    Attributes
    ----------
    loss : float
    moves : ndarray
        Each row's pull on the loss. They add up to 0.
    shares : ndarray
        Each row's share of the weight. They add up to 1.
    split_moves : ndarray
        Each split's pull on the loss.
    wobble : float
        The variance that refitting adds to the loss of rows validated again and
        again, or infinity if few were.
    """

    loss: float
    moves: Array
    shares: Array
    split_moves: Array
    wobble: float

    def __sub__(self, other: Terms) -> Terms:
        return Terms(
            self.loss - other.loss,
            self.moves - other.moves,
            self.shares,
            self.split_moves - other.split_moves,
            self.wobble + other.wobble,
        )


def family_of(metric: Metric) -> str | None:
    """Say which kind of sum a metric is, or None if we know of none."""
    if metric.function is NAMED["error"].function:
        return RATE
    if isinstance(metric, MeanLoss):
        return LOSS
    return next((k for k in (R2, AUC) if metric.function is NAMED[k].function), None)


class Tally:
    """Running totals for each row, over all the splits that validate it."""

    def __init__(self, scorer: Scorer) -> None:
        self.scorer, self.family = scorer, family_of(scorer.metric)
        self.totals, self.squares, self.weights, self.visits = np.zeros(
            (4, len(scorer.y))
        )
        self.by_split: list[Array] = []
        self.cost_of_a_miss = 0.0
        n_classes = len(np.asarray(scorer.classes)) if self.family == AUC else 0
        self.class_totals = np.zeros(1 if n_classes == 2 else n_classes)
        self.class_shares = np.zeros((len(self.class_totals), len(scorer.y)))

    def add(self, batch: HeldOut) -> None:
        """Count some more splits."""
        scorer, rows = self.scorer, batch.rows
        response = batch.responses[scorer.metric.needs]
        weights = np.ones(len(rows)) if scorer.weights is None else scorer.weights[rows]
        if self.family == AUC:
            cuts = np.cumsum(batch.sizes)[:-1]
            parts = (np.split(each, cuts) for each in (rows, response, weights))
            for split in zip(*parts, strict=True):
                self._add_ranks(*split)
        elif self.family:
            losses = (
                NAMED["mse"].function(scorer.y[rows], response)
                if self.family == R2
                else scorer.losses(batch.responses, rows)
            )
            self._count(rows, losses, weights, np.cumsum(batch.sizes) - batch.sizes)
            np.add.at(self.squares, rows, weights * losses**2)
            np.add.at(self.visits, rows, 1.0)
            if scorer.metric.needs == PROBABILITIES:
                some = response[:: len(rows) // 1000 + 1]
                losses = scorer.metric.function(some.argsort(axis=1)[:, -2], some)
                self.cost_of_a_miss = float(np.median(losses))

    def mean_terms(self) -> Terms:
        """Return the terms of the mean of what was counted: for R², squared errors."""
        label = self.scorer.metric.label
        if not (weight := self.weights.sum()):
            raise ValueError(
                f"{label} is undefined on every split. Use larger or stratified folds."
            )
        totals, shares = self.totals / weight, self.weights / weight
        if not np.isfinite(loss := float(totals.sum())):
            raise ValueError(f"{label} is not finite. Look at the predictions.")
        split_totals, split_shares = np.hstack(self.by_split) / weight
        split_moves = split_totals - loss * split_shares
        return Terms(loss, totals - loss * shares, shares, split_moves, self._wobble())

    def terms(self, parts: Positions | None = None) -> Terms:
        """Return the metric's terms. R² can take its mean within ``parts`` of rows."""
        mean, weight = self.mean_terms(), self.weights.sum()
        y, totals, shares = self.scorer.y, self.totals / weight, mean.shares
        if self.family == AUC:
            # Each class's AUC has a mean of its own, and a pair has two rows.
            means = self.class_totals / self.class_shares.sum(axis=1)
            moves = 2 * (totals - means @ self.class_shares / weight)
            return replace(mean, moves=moves)
        if self.family != R2:
            return mean
        if np.ptp(y[counted := shares > 0].astype(float)) == 0:
            label = self.scorer.metric.label
            raise ValueError(f"{label} is undefined, since y never varies.")
        gaps = y - shares @ y
        if parts is not None:
            own, seen = shares[counted], gaps[counted]
            seen -= (np.bincount(parts, own * seen) / np.bincount(parts, own))[parts]
            if own @ seen**2 > 1e-9 * (shares @ gaps**2):
                gaps[counted] = seen
        spread = shares * gaps**2
        loss = mean.loss / (whole := spread.sum())
        moves = (totals - loss * spread) / whole
        return Terms(
            loss, moves, shares, mean.split_moves / whole, mean.wobble / whole**2
        )

    def finish(self, loss: float) -> float:
        """Turn a loss back into the metric."""
        metric = self.scorer.metric
        return float(metric.finish(loss) if isinstance(metric, MeanLoss) else 1 - loss)

    def _count(
        self, rows: Positions, losses: Array, weights: Array, starts: Any
    ) -> None:
        np.add.at(self.totals, rows, weighted := losses * weights)
        np.add.at(self.weights, rows, weights)
        self.by_split.append(np.add.reduceat([weighted, weights], starts, axis=1))

    def _wobble(self) -> float:
        again = (self.visits > 1) & (self.weights > 0)
        if (weights := self.weights[again]).sum() < self.weights.sum() / 2:
            return np.inf
        within = self.squares[again] * weights - self.totals[again] ** 2
        unbiased = within.clip(0) / (1 - 1 / self.visits[again])
        return float(unbiased.sum() / weights.sum() / self.weights.sum())

    def _add_ranks(self, rows: Positions, scores: Array, weights: Array) -> None:
        """Count the share of its pairs that each row loses, as DeLong's method does."""
        y, classes = self.scorer.y[rows], np.asarray(self.scorer.classes)
        if len(pd.unique(y[weights > 0])) < len(classes):
            return
        columns, parts = np.atleast_2d(scores.T), []
        for k, score in enumerate(columns):
            ranks = np.unique(score, return_inverse=True)[1]
            own = y == classes[k - len(columns)]
            share = weights / np.where(own, weights @ own, weights @ ~own)
            ones, zeros = (np.bincount(ranks, share * side) for side in (own, ~own))
            below = [(np.cumsum(side) - side / 2)[ranks] for side in (ones, zeros)]
            lost = np.where(own, 1 - below[1], below[0]).round(12)
            parts.append((rows, lost, share))
            self.class_totals[k] += lost @ share
            np.add.at(self.class_shares[k], rows, share)
        every_row, lost, shares = map(np.concatenate, zip(*parts, strict=True))
        self._count(every_row, lost, shares, [0])
