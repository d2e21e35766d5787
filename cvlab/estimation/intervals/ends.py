"""The two ends of an interval for a loss. Every constant here is our own choice."""

from __future__ import annotations

import numpy as np

from cvlab.core.metrics import Array
from cvlab.estimation.intervals.design import BLOCKS, TIME, Design
from cvlab.estimation.intervals.spread import Spread, exceeds
from cvlab.estimation.intervals.terms import AUC, R2, RATE, Tally, Terms
from cvlab.estimation.intervals.training import Training

USUAL_SKEWNESS, TAIL_STRETCH, LONGEST_STRETCH = 2.5, 9, 1.0
UNSTEADY = 0.2  # A p-value.
# These scale the arms for the next period or region, and for the last period.
NEXT, LATEST = {TIME: 0.85, BLOCKS: 0.8}, 1.2
FEW_ERRORS = 3


class Ends:
    """The losses that an interval must hold, in ``losses``.

    Its high end stays at or above ``least_high``, whatever the refit may learn.
    ``fine`` is the spread over the smallest units, and ``coarse`` the one over
    periods or blocks, if the design has them. ``off_level`` says that the
    predictions run too high or too low for whole periods.
    """

    def __init__(
        self,
        tally: Tally,
        terms: Terms,
        fine: Spread,
        coarse: Spread | None,
        design: Design,
        training: Training,
        level: float,
        off_level: bool,
    ) -> None:
        self.loss, self.is_rate = terms.loss, tally.family in (RATE, AUC)
        self.losses, self.least_high, self.is_widened = [terms.loss], terms.loss, False
        errors = fine.quantile(level) * np.sqrt(training.inflation(fine.count))
        stretch = 1.0
        if self.is_rate:
            self.losses += [
                *wilson(min(self.loss, 1), _trials(tally, terms, fine), errors)
            ]
        else:
            if getattr(tally.scorer.metric, "ceiling", np.inf) == np.inf:
                stretch += TAIL_STRETCH * _excess_skew(fine, Spread.over_rows(terms))
            wider = 1.0
            if tally.family == R2:  # A wild row moves both sums, so the ratio hides it.
                wider += _excess_skew(Spread.over_rows(tally.mean_terms()))
            self.losses += self._around(
                self.loss, fine.variance, wider * errors, stretch
            )
            self._allow_for_unseen(tally, fine, level)
        if coarse and (
            coarse.kind == BLOCKS or off_level or exceeds(coarse, fine, UNSTEADY)
        ):
            self.is_widened = True
            self._allow_for_change(fine, coarse, level, off_level)
            if design.forward:
                self._allow_for_latest(fine, coarse, errors)

    def _around(
        self, centre: float, variance: float, errors: float, stretch: float = 1.0
    ) -> list[float]:
        """Return the losses that many standard errors to each side of one."""
        if not variance or centre <= 0 or (self.is_rate and centre >= 1):
            return [max(centre, 0)]
        if self.is_rate:
            return [*wilson(centre, centre * (1 - centre) / variance, errors)]
        # Step on the log scale; far up, along its tangent.
        down = errors * np.sqrt(variance) / centre
        up = min(stretch * down, down + LONGEST_STRETCH)
        return [centre * np.exp(-down), centre * np.exp(min(up, 1)) * max(up, 1)]

    def _allow_for_unseen(self, tally: Tally, fine: Spread, level: float) -> None:
        """Allow for a kind of miss that no unit happened to show: the rule of three."""
        if tally.cost_of_a_miss:
            unseen = tally.cost_of_a_miss * -np.log(1 - level) / fine.count
            self.least_high = max(unseen, self.loss)
        elif np.sqrt(fine.variance) <= 1e-12 * self.loss:
            raise ValueError(
                "The held-out loss never varies, so nothing shows how large another "
                "could be. If it is 0, look for a feature that gives the target away."
            )

    def _allow_for_change(
        self, fine: Spread, coarse: Spread, level: float, off_level: bool
    ) -> None:
        """Allow for a next period or region whose true loss is not the average."""
        variance = (coarse.count + 1) * max(coarse.variance, fine.variance)
        if coarse.kind == TIME and not off_level:
            variance -= coarse.count * fine.variance
        errors = NEXT[coarse.kind] * coarse.quantile(level)
        self.losses += self._around(self.loss, variance, errors)

    def _allow_for_latest(self, fine: Spread, coarse: Spread, errors: float) -> None:
        """Reach past the last period, which trained on the most rows and is nearest."""
        if self.loss:
            latest = self.loss + coarse.moves[-1] / coarse.shares[-1]
            variance = fine.variance / coarse.shares[-1] * (latest / self.loss) ** 2
            self.losses += self._around(latest, variance, LATEST * errors)


def wilson(rate: float, trials: float, errors: float) -> Array:
    """Return Wilson's interval for a rate, that many standard errors to each side."""
    pull = errors**2 / trials
    arm = np.sqrt(pull * rate * (1 - rate) + pull**2 / 4)
    ends = (rate + pull / 2 + np.array([-arm, arm])) / (1 + pull)
    return np.array([min(ends[0], rate), max(ends[1], rate)]).clip(0, 1)


def _trials(tally: Tally, terms: Terms, fine: Spread) -> float:
    """Return the number of independent trials that a rate is worth."""
    losses = fine.moves / fine.shares + terms.loss
    worth = terms.loss * (1 - terms.loss)
    if np.count_nonzero(losses > 1e-9) < FEW_ERRORS or min(fine.variance, worth) <= 0:
        return fine.count  # Nothing shows that a unit cannot go wrong as a whole.
    most = 1 / (terms.shares @ terms.shares)
    if tally.family == AUC:  # A row is ranked once for each further class.
        most *= len(np.asarray(tally.scorer.classes)) - 1
    return float(min(worth / fine.variance, most))


def _excess_skew(*spreads: Spread) -> float:
    """Return how much more skewed the losses are than normal errors make them."""
    excess = max(s.skew - USUAL_SKEWNESS / np.sqrt(s.count) for s in spreads)
    return float(max(excess, 0))
