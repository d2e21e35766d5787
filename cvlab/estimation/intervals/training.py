"""How much a model's error depends on its training rows. The constants are ours."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from cvlab.core.metrics import PROBABILITIES, MeanLoss, Metric
from cvlab.core.named_metrics import NAMED
from cvlab.estimation.held_out import HeldOut
from cvlab.estimation.intervals.design import Design
from cvlab.estimation.scorer import Scorer

LEAST_INFLATION, PER_MEMORY, FOR_FEW_UNITS = 1.2, 0.6, 8
LEAST_LEARNING, MORE_LEARNING, MOST_LEARNING, PER_CROWDING = 0.07, 10, 0.75, 2.5
SLIGHT_CROWDING, WIDE_CROWDING, MOST_CROWDING = 1 / 8, 1 / 3, 2 / 3
LEAST_PAIRED, MOST_ROWS = 0.3, 100_000


@dataclass(frozen=True)
class Training:
    """What the splits and their models show of the training rows' part.

    Attributes
    ----------
    shortfall : float
        Log of all the rows over the rows that a split trains on.
    crowding : float
        Features for each training row, or the reverse where features outnumber rows.
    explained : float
        The share of a guesser's loss that the model avoids.
    memory : float
        The share of its held-out loss that it avoids on rows that it trained on:
        near 0 for a line through many rows, and 1 for an unpruned tree.
    shared : float
        The share of a split's training rows that other splits validate.
    """

    shortfall: float
    crowding: float
    explained: float = 1.0
    memory: float = 1.0
    shared: float = 1.0

    @classmethod
    def of(cls, design: Design, n_features: int) -> Training:
        """Measure the splits, and refuse about as many features as rows."""
        n_rows = len(design.home)
        distinct = np.minimum(design.train_sizes, n_rows - design.sizes).clip(1)
        usual = np.average(distinct, weights=design.sizes)
        # Forward splits show their own learning curve, up to the last of them.
        size = distinct.max() if design.forward else usual
        crowding = n_features / size
        if n_features > n_rows:
            crowding = max(n_rows / n_features, WIDE_CROWDING)
        if crowding > MOST_CROWDING:
            raise ValueError(
                f"Too few rows for an error bar: a split trains on {size:,.0f} rows "
                f"with {n_features:,} features, where a few more rows can change a "
                "model's error greatly. Use fewer features or more rows."
            )
        return cls(float(np.log(n_rows / size)), float(crowding))

    def with_model(self, scorer: Scorer, held_out: HeldOut) -> Training:
        """Measure the model too. What cannot be measured stays at its worst."""
        metric = _yardstick(scorer, held_out)
        if metric.needs not in held_out.responses:
            return self
        scorer, rows = replace(scorer, metric=metric), held_out.rows
        weights = np.ones(len(scorer.y)) if scorer.weights is None else scorer.weights
        losses = scorer.losses(held_out.responses, rows)
        usual = np.average(losses, weights=weights[rows])
        some = slice(None, None, len(rows) // MOST_ROWS + 1)
        response = held_out.responses[metric.needs][some]
        guessing = metric.no_information(scorer.y[rows[some]], response, scorer.classes)
        found = replace(self, explained=_saving(usual, guessing))
        if held_out.recall is None:
            return found
        own, responses = held_out.recall
        visits, totals = (
            np.bincount(rows, v, len(weights))[own] for v in (None, losses)
        )
        inside, weights = scorer.losses(responses, own), weights[own]
        outside = np.full(len(own), usual)
        # The same rows, held out by other splits, make the surest comparison.
        if (shared := float(np.mean(visits > 0))) > LEAST_PAIRED:
            outside, weights = totals / visits.clip(1), weights * (visits > 0)
        memory = _saving(float(weights @ inside), weights @ outside)
        return replace(found, memory=memory, shared=shared)

    def inflation(self, n_units: float) -> float:
        """Return the factor on the variance of the held-out losses.

        Where two rows each train the model that scores the other, their losses are
        correlated, and the more so the more a model remembers its rows.
        """
        mutual = PER_MEMORY * self.memory + FOR_FEW_UNITS / n_units
        room = 1 - max(self.crowding - SLIGHT_CROWDING, 0)
        return (LEAST_INFLATION + self.shared * mutual) / room

    def gain(self, metric: Metric) -> float:
        """Return what the refit may learn from its further rows, on the log scale.

        The loss can fall fast only if little of it is noise, and the model follows
        its training rows closely. An absolute error falls half as fast as its square.
        """
        rate = LEAST_LEARNING + MORE_LEARNING * self.memory * self.explained**6
        rate = min(rate, MOST_LEARNING)
        rate += PER_CROWDING * self.crowding / (1 - self.crowding)
        is_absolute = metric.function is NAMED["mae"].function
        return self.shortfall * rate / (2 if is_absolute else 1)


def _yardstick(scorer: Scorer, held_out: HeldOut) -> MeanLoss:
    """Return a loss for each row, by which to measure the model."""
    for_classes = "brier" if PROBABILITIES in held_out.responses else "error"
    metric = NAMED["mse" if scorer.classes is None else for_classes]
    assert isinstance(metric, MeanLoss)
    return metric


def _saving(loss: float, other: float) -> float:
    return float(np.clip(1 - loss / other, 0, 1)) if other > 0 else 0.0
