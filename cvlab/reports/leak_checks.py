"""Turn the leaks in a job's table into findings."""

from __future__ import annotations

from typing import Any

from cvlab.core.meets import NEW_GROUPS
from cvlab.diagnostics.audit import audit
from cvlab.diagnostics.leaks import find_leaks
from cvlab.diagnostics.leaks.findings import (
    COPIES,
    EDITED,
    HIDDEN_GROUPS,
    IDENTIFIER,
    INTERPOLATED,
    KINDS,
    PROXY,
    TEST_COPIES,
    timing_of,
)
from cvlab.diagnostics.verdict import BY_DESIGN, CAUTION, LEAK, Finding
from cvlab.reports.findings import LATE_TARGET, Checks
from cvlab.reports.hindsight import shifted_copies, telling_columns
from cvlab.reports.job import Job
from cvlab.reports.request import Request

SOUGHT = {
    COPIES: "copies of rows",
    IDENTIFIER: "row numbers that predict the target",
    PROXY: "columns that stand in for the target",
    HIDDEN_GROUPS: "hidden groups",
}
RENAMED = SOUGHT | {INTERPOLATED: "rows made by oversampling"}
VOUCHED = "You have said that it is known in time."
REMEDIES = {
    COPIES: "Remove the copies, and make the report again.",
    HIDDEN_GROUPS: "Find what these rows share, such as a patient or a shop, and name "
    "its column as the group. Then say whether the model will meet 'new groups' or "
    "'known groups'.",
    PROXY: "If not, drop the column. If so, it is just a strong feature: list it "
    "under the option 'known'.",
}


def check_table(checks: Checks, job: Job, request: Request) -> None:
    """Add what `find_leaks` says of the columns as they were read."""
    data = job.data
    if not request.leaks:
        checks.not_checked["leaks in the table"] = "The search was turned off."
        return
    # A copy under a new group's name is still a copy.
    hidden = [] if job.knows_groups else job.columns("group")
    X = job.as_read.drop(columns=hidden, errors="ignore")
    try:
        leaks = find_leaks(X, job.y, groups=data.groups, times=data.times)
    except ValueError as error:
        checks.not_checked["leaks in the table"] = str(error)
        return
    declared, unused = job.columns("time", "group"), job.columns("left out")
    for kind, column, evidence, remedy in leaks.table.itertuples(index=False):
        severity = LEAK
        if kind == PROXY or ".groups" in remedy:
            remedy = REMEDIES[kind]
        if column is None:
            if leaks.groups is not None and not _are_cut(leaks.groups, job):
                severity = CAUTION
                remedy = "No split parts these rows, so they do not flatter the score."
            else:
                checks.groups = leaks.groups
        elif column in declared:
            continue
        elif column in request.known:
            severity, remedy = BY_DESIGN, VOUCHED
        elif column in unused and column not in job.X:
            severity = BY_DESIGN
            remedy = (
                "The model does not get this column. If the order follows time or a "
                "batch that you have not named, name it."
            )
        else:
            checks.suspects.append(column)
        checks.findings.append(Finding(kind, severity, evidence, remedy))
    for column in X:
        why = leaks.not_checked.pop(timing_of(column), "")
        # In a forecast any trend looks strong, and the verdict names the features.
        if why and column not in request.known and not job.ahead:
            evidence = f"Is column {column!r} known before the target is? {why}"
            checks.findings.append(Finding(PROXY, CAUTION, evidence, REMEDIES[PROXY]))
            checks.strong.append(column)
    sought, skipped = dict(SOUGHT), set(leaks.not_checked)
    if skipped & {EDITED, INTERPOLATED}:
        sought[COPIES] = f"exact{' or edited' * (EDITED not in skipped)} copies of rows"
    if skipped - {*KINDS, EDITED, INTERPOLATED, TEST_COPIES}:
        sought[PROXY] = "stand-in for the target in what could be searched"
    barred = skipped | {finding.kind for finding in checks.findings}
    checks.passed |= {k: f"no {sought[k]}" for k in sought if k not in barred}
    for kind, why in leaks.not_checked.items():
        if kind != TEST_COPIES:
            checks.not_checked[RENAMED.get(kind, kind)] = why


def check_past(checks: Checks, job: Job, request: Request) -> None:
    """Look in a forecast for leaks that pass from one row to another."""
    if (past := job.history.past) is None:
        return
    if job.history.is_pooled:
        checks.not_checked["each series' own last value"] = (
            "Several rows share a time, and the baseline takes them together. If they "
            "belong to separate series, name the columns that part them as the group."
        )
    if not request.leaks or not job.data.X.shape[1] - len(job.data.date_features):
        return
    shifts = shifted_copies(job, past)
    # A user's model gets no earlier rows.
    telling = {} if job.form else telling_columns(job)
    if shifts is None or telling is None:
        checks.not_checked["leaks through earlier rows"] = (
            "The rows are too few, or the target changes too seldom."
        )
    shifts, telling = shifts or {}, telling or {}
    later = {name: count for name, count in shifts.items() if count > 0}
    for name in shifts.keys() - later:
        telling[name] = f"It holds the target of {_steps(-shifts[name])} later."
    noted = " ".join(f.evidence for f in checks.findings if f.kind == PROXY)
    for column in job.given:
        question = f"Is column {column!r} known before the target is?"
        if str(column) in telling and question not in noted:
            is_known = column in request.known
            severity, remedy = (
                (BY_DESIGN, VOUCHED) if is_known else (LEAK, REMEDIES[PROXY])
            )
            evidence = f"{question} {telling[str(column)]}"
            checks.findings.append(Finding(PROXY, severity, evidence, remedy))
            checks.suspects += [column] * (not is_known)
            checks.passed.pop(PROXY, None)
    if later and (count := min(later.values())) > past.lead:
        name, horizon = min(later, key=later.__getitem__), _steps(count - 1)
        evidence = (
            f"Is the target known at its own row's time? It equals column {name!r} "
            f"{_steps(count)} later."
        )
        remedy = (
            "If it was moved back from then, the model and the baseline read targets "
            f"that are not yet known: give the horizon {horizon!r}."
        )
        if not request.states_horizon:
            remedy += " If the column only repeats earlier targets, give the horizon 0."
            checks.horizon = horizon
        severity = CAUTION if request.states_horizon else LEAK
        checks.findings.insert(0, Finding(LATE_TARGET, severity, evidence, remedy))


def _steps(count: int) -> str:
    return f"{count} step{'s' * (count != 1)}"


def _are_cut(groups: Any, job: Job) -> bool:
    """Whether some split has rows of one of these groups on both sides."""
    return bool(
        audit(job.splits, groups, groups=groups, meets=NEW_GROUPS)
        .table["shared_groups"]
        .any()
    )
