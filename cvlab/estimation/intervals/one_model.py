"""An interval for one model's true error."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from cvlab.core.data import Data
from cvlab.core.metrics import PREDICTIONS
from cvlab.estimation.held_out import HeldOut
from cvlab.estimation.intervals.by_split import split_interval
from cvlab.estimation.intervals.design import BLOCKS, GROUPS, ROWS, TIME, Design
from cvlab.estimation.intervals.ends import Ends
from cvlab.estimation.intervals.spread import (
    Spread,
    check_design,
    exceeds,
    fine_and_coarse,
    spreads_of,
)
from cvlab.estimation.intervals.terms import AUC, R2, Tally, Terms
from cvlab.estimation.intervals.training import Training
from cvlab.estimation.scorer import Scorer

FEWEST = {ROWS: 15, GROUPS: 8, TIME: 4, BLOCKS: 3}
OFF_LEVEL = 0.002  # A p-value.
SURE_GAIN = 0.1  # The share of what the refit may learn that lowers the high end too.
MEETS = {
    ROWS: "new rows like these",
    GROUPS: "new groups like these",
    TIME: "times like these",
    BLOCKS: "new blocks like those held out",
}


class _Ends(NamedTuple):
    low: Any
    high: Any


class Interval(_Ends):
    """A pair, low and high, that also says how it was made.

    With several metrics, each entry and attribute is a Series.

    Attributes
    ----------
    low, high : float
    estimate : float
        The score around which it was built: the pooled one, or for a metric that
        ranks rows the mean over the splits.
    method : str
        One plain sentence on what it covers, and how it was found.
    """

    estimate: Any
    method: Any

    @classmethod
    def of(cls, low: Any, high: Any, estimate: Any, method: Any) -> Interval:
        """Make one."""
        interval = cls(low, high)
        interval.estimate, interval.method = estimate, method
        return interval


def interval_of(
    scorer: Scorer,
    held_out: HeldOut,
    design: Design,
    data: Data,
    n_features: int,
    level: float,
) -> Interval:
    """Return the interval for one metric."""
    tally = Tally(scorer)
    if tally.family is None:
        check_design(design, data, FEWEST)
        training = Training.of(design, n_features).with_model(scorer, held_out)
        found = split_interval(scorer, held_out, design, training, level)
        how = f"how the scores of the {len(design.sizes):,} splits vary"
        return Interval.of(*found, _sentence(scorer, design, level, how))
    tally.add(held_out)
    terms = tally.terms()
    check_design(design, data, FEWEST, terms)
    spreads = spreads_of(design, terms)
    if tally.family == AUC:
        _refuse_one_group_a_split(design, spreads[-1])
    training = Training.of(design, n_features).with_model(scorer, held_out)
    fine, coarse = fine_and_coarse(design, terms, spreads)
    off_level = _is_off_level(scorer, held_out, design, terms)
    ends = Ends(tally, terms, fine, coarse, design, training, level, off_level)
    losses, gain = ends.losses, training.gain(scorer.metric)
    # Rows lie nearer their own mean than the true one, which lowers their R².
    bias = 2 / fine.count if tally.family == R2 else 0.0
    if tally.family == R2 and coarse:
        # The next period's R² is measured against that period's own mean.
        local = tally.terms(coarse.codes)
        if local.loss > terms.loss:
            bias += (1 - terms.loss / local.loss) / (coarse.count - 1)
        fine, coarse = fine_and_coarse(design, local, spreads_of(design, local))
        again = Ends(tally, local, fine, coarse, design, training, level, off_level)
        losses += again.losses
    least = min(losses) * np.exp(-gain - bias)
    most = max(max(losses) * np.exp(-SURE_GAIN * gain), ends.least_high)
    scores = sorted(map(tally.finish, (least, most)))
    how = "how the held-out errors vary over " + " and ".join(map(str, spreads))
    how += ", widened because the next may differ from their average" * ends.is_widened
    words = _sentence(scorer, design, level, how)
    low, high = np.clip(scores, *scorer.metric.bounds).tolist()
    return Interval.of(low, high, tally.finish(terms.loss), words)


def _is_off_level(
    scorer: Scorer, held_out: HeldOut, design: Design, terms: Terms
) -> bool:
    """Whether a regressor's misses keep one sign for whole periods."""
    if design.kind != TIME or scorer.classes is not None:
        return False
    rows, n_rows = held_out.rows, len(scorer.y)
    misses = np.subtract(scorer.y[rows], held_out.responses[PREDICTIONS], dtype=float)
    means = np.bincount(rows, misses, n_rows) / np.bincount(rows, None, n_rows).clip(1)
    signed = replace(terms, moves=means * terms.shares)
    fine, coarse = fine_and_coarse(design, signed, spreads_of(design, signed))
    return coarse is not None and exceeds(coarse, fine, OFF_LEVEL)


def _refuse_one_group_a_split(design: Design, spread: Spread) -> None:
    rows_a_group = len(spread.codes) / len(spread.shares)
    if spread.kind == GROUPS and design.sizes.mean() < 1.5 * rows_a_group:
        raise ValueError(
            "These splits validate one group at a time, so AUC never ranks rows of "
            "different groups, as it will in use. Use GroupKFold with fewer splits."
        )


def _sentence(scorer: Scorer, design: Design, level: float, how: str) -> str:
    meets = MEETS[design.kind]
    if design.forward:
        meets = (
            "the next period" if design.groups is None else "new groups at later times"
        )
    return (
        f"This {100 * level:g}% interval is for the true {scorer.metric.label} of the "
        f"model refitted on all the rows, averaged over {meets}, and comes from {how}."
    )
