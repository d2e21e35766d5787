from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from cvlab import prepare_table, read_table


@pytest.fixture
def table():
    rng = np.random.default_rng(888)
    return pd.DataFrame(
        {
            "id": np.arange(100, 160),
            "note": [f"note {i}" for i in range(60)],
            "day": pd.date_range("2024-01-01", periods=60),
            "shop": np.tile(list("abc"), 20),
            "sky": np.tile(["wet", "dry", None, "fog"], 15),
            "price": pd.array(rng.integers(5, size=60), "Int64"),
            "open": True,
            "sold": rng.normal(size=60),
        }
    )


def prepare(table, **options):
    return prepare_table(table, "sold", group="shop", time="day", **options)


def test_each_column_gets_its_role(table):
    data = prepare(table)
    made = ["day (days)", "day (month)", "day (weekday)"]
    assert list(data.X) == [*made, "sky", "price"]
    assert data.date_features == made
    assert data.X["day (days)"].tolist() == list(range(60))
    assert data.X["sky"][:4].fillna(-1).tolist() == [2, 0, -1, 1]
    assert data.roles["id"] == data.roles["note"] == "left out: a name or row number"
    assert "left out: constant" in repr(data)


@pytest.mark.parametrize(
    "saved",
    [
        lambda t: t.sample(frac=1, random_state=888),
        lambda t: t.set_axis([0] * len(t)),
        lambda t: t.assign(day=t["day"].astype(str)),
        lambda t: t.astype({"sky": "category", "shop": "category"}),
        lambda t: t.convert_dtypes(dtype_backend="pyarrow"),
        pl.from_pandas,
    ],
)
def test_the_way_a_table_is_held_changes_nothing(table, saved):
    clean, other = prepare(table), prepare(saved(table))
    pd.testing.assert_frame_equal(other.X.set_axis(clean.X.index), clean.X)
    assert other.y.tolist() == clean.y.tolist()
    assert other.groups.tolist() == clean.groups.tolist()


def test_incomplete_rows_are_counted_and_the_table_is_untouched(table):
    table.loc[0, "sold"] = table.loc[1, "shop"] = table.loc[2, "day"] = None
    before = table.copy()
    data = prepare(table)
    assert data.n_dropped == 3 and data.y.tolist() == table["sold"][3:].tolist()
    assert "id" not in data.X and "3 left out" in repr(data)
    pd.testing.assert_frame_equal(table, before)


def test_an_id_with_gaps_is_known_by_its_name(table):
    table["id"] = table["paid"] = table["Order ID"] = 7 * table["id"]
    table["PID"] = table["seqno"] = table["custid"] = table["LIPID"] = table["id"]
    features = prepare(table).X
    assert {"paid", "LIPID"} <= set(features)
    assert not {"id", "Order ID", "PID", "seqno", "custid"} & set(features)


def test_features_do_not_depend_on_the_target(table):
    other = table.assign(sold=table["sold"].to_numpy()[::-1])
    pd.testing.assert_frame_equal(prepare(other).X, prepare(table).X)


def test_a_second_date_may_have_gaps(table):
    table["paid"] = table["day"].where(table.index > 0)
    assert prepare(table).X["paid (days)"][:3].fillna(-1).tolist() == [-1, 0, 1]


@pytest.mark.parametrize(
    ("values", "asked", "classes"),
    [
        ([0, 1], None, True),
        ([1, 2, 3], None, False),
        ([1, 2, 3], True, True),
        ([0, 1], False, False),
        (list("xyz"), None, True),
        (list("123"), None, True),
        (list("123"), False, False),
        (list("123?"), None, False),
        (["9,50M", "2,10B", "1,25M"], None, False),
        ([True, False], None, True),
        ([Decimal(2), Decimal(9), Decimal(10)], None, False),
    ],
)
def test_classes(table, values, asked, classes):
    table["sold"] = np.resize(values, 60)
    assert prepare(table, classes=asked).classes is classes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "Sold"}, "no column 'Sold'.*'sold'"),
        ({"target": "sold", "drop": "prise"}, "no column 'prise'"),
        ({"target": "open"}, "same in every row"),
        ({"target": "sky", "classes": False}, "'wet' in row 0"),
        ({"target": "sold", "time": "sky"}, "'sky' holds text"),
        ({"target": "sold", "group": "sold"}, "no other role"),
        ({"target": "sold", "coordinates": ["price"]}, "two columns"),
        ({"target": "sold", "weights": "shop"}, "'a' in row 0"),
        ({"target": "price", "weights": "sold"}, "'sold' is negative"),
        ({"target": "day"}, "must hold numbers"),
        ({"target": "sold", "time": ["id", "price"]}, "Cannot make one date"),
    ],
)
def test_errors_name_the_cause(table, options, message):
    with pytest.raises(ValueError, match=message):
        prepare_table(table, **options)


def test_a_target_of_stray_text_is_refused():
    table = pd.DataFrame(
        {"x": 1.5 * np.arange(200), "y": [f"y{i}" for i in range(200)]}
    )
    with pytest.raises(ValueError, match="200 classes"):
        prepare_table(table, "y")


@pytest.mark.parametrize(
    "held",
    [
        pd.to_timedelta([2, 9, 10, 100], unit="s"),
        [Decimal(2), Decimal(9), Decimal(10), Decimal(100)],
        pd.Series([2, 9, 10, 100], dtype=object),
        pd.Series([2, "9", 10.0, " 100"], dtype=object),
        ["$2", "$9", "$10", "$100"],
        ["0:00:02", "0:00:09", "0:00:10", "0:01:40"],
    ],
)
def test_quantities_keep_their_values(held):
    data = prepare_table(pd.DataFrame({"x": held, "y": [1, 5, 3, 4]}), "y")
    assert data.X["x"].tolist() == [2, 9, 10, 100] and not data.categories
    assert data.apply(pd.DataFrame({"x": held})).X.equals(data.X)


def test_only_its_name_makes_a_number_a_row_number(table):
    table["year"], table["week"] = np.arange(1960, 2020), np.arange(1, 61)
    table["PassengerId"] = table["week"]
    features = set(prepare(table).X)
    assert {"year", "week"} <= features and "PassengerId" not in features


def test_rows_are_positions_in_the_table_as_given(table):
    table = table.sample(frac=1, random_state=888).assign(w=1.0, lat=np.arange(60.0))
    table.loc[5, "w"] = table.loc[7, "lat"] = table.loc[9, "sold"] = None
    data = prepare(table, weights="w", coordinates=["price", "lat"])
    kept = table.iloc[data.rows]
    assert kept.index.tolist() == [i for i in range(60) if i not in (5, 7, 9)]
    assert data.y.tolist() == kept["sold"].tolist()
    assert (
        data.coordinates["lat"].tolist()
        == data.X["lat"].tolist()
        == kept["lat"].tolist()
    )
    assert data.weights.tolist() == [1] * 57 and "w" not in data.X


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ({"Year": [2024, 2023], "Month": [2, 12], "Day": [29, 31]}, "2024-02-29"),
        (
            {"dd": ["09", "31"], "Month": ["Feb", "December"], "yr": [2024, 2023]},
            "2024-02-09",
        ),
        ({"Jahr": [2024, 2023], "Monat": [2, 1], "Tag": [3, 1]}, "2024-02-03"),
        ({"year": [2024, 2023], "quarter": ["Q2", "Q4"]}, "2024-04-01"),
        ({"Date": ["2024-02-03"] * 2, "Time": ["10:30", "9:00"]}, "2024-02-03 10:30"),
        ({"Date": ["2024-02-03"] * 2, "hour": [10, 9]}, "2024-02-03 10:00"),
    ],
)
def test_several_columns_make_one_date(parts, expected):
    table = pd.DataFrame(parts | {"y": [1.5, 2.5]})
    data = prepare_table(table, "y", time=list(parts))
    assert data.rows.tolist() == [1, 0] and data.times[0] == pd.Timestamp(expected)
    assert list(data.X) == data.date_features != []
    assert data.apply(table).X.to_numpy().tolist() == data.X[::-1].to_numpy().tolist()


@pytest.mark.parametrize("date", [(2023, 2, 29), (23, 1, 1), (2023, 1, 101)])
def test_parts_that_make_no_date_are_refused(date):
    table = pd.DataFrame([(2023, 1, 1), date], columns=["year", "month", "day"])
    with pytest.raises(ValueError, match="no date in row 1"):
        prepare_table(table.assign(y=[1, 2]), "y", time=list(table))


def test_parts_in_the_wrong_order_name_the_order():
    table = pd.DataFrame({"Tag": [1, 2], "Monat": 3, "Jahr": 2024, "y": [1.5, 2.5]})
    with pytest.raises(
        ValueError, match=r"read as year, month, day.*from the year down"
    ):
        prepare_table(table, "y", time=["Tag", "Monat", "Jahr"])


def test_a_bare_series_needs_no_features(table):
    assert prepare_table(table[["sold"]], "sold").X.shape == (60, 0)
    data = prepare_table(table.set_index("day")["sold"], "sold", time="day", drop="day")
    assert data.X.shape == (60, 0) and data.times.tolist() == table["day"].tolist()


def test_kinds_of_text_are_told_apart(table):
    table["review"] = [f"it came after {i} days" for i in range(59)] + [None]
    table["size"] = pd.Categorical(list("SML") * 20, list("SML"), ordered=True)
    data = prepare(table, keep_text=True, categories="price")
    assert data.categories == {"sky": ["dry", "fog", "wet"], "price": list("01234")}
    assert data.text_features == ["review"]
    assert data.X["review"].tolist() == table["review"].fillna("").tolist()
    assert data.X["size"][:3].tolist() == [0, 1, 2]
    assert "review" not in prepare(table).X


def test_every_dropped_or_converted_column_is_listed(table):
    table["rate"] = np.resize([1, 2, np.inf], 60)
    changes = prepare(table, drop="price").changes.set_index("column")
    assert changes["action"].to_dict() == {
        **dict.fromkeys(["id", "note", "price", "open"], "dropped"),
        **dict.fromkeys(["day", "sky", "rate"], "converted"),
    }
    assert changes["reason"]["price"] == "as asked"
    assert changes["reason"]["rate"] == "20 infinite value(s) became missing"


def test_a_second_table_gets_the_first_one_s_codes_and_days(table):
    data = prepare(table)
    other = table.iloc[[40, 8, 4], ::-1].drop(columns=["sold", "shop", "id"])
    other = other.assign(
        sky=["wet", "hail", "wet"], day=other["day"].astype(str), new=1
    )
    applied = data.apply(other)
    expected = data.X.iloc[[40, 8, 4]].assign(sky=[2, np.nan, 2])
    pd.testing.assert_frame_equal(applied.X, expected)
    assert applied.y is None and applied.rows.tolist() == [0, 1, 2]
    assert "'hail'" in applied.changes.set_index("column")["reason"]["sky"]
    assert data.apply(table.assign(price=None, day=None)).X.count().sum() == 45


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: t.drop(columns="sky"), "no column 'sky'"),
        (lambda t: t.assign(price="dear"), "'dear' in row 0"),
        (lambda t: t.assign(day=7), "'day' held dates"),
        (lambda t: t.assign(day=t["day"].dt.tz_localize("UTC")), "time zone"),
    ],
)
def test_a_second_table_that_does_not_fit_is_refused(table, spoil, message):
    with pytest.raises(ValueError, match=message):
        prepare(table).apply(spoil(table))


def test_two_files_share_labels_that_one_of_them_reads_as_numbers(tmp_path):
    train, test = tmp_path / "train.csv", tmp_path / "test.csv"
    train.write_text("grade,zip,y\n1.50,501,0\nX,601,1\n2,501,1\nY,7,0\nZ,7,\n")
    test.write_text("y,zip,grade\n1,601,2\n0,7,1.50\n")
    data = prepare_table(read_table(train, text="zip"), "y")
    applied = data.apply(test)
    assert applied.X.to_dict("list") == {"grade": [1, 0], "zip": [2, 0]}
    assert applied.y.tolist() == [1, 0] and data.y.dtype == applied.y.dtype == int


def test_a_missing_target_changes_nothing_that_is_learned(table):
    holed = table.assign(sold=table["sold"].where(table["sky"] != "dry"))
    pd.testing.assert_frame_equal(prepare(holed).apply(table).X, prepare(table).X)


def test_many_classes(table):
    many = pd.DataFrame({"y": [f"class {i % 300}" for i in range(900)]})
    assert prepare_table(many, "y").y.nunique() == 300


@pytest.mark.parametrize(
    ("times", "form", "order"),
    [
        ([310124, 11223, 50224], "%d%m%y", [1, 0, 2]),
        ([20249, 20251, 202410], "%Y%m", [0, 2, 1]),
    ],
)
def test_times_in_digits_that_sort_wrongly_need_their_format(times, form, order):
    table = pd.DataFrame({"t": times, "y": [1.5, 2.5, 4]})
    with pytest.raises(ValueError, match="sorts wrongly"):
        prepare_table(table, "y", time="t")
    data = prepare_table(table, "y", time="t", date_format={"t": form})
    assert data.rows.tolist() == order


@pytest.mark.parametrize("times", [[231201, 240131, 240205], [201112, 201201, 201202]])
def test_times_in_digits_with_the_year_first_stay(times):
    table = pd.DataFrame({"t": times, "y": [1.5, 2.5, 4]})
    assert prepare_table(table, "y", time="t").times.tolist() == times


def test_a_polars_frame_keeps_its_time_zone(table):
    table["day"] = pd.date_range("2024", periods=60, freq="5h", tz="Asia/Tokyo")
    pd.testing.assert_frame_equal(prepare(pl.from_pandas(table)).X, prepare(table).X)


def test_a_second_table_keeps_the_spelling_of_groups_and_notes_new_classes():
    first = pd.DataFrame({"g": ["01", "02"], "y": ["no", "yes"]})
    second = pd.DataFrame({"g": [2, 3], "y": ["no", "Yes"]})
    applied = prepare_table(first, "y", group="g").apply(second)
    assert applied.groups.tolist() == ["02", "3"]
    assert "new class 'Yes'" in applied.changes["reason"].item()


def test_a_target_named_in_numbers_is_no_text():
    table = pd.DataFrame({"y": list("0110")})
    assert prepare_table(table, "y", numbers="y").y.tolist() == [0, 1, 1, 0]


def test_minutes_do_not_run_over_into_hours():
    parts = {"year": 2024, "month": 1, "day": 1, "hour": 9, "minute": [30, 930]}
    with pytest.raises(ValueError, match="no date in row 1"):
        prepare_table(pd.DataFrame(parts | {"y": [1, 2]}), "y", time=list(parts))
