"""Folds that are regions of a map."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.spatial import KDTree

from cvlab.core.checks import check_count, check_enough, is_number
from cvlab.core.data import Data
from cvlab.core.rows import Positions, Split
from cvlab.core.seeds import Seed, random_source
from cvlab.splitters.base import Splitter
from cvlab.splitters.globe import (
    Points,
    chord,
    longitude_latitude,
    named_as_degrees,
    on_sphere,
    read_km,
)

# Read as degrees, a map in metres or in km leaves its buffer below these shares of it.
SHARE_IF_METRES, SHARE_IF_KM = 1e-4, 5e-3


class SpatialBlockKFold(Splitter):
    """K compact regions with about equal numbers of rows, each validated once.

    The map is turned by a random angle and cut again and again across its longer
    side. Rows at one location stay together.

    Parameters
    ----------
    n_splits : int, default 5
        Number of regions.
    coordinates : array, frame or pair of column names
        Two numbers for each row: a place on a flat map, or longitude and latitude
        in degrees. Columns named as degrees are cut on the globe, and latitude may
        then come first. Unnamed degrees are refused if either could be latitude.
    buffer : float or str, default 0
        Training rows this close to a validation row, or closer, are dropped. With
        a unit (``"50km"``, ``"500m"``, ``"30mi"``), the coordinates are degrees,
        and regions and distances are on the globe. A bare number is a straight
        line in the coordinates' own unit, and is refused for columns named as
        degrees.
    random_state : int, Generator, RandomState or None
        Seed of the angle.

    Examples
    --------
    >>> road = [[km, 0] for km in range(8)]
    >>> cv = SpatialBlockKFold(2, coordinates=road, buffer=1, random_state=888)
    >>> sorted((train.tolist(), held.tolist()) for train, held in cv.split(road))
    [([0, 1, 2], [4, 5, 6, 7]), ([5, 6, 7], [0, 1, 2, 3])]
    """

    uses = ("coordinates",)

    def __init__(
        self,
        n_splits: int = 5,
        *,
        coordinates: Any = None,
        buffer: float | str = 0,
        random_state: Seed = None,
    ) -> None:
        distance = read_km(buffer) if isinstance(buffer, str) else buffer
        if distance is None or not is_number(distance) or not distance >= 0:
            raise ValueError(
                "buffer must be a distance of 0 or more, such as 2.5 on a flat map, "
                f"or '50km', '500m' or '30mi' on the globe; got {buffer!r}."
            )
        self.n_splits = check_count(n_splits, "n_splits", 2)
        self.coordinates = coordinates
        self.buffer = buffer
        self.random_state = random_state

    def _splits(self, data: Data) -> Iterator[Split]:
        if data.coordinates is None:
            raise ValueError(f"{self!r} has no coordinates. Pass coordinates=.")
        sites, site_of_row, distance = self._sites(data.coordinates)
        check_enough(len(sites), "distinct locations", self.n_splits, "n_splits")
        turn = np.exp(2j * np.pi * random_source(self.random_state).rand())
        turned = (sites[:, 0] + 1j * sites[:, 1]) * turn
        axes = [turned.real, turned.imag, *sites.T[2:]]
        weights = np.bincount(site_of_row)
        for region in _cut(np.arange(len(sites)), axes, weights, self.n_splits):
            inside = np.zeros(len(sites), dtype=bool)
            inside[region] = True
            held_out = inside[site_of_row]
            barred = _near(sites, inside, distance) if distance else inside
            yield np.flatnonzero(~barred[site_of_row]), np.flatnonzero(held_out)

    def _sites(self, coordinates: pd.DataFrame) -> tuple[Points, Positions, float]:
        """Return the distinct places, each row's, and the buffer as a straight line."""
        is_round = not self.buffer and named_as_degrees(coordinates)
        if is_round or isinstance(self.buffer, str):
            sites, site_of_row = distinct_sites(longitude_latitude(coordinates))
            points, km = on_sphere(sites), read_km(str(self.buffer)) or 0
            across = np.ptp(points, axis=0).max()
            if not named_as_degrees(coordinates) and _is_lost(km, points, across):
                raise ValueError(
                    f"buffer={self.buffer!r} reads the coordinates as degrees, which "
                    f"makes the map {across:,.0f} km wide. For a flat map, give a bare "
                    "number in its unit. If they are degrees, name them lon and lat."
                )
            return points, site_of_row, chord(km)
        if self.buffer and named_as_degrees(coordinates):
            raise ValueError(
                f"buffer={self.buffer} has no unit, but {list(coordinates.columns)} "
                "are named as degrees, whose length varies over the globe. Give a "
                "distance, such as buffer='50km'; a degree of latitude is 111 km."
            )
        return *distinct_sites(coordinates.to_numpy()), self.buffer

    def _remedy(self) -> str:
        return f"Lower buffer={self.buffer!r}, or raise n_splits."


def _is_lost(km: float, points: Points, across: float) -> bool:
    """Whether a buffer is so small on its map that it would drop next to nothing."""
    if not SHARE_IF_METRES * across <= km < SHARE_IF_KM * across:
        return bool(0 < km < SHARE_IF_METRES * across)
    gaps = KDTree(points, balanced_tree=False).query(points, [2])[0]
    return bool(km < np.median(gaps))


def distinct_sites(points: Points) -> tuple[Points, Positions]:
    """Return the distinct pairs of coordinates, sorted, and which each row has."""
    sites, site_of_row = np.unique(
        points[:, 0] + 1j * points[:, 1], return_inverse=True
    )
    return np.column_stack([sites.real, sites.imag]), site_of_row


def _cut(
    members: Positions, axes: list[Points], weights: Positions, n_regions: int
) -> Iterator[Positions]:
    if n_regions == 1:
        yield members
        return
    along = max((axis[members] for axis in axes), key=np.std)
    members = members[np.argsort(along)]
    n_first, n_second = n_regions // 2, n_regions - n_regions // 2
    rows_so_far = np.cumsum(weights[members])
    nearest = np.abs(rows_so_far - rows_so_far[-1] * n_first / n_regions).argmin() + 1
    cut = np.clip(nearest, n_first, len(members) - n_second)
    yield from _cut(members[:cut], axes, weights, n_first)
    yield from _cut(members[cut:], axes, weights, n_second)


def _near(
    points: Points, inside: NDArray[np.bool_], distance: float
) -> NDArray[np.bool_]:
    """Mark a region's sites, and the others within a distance of them."""
    region, margin = points[inside], 1.001 * distance  # SciPy's bound is strict.
    low, high = region.min(axis=0) - margin, region.max(axis=0) + margin
    asked = ~inside & ((points >= low) & (points <= high)).all(axis=1)
    tree = KDTree(region, balanced_tree=False)
    near = inside.copy()
    found = tree.query(points[asked], distance_upper_bound=margin)[0]
    near[asked] = found <= distance * (1 + 1e-6)  # 0.8 - 0.7 is just over 0.1.
    return near
