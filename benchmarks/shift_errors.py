"""How often `shift_test` finds a shift in simulated tables, with and without one.

Run ``python -m benchmarks.shift_errors [REPEATS]``. The tables have 400 and 200 rows
of five columns. A shift moves the first column by so many standard deviations.
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.signal import lfilter

import cvlab

from .data import SEED

ROWS, CUT, COLUMNS, LEVEL = 600, 400, 5, 0.05
Tables = tuple[Any, Any, dict[str, Any]]


def _independent(rng: np.random.Generator) -> Tables:
    X = rng.normal(size=(ROWS, COLUMNS))
    return X[:CUT], X[CUT:], {}


def _grouped(size: int, shared: float, layout: str, rng: np.random.Generator) -> Tables:
    group = np.arange(ROWS) // size
    own, common = rng.normal(size=(2, ROWS, COLUMNS))
    X = shared**0.5 * common[group] + (1 - shared) ** 0.5 * own
    if layout == "keyed":
        X[:, -1] = common[group, -1]
    if layout in ("shuffled", "keyed"):
        return rng.permutation(X[:CUT]), rng.permutation(X[CUT:]), {}
    named = {"groups": (group[:CUT], group[CUT:])} if layout == "named" else {}
    return X[:CUT], X[CUT:], named


def _series(carried: float, noise: float, rng: np.random.Generator) -> Tables:
    shocks = rng.normal(size=(2 * ROWS, COLUMNS)) * (1 - carried**2) ** 0.5
    X = lfilter([1], [1, -carried], shocks, axis=0)[ROWS:]
    X = (1 - noise) ** 0.5 * X + noise**0.5 * rng.normal(size=X.shape)
    return X[:CUT], X[CUT:], {}


def _walk(step: float, rng: np.random.Generator) -> Tables:
    steps, noise = rng.normal(size=(2, ROWS, COLUMNS))
    X = step * steps.cumsum(axis=0) + noise
    return X[:CUT], X[CUT:], {}


# Each kind of rows, and the size of the shift that is planted in them.
CASES: dict[str, tuple[Callable[[np.random.Generator], Tables], float]] = {
    "independent": (_independent, 0.3),
    "60 groups, given": (partial(_grouped, 10, 0.5, "named"), 1),
    "15 groups, given": (partial(_grouped, 40, 0.5, "named"), 2),
    "60 groups, not given, in runs": (partial(_grouped, 10, 0.5, "runs"), 1),
    "60 groups, shuffled, with a key": (partial(_grouped, 10, 0.5, "keyed"), 1),
    "60 tight groups, shuffled": (partial(_grouped, 10, 0.9, "shuffled"), 1.5),
    "60 loose groups, shuffled": (partial(_grouped, 10, 0.5, "shuffled"), 1),
    "AR(1), 0.5": (partial(_series, 0.5, 0), 0.7),
    "AR(1), 0.9": (partial(_series, 0.9, 0), 2),
    "AR(1), 0.98": (partial(_series, 0.98, 0), 4),
    "AR(1), 0.95, half noise": (partial(_series, 0.95, 0.5), 2),
    "random walk, steps 0.1 of the noise": (partial(_walk, 0.1), 4),
    "random walk, steps 0.03 of the noise": (partial(_walk, 0.03), 2),
}


def alarms(make: Callable[..., Tables], move: float, n_repeats: int) -> str:
    """Return the shares of repeats with a p-value under 5%, and with a refusal."""
    found = refused = 0
    for repeat in range(n_repeats):
        old, new, settings = make(np.random.default_rng([SEED, repeat]))
        new[:, 0] += move
        try:
            result = cvlab.shift_test(old, new, random_state=repeat, **settings)
            found += result.p_value < LEVEL
        except ValueError:
            refused += 1
    return f"{found / n_repeats:.1%} ({refused / n_repeats:.0%} refused)"


if __name__ == "__main__":
    repeats = int(sys.argv[1]) if sys.argv[1:] else 200
    print("| Rows | False alarms | Shift | Found |\n|---|---|---|---|")
    for name, (tables, shift) in CASES.items():
        false, true = alarms(tables, 0, repeats), alarms(tables, shift, repeats // 2)
        print(f"| {name} | {false} | {shift} | {true} |", flush=True)
