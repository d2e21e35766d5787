"""The audit's check of where the validation rows lie among the training rows."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import pandas as pd

from cvlab.core import meets
from cvlab.core.rows import Positions
from cvlab.diagnostics.check import VALIDATION_ROWS, Check, Labels, Sides
from cvlab.diagnostics.places import flat_map, gather_groups, nearest_sites
from cvlab.diagnostics.verdict import BY_DESIGN, CAUTION, LEAK, Finding

# Of a region's m sites, under √m are near if they are scattered, and 2 √m on a grid.
WIDEST_RIM, HARMLESS_SHARE = 2, 0.05


class NearRows(Check):
    """Counts the validation rows whose own site, or the nearest one, trains.

    A shuffle gives about the training rows' share, and a region gives only its rim.
    Half of a shuffle's count divides the two. A split between them is partly mingled
    if it cuts through sites, or has more near sites than lie on a region's rim.
    """

    kind, nouns = "near_rows", VALIDATION_ROWS
    if_shuffled, partly_mingled = 0.0, False

    def lacks(self) -> dict[str, str]:
        """Ask for coordinates, if there are none."""
        is_unknown = self.case.data.coordinates is None
        return {"place": "pass coordinates="} if is_unknown else {}

    @cached_property
    def sites(self) -> tuple[Labels, Positions]:
        """Each row's site, and each site's nearest other one."""
        points = flat_map(self.case.data.coordinates)
        if self.case.data.groups is not None:
            points = gather_groups(points, self.case.groups.codes)
        site, nearest = nearest_sites(points)
        return Labels(site), nearest

    def count(self, sides: Sides) -> int:
        """Count in one split, and add up what a shuffle would give."""
        site, nearest = self.sites
        training, validated = site.on_each_side(sides)
        is_near = (training > 0) | (training[nearest] > 0)
        n_sites, n_rows = np.count_nonzero(validated), len(sides.test)
        rim = max(1 + WIDEST_RIM * n_sites**0.5, HARMLESS_SHARE * n_sites)
        self.partly_mingled |= bool(
            np.count_nonzero(validated[is_near]) > rim
            or validated @ (training > 0) > HARMLESS_SHARE * n_rows
        )
        self.if_shuffled += n_rows * len(sides.train) / self.case.data.n_rows
        return int(validated @ is_near)

    def judge(self, counts: pd.Series) -> Finding | None:
        """Say whether the two sides mingle as much as ``meets`` asks."""
        mingled = counts.sum() > self.if_shuffled / 2
        if meets.SAME_REGION in self.case.meets and not mingled:
            evidence = "most validation rows lie apart from the training rows"
            remedy = "New rows will lie among them, so the score is too gloomy. "
            return Finding(self.kind, CAUTION, evidence, remedy + self.case.advice)
        if meets.SAME_REGION in self.case.meets or not (mingled or self.partly_mingled):
            return None
        what = "whose nearest neighbour on the map is a training row"
        if meets.NEW_REGION in self.case.meets:
            remedy = "A new region has no such neighbours, so the score is too good. "
            return self.found(counts, LEAK, what, remedy + self.case.advice)
        remedy = "The score holds within this region. For others, add 'a new region'."
        return self.found(counts, BY_DESIGN, what, remedy)
