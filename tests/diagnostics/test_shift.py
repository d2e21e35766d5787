"""The shift test on simulated tables."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pandas.testing import assert_frame_equal
from scipy import signal, sparse, stats

from cvlab import shift_test
from cvlab.diagnostics.dependence import group_effect, serial_effect

pytestmark = pytest.mark.filterwarnings("error")


def simulate(n_rows, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "size": np.where(rng.random(n_rows) < 0.1, np.nan, rng.normal(size=n_rows)),
            "count": rng.poisson(3, n_rows),
            "shop": rng.choice(["north", "south", "east", None], n_rows),
            "day": pd.date_range("2024", periods=60)[rng.integers(60, size=n_rows)],
        }
    )


OLD, NEW = simulate(200, 1), simulate(150, 2)


def test_p_values_are_valid_without_a_shift():
    n_repeats = 60
    tables = np.random.default_rng(888).normal(size=(n_repeats, 100, 1))
    results = [shift_test(t[:70], t[70:], random_state=888) for t in tables]
    for level in 0.01, 0.05, 0.2, 0.5:
        alarms = sum(result.p_value <= level for result in results)
        assert alarms <= stats.binom.ppf(0.999, n_repeats, level)
    aucs = [result.auc for result in results]
    assert np.mean(aucs) == pytest.approx(0.5, abs=3 * stats.sem(aucs))


def grouped(rng, shared=0.7):
    group = np.arange(360) // 8
    X = rng.normal(size=(45, 3))[group] * shared**0.5
    return X + rng.normal(size=X.shape) * (1 - shared) ** 0.5, group


def series(rng, carried=0.85):
    shocks = rng.normal(size=(460, 3)) * (1 - carried**2) ** 0.5
    return signal.lfilter([1], [1, -carried], shocks, axis=0)[100:]


def dependent_tables(kind, rng, move=0):
    """Return two simulated tables, and the settings that go with them."""
    X, group = grouped(rng, 0.95 if kind == "clumps" else 0.7)
    if kind in ("series", "dated"):
        X = series(rng)
    elif kind == "keyed":
        X[:, 2] = rng.normal(size=45)[group]
    X[240:, 0] += move
    table = pd.DataFrame(X)
    if kind == "named":
        table["group"] = group
    if kind == "dated":
        table.index = pd.date_range("2024", periods=360)
    parts = table[:240], table[240:]
    if kind not in ("series", "runs"):
        parts = [part.sample(frac=1, random_state=rng) for part in parts]
    return *parts, {"groups": "group"} if kind == "named" else {}


KINDS = "named", "runs", "keyed", "clumps", "series", "dated"


@pytest.mark.parametrize("kind", KINDS)
def test_dependent_rows_raise_few_false_alarms(kind):
    rng, n_repeats, alarms = np.random.default_rng(888), 15, 0
    for _ in range(n_repeats):
        old, new, settings = dependent_tables(kind, rng)
        try:
            alarms += shift_test(old, new, random_state=rng, **settings).p_value < 0.05
        except ValueError as error:
            assert kind == "clumps" and "pass groups=" in str(error)
    assert alarms <= stats.binom.ppf(0.99, n_repeats, 0.05)


@pytest.mark.parametrize("kind", KINDS)
def test_a_large_shift_of_dependent_rows_is_found(kind):
    old, new, settings = dependent_tables(kind, np.random.default_rng(888), move=4)
    result = shift_test(old, new, random_state=888, **settings)
    assert result.shifted and result.most_shifted[0] == 0
    assert "group" not in result.columns.index


@pytest.mark.parametrize("kind", ["loose groups", "a walk under noise"])
def test_faint_dependence_raises_few_false_alarms(kind):
    rng, n_repeats, alarms = np.random.default_rng(888), 15, 0
    for _ in range(n_repeats):
        common, X = rng.normal(size=(2, 600, 5))
        if kind == "loose groups":
            X += common[np.r_[rng.permutation(400), 400 + rng.permutation(200)] // 10]
        else:
            X += 0.1 * common.cumsum(axis=0)
        try:
            alarms += shift_test(X[:400], X[400:], random_state=rng).p_value < 0.05
        except ValueError as error:
            assert "independent=True" in str(error)
    assert alarms <= stats.binom.ppf(0.99, n_repeats, 0.05)


def test_design_effects_approach_their_closed_forms():
    rng, rows = np.random.default_rng(888), np.arange(6000)
    X = rng.normal(size=(600, 40))[rows // 10] + rng.normal(size=(6000, 40))
    kish = group_effect(X, rows >= 4000, rows // 10).factor
    assert kish.mean() == pytest.approx(1 + 9 * 0.5, rel=0.03)
    X = signal.lfilter([1], [1, -0.8], rng.normal(size=(6000, 40)), axis=0)
    long_run = serial_effect(X, rows >= 4000).factor
    assert np.median(long_run) == pytest.approx(1.8 / 0.2, rel=0.1)


def test_a_steady_drift_is_a_shift():
    X = np.random.default_rng(888).normal(size=(400, 2))
    X[:, 1] += np.linspace(0, 4, 400)
    assert shift_test(X[:300], X[300:], random_state=888).most_shifted == [1]


def test_a_wandering_column_is_never_passed():
    X = np.random.default_rng(888).normal(size=(400, 2))
    X[:, 1] = np.sin(
        np.arange(400) * np.pi / 250
    )  # Up in one table, down in the other.
    result = shift_test(X[:250], X[250:], random_state=888)
    assert result.not_checked == [1] and "Not checked" in result.verdict
    assert result.inconclusive and result.verdict.startswith("Cannot tell")
    with pytest.raises(ValueError, match=r"fewer than 8 .* independent=True"):
        shift_test(X[:250, 1], X[250:, 1])
    assert shift_test(X[:250], X[250:], independent=True, random_state=888).shifted


def test_a_ring_is_no_clump_once_the_rows_are_known_to_be_independent():
    rng = np.random.default_rng(888)
    angle, blob = rng.uniform(0, 2 * np.pi, 300), rng.normal(0, 0.7, (300, 2))
    ring = np.c_[np.cos(angle), np.sin(angle)]
    with pytest.raises(ValueError, match=r"clumps .* independent=True"):
        shift_test(blob, ring, random_state=888)
    assert shift_test(blob, ring, independent=True, random_state=888).shifted


@pytest.mark.parametrize(
    ("old", "settings", "message"),
    [
        (np.zeros((10, 1001)), {}, "1,001 columns"),
        (OLD.dropna(), {"groups": "shop"}, "3 group.* at least 4"),
        (OLD, {"times": "day", "independent": True}, "one or the other"),
        (OLD[["day"]], {"times": "day"}, "no columns besides"),
    ],
)
def test_settings_that_allow_no_test_are_refused(old, settings, message):
    with pytest.raises(ValueError, match=message):
        shift_test(old, old, **settings)


def test_mixed_tables_from_one_source_show_no_shift():
    assert shift_test(OLD, NEW, random_state=888).verdict.startswith("No shift found")


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("size", NEW["size"] + 1.5),
        ("size", NEW["size"] * 5),
        ("size", NEW["size"].where(NEW.index % 3 == 0)),
        ("size", NEW["size"].where(NEW.index % 2 == 0, np.inf)),
        ("size", None),
        ("shop", NEW["shop"].replace({"north": "west", "east": "south"})),
        ("day", NEW["day"] + pd.Timedelta(days=30)),
    ],
)
def test_the_shifted_column_comes_first(column, values):
    result = shift_test(OLD, NEW.assign(**{column: values}), random_state=888)
    assert result.shifted and result.columns.index[0] == column
    assert f"most of all in {column}" in result.verdict


def test_a_change_in_how_columns_go_together_is_found():
    a, b, noise = np.random.default_rng(888).normal(size=(3, 400))
    result = shift_test(
        np.c_[a, a + noise / 3], np.c_[b, noise / 3 - b], random_state=888
    )
    assert result.shifted and result.columns["distance"].max() < 0.15


def test_auc_and_distance_approach_their_closed_forms():
    old, new = np.random.default_rng(888).normal(size=(2, 12_000))
    result = shift_test(old, new + 1, random_state=888)
    assert result.auc == pytest.approx(stats.norm.cdf(2**-0.5), abs=0.015)
    gap = 2 * stats.norm.cdf(0.5) - 1
    assert result.columns["distance"].item() == pytest.approx(gap, abs=0.02)


@pytest.fixture(scope="module")
def plain_result():
    return shift_test(OLD, NEW, random_state=888)


@pytest.mark.parametrize(
    "new",
    [
        pl.from_pandas(NEW),
        NEW.convert_dtypes(),
        NEW.convert_dtypes(dtype_backend="pyarrow"),
        NEW.astype("category"),
        NEW.assign(day=NEW["day"].dt.date),
        NEW.iloc[:, ::-1].set_axis([0] * len(NEW)),
    ],
)
def test_the_kind_of_frame_makes_no_difference(new, plain_result):
    result = shift_test(OLD, new, random_state=888)
    assert result.auc == plain_result.auc
    assert_frame_equal(result.columns, plain_result.columns)


def test_lists_and_sparse_matrices_equal_arrays():
    old, new = np.random.default_rng(888).poisson(1, (2, 50, 2))
    found = shift_test(old.tolist(), sparse.coo_array(new), random_state=888)
    assert_frame_equal(found.columns, shift_test(old, new, random_state=888).columns)


def test_data_and_global_random_state_are_untouched():
    before = pickle.dumps(np.random.get_state())  # noqa: NPY002
    shift_test(OLD, NEW)
    assert pickle.dumps(np.random.get_state()) == before  # noqa: NPY002
    assert_frame_equal(NEW, simulate(150, 2))


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (NEW[:9], "X_test has 9 rows"),
        (np.zeros((10, 5)), "4 columns but X_test has 5"),
        (NEW.drop(columns="shop"), r"lacks the columns \['shop'\]"),
        (NEW.assign(more=1), r"only one table: \['more'\]"),
        (NEW[["size", *NEW]], "two columns named 'size'"),
        (NEW.astype({"count": str}), "'count' holds numbers in X_train but text"),
        (NEW.astype({"day": str}), "'day' holds dates in X_train but text"),
        (
            NEW.assign(day=NEW["day"].dt.tz_localize("UTC")),
            "dates with a zone in X_test",
        ),
        (NEW.assign(shop=[["a"]] * len(NEW)), "column 'shop' cannot be compared"),
    ],
)
def test_tables_that_cannot_be_compared_are_named(new, message):
    with pytest.raises(ValueError, match=message):
        shift_test(OLD, new)


@pytest.mark.parametrize(("column", "value"), [("shop", "online"), ("count", 999)])
def test_a_rare_value_that_only_one_table_holds_is_a_shift(column, value):
    old, new = simulate(3000, 1), simulate(1500, 2)
    assert not shift_test(old, new, random_state=888).shifted
    new.loc[::37, column] = value
    assert shift_test(old, new, random_state=888).most_shifted == [column]
