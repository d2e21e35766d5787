"""The time rules: when each row happens, how long its label lasts, what to purge."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cvlab.core.checks import check_enough
from cvlab.core.data import ROW_ORDER, Data
from cvlab.core.digit_dates import digits_format, periods_of_years
from cvlab.core.rows import Positions, Split, refuse_rows
from cvlab.core.times import date_columns
from cvlab.splitters.base import Splitter
from cvlab.splitters.clock import Clock
from cvlab.splitters.spans import Span, Step, Units, read_span

Mask = NDArray[np.bool_]
SPANS = "horizon", "embargo", "gap", "test_size", "step", "train_size"
UNITS = ["s", "ms", "us", "ns"]


class Timeline(Clock):
    """The rows on one clock.

    ``start`` and ``end`` bound each row's label, as plain numbers (ticks). Rows
    stay in the order given, so every rule is a comparison of whole arrays.
    """

    def __init__(self, data: Data, horizon: Span | None = None) -> None:
        """Labels last for ``horizon`` or, if that is None, to the data's label ends."""
        times = _row_times(data)
        ends = data.label_end if horizon is None else None
        super().__init__(times if ends is None else _fitted_to(times, ends))
        self._all_times = data.all_times
        if ends is None:
            self.end = self.later(self.start, self.reach(horizon or 0, "horizon"))
        else:
            self.end = self.ticks(ends)
            refuse_rows(
                self.end < self.start,
                "label_end comes before the row's own time",
                "A label cannot end before it starts.",
            )

    def step(self, span: Span, name: str) -> Step:
        """Return a span as a count of distinct times or as a length."""
        step = read_span(span, name)
        if isinstance(step, float):
            return share_of(step, len(self.distinct))
        if not isinstance(step, int) and not self.dated:
            self._refuse_dates_in_digits(span, name)
        if isinstance(step, Units) and self.dated:
            raise ValueError(
                f"{name}={span!r} names no unit, and the times are dates. Give a "
                "duration such as '7D' or '12h'."
            )
        if not isinstance(step, int | Units) and not self.dated:
            raise ValueError(
                f"{name}={span!r} is a duration, but the times are not dates. Pass "
                f"dates in times=, or give {name} in the form '7 steps' or '7 units'."
            )
        return step

    def reach(self, span: Span, name: str) -> Step:
        """Read a horizon, gap or embargo, and refuse a number with two meanings."""
        if isinstance(span, Integral) and span and not self._steps_are_units:
            self._refuse_dates_in_digits(span, name)
            raise ValueError(
                f"{name}={span} has two meanings, since the times are not consecutive "
                f"whole numbers. Pass {name}='{span} steps' to count distinct times, "
                f"or {name}='{span} units' to measure in the times' own unit."
            )
        return self.step(span, name)

    @cached_property
    def _steps_are_units(self) -> bool:
        if self.dated or isinstance(self._all_times, pd.RangeIndex):
            return True
        times = self._all_distinct
        return bool(times[0] % 1 == 0 and (np.diff(times) == 1).all())

    @cached_property
    def _all_distinct(self) -> NDArray[Any]:
        is_whole = self._all_times is None or self._all_times is self.times
        return self.distinct if is_whole else np.unique(self._all_times)

    def _refuse_dates_in_digits(self, span: Span, name: str) -> None:
        """Refuse a length on times that jump, as from 20240131 to 20240201."""
        times = self._all_distinct
        if times.dtype.kind not in "iuf" or times[0] < 10_000 or (times % 1).any():
            return
        digits = times.astype("i8")
        form = digits_format(digits) if digits[0] // 100 < digits[-1] // 100 else None
        if (
            form
            and all(  # The first few rule out most counters.
                pd.to_datetime(some.astype(str), format=form, errors="coerce")
                .notna()
                .all()
                for some in (digits[:100], digits)
            )
        ):
            raise ValueError(
                f"{name}={span!r} cannot be measured on times such as {digits[0]}: "
                "they are dates written as numbers, which jump where a month or year "
                f"ends. Pass pd.to_datetime(times, format={form!r}) and a duration "
                "such as '7D', or count distinct times, as in '7 steps'."
            )
        if periods := periods_of_years(digits):
            raise ValueError(
                f"{name}={span!r} cannot be measured on times such as {digits[0]}: "
                f"they seem to count {periods} after a year, and jump where it ends. "
                "Pass dates, or count distinct times, as in '7 steps'."
            )

    def blocks(self, n_blocks: int, setting: str) -> list[NDArray[Any]]:
        """Cut the distinct times into equal blocks; the first take the remainder."""
        check_enough(len(self.distinct), "distinct times", n_blocks, setting)
        return np.array_split(self.distinct, n_blocks)

    def during(self, block: NDArray[Any]) -> Mask:
        """Mark the rows whose time lies in a block of distinct times."""
        if not self.in_order:
            return (self.start >= block[0]) & (self.start <= block[-1])
        inside = np.zeros(len(self.start), dtype=bool)
        stop = self.start.searchsorted(block[-1], side="right")
        inside[self.start.searchsorted(block[0]) : stop] = True
        return inside

    def rows_before(self, stop: Any, first: Any = None) -> Mask:
        """Mark the rows before ``stop``, from ``first`` on if that is given."""
        before = self.start < stop
        return before if first is None else before & (self.start >= first)

    def purge(self, block: NDArray[Any], embargo: Step) -> tuple[Mask, Mask]:
        """Mark a test block's rows, and the rows that may train beside it."""
        inside = self.during(block)
        last_barred = self.later(self.end[inside].max(), embargo)
        if not self.in_order:
            return inside, (self.end < block[0]) | (self.start > last_barred)
        safe, first = np.zeros_like(inside), self.start.searchsorted(block[0])
        safe[:first] = self.end[:first] < block[0]
        safe[self.start.searchsorted(last_barred, side="right") :] = True
        return inside, safe

    @cached_property
    def _by_start(self) -> tuple[Any, NDArray[Any], NDArray[Any], Positions]:
        """The order by time, the labels in it, and the last row that each reaches."""
        order = slice(None) if self.in_order else np.argsort(self.start)
        start, end = self.start[order], self.end[order]
        return order, start, end, np.searchsorted(start, end, side="right") - 1

    def overlapping(self, held_out: Mask) -> Mask:
        """Mark the rows whose label interval touches that of a held-out row."""
        # A row touches one if, of those that start by its end, one lasts to its start.
        order, start, end, reach = self._by_start
        held_out = held_out[order]
        latest_end = np.maximum.accumulate(np.where(held_out, end, start[0]))
        touches = np.empty(len(start), dtype=bool)
        touches[order] = (latest_end[reach] >= start) & (reach >= held_out.argmax())
        return touches


class TimeSplitter(Splitter):
    """A splitter that follows the time rules."""

    uses: tuple[str, ...] = "times", "label_end"
    times: Any
    horizon: Span | None = None
    label_end: Any = None

    def split(
        self, X: Any, y: Any = None, groups: Any = None, **routed: Any
    ) -> Iterator[Split]:
        """Yield the positions of the training rows and of the validation rows."""
        # lightgbm.cv passes groups, and for X unset memory, which may happen to rise.
        is_flat = isinstance(X, np.ndarray) and X.ndim == 1
        if groups is not None and is_flat and X.dtype.kind == "f":
            X = X[:, None]
        return super().split(X, y, groups, **routed)

    def timeline(self, data: Data) -> Timeline:
        """Return the timeline of data that `complete` has returned."""
        horizon = self.horizon if self.label_end is None else None
        if horizon is None and data.label_end is None:
            horizon = data.horizon
        return Timeline(_with_own_clock(data), horizon)

    def _may_cut_columns(self, data: Data) -> bool:
        # They are the first rows in a nested search, but any rows after reset_index.
        if not isinstance(self.times, pd.Series):
            return False
        if self.times.name in list(getattr(data.X, "columns", ())):
            first = self.times.iloc[: data.n_rows]
            return np.array_equal(data.X[self.times.name], first)
        # Only where nothing but the order counts are the splits the same either way.
        spans = (read_span(getattr(self, name, 0) or 0, name) for name in SPANS)
        only_counts = all(isinstance(span, int | float) for span in spans)
        return only_counts and self.label_end is None and self.times.is_unique

    def _remedy(self) -> str:
        spans = [
            name
            for name in ("horizon", "embargo", "gap", "test_size")
            if getattr(self, name, 0)
        ]
        if self.label_end is not None:
            spans.insert(0, "label_end")
        return f"Shorten {' or '.join(spans)}." if spans else super()._remedy()


def check_label_settings(horizon: Span | None, label_end: Any) -> None:
    """Refuse a bad horizon, or one given together with ``label_end``."""
    if horizon is not None and read_span(horizon, "horizon") and label_end is not None:
        raise ValueError("Give horizon or label_end, not both.")


def share_of(share: float, total: int) -> int:
    """Round a positive share down, but not to nothing; 0.29 of 100 stays 29."""
    return max(math.floor(round(share * total, 8)), 1)


def _with_own_clock(data: Data) -> Data:
    """Take a flat ``X`` of rising numbers for the times, if there are no others."""
    if data.clock is not None or len(getattr(data.X, "shape", [0])) != 1:
        return data
    X = data.X
    values = np.arange(X.start, X.stop, X.step) if type(X) is range else np.asarray(X)
    if values.dtype.kind in "iuf" and (values[1:] > values[:-1]).all():
        return data.knowing(times=values)
    return data


def _row_times(data: Data) -> pd.Index:
    if data.clock is not None:
        return data.clock
    if columns := date_columns(data.X):
        problem = (
            f"X has dates in {', '.join(map(repr, columns))}, but times is not set"
        )
        remedy = f"Pass times={columns[0]!r}"
    else:
        problem = "The rows have no times: X has no index of dates"
        remedy = "Pass each row's time in times="
    raise ValueError(
        f'{problem}. {remedy}, or times="{ROW_ORDER}" if each row is later than the '
        "one before. LassoCV, RFECV and lightgbm.cv drop the index and column names "
        "of X, so there pass the times themselves, in the order of the rows."
    )


def _fitted_to(times: pd.Index, ends: pd.Index) -> pd.Index:
    """Return the times, fine enough to hold the label ends too."""
    if _clock_kind(ends) != _clock_kind(times):
        raise ValueError(
            f"label_end holds {_clock_kind(ends)} but times holds "
            f"{_clock_kind(times)}. Give both in the same form."
        )
    if not isinstance(times, pd.DatetimeIndex):
        return times
    is_coarser = UNITS.index(times.unit) < UNITS.index(ends.unit)
    return times.as_unit(ends.unit) if is_coarser else times


def _clock_kind(times: pd.Index) -> str:
    if not isinstance(times, pd.DatetimeIndex):
        return "numbers"
    return "dates without a zone" if times.tz is None else "dates with a zone"
