"""Give each column of text its type: numbers, dates, flags or text."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cvlab.core.rows import Positions

from .cells import Cells
from .dates import find_dates, find_day_numbers
from .grid import TEXT, byte_at, matches, one_of, to_numpy
from .numbers import find_numbers
from .rules import Rules, for_column
from .spelling import spell

TOTAL = r"(?i:(.* |sub-?)?totals?):?"
ACCENTED = r"(?s:.*[\pM\x{a0}\x{1160}-\x{11ff}].*)"
DATE_NAME = re.compile(r"(?i:(^|[ _.])(date|datum)$|^date[ _.])|[a-z]Date$")
SUM_NAME = re.compile(r"(?i:[ _.]to[ _.]date)$|[a-z]ToDate$")
TRIMMED = "removed the spaces around the text"
FLAG = "(?i:true|false)"
MOST_COMPARED = 10_000
SHEET_ERROR = r"#[A-Z/0]+[!?]|#N/A"


def cut_block(
    block: pa.Array,
    names: Sequence[Hashable],
    rows: Positions,
    place: Callable[[int], str],
) -> Iterator[Cells]:
    """Yield the filled cells of each of some columns that lie one after another."""
    spellings, codes = spell(block, rows if len(names) == 1 else None)
    by_column = [codes] if len(names) == 1 else codes.reshape(len(names), -1)
    for name, own in zip(names, by_column, strict=True):
        cells = Cells(name, spellings, own, rows, len(rows), place)
        yield cells.without(cells.pick(spellings.blank))


def cells_of(column: pd.Series) -> Cells:
    """Return the cells of a frame's column, as text."""
    text = pa.array(column.astype("string[pyarrow]"), TEXT).fill_null("")
    if isinstance(text, pa.ChunkedArray):
        text = text.combine_chunks()
    block = pc.utf8_trim_whitespace(text)
    rows = np.arange(len(block))
    cells = next(cut_block(block, [column.name], rows, lambda row: f"in row {row}"))
    if not block.equals(text):
        cells.notes.append(TRIMMED)
    return cells


def read_column(cells: Cells, rules: Rules, *, numbers: bool = True) -> Any:
    """Return a column's values, or `Numbers` that still have to be settled."""
    name, spellings = cells.name, cells.spellings
    cells.seen, kind = rules.seen, rules.kind(name)
    cells = _without_listed(cells, rules)
    if not len(cells):
        return np.full(cells.n_rows, np.nan)
    if kind == "text":
        return as_text(cells)
    marked = cells.pick(spellings.no_value)
    known = cells.without(marked)
    if len(known):
        values = _read_known(known, rules, numbers)
    else:
        is_nan = {word.lower() for word in cells.labels(marked)} == {"nan"}
        values = np.full(cells.n_rows, np.nan) if is_nan or kind else None
    if values is None:
        return read_words(cells)
    if marked.any():
        _note_missing(cells, marked)
        rules.seen.gaps += [w for w in cells.labels(marked) if w not in rules.seen.gaps]
    return values


def _read_known(cells: Cells, rules: Rules, numbers: bool) -> Any:
    name, kind = cells.name, rules.kind(cells.name)
    declared, is_dated = kind == "numbers", kind == "dates"
    date_format = for_column(rules.date_format, name)
    are_bare = cells.pick(cells.spellings.bare).all()
    if not date_format and (date_format := rules.first.date_formats.get(name)):
        is_dated = bool(are_bare)
    says_date = DATE_NAME.search(str(name)) and not SUM_NAME.search(str(name))
    if date_format == "excel" or (not date_format and says_date):
        dates = None if declared else find_day_numbers(cells, is_dated)
        if dates is not None:
            return dates
        date_format = None
    may_be_dates = date_format or not are_bare
    if may_be_dates and not declared:
        dates = find_dates(cells, date_format, is_dated)
        if dates is not None:
            return dates
    if not numbers:
        return None
    if may_be_dates and cells.word().lower() in ("true", "false"):
        words, places = cells.distinct()
        if matches(words, FLAG).all():
            flags = matches(words, "(?i:true)")[places]
            return (
                flags
                if len(cells) == cells.n_rows
                else cells.spread(flags.astype(object))
            )
    return find_numbers(cells, for_column(rules.decimal, name), declared)


def _without_listed(cells: Cells, rules: Rules) -> Cells:
    if not rules.missing or not len(cells):
        return cells
    words, places = cells.distinct()
    listed = to_numpy(pc.is_in(words, rules.listed))[places]
    if cells.name not in rules.text:
        point, comma = (cells.pick(n) for n in cells.spellings.numbers.values())
        # A cell such as 9.999, which has two readings, must be listed as it is written.
        certain = np.isnan(point) | np.isnan(comma) | (point == comma)
        listed |= certain & np.isin(np.fmin(point, comma), rules.listed_numbers)
    if listed.any():
        _note_missing(cells, listed)
    return cells.without(listed)


def blank(values: pd.Series, listed: pd.Series, notes: list[str]) -> pd.Series:
    """Return a frame's column without the cells that the user listed as missing."""
    if not listed.any():
        return values
    notes.append(f"read {values[listed].unique().tolist()} as missing")
    return values.mask(listed)


def _note_missing(cells: Cells, gone: Any) -> None:
    words = ", ".join(map(repr, sorted(cells.labels(gone))))
    cells.notes.append(f"read {words} as missing")


def read_words(cells: Cells) -> Any:
    """Return a column of labels, in which NA may well be North America."""
    marked = cells.pick(cells.spellings.no_value)
    words, places = cells.distinct()
    errors = marked
    if marked.any():
        is_value = (cells.pick(cells.spellings.bare) | matches(words, FLAG)[places])[
            ~marked
        ]
        if not (is_value.any() and is_value.all()):
            errors = matches(words, SHEET_ERROR)[places]
        if errors.any():
            _note_missing(cells, errors)
        if kept := sorted(cells.labels(marked & ~errors)):
            cells.notes.append(
                f"kept {kept} as text. For no value, pass missing={kept}"
            )
    totals = matches(words, TOTAL, one_of(byte_at(words, -1), "lLsS:"))
    if totals.any():
        word = cells.word(totals[places])
        cells.notes.append(f"kept the rows labelled {word!r}, which may be sums")
    if len(words) <= MOST_COMPARED:
        _note_lookalikes(cells, words.unique())
    return as_text(cells.without(errors))


def _note_lookalikes(cells: Cells, words: pa.Array) -> None:
    """Point out two labels that differ only in case, spaces or a full stop."""
    plain = pc.utf8_lower(pc.utf8_normalize(words, "NFKD"))
    plain = pc.utf8_rtrim(pc.replace_substring(plain, " ", ""), ".")
    codes = to_numpy(pc.dictionary_encode(plain).indices)
    if (again := codes != np.arange(len(codes))).any():
        pair = words[codes[again.argmax()]].as_py(), words[again.argmax()].as_py()
        if len(set(map(usual_form, pair))) == 2:
            cells.notes.append(f"kept {pair[0]!r} and {pair[1]!r} as different labels")


def usual_form(word: str) -> str:
    """Return a word with plain spaces, and each accent stored in one way."""
    return unicodedata.normalize("NFC", word.replace("\xa0", " "))


def as_text(cells: Cells) -> Any:
    """Return the cells as text, with each accent stored in one way."""
    words, places = cells.distinct()
    if matches(words, ACCENTED, ~to_numpy(pc.string_is_ascii(words))).any():
        written = words.to_pylist()
        joined = list(map(usual_form, written))
        if joined != written:
            words = pa.array(joined, TEXT)
            cells.notes.append("gave accents and no-break spaces their usual form")
    if places is cells.rows:  # A copy, so that the file's other cells can be freed.
        return pa.concat_arrays([words]).to_pandas()
    rows = cells.spread(places, -1)
    gaps = rows < 0 if len(cells) < len(rows) else None
    text = words.take(pa.array(rows, mask=gaps)).to_pandas()
    return text.where(rows >= 0) if text.dtype == object else text
