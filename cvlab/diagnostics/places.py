"""Lay the rows out on a flat map, and find each one's neighbour there."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from cvlab.core.rows import Positions
from cvlab.splitters.globe import (
    Points,
    longitude_latitude,
    named_as_degrees,
    north_first,
)
from cvlab.splitters.spatial import distinct_sites

FARTHEST_NEIGHBOUR = 0.1  # As a share of the map's diagonal.
WIDEST_SITE = 0.1  # As a share of the way to the next group.


def flat_map(coordinates: pd.DataFrame, on_globe: bool = False) -> Points:
    """Return east and north on one scale. Degrees are known by the columns' names."""
    if not (on_globe or named_as_degrees(coordinates)):
        return coordinates.to_numpy()[:, :: -1 if north_first(coordinates) else 1]
    east, north = longitude_latitude(coordinates).T
    # The map's edge goes in the widest empty stretch, so no region is torn in two.
    meridians = np.unique(east)
    west = meridians[np.diff(meridians, prepend=meridians[-1] - 360).argmax()]
    shrink = np.cos(np.radians((north.min() + north.max()) / 2))
    return np.column_stack([(east - west) % 360 * shrink, north])


def gather_groups(points: Points, group: Positions) -> Points:
    """Put each tight group on its centre, as the scattered GPS fixes of one site."""
    centres = pd.DataFrame(points).groupby(group).mean().to_numpy()
    radii = pd.Series(np.hypot(*(points - centres[group]).T)).groupby(group).max()
    gaps = KDTree(centres, balanced_tree=False).query(centres, [2])[0][:, 0]
    is_tight = (radii.to_numpy() < WIDEST_SITE * gaps) & np.isfinite(gaps)
    return np.where(is_tight[group, None], centres[group], points)


def nearest_sites(points: Points) -> tuple[Positions, Positions]:
    """Return each row's site, and each site's neighbour, or itself if none is near."""
    sites, site = distinct_sites(points)
    reach = FARTHEST_NEIGHBOUR * np.hypot(*np.ptp(sites, axis=0))
    tree = KDTree(sites, balanced_tree=False)
    nearest = tree.query(sites, [2], distance_upper_bound=reach)[1][:, 0]
    return site, np.where(nearest < len(sites), nearest, np.arange(len(sites)))
