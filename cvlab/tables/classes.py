"""Give a target's classes one type, in a first table and in any other."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pandas as pd
from pandas.api.types import infer_dtype

from cvlab.core.rows import refuse_rows

from .values import as_labels

FLAGS, WHOLE, TEXT = "True or False", "a whole number", "text"
FORMS = {FLAGS: "True|False", WHOLE: r"0|-?[1-9]\d{0,17}", TEXT: "(?s:.*)"}


@dataclass
class Classes:
    """The classes as text, the type that they came in, and whether they have an order.

    Classes that scikit-learn cannot take, such as fractions and dates, are text.
    """

    labels: list[str]
    kind: str
    ordered: bool

    @classmethod
    def of(cls, given: pd.Series, read: pd.Series) -> Classes:
        """Learn them from a column as it was given, and as it was read."""
        ordered = bool(getattr(given.dtype, "ordered", False))
        if isinstance(given.dtype, pd.CategoricalDtype):
            given = pd.Series(given.cat.categories)
        labels = as_labels(given if ordered else read).dropna().drop_duplicates()
        kinds = [TEXT] if infer_dtype(given) == "string" else FORMS
        kind = next(kind for kind in kinds if labels.str.fullmatch(FORMS[kind]).all())
        return cls(labels.tolist(), kind, ordered)

    def column(self, values: pd.Series, notes: list[str]) -> pd.Series:
        """Return a table's classes in this type, or its nullable form for gaps."""
        codes, labels = pd.factorize(as_labels(values, like=self.labels))
        fits = labels.str.fullmatch(FORMS[self.kind])
        if self.ordered:
            fits = labels.isin(self.labels)
        wanted = f"one of {self.labels}" if self.ordered else self.kind
        refuse_rows(
            (codes >= 0) & ~fits[codes],
            f"The class {values.name!r} is not {wanted}",
            "Write it as the first table does.",
        )
        column = self._typed(labels).take(codes, allow_fill=True)
        if self.ordered:
            order = pd.Index(self._typed(self.labels).tolist())
            column = pd.Categorical(column.astype(object), order, ordered=True)
        if new := set(labels) - set(self.labels):
            notes.append(f"kept the new class {min(new)!r}")
        return pd.Series(column, values.index, name=values.name)

    def _typed(self, labels: Any) -> Any:
        if self.kind == TEXT:
            return pd.Series(list(labels)).array
        read = int if self.kind == WHOLE else "True".__eq__
        return pd.array([read(label) for label in labels])
