"""Give every column of a file its type, and say what was done to it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from .columns import TRIMMED, blank, cells_of, cut_block, read_column
from .grid import BLOCK_CELLS, Grid
from .layout import Layout
from .mixed import in_one_mark
from .numbers import Numbers
from .rules import Rules, for_column

Notes = dict[Hashable, list[str]]


def read_grid(grid: Grid, layout: Layout, rules: Rules) -> tuple[pd.DataFrame, Notes]:
    """Return the table in a grid, and the notes on each column."""
    rows, positions = layout.rows, list(layout.names)
    rules.check_names(list(layout.names.values()))

    def place(row: int) -> str:
        return f"on line {grid.line(rows[row])}"

    columns, notes, order = {}, {}, np.arange(len(rows))
    # Short columns are spelled out together, so that a wide file needs few calls.
    step = max(1, BLOCK_CELLS // len(rows))
    for start in range(0, len(positions), step):
        block = positions[start : start + step]
        names = [layout.names[i] for i in block]
        for i, cells in zip(
            block, cut_block(grid.block(block, rows), names, order, place), strict=True
        ):
            own = rules
            if i in grid.stored_numbers:
                is_number = np.isin(rows, grid.stored_numbers[i])
                cells, mark = in_one_mark(cells, is_number, rules)
                own = replace(rules, decimal=mark)
            values = columns[cells.name] = read_column(cells, own)
            notes[cells.name] = cells.notes
            if isinstance(values, pd.Series) and grid.was_trimmed(i, rows):
                cells.notes.append(TRIMMED)
    unsettled = {name: c for name, c in columns.items() if isinstance(c, Numbers)}
    # A workbook's own numbers say nothing about its text.
    stored = {layout.names.get(i) for i in grid.stored_numbers}
    marks_in_file = {
        mark
        for name, column in unsettled.items()
        for mark in column.readings
        if len(column.readings) == 1
        and not (for_column(rules.decimal, name) or name in stored)
    }
    for name, column in unsettled.items():
        columns[name] = column.settle(marks_in_file, grid.separator or ",", rules.first)
    for name in stored:
        rules.seen.marks.pop(name, None)
    # pandas gathers the columns when it copies them, which only a wide table needs.
    return pd.DataFrame(columns, copy=len(columns) > 50), notes


def read_parquet(path: Path, rules: Rules) -> tuple[pd.DataFrame, Notes]:
    """Return the table in a Parquet file, and the notes on each column."""
    table = pd.read_parquet(path)
    table = table.reset_index(drop=not any(table.index.names))
    rules.check_names(list(table))
    notes: Notes = defaultdict(list)
    for name, column in table.items():
        named = rules.kind(name) == "dates"
        is_text = pd.api.types.infer_dtype(column) in ("string", "date")
        if is_text or named or name in rules.text:
            cells = cells_of(column)
            values = read_column(cells, rules, numbers=name in rules.numbers)
            table[name] = (
                values.settle(set(), ",", rules.first)
                if isinstance(values, Numbers)
                else values
            )
            notes[name] = cells.notes
        elif rules.missing and column.dtype.kind in "iuf":
            table[name] = blank(column, column.isin(rules.listed_numbers), notes[name])
    return table, notes


def sentences(by_column: Notes) -> list[str]:
    """Return a sentence for each note, which names all the columns that share it."""
    columns = defaultdict(list)
    for name, notes in by_column.items():
        for note in notes:
            columns[note].append(repr(name))
    return [
        f"Column{'s' * (len(names) > 1)} {', '.join(names)}: {note}."
        for note, names in columns.items()
    ]
