"""Do arithmetic on times, whether they are numbers or dates."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cvlab.splitters.spans import Step, Units, whole_months

# Rows this far apart are monthly, and weekends move them by less than the drift.
MONTHLY_SPACING, MONTHLY_DRIFT = np.timedelta64(25, "D"), np.timedelta64(5, "D")


class Clock:
    """The rows' times as plain numbers (ticks), in ``start``, and steps among them."""

    def __init__(self, times: pd.Index) -> None:
        self.times = times
        self.dated = isinstance(times, pd.DatetimeIndex)
        self.start = self.ticks(times)

    def ticks(self, times: pd.Index) -> NDArray[Any]:
        """Turn times into ticks."""
        if not self.dated:
            return times.to_numpy()
        if times.unit != self.times.unit:
            times = times.as_unit(self.times.unit)
        return times.asi8

    def dates(self, ticks: Any) -> pd.DatetimeIndex:
        """Turn ticks back into dates."""
        dates = pd.DatetimeIndex(np.atleast_1d(ticks).view(f"M8[{self.times.unit}]"))
        zone = self.times.tz
        return dates if zone is None else dates.tz_localize("UTC").tz_convert(zone)

    def ticks_of_wall_clock(self, dates: pd.DatetimeIndex) -> NDArray[np.int64]:
        """Turn local dates without a zone into ticks."""
        zoned = dates.tz_localize(
            self.times.tz,
            ambiguous=np.zeros(len(dates), dtype=bool),
            nonexistent="shift_forward",
        )
        return self.ticks(zoned)

    @cached_property
    def in_order(self) -> bool:
        """Whether the rows are sorted by time."""
        return bool((self.start[1:] >= self.start[:-1]).all())

    @cached_property
    def distinct(self) -> NDArray[Any]:
        """The distinct times, sorted."""
        ordered = self.start if self.in_order else np.sort(self.start)
        is_new = np.ones(len(ordered), dtype=bool)
        np.not_equal(ordered[1:], ordered[:-1], out=is_new[1:])
        return ordered if is_new.all() else ordered[is_new]

    def later(self, ticks: Any, step: Step) -> Any:
        """Move forward by a step. A count stops at the last time."""
        if (months := whole_months(step)) and type(step) is not pd.DateOffset:
            # MonthEnd could be one day on, and the next BMonthEnd over a month.
            whole = self._add(ticks, pd.DateOffset(months=months))
            return np.maximum(whole, self._add(ticks, step))
        if not isinstance(step, int):
            return self._add(ticks, step)
        if step == 0:
            return ticks
        if ticks is self.distinct:  # The rows are in order, and no two share a time.
            return np.append(ticks[step:], ticks[-1:].repeat(min(step, len(ticks))))
        rank = self._rank(ticks) + step
        return self.distinct[np.minimum(rank, len(self.distinct) - 1)]

    def earlier(self, tick: Any, step: Step) -> Any:
        """Move back by a step. A count stops at the first time."""
        if months := whole_months(step):
            step = pd.DateOffset(months=months)  # MonthEnd could be one day back.
        if not isinstance(step, int):
            return self._add(tick, -1 * step)
        if step == 0:
            return tick
        return self.distinct[max(np.searchsorted(self.distinct, tick) - step, 0)]

    def _rank(self, ticks: Any) -> Any:
        if ticks is not self.start:
            return np.searchsorted(self.distinct, ticks, side="right") - 1
        if self.in_order:
            return np.cumsum(np.diff(ticks, prepend=ticks[:1]) != 0)
        return np.unique(ticks, return_inverse=True)[1]

    def _add(self, ticks: Any, length: Any) -> Any:
        if isinstance(length, Units):
            moved = np.atleast_1d(ticks) + length.amount
            if moved.dtype.kind == "f":  # 0.7 + 0.1 falls just short of 0.8.
                moved = self._snap(moved, self._spacing / 1000)
        elif isinstance(length, pd.Timedelta):
            moved = self.ticks(self.dates(ticks) + length)
        elif type(length) is pd.DateOffset and (months := whole_months(length)):
            moved = self._add_months(ticks, months)
        else:
            # Days and months follow the wall clock across a change to summer time.
            wall_clock = self.dates(ticks).tz_localize(None)
            moved = self.ticks_of_wall_clock(wall_clock + length)
        return moved if np.ndim(ticks) else moved[0]

    def _add_months(self, ticks: Any, months: int) -> NDArray[Any]:
        dates = self.dates(ticks).tz_localize(None)
        landed = dates + pd.DateOffset(months=months)
        if months > 0:
            landed = landed.where(~dates.is_month_end, landed + pd.offsets.MonthEnd(0))
        moved, tick = self.ticks_of_wall_clock(landed), np.timedelta64(1, dates.unit)
        if not self.monthly_or_rarer:
            return moved
        snapped = self._snap(moved, MONTHLY_DRIFT / tick)
        return np.where(np.isin(ticks, self.distinct), snapped, moved)

    @cached_property
    def monthly_or_rarer(self) -> bool:
        """Whether the dates lie a month or more apart, but for an unfinished few."""
        tick = np.timedelta64(1, self.times.unit)
        is_long = np.diff(self.distinct) >= MONTHLY_SPACING / tick
        return bool(is_long.size and is_long.mean() >= 0.75)

    @cached_property
    def _spacing(self) -> Any:
        """The shortest distance between two distinct times."""
        return np.diff(self.distinct).min() if len(self.distinct) > 1 else 0

    def _snap(self, ticks: NDArray[Any], tolerance: Any) -> NDArray[Any]:
        """Put the ticks that nearly hit one of the times exactly on it."""
        rank = np.searchsorted(self.distinct, ticks - tolerance)
        nearby = self.distinct[np.minimum(rank, len(self.distinct) - 1)]
        return np.where(np.abs(nearby - ticks) <= tolerance, nearby, ticks)
