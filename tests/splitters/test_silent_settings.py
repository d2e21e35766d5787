"""Settings that could pass for doing something, and must do it or be refused."""

import numpy as np
import pandas as pd
import pytest
from pandas import offsets
from sklearn.model_selection import KFold

import cvlab

DAYS = pd.Series(pd.date_range("2024-01-01", periods=160), name="day")


def listed(splits):
    return [[side.tolist() for side in split] for split in splits]


@pytest.mark.parametrize("setting", ["embargo", "horizon"])
@pytest.mark.parametrize(
    ("offset", "length"),
    [
        (offsets.MonthEnd(1), "1 month"),
        (offsets.MonthBegin(1), "1 month"),
        (offsets.Week(weekday=4), "7D"),
    ],
)
def test_an_anchored_offset_is_a_whole_length(setting, offset, length):
    found, expected = (
        listed(cvlab.PurgedKFold(4, **{setting: span}).split(DAYS))
        for span in (offset, length)
    )
    assert found == expected


@pytest.mark.parametrize(
    "offset", [offsets.MonthEnd(0), offsets.SemiMonthEnd(), pd.DateOffset(day=31)]
)
def test_an_offset_that_only_leads_to_a_date_is_refused(offset):
    with pytest.raises(ValueError, match="no length of time"):
        cvlab.BlockingTimeSeriesSplit(gap=offset)


@pytest.mark.parametrize(
    "settings",
    [
        {"times": DAYS.dt.to_period("W")},
        {"times": DAYS, "gap": "7D"},
        {"times": DAYS, "label_end": DAYS + pd.Timedelta(days=3)},
    ],
)
def test_longer_times_are_refused_where_renumbered_rows_would_differ(settings):
    X = pd.DataFrame({"x": range(0, 160, 2)})
    with pytest.raises(ValueError, match="may have been reset"):
        next(cvlab.WalkForwardSplit(2, **settings).split(X))


def test_longer_times_serve_where_the_splits_are_sure():
    table = DAYS.to_frame()
    renumbered = table[::2].reset_index(drop=True).set_axis(["other"], axis=1)
    for X, gap in (renumbered, 3), (table[:90], "7D"):
        found, expected = (
            listed(cvlab.WalkForwardSplit(2, times=times, gap=gap).split(X))
            for times in (DAYS, X.columns[0])
        )
        assert found == expected


def test_blocks_of_time_drop_labels_that_reach_their_validation_rows():
    ends = DAYS + pd.Timedelta(days=5)
    found = cvlab.BlockingTimeSeriesSplit(2).split(DAYS, label_end=ends)
    assert listed(found) == listed(cvlab.BlockingTimeSeriesSplit(2, gap=5).split(DAYS))


@pytest.mark.parametrize("buffer", ["5km", "3mi"])
def test_a_county_in_km_is_not_taken_for_a_continent(buffer):
    county = pd.DataFrame(np.random.default_rng(888).uniform(0, 50, (200, 2)))
    county.columns = ["x", "y"]
    cv = cvlab.SpatialBlockKFold(coordinates=county, buffer=buffer)
    with pytest.raises(ValueError, match="For a flat map"):
        next(cv.split(county))


def test_an_array_that_may_have_latitude_first_is_refused():
    france = np.random.default_rng(888).uniform([43, 0], [50, 7], (200, 2))
    with pytest.raises(ValueError, match="which column is the latitude"):
        next(cvlab.SpatialBlockKFold(coordinates=france, buffer="50km").split(france))


def test_a_mask_of_numbers_is_not_read_as_positions():
    is_late = (np.arange(len(DAYS)) > 99) * 1
    with pytest.raises(ValueError, match="For a mask"):
        cvlab.audit([(1 - is_late, is_late)], DAYS)


def test_saved_splits_take_a_horizon_or_label_ends(tmp_path):
    cv = cvlab.PurgedKFold(horizon=1)
    with pytest.raises(ValueError, match="not both"):
        cvlab.save_splits(tmp_path / "splits.csv", cv, DAYS, label_end=DAYS)


@pytest.mark.parametrize("name", ["groups", "times", "label_end"])
def test_saved_splits_ignore_no_column(name, tmp_path):
    with pytest.raises(ValueError, match=f"KFold ignores {name}"):
        cvlab.save_splits(tmp_path / "splits.csv", KFold(3), DAYS, **{name: DAYS})
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("horizon", [7, "7D", "7 units"])
@pytest.mark.parametrize(
    ("form", "freq"), [("%Y%m", "MS"), ("%Y%m%d", "D"), ("%Y%m%d%H", "h")]
)
def test_a_length_on_dates_written_as_numbers_is_refused(form, freq, horizon):
    times = pd.date_range("2020", periods=60, freq=freq).strftime(form).astype(int)
    X = pd.DataFrame({"t": times})
    with pytest.raises(ValueError, match=f"format='{form}'"):
        next(cvlab.WalkForwardSplit(2, times="t", horizon=horizon).split(X))
    with pytest.raises(ValueError, match=f"format='{form}'"):
        cvlab.audit(X[:40], X[40:], times="t", horizon=horizon)
    cv = cvlab.WalkForwardSplit(2, times="t", horizon="7 steps")
    train, validation = next(cv.split(X))
    assert validation[0] - train[-1] == 8


@pytest.mark.parametrize("times", [range(20200101, 20200131), range(202001, 202301)])
def test_a_length_is_measured_within_a_month_and_on_a_counter(times):
    cv = cvlab.WalkForwardSplit(2, times="t", horizon="7 units")
    train, validation = next(cv.split(pd.DataFrame({"t": times})))
    assert validation[0] - train[-1] == 8


@pytest.mark.parametrize(
    "times",
    [
        [20193, 20194, 20201, 20202],
        [201951, 201952, 202001, 202002],
        [2019364, 2019365, 2020001, 2020002],
    ],
)
def test_a_length_on_periods_after_a_year_is_refused(times):
    with pytest.raises(ValueError, match="jump where it ends"):
        next(cvlab.PurgedKFold(2, times=times, horizon="1 units").split(times))


@pytest.mark.parametrize(
    "write",
    [
        lambda d: d.strftime("%m%d%Y"),
        lambda d: d.strftime("%d%m%Y"),
        lambda d: f"{d.year}{d.month}",
    ],
)
def test_dates_in_digits_that_sort_wrongly_are_refused(write):
    times = [int(write(day)) for day in pd.date_range("2020", periods=30, freq="MS")]
    X = pd.DataFrame({"t": times})
    with pytest.raises(ValueError, match="do not sort"):
        next(cvlab.WalkForwardSplit(2, times="t").split(X))
    with pytest.raises(ValueError, match="do not sort"):
        cvlab.audit([(range(20), range(20, 30))], X, times="t")
