"""Score the model again with the leaks stopped, to show what they are worth."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cvlab.core.meets import LATER_TIMES, NEW_GROUPS, NEW_REGION
from cvlab.diagnostics.leaks.findings import PROXY
from cvlab.diagnostics.verdict import CAUTION
from cvlab.reports.answer import Answer
from cvlab.reports.findings import Checks
from cvlab.reports.request import Request
from cvlab.reports.scoring import score_job
from cvlab.reports.setup import set_up
from cvlab.tables.prepare import prepare_table

NO_GAIN = 0.03


def mend(
    table: Any, request: Request, answer: Answer, checks: Checks
) -> dict[str, float]:
    """Map what was done, in words, to the new score. Empty if nothing could be."""
    job, meets, changes = answer.card.job, request.meets, []
    data = job.data
    is_bound = {LATER_TIMES, NEW_REGION}.intersection(meets) or request.horizon
    try:
        if checks.suspects:
            drop = [*request.columns.get("drop", ()), *checks.suspects]
            columns = {**request.columns, "drop": drop}
            data = prepare_table(table, request.target, keep_text=True, **columns)
            changes.append(f"without {', '.join(map(repr, checks.suspects))}")
        if checks.groups is not None and not (is_bound or job.knows_groups):
            groups = pd.Series(np.asarray(checks.groups), data.X.index)
            data, meets = replace(data, groups=groups), (NEW_GROUPS,)
            changes.append("with the related rows kept in one fold")
        setting = request.setting | {"meets": meets}
        if checks.horizon:
            setting["horizon"] = checks.horizon
            changes.append(f"with the horizon {checks.horizon!r}")
        if not changes:
            return {}
        mended = set_up(table, data, **setting)
        card = score_job(mended, request, [answer.card.metric])
    except ValueError:  # Nothing is left to predict from, or the model needs it.
        return {}
    how = " and ".join(changes)
    return {how[0].upper() + how[1:]: card.score(card.model)}


def clear_idle_suspects(
    answer: Answer, checks: Checks, mended: dict[str, float]
) -> None:
    """Demote a stand-in for the target that adds nothing to a forecast.

    `find_leaks` weighs a column against the other columns, and not against the
    target's own past. In a series, anything that shares the trend looks strong there.
    """
    if not answer.card.job.ahead or any(leak.kind != PROXY for leak in checks.leaks):
        return
    for how, score in mended.items():
        if answer.is_near(score, NO_GAIN) or answer.is_better(score, answer.estimate):
            remedy = (
                f"The score does not rest on it. {how}, it is {answer.write(score)}."
            )
            checks.findings = [
                replace(found, severity=CAUTION, remedy=remedy)
                if found.is_leak
                else found
                for found in checks.findings
            ]
