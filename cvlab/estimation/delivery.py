"""Hand weights, groups and fit parameters to the parts of a model that take them.

A pipeline is fitted step by step. Any other model that holds models gets them by
metadata routing, with each request that its user left open filled in here. So the
result is the same whether or not the user has turned routing on.
"""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from sklearn import config_context
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import (
    MetadataRequest,
    MetadataRouter,
    get_routing_for_object,
)

from cvlab.core.metric_choice import function_of
from cvlab.estimation.inner import ROWS
from cvlab.estimation.parts import Part, parts_of
from cvlab.estimation.steps import fit_step, is_skipped

WEIGHTS = "sample_weight"
SEARCHES = GridSearchCV, RandomizedSearchCV
OWN_KEYS = WEIGHTS, "groups", "times", ROWS


def _routing(estimator: Any) -> Any:
    """Return an estimator's router or its requests; None if it supports neither."""
    with config_context(enable_metadata_routing=True), suppress(NotImplementedError):
        return get_routing_for_object(estimator)
    return None


def is_router(estimator: Any) -> bool:
    """Whether an estimator passes fit parameters on to estimators inside it."""
    if is_opened(estimator):
        return True
    holds_others = any(
        _is_fitted_anew(p.estimator) for p in list(parts_of(estimator))[1:]
    )
    return holds_others and isinstance(_routing(estimator), MetadataRouter)


def reachable(model: Any, path: str = "", final: bool = True) -> Iterator[Part]:
    """Yield the parts of a model that a fit parameter can reach."""
    parts = parts_of(model, path, final, opens=is_router)
    return (part for part in parts if _is_fitted_anew(part.estimator))


def _is_fitted_anew(estimator: Any) -> bool:
    return hasattr(estimator, "fit") and not isinstance(estimator, FrozenEstimator)


def predicts(part: Part) -> bool:
    """Whether this part makes the model's predictions, or some of them, itself."""
    estimator = part.estimator
    return part.final and hasattr(estimator, "predict") and not is_router(estimator)


def predicts_classes(model: Any) -> bool:
    """Whether a model is a classifier, even if its tags do not say so."""
    if isinstance(model, RegressorMixin):
        return False
    if kind := get_tags(model).estimator_type:
        return bool(kind == "classifier")
    return any(
        isinstance(part.estimator, ClassifierMixin)
        or hasattr(part.estimator, "predict_proba")
        for part in filter(predicts, reachable(model))
    )


def fit_names(estimator: Any) -> list[str]:
    """Name the parameters of an estimator's ``fit``; any ``**others`` as ``**``."""
    parameters = list(inspect.signature(estimator.fit).parameters.values())[1:]
    return ["**" if p.kind is p.VAR_KEYWORD else p.name for p in parameters]


def _own_requests(estimator: Any, method: str = "fit") -> Mapping[str, Any]:
    routing = _routing(estimator)
    is_own = isinstance(routing, MetadataRequest)
    return getattr(routing, method).requests if is_own else {}


def wanted_by(part: Part, offered: Collection[str]) -> dict[str, str]:
    """Map each fit parameter that a part should get to its name in ``offered``."""
    requests, wanted = _own_requests(part.estimator), {}
    for name in fit_names(part.estimator):
        request = requests.get(name)
        if part.path and part.path + name in offered:
            wanted[name] = part.path + name
        elif isinstance(request, str) and request in offered:
            wanted[name] = request
        elif name in offered and request is not False:
            by_default = part.final and hasattr(part.estimator, "predict")
            if name != WEIGHTS or request is True or by_default:
                wanted[name] = name
    if "**" in fit_names(part.estimator) and predicts(part):
        others = set(offered) - {*wanted.values(), *OWN_KEYS}
        names = {key.removeprefix(part.path): key for key in others}
        wanted |= {name: key for name, key in names.items() if "__" not in name}
    return wanted


def _offered_to(step: Part, offered: Collection[str]) -> dict[str, str]:
    """Map the names that a step knows to the keys: its own ``step__name`` is bare."""
    if not is_router(step.estimator):
        return {key: key for key in offered}
    own = {
        key.removeprefix(step.path): key for key in offered if key.startswith(step.path)
    }
    own = {name: key for name, key in own.items() if "__" not in name}
    return {key: key for key in offered if key not in own.values()} | own


def fill_requests(model: Any, offered: Collection[str]) -> None:
    """Tell each part of a model what to take, and each inner score to use weights."""
    with config_context(enable_metadata_routing=True):
        for step in steps_of(model):
            names = _offered_to(step, offered)
            weighs = step.final or names.get(WEIGHTS, WEIGHTS) != WEIGHTS
            for part in list(reachable(step.estimator, step.path, weighs)):
                _fill_fit_request(part, names)
                if WEIGHTS in names:
                    _weigh_scores(part)


def _fill_fit_request(part: Part, offered: Collection[str]) -> None:
    estimator, wanted = part.estimator, wanted_by(part, offered)
    if is_router(estimator) and part.path and part.path + WEIGHTS in offered:
        raise ValueError(
            f"{part.path + WEIGHTS} cannot reach every part of that step from inside "
            f"another model. Pass it as weights=, or in params as {WEIGHTS!r}."
        )
    if hasattr(estimator, "set_fit_request"):
        keys = inspect.signature(estimator.set_fit_request).parameters
        estimator.set_fit_request(
            **{
                name: wanted.get(name) == name or wanted.get(name, False)
                for name in keys
                if name in wanted or name in offered
            }
        )


def _weigh_scores(part: Part) -> None:
    estimator, scoring = part.estimator, part.settings.get("scoring")
    if hasattr(estimator, "set_score_request"):
        keys = inspect.signature(estimator.set_score_request).parameters
        if WEIGHTS in keys and _own_requests(estimator, "score").get(WEIGHTS) is None:
            estimator.set_score_request(sample_weight=part.final)
    if scoring is None or not isinstance(_routing(estimator), MetadataRouter):
        return

    def weighted(scorer: Any) -> Any:
        if isinstance(scorer, str) and scorer not in get_scorer_names():
            return scorer
        scorer = get_scorer(scorer)
        if _own_requests(scorer, "score").get(WEIGHTS) is not None:
            return scorer
        takes = WEIGHTS in inspect.signature(function_of(scorer)).parameters
        if part.final and not takes:
            raise ValueError(
                f"The scoring of {type(estimator).__name__} takes no sample_weight, so "
                "it cannot choose by the weights. Give its function that parameter, "
                "or use a scoring such as 'neg_mean_absolute_error'."
            )
        if hasattr(scorer, "set_score_request"):
            return scorer.set_score_request(sample_weight=part.final)
        return _WeightedScorer(scorer) if part.final else scorer

    if isinstance(scoring, list | tuple | set):
        scoring = {name: name for name in scoring}
    if isinstance(scoring, Mapping):
        estimator.set_params(scoring={k: weighted(v) for k, v in scoring.items()})
    else:
        estimator.set_params(scoring=weighted(scoring))


class _WeightedScorer:
    """A plain scoring function of (model, X, y), which asks for the weights."""

    def __init__(self, function: Any) -> None:
        self.function = function

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self.function(*arguments, **options)

    def get_metadata_routing(self) -> MetadataRequest:
        request = MetadataRequest(owner=type(self).__name__)
        request.score.add_request(param=WEIGHTS, alias=True)
        return request


def is_opened(model: Any) -> bool:
    """Whether a model is a pipeline that `deliver` fits step by step."""
    return type(model) is Pipeline


def steps_of(model: Any, path: str = "", final: bool = True) -> Iterator[Part]:
    """Yield what `deliver` fits in turn: a pipeline's steps, or else the model."""
    if not is_opened(model):
        yield Part(model, {}, path, final)
        return
    for number, (name, step) in enumerate(model.steps, 1):
        if not is_skipped(step):
            yield from steps_of(step, f"{path}{name}__", final and number == len(model))


def taken_by(step: Part, offered: Collection[str]) -> dict[str, str]:
    """Map each parameter to pass to a step's ``fit`` to its name in ``offered``."""
    if not is_router(step.estimator):
        return wanted_by(step, offered)
    names = _offered_to(step, offered)
    return {
        name: names[name] for name in _routing(step.estimator).consumes("fit", names)
    }


def deliver(model: Any, X: Any, y: Any, sent: Mapping[str, Any], stop: Any) -> None:
    """Fit a model, and give each of its steps what that wants of ``sent``.

    ``stop`` is a `StoppingSet`, or None.
    """
    sent = dict(sent)
    carried = sent.keys() & {
        *((model.transform_input or ()) if is_opened(model) else ())
    }
    for step in steps_of(model):
        estimator = step.estimator
        offered = {**sent, **stop.as_params()} if stop and step.final else sent
        params = {name: offered[key] for name, key in taken_by(step, offered).items()}
        with config_context(
            enable_metadata_routing=is_router(estimator) if params else None
        ):
            if step.final and stop:
                with warnings.catch_warnings():
                    warnings.filterwarnings("ignore", ".*'eval_set' is deprecated")
                    estimator.fit(X, y, **params)
            elif step.final:
                estimator.fit(X, y, **params)
            else:
                X = fit_step(estimator, X, y, **params)
        if not step.final:
            stop = stop and replace(stop, X=estimator.transform(stop.X))
            sent |= {key: _transformed(estimator, sent[key]) for key in carried}


def _transformed(step: Any, rows: Any) -> Any:
    """Transform a parameter that a pipeline lists in its ``transform_input``."""
    if isinstance(rows, tuple):
        return tuple(map(step.transform, rows))
    return step.transform(rows)
