"""Picking a model, checked against plain scikit-learn and against sums done by hand."""

import numpy as np
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal
from sklearn.base import clone
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score, root_mean_squared_error
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    cross_val_predict,
    cross_val_score,
)
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

import cvlab

MODELS = {"line": Ridge(), "near": KNeighborsRegressor(), "mean": DummyRegressor()}
FOLDS = {"2": KFold(2), "4": KFold(4)}


def recorded(world):
    samples = []

    def draw(rng):
        samples.append(world.draw(rng))
        return samples[-1]

    return cvlab.World(world.name, draw), samples


def select(world=None, models=MODELS, schemes=FOLDS, **options):
    world = world or cvlab.independent_world(20, noise=2, n_new=200)
    options = {"n_repeats": 12, "random_state": 888} | options
    return cvlab.selection_study(world, models, schemes, **options)


def test_a_loss_against_plain_scikit_learn():
    world, samples = recorded(cvlab.independent_world(20, noise=2, n_new=200))
    summary, hits, regrets = select(world).summary.loc["4"], [], []
    for s in samples:
        estimates, truths = [], []
        for model in MODELS.values():
            held_out = cross_val_predict(model, s.X, s.y, cv=KFold(4))
            estimates.append(root_mean_squared_error(s.y, held_out))
            new = clone(model).fit(s.X, s.y).predict(s.X_new)
            truths.append(root_mean_squared_error(s.y_new, new))
        hits.append(np.argmin(estimates) == np.argmin(truths))
        regrets.append(truths[np.argmin(estimates)] / min(truths) - 1)
    assert 0 < np.mean(hits) < 1
    for name, values in ("best_share", hits), ("regret", regrets):
        assert summary[name] == pytest.approx(np.mean(values))
        assert summary[f"{name}_se"] == pytest.approx(np.std(values, ddof=1) / 12**0.5)


def test_a_score_against_plain_scikit_learn():
    world, samples = recorded(cvlab.rare_class_world(40, share=0.5, n_new=200))
    models = {"line": LogisticRegression(), "near": KNeighborsClassifier()}
    found, regrets = select(world, models, {"2": KFold(2)}, metric="auc"), []
    for s in samples:
        estimates, truths = [], []
        for model in models.values():
            scores = cross_val_score(model, s.X, s.y, cv=KFold(2), scoring="roc_auc")
            estimates.append(scores.mean())
            new = clone(model).fit(s.X, s.y).predict_proba(s.X_new)[:, 1]
            truths.append(roc_auc_score(s.y_new, new))
        regrets.append(max(truths) - truths[np.argmax(estimates)])
    assert max(regrets) > 0
    assert found.regrets["2"].tolist() == pytest.approx(regrets)


def test_one_pass_holds_each_models_own_study():
    world = cvlab.grouped_world(8, 5, n_new=100)
    models = MODELS | {"tree": DecisionTreeRegressor(max_features=1)}
    schemes = {"rows": KFold(3, shuffle=True), "groups": GroupKFold(3)}
    found = select(world, models, schemes, n_repeats=3)
    for name, model in models.items():
        alone = cvlab.study(world, model, schemes, n_repeats=3, random_state=888)
        assert_frame_equal(found.study(name).estimates, alone.estimates)
        assert_series_equal(found.study(name).truth, alone.truth)


def test_models_share_splits_that_can_be_read_only_once():
    def once(sample):
        return KFold(3, shuffle=True, random_state=888).split(sample.X)

    twins = {"a": KNeighborsRegressor(), "b": KNeighborsRegressor()}
    found = select(models=twins, schemes={"once": once}, n_repeats=2)
    assert found.picks.loc["once"].tolist() == [0.5, 0.5]
    assert found.summary.loc["once"].tolist() == [1, 0, 0, 0]


def test_own_estimates_and_ties():
    schemes = {
        "blind": lambda sample: dict.fromkeys(MODELS, 1),
        "stubborn": lambda sample: {"mean": 1, "near": 0, "line": 1},
    }
    found = select(schemes=schemes)
    cost = found.truth.div(found.truth.min(axis=1), axis=0) - 1
    assert found.summary.loc["blind", "best_share"] == pytest.approx(1 / 3)
    expected = [cost.mean(axis=None), cost["near"].mean()]
    assert found.summary["regret"].tolist() == pytest.approx(expected)
    assert "12 simulated data sets" in repr(found)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"models": {"one": Ridge()}}, "two or more"),
        ({"models": [Ridge(), Ridge()]}, "two or more"),
        ({"metric": lambda y, guess: 1.0}, "greater_is_better"),
        ({"schemes": {"own": lambda sample: 1.0}}, "an estimate for each"),
        ({"schemes": {"own": lambda s: dict.fromkeys(MODELS, np.nan)}}, "undefined"),
        (
            {
                "world": cvlab.noise_world(),
                "models": {"a": Ridge(), "b": LogisticRegression()},
            },
            "different metrics",
        ),
    ],
)
def test_refusals(options, words):
    with pytest.raises(ValueError, match=words):
        select(**options)


def test_both_studies_are_identical_on_dask(on_dask):
    table = cvlab.grouped_world(100).sample(888)
    world = cvlab.table_world(
        table.X, table.y, size=10, groups=table.groups, meets="new groups"
    )
    models = {"line": Ridge(), "tree": DecisionTreeRegressor(max_features=1)}
    schemes = {"rows": KFold(3, shuffle=True), "groups": lambda sample: GroupKFold(3)}

    def both(n_jobs):
        options = {"n_repeats": 4, "random_state": 888, "n_jobs": n_jobs}
        one = cvlab.study(world, models["tree"], schemes, **options)
        several = cvlab.selection_study(world, models, schemes, **options)
        return one.repeats, several.estimates, several.truth, several.summary

    with on_dask():
        found = both(2)
    for there, here in zip(found, both(1), strict=True):
        assert_frame_equal(there, here, check_exact=True)
