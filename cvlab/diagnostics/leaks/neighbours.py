"""Find each row's nearest rows, by two measures, in time linear in the rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cvlab.core.rows import Positions
from cvlab.diagnostics.leaks.models import smooth_residuals
from cvlab.diagnostics.leaks.table import TEXT, Column, Floats, Table

NEIGHBOURS, LEAST_ROWS = 10, 20
WHOLE_TABLE, CELL_ROWS = 2500, 500
MOST_COLUMNS = 40
SWEEPS = 3
CHUNK = 80_000  # Pairs compared at once, so that they stay in the cache.

Measure = Callable[[list[Column]], Iterator[NDArray[Any]]]


def _chunks(n_rows: int) -> Iterator[slice]:
    step = CHUNK // n_rows + 1
    return (slice(start, start + step) for start in range(0, n_rows, step))


def _share(marks: NDArray[np.bool_]) -> float:
    return int(np.count_nonzero(marks)) / len(marks)


def coincidence(columns: list[Column]) -> Iterator[NDArray[Any]]:
    """Yield rows of a matrix of how unlikely two rows are to agree as well as they do.

    Each column adds minus the log of the share of rows that lie between the two
    values. So one rare value in common counts for much, and an edit costs little.
    """
    n_rows = len(columns[0].values)
    # Missing numbers lie beyond all the rest.
    spans = [(c.span + np.isnan(c.values)).astype(np.float32) for c in columns]
    may_stray = [
        column.kind == TEXT or high.max() > 1 or (high - low).min() < 1e-7
        for column, (low, high) in zip(columns, spans, strict=True)
    ]
    for rows in _chunks(n_rows):
        total, product = np.zeros((1, 1), dtype=np.float32), 1
        for count, (column, (low, high)) in enumerate(zip(columns, spans, strict=True)):
            between = np.maximum(high[rows, None], high)
            between -= np.minimum(low[rows, None], low)
            if column.kind == TEXT:
                between += low[rows, None] != low
            if may_stray[count]:
                between.clip(1e-7, 1, out=between)
            product *= between
            if count % 5 == 4 or column is columns[-1]:  # More would underflow.
                total, product = total - np.log(product), 1
        yield total


def closeness(columns: list[Column]) -> Iterator[NDArray[Any]]:
    """Yield rows of a matrix of minus the log of the standardised distance."""
    n_rows = len(columns[0].values)
    numbers = [column.standard for column in columns if column.kind != TEXT]
    points = np.column_stack(numbers or [np.zeros(n_rows)])
    texts = [np.fmax(c.values, -1).astype(np.int32) for c in columns if c.kind == TEXT]
    # One product gives the squared distances, and its rounding stays under the floor.
    lengths, ones = np.square(points).sum(axis=1), np.ones(n_rows)
    left, right = np.c_[-2 * points, lengths, ones], np.c_[points, ones, lengths].T
    for rows in _chunks(n_rows):
        squares = (left[rows] @ right).astype(np.float32)
        for codes in texts:
            squares += codes[rows, None] != codes
        yield np.log(np.maximum(squares, 1e-12, out=squares), out=squares) / -2


MEASURES = closeness, coincidence  # The quicker comes first.


@dataclass(frozen=True)
class Nearest:
    """Each row's neighbours and their scores, best first, and its score with itself."""

    rows: Positions
    scores: Floats
    own: Floats


def nearest(
    columns: list[Column], measure: Measure, count: int = NEIGHBOURS
) -> Nearest:
    """Compare every row with every other."""
    rows, scores, own, start = [], [], [], 0
    count = min(count, len(columns[0].values) - 1)
    for chunk in measure(columns):
        each = np.arange(len(chunk))
        own.append(chunk[each, start + each])
        best, values = [], []
        chunk[each, start + each] = -np.inf
        for _ in range(count):  # Unlike a partition, this breaks ties in a fixed way.
            best.append(chunk.argmax(axis=1))
            values.append(chunk[each, best[-1]])
            chunk[each, best[-1]] = -np.inf
        rows.append(np.transpose(best))
        scores.append(np.transpose(values))
        start += len(chunk)
    return Nearest(np.vstack(rows), np.vstack(scores), np.concatenate(own))


class Cell:
    """Some rows, and a way to find their neighbours: by default, a full comparison."""

    def __init__(
        self, table: Table, search: Callable[[Measure], Nearest] | None = None
    ) -> None:
        self.table = table
        self.nearest = cache(search or partial(nearest, table.columns))


class Cells:
    """A table cut into cells of like rows. A small table is one cell."""

    def __init__(self, table: Table, random: np.random.RandomState) -> None:
        self.table, self._random = table, random
        # Of columns that rank the rows alike, one is enough.
        some = np.arange(0, len(table), len(table) // (WHOLE_TABLE + 1) + 1)
        distinct = {
            (c.n_values, c.part(some).rank.tobytes()): c
            for c in reversed(table.columns)
        }
        columns = sorted(distinct.values(), key=lambda c: -c.n_values)[:MOST_COLUMNS]
        self._compared = replace(table, columns=columns)
        self._is_small = len(table) <= WHOLE_TABLE

    @cached_property
    def residuals(self) -> Floats:
        """What a stiff model leaves of the target."""
        return smooth_residuals(self.table)

    @cached_property
    def whole(self) -> Cell:
        """All the rows. In a large table, some neighbours are missed."""
        return Cell(self._compared, None if self._is_small else self._search)

    @cached_property
    def sample(self) -> list[Cell]:
        """A few cells, on which to decide whether there is a leak."""
        if self._is_small:
            return [self.whole]
        cells, left = [], np.ones(len(self.table), dtype=bool)
        while len(left) - left.sum() < 2 * WHOLE_TABLE and left.sum() > CELL_ROWS / 2:
            cells.append(next(self._cut(np.flatnonzero(left))))
            left[cells[-1]] = False
        drawn = np.flatnonzero(~left)
        table = self._compared.part(drawn)
        return [Cell(table.part(drawn.searchsorted(rows))) for rows in cells]

    @cached_property
    def samples(self) -> list[list[Cell]]:
        """The sample, and then a cell for each of a few rare classes."""
        samples, target = [self.sample], self.table.target
        counts = np.bincount(target.codes) * (target.kind == TEXT)
        rare = (counts > NEIGHBOURS) & (counts < len(self.table) / 10)
        for label in np.flatnonzero(rare)[:5]:
            rows = next(self._cut(np.flatnonzero(target.codes == label)))
            samples.append([Cell(self._compared.part(rows))])
        return samples

    def views(self) -> list[list[Cell]]:
        """Return cells that keep small groups whole, and cells for large groups."""
        if len(self.table) <= 4 * WHOLE_TABLE:
            return [[self.whole]]
        drawn = np.sort(self._random.permutation(len(self.table))[:WHOLE_TABLE])
        return [self.sample, [Cell(self._compared.part(drawn))]]

    def sweeps(self) -> Iterator[Positions]:
        """Yield the positions of cells that cover the table a few times over."""
        rows = np.arange(len(self.table))
        size = CELL_ROWS // 2 if len(rows) > 4 * WHOLE_TABLE else CELL_ROWS
        if self._is_small:
            yield rows
            return
        for column in self._compared.columns:
            _ = column.span  # Every row will need its rank.
        for _ in range(SWEEPS):
            yield from self._cut(rows, size)

    def _search(self, measure: Measure) -> Nearest:
        shape = len(self.table), NEIGHBOURS
        best = Nearest(np.full(shape, -1), np.full(shape, -np.inf), np.zeros(shape[0]))
        for rows in self.sweeps():
            part = [column.part(rows) for column in self._compared.columns]
            near, known = nearest(part, measure), best.rows[rows]
            found = rows[near.rows]
            near.scores[(found[..., None] == known[:, None]).any(axis=2)] = -np.inf
            scores = np.hstack([best.scores[rows], near.scores])
            order = np.argsort(-scores, axis=1, kind="stable")[:, :NEIGHBOURS]
            best.rows[rows] = np.take_along_axis(np.hstack([known, found]), order, 1)
            best.scores[rows] = np.take_along_axis(scores, order, 1)
            best.own[rows] = near.own
        return best

    def _cut(self, rows: Positions, size: int = CELL_ROWS) -> Iterator[Positions]:
        """Halve the rows again and again, each time by a column drawn at random."""
        if len(rows) <= size:
            yield rows
            return
        low = np.arange(len(rows)) < len(rows) // 2
        for position in self._random.permutation(len(self._compared.columns)):
            values = self._compared.columns[position].values[rows]
            middle = np.sort(values[:: len(rows) // 200])[100]
            sides = values < middle, values <= middle, np.isnan(values)
            side = min(sides, key=lambda side: abs(_share(side) - 0.5))
            if abs(_share(side) - 0.5) < 0.35:
                low = side
                break
        if self._random.rand() > _share(low):
            low = ~low
        yield from self._cut(rows.compress(low), size)
        yield from self._cut(rows.compress(~low), size)
