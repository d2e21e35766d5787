"""Find groups of rows that nobody declared, such as the visits of one patient."""

from __future__ import annotations

import numpy as np
import pandas as pd

from cvlab.core.rows import Positions
from cvlab.core.seeds import as_seed
from cvlab.diagnostics.leaks.findings import HIDDEN_GROUPS, Notes
from cvlab.diagnostics.leaks.guesses import (
    LEAST_GROUPS,
    Guess,
    best_chains,
    best_guesses,
    best_keys,
)
from cvlab.diagnostics.leaks.labels import NO_LINKS, joined, links_of, mates
from cvlab.diagnostics.leaks.models import forest_errors
from cvlab.diagnostics.leaks.neighbours import WHOLE_TABLE, Cells, closeness
from cvlab.diagnostics.leaks.table import Floats, Table

LEAST_GAP = 0.18
WIDE, CLUMPED = 5, 3


def find_hidden_groups(
    cells: Cells, notes: Notes, random: np.random.RandomState
) -> Positions:
    """Link the rows of groups that shuffled folds would let a model recognise."""
    table = cells.table
    if len(table) < 2 * LEAST_GROUPS:
        notes.skip(f"The search needs {2 * LEAST_GROUPS} distinct rows.", HIDDEN_GROUPS)
        return NO_LINKS
    for guess in best_guesses(cells):
        if not (gap := _confirmed_gap(guess, random)):
            continue
        found = [guess]
        if guess.measure and len(guess.table) < len(table):
            found = best_chains([cells.whole], table, cells.residuals, [guess.measure])
        if found:
            _note(found[0], gap, notes)
            return table.rows[links_of(found[0].labels)]
    return NO_LINKS


def find_keyed_groups(
    cells: Cells, notes: Notes, random: np.random.RandomState
) -> Positions | None:
    """Label the groups that some columns mark out, if they are more than pairs."""
    for guess in best_keys(cells.table, cells.residuals):
        size = np.median(np.bincount(guess.labels)[guess.labels])
        if size > 2 and (gap := _confirmed_gap(guess, random)):
            _note(guess, gap, notes)
            return guess.labels
    return None


def _note(guess: Guess, gap: float, notes: Notes) -> None:
    how = "Chains of very similar rows"
    if guess.keys:
        how = f"Rows with equal values of {', '.join(map(repr, guess.keys))}"
    notes.add(
        HIDDEN_GROUPS,
        None,
        f"{how} form {(np.bincount(guess.labels) > 1).sum():,} groups, within which "
        "the targets agree more than the features explain. A forest's squared error "
        f"is {gap:.0%} lower when folds cut through these groups.",
        "If the model will meet new groups, pass .groups to a group splitter, or "
        "better, the real labels if you can get them.",
        harm=gap,
    )


def _confirmed_gap(guess: Guess, random: np.random.RandomState) -> float:
    """Return how much folds that cut the groups lower the error, or 0 if unclear."""
    rows = _sample_of_groups(guess.labels, random)
    table, residuals = guess.table.take(rows), guess.residuals[rows]
    labels = pd.factorize(guess.labels[rows])[0]
    if not _stand_apart(table, labels, residuals):
        return 0.0
    # In few columns any curve or grid forms chains, so they must be clumps too.
    is_narrow = guess.measure and len(table.columns) < WIDE
    if is_narrow and not _are_clumps(table, labels):
        return 0.0
    seed, whole = as_seed(random), joined(labels, table.groups)
    cut, kept = (forest_errors(table, by, seed).sum(1) for by in (table.groups, whole))
    differences = np.bincount(labels, kept - cut)
    if differences.sum() <= 1.5 * differences.std() * len(differences) ** 0.5:
        return 0.0
    gap = float(1 - cut.sum() / kept.sum())
    return gap if gap >= LEAST_GAP else 0.0


def _sample_of_groups(labels: Positions, random: np.random.RandomState) -> Positions:
    """Draw whole groups, or up to 40 rows of each where they are large."""
    if len(labels) <= WHOLE_TABLE:
        return np.arange(len(labels))
    rows = random.permutation(len(labels))
    rows = rows[pd.Series(rows).groupby(labels[rows]).cumcount() < 40]
    order = random.permutation(labels.max() + 1)[labels[rows]]
    return np.sort(rows[np.argsort(order, kind="stable")[:WHOLE_TABLE]])


def _are_clumps(table: Table, labels: Positions) -> bool:
    """Whether most rows are several times nearer a mate than any outsider."""
    scores = np.vstack(list(closeness(table.columns)))
    np.fill_diagonal(scores, -np.inf)
    same = labels[:, None] == labels
    mate, outsider = (np.where(s, scores, -np.inf).max(axis=1) for s in (same, ~same))
    return bool(np.mean(mate - outsider >= np.log(CLUMPED)) > 0.5)


def _stand_apart(table: Table, labels: Positions, residuals: Floats) -> bool:
    """Whether residuals agree far more with their mates than with a near outsider.

    A curve that the stiff model missed would make both agree.
    """
    outsiders, start = [], 0
    for chunk in closeness(table.columns):
        chunk[labels[start : start + len(chunk), None] == labels] = -np.inf
        outsiders.append(chunk.argmax(axis=1))
        start += len(chunk)
    count, total = mates(labels, residuals, table.groups)
    own = residuals * (count > 0)
    inside = (own * total / np.maximum(count, 1)).sum()
    return bool((own * residuals[np.concatenate(outsiders)]).sum() < 0.45 * inside)
