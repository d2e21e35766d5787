"""Cells that could change their meaning, in one table or between two."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from cvlab import WalkForwardSplit, prepare_table, read_table


@pytest.fixture
def save(tmp_path):
    def save_text(content, encoding="utf-8"):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.csv"
        path.write_text(content, encoding)
        return path

    return save_text


def frame(cells, name="x"):
    cells = cells.split("|") if isinstance(cells, str) else cells
    return pd.DataFrame({name: cells, "y": np.arange(len(cells))})


@pytest.fixture(params=["file", "frame"])
def held(request, save):
    def hold(cells, name="x"):
        table = frame(cells, name)
        return table if request.param == "frame" else save(table.to_csv(index=False))

    return hold


@pytest.mark.parametrize(
    ("first", "second", "options", "expected"),
    [
        ("13/01/2024|14/01/2024", "01/02/2024", {}, [19]),
        ("01/13/2024|01/14/2024", "02/01/2024", {}, [19]),
        ("13/01/2024|14/01/2024", "2024-02-01", {}, [19]),
        ("13/01/2024|14/01/2024", "NA", {}, [np.nan]),
        ("01/02/24|02/02/24", "03/02/24", {"date_format": "%d/%m/%y"}, [2]),
        ([1022024, 2022024], [3022024], {"date_format": {"x": "%d%m%Y"}}, [2]),
        ([45293, 45294], [45300], {"date_format": {"x": "excel"}}, [7]),
        ([20240131, 20240201], [20240301], {"time": "x"}, [30]),
        ("1,5|2,25", "1.234|2.500", {}, [1234, 2500]),
        ("1,5|2,25", "1,234", {}, [1.234]),
        ("1.5|2.25", "1,234", {}, [1234]),
        ("1,5|2,25", "2.5", {}, [2.5]),
        ([1, 2, -200], [-200.0, 3], {"missing": -200}, [np.nan, 3]),
        ("1|2|lost", "lost|3", {"missing": "lost"}, [np.nan, 3]),
        ("1|2|3", "007|NA", {}, [7, np.nan]),
        ("1|2|3", "250.1|250.10", {}, [250.1, 250.1]),
        ("true|false", "TRUE", {}, [1]),
        ("1|NA|b|c", "NA|1", {}, [1, 0]),
        ("1.1|1.10|a", "1.10|1.1", {"text": "x"}, [1, 0]),
        ("01/02/2024|a|b", "01/02/2024", {}, [0]),
        ("a b|é", "e\u0301|a\xa0b", {}, [1, 0]),
        ("5%|6%", [0.07], {}, [0.07]),
        ("$5|$6", [7], {}, [7]),
        ("1:00:00|2:00:00", "26:00:01", {}, [93601]),
    ],
)
def test_a_second_table_is_read_like_the_first(held, first, second, options, expected):
    applied = prepare_table(held(first), "y", **options).apply(held(second))
    np.testing.assert_array_equal(applied.X.iloc[:, 0], expected)


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ("13/01/2024|14/01/2024", "01/13/2024", "no.* date in the order %d %m %Y"),
        ("5%|6%", [5, 6], "was in %"),
        ([5, 6], "5%", "here is in %"),
        ("$5|$6", "€5", "here is in €"),
        ("5.5 kg|6 kg", "5.5 g", "was in kg"),
        ("1:30|2:00", [90], "plain numbers"),
    ],
)
def test_a_second_table_written_otherwise_is_refused(held, first, second, message):
    prepared = prepare_table(held(first), "y")
    with pytest.raises(ValueError, match=message):
        prepared.apply(held(second))


def test_what_read_table_learned_reaches_a_second_frame(save):
    path = save("day;x;n;y\n13.01.2024;1,5;1;1\n14.01.2024;-9;2;2\n15.01.2024;2;3;4")
    prepared = prepare_table(read_table(path, missing=-9), "y")
    other = pd.DataFrame({"day": ["01.02.2024"], "x": [-9], "n": ["1.000"]})
    made = prepared.apply(other).X[["day (days)", "x", "n"]]
    np.testing.assert_array_equal(made, [[19, np.nan, 1000]])
    assert other["x"].tolist() == [-9]


def test_unused_columns_of_a_second_file_are_not_judged(save):
    applied = prepare_table(frame([1, 2]), "y").apply(save("x,new\n3,01/02/2024\n"))
    assert applied.X.to_dict("list") == {"x": [3]}


def test_paths_take_the_options_of_read_table(save):
    path = save("x,y\nKöln,1\nBonn,2\nUlm,4\n", "utf-16")
    prepared = prepare_table(path, "y", encoding="utf-16")
    assert_frame_equal(prepared.apply(path, encoding="utf-16").X, prepared.X)
    with pytest.raises(TypeError, match="sheet is no option for a frame"):
        prepare_table(frame([1, 2]), "y", sheet="a")
    with pytest.raises(ValueError, match="No column is named 'z'"):
        prepare_table(frame([1, 2]), "y", text="z")


@pytest.mark.parametrize("word", ["NA", "?"])
@pytest.mark.parametrize("role", [{"target": "r"}, {"target": "y", "group": "r"}])
def test_a_label_that_means_no_value_among_numbers_is_refused(save, word, role):
    path = save(f'r,x,y\n"EU",1,1\n{word},2,2\n"AS",{word},4\n"EU",3,5\n')
    for table in path, read_table(path), pd.read_csv(path, keep_default_na=False):
        with pytest.raises(ValueError, match=r"missing=.*text=\['r'\]"):
            prepare_table(table, **role)
    assert prepare_table(path, **role, missing=word).n_dropped == 1
    assert prepare_table(path, **role, text="r").n_dropped == 0


def test_na_is_a_label_in_quotes_or_where_no_number_is_na(save):
    rows = "r,x\n{},1\n{},2\nEU,{}\nAS,4\n"
    for cells in ('"NA"', '"NA"', "NA"), ("NA", "NA", 3):
        prepared = prepare_table(save(rows.format(*cells)), "r")
        assert prepared.y.tolist() == ["NA", "NA", "EU", "AS"]
        assert prepared.apply(save("r,x\nNA,NA\nEU,1\n")).y.tolist() == ["NA", "EU"]
    for cells in ('"NA"', "NA", "NA"), ('"NA"', '"NA"', '"NA"'):
        with pytest.raises(ValueError, match="means no value"):
            prepare_table(save(rows.format(*cells)), "r")
    prepared = prepare_table(save(rows.format("EU", "EU", "NA")), "r")
    with pytest.raises(ValueError, match="means no value"):
        prepared.apply(save("r,x\nNA,1\nEU,1\n"))


@pytest.mark.parametrize("cells", ["1|NA|2|1", "True|?|False|True", "a|#N/A|b|a"])
def test_gaps_in_a_frame_become_no_class_or_group(cells):
    assert prepare_table(frame(cells), "x", classes=True).rows.tolist() == [0, 2, 3]
    assert prepare_table(frame(cells), "y", group="x").rows.tolist() == [0, 2, 3]


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        ("101|1E5|205", {}, "a code or a number"),
        ("12e3|45e1", {}, "a code or a number"),
        ("1.200 €|950 €", {}, "thousands mark"),
        ("1.234|12|2.500", {}, "thousands mark"),
        ("33.5°S|12.1°S", {}, "stand for a sign"),
        ("nil|1.5|2", {}, "'nil'"),
        ("25:30|9:10", {}, "minutes and seconds"),
        ("1.23457E+15|4.5E+15", {"group": "x"}, "rounded"),
        ([45293, 45294], {"time": "x"}, "day number"),
        ("01022024|15012024", {"time": "x"}, "year last"),
        ([12.2023, 1.2024], {"time": "x"}, "year last"),
    ],
)
def test_cells_with_two_meanings_are_refused(held, cells, options, message):
    table = held(cells)
    if "group" in options and isinstance(table, pd.DataFrame):
        table = table.astype(float)
    with pytest.raises(ValueError, match=message):
        prepare_table(table, "y", **options)


def test_the_remedies_settle_the_meaning(held):
    def prepare(cells, **options):
        return prepare_table(held(cells), "y", **options)

    assert prepare("101|1E5", numbers="x").X["x"].tolist() == [101, 1e5]
    assert prepare("101|1E5", text="x").categories == {"x": ["101", "1E5"]}
    assert prepare("101|1E+05").X["x"].tolist() == [101, 1e5]
    days = [45293, 45294]
    counted = prepare(days, time="x", numbers="x")
    assert counted.times.tolist() == counted.apply(held(days)).times.tolist() == days
    dated = prepare(days, time="x", date_format={"x": "excel"})
    assert dated.times[0] == pd.Timestamp("2024-01-02")


def test_sums_to_date_and_seasons_are_no_dates(held):
    sums = prepare_table(held([30000, 45000], "sales_to_date"), "y")
    assert sums.X["sales_to_date"].tolist() == [30000, 45000]
    seasons = prepare_table(held("2001/02|2002/03"), "y")
    assert seasons.categories == {"x": ["2001/02", "2002/03"]}


@pytest.mark.parametrize("label", ["", "All", "Total sales"])
def test_a_last_row_is_left_out_only_if_it_adds_up(save, label):
    rows = f"shop,sold\na,1\nb,3\nc,5\n{label},"
    assert read_table(save(rows + "9"))["sold"].tolist() == [1, 3, 5]
    assert read_table(save(rows + "8"))["sold"].tolist() == [1, 3, 5, 8]


@pytest.mark.parametrize(
    ("day", "hour"), [("2024-01-02", 930), ("2024-01-02 10:00", "10:00")]
)
def test_a_time_of_day_cannot_move_the_day(day, hour):
    table = frame([day, day]).assign(hour=hour)
    with pytest.raises(ValueError, match="no day with a time of day"):
        prepare_table(table, "y", time=["x", "hour"])


def test_a_column_keeps_its_mark_unless_the_whole_file_has_another(save):
    mixed = prepare_table(save("x;y\n1,5;1.5\n2,5;2.5\n"), "y")
    assert mixed.apply(save("x;y\n1,234;1.5\n")).X["x"].tolist() == [1.234]
    commas = prepare_table(save("x;y\n1,5;1,5\n2,5;2,5\n"), "y")
    assert commas.apply(save("x,y\n1.234,1.5\n")).X["x"].tolist() == [1.234]


@pytest.mark.parametrize(
    "cells", ["1935-|1940-|1945-", "0|5-|50-", "3|3-|4", "(1)|(2)"]
)
def test_a_band_or_a_grade_is_not_taken_for_a_negative_number(save, cells):
    path = save(frame(cells).to_csv(index=False))
    with pytest.raises(ValueError, match="a label or a negative number"):
        read_table(path)
    assert read_table(path, text=["x"])["x"].tolist() == cells.split("|")
    assert read_table(path, numbers=["x"])["x"].min() < 0


def test_times_in_an_order_of_their_own_are_refused():
    months = pd.Categorical([10, 11, 12, 1], [10, 11, 12, 1], ordered=True)
    with pytest.raises(ValueError, match="order of their own"):
        prepare_table(frame(months).assign(z=[1, 5, 2, 2]), "y", time="x")
    with pytest.raises(ValueError, match="order of their own"):
        next(WalkForwardSplit(2, times=months).split(np.zeros((4, 1))))
