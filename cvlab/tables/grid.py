"""The cells of a file as text, before any of them is given a meaning."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cvlab.core.rows import Positions

Mask = NDArray[np.bool_]
TEXT = pa.large_string()
BLOCK_CELLS = 100_000
LINE_END = r"\r\n?|\n"


def to_numpy(array: pa.Array) -> NDArray[Any]:
    """Return an Arrow array's values, which must not be written to."""
    return array.to_numpy(zero_copy_only=False)


def matches(words: pa.Array, pattern: str, among: Mask | None = None) -> Mask:
    """Say which words fit a pattern from start to end, trying only those ``among``."""
    if among is None or among.all():
        return to_numpy(pc.match_substring_regex(words, f"^(?:{pattern})$"))
    found = np.zeros(len(words), bool)
    if among.any():
        found[among] = matches(pc.filter(words, among), pattern)
    return found


def all_match(words: pa.Array, pattern: str) -> bool:
    """Say whether every word fits a pattern. The first rules out most columns."""
    return bool(matches(words[:1], pattern).all() and matches(words, pattern).all())


def as_bytes(words: pa.Array) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """Return the words' UTF-8 bytes, and where each word starts and the last ends.

    A look at one byte of each word is ten times as fast as a regular expression.
    """
    _, offsets, data = words.buffers()
    bounds = np.frombuffer(offsets, np.int64, len(words) + 1, 8 * words.offset)
    return np.frombuffer(data or b"\0", np.uint8), bounds


def with_nulls(words: pa.Array, gone: Mask) -> pa.Array:
    """Return the words with some missing. Arrow 16's if_else would garble a slice."""
    bits = np.packbits(~gone, bitorder="little")
    buffers = [pa.py_buffer(part) for part in (bits, *as_bytes(words)[::-1])]
    return pa.Array.from_buffers(TEXT, len(words), buffers)


def byte_at(words: pa.Array, position: int) -> NDArray[np.uint8]:
    """Return one byte of each word. For too short a word, it means nothing."""
    data, bounds = as_bytes(words)
    return data.take(
        (bounds[1:] if position < 0 else bounds[:-1]) + position, mode="clip"
    )


def one_of(found: Any, wanted: str) -> Mask:
    """Say which bytes are among some ASCII characters."""
    table = np.zeros(256, bool)
    table[list(wanted.encode())] = True
    return np.frombuffer(found.tobytes().translate(table.tobytes()), bool)


@dataclass
class Grid:
    """Rows of cells, kept column after column in one array.

    One call can then work on all the cells, however many columns there are.

    Attributes
    ----------
    written : Arrow array
        The cells as the file has them.
    widths : ndarray
        How many cells each row had, before it was filled up with empty ones.
    first_line : int
        The line of the file on which the first row starts.
    separator : str or None
        What the cells were cut at. A workbook has none.
    stored_numbers : dict
        For each column of a workbook, the rows that hold a number, and not text.
    """

    written: pa.Array
    widths: Positions
    first_line: int = 1
    separator: str | None = None
    stored_numbers: dict[int, list[int]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        """Strip the cells of the spaces around them."""
        self.n_rows = len(self.widths)
        self.cells = self.written
        if self._may_have_spaces():
            self.cells = pc.utf8_trim_whitespace(self.written)
        bounds = as_bytes(self.cells)[1]
        self.filled: Mask = self._by_column(bounds[1:] > bounds[:-1])

    def was_trimmed(self, column: int, rows: Positions) -> bool:
        """Say whether any of these cells had spaces around it."""
        if self.cells is self.written:
            return False
        before, after = (
            np.diff(as_bytes(cells.slice(column * self.n_rows, self.n_rows))[1])
            for cells in (self.written, self.cells)
        )
        return bool((before != after)[rows].any())

    def row(self, row: int) -> pa.Array:
        """Return the cells of one row."""
        return self.cells.take(np.arange(row, len(self.cells), self.n_rows))

    def block(self, columns: Sequence[int], rows: Positions) -> pa.Array:
        """Return some rising rows of some columns, one column after another."""
        if len(columns) == 1 and len(rows) and rows[-1] - rows[0] == len(rows) - 1:
            return self.cells.slice(columns[0] * self.n_rows + rows[0], len(rows))
        return self.cells.take((self.n_rows * np.c_[columns] + rows).ravel())

    def ragged(self, header: int, has_names: bool = True) -> tuple[int, Mask]:
        """Return the header's width, and which rows stop short of it or run past."""
        named = np.flatnonzero(self.filled[:, header])
        width = int(named[-1] + 1 if has_names else self.widths[header])
        short = (self.widths < width) & self.filled.any(axis=0)
        return width, short | self.filled[width:].any(axis=0)

    def line(self, row: int) -> int:
        """Return the line on which a row starts. A quoted cell may hold several."""
        if self.separator is None:
            return int(self.first_line + row)
        return int(self.first_line + row + self._breaks[:row].sum())

    @cached_property
    def _breaks(self) -> NDArray[Any]:
        """The number of line ends inside each row."""
        data = as_bytes(self.written)[0]
        if not ((data == ord("\n")) | (data == ord("\r"))).any():
            return np.zeros(self.n_rows, int)
        breaks = pc.count_substring_regex(self.written, LINE_END)
        return self._by_column(to_numpy(breaks)).sum(axis=0)

    def _by_column(self, values: NDArray[Any]) -> NDArray[Any]:
        return values.reshape(-1, max(self.n_rows, 1))

    def _may_have_spaces(self) -> bool:
        for start in range(0, len(self.written), BLOCK_CELLS):
            cells = self.written.slice(start, BLOCK_CELLS)
            data, bounds = as_bytes(cells)
            # As signed bytes, all but the visible ASCII characters are at most 32.
            if data[bounds[0] : bounds[-1]].view(np.int8).min(initial=33) > 32:
                continue
            ends = np.minimum(*(byte_at(cells, at).view(np.int8) for at in (0, -1)))
            doubtful = pc.filter(cells, ends <= 32)
            if not doubtful.equals(pc.utf8_trim_whitespace(doubtful)):
                return True
        return False
