import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as Discriminant
from sklearn.dummy import DummyRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneGroupOut,
    LeaveOneOut,
    RepeatedKFold,
    ShuffleSplit,
    TimeSeriesSplit,
)
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import cvlab
from cvlab import evaluate
from cvlab.core.named_metrics import NAMED
from cvlab.estimation.held_out import HeldOut
from cvlab.estimation.intervals import ends
from cvlab.estimation.intervals.ends import wilson
from cvlab.estimation.intervals.spread import Spread
from cvlab.estimation.intervals.terms import Tally
from cvlab.estimation.intervals.training import Training
from cvlab.estimation.scorer import Scorer

N = 240
RANDOM = np.random.default_rng(888)
X = RANDOM.normal(size=(N, 3))
Y = X.sum(axis=1) + 2 * RANDOM.normal(size=N)
GROUPS, TIMES = RANDOM.permutation(N) % 30, RANDOM.permutation(N) // 4
WEIGHTS = RANDOM.uniform(0.2, 3, N)
SHUFFLED, FORWARD = KFold(5, shuffle=True, random_state=888), cvlab.WalkForwardSplit(5)


def terms_of(metric, y, response, weights, classes=None):
    tally = Tally(Scorer(NAMED[metric], y, weights, classes))
    size = np.array([len(y)])
    tally.add(HeldOut(size, size, np.arange(len(y)), {NAMED[metric].needs: response}))
    return tally.terms()


def weighted_auc(y, scores, sample_weight):
    columns = [(1, scores)] if scores.ndim == 1 else enumerate(scores.T)
    return np.mean(
        [roc_auc_score(y == k, s, sample_weight=sample_weight) for k, s in columns]
    )


@pytest.mark.parametrize(
    ("metric", "score", "y", "response"),
    [
        ("r2", r2_score, Y, X[:, 0]),
        ("auc", weighted_auc, 1 * (Y > 1), X[:, 0].round()),
        ("auc", weighted_auc, np.digitize(Y, [-1, 2]), X.round(1)),
    ],
    ids=["r2", "auc", "three classes"],
)
def test_a_rows_term_is_the_derivative_by_its_weight(metric, score, y, response):
    classes = np.unique(y) if metric == "auc" else None
    terms = terms_of(metric, y, response, WEIGHTS, classes)
    whole = score(y, response, sample_weight=WEIGHTS)
    nudged = [
        score(y, response, sample_weight=WEIGHTS * (1 + 1e-6 * (np.arange(N) == row)))
        for row in range(12)
    ]
    assert terms.loss == pytest.approx(1 - whole)
    assert_allclose(terms.moves[:12], (whole - np.array(nudged)) / 1e-6, atol=1e-7)


def test_the_variance_over_groups_is_the_jackknifes():
    spread = Spread.over("groups", GROUPS, terms_of("mae", Y, 0 * Y, WEIGHTS))
    whole = np.average(abs(Y), weights=WEIGHTS)
    each = [
        np.average(abs(Y), weights=WEIGHTS * (group != GROUPS)) for group in range(30)
    ]
    assert spread.variance == pytest.approx(29 * np.mean((each - whole) ** 2))


@pytest.mark.parametrize("wrong", [0, 3, 40])
def test_wilsons_interval(wrong):
    expected = stats.binomtest(wrong, 40).proportion_ci(method="wilson")
    assert_allclose(wilson(wrong / 40, 40, stats.norm.ppf(0.975)), expected, atol=1e-12)


@pytest.mark.parametrize(
    ("cv", "known", "units"),
    [
        (SHUFFLED, {}, "240 rows"),
        (LeaveOneOut(), {}, "240 rows"),
        (RepeatedKFold(n_repeats=3, random_state=888), {}, "240 rows"),
        (ShuffleSplit(1, test_size=50, random_state=888), {}, "50 rows"),
        (cvlab.BootstrapSplit(30, random_state=888), {}, "240 rows"),
        (GroupKFold(5), {"groups": GROUPS}, "30 groups"),
        (LeaveOneGroupOut(), {"groups": GROUPS}, "30 groups"),
        (TimeSeriesSplit(5), {}, "5 periods"),
        (FORWARD, {"times": TIMES}, "5 periods"),
        (cvlab.WalkForwardSplit(1), {"times": TIMES}, "5 periods"),
        (
            cvlab.WalkForwardSplit(9, test_size=10, step=4),
            {"times": TIMES},
            "8 periods",
        ),
        (cvlab.CombinatorialPurgedKFold(), {"times": TIMES}, "8 periods"),
        (
            cvlab.GroupedWalkForwardSplit(),
            {"times": TIMES, "groups": GROUPS},
            "5 periods and 30 groups",
        ),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_splitter_its_list_and_its_file_give_one_interval(cv, known, units, tmp_path):
    cvlab.save_splits(tmp_path / "splits.csv", cv, X, **known)
    saved = cvlab.load_splits(tmp_path / "splits.csv", X)
    result = evaluate(Ridge(), X, Y, cv, **known)
    interval = result.interval()
    assert f"over {units}" in interval.method
    assert interval.low < result.pooled < interval.high
    assert interval.estimate == pytest.approx(result.pooled)
    assert_allclose(
        evaluate(Ridge(), X, Y, iter(list(saved)), **known).interval(), interval
    )
    with warnings.catch_warnings(action="ignore"):
        assert_allclose(evaluate(Ridge(), X, Y, saved, **known).interval(), interval)


def test_forward_splits_are_known_without_their_times():
    splits = list(FORWARD.split(X, times=TIMES))
    assert "the next period" in evaluate(Ridge(), X, Y, splits).interval().method


def test_regions_are_the_units_of_spatial_splits():
    sample = cvlab.spatial_world().sample(888)
    cv = cvlab.SpatialBlockKFold(5, coordinates=sample.X, random_state=888)
    for splits in cv, list(cv.split(sample.X)):
        assert (
            "5 blocks"
            in evaluate(Ridge(), sample.X, sample.y, splits).interval().method
        )


def test_copies_within_a_group_add_no_certainty():
    def interval(copies):
        rows = np.arange(60).repeat(copies)
        model = DummyRegressor(strategy="constant", constant=0)
        result = evaluate(
            model, X[rows, :1], Y[rows], GroupKFold(5), groups=rows, metric="mae"
        )
        return result.interval()

    assert_allclose(interval(20), interval(1), rtol=0.01)


def test_the_interval_follows_the_units_the_level_and_the_metric():
    def interval(y=Y, level=0.95, **options):
        return np.array(evaluate(Ridge(), X, y, SHUFFLED, **options).interval(level))

    assert_allclose(interval(1000 * Y + 5), 1000 * interval())
    assert_allclose(interval(metric="mse"), interval() ** 2)
    assert_allclose(interval(weights=np.ones(N)), interval())
    assert_allclose(interval(metric="neg_root_mean_squared_error"), interval())
    assert (np.diff([interval(level=0.8), interval()], axis=0) * [-1, 1] > 0).all()


def test_several_metrics_give_a_pair_of_series():
    result = evaluate(
        Discriminant(), X, Y > 0, SHUFFLED, metric=["error", "accuracy", "auc"]
    )
    low, high = interval = pickle.loads(pickle.dumps(result.interval()))
    assert (low["auc"], high["auc"]) == result["auc"].interval()
    assert low["accuracy"] == pytest.approx(1 - high["error"])
    assert interval.estimate["auc"] == pytest.approx(result.mean["auc"])
    assert "true error rate" in interval.method["error"]


@pytest.mark.parametrize(
    "metric", ["accuracy", "auc", "f1", "recall", "average_precision"]
)
def test_a_nearly_perfect_score_stays_within_its_bounds(metric):
    y = (X[:, 0] > 0) ^ (np.arange(N) < 4)
    result = evaluate(
        DecisionTreeClassifier(max_depth=1), X[:, :1], y, SHUFFLED, metric=metric
    )
    low, high = result.interval()
    assert 0.8 < low < result.mean < high <= 1


@pytest.mark.parametrize(("cv", "units"), [(SHUFFLED, N), (GroupKFold(5), 30)], ids=str)
def test_no_error_seen_leaves_room_for_three_units(cv, units):
    y, groups = GROUPS % 2, GROUPS if units == 30 else None
    result = evaluate(DecisionTreeClassifier(), y[:, None], y, cv, groups=groups)
    low, high = result.interval()
    assert low == 0 and 3 / units < high < 8 / units


def training_of(result):
    found = Training.of(result._design, 3)
    return found.with_model(result._scorers[0], result._held_out)


@pytest.mark.parametrize(
    "model", [Ridge(), KNeighborsRegressor(), DecisionTreeRegressor()], ids=str
)
def test_memory_compares_the_same_rows_trained_on_and_held_out(model):
    result = evaluate(model, X, Y, SHUFFLED)
    train, _ = next(SHUFFLED.split(X))
    inside = Y[train] - clone(model).fit(X[train], Y[train]).predict(X[train])
    outside = (Y - result.out_of_fold)[train]
    found = training_of(result)
    assert found.memory == pytest.approx(1 - inside @ inside / (outside @ outside))
    assert found.shared == 1


@pytest.mark.parametrize("cv", [TimeSeriesSplit(), ShuffleSplit(1)], ids=str)
def test_no_rows_score_each_other_in_a_holdout_or_forward_splits(cv):
    assert training_of(evaluate(Ridge(), X, Y, cv)).shared == 0


@pytest.mark.parametrize(
    "cv", [LeaveOneOut(), ShuffleSplit(3), cvlab.BootstrapSplit(3)], ids=str
)
def test_the_linear_shortcut_gives_the_interval_of_plain_refits(cv):
    quick, plain = (
        evaluate(Ridge(), X[:60], Y[:60], cv, keep_models=keep, random_state=888)
        for keep in (False, True)
    )
    assert_allclose(quick.interval(), plain.interval())


class RefusesItsPast(Ridge):
    def fit(self, X, y):
        self.seen_ = X[:, 0]
        return super().fit(X, y)

    def predict(self, X):
        if np.isin(X[:, 0], self.seen_).any():
            raise ValueError("These rows are past.")
        return super().predict(X)


def test_a_model_that_refuses_its_training_rows_gets_the_wider_interval():
    wide = evaluate(RefusesItsPast(), X, Y, SHUFFLED).interval()
    usual = evaluate(Ridge(), X, Y, SHUFFLED).interval()
    assert wide.low < usual.low < usual.high < wide.high


def test_a_wild_row_lengthens_both_arms_of_r2(monkeypatch):
    x, y = X.copy(), Y.copy()
    x[0], y[0] = 5, 40
    result = evaluate(Ridge(), x, y, SHUFFLED, metric="r2")
    wide = result.interval()
    monkeypatch.setattr(ends, "USUAL_SKEWNESS", np.inf)
    plain = result.interval()
    assert wide.low < plain.low < plain.high < wide.high


def test_a_kernels_columns_are_no_features():
    kernel = evaluate(KernelRidge(kernel="precomputed"), X @ X.T, Y, SHUFFLED)
    plain = evaluate(KernelRidge(), X, Y, SHUFFLED)
    assert_allclose(kernel.interval(), plain.interval(), rtol=0.005)


@pytest.mark.filterwarnings("ignore:.* ignores")
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"cv": GroupKFold(5), "groups": GROUPS % 6}, "Too few groups"),
        (
            {"cv": GroupKFold(5), "groups": GROUPS % 6, "metric": "explained_variance"},
            "Too few groups",
        ),
        ({"cv": GroupKFold(2), "groups": np.arange(N).clip(0, 20)}, "so uneven"),
        ({"cv": ShuffleSplit(1, test_size=8)}, "Too few rows"),
        ({"weights": np.where(np.arange(N) < 3, 1000, 1)}, "so uneven"),
        (
            {"cv": cvlab.WalkForwardSplit(2, test_size=1), "times": TIMES},
            "Too few periods",
        ),
        ({"X": RANDOM.normal(size=(N, 200))}, "200 features"),
        ({"y": Y + 5 * (GROUPS % 2), "groups": GROUPS}, "one group are alike"),
        ({"y": Y + TIMES / 5, "times": TIMES}, "close in time"),
        (
            {"y": Y.cumsum(), "X": pd.DataFrame(X, pd.date_range("2024", periods=N))},
            "close in time",
        ),
        ({"metric": "neg_max_error"}, "changes with the number of rows"),
        ({"metric": "neg_median_absolute_error", "cv": LeaveOneOut()}, "3 splits of 5"),
        (
            {
                "model": Discriminant(),
                "y": Y > 0,
                "metric": "auc",
                "cv": KFold(N // 2),
                "weights": np.arange(N) % 2,
                "weigh_fit": False,
            },
            "undefined on every split",
        ),
        (
            {
                "model": Discriminant(),
                "y": Y > 0,
                "metric": "auc",
                "cv": LeaveOneGroupOut(),
                "groups": GROUPS,
            },
            "one group at a time",
        ),
    ],
)
def test_an_interval_that_would_not_hold_is_refused(change, cause):
    result = evaluate(**{"model": Ridge(), "X": X, "y": Y, "cv": SHUFFLED} | change)
    with pytest.raises(ValueError, match=cause):
        result.interval()


@pytest.mark.filterwarnings("ignore:.* ignores")
def test_groups_and_times_that_tie_nothing_change_nothing():
    told = evaluate(Ridge(), X, Y, SHUFFLED, groups=GROUPS, times=TIMES)
    assert told.interval() == evaluate(Ridge(), X, Y, SHUFFLED).interval()


@pytest.mark.parametrize("level", [95, 0, "95%"])
def test_the_level_is_checked(level):
    with pytest.raises(ValueError, match="level"):
        evaluate(Ridge(), X, Y, SHUFFLED).interval(level)


TREE = DecisionTreeRegressor(min_samples_leaf=3, random_state=888)


@pytest.mark.parametrize(
    ("world", "model", "cv", "passes"),
    [
        (cvlab.independent_world(35), Ridge(), SHUFFLED, None),
        (cvlab.independent_world(100), TREE, SHUFFLED, None),
        (
            cvlab.independent_world(60, n_features=25, n_new=500),
            Ridge(),
            KFold(10),
            None,
        ),
        (cvlab.grouped_world(), Ridge(), GroupKFold(5), "groups"),
        (cvlab.stationary_world(), Ridge(), FORWARD, "times"),
        (cvlab.drift_world(), Ridge(), FORWARD, "times"),
    ],
    ids=["35 rows", "a tree", "many features", "groups", "a series", "drift"],
)
def test_coverage(world, model, cv, passes):
    hits, widths = [], []
    for sample in map(world.sample, range(120)):
        known = {passes: getattr(sample, passes)} if passes else {}
        low, high = evaluate(model, sample.X, sample.y, cv, **known).interval()
        truth = sample.true_error(clone(model).fit(sample.X, sample.y))
        hits.append(low <= truth <= high)
        widths.append((high - low) / truth)
    assert np.mean(hits) >= 0.93
    assert np.median(widths) < 1.25
