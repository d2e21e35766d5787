"""Decide which entry of a column belongs to which row.

Arrays and lists go by position. Two pandas objects can also go by index label.
Labels win where they are known to be real. But 0, 1, 2, ... is also what pandas
gives to anything rebuilt from an array, so where such an index makes position and
label disagree, nothing says which is meant, and the column is refused.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from cvlab.core.rows import Positions, Split, check_length, count_rows, refuse_rows

FEWEST_LABELS = 20  # Fewer positions might follow the index by chance.


def is_pandas(values: Any) -> bool:
    """Whether ``values`` has a pandas index."""
    return isinstance(values, pd.Series | pd.DataFrame)


def named_column(column: str, X: Any, name: str) -> Any:
    """Return the column or index level of ``X`` that a setting names."""
    columns = list(getattr(X, "columns", []))
    if column in columns:
        return X[column]
    levels = [level for level in X.index.names if level] if is_pandas(X) else []
    if column in levels:
        return X.index.get_level_values(column)
    known = f"It has {columns + levels}." if columns or levels else "Pass the values."
    raise ValueError(
        f"{name} names {column!r}, which is no column or index level of X. {known}"
    )


def refuse_several_columns(values: Sequence[Any], X: Any, name: str) -> None:
    """Refuse a list of names of columns, where one column is wanted."""
    known = {*getattr(X, "columns", ()), *(X.index.names if is_pandas(X) else ())}
    if values and all(isinstance(each, str) and each in known for each in values):
        raise ValueError(
            f"{name} lists the columns {list(values)}, but takes one name or one value "
            "for each row. For a label for each combination of them, pass "
            f"X.groupby({list(values)}).ngroup()."
        )


def refuse_labels_as_positions(split: Split, index: pd.Index, number: int) -> None:
    """Refuse a split whose numbers follow the index of a frame that was reordered.

    Labels picked from a frame come in its order. Positions are sorted or shuffled.
    """
    train, validation = split
    if index.dtype.kind not in "iu" or len(train) + len(validation) < FEWEST_LABELS:
        return
    if index.is_monotonic_increasing or not index.is_unique or all(map(_rises, split)):
        return
    found = [index.get_indexer(side) for side in split]
    # ShuffleSplit lists just these, if its seed also shuffled the frame.
    is_drawn = _rises(np.concatenate(found[::-1]))
    if not is_drawn and all(rows[0] >= 0 and _rises(rows) for rows in found):
        raise ValueError(
            f"Split {number} lists index labels of X, in the order of its rows, but "
            "splits hold positions. Pass X.index.get_indexer(labels). If they are "
            "positions, sort them."
        )


def match_rows(
    values: Any, name: str, n_rows: int, indexes: Sequence[pd.Index], inner: bool
) -> Any:
    """Return the entries of ``values`` in the order of the rows.

    ``indexes`` are the known labels of the rows. With ``inner``, the rows may be
    the first ones of a larger table, as inside a nested search.
    """
    if not is_pandas(values) or not indexes:
        check_length(values, n_rows, name)
        return values
    if any(values.index.equals(index) for index in indexes):
        return values
    distinct = values[~values.index.duplicated()]
    found = [_positions(distinct.index, index) for index in indexes]
    for index, positions in zip(indexes, found, strict=True):
        if (positions >= 0).all():
            return _by_label(values, distinct, positions, index, name, inner)
    if count_rows(values) == n_rows and (found[0] < 0).all():
        _refuse_lookalikes(values.index, indexes[0], name)
    if count_rows(values) == n_rows and all(
        _is_bare(index) or _is_bare(values.index) or (positions < 0).all()
        for index, positions in zip(indexes, found, strict=True)
    ):
        return values
    if _is_bare(values.index) or _is_bare(indexes[0]):
        check_length(values, n_rows, name)
    refuse_rows(
        found[0] < 0,
        f"{name} is matched to X by index label, and lacks the label",
        f"Give both the same index. Only if its rows are already in the order of those "
        f"of X, pass {name}.to_numpy().",
    )


def _refuse_lookalikes(labels: pd.Index, index: pd.Index, name: str) -> None:
    """Refuse the same labels in another type and order, such as dates and ISO text."""
    if labels.dtype == index.dtype or max(labels.nlevels, index.nlevels) > 1:
        return
    ours, theirs = (
        each.astype(str).str.replace(r"( 00:00:00)?([+-]\d\d:\d\d)?$", "", regex=True)
        for each in (index, labels)
    )
    if not ours.equals(theirs) and ours.isin(theirs).all():
        raise ValueError(
            f"{name} has the labels of X in another order, but as {labels.dtype} and "
            f"not {index.dtype}. Give both indexes one type."
        )


def _by_label(
    values: Any,
    distinct: Any,
    positions: Positions,
    index: pd.Index,
    name: str,
    inner: bool,
) -> Any:
    if len(distinct) < len(values) and not distinct.reindex(values.index).equals(
        values
    ):
        raise ValueError(
            f"{name} cannot be matched to X: its index repeats labels with "
            "different values. Reset the table's index before you sort, split or "
            "prepare it, or pass an array in the order of the rows of X."
        )
    matched = distinct.iloc[positions]
    if len(values) == len(index):
        doubtful = (_is_bare(index) or _is_bare(values.index)) and not (
            matched.set_axis(values.index).equals(values)
        )
    elif _is_bare(index) and not inner:
        raise ValueError(
            f"{name} has {len(values):,} entries but X has {len(index):,} rows, "
            "numbered from 0, so their labels may have been reset. Take "
            f"{name} from the same rows as X. For a nested search, name a column of X, "
            "or use cvlab.evaluate."
        )
    else:  # These may be some of the rows of a table that was rebuilt from an array.
        doubtful = (
            index.dtype.kind == "i"
            and index.is_monotonic_increasing
            and not _rises(positions)
        )
    if doubtful:
        raise ValueError(
            f"{name} has the index of X in another order, and one of the two may have "
            "been reset. If both still have the labels of the table that they came "
            f"from, as after prepare_table or sort_values, pass {name}.loc[X.index]. "
            "Only if the rows are already in the same order, and one side lost its "
            f"labels to reset_index or an array, pass {name}.to_numpy()."
        )
    return matched


def _positions(labels: pd.Index, wanted: pd.Index) -> Positions:
    if labels.nlevels != wanted.nlevels:
        return np.full(len(wanted), -1)
    names = list(wanted.names)
    if (
        list(labels.names) != names
        and None not in names
        and {*labels.names} == {*names}
    ):
        labels = labels.reorder_levels(names)
    return labels.get_indexer(wanted)


def _is_bare(index: pd.Index) -> bool:
    return index.dtype.kind in "iu" and index.equals(pd.RangeIndex(len(index)))


def _rises(positions: Positions) -> bool:
    return bool((np.diff(positions) >= 0).all())
