"""Measure coverage, false alarms and power, and write book/reference/coverage.md."""

import argparse
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from sklearn import config_context
from threadpoolctl import threadpool_limits

import cvlab
from cvlab.core.data import Data
from cvlab.core.seeds import seeded
from cvlab.estimation.task import Task

from . import coverage_cases as cases
from .coverage_cases import Case
from .coverage_page import summary, with_section

PAGE = Path(__file__).parents[1] / "book/reference/coverage.md"
# A seed, and a scale for the sizes. The second pair had no part in our factors.
TUNING, HELD_OUT = (11, 1.0), (891, 1.15)
COUNTS = {"ordinary": 1000, "fixed": 200, "hard": 200, "real": 300, "pairs": 300}
Row = dict[str, str]


def samples(case: Case, seed: int, count: int) -> Iterator[tuple[int, cvlab.Sample]]:
    """Yield fresh data sets, each with a seed for its splitter and models."""
    for sequence in np.random.SeedSequence([seed, *case.name.encode()]).spawn(count):
        yield int(sequence.generate_state(1)[0] // 2), case.world.sample(sequence)


def true_errors(model: Any, case: Case, sample: cvlab.Sample, seed: int) -> list[float]:
    """Refit on all the rows, and score on the rows that the model will meet."""
    data = Data(sample.X, sample.y, weights=case.weights(sample.X))
    new = Data(sample.X_new, sample.y_new, weights=case.weights(sample.X_new))
    task = Task(model, data, list(case.metrics), seed, test=new, several=True)
    responses = task.refit()
    return [scorer.score(responses) for scorer in task.test_scorers]


def coverage(case: Case, seed: int, count: int) -> Iterator[Row]:
    """Yield a row for each model: how often each metric's interval held the truth."""
    for kind, model in case.models.items():
        hits, usual, widths = defaultdict(list), [], []
        for own, sample in samples(case, seed, count):
            options = case.arguments(sample) | {"random_state": own}
            result = cvlab.evaluate(model, metric=list(case.metrics), **options)
            truths = true_errors(model, case, sample, own)
            scores = result[first := result.metric[0]].scores
            if len(scores) > 1:
                reach = 1.96 * scores.std(ddof=1) / np.sqrt(len(scores))
                usual.append(abs(scores.mean() - truths[0]) <= reach)
            for name, truth in zip(result.metric, truths, strict=True):
                try:
                    low, high = result[name].interval()
                except ValueError:
                    continue
                hits[name].append(low <= truth <= high)
                if name == first:
                    widths.append((high - low) / truth)
        answered = min(len(hits.get(name, ())) for name in result.metric)
        yield {
            "World": case.name,
            "Model": kind,
            "Covers, %": ", ".join(f"{k} {percent(v)}" for k, v in hits.items()) or "–",
            "Refused, %": f"{100 - 100 * answered / count:.1f}",
            "Width": f"{np.median(widths):.2f}" if widths else "–",
            "Usual, %": percent(usual),
        }


def comparisons(case: Case, seed: int, count: int) -> Iterator[Row]:
    """Yield false alarms, and power against a model that has every feature."""
    for kind, model in case.models.items():
        alarms = defaultdict(list)
        for own, sample in samples(case, seed, count):
            options = case.arguments(sample) | {"metric": list(case.metrics)}
            X, options["cv"] = options.pop("X"), seeded(options["cv"], own)
            a, b, better = (
                cvlab.evaluate(model, X[:, columns], random_state=own + i, **options)
                for i, columns in enumerate([*case.columns, slice(None)])
            )
            for name, method in product(a.metric, ["paired", "corrected"]):
                for what, rival in [("false", b), ("true", better)][
                    : 1 + case.has_better
                ]:
                    with suppress(ValueError):
                        test = rival[name].versus(a[name], method=method)
                        is_right = what == "false" or test.winner == "a"
                        alarms[name, method, what].append(
                            test.p_value < 0.05 and is_right
                        )
        for name in a.metric:
            answered = len(alarms[name, "paired", "false"])
            yield {
                "Data and splits": case.name,
                "Model": f"{kind}, {name}",
                "False alarms, %": percent(alarms[name, "paired", "false"]),
                "Corrected": percent(alarms[name, "corrected", "false"]),
                "Power, %": percent(alarms[name, "paired", "true"]),
                "Corrected ": percent(alarms[name, "corrected", "true"]),
                "Refused, %": f"{100 - 100 * answered / count:.1f}",
            }


def rows_of(measure: Any, case: Case, seed: int, count: int) -> list[Row]:
    """Measure one case, on one thread."""
    warnings.filterwarnings("ignore", ".* ignores groups")
    with threadpool_limits(1), config_context(skip_parameter_validation=True):
        return list(measure(case, seed, count))


def percent(hits: list[Any]) -> str:
    """Write a share, or a dash if there is nothing to count."""
    return f"{100 * np.mean(hits):.1f}" if hits else "–"


def record(name: str, rows: list[Row], count: int) -> None:
    """Replace one table of the page, and work out the summary again."""
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    errors = [100 * np.sqrt(share * (1 - share) / count) for share in (0.05, 0.5)]
    note = (
        f"Each row is {count:,} data sets, from seed {HELD_OUT[0]}. The Monte Carlo "
        "standard error is "
        f"{errors[0]:.1f} points at 5% or 95%, and {errors[1]:.1f} at 50%."
    )
    page = with_section(PAGE.read_text(encoding="utf-8"), name, f"{table}\n\n{note}")
    PAGE.write_text(with_section(page, "summary", summary(page)), encoding="utf-8")


def main() -> None:
    """Measure the named tables, or all of them."""
    parser = argparse.ArgumentParser(
        "python -m benchmarks.coverage", description=__doc__
    )
    parser.add_argument(
        "tables", nargs="*", help="ordinary, fixed, hard, real or pairs"
    )
    parser.add_argument("--jobs", type=int, help="processes")
    parser.add_argument("--count", type=int, help="data sets a row")
    parser.add_argument(
        "--tuning",
        nargs="?",
        const="",
        metavar="WORDS",
        help="print figures for the tuning set, or its cases with these words",
    )
    options = parser.parse_args()
    is_final = options.tuning is None
    seed, scale = HELD_OUT if is_final else TUNING
    tables = {
        "ordinary": (coverage, cases.ordinary(scale)),
        "fixed": (coverage, cases.fixed_shares(scale)),
        "hard": (coverage, cases.hard(scale)),
        "real": (coverage, cases.real() if is_final else cases.real_for_tuning()),
        "pairs": (comparisons, cases.pairs(scale)),
    }
    if unknown := set(options.tables) - set(tables):
        parser.error(f"There is no table {unknown.pop()!r}.")
    for name in options.tables or tables:
        (measure, listed), rows = tables[name], []
        count = options.count or COUNTS[name]
        jobs = (
            delayed(rows_of)(measure, case, seed, count)
            for case in listed
            if is_final or options.tuning in case.name
        )
        for found in Parallel(options.jobs, return_as="generator")(jobs):
            print(*(" | ".join(row.values()) for row in found), sep="\n", flush=True)
            rows += found
        if is_final:
            record(name, rows, count)


if __name__ == "__main__":
    main()
