"""Find the estimators inside a model, and seed those that have no seed."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import TargetEncoder
from sklearn.utils.multiclass import type_of_target

from cvlab.core.metrics import Array
from cvlab.core.seeds import lacks_seed, seeded
from cvlab.splitters.stream import is_splitter


class Part(NamedTuple):
    """An estimator inside a model.

    ``path`` holds the names of the steps that lead to it, as in ``ridge__``. It is
    ``final`` unless it only prepares the features for a later step.
    """

    estimator: Any
    settings: dict[str, Any]
    path: str
    final: bool


def parts_of(
    model: Any,
    path: str = "",
    final: bool = True,
    opens: Callable[[Any], bool] = lambda estimator: True,
) -> Iterator[Part]:
    """Yield the model and all that it holds, a search's candidates included."""
    if isinstance(model, Mapping):
        for value in model.values():
            yield from parts_of(value, path, final, opens)
    elif isinstance(model, list | tuple):
        if len(model) > 1 and isinstance(model[0], str) and _is_estimator(model[1]):
            path += f"{model[0]}__"
        for value in model:
            yield from parts_of(value, path, final, opens)
    elif isinstance(model, FrozenEstimator):
        yield Part(model, {}, path, final)  # What it holds is the caller's own.
    elif _is_estimator(model):
        settings = model.get_params(deep=False)
        yield Part(model, settings, path, final)
        if isinstance(model, Pipeline):
            yield from parts_of(model.steps[:-1], path, False, opens)
            yield from parts_of(model.steps[-1:], path, final, opens)
        elif opens(model):
            yield from parts_of(settings, path, final, opens)


def _is_estimator(value: Any) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)


def refuse_frozen(parts: list[Part]) -> None:
    """Refuse a model whose predictions come from a part that is never refitted."""
    for estimator, _, _, final in parts:
        if (
            final
            and isinstance(estimator, FrozenEstimator)
            and hasattr(estimator, "predict")
        ):
            raise ValueError(
                "A FrozenEstimator is not refitted, so it may have seen the held-out "
                "rows, and its misses would be too small. Pass the model itself. If it "
                "was trained on other rows, make its predictions a column of X."
            )


def unseeded(parts: list[Part], y: Array) -> list[tuple[Any, str]]:
    """Return each estimator and setting of a model that `set_seeds` must fill."""
    found = []
    for estimator, settings, *_ in parts:
        if isinstance(estimator, TargetEncoder):
            _spell_out_folds(estimator, y)
            settings = estimator.get_params()
        for name, value in settings.items():
            is_empty = name == "random_state" and value is None
            if is_empty or (is_splitter(value) and lacks_seed(value)):
                found.append((estimator, name))
    return found


def _spell_out_folds(encoder: TargetEncoder, y: Array) -> None:
    """Since scikit-learn 1.9, this encoder takes a seed only through a splitter."""
    by_splitter = isinstance(encoder.random_state, str) and encoder.shuffle is not False
    if by_splitter and isinstance(encoder.cv, Integral):
        kind = (
            type_of_target(y) if encoder.target_type == "auto" else encoder.target_type
        )
        folds = KFold if kind == "continuous" else StratifiedKFold
        encoder.set_params(cv=folds(encoder.cv, shuffle=True))


def set_seeds(slots: list[tuple[Any, str]], seeds: list[int]) -> None:
    """Seed the settings that `unseeded` found."""
    for (estimator, name), seed in zip(slots, seeds, strict=True):
        value = getattr(estimator, name)
        estimator.set_params(**{name: seed if value is None else seeded(value, seed)})


@contextmanager
def global_seed(seed: int) -> Iterator[Callable[[], bool]]:
    """Seed NumPy's global generator for parts that take no seed, then put it back.

    Threads share that generator, so only the main one may do this. It yields a
    function that says, at the end of the block, whether anything drew on it.
    """
    if threading.current_thread() is not threading.main_thread():
        yield lambda: False
        return

    def was_drawn_on() -> bool:
        following = np.random.random()  # noqa: NPY002
        np.random.seed(seed)  # noqa: NPY002
        return bool(following != np.random.random())  # noqa: NPY002

    state: Any = np.random.get_state(legacy=False)  # noqa: NPY002
    # NumPy reads a state back faster from lists.
    state["state"] = {k: np.asarray(v).tolist() for k, v in state["state"].items()}
    np.random.seed(seed)  # noqa: NPY002
    try:
        yield was_drawn_on
    finally:
        np.random.set_state(state)  # noqa: NPY002
