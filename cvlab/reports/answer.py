"""The score, its interval and the baseline, and the verdict that they add up to."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from cvlab.core import meets
from cvlab.core.metrics import PREDICTIONS, Metric
from cvlab.core.named_metrics import NAMED
from cvlab.diagnostics.leaks.findings import COPIES, HIDDEN_GROUPS
from cvlab.estimation.result import Evaluation
from cvlab.reports.findings import LATE_TARGET, Checks
from cvlab.reports.job import Job
from cvlab.reports.scoring import Scorecard

BETTER, WORSE, UNCLEAR, SUSPECT = "better", "worse", "unclear", "suspect"
FEWEST, MOST_NAMES = 5, 3
EXPECT = {
    "rmse": "predictions of {target} to miss by about {score} (RMSE{interval})",
    "mae": "predictions of {target} to miss by about {score} (MAE{interval})",
    "error": "the model to get {target} wrong in about {score} of rows{bracket}",
    "accuracy": "the model to get {target} right in about {score} of rows{bracket}",
}
RANKING = (
    "the model to rank a row whose {target} is {rarer} above other rows about "
    "{estimate:.0%} of the time (AUC {score}{interval})"
)
MEANINGS = {
    "rmse": "RMSE is the typical miss, in the target's own unit. Large misses count "
    "extra.",
    "mae": "MAE is the average miss, in the target's own unit.",
    "mse": "MSE is the average of the squared misses.",
    "r2": "R² is 1 for perfect predictions, and 0 for the target's mean.",
    "auc": "AUC is the chance that the model ranks a row of a class above a row that "
    "is not of it. A coin gets 0.5, and a perfect model 1.",
    "log_loss": "Log loss judges the predicted probabilities. A perfect model gets 0.",
    "brier": "The Brier score is the squared miss of the predicted probabilities.",
}


def short_name(metric: Metric) -> str:
    """Return the name of cvlab's own metric that this is, or else nothing."""
    same = (
        name
        for name, own in NAMED.items()
        if own.function is metric.function and own.label == metric.label
    )
    return next(same, "")


def written(value: float, metric: Metric) -> str:
    """Write a score to three figures, and a share of rows as a percentage."""
    if not math.isfinite(value):
        return "undefined"
    if short_name(metric) in ("error", "accuracy"):
        return (
            f"{value:.1%}" if not 0 < min(value, 1 - value) < 0.001 else f"{value:.3%}"
        )
    if value and not 1e-4 <= abs(value) < 1e12:
        return f"{value:.2e}"
    if short_name(metric) == "r2":
        return f"{value:z,.3f}"
    decimals = 2 - math.floor(math.log10(abs(value))) if value else 0
    return f"{value:,.{max(decimals, 0)}f}"


@dataclass
class Answer:
    """How the model stands against the best simple rule.

    ``interval`` and ``comparison`` are None where they were refused, and then
    ``no_interval`` and ``no_comparison`` say why.
    """

    card: Scorecard
    rules: dict[str, Evaluation]
    interval: Any = None
    comparison: Any = None
    no_interval: str = ""
    no_comparison: str = ""

    def __post_init__(self) -> None:
        card = self.card
        self.rule, self.best = next(iter(self.rules.items()))
        self.estimate, self.baseline = card.score(card.model), card.score(self.best)
        if not math.isfinite(self.estimate + self.baseline):
            raise ValueError(
                f"{card.metric.label} is undefined on some split, as when it validates "
                "only one class. Use a metric such as 'log_loss' or 'rmse'."
            )
        ours = card.model[card.metric.name]
        try:
            self.interval = ours.interval()
        except ValueError as error:
            self.no_interval = str(error)
        if card.job.data.classes and card.job.y.value_counts().iloc[1:].sum() < FEWEST:
            self.no_comparison = f"Fewer than {FEWEST} rows are not of the main class."
            return
        try:
            self.comparison = ours.versus(self.best[card.metric.name])
        except ValueError as error:
            self.no_comparison = str(error)

    @property
    def outcome(self) -> str:
        """Whether the model beats the baseline, by more than chance."""
        winner = self.comparison and self.comparison.winner
        if winner != ("a" if self.is_better(self.estimate, self.baseline) else "b"):
            return UNCLEAR
        return BETTER if winner == "a" else WORSE

    def is_better(self, one: float, other: float) -> bool:
        """Whether one score is better than another."""
        return one > other if self.card.metric.greater_is_better else one < other

    def is_near(self, score: float, share: float) -> bool:
        """Whether a score differs by at most a share of the model's way to perfect."""
        metric, y = self.card.metric, self.card.job.y
        perfect = float(bool(metric.greater_is_better))
        if metric.needs == PREDICTIONS:
            perfect = metric(y, y)
        return abs(score - self.estimate) <= share * abs(perfect - self.estimate)

    def write(self, value: float) -> str:
        """Write a score of the metric that decides."""
        return written(value, self.card.metric)

    def verdict(self, checks: Checks, mended: dict[str, float]) -> list[str]:
        """Return the answer as sentences, of which the first can stand alone.

        ``mended`` maps a way to stop the leaks, in words, to the score that it gives.
        """
        job, metric = self.card.job, self.card.metric
        score = self.write(self.estimate)
        if doubt := _doubt(checks):
            stands = f"As the table stands, the {metric.label} is {score}."
            after = [f"{how}, it is {self.write(s)}." for how, s in mended.items()]
            return [f"Do not trust this score yet: {doubt}.", stands, *after]
        span = "no interval can be given"
        if self.interval is not None:
            span = "95% interval {} to {}".format(*map(self.write, self.interval))
        form = EXPECT.get(
            short_name(metric), "the {label} for {target} to be about {score}{bracket}"
        )
        if short_name(metric) == "auc" and job.y.nunique() == 2:
            form = RANKING
        expect = form.format(
            rarer=repr(str(job.y.value_counts().index[-1])),
            estimate=self.estimate,
            target=repr(str(job.y.name)),
            label=metric.label,
            score=score,
            interval=f"; {span}",
            bracket=f" ({span})",
        )
        return [
            f"{_setting(job)}, expect {expect}.",
            self._against_rule(),
            *self._handicap(),
            *(
                f"This holds only if {str(column)!r} is known before the target is."
                for column in checks.strong[:MOST_NAMES]
            ),
            *_foreseen(job),
        ]

    def _handicap(self) -> list[str]:
        """Say so if a user's model fails to beat a rule that knows more than it."""
        job = self.card.job
        read = getattr(job.rules.get(self.rule), "columns", [])
        if not job.form or self.outcome == BETTER or not set(read) & set(job.added):
            return []
        return [
            "That rule reads earlier targets, which your model gets only if you add "
            "them to the table."
        ]

    def _against_rule(self) -> str:
        rule = f"{self.rule}, which gets {self.write(self.baseline)}"
        if self.outcome == BETTER:
            return f"That beats {rule}."
        if self.outcome == WORSE:
            return f"That is worse than {rule}."
        if not self.is_better(self.estimate, self.baseline):
            return f"That is no better than {rule}."
        if self.comparison is None:
            return f"That is ahead of {rule}, but the gap could not be tested."
        name = self.card.metric.name
        pairs = zip(self.card.model[name].scores, self.best[name].scores, strict=True)
        if all(self.is_better(*pair) for pair in pairs):
            return (
                f"That is ahead of {rule}, in every split, but the gap varies too much "
                "to rule out chance."
            )
        return f"That is not clearly better than {rule}: the gap could be chance."


def _doubt(checks: Checks) -> str:
    """Say in a clause what the worst leak is, if there is one."""
    if not checks.leaks:
        return ""
    worst = checks.leaks[0]
    if worst.kind == COPIES:
        return "some rows are copies of others, so the model has seen their answers"
    if worst.kind == HIDDEN_GROUPS:
        return "the rows form hidden groups, which the model can learn to recognise"
    if worst.kind == LATE_TARGET:
        return "the target may not be known until well after its row's time"
    if checks.suspects:
        return f"the column {checks.suspects[0]!r} may give the target away"
    return "the splits leak"


def _foreseen(job: Job) -> list[str]:
    """Name the features that a forecast gets for the very time that it predicts."""
    names = job.columns("features", "free text")
    if not job.ahead or not names:
        return []
    listed = ", ".join(repr(str(name)) for name in names[:MOST_NAMES])
    more = f" and {len(names) - MOST_NAMES:,} more" * (len(names) > MOST_NAMES)
    return [f"The model takes {listed}{more} to be known in advance."]


def _setting(job: Job) -> str:
    """Say in a phrase what the score is for."""
    group = str(getattr(job.data.groups, "name", ""))
    if job.ahead:
        each = f" each {group!r}" * job.knows_groups
        return f"Forecasting{each} {job.ahead} ahead"
    if meets.NEW_GROUPS in job.meets:
        later = " at a later time" * (meets.LATER_TIMES in job.meets)
        return f"For a new {group!r}{later}"
    if meets.NEW_REGION in job.meets:
        return "In a new region"
    place = " in the same region" * (meets.SAME_REGION in job.meets)
    known = (
        f" of a known {group!r}" if job.knows_groups else "" if place else " like these"
    )
    return f"For new rows{known}{place}"
