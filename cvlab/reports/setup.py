"""From a prepared table to the features, model and rules that are to be scored."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier, DummyRegressor

from cvlab.core.data import Data
from cvlab.core.meets import LATER_TIMES, NEW_GROUPS, Meets
from cvlab.core.rows import as_frame
from cvlab.reports.blend import BlendClassifier, BlendRegressor
from cvlab.reports.history import DRIFT, LAST, History, read_history
from cvlab.reports.job import Job
from cvlab.reports.request import situations
from cvlab.reports.rules import ClassBy, MeanBy, Repeat
from cvlab.reports.series import find_series
from cvlab.reports.splitting import report_splitter
from cvlab.splitters.spans import Span
from cvlab.splitters.stream import SplitStream
from cvlab.tables.prepare import PreparedTable

CALENDAR = " (month)", " (weekday)", " (hour)"


def set_up(
    table: Any,
    data: PreparedTable,
    meets: Meets,
    horizon: Span | None = None,
    drop: Collection[Any] = (),
) -> Job:
    """Return the job for the default model. ``data`` was prepared from ``table``.

    Parameters
    ----------
    table : pandas or polars frame
    data : PreparedTable
        From `prepare_table`, with ``keep_text=True``.
    meets, horizon
        As in `report`.
    drop : list of column names, optional
        A group, time or coordinate that must be no feature.

    Returns
    -------
    Job
        Its ``model``, ``X`` and ``y`` are for `evaluate`, in the order of ``data``.

    Examples
    --------
    >>> from cvlab import prepare_table
    >>> table = pd.DataFrame({"day": range(30), "sold": np.arange(30.0) ** 2})
    >>> job = set_up(table, prepare_table(table, "sold", time="day"), "later times")
    >>> job.X["sold: last value"].head(4).tolist()
    [nan, 0.0, 1.0, 4.0]
    """
    named, given = situations(meets), _own_columns(table, data)
    y = data.y
    if isinstance(y.dtype, pd.CategoricalDtype):
        y = y.cat.remove_unused_categories()
    rows = Data(
        data.X, y, groups=data.groups, times=data.times, coordinates=data.coordinates
    )
    choice = report_splitter(named, rows, horizon, data.classes)
    splits = list(SplitStream(choice.cv, rows))
    job = Job(data.X, y, None, data, given, named, choice, splits, data.X, drop)
    return _with_default_model(job, rows, horizon)


def _own_columns(table: Any, data: PreparedTable) -> pd.DataFrame:
    frame = as_frame(table).copy(deep=False)
    frame.attrs = {}
    levels = [n for n in frame.index.names if str(n) in data.roles and n not in frame]
    frame = frame.reset_index(levels) if levels else frame
    return frame.take(data.rows).set_axis(data.X.index)


def _with_default_model(job: Job, rows: Data, horizon: Span | None) -> Job:
    data, extra = job.data, {}
    labels = [
        *data.categories,
        *(c for c in data.date_features if c.endswith(CALENDAR)),
    ]
    rules: dict[str, Any] = {"always guessing the mean": DummyRegressor()}
    if data.classes:
        rules = {"always guessing the commonest class": DummyClassifier()}
    is_forecast = LATER_TIMES in job.meets and NEW_GROUPS not in job.meets
    for group in map(str, job.group_features):
        extra[group] = pd.factorize(data.groups)[0].astype(float)
        labels.append(group)
        if data.classes:
            rules["guessing each group's commonest class"] = ClassBy(group)
        elif not is_forecast:
            rules["guessing each group's mean"] = MeanBy(group)
    settings: dict[str, Any] = {}
    history, made = History(), {}
    if is_forecast:
        history, keys = _history(job, rows, horizon)
        prefix = f"{job.y.name}: "
        while any(name.startswith(prefix) for name in [*data.X, *extra]):
            prefix += "_"
        columns = history.levels | history.others | history.phases
        made = {prefix + name: values for name, values in columns.items()}
        labels += [prefix + name for name in history.phases]
        if data.classes:
            rules[_of_series("repeating the last class", job, keys)] = ClassBy(
                prefix + LAST
            )
            labels += [prefix + LAST] * (job.y.nunique() > 2)
        else:
            for words, name in history.rules.items():
                read = [*dict.fromkeys([prefix + name, prefix + LAST])]
                rules[_of_series(words, job, keys)] = Repeat(read)
            settings["levels"] = [prefix + name for name in history.levels]
            settings["rules"] = [prefix + n for n in (*history.rules.values(), DRIFT)]
    kept = data.X.drop(columns=_idle_calendar(job), errors="ignore")
    labels = [name for name in labels if name in kept or name not in data.X]
    X = pd.concat([kept, pd.DataFrame(extra | made, data.X.index)], axis=1)
    if not X.shape[1]:
        raise ValueError(
            "No column is left to predict from. Add features, or for a series pass "
            "time=NAME and meets='later times'."
        )
    kind = BlendClassifier if data.classes else BlendRegressor
    model = kind(job.meets, horizon, labels, data.text_features, **settings)
    return replace(
        job, X=X, known=X, model=model, rules=rules, added=[*made], history=history
    )


def _history(
    job: Job, rows: Data, horizon: Span | None
) -> tuple[History, list[str] | None]:
    """Return the past of each series, and the features that tell those apart."""
    data = job.data
    others = {*data.categories, *data.text_features, *data.date_features}
    numbers = data.X[[name for name in data.X if name not in others]]
    y = pd.factorize(job.y, sort=True)[0] if data.classes else job.y.to_numpy()
    keyed = data.X.drop(columns=[*data.text_features, *data.date_features])
    series, keys = find_series(keyed, data.groups, data.times)
    past = rows.with_features(numbers).knowing(y=y, groups=series)
    n_early = len(job.splits[0][0])
    time = str(getattr(data.times, "name", ""))
    history = read_history(past, time, horizon, n_early, data.classes and np.max(y) > 1)
    return replace(history, is_pooled=keys is None), keys


def _of_series(rule: str, job: Job, keys: list[str] | None) -> str:
    """Reword a rule where the series are not just the groups that were named."""
    if keys is None:
        if job.data.classes:
            return "going by the classes at the last time"
        return rule.replace("last value", "last time's mean").replace("value", "mean")
    if not keys:
        return rule
    names = " and ".join(map(repr, [*job.columns("group"), *keys]))
    return rule.replace("each group's", "the") + f" for each {names}"


def _idle_calendar(job: Job) -> list[str]:
    """Name the parts of the time column from which a forecast can learn nothing."""
    times = job.data.times
    if LATER_TIMES not in job.meets or times is None or times.dtype.kind != "M":
        return []
    days = (times.max() - times.min()).days
    idle = ["month"] * (days < 2 * 365) + ["weekday"] * (days > 6 * job.n_times)
    return [f"{times.name} ({part})" for part in idle]
