"""Find columns that may stand in for the target."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from cvlab.core.seeds import as_seed
from cvlab.core.target import holds_classes
from cvlab.diagnostics.leaks.factors import is_factor, note_strong
from cvlab.diagnostics.leaks.findings import PROXY, VARIED_TEXT, Notes
from cvlab.diagnostics.leaks.models import MOST_LEVELS, bin_residuals, forest_errors
from cvlab.diagnostics.leaks.sums import find_group_means, find_sum
from cvlab.diagnostics.leaks.table import TEXT, Column, Floats, Table
from cvlab.diagnostics.leaks.words import word_residuals

SAMPLE = 3000
LEAST_ROWS, FEW, WIDE_BINS = 8, 4, 8
# Errors are shares of the error of always predicting the mean.
STRONG, NEARLY_EXACT, EXACT = 0.35, 0.05, 0.005
# How far a suspect must lead the rest. Honest columns are often strong together.
LEAD, JOINT_LEAD = 0.1, 0.5
# Twins' predictions differ by no more than this share of their error.
TWINS = 1 / 3
REMEDY = "If not, drop the column. If so, it is just a strong feature."

Found = dict[Any, tuple[float, str]]


def find_proxies(
    table: Table,
    frame: pd.DataFrame,
    labels: list[Any],
    notes: Notes,
    random: np.random.RandomState,
) -> list[Any]:
    """Note the columns that predict the target suspiciously well, and return them.

    ``labels`` are columns of text that ``frame`` has and ``table`` lacks, since they
    seem to name the rows. Their words are tried too.
    """
    means, table = find_group_means(table), table.sample(SAMPLE, random)
    found, seed = _by_missing_cells(table), as_seed(random)
    varied = [
        column.name
        for column in table.columns
        if not _is_plain(column, table) and not table.is_declared(column)
    ]
    texts = {name: frame[name] for name in [*varied, *labels]}
    if holds_classes(table.target.values) is None and table.target.kind != TEXT:
        # A few whole numbers may be a quantity or the codes of classes.
        as_classes = replace(table, target=replace(table.target, kind=TEXT))
        found |= _by_values(as_classes, texts, notes, seed)[0]
    strong, errors = _by_values(table, texts, notes, seed)
    factors = [
        column.name
        for column in table.columns
        if column.name in strong and is_factor(column, errors[column.name], table)
    ]
    strong = {name: strong[name] for name in strong if name not in factors}
    found |= (strong or find_sum(table, notes)) | means
    for name, (share, evidence) in found.items():
        question = f"Is column {name!r} known before the target is?"
        notes.add(PROXY, name, f"{question} {evidence}", REMEDY, harm=share)
    note_strong(errors, factors, list(found), notes)
    if unsure := [name for name in varied if name not in found]:
        notes.skip(
            f"No word in {', '.join(map(repr, unsure))} stands out as giving the "
            "target away, but whole values, phrases and amounts were not tried. Make "
            "sure that the text is written before the target is known.",
            VARIED_TEXT,
        )
    return list(found)


def _bin_count(table: Table) -> int:
    return min(len(table) // 4, 40)


def _by_values(
    table: Table, texts: dict[Any, pd.Series], notes: Notes, seed: int
) -> tuple[Found, dict[Any, float]]:
    """Return the suspects, and the share of the variation that each column leaves."""
    outputs = table.outputs
    # The first part is the whole target. With three classes or more, each is one too.
    parts = np.ones((outputs.shape[1], 1))
    if outputs.shape[1] > 1:
        common = (outputs > 0).sum(axis=0) >= 2 * LEAST_ROWS
        parts = np.hstack([parts, np.eye(len(parts))[:, common]])
    whole = (outputs**2).sum(axis=0) @ parts

    def shares(errors: Floats) -> Floats:
        return errors.sum(axis=0) @ parts / whole

    @cache
    def rest(names: frozenset[Any]) -> Floats:
        errors = forest_errors(table.without(list(names)), table.groups, seed)
        return np.minimum(shares(errors), 1)

    strong, alone, words, left = {}, {}, {}, {}
    for name, residuals, word in _each_alone(table, texts, seed):
        own = shares(residuals**2)
        left[name] = float(own[0])
        if own.min() <= STRONG:
            strong[name], alone[name], words[name] = residuals, own, word
    found: Found = {}
    tried = len(left)

    def judge(suspects: list[Any], lead: float, exact: float = -1) -> None:
        for name in (name for name in suspects if name not in found):
            own, others = alone[name], rest(frozenset(suspects))
            stands_out = (own <= STRONG * others) & (others - own >= lead)
            stands_out[0] |= own[0] <= exact
            if stands_out.any():
                part = stands_out.argmax()
                like = [other for other in suspects if other != name]
                evidence = _evidence(own, others, int(part), words[name], like)
                found[name] = 1 - own[0], evidence

    # Proxies would hide each other, so those that may be of a kind leave together.
    close = [name for name in alone if alone[name][0] <= NEARLY_EXACT]
    most = max(FEW, tried / 2)
    if len(close) > most:
        if len(close) < tried:
            judge(close, JOINT_LEAD)
        if not found:
            why = "Most columns give the target almost exactly, so none stands out."
            notes.skip(why, PROXY)
        return found, left
    judge(close, LEAD, EXACT)
    keys = [c.name for c in table.columns if c.name in strong and _is_key(c, table)]
    for part in range(parts.shape[1]):
        errors = {n: own[part] for n, own in alone.items() if own[part] <= STRONG}
        if not errors:
            continue
        best = min(errors, key=errors.__getitem__)
        apart = {n: shares((strong[n] - strong[best]) ** 2)[0] for n in errors}
        if best not in close:
            judge([n for n in errors if apart[n] <= TWINS * errors[best] + EXACT], LEAD)
        # A class that lies apart shows in many honest columns.
        if len(errors) <= ((tried - 1) / 2 if part else min(most, tried - 1)):
            judge([name for name in errors if name not in keys], JOINT_LEAD)
    return found, left


def _each_alone(
    table: Table, texts: dict[Any, pd.Series], seed: int
) -> Iterator[tuple[Any, Floats, str]]:
    """Yield each column's name, what it leaves of the target, and any telling word."""
    for column in table.columns:
        if column.name not in texts and not table.is_declared(column):
            bins = column.bins(_bin_count(table))
            yield column.name, bin_residuals(bins, table.outputs, table.groups), ""
    for name, cells in texts.items():
        yield name, *word_residuals(cells, table, seed)


def _evidence(
    own: Floats, others: Floats, part: int, word: str, like: list[Any]
) -> str:
    who = f"Its words, such as {word!r}, explain" if word else "Alone it explains"
    what = "one class of the target" if part else "the target"
    aside = f"with {like} set aside too, " if like else ""
    return (
        f"{who} {1 - own[part]:.0%} of the variation in {what}; {aside}the other "
        f"columns together, {1 - others[part]:.0%}."
    )


def _is_key(column: Column, table: Table) -> bool:
    """Whether numbers predict by naming groups, so that near values say little."""
    if column.kind == TEXT or column.n_values <= MOST_LEVELS:
        return False
    residuals = bin_residuals(column.bins(WIDE_BINS), table.outputs, table.groups)
    return bool(
        ((residuals**2).sum(axis=0) / (table.outputs**2).sum(axis=0)).min() > 0.6
    )


def _is_plain(column: Column, table: Table) -> bool:
    """Text with many values predicts by naming a group, which is another leak."""
    classes = table.target.n_values if table.target.kind == TEXT else 0
    return column.kind != TEXT or column.n_values <= MOST_LEVELS + classes


def _by_missing_cells(table: Table) -> Found:
    bins, found = table.target.bins(_bin_count(table)), {}
    for column in table.columns:
        missing = np.isnan(column.values)[:, None]
        if LEAST_ROWS <= missing.sum() <= len(table) - LEAST_ROWS:
            errors = bin_residuals(bins, missing - missing.mean(), table.groups) ** 2
            if (share := 1 - errors.mean() / missing.var()) >= 0.6:
                found[column.name] = (
                    share,
                    f"It is missing in {missing.mean():.0%} of the rows, and the "
                    f"target explains {share:.0%} of the variation in which ones.",
                )
    return found
