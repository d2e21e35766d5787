"""Ask a fitted model for predictions, probabilities or scores."""

from __future__ import annotations

import copy
from collections.abc import Callable, Collection
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from cvlab.core.metrics import MARGINS, PREDICTIONS, PROBABILITIES, SCORES, Array
from cvlab.core.rows import Positions, count_rows
from cvlab.estimation.steps import through

Responses: TypeAlias = dict[str, Array]
BALLOTS = "ballots"


def respond(
    fitted: Any,
    features: Callable[[], Any],
    needs: Collection[str],
    classes: Any,
    use_margins: bool,
    for_users: bool = False,
) -> Responses:
    """Return each response needed; ``for_users``, also what `as_pandas` shows.

    ``features`` makes a fresh copy each time, since some models overwrite their input.
    """
    found: Responses = {}
    if for_users and classes is not None:
        shown = PROBABILITIES if hasattr(fitted, "predict_proba") else PREDICTIONS
        needs = {*needs, shown}
    if len(needs) > 1 and type(fitted) is Pipeline and len(fitted) > 1:
        features = partial(copy.deepcopy, through(fitted.steps[:-1], features()))
        fitted = fitted[-1]
    if PREDICTIONS in needs:
        X = features()
        found[PREDICTIONS] = np.asarray(fitted.predict(X)).reshape(count_rows(X))
    # A search may pick a model that has only margins, where another has none.
    by_margins = SCORES in needs and (
        use_margins or not hasattr(fitted, "predict_proba")
    )
    if MARGINS in needs or by_margins:
        found[MARGINS] = _margins(fitted, features(), classes)
    if PROBABILITIES in needs or (SCORES in needs and not by_margins):
        found[PROBABILITIES] = _probabilities(fitted, features(), classes)
    for response in found.values():
        if response.dtype.kind == "f" and not np.isfinite(response).all():
            raise ValueError("It predicted a missing or infinite value.")
    if SCORES in needs:
        scores = found[MARGINS if by_margins else PROBABILITIES]
        found[SCORES] = scores[:, 1] if scores.shape[1:] == (2,) else scores
    return {need: found[need] for need in needs}


def _probabilities(fitted: Any, X: Any, classes: Array) -> Array:
    known = np.asarray(fitted.predict_proba(X))
    if not set(np.asarray(fitted.classes_).tolist()) <= set(classes.tolist()):
        if known.shape[1] != len(classes):
            raise ValueError(f"Its classes_, {fitted.classes_}, are not those of y.")
        return known  # It keeps codes as its classes, in the same order.
    # A class that the training rows lacked gets probability zero.
    full = np.zeros((len(known), len(classes)), dtype=known.dtype)
    full[:, np.searchsorted(classes, fitted.classes_)] = known
    return full


def _margins(fitted: Any, X: Any, classes: Array) -> Array:
    margins = np.asarray(fitted.decision_function(X))
    columns = () if len(classes) == 2 else (len(classes),)
    if not np.array_equal(fitted.classes_, classes) or margins.shape[1:] != columns:
        raise ValueError(
            "Its decision_function does not give one score for each class of y. If the "
            "training rows lacked a class, use stratified folds."
        )
    return margins


def as_votes(responses: Responses, classes: Any) -> Responses:
    """Return one model's responses in a form that can be summed over models."""
    if classes is None or PREDICTIONS not in responses:
        return {need: response.astype(float) for need, response in responses.items()}
    votes = dict(responses)
    ballots = votes.pop(PREDICTIONS)[:, None] == classes
    # A model with a threshold of its own must not have it replaced by one half.
    probabilities = votes.get(PROBABILITIES, ballots)
    agrees = (probabilities.argmax(axis=1) == ballots.argmax(axis=1)).all()
    return as_votes(votes | {BALLOTS: probabilities if agrees else ballots}, None)


def add_votes(total: Responses, votes: Responses) -> Responses:
    """Add to a sum of votes, which is empty at first."""
    if not total:
        return votes
    return {need: total[need] + votes[need] for need in total if need in votes}


def count_votes(votes: Responses, n_models: int, classes: Any) -> Responses:
    """Return the mean response of several models, from their summed votes."""
    means = {need: total / n_models for need, total in votes.items()}
    if BALLOTS in means:
        means[PREDICTIONS] = classes[means.pop(BALLOTS).argmax(axis=1)]
    return means


def as_pandas(
    responses: Responses, classes: Any, index: pd.Index, rows: Positions | None = None
) -> pd.Series | pd.DataFrame:
    """Return a column of probabilities for each class, or else the predictions.

    With ``rows``, a row gets the mean of its responses, or its commonest label.
    """
    if PROBABILITIES in responses:
        shown = pd.DataFrame(responses[PROBABILITIES], columns=classes, copy=True)
    else:
        shown = pd.Series(responses[PREDICTIONS], name="prediction", copy=True)
    if rows is not None:
        if classes is None or PROBABILITIES in responses:
            shown = shown.groupby(rows).mean()
        else:
            counts = pd.get_dummies(shown).groupby(rows).sum()
            shown = counts.idxmax(axis=1).rename("prediction")
        shown = shown.reindex(range(len(index)))
    return shown.set_axis(index)
