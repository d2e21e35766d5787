"""Deal with columns that are strong, but that do not look made from the target."""

from __future__ import annotations

from typing import Any

import numpy as np

from cvlab.diagnostics.leaks.findings import Notes, timing_of
from cvlab.diagnostics.leaks.labels import crossed
from cvlab.diagnostics.leaks.table import TEXT, Column, Table

MOST_LEVELS, GROUPS_A_LEVEL = 12, 3
# What a few wrong rows add to the error of bands, as a share of the target's variance.
SLIPS = 0.12
LEAST_EXPLAINED = 0.5


def note_strong(
    errors: dict[Any, float], factors: list[Any], found: list[Any], notes: Notes
) -> None:
    """List the factors, and a column that far outdoes the rest, as not checked.

    ``errors`` has the share of the target's variation that each column leaves.
    """
    shares = {name: 1 - errors[name] for name in errors if name not in found}
    ranked = sorted(shares, key=lambda name: -shares[name])
    leads = len(ranked) > 1 and shares[ranked[0]] >= max(
        LEAST_EXPLAINED, 2 * shares[ranked[1]]
    )
    for name in ranked:
        if name in factors or (leads and name == ranked[0]):
            notes.skip(
                f"Alone it explains {shares[name]:.0%} of the variation in the target, "
                "as a cause may, or a consequence.",
                timing_of(name),
            )


def is_factor(column: Column, error: float, table: Table) -> bool:
    """Whether a column of few values, such as a diet, looks set before the target.

    ``error`` is the share of the variance of the target's rank that it leaves. Bands
    of the target do not overlap, and a group's rows move from one to another.
    """
    if table.target.kind == TEXT or column.n_values > MOST_LEVELS or error <= SLIPS:
        return False
    shares = np.bincount(column.codes) / len(table)
    if error > (shares**3).sum() + SLIPS:  # The sum is what exact bands would leave.
        return True
    n_groups = table.groups.max() + 1
    is_fixed = crossed(table.groups, column.codes).max() + 1 == n_groups
    target_moves = crossed(table.groups, table.target.codes).max() + 1 >= 2 * n_groups
    return is_fixed and target_moves and n_groups >= GROUPS_A_LEVEL * column.n_values
