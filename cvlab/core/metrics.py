"""How to score predictions, and what a score means."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cvlab.core.checks import check_choice

Array = NDArray[Any]
PREDICTIONS, PROBABILITIES = "predictions", "probabilities"
SCORES, MARGINS = "scores", "margins"


@dataclass(frozen=True)
class Metric:
    """A function that scores predictions, with its direction and what it needs.

    Parameters
    ----------
    function : function of (y, prediction)
        Returns one number. Weights reach it as ``sample_weight``.
    greater_is_better : bool, optional
        True for a score such as AUC, and False for a loss.
    needs : str, optional
        What a classifier hands it: "predictions" (labels), "probabilities",
        "margins" (from ``decision_function``) or "scores" (margins if there are any,
        or else probabilities). With two classes that is one column, for the later
        class or the function's ``pos_label``. With more it is a column a class. By
        default it is as for the bare function.
    bounds : (float, float), optional
        The least and the greatest value that it can take.
    name, label : str, optional
        Its name in results, and on plots. The default is the function's.

    Examples
    --------
    >>> def worst_miss(y, probability):
    ...     return abs(y - probability).max()
    >>> metric = Metric(worst_miss, greater_is_better=False, needs="probabilities")
    >>> metric([0, 1], [0.25, 0.5])
    0.5
    """

    function: Callable[..., Any]
    _: KW_ONLY
    greater_is_better: bool | None = None
    needs: str = ""
    bounds: tuple[float, float] = (-np.inf, np.inf)
    name: str = ""
    label: str = ""

    def __post_init__(self) -> None:
        if self.needs:
            check_choice(
                self.needs, "needs", PREDICTIONS, PROBABILITIES, SCORES, MARGINS
            )
        if not callable(self.function):
            raise TypeError(f"A Metric needs a function; got {self.function!r}.")
        own = getattr(getattr(self.function, "func", self.function), "__name__", "")
        name = self.name or (own if own.isidentifier() else "score")
        vars(self).update(name=name, label=self.label or name)

    def __call__(
        self, y: Any, prediction: Any, weights: Any = None, classes: Any = None
    ) -> float:
        """Score these rows together. ``classes`` names the columns of probabilities."""
        y, prediction = np.asarray(y), np.asarray(prediction)
        options = {} if weights is None else {"sample_weight": np.asarray(weights)}
        if weights is not None and not np.any(weights):
            return np.nan
        if self.needs not in ("", PREDICTIONS) and classes is not None:
            if "labels" in self._defaults:
                options["labels"] = classes
            if len(classes) == 2:
                prediction = self._for_positive_class(prediction, classes)
        return float(self.function(y, prediction, **options))

    @property
    def pools(self) -> bool:
        """Whether predictions from different fits can be scored together.

        A metric that ranks rows, such as AUC or a correlation, would rank the fits
        as well.
        """
        return self.needs == PREDICTIONS and not self._is_correlation

    @cached_property
    def _is_correlation(self) -> bool:
        """Whether the order of made-up predictions matters, but no shift or scale."""
        y = np.arange(1.0, 41)
        guesses = y + 9 * np.sin(y) ** 2
        trials = guesses, 3 * guesses + 50, np.roll(guesses, 17)
        plain, moved, mixed = self._probe([(y, each) for each in trials])
        return bool(np.isclose(plain, moved) and not np.isclose(plain, mixed))

    def grows_with_rows(self, y: Array, classes: Array | None) -> bool:
        """Whether each doubling of such rows multiplies it, as for a sum or a norm."""
        some = y[:: len(y) // 200 + 1] if classes is None else np.resize(classes, 200)
        y, guesses = np.repeat(some, 3), np.tile(some, 3)
        if classes is not None and self.needs != PREDICTIONS:
            shares = np.random.default_rng(0).dirichlet(np.ones(len(classes)), len(y))
            is_flat = len(classes) == 2 and self.needs != PROBABILITIES
            guesses = 2 * shares[:, 1] - 1 if is_flat else shares
        copies = [(y.repeat(n), guesses.repeat(n, axis=0)) for n in (1, 2, 4)]
        with np.errstate(all="ignore"):
            first, second = np.diff(np.log(abs(self._probe(copies, classes))))
        return bool(abs(first) > 0.1 and abs(second / first - 1) < 0.1)

    def reads_order(self, grades: list[str]) -> bool:
        """Whether its score changes if labels sort in this order, not by letter."""
        rng, n = np.random.default_rng(0), len(grades)
        y, guesses = divmod(rng.choice(n * n, 500, p=rng.dirichlet(np.ones(n * n))), n)
        plain = np.array(grades, dtype=object)
        ranked = np.array([_Grade(g, i) for i, g in enumerate(grades)], dtype=object)
        trials = [(labels[y], labels[guesses]) for labels in (plain, ranked)]
        first, second = self._probe(trials, np.sort(plain))
        return bool(abs(first - second) > 1e-9 * abs(first))

    def _probe(self, trials: list[tuple[Array, Array]], classes: Any = None) -> Array:
        """Score made-up responses, or give NaN if the function will not have them."""
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            return np.array(
                [self(y.copy(), r.copy(), None, classes) for y, r in trials]
            )
        return np.full(len(trials), np.nan)

    @property
    def takes_weights(self) -> bool:
        """Whether its function has a ``sample_weight``."""
        return "sample_weight" in self._defaults

    @cached_property
    def _defaults(self) -> Mapping[str, Any]:
        parameters = inspect.signature(self.function).parameters
        return {name: parameter.default for name, parameter in parameters.items()}

    def _for_positive_class(self, response: Array, classes: Array) -> Array:
        is_first = self._defaults.get("pos_label") == classes.item(0)
        if response.ndim == 2:
            return response[:, 0 if is_first else 1]
        return -response if is_first else response


class _Grade(str):
    """A label that equals its text, but sorts by its rank."""

    rank: int

    def __new__(cls, text: str, rank: int) -> _Grade:
        grade = super().__new__(cls, text)
        grade.rank = rank
        return grade

    def __lt__(self, other: Any) -> bool:
        return bool(self.rank < other.rank)

    def __gt__(self, other: Any) -> bool:
        return bool(self.rank > other.rank)

    def __le__(self, other: Any) -> bool:
        return not self > other

    def __ge__(self, other: Any) -> bool:
        return not self < other


@dataclass(frozen=True)
class MeanLoss(Metric):
    """A mean of one loss for each row, passed through ``finish``.

    Its ``function`` returns those losses, and ``all_pairs`` their mean over every
    pairing of a target with a prediction. With probabilities, both get the target as
    column numbers. No loss exceeds ``ceiling``.
    """

    _: KW_ONLY
    all_pairs: Callable[[Array, Array], float]
    needs: str = PREDICTIONS
    finish: Callable[[Any], Any] = np.positive
    ceiling: float = np.inf

    def __call__(
        self, y: Any, prediction: Any, weights: Any = None, classes: Any = None
    ) -> float:
        """Score these rows together."""
        losses = self.losses(np.asarray(y), np.asarray(prediction), classes)
        if weights is not None and not np.any(weights):
            return np.nan
        return float(self.finish(np.average(losses, weights=weights)))

    def losses(self, y: Array, response: Array, classes: Any) -> Array:
        """Return the loss of each row."""
        return self.function(self._target(y, classes), response)

    def no_information(self, y: Array, response: Array, classes: Any) -> float:
        """Return the mean loss if the predictions had nothing to do with the rows."""
        return self.all_pairs(self._target(y, classes), response)

    def _target(self, y: Array, classes: Any) -> Array:
        return y if self.needs == PREDICTIONS else np.searchsorted(classes, y)

    @property
    def pools(self) -> bool:
        """Always: each row's loss stands alone."""
        return True

    @property
    def takes_weights(self) -> bool:
        """Always: a mean can be weighted."""
        return True
