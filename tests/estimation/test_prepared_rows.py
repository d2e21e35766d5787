"""Rows and labels that change their form between a table and its evaluation."""

import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold

import cvlab

RNG = np.random.default_rng(888)
VISITS = pd.DataFrame(
    {"patient": np.repeat(range(12), 10), "day": np.tile(range(10), 12)}
).assign(x=RNG.normal(size=120), y=RNG.normal(size=120))
LDA = LinearDiscriminantAnalysis()


def test_metrics_that_suit_text_still_take_it():
    X, y = VISITS[["x"]], (VISITS["y"] > 0).astype(int)

    def scores(y, one):
        own = {"own": lambda y, p: ((y != p) * np.where(y == one, 5, 1)).mean()}
        metric = own | {name: name for name in ("auc", "f1_macro")}
        return cvlab.evaluate(LDA, X, y, KFold(2), metric=metric).mean.tolist()

    assert scores(y.astype(str), "1") == pytest.approx(scores(y, 1))


def test_index_labels_are_not_taken_for_positions():
    def score(table):
        split = [(table.index[table["y"] < 1], table.index[table["y"] >= 1])]
        return cvlab.evaluate(Ridge(), table[["x"]], table["y"], split).mean

    assert score(VISITS) > 1
    with pytest.raises(ValueError, match="get_indexer"):
        score(VISITS.sort_values("x"))


@pytest.mark.parametrize(
    "retype", [lambda days: days.astype(str), lambda days: days.tz_localize("UTC")]
)
def test_the_same_labels_in_another_type_and_order_are_refused(retype):
    days = pd.date_range("2020", periods=120)
    X, y = VISITS[["x"]].set_axis(days), VISITS["y"].set_axis(retype(days))
    assert cvlab.evaluate(Ridge(), X, y, KFold(2)).mean > 0
    with pytest.raises(ValueError, match="one type"):
        cvlab.evaluate(Ridge(), X, y[::-1], KFold(2))


def test_a_study_refuses_a_total():
    def total(y, prediction):
        return abs(y - prediction).sum()

    with pytest.raises(ValueError, match="grows with the number of rows"):
        cvlab.study(cvlab.independent_world(), Ridge(), {"k": KFold(2)}, metric=total)
