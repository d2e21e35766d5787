"""What each cell would mean as a number, whatever column it stands in."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .grid import TEXT, Mask, as_bytes, byte_at, matches, one_of, to_numpy, with_nulls

# Among numbers or dates these mean no value. Among words they are words.
# "none" and "nil" are not here, since people type them for zero.
NO_VALUE = (
    r"None|NONE|(?i:n[./]?a\.?|-?nan|nat|null|missing|<na>|\\n|\?+|[-–—]+|\.+|…|"
    r"#(n/a|div/0!|value!|ref!|name\?|num!|null!))"
)
BARE = r"[+-]?((\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?|(?i:inf|infinity))"
ISO = r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d{1,6})?)?)?"
DIGITS = "0123456789"
ONE_GROUP = r"[+-]?[1-9]\d?\d?[.,]\d\d\d"
CURRENCY = r"[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF"
DRESSED = (
    rf"^(?P<open>\(?)(?P<sign>[+-]?)(?P<before>{CURRENCY}|) ?(?P<late>[+(-]?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?(?:[eE][+-]?\d+)?)"
    r"(?P<unit>%|[KMBT]|(?:[a-zµμ°]| [A-Za-zµμ°%])[A-Za-z/²³]*|)"
    rf" ?(?P<after>{CURRENCY}|)(?P<close>[)-]?)$"
)
POWERS = {"%": -2, "k": 3, "K": 3, "M": 6, "mn": 6, "B": 9, "bn": 9, "T": 12}
LOOKALIKES = dict(
    zip(
        "−–\u00a0\u202f\u2009’０１２３４５６７８９．，－％",
        "--   '0123456789.,-%",
        strict=True,
    )
)


class Spellings:
    """Facts about each of some words.

    Attributes
    ----------
    numbers : dict
        The values under each decimal mark, with NaN for a word that is no number.
    blank, no_value : ndarray of bool
        Empty words, and those such as ``NA`` and ``?``.
    bare : ndarray of bool
        Numbers with at most a sign, one mark and an exponent.
    whole, padded, zero_ended : ndarray of bool
        Bare numbers such as ``7``, such as ``007``, and such as ``7.10``.
    stamps : ndarray or None
        The words as dates, if all that are not blank are ISO dates.
    """

    def __init__(self, words: pa.Array) -> None:
        self.words, size = words, len(words)
        self.lengths = np.diff(as_bytes(words)[1])
        self.blank: Mask = self.lengths == 0
        self.numbers = dict.fromkeys(".,", np.broadcast_to(np.nan, size))
        flags = np.zeros((5, size), bool)
        self.bare, self.no_value, self.whole, self.padded, self.zero_ended = flags
        self._dress: dict[str, NDArray[Any]] = {}
        self.stamps = cast_all(words, ISO, pa.timestamp("us"))
        if self.stamps is not None:
            return
        values = cast_all(words, BARE, pa.float64())
        if values is not None and (np.isnan(values) == self.blank).all():
            self.bare = ~self.blank
            self._read_bare(values, np.zeros(size, bool))
            return

        first = byte_at(words, 0)
        self.bare = matches(words, BARE, one_of(first, f"{DIGITS}+-.,iI"))
        if self.bare.any():
            pointed = pc.replace_substring(pc.filter(words, self.bare), ",", ".")
            values = np.full(size, np.nan)
            values[self.bare] = to_numpy(pc.cast(pointed, pa.float64()))
            self._read_bare(values, self.bare & _holding(words, ","))
        rest = ~self.bare & ~self.blank
        may_be = one_of(first, "nNmM<\\?-.#") | (first > 127)
        self.no_value = matches(words, NO_VALUE, rest & may_be)
        # A currency that starts with a letter has no digit next.
        is_code = (
            (first >= ord("A")) & (first < 128) & one_of(byte_at(words, 1), DIGITS)
        )
        where = np.flatnonzero(rest & ~is_code)
        self._read_dressed(words.take(where), where)

    @cached_property
    def has_numbers(self) -> bool:
        """Whether any word is a number."""
        return bool(self._dress or self.bare.any())

    def dress(self, part: str, codes: NDArray[Any]) -> NDArray[Any]:
        """Return the "unit" or the "currency" written beside some of the words."""
        return self._dress[part][codes] if self._dress else np.full(len(codes), "")

    def _read_bare(self, values: NDArray[Any], has_comma: Mask) -> None:
        """Describe the bare numbers, whose values take any mark for a decimal one."""
        words = self.words
        has_point = self.bare & _holding(words, ".")
        has_mark = has_point | has_comma
        grouped = has_mark & one_of(byte_at(words, -4), ".,") & (self.lengths > 4)
        grouped = matches(words, ONE_GROUP, grouped)
        for mark, has_other in (".", has_comma), (",", has_point):
            self.numbers[mark] = values
            if has_other.any():
                self.numbers[mark] = read = np.where(has_other, np.nan, values)
                thousands = grouped & has_other
                read[thousands] = np.round(1000 * values[thousands])

        unmarked = self.bare & ~has_mark
        if unmarked.any():
            self.whole = unmarked & np.isfinite(values)
            self.whole &= ~_holding(words, "e") & ~_holding(words, "E")
        data, bounds = as_bytes(words)
        start = bounds[:-1] + one_of(byte_at(words, 0), "+-")
        zero = np.flatnonzero(self.bare & (data.take(start, mode="clip") == ord("0")))
        zero = zero[start[zero] + 1 < bounds[1:][zero]]
        self.padded[zero] = one_of(data[start[zero] + 1], DIGITS)
        self.zero_ended = has_mark & (byte_at(words, -1) == ord("0"))

    def _read_dressed(self, words: pa.Array, where: NDArray[Any]) -> None:
        """Read numbers with thousands marks, brackets, a currency or a unit."""
        if not len(words):
            return
        if not pc.all(pc.string_is_ascii(words)).as_py():
            for lookalike, usual in LOOKALIKES.items():
                words = pc.replace_substring(words, lookalike, usual)
        found = matches(words, DRESSED)
        if not found.any():
            return
        parts, where = pc.extract_regex(pc.filter(words, found), DRESSED), where[found]

        def joined(*names: str) -> pa.Array:
            fields = map(parts.field, names)
            return pc.binary_join_element_wise(*fields, pa.scalar("", TEXT))

        signs = joined("open", "sign", "late", "close")
        sign = np.select(
            [matches(signs, r"\+?"), matches(signs, r"-|\(\)")], [1, -1], np.nan
        )
        unit = pc.utf8_trim_whitespace(parts.field("unit"))
        currency = joined("before", "after")
        is_million = matches(unit, "m") & matches(currency, ".+")  # And no metre.
        unit = pc.if_else(is_million, pa.scalar("M", TEXT), unit)
        exponents = pa.array([f"e{power}" for power in POWERS.values()], TEXT)
        exponent = exponents.take(pc.index_in(unit, pa.array(POWERS, TEXT))).fill_null(
            ""
        )
        digits = pc.binary_join_element_wise(
            parts.field("digits"), exponent, pa.scalar("", TEXT)
        )
        for mark, group in ".,", ",.":
            self.numbers[mark] = self.numbers[mark].copy()
            self.numbers[mark][where] = sign * _read_grouped(digits, mark, group)
        for name, values in ("unit", unit), ("currency", currency):
            self._dress[name] = np.full(len(self.words), "", object)
            self._dress[name][where] = to_numpy(values)


def cast_all(words: pa.Array, pattern: str, kind: pa.DataType) -> Any:
    """Return the words as another type, or None unless Arrow can read them all.

    A failure is slow, so the first words must fit ``pattern``. Blank ones are missing.
    """
    if not matches(words[:100], f"{pattern}|").all():
        return None
    bounds = as_bytes(words)[1]
    if (blank := bounds[1:] == bounds[:-1]).any():
        words = with_nulls(words, blank)
    with suppress(pa.ArrowInvalid):
        return to_numpy(pc.cast(words, kind))
    return None


def _holding(words: pa.Array, character: str) -> Mask:
    """Say which words hold an ASCII character."""
    data, bounds = as_bytes(words)
    if not (data[bounds[0] : bounds[-1]] == ord(character)).any():
        return np.zeros(len(words), bool)
    return to_numpy(pc.match_substring(words, character))


def _read_grouped(digits: pa.Array, mark: str, group: str) -> NDArray[Any]:
    gap = f"[{group}' ]"
    whole = rf"\d*|[1-9]\d?\d?({gap}\d\d\d)+|[1-9]\d?({gap}\d\d)+{gap}\d\d\d"
    fits = matches(digits, rf"({whole})([{mark}]\d+)?([eE][+-]?\d+)?")
    digits = pc.filter(digits, fits)
    for old, new in (group, ""), ("'", ""), (" ", ""), (mark, "."):
        digits = pc.replace_substring(digits, old, new)
    values = np.full(len(fits), np.nan)
    values[fits] = to_numpy(pc.cast(digits, pa.float64()))
    return values


def spell(
    cells: pa.Array, order: NDArray[Any] | None = None
) -> tuple[Spellings, NDArray[Any]]:
    """Return the spellings of some cells, and the place of each cell among them.

    ``order`` is ``arange(len(cells))``, where the caller has it.
    """
    first = cells[:3000]
    if len(pc.unique(first)) > 0.9 * len(first):  # Few repeats, so nothing to gain.
        return Spellings(cells), np.arange(len(cells)) if order is None else order
    encoded = pc.dictionary_encode(cells)
    return Spellings(encoded.dictionary), to_numpy(encoded.indices).astype(np.intp)
