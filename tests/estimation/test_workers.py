"""Results depend on neither the number of workers nor their kind."""

import os

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, ShuffleSplit
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

import cvlab

FOREST = ExtraTreesRegressor(2, random_state=888)


def compare_and_study(X, y, n_jobs):
    schemes = {"k": KFold(4), "s": ShuffleSplit(5, random_state=888)}
    tables = [
        cvlab.compare(model, X, y, schemes, test=(X + 1, y), n_jobs=n_jobs)
        for model in (FOREST, Ridge(), KNeighborsRegressor())
    ]
    schemes = {
        "unseeded": KFold(3, shuffle=True),
        "generator": ShuffleSplit(2, random_state=np.random.RandomState(888)),
        "function": lambda sample: sample.y.std(),
    }
    model = DecisionTreeRegressor(max_features=1)
    result = cvlab.study(
        cvlab.drift_world(40),
        model,
        schemes,
        n_repeats=6,
        random_state=888,
        n_jobs=n_jobs,
    )
    return np.hstack([np.ravel(t) for t in (*tables, result.estimates, result.truth)])


def the_rest(X, y, n_jobs):
    unseeded, options = ExtraTreesRegressor(2), {"random_state": 888, "n_jobs": n_jobs}
    return [
        *cvlab.evaluate(FOREST, X, y, KFold(5), n_jobs=n_jobs).predictions[
            "prediction"
        ],
        cvlab.compare_models(FOREST, Ridge(), X, y, KFold(5), n_jobs=n_jobs).t,
        cvlab.bootstrap_error(unseeded, X, y, n_resamples=6, **options).point632_plus,
        *cvlab.nested_interval(
            unseeded, X, y, n_splits=3, n_repeats=3, **options
        ).interval,
    ]


def processes_used(n_jobs):
    schemes = {"process": lambda sample: os.getpid()}
    result = cvlab.study(
        cvlab.drift_world(), Ridge(), schemes, n_repeats=4, n_jobs=n_jobs
    )
    return set(result.estimates["process"])


@pytest.mark.parametrize("run", [compare_and_study, the_rest])
def test_two_processes_give_the_results_of_one(regression, run):
    assert_array_equal(run(*regression, 2), run(*regression, None))


def test_n_jobs_comes_from_the_call_or_from_joblib():
    assert processes_used(None) == {os.getpid()}
    assert os.getpid() not in processes_used(2)
    with joblib.parallel_config(n_jobs=2):
        assert os.getpid() not in processes_used(None)


def test_a_worker_names_the_split_that_failed(regression):
    splits = [(range(9), [9]), (range(2), [9])]
    with pytest.raises(ValueError, match="failed on split 1"):
        cvlab.evaluate(KNeighborsRegressor(), *regression, splits, n_jobs=2)


def test_a_dask_cluster_gives_identical_results(regression, on_dask):
    with on_dask() as client:
        found = compare_and_study(*regression, None)
        assert processes_used(None) == set(client.run(os.getpid).values())
    assert_array_equal(found, compare_and_study(*regression, 1))


def test_a_backend_that_cannot_stream_results_works(regression):
    job = DecisionTreeRegressor(random_state=888), *regression, KFold(20)
    with joblib.parallel_config(backend="multiprocessing"):
        found = cvlab.evaluate(*job, n_jobs=2).scores
    assert found.tolist() == cvlab.evaluate(*job).scores.tolist()
