"""Windows a step apart, and new groups at later times."""

import numpy as np
import pandas as pd
import pytest

from cvlab import WalkForwardSplit
from cvlab.splitters.grouped_forward import GroupedWalkForwardSplit

DAYS = pd.date_range("2023-01-01", "2023-12-10", tz="Europe/London")


@pytest.mark.parametrize("step", [1, 3, 7, 20])
@pytest.mark.parametrize("size_form", [int, "{}D".format])
@pytest.mark.parametrize("step_form", [int, "{}D".format])
def test_windows_lie_a_step_apart(step, size_form, step_form):
    cv = WalkForwardSplit(4, test_size=size_form(7), step=step_form(step), horizon=2)
    for back, (train, held) in zip((3, 2, 1, 0), cv.split(DAYS), strict=True):
        stop = len(DAYS) - back * step
        assert held.tolist() == list(range(stop - 7, stop))
        assert train.tolist() == list(range(stop - 9))


@pytest.mark.parametrize(
    ("size", "step", "expected"),
    [
        ("1 quarter", "1 month", ["08-01", "10-31", "09-01", "11-30"]),
        ("1 month", "3 months", ["08-01", "08-31", "11-01", "11-30"]),
        ("7D", "1 month", ["10-25", "10-31", "11-24", "11-30"]),
        (7, "1 month", ["10-25", "10-31", "11-24", "11-30"]),
        ("1 month", "7D", ["11-04", "12-03", "11-11", "12-10"]),
    ],
)
def test_a_step_in_months_ends_each_window_with_a_month(size, step, expected):
    pairs = WalkForwardSplit(2, test_size=size, step=step).split(DAYS)
    ends = np.concatenate([held[[0, -1]] for _, held in pairs])
    assert DAYS[ends].strftime("%m-%d").tolist() == expected


@pytest.mark.parametrize("step", [0, 200, "200D", "12 months"])
def test_a_step_that_does_not_fit_is_refused(step):
    with pytest.raises(ValueError, match="step must be more|nothing to train.*or step"):
        list(WalkForwardSplit(3, test_size=7, step=step).split(DAYS))


def panel(seed, latest_start, stay, n_groups=40):
    """Simulate groups that each start on some day, and stay for a number of days."""
    rng = np.random.default_rng(seed)
    group, age = np.divmod(rng.permutation(n_groups * stay), stay)
    day = rng.integers(latest_start + 1, size=n_groups)[group] + age
    return group[day < 60], day[day < 60]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("start", "stay"), [(0, 60), (59, 60), (59, 8), (20, 45)])
@pytest.mark.parametrize("n_splits", [1, 2, 5])
@pytest.mark.parametrize("settings", [{}, {"horizon": "1 step", "train_size": 20}])
def test_a_split_is_a_walk_forward_cut_by_group(seed, start, stay, n_splits, settings):
    group, day = panel(seed, start, stay)
    plain = WalkForwardSplit(n_splits, times=day, **settings).split(day)
    cv = GroupedWalkForwardSplit(n_splits, times=day, **settings)
    pairs = cv.split(day, groups=group)
    for (past, window), (train, held) in zip(plain, pairs, strict=True):
        is_out = np.isin(group, group[held])
        assert train.tolist() == past[~is_out[past]].tolist()
        assert held.tolist() == window[is_out[window]].tolist()
        assert set(group[window]) - set(group[past]) <= set(group[held])
        odd_one = n_splits == 2
        assert 2 * len(set(group[train])) + odd_one >= len(set(group[past]))


@pytest.mark.parametrize("n_groups", [5, 7, 40])
@pytest.mark.parametrize("n_splits", [2, 3, 5])
def test_groups_that_start_together_are_each_validated_once(n_groups, n_splits):
    group, day = panel(888, 0, 60, n_groups)
    cv = GroupedWalkForwardSplit(n_splits, times=day)
    first, second = (
        [set(group[b]) for _, b in cv.split(day, None, group)] for _ in range(2)
    )
    assert first == second
    assert sorted(g for held in first for g in held) == list(range(n_groups))
    assert np.ptp([len(held) for held in first]) <= 1


def test_groups_take_a_second_turn_when_no_other_is_left():
    day = np.r_[np.repeat(range(60), 2), 0, 0, 0]
    group = np.r_[np.tile([0, 1], 60), 2, 3, 4]
    pairs = GroupedWalkForwardSplit(times=day).split(day, groups=group)
    held = [group[validation].mean() for _, validation in pairs]
    assert sorted(held.count(one) for one in (0, 1)) == [2, 3]


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        (None, "groups must hold one value"),
        ([1] * 12, "one group.*use WalkForwardSplit"),
        ([1, 2] * 6, "n_splits=3 needs at least 3 groups"),
        ([1] * 6 + [2, 3] * 3, "earlier rows of another group"),
    ],
)
def test_groups_that_cannot_be_split_are_named(groups, message):
    with pytest.raises(ValueError, match=message):
        list(GroupedWalkForwardSplit(3).split(range(12), groups=groups))
