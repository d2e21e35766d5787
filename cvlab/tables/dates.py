"""Decide whether a column of text holds dates, and which ones."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cvlab.core.times import in_own_zone

from .cells import MOST, Cells
from .grid import Mask, all_match, byte_at, matches, one_of, to_numpy, with_nulls
from .spelling import DIGITS, ISO, cast_all

MONTH = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|"
    "sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
NTH, YEAR, GAP = r"\d\d?(?:st|nd|rd|th)?", r"[12]\d\d\d", "[-/., ]*"
DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?[-/]\d\d?[-/]\d\d|"
    rf"\d\d\.\d\d\.\d\d|{NTH}{GAP}{MONTH}{GAP}\d\d(?:\d\d)?|"
    rf"{MONTH}{GAP}{NTH}[-/., ]+\d\d(?:\d\d)?|{YEAR}{GAP}{MONTH}{GAP}\d\d?"
)
# These may also be seasons or codes, such as 2012-13, so all must fit to be dates.
PERIOD = (
    rf"{MONTH}{GAP}{YEAR}|{YEAR}{GAP}{MONTH}|{YEAR}(?:[-/]\d\d|-?m\d\d?|-?w\d\d?)|"
    rf"\d\d?[-/]{YEAR}|{YEAR}[-/ ]?q[1-4]|q[1-4][-/ ]?{YEAR}"
)
CLOCK = (
    r"(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))?"
    r" ?(?P<half>[ap]m|) ?(?P<zone>z|utc|gmt|)(?P<shift>[+-]\d\d(?::?\d\d)?|)"
)
SHIFT = r"\d:\d\d[\d:. A-Za-z]*(?P<shift>[+-]\d\d(?::?\d\d)?)(?:$| )"
SHAPE = rf"(?i:{WEEKDAY}(?:{DAY})(?:(?:t|,? +)\d\d?:\d\d.*)?|{PERIOD})"
DURATION = r"-?\d+ days?(,? \+?\d\d?:\d\d:\d\d(\.\d+)?)?"
# For days whose parts are parted by single spaces.
FORMS = (
    *("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d"),
    *("%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y"),
    *("%b %Y", "%Y %b", "%Y %m", "%m %Y", "%G w %V %u"),
)
USUAL_DAY_NUMBERS = 29_221, 54_789  # From 1980 to 2050.
LAST_SHORT_YEAR = 2049
STAMP = "datetime64[us]"
ADVICE = 'Pass date_format, such as "%d/%m/%Y" or "%m/%d/%y".'


def find_dates(cells: Cells, date_format: str | None, declared: bool) -> Any:
    """Return a column's dates or durations, or None if it holds something else.

    A ``declared`` format must fit. Any other is tried first, and then gives the order
    of day and month.
    """
    words, places = cells.distinct()
    if date_format:
        dates = _in_format(words, date_format, declared)[places]
        if dates.hasnans and not dates.tz:
            dates = _with_iso_dates(cells, dates, date_format)
        if declared and dates.hasnans:
            problem = f"which is not a date in the form {date_format}"
            raise cells.error(dates.isna(), problem, cells.ways_out(dates.isna()))
        if not dates.hasnans:
            cells.seen.date_formats[cells.name] = date_format
            return _finish(
                cells, dates.tz_localize(None).to_numpy(), bool(dates.tz), True
            )
    stamps = cells.spellings.stamps
    if stamps is not None:
        return _finish(cells, cells.pick(stamps), False, False)
    if (stamps := cast_all(words, ISO, pa.timestamp("us"))) is not None:
        return _finish(cells, stamps[places], False, False)
    may_be = one_of(byte_at(words, 0) | 32, f"{DIGITS}adfjmnoqstw")  # In either case.
    shaped = matches(words, SHAPE, may_be)[places]
    if shaped.mean() <= 0.5:
        return _find_durations(cells, words, places)

    if _are_seasons(words):
        cells.notes.append(f"kept as text, since {cells.word()!r} may be a season")
        return None
    readings, zoned = _readings(words)
    if date_format:
        readings = {f: r for f, r in readings.items() if _agree(f, date_format)}
    unread = {form: np.isnat(read)[places] | ~shaped for form, read in readings.items()}
    forms = [form for form in readings if not unread[form].any()]
    whole = [readings[form][places] for form in forms]
    if not whole:
        wrong = min(unread.values(), key=np.sum, default=shaped)
        if shaped.mean() < MOST or matches(words, f"(?i:{PERIOD})").all():
            cells.notes.append(f"kept as text, since {cells.word(wrong)!r} is no date")
            return None
        problem = "which is not a date like the others"
        if date_format:
            problem = f"which is not a date in the order {date_format}"
        raise cells.error(wrong, problem, f"{ADVICE} {cells.ways_out(wrong)}")
    for other in whole[1:]:
        if (other != whole[0]).any():
            problem = "where the day, month and year could be in more than one order"
            raise cells.error(other != whole[0], problem, ADVICE)
    zoned = zoned[places]
    if zoned.any() and not zoned.all():
        problem = f"but only one of it and {cells.word()!r} has a time zone"
        raise cells.error(
            zoned != zoned[0], problem, "Give every time a zone, or none."
        )
    if len(forms) == 1:
        cells.seen.date_formats[cells.name] = forms[0]
    return _finish(cells, whole[0], zoned[0], True)


def _with_iso_dates(
    cells: Cells, dates: pd.DatetimeIndex, date_format: str
) -> pd.DatetimeIndex:
    """Read a spreadsheet's own dates, among those that it left as text."""
    words, places = cells.distinct()
    is_iso = matches(words, ISO)
    own = is_iso[places]
    if own.all() or not own.any():
        return dates
    typed = _in_format(with_nulls(words, is_iso), date_format, True)[places]
    stamps = pd.to_datetime(
        np.where(is_iso, to_numpy(words), ""), format="ISO8601", errors="coerce"
    )[places]
    if (typed.isna() & ~own).any():
        return dates
    if (stamps[own].day <= 12).all() and (typed[~own].day > 12).all():
        raise cells.error(
            ~own,
            f"beside dates such as {cells.word(own)!r}. Only the days above 12 were "
            "left as text, so a spreadsheet may have swapped day and month in the rest",
            "Check those, and write the whole column in one form.",
        )
    return typed.where(~own, stamps)


def _are_seasons(words: pa.Array) -> bool:
    """Say whether each word is a year and the next, as in 2001/02 and 2002/03."""
    if len(words) < 2 or not all_match(words, r"\d{4}[-/]\d\d"):
        return False
    return all(int(word[2:4]) + 1 == int(word[5:]) for word in words.to_pylist())


def find_day_numbers(cells: Cells, declared: bool) -> Any:
    """Return the dates for which a spreadsheet's day numbers stand, or None."""
    days = np.fmin(*(cells.pick(n) for n in cells.spellings.numbers.values()))
    low, high = (61, 2_958_465) if declared else USUAL_DAY_NUMBERS
    if not (fits := (low <= days) & (days <= high)).all():
        if declared:
            raise cells.error(~fits, "which is no day number", cells.ways_out(~fits))
        return None
    cells.seen.date_formats[cells.name] = "excel"
    spans = np.round(86400 * days).astype("timedelta64[s]")
    return _finish(cells, np.datetime64("1899-12-30", "us") + spans, False, True)


def possible_dates(words: pa.Array) -> list[NDArray[Any]]:
    """Return each way to read some words as dates, with NaT where one does not fit."""
    stamps = cast_all(words, ISO, pa.timestamp("us"))
    return list(_readings(words)[0].values()) if stamps is None else [stamps]


def _readings(words: pa.Array) -> tuple[dict[str, NDArray[Any]], Mask]:
    """Return the dates under each form that fits any word, and which have a zone."""
    pattern = rf"(?s)^{WEEKDAY}(?P<day>.*?)(?:(?:t|,? +)(?P<clock>\d\d?:.*))?$"
    parts = pc.extract_regex(pc.ascii_lower(words), pattern)
    days, clocks = (pc.dictionary_encode(parts.field(p)) for p in ("day", "clock"))
    since_midnight, zoned = read_clocks(clocks.dictionary)
    since_midnight[to_numpy(clocks.dictionary) == ""] = 0
    tidy = pd.Index([_tidy(day) for day in days.dictionary.to_pylist()], dtype=object)
    readings = {}
    for form in FORMS:
        fits = tidy.str.fullmatch(_pattern(form))
        if not fits.any():
            continue
        read = pd.to_datetime(tidy.where(fits), format=form, errors="coerce")
        if "%y" in form:
            early = read - pd.DateOffset(years=100)
            read = read.where(read.year <= LAST_SHORT_YEAR, early)
        dates = read.to_numpy(STAMP)[to_numpy(days.indices)]
        readings[form] = dates + since_midnight[to_numpy(clocks.indices)]
    return readings, zoned[to_numpy(clocks.indices)]


def read_clocks(words: pa.Array) -> tuple[NDArray[Any], Mask]:
    """Return the time since midnight, less any zone's shift, and which have a zone."""
    parts = pc.extract_regex(pc.ascii_lower(words), f"^{CLOCK}$").flatten()
    hour, minute, second, half, zone, shift = (part.fill_null("") for part in parts)

    def number(part: pa.Array) -> NDArray[Any]:
        return to_numpy(pc.cast(pc.utf8_rpad(part, 1, "0"), pa.float64()))

    hours, has_half = number(hour), matches(half, ".+")
    wrong = matches(hour, "") | (hours > np.where(has_half, 12, 24))
    hours = np.where(has_half, hours % 12 + 12 * matches(half, "pm"), hours)
    minutes = number(minute) - _minutes_ahead(shift)
    seconds = 3600 * hours + 60 * minutes + number(second)
    spans = np.round(1e6 * seconds).astype("timedelta64[us]")
    spans[wrong] = np.timedelta64("NaT", "us")
    return spans, matches(zone, ".+") | matches(shift, ".+")


def _minutes_ahead(shifts: pa.Array) -> NDArray[Any]:
    """Read shifts from UTC such as +01, -0330 and +05:45. An empty one is 0."""
    digits = pc.utf8_rpad(pc.replace_substring(shifts, ":", ""), 5, "0")
    ahead = to_numpy(pc.cast(digits, pa.float64()))
    return 60 * np.trunc(ahead / 100) + np.fmod(ahead, 100)


def _tidy(day: str) -> str:
    """Write a day's parts with single spaces, and a period as its first day."""
    parts = re.findall(r"\d+|[a-z]+", day)
    parts = [p for p in parts if p not in ("st", "nd", "rd", "th", "m")]
    if "q" in parts[:-1]:
        quarter = parts.pop(parts.index("q") + 1)
        parts.remove("q")
        return (
            " ".join([*parts, str(3 * int(quarter) - 2)]) if quarter.isdigit() else ""
        )
    parts += ["1"] * ("w" in parts)
    return " ".join(part if part.isdigit() else part[:3] for part in parts)


def _pattern(form: str) -> str:
    if form == "%y %m %d":
        return r"\d\d \d\d \d\d"
    sizes = {"Y": r"\d{4}", "G": r"\d{4}", "y": r"\d\d", "b": "[a-z]{3}"}
    return re.sub("%(.)", lambda part: sizes.get(part[1], r"\d\d?"), form)


def _agree(form: str, date_format: str) -> bool:
    """Say whether a form has day, month and year in the order of the user's format."""
    ours, theirs = (
        re.findall("%([dmy])", f.replace("%Y", "%y")) for f in (form, date_format)
    )
    return form.startswith("%Y") or min(len(ours), len(theirs)) < 3 or ours == theirs


def _in_format(words: pa.Array, date_format: str, declared: bool) -> pd.DatetimeIndex:
    text = pd.Index(to_numpy(words), dtype=object)
    zoned = (
        "%z" in date_format.lower() or matches(words, r".*:\d\d(Z|[+-][\d:]+)").any()
    )

    def read(text: pd.Index) -> pd.DatetimeIndex:
        return pd.to_datetime(text, format=date_format, errors="coerce", utc=zoned)

    if not declared and read(text[:1]).hasnans:
        return pd.DatetimeIndex(np.full(len(text), "NaT", STAMP))
    if declared and re.fullmatch("(?!%Y)(%[dmyYHMS])+", date_format):
        # As a number, 01022024 loses its zero, and would be read as 10 February.
        width = len(date_format) + 2 * date_format.count("%Y")
        text = text.where(text.str.len() != width - 1, "0" + text)
    dates = read(text)
    if not declared and matches(words, r"[\d.]+").all() and date_format.count(".") < 2:
        # "%Y%m%d" would also read the amount 150012.
        return dates.where(dates.strftime(date_format) == text)
    return dates


def _find_durations(cells: Cells, words: pa.Array, places: NDArray[Any]) -> Any:
    if not all_match(words, DURATION):
        return None
    spans = pd.to_timedelta(to_numpy(words)).to_numpy("timedelta64[us]")
    cells.notes.append("read as durations")
    return cells.spread(spans[places], np.timedelta64("NaT", "us"))


def _own_zone(cells: Cells, stamps: NDArray[Any]) -> Any:
    """Return a zone in which these times in UTC read as they were written."""
    words, places = cells.distinct()
    shifts = pc.extract_regex(words, SHIFT).flatten()[0].fill_null("")
    local = stamps + _minutes_ahead(shifts).astype("timedelta64[m]")[places]
    return in_own_zone(pd.DatetimeIndex(stamps, tz="UTC"), pd.DatetimeIndex(local)).tz


def _finish(cells: Cells, stamps: NDArray[Any], zoned: bool, noted: bool) -> Any:
    dates = pd.DatetimeIndex(
        cells.spread(stamps, np.datetime64("NaT", "us")), copy=False
    )
    if zoned:
        dates = dates.tz_localize("UTC").tz_convert(_own_zone(cells, stamps))
    if noted:
        first = str(dates[cells.rows[0]]).removesuffix(" 00:00:00")
        cells.notes.append(
            f"read as dates from {dates.min().year} to {dates.max().year}, so "
            f"{cells.word()!r} is {first}"
        )
    return dates.array
