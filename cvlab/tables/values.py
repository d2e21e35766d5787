"""Read a frame's column as numbers, dates or labels, however it is held."""

from __future__ import annotations

import calendar
import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import infer_dtype, is_numeric_dtype

from cvlab.core.rows import Positions, refuse_rows, value_codes
from cvlab.core.times import DATE_KINDS, read_times

from .cells import BadCell, Cells
from .columns import cells_of, read_column, usual_form
from .dates import read_clocks
from .grid import all_match, matches
from .numbers import Numbers
from .rules import Rules

NUMBER_KINDS = {"integer", "floating", "mixed-integer-float", "decimal"}
PART_NAMES = {
    "year": "year|yr|yyyy",
    "quarter": "quarter|qtr",
    "month": "month|mon|mnth|mo",
    "day": "day|dd|dayofmonth",
    "hour": "hour|hr",
    "minute": "minute|min",
    "second": "second|sec",
}
LARGEST = {"month": 12, "day": 31, "hour": 24, "minute": 59, "second": 60}
SECONDS, SPAN = "hours, minutes and seconds", r"\d+:[0-5]\d(:[0-5]\d)?(\.\d+)?"
FLAGS = {"true": 1, "false": 0}
MONTHS = {name.lower(): n for n, name in enumerate(calendar.month_abbr) if name}


def is_dated(values: pd.Series) -> bool:
    """Say whether a column that came from `typed` holds dates."""
    return bool(values.dtype.kind == "M")


def typed(
    values: pd.Series,
    notes: list[str],
    rules: Rules,
    *,
    numbers: bool = False,
    as_text: bool = False,
) -> pd.Series:
    """Return a column as numbers, dates or text, by the rules of `read_table`.

    With ``numbers``, text must be numbers. A categorical is a choice of the user's,
    and stays one unless it holds dates. Numbers are read again from their digits with
    ``as_text``, or if they stand for dates.
    """
    name, kind = values.name, infer_dtype(values)
    as_text |= rules.kind(name) == "dates" or name in rules.first.date_formats
    if as_text and kind in NUMBER_KINDS:
        return _read_text(as_labels(values), notes, rules, numbers)
    if isinstance(values.dtype, pd.CategoricalDtype):
        if not numbers and infer_dtype(values.cat.categories) not in DATE_KINDS:
            return values
        return typed(values.astype(object), notes, rules, numbers=numbers)
    if kind in DATE_KINDS or values.dtype.kind == "M":
        if isinstance(values.dtype, np.dtype) and values.dtype.kind == "M":
            return values
        known = values.dropna()
        dates = read_times(known, repr(values.name)) if len(known) else []
        return pd.Series(
            pd.DatetimeIndex(dates), known.index, name=values.name
        ).reindex(values.index)
    if kind.startswith("timedelta") or values.dtype.kind == "m":
        notes.append("durations became seconds")
        rules.seen.units[name] = SECONDS
        return pd.to_timedelta(values).dt.total_seconds().astype(float)
    if kind == "boolean":
        return values.astype("boolean")
    if kind in NUMBER_KINDS and values.dtype.kind not in "iuf":
        notes.append("read as numbers")
        return values.astype(object).where(values.notna(), np.nan).astype(float)
    if kind == "complex":
        raise ValueError(
            f"Column {values.name!r} holds complex numbers. Split or drop it."
        )
    if kind == "interval":
        return values.astype("category").cat.as_ordered()
    if is_numeric_dtype(values):
        return values
    if kind != "string":
        value_codes(values)  # Refuses lists and dictionaries.
    return _read_text(values, notes, rules, numbers)


def _read_text(
    values: pd.Series, notes: list[str], rules: Rules, numbers: bool
) -> pd.Series:
    cells, name = cells_of(values), values.name
    if numbers:
        rules = replace(rules, text=(), numbers=[name])
    try:
        if (seconds := _read_seconds(cells)) is not None:
            notes.append("times of day became seconds")
            rules.seen.units[name] = SECONDS
            return pd.Series(seconds, name=name)
        read = read_column(cells, rules)
        if isinstance(read, Numbers):
            read = read.settle(set(), ",", rules.first)
            if not any(note.startswith("read as") for note in cells.notes):
                notes.append("read as numbers")
    except BadCell as error:
        raise ValueError(
            f"{error} If it is a feature, you can also name it in categories=[...] or "
            "drop=[...]."
        ) from error
    notes += cells.notes
    column = pd.Series(read, name=name)
    is_final = column.dtype.kind in "iuf" or infer_dtype(column) == "string"
    return column if is_final else typed(column, notes, rules)


def _read_seconds(cells: Cells) -> NDArray[Any] | None:
    """Return times of day, or spans such as 26:10:05, in seconds."""
    clocks = cells.without(cells.pick(cells.spellings.no_value))
    if not len(clocks) or not re.match(r"\d+:\d\d", clocks.word()):
        return None
    words, places = clocks.distinct()
    spans = read_clocks(words)[0]
    if np.isnat(spans).any():
        if not all_match(words, SPAN):
            return None
        if (short := ~matches(words, ".*:.*:.*")[places]).any():
            problem = "which may be hours and minutes, or minutes and seconds"
            raise clocks.error(short, problem, "Write all three, as in 0:25:30.")
        spans = pd.to_timedelta(words.to_pylist()).to_numpy()
    return clocks.spread(spans[places] / np.timedelta64(1, "s"))


def as_numbers(values: pd.Series) -> NDArray[Any]:
    """Return a column that came from `typed` as floats."""
    if not is_numeric_dtype(values) and values.notna().any():
        raise ValueError(
            f"Column {values.name!r} must hold numbers, but holds {values.dtype}, such "
            f"as {values.dropna().iloc[0]!r}. Convert it, or choose another column."
        )
    return values.to_numpy(float, na_value=np.nan)


def as_labels(values: pd.Series, like: Sequence[str] = ()) -> pd.Series:
    """Return a column as text, in which 1 and 1.0 are one label."""
    codes, labels = coded_labels(values, like)
    text = np.array([*(label or np.nan for label in labels), np.nan], object)[codes]
    return pd.Series(text, values.index, object, values.name)


def coded_labels(
    values: pd.Series, like: Sequence[str] = ()
) -> tuple[Positions, list[str]]:
    """Return a code for each cell, -1 where it is missing, and each code's label.

    A number takes its spelling from ``like``: another file may hold only the labels
    that look like numbers or flags, and so have been read as such.
    """
    codes = value_codes(values)
    rows = np.zeros(codes.max(initial=-1) + 1, np.intp)
    rows[codes[codes >= 0]] = np.flatnonzero(codes >= 0)
    distinct = values.take(rows).tolist()
    labels = list(map(_label, distinct))
    if not is_numeric_dtype(values):
        return codes, labels
    flags = [FLAGS.get(label.lower(), label) for label in like]
    numbers = pd.to_numeric(pd.Series(flags, dtype=object), errors="coerce")
    spelled, known = dict(zip(numbers, like, strict=True)), set(like)
    return codes, [
        label if label in known else spelled.get(value, label)
        for value, label in zip(distinct, labels, strict=True)
    ]


def _label(value: Any) -> str:
    is_whole = isinstance(value, float) and value.is_integer()
    return usual_form(str(int(value) if is_whole else value).strip())


def joined_time(
    table: pd.DataFrame, names: Sequence[Hashable], rules: Rules
) -> pd.Series:
    """Return one date from columns such as year, month and day, or date and time."""
    first = typed(table[names[0]], [], rules)
    if is_dated(first) and len(names) == 2:
        clock = typed(table[names[1]], [], rules)
        is_clock = rules.seen.units.get(names[1]) == SECONDS
        if is_clock or _part_named(names[1]) == "hour":
            seconds = as_numbers(clock) if is_clock else 3600 * _part(clock, "hour")
            has_hours = (first > first.dt.normalize()).to_numpy(bool)
            refuse_rows(
                has_hours | (seconds > 86400),
                f"{list(names)} is no day with a time of day",
                "Give days with no time, and times such as 9:30 or hours up to 24.",
            )
            return first + pd.to_timedelta(seconds, unit="s")
    parts = [_part_named(name) for name in names]
    if not any(parts) and 3 <= len(names) <= 6:
        parts[:] = [part for part in PART_NAMES if part != "quarter"][: len(names)]
    needed = {"day": "month", "hour": "day", "minute": "hour", "second": "minute"}
    if len(set(parts) - {None}) < len(names) or any(
        needed.get(p or "", "year") not in parts for p in parts
    ):
        raise ValueError(
            f"Cannot make one date of {list(names)}. Give a date and a time of day, or "
            f"columns named after these parts, from the year down: {list(PART_NAMES)}."
        )
    numbers = pd.DataFrame(
        {p: _part(table[n], p) for p, n in zip(parts, names, strict=True)}
    )
    known = numbers.dropna()
    wrong = (known % 1 != 0).any(axis=1) | (known["year"] < 1000)
    start = 3 * known.pop("quarter") - 2 if "quarter" in parts else 1
    known = known.assign(month=known.get("month", start), day=known.get("day", 1))
    for part in known.columns.intersection(list(LARGEST)):
        wrong |= ~known[part].between(0, LARGEST[part])
    dates = pd.to_datetime(known, errors="coerce")
    refuse_rows(
        (wrong | dates.isna()).reindex(table.index, fill_value=False).to_numpy(bool),
        f"{list(names)}, read as {', '.join(map(str, parts))}, is no date",
        "List the parts from the year down, with four digits in a year. Mend or drop "
        "any other such rows.",
    )
    return dates.reindex(table.index)


def _part_named(name: Hashable) -> str | None:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", str(name)).lower()
    if re.search("week|of year", words):
        return None
    found = (
        p for p in reversed(PART_NAMES) if re.search(rf"\b({PART_NAMES[p]})\b", words)
    )
    parts = list(found)
    return parts[0] if parts else None


def _part(values: pd.Series, part: str | None) -> NDArray[Any]:
    text = as_labels(values).astype("string").str.lower()
    if part == "month":
        text = (
            text.str[:3].map({name: str(n) for name, n in MONTHS.items()}).fillna(text)
        )
    if part == "quarter":
        text = text.str.removeprefix("q")
    return as_numbers(typed(text.rename(values.name), [], Rules(), numbers=True))
