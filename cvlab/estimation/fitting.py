"""The one function that fits a model on some rows of a table."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import get_tags

from cvlab.core.data import Data
from cvlab.core.rows import Positions, as_rows, count_rows, take_rows
from cvlab.estimation.delivery import (
    WEIGHTS,
    deliver,
    fill_requests,
    fit_names,
    predicts,
    reachable,
    steps_of,
    taken_by,
    wanted_by,
)
from cvlab.estimation.inner import ROWS, InnerSplitter, known_to
from cvlab.estimation.params import has_an_entry_a_row, read_params
from cvlab.estimation.parts import (
    Part,
    global_seed,
    parts_of,
    refuse_frozen,
    set_seeds,
    unseeded,
)
from cvlab.estimation.searches import search_shortcut
from cvlab.estimation.stopping import Stopping, StoppingSet
from cvlab.splitters.stream import is_splitter


class Fitter:
    """An unfitted model, and all that its ``fit`` is to be given.

    ``columns`` have an entry for each row of the table, and are cut to the training
    rows. ``constants`` are the same in every fit.
    """

    def __init__(
        self,
        model: Any,
        data: Data,
        seed: int,
        params: Mapping[str, Any] | None = None,
        stopping: Any = None,
        keep_models: bool = False,
    ) -> None:
        data, params, replaced = read_params(data, params)
        self.model, self.data, self.seed = clone(model), data, seed
        refuse_frozen(parts := list(parts_of(self.model)))
        self.pairwise = get_tags(self.model).input_tags.pairwise
        self.columns: dict[str, Any] = {}
        self.constants: dict[str, Any] = {}
        self.slots = unseeded(parts, data.y)
        self.inner, self.known = self._inner_splitters(parts)
        self._sort_params(params)
        for name in replaced - self.columns.keys():
            if not self.inner and stopping is None:
                raise ValueError(f"No part of the model uses the {name} in params.")
        self.stopping = stopping and Stopping(
            stopping, self.model, data, params, self.columns
        )
        stops = self.stopping.keys if self.stopping else []
        self.offered = {*self.columns, *self.constants, *stops}
        if self.offered:
            fill_requests(self.model, self.offered)
            self._check_arrival([*params, *stops])
        is_bare = self.offered <= {ROWS} and not keep_models
        self.shortcut = search_shortcut(self.model) if is_bare else None

    @property
    def splitters(self) -> list[tuple[Any, Data]]:
        """Each splitter that cuts the training rows, and what it knows of the table."""
        inner = [getattr(owner, name) for owner, name in self.inner]
        stopping = [(self.stopping.cv, self.stopping.data)] if self.stopping else []
        return [*zip(inner, self.known, strict=True), *stopping]

    def fit(self, train: Positions, number: int) -> tuple[Any, Positions]:
        """Fit a fresh copy of the model, and return it with the rows that it took.

        Each ``number`` gives the parts that have no seed other random numbers.
        """
        sequence = np.random.SeedSequence([self.seed, number + 1])
        loose_seed, stop_seed, *seeds = sequence.generate_state(
            len(self.slots) + 2
        ).tolist()
        if self.shortcut:
            with (
                self._fresh(train, seeds) as job,
                global_seed(loose_seed) as was_drawn_on,
            ):
                best = self.shortcut.fit(*job)
                # A part that draws on the global generator would draw in another order.
                if best is not None and not was_drawn_on():
                    return best, train
        data, stop_set = self.data, None
        if self.stopping:
            train, stop = self.stopping.cut(train, stop_seed)
            weights = self.stopping.weights
            weights = None if weights is None else weights[stop]
            X_stop = self.features(data.X, stop, train)
            stop_set = StoppingSet(
                self.stopping.names, X_stop, data.target_for_fit(stop), weights
            )
        with self._fresh(train, seeds) as (model, X, y), global_seed(loose_seed):
            if self.offered:
                sent = {key: take_rows(c, train) for key, c in self.columns.items()}
                deliver(model, X, y, sent | copy.deepcopy(self.constants), stop_set)
            else:
                model.fit(X, y)
        return model, train

    @contextmanager
    def _fresh(
        self, train: Positions, seeds: list[int]
    ) -> Iterator[tuple[Any, Any, Any]]:
        """Yield a seeded copy of the model, whose splitters know these rows; X; y."""
        model, slots, inner = copy.deepcopy((self.model, self.slots, self.inner))
        set_seeds(slots, [seed // 2 for seed in seeds])
        splitters = [getattr(owner, name) for owner, name in inner]
        for (owner, name), cv, known in zip(inner, splitters, self.known, strict=True):
            setattr(owner, name, InnerSplitter(cv, known, train))
        X = self.features(self.data.X, train, train)
        yield model, X, self.data.target_for_fit(train)
        for (owner, name), cv in zip(inner, splitters, strict=True):
            setattr(owner, name, cv)

    def features(self, X: Any, rows: Positions | None, train: Positions) -> Any:
        """Copy these rows, or all; of a precomputed kernel, the training columns.

        It is always a copy, because some models overwrite their input.
        """
        taken = take_rows(X, np.arange(count_rows(X)) if rows is None else rows)
        if isinstance(taken, pd.DataFrame | pd.Series) and len(taken) == len(X):
            taken = taken.copy()  # Asked for all rows in order, pandas shares them.
        if not self.pairwise:
            return taken
        return (taken if sparse.issparse(taken) else np.asarray(taken))[:, train]

    def _inner_splitters(
        self, parts: list[Part]
    ) -> tuple[list[tuple[Any, str]], list[Data]]:
        places, known = [], []
        for owner, settings, *_ in parts:
            for name, cv in settings.items():
                if is_splitter(cv) and (data := known_to(cv, self.data)):
                    places.append((owner, name))
                    known.append(data.with_features(np.empty((data.n_rows, 0))))
        if places:
            _refuse_inside_a_stack(self.model, [owner for owner, _ in places])
            self.columns[ROWS] = np.arange(self.data.n_rows)
        return places, known

    def _sort_params(self, params: Mapping[str, Any]) -> None:
        data = self.data
        if data.weights is not None:
            self.columns[WEIGHTS] = data.weights
        for key, column in ("groups", data.groups), ("times", data.times):
            parts = () if column is None else parts_of(self.model)
            able = [part.estimator for part in parts if hasattr(part.estimator, "fit")]
            if any(key in fit_names(estimator) for estimator in able):
                self.columns[key] = column
        for key, value in params.items():
            if has_an_entry_a_row(key, value, data.n_rows):
                self.columns[key] = as_rows(data.column(value, key))
            else:
                self.columns.pop(key, None)
                self.constants[key] = value

    def _check_arrival(self, keys: list[str]) -> None:
        """Refuse weights or parameters that the model would drop."""
        steps = list(steps_of(self.model))
        if self.data.weights is not None:
            deaf = [
                part
                for part in filter(predicts, reachable(self.model))
                if WEIGHTS not in wanted_by(part, self.offered)
            ]
            given = taken_by(steps[-1], self.offered)
            if deaf or not any(name.endswith(WEIGHTS) for name in given):
                name = type((deaf or steps)[-1].estimator).__name__
                raise ValueError(
                    f"{name} takes no sample_weight. Use another model, or pass "
                    "weigh_fit=False to weigh only the score."
                )
        taken = {key for step in steps for key in taken_by(step, self.offered).values()}
        if lost := [key for key in keys if key not in taken]:
            raise ValueError(
                f"No part of the model names {lost[0]!r} in its fit. For a step of a "
                "pipeline, write the parameter's name, or step__name."
            )


def _refuse_inside_a_stack(model: Any, owners: list[Any]) -> None:
    """Refuse, since a stack hands all that it gets to its final estimator too."""
    for stack, settings, *_ in parts_of(model):
        held = settings.get("estimators") if "final_estimator" in settings else None
        if any(part.estimator is owner for part in parts_of(held) for owner in owners):
            raise ValueError(
                f"{type(stack).__name__} cannot pass groups or times to a splitter "
                "inside one of its models. Fix that model's settings, or put the "
                "search around the stack."
            )
