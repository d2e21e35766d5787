"""Find out whether one model is better than another."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from cvlab.core.checks import check_between, check_choice
from cvlab.core.data import Data
from cvlab.core.metric_choice import MetricChoice
from cvlab.core.seeds import Seed
from cvlab.estimation.held_out import run_splits
from cvlab.estimation.intervals.design import SplitWatcher
from cvlab.estimation.intervals.terms import Tally
from cvlab.estimation.intervals.two_models import (
    CORRECTED,
    PAIRED,
    ModelComparison,
    comparison_of,
)
from cvlab.estimation.task import Task

__all__ = ["ModelComparison", "compare_models"]


def compare_models(
    model_a: Any,
    model_b: Any,
    X: Any,
    y: Any,
    cv: Any,
    *,
    method: str = PAIRED,
    groups: Any = None,
    times: Any = None,
    weights: Any = None,
    params: Mapping[str, Any] | None = None,
    metric: MetricChoice = None,
    level: float = 0.95,
    weigh_fit: bool = True,
    random_state: Seed = None,
    n_jobs: int | None = None,
) -> ModelComparison:
    """Score two models on the same splits, and test whether they differ.

    For two models that you have already evaluated, `Evaluation.versus` gives the
    same answer with no refit.

    Parameters
    ----------
    model_a, model_b : estimators
        Two regressors or two classifiers.
    method : "paired" or "corrected", default "paired"
        "paired" compares the models' losses on each row, group or period that the
        splits hold out, and widens the variance by a factor of our own. "corrected"
        is Nadeau and Bengio's test, which multiplies the variance of the J splits'
        differences by ``1/J + n_test/n_train``. It raises too many false alarms for
        flexible models under repeated splits.
    level : float, default 0.95
        The coverage aimed at by the interval for the difference.
    X, y, cv, groups, times, weights, params, metric, weigh_fit, random_state, n_jobs
        As in `evaluate`, for both models. ``cv`` must make at least two splits.

    Returns
    -------
    ModelComparison

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.dummy import DummyRegressor
    >>> from sklearn.linear_model import Ridge
    >>> from sklearn.model_selection import KFold
    >>> X, y = load_diabetes(return_X_y=True)
    >>> result = compare_models(Ridge(), DummyRegressor(), X, y, KFold(10))
    >>> result.winner, result.p_value < 0.001
    ('a', True)
    """
    check_choice(method, "method", PAIRED, CORRECTED)
    check_between(0, 1, level=level)
    data = Data(X, y, groups=groups, times=times, weights=weights)
    tasks = [
        Task(
            model, data, metric, random_state, params=params, weigh_fit=weigh_fit
        ).with_times_of(cv)
        for model in (model_a, model_b)
    ]
    if (tasks[0].classes is None) != (tasks[1].classes is None):
        raise ValueError("Compare two regressors or two classifiers, not one of each.")
    stream = tasks[0].stream(cv, others=tasks[1:])
    watcher, parts = SplitWatcher(stream.data, cv), []
    a, b = (Tally(task.scorer) for task in tasks)
    for of_a, of_b in run_splits(tasks, stream, n_jobs):
        watcher.add(of_a)
        a.add(of_a)
        b.add(of_b)
        parts.append(of_a.scores(a.scorer) - of_b.scores(b.scorer))
    differences, design = np.concatenate(parts), watcher.design()
    return comparison_of(a, b, differences, design, stream.data, method, level)
