"""Measure how much less dependent rows say than independent ones would.

Each function gives a design effect (Kish, 1965): the factor by which dependence
multiplies the variance of a difference between two tables' means.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft, sparse, special, stats
from sklearn.neighbors import NearestNeighbors

from cvlab.core.rows import Positions

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
TINY, FEWEST_REPEATS = 1e-12, 10
N_COSINES, ALIKE_LEVEL = 100, 0.005
KNEES = 0, 4, 8, 16, 32  # The cosine at which a wander's power halves; 0 is a walk.
WANDER_GAIN, IDLE_GAIN = 4, 1.2  # In deviance. Noise alone seldom gains the first.
LARGEST_SQUARE, LOOSE_Z, FEWEST_UNNAMED = 9, 0.25, 40
MOST_DISTANCES, FEWEST_PROBES, MOST_NEIGHBOURS, CLUMP_Z = 2_000_000, 400, 100, 2


@dataclass(frozen=True)
class Effect:
    """Each column's design effect, and the degrees of freedom of that estimate."""

    factor: Any = 1.0
    freedom: Any = np.inf

    def __add__(self, other: Effect) -> Effect:
        """Allow for two separate causes of dependence."""
        factor = self.factor + other.factor - 1
        doubt = sum(each.factor**2 / each.freedom for each in (self, other))
        return Effect(factor, factor**2 / np.maximum(doubt, TINY))

    def __or__(self, other: Effect) -> Effect:
        """Take the larger of two measures of one cause."""
        larger = self.factor >= other.factor
        return Effect(
            np.where(larger, self.factor, other.factor),
            np.where(larger, self.freedom, other.freedom),
        )


def group_effect(values: Floats, is_new: Mask, groups: Positions) -> Effect:
    """Allow for the correlation between two rows of one group and one table."""
    _, cell, sizes = np.unique(
        2 * groups + is_new, return_inverse=True, return_counts=True
    )
    rows = len(cell)
    if len(sizes) == rows:
        return Effect()
    rest = _without(values, _direction(is_new))
    squares = (rest**2).sum(axis=0)
    sums = sparse.csr_array((np.ones(rows), (cell, np.arange(rows)))) @ rest
    n_groups = rows**2 / (sizes**2).sum()
    freedom = max(n_groups - 2, 0.5)
    together = (sums**2).sum(axis=0) * n_groups / freedom - squares
    correlation = together / (sizes @ (sizes - 1)) * rows / np.maximum(squares, TINY)
    correlation = np.where(squares > TINY, correlation.clip(0, 1), 1)
    if_identical = (np.bincount(cell, _direction(is_new)) ** 2).sum()
    return Effect(1 + correlation * (if_identical - 1), freedom)


def serial_effect(values: Floats, trend: NDArray[Any], knees: Any = KNEES) -> Effect:
    """Allow for the likeness of consecutive rows, apart from a step or a slope.

    The variance of a long mean shows in the slowest cosines of the series (Müller
    and Watson, 2015). Their power is taken to be level, unless noise plus a wander
    fits them better. Wanders of each strength and memory, up to a random walk, then
    count by their restricted likelihood. That grid and its limits are cvlab's own.
    """
    direction = _direction(trend)
    cosines, along = (
        fft.dct(each, axis=0, norm="ortho")[1 : N_COSINES + 1]
        for each in (values, direction)
    )
    freedom = len(along) - 1
    spectra = _spectra(len(along), knees)
    weight = (along**2 / spectra).sum(axis=1, keepdims=True)
    left = (1 / spectra) @ cosines**2 - ((along / spectra) @ cosines) ** 2 / weight
    scale = np.maximum(left, TINY) / freedom
    deviance = np.log(spectra).sum(axis=1, keepdims=True) + np.log(weight)
    deviance = deviance + freedom * np.log(scale)
    gain = deviance[0] - deviance.min(axis=0)
    # Where most columns wander a little, one that seems not to may hide it in the step.
    together = gain.clip(max=WANDER_GAIN).sum() - IDLE_GAIN * (len(gain) - 1)
    wanders = np.maximum(gain, together) > WANDER_GAIN
    deviance[1:, ~wanders] = np.inf
    belief = special.softmax(-deviance / 2, axis=0)

    spread = np.maximum(_without(values, direction).var(axis=0), TINY)
    precision = spread / (scale * (spectra @ along**2 / (along @ along))[:, None])
    mean = (belief * precision).sum(axis=0)
    doubt = (belief * (precision / mean - 1) ** 2).sum(axis=0) + 2 / freedom
    is_alike = wanders | (stats.chi2.sf(freedom / mean, freedom) < ALIKE_LEVEL)
    return Effect(
        np.where(is_alike, np.maximum(1 / mean, 1), 1),
        np.where(is_alike, 2 / doubt, len(values) - 2),
    )


def _spectra(count: int, knees: Any) -> Floats:
    """Return the power of each cosine: first under noise alone, then with wanders."""
    squares = np.arange(1, count + 1) ** 2
    shapes = [(1 + knee**2) / (squares + knee**2) for knee in knees]
    wanders = [2.0**power * shape for shape in shapes for power in range(-1, 18)]
    # The squared shapes are as smooth as a moving average.
    wanders += [2.0**power * shape**2 for shape in shapes for power in range(-1, 30)]
    return 1 + np.array([0 * squares, *wanders])


def covariance_effect(values: Floats, is_new: Mask) -> Effect:
    """Allow for unnamed groups that are too loose to show as clumps.

    Two samples of groups differ a little in most of their means, and also in their
    covariances, which columns that merely move leave alone. The rule is cvlab's own.
    """
    values = values[:, np.ptp(values, axis=0) > 0]
    if values.shape[1] < 2:
        return Effect()
    gaps, noise = 0, TINY
    for sign, side in (1, values[is_new]), (-1, values[~is_new]):
        centred, rows = side - side.mean(axis=0), len(side)
        products = centred.T @ centred / rows
        gaps = gaps + sign * products
        noise = noise + ((centred**2).T @ centred**2 / rows - products**2) / (rows - 1)
    # Squared z-scores, but for the largest of each kind, which may be a true shift.
    means, covariances = (
        np.sort(squares)[:-1].clip(max=LARGEST_SQUARE)
        for squares in (
            (_direction(is_new) @ _standardised(values)) ** 2,
            np.asarray(gaps**2 / noise)[np.triu_indices(values.shape[1])],
        )
    )
    chance = 1 + LOOSE_Z * np.sqrt(2 / len(covariances))
    if means.mean() <= 1 or covariances.mean() <= chance:
        return Effect()
    # Groups move means more: twice as much if half is shared. This allows for four.
    factor = max(min(4 * covariances.mean(), len(values) / FEWEST_UNNAMED), 1)
    return Effect(factor, len(values) / factor)


def clump_effect(values: Floats, is_new: Mask, random: np.random.RandomState) -> Effect:
    """Allow for unnamed groups, which show as clumps of rows from one table.

    A row's nearest neighbours then come from its own table more often than those a
    little farther off. Under a broad shift, both do alike. The rule is cvlab's own.
    """
    rows = len(values)
    reach = min(rows // 10, MOST_NEIGHBOURS)
    if reach < 3:
        return Effect()
    # Without jitter, ties would go to the first rows, which are of one table.
    points = values + random.normal(scale=1e-4, size=values.shape)
    probes = random.permutation(rows)[: max(MOST_DISTANCES // rows, FEWEST_PROBES)]
    search = NearestNeighbors(n_neighbors=2 * reach + 1, algorithm="brute").fit(points)
    neighbours = search.kneighbors(points[probes], return_distance=False)[:, 1:]

    def excess_likeness(sign: Floats) -> Floats:
        alike = sign[probes, None] * sign[neighbours]
        return alike[:, :reach] - alike[:, reach:].mean(axis=1, keepdims=True)

    sign = _direction(is_new) * np.sqrt(rows)
    unexplained = excess_likeness(_beyond_broad_shifts(values, sign))
    sums = np.array([unexplained[:, :nearest].sum(axis=1) for nearest in (2, 16)])
    # Neighbours tend to be mutual, so a pair may have been counted twice.
    noise = np.sqrt((1 + len(probes) / rows) * (sums**2).sum(axis=1))
    if not (sums.sum(axis=1) > CLUMP_Z * noise).any():
        return Effect()
    excess = excess_likeness(sign).mean(axis=0)
    # The looser a clump, the more of it lies beyond the neighbours counted.
    unseen = 1 + (1 - excess[0].clip(0, 1)) ** 2
    factor = 1 + unseen * max(excess.sum(), 0)
    return Effect(factor, rows / factor)


def telling_product(values: Floats, is_new: Any) -> tuple[Positions, Floats]:
    """Return the two columns whose product differs most by table, and that product."""
    centred = _standardised(values)
    gaps = np.abs(centred.T @ (centred * _direction(is_new)[:, None]))
    pair = np.array(np.unravel_index(gaps.argmax(), gaps.shape))
    return pair, centred[:, pair].prod(axis=1, keepdims=True)


def telling_value(codes: Positions, is_new: Any) -> tuple[int, Floats, int]:
    """Find the value whose share differs most by table, such as a new category.

    Return its column, a 1 for each row that holds it, and the number of values tried.
    """
    best, n_tried, direction = (0.0, 0, 0), 0, _direction(is_new)
    for column, values in enumerate(codes.T + 1):
        counts = np.bincount(values)
        tried = (counts >= FEWEST_REPEATS) & (counts < len(values))
        spread = np.sqrt(counts * (len(values) - counts) + TINY)
        gaps = tried * np.abs(np.bincount(values, direction)) / spread
        best = max(best, (gaps.max(), column, int(gaps.argmax())))
        n_tried += int(tried.sum())
    _, column, value = best
    return column, (codes[:, [column]] + 1 == value) * 1.0, max(n_tried, 1)


def _beyond_broad_shifts(values: Floats, sign: Floats) -> Floats:
    """Take from each row's table what the best column, product and value explain."""
    column = np.abs(sign @ _standardised(values)).argmax()
    codes = stats.rankdata(values, "dense", axis=0)
    best = telling_product(values, sign)[1], telling_value(codes, sign)[1]
    broad = _standardised(np.column_stack([values[:, column], *best]))
    return sign - broad @ np.linalg.lstsq(broad, sign)[0]


def _standardised(values: Floats) -> Floats:
    return (values - values.mean(axis=0)) / (values.std(axis=0) + TINY)


def _direction(trend: NDArray[Any]) -> Floats:
    centred = trend - trend.mean()
    return centred / np.linalg.norm(centred)


def _without(values: Floats, direction: Floats) -> Floats:
    return values - values.mean(axis=0) - np.outer(direction, direction @ values)
