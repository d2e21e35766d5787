"""From a table to a validation report."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cvlab.core.meets import Meets
from cvlab.core.metric_choice import MetricChoice
from cvlab.core.rows import as_frame
from cvlab.reports.answer import SUSPECT, Answer
from cvlab.reports.checks import run_checks
from cvlab.reports.code import reproducing_code
from cvlab.reports.findings import Checks
from cvlab.reports.mending import clear_idle_suspects, mend
from cvlab.reports.page import page_body
from cvlab.reports.request import (
    Request,
    as_list,
    check_target,
    joint_group,
    real_horizon,
    situations,
    wants_classes,
)
from cvlab.reports.result import Report
from cvlab.reports.scoring import Scorecard, choose_metrics, score_job
from cvlab.reports.series import with_group
from cvlab.reports.setup import set_up
from cvlab.splitters.spans import Span
from cvlab.tables.opening import numbered
from cvlab.tables.prepare import prepare_table
from cvlab.tables.reading import read_table

FEWEST_ROWS = 10


def report(
    table: Any,
    target: Hashable,
    *,
    meets: Meets,
    group: Hashable | Sequence[Hashable] | None = None,
    time: Hashable | Sequence[Hashable] | None = None,
    coordinates: Sequence[Hashable] | None = None,
    horizon: Span | None = None,
    weights: Hashable | None = None,
    drop: Iterable[Hashable] = (),
    model: Any = None,
    metric: MetricChoice = None,
    known: Iterable[Hashable] = (),
    leaks: bool = True,
    categories: Iterable[Hashable] = (),
    classes: bool | None = None,
    read: Mapping[str, Any] | None = None,
    n_jobs: int | None = None,
    progress: Callable[[str], object] | None = None,
) -> Report:
    """Say what score to expect on a table, and whether to believe it.

    It picks the splitter, scores a model beside simple rules, and looks for leaks.
    The same input gives the same report.

    Parameters
    ----------
    table : pandas or polars frame, or path
        A path is opened with `read_table`.
    target : column name
        What to predict.
    meets : str or list of str
        What the model will meet: ``"new rows"``, ``"new groups"``, ``"known
        groups"``, ``"later times"``, ``"a new region"`` or ``"the same region"``.
    group, time, coordinates, weights, drop, categories, classes
        As in `prepare_table`. The group is a feature unless groups will be new.
        Several columns, such as ``["shop", "item"]``, make a group of each combination.
    horizon : span, optional
        How long after its time a row's target stays unknown. With none or 0, a forecast
        may use the target one step back. With ``"6 days"`` it is made a week ahead.
    model : estimator, optional
        A classifier, regressor or pipeline. It gets the table's features as they
        are or, if it fails on those, encoded as numbers. By default linear models
        and trees are blended, in shares that are learned inside each split.
    metric : str, function, scorer or Metric, optional
        By default RMSE or the error rate. Where one class has over 80% of the rows,
        it is AUC or log loss.
    known : list of column names, optional
        Strong features that you know to be honest, so that they raise no alarm.
    leaks : bool, default True
        False skips `find_leaks`, as for a second model on a table that has passed.
        The page then lists it as not checked.
    read : dict, optional
        Options for `read_table`.
    n_jobs : int, optional
        Number of joblib workers. Results do not depend on it.
    progress : function, optional
        Called with a few words as each stage begins.

    Returns
    -------
    Report

    Examples
    --------
    >>> day = np.arange(200)
    >>> sold = 50 + day + np.random.default_rng(888).normal(0, 2, 200)
    >>> table = pd.DataFrame({"day": day, "sold": sold})
    >>> result = report(table, "sold", meets="later times", time="day")
    >>> result.outcome, round(result.estimate)
    ('better', 2)
    """
    parts = [*dict.fromkeys(as_list(group))]
    columns: dict[str, Any] = {
        "group": parts[0] if parts else None,
        "time": time,
        "coordinates": None if coordinates is None else as_list(coordinates),
        "weights": weights,
        "drop": as_list(drop) or None,
        "categories": as_list(categories) or None,
        "classes": wants_classes(model, metric, classes),
    }
    if len(parts) > 1:
        if target in parts:
            raise ValueError(f"{target!r} is the target, so it can have no other role.")
        columns |= joint_group(parts, situations(meets), columns)
    request = Request(
        target,
        situations(meets),
        real_horizon(horizon),
        {name: value for name, value in columns.items() if value is not None},
        model,
        metric,
        as_list(known),
        leaks,
        os.fspath(table) if isinstance(table, str | os.PathLike) else None,
        read or {},
        n_jobs,
        parts if len(parts) > 1 else [],
        horizon is not None,
    )
    if request.path is not None:
        table = read_table(request.path, **request.read)
    if request.group_parts:
        table = with_group(table, request.group_parts)
    if classes is None:
        check_target(table, request)
    with warnings.catch_warnings():
        # The audit speaks to both of these, on the page.
        warnings.filterwarnings("ignore", r"\w+ ignores (groups|times)|The least popul")
        return _make(table, request, progress or (lambda words: None))


def _make(table: Any, request: Request, announce: Callable[[str], object]) -> Report:
    if isinstance(table, pd.DataFrame | pd.Series):  # Its labels must play no part.
        named = [name for names in request.columns.values() for name in as_list(names)]
        table = numbered(as_frame(table), [request.target, *named])
    data = prepare_table(table, request.target, keep_text=True, **request.columns)
    if len(data.y) < FEWEST_ROWS:
        raise ValueError(
            f"A report needs at least {FEWEST_ROWS} usable rows, and the table has "
            f"{len(data.y)}. Use more data."
        )
    if lacking := [name for name in request.known if str(name) not in data.roles]:
        raise ValueError(f"The table has no column {lacking[0]!r}, which known names.")
    job = set_up(table, data, **request.setting)
    metrics, why_metric = choose_metrics(job, request)
    announce(f"Scoring the model on {len(job.splits)} splits of {len(job.y):,} rows")
    card = score_job(job, request, metrics)
    answer = Answer(card, card.rules())
    announce("Looking for leaks and shifts")
    checks = run_checks(card.job, request)
    mended = mend(table, request, answer, checks)
    clear_idle_suspects(answer, checks, mended)
    announce("Trying shuffled folds, and drawing the page")
    shuffled = _shuffled(card, checks)
    sentences = answer.verdict(checks, mended)
    results = {"the model": card.model} | answer.rules
    scores = pd.DataFrame(
        {m.label: [card.score(each, m) for each in results.values()] for m in metrics},
        index=list(results),
    )
    shown: dict[str, Any] = {
        "outcome": SUSPECT if checks.leaks else answer.outcome,
        "shuffled": shuffled,
        "scores": scores,
        "code": reproducing_code(card, request),
    }
    title = f"Validation report: {request.target}"
    return Report(
        **shown,
        verdict=" ".join(sentences),
        metric=card.metric.name,
        estimate=answer.estimate,
        interval=answer.interval,
        baseline=answer.baseline,
        splits=[(data.rows[train], data.rows[held]) for train, held in job.splits],
        findings=checks.findings,
        not_checked=checks.not_checked,
        _title=title,
        _body=page_body(
            answer,
            **shown,
            title=title,
            request=request,
            sentences=sentences,
            checks=checks,
            mended=mended if checks.leaks else {},
            why_metric=why_metric,
        ),
        _source=Path(request.path).expanduser().resolve() if request.path else None,
    )


def _shuffled(card: Scorecard, checks: Checks) -> float | None:
    try:
        score = card.shuffled()
    except ValueError as error:
        checks.not_checked["shuffled folds"] = str(error)
        return None
    if score is not None and np.isnan(score):
        checks.not_checked["shuffled folds"] = "The metric is undefined on one of them."
        return None
    return score
