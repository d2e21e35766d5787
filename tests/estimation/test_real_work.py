"""Weights, inner searches and early stopping, each against a plain loop."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.datasets import load_diabetes
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import (
    AdaBoostRegressor,
    HistGradientBoostingRegressor,
    StackingRegressor,
    VotingRegressor,
)
from sklearn.feature_selection import RFECV
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import (
    ElasticNet,
    LassoCV,
    LogisticRegression,
    LogisticRegressionCV,
    Ridge,
    RidgeCV,
)
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    GroupShuffleSplit,
    KFold,
    LeaveOneGroupOut,
    LeavePGroupsOut,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_predict,
    cross_val_score,
)
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeRegressor

import cvlab
from cvlab import BootstrapSplit, WalkForwardSplit, evaluate

RNG = np.random.default_rng(888)
GROUPS = RNG.integers(12, size=120)
X = RNG.normal(size=(120, 3)) * [1, 10, 100] + RNG.normal(size=(12, 3))[GROUPS]
Y = X[:, 0] + np.sin(X[:, 1]) + RNG.normal(size=12)[GROUPS]
WEIGHTS = RNG.exponential(size=120) ** 2
DAYS = pd.date_range("2024-01-01", periods=120, tz="Europe/Oslo")[RNG.permutation(120)]
ALPHAS = {"alpha": [0.01, 3, 10, 30, 100]}
OUTER = GroupKFold(3)


@pytest.fixture(params=[False, True], ids=["routing off", "routing on"])
def run(request):
    def predictions(model, cv=OUTER, y=Y, features=X, **settings):
        if cv is OUTER:
            settings["groups"] = GROUPS
        with config_context(enable_metadata_routing=request.param):
            return evaluate(model, features, y, cv, **settings).out_of_fold

    return predictions


def loop(fit, cv=OUTER, method="predict"):
    """Each row's prediction from ``fit(train)``."""
    splits = list(cv.split(X, Y, GROUPS) if cv is OUTER else cv.split(X))
    parts = [pd.DataFrame(getattr(fit(t), method)(X[v]), v) for t, v in splits]
    return pd.concat(parts).reindex(range(120)).squeeze()


def scaled(model):
    return make_pipeline(StandardScaler(), model)


@pytest.mark.parametrize(
    ("model", "key"),
    [
        (Ridge(), "sample_weight"),
        (scaled(Ridge(9)), "ridge__sample_weight"),
        (scaled(scaled(Ridge(9))), "pipeline__ridge__sample_weight"),
        (
            scaled(AdaBoostRegressor(n_estimators=3, random_state=0)),
            "adaboostregressor__sample_weight",
        ),
        (
            TransformedTargetRegressor(scaled(Ridge(9)), transformer=StandardScaler()),
            "ridge__sample_weight",
        ),
        (VotingRegressor([("a", Ridge()), ("b", DummyRegressor())]), "sample_weight"),
        (StackingRegressor([("a", Ridge())], Ridge(), cv=2), "sample_weight"),
        (GridSearchCV(Ridge(), ALPHAS, cv=3), "sample_weight"),
        (
            GridSearchCV(Ridge(), ALPHAS, cv=3, scoring="neg_mean_absolute_error"),
            "sample_weight",
        ),
        (LassoCV(cv=3), "sample_weight"),
        (RidgeCV(), "sample_weight"),
        (lightgbm.LGBMRegressor(n_estimators=3, verbose=-1, n_jobs=1), "sample_weight"),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_weights_reach_the_fit(run, model, key):
    expected = loop(lambda t: clone(model).fit(X[t], Y[t], **{key: WEIGHTS[t]}))
    assert_allclose(run(model, weights=WEIGHTS), expected)
    assert not np.allclose(run(model), expected)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "model",
    [
        LogisticRegressionCV(Cs=3, cv=2),
        CalibratedClassifierCV(LogisticRegression(), cv=2),
    ],
    ids=["path", "calibrated"],
)
def test_weights_reach_a_classifier(run, model):
    expected = loop(
        lambda t: clone(model).fit(X[t], Y[t] > 0, sample_weight=WEIGHTS[t]),
        method="predict_proba",
    )
    assert_allclose(run(model, y=Y > 0, weights=WEIGHTS), expected)


def test_a_search_over_a_pipeline_fits_and_scores_with_weights(run):
    def fit(t):
        def fitted(alpha, rows):
            return scaled(Ridge(alpha)).fit(
                X[rows], Y[rows], ridge__sample_weight=WEIGHTS[rows]
            )

        folds = [(t[a], t[b]) for a, b in GroupKFold(3).split(t, None, GROUPS[t])]
        scores = {
            alpha: sum(
                fitted(alpha, a)[-1].score(
                    fitted(alpha, a)[0].transform(X[b]), Y[b], WEIGHTS[b]
                )
                for a, b in folds
            )
            for alpha in ALPHAS["alpha"]
        }
        return fitted(max(scores, key=scores.get), t)

    search = GridSearchCV(
        scaled(Ridge()), {"ridge__alpha": ALPHAS["alpha"]}, cv=GroupKFold(3)
    )
    assert_allclose(run(search, weights=WEIGHTS), loop(fit))
    swapped = {"ridge": [Ridge(alpha) for alpha in ALPHAS["alpha"]]}
    assert_allclose(
        run(search.set_params(param_grid=swapped), weights=WEIGHTS), loop(fit)
    )


def test_weights_reach_the_score():
    job = DummyRegressor(), [[0]] * 4, [0, 10, 0, 10], KFold(2)
    assert evaluate(*job, weights=[9, 1, 9, 1], metric="mae").mean == pytest.approx(1.8)
    only_score = evaluate(*job, weights=[9, 1, 9, 1], metric="mae", weigh_fit=False)
    assert only_score.mean == only_score.pooled == 5


@pytest.mark.parametrize(
    "model",
    [
        KNeighborsRegressor(),
        scaled(KNeighborsRegressor()),
        VotingRegressor([("a", Ridge()), ("b", KNeighborsRegressor())]),
    ],
)
def test_weights_that_cannot_arrive_are_refused(model):
    with pytest.raises(ValueError, match="KNeighborsRegressor takes no sample_weight"):
        evaluate(model, X, Y, KFold(2), weights=WEIGHTS)


def test_the_test_set_has_weights_and_columns_of_its_own():
    table = pd.DataFrame(X, columns=list("abc")).assign(w=WEIGHTS)
    shipped = DecisionTreeRegressor(random_state=0).fit(
        table[:80], Y[:80], WEIGHTS[:80]
    )
    expected = root_mean_squared_error(
        Y[80:], shipped.predict(table[80:]), sample_weight=WEIGHTS[80:]
    )
    job, backwards = (shipped, table[:80], Y[:80], KFold(2)), table[80:][list("wcba")]
    assert evaluate(
        *job, weights="w", test=(backwards, Y[80:])
    ).test_score == pytest.approx(expected)
    given = evaluate(*job, weights=WEIGHTS[:80], test=(backwards, Y[80:], WEIGHTS[80:]))
    assert given.test_score == pytest.approx(expected)
    blind = evaluate(*job, weights=WEIGHTS[:80], test=backwards)
    assert blind.test_score is None and blind.ensemble_score is None
    assert blind.test_predictions.index.equals(backwards.index)
    assert_allclose(blind.test_predictions, shipped.predict(table[80:]))


class Offset(RegressorMixin, BaseEstimator):
    def fit(self, X, y, offset=0, scale=1, groups=None, times=None):
        self.level_ = np.mean(y - offset) * scale
        self.seen_ = groups, times
        return self

    def predict(self, X):
        return np.full(len(X), self.level_)


@pytest.mark.parametrize(
    ("model", "prefix"),
    [
        (Offset(), ""),
        (scaled(Offset()), ""),
        (scaled(Offset()), "offset__"),
        (GridSearchCV(scaled(Offset()), {}, cv=GroupKFold(2)), "offset__"),
        (GridSearchCV(scaled(Offset()), {}, cv=2), ""),
    ],
)
def test_params_are_cut_to_the_fold(run, model, prefix):
    params = {f"{prefix}offset": list(WEIGHTS), f"{prefix}scale": 3}
    expected = loop(lambda t: Offset().fit(X[t], Y[t], WEIGHTS[t], 3))
    assert_allclose(run(model, params=params), expected)
    with pytest.raises(ValueError, match="names 'ofset' in its fit"):
        run(model, params={"ofset": 1})


def test_groups_and_times_reach_a_step_that_names_them():
    splits = list(KFold(2).split(X))
    result = evaluate(
        scaled(Offset()), X, Y, splits, groups=GROUPS, times=DAYS, keep_models=True
    )
    for model, (train, _) in zip(result.models, splits, strict=True):
        assert_array_equal(model[-1].seen_[0], GROUPS[train])
        assert_array_equal(model[-1].seen_[1], DAYS[train])


TUNED = {
    "search": lambda cv: GridSearchCV(Ridge(), ALPHAS, cv=cv),
    "after a scaler": lambda cv: scaled(GridSearchCV(Ridge(), ALPHAS, cv=cv)),
    "lasso": lambda cv: scaled(LassoCV(cv=cv)),
    "ridge": lambda cv: RidgeCV(ALPHAS["alpha"], cv=cv),
    "selector": lambda cv: make_pipeline(RFECV(Ridge(), cv=cv), Ridge()),
    "in a column": lambda cv: make_pipeline(
        make_column_transformer((RFECV(Ridge(), cv=cv), [0, 1, 2])), Ridge()
    ),
    "other target": lambda cv: TransformedTargetRegressor(
        LassoCV(cv=cv), transformer=StandardScaler()
    ),
}


@pytest.mark.parametrize("make", TUNED.values(), ids=TUNED)
def test_groups_and_times_reach_an_inner_splitter(run, make):
    for cv in GroupKFold(3), LeaveOneGroupOut():
        expected = loop(
            lambda t, cv=cv: make(list(cv.split(t, None, GROUPS[t]))).fit(X[t], Y[t])
        )
        assert_allclose(run(make(cv)), expected)
    outer = WalkForwardSplit(2, times=DAYS)
    expected = loop(
        lambda t: make(list(WalkForwardSplit(3, times=DAYS[t]).split(t))).fit(
            X[t], Y[t]
        ),
        outer,
    )
    inner = WalkForwardSplit(3)
    assert_allclose(run(make(inner), WalkForwardSplit(2), times=DAYS), expected)
    assert_allclose(
        run(make(inner), WalkForwardSplit(2), features=pd.DataFrame(X, DAYS)), expected
    )
    assert_allclose(run(make(WalkForwardSplit(3, times=DAYS)), outer), expected)


def test_groups_reach_a_stack(run):
    def make(cv):
        return StackingRegressor([("a", Ridge()), ("b", KNeighborsRegressor())], cv=cv)

    expected = loop(
        lambda t: make(list(GroupKFold(3).split(t, None, GROUPS[t]))).fit(X[t], Y[t])
    )
    assert_allclose(run(make(GroupKFold(3))), expected)


def test_groups_reach_a_splitter_two_levels_down(run):
    model = GridSearchCV(
        CalibratedClassifierCV(LinearSVC(), cv=GroupKFold(2)),
        {"estimator__C": [1e-3, 1]},
        cv=GroupKFold(3),
    )
    with config_context(enable_metadata_routing=True):
        expected = loop(
            lambda t: clone(model).fit(X[t], Y[t] > 0, groups=GROUPS[t]),
            method="predict_proba",
        )
    assert_allclose(run(model, y=Y > 0), expected)


def test_a_kept_search_has_its_own_splitter_back():
    search = GridSearchCV(Ridge(), ALPHAS, cv=GroupKFold(2))
    result = evaluate(search, X, Y, OUTER, groups=GROUPS, keep_models=True)
    assert [type(model.cv) for model in result.models] == [GroupKFold] * 3
    assert not hasattr(evaluate(search, X, Y, OUTER, groups=GROUPS), "models")


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks_stay_on_in_every_split():
    job = (
        GridSearchCV(
            ElasticNet(alpha=0.1), {"l1_ratio": np.arange(0.1, 1.3, 0.3)}, cv=3
        ),
        *load_diabetes(return_X_y=True),
    )
    expected = -cross_val_score(
        *job, cv=KFold(4), scoring="neg_root_mean_squared_error"
    )
    assert_allclose(evaluate(*job, KFold(4)).scores, expected)


STOP = GroupShuffleSplit(1, test_size=0.3, random_state=888)


def stopped(fit):
    def on(t):
        kept, stop = (t[side] for side in next(STOP.split(t, None, GROUPS[t])))
        scaler = StandardScaler().fit(X[kept])
        return make_pipeline(scaler, fit(scaler.transform(X), kept, stop))

    return loop(on)


def test_scikit_learns_boosting_stops_on_rows_of_its_own(run):
    trees = HistGradientBoostingRegressor(
        min_samples_leaf=3, n_iter_no_change=2, learning_rate=0.3
    )

    def fit(Z, a, b):
        model = clone(trees).set_params(early_stopping=True)
        model.fit(
            Z[a], Y[a], WEIGHTS[a], X_val=Z[b], y_val=Y[b], sample_weight_val=WEIGHTS[b]
        )
        assert model.n_iter_ < 100
        return model

    expected = stopped(fit)
    assert_allclose(run(scaled(trees), stopping=STOP, weights=WEIGHTS), expected)
    search = GridSearchCV(scaled(trees), {}, cv=2)
    assert_allclose(run(search, stopping=STOP, weights=WEIGHTS), expected)


@pytest.mark.filterwarnings("ignore")
def test_lightgbm_stops_on_rows_of_its_own(run):
    trees = lightgbm.LGBMRegressor(
        min_child_samples=3, verbose=-1, n_jobs=1, random_state=0
    )

    def fit(Z, a, b):
        model = clone(trees).set_params(early_stopping_rounds=2)
        model.fit(
            Z[a],
            Y[a],
            WEIGHTS[a],
            eval_set=[(Z[b], Y[b])],
            eval_sample_weight=[WEIGHTS[b]],
        )
        assert model.best_iteration_ < 100
        return model

    expected, settings = stopped(fit), {"stopping": STOP, "weights": WEIGHTS}
    callbacks = {"callbacks": [lightgbm.early_stopping(2, verbose=False)]}
    assert_allclose(run(scaled(trees), params=callbacks, **settings), expected)
    patient = clone(trees).set_params(early_stopping_rounds=2)
    assert_allclose(run(scaled(patient), **settings), expected)
    with pytest.raises(ValueError, match="would never stop early"):
        run(trees, **settings)
    with pytest.raises(ValueError, match="whose fit takes X_val or eval_set"):
        run(Ridge(), **settings)


def test_out_of_fold_rows_keep_the_index_and_order_of_the_table():
    table = pd.DataFrame(X, index=[f"row {i}" for i in RNG.permutation(120)])
    labels, cv = np.where(Y > 0, "up", "down"), KFold(4, shuffle=True, random_state=0)
    found = evaluate(LogisticRegression(), table, labels, cv).out_of_fold
    expected = cross_val_predict(
        LogisticRegression(), X, labels, cv=cv, method="predict_proba"
    )
    pd.testing.assert_frame_equal(
        found, pd.DataFrame(expected, table.index, ["down", "up"])
    )
    found = evaluate(LinearSVC(), table, labels, cv).out_of_fold
    assert found.tolist() == cross_val_predict(LinearSVC(), X, labels, cv=cv).tolist()


def test_rows_validated_never_or_twice():
    splits = [([0], [1, 2]), ([3], [2])]
    result = evaluate(DummyRegressor(), X[:4], [2, 0, 0, 6], splits)
    assert_array_equal(result.out_of_fold, [np.nan, 2, 4, np.nan])
    assert result.by(list("abbc")).to_dict("index") == {
        "b": {"n_rows": 2, "score": pytest.approx(np.sqrt(44 / 3))}
    }


def test_scores_by_label_are_weighted_and_matched_by_index():
    table = pd.DataFrame(X, index=np.arange(120) + 7)
    result = evaluate(Ridge(), table, Y, KFold(3), weights=WEIGHTS)
    found = result.by(pd.Series(GROUPS, table.index, name="shop")[::-1])
    assert (
        found.index.name == "shop"
        and found["n_rows"].tolist() == np.bincount(GROUPS).tolist()
    )
    for shop, score in found["score"].items():
        rows = shop == GROUPS
        assert score == pytest.approx(
            root_mean_squared_error(
                Y[rows], result.out_of_fold[rows], sample_weight=WEIGHTS[rows]
            )
        )


def test_a_ranking_metric_by_label_ranks_within_a_split():
    result = evaluate(LogisticRegression(), X, Y > 0, KFold(3), metric="auc")
    assert result.by(["all"] * 120).loc["all", "score"] == pytest.approx(result.mean)


def test_each_fold_gets_other_random_numbers_and_a_seed_repeats_them():
    model = make_pipeline(TargetEncoder(), RBFSampler(n_components=3), Ridge())
    first, again = (
        evaluate(
            model,
            GROUPS[:, None],
            Y,
            KFold(3, shuffle=True),
            random_state=seed,
            keep_models=True,
        )
        for seed in (5, np.int64(5))
    )
    assert_array_equal(first.scores, again.scores)
    assert len({fitted[1].random_state for fitted in first.models}) == 3


@pytest.mark.parametrize(
    "cv",
    [
        KFold(2),
        cvlab.BootstrapSplit(2),
        cvlab.BinnedStratifiedKFold(2),
        cvlab.PurgedKFold(2, times="row order"),
    ],
    ids=repr,
)
def test_ignored_groups_are_named(cv):
    with pytest.warns(UserWarning, match="ignores groups"):
        evaluate(Ridge(), X, Y, cv, groups=GROUPS)


def test_row_order_is_not_taken_for_time_when_the_times_say_otherwise():
    with pytest.warns(UserWarning, match="KFold ignores times"):
        evaluate(Ridge(), X, Y, KFold(2), times=DAYS)
    with pytest.raises(ValueError, match="would train on the future"):
        evaluate(Ridge(), pd.DataFrame(X, DAYS), Y, TimeSeriesSplit(2))


def test_too_many_predictions_are_refused_after_a_few_fits(count_fits):
    rows, fits = np.arange(30_000), count_fits(DummyRegressor)
    with pytest.raises(ValueError, match="712,530,000 held-out predictions.*compare"):
        evaluate(
            DummyRegressor(), rows[:, None], rows, LeavePGroupsOut(5), groups=rows % 30
        )
    assert len(fits) < 10


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("labels", [[1, 2], ["no", "yes"], [3, 1, 2]], ids=str)
def test_stopping_does_not_depend_on_how_classes_are_written(labels):
    trees = lightgbm.LGBMClassifier(
        early_stopping_rounds=3,
        min_child_samples=3,
        verbose=-1,
        n_jobs=1,
        random_state=0,
    )
    codes, table = (
        np.argsort(np.argsort(Y)) * len(labels) // 120,
        pd.DataFrame(X, columns=list("abc")),
    )
    found, expected = (
        evaluate(
            trees, table, y, OUTER, groups=GROUPS, stopping=STOP, metric="log_loss"
        ).scores
        for y in (np.sort(labels)[codes], codes)
    )
    assert_allclose(found, expected)


def test_weights_from_a_column_weigh_the_test_set_and_others_must_be_given():
    table = pd.DataFrame(X, columns=list("abc")).assign(w=WEIGHTS)
    job, test = (Ridge(), table[:80], Y[:80], KFold(2)), (table[80:], Y[80:])
    expected = evaluate(
        *job, weights=WEIGHTS[:80], test=(*test, WEIGHTS[80:])
    ).test_score
    assert evaluate(*job, weights=table["w"][:80], test=test).test_score == expected
    with pytest.raises(ValueError, match="test set has none"):
        evaluate(*job, weights=table["w"][:80] ** 2, test=test)


@pytest.mark.filterwarnings("error")
def test_saved_group_folds_fit_the_same_table_with_its_text_trimmed(tmp_path):
    table = pd.DataFrame({"x": X[:, 0], "shop": [f"s{shop} " for shop in GROUPS]})
    table.to_csv(tmp_path / "table.csv", index=False)
    cvlab.save_splits(tmp_path / "folds.csv", OUTER, table, groups="shop")
    cv = cvlab.load_splits(
        tmp_path / "folds.csv", cvlab.read_table(tmp_path / "table.csv")
    )
    found = evaluate(Ridge(), X, Y, cv, groups=GROUPS).scores
    assert_allclose(found, evaluate(Ridge(), X, Y, OUTER, groups=table["shop"]).scores)


def test_a_pipeline_still_transforms_the_parameters_that_it_lists(run):
    trees = HistGradientBoostingRegressor(
        early_stopping=True, min_samples_leaf=3, max_iter=30
    )
    own = {"X_val": X[:20] + 1, "y_val": Y[:20]}

    def fit(t):
        scaler = StandardScaler().fit(X[t])
        rows = own | {"X_val": scaler.transform(own["X_val"])}
        return make_pipeline(
            scaler, clone(trees).fit(scaler.transform(X[t]), Y[t], **rows)
        )

    model = scaled(trees).set_params(transform_input=["X_val"])
    assert_allclose(run(model, params=own), loop(fit))


def test_an_inner_splitter_purges_by_the_outer_horizon(run):
    outer = WalkForwardSplit(2, times=DAYS, horizon=5)
    inherited, told, unpurged = (
        run(LassoCV(cv=WalkForwardSplit(3, horizon=horizon)), outer)
        for horizon in (None, 5, 0)
    )
    assert_array_equal(inherited, told)
    assert not np.allclose(inherited, unpurged)


def test_no_copy_of_a_stopping_row_is_trained_on():
    class Watcher(DummyRegressor):
        def __init__(self, n_iter_no_change=1):
            super().__init__()
            self.n_iter_no_change = n_iter_no_change

        def fit(self, X, y, X_val=None, y_val=None):
            self.shared_ = set(y) & set(y_val)
            return super().fit(X, y)

    cv, stop = BootstrapSplit(2, random_state=888), ShuffleSplit(1, test_size=0.3)
    models = evaluate(Watcher(), X, Y, cv, stopping=stop, keep_models=True).models
    assert [model.shared_ for model in models] == [set(), set()]


def test_an_offset_that_the_predictions_would_lack_is_refused():
    with pytest.raises(ValueError, match="weights=exposure"):
        evaluate(Ridge(), X, Y, KFold(2), params={"init_score": WEIGHTS})
