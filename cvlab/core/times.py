"""Read times in the forms that people give them."""

from __future__ import annotations

import datetime
import zoneinfo
from typing import Any

import numpy as np
import pandas as pd

from cvlab.core.digit_dates import refuse_unsortable
from cvlab.core.rows import as_frame, refuse_rows

ISO_DAY = r"\s*\d{4}-\d\d-\d\d([ T]|$)"
ISO_OFFSET = r"\s*(?:Z|[+-]\d\d:?\d*)$"
DATE_KINDS = {"datetime64", "datetime", "date", "period"}


def find_times(X: Any) -> pd.Index | None:
    """Return the datetime index of ``X``, or its one datetime level, if it has one.

    An ``X`` that is nothing but dates gives those.
    """
    kind = getattr(getattr(X, "dtype", None), "kind", None)
    own = pd.Index(X) if kind == "M" and X.ndim == 1 else None
    if not isinstance(X, pd.DataFrame | pd.Series):
        return own
    levels = [X.index.get_level_values(i) for i in range(X.index.nlevels)]
    dated = [level for level in levels if _holds_dates(level)]
    if len(dated) > 1:
        names = [level.name for level in dated]
        raise ValueError(f"X has several datetime levels, {names}. Name one in times=.")
    return dated[0] if dated else own


def date_columns(X: Any) -> list[Any]:
    """Return the names of the columns of ``X`` that hold dates."""
    if not hasattr(X, "columns"):
        return []
    return [name for name, values in as_frame(X).items() if _holds_dates(values)]


def _holds_dates(values: Any) -> bool:
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.dtype.categories
    if values.dtype.kind != "O":
        return bool(values.dtype.kind == "M")
    kind = pd.api.types.infer_dtype(values)
    if kind == "string":
        text = pd.Series(values)
        # The first rows rule out most columns of text.
        if not text.head(20).dropna().str.match(ISO_DAY).all():
            return False
        return bool(text.count() and text.dropna().str.match(ISO_DAY).all())
    return kind in DATE_KINDS


def read_times(values: Any, name: str) -> pd.Index:
    """Return a column of times as all numbers, or all dates."""
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    # A polars column keeps its zone in its type, and gives NumPy the times in UTC.
    zone = getattr(getattr(values, "dtype", None), "time_zone", None)
    if not isinstance(values, pd.Series | pd.Index | pd.Categorical | list):
        values = np.asarray(values)
    if getattr(values, "ndim", 1) != 1:
        if values.shape[1:] != (1,):
            raise ValueError(f"{name} must be one column; its shape is {values.shape}.")
        values = values[:, 0]
    if not len(values):
        raise ValueError(f"{name} has no rows.")
    times = pd.Index(values, copy=False)
    if zone:
        times = times.tz_localize("UTC").tz_convert(zone)
    refuse_rows(times.isna(), f"{name} is missing", "Every row needs a time.")
    if isinstance(times, pd.CategoricalIndex):
        if times.ordered and not times.categories.is_monotonic_increasing:
            raise ValueError(
                f"{name} has categories in an order of their own, which is not that of "
                "their values. Pass its .cat.codes, or real dates."
            )
        times = times.categories.take(times.codes)
    times = times.infer_objects(copy=False)
    if times.dtype.kind in "iuf":
        numbers = np.asarray(times, dtype=float if times.dtype.kind == "f" else "i8")
        refuse_rows(np.isinf(numbers), f"{name} is infinite", "Every row needs a time.")
        refuse_unsortable(numbers, name)
        return pd.Index(numbers, copy=False)
    if isinstance(times, pd.PeriodIndex):
        return times.to_timestamp()
    if times.dtype.kind == "m":
        return pd.TimedeltaIndex(times) + pd.Timestamp(0)
    if times.dtype.kind == "M":
        return pd.DatetimeIndex(times)
    return _parse_dates(times, name)


def _parse_dates(times: pd.Index, name: str) -> pd.DatetimeIndex:
    codes, distinct = times.factorize()
    text = distinct.astype(str).str.strip()
    zoned = np.asarray(text.str.contains(r":\d\d.*" + ISO_OFFSET))
    dates = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=zoned.any())
    unread = dates.isna() | ~text.str.match(r"\d{4}")
    for bad, problem in (unread, "is no ISO date"), (zoned != zoned[0], "mixes zones"):
        if bad.any():
            row = int(bad[codes].argmax())
            raise ValueError(
                f"{name} {problem} in row {row}: {times[row]!r}. Write dates like "
                "2024-01-31, or read them with cvlab.read_table or pandas.to_datetime."
            )
    if zoned.any():
        local = text.str.replace(ISO_OFFSET, "", regex=True)
        dates = in_own_zone(dates, pd.to_datetime(local, format="ISO8601"))
    return dates.take(codes)


def in_own_zone(dates: pd.DatetimeIndex, local: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """Move dates to a zone whose clocks showed ``local``, so that days stay whole.

    Dates from several places share no such zone, and stay as they are.
    """
    offsets = local - dates.tz_convert(None)
    firsts = np.flatnonzero(~offsets.duplicated())
    if len(firsts) == 1:
        return dates.tz_convert(datetime.timezone(offsets[0].to_pytimedelta()))
    for zone in map(zoneinfo.ZoneInfo, sorted(zoneinfo.available_timezones())):
        if all(  # A few dates rule out most zones.
            (dates[rows].tz_convert(zone).tz_localize(None) == local[rows]).all()
            for rows in (firsts, slice(None))
        ):
            return dates.tz_convert(zone)
    return dates
