"""Save splits to a file, so that a team validates on the same rows."""

from __future__ import annotations

from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.model_selection import TimeSeriesSplit

from cvlab.core.data import Data
from cvlab.core.files import write_whole
from cvlab.core.matching import is_pandas
from cvlab.core.rows import Positions, Split
from cvlab.splitters.base import Splitter
from cvlab.splitters.fingerprint import columns_of, fingerprint, matches
from cvlab.splitters.split_file import Contents, decode, encode, to_rows, to_runs
from cvlab.splitters.stream import (
    SplitStream,
    check_time_order,
    columns_used,
    is_splitter,
)

MOST_LINES = 20_000_000
RESPECTED_BY = {
    "groups": "GroupKFold",
    "times": "WalkForwardSplit",
    "label_end": "PurgedKFold",
    "coordinates": "SpatialBlockKFold",
}


def save_splits(
    path: str | PathLike[str],
    cv: Any,
    X: Any,
    y: Any = None,
    *,
    groups: Any = None,
    times: Any = None,
    label_end: Any = None,
    coordinates: Any = None,
) -> None:
    """Write the splits of ``cv`` to a CSV file, with a fingerprint of ``X``.

    The file is written whole or not at all. It holds row positions, and none of
    the table's cells.

    Parameters
    ----------
    path : str or path
        The file, which is replaced if it exists.
    cv : splitter or list of splits
        Its splits may overlap, repeat rows or leave rows out.
    X : table
        The rows. `load_splits` needs the same values in the same order.
    y, groups, times, label_end, coordinates : optional
        Whatever the splitter needs. All but ``y`` are refused if it ignores them.

    Examples
    --------
    >>> import tempfile
    >>> from sklearn.model_selection import KFold
    >>> X = [[0.5], [1.5], [2.5], [3.5]]
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_splits(f"{folder}/folds.csv", KFold(2), X)
    ...     Path(folder, "folds.csv").read_text().splitlines()[3:6]
    ['split,side,first,last', '0,train,2,3', '0,validation,0,1']
    """
    data = Data(
        X, y, groups=groups, times=times, label_end=label_end, coordinates=coordinates
    )
    check_time_order(cv, data)
    _refuse_ignored(cv, data)
    stream = SplitStream(cv, data)
    columns = [fingerprint(column) for column in columns_of(data.X)]
    sides: list[Positions] = []
    n_lines = 0
    for done, split in enumerate(stream, start=1):
        sides += map(to_runs, split)
        n_lines += len(sides[-1]) + len(sides[-2])
        if (expected := n_lines * (stream.count or done) // done) > MOST_LINES:
            raise ValueError(
                f"These splits would take about {expected:,} lines, and the limit is "
                f"{MOST_LINES:,}. Save fewer splits, or share the splitter's seed."
            )
    write_whole(Path(path).expanduser(), encode(Contents(data.n_rows, columns, sides)))


def _refuse_ignored(cv: Any, data: Data) -> None:
    """Refuse a column that the splits would seem to respect, and do not."""
    if getattr(cv, "horizon", None) is not None and data.label_end is not None:
        raise ValueError("Give the splitter's horizon or label_end, not both.")
    used = columns_used(cv) if is_splitter(cv) else frozenset()
    if isinstance(cv, TimeSeriesSplit):
        used |= {"times"}
    for name, splitter in RESPECTED_BY.items():
        if getattr(data, name) is not None and name not in used:
            raise ValueError(
                f"{type(cv).__name__} ignores {name}, and so would the saved splits. "
                f"Use a splitter such as {splitter}, or leave {name} out."
            )


def load_splits(path: str | PathLike[str], X: Any) -> SavedSplits:
    """Read the splits that `save_splits` wrote, for the table that they were made on.

    Another table, another row order, a newer format, and a file that was cut off or
    edited are refused.

    Parameters
    ----------
    path : str or path
    X : table
        The table that was passed to `save_splits`, as pandas, polars or an array.
        Its index and the names of its columns play no part.

    Returns
    -------
    splitter
        Pass it as ``cv``, with any columns of these rows, or loop over it.

    Examples
    --------
    >>> import tempfile
    >>> X = [[0.5], [1.5], [2.5], [3.5]]
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_splits(f"{folder}/folds.csv", [([2, 0, 0], [3])], X)
    ...     list(load_splits(f"{folder}/folds.csv", X))
    [(array([2, 0, 0]), array([3]))]
    """
    file, data = Path(path).expanduser(), Data(X)
    n_rows, saved, sides = decode(file.read_bytes(), str(file))
    refusal = f"{file} was made for another table"
    remedy = "Pass the table that went to save_splits, or save new splits for this one."
    shape = data.n_rows, sum(1 for _ in columns_of(data.X))
    if shape != (n_rows, len(saved)):
        raise ValueError(
            f"{refusal}, of shape {n_rows, len(saved)}; X has shape {shape}. {remedy}"
        )
    for column, expected in zip(columns_of(data.X), saved, strict=True):
        if not matches(column, expected):
            raise ValueError(
                f"{refusal}: column {column.name!r} of X has other values, or the "
                f"rows or columns are in another order. {remedy}"
            )
    return SavedSplits(sides, data)


class SavedSplits(Splitter):
    """The splits of a file: a splitter for one table, and a sequence of its splits."""

    def __init__(self, sides: list[Positions], data: Data) -> None:
        self._sides, self._n_rows = sides, data.n_rows
        self._index = data.index if is_pandas(data.X) else None
        self._columns = set(_signatures(data.X))
        self.n_splits = len(sides) // 2

    def __len__(self) -> int:
        return self.n_splits

    def __getitem__(self, number: Any) -> Any:
        if isinstance(number, slice):
            return [self[each] for each in range(self.n_splits)[number]]
        return to_rows(self._sides[2 * number]), to_rows(self._sides[2 * number + 1])

    def __iter__(self) -> Iterator[Split]:
        return map(self.__getitem__, range(self.n_splits))

    def __repr__(self) -> str:
        return f"<{self.n_splits:,} saved splits of {self._n_rows:,} rows>"

    def _splits(self, data: Data) -> Iterator[Split]:
        if data.n_rows != self._n_rows:
            raise ValueError(
                f"The saved splits are of {self._n_rows:,} rows, but X has "
                f"{data.n_rows:,}. Use them on the whole table, and give an inner "
                "search a splitter of its own."
            )
        by_index = is_pandas(data.X) and _is_reordered(data.index, self._index)
        if by_index or _are_reordered(_signatures(data.X), self._columns):
            raise ValueError(
                "The rows of X have been reordered since load_splits. Put them back "
                "in the order that the splits were saved for."
            )
        return iter(self)


def _is_reordered(index: pd.Index, loaded: pd.Index | None) -> bool:
    return loaded is not None and not index.equals(loaded) and set(index) == set(loaded)


def _signatures(X: Any) -> list[tuple[int, int]]:
    """Sum each varying column's hashes: once blind to their order, and once not."""
    found = []
    for column in () if sparse.issparse(X) else columns_of(X):
        values = column.astype(float) if column.dtype.kind in "biuf" else column
        hashes = pd.util.hash_pandas_object(values, index=False).to_numpy()
        if hashes.min() < hashes.max():
            places = np.arange(len(hashes), dtype=np.uint64)
            found.append((int(hashes.sum()), int(hashes @ places)))
    return found


def _are_reordered(
    columns: list[tuple[int, int]], loaded: set[tuple[int, int]]
) -> bool:
    """Whether half or more of the columns that were loaded are in another order."""
    contents = {content for content, _ in loaded}
    moved = [column not in loaded for column in columns if column[0] in contents]
    return any(moved) and 2 * sum(moved) >= len(moved)
