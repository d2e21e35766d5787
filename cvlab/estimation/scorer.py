"""Score stored responses, all together or split by split."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cvlab.core.metrics import Array, MeanLoss, Metric
from cvlab.core.rows import Positions
from cvlab.estimation.responses import Responses


@dataclass(frozen=True)
class Scorer:
    """A metric, tied to the target and the weights of one table.

    With an ``index``, the metric gets the target as a Series, as in scikit-learn.
    """

    metric: Metric
    y: Array
    weights: Array | None
    classes: Array | None
    index: pd.Index | None = None

    def score(self, responses: Responses, rows: Any = slice(None)) -> float:
        """Score the responses for these rows together."""
        return self._score(responses[self.metric.needs], rows)

    def losses(self, responses: Responses, rows: Any = slice(None)) -> Array:
        """Return the loss of each response, unweighted."""
        assert isinstance(self.metric, MeanLoss)
        response = responses[self.metric.needs]
        return self.metric.losses(self.y[rows], response, self.classes)

    def by_run(self, responses: Responses, rows: Positions, sizes: Array) -> Array:
        """Score consecutive runs of responses, such as one run for each split."""
        starts = np.cumsum(sizes) - sizes
        if not isinstance(self.metric, MeanLoss):
            response = responses[self.metric.needs]
            runs = map(slice, starts, starts + sizes)
            return np.array([self._score(response[run], rows[run]) for run in runs])
        losses = self.losses(responses, rows)
        if self.weights is None and len(losses) == len(sizes):
            return self.metric.finish(losses)
        if self.weights is None:
            return self.metric.finish(np.add.reduceat(losses, starts) / sizes)
        weights = self.weights[rows]
        total, weight = np.add.reduceat([losses * weights, weights], starts, axis=1)
        with np.errstate(invalid="ignore"):
            return self.metric.finish(total / weight)

    def refuse_total(self) -> None:
        """Refuse a metric whose scores on unlike numbers of rows cannot be compared."""
        metric = self.metric
        if not isinstance(metric, MeanLoss) and metric.grows_with_rows(
            self.y, self.classes
        ):
            raise ValueError(
                f"{metric.name} grows with the number of rows, or shrinks, so scores "
                "of unlike numbers of rows cannot be set side by side. Take a mean in "
                "place of the sum."
            )

    def _score(self, response: Array, rows: Any) -> float:
        weights = None if self.weights is None else self.weights[rows].copy()
        y = self.y[rows]
        # In a narrow type, a function's own y - prediction or y**2 would wrap round.
        kind = np.int64 if y.dtype.kind in "iu" and y.itemsize < 8 else y.dtype
        y = y.astype(kind)
        if self.index is not None:
            y = pd.Series(y, self.index[rows], copy=False)
        try:  # With copies, since a function may write into its arguments.
            return self.metric(y, response.copy(), weights, self.classes)
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"{self.metric.name} could not score {len(response):,} rows: {error}"
            ) from error
