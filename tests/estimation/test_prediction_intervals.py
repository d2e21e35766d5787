from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from mapie.regression import CrossConformalRegressor, SplitConformalRegressor
from sklearn import model_selection as ms
from sklearn.base import clone
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GroupKFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

import cvlab
from cvlab import prediction_intervals
from cvlab.estimation.conformal.quantile import Misses

SEED = 888
MODELS = [
    Ridge(),
    LinearRegression(),
    make_pipeline(StandardScaler(), Ridge(10)),
    DecisionTreeRegressor(random_state=SEED),
]
SHUFFLED = ms.KFold(5, shuffle=True, random_state=SEED)
rng = np.random.default_rng(SEED)
X, X_NEW = rng.normal(size=(62, 3)), rng.normal(size=(25, 3))
Y = X @ [1, 2, 3] + rng.normal(size=62)
GROUPS = rng.integers(20, size=62)


def assert_equals_mapie(ours, theirs):
    prediction, ends = theirs
    np.testing.assert_allclose(ours["prediction"], prediction)
    np.testing.assert_allclose(ours[["low", "high"]], ends[..., 0])


def slow_quantile(values, sizes, level):
    """The definition, in exact fractions."""
    n_groups = sum(Fraction(1, int(size)) for size in sizes)
    total = 0
    for value, size in sorted(zip(values, sizes, strict=True)):
        total += Fraction(1, int(size))
        if total >= Fraction(str(level)) * (n_groups + 1):
            return value
    return np.inf


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("cv", "level"), [(SHUFFLED, 0.8), (ms.LeaveOneOut(), 0.95)])
def test_cv_plus_and_jackknife_plus_equal_mapie(model, cv, level):
    peer = CrossConformalRegressor(model, level, method="plus", cv=cv)
    theirs = peer.fit_conformalize(X, Y).predict_interval(X_NEW)
    ours = prediction_intervals(model, X, Y, X_NEW, cv, level=level)
    assert_equals_mapie(ours, theirs)


@pytest.mark.parametrize("model", MODELS)
def test_split_conformal_equals_mapie(model):
    cv = ms.ShuffleSplit(1, test_size=0.5, random_state=SEED)
    train, held = next(cv.split(X))
    peer = SplitConformalRegressor(clone(model).fit(X[train], Y[train]), 0.9)
    theirs = peer.conformalize(X[held], Y[held]).predict_interval(X_NEW)
    assert_equals_mapie(prediction_intervals(model, X, Y, X_NEW, cv), theirs)


@pytest.mark.parametrize("model", [Ridge(), KNeighborsRegressor(2)])
@pytest.mark.parametrize(
    "cv",
    [
        ms.GroupKFold(4),
        ms.LeaveOneGroupOut(),
        ms.GroupShuffleSplit(1, test_size=0.5, random_state=SEED),
    ],
)
def test_groups_follow_the_definition(model, cv):
    centres, misses, sizes = [], [], []
    for train, held in cv.split(X, Y, GROUPS):
        fitted = clone(model).fit(X[train], Y[train])
        centres += [fitted.predict(X_NEW)] * len(held)
        misses += list(abs(Y[held] - fitted.predict(X[held])))
        sizes += list(np.bincount(GROUPS)[GROUPS[held]])
    expected = [
        (-slow_quantile(misses - c, sizes, 0.8), slow_quantile(misses + c, sizes, 0.8))
        for c in np.transpose(centres)
    ]
    found = prediction_intervals(model, X, Y, X_NEW, cv, groups=GROUPS, level=0.8)
    np.testing.assert_allclose(found[["low", "high"]], expected)


@pytest.mark.parametrize("spread", [0, 0.01, 3])
@pytest.mark.parametrize("decimals", [0, 1, 12])
@pytest.mark.parametrize("size", [1, 3])
@pytest.mark.parametrize("n_splits", [2, 300])
def test_the_search_equals_a_sort_also_with_ties(spread, decimals, size, n_splits):
    rng = np.random.default_rng(SEED)
    sizes = np.repeat([1, size], [299, 300])
    misses = abs(rng.normal(size=599)).round(decimals)
    split = np.arange(599) % n_splits
    predictions = (100 + spread * rng.normal(size=(6, n_splits))).round(decimals)
    needed = 0.9 * (300 + 300 // size) - 1e-9
    found = Misses(misses, split, 1 / sizes, needed).ends(predictions)
    for ends, sign in zip(found, (-1, 1), strict=True):
        values = sign * predictions[:, split] + misses
        expected = [sign * slow_quantile(row, sizes, 0.9) for row in values]
        np.testing.assert_allclose(ends, expected, rtol=1e-13)


@pytest.mark.parametrize("large_noise", [0.2, 5])
@pytest.mark.parametrize(
    "cv",
    [ms.GroupKFold(5), ms.LeaveOneGroupOut(), ms.GroupShuffleSplit(1, test_size=0.5)],
)
def test_new_groups_are_covered_when_size_goes_with_noise(cv, large_noise):
    rng = np.random.default_rng(SEED)

    def draw(n_groups, size):
        is_large = rng.random(n_groups) < 0.2
        group = np.repeat(np.arange(n_groups), np.where(is_large, size, 1))
        noise = rng.normal(size=n_groups)[group] + rng.normal(size=len(group))
        x = rng.normal(size=(len(group), 1))
        return x, x[:, 0] + noise * np.where(is_large, large_noise, 1)[group], group

    covered = []
    for _ in range(100):
        (x, y, group), (x_new, y_new, _) = draw(80, 50), draw(200, 1)
        found = prediction_intervals(
            Ridge(), x, y, x_new, cv, groups=group, random_state=rng
        )
        covered.append(np.mean((found["low"] <= y_new) & (y_new <= found["high"])))
    assert 0.885 < np.mean(covered) < 0.93


@pytest.mark.parametrize(("level", "least"), [(0.8, 4), (0.9, 9), (0.95, 19)])
def test_the_fewest_rows_give_the_largest_miss_and_fewer_are_refused(level, least):
    zero = DummyRegressor(strategy="constant", constant=0)
    found = prediction_intervals(
        zero, X[:least], Y[:least], X_NEW, ms.KFold(2), level=level
    )
    assert (found["high"] == abs(Y[:least]).max()).all()
    with pytest.raises(ValueError, match=f"at least {least} held-out rows"):
        prediction_intervals(
            zero, X[1:least], Y[1:least], X_NEW, ms.KFold(2), level=level
        )


ROWS = np.arange(62)
ORDER = {"times": "row order"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"cv": ms.RepeatedKFold(n_repeats=2)}, "count twice"),
        ({"cv": ms.ShuffleSplit(5, test_size=0.5)}, "count twice"),
        ({"cv": ms.LeavePOut(2)}, "count twice"),
        ({"cv": [(ROWS[:50], [50, 51] * 6)]}, "count twice"),
        ({"cv": ms.TimeSeriesSplit(3)}, "latest rows"),
        ({"cv": cvlab.PurgedKFold(3, horizon=2, **ORDER)}, "latest rows"),
        ({"cv": list(SHUFFLED.split(X))[:3]}, "held out once"),
        ({"cv": cvlab.SpatialBlockKFold(3, coordinates=X[:, :2])}, "region as groups"),
        ({"cv": [(ROWS, ROWS[:20])]}, "a row on both sides"),
        ({"groups": GROUPS}, "a group on both sides"),
        ({"groups": GROUPS, "cv": ms.LeaveOneOut()}, "a group on both sides"),
        ({"groups": GROUPS % 8, "cv": ms.GroupKFold(4)}, "9 held-out groups"),
        ({"level": 0.1}, "share of new rows"),
        ({"level": 90}, "share of new rows"),
        ({"model": LogisticRegression(), "y": Y > 0}, "predicts classes"),
        ({"model": FrozenEstimator(Ridge().fit(X, Y))}, "not refitted"),
        ({"y": np.c_[Y, Y]}, "one column"),
        ({"X_new": X_NEW[:0]}, "X_new has no rows"),
        ({"X_new": X_NEW[:, :2]}, "features"),
        ({"X_new": X_NEW * np.nan}, "NaN"),
    ],
)
def test_what_would_be_wrong_is_refused(change, message):
    usual = {"model": Ridge(), "X": X, "y": Y, "X_new": X_NEW, "cv": SHUFFLED}
    with pytest.raises(ValueError, match=message):
        prediction_intervals(**usual | change)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_a_forecast_is_calibrated_only_on_the_latest_rows(zone):
    days = pd.date_range("2020-01-01", periods=87, tz=zone)
    past, future = pd.DataFrame(X, days[:62]), pd.DataFrame(X_NEW, days[62:])
    for cv in SHUFFLED, ms.LeaveOneOut(), ms.ShuffleSplit(1, test_size=20):
        with pytest.raises(ValueError, match="later dates"):
            prediction_intervals(Ridge(), past, Y, future, cv)
    with pytest.raises(ValueError, match="later dates"):
        prediction_intervals(Ridge(), past, Y, future, ms.GroupKFold(), groups=GROUPS)
    last = cvlab.WalkForwardSplit(1, test_size=20)
    found = prediction_intervals(Ridge(), past, Y, future, last)
    expected = prediction_intervals(Ridge(), X, Y, X_NEW, [(ROWS[:42], ROWS[42:])])
    pd.testing.assert_frame_equal(found, expected.set_axis(future.index))


@pytest.mark.parametrize(
    "form",
    [
        lambda table: table,
        lambda table: table.astype({"day": str}),
        lambda table: table.assign(day=table["day"].dt.tz_localize("Asia/Tokyo")),
        pl.from_pandas,
    ],
)
def test_a_forecast_is_also_told_by_a_column_of_dates(form):
    days = pd.date_range("2020-01-01", periods=87)
    table = pd.DataFrame({"day": days, "left": days.where(days.day == 9)[::-1]})
    past, future, mixed = form(table[:62]), form(table[62:]), form(table[40:65])
    with pytest.raises(ValueError, match="later dates than X in the column 'day'"):
        prediction_intervals(DummyRegressor(), past, Y, future, SHUFFLED)
    last = cvlab.WalkForwardSplit(1, test_size=20, times="day")
    for new, cv in (future, last), (mixed, SHUFFLED):
        assert len(prediction_intervals(DummyRegressor(), past, Y, new, cv)) == 25


def test_the_form_of_the_input_plays_no_part():
    expected = prediction_intervals(Ridge(), X, Y, X_NEW, SHUFFLED)
    table, new = (pd.DataFrame(part, columns=list("abc")) for part in (X, X_NEW))
    for ours, theirs in [
        (table, new[["c", "a", "b"]]),
        (pl.from_pandas(table), pl.from_pandas(new)),
        (X.tolist(), X_NEW.tolist()),
    ]:
        found = prediction_intervals(Ridge(), ours, Y, theirs, SHUFFLED.split(X))
        pd.testing.assert_frame_equal(found, expected)


def test_early_stopping_takes_its_rows_from_those_that_train():
    model = HistGradientBoostingRegressor(
        early_stopping=True, n_iter_no_change=2, min_samples_leaf=3
    )
    cv, stopping = [(ROWS[:40], ROWS[40:])], ms.KFold(4)
    found = prediction_intervals(model, X, Y, X_NEW, cv, stopping=stopping)
    model.fit(X[:30], Y[:30], X_val=X[30:40], y_val=Y[30:40])
    np.testing.assert_allclose(found["prediction"], model.predict(X_NEW))


def test_a_search_inside_sees_the_groups_and_workers_change_nothing():
    search = ms.GridSearchCV(Ridge(), {"alpha": [1, 99]}, cv=ms.GroupKFold(2))
    one, two = (
        prediction_intervals(
            search, X, Y, X_NEW, ms.GroupKFold(3), groups=GROUPS, n_jobs=n_jobs
        )
        for n_jobs in (1, 2)
    )
    pd.testing.assert_frame_equal(one, two)
    assert not hasattr(search, "best_params_")


@pytest.mark.parametrize("form", [pd.DataFrame, np.array])
@pytest.mark.parametrize("n_new", [1, 25])
def test_a_forecast_is_also_told_by_a_column_of_numbers(form, n_new):
    table = np.c_[np.r_[X, X_NEW], np.arange(87)]
    job = Ridge(), form(table[:62]), Y, form(table[62:][:n_new])
    with pytest.raises(ValueError, match="only higher numbers than X in the column 3"):
        prediction_intervals(*job, SHUFFLED)
    last = cvlab.WalkForwardSplit(1, test_size=20, times=table[:62, 3])
    assert len(prediction_intervals(*job, last)) == n_new


def test_the_numbers_of_new_groups_are_no_clock():
    table = np.c_[np.r_[X, X_NEW], np.arange(87) // 2]
    job = Ridge(), table[:62], Y, table[62:], GroupKFold(3)
    assert len(prediction_intervals(*job, groups=table[:62, 3])) == 25


def test_copies_are_refused_unless_they_stay_together_or_new_rows_have_them_too():
    twice = Ridge(), np.r_[X, X], np.r_[Y, Y]
    with pytest.raises(ValueError, match="have a copy among the training rows"):
        prediction_intervals(*twice, X_NEW, SHUFFLED)
    together = {"cv": GroupKFold(3), "groups": np.arange(124) % 62}
    assert len(prediction_intervals(*twice, X_NEW, **together)) == 25
    coarse = Ridge(), np.sign(X), Y.round(), np.sign(X_NEW).astype(int)
    assert len(prediction_intervals(*coarse, SHUFFLED)) == 25
