"""Backtests against a plain loop over origins, series and steps."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import cvlab
from cvlab import backtest
from cvlab.estimation.backtests import features, shortcut

JOB = {
    "time": "day",
    "series": "shop",
    "horizon": 4,
    "n_origins": 3,
    "step": 3,
    "lags": [1, 3],
    "means": [2, 5],
    "known": ["price"],
    "season": 3,
}
ORIGINS = 29, 32, 35
STRATEGIES = "recursive", "direct"


@pytest.fixture
def shops():
    """Shuffled rows. One shop opens late, one shuts in a horizon, one long before."""
    rng = np.random.default_rng(888)
    spans = {"a": range(40), "b": range(12, 40), "c": range(34), "d": range(3, 20)}
    rows = [(shop, day) for shop, days in spans.items() for day in days]
    table = pd.DataFrame(rows, columns=["shop", "day"])
    table["price"] = rng.normal(size=len(table))
    table["sold"] = 20 + rng.normal(size=len(table)).cumsum() - table["price"]
    return table.sample(frac=1, random_state=888)


def run(table, model=None, **changes):
    return backtest(Ridge() if model is None else model, table, "sold", **JOB | changes)


def by_hand(table, model, strategy, known=("price",)):
    """Forecast one number at a time, from a table that is cut at the origin."""
    plans = table.set_index(["shop", "day"])[list(known)].to_dict("index")

    def row(past, shop, day):
        own = past[-1], past[-3], np.mean(past[-2:]), np.mean(past[-5:])
        names = "lag_1", "lag_3", "mean_2", "mean_5"
        return dict(zip(names, own, strict=True)) | plans[shop, day]

    def fit(seen, skip):
        pairs = [
            (row(values.ffill().loc[: day - skip - 1].tolist(), shop, day), y)
            for shop, values in seen.items()
            for day, y in values.iloc[5 + skip :].dropna().items()
        ]
        X, y = zip(*pairs, strict=True)
        return clone(model).fit(pd.DataFrame(X), y)

    found, outcomes = [], table.set_index(["shop", "day"])["sold"].dropna()
    for origin in ORIGINS:
        seen = {
            shop: rows.set_index("day")["sold"].reindex(
                range(rows["day"].min(), min(rows["day"].max(), origin) + 1)
            )
            for shop, rows in table.groupby("shop")
        }
        fits = [fit(seen, skip) for skip in range(4 if strategy == "direct" else 1)]
        for shop, values in seen.items():
            past, change = values.ffill().tolist(), values.diff(3)
            rule = past[-3:] * 2
            for step, day in enumerate(range(origin + 1, origin + 5)):
                if known and (shop, day) not in plans:
                    past += past[-1:] if strategy == "recursive" else []
                    continue
                plans.setdefault((shop, day), {})
                X = pd.DataFrame([row(past, shop, day)])
                guess = fits[step % len(fits)].predict(X)[0]
                if strategy == "recursive":
                    past.append(guess)
                if (shop, day) in outcomes:
                    made = outcomes[shop, day], guess, rule[step]
                    scales = change.abs().mean(), (change**2).mean()
                    found.append((shop, origin, day, step + 1, *made, *scales))
    names = [
        "series",
        "origin",
        "time",
        "ahead",
        "y",
        "prediction",
        "baseline",
        "absolute",
        "squared",
    ]
    return pd.DataFrame(found, columns=names).sort_values(names[:3], ignore_index=True)


def assert_same(result, expected):
    assert_frame_equal(result.predictions, expected.iloc[:, :7], rtol=1e-9)
    scaled = (expected["prediction"] - expected["y"]).abs() / expected["absolute"]
    assert result.summary.loc["model", "mase"] == pytest.approx(scaled.mean())


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize(
    "model",
    [
        Ridge(3.0),
        LinearRegression(),
        make_pipeline(StandardScaler(), Ridge(3.0)),
        KNeighborsRegressor(3),
    ],
)
def test_equals_a_plain_loop(shops, model, strategy):
    assert_same(run(shops, model, strategy=strategy), by_hand(shops, model, strategy))


@pytest.mark.parametrize("model", [Ridge(), KNeighborsRegressor()])
def test_the_size_of_a_chunk_does_not_matter(shops, model, monkeypatch):
    whole = run(shops, model, strategy="direct").predictions
    monkeypatch.setattr(features, "PLACES_A_CHUNK", 7)
    assert_frame_equal(run(shops, model, strategy="direct").predictions, whole)


def test_a_plain_linear_model_is_refitted_only_where_rounding_is_a_risk(
    shops, count_fits
):
    fits = count_fits(Ridge, LinearRegression)
    run(shops)
    run(shops, LinearRegression(), strategy="direct")
    assert not fits
    run(shops, LinearRegression(), lags=[1, 2])  # Their mean is also a feature.
    assert len(fits) == 3


@pytest.mark.parametrize("key", ["ahead", "series", "origin"])
def test_errors_follow_their_definitions(shops, key):
    found = run(shops).by(key)
    for label, rows in by_hand(shops, Ridge(), "recursive").groupby(key):
        expected = [len(rows)]
        for miss in rows["prediction"] - rows["y"], rows["baseline"] - rows["y"]:
            expected += [
                miss.abs().mean(),
                (miss**2).mean() ** 0.5,
                miss.mean(),
                (miss.abs() / rows["absolute"]).mean(),
                (miss**2 / rows["squared"]).mean() ** 0.5,
            ]
        assert_allclose(found.loc[label], expected)


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("model", [Ridge(), ExtraTreesRegressor(2)])
@pytest.mark.parametrize("origin", ORIGINS)
def test_no_value_after_an_origin_reaches_its_forecasts(shops, model, strategy, origin):
    noise = np.random.default_rng(origin).normal(scale=1e4, size=len(shops))
    changed = shops.assign(
        sold=shops["sold"].mask(shops["day"] > origin, noise),
        price=shops["price"].mask(shops["day"] > origin + 4, noise[::-1]),
    )
    before, after = (
        run(table, model, strategy=strategy, random_state=888).predictions
        for table in (shops, changed)
    )
    early, made = before["origin"] <= origin, ["prediction", "baseline"]
    assert_array_equal(before.loc[early, made], after.loc[early, made])
    assert (before["prediction"] != after["prediction"])[~early].all()


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("known", [["price"], []])
@pytest.mark.parametrize("has_rows", [True, False])
def test_unknown_values_are_carried_and_not_scored(shops, strategy, known, has_rows):
    lost = (shops["shop"] == "a") & shops["day"].isin([10, 11, 29, 31, 37])
    table = shops.assign(sold=shops["sold"].mask(lost)) if has_rows else shops[~lost]
    with pytest.raises(ValueError, match=r"between 9 and 12 in series 'a' .*: 5\)"):
        run(table)
    result = run(table, gaps="carry", strategy=strategy, known=known)
    assert_same(result, by_hand(table, Ridge(), strategy, known))
    assert "not scored: 5" in repr(result)


def test_other_forms_of_the_table_give_the_same_forecasts(shops):
    expected, before = run(shops).predictions["prediction"], shops.copy()
    grid = pd.MultiIndex.from_product([list("abcd"), range(-3, 45)])
    indexed = shops.set_index(["shop", "day"])
    for table in (
        shops.sort_values(["shop", "day"]),
        shops.set_axis([0] * len(shops)),
        indexed,
        indexed.reindex(grid).rename_axis(["shop", "day"]),
        shops.convert_dtypes(),
        shops.convert_dtypes(dtype_backend="pyarrow"),
        shops.astype({"shop": pd.CategoricalDtype(list("zabcd")), "sold": object}),
        pl.from_pandas(shops),
    ):
        assert_allclose(run(table).predictions["prediction"], expected)
    assert_frame_equal(shops, before)


def test_several_columns_name_a_series(shops):
    table = shops.assign(
        town=shops["shop"].isin(["c", "d"]), shop=shops["shop"].isin(["b", "d"]) + 0
    )
    result = run(table, series=["town", "shop"])
    assert_allclose(result.by("series"), run(shops).by("series"))
    assert len(result.history((False, 1))) == 28


def test_text_reaches_a_pipeline_as_it_is(shops):
    encode = make_column_transformer(
        (OneHotEncoder(), ["town"]), remainder="passthrough"
    )
    shops["town"], known = shops["shop"], ["town", "price"]
    model = make_pipeline(encode, Ridge())
    assert_same(
        run(shops, model, known=known), by_hand(shops, model, "recursive", known)
    )
    with pytest.raises(ValueError, match=r"origin 29. .*\['town'\] hold no numbers"):
        run(shops, known=known)


@pytest.mark.parametrize("day", [15, 39])
def test_missing_known_values_go_to_a_model_that_takes_them(shops, day):
    shops.loc[shops["day"] == day, "price"] = np.nan
    with pytest.raises(ValueError, match=r"\['price'\] have missing values"):
        run(shops)
    model = HistGradientBoostingRegressor(max_iter=3, min_samples_leaf=5)
    assert_same(run(shops, model), by_hand(shops, model, "recursive"))


@pytest.mark.parametrize("cv", [cvlab.WalkForwardSplit(2), TimeSeriesSplit(2)])
def test_a_search_inside_the_model_validates_on_later_rows(shops, cv):
    spans = []

    class Watched(Ridge):
        def fit(self, X, y):
            self.latest_ = X["day"].max()
            return super().fit(X, y)

        def score(self, X, y):
            spans.append(X["day"].min() - self.latest_)
            return 0

    run(shops, GridSearchCV(Watched(), {"alpha": [1]}, cv=cv), known=["day"])
    assert len(spans) == 6
    assert min(spans) >= 0


@pytest.mark.parametrize("lag", [0, 1, 3])
def test_the_target_cannot_pass_as_known(shops, lag):
    shops = shops.sort_values("day")
    shops["earlier"] = shops.groupby("shop")["sold"].shift(lag).fillna(0)
    with pytest.raises(ValueError, match="'earlier' is the target"):
        run(shops, known=["earlier"])


def test_a_lag_as_long_as_the_horizon_is_known(shops):
    shops = shops.sort_values("day")
    shops["earlier"] = shops.groupby("shop")["sold"].shift(4).fillna(0)
    as_known = run(shops, known=["earlier"]).predictions
    assert_frame_equal(as_known, run(shops, known=[], lags=[1, 3, 4]).predictions)


def long_table(counts):
    rng = np.random.default_rng(888)
    day, shop = np.tile(np.arange(250), 4), np.repeat(list("abcd"), 250)
    sold = rng.poisson(0.7, 1000) if counts else 200 + rng.normal(size=1000).cumsum()
    return pd.DataFrame({"day": day, "shop": shop, "sold": sold})


RECIPES = {
    "single precision": lambda y: y.astype("float32"),
    "objects": lambda y: y.astype(object),
    "other units": lambda y: 1.8 * y + 32,
    "difference": lambda y: y.diff(7),
    "rolling mean": lambda y: y.rolling(28, min_periods=1).mean(),
    "centred sum": lambda y: y.rolling(7, center=True).sum().shift(3),
    "exponential mean": lambda y: y.ewm(span=7).mean(),
    "rolling median": lambda y: y.rolling(7).median(),
    "even median": lambda y: y.rolling(10, min_periods=1).median(),
    "rolling high": lambda y: y.rolling(5).max(),
    "log": np.log1p,
    "running total": lambda y: y.cumsum(),
}


def with_column(table, recipe, lag):
    made = table.groupby("shop")["sold"].transform(lambda y: recipe(y).shift(lag))
    return table.assign(price=made.mask(made.isna(), 0))


@pytest.mark.parametrize("counts", [True, False])
@pytest.mark.parametrize("name", RECIPES)
def test_a_column_made_from_the_target_is_known_only_a_horizon_later(name, counts):
    table = long_table(counts)
    for lag in -2, 0, 3:
        with pytest.raises(ValueError, match="'price' is the target, or is computed"):
            run(with_column(table, RECIPES[name], lag))
    assert len(run(with_column(table, RECIPES[name], 4)).predictions) == 48


@pytest.mark.parametrize("counts", [True, False])
def test_the_log_of_the_target_is_refused_and_a_good_predictor_is_not(counts):
    table = long_table(counts)
    with pytest.raises(ValueError, match="'price' is the target"):
        run(with_column(table, np.log1p, 0))
    noise = np.random.default_rng(888).uniform(-0.2, 0.2, len(table))
    table = table.assign(price=table["sold"] + noise)
    assert run(table, known=["price", "day"]).summary.loc["model", "mase"] < 0.2


@pytest.mark.parametrize("weeks", [True, False])
def test_takings_are_not_known_but_their_price_is(weeks):
    table, rng = long_table(counts=True), np.random.default_rng(888)
    price = rng.uniform(2, 9, 1000)[np.arange(1000) // (7 if weeks else 1)]
    table = table.assign(sold=table["sold"] + rng.poisson(3, 1000), price=price)
    table["takings"] = (table["sold"] * price).round(2)
    assert len(run(table).predictions) == 48
    with pytest.raises(ValueError, match="'takings' is the target"):
        run(table.drop(columns=["price"] * weeks), known=["takings"])


@pytest.mark.parametrize(
    "model", [Ridge(1e-6), make_pipeline(StandardScaler(), Ridge(1e-6))]
)
def test_a_large_table_with_collinear_features_is_not_refitted(
    model, monkeypatch, count_fits
):
    table, fits = long_table(counts=True), count_fits(Ridge)
    job = {"lags": range(1, 8), "means": [7], "known": []}
    expected = run(table, model, **job).predictions
    assert len(fits) == 3
    monkeypatch.setattr(shortcut, "MOST_NUMBERS_TO_REFIT", 100)
    assert_frame_equal(run(table, model, **job).predictions, expected, rtol=1e-9)
    assert len(fits) == 3


def test_a_large_table_that_would_need_a_refit_is_refused(shops, monkeypatch):
    monkeypatch.setattr(shortcut, "MOST_NUMBERS_TO_REFIT", 100)
    with pytest.raises(ValueError, match="follows from others"):
        run(shops, LinearRegression(), lags=[1, 2])
    with pytest.raises(ValueError, match=r"one pass.*\['price'\] have missing"):
        run(shops.assign(price=shops["price"].mask(shops["day"] == 15)))


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("model", [Ridge(), ExtraTreesRegressor(2)])
@pytest.mark.parametrize("end", [37, 39])
def test_the_real_forecast_is_the_one_that_a_later_backtest_replays(
    shops, model, strategy, end
):
    shops = shops[(shops["shop"] != "a") | (shops["day"] != 35)]
    settings = {"strategy": strategy, "gaps": "carry", "random_state": 888}
    later = run(shops, model, **settings).predictions.drop(columns="y")
    expected = later[(later["origin"] == 35) & (later["time"] <= end)]
    is_past, model = shops["day"] <= 35, clone(model)
    result = run(shops[is_past], model, **settings)
    model.set_params(random_state=1)
    table = shops.assign(sold=shops["sold"].where(is_past))[shops["day"] <= end]
    assert_frame_equal(result.forecast(table), expected.reset_index(drop=True))


@pytest.mark.parametrize(
    ("last", "lost", "message"),
    [(39, 99, "0 periods after"), (34, 99, "5 periods after"), (35, 36, "35 and 37")],
)
def test_the_real_forecast_needs_the_next_periods(shops, last, lost, message):
    table = shops.assign(sold=shops["sold"].where(shops["day"] <= last))
    with pytest.raises(ValueError, match=message):
        run(shops).forecast(table[table["day"] != lost])


def test_a_series_that_ended_before_the_origins_is_named(shops):
    assert "never forecast: 'd'." in repr(run(shops))


def test_a_short_series_is_named_and_joins_when_it_can(shops):
    table = shops[(shops["shop"] != "b") | (shops["day"] >= 28)]
    with pytest.warns(UserWarning, match="too short for the 5 periods.*series 'b'"):
        result = run(table)
    assert result.skipped.to_numpy().tolist() == [["b", 29]]
    assert result.by("series", "origin").loc["b"].index.tolist() == [32, 35]
    assert "Too short to forecast at some origins: 'b'" in repr(result)


def test_a_short_series_that_ended_long_ago_is_named_too(shops):
    with pytest.warns(UserWarning, match="too short.*series 'd'"):
        run(shops[(shops["shop"] != "d") | (shops["day"] < 6)])


def test_the_plot_draws_each_origin_of_one_series(shops):
    result = run(shops)
    ax = cvlab.plot_backtest(result, "b", before=2, baseline=True, ax=Figure().gca())
    history, *lines = ax.lines
    sold = shops[shops["shop"] == "b"].set_index("day")["sold"].sort_index()
    assert_array_equal(history.get_xydata(), sold.loc[28:].reset_index())
    found = result.predictions.query("series == 'b'")
    for start, column in enumerate(["prediction", "baseline"]):
        drawn = np.vstack([line.get_xydata() for line in lines[start::3]])
        assert_array_equal(drawn, found[["time", column]])
    assert tuple(line.get_xdata()[0] for line in lines[2::3]) == ORIGINS
    for name, message in (
        ("z", "no series 'z'"),
        ("d", "from no origin"),
        (["a", "b"], "one series"),
    ):
        with pytest.raises(ValueError, match=message):
            cvlab.plot_backtest(result, name)


@pytest.mark.parametrize("wobble", [0, 1e-15])
def test_a_series_that_had_not_changed_has_no_scaled_error(shops, wobble):
    flat = (shops["shop"] == "b") & (shops["day"] <= 35)
    shops.loc[flat, "sold"] = 1 + wobble * (shops["day"] % 2)
    result = run(shops)
    table = result.by("series")
    assert table["mase"].isna().tolist() == [False, True, False]
    others = table.drop("b")
    expected = np.average(others["mase"], weights=others["n"])
    assert result.summary.loc["model", "mase"] == pytest.approx(expected)
    assert "No scale for MASE and RMSSE at some origins: 'b'" in repr(result)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"series": None}, "repeat the time .* series="),
        ({"time": pd.Series([1, 2])}, "time takes the name of a column"),
        ({"time": ["year", "day"]}, "Join the parts"),
        ({"known": "sold"}, "'sold' is the target"),
        ({"known": ["cost"]}, "'cost', which is no column"),
        ({"known": ["price", "price"]}, "Two features are named 'price'"),
        ({"lags": [0]}, "lags must be a whole number of at least 1"),
        ({"lags": 7}, r"such as \[7\] or range"),
        ({"lags": [], "means": [], "known": []}, "no features"),
        ({"lags": [31]}, "too short for the 31 periods.*'a', 'b', 'c'"),
        ({"lags": [30]}, "No row can train at the origin 29"),
        ({"lags": [28], "strategy": "direct"}, "more than 30 periods"),
        ({"n_origins": 10**12}, "the table has 40"),
        ({"horizon": "4D"}, "horizon must be a whole number"),
        ({"season": 0}, "season must be"),
        ({"strategy": "both"}, "strategy must be one of"),
        ({"model": LogisticRegression()}, "Use a regressor"),
        ({"model": FrozenEstimator(Ridge().fit([[0]], [0]))}, "not refitted"),
    ],
)
def test_bad_settings_are_named(shops, changes, message):
    with pytest.raises(ValueError, match=message):
        run(shops, **changes)


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("sold", "12 kg", "'sold' is no number in row 5"),
        ("sold", np.inf, "'sold' is infinite in row 5"),
        ("shop", None, "'shop' is missing in row 5"),
        ("day", None, "is missing in row 5"),
    ],
)
def test_bad_cells_are_named(shops, column, value, message):
    shops = shops.astype({column: object}).reset_index(drop=True)
    shops.loc[5, column] = value
    with pytest.raises(ValueError, match=message):
        run(shops)


def test_dask_gives_the_same_forecasts(shops, on_dask):
    def forecasts():
        return run(shops, ExtraTreesRegressor(2), random_state=888).predictions

    with on_dask():
        found = forecasts()
    assert_frame_equal(found, forecasts(), check_exact=True)
