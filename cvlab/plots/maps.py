"""Folds on a map."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import pyplot as plt
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from cvlab.core.data import Data
from cvlab.core.rows import Positions
from cvlab.diagnostics.audit import with_own_columns
from cvlab.diagnostics.places import flat_map
from cvlab.plots.roles import BOTH, ROLES, row_roles
from cvlab.plots.splits import first_splits
from cvlab.plots.style import WIDTH, note_source, set_wide_title
from cvlab.splitters.globe import Points
from cvlab.splitters.spatial import distinct_sites
from cvlab.splitters.stream import SplitStream

MOST_SPLITS, MAPS_PER_LINE = 6, 3
MARKERS = "xo^X"
MOST_MARKS, GRID = 50_000, 300


def plot_fold_map(
    cv: Any,
    X: Any,
    y: Any = None,
    *,
    coordinates: Any = None,
    groups: Any = None,
    times: Any = None,
    title: str | None = None,
) -> Figure:
    """Draw a small map for each of the first six splits.

    A site that has both training and validation rows is marked as on both sides.

    Parameters
    ----------
    cv, X, y, groups, times
        As in `evaluate`; ``y`` is optional.
    coordinates : optional
        As in `SpatialBlockKFold`; by default the splitter's own. Longitude and
        latitude are drawn with north up, whichever comes first.
    title : str, optional
        The figure's point.

    Returns
    -------
    Figure

    Examples
    --------
    >>> from cvlab import SpatialBlockKFold
    >>> sites = np.random.default_rng(888).uniform(size=(60, 2))
    >>> len(plot_fold_map(SpatialBlockKFold(3, coordinates=sites), sites).axes)
    3
    """
    data = Data(X, y, groups=groups, times=times, coordinates=coordinates)
    stream = SplitStream(cv, data)
    data = with_own_columns(data, cv)
    if data.coordinates is None:
        raise ValueError(f"{type(cv).__name__} has no coordinates. Pass coordinates=.")
    points = flat_map(data.coordinates, isinstance(getattr(cv, "buffer", 0), str))
    site = distinct_sites(points)[1]
    splits, caveat = first_splits(
        stream,
        MOST_SPLITS,
        lambda split: row_roles(len(site), site[split[0]], site[split[1]])[site],
    )
    spots = _spots(points)

    across = min(len(splits), MAPS_PER_LINE)
    down = -(-len(splits) // across)
    wide, high = np.ptp(points, axis=0)
    height = np.clip(0.3 + WIDTH / across * high / (wide or high or 1), 1.2, 2.2)
    figure = plt.figure(figsize=(WIDTH, 0.6 + height * down), layout="constrained")
    colors = ["#A9A9A9", *list(ROLES.values())[1 : BOTH + 1]]
    size = float(np.clip(60 / np.sqrt(len(points)), 1, 4))
    shown = set()
    for number, roles in enumerate(splits):
        ax = figure.add_subplot(down, across, number + 1)
        for role in np.unique(roles).tolist():
            shown.add(role)
            edge = 0.7 if MARKERS[role] == "x" else 0
            members = np.flatnonzero(roles == role)
            east, north = points[members[~pd.Index(spots[members]).duplicated()]].T
            ax.plot(
                east, north, MARKERS[role], color=colors[role], ms=size + 0.5, mew=edge
            )
        ax.set(xticks=[], yticks=[], aspect="equal", xlabel=f"split {number}")
        ax.spines[:].set(visible=True, color="#CCCCCC")
    keys = [
        Line2D([], [], ls="", marker=MARKERS[role], color=colors[role], label=name)
        for role, name in enumerate(ROLES)
        if role in shown
    ]
    if len(splits) < across * down:
        figure.legend(handles=keys, loc="center", bbox_to_anchor=(0.84, 0.28))
    else:
        ax.legend(handles=keys, loc="center left", bbox_to_anchor=(1, 0.5))
    set_wide_title(ax, title, own_figure=True)
    note_source(ax, data.source + caveat)
    return figure


def _spots(points: Points) -> Positions:
    """Return each row's spot on the map. Of many rows, one mark a spot will do."""
    if len(points) <= MOST_MARKS:
        return np.arange(len(points))
    extent = np.ptp(points, axis=0).max() or 1
    cells = ((points - points.min(axis=0)) / extent * GRID).astype(np.intp)
    return cells[:, 0] * (GRID + 1) + cells[:, 1]
