"""The goals for estimating errors."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from cvmatrix import CVMatrix
from mlxtend.evaluate import bootstrap_point632_score
from numpy.testing import assert_allclose
from sklearn.base import is_classifier
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge, RidgeCV
from sklearn.model_selection import (
    KFold,
    LeaveOneOut,
    RepeatedKFold,
    cross_val_score,
)
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import cvlab

from .data import SEED, regression
from .measure import (
    Job,
    Row,
    best_times,
    faster,
    peak_allocated,
    seconds,
    under,
    within,
)

# mlxtend takes seconds for each resample, and does the same work on every one.
MLXTEND_RESAMPLES = 5


def _race(work: str, peer: str, ours: Job, theirs: Job, goal: float) -> Row:
    assert_allclose(ours(), theirs(), rtol=1e-8)
    return faster(work, peer, *best_times(ours, theirs), goal=goal)


def _evaluate(model: Any, X: Any, y: Any, cv: Any) -> Any:
    metric = "accuracy" if y.dtype == bool else "mse"
    return cvlab.evaluate(model, X, y, cv, metric=metric).scores


def _cross_val_score(model: Any, X: Any, y: Any, cv: Any) -> Any:
    scoring = "accuracy" if y.dtype == bool else "neg_mean_squared_error"
    return abs(cross_val_score(model, X, y, cv=cv, scoring=scoring))


def _against_scikit_learn(work: str, goal: float, *job: Any) -> Row:
    ours, theirs = partial(_evaluate, *job), partial(_cross_val_score, *job)
    return _race(work, "`cross_val_score`", ours, theirs, goal)


def _cvmatrix(model: Any, X: Any, y: Any, cv: Any) -> list[float]:
    scaled = isinstance(model, Pipeline)
    matrices = CVMatrix(scale_X=scaled, scale_Y=False, ddof=0, copy=False)
    matrices.fit(X, y)
    penalty, scores = (model[-1] if scaled else model).alpha * np.eye(X.shape[1]), []
    for _, rows in cv.split(X):
        (XTX, XTY), (X_mean, X_std, y_mean, _) = matrices.training_XTX_XTY(rows)
        centred = (X[rows] - X_mean) / X_std if scaled else X[rows] - X_mean
        guesses = centred @ np.linalg.solve(XTX + penalty, XTY) + y_mean
        scores.append(np.mean((y[rows] - guesses[:, 0]) ** 2))
    return scores


def bootstrap() -> Iterator[Row]:
    """Time .632+ against mlxtend, whose definition gives another value."""
    tree = DecisionTreeClassifier(random_state=SEED)

    def ours(n_rows: int, n_resamples: int) -> Job:
        X, y = regression(n_rows)
        return lambda: cvlab.bootstrap_error(
            tree, X, y > 0, n_resamples=n_resamples, random_state=SEED
        )

    X, y = regression(2000)
    options = {"n_splits": MLXTEND_RESAMPLES, "method": ".632+", "random_seed": SEED}
    theirs = seconds(lambda: bootstrap_point632_score(tree, X, 1 * (y > 0), **options))
    taken = *best_times(ours(2000, 200)), theirs * 200 / MLXTEND_RESAMPLES
    peer = f"mlxtend (scaled from {MLXTEND_RESAMPLES} resamples)"
    yield faster(".632+, 200 resamples, a tree, 2,000 rows", peer, *taken, goal=30)

    growth = peak_allocated(ours(20_000, 5)) / peak_allocated(ours(2000, 5))
    yield under(".632+, peak memory at ten times the rows", growth, 11, "times")


def repeated() -> Iterator[Row]:
    """Time repeated k-fold of a ridge against scikit-learn and cvmatrix."""
    cv = RepeatedKFold(n_splits=10, n_repeats=10, random_state=SEED)
    for n_rows in 200, 2000:
        work = f"Ridge, 10×10 repeated k-fold, {n_rows:,} × 10"
        job = Ridge(), *regression(n_rows), cv
        yield _against_scikit_learn(work, 40, *job)
        ours, theirs = partial(_evaluate, *job), partial(_cvmatrix, *job)
        yield _race(work, "cvmatrix and a solver", ours, theirs, 2)
    for n_features in 8, 15, 25, 50:
        work = f"Scaler and ridge, 10×10 repeated k-fold, 1,500 × {n_features}"
        job = (
            make_pipeline(StandardScaler(), Ridge()),
            *regression(1500, n_features),
            cv,
        )
        ours, theirs = partial(_evaluate, *job), partial(_cvmatrix, *job)
        yield _race(work, "cvmatrix and a solver", ours, theirs, 2.5)


def leave_one_out() -> Iterator[Row]:
    """Time leave-one-out of a ridge against scikit-learn's closed form."""
    X, y = regression(2000)
    yield _race(
        "Ridge, leave-one-out, 2,000 × 10",
        "`RidgeCV`",
        lambda: _evaluate(Ridge(), X, y, LeaveOneOut()).mean(),
        lambda: -RidgeCV([1.0]).fit(X, y).best_score_,
        2,
    )


def large() -> Iterator[Row]:
    """Time five folds of a ridge on a large table."""
    job = Ridge(), *regression(100_000, 50), KFold(5)
    yield _against_scikit_learn("Ridge, 5-fold, 100,000 × 50", 3, *job)


def other_models() -> Iterator[Row]:
    """Time models that have no shortcut."""
    X, y = regression(1000)
    frame = pd.DataFrame(X).rename(columns=str)
    models = {
        "Scaled logistic regression": make_pipeline(
            StandardScaler(), LogisticRegression()
        ),
        "A forest of 10 trees": RandomForestRegressor(
            10, max_depth=4, random_state=SEED
        ),
        "20 boosted trees": HistGradientBoostingRegressor(max_iter=20, max_depth=4),
    }
    for name, model in models.items():
        job = model, frame, y > 0 if is_classifier(model) else y, KFold(5)
        yield _against_scikit_learn(f"{name}, 5-fold, a 1,000 × 10 frame", 1, *job)


def interval() -> Iterator[Row]:
    """Time an interval beside the evaluation that it is for."""
    X, y = regression(10_000)
    evaluate = partial(cvlab.evaluate, HistGradientBoostingRegressor(), X, y, KFold(5))
    taken = best_times(evaluate().interval, evaluate)
    yield within(
        "`interval()`, boosted trees, 10,000 × 10", "`evaluate`", *taken, goal=0.1
    )
