"""What the split diagram shows, read from the rendered pixels."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib import pyplot as plt
from matplotlib.colors import to_hex
from sklearn.model_selection import KFold, LeaveOneOut, TimeSeriesSplit

from cvlab import COLORS, BootstrapSplit, PurgedKFold, plot_splits

pytestmark = pytest.mark.filterwarnings("error")
ROLE_OF = {color.lower(): role for role, color in COLORS.items()}


def rendered(ax):
    """Return each strip as its columns of pixels, each the set of roles in it."""
    ax.figure.canvas.draw()
    pixels = np.asarray(ax.figure.canvas.buffer_rgba())[::-1]
    left, right = int(np.ceil(ax.bbox.x0)), int(ax.bbox.x1)
    strips = []
    for strip in ax.get_yticks():
        low, high = ax.transData.transform([(0, strip + 0.45), (0, strip - 0.45)])[:, 1]
        columns = pixels[int(low) : int(high), left:right, :3].swapaxes(0, 1)
        colors = [{f"#{bytes(pixel).hex()}" for pixel in column} for column in columns]
        strips.append([{ROLE_OF[c] for c in found if c in ROLE_OF} for found in colors])
    return strips


def places(strip, role):
    """Return how far along the strip each column with this role lies, from 0 to 1."""
    return np.flatnonzero([role in column for column in strip]) / len(strip)


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def strip_names(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def words(ax):
    return [text.get_text() for text in ax.texts]


def test_each_row_has_the_colour_of_its_role():
    (strip,) = rendered(plot_splits([([0, 3], [1, 3])], range(4)))
    middles = [strip[len(strip) * eighths // 8] for eighths in (1, 3, 5, 7)]
    assert middles == [{"training"}, {"validation"}, {"unused"}, {"both"}]


@pytest.mark.parametrize("leaked", [0, 123_457, 799_899, 999_999])
def test_one_leaked_row_in_a_million_shows(leaked):
    # The third lies in the same column of pixels as the gap.
    train, validation = np.arange(799_900), np.arange(799_950, 1_000_000)
    split = np.union1d(train, leaked), np.union1d(validation, leaked)
    ax = plot_splits([split], np.zeros(1_000_000))
    assert "on both sides" in legend(ax) and len(ax.lines) == 1
    ax.lines[0].remove()  # The cross that points to it.
    found = places(rendered(ax)[0], "both")
    assert len(found) and found == pytest.approx(leaked / 1e6, abs=0.004)


@pytest.mark.parametrize(("n_rows", "gap"), [(100_000, 500), (1_000_000, 1)])
@pytest.mark.parametrize("width", [None, 2.5])
def test_a_thin_gap_shows_with_no_false_overlap(n_rows, gap, width):
    ax = plt.subplots(figsize=(width, 3))[1] if width else None
    cv, X = TimeSeriesSplit(3, gap=gap), np.zeros(n_rows)
    ax = plot_splits(cv, X, ax=ax)
    assert "on both sides" not in legend(ax)
    for strip, (_, validation) in zip(rendered(ax), cv.split(X), strict=True):
        last, first = places(strip, "training")[-1], places(strip, "validation")[0]
        unused = places(strip, "unused")
        assert ((unused >= last) & (unused <= first)).any()
        assert last <= first == pytest.approx(validation[0] / n_rows, abs=0.015)
        assert not len(places(strip, "both"))


def test_a_thin_gap_beside_a_thin_validation_set_shows_with_it():
    rows = np.arange(100_000)
    split = np.delete(rows, range(50_020, 50_030)), [50_025]
    (strip,) = rendered(plot_splits([split], rows))
    assert {"validation", "unused"} in strip


def test_bootstrap_draws_show_their_counts():
    cv = BootstrapSplit(2, random_state=888)
    ax = plot_splits(cv, range(20))
    expected = {
        (row, number): str(train.tolist().count(row))
        for number, (train, _) in enumerate(cv.split(range(20)))
        for row in train
    }
    assert {text.get_position(): text.get_text() for text in ax.texts} == expected


def test_a_long_bootstrap_shows_its_counts_as_shades():
    ax = plot_splits(BootstrapSplit(1, random_state=888), range(100_000))
    assert legend(ax) == ["training", "drawn twice", "3 or more times", "validation"]
    pixels = ax.images[0].get_array().reshape(-1, 4)
    keys = [
        np.round(255 * np.array(k.get_facecolor()))
        for k in ax.get_legend().legend_handles
    ]
    counts = np.array([(pixels == key).all(axis=1).sum() for key in keys])
    poisson = np.array([1, 0.5, np.e - 2.5, 1]) / np.e
    assert counts / counts.sum() == pytest.approx(poisson, abs=0.04)


def test_hundreds_of_splits_are_cut_short_and_it_says_so():
    ax = plot_splits(LeaveOneOut(), range(300))
    assert len(strip_names(ax)) == 20 and "first 20 of 300 splits" in ax.get_xlabel()
    assert (
        "first 20 of more"
        in plot_splits(LeaveOneOut().split(range(21)), range(21)).get_xlabel()
    )
    assert plot_splits(LeaveOneOut(), range(20)).get_xlabel() == "Row"


def test_shuffled_rows_are_drawn_in_time_order():
    days = pd.date_range("2024-01-01", periods=90)
    X = pd.DataFrame({"x": range(90)}, days)
    cv = PurgedKFold(3, horizon="5D")
    ax = plot_splits(cv, X.sample(frac=1, random_state=888))
    assert ax.get_xlabel() == "Rows in time order"
    assert words(ax) == ["Jan 24", "Feb 24", "Mar 24"]
    assert np.array_equal(
        ax.images[0].get_array(), plot_splits(cv, X).images[0].get_array()
    )


@pytest.mark.parametrize(
    "convert",
    [
        lambda data: data.to_numpy().tolist(),
        pd.DataFrame,
        pl.from_pandas,
        lambda data: data.astype("category"),
        lambda data: data.convert_dtypes(dtype_backend="pyarrow"),
        lambda data: data.convert_dtypes().set_axis([1] * 6),
    ],
)
def test_class_group_and_time_strips_go_beneath(convert):
    frame = pd.DataFrame({"y": list("aaabbb"), "g": [7] * 6, "t": [1, 1, 2, 2, 3, 3]})
    X, y, groups, times = map(convert, (frame, frame["y"], frame["g"], frame["t"]))
    ax = plot_splits(KFold(2), X, y, groups=groups, times=times)
    assert strip_names(ax) == ["split 0", "split 1", "class", "group", "time"]
    assert words(ax) == ["a", "b", "7", "1", "2", "3"]


def test_a_class_named_like_a_role_keeps_its_own_key():
    ax = plot_splits(KFold(2), range(200), ["training", "_rest"] * 100)
    assert legend(ax) == ["training", "validation", "_rest", "training"]
    first = ax.get_legend().legend_handles[0]
    assert ROLE_OF[to_hex(first.get_facecolor())] == "training"


def test_a_few_large_groups_among_many_get_no_stray_labels():
    groups = np.repeat(range(60), [2, 2, 2, 30, 2, 30] + [2] * 54)
    assert words(plot_splits(KFold(2), groups, groups=groups)) == []
