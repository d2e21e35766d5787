"""A prepared table keeps the table's own index labels, and the type of its classes."""

import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import cohen_kappa_score, make_scorer
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    TunedThresholdClassifierCV,
    cross_val_score,
)
from sklearn.neighbors import KNeighborsRegressor

import cvlab
from cvlab import evaluate, prepare_table

RNG = np.random.default_rng(888)
PATIENT = np.repeat(range(12), 10)
VISITS = pd.DataFrame({"patient": PATIENT, "day": np.tile(range(10), 12)}).assign(
    x=PATIENT + RNG.normal(0, 0.01, 120),
    y=RNG.normal(size=12)[PATIENT] + RNG.normal(0, 0.1, 120),
)
NEAREST, LDA = KNeighborsRegressor(1), LinearDiscriminantAnalysis()
TABLES = {
    "plain": VISITS,
    "sorted": VISITS.sort_values("day", kind="stable"),
    "shuffled": VISITS.sample(frac=1, random_state=888),
    "gaps": VISITS.assign(y=VISITS["y"].mask(VISITS.index % 7 == 0)),
    "named": VISITS.rename("visit {}".format),
    "levels": VISITS.set_index(["patient", "day"], drop=False),
    "dated": VISITS.set_axis(pd.date_range("2024", periods=120)),
}


def prepare(table):
    return prepare_table(table, "y", time="day", drop=["patient", "day"])


def by_groups(X, y, groups):
    """Return the score, after following the remedy if the labels are in doubt."""
    try:
        return evaluate(NEAREST, X, y, GroupKFold(3), groups=groups).mean
    except ValueError as error:
        assert "groups.loc[X.index]" in str(error)
        return by_groups(X, y, groups.loc[X.index])


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_the_table_s_own_columns_meet_the_right_rows(table):
    data, own = prepare(table), table["patient"]
    kept = table.iloc[data.rows]
    pd.testing.assert_index_equal(data.X.index, kept.index)
    right = -cross_val_score(
        NEAREST,
        kept[["x"]],
        kept["y"],
        groups=kept["patient"],
        cv=GroupKFold(3),
        scoring="neg_root_mean_squared_error",
    ).mean()
    for X in data.X, pd.get_dummies(data.X), pickle.loads(pickle.dumps(data.X)):
        assert by_groups(X, data.y, own) == pytest.approx(right)
    assert by_groups(data.X, data.y, data.X.assign(g=own)["g"]) == pytest.approx(right)
    assert by_groups(data.X, data.y, own.to_numpy()[data.rows]) == pytest.approx(right)

    result = evaluate(NEAREST, data.X, data.y, KFold(3))
    misses = table.assign(guess=result.out_of_fold).eval("guess - y")
    assert np.sqrt((misses**2).mean()) == pytest.approx(result.pooled)


def test_a_prepared_column_beside_the_table_is_matched_or_refused():
    data = prepare_table(VISITS, "y", time="day", group="patient")
    X, y = VISITS[["x"]], VISITS["y"]
    assert by_groups(X, y, data.groups) == by_groups(X, y, PATIENT)
    with pytest.raises(ValueError, match=r"times\.loc\[X\.index\]"):
        cvlab.audit(cvlab.WalkForwardSplit(3, times=data.times), VISITS)
    with pytest.raises(ValueError, match=r"groups\.loc\[X\.index\]"):
        cvlab.audit(GroupKFold(3), data.X, groups=VISITS["patient"])
    with pytest.raises(ValueError, match=r"y\.loc\[X\.index\]"):
        evaluate(NEAREST, data.apply(VISITS).X, data.y, KFold(3))
    with pytest.raises(ValueError, match=r"groups\.loc\[X\.index\]"):
        evaluate(NEAREST, data.X.to_numpy(), data.y, KFold(3), groups=VISITS["patient"])


def test_a_column_in_the_prepared_order_is_accepted():
    data = prepare(VISITS)
    own = pd.Series(PATIENT[data.rows], data.X.index)
    X, y = data.X[:80], data.y[:80]
    assert by_groups(X, y, own[:80]) == by_groups(X, y, own.to_numpy()[:80])


@pytest.mark.parametrize("labels", [[0] * 120, [*range(60)] * 2])
def test_repeated_labels_are_not_matched_across_a_sort(labels):
    table = VISITS.set_axis(labels)
    data = prepare(table)
    assert data.y.tolist() == prepare(VISITS).y.tolist()
    with pytest.raises(ValueError, match="index"):
        evaluate(NEAREST, data.X, data.y, GroupKFold(3), groups=table["patient"])


def test_a_file_and_a_polars_frame_are_labelled_by_row_number(tmp_path):
    table = TABLES["gaps"]
    table.to_csv(tmp_path / "visits.csv", index=False)
    for given in tmp_path / "visits.csv", pl.from_pandas(table):
        assert prepare(given).y.index.equals(prepare(table).y.index)


GRADES = pd.CategoricalDtype(["low", "mid", "high"], ordered=True)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ([0, 1], [0, 1]),
        ([0.0, 1.0, None], [0, 1]),
        (pd.Series([2, 10, None], dtype=object), [2, 10]),
        (pd.array([-1, 1, None], "Int8"), [-1, 1]),
        (pd.Categorical([2, 10]), [2, 10]),
        ([Decimal(2), Decimal(10)], [2, 10]),
        (pd.Series([0, 1, "?"], dtype=object), [0, 1]),
        ([True, False], [True, False]),
        ([True, False, None], [True, False]),
        (["007", "7"], ["007", "7"]),
        (["0", "1"], ["0", "1"]),
        (["+1", "-1", "?"], ["+1", "-1"]),
        (["TRUE", "FALSE"], ["TRUE", "FALSE"]),
        ([0.5, 1.0], ["0.5", "1"]),
        (pd.Categorical(["high", "low"], dtype=GRADES),) * 2,
        (pd.Categorical([1, 2], [2, 1], ordered=True),) * 2,
    ],
)
@pytest.mark.parametrize("classes", [None, True])
def test_classes_keep_their_type(given, expected, classes):
    table = pd.DataFrame({"y": given})
    data, expected = prepare_table(table, "y", classes=classes), pd.Series(expected)
    for y in data.y, data.apply(table[:2]).y:
        pd.testing.assert_series_equal(y, expected.rename("y"))
    assert data.apply(table).y.dropna().tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ([0, 1], ["1", "0"], [1, 0]),
        ([0, 1], [True, False], [1, 0]),
        ([0, 1], [2.0, 1.0], [2, 1]),
        ([True, False], [0, 1], [False, True]),
        ([True, False], ["FALSE", "TRUE"], [False, True]),
        (["007", "012"], [12, 7], ["012", "007"]),
        ([0, 1], ["yes", "no"], None),
        ([0, 1], [0.5, 1], None),
        ([True, False], [1, 2], None),
        (pd.Categorical(["low", "mid"], dtype=GRADES), ["low", "top"], None),
    ],
)
def test_a_second_table_gets_the_first_one_s_type(first, second, expected):
    data = prepare_table(pd.DataFrame({"y": first}), "y")
    if expected is None:
        with pytest.raises(ValueError, match="as the first table does"):
            data.apply(pd.DataFrame({"y": second}))
    else:
        y = data.apply(pd.DataFrame({"y": second})).y
        pd.testing.assert_series_equal(y, pd.Series(expected, name="y"))


def test_an_enum_keeps_its_order():
    grades = pl.Series(["high", "low", "mid"], dtype=pl.Enum(list(GRADES.categories)))
    data = prepare_table(pl.DataFrame({"x": grades, "y": grades}), "y")
    assert data.X["x"].tolist() == data.y.cat.codes.tolist() == [2, 0, 1]


def cost(y, guess):
    return (5 * ((y == 1) & (guess == 0)) + ((y == 0) & (guess == 1))).mean()


COST = make_scorer(cost, greater_is_better=False)
PROFIT = cvlab.Metric(
    lambda y, p: ((p > 0.2) * np.where(y == 1, 9, -1)).mean(), needs="probabilities"
)
SEARCH = GridSearchCV(LogisticRegression(), {"C": [1e-4, 100]}, scoring=COST, cv=2)
TUNED = TunedThresholdClassifierCV(LDA, scoring=COST, cv=2, thresholds=5)
X = pd.DataFrame({"x": RNG.normal(size=120)})
SIZE = X["x"] + RNG.normal(size=120)


@pytest.mark.parametrize(
    ("model", "y", "metric"),
    [
        (LDA, SIZE > 1, cost),
        (LDA, SIZE > 1, "f1"),
        (LDA, 1 * (SIZE > 1), cost),
        (LDA, 1 * (SIZE > 1), PROFIT),
        (LDA, 1 * (SIZE > 1), "average_precision"),
        (SEARCH, 1 * (SIZE > 1), "accuracy"),
        (TUNED, 1 * (SIZE > 1), "accuracy"),
        (
            LDA,
            pd.qcut(SIZE, 12, labels=False),
            make_scorer(cohen_kappa_score, weights="quadratic"),
        ),
    ],
)
def test_a_metric_sees_the_classes_that_the_file_holds(tmp_path, model, y, metric):
    X.assign(y=y).to_csv(tmp_path / "table.csv", index=False)
    data = prepare_table(tmp_path / "table.csv", "y", classes=True)
    found = evaluate(model, data.X, data.y, KFold(2), metric=metric).mean
    assert found == pytest.approx(evaluate(model, X, y, KFold(2), metric=metric).mean)


def test_a_weighted_kappa_of_grades_in_text_needs_their_order():
    grades = pd.qcut(SIZE, 3, labels=GRADES.categories)
    data = prepare_table(X.assign(y=grades), "y")

    def kappa(y, **order):
        metric = make_scorer(cohen_kappa_score, weights="quadratic", **order)
        return evaluate(LDA, data.X, y, KFold(2), metric=metric).mean

    with pytest.raises(ValueError, match="labels="):
        kappa(data.y)
    right = kappa(grades.cat.codes)
    assert kappa(data.y, labels=data.y.cat.categories) == pytest.approx(right)
