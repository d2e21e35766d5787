"""Score the model, the simple rules and shuffled folds, all through `evaluate`."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from sklearn.dummy import DummyRegressor
from sklearn.exceptions import UndefinedMetricWarning

from cvlab.core.data import Data
from cvlab.core.meets import NEW_ROWS
from cvlab.core.metric_choice import choose_metric
from cvlab.core.metrics import PREDICTIONS, Metric
from cvlab.core.named_metrics import NAMED
from cvlab.estimation.evaluation import evaluate
from cvlab.estimation.parts import parts_of
from cvlab.estimation.result import Evaluation
from cvlab.reports.job import Job
from cvlab.reports.request import Request
from cvlab.reports.rules import BestClass, BestNumber
from cvlab.splitters.choice import choose_splitter
from cvlab.splitters.stream import SplitStream, columns_used, is_splitter

SEED = 0
# If all the other classes together are rarer than this, an error rate says little.
RARE = 0.2
COMMONEST = "always guessing the commonest class"
# A metric of probabilities scores these rules' shares, not their guesses.
AS_CHANCES = {
    COMMONEST: "giving every row the same chances",
    "guessing each group's commonest class": "giving each row its group's chances",
}


@dataclass
class Scorecard:
    """Runs `evaluate` for one job, by the same metrics each time.

    The first metric decides, and the others are shown beside it.
    """

    job: Job
    metrics: list[Metric]
    n_jobs: int | None = None
    weigh_fit: bool = True
    model: Evaluation = field(init=False)

    def __post_init__(self) -> None:
        try:
            self.model = self._run(self.job.choice.cv)
        except ValueError as error:
            if "weigh_fit=False" not in str(error):
                raise
            self.weigh_fit = False
            self.model = self._run(self.job.choice.cv)

    @property
    def metric(self) -> Metric:
        """The metric that decides."""
        return self.metrics[0]

    @property
    def columns(self) -> list[str]:
        """Name the attributes of the prepared table that `evaluate` needs."""
        settings = (v for p in parts_of(self.job.model) for v in p.settings.values())
        splitters = [self.job.choice.cv, *filter(is_splitter, settings)]
        used = {"weights"}.union(*map(columns_used, splitters))
        if self.job.form:  # Only the default model takes coordinates.
            used.discard("coordinates")
        names = "groups", "times", "weights", "coordinates"
        return [n for n in names if n in used and getattr(self.job.data, n) is not None]

    def score(self, result: Evaluation, metric: Metric | None = None) -> float:
        """Return the pooled score or, for a metric that ranks rows, the mean one."""
        metric = metric or self.metric
        one = result[metric.name]
        return float(one.pooled if metric.pools else one.scores.mean())

    def rules(self) -> dict[str, Evaluation]:
        """Evaluate the simple rules on the same splits, and put the best first."""
        job, rules = self.job, self.job.rules | self._constant()
        if fixed := self._one_class():
            rules[f"{COMMONEST} in training"] = rules.pop(COMMONEST)
            rules |= fixed
        if self.metric.needs != PREDICTIONS:
            rules = {AS_CHANCES.get(words, words): rules[words] for words in rules}
        results = {}
        for words, rule in rules.items():
            X = job.known[getattr(rule, "columns", job.known.columns[:1])]
            with warnings.catch_warnings():
                # A rule that never guesses a class has no precision for it.
                warnings.simplefilter("ignore", UndefinedMetricWarning)
                results[words] = self._evaluate(rule, X, job.choice.cv)
        sign = -1 if self.metric.greater_is_better else 1
        scores = {words: sign * self.score(each) for words, each in results.items()}
        order = sorted(results, key=lambda w: np.nan_to_num(scores[w], nan=np.inf))
        return {words: results[words] for words in order}

    def shuffled(self) -> float | None:
        """Score the same rows in shuffled folds, unless those are the splits."""
        job = self.job
        if not columns_used(job.choice.cv):
            return None
        data = Data(job.X, job.y)
        cv = choose_splitter(NEW_ROWS, data, n_splits=5, classes=job.data.classes).cv
        scored = np.zeros(data.n_rows, bool)
        scored[job.validated] = True
        folds = islice(SplitStream(cv, data), 5)
        splits = [(a, b[scored[b]]) for a, b in folds if scored[b].any()]
        return self.score(self._run(splits))

    def _constant(self) -> dict[str, Any]:
        """Return the best constant, unless the mean or the commonest class is that."""
        metric = self.metric
        usual = [NAMED[n].label for n in ("rmse", "mse", "r2", "error", "accuracy")]
        if metric.label in usual or metric.needs != PREDICTIONS:
            return {}
        if self.job.data.classes:
            return {
                "always guessing the class that suits the metric": BestClass(metric)
            }
        if metric.label == NAMED["mae"].label:
            return {"always guessing the median": DummyRegressor(strategy="median")}
        return {"always guessing the number that suits the metric": BestNumber(metric)}

    def _one_class(self) -> dict[str, Any]:
        """Return the commonest class of all, if some split's training rows differ.

        A fold that takes much of a class away makes theirs the worst guess for it.
        """
        job = self.job
        is_shuffled = not columns_used(job.choice.cv)
        if is_shuffled or not job.data.classes or self.metric.needs != PREDICTIONS:
            return {}
        codes, labels = pd.factorize(job.y, sort=True)
        top = np.bincount(codes).argmax()
        if all(np.bincount(codes[train]).argmax() == top for train, _ in job.splits):
            return {}
        words = f"always guessing {str(labels[top])!r}"
        return {words: BestClass(self.metric, labels[top])}

    def _run(self, cv: Any) -> Evaluation:
        job, options = self.job, {"weigh_fit": self.weigh_fit, "n_jobs": self.n_jobs}
        params = {"coordinates": job.data.coordinates}
        params = params if "coordinates" in self.columns else {}
        return self._evaluate(job.model, job.X, cv, params=params, **options)

    def _evaluate(self, model: Any, X: Any, cv: Any, **options: Any) -> Evaluation:
        job = self.job
        options |= {n: getattr(job.data, n) for n in self.columns if n != "coordinates"}
        return evaluate(
            model, X, job.y, cv, metric=self.metrics, random_state=SEED, **options
        )


def score_job(job: Job, request: Request, metrics: list[Metric]) -> Scorecard:
    """Score the default model, or the user's in the first form that it accepts."""
    if request.model is None:
        return Scorecard(job, metrics, request.n_jobs)
    failures, tried = [], []
    for form in job.forms_for(request.model):
        if (attempt := (form.model is request.model, list(form.X))) not in tried:
            tried.append(attempt)
            try:
                return Scorecard(form, metrics, request.n_jobs)
            except ValueError as error:
                failures.append(f"Given the form {form.form!r}: {error}")
    raise ValueError(
        f"The model could not be scored. It may use the columns {tried[0][1][:30]}. "
        + " ".join(failures)
    )


def choose_metrics(job: Job, request: Request) -> tuple[list[Metric], str]:
    """Return the metric that decides and the others, and why if that needs saying."""
    model = job.model if request.model is None else request.model
    classes = np.sort(job.y.unique().tolist()) if job.data.classes else None
    names, why = ["rmse", "mae", "r2"], ""
    if classes is not None:
        names, why = _for_classes(job, model)
    metrics = [choose_metric(name, classes) for name in names]
    if request.metric is None:
        return metrics, why
    own = choose_metric(request.metric, classes)
    if job.lacks_class_for(request.metric):
        own = job.of_rarer_class(own.name)
    if own.greater_is_better is None:
        raise ValueError(
            f"Nothing says whether a higher {own.name} is better, so there can be no "
            "verdict. Pass cvlab.Metric(function, greater_is_better=...)."
        )
    others = [m for m in metrics if own.name != m.name and own.label != m.label]
    return [own, *others], ""


def _for_classes(job: Job, model: Any) -> tuple[list[str], str]:
    shares, y = job.y.value_counts(normalize=True), job.y.to_numpy()
    has_probabilities = hasattr(model, "predict_proba")
    ranks = has_probabilities or (
        len(shares) == 2 and hasattr(model, "decision_function")
    )
    ranks &= all(len(set(y[held])) == len(shares) for _, held in job.splits)
    names = ["error", *["auc"] * ranks, *["log_loss", "brier"] * has_probabilities]
    if shares.iloc[0] <= 1 - RARE:
        return names, ""
    first = "log_loss" if has_probabilities else "balanced_accuracy"
    first = "auc" if ranks and len(shares) == 2 else first
    label = NAMED[first].label if first in NAMED else "balanced accuracy"
    why = (
        f"Always guessing {str(shares.index[0])!r} is right in {shares.iloc[0]:.1%} of "
        f"the rows, so an error rate would say little. The report goes by {label}."
    )
    return [first, *(name for name in names if name != first)], why
