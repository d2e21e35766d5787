"""Give a boosted model rows of its own on which to decide when to stop."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.pipeline import Pipeline

from cvlab.core.data import Data
from cvlab.core.rows import Positions, Split
from cvlab.estimation.delivery import (
    SEARCHES,
    WEIGHTS,
    fit_names,
    is_router,
    reachable,
    steps_of,
    wanted_by,
)
from cvlab.estimation.inner import known_to, splits_of_rows
from cvlab.splitters.stream import SCIKIT_LEARN_SPLITTERS, columns_used, is_splitter

PATIENCE_SETTINGS = "early_stop", "n_iter_no_change", "od_wait"
FAITHFUL = Pipeline, *SEARCHES


@dataclass(frozen=True)
class StoppingSet:
    """Rows to stop on, for a model whose ``fit`` has the parameters ``names``."""

    names: Collection[str]
    X: Any = None
    y: Any = None
    weights: Any = None

    def as_params(self) -> dict[str, Any]:
        """Return the rows as that ``fit`` takes them, if it does."""
        weights = {"eval_sample_weight": [self.weights]}
        if "X_val" in self.names:
            rows = {"X_val": self.X, "y_val": self.y}
            weights = {"sample_weight_val": self.weights}
        elif "eval_X" in self.names:
            rows = {"eval_X": self.X, "eval_y": self.y}
        elif "eval_set" in self.names:
            rows = {"eval_set": [(self.X, self.y)]}
            if "sample_weight_eval_set" in self.names:
                weights = {"sample_weight_eval_set": [self.weights]}
        else:
            return {}
        return rows if self.weights is None else rows | weights


class Stopping:
    """Cuts stopping sets with ``cv``. It readies the unfitted ``model`` for them.

    ``columns`` are the fit parameters that have an entry for each row.
    """

    def __init__(
        self,
        cv: Any,
        model: Any,
        data: Data,
        params: Mapping[str, Any],
        columns: Mapping[str, Any],
    ) -> None:
        if not is_splitter(cv):
            raise TypeError(
                "stopping must be a splitter, such as ShuffleSplit(1, test_size=0.1); "
                f"got {cv!r}."
            )
        self.cv, self.data = cv, known_to(cv, data) or data
        if (
            "groups" in columns_used(cv)
            and type(cv) in SCIKIT_LEARN_SPLITTERS
            and data.groups is None
        ):
            raise ValueError(f"stopping={cv!r} needs groups. Pass groups=.")
        able = [
            part
            for part in reachable(model)
            if part.final and StoppingSet(fit_names(part.estimator)).as_params()
        ]
        if not able:
            raise ValueError(
                "stopping needs a model whose fit takes X_val or eval_set, such as "
                "HistGradientBoostingRegressor or LightGBM's."
            )
        for estimator, _, _, final in reachable(model):
            if final and is_router(estimator) and not isinstance(estimator, FAITHFUL):
                raise ValueError(
                    f"A stopping set cannot pass through {type(estimator).__name__}. "
                    "Use stopping with the boosted model alone, in a pipeline or in a "
                    "search. Inside anything else, fix the number of trees."
                )
        passed = {key.rpartition("__")[2]: value for key, value in params.items()}
        for estimator, settings, *_ in able:
            _make_it_stop(estimator, settings | passed)
        self.names = set(fit_names(able[0].estimator))
        if len({"X_val" in fit_names(part.estimator) for part in able}) > 1:
            raise ValueError(
                "These boosted models take their stopping sets in different ways. "
                "Evaluate each library's model on its own."
            )
        if is_classifier(able[0].estimator) and "eval_set" in self.names:
            # LightGBM 4.7 encodes the classes in an eval_set, but not those in eval_y.
            self.names.discard("eval_X")
        *_, last = steps_of(model)
        self.weights = data.weights
        key = wanted_by(able[0], columns).get(WEIGHTS, last.path + WEIGHTS)
        if self.weights is None and key in columns:
            self.weights = np.asarray(columns[key])
        self.keys = list(StoppingSet(self.names, weights=self.weights).as_params())
        for inner, _, _, final in reachable(last.estimator):
            if final and isinstance(inner, Pipeline):
                _transform_too(inner, self.keys[0])

    def cut(self, train: Positions, seed: int) -> Split:
        """Return the training rows that remain, and the rows to stop on."""
        rows = pd.unique(train)  # The bootstrap's copies of a row must stay together.
        splits = splits_of_rows(self.cv, self.data.take(rows), seed)
        kept, stop = (rows[side] for side in deque(splits, maxlen=1)[0])
        return kept if len(rows) == len(train) else train[np.isin(train, kept)], stop


def _make_it_stop(estimator: Any, settings: Mapping[str, Any]) -> None:
    patience = [v for name, v in settings.items() if name.startswith(PATIENCE_SETTINGS)]
    for callback in settings.get("callbacks") or ():
        patience += [
            getattr(callback, name, 0) for name in ("stopping_rounds", "rounds")
        ]
    if settings.get("early_stopping") == "auto":
        estimator.set_params(early_stopping=True)
    elif not any(each and each > 0 for each in patience):
        raise ValueError(
            f"{type(estimator).__name__} would never stop early. Give it "
            "early_stopping_rounds, or a stopping callback in params."
        )


def _transform_too(pipeline: Pipeline, name: str) -> None:
    if name == "eval_set":
        raise ValueError(
            "A pipeline inside a search cannot transform an eval_set. Put the search "
            "inside the pipeline, as its last step."
        )
    pipeline.transform_input = sorted({*(pipeline.transform_input or ()), name})
