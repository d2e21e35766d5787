"""The rows of two tables as numbers, and a fair comparison of their means."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, stats

from cvlab.core.data import Data
from cvlab.core.rows import Positions, as_frame, value_codes
from cvlab.diagnostics.dependence import (
    TINY,
    Effect,
    Floats,
    Mask,
    clump_effect,
    covariance_effect,
    group_effect,
    serial_effect,
)
from cvlab.diagnostics.two_tables import read_both, stack_frames

FEWEST_ROWS, MOST_ROWS, MOST_COLUMNS, FEWEST_GROUPS = 10, 10_000, 1_000, 4
N_STRETCHES, FEWEST_KEYS = 8, 20


class Pooled:
    """A sample of the old rows above a sample of the new, each in order of time.

    Attributes
    ----------
    X : ndarray
        Each value's rank among its column's distinct values. Missing comes first.
    groups : ndarray or None
        A code for each row's group.
    in_series : bool
        Whether consecutive rows may be alike.
    """

    def __init__(
        self,
        X_train: Any,
        X_test: Any,
        groups: Any,
        times: Any,
        independent: bool,
        random: np.random.RandomState,
    ) -> None:
        named = [name for name in (groups, times) if isinstance(name, str)]
        _check_columns(X_train, X_test, named)
        tables = read_both(X_train, X_test, groups=groups, times=times)
        self.has_times = tables[0].clock is not None and not independent
        self.may_clump = groups is None and not independent
        self.in_series = self.has_times or self.may_clump
        self.key: Any = None
        self.clumps = Effect()
        old, new = (_sample(data, self.has_times, random) for data in tables)
        frames = [_features(data) for data in (old, new)]
        frame = stack_frames(*frames).drop(columns=named, errors="ignore")
        if frame.columns.empty:
            raise ValueError("The tables have no columns besides groups and times.")
        self.names = frame.columns
        self.X = np.column_stack([value_codes(c, sort=True) for _, c in frame.items()])
        self.is_new = np.arange(len(frame)) >= old.n_rows
        self.groups = None if groups is None else _group_codes(old, new)

    def look_for_clumps(self, levels: Floats, random: np.random.RandomState) -> None:
        """Find unnamed groups, by a column that labels them or else by their clumps."""
        if not self.may_clump:
            return
        keys = [j for j, column in enumerate(self.X.T) if _is_key(column, self.is_new)]
        if keys:
            coarsest = min(keys, key=lambda j: self.X[:, j].max())
            self.key, self.groups = self.names[coarsest], self.X[:, coarsest]
            return
        self.clumps = clump_effect(levels, self.is_new, random)
        # Likeness along the rows unsettles covariances too, and is allowed for already.
        along = serial_effect(levels, self.is_new).factor
        if not self.has_times and np.median(along) == 1:
            self.clumps |= covariance_effect(levels, self.is_new)

    def as_independent(self) -> Pooled:
        """Return the same rows, with no allowance for their likeness."""
        rows = copy.copy(self)
        rows.groups, rows.in_series, rows.clumps = None, False, Effect()
        return rows

    def first_half(self, random: np.random.RandomState) -> Mask:
        """Mark half of each table, and keep alike rows on one side."""
        if (units := self.groups) is not None:
            share_new = np.bincount(units, self.is_new) / np.bincount(units).clip(1)
            order = np.lexsort([random.rand(len(share_new)), share_new])
            first = np.isin(units, order[::2])
            if len(np.unique(2 * first + self.is_new)) == 4:
                return first
        places = map(np.arange if self.in_series else random.permutation, self.sizes)
        stretches = [place * N_STRETCHES // len(place) for place in places]
        return np.concatenate(stretches) % 2 == 0

    @property
    def sizes(self) -> list[int]:
        """The numbers of old and of new rows."""
        return np.bincount(self.is_new).tolist()

    def compare(
        self, values: Floats, rows: Any = slice(None), at_least: float = 1
    ) -> tuple[Floats, Floats]:
        """Test each column for a difference in means; also give its design effect."""
        is_new = self.is_new[rows]
        effect = self.clumps
        if self.groups is not None:
            effect = group_effect(values, is_new, self.groups[rows])
        effects = [effect]
        if self.in_series:
            # A steady drift is a shift, unless a random walk could have drawn it.
            step = serial_effect(values, is_new)
            serial = step, serial_effect(values, np.arange(len(is_new)), knees=[0])
            effects = [effect | s if self.may_clump else effect + s for s in serial]
        factors = [np.maximum(each.factor, at_least) for each in effects]
        p_values = [
            _p_value(values, is_new, factor, each.freedom)
            for factor, each in zip(factors, effects, strict=True)
        ]
        least = np.broadcast_to(np.min(factors, axis=0), values.shape[1])
        return np.min(p_values, axis=0), least

    def describe(self, effects: Floats, shifted: bool) -> str:
        """Say what the rows' dependence cost, and what a difference leaves open."""
        words = []
        if self.key is not None:
            words.append(
                f"The values of {self.key} repeat, each in one table only, so they "
                "were taken for groups."
            )
        if len(effects) and (effect := np.median(effects)) >= 2:
            words.append(
                f"Allowing for their likeness, {len(self.X):,} rows count as about "
                f"{len(self.X) / effect:,.0f}."
            )
        if shifted and self.groups is None and self.may_clump:
            words.append(
                "Rows that repeat a few people or shops can differ while their source "
                "does not: if these do, pass groups=."
            )
        if shifted and self.in_series:
            words.append("In a series, the move may be a slow wander.")
        return " ".join(words)


def _is_key(codes: Positions, is_new: Mask) -> bool:
    """Whether many values repeat, and yet none is in both tables."""
    old, new = (
        np.bincount(codes[side] + 1, minlength=codes.max() + 2)[1:]
        for side in (~is_new, is_new)
    )
    repeated = [np.count_nonzero(counts > 1) for counts in (old, new)]
    is_many = sum(repeated) >= FEWEST_KEYS and min(repeated) >= FEWEST_GROUPS
    return bool(is_many and codes.min() >= 0 and not (old * new).any())


def _p_value(values: Floats, is_new: Mask, factor: Any, freedom: Any) -> Floats:
    """Take the more cautious of a score test and Welch's, as skew misleads either."""
    old, new = values[~is_new], values[is_new]
    gap = np.abs(old.mean(axis=0) - new.mean(axis=0))
    pooled = values.var(axis=0, ddof=1) * (1 / len(old) + 1 / len(new))
    apart = sum(side.var(axis=0) / max(len(side) - 1, 1) for side in (old, new))
    score, welch = (gap / np.sqrt(factor * v + TINY) for v in (pooled, apart))
    return 2 * np.maximum(stats.norm.sf(score), stats.t.sf(welch, freedom))


def _check_columns(X_train: Any, X_test: Any, named: list[str]) -> None:
    old, new = (pd.Index(list(getattr(X, "columns", ()))) for X in (X_train, X_test))
    for name, columns in ("X_train", old), ("X_test", new):
        if columns.has_duplicates:
            twice = columns[columns.duplicated()][0]
            raise ValueError(f"{name} has two columns named {twice!r}.")
    if len(old) and (extra := [c for c in new if c not in old and c not in named]):
        raise ValueError(f"These columns are in only one table: {extra}. Drop them.")


def _sample(data: Data, has_times: bool, random: np.random.RandomState) -> Data:
    """Pick the rows to use, in an order that times and groups fix if there are any."""
    n_columns = int(np.prod(np.shape(data.X)[1:]))
    if data.n_rows < FEWEST_ROWS or not 0 < n_columns <= MOST_COLUMNS:
        raise ValueError(
            f"X{data.part or '_train'} has {data.n_rows:,} rows and {n_columns:,} "
            f"columns. The test needs at least {FEWEST_ROWS} rows, and 1 to "
            f"{MOST_COLUMNS:,} columns."
        )
    keys = [] if data.groups is None else [pd.factorize(data.groups, sort=True)[0]]
    if has_times:
        keys.append(pd.factorize(data.clock, sort=True)[0])
    order = np.lexsort([_fingerprints(data.X), *keys]) if keys else None
    chosen = np.sort(random.permutation(data.n_rows)[:MOST_ROWS])
    return data.take(chosen if order is None else order[chosen])


def _fingerprints(X: Any) -> Any:
    """Give each row a number that looks random, and depends on its values alone."""
    if sparse.issparse(X):
        return pd.util.hash_array(X @ np.sqrt(np.arange(X.shape[1]) + np.pi))
    prints = np.zeros(len(X), dtype=np.int64)
    for _, column in as_frame(X).items():
        prints = pd.util.hash_array(prints + value_codes(column, sort=True)).view("i8")
    return prints


def _features(data: Data) -> pd.DataFrame:
    return as_frame(data.X.toarray() if sparse.issparse(data.X) else data.X)


def _group_codes(old: Data, new: Data) -> Positions:
    for data in old, new:
        if (count := len(pd.unique(data.groups))) < FEWEST_GROUPS:
            raise ValueError(
                f"X{data.part or '_train'} has {count} group(s), and it takes at least "
                f"{FEWEST_GROUPS} to tell a shift from the differences between groups. "
                "To compare just these groups, drop groups and pass independent=True."
            )
    both = stack_frames(pd.DataFrame(old.groups), pd.DataFrame(new.groups), "groups")
    return value_codes(both[0], sort=True)
