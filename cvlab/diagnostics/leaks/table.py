"""Hold any table as numbers, in the one form that every check reads."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cvlab.core.rows import Positions
from cvlab.diagnostics.duplicates import identical_rows

Floats = NDArray[np.float64]
NUMBER, DATE, TEXT = "number", "date", "text"
MOST_OUTPUTS = 10
SIDES: tuple[Any, Any] = "left", "right"


@dataclass(frozen=True, eq=False)
class Column:
    """A column as floats, with NaN where missing. Dates are ranks and text is codes."""

    name: Any
    kind: str
    values: Floats

    def take(self, rows: Positions) -> Column:
        """Return the rows at these positions."""
        return Column(self.name, self.kind, self.values[rows])

    def part(self, rows: Positions) -> Column:
        """Return some rows, still ranked and scaled as in the whole column."""
        part = self.take(rows)
        if "span" in vars(self):
            span = self.span.take(rows, axis=1)
        else:  # Placing a few values is far quicker than ranking them all.
            values, back = np.unique(part.values, return_inverse=True)
            ends = [self.in_order.searchsorted(values, side) for side in SIDES]
            span = np.array(ends)[:, back] / len(self.values)
        vars(part).update(span=span, standard=self.standard[rows])
        return part

    @cached_property
    def in_order(self) -> Floats:
        """The values, sorted. Missing comes last."""
        return np.sort(self.values)

    @cached_property
    def codes(self) -> Positions:
        """A code for each value, the missing one included."""
        return pd.factorize(self.values, use_na_sentinel=False)[0]

    @cached_property
    def n_values(self) -> int:
        """The number of distinct values."""
        known = self.in_order[: self.in_order.searchsorted(np.nan) + 1]
        return int(np.count_nonzero(known[1:] != known[:-1])) + 1

    @cached_property
    def is_whole(self) -> bool:
        """Whether every value is a whole number."""
        glance = self.values[:100]  # This settles most columns of fractions.
        return not any((np.floor(v) < v).any() for v in (glance, self.values))

    @cached_property
    def span(self) -> Floats:
        """The shares of rows below each value, and up to it. Missing comes last."""
        _, codes, counts = np.unique(
            self.values, return_inverse=True, return_counts=True
        )
        ends = counts.cumsum()
        return np.array([ends - counts, ends])[:, codes] / len(codes)

    @cached_property
    def rank(self) -> Floats:
        """The middle of each value's span."""
        return self.span.mean(axis=0)

    @cached_property
    def standard(self) -> Floats:
        """The values in standard deviations from the mean, and 0 where missing."""
        known = self.in_order[: self.in_order.searchsorted(np.nan)]
        if not len(known) or known[0] == known[-1]:
            return np.zeros(len(self.values))
        size = max(-known[0], known[-1])  # The squares of huge values would overflow.
        standard, gaps = self.values / size, np.isnan(self.values)
        standard[gaps] = 0
        standard -= standard.sum() / len(known)
        standard[gaps] = 0
        standard /= np.sqrt(standard @ standard / len(known))
        return standard

    def bins(self, count: int) -> Positions:
        """Cut into bins of equal size. A common value, or text, is its own bin."""
        if self.kind == TEXT:
            return self.codes
        first, last = np.floor(self.span * count - [[0], [1e-9]])
        common = np.diff(self.span, axis=0)[0] * count >= 0.5
        own = common | np.isnan(self.values)
        return pd.factorize(np.where(own, -1 - self.codes, (first + last) // 2))[0]


def same_values(columns: list[Column]) -> Positions:
    """Return labels that two rows share only if they agree in all these columns."""
    values = dict(enumerate(column.values for column in columns))
    return identical_rows(pd.DataFrame(values, copy=False))


@dataclass(frozen=True, eq=False)
class Table:
    """Features, target, and each row's given group, time and position in ``X``."""

    columns: list[Column]
    target: Column
    groups: Positions
    times: Column | None
    rows: Positions

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: Positions) -> Table:
        """Return the rows at these positions, which rise."""
        if len(rows) == len(self):
            return self
        return Table(
            [column.take(rows) for column in self.columns],
            self.target.take(rows),
            pd.factorize(self.groups[rows])[0],
            None if self.times is None else self.times.take(rows),
            self.rows[rows],
        )

    def part(self, rows: Positions) -> Table:
        """Return some rows, still ranked and scaled as in the whole table."""
        columns = [column.part(rows) for column in self.columns]
        return replace(self.take(rows), columns=columns, target=self.target.part(rows))

    def without(self, names: list[Any]) -> Table:
        """Return the table without some columns."""
        return replace(self, columns=[c for c in self.columns if c.name not in names])

    def is_declared(self, column: Column) -> bool:
        """Whether a column just repeats the given groups or times."""
        if self.times is not None and np.allclose(column.rank, self.times.rank):
            return True
        return column.n_values < len(self) and np.array_equal(column.codes, self.groups)

    def sample(self, size: int, random: np.random.RandomState) -> Table:
        """Draw about ``size`` rows, sparing the rare classes."""
        if len(self) <= size:
            return self
        chance = np.full(len(self), size / len(self))
        if self.target.kind == TEXT:
            counts = np.bincount(self.target.codes)
            spared = size / 10 / len(counts) / counts
            chance = np.maximum(chance, spared[self.target.codes])
        return self.take(np.flatnonzero(random.rand(len(self)) < chance))

    @cached_property
    def outputs(self) -> Floats:
        """What models predict: a quantity's rank, or 0 and 1 for the common classes."""
        if self.target.kind != TEXT:
            outputs = self.target.rank[:, None]
        else:
            codes = self.target.codes
            common = np.argsort(-np.bincount(codes), kind="stable")
            outputs = (
                codes[:, None] == common[: 1 if len(common) == 2 else MOST_OUTPUTS]
            )
        return outputs - outputs.mean(axis=0)

    def are_apart(self, first: Positions, second: Positions) -> NDArray[np.bool_]:
        """Whether two rows lie in different given groups, so folds may part them."""
        return self.groups[first] != self.groups[second]

    def share_target(self, first: Positions, second: Positions) -> NDArray[np.bool_]:
        """Whether two rows have one class, or quantities within a percentile."""
        if self.target.kind == TEXT:
            return self.target.codes[first] == self.target.codes[second]
        return np.abs(self.target.rank[first] - self.target.rank[second]) < 0.01
