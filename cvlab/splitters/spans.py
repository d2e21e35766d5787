"""Read spans of time in the forms that people give them."""

from __future__ import annotations

import datetime
import re
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from pandas.tseries.offsets import BaseOffset


@dataclass(frozen=True)
class Units:
    """A length in the unit of numeric times."""

    amount: int | float

    def __rmul__(self, factor: int) -> Units:
        return Units(factor * self.amount)


Span: TypeAlias = int | float | str | datetime.timedelta | np.timedelta64 | BaseOffset
Step: TypeAlias = int | Units | pd.Timedelta | BaseOffset

NUMBER = r"(?:\d*\.)?\d+"
# Only the capitals tell the month in "1MS" from the millisecond in "1ms".
MONTH_TEXT = r"(\d*) ?(M[SE]?|(?i:[qy][se]?|(?:mo|month|quarter|yr|year)s?))"
MONTHS_IN = {"m": 1, "q": 3, "y": 12}
ELAPSED_TEXT = rf"({NUMBER} ?[a-z]+,? ?)*(\d+:\d\d:{NUMBER})?"


def read_span(span: Any, name: str) -> Step | float:
    """Return a span as a count, a share or a duration, and refuse anything else."""
    step: Any = None
    if isinstance(span, np.timedelta64):
        step = _from_numpy(span)
    elif isinstance(span, datetime.timedelta):
        step = _calendar_days(pd.Timedelta(span))
    elif isinstance(span, str):
        step = _parse_text(" ".join(span.split()))
    elif isinstance(span, BaseOffset):
        step = _from_offset(span, name)
    elif isinstance(span, Integral) and not isinstance(span, bool):
        step = int(span)
    elif isinstance(span, Real) and 0 <= float(span) < 1:
        step = float(span)
    if isinstance(step, Units):
        return step if step.amount else 0
    origin = 0 if isinstance(step, int | float) else pd.Timestamp("2000-01-03")
    if step is None or not origin + step >= origin:
        raise ValueError(
            f"{name}={span!r} is no span. Give a whole number of distinct times, a "
            "share below 1 such as 0.1, a duration such as '7D' or '1 month', or a "
            "length on numeric times such as '2.5 units'. It cannot be negative."
        )
    return step or 0


def _from_offset(span: BaseOffset, name: str) -> Step:
    """Read an offset as a length. Some only lead to a date, which may be tomorrow."""
    offsets = pd.offsets
    if isinstance(span, offsets.Day | offsets.Week):
        days = span.n * (7 if isinstance(span, offsets.Week) else 1)
        return _calendar_days(pd.Timedelta(days=days))
    if isinstance(span, offsets.Tick):
        return pd.Timedelta(span)
    is_length = isinstance(span, offsets.BusinessDay | offsets.BusinessHour) or (
        type(span) is pd.DateOffset and all(unit.endswith("s") for unit in span.kwds)
    )
    if not span.n or span.normalize or not (is_length or whole_months(span)):
        raise ValueError(
            f"{name}={span!r} leads to a date, and is no length of time. Give one such "
            "as '14D' or '1 month'. For labels that end on a date, use label_end."
        )
    return span


def _parse_text(text: str) -> Step | None:
    if months := re.fullmatch(MONTH_TEXT, text):
        count = int(months[1] or 1) * MONTHS_IN[months[2][0].lower()]
        return pd.DateOffset(months=count) if count else 0
    text = text.lower()
    if steps := re.fullmatch(r"(\d+) ?steps?", text):
        return int(steps[1])
    if units := re.fullmatch(rf"({NUMBER}) ?units?", text):
        return Units(float(units[1]) if "." in units[1] else int(units[1]))
    if days := re.fullmatch(r"(\d*) ?([dw]|days?|weeks?|wks?)", text):
        return _calendar_days(pd.Timedelta(int(days[1] or 1), days[2][0].upper()))
    if business_days := re.fullmatch(r"(\d*) ?(b|business days?)", text):
        count = int(business_days[1] or 1)
        return pd.offsets.BusinessDay(count) if count else 0
    # pandas reads "7" as nanoseconds, "1m" and "P1M" as a minute, and "1,5h" as 15.
    if re.match(rf"$|{NUMBER} ?m\b", text) or not re.fullmatch(ELAPSED_TEXT, text):
        return None
    try:
        return pd.Timedelta(re.sub(r"(?<![a-z])[dw](?![a-z])", _capital, text))
    except ValueError:
        return None


def _capital(unit: re.Match[str]) -> str:
    return unit[0].upper()


def _calendar_days(duration: pd.Timedelta) -> Step:
    """Let whole days follow the wall clock across a change to summer time."""
    if duration and not duration % pd.Timedelta(days=1):
        return pd.DateOffset(days=duration.days)
    return duration


def _from_numpy(span: np.timedelta64) -> Step | None:
    unit = np.datetime_data(span.dtype)[0]
    if unit == "generic" or np.isnat(span):
        return None
    if unit in ("M", "Y"):
        return pd.DateOffset(months=int(span.astype("m8[M]").astype(int)))
    duration = pd.Timedelta(span)
    return _calendar_days(duration) if unit in ("D", "W") else duration


def whole_months(step: Any) -> int:
    """Return how many calendar months a step is, or 0 if it is another kind."""
    offsets = pd.offsets
    for months, kinds in (
        (1, offsets.MonthBegin | offsets.MonthEnd),
        (1, offsets.BMonthBegin | offsets.BMonthEnd),
        (1, offsets.CBMonthBegin | offsets.CBMonthEnd),
        (3, offsets.BQuarterBegin | offsets.BQuarterEnd),
        (12, offsets.BYearBegin | offsets.BYearEnd),
        (3, offsets.QuarterBegin | offsets.QuarterEnd),
        (12, offsets.YearBegin | offsets.YearEnd),
    ):
        if isinstance(step, kinds):
            return int(step.n * months)
    if type(step) is pd.DateOffset and set(step.kwds) <= {"months", "years"}:
        return step.n * (step.kwds.get("months", 0) + 12 * step.kwds.get("years", 0))
    return 0
