"""The general method, for a metric that is no sum over rows: use the splits' scores."""

from __future__ import annotations

from contextlib import suppress

import numpy as np
import pandas as pd
from scipy import special

from cvlab.core.metrics import PREDICTIONS, Array, Metric
from cvlab.estimation.held_out import HeldOut
from cvlab.estimation.intervals.design import Design
from cvlab.estimation.intervals.training import Training
from cvlab.estimation.scorer import Scorer

FEWEST_SPLITS, FEWEST_ROWS_A_SPLIT, MOST_FREEDOM = 3, 5, 9
LEAST_INFLATION, PER_MEMORY = 0.65, 0.4


def check_defined(scores: Array, metric: Metric) -> None:
    """Refuse scores of which one is undefined."""
    if (undefined := ~np.isfinite(scores)).any():
        raise ValueError(
            f"{metric.label} is undefined on split {undefined.argmax()}. "
            "Use larger or stratified folds, or another metric."
        )


def corrected_error(scores: Array, design: Design) -> tuple[float, float]:
    """Return Nadeau and Bengio's standard error, and its degrees of freedom."""
    overlap = design.sizes.sum() / design.train_sizes.sum()
    variance = scores.var(ddof=1) * (1 / len(scores) + overlap)
    return float(np.sqrt(variance)), len(scores) - 1


def cautious_error(
    scores: Array, design: Design, metric: Metric
) -> tuple[float, float]:
    """Do as `corrected_error` does, with little credit for repeats: a rule of ours."""
    if len(scores) < FEWEST_SPLITS or np.median(design.sizes) < FEWEST_ROWS_A_SPLIT:
        raise ValueError(
            f"{metric.label} is no mean over rows, so its error bar needs at least "
            f"{FEWEST_SPLITS} splits of {FEWEST_ROWS_A_SPLIT} validation rows each. "
            "Use KFold(5), or a metric such as 'rmse', 'error' or 'auc'."
        )
    check_defined(scores, metric)
    error, freedom = corrected_error(scores, design)
    share = design.sizes.mean() / len(design.home)
    least = float(scores.std(ddof=1) * np.sqrt(2 * share))
    return max(error, least), min(freedom, MOST_FREEDOM)


def split_interval(
    scorer: Scorer, held_out: HeldOut, design: Design, training: Training, level: float
) -> tuple[float, float, float]:
    """Return the two ends of an interval, and the estimate."""
    metric, scores = scorer.metric, held_out.scores(scorer)
    error, freedom = cautious_error(scores, design, metric)
    estimate = float(scores.mean())
    centres = [estimate, scores[-1] if design.forward else estimate]
    pooled = scorer.score(held_out.responses, held_out.rows)
    if metric.pools:
        centres.append(estimate := pooled)
    elif np.isfinite(pooled):  # A ranking of few rows can flatter, as precision does.
        centres.append(np.clip(pooled, estimate - error, estimate + error))
    if not scores.min() < estimate < scores.max():
        raise ValueError(
            f"{metric.label} is the same on every split, or changes with the number "
            "of rows, so the splits' scores say too little about its error. Use a "
            "metric such as 'rmse', 'error' or 'auc'."
        )
    inflation = LEAST_INFLATION + PER_MEMORY * training.memory
    error *= np.sqrt(inflation / (1 - training.crowding))
    reach = error * special.stdtrit(freedom, (1 + level) / 2)
    floor, ceiling = _reachable(scorer, held_out.responses[metric.needs])
    if scorer.classes is not None and np.isfinite(ceiling - floor):
        # The rule of three: some of the rarer rows may go wrong, though none did.
        counts = pd.Series(scorer.y[design.home >= 0]).value_counts()
        unseen = -np.log(1 - level) / max(counts.iloc[1:].sum(), 1)
        reach = max(reach, unseen * (ceiling - floor))
    low = max(min(centres) - reach, floor if floor <= scores.min() else -np.inf)
    high = min(max(centres) + reach, ceiling if ceiling >= scores.max() else np.inf)
    return float(low), float(high), estimate


def _reachable(scorer: Scorer, like: Array) -> tuple[float, float]:
    """Return a metric's bounds, narrowed to its scores for perfect and wrong answers.

    ``like`` is a response of the form that the metric takes.
    """
    metric, classes = scorer.metric, scorer.classes
    worst, best = metric.bounds[:: 1 if metric.greater_is_better else -1]
    if metric.greater_is_better is None:
        return metric.bounds
    answers = [scorer.y]
    if classes is not None:
        right = np.searchsorted(classes, scorer.y)
        answers = [right, (right + 1) % len(classes)]
        if metric.needs == PREDICTIONS:
            answers = [classes[each] for each in answers]
        else:
            answers = [np.eye(len(classes))[each] for each in answers]
            answers = [a if like.ndim == 2 else 2 * a[:, 1] - 1 for a in answers]
    with suppress(ValueError):  # A deviance, for one, takes no prediction of 0.
        scores = [scorer.score({metric.needs: answer}) for answer in answers]
        best = scores[0] if np.isinf(best) and np.isfinite(scores[0]) else best
        # A loss of probabilities or margins can always be worse.
        if np.isinf(worst) and (metric.greater_is_better or metric.pools):
            worst = next(iter(filter(np.isfinite, scores[1:])), worst)
    return min(worst, best), max(worst, best)
