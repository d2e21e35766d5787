"""Let a splitter inside a model see the groups and times of the rows that it gets."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import TimeSeriesSplit
from sklearn.utils.metadata_routing import MetadataRequest

from cvlab.core.data import Data
from cvlab.core.rows import Positions, Split, count_rows
from cvlab.core.seeds import Seed, seeded
from cvlab.splitters.base import Splitter
from cvlab.splitters.stream import (
    SplitStream,
    check_time_order,
    columns_used,
    splits_data,
)
from cvlab.splitters.timeline import TimeSplitter

ROWS = "table_rows"


def known_to(cv: Any, data: Data) -> Data | None:
    """Return what a splitter needs to know of the whole table, or None if nothing."""
    check_time_order(cv, data)
    used = columns_used(cv) | ({"times"} if isinstance(cv, TimeSeriesSplit) else set())
    if isinstance(cv, Splitter):
        data = cv.complete(data)
    if "times" in used and data.times is None:
        data = data.knowing(times=data.clock)
    return data if any(getattr(data, name) is not None for name in used) else None


def splits_of_rows(cv: Any, rows: Data, seed: Seed = None) -> Iterator[Split]:
    """Split some of the rows of a table that `known_to` has returned."""
    if splits_data(cv):
        return seeded(cv, seed).splits_of(rows)
    check_time_order(cv, rows)  # An outer splitter may have shuffled them.
    return iter(SplitStream(cv, rows, seed))


def lacks_horizon(cv: Any, known: Data) -> bool:
    """Whether a splitter would purge, if anything said how long the labels last."""
    if not isinstance(cv, TimeSplitter) or known.times is None:
        return False
    return all(each is None for each in (cv.horizon, known.horizon, known.label_end))


class GaplessStream(SplitStream):
    """Listed splits, which must not be purged, since ``inner`` splitters are not."""

    def __init__(
        self, cv: Any, data: Data, seed: Seed, inner: list[tuple[Any, Data]]
    ) -> None:
        super().__init__(cv, data, seed)
        self.ranks = [
            (each, pd.factorize(known.times, sort=True)[0]) for each, known in inner
        ]

    def __iter__(self) -> Iterator[Split]:
        for number, (train, validation) in enumerate(super().__iter__()):
            for inner, ranks in self.ranks:
                trained, opens = ranks[train], ranks[validation].min()
                if trained.min() < opens and opens - 1 not in trained:
                    raise ValueError(
                        f"Split {number} leaves a gap in time before its validation "
                        f"rows, but listed splits cannot tell {inner!r} how long the "
                        "labels last. Give it their horizon=, or horizon=0 if they do "
                        "not look ahead."
                    )
            yield train, validation


class InnerSplitter:
    """Stands in for a splitter while a model is fitted on some rows of a table.

    A search drops the index, or hands on only a part of its rows. So the rows'
    positions in the table are kept here, and also travel by metadata routing.
    """

    def __init__(self, cv: Any, known: Data, rows: Positions) -> None:
        self.cv, self.known, self.rows = cv, known, rows

    def split(
        self, X: Any, y: Any = None, groups: Any = None, table_rows: Any = None
    ) -> Iterator[Split]:
        """Yield the splits of the rows in ``X``."""
        data = self._data(X, y, table_rows)
        try:
            yield from splits_of_rows(self.cv, data)
        except ValueError as error:
            if data.groups is None:
                raise
            raise ValueError(
                f"{self.cv!r}, inside the model: {error} To give it other groups than "
                "cv has, pass params={'groups': ...}."
            ) from error

    def get_n_splits(
        self, X: Any = None, y: Any = None, groups: Any = None, table_rows: Any = None
    ) -> int:
        """Return the number of splits."""
        data = self._data(X, y, table_rows)
        return int(self.cv.get_n_splits(data.X, data.y, data.groups))

    def get_metadata_routing(self) -> MetadataRequest:
        """Ask for the rows' positions in the table."""
        request = MetadataRequest(owner=type(self).__name__)
        request.split.add_request(param=ROWS, alias=True)
        return request

    def _data(self, X: Any, y: Any, routed: Any) -> Data:
        data = self.known.take(self.rows if routed is None else np.asarray(routed))
        is_other = X is not None and count_rows(X) != data.n_rows
        if is_other or (routed is None and not _in_step(data.y, y)):
            raise ValueError(
                f"{self.cv!r} was not handed the training rows as they stand, so their "
                "groups and times are lost. Move it out of the part of the model that "
                "resamples the rows."
            )
        data.X = data.X if X is None else X
        data.y = data.y if y is None else np.asarray(y)
        return data

    def __deepcopy__(self, memo: Any) -> InnerSplitter:
        return self  # A search copies its settings for every candidate.

    def __repr__(self) -> str:
        return repr(self.cv)


def _in_step(known: Any, given: Any) -> bool:
    """Whether a target is the known one, perhaps encoded or rescaled."""
    if given is None or np.ndim(given) != 1:
        return True
    ranks = pd.factorize(np.asarray(given), sort=True)[0]
    steps = np.diff(ranks[np.argsort(known, kind="stable")])
    return bool((steps >= 0).all() or (steps <= 0).all())
