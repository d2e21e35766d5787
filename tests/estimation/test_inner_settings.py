"""Weights, horizons and the order of classes reach all that should follow them."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import cohen_kappa_score, make_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold, ShuffleSplit, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier

import cvlab
from cvlab import WalkForwardSplit, evaluate

RNG = np.random.default_rng(888)
X = pd.DataFrame({"t": np.arange(240)})
Y = np.convolve(RNG.normal(size=259), np.ones(20), "valid")
WEIGHTS = RNG.gamma(0.5, size=240)
GRADES = pd.qcut(pd.Series(Y), 3, labels=["low", "mid", "high"])
CV, TREE = KFold(3, shuffle=True, random_state=888), DecisionTreeClassifier(max_depth=2)
OUTER = WalkForwardSplit(2, test_size=20, horizon=20)


def search(horizon=None):
    inner = WalkForwardSplit(4, test_size=2, horizon=horizon)
    return GridSearchCV(KNeighborsRegressor(), {"n_neighbors": [1, 40]}, cv=inner)


@pytest.mark.parametrize(
    "scoring", [lambda model, X, y: 0.0, make_scorer(lambda y, p: 0.0), "neg_max_error"]
)
def test_an_inner_score_that_takes_no_weights_is_refused(scoring):
    model = GridSearchCV(Ridge(), {"alpha": [1, 2]}, scoring=scoring)
    with pytest.raises(ValueError, match="scoring of GridSearchCV takes no"):
        evaluate(model, X, Y, CV, weights=WEIGHTS)


def test_compare_refits_with_the_horizon_of_each_scheme():
    job = {"times": "t", "test": (X[200:], Y[200:])}
    schemes = {h: WalkForwardSplit(2, test_size=20, horizon=h) for h in (0, 20)}
    found = cvlab.compare(search(), X[:200], Y[:200], schemes, **job).test
    expected = [
        evaluate(search(h), X[:200], Y[:200], OUTER, **job).test_score for h in schemes
    ]
    assert expected[0] != expected[1]
    assert_allclose(found, expected)


def test_compare_models_passes_the_horizon_on():
    found = cvlab.compare_models(search(), search(20), X, Y, OUTER, times="t")
    assert found.difference == 0


def test_a_share_stays_as_long_inside():
    outer = WalkForwardSplit(2, test_size=60, horizon=0.1)
    found, expected = (
        evaluate(search(h), X, Y, outer, times="t", keep_models=True)
        .models[0]
        .best_score_
        for h in (None, 24)
    )
    assert found == expected


def test_purged_listed_splits_need_an_inner_horizon(tmp_path):
    cvlab.save_splits(tmp_path / "splits.csv", OUTER, X, times="t")
    saved = cvlab.load_splits(tmp_path / "splits.csv", X)
    run = partial(evaluate, X=X, y=Y, times="t")
    for cv in saved, list(saved), iter(saved):
        with pytest.raises(ValueError, match="gap in time"):
            run(search(), cv=cv)
    with pytest.raises(ValueError, match="gap in time"):
        run(HistGradientBoostingRegressor(), cv=saved, stopping=WalkForwardSplit(1))
    with pytest.raises(ValueError, match="gap in time"):
        cvlab.compare_models(Ridge(), search(), X, Y, saved, times="t")
    assert run(search(20), cv=saved).mean == run(search(), cv=OUTER).mean
    plain = WalkForwardSplit(2, times="t")
    assert run(search(), cv=list(plain.split(X))).mean == run(search(), cv=plain).mean


def kappa(y, prediction, labels=None):
    return cohen_kappa_score(y, prediction, weights="quadratic", labels=labels)


@pytest.mark.parametrize(
    "metric", [kappa, make_scorer(kappa), lambda y, p: np.mean(y > p)]
)
def test_ordered_classes_are_not_taken_alphabetically(metric):
    with pytest.raises(ValueError, match=r"y\.cat\.codes"):
        evaluate(TREE, X, GRADES, CV, metric=metric)


@pytest.mark.parametrize(
    "function",
    [
        partial(kappa, labels=["low", "mid", "high"]),
        partial(metrics.f1_score, average="macro"),
        lambda y, p: np.mean((y == "high") & (p != "high")),
    ],
)
def test_a_function_that_names_its_classes_or_needs_no_order_is_served(function):
    expected = cross_val_score(TREE, X, GRADES, cv=CV, scoring=make_scorer(function))
    assert_allclose(evaluate(TREE, X, GRADES, CV, metric=function).scores, expected)


@pytest.mark.parametrize(
    "function", [lambda y, p: roc_auc_score(y, p), partial(roc_auc_score, max_fpr=0.2)]
)
def test_a_wrapped_auc_is_not_handed_labels(function):
    with pytest.raises(ValueError, match="predicted labels"):
        evaluate(TREE, X, Y > 0, CV, metric=make_scorer(function))


def test_a_scorer_gets_the_series_that_scikit_learn_gives_it():
    y = pd.Series(Y, X.index[::-1])
    costs, rows = pd.Series(WEIGHTS), X.set_axis(y.index)
    scorer = make_scorer(lambda y, p: (abs(y - p) * costs[y.index]).mean() / y.std())
    expected = cross_val_score(Ridge(), rows, y, cv=CV, scoring=scorer)
    assert_allclose(evaluate(Ridge(), rows, y, CV, metric=scorer).scores, expected)


@pytest.mark.parametrize("key", ["sample_weight", "boost__sample_weight"])
def test_weights_in_params_weigh_the_stopping_set(key):
    model = Pipeline([("boost", HistGradientBoostingRegressor(max_iter=3))])
    job = {"stopping": ShuffleSplit(1), "keep_models": True, "random_state": 888}
    found, expected = (
        evaluate(model, X, Y, CV, **job, **given).models[0][-1].validation_score_
        for given in ({"params": {key: WEIGHTS}}, {"weights": WEIGHTS})
    )
    assert_allclose(found, expected)


def test_a_test_set_that_was_left_in_the_table_is_refused():
    rng = np.random.default_rng(888)
    features, y = rng.normal(size=(80, 2)), rng.normal(size=80)
    with pytest.raises(ValueError, match="also in X"):
        cvlab.evaluate(Ridge(), features, y, KFold(2), test=(features[60:], y[60:]))
    flags, y = 1.0 * (features > 0), 1.0 * (y > 0)
    result = cvlab.evaluate(
        Ridge(), flags[:60], y[:60], KFold(2), test=(flags[60:], y[60:])
    )
    assert result.test_score > 0
