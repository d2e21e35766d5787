"""What a forecast may know of the target's past, as columns."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cvlab.core.data import Data
from cvlab.reports.steps import Steps, read_steps, roughly
from cvlab.splitters.spans import Span
from cvlab.splitters.timeline import Timeline

Floats = NDArray[np.float64]
LAST, DRIFT = "last value", "last value and drift"
LUCKY_T = 1.5
LAGS, WINDOWS = (2, 3, 4), (7, 28, 112)
MOST_PHASES, MOST_LAGGED_FEATURES = 60, 12


@dataclass
class History:
    """Columns made from earlier rows of each row's series, and from the clock.

    Attributes
    ----------
    levels : dict
        Earlier targets and their means, in the target's unit. `LAST` is the latest.
    others : dict
        Earlier values of the features, and waves that follow the seasons.
    phases : dict
        Places within a season, as codes.
    rules : dict
        Maps a simple rule, in words, to the one of ``levels`` that it repeats.
    ahead : str
        How long before a row's time the latest known target lies.
    past : Past or None
        The rows' places in their series. None if the job is no forecast.
    sources : list of str
        The features that are quantities.
    lagged : dict
        Maps a feature to the one of ``others`` that holds its latest value.
    is_pooled : bool
        Whether several rows of a series share a time, and so count as one.
    """

    ahead: str = ""
    past: Past | None = None
    sources: list[str] = field(default_factory=list)
    lagged: dict[str, str] = field(default_factory=dict)
    is_pooled: bool = False
    levels: dict[str, Floats] = field(default_factory=dict)
    others: dict[str, Floats] = field(default_factory=dict)
    phases: dict[str, Floats] = field(default_factory=dict)
    rules: dict[str, str] = field(default_factory=dict)


class Past:
    """Looks up earlier values. A cell is one series at one time."""

    def __init__(self, data: Data, horizon: Span | None) -> None:
        timeline = Timeline(data, horizon)
        _, first, self.rank = np.unique(timeline.start, True, True)
        self.times = timeline.times[first]
        # As in WalkForwardSplit, a target is known once its label has ended.
        ends = np.maximum.accumulate(timeline.end[first])
        self.latest = np.searchsorted(ends, timeline.start) - 1
        series = 0 if data.groups is None else pd.factorize(data.groups)[0]
        self.offset = series * len(first) + np.zeros_like(self.rank)
        self.keys, self.cell = np.unique(self.offset + self.rank, return_inverse=True)
        self.start = np.searchsorted(self.keys, self.offset)
        self.stop = np.searchsorted(self.keys, self.offset + self.latest, "right")

    def by_cell(self, values: Floats) -> Floats:
        """Return the mean of each cell's rows."""
        return np.bincount(self.cell, values) / np.bincount(self.cell)

    def commonest(self, codes: Floats) -> Floats:
        """Return the commonest code of each cell, or the highest of a tie."""
        counts = pd.DataFrame({"cell": self.cell, "code": codes}).value_counts()
        table = counts.rename("n").reset_index().sort_values(["n", "code"])
        return table.groupby("cell")["code"].last().to_numpy()

    @property
    def lead(self) -> int:
        """How many cells back the latest known target usually lies."""
        return int(np.median(self.cell - self.stop + 1))

    def lag(self, cells: Floats, count: int) -> Floats:
        """Return for each row a known value of its series; 1 is the latest."""
        place = self.stop - count
        return np.where(place >= self.start, cells[np.maximum(place, 0)], np.nan)

    def mean(self, cells: Floats, count: int) -> Floats:
        """Return for each row the mean of so many of the latest known values."""
        sums = np.append(0, np.cumsum(cells))
        first = np.maximum(self.stop - count, self.start)
        with np.errstate(invalid="ignore"):
            return (sums[self.stop] - sums[first]) / (self.stop - first)

    def drift(self, cells: Floats, places: NDArray[Any]) -> Floats:
        """Return for each row the change to expect since its latest known value.

        It is the mean change a step in all the series so far, shrunk towards 0 as far
        as chance could give it.
        """
        series, rank = np.divmod(self.keys, len(self.times))
        later = np.flatnonzero(np.diff(series) == 0) + 1
        steps = np.maximum(places[rank[later]] - places[rank[later - 1]], 1)
        changes = (cells[later] - cells[later - 1]) / steps
        count, total, squares = (
            np.bincount(rank[later], changes**power, len(places)).cumsum()[self.latest]
            for power in range(3)
        )
        with np.errstate(invalid="ignore", divide="ignore"):
            t_squared = total**2 * (count - 1) / np.abs(count * squares - total**2)
            rate = np.nan_to_num(total / count * np.fmax(1 - LUCKY_T**2 / t_squared, 0))
        return rate * (places[self.rank] - self.lag(places[rank], 1))

    def at(self, cells: Floats, places: NDArray[Any], wanted: NDArray[Any]) -> Floats:
        """Return the series' value at an exact step, if that is known."""
        rank = np.minimum(np.searchsorted(places, wanted), len(places) - 1)
        key = self.offset + rank
        cell = np.minimum(np.searchsorted(self.keys, key), len(cells) - 1)
        found = (places[rank] == wanted) & (self.keys[cell] == key)
        return np.where(found & (rank <= self.latest), cells[cell], np.nan)


def read_history(
    data: Data, time: str, horizon: Span | None, n_early: int, only_last: bool = False
) -> History:
    """Make the columns for rows in time order, whose ``X`` and ``y`` are numbers.

    ``time`` names the time column. A season is looked for only in the first
    ``n_early`` rows, which no split validates. ``only_last`` is for class codes, whose
    means say nothing.
    """
    past, y = Past(data, horizon), data.y.astype(float)
    early = pd.Series(y[:n_early]).groupby(past.rank[:n_early]).mean().to_numpy()
    steps = read_steps(past.times, early, time.lower() in ("year", "yr"))
    place = steps.places[past.rank]
    known = np.unique(past.rank[past.latest >= 0], return_index=True)[1]
    leads = (place - steps.places[past.latest])[past.latest >= 0][known]
    lead = int(np.quantile(leads, 0.5, method="lower")) if len(leads) else 1
    history, cells = History(steps.in_words(lead), past, list(data.X)), past.by_cell(y)
    if steps.seconds is None and isinstance(past.times, pd.DatetimeIndex):
        gaps = (past.times[past.rank] - past.times[past.latest])[past.latest >= 0]
        history.ahead = roughly(gaps.median())
    if only_last:
        cells = past.commonest(y)
    history.levels[LAST] = past.lag(cells, 1)
    history.rules["repeating the last value"] = LAST
    if only_last:
        return history
    length = int(np.max(past.stop - past.start))
    for count in LAGS:
        if count <= length // 2:
            history.levels[f"value {count} back"] = past.lag(cells, count)
    for count in WINDOWS:
        if count <= length // 2:
            history.levels[f"mean of {count}"] = past.mean(cells, count)
    history.levels["mean so far"] = past.mean(cells, length)
    if past.offset.any():
        history.rules["each group's mean so far"] = "mean so far"
    for season in steps.seasons:
        if 2 * season <= steps.places[-1]:
            _add_season(history, past, cells, steps, season, lead)
    history.levels[DRIFT] = history.levels[LAST] + past.drift(cells, steps.places)
    if data.X.shape[1] <= MOST_LAGGED_FEATURES:
        for name, values in data.X.items():
            made = history.lagged[name] = f"last {name!r}"
            history.others[made] = past.lag(past.by_cell(values), 1)
    return history


def _add_season(
    history: History, past: Past, cells: Floats, steps: Steps, season: float, lead: int
) -> None:
    place, whole = steps.places[past.rank], round(season)
    if abs(season - whole) < 0.01 and whole <= MOST_PHASES:
        history.phases[f"phase of {whole}"] = (place % whole).astype(float)
    if whole > 4:
        for harmonic in range(1, min(whole // 4, 3) + 1):
            angle = 2 * np.pi * harmonic * place / season
            history.others[f"sine {harmonic} of {whole}"] = np.sin(angle)
            history.others[f"cosine {harmonic} of {whole}"] = np.cos(angle)
    if season != whole and whole > MOST_PHASES:
        whole -= whole % 7  # A year of days goes back to the same weekday.
    back = whole * -(-lead // whole)
    name = f"value {back} steps earlier"
    history.levels[name] = past.at(cells, steps.places, place - back)
    if back > lead:
        history.rules[f"repeating the value {steps.in_words(back)} earlier"] = name
    # This lets a model add the change over the same stretch a season ago.
    before = past.at(cells, steps.places, steps.places[past.latest] - back)
    change = history.levels[name] - before
    history.levels[f"{LAST} and change {back} steps earlier"] = (
        history.levels[LAST] + change
    )
