"""The default model on simulated tables whose attainable error is known."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.model_selection import KFold

import cvlab
from cvlab.reports.forest import Forest
from cvlab.reports.setup import set_up


def job_for(table, meets, horizon=None, target="y", **roles):
    data = cvlab.prepare_table(table, target, keep_text=True, **roles)
    return set_up(table, data, meets, horizon, roles.get("drop", ()))


def score(job, metric="rmse", splits=None):
    known = {"groups": job.data.groups, "times": job.data.times}
    splits = splits or job.splits[-5:]
    return cvlab.evaluate(job.model, job.X, job.y, splits, metric=metric, **known)


def late_half(job):
    return [tuple(np.array_split(np.arange(len(job.y)), 2))]


@pytest.mark.parametrize(
    ("freq", "period"), [("D", 7), ("MS", 12), ("h", 24), ("W", 52.18), (None, 30)]
)
def test_a_bare_series_with_a_trend_and_a_season(rng, freq, period):
    step = np.arange(400)
    y = 5 * step + 100 * np.sin(2 * np.pi * step / period) + rng.normal(0, 10, 400)
    times = pd.date_range("1990", periods=400, freq=freq) if freq else step
    job = job_for(pd.DataFrame({"t": times, "y": y}), "later times", time="t")
    assert 8.5 < score(job, splits=late_half(job)).pooled < 13


@pytest.mark.parametrize("ahead", [1, 9])
def test_a_random_walk_is_missed_by_the_root_of_the_lead(rng, ahead):
    walk = rng.normal(size=1000).cumsum()
    table = pd.DataFrame({"t": np.arange(1000), "y": walk})
    job = job_for(table, "later times", ahead - 1 or None, time="t")
    attainable = np.sqrt(np.mean((walk[500:] - walk[500 - ahead : -ahead]) ** 2))
    assert job.ahead.split()[0] == str(ahead)
    assert 0.95 < score(job, splits=late_half(job)).pooled / attainable < 1.25


@pytest.mark.parametrize(("horizon", "months"), [(None, 1), ("2 months", 3), (12, 13)])
def test_no_feature_knows_a_target_too_recent(shops, rng, horizon, months):
    shops = shops.sample(frac=0.9, random_state=rng)
    roles = {"target": "sold", "time": "month", "group": "shop"}
    change = pd.Timestamp("2021-06-01")
    altered = shops.assign(sold=shops["sold"].mask(shops["month"] >= change, 0))
    before, after = (
        job_for(t, "later times", horizon, **roles) for t in (shops, altered)
    )
    differs = ~np.isclose(before.X, after.X, equal_nan=True).all(axis=1)
    assert before.data.times[differs].min() == change + pd.DateOffset(months=months)


@pytest.mark.parametrize("growth", [0, 2])
def test_a_short_history_is_forecast_as_well_as_its_noise_allows(rng, growth):
    """The first split has one time to train on, and so no inner splits."""
    y = 50 * rng.normal(size=(40, 1)) + rng.normal(growth, 1, (40, 6)).cumsum(axis=1)
    g, t = np.divmod(np.arange(240), 6)
    table = pd.DataFrame({"g": g, "t": t, "y": y.ravel()})
    scores = score(job_for(table, "later times", time="t", group="g")).scores
    first, *later = scores
    assert first < 1.3 * np.hypot(1, growth) and np.mean(later) < 1.2


def test_the_forest_is_scikit_learns(rng):
    X, weights, new = rng.normal(size=(60, 4)), rng.random(60), rng.normal(size=(9, 4))
    for kind, y, method in [
        (ExtraTreesRegressor, X[:, 0] ** 2, "predict"),
        (ExtraTreesClassifier, 2 * X.argmax(axis=1), "predict_proba"),
    ]:
        ours = Forest(7, method != "predict", max_features=2).fit(X, y, weights)
        theirs = kind(7, max_features=2, random_state=0).fit(X, y, weights)
        assert np.allclose(getattr(ours, method)(new), getattr(theirs, method)(new))


def test_known_shops_next_month(shops):
    job = job_for(shops, "later times", target="sold", time="month", group="shop")
    assert 9 < score(job, splits=job.splits[-2:]).pooled < 15


def test_a_new_shop_is_known_only_by_its_features(shops):
    job = job_for(shops, "new groups", target="sold", time="month", group="shop")
    assert not [name for name in job.X if "shop" in name or "sold" in name]
    month = 12 * shops["month"].dt.year + shops["month"].dt.month - 1
    known = 150 * shops["size"] + 50 * shops["promo"] + 3 * month
    attainable = (shops["sold"] - known - 40 * np.sin(month * np.pi / 6)).std()
    assert 0.9 < score(job).pooled / attainable < 1.3


def test_the_blend_is_chosen_on_whole_groups(rng):
    """Trees can recognise a shop, which helps only where the shop is known."""
    shop = np.arange(400) // 10
    marks = pd.DataFrame(rng.normal(size=(40, 3))[shop]).add_prefix("x")
    table = marks.assign(
        shop=shop, y=rng.normal(size=40)[shop] + rng.normal(0, 0.1, 400)
    )
    trees = {}
    for meets in "new rows", "new groups":
        job = job_for(table, meets, group="shop", drop=["shop"])
        fitted = job.model.fit(job.X, job.y, groups=shop)
        trees[meets] = fitted.shares_.filter(like="trees").sum()
    assert trees["new groups"] < 0.5 < trees["new rows"]


def test_thirty_five_rows(rng):
    X = pd.DataFrame(rng.normal(size=(2035, 8))).add_prefix("x")
    job = job_for(X.assign(y=3 * X.x0 - 2 * X.x1 + rng.normal(size=2035)), "new rows")
    assert score(job, splits=[np.split(np.arange(2035), [35])]).pooled < 1.35


def test_a_rare_class(rng):
    rare = rng.random(4000) < 0.02
    X = pd.DataFrame(rng.normal(size=(4000, 5))).add_prefix("x")
    job = job_for(X.assign(x0=X.x0 + 2 * rare, y=rare), "new rows")
    assert score(job, "auc").mean == pytest.approx(norm.cdf(np.sqrt(2)), abs=0.04)


def test_thirty_classes(rng):
    centres, label = rng.normal(0, 2, (30, 6)), rng.integers(30, size=1500)
    X = centres[label] + rng.normal(size=(1500, 6))
    nearest = np.square(X[:, None] - centres).sum(axis=2).argmin(axis=1)
    job = job_for(pd.DataFrame(X).assign(y=[f"c{k}" for k in label]), "new rows")
    found = score(job, "error", job.splits[:2]).pooled
    assert found < (nearest != label).mean() + 0.05


@pytest.mark.parametrize(("good", "bad"), [("great", "awful"), ("很好看", "很难看")])
def test_text_and_gaps_both_carry_signal(rng, good, bad):
    likes, x, gap = rng.random(500) < 0.5, rng.normal(size=500), rng.random(500) < 0.2
    fillers = rng.integers(100, size=(500, 4))
    notes = [
        f"w{a} w{b} {good if like else bad} w{c} w{d}"
        for like, (a, b, c, d) in zip(likes, fillers, strict=True)
    ]
    y = 5 * likes + np.where(gap, 4, 2 * x) + rng.normal(size=500)
    table = pd.DataFrame({"note": notes, "x": np.where(gap, np.nan, x), "y": y})
    job = job_for(table, "new rows")
    assert score(job, splits=job.splits[:2]).pooled < 1.25


def test_weights_reach_the_blend(rng):
    counts = np.arange(200) % 2
    table = pd.DataFrame({"x": rng.normal(size=200), "w": counts})
    job = job_for(table.assign(y=table.x + 50 * (1 - counts)), "new rows", weights="w")
    result = cvlab.evaluate(job.model, job.X, job.y, KFold(2), weights=counts)
    assert result.pooled < 0.1
