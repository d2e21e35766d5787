"""Recognise dates that are written as plain numbers."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

YEARS = 1900, 2100
# The factor on the year, and the most periods that a year has.
PERIODS = {"quarters": (10, 4), "weeks": (100, 53), "days": (1000, 366)}


def digits_format(numbers: NDArray[Any]) -> str | None:
    """Return the format of numbers such as 202401 or 20240131, if all lead with a year.

    The digits after the year are not checked.
    """
    for n_parts in range(1, 6):
        first, last = numbers.min() // 100**n_parts, numbers.max() // 100**n_parts
        if YEARS[0] <= first and last <= YEARS[1]:
            return "%Y" + "%m%d%H%M%S"[: 2 * n_parts]
    return None


def periods_of_years(numbers: NDArray[Any]) -> str | None:
    """Say what sorted numbers such as 20194 and 20201 count, if they change year."""
    for name, (factor, most) in PERIODS.items():
        years = numbers[[0, -1]] // factor
        if (
            within(years, YEARS)
            and np.ptp(years)
            and within(numbers % factor, (0, most))
        ):
            return name
    return None


def refuse_unsortable(numbers: NDArray[Any], name: str) -> None:
    """Refuse times such as 31012024, or 20249 beside 202410."""
    some = numbers[:100]  # These rule out most clocks.
    if within(some, (10_000, 31_130_000)) and (
        (within(some % 10_000, YEARS) and has_year_last(numbers))
        or (some[0] < 220_000 and lacks_zeros(numbers))
    ):
        raise ValueError(
            f"{name} has numbers such as {numbers[0]:.15g}, which look like dates that "
            "do not sort in the order of time. Read them with pandas.to_datetime and "
            "a format. If they are no dates, subtract the smallest."
        )


def has_year_last(numbers: np.ndarray) -> bool:
    """Say whether all the numbers are like 31012024, 12.2024 or 310124."""
    digits = np.round(numbers * (10_000 if numbers.max() < 13 else 1))
    start, year = np.divmod(digits, 10_000)
    if within(year, YEARS):
        return within(start, (1, 3112)) and bool(np.ptp(start))
    pairs = np.array([start, year // 100])  # A day and a month, in either order.
    are_days = within(pairs, (1, 31)) and pairs.max(axis=1).min() <= 12
    return bool(are_days and len(set(year % 100)) < len(set(start)))


def lacks_zeros(numbers: np.ndarray) -> bool:
    """Say whether they are like 20249 and 202410."""
    is_short = numbers < 100_000
    years = numbers // np.where(is_short, 10, 100)
    return within(years, YEARS) and bool(is_short.any() != is_short.all())


def within(numbers: np.ndarray, bounds: tuple[int, int]) -> bool:
    """Say whether all the numbers lie between two bounds, or on them."""
    return bool(bounds[0] <= numbers.min() and numbers.max() <= bounds[1])
