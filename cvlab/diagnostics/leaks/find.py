"""Run every check on a table, in an order in which none misleads the next."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cvlab.core.data import Data
from cvlab.core.rows import Positions
from cvlab.core.seeds import Seed, random_source
from cvlab.diagnostics.leaks.copies import find_edited_copies, find_exact_copies
from cvlab.diagnostics.leaks.findings import (
    COPIES,
    EDITED,
    HIDDEN_GROUPS,
    IDENTIFIER,
    INTERPOLATED,
    KINDS,
    PROXY,
    TEST_COPIES,
    Leaks,
    Notes,
)
from cvlab.diagnostics.leaks.hidden_groups import find_hidden_groups, find_keyed_groups
from cvlab.diagnostics.leaks.identifiers import check_identifiers, identifiers
from cvlab.diagnostics.leaks.labels import (
    NO_LINKS,
    connected,
    crossed,
    first_rows,
    joined,
    links_of,
)
from cvlab.diagnostics.leaks.neighbours import LEAST_ROWS, WHOLE_TABLE, Cells
from cvlab.diagnostics.leaks.overlap import find_overlap
from cvlab.diagnostics.leaks.oversampling import find_interpolated_rows
from cvlab.diagnostics.leaks.proxies import find_proxies
from cvlab.diagnostics.leaks.reading import read_frame, read_table, with_test
from cvlab.diagnostics.leaks.table import TEXT, Table, same_values

LEAST_IN_CLASS = 5
CROSSED = (
    "These rows cut across the groups that you gave, and joining both would make one "
    "group of most rows. So .groups does not keep yours whole."
)


def find_leaks(
    X: Any,
    y: Any,
    *,
    test: Any = None,
    groups: Any = None,
    times: Any = None,
    random_state: Seed = 0,
) -> Leaks:
    """Look in a table for what would make a validation score too good.

    It looks for four kinds of leak. `audit` checks the splits instead.

    - ``"copies"``: rows that repeat others, exactly, with edits, or as points between
      two rows, and test rows that repeat training rows.
    - ``"identifier"``: a name or number for each row, whose order predicts the target.
    - ``"target_proxy"``: a column, or a few, whose values or words predict far better
      than all the rest, whose gaps follow the target, or that add up to it or hold
      its group's mean. An honest column can do that too, so the finding is a question.
      A strong factor, such as a dose, is only listed as not checked.
    - ``"hidden_groups"``: sets of rows, such as one patient's visits, that a model
      can recognise when folds cut through them.

    Parameters
    ----------
    X : frame or array
        The features as they are: numbers, text, categories, dates and gaps. Text
        such as ``"$1,250"`` is read as a number.
    y : array-like
        Classes or a quantity.
    test : frame or array, optional
        Test rows, or a pair ``(X_test, y_test)``. Their features are compared with
        those of ``X``.
    groups, times : array-like or str, optional
        What your splits already respect, as values or as a column's name. Copies and
        hidden groups within these groups are left out, as are mere spells of time.
    random_state : int, Generator or RandomState, default 0
        Seeds the samples and models that the checks use.

    Returns
    -------
    Leaks

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> find_leaks(X, y).table.empty
    True
    >>> rows = np.r_[0:442, 0:50]
    >>> leaks = find_leaks(X[rows], y[rows])
    >>> leaks.table.kind.tolist(), leaks.groups[[3, 445]].tolist()
    (['copies'], [3, 3])
    """
    data = Data(X, y, groups=groups, times=times)
    random, notes, frame = random_source(random_state), Notes(), read_frame(data)
    both = None if test is None else with_test(data, frame, test)
    table = read_table(data, frame, random)
    names, links = [], NO_LINKS
    if len(table) < LEAST_ROWS:
        notes.skip(f"X has fewer than {LEAST_ROWS} rows.", *KINDS)
    else:
        if _barely_varies(table):
            why = f"y needs two values, or two classes of {LEAST_IN_CLASS} rows each."
            notes.skip(why, IDENTIFIER, PROXY, HIDDEN_GROUPS)
        names = identifiers(table, frame)
        if notes.can_check(IDENTIFIER):
            check_identifiers(table, frame[names], notes, random)
        texts = {column.name for column in table.columns if column.kind == TEXT}
        texts -= {finding.column for finding in notes.findings}
        passed = [name for name in names if name in texts]
        links = _check_features(table.without(names), frame, passed, notes, random)
    labels = joined(connected(len(table), links), table.groups) if links.size else None
    if labels is not None and crossed(table.groups, labels).max() > table.groups.max():
        notes.advise(CROSSED, COPIES, HIDDEN_GROUPS)
    if both is None:
        notes.skip("Pass the test rows as test=.", TEST_COPIES)
    else:
        stacked = read_table(Data(both, np.zeros(len(both))), both, random)
        find_overlap(stacked.without(names), len(frame), notes, random)
    return Leaks(notes.table(), labels, notes.not_checked)


def _barely_varies(table: Table) -> bool:
    least = LEAST_IN_CLASS if table.target.kind == TEXT else 1
    return bool((np.bincount(table.target.codes) >= least).sum() < 2)


def _check_features(
    table: Table,
    frame: pd.DataFrame,
    labels: list[Any],
    notes: Notes,
    random: np.random.RandomState,
) -> Positions:
    """Run the checks that identifiers would blind, and link the rows that they tie."""
    if not table.columns:
        why = "X has no column that varies, other than identifiers."
        notes.skip(why, COPIES, PROXY, HIDDEN_GROUPS)
        return NO_LINKS
    same = same_values([*table.columns, table.target])
    distinct = table.take(np.flatnonzero(first_rows(same) == np.arange(len(table))))
    cells = Cells(distinct, random)
    enough = len(distinct) >= LEAST_ROWS
    has_copies = enough and find_exact_copies(cells, same, table.groups, notes)
    proxies = []
    if notes.can_check(PROXY):
        rows = distinct if has_copies else table
        proxies = find_proxies(rows, frame, labels, notes, random)
    links = NO_LINKS
    if not enough or not table.without(proxies).columns:
        why = f"Fewer than {LEAST_ROWS} rows differ in the columns that can be used."
        notes.skip(why, EDITED if enough else COPIES, INTERPOLATED, HIDDEN_GROUPS)
    else:
        if proxies:  # Neighbours by a proxy would always share the target.
            cells = Cells(distinct.without(proxies), random)
        links = _check_like_rows(cells, len(table), notes, random)
    return np.hstack([links, links_of(same)]) if has_copies or links.size else links


def _check_like_rows(
    cells: Cells, n_rows: int, notes: Notes, random: np.random.RandomState
) -> Positions:
    table, links = cells.table, find_interpolated_rows(cells, n_rows, notes)
    # The cells of a large table break groups into pairs, which would pass for copies.
    if len(table) > WHOLE_TABLE and not links.size and notes.can_check(HIDDEN_GROUPS):
        labels = find_keyed_groups(cells, notes, random)
        if labels is not None:
            cells = Cells(replace(table, groups=joined(labels, table.groups)), random)
            edited = find_edited_copies(cells, n_rows, notes)
            return np.hstack([table.rows[links_of(labels)], edited])
    if not links.size:
        links = find_edited_copies(cells, n_rows, notes)
    if not notes.can_check(HIDDEN_GROUPS):
        return links
    if links.size:
        originals = np.flatnonzero(~np.isin(cells.table.rows, links[0]))
        cells = Cells(cells.table.take(originals), random)
    return np.hstack([links, find_hidden_groups(cells, notes, random)])
