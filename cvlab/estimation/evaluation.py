"""Cross-validate one model under one splitter, or under several."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from cvlab.core.data import Data
from cvlab.core.matching import is_pandas
from cvlab.core.metric_choice import MetricChoice, MetricChoices, is_several
from cvlab.core.seeds import Seed
from cvlab.estimation.final_test import read_test
from cvlab.estimation.held_out import HeldOut, run_task
from cvlab.estimation.result import Evaluation, mean_score
from cvlab.estimation.task import Task
from cvlab.splitters.stream import (
    SplitStream,
    is_splitter,
)

MOST_PREDICTIONS = 30_000_000
PREDICTIONS_A_ROW = 20


def evaluate(
    model: Any,
    X: Any,
    y: Any,
    cv: Any,
    *,
    groups: Any = None,
    times: Any = None,
    weights: Any = None,
    params: Mapping[str, Any] | None = None,
    metric: MetricChoices = None,
    test: Any = None,
    stopping: Any = None,
    weigh_fit: bool = True,
    keep_models: bool = False,
    random_state: Seed = None,
    n_jobs: int | None = None,
) -> Evaluation:
    """Fit a model on each split's training rows and score it on the validation rows.

    Parameters
    ----------
    model : estimator
        A scikit-learn model, pipeline or search. It is copied, never fitted itself.
    X : array, sparse matrix, pandas or polars frame
        The features.
    y : array or Series
        The target.
    cv : splitter or iterable of (train, validation) positions
        At most a million splits, and 30 million held-out predictions or 20 a row.
    groups, times : array, Series or column name, optional
        They go to ``cv``. Cut to the training rows, they also reach any splitter
        inside the model, and any step whose ``fit`` names them.
    weights : array, Series or column name, optional
        How much each row counts, in the fit and in the score. In a pipeline they go
        to the last step, and to others that request them. An inner search both fits
        and scores with them.
    params : dict, optional
        Further parameters of ``fit``, as ``name`` or ``step__name``. One that has an
        entry for each row is cut to the training rows. With ``"groups"`` here, the
        model gets other groups than ``cv`` does.
    metric : str, function, scorer or Metric, or a list or dict of them, optional
        By default RMSE for a regressor and the error rate for a classifier. Every
        score has its natural sign, so a loss is positive.
    test : X_test, (X_test, y_test) or (X_test, y_test, weights), optional
        A final test set, for one refit on all the rows. Columns are matched by name.
        With ``weights``, it needs its own, unless they are a column of ``X``.
    stopping : splitter, optional
        For early stopping. Its last split cuts a stopping set from each fit's
        training rows, which goes through a pipeline's first steps to the ``X_val``
        or ``eval_set`` of the boosted model.
    weigh_fit : bool, default True
        False keeps the weights from the model, and weighs only the score.
    keep_models : bool, default False
        Keep each split's fitted model, as ``.models``. That rules out the shortcuts
        for linear models and searches; ``.chosen`` does not need it.
    random_state : int, Generator or RandomState, optional
        Seed of each splitter, and each part of the model, that has none.
    n_jobs : int, optional
        Number of joblib workers. Results do not depend on it.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> from sklearn.dummy import DummyRegressor
    >>> from sklearn.model_selection import KFold
    >>> y = [1, 1, 3, 3, 5, 5]
    >>> evaluate(DummyRegressor(), [[0]] * 6, y, KFold(3))
          split 0  split 1  split 2  mean   std  pooled
    RMSE    3.000    0.000    3.000 2.000 1.414   2.449
    >>> X, y, weights = [[0]] * 4, [0, 10, 0, 10], [9, 1, 9, 1]
    >>> evaluate(DummyRegressor(), X, y, KFold(2), weights=weights, metric="mae").mean
    1.8
    """
    X = X.copy(deep=False) if is_pandas(X) else X  # The caller may sort theirs later.
    data = Data(X, y, groups=groups, times=times, weights=weights)
    task = Task(
        model,
        data,
        metric,
        random_state,
        test=read_test(data, test, weights),
        params=params,
        stopping=stopping,
        weigh_fit=weigh_fit,
        several=True,
        keeps=True,
        keep_models=keep_models,
    ).with_times_of(cv)
    stream = task.stream(cv)
    batches = run_task(task, stream, n_jobs, vote=test is not None)
    held_out = HeldOut.join(_within_memory(batches, stream))
    return Evaluation(task, stream, held_out, is_several(metric))


def _within_memory(
    batches: Iterable[HeldOut], stream: SplitStream
) -> Iterator[HeldOut]:
    """Pass batches through, until it is clear that they are too many to keep."""
    limit = max(MOST_PREDICTIONS, PREDICTIONS_A_ROW * stream.n_rows)
    kept = done = 0
    for batch in batches:
        kept, done = kept + len(batch.rows), done + len(batch.sizes)
        expected = kept * (stream.count or done) / done
        if kept > stream.n_rows and expected > limit:
            raise ValueError(
                f"These splits would make about {expected:,.0f} held-out predictions, "
                f"and evaluate keeps at most {limit:,}. Use compare, which keeps only "
                "the scores, or a sample of splits such as GroupShuffleSplit."
            )
        yield batch


def compare(
    model: Any,
    X: Any,
    y: Any,
    schemes: Mapping[str, Any],
    *,
    groups: Any = None,
    times: Any = None,
    weights: Any = None,
    params: Mapping[str, Any] | None = None,
    metric: MetricChoice = None,
    test: Any = None,
    stopping: Any = None,
    weigh_fit: bool = True,
    random_state: Seed = None,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Evaluate one model under several splitters.

    Parameters
    ----------
    schemes : dict
        Maps a name to a splitter, or to ``(splitter, groups)``.
    groups, times : array, Series or column name, optional
        For the model, and for each splitter that uses them and has none of its own.
    model, X, y, weights, params, metric, test, stopping, weigh_fit
        As in `evaluate`, with one metric, which must not grow with the rows.
    random_state, n_jobs
        As in `evaluate`.

    Returns
    -------
    DataFrame
        A row for each scheme, with the columns n_splits, cv_mean, cv_std and test.
        The last is the score of a refit on all the rows, or NaN without a test set.
        A splitter inside the model has the scheme's groups and horizon there too.

    Examples
    --------
    >>> from sklearn.dummy import DummyRegressor
    >>> from sklearn.model_selection import KFold, LeaveOneGroupOut
    >>> schemes = {"rows": KFold(3), "shops": (LeaveOneGroupOut(), list("ababab"))}
    >>> compare(DummyRegressor(), [[0]] * 6, [1, 5, 1, 5, 1, 5], schemes)
            n_splits  cv_mean  cv_std  test
    scheme
    rows           3      2.0     0.0   NaN
    shops          2      4.0     0.0   NaN
    """
    check_schemes(schemes)
    data = Data(X, y, groups=groups, times=times, weights=weights)
    shared = Task(
        model,
        data,
        metric,
        random_state,
        test=read_test(data, test, weights),
        params=params,
        stopping=stopping,
        weigh_fit=weigh_fit,
    )
    shared.scorer.refuse_total()
    jobs, rows = {}, []
    for name, scheme in schemes.items():  # Refuse a bad scheme before fitting any.
        with naming(name):
            cv, own_groups = unpack_scheme(scheme)
            task = shared.with_groups(own_groups).with_times_of(cv)
            warn = [] if own_groups is None else ["groups"]
            jobs[name] = task, task.stream(cv, warn=warn)
    for name, (task, stream) in jobs.items():
        with naming(name):
            batches = run_task(task, stream, n_jobs)
            scores = np.concatenate([batch.scores(task.scorer) for batch in batches])
        rows.append((len(scores), mean_score(scores, task.metric, name), scores.std()))
    table = pd.DataFrame(
        rows,
        index=pd.Index(list(schemes), name="scheme", tupleize_cols=False),
        columns=["n_splits", "cv_mean", "cv_std"],
    )
    table["test"] = np.nan
    if judges := shared.test_scorers:
        tasks = [task if task.follows_scheme else shared for task, _ in jobs.values()]
        tested = {task: judges[0].score(task.refit()) for task in dict.fromkeys(tasks)}
        table["test"] = [tested[task] for task in tasks]
    table.attrs = {"metric": shared.metric.label, "source": data.source}
    return table


def check_schemes(schemes: Any) -> None:
    """Refuse anything but a dict of named schemes."""
    if not isinstance(schemes, Mapping) or not schemes:
        raise ValueError("schemes must name splitters, as in {'5-fold': KFold(5)}.")


def unpack_scheme(scheme: Any) -> tuple[Any, Any]:
    """Return a scheme's splitter and its groups, which may be None."""
    if isinstance(scheme, tuple | list) and len(scheme) == 2 and is_splitter(scheme[0]):
        return scheme[0], scheme[1]
    return scheme, None


@contextmanager
def naming(scheme: str) -> Iterator[None]:
    """Put the name of the scheme in front of any TypeError or ValueError."""
    try:
        yield
    except (TypeError, ValueError) as error:
        kind = ValueError if isinstance(error, ValueError) else TypeError
        raise kind(f"In scheme {scheme!r}: {error}") from error
