"""The columns of a frame, read as numbers, times or labels."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable
from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from cvlab.core.digit_dates import digits_format, has_year_last, lacks_zeros, within
from cvlab.core.rows import refuse_rows

from .columns import blank, cells_of, read_words
from .dates import USUAL_DAY_NUMBERS
from .rules import Rules
from .values import as_labels, as_numbers, is_dated, joined_time, typed

# From here on, a spreadsheet saves six digits of a number, as in 1.23457E+11.
ROUNDED_FROM = 1e11


class Columns:
    """A table's columns, each read once, with notes on what was done to them."""

    def __init__(
        self, table: pd.DataFrame, rules: Rules, as_written: Collection[Hashable]
    ) -> None:
        self.table, self.rules, self.as_written = table, rules, as_written
        self.notes: dict[Hashable, list[str]] = defaultdict(list)
        self._read: dict[Hashable, pd.Series] = {}

    def blank_listed(self) -> None:
        """Empty the cells that the user has listed as missing."""
        for name, values in self.table.items() if self.rules.missing else ():
            if values.dtype.kind in "iuf":
                listed = values.isin(self.rules.listed_numbers)
            else:
                listed = as_labels(values).isin(self.rules.missing)
            self.table[name] = blank(values, listed, self.notes[name])

    def read(self, name: Hashable, *, numbers: bool = False) -> pd.Series:
        """Return a column as numbers, dates or text."""
        if name not in self._read:
            values = self.table[name]
            if numbers or name not in self.as_written:
                values = typed(values, self.notes[name], self.rules, numbers=numbers)
            self._read[name] = values
        return self._read[name]

    def keep(self, name: Hashable, values: pd.Series) -> pd.Series:
        """Settle what `read` gives for a name."""
        self._read[name] = values
        return values

    def numbers(self, name: Hashable) -> pd.Series:
        """Return a column that must hold finite numbers, where it has a value."""
        return pd.Series(_finite(self.read(name, numbers=True)), name=name)

    def labels(self, name: Hashable) -> pd.Series:
        """Return classes or groups, in which text stays text."""
        values = self.table[name]
        if self.rules.kind(name) == "other":  # The first table did not hold text.
            return self.read(name)
        if values.dtype.kind == "f" and name not in self.as_written:
            _refuse_rounded_codes(values)
        if is_numeric_dtype(values) or is_dated(values) or values.isna().all():
            return values
        values = as_labels(values).infer_objects()
        if name in self.as_written:
            return values
        cells = cells_of(values)
        values = pd.Series(read_words(cells), name=name)
        self.notes[name] += cells.notes
        return values

    def refuse_gaps(self, labels: pd.Series) -> None:
        """Refuse a class or group such as NA, if the numbers use it for no value."""
        name, seen = labels.name, self.rules.seen
        gaps = seen.gaps + self.rules.first.gaps
        if labels.dtype.kind != "O" or name in [*self.as_written, *seen.quoted]:
            return
        if len(found := labels[labels.isin(gaps)]):
            raise ValueError(
                f"Column {name!r} has {found.iloc[0]!r} in {len(found):,} row(s), and "
                "among the numbers that word means no value. If it does here too, pass "
                f"missing=[{found.iloc[0]!r}]. If it is a label, pass text=[{name!r}]."
            )

    def times(self, names: list[Hashable]) -> pd.Series:
        """Return the dates or numbers in one column, or the dates in several."""
        if len(names) > 1:
            joined = "-".join(map(str, names))
            for part in names:
                self.notes[part].append(f"joined into the date {joined!r}")
            dates = joined_time(self.table, names, self.rules)
            return self.keep(joined, dates.rename(joined))
        name = names[0]
        values = given = self.table[name]
        if isinstance(values.dtype, pd.CategoricalDtype):
            values = values.astype(object)
        values = typed(values, self.notes[name], self.rules)
        if not is_dated(values) and not is_numeric_dtype(values):
            if not values.dropna().str.isdigit().all():
                raise ValueError(
                    f"The time {name!r} holds text, such as "
                    f"{values.dropna().iloc[0]!r}. Give it dates or numbers, or pass "
                    "its date_format."
                )
            values = pd.to_numeric(values)
        seen = self.rules.seen
        is_settled = self.rules.kind(name) == "numbers" or name in seen.numbers
        if not (is_dated(values) or is_settled or name in seen.units):
            values = self._dates_in_numbers(values)
        if getattr(given.dtype, "ordered", False):
            in_order = values.take(np.argsort(given.cat.codes.to_numpy())).dropna()
            if not in_order.is_monotonic_increasing:
                raise ValueError(
                    f"The time {name!r} has categories in an order of their own, which "
                    "is not that of their values. Use its .cat.codes, or real dates."
                )
        return self.keep(name, values)

    def _dates_in_numbers(self, values: pd.Series) -> pd.Series:
        """Read times such as 20240131 as dates, and refuse others that may be dates."""
        name, numbers = values.name, pd.Series(_finite(values)).dropna().unique()
        if not len(numbers):
            return values
        if digits_format(numbers) == "%Y%m%d":
            rules = replace(self.rules, date_format="%Y%m%d", kinds=None)
            return typed(values, self.notes[name], rules, as_text=True)
        if has_year_last(numbers):
            meaning, form = "a date with the year last, which sorts wrongly", "FORMAT"
        elif lacks_zeros(numbers):
            meaning, form = "a month that lacks its zero, and sorts wrongly", "'%Y%m'"
        elif within(numbers, USUAL_DAY_NUMBERS):
            meaning, form = "a spreadsheet's day number", "'excel'"
        else:
            return values
        raise ValueError(
            f"The time {name!r} has {numbers[0]:.15g}, which may be {meaning}. Pass "
            f"date_format={{{name!r}: {form}}} for dates, or numbers=[{name!r}]."
        )


def _finite(values: pd.Series) -> np.ndarray:
    numbers, problem = as_numbers(values), f"{values.name!r} is infinite"
    refuse_rows(np.isinf(numbers), problem, "Mend or drop those rows.")
    return numbers


def _refuse_rounded_codes(values: pd.Series) -> None:
    large = values[values.abs() >= ROUNDED_FROM].unique().tolist()
    if large and all(abs(v) > 2**53 or float(f"{v:.5e}") == v for v in large):
        raise ValueError(
            f"Column {values.name!r} has {large[0]:.5E}, a long code that seems to "
            "have been rounded, so different codes may have become one. Save and read "
            f"the column as text. If the codes are whole, pass text=[{values.name!r}]."
        )
