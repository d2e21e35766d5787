import csv
import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

from cvlab import prepare_table, read_table

V = np.random.default_rng(888).uniform(1, 50, (40, 2)).round(1)
HEAD = [["shop", "x", "y"]]
BODY = [["ab"[i // 20], *row] for i, row in enumerate(V.tolist())]
A, B = BODY[:20], BODY[20:]
DESCRIBED = pd.DataFrame(V).describe().reset_index().to_numpy().tolist()
FIRM = ["Total", 7.5, 31.0]


def line(label, find=np.sum, rows=slice(None)):
    return [[label, *find(V[rows], axis=0).round(2).tolist()]]


def by_shop(a, b, find=np.sum):
    return A + line(a, find, slice(20)) + B + line(b, find, slice(20, 40))


@pytest.fixture
def book(tmp_path):
    def save(rows, *merged):
        saved = openpyxl.Workbook()
        for row in rows:
            saved.active.append(row)
        for cells in merged:
            saved.active.merge_cells(cells)
        saved.save(tmp_path / "t.xlsx")
        return tmp_path / "t.xlsx"

    return save


@pytest.fixture(params=["csv", "xlsx"])
def save(request, tmp_path, book):
    def as_csv(rows):
        width = max(map(len, rows))
        with (tmp_path / "t.csv").open("w", newline="") as file:
            csv.writer(file).writerows(r + [""] * (width - len(r)) for r in rows)
        return tmp_path / "t.csv"

    return as_csv if request.param == "csv" else book


@pytest.mark.parametrize(
    "rows",
    [
        by_shop("a Total", "b Total"),
        by_shop("a Total", "b Total") + line("Grand Total"),
        by_shop("Total a", "Total b") + line("Total"),
        by_shop("Subtotal", "Subtotal") + line("TOTAL:"),
        by_shop("Total", "Total") + line("Total"),
        by_shop(None, None) + line(None),
        by_shop("a Ergebnis", "b Ergebnis") + line("Gesamtergebnis"),
        by_shop("a Average", "b Average", np.mean) + line("Grand Average", np.mean),
        by_shop("a Max", "b Max", np.max) + line("Grand Max", np.max),
        line("Total") + BODY,
        line("a Total", rows=slice(20)) + A + line("b Total", rows=slice(20, 40)) + B,
        BODY + line("Average", np.mean),
        BODY + line("Mean", np.mean) + line("SD", np.std),
        BODY + [[]] + line("Min", np.min) + line("Max", np.max),
        BODY + line("Total") + [["Count", 40, 40], ["Source:", "the till"]],
    ],
)
def test_rows_that_sum_up_others_are_left_out(save, rows):
    table = read_table(save(HEAD + rows))
    assert table.to_numpy().tolist() == BODY
    assert "Left out line" in table.attrs["notes"][0]


def test_subtotals_go_also_when_the_last_line_is_skipped(save):
    path = save(HEAD + by_shop("a Total", "b Total") + line("Grand Total"))
    assert prepare_table(path, "y", skip_footer=1).y.tolist() == V[:, 1].tolist()
    assert len(read_table(path, skip_footer=0)) == 43


def test_nested_subtotals_with_labels_in_later_columns(save):
    rows = [["sold", "land", "town"]]
    for land, towns in ("N", {"p": [1, 2], "q": [4]}), ("S", {"r": [8], "s": [9, 7]}):
        for town, sold in towns.items():
            rows += [[n, land, town] for n in sold]
            rows += [[sum(sold), None, f"{town} Total"]]
        rows += [[sum(map(sum, towns.values())), f"{land} Total"]]
    table = read_table(save([*rows, [31, "Grand Total"]]))
    assert table["sold"].tolist() == [1, 2, 4, 8, 9, 7]


@pytest.mark.parametrize(
    "rows",
    [
        [*A, FIRM, *B],
        [FIRM, *BODY],
        [*A, FIRM, *B, FIRM],
        [*A, ["Mean", 7.5, 31.0], *B],
        [*BODY, ["Total Energies", 7.5, 31.0]],
        [*BODY, ["Min", 3.5, 8.0], ["Max", 7.5, 31.0]],
        [*BODY, ["SD", 7.5, 31.0]],
        [*A, *(["ALL", *row[1:]] for row in B[:9]), *B[9:]],
        [["All items", *row[1:]] for row in BODY[:9]],
        [[name, *row[1:]] for row in BODY[:9] for name in ("a", "OVERALL")],
        [["a", 0.01 * 2**i, 5.5] for i in range(9)],
        [[name, *row[1:]] for name, row in zip(["mean", "sd"] * 20, BODY, strict=True)],
    ],
)
def test_data_with_the_label_of_a_summary_stays(save, rows):
    assert read_table(save(HEAD + rows)).to_numpy().tolist() == rows


@pytest.mark.parametrize("name", ["Total", "SD"])
def test_a_row_that_the_total_counts_is_data(save, name):
    rows = [*BODY, [name, 7.5, 31.0]]
    total = ["Total", *(V.sum(axis=0) + FIRM[1:]).tolist()]
    assert read_table(save([*HEAD, *rows, total])).to_numpy().tolist() == rows


@pytest.mark.parametrize(
    ("rows", "option"),
    [
        ([*BODY, FIRM], {"skip_footer": 1}),
        (BODY + line("World"), {"skip_footer": 1}),
        (BODY + line("Moyenne", np.mean), {"skip_footer": 1}),
        (BODY + line("Totaal") + line("Gemiddeld", np.mean), {"skip_footer": 2}),
        (BODY + line("Media", np.mean) + line("DS", np.std), {"skip_footer": 2}),
        (line("World") + BODY, {"skip_lines": [2]}),
        (BODY + line("Overall", np.mean), {"skip_footer": 1}),
        (BODY + DESCRIBED, {"skip_footer": 8}),
        ([*BODY, ["Mean", 7.5, 31.0], ["SD", 1, 2]], {"skip_footer": 2}),
        (BODY + line("Mean", np.mean) + [["CV %", 51, 48]], {"skip_footer": 2}),
        ([*BODY, FIRM, ["Source: the till"]], {"skip_lines": [42]}),
        ([*A, ["a Total", 1, 2], *B, ["b Total", 3, 4]], {"skip_lines": [22, 43]}),
        ([*BODY, ["Exported from the till"]], {"skip_footer": 1}),
    ],
)
def test_a_doubtful_row_is_refused_with_the_option_that_settles_it(save, rows, option):
    path = save(HEAD + rows)
    with pytest.raises(ValueError, match="skip_footer=0") as error:
        read_table(path)
    assert "{}={}".format(*next(iter(option.items()))) in str(error.value)
    assert read_table(path, **option).to_numpy().tolist() == BODY
    assert len(read_table(path, skip_footer=0)) == len(rows)


def test_a_last_row_of_one_cell(save):
    table = read_table(save([["x", "y"], *V.tolist(), ["Exported from the till"]]))
    assert table.to_numpy().tolist() == V.tolist()
    table = read_table(save([*HEAD, *BODY, ["New York"]]))
    assert table["shop"].iloc[-1] == "New York"
    assert table.attrs["notes"][0].startswith("Kept line 42")


@pytest.mark.parametrize("merged", [("A1:A2", "B1:C1"), ("B1:C1",)])
@pytest.mark.parametrize("names", [[2023, 2024], ["net", "gross"]])
def test_merged_cells_join_two_rows_of_names(book, merged, names):
    table = read_table(book([["shop", "sales"], [None, *names], *BODY], *merged))
    assert list(table) == ["shop", *(f"sales {name}" for name in names)]
    assert table.to_numpy().tolist() == BODY


@pytest.mark.parametrize(
    "head",
    [
        [[None, "sales", "cost"], ["shop", 2024, 2024]],
        [["shop", "sales", "cost"], [None, 2024, 2024]],
        [["shop", "sales", "cost"], ["name", 2023, 2024]],
        [["shop", "sales", "cost"], [1, 2, 3]],
        [["shop", "sales", "cost"], ["(1)", "(2)", "(3)"]],
    ],
)
def test_a_second_row_of_names_is_not_taken_for_data(save, head):
    path = save(head + BODY)
    with pytest.raises(ValueError, match=r"Line 2 .*skip_lines=\[2\].*header=True"):
        read_table(path)
    assert read_table(path, skip_lines=[2]).to_numpy().tolist() == BODY
    assert len(read_table(path, header=True)) == 41


@pytest.mark.parametrize("stored", [1.512, 7])
def test_stored_numbers_do_not_settle_the_mark_of_text(book, stored):
    path = book([["x", "y"], [stored, 1.5], ["1,230", 2], ["2,125", 4]])
    with pytest.raises(ValueError, match="'1,230' on line 3.*decimal="):
        read_table(path)
    for decimal in ",", {"x": ","}:
        table = read_table(path, decimal=decimal)
        assert table.to_numpy().tolist() == [[stored, 1.5], [1.23, 2], [2.125, 4]]
    table = read_table(path, decimal=".")
    assert table["x"].tolist() == [stored, 1230, 2125]
    assert "'1,230' is 1230" in table.attrs["notes"][0]
    assert read_table(path, text=["x"])["x"].tolist() == [str(stored), "1,230", "2,125"]


@pytest.mark.parametrize(
    ("typed", "decimal", "value"),
    [("1,2", None, 1.2), ("1.234", ",", 1234), ("1.234,5", None, 1234.5)],
)
def test_text_beside_stored_numbers(book, typed, decimal, value):
    table = read_table(book([["x"], [950.125], [typed]]), decimal=decimal)
    assert table["x"].tolist() == [950.125, value]


@pytest.mark.parametrize("form", ["%d/%m/%Y", {"day": "%d/%m/%Y"}])
def test_stored_dates_beside_dates_in_text(save, form):
    path = save([["day"], [datetime.date(2024, 1, 20)], ["13/02/2024"]])
    days = read_table(path, date_format=form)["day"]
    assert days.astype(str).tolist() == ["2024-01-20", "2024-02-13"]
    path = save([["day"], [datetime.date(2024, 12, 2)], ["13/02/2024"]])
    with pytest.raises(ValueError, match="swapped day and month"):
        read_table(path, date_format=form)


def test_spans_above_a_day_in_the_format_of_a_clock(book):
    path = book([["took", "y"], [0.25, 1], [1.25, 2], [2.5, 4]])
    saved = openpyxl.load_workbook(path)
    for cell in saved.active["A"]:
        cell.number_format = "h:mm"
    saved.save(path)
    assert (prepare_table(path, "y").X["took"] / 3600).tolist() == [6, 30, 60]


def test_names_that_span_columns_with_no_merged_cells(save):
    with pytest.raises(ValueError, match="Line 2 may be a second row of names"):
        read_table(save([["shop", "sales", None], [None, 1, 2], *BODY]))


@pytest.mark.parametrize("find", [np.sum, np.mean])
def test_a_summary_with_no_label_among_numbers(save, find):
    with pytest.raises(ValueError, match=r"Line 42 .*skip_footer=1"):
        read_table(save([["x", "y"], *V.tolist(), find(V, axis=0).tolist()]))


def test_rows_that_are_means_by_design_stay(save):
    corners = [[x, y] for x in (150.25, 170.75) for y in (1.125, 3.625)] * 2
    rows = corners + [[160.5, 2.375]] * 3
    assert read_table(save([["x", "y"], *rows])).to_numpy().tolist() == rows


@pytest.mark.parametrize(
    ("rows", "at"), [([[None, 10, 20], *BODY], 2), ([*BODY, ["Rows", 40]], 42)]
)
def test_a_short_first_or_last_row_is_pointed_out(save, rows, at):
    table = read_table(save(HEAD + rows))
    assert len(table) == 41 and f"skip_lines=[{at}]" in table.attrs["notes"][0]


def test_headings_among_the_rows_are_pointed_out(save):
    table = read_table(save([*HEAD, ["North"], *A, ["South"], *B]))
    assert "skip_lines=[2, 23]" in table.attrs["notes"][0]


def test_a_last_line_of_words_names_its_remedy(save):
    with pytest.raises(ValueError, match=r"skip_lines=\[42\]"):
        read_table(save([*HEAD, *BODY, ["Mean ± SD", "25 ± 3", "22 ± 4"]]))
