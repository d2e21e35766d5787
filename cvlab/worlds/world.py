"""A world: a recipe for data, and for what a model fitted on it will meet."""

from __future__ import annotations

import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from cvlab.core.data import Data
from cvlab.core.metric_choice import MetricChoice
from cvlab.core.seeds import Seed, generator
from cvlab.estimation.responses import respond
from cvlab.estimation.task import Task


@dataclass(frozen=True, eq=False, repr=False)
class Sample:
    """One data set, with the rows that its model will meet.

    Attributes
    ----------
    X, y
        The data in hand.
    X_new, y_new
        Many rows from the situation in which the model is used. The true error is
        measured on them, so a few thousand keep its own noise to a per cent or two.
    groups, times, label_end, coordinates : optional
        One entry for each row of ``X``, where the world has them.
    new_blocks : optional
        A label for each row of ``X_new``, the same for rows that depend on one
        another. A study leaves out each block in turn, to find the truth's noise.
    simulated : bool, default True
        False for rows of a table.

    Examples
    --------
    >>> from sklearn.dummy import DummyRegressor
    >>> sample = Sample([[0], [0]], [1, 3], X_new=[[0], [0]], y_new=[5, 5])
    >>> sample.true_error(DummyRegressor().fit(sample.X, sample.y))
    3.0
    """

    X: Any
    y: Any
    X_new: Any
    y_new: Any
    groups: Any = None
    times: Any = None
    label_end: Any = None
    coordinates: Any = None
    new_blocks: Any = None
    simulated: bool = True

    def true_error(self, fitted: Any, metric: MetricChoice = None) -> float:
        """Score a fitted model on the rows that it will meet."""
        data = Data(self.X, self.y)
        new_rows = data.like(self.X_new, self.y_new)
        task = Task(fitted, data, metric, test=new_rows)
        features = partial(copy.deepcopy, new_rows.X)
        responses = respond(
            fitted, features, task.needs, task.classes, task.use_margins
        )
        return task.test_scorers[0].score(responses)

    def __repr__(self) -> str:
        rows = "simulated rows" if self.simulated else "rows of a table"
        return f"Sample({len(self.y):,} {rows}, {len(self.y_new):,} to meet)"


@dataclass(frozen=True)
class World:
    """A named way to draw a `Sample`.

    Attributes
    ----------
    name : str
        Shown on plots.
    draw : function of a NumPy Generator
        Returns a `Sample`, using that generator for all its randomness.
    meets : str, default "new rows"
        What the model will meet, in a few words.
    simulated : bool, default True
        False if the data sets are drawn from a table. Results and plots say which.

    Examples
    --------
    >>> def draw(rng):
    ...     X = rng.normal(size=(5050, 1))
    ...     y = 2 * X[:, 0] + rng.normal(size=5050)
    ...     return Sample(X[:50], y[:50], X_new=X[50:], y_new=y[50:])
    >>> World("a straight line", draw).sample(888)
    Sample(50 simulated rows, 5,000 to meet)
    """

    name: str
    draw: Callable[[np.random.Generator], Sample]
    meets: str = "new rows"
    simulated: bool = True

    def count(self, n_samples: int) -> str:
        """Say how many data sets were drawn, and whether they are simulated."""
        kind = "simulated data sets" if self.simulated else "draws from a table"
        return f"{n_samples:,} {kind}"

    def sample(self, random_state: Seed | np.random.SeedSequence = None) -> Sample:
        """Draw one data set."""
        sample = self.draw(generator(random_state))
        if not isinstance(sample, Sample):
            raise TypeError(f"draw must return a Sample, not {type(sample).__name__}.")
        return sample

    def __repr__(self) -> str:
        return f"World({self.name!r}, meets={self.meets!r})"
