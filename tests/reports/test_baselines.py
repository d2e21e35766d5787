"""The rules that a model has to beat, against pandas and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge

import cvlab
from cvlab.reports.build import report
from cvlab.reports.series import with_group
from cvlab.reports.setup import set_up

QUICK = {"meets": "new rows", "leaks": False}


@pytest.mark.parametrize("labels", [(0, 1), ("no", "yes")])
def test_noise_does_not_beat_always_saying_yes(plain, rng, labels):
    yes = rng.random(len(plain)) < 0.35
    table = plain.assign(y=np.take(labels, yes.astype(int)))
    model = LogisticRegression(class_weight="balanced")
    result = report(table, "y", metric="f1", model=model, **QUICK)
    assert result.baseline == pytest.approx(metrics.f1_score(yes, yes | True))
    assert result.outcome != "better"


def test_a_low_guess_does_not_beat_the_best_one_by_percentage(plain, rng):
    y = rng.lognormal(size=len(plain))
    model = DummyRegressor(strategy="quantile", quantile=0.25)
    metric = "neg_mean_absolute_percentage_error"
    result = report(plain.assign(y=y), "y", metric=metric, model=model, **QUICK)
    least = np.abs(1 - y[:, None] / y).mean(axis=1).min()
    assert result.baseline == pytest.approx(least, rel=0.05)
    assert result.outcome != "better"


@pytest.fixture
def walks(rng):
    """A simulated random walk for each of three stores and four items."""
    index = pd.MultiIndex.from_product(
        [list("abc"), range(4), range(25)], names=["store", "item", "day"]
    )
    y = rng.normal(size=(12, 25)).cumsum(axis=1) + rng.normal(100, 30, (12, 1))
    table = pd.DataFrame({"y": y.ravel(), "offer": rng.random(300) < 0.3}, index)
    return table.reset_index()


@pytest.mark.parametrize("group", [("store", "item"), ["store"], None])
def test_each_series_has_its_own_last_value(walks, capsys, group):
    asked = {"meets": "later times", "time": "day", "model": Ridge(), "leaks": False}
    result = report(walks, "y", group=group, **asked)
    held = np.concatenate([held for _, held in result.splits])
    misses = walks.groupby(["store", "item"])["y"].diff()[held]
    assert result.baseline == pytest.approx(np.sqrt(np.mean(misses**2)))
    assert "'item'" in result.verdict or "'store + item'" in result.verdict
    exec(result.code, {"table": walks, "model": asked["model"]})
    assert float(capsys.readouterr().out) == result.estimate


def test_rows_that_share_a_time_are_not_called_the_last_value(walks):
    asked = {"meets": "later times", "time": "day", "model": Ridge(), "leaks": False}
    result = report(walks.drop(columns="item"), "y", group="store", **asked)
    assert not result.scores.index.str.contains("last value").any()
    assert "each series' own last value" in result.not_checked


def test_the_order_within_a_day_does_not_change_the_last_class(rng):
    table = pd.DataFrame(
        {"day": np.arange(150) // 5, "y": rng.choice(list("abc"), 150)}
    )
    last = []
    for rows in table, table.sort_values("y"):
        job = set_up(rows, cvlab.prepare_table(rows, "y", time="day"), "later times")
        last.append(job.X["y: last value"])
    assert np.array_equal(*last, equal_nan=True)


def test_joined_labels_stay_apart_and_keep_their_gaps():
    table = pd.DataFrame({"a": ["x + y", "x", None], "b": ["z", "y + z", "z"]})
    joined = with_group(table, ["a", "b"])["a + b"]
    assert joined.nunique() == 2 and joined.isna().tolist() == [False, False, True]
    with pytest.raises(ValueError, match="no column 'c'"):
        with_group(table, ["a", "c"])


def test_a_baseline_of_probabilities_is_named_for_them(plain, rng):
    yes = rng.random(len(plain)) < 0.35
    table, model = plain.assign(y=yes), LogisticRegression()
    result = report(table, "y", metric="brier", model=model, **QUICK)
    assert result.baseline == pytest.approx(yes.var(), abs=0.001)
    assert result.scores.index[1] == "giving every row the same chances"


def test_a_forecast_names_the_features_that_it_takes_to_be_known(rng):
    table = pd.DataFrame(rng.normal(size=(60, 3)), columns=["price", "rain", "y"])
    asked = {"meets": "later times", "time": "day", "model": Ridge(), "leaks": False}
    result = report(table.assign(day=range(60)), "y", drop=["rain"], **asked)
    assert result.verdict.endswith("The model takes 'price' to be known in advance.")


def test_the_verdict_says_when_only_the_rule_reads_the_past(rng):
    table = pd.DataFrame({"t": range(80), "x": rng.normal(size=80)})
    table["y"] = rng.normal(size=80).cumsum()
    result = cvlab.report(table, "y", meets="later times", time="t", model=Ridge())
    assert "That rule reads earlier targets" in result.verdict


def test_a_fold_that_takes_a_class_away_does_not_weaken_the_baseline(rng):
    """Whichever shop is held out, the other shops' commonest class is wrong for it."""
    shop = np.repeat(np.arange(4), [31, 30, 30, 30])
    y = (shop + (np.arange(121) % 10 == 5)) % 2
    table = pd.DataFrame({"shop": shop, "x": rng.normal(size=121), "y": y})
    asked = {"meets": "new groups", "group": "shop", "model": LogisticRegression()}
    result = report(table, "y", **asked)
    assert result.scores.iloc[:, 0].filter(like="in training").item() > 0.8
    assert result.baseline == pytest.approx(y.mean())
