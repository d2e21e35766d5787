"""A model, its data and its metrics, checked once and ready to be fitted many times."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Iterable, Mapping, Sized
from functools import cached_property, partial
from typing import Any

import numpy as np
from sklearn.model_selection import TimeSeriesSplit

from cvlab.core.data import Data
from cvlab.core.metric_choice import (
    MetricChoices,
    choose_metric,
    choose_metrics,
    is_own_scorer,
    needs_numbers,
    without_margins,
)
from cvlab.core.metrics import PREDICTIONS, SCORES, Array, Metric
from cvlab.core.rows import Positions
from cvlab.core.seeds import Seed, as_seed
from cvlab.core.target import declared_classes
from cvlab.estimation.delivery import SEARCHES, predicts, predicts_classes, reachable
from cvlab.estimation.final_test import check_test_labels
from cvlab.estimation.fitting import Fitter
from cvlab.estimation.inner import GaplessStream, lacks_horizon
from cvlab.estimation.linear import LinearPath, linear_path
from cvlab.estimation.parts import global_seed
from cvlab.estimation.responses import Responses, respond
from cvlab.estimation.scorer import Scorer
from cvlab.splitters.spans import read_span
from cvlab.splitters.stream import (
    SplitStream,
    check_time_order,
    columns_used,
    is_splitter,
    splits_data,
)

IGNORED = {
    "groups": "a group may be on both sides. To keep groups apart, use GroupKFold or "
    "BalancedGroupKFold",
    "times": "it may train on later rows. To keep time in order, use WalkForwardSplit",
}


class Task:
    """Everything about an evaluation except its splits.

    ``seed`` goes to each part of the model, and each splitter, that has none. The
    other settings are those of `evaluate`. ``keeps`` says whether the user will see
    the responses, and not just their scores.
    """

    def __init__(
        self,
        model: Any,
        data: Data,
        metric: MetricChoices = None,
        seed: Seed = None,
        *,
        test: Data | None = None,
        params: Mapping[str, Any] | None = None,
        stopping: Any = None,
        weigh_fit: bool = True,
        several: bool = False,
        keeps: bool = False,
        keep_models: bool = False,
    ) -> None:
        if isinstance(model, type) or not hasattr(model, "fit"):
            raise TypeError(f"model must be an estimator like Ridge(); got {model!r}.")
        self.model, self.data, self.test = model, data, test
        self.seed, self.n_rows = as_seed(seed), data.n_rows
        self.params, self.stopping = params, stopping
        self.fit_data = data if weigh_fit else data.without("weights")
        self.keeps, self.keep_models = keeps, keep_models
        self.classes = _classes(data.target) if predicts_classes(model) else None
        one: Any = metric
        self.metrics = (
            choose_metrics(metric, self.classes)
            if several
            else [choose_metric(one, self.classes)]
        )
        self.use_margins = all(m.needs != SCORES for m in self.metrics) or _by_margins(
            model
        )
        if not self.use_margins:
            self.metrics = list(map(without_margins, self.metrics))
        is_detector = self.classes is None and hasattr(model, "decision_function")
        if is_detector and not all(each.pools for each in self.metrics):
            raise ValueError(
                f"{type(model).__name__} is no classifier, so nothing says which class "
                "its decision_function favours. Wrap it in one that does."
            )
        _refuse_lost_order(self.metrics, data.y_dtype, self.classes)
        self.needs = frozenset(each.needs for each in self.metrics)
        self.scorers = self._scorers(data)
        self.metric, self.scorer = self.metrics[0], self.scorers[0]
        has_target = test is not None and test.y is not None
        self.test_scorers = self._scorers(test) if test and has_target else []

    def _scorers(self, data: Data) -> list[Scorer]:
        y, name = data.target.copy(), f"y{data.part}"
        if y.dtype.kind not in "biuf" and (
            self.classes is None or any(map(needs_numbers, self.metrics))
        ):
            raise ValueError(
                f"{name} holds labels such as {y.item(0)!r}, which are no numbers. "
                "Convert them, or use a classifier with a metric such as 'error'."
            )
        if self.classes is not None and data is not self.data:
            check_test_labels(y, self.classes, self.needs == {PREDICTIONS})
        for metric in self.metrics:
            if data.weights is not None and not metric.takes_weights:
                raise ValueError(
                    f"{metric.name} takes no sample_weight, so it cannot use the "
                    "weights. Give it that parameter, or use another metric."
                )
        return [
            Scorer(
                m,
                y,
                data.weights,
                self.classes,
                data.y_index if is_own_scorer(m) else None,
            )
            for m in self.metrics
        ]

    @cached_property
    def linear(self) -> LinearPath | None:
        """The linear shortcut, if it serves this model and data."""
        is_bare = self.fit_data.weights is None and self.stopping is None
        if self.params or self.keep_models or not is_bare:
            return None
        tables = [part.X for part in (self.data, self.test) if part is not None]
        return linear_path(self.model, self.data.y, *tables)

    @cached_property
    def fitter(self) -> Fitter:
        """Fits copies of the model."""
        settings = self.params, self.stopping, self.keep_models
        return Fitter(self.model, self.fit_data, self.seed, *settings)

    def with_groups(self, groups: Any) -> Task:
        """Return the same task with other groups for its splitter, unless None."""
        data, fit_data = self.data.knowing(groups=groups), self.fit_data
        if fit_data.groups is None:
            fit_data = fit_data.knowing(groups=groups)
        return self._with_columns(data, fit_data)

    def with_times_of(self, cv: Any) -> Task:
        """Return the same task, whose model also sees what ``cv`` was given."""
        if not splits_data(cv):
            return self
        fit_data, horizon = cv.complete(self.fit_data), getattr(cv, "horizon", None)
        if horizon and isinstance(read_span(horizon, "horizon"), float):
            # A share is one of the whole table's times.
            horizon = f"{cv.timeline(fit_data).step(horizon, 'horizon')} steps"
        return self._with_columns(self.data, fit_data.with_horizon(horizon))

    @property
    def splitters(self) -> list[tuple[Any, Data]]:
        """The splitters inside a fit, each with what it knows of the table."""
        return [] if self.linear else self.fitter.splitters

    @property
    def follows_scheme(self) -> bool:
        """Whether a fit may depend on the groups, times or horizon of a scheme."""
        columns = () if self.linear else self.fitter.columns
        return bool(self.splitters) or "groups" in columns or "times" in columns

    def _with_columns(self, data: Data, fit_data: Data) -> Task:
        """Return a task on the same rows. It shares the shortcut, not the fitter."""
        if data is self.data and fit_data is self.fit_data:
            return self
        _, task = self.linear, copy.copy(self)
        vars(task).pop("fitter", None)
        task.data, task.fit_data = data, fit_data
        return task

    def prepare(self) -> None:
        """Check the model now, and once, and not in each worker."""
        _ = self.linear or self.fitter

    def respond(
        self, fitted: Any, train: Positions, X: Any, rows: Positions | None = None
    ) -> Responses:
        """Return a fitted model's responses for these rows of ``X``, or for all."""
        features = partial(self.fitter.features, X, rows, train)
        wanted = self.needs, self.classes, self.use_margins, self.keeps
        with global_seed(self.seed % 2**32):
            return respond(fitted, features, *wanted)

    def refit(self) -> Responses:
        """Fit on all rows, and respond to the test set or else to those same rows."""
        if self.linear and self.test is not None:
            return {PREDICTIONS: self.linear.predict_test()}
        fitter = self.fitter
        try:
            fitted, train = fitter.fit(np.arange(self.n_rows), -1)
            return self.respond(fitted, train, (self.test or self.data).X)
        except Exception as error:
            raise ValueError(
                f"The model failed when fitted on all {self.n_rows:,} rows: {error}"
            ) from error

    def stream(
        self,
        cv: Any,
        *,
        warn: Iterable[str] = IGNORED,
        any_order: bool = False,
        others: Iterable[Task] = (),
    ) -> SplitStream:
        """Return the splits that ``cv`` makes, and warn of columns that it ignores.

        ``others`` are tasks that will run on the same splits.
        """
        if not any_order:
            check_time_order(cv, self.data)
        if isinstance(cv, TimeSeriesSplit):
            warn = set(warn) - {"times"}
        if is_splitter(cv) and not isinstance(cv, Sized):
            for name in warn:
                if getattr(self.data, name) is not None and name not in columns_used(
                    cv
                ):
                    message = f"{type(cv).__name__} ignores {name}, so {IGNORED[name]}."
                    warnings.warn(message, stacklevel=3)
        elif unpurged := [
            each
            for task in (self, *others)
            for each in task.splitters
            if lacks_horizon(*each)
        ]:
            return GaplessStream(cv, self.data, self.seed, unpurged)
        return SplitStream(cv, self.data, self.seed)


def _refuse_lost_order(
    metrics: list[Metric], dtype: Any, classes: Array | None
) -> None:
    """Refuse a function of labels that would take ordered classes alphabetically."""
    if classes is None or not getattr(dtype, "ordered", False):
        return
    grades = [each for each in dtype.categories if each in classes]
    if not isinstance(classes[0], str) or grades == sorted(grades):
        return
    for metric in metrics:
        if metric.needs == PREDICTIONS and metric.reads_order(grades):
            raise ValueError(
                f"{metric.name} depends on the order of the classes, and would take "
                f"them alphabetically, not as {grades[:5]}. Pass y.cat.codes as y."
            )


def _by_margins(model: Any) -> bool:
    """Whether scores are margins: all fits must agree, whatever a search picks."""
    parts = list(reachable(model))
    picks = any(isinstance(part.estimator, SEARCHES) for part in parts)
    models = [model, *(part.estimator for part in parts if picks and predicts(part))]
    return all(hasattr(each, "decision_function") for each in models)


def _classes(y: Array) -> Array:
    classes = declared_classes(y, "A classifier")
    if len(classes) == 1:
        raise ValueError(f"y has one class, {y.item(0)!r}. A classifier needs two.")
    return classes
