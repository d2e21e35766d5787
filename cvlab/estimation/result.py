"""What `evaluate` returns."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cvlab.core.checks import check_between, check_choice
from cvlab.core.metrics import PREDICTIONS, PROBABILITIES, Array, Metric
from cvlab.core.results import Result
from cvlab.estimation.breakdown import by_label
from cvlab.estimation.held_out import HeldOut
from cvlab.estimation.intervals.design import Design, SplitWatcher
from cvlab.estimation.intervals.one_model import Interval, interval_of
from cvlab.estimation.intervals.terms import Tally
from cvlab.estimation.intervals.two_models import (
    CORRECTED,
    PAIRED,
    ModelComparison,
    check_alike,
    comparison_of,
)
from cvlab.estimation.responses import Responses, as_pandas, count_votes
from cvlab.estimation.task import Task
from cvlab.splitters.stream import SplitStream


class Evaluation(Result):
    """What `evaluate` found.

    With several metrics, each score becomes a Series with an entry for each metric,
    and ``result["auc"]`` is the evaluation by that metric alone.
    """

    def __init__(
        self, task: Task, stream: SplitStream, held_out: HeldOut, several: bool
    ) -> None:
        self._data, self._cv, self._held_out = stream.data, stream.cv, held_out
        self._classes, self._several = task.classes, several
        self._scorers, self._test_scorers = task.scorers, task.test_scorers
        self._scores = [held_out.scores(scorer) for scorer in task.scorers]
        self._test, self._n_features = task.test, _count_features(task)
        self._refit: Responses = {}
        self._ensemble: Responses = {}
        if task.test is not None:
            self._refit = task.refit()
            n_models = len(held_out.sizes)
            self._ensemble = count_votes(held_out.votes, n_models, task.classes)

    def __getitem__(self, name: str) -> Evaluation:
        """Return the evaluation by one of the metrics."""
        names = self._names
        wanted = name if name in names else str(name).removeprefix("neg_")
        if wanted not in names:
            raise KeyError(f"{name!r} is none of the metrics {names}.")
        one, own = copy.copy(self), slice(names.index(wanted), names.index(wanted) + 1)
        vars(one).pop("predictions", None)
        one._scorers, one._test_scorers = self._scorers[own], self._test_scorers[own]
        one._scores, one._several = self._scores[own], False
        return one

    @property
    def metric(self) -> Any:
        """Name of the metric, or a list of the names."""
        return self._names if self._several else self._names[0]

    @property
    def scores(self) -> Any:
        """One score for each split, or NaN where the metric is undefined.

        An array, or with several metrics a frame with a column for each.
        """
        if not self._several:
            return self._scores[0]
        return pd.DataFrame(self._columns(self._scores)).rename_axis("split")

    @property
    def mean(self) -> Any:
        """Mean of the scores. If one is undefined, so is this, with a warning."""
        pairs = zip(self._scores, self._scorers, strict=True)
        return self._each([mean_score(each, scorer.metric) for each, scorer in pairs])

    @property
    def std(self) -> Any:
        """Spread of the scores, as NumPy's ``std``. It is no standard error."""
        return self._each([float(scores.std()) for scores in self._scores])

    @property
    def pooled(self) -> Any:
        """One score of all the held-out predictions together.

        For a metric that ranks rows, such as AUC, this ranks one fit's predictions
        against another's, and comes out too low. `mean` is the estimate there.
        """
        held = self._held_out
        return self._each([s.score(held.responses, held.rows) for s in self._scorers])

    @property
    def test_score(self) -> Any:
        """Score on the test set of one refit on all the rows, or None without one."""
        return self._each([scorer.score(self._refit) for scorer in self._test_scorers])

    @property
    def ensemble_score(self) -> Any:
        """Score on the test set of the split models' mean prediction, or None."""
        return self._each([s.score(self._ensemble) for s in self._test_scorers])

    @property
    def out_of_fold(self) -> pd.Series | pd.DataFrame:
        """Each row's held-out prediction, with the index and order of ``X``.

        A classifier that has probabilities gives a frame, with a column for each
        class. A row that no split validated is NaN. One that several did gets the
        mean of its predictions, or its commonest label.
        """
        held = self._held_out
        return as_pandas(held.responses, self._classes, self._data.index, held.rows)

    @property
    def test_predictions(self) -> pd.Series | pd.DataFrame | None:
        """The refit's predictions for the test set, in the form of `out_of_fold`."""
        return self._test and as_pandas(self._refit, self._classes, self._test.index)

    @property
    def models(self) -> list[Any]:
        """The fitted model of each split. It needs ``keep_models=True``."""
        if not self._held_out.models:
            raise AttributeError("The models were not kept. Pass keep_models=True.")
        return list(self._held_out.models)

    @property
    def chosen(self) -> pd.DataFrame:
        """The settings that a search chose on each split's training rows."""
        if not (chosen := self._held_out.chosen):
            raise AttributeError(
                "The model is no search, nor a pipeline that ends in one. To look "
                "inside it, pass keep_models=True."
            )
        table = pd.DataFrame(chosen, dtype=object).rename_axis("split")
        # To a tree, 1 and 1.0 are different settings.
        alike = [name for name in table if table[name].map(type).nunique() == 1]
        return table.assign(**table[alike].infer_objects())

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Every held-out prediction, with the columns split, row, y and prediction.

        For a metric such as AUC, the prediction is the probability of the later of
        two classes, or its margin if the model has no probabilities. For log loss,
        and with more classes, there is a probability column for each class. Of
        several metrics, the first decides.
        """
        held, scorer = self._held_out, self._scorers[0]
        columns = {
            "split": np.repeat(np.arange(len(held.sizes)), held.sizes),
            "row": held.rows,
            "y": scorer.y[held.rows],
        }
        shown, kind = held.responses[scorer.metric.needs], "margin"
        if scorer.metric.needs != PREDICTIONS and PROBABILITIES in held.responses:
            probabilities, kind = held.responses[PROBABILITIES], "probability"
            shown = probabilities[:, 1] if shown.ndim == 1 else probabilities
        if shown.ndim == 1:
            return pd.DataFrame(columns | {"prediction": shown})
        names = [f"{kind}_{label}" for label in np.asarray(self._classes)]
        return pd.DataFrame(columns | dict(zip(names, shown.T, strict=True)))

    @property
    def table(self) -> pd.DataFrame:
        """A row for each split, with the columns n_train, n_test and score."""
        sizes = {"n_train": self._held_out.train_sizes, "n_test": self._held_out.sizes}
        return pd.DataFrame(sizes | self._columns(self._scores)).rename_axis("split")

    def by(self, labels: Any) -> pd.DataFrame:
        """Score the held-out predictions of each label's rows, such as each region's.

        Parameters
        ----------
        labels : array, Series or column name
            One label for each row of ``X``.

        Returns
        -------
        DataFrame
            A row for each label that was validated, with the columns n_rows and
            score. A metric that ranks rows is scored within each split, and averaged
            over the splits in which it is defined, by their numbers of rows.

        Examples
        --------
        >>> from sklearn.dummy import DummyRegressor
        >>> from sklearn.model_selection import KFold
        >>> from cvlab import evaluate
        >>> result = evaluate(DummyRegressor(), [[0]] * 4, [0, 2, 0, 6], KFold(2))
        >>> result.by(["north", "south", "north", "north"]).round(1)
               n_rows  score
        north       3    3.4
        south       1    1.0
        """
        counts, scores = by_label(labels, self._data, self._held_out, self._scorers)
        return pd.DataFrame(
            {"n_rows": counts.to_numpy()} | self._columns(scores), counts.index
        )

    def interval(self, level: float = 0.95) -> Interval:
        """Give an interval for the true error of the model refitted on all the rows.

        That error is an average over all that the model will meet, so this does not
        bound the score of one group or one coming week. Nothing is refitted. The
        width comes from the rows, groups, periods or regions that the splits hold
        out, and from how much better the first split's model fits its own rows. A
        metric of your own has only the splits' scores to go by, and so a wider
        interval. Where the data show that none would hold, a ValueError says why.

        Parameters
        ----------
        level : float, default 0.95
            The coverage aimed at.

        Returns
        -------
        Interval
            A pair, low and high. Its ``method`` says in a sentence what it covers.

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import LinearRegression
        >>> from sklearn.model_selection import KFold
        >>> from cvlab import evaluate
        >>> X, y = load_diabetes(return_X_y=True)
        >>> low, high = evaluate(LinearRegression(), X, y, KFold(10)).interval()
        >>> round(low), round(high)
        (51, 59)
        """
        check_between(0, 1, level=level)
        found = [
            interval_of(
                scorer,
                self._held_out,
                self._design,
                self._data,
                self._n_features,
                level,
            )
            for scorer in self._scorers
        ]
        parts = zip(
            *((*each, each.estimate, each.method) for each in found), strict=True
        )
        return Interval.of(*map(self._each, parts))

    def versus(
        self, other: Evaluation, *, method: str = PAIRED, level: float = 0.95
    ) -> ModelComparison:
        """Test whether this model, a, differs from another, b, with no refit.

        Parameters
        ----------
        other : Evaluation
            Of the same target, splits, weights and metric. Its features may differ.
        method, level
            As in `compare_models`.

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.dummy import DummyRegressor
        >>> from sklearn.linear_model import Ridge
        >>> from sklearn.model_selection import KFold
        >>> from cvlab import evaluate
        >>> data = *load_diabetes(return_X_y=True), KFold(10)
        >>> evaluate(DummyRegressor(), *data).versus(evaluate(Ridge(), *data)).winner
        'b'
        """
        check_choice(method, "method", PAIRED, CORRECTED)
        check_between(0, 1, level=level)
        if not isinstance(other, Evaluation):
            raise TypeError(f"other must be a result of evaluate; got {other!r}.")
        if len(self._scorers) > 1 or len(other._scorers) > 1:
            raise ValueError("Compare by one metric, as in a['auc'].versus(b['auc']).")
        a, b = Tally(self._scorers[0]), Tally(other._scorers[0])
        check_alike(a.scorer, b.scorer, self._held_out, other._held_out)
        a.add(self._held_out)
        b.add(other._held_out)
        differences = self._scores[0] - other._scores[0]
        # Either may have been told of the groups and the times.
        told = max(
            self,
            other,
            key=lambda each: (
                (each._data.groups is not None) + (each._data.clock is not None)
            ),
        )
        return comparison_of(a, b, differences, told._design, told._data, method, level)

    @cached_property
    def _design(self) -> Design:
        watcher = SplitWatcher(self._data, self._cv)
        watcher.add(self._held_out)
        return watcher.design()

    @property
    def _names(self) -> list[str]:
        return [scorer.metric.name for scorer in self._scorers]

    def _each(self, values: Sequence[float]) -> Any:
        if not values:
            return None
        return pd.Series(values, self._names) if self._several else values[0]

    def _columns(self, columns: Sequence[Array]) -> dict[str, Array]:
        names = self._names if self._several else ["score"]
        return dict(zip(names, columns, strict=True))

    def _shown(self) -> tuple[pd.DataFrame, str]:
        scores, metrics = np.array(self._scores), [s.metric for s in self._scorers]
        shown: dict[str, Any] = {"splits": scores.shape[1]}
        if scores.shape[1] <= 5:
            shown = {f"split {i}": column for i, column in enumerate(scores.T)}
        shown |= {"mean": scores.mean(axis=1), "std": scores.std(axis=1)}
        if all(metric.pools for metric in metrics):
            shown["pooled"] = np.atleast_1d(self.pooled)
        words = list(map(_caveat, scores, metrics))
        if self._test_scorers:
            shown["test"] = np.atleast_1d(self.test_score)
        table = pd.DataFrame(shown, index=[metric.label for metric in metrics])
        return table, "\n".join(filter(None, words))


def _count_features(task: Task) -> int:
    """Count the columns of ``X``. Those of a precomputed kernel are no features."""
    shape: tuple[int, ...] = getattr(task.data.X, "shape", ())
    if len(shape) != 2 or (not task.linear and task.fitter.pairwise):
        return 1
    return int(shape[1])


def mean_score(scores: Array, metric: Metric, scheme: str | None = None) -> float:
    """Return the mean of the scores, with a warning if one is undefined."""
    if caveat := _caveat(scores, metric):
        place = "" if scheme is None else f"In scheme {scheme!r}: "
        warnings.warn(place + caveat, RuntimeWarning, stacklevel=3)
    return float(scores.mean())


def _caveat(scores: Array, metric: Metric) -> str:
    if not (undefined := int(np.isnan(scores).sum())):
        return ""
    remedy = (
        "The pooled score uses every prediction."
        if metric.pools
        else "Use larger or stratified folds."
    )
    return (
        f"{metric.label} is undefined on {undefined} of {len(scores)} splits, so "
        f"their mean is too. {remedy}"
    )
