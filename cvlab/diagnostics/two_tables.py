"""Read a training table and a test table as one, the first above the second."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from cvlab.core.data import ROW_ORDER, Data
from cvlab.core.rows import as_frame
from cvlab.core.times import in_own_zone
from cvlab.diagnostics.spelling import refuse_respelled_groups
from cvlab.splitters.globe import north_first
from cvlab.splitters.spans import Span, read_span


def read_both(X_train: Any, X_test: Any, **known: Any) -> tuple[Data, Data]:
    """Read two tables. Each column is a name in both, or a pair: train's, test's."""
    pairs = {name: _pair(values, name) for name, values in known.items()}
    train = Data(X_train, **{name: pair[0] for name, pair in pairs.items()})
    test = train.like(X_test, **{name: pair[1] for name, pair in pairs.items()})
    widths = [int(np.prod(np.shape(data.X)[1:])) for data in (train, test)]
    if widths[0] != widths[1]:
        raise ValueError(
            f"X_train has {widths[0]:,} columns but X_test has {widths[1]:,}. Give "
            "both the same ones."
        )
    if isinstance(known.get("times"), str) and known["times"] == ROW_ORDER:
        test.times = test.times + train.n_rows
    if (train.clock is None) != (test.clock is None):
        raise ValueError(
            "Only one of the two tables has dates in its index. Pass times=, or give "
            "both the same kind of index."
        )
    if train.groups is not None:
        refuse_respelled_groups(train.groups, test.groups)
    return train, test


def refuse_steps_over_a_gap(train: Data, test: Data, horizon: Span | None) -> None:
    """Refuse a horizon in steps where the times between the tables are missing."""
    step = read_span(horizon or 0, "horizon")
    if not step or not isinstance(step, int | float) or train.clock is None:
        return
    each = [
        data.clock.unique().sort_values()
        for data in (train, test)
        if data.clock is not None
    ]
    widest = [(times[1:] - times[:-1]).max() for times in each if len(times) > 1]
    if widest and each[1][0] - each[0][-1] > max(widest):
        raise ValueError(
            f"horizon={horizon!r} counts times, but those between the two tables are "
            "in neither. Give a length, such as '5D' or '5 units'."
        )


def without_target(X_train: Any, X_test: Any, y: Any) -> tuple[Any, Any, Any]:
    """Take a named target out of two tables. The test table need not have one."""
    if isinstance(y, str):
        has_target = y in getattr(X_test, "columns", ())
        pair = Data(X_train).column(y, "y"), X_test[y] if has_target else None
        X_train = X_train[[name for name in X_train.columns if name != y]]
        y = pair
    lacks_one = isinstance(y, tuple | list) and len(y) == 2 and y[1] is None
    return X_train, X_test, None if lacks_one else y


def stacked(train: Data, test: Data) -> Data:
    """Join two tables and all that is known of both."""
    if sparse.issparse(train.X) or sparse.issparse(test.X):
        X = sparse.vstack([sparse.csr_array(data.X) for data in (train, test)])
    else:
        X = stack_frames(as_frame(train.X), as_frame(test.X))
    known = {}
    for name in "y", "groups", "times", "label_end", "coordinates":
        field = "clock" if name == "times" else name
        if getattr(train, field) is not None:
            old, new = (pd.DataFrame(getattr(data, field)) for data in (train, test))
            if name == "coordinates" and _are_swapped(old, new):
                new = new.iloc[:, ::-1]
            known[name] = stack_frames(old, new, name)
    return Data(X, **known)


def _are_swapped(old: pd.DataFrame, new: pd.DataFrame) -> bool:
    orders = {north_first(old), north_first(new)}
    return orders == {True, False} or list(old) == list(new)[::-1]


def stack_frames(old: pd.DataFrame, new: pd.DataFrame, name: str = "") -> pd.DataFrame:
    """Join two frames column by column, so that equal values stay equal."""
    columns = [
        _stack(above, below, name or f"Column {label!r}")
        for (label, above), (_, below) in zip(old.items(), new.items(), strict=True)
    ]
    frame = pd.DataFrame(dict(enumerate(columns)), range(len(old) + len(new)))
    return frame.set_axis(old.columns, axis=1)


def _pair(values: Any, name: str) -> tuple[Any, Any]:
    is_two = isinstance(values, tuple | list) and len(values) == 2
    if is_two and all(np.ndim(part) for part in values):
        return tuple(values)
    names_two = is_two and name == "coordinates" and isinstance(values[0], str)
    if values is None or names_two or isinstance(values, str):
        return values, values
    raise ValueError(
        f"With two tables, {name} must be a pair, ({name}_train, {name}_test), or "
        "the name of a column."
    )


def _stack(old: pd.Series, new: pd.Series, name: str) -> pd.Series:
    if old.dtype == new.dtype and old.dtype != object:
        return pd.concat([old, new], ignore_index=True)
    parts = [_plain_values(old), _plain_values(new)]
    kinds = [_kind(part.dropna().infer_objects()) for part in parts if part.count()]
    if len(set(kinds)) > 1:
        raise ValueError(
            f"{name} holds {kinds[0]} in X_train but {kinds[1]} in X_test. Convert "
            "one of them."
        )
    if kinds == ["dates with a zone"] * 2:
        local = pd.concat([part.dt.tz_localize(None) for part in parts])
        dates = pd.concat([part.dt.tz_convert(parts[0].dt.tz) for part in parts])
        if dates.hasnans:
            return dates.reset_index(drop=True)
        return pd.Series(in_own_zone(pd.DatetimeIndex(dates), pd.DatetimeIndex(local)))
    if {part.dtype.name for part in parts} == {"float32", "float64"}:
        parts = [part.astype("float32") for part in parts]  # 0.1 differs between them.
    return pd.concat(parts, ignore_index=True)


def _plain_values(column: pd.Series) -> pd.Series:
    """Undo categorical, nullable and Arrow types, which the tables may not share."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iufMm":
        return column
    values = column.astype(object)
    is_days = pd.api.types.infer_dtype(values.dropna()) == "date"
    return pd.to_datetime(values) if is_days else values.infer_objects()


def _kind(values: pd.Series) -> str:
    if values.dtype.kind == "M":
        return "dates" if values.dt.tz is None else "dates with a zone"
    if values.dtype.kind == "m":
        return "durations"
    is_decimal = pd.api.types.infer_dtype(values) == "decimal"
    return "numbers" if is_decimal or values.dtype.kind in "biuf" else "text"
