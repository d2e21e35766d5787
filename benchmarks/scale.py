"""Time and memory of the public functions, at a usual size and at ten times that."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold
from sklearn.tree import DecisionTreeRegressor

import cvlab

from .data import LAYOUTS, SEED, events, regression
from .measure import (
    Job,
    Row,
    best_times,
    duration,
    exhaust,
    peak_allocated,
    save_png,
    times,
)

Jobs = dict[str, Job]
FOLDS = KFold(5, shuffle=True, random_state=SEED)


def scale() -> Iterator[Row]:
    """Measure each family of jobs at two sizes."""
    with TemporaryDirectory() as folder:
        families: list[tuple[Callable[[int], Jobs], int, str]] = [
            *((partial(_in_time, layout), 100_000, "rows") for layout in LAYOUTS),
            (_other_splitters, 100_000, "rows"),
            (partial(_sharing, Path(folder)), 100_000, "rows"),
            (_estimation, 2000, "rows"),
            (_slower_checks, 2000, "rows"),
            (_explorer, 100, "rows"),
            (_worlds, 3000, "rows"),
            (_studies, 200, "repeats"),
            (_result_plots, 4, "schemes"),
            (partial(_tables, Path(folder)), 2000, "rows"),
        ]
        for make, size, unit in families:
            usual, tenfold = make(size), make(10 * size)
            for name in usual:
                yield _measure(name, f"{size:,} {unit}", usual[name], tenfold[name])


def _measure(name: str, size: str, *jobs: Job) -> Row:
    small, large = best_times(*jobs, budget=0.3)
    less, more = map(peak_allocated, jobs)
    return {
        "Work": name,
        "Usual size": size,
        "Time": duration(small),
        "At 10×": duration(large),
        "Growth": times(large / small),
        "Peak MB": f"{less:,.1f}",
        "Peak at 10×": f"{more:,.1f}",
    }


def _splitting(splitters: list[Any], suffix: str, *data: Any) -> Jobs:
    def job(cv: Any) -> None:
        exhaust(cv.split(*data))

    return {f"`{type(cv).__name__}`{suffix}": partial(job, cv) for cv in splitters}


def _in_time(layout: str, n_rows: int) -> Jobs:
    X, about = events(n_rows, layout)
    y, groups, time = about["class"], about["group"], about["time"]
    labels = {"times": time, "label_end": about["end"]}
    splitters = [
        cvlab.BlockingTimeSeriesSplit(times=time, gap=2),
        cvlab.WalkForwardSplit(**labels),
        cvlab.CombinatorialPurgedKFold(embargo=2, **labels),
        cv := cvlab.PurgedKFold(embargo=2, **labels),
    ]
    return _splitting(splitters, f", {layout}", X) | {
        f"`audit`, {layout}": lambda: cvlab.audit(cv, X, y, groups=groups),
        f"`plot_splits`, {layout}": lambda: save_png(cvlab.plot_splits(cv, X, y)),
    }


def _other_splitters(n_rows: int) -> Jobs:
    X, about = events(n_rows)
    splitters = [
        cvlab.BootstrapSplit(20, random_state=SEED),
        cvlab.BinnedStratifiedKFold(shuffle=True, random_state=SEED),
        cvlab.BalancedGroupKFold(random_state=SEED),
        cvlab.SpatialBlockKFold(
            coordinates=X[["a", "b"]], buffer=0.02, random_state=SEED
        ),
    ]
    return _splitting(splitters, "", X, X["c"], about["group"]) | {
        "`audit`, with coordinates": lambda: cvlab.audit(
            FOLDS, X, coordinates=["a", "b"]
        ),
        "`audit`, two tables": lambda: cvlab.audit(X[::2], X[1::2]),
    }


def _sharing(folder: Path, n_rows: int) -> Jobs:
    X, about = events(n_rows)
    path, groups = folder / f"splits-{n_rows}.csv", np.arange(n_rows) % 100
    cvlab.save_splits(path, FOLDS, X)
    forward = cvlab.GroupedWalkForwardSplit(times=about["time"])
    degrees = pd.DataFrame(
        np.random.default_rng(SEED).uniform(-80, 80, (n_rows, 2)),
        columns=["lon", "lat"],
    )
    globe = cvlab.SpatialBlockKFold(
        coordinates=degrees, buffer="50km", random_state=SEED
    )
    return (
        _splitting([forward], "", X, None, groups)
        | _splitting([globe], ", on the globe", X)
        | {
            "`save_splits`": lambda: cvlab.save_splits(path, FOLDS, X),
            "`load_splits`": lambda: cvlab.load_splits(path, X),
        }
    )


def _estimation(n_rows: int) -> Jobs:
    X, y = regression(n_rows)
    ridge, tree = Ridge(), DecisionTreeRegressor(max_depth=3, random_state=SEED)
    search = GridSearchCV(Ridge(), {"alpha": [1, 10]}, cv=GroupKFold(3))
    boosted, groups = (
        HistGradientBoostingRegressor(max_iter=20),
        np.arange(n_rows) // 20,
    )
    schemes = {
        "shuffled": FOLDS,
        "purged": cvlab.PurgedKFold(times="row order", horizon=5),
    }
    return {
        "`evaluate`, ridge": lambda: cvlab.evaluate(ridge, X, y, FOLDS),
        "`evaluate`, a tree": lambda: cvlab.evaluate(tree, X, y, FOLDS),
        "`evaluate`, a tree with weights": lambda: (
            cvlab.evaluate(
                tree, X, y, FOLDS, weights=abs(y), metric=["mae", "r2"]
            ).out_of_fold
        ),
        "`evaluate`, a grouped search": lambda: cvlab.evaluate(
            search, X, y, GroupKFold(3), groups=groups
        ).by(groups),
        "`evaluate`, early stopping": lambda: cvlab.evaluate(
            boosted, X, y, KFold(3), stopping=FOLDS
        ),
        "`compare`, ridge": lambda: cvlab.compare(ridge, X, y, schemes),
        "`compare_models`": lambda: cvlab.compare_models(ridge, tree, X, y, FOLDS),
        "`bootstrap_error`, ridge": lambda: cvlab.bootstrap_error(ridge, X, y),
        "`nested_interval`, ridge": lambda: cvlab.nested_interval(ridge, X, y),
    }


def _slower_checks(n_rows: int) -> Jobs:
    X, about = events(n_rows)
    shift = partial(cvlab.shift_test, X[::2], X[1::2], random_state=SEED)
    halves = {name: (about[name][::2], about[name][1::2]) for name in about}
    spatial = cvlab.SpatialBlockKFold(coordinates=X[["a", "b"]], random_state=SEED)
    return {
        "`shift_test`": shift,
        "`shift_test`, groups and times": partial(
            shift, groups=halves["group"], times=halves["time"]
        ),
        "`plot_distributions`": lambda: save_png(
            cvlab.plot_distributions(FOLDS, X, X["a"])
        ),
        "`plot_fold_map`": lambda: save_png(cvlab.plot_fold_map(spatial, X)),
    }


def _explorer(n_rows: int) -> Jobs:
    controls = {"n_splits": [3, 5], "horizon": [0, 5]}
    explore = partial(cvlab.explore_splits, cvlab.PurgedKFold, controls=controls)
    return {"`explore_splits`": partial(explore, np.arange(n_rows), times="row order")}


def _worlds(n_rows: int) -> Jobs:
    sizes = {"grouped_world": n_rows // 10, "panel_world": n_rows // 30}
    return {
        f"`{name}`, one sample": partial(
            getattr(cvlab, name)(sizes.get(name, n_rows)).sample, SEED
        )
        for name in dir(cvlab)
        if name.endswith("_world") and name != "demand_world"
    }


def _study(n_schemes: int, n_repeats: int) -> Any:
    schemes = {f"{k}-fold": KFold(k) for k in range(2, 2 + n_schemes)}
    world = cvlab.independent_world()
    return cvlab.study(world, Ridge(), schemes, n_repeats=n_repeats, random_state=SEED)


def _studies(n_repeats: int) -> Jobs:
    result = _study(1, n_repeats)
    return {
        "`study`, ridge": lambda: _study(1, n_repeats),
        "`plot_study`": lambda: save_png(cvlab.plot_study(result)),
    }


def _result_plots(n_schemes: int) -> Jobs:
    result = _study(n_schemes, 20)
    table = cvlab.compare(
        Ridge(), *regression(300), dict.fromkeys(result.estimates, FOLDS)
    )
    return {
        "`plot_comparison`": lambda: save_png(cvlab.plot_comparison(table)),
        "`comparison_table`": lambda: cvlab.comparison_table(table).to_html(),
        "`plot_atlas`": lambda: save_png(cvlab.plot_atlas({"a": result, "b": result})),
    }


def _tables(folder: Path, n_rows: int) -> Jobs:
    days = pd.date_range("1970-01-01", periods=n_rows)
    sales = np.random.default_rng(SEED).poisson(40, n_rows)
    demand = pd.DataFrame({"date": days, "demand": sales, "sell_price": 1.5})
    demand.to_csv(path := folder / f"{n_rows}.csv", index=False)
    data = cvlab.split_demand(demand)
    return {
        "`read_table`": lambda: cvlab.read_table(path),
        "`prepare_table`": lambda: cvlab.prepare_table(demand, "demand", time="date"),
        "`demand_features`": lambda: cvlab.demand_features(demand),
        "`split_demand`": lambda: cvlab.split_demand(demand),
        "`demand_schemes`": lambda: cvlab.demand_schemes(data.X),
        "`TargetStatistics`": lambda: cvlab.TargetStatistics().fit_transform(
            data.X, data.y
        ),
    }
