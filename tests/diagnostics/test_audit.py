"""The audit's counts against brute force, and its verdict."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pandas.testing import assert_frame_equal
from scipy import sparse
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneOut,
    StratifiedKFold,
    TimeSeriesSplit,
)

from cvlab import (
    CombinatorialPurgedKFold,
    PurgedKFold,
    SpatialBlockKFold,
    WalkForwardSplit,
    audit,
)

pytestmark = pytest.mark.filterwarnings("error")
ROWS = np.arange(100)
DAYS = pd.date_range("2024-01-01", periods=100)


def brute_force(train, test, features, y, groups, start, end):
    def count(related):
        return sum(any(related(i, j) for j in test) for i in train)

    return {
        "n_train": len(train),
        "n_test": len(test),
        "shared_rows": count(lambda i, j: i == j),
        "duplicate_rows": count(lambda i, j: i != j and features[i] == features[j]),
        "shared_groups": count(lambda i, j: groups[i] == groups[j]),
        "unseen_groups": sum(groups[j] not in groups[train] for j in test),
        "future_rows": count(lambda i, j: start[i] >= start[j]),
        "overlapping_labels": count(
            lambda i, j: start[i] <= end[j] and start[j] <= end[i]
        ),
        "missing_classes": len(set(y) - (set(y[train]) & set(y[test]))),
    }


@pytest.mark.parametrize("seed", range(48))
def test_every_count_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    n_rows = rng.integers(5, 60)
    values = [None, 0.5, *range(rng.integers(12))]
    features = rng.choice(values, (n_rows, rng.integers(1, 5))).tolist()
    X = pd.DataFrame(features).assign(word="same")
    y, groups = rng.choice(list("abcde"), n_rows), rng.integers(20, size=n_rows)
    start = rng.integers(40, size=n_rows)
    start = np.sort(start) if seed % 2 else start
    clock = pd.date_range("2024-03-10", periods=60, tz="Europe/Paris")
    if seed % 3 == 0:
        end, labels = start + 3, {"horizon": "3D"}
    else:
        end = start + rng.integers(seed % 4 * 5 + 1, size=n_rows)
        clock = np.arange(60) - 30.5 if seed % 3 == 1 else clock
        labels = {"label_end": clock[end]}
    pairs = [
        (rng.integers(n_rows, size=n_rows), rng.integers(n_rows, size=size))
        for size in (1, 3, 12)
    ] + list(KFold(3).split(X))

    table = audit(pairs, X, y, groups=groups, times=clock[start], **labels).table
    expected = [brute_force(*p, features, y, groups, start, end) for p in pairs]
    assert table.drop(columns="near_rows").to_dict("records") == expected


def test_edge_rows_left_in_training_are_caught():
    pairs = [
        (np.setdiff1d(ROWS, validation[1:-1]), validation)
        for _, validation in KFold(5).split(ROWS)
    ]
    report = audit(pairs, ROWS)
    assert report.table["shared_rows"].tolist() == [2] * 5
    assert report.leaks == ["shared_rows"]
    assert report.verdict.startswith("Leak: every split has 2 training rows")


def test_a_purge_that_is_one_row_short_is_caught():
    cv = PurgedKFold(5, horizon=2)
    report = audit(cv, ROWS, meets="new rows", times=ROWS, horizon=3)
    assert report.table["overlapping_labels"].tolist() == [1, 2, 2, 2, 1]
    assert report.leaks == ["overlapping_labels"]


def test_a_cut_through_a_date_is_caught_and_mended():
    X = pd.DataFrame({"x": range(12)}, DAYS[:4].repeat(3))
    report = audit(TimeSeriesSplit(2), X)
    assert report.table["future_rows"].tolist() == [1, 2]
    assert len(report.leaks) == 1
    assert "cuts through one time" in report.verdict
    assert "WalkForwardSplit" in report.verdict
    assert not audit(WalkForwardSplit(2), X).findings


def severities(report):
    return {finding.kind: finding.severity for finding in report.findings}


@pytest.mark.parametrize(
    ("meets", "leaks"),
    [(None, ["future_rows"]), ("later times", ["future_rows"]), ("new rows", [])],
)
def test_equal_splits_get_one_verdict_which_follows_meets(meets, leaks):
    X = pd.DataFrame({"x": ROWS}, DAYS)
    splitters = PurgedKFold(5), KFold(5), list(KFold(5).split(X))
    reports = [audit(cv, X, meets=meets) for cv in splitters]
    assert len({report.verdict for report in reports}) == 1
    assert reports[0].leaks == leaks


@pytest.mark.parametrize("purged", [PurgedKFold, CombinatorialPurgedKFold])
def test_within_a_period_overlap_leaks_and_later_rows_do_not(purged):
    truth = {"meets": "new rows", "times": DAYS, "horizon": 3}
    report = audit(purged(horizon=3), ROWS, **truth)
    assert severities(report) == {"future_rows": "by design"}
    assert report.verdict.startswith("No leak found")
    assert audit(KFold(5), ROWS, **truth).leaks == ["overlapping_labels"]


@pytest.mark.parametrize("truth", [{"horizon": 3}, {"label_end": ROWS + 3}])
def test_times_reach_the_splitter_and_label_lengths_do_not(truth):
    times = ROWS[::-1]
    truth = {k: v if k == "horizon" else v[::-1] for k, v in truth.items()}
    table = audit(WalkForwardSplit(3), ROWS, times=times, **truth).table
    assert not table["future_rows"].any()
    assert table["overlapping_labels"].tolist() == [3, 3, 3]


PANEL = pd.DataFrame({"x": ROWS, "shop": ROWS % 10, "day": DAYS[ROWS // 10]})
SHUFFLE = KFold(5, shuffle=True, random_state=888)


@pytest.mark.parametrize(
    ("cv", "meets", "leaks"),
    [
        (WalkForwardSplit(3), "later times", []),
        (WalkForwardSplit(3), ["later times", "known groups"], []),
        (WalkForwardSplit(3), ["later times", "new groups"], ["shared_groups"]),
        (WalkForwardSplit(3), None, ["shared_groups"]),
        (GroupKFold(5), "new groups", []),
        (GroupKFold(5), None, ["future_rows"]),
        (SHUFFLE, "new rows", []),
        (SHUFFLE, None, ["shared_groups", "future_rows"]),
    ],
)
def test_a_leak_in_a_panel_is_what_contradicts_meets(cv, meets, leaks):
    report = audit(cv, PANEL, meets=meets, groups="shop", times="day")
    assert report.leaks == leaks
    said = "takes groups to mean new groups and times to mean later times"
    assert (said in report.summary) == (said in report.verdict) == (meets is None)


def test_unseen_groups_are_gloomy_for_a_model_that_will_know_them():
    report = audit(GroupKFold(5), PANEL, meets="known groups", groups="shop")
    assert severities(report) == {"unseen_groups": "caution"}
    assert "20 validation rows" in report.summary and "gloomy" in report.verdict
    assert not audit(KFold(5), PANEL, meets="known groups", groups="shop").findings


def test_other_groups_labels_over_the_same_days_are_a_caution():
    known = {"groups": "shop", "times": "day", "horizon": 2}
    report = audit(GroupKFold(5), PANEL, meets="new groups", **known)
    assert list(severities(report).items()) == [
        ("overlapping_labels", "caution"),
        ("future_rows", "by design"),
    ]


@pytest.mark.parametrize(("n_sites", "visits"), [(60, 1), (1000, 1), (60, 5)])
def test_regions_are_told_from_mingled_sites(n_sites, visits):
    X = np.random.default_rng(888).uniform(size=(n_sites, 2)).repeat(visits, axis=0)
    site, blocks = np.arange(len(X)) // visits, SpatialBlockKFold(random_state=888)

    def found(cv, meets):
        report = audit(cv, np.arange(len(X)), meets=meets, coordinates=X)
        return severities(report).get("near_rows")

    for mingled in SHUFFLE, list(GroupKFold(5).split(X, groups=site)):
        assert found(mingled, "a new region") == found(mingled, None) == "leak"
        assert found(mingled, "the same region") is None
    assert found(blocks, "a new region") is None
    assert found(blocks, "the same region") == "caution"


def test_near_rows_equal_brute_force():
    points = np.random.default_rng(888).uniform(size=(300, 2))
    distances = np.linalg.norm(points[:, None] - points, axis=2) + 9 * np.eye(300)
    nearest = distances.argmin(axis=1)
    expected = [np.isin(nearest[b], a).sum() for a, b in SHUFFLE.split(points)]
    table = audit(SHUFFLE, points, coordinates=points).table
    assert table["near_rows"].tolist() == expected


def test_a_far_city_is_a_new_region():
    cities = np.array([[0, 0], [0, 9], [7, 3], [9, 9]]).repeat(25, axis=0)
    assert not audit(KFold(4), ROWS, meets="a new region", coordinates=cities).findings


@pytest.mark.parametrize(
    ("check", "data", "named", "mend"),
    [
        ("shared_groups", {"groups": ROWS % 10}, "GroupKFold", GroupKFold(5)),
        ("future_rows", {"times": DAYS}, "WalkForwardSplit", WalkForwardSplit()),
        (
            "overlapping_labels",
            {"times": DAYS, "horizon": 4, "meets": "new rows"},
            "PurgedKFold",
            PurgedKFold(horizon=4),
        ),
        ("missing_classes", {"y": ROWS < 10}, "StratifiedKFold", StratifiedKFold()),
    ],
)
def test_the_splitter_that_the_verdict_names_mends_it(check, data, named, mend):
    remedy = {f.kind: f.remedy for f in audit(KFold(5), ROWS, **data).findings}
    assert named in remedy[check]
    assert not audit(mend, ROWS, **data).table[check].any()


@pytest.mark.parametrize("cv", [SHUFFLE, LeaveOneOut()])
def test_copies_open_the_verdict(cv):
    report = audit(cv, np.tile(ROWS[:25], 4), np.tile(ROWS[:25] < 1, 4))
    for words in report.summary, report.verdict:
        assert "identical twin" in words.split(".")[0] and "No leak" not in words


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"meets": "new groups"}, "without the rows' groups. Pass groups="),
        ({"meets": ["new rows", "known groups"]}, "'known groups' cannot be checked"),
        ({"meets": "later times"}, 'Pass times=, or times="row order"'),
        ({"meets": "a new region"}, "Pass coordinates="),
        ({"meets": "the same region"}, "Pass coordinates="),
        ({"meets": "strangers"}, "meets must be"),
        ({"horizon": 2}, "need the rows' times"),
        ({"label_end": ROWS}, "need the rows' times"),
    ],
)
def test_what_cannot_be_checked_is_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        audit(KFold(2), ROWS, **settings)


@pytest.mark.parametrize(
    "cv", [TimeSeriesSplit(3), WalkForwardSplit(3, times="row order", horizon=1)]
)
def test_row_order_is_not_taken_for_time(cv):
    by_shop = PANEL.sort_values("shop", kind="stable")
    text = by_shop[["x"]].set_axis(by_shop["day"].dt.strftime("%d/%m/%Y"))
    for X in by_shop[["x"]], text:
        report = audit(cv, X)
        assert "time" in report.not_checked and report.table["future_rows"].isna().all()
    assert audit(cv, by_shop.set_index("day")).leaks[0] == "future_rows"
    assert not audit(cv, text, times="row order").leaks


def test_groups_in_another_order_are_matched_or_refused():
    X = PANEL.sample(frac=1, random_state=888)
    by_position = list(GroupKFold(5).split(X, groups=PANEL["shop"]))
    with pytest.raises(ValueError, match="in another order"):
        audit(by_position, X, groups=PANEL["shop"])
    named = "row {}".format
    report = audit(by_position, X.rename(named), groups=PANEL["shop"].rename(named))
    assert report.leaks == ["shared_groups"]


def test_two_tables_equal_one_split_of_both():
    table = PANEL.assign(x=ROWS % 7, east=ROWS % 9, north=ROWS // 9, end=DAYS[-1])
    table.iloc[-5:] = table.iloc[:5]
    y, known = ROWS % 40 < 9, {"groups": "shop", "times": "day", "label_end": "end"}
    known["coordinates"] = "east", "north"
    whole = audit([(ROWS[:70], ROWS[70:])], table, y, **known)
    train, test = table[:70], table[70:].iloc[:, ::-1].reset_index(drop=True)
    for convert in pd.DataFrame, pl.from_pandas, pd.DataFrame.convert_dtypes:
        parts = audit(train, convert(test), (y[:70], y[70:]), **known)
        assert_frame_equal(parts.table, whole.table)
        assert parts.verdict == whole.verdict
    assert whole.table["duplicate_rows"].item() == 5


@pytest.mark.parametrize("convert", [np.array, np.float32, sparse.csr_array])
def test_two_arrays_show_their_copies_and_groups(convert):
    X = np.random.default_rng(888).normal(size=(100, 2))
    report = audit(X[:60], convert(X[57:]), groups=(ROWS[:60], ROWS[57:]))
    assert report.table[["duplicate_rows", "shared_groups"]].sum().tolist() == [3, 3]


def test_two_tables_bring_their_date_indexes():
    X = PANEL.set_index("day").tz_localize("UTC")
    report = audit(X[:55], X[55:].tz_convert("Asia/Tokyo"))
    assert report.table["future_rows"].item() == 5
    assert not audit(PANEL[50:], PANEL[:50], times="row order").leaks


@pytest.mark.parametrize(
    ("test", "settings", "message"),
    [
        (PANEL[["x", "day"]], {}, r"lacks the columns \['shop'\]"),
        (np.zeros((5, 2)), {}, "3 columns but X_test has 2"),
        (PANEL.astype({"shop": str}), {}, "'shop' holds numbers in X_train but text"),
        (PANEL, {"groups": (ROWS, ROWS.astype(str))}, "groups holds numbers"),
        (PANEL, {"times": (ROWS, DAYS)}, "times holds numbers in X_train but dates"),
        (PANEL, {"groups": ROWS}, r"a pair, \(groups_train, groups_test\)"),
        (PANEL, {"y": ROWS}, "y must be a pair"),
        (PANEL.set_axis(DAYS), {}, "Only one of the two tables has dates"),
    ],
)
def test_two_tables_that_do_not_match_are_refused(test, settings, message):
    with pytest.raises(ValueError, match=message):
        audit(PANEL, test, **settings)


def test_each_of_several_labels_has_its_classes_counted():
    y = np.column_stack([ROWS < 10, ROWS % 2, ROWS > 95])
    assert audit(KFold(2), ROWS, y).table["missing_classes"].tolist() == [2, 2]


def test_a_check_without_its_input_is_never_passed():
    report = audit(KFold(2), pd.DataFrame({"sold": DAYS}), ROWS / 7)
    unchecked = [
        "shared_groups",
        "unseen_groups",
        "future_rows",
        "overlapping_labels",
        "near_rows",
        "missing_classes",
    ]
    assert report.table[unchecked].isna().all(axis=None)
    assert repr(report).count("not checked") == 2 * len(unchecked)
    assert list(report.not_checked) == ["groups", "time", "place", "classes"]
    assert "pass groups=" in report.verdict and "pass times='sold'" in report.verdict


def test_a_splitters_own_times_and_labels_are_used():
    cv = PurgedKFold(times=DAYS[::-1], horizon="2D")
    given = audit(list(cv.split(ROWS)), ROWS, times=DAYS[::-1], horizon="2D")
    assert_frame_equal(audit(cv, ROWS).table, given.table)


def test_many_splits_are_shown_in_brief():
    report = audit(LeaveOneOut(), ROWS, groups=np.minimum(ROWS, 98))
    assert len(report.table) == 100 and len(repr(report).splitlines()) < 17
    assert "2 of 100 splits have 1 training row from" in report.summary


def test_a_column_name_stays_text_in_a_page():
    page = audit(KFold(2), pd.DataFrame({"<b>": DAYS}))._repr_html_()
    assert "<b>" not in page and "&lt;b&gt;" in page


FRAME = pd.DataFrame(
    {
        "size": [1.5, None, 1.5, np.inf, None, np.inf],
        "kind": ["a", None, "b", "c", None, "c"],
        "day": DAYS[[0, 1, 0, 2, 1, 2]],
    }
)
LABELS = pd.Series(list("xyxyzy"))


@pytest.mark.parametrize(
    "convert",
    [
        lambda data: data.to_numpy(dtype=object).tolist(),
        lambda data: pd.DataFrame(data),
        lambda data: data.astype("category"),
        lambda data: data.replace(np.inf, 9).convert_dtypes(),
        lambda data: data.replace(np.inf, 9).convert_dtypes(dtype_backend="pyarrow"),
        lambda data: data.set_axis([3] * 6),
        lambda data: data.set_axis([5, 3, 1, 0, 2, 4]),
        pl.from_pandas,
    ],
)
def test_the_kind_of_frame_makes_no_difference(convert):
    X, labels, times = map(convert, (FRAME, LABELS, FRAME["day"]))
    table = audit(
        KFold(2), X, labels, groups=labels, times=times, label_end=times
    ).table
    assert table.drop(columns="near_rows").to_numpy().tolist() == [
        [3, 3, 0, 1, 2, 2, 3, 1, 2],
        [3, 3, 0, 1, 1, 1, 1, 1, 2],
    ]


def test_sparse_rows_are_compared_by_value():
    X = np.random.default_rng(888).integers(2, size=(40, 5)).astype(float)
    stored = sparse.csr_array(X + 1)
    stored.data -= 1  # Its zeros are now explicit.
    X[20:] = stored[20:].toarray()
    both = sparse.vstack([sparse.csr_array(X[:20]), stored[20:]])
    assert_frame_equal(audit(KFold(4), both).table, audit(KFold(4), X).table)


def test_one_class_and_one_group():
    table = audit(KFold(2), ROWS, ["a"] * 100, groups=[1] * 100).table
    assert table[["missing_classes", "shared_groups"]].max().tolist() == [0, 50]


def test_cells_that_cannot_be_compared_are_named():
    with pytest.raises(ValueError, match="column 'tags' cannot be compared"):
        audit(KFold(2), pd.DataFrame({"tags": [["a"], ["b"]]}))


def test_steps_are_not_counted_over_the_gap_between_two_tables():
    table = pd.DataFrame({"x": range(200)}, pd.bdate_range("2024-01-01", periods=200))
    with pytest.raises(ValueError, match="in neither"):
        audit(table[:100], table[130:], horizon=5)
    assert audit(table[:100], table[130:], horizon="5B").leaks == []
    assert audit(table[:100], table[100:], horizon=5).leaks == ["overlapping_labels"]


@pytest.mark.parametrize(
    ("one", "other"), [("007", "7"), ("7.0", "7"), ("ab", "AB "), ("P-01", "p-1")]
)
def test_a_group_written_in_two_ways_is_never_passed(one, other):
    train, test = pd.DataFrame({"id": [one, "x"]}), pd.DataFrame({"id": [other, "y"]})
    with pytest.raises(ValueError, match="write both tables' labels alike"):
        audit(train, test, groups="id")
    report = audit(KFold(2), np.arange(4), groups=[one, "x", other, "y"])
    assert severities(report) == {"shared_groups": "caution"}
    assert repr(one) in report.summary and repr(other) in report.summary
    assert not audit(KFold(2), np.arange(4), groups=[one, other, "x", "y"]).findings


def test_codes_that_differ_in_a_zero_that_counts_stay_apart():
    train, test = (pd.DataFrame({"id": ids}) for ids in (["7", "1.5"], ["70", "1.05"]))
    assert not audit(train, test, groups="id").findings


def test_a_partly_mingled_split_is_no_new_region():
    points = np.random.default_rng(888).uniform(size=(1000, 2))
    rows, region = np.arange(1000), points[:, 0] < 0.2
    strays = region | (rows % 20 == 0)

    def leaks(masks, places=points):
        return audit([(~mask, mask) for mask in masks], rows, coordinates=places).leaks

    assert not leaks([region])
    assert leaks([strays]) == leaks([region] * 4 + [rows % 5 == 0]) == ["near_rows"]
    # Ten sites, and a split that cuts through one of the three that it validates.
    assert leaks([rows < 250], points[rows // 100]) == ["near_rows"]
