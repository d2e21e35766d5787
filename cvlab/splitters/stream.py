"""Read any splitter, or list of splits, as one checked stream of splits."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sized
from typing import Any

import numpy as np
import pandas as pd
from sklearn import model_selection
from sklearn.utils.metadata_routing import get_routing_for_object

from cvlab.core.checks import MAX_SPLITS, refuse_huge_job
from cvlab.core.data import ROW_ORDER, Data
from cvlab.core.marks import is_polars
from cvlab.core.matching import refuse_labels_as_positions
from cvlab.core.rows import Positions, Split, check_length
from cvlab.core.seeds import Seed, seeded
from cvlab.splitters.base import Splitter
from cvlab.splitters.timeline import TimeSplitter

SCIKIT_LEARN_SPLITTERS = frozenset(
    kind
    for kind in vars(model_selection).values()
    if isinstance(kind, type) and hasattr(kind, "split")
)
NEED_A_TARGET = (
    model_selection.StratifiedKFold,
    model_selection.RepeatedStratifiedKFold,
    model_selection.StratifiedShuffleSplit,
    model_selection.StratifiedGroupKFold,
)
ROUTED = "groups", "times", "label_end", "coordinates"
FEW_ROWS = 9


class SplitStream:
    """The splits of ``cv`` on one data set, made one at a time.

    ``count`` is their number, or None if ``cv`` cannot tell in advance. ``data``
    also holds the times or coordinates that the splitter was given.
    """

    def __init__(self, cv: Any, data: Data, seed: Seed = None) -> None:
        self.cv, self.data, self.n_rows = cv, data, data.n_rows
        self.count: int | None = None
        # Positions from these classes need no second look.
        self.trusted = type(cv) in SCIKIT_LEARN_SPLITTERS or splits_data(cv)
        if isinstance(cv, model_selection.PredefinedSplit):
            check_length(cv.test_fold, self.n_rows, "test_fold")
        if data.y is None and isinstance(cv, NEED_A_TARGET):
            name = type(cv).__name__
            raise ValueError(f"{name} spreads the target over the splits. Pass y.")
        self._pairs: Iterable[Any]
        if splits_data(cv):
            self.data, self.count = cv.complete(data), cv.n_splits
            self._pairs = seeded(cv, seed).splits_of(self.data)
        elif is_splitter(cv):
            used = columns_used(cv)
            arguments = data.X, data.y, data.groups if "groups" in used else None
            if hasattr(cv, "get_n_splits"):
                self.count = int(cv.get_n_splits(*arguments))
            known = {name: getattr(data, name) for name in used - {"groups"}}
            routed = {name: known[name] for name in known if known[name] is not None}
            self._pairs = seeded(cv, seed).split(*arguments, **routed)
        elif isinstance(cv, Iterable) and not isinstance(cv, str):
            self.count = len(cv) if isinstance(cv, Sized) else None
            self._pairs = cv
        else:
            raise TypeError(
                "cv must be a splitter, such as KFold(5), or a list of (train, "
                f"validation) positions; got {cv!r}."
            )
        refuse_huge_job(self.count or 0, cv if is_splitter(cv) else "cv")

    def __iter__(self) -> Iterator[Split]:
        number = -1
        for number, pair in enumerate(self._pairs):
            if number == MAX_SPLITS:
                refuse_huge_job(number + 1, "cv", at_least=True)
            try:
                train, validation = pair
            except (TypeError, ValueError):
                raise ValueError(
                    f"Split {number} is no (train, validation) pair. For a single "
                    "split, pass [(train, validation)]."
                ) from None
            if not (self.trusted and len(train) and len(validation)):
                train = self._positions(train, "training", number)
                validation = self._positions(validation, "validation", number)
                refuse_labels_as_positions((train, validation), self.data.index, number)
            yield train, validation
        if number < 0:
            raise ValueError(
                "cv gave no splits. A generator such as cv.split(X) can be used only "
                "once: pass the splitter itself, or a list of its splits."
            )

    def _positions(self, side: Any, name: str, number: int) -> Positions:
        rows = np.asarray(side)
        if rows.dtype == bool and (isinstance(side, pd.Series) or is_polars(side)):
            rows = np.asarray(self.data.column(side, f"{name}_mask"))
        if type(side) is pd.Index and self._may_be_labels(side):
            raise ValueError(
                f"The {name} rows of split {number} are an Index, and splits hold "
                "positions, not index labels. For labels, pass "
                "X.index.get_indexer(labels); for positions, .to_numpy()."
            )
        if rows.dtype == bool and rows.shape == (self.n_rows,):
            rows = np.flatnonzero(rows)
        if rows.size == 0:
            raise ValueError(f"Split {number} has no {name} rows.")
        if rows.ndim != 1 or rows.dtype.kind not in "iu":
            raise ValueError(f"The {name} rows of split {number} are no positions.")
        # A bootstrap of a few rows may draw only the first two.
        if len(rows) == self.n_rows > FEW_ROWS and 0 <= rows.min() <= rows.max() <= 1:
            raise ValueError(
                f"The {name} rows of split {number} are all 0 or 1, and would be read "
                "as positions. For a mask, pass .astype(bool)."
            )
        if rows.min() < 0 or rows.max() >= self.n_rows:
            raise ValueError(
                f"The {name} rows of split {number} run from {rows.min()} to "
                f"{rows.max()}, but X has positions 0 to {self.n_rows - 1}. Splits "
                "hold positions, not index labels."
            )
        return rows.astype(np.intp, copy=False)

    def _may_be_labels(self, side: pd.Index) -> bool:
        """Whether these are labels of ``X`` that would, as positions, be other rows."""
        named = np.flatnonzero(self.data.index.isin(side))
        return side.isin(self.data.index).all() and not np.isin(named, side).all()


def is_splitter(cv: Any) -> bool:
    """Tell a splitter from a list of splits."""
    return hasattr(cv, "split") and not isinstance(cv, str | bytes | type)


def splits_data(cv: Any) -> bool:
    """Whether a splitter is one of ours whose ``split`` no subclass has replaced."""
    return getattr(type(cv), "split", None) in (Splitter.split, TimeSplitter.split)


def check_time_order(cv: Any, data: Data) -> None:
    """Refuse a splitter whose idea of time contradicts the times of the rows."""
    own = getattr(cv, "times", None) if isinstance(cv, TimeSplitter) else None
    by_rows = isinstance(own, str) and own == ROW_ORDER
    if by_rows or isinstance(cv, model_selection.TimeSeriesSplit):
        if data.clock is not None and not data.clock.is_monotonic_increasing:
            raise ValueError(
                f"{cv!r} takes row order for time, but these rows are not in time "
                "order, so it would train on the future. Sort them, or use "
                "WalkForwardSplit with their times."
            )
    elif own is not None and data.times is not None:
        theirs = data.knowing(times=own).times
        ranks = [pd.factorize(times, sort=True)[0] for times in (theirs, data.times)]
        if not theirs.take(np.lexsort(ranks)).is_monotonic_increasing:
            raise ValueError(
                f"{cv!r} has times of its own, which put the rows in another order "
                "than times= does. Give the times once."
            )


def columns_used(cv: Any) -> frozenset[str]:
    """Name the columns that a splitter asks for through metadata routing."""
    if type(cv) in SCIKIT_LEARN_SPLITTERS:
        # Only those that use groups can be told how to request them.
        return frozenset(["groups"] if hasattr(cv, "set_split_request") else [])
    used = frozenset(get_routing_for_object(cv).consumes("split", ROUTED))
    # A reader's own splitter may well use groups without declaring it.
    return used if isinstance(cv, Splitter) else used | {"groups"}
