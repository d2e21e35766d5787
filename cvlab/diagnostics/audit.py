"""Check splits against what the model will meet."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from cvlab.core.data import ROW_ORDER, Data
from cvlab.core.meets import (
    KNOWN_GROUPS,
    LATER_TIMES,
    NEW_GROUPS,
    NEW_REGION,
    NEW_ROWS,
    SAME_REGION,
    SITUATIONS,
    Meets,
    read_meets,
)
from cvlab.core.rows import Split
from cvlab.diagnostics.check import Case, Sides
from cvlab.diagnostics.split_checks import CHECKS
from cvlab.diagnostics.two_tables import (
    read_both,
    refuse_steps_over_a_gap,
    stacked,
    without_target,
)
from cvlab.diagnostics.verdict import SEVERITIES, Audit
from cvlab.splitters.spans import Span
from cvlab.splitters.stream import SplitStream
from cvlab.splitters.timeline import check_label_settings

__all__ = ["Audit", "audit", "with_own_columns"]

# The situations that need each column. It is taken to mean the first of them.
NEEDED_BY = {
    "groups": (NEW_GROUPS, KNOWN_GROUPS),
    "times": (LATER_TIMES,),
    "coordinates": (NEW_REGION, SAME_REGION),
}
PASS_TIMES = f'Pass times=, or times="{ROW_ORDER}" if each row is later than the last.'


def audit(
    cv: Any,
    X: Any,
    y: Any = None,
    *,
    meets: Meets | None = None,
    groups: Any = None,
    times: Any = None,
    horizon: Span | None = None,
    label_end: Any = None,
    coordinates: Any = None,
) -> Audit:
    """Find where the splits contradict what the model will meet. Nothing is fitted.

    The table counts training rows: ``shared_rows`` are validated too,
    ``duplicate_rows`` have an identical twin that is, ``shared_groups`` belong to a
    validated group, ``future_rows`` lie at or after the first validation time, and
    ``overlapping_labels`` have a label interval that touches a validation row's.
    It counts validation rows too: ``unseen_groups`` belong to a group with no
    training row, and ``near_rows`` have a training row at their own site or the
    next one; a tight group is one site. ``missing_classes`` counts the classes absent
    from either side.

    Parameters
    ----------
    cv, X
        As in `evaluate`. Or a training table and a test table, whose columns are
        matched by name. Then give each column as a name, or as a pair such as
        ``(y_train, y_test)``. The test table may lack the target.
    y : array or Series, optional
        The target. Text, booleans and up to 30 whole numbers count as classes.
    meets : str or list of str, optional
        ``"new rows"``, ``"new groups"``, ``"known groups"``, ``"later times"``,
        ``"a new region"`` or ``"the same region"``. By default groups mean new
        groups, times mean later times, and coordinates mean a new region.
    groups, times, coordinates : optional
        They also reach a splitter that has none. By default the times and
        coordinates are the splitter's own, or the dates in the index of ``X``.
    horizon, label_end : optional
        How long each label truly lasts, as in `PurgedKFold`; by default the
        splitter's own. They never reach the splitter, which is checked against them.

    Returns
    -------
    Audit

    Examples
    --------
    >>> from sklearn.model_selection import KFold
    >>> shops = list("aabbcc")
    >>> report = audit(KFold(2), np.arange(6), groups=shops, meets="new groups")
    >>> report.table["shared_groups"].tolist(), report.leaks
    ([1, 1], ['shared_groups'])
    >>> train, test = pd.DataFrame({"year": [1, 2, 3]}), pd.DataFrame({"year": [4]})
    >>> audit(train, test, times="year", meets="later times").summary
    'No leak found by the checks that ran.'
    """
    named = None if meets is None else read_meets(meets)
    check_label_settings(horizon, label_end)
    known = {"y": y, "groups": groups, "times": times, "coordinates": coordinates}
    splits: Iterable[Split]
    if _is_table(cv):
        X_train, X_test, known["y"] = without_target(cv, X, y)
        train, test = read_both(X_train, X_test, label_end=label_end, **known)
        data = stacked(train, test)
        refuse_steps_over_a_gap(train, test, horizon)
        splits = [(np.arange(train.n_rows), np.arange(train.n_rows, data.n_rows))]
    else:
        data = Data(X, **known)
        splits = SplitStream(cv, data)
        data = with_own_columns(data.knowing(label_end=label_end), cv)
        if horizon is None and label_end is None and _shares_clock(cv, data):
            data = data.knowing(label_end=getattr(cv, "label_end", None))
            horizon = getattr(cv, "horizon", None)
    if data.clock is None and (horizon or label_end is not None):
        raise ValueError(f"horizon and label_end need the rows' times. {PASS_TIMES}")
    situations, assumption = _situations(named, data)
    return _run(Case(data, horizon or None, situations), splits, assumption)


def with_own_columns(data: Data, cv: Any) -> Data:
    """Fill in the times and coordinates that only the splitter was given.

    A splitter's "row order" is its guess, and says nothing of when the rows happened.
    """
    own: dict[str, Any] = {
        name: getattr(cv, name, None)
        for name in ("times", "coordinates")
        if getattr(data, name) is None
    }
    if isinstance(own.get("times"), str) and own["times"] == ROW_ORDER:
        del own["times"]
    return data.knowing(**own)


def _is_table(cv: Any) -> bool:
    """Tell a table from a splitter, and from an array that holds splits."""
    if isinstance(cv, np.ndarray | pd.Series):
        cells = np.asarray(cv)
        holds_splits = cells.dtype == object and cells.size and np.ndim(cells.flat[0])
        return not holds_splits and (cells.ndim < 3 or cells.dtype.kind not in "ib")
    return hasattr(cv, "shape")


def _shares_clock(cv: Any, data: Data) -> bool:
    """Whether the splitter's spans are measured on the audit's times."""
    own = data.knowing(times=getattr(cv, "times", None))
    return data.clock is not None and data.clock.equals(own.clock)


def _situations(
    named: frozenset[str] | None, data: Data
) -> tuple[tuple[str, ...], str]:
    """Return what the model will meet, and words that own up to any guess."""
    given = {
        "groups": data.groups,
        "times": data.clock,
        "coordinates": data.coordinates,
    }
    if named is None:
        taken = {c: NEEDED_BY[c][0] for c in given if given[c] is not None}
        words = " and ".join(f"{c} to mean {taken[c]}" for c in taken)
        assumption = words and f"Without meets=, the audit takes {words}."
        return tuple(taken.values()) or (NEW_ROWS,), assumption
    for column, situations in NEEDED_BY.items():
        if given[column] is None and (needy := named.intersection(situations)):
            raise ValueError(
                f"meets={min(needy)!r} cannot be checked without the rows' {column}. "
                + (PASS_TIMES if column == "times" else f"Pass {column}=.")
            )
    return tuple(each for each in SITUATIONS if each in named), ""


def _run(case: Case, splits: Iterable[Split], assumption: str) -> Audit:
    checks = [check(case) for check in CHECKS]
    lacks = [check.lacks() for check in checks]
    running = [check for check, lack in zip(checks, lacks, strict=True) if not lack]
    counts = []
    for train, test in splits:
        sides = Sides(train, test, case.data.n_rows)
        found = (check.count(sides) for check in running)
        counts.append([len(train), len(test), *found])
    sizes = ["n_train", "n_test"]
    table = (
        pd.DataFrame(counts, columns=sizes + [check.kind for check in running])
        .reindex(columns=sizes + [check.kind for check in checks])
        .astype("Int64")
        .rename_axis("split")
    )
    findings = sorted(
        filter(None, (check.judge(table[check.kind]) for check in running)),
        key=lambda finding: SEVERITIES.index(finding.severity),
    )
    lacking = {what: how for lack in lacks for what, how in lack.items()}
    return Audit(table, findings, lacking, case.meets, assumption)
