"""Decide whether a column of text holds numbers, and which ones."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .cells import MOST, Cells
from .codes import FEW, LARGEST_EXACT, holds_codes, refuse_bands, refuse_two_spellings
from .grid import Mask, to_numpy
from .rules import Habits
from .spelling import POWERS

CODE = re.compile(r"(?=.*\d)(?=.*[A-Z])[^a-z]+|\d+([-/_:.]\d+)+")
OPEN_RANGE, SUBNUMBER = re.compile(r"\d+\+|[<>]=? ?\d+"), re.compile(r"\d+[A-Da-d]")
DEGREES = re.compile("lat|lon|lng", re.IGNORECASE)
MARK_NAMES = {".": "point", ",": "comma"}


@dataclass
class Numbers:
    """A column's values under each decimal mark that reads all of its cells."""

    cells: Cells
    readings: dict[str, NDArray[Any]]

    def settle(
        self, marks_in_file: set[str], separator: str | None, first: Habits
    ) -> NDArray[Any]:
        """Return the one reading that the column, the file or a first table allows."""
        cells, spellings = self.cells, self.cells.spellings
        mark = next(iter(self.readings))
        if len(self.readings) == 1:
            cells.seen.marks[cells.name] = mark
        elif (doubtful := self.readings["."] != self.readings[","]).any():
            learned = first.mark_of(cells.name)
            has_changed = marks_in_file - set(first.marks.values())
            if learned and (learned in marks_in_file or not has_changed):
                mark = learned
            else:
                mark = self._choose(doubtful, marks_in_file, separator)
            cells.seen.marks[cells.name] = mark
        values = self.readings[mark]
        if cells.pick(spellings.whole).all():
            return cells.spread(_integers(cells, values))
        changed = ~cells.pick(spellings.bare)
        if (
            mark == ","
            or changed.any()
            or "," in cells.word(~cells.pick(spellings.whole))
        ):
            if not changed.any():
                changed = ~cells.pick(spellings.whole)
            value = values[changed.argmax()]
            cells.notes.append(
                f"read as numbers, so {cells.word(changed)!r} is {value:.15g}"
            )
            whole = (values == np.round(values)) & (np.abs(values) < LARGEST_EXACT)
            if whole.all() and not any(
                mark in w for w in cells.distinct()[0].to_pylist()
            ):
                values = values.astype(np.int64)
        return cells.spread(values)

    def _choose(self, doubtful: Mask, marks: set[str], separator: str | None) -> str:
        """Return the decimal mark of a column such as 1.234, 5.678."""
        cells, word = self.cells, self.cells.word(doubtful)
        point, comma = (abs(self.readings[mark][doubtful.argmax()]) for mark in ".,")
        seen, other = ".," if point < comma else ",."
        # Whoever writes 7 for 7.000 would not write 1.500 for 1.5.
        has_whole = not doubtful.all()
        zeros_kept = has_whole and cells.pick(cells.spellings.zero_ended).any()
        is_usual = seen == "." and separator == "," and "," not in marks
        is_price = has_whole and cells.spellings.dress("currency", cells.codes[:1])[0]
        if marks == {seen} or (is_usual and not (zeros_kept or is_price)):
            return seen
        if marks == {other} and (
            zeros_kept or (seen == "," and (has_whole or separator == ","))
        ):
            return other
        if (
            seen == ","
            and not marks
            and (re.match("[$£]", word) or (zeros_kept and separator == ","))
        ):
            return other
        raise cells.error(
            doubtful,
            f"where the {MARK_NAMES[seen]} could be a decimal or a thousands mark",
            f'Pass decimal="." or ",", or for this column alone, '
            f"decimal={{{cells.name!r}: {seen!r}}}.",
        )


def find_numbers(cells: Cells, decimal: str | None, declared: bool) -> Numbers | None:
    """Return a column's readings, or None for text. ``declared`` rules out text."""
    spellings = cells.spellings
    if not spellings.has_numbers and not declared:
        return None
    point, comma = spellings.numbers.values()
    readings = {".": cells.pick(point)}
    readings[","] = readings["."] if comma is point else cells.pick(comma)
    strays = np.isnan(readings["."]) & np.isnan(readings[","])
    if strays.all() and not declared:
        return None
    is_bare = cells.pick(spellings.bare).all()
    if not is_bare:
        strays |= _in_other_units(cells, readings, strays, declared)
    if strays.any():
        if declared or _is_spoilt(cells, readings, strays):
            raise cells.error(strays, "unlike its numbers", cells.ways_out(strays))
        if strays.mean() <= 0.5:
            cells.notes.append(
                f"kept as text, since {cells.word(strays)!r} is no number"
            )
        return None
    if not declared and holds_codes(cells, readings["."]):
        return None
    if decimal:
        readings = {decimal: readings[decimal]}
    whole = {mark: read for mark, read in readings.items() if not np.isnan(read).any()}
    if not whole:
        mark = min(readings, key=lambda mark: np.isnan(readings[mark]).sum())
        raise cells.error(
            np.isnan(readings[mark]),
            f"which does not fit decimal={mark!r}",
            f"Use one decimal mark in the column, or pass text=[{cells.name!r}].",
        )
    values = next(iter(whole.values()))
    if not is_bare:
        _refuse_mixed_scales(cells, values)
        _record_unit(cells)
        if not declared:
            refuse_bands(cells, values)
    if not declared:
        refuse_two_spellings(cells, values)
    return Numbers(cells, whole)


def _in_other_units(
    cells: Cells, readings: dict[str, NDArray[Any]], strays: Mask, declared: bool
) -> Mask:
    """Find the cells whose letters are no unit of the column, as in 3B or 2nd."""
    units = cells.spellings.dress("unit", cells.codes)
    counts = Counter(units[~strays].tolist())
    letters = set(counts) - {"", "%"}
    if not letters:
        return strays
    values = np.fmin(*readings.values())[~strays]
    words = cells.labels(~strays)
    has_fractions = declared or any(re.search(r"\d[.,]\d|[$€£¥]", w) for w in words)
    is_quantity = (
        has_fractions or len(pd.unique(values)) > FEW or len(letters & set(POWERS)) > 1
    )
    usual = counts.most_common(1)[0][0]
    if not is_quantity:
        allowed = {"", "%"}
    elif usual in ("", "%", *POWERS):
        # In 7, 12A and 12B, the B is no billion. Nor is it in 7 and 12B.
        scaled = letters <= set(POWERS) and (letters != {"B"} or has_fractions)
        allowed = {"", "%", *(POWERS if scaled else ())}
    else:
        allowed = {"", usual}
    return ~pd.Index(units).isin(allowed)


def _is_spoilt(cells: Cells, readings: dict[str, NDArray[Any]], strays: Mask) -> bool:
    """Say whether numbers have words among them, rather than labels numbers."""
    share = 1 - strays.mean()
    values = pd.unique(np.fmin(*readings.values())[~strays])
    n_words = len(cells.spellings.words.take(cells.codes[strays]).unique())
    if share < 0.5 and (n_words > 3 or len(values) <= FEW):
        return False
    words = cells.labels(strays)
    if n_words > 3 and sum(bool(CODE.fullmatch(w)) for w in words) > n_words / 2:
        return False
    if cells.pick(cells.spellings.padded).any():
        return False
    are_small = len(values) <= FEW and np.isin(values, np.arange(100)).all()
    if are_small:
        return bool(share >= MOST) and not all(map(OPEN_RANGE.fullmatch, words))
    are_whole = cells.pick(cells.spellings.whole)[~strays].all()
    return not (are_whole and all(map(SUBNUMBER.fullmatch, words)))


def _record_unit(cells: Cells) -> None:
    """Record the currency and unit, unless it holds a sign, as south or CR does."""
    parts = (set(cells.spellings.dress(p, cells.codes)) for p in ("currency", "unit"))
    units = set.union(*parts) - (set(POWERS) - {"%"})
    unit = cells.seen.units[cells.name] = "".join(sorted(units))
    is_degrees = unit in ("S", "W") and DEGREES.search(str(cells.name))
    if is_degrees or unit.upper() in ("°S", "°W", "CR", "DR"):
        raise cells.error(
            cells.spellings.dress("unit", cells.codes) == unit,
            "whose letters may stand for a sign",
            f"Write negative values with a minus, or pass text=[{cells.name!r}].",
        )


def _integers(cells: Cells, values: NDArray[Any]) -> NDArray[Any]:
    largest = np.abs(values).max()
    if largest < LARGEST_EXACT:
        return values.astype(np.int64)
    if largest >= 2.0**63:
        return values
    words = pc.ascii_ltrim(cells.spellings.words.take(cells.codes), "+")
    return to_numpy(pc.cast(words, pa.int64()))


def _refuse_mixed_scales(cells: Cells, values: NDArray[Any]) -> None:
    currencies = cells.spellings.dress("currency", cells.codes)
    priced = currencies != ""
    remedy = f"Write the column in one unit, or pass text=[{cells.name!r}]."
    if (other := priced & (currencies != currencies[priced.argmax()])).any():
        raise cells.error(
            other, f"in another currency than {cells.word(priced)!r}", remedy
        )
    percent = cells.spellings.dress("unit", cells.codes) == "%"
    if percent.any() and (large := ~percent & (priced | (np.abs(values) > 1))).any():
        problem = f"which may or may not be a percentage like {cells.word(percent)!r}"
        raise cells.error(large, problem, remedy)
