"""Splitters that train on the past and validate on what follows."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from cvlab.core.checks import check_count, is_number
from cvlab.core.data import Data
from cvlab.core.rows import Split
from cvlab.splitters.spans import Span, read_span
from cvlab.splitters.timeline import (
    Mask,
    TimeSplitter,
    check_label_settings,
    share_of,
)
from cvlab.splitters.windows import windows


class BlockingTimeSeriesSplit(TimeSplitter):
    """Cut time into disjoint blocks; train on the start of each, validate on its end.

    If label ends come with the data, a row trains only if its label has ended.

    Parameters
    ----------
    n_splits : int, default 5
        Number of blocks.
    train_size : float, default 0.9
        Share of each block's distinct times that trains, rounded down to at least 1.
    gap : span, default 0
        Left out at the end of each training part.
    times
        As in `PurgedKFold`, which also explains spans.

    Examples
    --------
    >>> cv = BlockingTimeSeriesSplit(2, train_size=0.7, gap=1)
    >>> for train, validation in cv.split(range(12)):
    ...     print(train, validation)
    [0 1 2] [4 5]
    [6 7 8] [10 11]
    """

    def __init__(
        self,
        n_splits: int = 5,
        *,
        train_size: float = 0.9,
        gap: Span = 0,
        times: Any = None,
    ) -> None:
        if not is_number(train_size) or not 0 < train_size < 1:
            raise ValueError(
                f"train_size must be a share between 0 and 1; got {train_size!r}."
            )
        read_span(gap, "gap")
        self.n_splits = check_count(n_splits, "n_splits", 1)
        self.train_size = train_size
        self.gap = gap
        self.times = times

    def _splits(self, data: Data) -> Iterator[Split]:
        timeline = self.timeline(data)
        gap = timeline.reach(self.gap, "gap")
        for block in timeline.blocks(self.n_splits, "n_splits"):
            tail = block[min(share_of(self.train_size, len(block)), len(block) - 1) :]
            train = timeline.rows_before(timeline.earlier(tail[0], gap), block[0])
            train &= timeline.end < tail[0]
            yield np.flatnonzero(train), np.flatnonzero(timeline.during(tail))

    def _remedy(self) -> str:
        shorten = "Shorten gap, lower" if self.gap else "Lower"
        return f"{shorten} n_splits or raise train_size."


class WalkForwardSplit(TimeSplitter):
    """Validate on successive windows, training each time only on what is known.

    A row trains only if its label ends before the window opens. With distinct
    times and the defaults, this equals scikit-learn's ``TimeSeriesSplit``.

    Parameters
    ----------
    n_splits : int, default 5
        Number of validation windows, counted back from the last time.
    test_size : span, optional
        Length of each window; by default the distinct times over ``n_splits + 1``.
        Months, quarters and years (``"1 month"``, ``DateOffset(months=1)``) give
        whole calendar months, and leave an unfinished last month unused.
    step : span, optional
        Distance from one window to the next; by default ``test_size``. A shorter
        step makes them overlap. In months, it ends each window with a month.
    train_size : span, optional
        Length of a sliding training window. By default the window grows.
    gap : span, default 0
        Left out between training and validation.
    times, horizon, label_end
        As in `PurgedKFold`, which also explains spans.

    Examples
    --------
    >>> days = ["2024-01-01", "2024-01-02", "2024-01-03"] * 2  # Two shops.
    >>> for train, validation in WalkForwardSplit(2, times=days).split(days):
    ...     print(train, validation)
    [0 3] [1 4]
    [0 1 3 4] [2 5]
    """

    def __init__(
        self,
        n_splits: int = 5,
        *,
        test_size: Span | None = None,
        step: Span | None = None,
        train_size: Span | None = None,
        gap: Span = 0,
        times: Any = None,
        horizon: Span | None = None,
        label_end: Any = None,
    ) -> None:
        check_label_settings(horizon, label_end)
        read_span(gap, "gap")
        sizes = {"test_size": test_size, "step": step, "train_size": train_size}
        for name, size in sizes.items():
            if size is not None and not read_span(size, name):
                raise ValueError(f"{name} must be more than 0.")
        self.n_splits = check_count(n_splits, "n_splits", 1)
        self.test_size = test_size
        self.step = step
        self.train_size = train_size
        self.gap = gap
        self.times = times
        self.horizon = horizon
        self.label_end = label_end

    def _splits(self, data: Data) -> Iterator[Split]:
        for train, validation in self._masks(data):
            yield np.flatnonzero(train), np.flatnonzero(validation)

    def _masks(self, data: Data) -> Iterator[tuple[Mask, Mask]]:
        timeline = self.timeline(data)
        gap = timeline.reach(self.gap, "gap")
        for opens, window in windows(
            timeline, self.n_splits, self.test_size, self.step, repr(self)
        ):
            stop, first = timeline.earlier(opens, gap), None
            if self.train_size is not None:
                length = timeline.step(self.train_size, "train_size")
                first = timeline.earlier(stop, length)
            train = timeline.rows_before(stop, first) & (timeline.end < opens)
            yield train, timeline.during(window)

    def _remedy(self) -> str:
        lengthen = " Or lengthen train_size." if self.train_size else ""
        return super()._remedy() + lengthen
