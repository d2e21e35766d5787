"""Find rows that were made by interpolating between two others, as SMOTE does."""

from __future__ import annotations

import numpy as np

from cvlab.core.rows import Positions
from cvlab.diagnostics.leaks.copies import LEAST_SHARE
from cvlab.diagnostics.leaks.findings import COPIES, INTERPOLATED, Notes, percent
from cvlab.diagnostics.leaks.labels import NO_LINKS
from cvlab.diagnostics.leaks.neighbours import (
    Cell,
    Cells,
    closeness,
    nearest,
)
from cvlab.diagnostics.leaks.table import NUMBER, TEXT, Column, Table

ENDS = 16


def find_interpolated_rows(cells: Cells, n_rows: int, notes: Notes) -> Positions:
    """Link each interpolated row to the nearer end of its line."""
    if len(_fractional(cells.whole.table)) < 2:
        why = "The search needs two columns of numbers with fractions."
        notes.skip(why, INTERPOLATED)
        return NO_LINKS
    if not any(map(_has_lines, cells.samples)):
        return NO_LINKS
    links = np.hstack([_on_a_line(cells.whole.table.part(r)) for r in cells.sweeps()])
    links = links[:, np.unique(links[0], return_index=True)[1]]
    count = links.shape[1]
    notes.add(
        COPIES,
        None,
        f"At least {count:,} rows ({percent(count / n_rows)}) lie on a straight line "
        "between two other rows, as after oversampling with SMOTE.",
        "Go back to the table as it was, and oversample only the training rows of "
        "each split.",
        harm=2 * count / n_rows,
    )
    return links


def _has_lines(sample: list[Cell]) -> bool:
    found = sum(_on_a_line(cell.table).shape[1] for cell in sample)
    return found >= max(4, LEAST_SHARE * sum(len(cell.table) for cell in sample))


def _fractional(table: Table) -> list[Column]:
    """Oversamplers round a column of whole numbers, which takes it off the line."""
    return [c for c in table.columns if c.kind == NUMBER and not c.is_whole]


def _on_a_line(table: Table) -> Positions:
    links, numbers = [NO_LINKS], _fractional(table)
    if len(numbers) < 2:
        return NO_LINKS
    classes = table.target.codes * (table.target.kind == TEXT)
    for label in np.flatnonzero(np.bincount(classes) >= 3):
        rows = np.flatnonzero(classes == label)
        columns = [column.part(rows) for column in numbers]
        ends = nearest(columns, closeness, ENDS).rows
        points = np.column_stack([column.standard for column in columns])
        known = ~np.isnan([column.values for column in columns]).T
        steps = (points[ends] - points[:, None]) * known[:, None]
        lengths = np.linalg.norm(steps, axis=2)
        moved = (steps != 0).sum(axis=2)
        directions = steps * ((moved >= 2) / (lengths + 1e-300))[..., None]
        cosines = directions @ directions.transpose(0, 2, 1)
        one, other = np.divmod(cosines.reshape(len(rows), -1).argmin(1), ends.shape[1])
        each = np.arange(len(rows))
        # In a plane, three rows line up by chance far more easily.
        slack = np.where(moved[each, one] > 2, 1e-7, 1e-11)
        straight = cosines[each, one, other] < slack - 1
        # Rounded values lie on a grid, where rows line up at simple fractions.
        way = lengths[each, one] / (lengths[each, one] + lengths[each, other] + 1e-300)
        multiples = way[:, None] * np.arange(1, 41)
        on_grid = (np.abs(multiples - multiples.round()) < 1e-5).any(axis=1)
        made = straight & ~on_grid
        links.append(
            rows[np.array([each, ends[each, np.minimum(one, other)]])[:, made]]
        )
    pairs = np.hstack(links)
    return table.rows[pairs[:, table.are_apart(*pairs)]]
