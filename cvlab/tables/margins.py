"""The rows of a grid that may be data, and the ways to leave some of them out."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from cvlab.core.rows import Positions

from .dates import SHAPE
from .grid import Grid, Mask, matches
from .spelling import spell
from .summaries import find_summaries
from .unlabelled import find_unlabelled

FIRST_ROWS = 30
SOURCE = r"(sources?|notes?) ?:"
FOOTNOTE = re.compile(rf"{SOURCE}|[#*©] |```|\(\d+ rows?", re.IGNORECASE)


class Margins:
    """The rows that are left, as notes and summaries are taken from among them."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.notes: list[str] = []
        self.rows: Positions = np.flatnonzero(grid.filled.any(axis=0))

    def _cells(self, at: int) -> list[str]:
        return list(filter(None, self.grid.row(self.rows[at]).to_pylist()))

    def _quote(self, at: int) -> str:
        return repr(", ".join(self._cells(at))[:40])

    def _drop(self, at: int, what: str) -> None:
        line = self.grid.line(self.rows[at])
        self.notes.append(f"Left out line {line}, {what}: {self._quote(at)}.")
        self.rows = np.delete(self.rows, at)

    def _kinds(self, rows: Positions) -> tuple[Mask, Mask, Mask]:
        """Say, by column, which cells are numbers, which dates and which words."""
        shape = len(self.grid.filled), len(rows)
        spellings, codes = spell(self.grid.block(range(shape[0]), rows))
        number = ~np.isnan(np.fmin(*spellings.numbers.values()))
        if not spellings.bare.all():  # 1st and 7day are names.
            number &= ~matches(spellings.words, ".*[A-Za-z].*") | spellings.bare
        date = matches(spellings.words, SHAPE)
        word = ~(number | date | spellings.blank | spellings.no_value)
        return (
            number[codes].reshape(shape),
            date[codes].reshape(shape),
            word[codes].reshape(shape),
        )

    def _drop_footnotes(self) -> None:
        if self.grid.filled.any(axis=1).sum() < 2:
            return
        first = len(self.rows)
        for at in range(len(self.rows) - 1, max(1, len(self.rows) - FIRST_ROWS), -1):
            cells = self._cells(at)
            if len(cells) > 1 + bool(re.fullmatch(SOURCE, cells[0].lower())):
                break
            stands_apart = (
                self.rows[at] - self.rows[at - 1] > 1
                and self.rows[at - 1] - self.rows[at - 2] == 1
            )
            if FOOTNOTE.match(cells[0]) or (
                stands_apart and re.search(r"[^\W\d] .* ", cells[0])
            ):
                first = at
        while first < len(self.rows):
            self._drop(first, "a note below the table")

    def _drop_lone_cells(self) -> None:
        """Judge the last rows, if each has one cell and the rows above have more."""
        end = self.rows[-FIRST_ROWS:]
        filled = self.grid.filled[:, end]
        is_lone = filled.sum(axis=0) == 1
        n_lone = int(is_lone[::-1].argmin())
        if not n_lone:
            self._note_short_end(filled)
        if not n_lone or is_lone[:-n_lone].any():
            return
        column, first = int(filled[:, -n_lone].argmax()), len(self.rows) - n_lone
        is_word = self._kinds(end)[2][column]
        if not is_word[-n_lone]:
            return
        spaces = pc.count_substring(self.grid.block([column], end), " ").to_numpy()
        is_longest = spaces[-n_lone:].max() > spaces[:-n_lone].max() + 1
        is_stray = not is_word[:-n_lone].any()
        if is_stray and is_longest and is_word[-n_lone:].all():
            for _ in range(n_lone):
                self._drop(first, "a note below the table")
        else:
            places = range(first, len(self.rows))
            self._doubt(places, "a note below the table", is_stray or is_longest)

    def _note_short_end(self, filled: Mask) -> None:
        """Point out a last row such as "Rows, 40", where all those above are full."""
        sizes = filled.sum(axis=0)
        is_short = sizes[-1] == 2 < sizes[:-1].min(initial=len(filled))
        if is_short and len(sizes) > 5 and self._kinds(self.rows[-1:])[2][0, 0]:
            self._doubt([len(self.rows) - 1], "a note below the table", refuse=False)

    def _drop_summaries(self, refuse: bool) -> None:
        sure, doubtful = find_summaries(self.grid, self.rows)
        if doubtful:
            can_list = refuse and len(sure + doubtful) <= FIRST_ROWS
            places = sorted(sure + doubtful) if can_list else doubtful
            self._doubt(places, "a summary of other rows", refuse, doubtful[0])
        if len(sure) == 1:
            self._drop(sure[0], "a summary of other rows")
        elif sure:
            self.notes.append(
                f"Left out lines {self._lines(sure)}: {len(sure):,} summaries of other "
                f"rows, such as {self._quote(sure[0])}."
            )
            self.rows = np.delete(self.rows, sure)

    def doubt_unlabelled(self, table: pd.DataFrame, refuse: bool) -> None:
        """Refuse or note a total or mean that shows only in the rows' numbers."""
        if places := find_unlabelled(table):
            self._doubt(places, "a summary of other rows", refuse)

    def _lines(self, places: Sequence[int]) -> str:
        lines = [str(self.grid.line(self.rows[at])) for at in places[:FIRST_ROWS]]
        return ", ".join(lines + ["..."] * (len(places) > FIRST_ROWS))

    def _doubt(
        self, places: Sequence[int], what: str, refuse: bool, at: int | None = None
    ) -> None:
        """Refuse or note some rows that may be no data, and quote one of them."""
        at = places[0] if at is None else at
        line, option = self.grid.line(self.rows[at]), "skip_lines"
        option += f"=[{self._lines(places)}]"
        if not refuse:
            if not any(note.startswith(f"Kept line {line},") for note in self.notes):
                self.notes.append(
                    f"Kept line {line}, which may be {what}: {self._quote(at)}. If it "
                    f"is, pass {option}."
                )
            return
        if self.rows[places[0]] == self.grid.n_rows - len(places):
            option = f"skip_footer={len(places)}"
        raise ValueError(
            f"Line {line} may be data or {what}: {self._quote(at)}. Pass {option} to "
            "leave out such rows, or skip_footer=0 to keep every row."
        )
