"""Tell a factor that drives a quantity from bands that were cut from it."""

from __future__ import annotations

import numpy as np

from cvlab.diagnostics.leaks.labels import crossed
from cvlab.diagnostics.leaks.table import TEXT, Column, Table

MOST_LEVELS, GROUPS_A_LEVEL = 12, 3
# What a few wrong rows add to the error of bands, as a share of the target's variance.
SLIPS = 0.12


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
