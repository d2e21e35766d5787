"""One way to read the rows, for every public function."""

from __future__ import annotations

import copy
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import infer_dtype

from cvlab.core.marks import refuse_other_coding, refuse_unsorted, was_sorted
from cvlab.core.matching import (
    is_pandas,
    match_rows,
    named_column,
    refuse_several_columns,
)
from cvlab.core.results import source_of
from cvlab.core.rows import (
    Positions,
    as_frame,
    as_rows,
    count_rows,
    one_per_row,
    refuse_rows,
    take_rows,
)
from cvlab.core.times import find_times, read_times

ROW_ORDER = "row order"
COLUMNS = "y", "groups", "times", "label_end", "coordinates", "weights"


class Data:
    """``X`` and all that is known of its rows, checked and put in the order of ``X``.

    Each column but ``y`` may be given as the name of a column or index level of
    ``X``. ``part`` ends their names in messages, as in ``y_test``.

    Attributes
    ----------
    y : ndarray or None
        One label for each row, or several. `target` insists on one.
    y_dtype : dtype or None
        The type that ``y`` came in, which may give its classes an order.
    groups, weights : ndarray or None
    times, label_end : Index or None
        All numbers or all dates, as given. `clock` also looks in the index of ``X``.
    coordinates : DataFrame or None
        Two columns of floats, under the names that they came with.
    all_times : array or None
        The times of the whole table, of which these rows may be a part.
    horizon : span or None
        How long each label lasts, for a splitter that has no horizon of its own.
    """

    y: Any = None
    groups: Any = None
    times: Any = None
    label_end: Any = None
    coordinates: Any = None
    weights: Any = None
    all_times: Any = None
    horizon: Any = None

    def __init__(self, X: Any, y: Any = None, *, part: str = "", **known: Any) -> None:
        self.X, self.part, self.source = as_rows(X), part, source_of(X, y)
        self.n_rows = count_rows(self.X)
        if not self.n_rows:
            raise ValueError(f"X{part} has no rows.")
        self._indexes = [X.index] if is_pandas(X) else []
        self._is_sorted = was_sorted(X) or was_sorted(y)
        self._y_form = (y.name, y.index) if isinstance(y, pd.Series) else None
        self.y_dtype: Any = getattr(y, "dtype", None)
        self._read({"y": y} | known, inner=False)

    def knowing(self, *, inner: bool = False, **known: Any) -> Data:
        """Return a copy with further columns, which replace any that it has.

        With ``inner``, the rows may be the first ones of the columns' table, as in a
        nested search. They may also be any of its rows, numbered anew. So that is
        allowed only for times in order, which keep the rows in order either way.
        """
        if all(values is None for values in known.values()):
            return self
        data = self._copy()
        data._read(known, inner)
        return data

    def without(self, name: str) -> Data:
        """Return a copy that lacks one column."""
        data = self._copy()
        setattr(data, name, None)
        return data

    def with_horizon(self, horizon: Any) -> Data:
        """Return a copy whose labels last this long, unless that is None."""
        if horizon is None:
            return self
        data = self._copy()
        data.horizon = horizon
        return data

    def with_features(self, X: Any) -> Data:
        """Return a copy that has other features for the same rows."""
        data = self._copy()
        data.X = X
        return data

    def take(self, rows: Positions) -> Data:
        """Return a copy of the rows at these positions."""
        data = self._copy()
        data.X, data.n_rows = take_rows(self.X, rows), len(rows)
        data._indexes = [index.take(rows) for index in self._indexes]
        for name in COLUMNS:
            if (values := getattr(self, name)) is not None:
                setattr(data, name, values.take(rows, axis=0))
        return data

    def column(self, values: Any, name: str, inner: bool = False) -> Any:
        """Return anything that has an entry for each row, in the order of the rows."""
        if isinstance(values, str):
            return named_column(values, self.X, name)
        if isinstance(values, list | tuple) and len(values) != self.n_rows:
            refuse_several_columns(values, self.X, name)
        refuse_unsorted(values, name, self.X, self._is_sorted)
        matched = match_rows(values, name, self.n_rows, self._indexes, inner)
        if is_pandas(matched) and not any(map(matched.index.equals, self._indexes)):
            self._indexes = [*self._indexes, matched.index]
        return matched

    @property
    def index(self) -> pd.Index:
        """The index of ``X``, or the rows' positions."""
        return self.X.index if is_pandas(self.X) else pd.RangeIndex(self.n_rows)

    @property
    def target(self) -> NDArray[Any]:
        """``y``, which must be there, and be one column."""
        if self.y is None or self.y.ndim != 1:
            return one_per_row(self.y, self.n_rows, f"y{self.part}")
        return self.y

    def target_for_fit(self, rows: Positions) -> Any:
        """Copy some of ``y``. A Series stays one, as a model may align it to ``X``."""
        if self._y_form is None:
            return self.y[rows]
        index, name = self.y_index.take(rows), self._y_form[0]
        return pd.Series(self.y[rows], index, name=name, copy=False)

    @property
    def y_index(self) -> Any:
        """The index of ``y``, in the order of the rows; None if it is no Series."""
        if self._y_form is None:
            return None
        return self.X.index if is_pandas(self.X) else self._y_form[1]

    @cached_property
    def clock(self) -> pd.Index | None:
        """The times as given, or else the dates in the index of ``X``, if any."""
        if self.times is None and (dates := find_times(self.X)) is not None:
            return read_times(dates, "times")
        return self.times

    def _copy(self) -> Data:
        data = copy.copy(self)
        vars(data).pop("clock", None)
        return data

    def _read(self, known: dict[str, Any], inner: bool) -> None:
        for field, values in known.items():
            if values is not None:
                reader = getattr(self, f"_read_{field}")
                setattr(self, field, reader(values, field + self.part, inner))

    def _read_y(self, values: Any, name: str, inner: bool) -> NDArray[Any]:
        if not isinstance(values, str):
            values = as_rows(self.column(values, name, inner))
        if len(getattr(values, "shape", ())) == 2 and values.shape[1] > 1:
            columns = (column for _, column in as_frame(values).items())
            return np.column_stack([one_per_row(c, self.n_rows, name) for c in columns])
        return one_per_row(values, self.n_rows, name)

    def _read_groups(self, values: Any, name: str, inner: bool) -> NDArray[Any]:
        labels = one_per_row(self.column(values, name, inner), self.n_rows, name)
        if labels.dtype.kind in "OU":
            _refuse_two_spellings(labels, name)
        return labels

    def _read_weights(self, values: Any, name: str, inner: bool) -> NDArray[Any]:
        weights = one_per_row(self.column(values, name, inner), self.n_rows, name)
        if weights.dtype.kind not in "biuf":
            raise ValueError(f"{name} must be numbers; got {weights.item(0)!r}.")
        refuse_rows(weights < 0, f"{name} is negative", "Mend or drop those rows.")
        if not weights.any():
            raise ValueError(f"{name} is 0 in every row.")
        return weights.astype(float)

    def _read_times(self, values: Any, name: str, inner: bool) -> pd.Index:
        if isinstance(values, str) and values == ROW_ORDER:
            self.all_times = pd.RangeIndex(self.n_rows)
            return self.all_times
        is_part = is_pandas(values) and len(values) > self.n_rows
        if inner and is_part:
            inner = pd.Index(np.ravel(values.dropna())).is_monotonic_increasing
        times = self._read_label_end(values, name, inner)
        self.all_times = np.ravel(values.dropna()) if is_part else times
        return times

    def _read_label_end(self, values: Any, name: str, inner: bool) -> pd.Index:
        return read_times(self.column(values, name, inner), name)

    def _read_coordinates(self, values: Any, name: str, inner: bool) -> pd.DataFrame:
        is_listed = isinstance(values, list | tuple) and values
        if is_listed and all(isinstance(each, str | pd.Series) for each in values):
            columns = [np.asarray(self.column(each, name)) for each in values]
            names = [getattr(each, "name", each) for each in values]
            table = pd.DataFrame(dict(enumerate(columns))).set_axis(names, axis=1)
        else:
            table = as_frame(self.column(values, name))
        if table.shape[1] != 2:
            raise ValueError(f"{name} needs 2 columns, but has {table.shape[1]}.")
        numbers = table.apply(pd.to_numeric, errors="coerce")
        points = numbers.to_numpy(dtype=float, na_value=np.nan)
        refuse_rows(
            ~np.isfinite(points).all(axis=1),
            f"{name} is missing or no number",
            "Mend or drop those rows.",
        )
        return pd.DataFrame(points, columns=table.columns, copy=False)

    def like(self, X: Any, y: Any = None, part: str = "_test", **known: Any) -> Data:
        """Read a test table, and put its columns in the order of those of ``X``."""
        refuse_other_coding(self.X, X, f"X{part}")
        X = X.copy(deep=False) if is_pandas(X) else X
        test = Data(X, y, part=part, **known)
        ours, theirs = (list(getattr(d.X, "columns", ())) for d in (self, test))
        if ours and theirs and ours != theirs:
            if lacking := [name for name in ours if name not in theirs]:
                raise ValueError(
                    f"X{part} lacks the columns {lacking[:10]}. Columns are matched by "
                    "name, so give both tables the same ones."
                )
            test.X = test.X[ours]
        return test


def _refuse_two_spellings(labels: NDArray[Any], name: str) -> None:
    """Refuse 7 beside "7" or "7 ", which would count as two groups."""
    distinct = pd.Series(pd.unique(labels), dtype=object)
    if infer_dtype(distinct).startswith("mixed-int"):
        raise ValueError(
            f"{name} mixes numbers and text. Convert it with .astype(str)."
        )
    bare = distinct.astype(str).str.strip()
    if (twice := bare.duplicated()).any():
        first, second = distinct[bare == bare[twice].iloc[0]].iloc[:2]
        raise ValueError(
            f"{name} has both {first!r} and {second!r}, which would count as two. If "
            "they are one, clean it with .str.strip()."
        )
