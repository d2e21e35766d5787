"""Learn how a column becomes features, and make them from any table."""

from __future__ import annotations

import re
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_numeric_dtype

from .values import as_labels, as_numbers, coded_labels, is_dated

NO_ID = "([a-z]*[ao]|b|ac|lip|flu|liqu|sol|gr|hybr|val|hum|m|cov)id"  # Paid, acid, ...
ID_NAME = re.compile(
    rf"(?i:(.*[_ .-])?id|(?!{NO_ID}$)[a-z]+id|index|idx|no\.?|nr\.?|#|"
    r"(row|seq|serial|case|record|obs|patient|subject)[_ .]?(names?|num(ber)?|n[or])?|"
    r"unnamed: 0|column_1|)|.*[a-z]I[dD]"
)
# With fewer rows than this, a column of distinct values may be so by chance.
MIN_ROWS_OF_A_NAME = 30
MANY_LABELS, WORDS_OF_FREE_TEXT = 255, 3

Made = dict[str, Any]


@dataclass
class Feature:
    """A column that is used as the numbers that it holds."""

    name: Hashable
    role = "features"

    def make(self, values: pd.Series, notes: list[str]) -> Made:
        """Return the columns of ``X``, and add to ``notes`` what that took."""
        numbers = as_numbers(values)
        if (infinite := np.isinf(numbers)).any():
            notes.append(f"{infinite.sum():,} infinite value(s) became missing")
        return {str(self.name): np.where(infinite, np.nan, numbers)}

    def coding(self) -> dict[str, list[str]]:
        """Return what was learned that decides the numbers in each column of ``X``."""
        return {}


@dataclass
class Category(Feature):
    """Labels, each of which becomes its position in a list."""

    labels: list[str]
    ordered: bool
    role = "features from text"

    def make(self, values: pd.Series, notes: list[str]) -> Made:
        """Return the codes, with NaN for a label that was not learned."""
        own, labels = coded_labels(values, self.labels)
        found = pd.Index(self.labels, object).get_indexer(labels)
        codes = np.append(found, -1)[own]
        order = "their own" if self.ordered else "sorted"
        notes.append(f"its labels became codes from 0, in {order} order")
        if unseen := [i for i in np.flatnonzero(found < 0) if labels[i]]:
            notes.append(
                f"{np.isin(own, unseen).sum():,} cell(s) with a new label, such as "
                f"{labels[unseen[0]]!r}, became missing"
            )
        return {str(self.name): np.where(codes < 0, np.nan, codes)}

    def coding(self) -> dict[str, list[str]]:
        """Return the labels, in the order of their codes."""
        return {str(self.name): self.labels}


@dataclass
class FreeText(Feature):
    """Sentences, which stay as they are for a model that counts words."""

    role = "free text"

    def make(self, values: pd.Series, notes: list[str]) -> Made:
        """Return the text, which is empty where it was missing."""
        return {str(self.name): as_labels(values).fillna("").to_numpy(object)}


@dataclass
class Dates(Feature):
    """Dates, which become a count of days and the parts of the calendar that vary."""

    first: pd.Timestamp
    parts: list[str] = field(default_factory=list)
    role = "features from dates"

    def make(self, values: pd.Series, notes: list[str]) -> Made:
        """Return a column for each part."""
        parts = self.all_parts(values)
        notes.append(
            f"became {', '.join(self.parts)}, with day 0 on {self.first.date()}"
        )
        return {f"{self.name} ({part})": parts[part] for part in self.parts}

    def coding(self) -> dict[str, list[str]]:
        """Return day 0 for the day count, and the time zone for the other parts."""
        zone = str(self.first.tz)
        start = self.first.tz_convert("UTC") if self.first.tz else self.first
        return {
            f"{self.name} ({part})": [str(start) if part == "days" else zone]
            for part in self.parts
        }

    def all_parts(self, values: pd.Series) -> dict[str, NDArray[Any]]:
        """Return the day count, month, weekday and hour."""
        if values.isna().all():
            values = pd.Series(pd.NaT, values.index, pd.Series([self.first]).dtype)
        if not is_dated(values) or (values.dt.tz is None) != (self.first.tz is None):
            raise ValueError(
                f"Column {self.name!r} held dates such as {self.first}, but here has "
                f"{values.dropna().iloc[0]}. Give it dates, and a time zone in both "
                "tables or in neither."
            )
        dates = pd.DatetimeIndex(values)
        dates = dates.tz_convert(self.first.tz) if dates.tz else dates
        parts = {
            "days": (dates - self.first) / pd.Timedelta(days=1),
            "month": dates.month,
            "weekday": dates.day_of_week,
            "hour": dates.hour,
        }
        return {part: np.asarray(numbers, float) for part, numbers in parts.items()}


def learn_feature(
    values: pd.Series, kind: str | None, keep_text: bool
) -> Feature | str:
    """Return how to use a column, or why it is left out.

    ``kind`` is "category" or "time" where the user has said so.
    """
    name, known = values.name, values.dropna()
    if known.empty or (not values.hasnans and (known == known.iloc[0]).all()):
        return "constant"
    if is_dated(values):
        dates = Dates(name, known.min())
        parts = dates.all_parts(known)
        dates.parts = [part for part in parts if np.ptp(parts[part])] or ["days"]
        return dates
    if is_numeric_dtype(values) and kind != "category":
        is_id = ID_NAME.fullmatch(str(name))
        if is_id and not kind and known.is_unique and not (as_numbers(known) % 1).any():
            return "a name or row number"
        return Feature(name)
    if isinstance(values.dtype, pd.CategoricalDtype) and values.cat.ordered:
        return Category(
            name, as_labels(pd.Series(values.cat.categories)).tolist(), True
        )
    labels = sorted(set(coded_labels(known)[1]) - {""})
    if kind is None:
        n_distinct = known.nunique()
        is_varied = n_distinct > min(max(len(known) / 2, 10), MANY_LABELS)
        if (
            is_varied
            and np.mean([len(x.split()) for x in labels]) >= WORDS_OF_FREE_TEXT
        ):
            return (
                FreeText(name) if keep_text else "free text, which keep_text=True keeps"
            )
        if len(known) >= MIN_ROWS_OF_A_NAME and n_distinct > 0.9 * len(known):
            return "a name or row number"
    if all(map(str.isdecimal, labels)):
        labels.sort(key=int)
    return Category(name, labels, False)
