"""Prepared rows beside rows that were not prepared with them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GroupKFold, KFold

import cvlab
from cvlab import evaluate, prepare_table

RNG, MODEL = np.random.default_rng(888), LinearRegression()
SALES = pd.DataFrame(
    {
        "shop": np.repeat(list("abc"), 40),
        "day": np.tile(pd.date_range("2024", periods=40), 3),
        "x": RNG.normal(size=120),
    }
).assign(y=lambda table: table["x"] + RNG.normal(size=120))
POLARS = pl.from_pandas(SALES)


def prepare(table):
    return prepare_table(table, "y", time="day")


def test_polars_rows_beside_sorted_ones_are_refused():
    data, early = prepare(POLARS), POLARS["x"] < 0
    for call in (
        lambda: evaluate(MODEL, data.X, POLARS["y"], KFold(3)),
        lambda: evaluate(MODEL, data.X, data.y, [(early, ~early)]),
        lambda: cvlab.audit(GroupKFold(3), data.X[["x"]], groups=POLARS["shop"]),
        lambda: evaluate(MODEL, data.X.to_numpy(), data.y, 3, groups=POLARS["shop"]),
    ):
        with pytest.raises(ValueError, match=r"to_numpy\(\)\[prepared\.rows\]"):
            call()
    with pytest.raises(ValueError, match="prepare_table sorted y"):
        evaluate(MODEL, POLARS.select("x"), data.y, KFold(3))
    right = evaluate(MODEL, data.X, data.y, KFold(3)).mean
    y = POLARS["y"].to_numpy()[data.rows]
    assert evaluate(MODEL, data.X, y, KFold(3)).mean == right
    ordered = POLARS[data.rows]
    assert evaluate(MODEL, prepare(ordered).X, ordered["y"], KFold(3)).mean == right


def test_the_refusal_of_a_mask_names_a_remedy_that_can_be_typed():
    data, early = prepare(SALES), SALES["x"] < 0
    with pytest.raises(ValueError, match=r"sort_values, pass training_mask\.loc\["):
        evaluate(MODEL, data.X, data.y, [(early, ~early)])


MEETINGS = {
    "evaluate": lambda a, b: evaluate(MODEL, a.X, a.y, KFold(3), test=(b.X, b.y)),
    "intervals": lambda a, b: cvlab.prediction_intervals(MODEL, a.X, a.y, b.X, cv=3),
    "audit": lambda a, b: cvlab.audit(a.X, b.X),
    "shift": lambda a, b: cvlab.shift_test(a.X, b.X),
    "leaks": lambda a, b: cvlab.find_leaks(a.X, a.y, test=b.X),
}


@pytest.mark.parametrize("meet", MEETINGS.values(), ids=MEETINGS)
@pytest.mark.parametrize(
    ("rows", "column"),
    [("day > '2024-01-09'", r"day \(days\)"), ("shop > 'a'", "shop")],
)
def test_a_table_with_its_own_coding_is_refused(meet, rows, column):
    with pytest.raises(ValueError, match=rf"\['{column}'\].*first\.apply"):
        meet(prepare(SALES), prepare(SALES.query(rows)))


@pytest.mark.parametrize("rows", ["x > -9", "shop < 'c'"])
def test_a_table_with_the_same_coding_passes(rows):
    first, second, meet = prepare(SALES), SALES.query(rows), MEETINGS["evaluate"]
    second = second.assign(x=second["x"] + 1)
    right = meet(first, first.apply(second)).test_score
    assert meet(first, prepare(second)).test_score == pytest.approx(right)
