"""Where the error falls: by group, by class, over time and by predicted chance."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from cvlab.core.meets import LATER_TIMES, NEW_GROUPS, NEW_REGION
from cvlab.core.metrics import MeanLoss, Metric
from cvlab.plots.calibration import calibration_bins
from cvlab.reports.answer import Answer, short_name

MOST_PERIODS, ROWS_A_PERIOD, FEWEST_ROWS = 12, 10, 30


def row_loss(answer: Answer) -> Metric:
    """Return the first of the metrics that is a loss of each row.

    Unlike AUC or R², it is defined for any few rows.
    """
    losses = [
        metric
        for metric in answer.card.metrics
        if isinstance(metric, MeanLoss) and not metric.greater_is_better
    ]
    if (
        losses[0] is not answer.card.metric
        and len(losses) > 1
        and losses[0].ceiling == 1
    ):
        return losses[1]  # An error rate hides a rare class.
    return losses[0]


def wild_row(answer: Answer) -> dict[str, Any] | None:
    """Describe the row that makes most of the squared error, if one does."""
    job = answer.card.job
    if short_name(answer.card.metric) not in ("rmse", "mse", "r2"):
        return None
    predicted = answer.card.model.out_of_fold
    weights = 1 if job.data.weights is None else job.data.weights
    squares = (weights * (job.y - predicted) ** 2).dropna()
    if len(squares) < FEWEST_ROWS or not squares.max() > squares.sum() / 2:
        return None
    row = squares.idxmax()
    share = squares[row] / squares.sum()
    return {"share": share, "actual": job.y[row], "predicted": predicted[row]}


def error_by(answer: Answer, labels: Any, metric: Metric) -> pd.DataFrame:
    """Return each label's number of rows, and the model's and baseline's scores."""
    ours, theirs = (r[metric.name].by(labels) for r in (answer.card.model, answer.best))
    table = ours.rename(columns={"score": "model"})
    return table.assign(baseline=theirs["score"]).dropna()


def error_over_time(answer: Answer) -> pd.DataFrame | None:
    """Return the error in each of a few periods, indexed by its middle time."""
    job = answer.card.job
    if job.data.times is None:
        return None
    ranks, times = pd.factorize(job.data.times, sort=True)
    rows = job.validated
    first, count = ranks[rows].min(), np.ptp(ranks[rows]) + 1
    n_periods = min(MOST_PERIODS, count, max(len(rows) // ROWS_A_PERIOD, 2))
    periods = (ranks - first) * n_periods // count
    table = error_by(answer, periods, row_loss(answer))
    middles = first + (2 * table.index.to_numpy() + 1) * count // (2 * n_periods)
    return table.set_axis(times[middles]) if len(table) > 1 else None


def calibration(answer: Answer) -> tuple[pd.DataFrame, Any] | None:
    """Return predicted and observed shares in bins, and the class that they are of.

    Of two classes that is the rarer. Of more it is None: each row's likeliest.
    """
    card, data = answer.card, answer.card.job.data
    probable = [m.name for m in card.metrics if short_name(m) == "brier"]
    if not probable:
        return None
    held, classes = card.model[probable[0]].predictions, np.unique(card.job.y.tolist())
    chances, label = held.iloc[:, -len(classes) :].to_numpy(), None
    column = chances.argmax(axis=1)
    if len(classes) == 2:
        label = card.job.y.value_counts().index[-1]
        column[:] = classes.tolist().index(label)
    rows, predicted = held["row"].to_numpy(), chances[np.arange(len(held)), column]
    weights = None if data.weights is None else data.weights.to_numpy()[rows]
    units = rows
    if NEW_GROUPS in card.job.meets:
        units = np.asarray(data.groups)[rows]
    elif NEW_REGION in card.job.meets:
        units = held["split"].to_numpy()
    elif LATER_TIMES in card.job.meets:
        units = pd.factorize(data.times)[0][rows]
    return calibration_bins(
        predicted, held["y"] == classes[column], weights, units
    ), label
