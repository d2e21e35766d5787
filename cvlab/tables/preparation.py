"""One way to turn a table into features, learned once and used on any table."""

from __future__ import annotations

import re
from collections.abc import Collection, Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import infer_dtype, is_numeric_dtype

from cvlab.core.rows import refuse_rows
from cvlab.core.target import holds_classes

from .classes import Classes
from .features import Category, Feature, FreeText, learn_feature
from .frame import Columns
from .rules import Habits
from .spelling import NO_VALUE
from .values import SECONDS, as_labels, as_numbers, coded_labels, is_dated

MAX_CLASSES = 1000
# Above this many, classes need two rows each on average, or they are stray text.
MANY_CLASSES = 100


@dataclass
class Preparation:
    """The user's names for the columns, and all that was learned about them."""

    target: Hashable
    group: Hashable | None
    time: list[Hashable]
    coordinates: list[Hashable]
    weights: Hashable | None
    features: list[Feature] = field(default_factory=list)
    roles: dict[str, str] = field(default_factory=dict)
    classes: Classes | None = None
    group_labels: list[str] = field(default_factory=list)
    habits: Habits = field(default_factory=Habits)
    kinds: dict[Hashable, str] = field(default_factory=dict)
    as_written: set[Hashable] = field(default_factory=set)
    largest: dict[Hashable, float] = field(default_factory=dict)

    def learn_features(
        self,
        columns: Columns,
        drop: Collection[Hashable],
        categories: Collection[Hashable],
        keep_text: bool,
    ) -> None:
        """Give each column its role. The target's values play no part."""
        no_features = dict.fromkeys(drop, "left out, as asked")
        no_features |= {self.weights: "weights", self.group: "group", self.target: ""}
        if len(self.time) > 1:
            no_features |= dict.fromkeys(self.time, "time")
        for name in self.coordinates:
            columns.numbers(name)
        times = columns.times(self.time) if self.time else None
        for name in columns.table:
            if name in no_features:
                role = no_features[name]
            else:
                kind = "category" if name in categories else None
                kind = "time" if name in [*self.time, *self.coordinates] else kind
                role = self._learn(columns.read(name), kind, keep_text)
            if name in self.time:
                role = "time"
            self.roles[str(name)] = "coordinates" if name in self.coordinates else role
        if len(self.time) > 1 and not set(self.time) & set(drop):
            self._learn(times, "time", keep_text)

    def _learn(self, values: pd.Series, kind: str | None, keep_text: bool) -> str:
        feature = learn_feature(values, kind, keep_text)
        if isinstance(feature, str):
            return f"left out: {feature}"
        self.features.append(feature)
        return feature.role

    def learn_target(self, columns: Columns, classes: bool | None) -> None:
        """Decide whether the target is a class, and list the classes."""
        name, written = self.target, columns.table[self.target]
        if name in columns.rules.numbers:
            written = columns.table[name] = columns.read(name, numbers=True)
        if classes is None and infer_dtype(written) == "string":
            # Where "1", "2" and "3" may be codes or counts, being text settles it.
            digits = written.dropna()
            if digits.str.fullmatch("[0-9]+").all():
                classes = holds_classes(digits.astype(float)) is not False
        values = (
            columns.labels(name)
            if classes
            else columns.read(name, numbers=classes is False)
        )
        if values.nunique() < 2:
            raise ValueError(f"The target {name!r} is the same in every row.")
        if classes is None:
            classes = bool(holds_classes(_plain(values)))
        self.roles[str(name)] = "target, a class" if classes else "target, a number"
        if not classes:
            return
        if infer_dtype(written) == "string" and infer_dtype(values) != "string":
            values = as_labels(written).groupby(values).transform("first")
        self.classes = Classes.of(written, columns.keep(name, values))
        labels = self.classes.labels
        limit = min(max(MANY_CLASSES, values.count() // 2), MAX_CLASSES)
        if len(labels) > limit:
            raise ValueError(
                f"The target {name!r} would have {len(labels):,} classes, such as "
                f"{labels[0]!r}, and the limit for this table is {limit:,}. Merge the "
                "rare ones. If it is a quantity, pass classes=False."
            )

    def known(self, columns: Columns) -> dict[str, Any]:
        """Return the target, groups, times and so on, as far as the table has them."""
        table, known = columns.table, {}
        if self.target in table and table[self.target].notna().any():
            known["y"] = self._target(columns)
        if self.group is not None and self.group in table:
            groups = columns.labels(self.group)
            if self.kinds.get(self.group) == "text":
                groups = as_labels(groups, like=self.group_labels).infer_objects()
            known["groups"] = groups
        if self.time and all(name in table for name in self.time):
            known["times"] = columns.times(self.time)
        if self.coordinates and all(name in table for name in self.coordinates):
            known["coordinates"] = pd.concat(
                map(columns.numbers, self.coordinates), axis=1
            )
        if self.weights is not None and self.weights in table:
            weights = known["weights"] = columns.numbers(self.weights)
            problem = f"The weight {self.weights!r} is negative"
            refuse_rows((weights < 0).to_numpy(), problem, "Mend or drop those rows.")
        return known

    def _target(self, columns: Columns) -> pd.Series:
        if self.classes is None:
            return columns.numbers(self.target)
        read = columns.labels if self.kinds else columns.read
        return self.classes.column(read(self.target), columns.notes[self.target])

    def learn_habits(self, columns: Columns, known: dict[str, Any]) -> None:
        """Record how the first table was read, so that a second is read alike."""
        self.habits = columns.rules.seen
        labels = {f.name for f in self.features if isinstance(f, Category | FreeText)}
        labels |= {self.group, self.target if self.classes else None}
        labels -= set(self.time)
        self.kinds = dict.fromkeys(self.time, "other")  # The parts of a date.
        read = {n: known["groups"] for n in [self.group] if n is not None}
        for name in [*self.needed, self.target, *self.coordinates, self.weights]:
            if name is not None and name not in self.time:
                read[name] = columns.read(name)
        if len(self.time) == 1:
            read[self.time[0]] = known["times"]
        for name, values in read.items():
            if isinstance(values.dtype, pd.CategoricalDtype):
                values = pd.Series(values.cat.categories)
            kind = "text" if values.dtype.kind in "OU" else "other"
            if values.dtype.kind in "iuf" and name not in labels:
                self.largest[name] = values.abs().max()
                kind = "other" if self.habits.units.get(name) == SECONDS else "numbers"
            self.kinds[name] = kind
            if kind == "text" and (
                name in columns.as_written
                or name not in (self.target, self.group)
                or any(re.fullmatch(NO_VALUE, str(v)) for v in values.dropna().unique())
            ):
                self.as_written.add(name)
        if self.kinds.get(self.group) == "text":
            self.group_labels = coded_labels(known["groups"])[1]

    def refuse_other_units(self, columns: Columns) -> None:
        """Refuse a column of a second table that is on another scale."""
        for name in filter(columns.table.__contains__, self.largest):
            first = self.habits.units.get(name, "")
            values, second = columns.read(name), columns.rules.seen.units.get(name, "")
            if first == second or values.isna().all():
                continue
            sizes = {first: self.largest[name], second: values.abs().max()}
            # Beside 5%, a plain 0.05 is a share, but a plain 5 may not be.
            is_large = sizes.get("", 0) > max(1, sizes.get("%", np.inf))
            if (first and second) or SECONDS in sizes or is_large:
                raise ValueError(
                    f"Column {name!r} was in {first or 'plain numbers'}, but here is "
                    f"in {second or 'plain numbers'}. Write it alike in both tables."
                )

    def make_features(
        self, columns: Columns
    ) -> tuple[pd.DataFrame, dict[Hashable, list[str]]]:
        """Return ``X``, and the names of its columns that each feature made."""
        made: dict[str, Any] = {}
        names = {}
        for feature in self.features:
            values = columns.read(feature.name, numbers=type(feature) is Feature)
            new = feature.make(values, columns.notes[feature.name])
            if twice := made.keys() & new.keys():
                raise ValueError(
                    f"Two features would be named {min(twice)!r}. Rename one column."
                )
            made |= new
            names[feature.name] = list(new)
        return pd.DataFrame(made, index=columns.table.index), names

    @property
    def needed(self) -> list[Hashable]:
        """The columns that the features are made from."""
        names = [feature.name for feature in self.features]
        return [
            n
            for name in names
            for n in ([name] if str(name) in self.roles else self.time)
        ]


def _plain(values: pd.Series) -> NDArray[Any]:
    """Return the known values in the form that `holds_classes` judges."""
    known = values.dropna()
    if is_dated(known):
        return known.dt.tz_localize(None).to_numpy()
    return as_numbers(known) if is_numeric_dtype(known) else known.to_numpy(object)
