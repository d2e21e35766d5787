"""Read the cells of one sheet of an Excel workbook."""

from __future__ import annotations

import datetime
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from .grid import TEXT, Grid
from .rules import Rules

Merged = list[tuple[range, range]]  # The rows and the columns of each merged cell.


def read_sheet(path: Path, rules: Rules, notes: list[str]) -> Grid:
    """Return a sheet's cells, written as a plain CSV file would have them."""
    rows: list[list[str]] = []
    numbers: dict[int, list[int]] = defaultdict(list)
    unsaved, has_names = set(), rules.header is not False
    with _opened(path) as book:
        sheet = _choose_sheet(book, rules.sheet, notes)
        for cells in _rows(book[sheet], rules.above):
            row = []
            for column, cell in enumerate(cells):
                row.append(_as_text(cell))
                if type(cell.value) in (int, float):
                    numbers[column].append(len(rows))
                elif _may_be_unsaved(cell):
                    unsaved.add(cell.coordinate)
            while row and not row[-1]:
                row.pop()
            rows.append(row)
    if unsaved:
        _refuse_unsaved_formulas(path, sheet, unsaved)
    merged = _merged_ranges(path, sheet, rules.above)
    top = next((i for i, row in enumerate(rows) if sum(map(bool, row)) > 1), 0)
    if merged and rows and has_names:
        top = _join_names(rows, top, merged, notes)
    _fill_merged_cells(rows, top + has_names, merged, numbers, notes)
    while rows and not rows[-1]:
        rows.pop()
    rows = rows[: max(len(rows) - rules.below, 0)]
    columns = list(zip_longest(*rows, fillvalue=""))
    written = pa.array(chain.from_iterable(columns), TEXT)
    widths = np.full(len(rows), len(columns))
    return Grid(written, widths, rules.above + 1, None, numbers)


@contextmanager
def _opened(
    path: Path, *, data_only: bool = True, read_only: bool = True
) -> Iterator[Any]:
    import openpyxl  # It is slow to import, and most files are CSV.

    # openpyxl warns of styles and drop-down lists that it would lose on saving.
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")
        try:
            yield openpyxl.load_workbook(file, read_only=read_only, data_only=data_only)
        except (zipfile.BadZipFile, KeyError, SyntaxError) as error:
            raise ValueError(
                f"{path.name} is damaged, has a password or is no workbook. Open it, "
                "and save it again as .xlsx or as CSV UTF-8."
            ) from error


def _rows(sheet: Any, skip_rows: int = 0) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # Some programs record too small a size.
    return sheet.iter_rows(min_row=skip_rows + 1)


def _choose_sheet(book: Any, name: str | None, notes: list[str]) -> str:
    names = [sheet.title for sheet in book.worksheets]
    if name is not None:
        if name not in names:
            raise ValueError(f"No sheet is named {name!r}. There are {names}.")
        return name
    shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    sizes = {
        sheet.title: sum(
            cell.value is not None for row in islice(_rows(sheet), 100) for cell in row
        )
        for sheet in shown
    }
    name = max(sizes, key=sizes.__getitem__, default=names[0])
    if others := [other for other, size in sizes.items() if size and other != name]:
        notes.append(f"Read the sheet {name!r}. Pass sheet for one of {others}.")
    return name


def _as_text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, datetime.datetime):
        if value < datetime.datetime(1900, 3, 1) and re.fullmatch(
            "h+:mm(:ss)?(;@)?", cell.number_format
        ):  # A span of a day or more, in the format of a clock.
            days = (value - datetime.datetime(1899, 12, 31)).days
            return f"{24 * days + value.hour}:{value:%M:%S}"
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, datetime.timedelta):
        return str(pd.Timedelta(value))
    if type(value) is int and set(cell.number_format) == {"0"}:
        return str(value).zfill(len(cell.number_format))  # Such as a postcode.
    return str(value)


def _merged_ranges(path: Path, sheet: str, skipped: int) -> Merged:
    with zipfile.ZipFile(path) as archive:
        parts = (name for name in archive.namelist() if "worksheets/" in name)
        if not any(b"mergeCell " in archive.read(name) for name in parts):
            return []
    with _opened(path, read_only=False) as book:  # Only this slower way lists them.
        bounds = sorted(cells.bounds for cells in book[sheet].merged_cells.ranges)
    return [
        (range(top - skipped - 1, bottom - skipped), range(left - 1, right))
        for left, top, right, bottom in bounds
    ]


def _join_names(
    rows: list[list[str]], top: int, merged: Merged, notes: list[str]
) -> int:
    """Make one row of a header that merged cells spread over several. Return it."""
    own = [(down, across) for down, across in merged if down[0] == top]
    if not own or top + 1 == len(rows):
        return top
    bottom = min(max(down[-1] for down, _ in own), len(rows) - 1)
    spanned = {column for _, across in own if len(across) > 1 for column in across}
    single = [i for i, name in enumerate(rows[top]) if name and i not in spanned]
    if not all(re.search(r"[^\W\d]", rows[top][i]) for i in single):
        return top  # It may be data.
    if bottom == top:
        below = {i: name for i, name in enumerate(rows[top + 1]) if name}
        has_twins = len(set(below.values())) < len(below)
        if below.keys() & single or not (single or has_twins):
            return top
        bottom += 1
    parts = [dict(enumerate(row)) for row in rows[top : bottom + 1]]
    for down, across in merged:
        if top <= down[0] <= bottom:
            part = parts[down[0] - top]
            part.update(dict.fromkeys(across, part.get(across[0], "")))
    width = max(max(part, default=0) for part in parts) + 1
    names = [" ".join(filter(None, (p.get(i) for p in parts))) for i in range(width)]
    rows[top : bottom + 1] = [*([] for _ in parts[1:]), names]
    notes.append(f"Joined {len(parts)} rows of names, as in {names[-1]!r}.")
    return bottom


def _fill_merged_cells(
    rows: list[list[str]],
    first: int,
    merged: Merged,
    numbers: dict[int, list[int]],
    notes: list[str],
) -> None:
    """Repeat the label of a cell that was merged with those below it."""
    n_filled, stored = 0, {column: set(own) for column, own in numbers.items()}
    for down, across in merged:
        at, column = down[0], across[0]
        if not first <= at < len(rows) or len(rows[at]) <= column:  # Names, or empty.
            continue
        if at in stored.get(column, ()):
            numbers[column] += down
        for row in filter(any, rows[at + 1 : down.stop]):
            row += [""] * (column + 1 - len(row))
            row[column] = rows[at][column]
            n_filled += 1
    if n_filled:
        notes.append(f"Gave {n_filled:,} merged cell(s) the value that they share.")


def _may_be_unsaved(cell: Any) -> bool:
    """Say whether a cell is in the file, but with no value."""
    return cell.value is None and cell.data_type == "n" and hasattr(cell, "coordinate")


def _refuse_unsaved_formulas(path: Path, sheet: str, unsaved: set[str]) -> None:
    with _opened(path, data_only=False) as book:
        for cell in chain.from_iterable(_rows(book[sheet])):
            if cell.data_type == "f" and cell.coordinate in unsaved:
                raise ValueError(
                    f"Cell {cell.coordinate} has the formula {cell.value!r}, but no "
                    "result. Open the workbook in a spreadsheet program, and save it."
                )
