"""Open a file or a frame that is to be prepared."""

from __future__ import annotations

import os
from collections.abc import Collection, Hashable, Iterable
from copy import deepcopy
from typing import Any

import pandas as pd

from cvlab.core.marks import is_polars
from cvlab.core.rows import as_frame

from .frame import Columns
from .reading import read_file
from .rules import CELL_OPTIONS, Habits, Rules


def opened(
    table: Any,
    names: list[Hashable],
    as_written: Iterable[Hashable],
    options: dict[str, Any],
    first: dict[str, Any],
) -> tuple[Any, Columns]:
    """Return a frame or a file's table, and its columns."""
    rules = Rules(**options, **first)
    if is_file := isinstance(table, str | os.PathLike):
        table = read_file(table, rules)
    elif layout := options.keys() - CELL_OPTIONS:
        raise TypeError(
            f"{min(layout)} is no option for a frame, which takes {CELL_OPTIONS}."
        )
    attrs = getattr(table, "attrs", {})
    rules.seen = Habits(**deepcopy(attrs.get("habits", {})))
    rules.seen.missing += rules.missing
    as_written = [*as_written, *rules.text, *attrs.get("text", ())]
    columns = Columns(_as_table(table, names), rules, as_written)
    if not is_file:
        rules.check_names(list(columns.table))
        columns.blank_listed()
    return table, columns


def numbered(frame: pd.DataFrame, names: Collection[Hashable]) -> pd.DataFrame:
    """Return a frame indexed from 0, in which the named index levels are columns."""
    levels = [n for n in frame.index.names if n in names and n not in frame]
    return (frame.reset_index(levels) if levels else frame).reset_index(drop=True)


def _as_table(table: Any, names: list[Hashable]) -> pd.DataFrame:
    """Return a frame, indexed from 0, that has each name as one column."""
    # Unlike NumPy, to_pandas keeps a polars frame's time zones and an Enum's order.
    frame = table.to_pandas() if is_polars(table) else table
    frame = as_frame(frame).copy(deep=False)
    frame.attrs = {}
    frame = numbered(frame, names)
    if (twice := frame.columns.map(str).duplicated()).any():
        raise ValueError(
            f"Two columns are named {frame.columns[twice][0]!r}. Rename one of them."
        )
    for name in names:
        if name not in frame:
            raise ValueError(
                f"The table has no column {name!r}. It has: {list(frame)}."
            )
    if not len(frame):
        raise ValueError("The table has no rows.")
    return frame
