"""Data as people have it: every function gives the clean result, or names the cause."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneGroupOut,
    LeavePGroupsOut,
    cross_val_score,
)
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import cvlab
from cvlab import Sample, World, compare, evaluate

CV = KFold(3)
SEED = {"random_state": 888}


def one_study(model, X, y, cv=CV, groups=None):
    world = World("fixed", lambda rng: Sample(X, y, X, y, groups=groups))
    result = cvlab.study(world, model, {"cv": cv}, n_repeats=2, **SEED)
    return result.estimates.iloc[0, 0], result.truth[0]


def one_evaluation(model, X, y, cv=CV, groups=None):
    result = evaluate(model, X, y, cv, groups=groups, test=(X, y))
    return result.mean, result.test_score


def one_comparison(model, X, y, cv=CV, groups=None):
    return compare(model, X, y, {"cv": cv if groups is None else (cv, groups)}).iloc[
        0, 1
    ]


def one_t_test(model, X, y, cv=CV, groups=None):
    rival = (
        KNeighborsClassifier(2) if hasattr(model, "predict_proba") else DummyRegressor()
    )
    return cvlab.compare_models(model, rival, X, y, cv, groups=groups).difference


def one_bootstrap(model, X, y):
    return cvlab.bootstrap_error(model, X, y, n_resamples=3, **SEED).point632_plus


def one_interval(model, X, y):
    return cvlab.nested_interval(model, X, y, n_splits=3, n_repeats=1, **SEED).interval


WITH_CV = [one_evaluation, one_comparison, one_t_test, one_study]
every_function = pytest.mark.parametrize("run", [*WITH_CV, one_bootstrap, one_interval])
every_function_with_cv = pytest.mark.parametrize("run", WITH_CV)


def frame(X, **options):
    return pd.DataFrame(X, columns=list("abcd"), **options)


SHUFFLED, REPEATED = np.arange(60) * 7 % 60, np.arange(60) // 2
FORMS = {
    "lists": lambda X, y: (X.tolist(), y.tolist()),
    "polars": lambda X, y: (pl.DataFrame(X, schema=list("abcd")), pl.Series(y)),
    "nullable": lambda X, y: (frame(X, dtype="Float64"), pd.Series(y).convert_dtypes()),
    "arrow": lambda X, y: (
        frame(X, dtype="float64[pyarrow]"),
        pd.Series(y).convert_dtypes(dtype_backend="pyarrow"),
    ),
    "categorical": lambda X, y: (frame(X, dtype="category"), pd.Categorical(y)),
    "objects": lambda X, y: (X.astype(object), y.astype(object)),
    "one-column target": lambda X, y: (X, y[:, None]),
    "one-column frame": lambda X, y: (frame(X), pd.DataFrame({"y": y})),
    "one-column polars": lambda X, y: (X, pl.DataFrame({"y": y})),
    "shuffled index": lambda X, y: (frame(X, index=SHUFFLED), pd.Series(y, SHUFFLED)),
    "repeated index": lambda X, y: (frame(X, index=REPEATED), pd.Series(y, REPEATED)),
    "unrelated indexes": lambda X, y: (frame(X, index=SHUFFLED + 50), pd.Series(y)),
}


@every_function
@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_each_form_gives_the_clean_result(regression, run, form):
    X, y = regression
    for model, target in [
        (Ridge(), y),
        (DecisionTreeRegressor(max_depth=2, **SEED), y),
        (KNeighborsClassifier(3), np.where(y > 0, "up", "down")),
    ]:
        assert_allclose(run(model, *form(X, target)), run(model, X, target))


@every_function
@pytest.mark.parametrize(
    "kind", [sparse.csr_matrix, sparse.coo_array, sparse.csc_array]
)
def test_sparse_matrices(regression, run, kind):
    X, y = regression
    model = KNeighborsRegressor()
    assert_allclose(run(model, kind(X), y), run(model, X, y))


@every_function
def test_text_labels_score_as_numbers_do(classification, run):
    X, y = classification
    model, labels = LogisticRegression(), pd.Series(y).map({0: "no", 1: "yes"})
    assert_allclose(run(model, X, labels), run(model, X, y))


@pytest.mark.parametrize("library", [pd, pl])
def test_a_pipeline_gets_its_named_text_column(regression, library):
    X, y = regression
    table = library.DataFrame({"size": X[:, 0], "colour": ["red", "blue", "grey"] * 20})
    pick = FunctionTransformer(lambda rows: rows["colour"].to_numpy()[:, None])
    model = make_pipeline(pick, OneHotEncoder(), Ridge())
    assert_allclose(
        evaluate(model, table, y, CV, metric="r2").scores,
        cross_val_score(model, table, y, cv=CV),
    )


def spoilt(values, bad, dtype=float):
    values = np.array(values, dtype=dtype)
    values[7] = bad
    return values


FAULTS = {
    "X missing": (lambda X, y: (spoilt(X, np.nan), y), "X contains NaN"),
    "X null": (
        lambda X, y: (frame(spoilt(X, np.nan)).convert_dtypes(), y),
        "X contains NaN",
    ),
    "X infinite": (lambda X, y: (spoilt(X, np.inf), y), "X contains infinity"),
    "X text": (lambda X, y: (frame(X).assign(b="red"), y), "to float: 'red'"),
    "X flat": (lambda X, y: (X[:, 0], y), "Expected 2D array"),
    "X empty": (lambda X, y: (X[:0], y[:0]), "X has no rows"),
    "y missing": (lambda X, y: (X, spoilt(y, np.nan)), "y is missing in row 7"),
    "y none": (lambda X, y: (X, spoilt(y, None, object)), "y is missing in row 7"),
    "y infinite": (lambda X, y: (X, spoilt(y, np.inf)), "y is infinite in row 7"),
    "y text": (lambda X, y: (X, ["red"] * 60), "such as 'red', which are no numbers"),
    "y short": (lambda X, y: (X, y[1:]), "y has 59 entries but X has 60 rows"),
    "y wide": (lambda X, y: (X, X), "y must be one column"),
    "y reordered": (
        lambda X, y: (frame(X), pd.Series(y)[SHUFFLED]),
        "y has the index of X in another order",
    ),
}


@every_function
@pytest.mark.parametrize(("spoil", "cause"), FAULTS.values(), ids=FAULTS)
def test_bad_data_is_named(regression, run, spoil, cause):
    for model in Ridge(), KNeighborsRegressor():
        with pytest.raises(ValueError, match=cause):
            run(model, *spoil(*regression))


@every_function
@pytest.mark.parametrize(
    ("y", "cause"),
    [
        (["a"] * 60, "one class, 'a'"),
        ([1, "a"] * 30, "mixes labels of type int and str"),
    ],
    ids=["one", "mixed"],
)
def test_bad_classes_are_named(regression, run, y, cause):
    with pytest.raises(ValueError, match=cause):
        run(DecisionTreeClassifier(), regression[0], y)


@every_function_with_cv
@pytest.mark.parametrize(
    ("cv", "groups", "cause"),
    [
        (KFold(61), None, "n_splits=61 greater than the number of samples"),
        (GroupKFold(3), None, "'groups' parameter should not be None"),
        (GroupKFold(3), [1] * 60, "number of groups: 1"),
        (LeaveOneGroupOut(), [1] * 60, "fewer than 2 unique groups"),
        (GroupKFold(3), [1, 2, 3] * 19, "groups has 57 entries"),
        (GroupKFold(3), [1, 2, 3, None] * 15, "groups is missing in rows 3, 7"),
        (GroupKFold(3), pd.Series(REPEATED)[SHUFFLED], "groups has the index of X"),
        (LeavePGroupsOut(10), range(60), "75,394,027,566 splits.*GroupShuffleSplit"),
        ([([0, 1], [60])], None, "positions 0 to 59"),
        ([], None, "no splits"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_splits_are_named(regression, run, cv, groups, cause):
    with pytest.raises(ValueError, match=cause):
        run(Ridge(), frame(regression[0]), regression[1], cv, groups)


@every_function_with_cv
@pytest.mark.parametrize("cv", [5, KFold])
def test_a_number_or_a_class_is_no_splitter(regression, run, cv):
    with pytest.raises(TypeError, match="must be a splitter"):
        run(Ridge(), *regression, cv)


@pytest.mark.parametrize("run", [one_evaluation, one_comparison, one_t_test])
def test_a_one_shot_iterator_works_once(regression, run):
    splits = CV.split(regression[0])
    assert run(Ridge(), *regression, splits) == run(Ridge(), *regression)
    with pytest.raises(ValueError, match="only once"):
        run(Ridge(), *regression, splits)


def test_a_study_refuses_a_one_shot_iterator(regression):
    with pytest.raises(ValueError, match="'cv' can be read only once"):
        one_study(Ridge(), *regression, CV.split(regression[0]))


@every_function_with_cv
def test_the_split_that_fails_is_named(regression, run):
    y = np.arange(60) // 5 == 5
    with pytest.raises(ValueError, match=r"split 1 \(40 training rows.*2 classes"):
        run(LogisticRegression(), regression[0], y)


class Unsure(DummyRegressor):
    def predict(self, X):
        return np.where(np.asarray(X)[:, 0] == 99, np.nan, 0)


@every_function
def test_a_missing_prediction_is_not_scored(regression, run):
    with pytest.raises(ValueError, match="failed.*predicted a missing"):
        run(Unsure(), spoilt(regression[0], 99), regression[1])


@pytest.mark.parametrize("model", [Ridge(), KNeighborsRegressor()], ids=str)
@pytest.mark.parametrize(
    ("make_test", "cause"),
    [
        (lambda X, y: (X, y, y, y), "test must be X_test"),
        (lambda X, y: (X, y[1:]), "y_test has 59 entries"),
        (lambda X, y: (X.drop(columns="a"), y), r"lacks the columns \['a'\]"),
        (lambda X, y: (X.mask(X > 2), y), "test set.*NaN"),
    ],
)
def test_a_bad_test_set_is_named(regression, model, make_test, cause):
    X, y = frame(regression[0]), regression[1]
    with pytest.raises(ValueError, match=cause):
        evaluate(model, X, y, CV, test=make_test(X, y))


def test_test_labels_written_another_way_are_not_all_errors(classification):
    X, y = classification
    with pytest.raises(ValueError, match="none is a class of y"):
        evaluate(LogisticRegression(), X, y, CV, test=(X, y.astype(str)))


@pytest.mark.parametrize(
    ("model", "metric", "cause"),
    [
        (Ridge, None, "must be an estimator"),
        (Ridge(), "poisson", "Did you mean 'neg_mean_poisson_deviance'"),
        (Ridge(), ["mae", "mae"], "different names"),
        (Ridge(), "auc", "needs a classifier"),
        (Ridge(), lambda model, X, y: 0, "write it as a Metric"),
        (LogisticRegression(), "r2", "no numbers"),
    ],
)
def test_a_bad_model_or_metric_is_named(regression, model, metric, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        evaluate(model, regression[0], ["a", "b"] * 30, CV, metric=metric)
