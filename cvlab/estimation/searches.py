"""Choose what a grid or random search would choose, without its repeated work.

Untuned first steps are fitted once for each split, and ridge penalties are scored
together. Where that could differ from the search itself, the shortcut declines.
"""

from __future__ import annotations

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.metrics import check_scoring
from sklearn.model_selection import (
    GridSearchCV,
    ParameterGrid,
    ParameterSampler,
    check_cv,
)
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from cvlab.core.jobs import run_jobs
from cvlab.core.metrics import Array
from cvlab.core.rows import Split, take_rows
from cvlab.estimation.delivery import SEARCHES, is_opened
from cvlab.estimation.linear import LinearPath
from cvlab.estimation.normal_equations import LinearModel, is_penalty, linear_model
from cvlab.estimation.penalties import SCORINGS, Penalties
from cvlab.estimation.plain import as_numbers, is_exact
from cvlab.estimation.steps import fit_steps, through

Settings = dict[str, Any]


@dataclass
class SearchShortcut:
    """What is known of a search before any row is seen.

    ``shared`` counts a pipeline's first steps that no candidate changes, of which
    a ridge's own scaler is one. ``ridge`` is the rest, if only its penalty is tuned.
    """

    shared: int
    ridge: LinearModel | None
    _last_folds: tuple[int, list[Split]] | None = None

    def fit(self, model: Any, X: Any, y: Any) -> Any:
        """Return the chosen model, fitted, or None to decline. It is no search."""
        try:
            if is_opened(model):
                (name, search), X = model.steps[-1], fit_steps(model.steps[:-1], X, y)
                model.steps[-1] = name, self._best(search, X, y, as_step=True)
            else:
                model = self._best(model, X, y, as_step=False)
        except Exception:
            return None  # The search has its own rules for a candidate that fails.
        return model

    def _best(self, search: Any, X: Any, y: Any, as_step: bool) -> Any:
        model, candidates = search.estimator, _candidates(search)
        splits, left = self._splits(search, X, y), np.arange(len(candidates))
        alphas = [alpha for each in candidates for alpha in each.values()]
        bounds = path = None
        if self.ridge and all(map(is_penalty, alphas)):
            penalties = Penalties(self.ridge, np.array(alphas, float), search.scoring)
            if self.shared > self.ridge.standardise:
                bounds = self._bounds_after_steps(penalties, model, X, y, splits)
            elif path := _path(penalties, y, X):
                bounds = penalties.bounds(path, splits)
        if bounds is not None:
            left = np.flatnonzero(bounds[1] >= bounds[0].max())
        if len(left) > 1:  # Only real fits can tell these apart.
            jobs = ((search, [candidates[i] for i in left], X, y, s) for s in splits)
            each = run_jobs(self._scores, jobs, search.n_jobs, len(splits), "split")
            means = np.column_stack(list(each)).mean(axis=1)
            if not np.isfinite(means).all():
                raise ValueError("A score is undefined.")
            left = left[[means.argmax()]]
        best: Any = penalties.fit(path, left[0]) if path and not as_step else None
        if best is None:
            best = _candidate(model, candidates[left[0]])
            best.fit(X, y)
        best.best_params_ = candidates[left[0]]
        return best

    def _splits(self, search: Any, X: Any, y: Any) -> list[Split]:
        cv, last = search.cv, self._last_folds
        if hasattr(cv, "split"):
            return list(cv.split(X, y))
        if last and last[0] == len(y):
            return last[1]
        classifier = is_classifier(search.estimator)
        splits = list(check_cv(cv, y, classifier=classifier).split(X, y))
        if not classifier:  # Such folds depend only on the number of rows.
            self._last_folds = len(y), splits
        return splits

    def _bounds_after_steps(
        self, penalties: Penalties, model: Any, X: Any, y: Any, splits: list[Split]
    ) -> Array | None:
        total = np.zeros((2, len(penalties.alphas)))
        for split in splits:
            rows, n_train = np.concatenate(split), len(split[0])
            tables = _prepared(model, self.shared, X, y, split)
            path = _path(penalties, take_rows(y, rows), *tables)
            sides = np.arange(n_train), np.arange(n_train, len(rows))
            if not path or (bounds := penalties.bounds(path, [sides])) is None:
                return None
            total += bounds
        return total

    def _scores(
        self, search: Any, candidates: list[Settings], X: Any, y: Any, split: Split
    ) -> list[float]:
        model, scorer = (
            search.estimator,
            check_scoring(search.estimator, search.scoring),
        )
        X_train, X_validation = _prepared(model, self.shared, X, y, split)
        rest, scores = model[self.shared :] if self.shared else model, []
        for settings in candidates:
            # With copies, since some models overwrite their input.
            fitted = _candidate(rest, settings)
            fitted.fit(copy.deepcopy(X_train), take_rows(y, split[0]))
            rows = copy.deepcopy(X_validation), take_rows(y, split[1])
            scores.append(scorer(fitted, *rows))
        return scores


def search_shortcut(model: Any) -> SearchShortcut | None:
    """Return the shortcut for a search, or a pipeline that ends in one, or None."""
    search = model.steps[-1][1] if is_opened(model) else model
    if type(search) not in SEARCHES or search.refit is not True or search.verbose:
        return None
    # A scorer of the user's own might look at the whole pipeline, or at its input.
    scoring, inner = search.scoring, search.estimator
    if not isinstance(scoring, str | None) and not hasattr(
        scoring, "set_score_request"
    ):
        return None
    is_grid = type(search) is GridSearchCV
    grids = search.param_grid if is_grid else search.param_distributions
    grids = grids if isinstance(grids, list) else [grids]
    if not all(isinstance(grid, Mapping) and grid for grid in grids):
        return None
    keys = {str(key) for grid in grids for key in grid}
    shared, ridge, penalty = 0, linear_model(inner), "alpha"
    if is_opened(inner):
        names = [name for name, _ in inner.steps]
        tuned = {key.partition("__")[0] for key in keys}
        if not keys or not tuned <= set(names):
            return None
        shared, penalty = min(map(names.index, tuned)), f"{names[-1]}__alpha"
        ridge = ridge or linear_model(inner.steps[-1][1])
    if keys != {penalty} or (ridge and ridge.cutoff) or scoring not in SCORINGS:
        ridge = None
    if not ridge and (not shared or get_tags(inner).input_tags.pairwise):
        return None
    return SearchShortcut(shared, ridge)


def chosen_by(fitted: Any) -> Settings | None:
    """Return the settings that a fitted search, or a pipeline's last step, chose."""
    if isinstance(fitted, Pipeline) and not hasattr(fitted, "best_params_"):
        return chosen_by(fitted.steps[-1][1])
    return getattr(fitted, "best_params_", None)


def _candidates(search: Any) -> list[Settings]:
    if type(search) is GridSearchCV:
        return list(ParameterGrid(search.param_grid))
    drawn = search.param_distributions, search.n_iter
    return list(ParameterSampler(*drawn, random_state=search.random_state))


def _candidate(model: Any, settings: Settings) -> Any:
    return clone(model).set_params(**clone(settings, safe=False))


def _path(penalties: Penalties, y: Any, *tables: Any) -> LinearPath | None:
    """Sum up these tables, one under the other, if they are plain numbers."""
    if not (arrays := is_exact(y.dtype) and as_numbers(*tables)):
        return None
    X = arrays[0] if len(arrays) == 1 else np.vstack(arrays)
    return penalties.path(X, np.asarray(y, dtype=float))


def _prepared(
    model: Any, n_steps: int, X: Any, y: Any, split: Split
) -> tuple[Any, Any]:
    """Return both sides of a split, through first steps fitted on its training rows."""
    train, validation = split
    steps = clone(model.steps[:n_steps], safe=False) if n_steps else []
    X_train = fit_steps(steps, take_rows(X, train), take_rows(y, train))
    return X_train, through(steps, take_rows(X, validation))
