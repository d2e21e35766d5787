"""Find the rows that sum up others: totals, subtotals, means and the like.

A label only raises the question. The row's numbers settle it.
"""

from __future__ import annotations

import re
import warnings
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from cvlab.core.rows import Positions

from .grid import Grid, byte_at, matches, one_of, to_numpy
from .spelling import DIGITS, spell
from .statistics import MEAN, STATISTICS, SUM, Values, compare, count

END_ROWS, FOOTER_ROWS = 30, 10
# Numbers that fit on no more evidence than this may well do so by chance.
CHANCE = 3
WORD = "|".join(STATISTICS)
LABEL = rf"(?i:((.* )?({WORD})|({SUM}|{MEAN}|all)[ :].*|all|overall)\.?:?)"


@dataclass
class Suspect:
    """A row with the label of a summary.

    Attributes
    ----------
    word : str
        The label's key in ``STATISTICS``.
    is_plain : bool
        Whether the label says no more than "Total" or "Mean". "Max" may be a name.
    names_group : bool
        Whether it repeats a label from the rows above, as "North Total" does.
    fits : bool
        Whether its numbers are what the label says.
    evidence : int
        How many cells beyond the first went into the numbers that fit.
    """

    at: int
    label: str
    word: str
    is_plain: bool
    names_group: bool
    fits: bool = False
    evidence: int = 0


def find_summaries(grid: Grid, rows: Positions) -> tuple[list[int], list[int]]:
    """Return where in ``rows`` the summaries are, and where the doubtful rows."""
    suspects = _suspects(grid, rows)
    if not suspects:
        return [], []
    columns = np.flatnonzero(grid.filled[:, rows[[s.at for s in suspects]]].any(axis=1))
    spellings, codes = spell(grid.block(columns.tolist(), rows))
    values = np.stack([n[codes] for n in spellings.numbers.values()])
    values = values.reshape(2, len(columns), -1)  # By decimal mark, column and row.
    n_read = count(values, -1)[..., None]  # A mark that reads fewer cells is wrong.
    values = np.where(n_read < n_read[::-1], values[::-1], values)
    suspects = [s for s in suspects if np.isfinite(values[..., s.at]).any()]
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        counted = _check(suspects, values)
    sure, doubtful = _judge([s for s in suspects if not counted[s.at]], len(rows))
    # Other rows in a footer, such as "Target" below "Mean", may be no data either.
    ends = {s.word: s.at for s in suspects if s.at in sure}.values()
    lowest = max(len(rows) - FOOTER_ROWS, FOOTER_ROWS)
    start = min((at for at in ends if at >= lowest), default=len(rows))
    while any(s.fits and s.at == start - 1 for s in suspects) and start < len(rows):
        start -= 1
    return sorted(sure), sorted({*doubtful, *range(start, len(rows))} - sure)


def _suspects(grid: Grid, rows: Positions) -> list[Suspect]:
    """Search the columns that have such a label near the top or the bottom."""
    if len(rows) < 2:
        return []
    ends = np.union1d(rows[:END_ROWS], rows[-END_ROWS:])
    cells = grid.block(range(len(grid.filled)), ends)
    found = matches(cells, LABEL, ~one_of(byte_at(cells, -1), DIGITS))
    suspects = {}
    first = int(grid.filled[:, rows[0]].argmax())
    blank = np.flatnonzero(~grid.filled[first, rows])
    if len(blank) and blank[-1] == len(rows) - 1:
        for at in blank if (np.diff(blank[:-1]) > 1).all() else blank[-1:]:
            suspects[at] = Suspect(int(at), "", SUM, False, False)
    for column in np.flatnonzero(found.reshape(-1, len(ends)).any(axis=1))[::-1]:
        encoded = pc.dictionary_encode(grid.block([int(column)], rows))
        words, codes = encoded.dictionary, to_numpy(encoded.indices)
        places = np.flatnonzero(matches(words, LABEL)[codes])
        if len(places) > 0.7 * len(rows) + FOOTER_ROWS:  # The column's own labels.
            continue
        labels = to_numpy(words)
        meanings = {code: _meaning(labels[code]) for code in np.unique(codes[places])}
        for at in places.tolist():
            word, rest = meanings[codes[at]]
            is_plain = not rest and word in (SUM, MEAN)
            above = labels[codes[at - 1]].lower() if at else ""
            names_group = rest == above and above not in ("", labels[codes[at]].lower())
            suspects[at] = Suspect(at, labels[codes[at]], word, is_plain, names_group)
    return [suspects[at] for at in sorted(suspects)]


def _meaning(label: str) -> tuple[str, str]:
    """Return the statistic that a label names, and the rest of the label."""
    label = label.lower().rstrip(".:")
    for form in "({})", "(?P<rest>.*) ({})", "({}):? (?P<rest>.*)":
        for word in STATISTICS:
            if found := re.fullmatch(form.format(word), label):
                return word, found.groupdict().get("rest", "")
    return SUM, label


def _check(suspects: list[Suspect], values: Values) -> NDArray[np.bool_]:
    """Compare each suspect with the rows it may sum up. Return the rows so counted."""
    n_rows = values.shape[-1]
    fitting, suspected, counted = np.zeros((3, n_rows), bool)
    places = [suspect.at for suspect in suspects]
    suspected[places] = True
    starts: dict[int, int] = defaultdict(int)  # For each level of nested subtotals.
    level = misses = group = 0
    for suspect, following in zip(suspects, [*places[1:], n_rows], strict=False):
        at = suspect.at
        is_last = at >= n_rows - END_ROWS
        if misses > END_ROWS and not is_last:
            continue
        level = level + 1 if at and fitting[at - 1] else 0
        group = group if level else starts[0]
        spans = [(group, at), (starts[level], at)] + [(0, at)] * is_last
        if suspected[0]:  # A pivot table may have its totals on top.
            spans += [(at + 1, following)] + [(1, n_rows)] * (at == 0)
        best = np.arange(0)
        for start, stop in dict.fromkeys(spans):
            for left_out in suspected, fitting:
                terms = start + np.flatnonzero(~left_out[start:stop])
                result = compare(suspect.word, values[..., at], values[..., terms])
                if result > (suspect.fits, suspect.evidence):
                    (suspect.fits, suspect.evidence), best = result, terms
        if at == n_rows - 1 and suspect.label.lower() in ("", "all", "overall"):
            means = compare(MEAN, values[..., at], values[..., ~suspected])
            suspect.evidence = max(suspect.evidence, means[1] * (not suspect.fits))
        misses = 0 if suspect.fits else misses + 1
        if suspect.fits:
            fitting[at] = counted[best] = True
            starts.update(dict.fromkeys(range(level + 1), at + 1))
    return counted


def _judge(suspects: list[Suspect], n_rows: int) -> tuple[set[int], list[int]]:
    """Weigh the rows at the end one by one, and those among the data kind by kind."""
    footer: list[Suspect] = []
    while suspects and suspects[-1].at == n_rows - 1 - len(footer):
        footer.insert(0, suspects.pop())
    kinds = defaultdict(list)
    for suspect in suspects:
        kinds[suspect.word, suspect.is_plain].append(suspect)
    sure: list[Suspect] = []
    doubtful: list[Suspect] = []
    usual = set()
    for kind in kinds.values():
        fitting = [s for s in kind if s.fits]
        names_groups = any(s.names_group for s in kind)
        is_clear = kind[0].word == SUM or kind[0].is_plain
        # A row that only repeats the one above fits as its sum, on no evidence.
        is_idle = not (kind[0].is_plain or any(s.evidence for s in fitting))
        if (2 * len(fitting) <= len(kind) or is_idle) and not names_groups:
            usual |= {s.label for s in kind}
        elif names_groups or len(fitting) > 2 or is_clear:
            is_proved = names_groups or sum(s.evidence for s in fitting) > CHANCE
            for s in kind:
                (sure if s.fits and is_proved else doubtful).append(s)
    has_company = bool(sure) or sum(s.fits for s in footer) > 1
    for s in footer:
        is_clear = s.is_plain or s.names_group or has_company
        follows = any(other.at == s.at - 1 for other in sure + doubtful)
        if s.label in usual and s.label and not (s.fits and s.evidence > CHANCE):
            continue
        if s.fits and (is_clear or (s.word == SUM and s.evidence > 1)):
            sure.append(s)
        elif s.is_plain or s.names_group or s.evidence > CHANCE or follows:
            doubtful.append(s)
    return {s.at for s in sure}, [s.at for s in doubtful]
