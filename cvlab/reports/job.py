"""A model with the rows to score it on, and the forms in which it can get them."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from sklearn import metrics
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

from cvlab.core.meets import NEW_GROUPS, NEW_REGION
from cvlab.core.metrics import PREDICTIONS, SCORES, Metric
from cvlab.core.rows import Positions, Split
from cvlab.estimation.parts import parts_of
from cvlab.reports.encoding import Encoder
from cvlab.reports.history import History
from cvlab.splitters.choice import Choice
from cvlab.tables.prepare import PreparedTable

OF_ONE_CLASS = dict.fromkeys(["f1", "precision", "recall", "jaccard"], PREDICTIONS)
OF_ONE_CLASS["average_precision"] = SCORES
FEATURES, ALL_COLUMNS, ENCODED = "features", "all columns", "encoded"


@dataclass(frozen=True)
class Job:
    """A model, and the rows on which to score it, in the order of ``data``.

    Attributes
    ----------
    X, y, model
        For `evaluate`.
    given : DataFrame
        The table's own columns, for these rows.
    rules : dict
        Maps a simple rule, in words, to its estimator. It reads ``known``.
    known : DataFrame
        All that is known of a row when it is predicted, as numbers and text.
    added : list of str
        The columns of ``known`` that were made from the past and the clock.
    history : History
        What those columns were made from.
    form : str
        The form in which a user's own model gets the features.
    """

    X: pd.DataFrame
    y: pd.Series
    model: Any
    data: PreparedTable
    given: pd.DataFrame
    meets: tuple[str, ...]
    choice: Choice
    splits: list[Split]
    known: pd.DataFrame
    dropped: Collection[Any] = ()
    rules: dict[str, Any] = field(default_factory=dict)
    added: list[str] = field(default_factory=list)
    history: History = field(default_factory=History)
    form: str = ""

    @property
    def ahead(self) -> str:
        """How far ahead a forecast is made, if it uses the target's past."""
        return self.history.ahead

    @property
    def as_read(self) -> pd.DataFrame:
        """The allowed columns, with text as the numbers, dates or labels read in it."""
        data, X = self.data, self.given[self.allowed].copy(deep=False)
        for column in X.columns[[dtype.kind == "O" for dtype in X.dtypes]]:
            name = str(column)
            if self.columns("time") == [column]:
                X[column] = data.times
            elif name in data.categories:
                codes = data.X[name].fillna(-1).astype(int)
                X[column] = pd.Categorical.from_codes(codes, data.categories[name])
            elif name in data.X and name not in data.text_features:
                X[column] = data.X[name]
            elif (days := f"{name} (days)") in data.date_features:
                X[column] = pd.to_datetime((86_400 * data.X[days]).round(), unit="s")
        return X

    @property
    def knows_groups(self) -> bool:
        """Whether the model will meet the table's own groups again."""
        is_new = {NEW_GROUPS, NEW_REGION}.intersection(self.meets)
        return self.data.groups is not None and not is_new

    @property
    def group_features(self) -> list[Any]:
        """The group's column, if it is a feature."""
        named = self.columns("group") if self.knows_groups else []
        return [name for name in named if name not in self.dropped]

    @property
    def allowed(self) -> list[Any]:
        """The table's columns that a model may be given."""
        barred = [*self.columns("target", "weights", "left out, as"), *self.dropped]
        return [name for name in self.given if name not in barred]

    @property
    def validated(self) -> Positions:
        """The positions of the rows that some split validates."""
        held = np.concatenate([held for _, held in self.splits])
        return np.flatnonzero(np.bincount(held))

    @property
    def n_times(self) -> int:
        """The number of distinct times."""
        return 0 if self.data.times is None else self.data.times.nunique()

    def columns(self, *roles: str) -> list[Any]:
        """Name the table's columns whose role starts with one of these words."""
        return [c for c in self.given if self.data.roles[str(c)].startswith(roles)]

    def lacks_class_for(self, metric: Any) -> bool:
        """Whether a metric is about the class 1, but the two classes are text."""
        is_about_one = isinstance(metric, str) and metric in OF_ONE_CLASS
        return is_about_one and self.y.nunique() == 2 and not is_numeric_dtype(self.y)

    def of_rarer_class(self, name: str) -> Metric:
        """Return a metric such as "f1" for the rarer of two classes."""
        label = self.y.value_counts().index[-1]
        return Metric(
            partial(getattr(metrics, f"{name}_score"), pos_label=label),
            greater_is_better=True,
            needs=OF_ONE_CLASS[name],
            name=name,
            label=f"{name.replace('_', ' ')} of {label!r}",
        )

    def with_model(self, model: Any, form: str) -> Job:
        """Return the job for a user's own model, with the features in one form."""
        data = self.data
        if form == ENCODED:
            X = self.known.drop(columns=self.added)
            labels = [name for name in self.model.labels if name in X]
            steps = ("encode", Encoder(labels, data.text_features)), ("model", model)
            return replace(self, X=X, model=Pipeline(list(steps)), form=form)
        wanted = self.columns("features", "free text") + self.group_features
        wanted += [c for c in self.columns("coordinates") if str(c) in data.X]
        wanted += self.columns("time") if data.date_features else []
        X = self.given[[c for c in self.allowed if c in wanted or form == ALL_COLUMNS]]
        return replace(self, X=X, model=model, form=form)

    def forms_for(self, model: Any) -> Iterator[Job]:
        """Yield the ways to hand a model the features, the most faithful first."""
        forms = [FEATURES, ALL_COLUMNS, ENCODED]
        labels = self.columns("features from text") + self.group_features
        if any(isinstance(p.estimator, ColumnTransformer) for p in parts_of(model)):
            forms.remove(ENCODED)
        elif any(is_numeric_dtype(self.given[name]) for name in labels):
            forms = [ENCODED, FEATURES, ALL_COLUMNS]  # Shop 7 is no quantity.
        return (self.with_model(model, form) for form in forms)
