"""Turn what a user passes as ``metric`` into a `Metric`, or several."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from difflib import get_close_matches
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from cvlab.core.metrics import (
    MARGINS,
    PREDICTIONS,
    PROBABILITIES,
    SCORES,
    Array,
    MeanLoss,
    Metric,
)
from cvlab.core.named_metrics import FOR_CLASSES, FOR_NUMBERS, NAMED, auc

MetricChoice: TypeAlias = str | Metric | Callable[..., Any] | None
MetricChoices: TypeAlias = (
    MetricChoice | Sequence[MetricChoice] | Mapping[str, MetricChoice]
)


def _functions(names: str) -> list[Any]:
    return [getattr(metrics, name) for name in names.split() if hasattr(metrics, name)]


# Our own metric serves for these, since it also knows the loss of each row.
SAME_AS = {
    "rmse": (metrics.root_mean_squared_error, "neg_root_mean_squared_error"),
    "mse": (metrics.mean_squared_error, "neg_mean_squared_error"),
    "mae": (metrics.mean_absolute_error, "neg_mean_absolute_error"),
    "error": (metrics.zero_one_loss,),
    "accuracy": (metrics.accuracy_score,),
    "auc": (metrics.roc_auc_score, "roc_auc", "roc_auc_ovr"),
    "log_loss": (metrics.log_loss, "neg_log_loss"),
    "brier": (metrics.brier_score_loss, "neg_brier_score"),
}
NEEDS = {
    PROBABILITIES: _functions(
        "log_loss brier_score_loss d2_log_loss_score d2_brier_score"
    ),
    SCORES: _functions("roc_auc_score average_precision_score top_k_accuracy_score"),
    MARGINS: _functions("hinge_loss"),
}
GAINS = _functions(
    """accuracy_score average_precision_score balanced_accuracy_score cohen_kappa_score
    d2_absolute_error_score d2_brier_score d2_log_loss_score d2_pinball_score
    d2_tweedie_score explained_variance_score f1_score fbeta_score jaccard_score
    matthews_corrcoef precision_score r2_score recall_score roc_auc_score
    top_k_accuracy_score"""
)
LOSSES = _functions(
    """brier_score_loss hamming_loss hinge_loss log_loss max_error mean_absolute_error
    mean_absolute_percentage_error mean_gamma_deviance mean_pinball_loss
    mean_poisson_deviance mean_squared_error mean_squared_log_error
    mean_tweedie_deviance median_absolute_error root_mean_squared_error
    root_mean_squared_log_error zero_one_loss"""
)
NOT_FOR_LABELS = [function for each in NEEDS.values() for function in each]
CURVES = _functions("roc_curve precision_recall_curve det_curve")
# A scorer tells its sign and its response in its repr, and nowhere else in public.
SCORER = re.compile(
    r"make_scorer\((?P<name>.*?)(?P<negated>, greater_is_better=False)?"
    r", response_method=(?P<methods>'\w+'|[(\[].*?[)\]])",
    re.DOTALL,
)
RESPONSES = {
    ("predict",): PREDICTIONS,
    ("predict_proba",): PROBABILITIES,
    ("predict_proba", "decision_function"): PROBABILITIES,
    ("decision_function",): MARGINS,
    ("decision_function", "predict_proba"): SCORES,
}


def is_several(choice: MetricChoices) -> bool:
    """Whether a choice is a collection of metrics."""
    return isinstance(choice, list | tuple | set | Mapping)


def choose_metrics(choices: Any, classes: Array | None) -> list[Metric]:
    """Return each metric asked for. ``classes`` is None for a regressor."""
    if isinstance(choices, Mapping):
        chosen = [
            replace(choose_metric(choice, classes), name=str(name), label=str(name))
            for name, choice in choices.items()
        ]
    else:
        listed = choices if is_several(choices) else [choices]
        chosen = [choose_metric(choice, classes) for choice in listed]
    if len({metric.name for metric in chosen}) < max(len(chosen), 1):
        raise ValueError(
            "metric must list one or more metrics with different names; got "
            f"{[metric.name for metric in chosen]}. Pass a dict to name them."
        )
    return chosen


def choose_metric(choice: MetricChoice, classes: Array | None) -> Metric:
    """Return the metric that a name, a function or a scorer stands for."""
    if choice is None:
        return NAMED["rmse" if classes is None else "error"]
    if isinstance(choice, Metric):
        metric = choice if choice.needs else _completed(choice, classes is not None)
    elif isinstance(choice, str):
        metric = _from_name(choice)
    elif not callable(choice):
        raise ValueError(
            f"metric must be one name, function or Metric; got {choice!r}."
        )
    elif parts := SCORER.match(repr(choice)):
        metric = _from_scorer(choice, parts)
        gets_labels = metric.needs == PREDICTIONS and classes is not None
        if gets_labels and _wants_more_than_labels(_unwrapped(choice), []):
            raise ValueError(
                f"{choice!r} would hand {metric.name} predicted labels, where it needs "
                "probabilities or scores. Pass the function itself, or give the scorer "
                "a response_method. If labels are meant, pass Metric(function, "
                "needs='predictions')."
            )
    else:
        metric = _from_function(choice, classes is not None)
    if (
        classes is None
        and metric.needs == SCORES
        and type(metric) is Metric
        and not _is(metric, FOR_CLASSES)
    ):
        return _Ranking(**_settings(replace(metric, needs=PREDICTIONS)))
    if classes is None and (metric.needs != PREDICTIONS or _is(metric, FOR_CLASSES)):
        raise ValueError(f"metric={metric.name!r} needs a classifier.")
    _refuse_grades_in_text(metric, classes)
    ranks = _unwrapped(metric.function) in (auc, metrics.roc_auc_score)
    ranks = ranks and not isinstance(metric, _ScorerMetric)  # It names its response.
    if ranks and classes is not None and len(classes) > 2:
        return replace(metric, needs=PROBABILITIES)
    return metric


def _refuse_grades_in_text(metric: Metric, classes: Array | None) -> None:
    """Refuse a weighted kappa that would put "high" before "low" and "mid"."""
    if classes is None or len(classes) < 3 or not isinstance(classes[0], str):
        return
    call = repr(metric.function)
    if re.search("cohen_kappa_score.*weights='?[lq]", call) and "labels=" not in call:
        raise ValueError(
            "A weighted kappa would take the classes in alphabetical order, "
            f"{classes[:5].tolist()}. List them from the lowest up in its labels=[...]."
        )


def _settings(metric: Metric) -> dict[str, Any]:
    return {field.name: getattr(metric, field.name) for field in fields(Metric)}


class _Ranking(Metric):
    """A metric of scores, for a regressor whose predictions serve as such."""

    @property
    def pools(self) -> bool:
        return False


def without_margins(metric: Metric) -> Metric:
    """Return a metric as it serves a model that has only probabilities."""
    reads_values = metric.needs == SCORES and not _only_ranks(metric)
    return replace(metric, needs=PROBABILITIES) if reads_values else metric


def _only_ranks(metric: Metric) -> bool:
    """Whether a metric is known to depend on nothing but the order of the scores."""
    return _unwrapped(metric.function) in (auc, *NEEDS[SCORES])


def needs_numbers(metric: Metric) -> bool:
    """Whether this is one of our own metrics of regression."""
    return _is(metric, FOR_NUMBERS)


def per_row(metric: Metric, method: str) -> MeanLoss:
    """Return the metric, or refuse it if it is no mean of per-row losses."""
    if not isinstance(metric, MeanLoss):
        usable = ", ".join(name for name, m in NAMED.items() if isinstance(m, MeanLoss))
        raise ValueError(
            f"{method} needs a mean of per-row losses, and cannot treat "
            f"{metric.name} as one. Use one of {usable}."
        )
    return metric


def _is(metric: Metric, family: Sequence[Metric]) -> bool:
    return any(metric.function is member.function for member in family)


def is_own_scorer(metric: Metric) -> bool:
    """Whether a metric stands for a scorer that was made of a user's function."""
    is_scorer = isinstance(metric, _ScorerMetric)
    return is_scorer and _unwrapped(metric.function) not in GAINS + LOSSES


def function_of(scorer: Any) -> Any:
    """Return the function inside what ``make_scorer`` made; anything else as it is."""
    is_made = hasattr(scorer, "set_score_request")
    return next(filter(callable, vars(scorer).values()), scorer) if is_made else scorer


def _unwrapped(function: Any) -> Any:
    function = function_of(function)
    return _unwrapped(function.func) if isinstance(function, partial) else function


def _our_own(choice: Any) -> Metric | None:
    return next((NAMED[name] for name, same in SAME_AS.items() if choice in same), None)


def _from_name(name: str) -> Metric:
    if name in NAMED:
        return NAMED[name]
    natural = name.removeprefix("neg_")
    known = metrics.get_scorer_names()
    name = f"neg_{name}" if f"neg_{name}" in known else name
    if own := _our_own(name):
        return replace(own, name=natural)
    if name not in known:
        close = [each for each in known if name.lower() in each][:1]
        close = close or get_close_matches(name, [*NAMED, *known], 1)
        near = "".join(f" Did you mean {each!r}?" for each in close)
        raise ValueError(
            f"Unknown metric {name!r}.{near} Use one of {', '.join(NAMED)}, the name "
            "of a scikit-learn scorer, or a function of (y, prediction)."
        )
    scorer = metrics.get_scorer(name)
    parts = SCORER.match(repr(scorer))
    assert parts
    return replace(_from_scorer(scorer, parts), name=natural, label=natural)


def _from_function(function: Callable[..., Any], classifier: bool) -> Metric:
    try:
        inspect.signature(function).bind("y", "prediction")
    except TypeError:
        raise TypeError(
            f"metric must be a function of (y, prediction); got {function!r}. Fix any "
            "further arguments with functools.partial. A function of (model, X, y) "
            "cannot score stored predictions: write it as a Metric."
        ) from None
    own = _our_own(function)
    if own and (classifier or needs_numbers(own)):
        return replace(own, name=function.__name__)
    return _completed(Metric(function), classifier)


def _completed(metric: Metric, classifier: bool) -> Metric:
    """Fill in what a metric needs, and its direction, from its function."""
    bare = _unwrapped(metric.function)
    needs = next((need for need, each in NEEDS.items() if bare in each), PREDICTIONS)
    is_doubtful = needs == PREDICTIONS and _wants_more_than_labels(bare, [])
    takes_logs = "log" in getattr(getattr(bare, "__code__", None), "co_names", ())
    if not classifier and is_doubtful:
        needs = SCORES
    elif is_doubtful or (classifier and takes_logs and needs == PREDICTIONS):
        raise ValueError(
            f"metric={metric.name} seems to need probabilities, but a bare function "
            "is handed predicted labels. Say which: Metric(function, "
            "needs='probabilities'), or needs='predictions'."
        )
    direction = metric.greater_is_better
    if direction is None and bare in GAINS + LOSSES:
        direction = bare in GAINS
    needs = needs if classifier or needs == SCORES else PREDICTIONS
    return replace(metric, greater_is_better=direction, needs=needs)


def _wants_more_than_labels(function: Any, seen: list[Any]) -> bool:
    """Whether a function calls, or is written like, a metric of probabilities."""
    if function in NOT_FOR_LABELS + CURVES:
        return True
    if function in GAINS + LOSSES + seen:
        return False
    second = "".join(list(inspect.signature(function).parameters)[1:2])
    if not seen and re.search("prob|y_score", second):
        return True
    if not inspect.isfunction(function):
        return False
    seen.append(function)
    if {each.__name__ for each in NOT_FOR_LABELS + CURVES} & {
        *function.__code__.co_names
    }:
        return True
    found = inspect.getclosurevars(function)
    called = map(_unwrapped, [*found.globals.values(), *found.nonlocals.values()])
    helpers = [each for each in called if inspect.isfunction(each)]
    return any(_wants_more_than_labels(helper, seen) for helper in helpers)


def _from_scorer(scorer: Any, parts: re.Match[str]) -> Metric:
    methods = tuple(re.findall(r"\w+", parts["methods"]))
    if methods not in RESPONSES:
        raise ValueError(f"Cannot score the response of {scorer!r}. Write a Metric.")
    name, negated = parts["name"], bool(parts["negated"])
    # make_scorer(mean_squared_error) is a loss, though nobody told it so.
    bare = _unwrapped(scorer)
    is_gain = bare in GAINS or not (negated or bare in LOSSES)
    return _ScorerMetric(
        scorer,
        negated=negated,
        greater_is_better=is_gain,
        needs=RESPONSES[methods],
        name=name if name.isidentifier() else "score",
    )


@dataclass(frozen=True)
class _ScorerMetric(Metric):
    """A scikit-learn scorer, shown stored responses in place of a model."""

    negated: bool = False

    def __call__(
        self, y: Any, prediction: Any, weights: Any = None, classes: Any = None
    ) -> float:
        if weights is not None and not np.any(weights):
            return np.nan
        echo = _EchoClassifier if self.needs == PROBABILITIES else _EchoMargins
        model = _EchoRegressor() if classes is None else echo(classes)
        options = {} if weights is None else {"sample_weight": weights}
        score = float(self.function(model, prediction, y, **options))
        return 0.0 - score if self.negated else score

    @property
    def pools(self) -> bool:
        return super().pools and not _only_ranks(self)

    @property
    def takes_weights(self) -> bool:
        return True  # If its function does not, the call says so.


class _EchoRegressor(RegressorMixin, BaseEstimator):
    def predict(self, response: Array) -> Array:
        return response


class _EchoClassifier(ClassifierMixin, BaseEstimator):
    def __init__(self, classes: Array) -> None:
        self.classes = self.classes_ = classes

    def predict(self, response: Array) -> Array:
        return response

    def predict_proba(self, response: Array) -> Array:
        return response


class _EchoMargins(_EchoClassifier):
    def decision_function(self, response: Array) -> Array:
        return response
