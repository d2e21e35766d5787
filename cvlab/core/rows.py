"""Count, pick and check rows, whatever container they come in."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Mapping, Sized
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import infer_dtype
from scipy import sparse

Positions = NDArray[np.intp]
Split = tuple[Positions, Positions]


def count_rows(data: Any) -> int:
    """Return the number of rows in an array, a frame, a sparse matrix or a list."""
    if shape := getattr(data, "shape", ()):
        return int(shape[0])
    if not isinstance(data, Sized) or isinstance(data, str | Mapping | np.ndarray):
        raise TypeError(
            "Expected rows of data, such as an array or a frame, but got "
            f"{reprlib.repr(data)}."
        )
    return len(data)


def as_rows(X: Any) -> Any:
    """Return ``X`` in a form that `take_rows` can index, copying only if needed."""
    if sparse.issparse(X):
        return X.tocsr()
    if np.ma.isMaskedArray(X):  # NumPy would show what lies under the mask.
        missing: Any = np.nan if X.dtype.kind in "biuf" else None
        return np.where(X.mask, missing, X.data) if X.mask.any() else X.data
    if isinstance(X, list | tuple):
        array = np.asarray(X)
        # NumPy would turn the numbers in a row such as [1.5, "red"] into text.
        return np.asarray(X, dtype=object) if array.dtype.kind == "U" else array
    count_rows(X)
    return X


def take_rows(X: Any, positions: Positions) -> Any:
    """Return the rows of ``X`` at these positions."""
    if isinstance(X, pd.DataFrame | pd.Series | np.ndarray):
        return X.take(positions, axis=0)
    return X[positions]


def as_frame(X: Any) -> pd.DataFrame:
    """Return an array, a list or a polars frame as a pandas frame."""
    if isinstance(X, pd.DataFrame):
        return X
    if hasattr(X, "columns"):
        return pd.DataFrame({name: X[name].to_numpy() for name in X.columns})
    if isinstance(X, pd.Series):
        return X.to_frame()
    array = np.asarray(as_rows(X))
    flat = array.reshape(len(array), math.prod(array.shape[1:]))
    return pd.DataFrame(flat, copy=False).infer_objects()


def row_codes(*tables: Any) -> list[NDArray[Any]]:
    """Return a code for each row of each table, the same for rows that are equal."""
    frames = [
        frame.set_axis(range(frame.shape[1]), axis=1) for frame in map(as_frame, tables)
    ]
    codes = pd.util.hash_pandas_object(pd.concat(frames), index=False, categorize=False)
    return np.split(codes.to_numpy(), np.cumsum(list(map(len, frames)))[:-1])


def check_length(values: Any, n_rows: int, name: str) -> None:
    """Refuse ``values`` unless it has one entry for each row."""
    if count_rows(values) != n_rows:
        raise ValueError(
            f"{name} has {count_rows(values):,} entries but X has {n_rows:,} rows. "
            "Give one for each row."
        )


def refuse_rows(bad: NDArray[np.bool_], problem: str, remedy: str) -> None:
    """Raise if any row is bad, and name the first few."""
    if bad.any():
        rows = np.flatnonzero(bad)
        shown = ", ".join(map(str, rows[:5]))
        more = f" and {len(rows) - 5:,} more" if len(rows) > 5 else ""
        noun = "row" if len(rows) == 1 else "rows"
        raise ValueError(f"{problem} in {noun} {shown}{more}. {remedy}")


def one_per_row(values: Any, n_rows: int, name: str) -> NDArray[Any]:
    """Return a target or group labels as a flat array, with none missing."""
    if values is None or isinstance(values, str):
        raise ValueError(f"{name} must hold one value for each row; got {values!r}.")
    array = np.asarray(as_rows(values))
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise ValueError(f"{name} must be one column, but has shape {array.shape}.")
    check_length(array, n_rows, name)
    if array.dtype.kind in "biuf" and np.isfinite(array).all():
        return array
    if array.dtype == object and infer_dtype(array, skipna=False) == "string":
        return array
    refuse_rows(pd.isna(array), f"{name} is missing", "Fill or drop those rows.")
    if array.dtype == object:
        array = pd.Series(array, dtype=object).infer_objects().to_numpy()
    if array.dtype.kind == "f":
        refuse_rows(np.isinf(array), f"{name} is infinite", "Mend or drop those rows.")
    return array


def label_codes(values: Any, n_rows: int, name: str) -> Positions:
    """Return a code for each label: 0, 1, ... in sorted order."""
    return pd.factorize(one_per_row(values, n_rows, name), sort=True)[0]


def value_codes(column: pd.Series, *, sort: bool = False) -> Positions:
    """Return a code for each value of a feature: 0, 1, ..., and -1 if it is missing."""
    try:
        return pd.factorize(column, sort=sort)[0]
    except TypeError as error:
        raise ValueError(
            f"The cells of column {column.name!r} cannot be compared ({error}). Give "
            "it one number, date or piece of text in each row, or drop it."
        ) from error
