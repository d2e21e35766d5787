"""Find the header and the rows of data among titles, units, totals and notes."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_left
from collections import Counter

import numpy as np
import pyarrow.compute as pc

from cvlab.core.rows import Positions

from .grid import Grid, Mask, byte_at, matches, to_numpy
from .margins import FIRST_ROWS, Margins
from .rules import Rules, as_list
from .spelling import Spellings

YEARS = np.arange(1800, 2101)
NAME = re.compile(r"[12]\d{3}(\.0)?|\(?1\)?")  # A year, or a first column's number.
UNIT = r"\(.*\)|\[.*\]|-*"


class Layout(Margins):
    """Where a grid's table is.

    Attributes
    ----------
    names : dict
        The name of each column that is used, by its position.
    rows : ndarray
        The rows of data.
    notes : list of str
        What was left out.
    """

    def __init__(self, grid: Grid, rules: Rules) -> None:
        super().__init__(grid)
        header, find_footer = rules.header, rules.skip_footer is None
        for line in as_list(rules.skip_lines):
            self._skip(int(line))
        self._need_rows(1 if header is False else 2)
        if find_footer:
            self._drop_footnotes()
        if rules.skip_rows is None and header is not False:
            self._drop_titles()
        names = [""] * len(grid.filled)
        if header is not False:
            top, self.rows = self.rows[0], self.rows[1:]
            self._need_rows(1)
            names = grid.row(top).to_pylist()
            if header is None:
                self._refuse_more_names(top)
            self._refuse_ragged_rows(top)
            self._drop_repeated_headers(top)
            self._check_first_rows(top, doubt_header=header is None)
        else:
            self._refuse_ragged_rows(self.rows[0], has_names=False)
        if find_footer:
            self._drop_lone_cells()
        if rules.skip_footer != 0:
            self._drop_summaries(refuse=find_footer)
        self._name_columns(names)
        self._note_headings()
        self._treat_gaps()

    def _need_rows(self, least: int) -> None:
        if len(self.rows) < least:
            raise ValueError("The file needs a header and at least one row beneath it.")

    def _skip(self, line: int) -> None:
        at = bisect_left(self.rows.tolist(), line, key=self.grid.line)
        if at == len(self.rows) or self.grid.line(self.rows[at]) != line:
            raise ValueError(f"skip_lines has {line}, but no row starts on that line.")
        self.rows = np.delete(self.rows, at)

    def _drop_titles(self) -> None:
        head = self.rows[:FIRST_ROWS]
        filled = self.grid.filled[:, head]
        used = filled.any(axis=1)
        n_filled, width = filled.sum(axis=0), used.sum()
        # An index written by pandas or R has no name.
        is_full = np.asarray(filled[used][1:].all(axis=0))
        if is_full[0]:
            return
        # Two rows must reach a column before it makes the first row look short.
        width = min(width, (filled.sum(axis=1) > 1).sum())
        is_sparse = (n_filled <= width / 2) & ~is_full
        at = int(is_sparse.argmin())
        number, date, word = self._kinds(head)
        full = int(is_full.argmax())
        if (word == filled)[:, full].all() and (number | date)[
            :, full + 1 : full + 2
        ].any():
            at = max(at, full)
        for _ in range(at):
            self._drop(0, "a title above the header")

    def _refuse_ragged_rows(self, top: int, has_names: bool = True) -> None:
        grid = self.grid
        if grid.separator is None:
            return
        width, ragged = grid.ragged(top, has_names)
        if ragged[self.rows].any():
            row = self.rows[ragged[self.rows].argmax()]
            raise ValueError(
                f"Line {grid.line(top)} has {width} columns, but line {grid.line(row)} "
                f"has {grid.widths[row]} when cut at {grid.separator!r}. Mend that "
                "line, or pass skip_rows for a title above the header, skip_footer "
                "for notes at the end, or separator."
            )

    def _drop_repeated_headers(self, top: int) -> None:
        rows, names = self.rows, self.grid.row(top)
        named = np.flatnonzero(self.grid.filled[:, top])
        if len(named) < 2 or Spellings(names).bare.any():
            return
        last = self.grid.block([int(named[-1])], rows)  # Its last byte rules out most.
        rows = rows[byte_at(last, -1) == byte_at(names, -1)[named[-1]]]
        for column in named:
            cells = pc.utf8_ltrim(self.grid.block([int(column)], rows), "\ufeff")
            rows = rows[to_numpy(pc.equal(cells, names[column]))]
            if not len(rows):
                return
        self.notes.append(
            f"Left out {len(rows):,} repeat(s) of the header, from line "
            f"{self.grid.line(rows[0])} on."
        )
        self.rows = np.setdiff1d(self.rows, rows)
        self._need_rows(1)

    def _check_first_rows(self, top: int, doubt_header: bool) -> None:
        """Refuse a header that is data, and leave out a row of units."""
        grid, head = self.grid, np.r_[top, self.rows[:FIRST_ROWS]]
        number, date, word = self._kinds(head)
        first, second = (grid.row(row)[:5].to_pylist() for row in head[:2])
        if doubt_header and self._is_data(head, number, date, word):
            raise ValueError(
                f"Line {grid.line(top)} looks like data: {first}"
                ". Pass header=False if the file has no column names, or header=True "
                "if these are the names."
            )
        typed = (number | date)[:, 2:].any(axis=1) & ~word[:, 2:].any(axis=1)
        if (number | date)[:, 1].any() or not word[typed, 1].any():
            return
        is_unit = matches(grid.row(head[1]), UNIT)
        if is_unit[~typed].all() and (
            is_unit.all() or not typed.all() or typed.sum() > 1
        ):
            self._drop(0, "the units")
        elif word[typed, 1].sum() > 1:
            line = grid.line(head[1])
            raise ValueError(
                f"Line {line} has words above numbers: {second}. "
                f"Pass skip_lines=[{line}] if they are units, skip_rows={line - 1} if "
                "they are the names, or list them in missing=[...]."
            )

    def _refuse_more_names(self, top: int) -> None:
        """Refuse a second row that seems to go on with the header, as 2023, 2024."""
        grid, rows = self.grid, self.rows[:FIRST_ROWS]
        named, filled = grid.filled[:, top], grid.filled[:, rows]
        spans = (~named & filled[:, 0])[named.argmax() :].any()
        lacks_label = (named & ~filled[:, 0] & filled[:, 1:].all(axis=1)).any()
        is_full = (named == filled[:, 0]).all()
        if len(rows) < 3 or (is_full and not any(map(NAME.fullmatch, self._cells(0)))):
            return
        number, date, _ = self._kinds(rows[:1])
        columns = np.flatnonzero(number | date).tolist()
        if len(columns) < 2:
            return
        first = np.abs(Spellings(grid.block(columns, rows[:1])).numbers["."])
        is_names = False
        if np.isin(first, YEARS).all():
            below = Spellings(grid.block(columns, rows[1:])).numbers["."]
            share = np.isin(below, YEARS).mean()
            is_names = not share if is_full else share < 0.5
        elif np.array_equal(first, 1 + np.arange(named.sum())):  # Columns' numbers.
            is_names = bool(self._kinds(rows[1:])[2].all(axis=1).any())
        lacks_first = not (filled[0, 0] or is_names or spans)
        if lacks_first and self._kinds(rows[1:])[2][0].all():
            self._doubt([0], "a second row of names", refuse=False)
        if is_names or (spans and lacks_label):
            line, cells = grid.line(rows[0]), grid.row(rows[0])[:5].to_pylist()
            remedy = "Give the table one row, with a name for each column"
            if not (grid.separator and grid.ragged(top)[1][rows].any()):
                remedy += (
                    f", pass skip_lines=[{line}] to leave this one out, or pass "
                    "header=True if it is data"
                )
            raise ValueError(
                f"Line {line} may be a second row of names: {cells}. {remedy}."
            )

    def _is_data(self, head: Positions, number: Mask, date: Mask, word: Mask) -> bool:
        alike = np.zeros(len(word), bool)
        typed = (number | date)[:, 1:].any(axis=1) & ~word[:, 1:].any(axis=1)
        for kind in number, date:
            alike |= typed & kind[:, 0] & kind[:, 1:].any(axis=1)
        if not typed.any():
            cells = to_numpy(self.grid.block(range(len(word)), head)).reshape(
                word.shape
            )
            recurs = (cells[:, 1:] == cells[:, :1]).any(axis=1) & word[:, 0]
            return bool(recurs.sum() > max(1, len(word) / 2))
        if not alike.any() or word[typed, 0].any():
            return False
        names = Spellings(self.grid.row(head[0])).numbers["."][number[:, 0]]
        counts_columns = len(names) > 2 and (names == np.arange(len(names))).all()
        are_years = np.isin(names, YEARS).all() and (np.diff(names) > 0).all()
        return not (counts_columns or (are_years and len(names) > 1))

    def _note_headings(self) -> None:
        """Point out rows that have only a first cell, as the heading of a group has."""
        first, *others = self.names
        if len(others) < 2:
            return
        has_more = np.asarray(self.grid.filled[first + 1 :].any(axis=0))[self.rows]
        places = np.flatnonzero(~has_more)
        if len(places) and self._kinds(self.rows[places[:1]])[2].any():
            self._doubt(places.tolist(), "a heading or a note", refuse=False)

    def _treat_gaps(self) -> None:
        """Note the empty rows in the table. In one column, each is a missing value."""
        is_empty = ~np.asarray(self.grid.filled.any(axis=0))
        first, last = self.rows[[0, -1]]
        gaps = first + np.flatnonzero(is_empty[first:last])
        is_double_spaced = len(gaps) >= len(self.rows) - 1 and is_empty[first - 1]
        if len(gaps) and len(self.names) == 1 and not is_double_spaced:
            self.rows = np.union1d(self.rows, gaps)
        elif len(gaps):
            line = self.grid.line(gaps[0])
            self.notes.append(
                f"Left out {len(gaps):,} empty row(s), from line {line} on."
            )

    def _name_columns(self, names: list[str]) -> None:
        self.names = {
            i: unicodedata.normalize("NFC", name) or f"column_{i + 1}"
            for i, name in enumerate(names)
            if name or self.grid.filled[i, self.rows].any()
        }
        name, count = Counter(self.names.values()).most_common(1)[0]
        if count > 1:
            raise ValueError(
                f"{count} columns are named {name!r}. Give each its own name, or pass "
                "header=False if the file has no column names."
            )
