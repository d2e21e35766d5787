"""Backtest a regressor on a long table."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd
from sklearn.base import clone

from cvlab.core.checks import check_choice, check_count, check_sizes
from cvlab.core.results import source_of
from cvlab.core.seeds import Seed, as_seed
from cvlab.estimation.backtests.job import Job
from cvlab.estimation.backtests.leaks import refuse_leaks
from cvlab.estimation.backtests.panel import GAPS
from cvlab.estimation.backtests.result import Backtest
from cvlab.estimation.regressors import check_regressor


def backtest(
    model: Any,
    table: Any,
    target: str,
    *,
    time: str,
    series: str | list[str] | None = None,
    horizon: int,
    n_origins: int = 5,
    step: int | None = None,
    lags: Iterable[int] = (),
    means: Iterable[int] = (),
    known: str | Iterable[str] = (),
    strategy: str = "recursive",
    season: int | None = None,
    gaps: str = "refuse",
    random_state: Seed = None,
    n_jobs: int | None = None,
) -> Backtest:
    """Replay forecasts from past origins, each with only what was known by then.

    At each origin, one model is fitted on the past of all the series together. Sizes
    count periods of the table's own calendar, such as hours, business days or months.

    Parameters
    ----------
    model : regressor
        It gets a frame with columns such as ``lag_7`` and ``mean_28``, then ``known``.
    table : DataFrame
        A row for each series and time, in any order.
    target, time : str
        The columns to forecast, and to order by. Times are dates or numbers.
    series : str or list of str, optional
        The columns that tell series apart. Series may start late and end early.
    horizon : int
        How many periods to forecast from each origin.
    n_origins : int, default 5
        The last origin's horizon ends with the table.
    step : int, optional
        The periods between origins. By default, ``horizon``.
    lags, means : list of int
        ``lags=[7]`` is the value 7 periods before the one forecast, and ``means=[28]``
        the mean of the 28 before it.
    known : list of str
        Columns whose future is known at the origin, such as a planned price. The model
        gets them as they are.
    strategy : {"recursive", "direct"}
        One model whose forecasts become its lags, or a model for each step ahead.
        Direct models all count ``lags`` and ``means`` back from the first step.
    season : int, optional
        The baseline repeats this many periods, and errors are scaled by the change
        over as many. By default it is a day of shorter periods, a week of days, or a
        year of weeks, months or quarters. Fractions such as 1949.25 are read as
        years. It is 1 for other times, and where the first origin has seen less than
        two such seasons.
    gaps : {"refuse", "closed", "carry"}
        What a missing row or target inside a series means. With ``"closed"``, a time
        for which no series has a value is no period, like a market's holiday. With
        ``"carry"`` the value is unknown. It is neither trained on nor scored, and as
        a lag the last known value stands in for it.
    random_state : int, Generator or RandomState, optional
        Seeds the parts of the model that have no seed.
    n_jobs : int, optional
        How many fits joblib runs at once.

    Returns
    -------
    Backtest

    Warns
    -----
    UserWarning
        Names the series that were too short to forecast at some origin.

    Examples
    --------
    >>> from sklearn.linear_model import LinearRegression
    >>> table = pd.DataFrame({"day": range(8), "sold": [1, 2, 3, 4, 5, 6, 9, 9]})
    >>> result = backtest(
    ...     LinearRegression(), table, "sold", time="day", horizon=2, n_origins=1,
    ...     lags=[1],
    ... )
    >>> result.predictions.round(2)
      series  origin  time  ahead    y  prediction  baseline
    0   sold       5     6      1  9.0         7.0       6.0
    1   sold       5     7      2  9.0         8.0       6.0
    >>> result.by("ahead")["mase"].round(2).tolist()
    [2.0, 1.0]
    """
    step = horizon if step is None else step
    check_sizes(horizon=horizon, n_origins=n_origins, step=step)
    check_choice(strategy, "strategy", "recursive", "direct")
    check_choice(gaps, "gaps", *GAPS)
    check_regressor(model)
    job = Job(
        model=model,
        target=target,
        time=time,
        series=_names(series),
        horizon=horizon,
        lags=_counts(lags, "lags"),
        means=_counts(means, "means"),
        known=_names(known),
        direct=strategy == "direct",
        gaps=gaps,
        seed=as_seed(random_state),
        n_jobs=n_jobs,
    )
    features = job.read(table)
    panel = features.panel
    refuse_leaks(panel, table, features.known, horizon)
    if season is None:
        seen = len(panel.times) - horizon - step * (n_origins - 1)
        season = panel.season if seen >= 2 * panel.season else 1
    season = check_count(season, "season", 1)
    predictions, scale, skipped = job.replay(features, season, horizon, n_origins, step)
    return Backtest(
        predictions,
        skipped,
        season,
        source_of(table),
        _scales=scale,
        _panel=panel,
        _job=replace(job, model=clone(model)),
    )


def _counts(values: Any, name: str) -> list[int]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise ValueError(
            f"{name} must list numbers of periods, such as [7] or range(1, 8); got "
            f"{values!r}."
        )
    return [check_count(value, f"Each of {name}", 1) for value in values]


def _names(columns: Any) -> list[Any]:
    if columns is None:
        return []
    is_one = isinstance(columns, str | pd.Series) or not isinstance(columns, Iterable)
    return [columns] if is_one else list(columns)
