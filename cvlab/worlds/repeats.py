"""One pass over many data sets, for the estimates and true errors of some models."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import numpy as np

from cvlab.core.checks import check_choice, check_count, is_number, refuse_huge_job
from cvlab.core.data import Data
from cvlab.core.jobs import run_jobs
from cvlab.core.metric_choice import MetricChoice
from cvlab.core.metrics import Metric
from cvlab.core.seeds import Seed, as_seed, seeded
from cvlab.estimation.evaluation import check_schemes, naming, unpack_scheme
from cvlab.estimation.held_out import HeldOut, pooled_score, run_splits
from cvlab.estimation.result import mean_score
from cvlab.estimation.task import Task
from cvlab.worlds.world import Sample, World

KNOWN = "groups", "times", "label_end", "coordinates"


@dataclass(frozen=True)
class Repeat:
    """What one data set gave. Each list has an entry for each model."""

    estimates: dict[str, list[float]]
    truth: list[float]
    truth_noise: list[float]
    metric: Metric


@dataclass(frozen=True)
class Plan:
    """All that the repeats of a study share. ``names`` is given if it picks a model."""

    world: World
    models: Sequence[Any]
    schemes: Mapping[str, Any]
    metric: MetricChoice = None
    estimate: str | None = None
    names: Sequence[Any] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.world, World):
            raise TypeError(
                f"world must be a World, like drift_world(); got {self.world!r}."
            )
        check_schemes(self.schemes)
        if self.estimate is not None:
            check_choice(self.estimate, "estimate", "pooled", "mean")
        for name, scheme in self.schemes.items():
            if isinstance(scheme, Iterator):
                raise ValueError(
                    f"Scheme {name!r} can be read only once, but every repeat needs "
                    "it. Pass the splitter itself, or a list of its splits."
                )

    def run(
        self, n_repeats: int, random_state: Seed, n_jobs: int | None
    ) -> list[Repeat]:
        """Run the repeats. A longer study starts with those of a shorter one."""
        refuse_huge_job(check_count(n_repeats, "n_repeats", 2), "study")
        seed = as_seed(random_state)
        jobs = ((seed, number) for number in range(n_repeats))
        return list(run_jobs(self.repeat, jobs, n_jobs, n_repeats, "data set"))

    def repeat(self, seed: int, number: int) -> Repeat:
        """Draw one data set, and give every model the same splits of it."""
        sequence = np.random.SeedSequence(seed, spawn_key=[number])
        sample = self.world.sample(sequence)
        model_seed, split_seed = sequence.spawn(1)[0].generate_state(2).tolist()
        known = {name: getattr(sample, name) for name in KNOWN}
        data = Data(sample.X, sample.y, **known)
        new_rows = data.like(sample.X_new, sample.y_new)
        tasks = [
            Task(model, data, self.metric, model_seed, test=new_rows)
            for model in self.models
        ]
        if self.names is not None:
            _check_comparable([task.metric for task in tasks])
        elif not number:
            tasks[0].scorer.refuse_total()
        estimates: dict[str, list[float]] = {}
        for name, scheme in self.schemes.items():
            with naming(name):
                found = self._estimates(name, scheme, sample, tasks, split_seed)
                if twice := found.keys() & estimates.keys():
                    raise ValueError(f"Two estimates are named {twice.pop()!r}.")
            estimates.update(found)
        truth, noise = zip(*(_truth(task, sample) for task in tasks), strict=True)
        return Repeat(estimates, list(truth), list(noise), tasks[0].metric)

    def _estimates(
        self, name: str, scheme: Any, sample: Sample, tasks: list[Task], seed: int
    ) -> dict[str, list[float]]:
        if callable(scheme) and not isinstance(scheme, type):
            scheme = scheme(sample)
            if is_number(scheme) or isinstance(scheme, Mapping):
                return self._own_estimates(name, scheme)
        cv, groups = unpack_scheme(scheme)
        shared = getattr(cv, "random_state", None)
        if isinstance(shared, np.random.RandomState | np.random.Generator):
            # A shared generator would make a repeat depend on which worker runs it.
            cv = copy.deepcopy(cv)
        tasks = [task.with_groups(groups).with_times_of(cv) for task in tasks]
        # A study may set out to measure a splitter that ignores groups or time order.
        warn = [] if groups is None else ["groups"]
        stream = tasks[0].stream(
            seeded(cv, seed), warn=warn, any_order=True, others=tasks[1:]
        )
        batches: Iterable[list[HeldOut]] = run_splits(tasks, stream, n_jobs=1)
        if len(tasks) > 1:
            batches = list(batches)
        return {
            name: [
                self._reduce(task, map(itemgetter(i), batches), name)
                for i, task in enumerate(tasks)
            ]
        }

    def _own_estimates(self, name: str, answer: Any) -> dict[str, list[float]]:
        named = answer if isinstance(answer, Mapping) else {name: answer}
        if not all(map(is_number, named.values())):
            raise ValueError(f"A dict of estimates must hold numbers; got {answer!r}.")
        if self.names is None:
            return {key: [float(value)] for key, value in named.items()}
        if set(named) != set(self.names):
            raise ValueError(
                "To pick a model, a function must return a splitter, or a dict with "
                f"an estimate for each of {list(self.names)}; got {answer!r}."
            )
        return {name: [float(named[model]) for model in self.names]}

    def _reduce(self, task: Task, batches: Iterable[HeldOut], name: str) -> float:
        if self.estimate == "pooled" or (self.estimate is None and task.metric.pools):
            return pooled_score(task.scorer, batches)
        scores = np.concatenate([batch.scores(task.scorer) for batch in batches])
        if self.estimate == "mean":
            return mean_score(scores, task.metric, name)
        if np.isnan(scores).all():
            raise ValueError(
                f"{task.metric.label} is undefined on every split. Use larger folds, "
                "or pass estimate='pooled' to see how far pooling misses."
            )
        return float(np.nanmean(scores))


def _check_comparable(metrics: list[Metric]) -> None:
    if len(names := {metric.name for metric in metrics}) > 1:
        raise ValueError(
            f"The models would be scored by different metrics, {sorted(names)}. Use "
            "only classifiers or only regressors, or name one metric."
        )
    if metrics[0].greater_is_better is None:
        raise ValueError(
            f"Nothing says whether a higher {metrics[0].label} is better, so no model "
            "can be picked. Pass Metric(function, greater_is_better=...)."
        )


def _truth(task: Task, sample: Sample) -> tuple[float, float]:
    """Return the true error, and its jackknife standard error over the new blocks."""
    scorer, responses = task.test_scorers[0], task.refit()
    truth = scorer.score(responses)
    response, needs = responses[task.metric.needs], task.metric.needs
    if sample.new_blocks is None or len(labels := np.unique(sample.new_blocks)) < 2:
        return truth, np.nan
    kept = (np.asarray(sample.new_blocks) != label for label in labels)
    scores = [scorer.score({needs: response[rows]}, rows) for rows in kept]
    return truth, float(np.sqrt((len(labels) - 1) * np.var(scores)))
