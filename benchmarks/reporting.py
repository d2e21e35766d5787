"""The speed of report beside skore's, in processor time on one thread."""

import os
import pickle
import subprocess
import tempfile
import time
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_predict

from cvlab.reports.build import report

from .data import SEED, regression
from .leak_exam.peers import SETTINGS, python_with
from .measure import Row, duration, faster, under

SKORE, ROUNDS = "0.28.0", 3


def reporting() -> Iterator[Row]:
    """Time a report of the same model, folds and metrics, and a large default one."""
    boosted = HistGradientBoostingRegressor(early_stopping=False, random_state=SEED)
    for name, model, n_rows in [
        ("ridge", Ridge(), 10_000),
        ("ridge", Ridge(), 100_000),
        ("logistic regression", LogisticRegression(), 10_000),
        ("boosted trees", boosted, 10_000),
    ]:
        X, y = regression(n_rows, 20)
        X, folds = pd.DataFrame(X).add_prefix("x"), KFold
        if is_classifier(model):
            y, folds = (y > np.median(y)).astype(int), StratifiedKFold
        cv, table = folds(5, shuffle=True, random_state=0), X.assign(y=y)
        theirs = _skore(model, X, y, cv)
        # skore has no such search, so the second row does more work than it does.
        for words, leaks in ("no leak search", False), ("with the leak search", True):
            asked = {"meets": "new rows", "model": model, "leaks": leaks}
            ours, splits = min(
                (_timed(table, **asked) for _ in range(ROUNDS)), key=lambda run: run[0]
            )
            for split, same in zip(splits, cv.split(X, y), strict=True):
                assert np.array_equal(split[1], same[1])
            work = f"`report`, {name}, {n_rows:,} × 20, {words}"
            yield faster(work, f"skore {SKORE}", ours, theirs, goal=2)
        if model is boosted:  # Both sides must make these fits, which take most of it.
            floor = _floor(model, X, y, cv)
            work = (
                f"The row above, less the {duration(floor)} that the five fits and "
                "their predictions take alone"
            )
            yield faster(work, f"skore {SKORE}", ours - floor, theirs - floor, goal=2)
    X, y = regression(200_000, 20)
    day, shop = np.divmod(np.arange(len(y)), 400)
    table = pd.DataFrame(X).assign(day=day, shop=shop, y=y)
    taken, _ = _timed(table, meets="later times", time="day", group="shop")
    yield under("`report`, default model, forecast of 200,000 × 20", taken, 120, "s")


def _timed(table: pd.DataFrame, **asked: Any) -> tuple[float, Any]:
    start = time.process_time()
    splits = report(table, "y", **asked).splits
    return time.process_time() - start, splits


def _floor(model: Any, X: Any, y: Any, cv: Any) -> float:
    """Return the best time to fit each split, and predict each held-out row once."""
    taken = []
    for _ in range(ROUNDS):
        start = time.process_time()
        cross_val_predict(model, X, y, cv=cv)
        taken.append(time.process_time() - start)
    return min(taken)


def _skore(*job: Any) -> float:
    """Return skore's best time, with our versions of the libraries that both use."""
    shared = "scikit-learn", "pandas", "numpy", "matplotlib", "pyarrow"
    wanted = [f"skore=={SKORE}", *(f"{name}=={version(name)}" for name in shared)]
    python = python_with("skore", wanted)
    worker = Path(__file__).with_name("skore_worker.py")
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "job.pickle")
        source.write_bytes(pickle.dumps(job))
        command = [python, "-I", worker, source, str(ROUNDS)]
        output = subprocess.check_output(command, env=os.environ | SETTINGS, text=True)
    return float(output.split()[-1])
