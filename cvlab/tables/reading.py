"""Read a reader's own table, as spreadsheets and people save it."""

from __future__ import annotations

import os
import re
from collections.abc import Hashable, Iterable, Mapping
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .conversion import read_grid, read_parquet, sentences
from .delimited import Bytes, as_utf8, split_text
from .grid import LINE_END, TEXT
from .layout import Layout
from .rules import Rules
from .workbook import read_sheet

WORKBOOKS, PARQUET = (".xlsx", ".xlsm"), (".parquet", ".pq")
OTHER_FORMATS = (".xls", ".xlsb", ".ods", ".numbers", ".zip", ".gz", ".json")


def read_table(
    path: str | os.PathLike[str],
    *,
    date_format: str | Mapping[str, str] | None = None,
    decimal: str | Mapping[str, str] | None = None,
    separator: str | None = None,
    encoding: str = "utf-8-sig",
    sheet: str | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    skip_footer: int | None = None,
    skip_lines: Iterable[int] = (),
    missing: Iterable[str | float] = (),
    text: Iterable[str] = (),
    numbers: Iterable[str] = (),
) -> pd.DataFrame:
    r"""Read a CSV, Excel or Parquet file into a frame of numbers, dates and text.

    Semicolons, decimal commas, thousands marks, currency signs, titles and totals need
    no options. ``12%`` is 0.12, ``00501`` stays text, and times keep their local clock.
    Where a file could mean two things, as ``01/02/2024`` or ``1,234`` can, an error
    names the line and the option that settles it.

    Parameters
    ----------
    path : str or path
        The file. Parquet keeps its own types, except that dates held as text become
        dates.
    date_format : str or dict, optional
        A format such as ``"%d/%m/%Y"`` for the columns that it fits, or a format for
        each named column, such as ``{"day": "%Y%m%d"}``. The format ``"excel"``
        reads a spreadsheet's day numbers, such as 45293.
    decimal : {".", ","} or dict, optional
        The decimal mark of the file, or of each named column.
    separator : str, optional
        The character between cells.
    encoding : str, default "utf-8-sig"
        The text encoding. Excel's plain "CSV" on Windows is often ``"cp1252"``.
    sheet : str, optional
        The sheet of a workbook. The default has most cells in its first 100 rows.
    header : bool, optional
        Whether the first row names the columns. If not, they are ``column_1`` and on.
    skip_rows, skip_footer : int, optional
        How many lines to ignore above the header and at the end. By default titles,
        footnotes, and totals or means that fit the other rows are found.
        ``skip_footer=0`` keeps every row below the header.
    skip_lines : list of int, optional
        Other lines to ignore. The first line of the file is 1.
    missing : list of str or numbers, optional
        Cells that mean no value. Empty ones always do, and so do ``NA``, ``?``, ``-``
        and the like among numbers or dates.
    text, numbers : list of str, optional
        Columns to keep as they are written, and columns that must be numbers.

    Returns
    -------
    DataFrame
        ``attrs["notes"]`` lists each conversion, and each line that was left out.
        Plain numbers and ISO dates need none. ``attrs["source"]`` is the file's name.
        `prepare_table` finds in ``attrs["habits"]`` how the values were written.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "sales.csv")
    ...     _ = path.write_text("shop; price\nNA; 1,5\nEU; ?")
    ...     table = read_table(path)
    >>> table
      shop  price
    0   NA    1.5
    1   EU    NaN
    >>> table.attrs["notes"][-1]
    "Column 'price': read as numbers, so '1,5' is 1.5."
    """
    options = dict(locals())
    return read_file(options.pop("path"), Rules(**options))


def read_file(path: str | os.PathLike[str], rules: Rules) -> pd.DataFrame:
    """Do the work of `read_table`, under rules that may come from a first table."""
    path = Path(path).expanduser()
    suffix = path.suffix.lower()
    if suffix in OTHER_FORMATS:
        raise ValueError(
            f"{path.name} is not CSV, .xlsx or Parquet. Save it as CSV UTF-8."
        )
    if rules.sheet is not None and suffix not in WORKBOOKS:
        raise ValueError(
            f"{path.name} is no workbook, so leave out sheet={rules.sheet!r}."
        )
    notes: list[str] = []
    if suffix in PARQUET:
        table, by_column = read_parquet(path, rules)
    else:
        if suffix in WORKBOOKS:
            grid = read_sheet(path, rules, notes)
        else:
            grid = split_text(_read_text(path, rules), rules.separator, rules.above + 1)
        layout = Layout(grid, rules)
        table, by_column = read_grid(grid, layout, rules)
        if rules.skip_footer != 0:
            layout.doubt_unlabelled(table, refuse=rules.skip_footer is None)
        notes += layout.notes
        if grid.separator and rules.seen.gaps:
            rules.seen.quoted = _quoting(path, rules, table, layout)
    date_format = rules.date_format
    if isinstance(date_format, str) and all(kind.kind != "M" for kind in table.dtypes):
        raise ValueError(
            f"No column fits date_format={date_format!r}. To see the first cell that "
            f"does not, name the column: date_format={{NAME: {date_format!r}}}."
        )
    table.attrs = {"source": path.name, "notes": notes + sentences(by_column)}
    rules.seen.missing, rules.seen.numbers = rules.missing, rules.numbers
    table.attrs["habits"] = rules.seen.as_attrs()
    if rules.text:  # So that prepare_table leaves them as they are, too.
        table.attrs["text"] = list(rules.text)
    return table


def _quoting(
    path: Path, rules: Rules, table: pd.DataFrame, layout: Layout
) -> list[Hashable]:
    """Return the text columns that quote each NA, in a file whose numbers do not."""
    masked = data = bytes(_read_text(path, rules))
    gaps = rules.seen.gaps
    for word in gaps:
        masked = masked.replace(f'"{word}"'.encode(), b'"x"')
    if masked == data:
        return []
    grid, words = split_text(masked, rules.separator), pa.array(gaps, TEXT)
    bare = {
        name
        for i, name in layout.names.items()
        if pc.any(pc.is_in(grid.block([i], layout.rows), words)).as_py()
    }
    text = {name for name in table if table[name].isin(gaps).any()}
    return sorted(text - bare) if bare - text else []


def _read_text(path: Path, rules: Rules) -> Bytes:
    encoding, above, below = rules.encoding, rules.above, rules.below
    problem = (
        f"{path.name} is not {encoding} text. Save it as CSV UTF-8, or pass its "
        'encoding, such as encoding="cp1252" or "utf-16".'
    )
    try:
        # Arrow reuses its memory, which makes this five times as fast as read_bytes.
        with pa.OSFile(str(path)) as file:
            data = as_utf8(memoryview(file.read_buffer()).cast("B"), encoding)
    except (ValueError, LookupError) as error:
        raise ValueError(problem) from error
    if b"\0" in bytes(data[:2]):
        raise ValueError(problem)
    if below:
        lines = bytes(data).rstrip(b"\r\n").splitlines(keepends=True)
        data = b"".join(lines[:-below])
    if above:
        data = b"".join(re.split(LINE_END.encode(), data, maxsplit=above)[above:])
    return data
