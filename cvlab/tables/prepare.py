"""Turn a reader's own table into features, a target, groups and times."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cvlab.core.marks import marks
from cvlab.core.matching import is_pandas
from cvlab.core.results import Result, source_of
from cvlab.core.rows import Positions

from .features import Category, Dates, FreeText
from .frame import Columns
from .opening import opened
from .preparation import Preparation
from .rules import as_list

KNOWN = "y", "groups", "times", "coordinates", "weights"


@dataclass(frozen=True, eq=False, repr=False)
class PreparedTable(Result):
    """What `prepare_table` made. Its parts keep the table's own index labels.

    The labels of a file or a polars frame are its row numbers, from 0. So are those
    of a frame whose repeated labels read the same after the sort, as all zeros do.

    ``time`` sorts the rows. A pandas column of the table is then matched to ``X`` by
    label, but refused if its index is 0, 1, 2, ..., which may have been reset. A polars
    column is refused, and an array goes by position. For any of them,
    ``np.asarray(column)[prepared.rows]`` is in the order of ``X``.

    Attributes
    ----------
    X : DataFrame
        The features as floats, with NaN for a missing value, and any free text as
        text. It has no columns if the table has no features.
    y : Series
        The target. A quantity is floats. Classes stay integers, booleans, text or an
        ordered categorical, and any others become text. None if `apply` found no
        target.
    groups : Series or None
        The group column.
    times : Series or None
        The dates or numbers in the time column.
    coordinates : DataFrame or None
        The two coordinates.
    weights : Series or None
        The weights.
    rows : ndarray
        The position of each row of ``X`` in the table as given.
    classes : bool
        Whether the target is a class.
    categories : dict
        The columns of ``X`` that are codes with no order, each with its labels. A
        code is a position in that list.
    text_features : list of str
        The columns of ``X`` that are free text.
    date_features : list of str
        The columns of ``X`` that were made from a date or from the time column.
    roles : dict
        What became of each column of the table.
    changes : DataFrame
        A row for each column that was dropped or converted: ``column``, ``action``
        ("dropped" or "converted") and ``reason``.
    notes : list of str
        The notes of `read_table`, if it read the table.
    n_dropped : int
        Rows left out because they lack a target, group, time, coordinate or weight.
    """

    X: pd.DataFrame
    y: pd.Series
    groups: pd.Series | None
    times: pd.Series | None
    coordinates: pd.DataFrame | None
    weights: pd.Series | None
    rows: Positions
    classes: bool
    categories: dict[str, list[str]]
    text_features: list[str]
    date_features: list[str]
    roles: dict[str, str]
    changes: pd.DataFrame
    notes: list[str]
    n_dropped: int
    _preparation: Preparation

    def apply(self, other: Any, **options: Any) -> PreparedTable:
        """Prepare a second table in the same way, and keep all its rows in their order.

        It is read with the first table's column types, date order, decimal marks and
        missing words. A column in another unit is refused. A second call of
        `prepare_table` would learn its own day 0 and codes.

        Parameters
        ----------
        other : pandas or polars frame, or path
            It needs the columns that became features, in any order. A label that the
            first table lacks becomes NaN, and is listed in ``changes``.
        **options
            As in `prepare_table`. Those about a file's layout, such as ``encoding``
            and ``skip_rows``, do not carry over from the first file.

        Returns
        -------
        PreparedTable

        Examples
        --------
        >>> train = pd.DataFrame({"sky": ["wet", "dry", "fog"], "sold": [5, 9, 7]})
        >>> test = pd.DataFrame({"sky": ["wet", "hail"]})
        >>> prepare_table(train, "sold").apply(test).X["sky"].tolist()
        [2.0, nan]
        """
        preparation = self._preparation
        first = {"first": preparation.habits, "kinds": preparation.kinds}
        other, columns = opened(
            other, preparation.needed, preparation.as_written, options, first
        )
        known = preparation.known(columns)
        rows = np.arange(len(columns.table))
        prepared = _assemble(other, preparation, columns, known, rows)
        preparation.refuse_other_units(columns)
        return prepared

    def _shown(self) -> tuple[pd.DataFrame, str]:
        names = pd.Series(list(self.roles)).groupby(list(self.roles.values()))
        words = f"{len(self.X):,} rows and {self.X.shape[1]} features."
        if self.n_dropped:
            words += (
                " Rows with no target, group, time, coordinate or weight: "
                f"{self.n_dropped:,} left out."
            )
        return names.agg(", ".join).to_frame("columns"), "\n".join([words, *self.notes])


def prepare_table(
    table: Any,
    target: Hashable,
    *,
    group: Hashable | None = None,
    time: Hashable | Sequence[Hashable] | None = None,
    coordinates: Sequence[Hashable] | None = None,
    weights: Hashable | None = None,
    drop: Iterable[Hashable] = (),
    categories: Iterable[Hashable] = (),
    classes: bool | None = None,
    keep_text: bool = False,
    **options: Any,
) -> PreparedTable:
    """Make a table ready for a first look with a tree model.

    Rows are sorted by time. Text that holds numbers or dates is read as `read_table`
    would read it, and other labels become codes. A date becomes a day count with its
    month, weekday and hour. Constant columns, row numbers and names are left out. No
    step looks at the target, so all this is safe to do before splitting.

    Parameters
    ----------
    table : pandas or polars frame, or path
        A path is opened with `read_table`.
    target : column name
        What to predict.
    group, weights : column name, optional
        These are no features. Rows that lack one of them, or the target, the time or
        a coordinate, are left out.
    time : column name or list of them, optional
        A list is joined into one date, as ``["Year", "Month", "Day"]`` or
        ``["Date", "Time"]`` can be. The time is also a feature, unless it is in
        ``drop``.
    coordinates : two column names, optional
        They are also features, unless they are in ``drop``.
    drop : list of column names, optional
        Columns that must not be features.
    categories : list of column names, optional
        Columns to take as labels, even if they look like numbers or names.
    classes : bool, optional
        Whether the target is a class, of at most 1,000. By default it is if it holds
        text or only two values.
    keep_text : bool, default False
        Whether free text stays in ``X``, as text. By default it is left out.
    **options
        Those of `read_table`. A frame takes only ``date_format``, ``decimal``,
        ``missing``, ``text`` and ``numbers``.

    Returns
    -------
    PreparedTable
        Its `~PreparedTable.apply` prepares a second table in the same way.

    Examples
    --------
    >>> table = pd.DataFrame(
    ...     {"day": [3, 1, 2], "sky": ["wet", "dry", None], "sold": [5, 9, 7]}
    ... )
    >>> prepared = prepare_table(table, "sold", time="day")
    >>> prepared.X
       day  sky
    1  1.0  0.0
    2  2.0  NaN
    0  3.0  1.0
    """
    drop, categories = as_list(drop), as_list(categories)
    preparation = Preparation(
        target, group, as_list(time), as_list(coordinates), weights
    )
    if coordinates is not None and len(set(preparation.coordinates)) != 2:
        raise ValueError(f"coordinates must name two columns; got {coordinates!r}.")
    others = [
        *as_list(group),
        *preparation.time,
        *preparation.coordinates,
        *as_list(weights),
    ]
    if target in others:
        raise ValueError(f"{target!r} is the target, so it can have no other role.")
    names = [target, *others, *drop, *categories]
    table, columns = opened(table, names, categories, options, {})
    preparation.learn_features(columns, drop, categories, keep_text)
    preparation.learn_target(columns, classes)

    known = preparation.known(columns)
    rows = np.flatnonzero(pd.concat(known.values(), axis=1).notna().all(axis=1))
    if not len(rows):
        raise ValueError(f"No row has a value in each of {[target, *others]}.")
    if known["y"].take(rows).nunique() < 2:
        raise ValueError(f"The target {target!r} is the same in every complete row.")
    if "times" in known:
        rows = rows[known["times"].take(rows).argsort(kind="stable")]
    prepared = _assemble(table, preparation, columns, known, rows)
    preparation.learn_habits(columns, known)
    return prepared


def _labels(table: Any, n_rows: int, rows: Positions) -> pd.Index:
    """Return the labels of some rows, or their numbers if the labels hide a move."""
    if is_pandas(table):
        labels = table.index.take(rows)
        if not labels.equals(table.index) or (np.diff(rows) > 0).all():
            return labels
    return pd.RangeIndex(n_rows).take(rows)


def _assemble(
    table: Any,
    preparation: Preparation,
    columns: Columns,
    known: dict[str, Any],
    rows: Positions,
) -> PreparedTable:
    X, made = preparation.make_features(columns)
    for labels in known.keys() & {"y", "groups"}:
        columns.refuse_gaps(known[labels])
    parts: dict[str, Any] = dict.fromkeys(KNOWN)
    index = _labels(table, len(X), rows)
    features = preparation.features
    coding = {name: facts for f in features for name, facts in f.coding().items()}
    attrs = marks(bool((np.diff(rows) < 0).any()), coding)
    for name, values in ({"X": X} | known).items():
        parts[name] = values.take(rows).set_axis(index)
        parts[name].attrs = {"source": source_of(table), **attrs}
    if (y := parts["y"]) is not None and y.dtype in ("Int64", "boolean"):
        parts["y"] = y if y.hasnans else y.astype(y.dtype.numpy_dtype)
    roles = {
        str(name): preparation.roles.get(str(name), "left out: not in the first table")
        for name in columns.table
    }
    dropped = {
        name: role for name, role in roles.items() if role.startswith("left out")
    }
    changes = [
        (name, "dropped", role[len("left out: ") :]) for name, role in dropped.items()
    ]
    changes += [
        (str(name), "converted", "; ".join(dict.fromkeys(notes)))
        for name, notes in columns.notes.items()
        if notes and str(name) not in dropped
    ]
    dated = [f for f in features if isinstance(f, Dates) or f.name in preparation.time]
    return PreparedTable(
        **parts,
        rows=rows,
        classes=preparation.classes is not None,
        categories={
            str(f.name): list(f.labels)
            for f in features
            if isinstance(f, Category) and not f.ordered
        },
        text_features=[str(f.name) for f in features if isinstance(f, FreeText)],
        date_features=[name for feature in dated for name in made[feature.name]],
        roles=roles,
        changes=pd.DataFrame(changes, columns=["column", "action", "reason"]),
        notes=list(getattr(table, "attrs", {}).get("notes", ())),
        n_dropped=len(columns.table) - len(rows),
        _preparation=preparation,
    )
