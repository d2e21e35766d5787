import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from scipy import stats
from sklearn.cluster import KMeans
from sklearn.ensemble import VotingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss, make_scorer, mean_squared_error, roc_auc_score
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    ShuffleSplit,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import cvlab
from cvlab import Metric, evaluate

CV = KFold(3)
JOBS = {
    "evaluate": lambda m, X, y: evaluate(m, X, y, CV),
    "compare": lambda m, X, y: cvlab.compare(m, X, y, {"k": CV}),
    "compare_models": lambda m, X, y: cvlab.compare_models(Ridge(), m, X, y, CV),
    "bootstrap": lambda m, X, y: cvlab.bootstrap_error(m, X, y),
    "nested": lambda m, X, y: cvlab.nested_interval(m, X, y),
    "study": lambda m, X, y: cvlab.study(cvlab.independent_world(), m, {"k": CV}),
}


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize(
    "wrap",
    [
        lambda frozen: frozen,
        lambda frozen: make_pipeline(StandardScaler(), frozen),
        lambda frozen: VotingRegressor([("old", frozen), ("new", Ridge())]),
        lambda frozen: GridSearchCV(Pipeline([("m", Ridge())]), {"m": [frozen]}),
    ],
)
def test_a_frozen_model_is_not_scored(regression, wrap, job):
    model = wrap(FrozenEstimator(Ridge().fit(*regression)))
    with pytest.raises(ValueError, match="not refitted"):
        JOBS[job](model, *regression)


def test_a_frozen_first_step_is_used_as_it_is(regression):
    X, y = regression
    model = make_pipeline(FrozenEstimator(KMeans(3, random_state=888).fit(-X)), Ridge())
    found = evaluate(model, X, y, CV, metric="r2", weights=np.ones(60)).scores
    assert found == pytest.approx(cross_val_score(model, X, y, cv=CV))
    assert len(cvlab.prediction_intervals(model, X, y, X[:2], CV)) == 2


@pytest.mark.parametrize(
    "metric",
    [
        lambda y, p: np.linalg.norm(y - p),
        lambda y, p: (abs(y - p) > 2).sum(),
        lambda y, p: stats.sem(y - p),
        make_scorer(lambda y, p: abs(y - p).sum(), greater_is_better=False),
    ],
)
def test_totals_of_unlike_numbers_of_rows_are_not_compared(regression, metric):
    with pytest.raises(ValueError, match="grows with the number of rows"):
        cvlab.compare(Ridge(), *regression, {"k": CV}, metric=metric)
    with pytest.raises(ValueError, match="grows with the number of rows"):
        cvlab.study(cvlab.independent_world(), Ridge(), {"k": CV}, metric=metric)


@pytest.mark.parametrize("needs", ["predictions", "probabilities", "scores"])
def test_a_total_cost_of_text_classes_is_told_from_its_mean(classification, needs):
    X, y = classification

    def compare(reduce):
        def cost(y, p):
            return reduce(
                (y == "yes") & (p == "no" if p.dtype.kind != "f" else p < 0.2)
            )

        job = LogisticRegression(), X, np.array(["no", "yes"])[y], {"k": CV}
        return cvlab.compare(*job, metric=Metric(cost, needs=needs))

    assert compare(np.mean).loc["k", "cv_mean"] < 1
    with pytest.raises(ValueError, match="grows with the number of rows"):
        compare(np.sum)


def test_a_total_picks_the_model_that_its_mean_does():
    def picked(reduce):
        metric = Metric(lambda y, p: reduce(abs(y - p)), greater_is_better=False)
        job = cvlab.independent_world(), {"a": Ridge(), "b": Ridge(30)}, {"k": CV}
        options = {"n_repeats": 3, "metric": metric, "random_state": 888}
        return cvlab.selection_study(*job, **options).summary[["best_share", "regret"]]

    pd.testing.assert_frame_equal(picked(np.sum), picked(np.mean))


@pytest.mark.parametrize("correlation", [stats.pearsonr, stats.kendalltau])
def test_a_correlation_in_a_scorer_is_not_pooled(regression, correlation):
    scorer = make_scorer(lambda y, p: correlation(y, p).statistic)
    assert "pooled" not in repr(evaluate(Ridge(), *regression, CV, metric=scorer))


def test_scores_are_probabilities_if_a_search_may_pick_a_model_without_margins(
    classification,
):
    def doubt(y, score, pos_label=0):
        return score[y == pos_label].mean()

    model = Pipeline([("m", LogisticRegression())])
    job = GridSearchCV(model, {"m": [GaussianNB()]}, cv=2), *classification, CV
    metrics = {n: Metric(doubt, needs=n) for n in ("scores", "probabilities")}
    found = evaluate(*job, metric=metrics).mean
    assert found["scores"] == found["probabilities"]


@pytest.mark.parametrize("size", [2, 3])
def test_a_test_set_may_come_as_a_list(regression, size):
    X, y = regression
    job, test = (Ridge(), X[:40], y[:40], CV), (X[40:], y[40:], abs(y[40:]))[:size]
    expected = evaluate(*job, test=test).test_score
    assert evaluate(*job, test=list(test)).test_score == expected
    assert len(evaluate(*job, test=X[:size].tolist()).test_predictions) == size


def test_two_columns_as_groups_get_a_remedy_that_works(regression):
    X, y = regression
    X = pd.DataFrame({"x": X[:, 0], "a": np.arange(60) % 2, "b": np.arange(60) % 3})
    with pytest.raises(ValueError, match=r"X.groupby\(\['a', 'b'\]\).ngroup"):
        evaluate(Ridge(), X, y, GroupKFold(6), groups=["a", "b"])
    pairs = X.groupby(["a", "b"]).ngroup()
    assert len(evaluate(Ridge(), X, y, GroupKFold(6), groups=pairs).scores) == 6


@pytest.mark.parametrize("form", [list, np.array, pd.Series])
def test_labels_of_a_sorted_frame_are_not_taken_for_positions(regression, form):
    X, y = regression
    table = pd.DataFrame(X).assign(y=y).sort_values("y")
    sides = table.index[table["y"] < 1], table.index[table["y"] >= 1]
    job = Ridge(), table.drop(columns="y"), table["y"]
    with pytest.raises(ValueError, match="get_indexer"):
        evaluate(*job, [tuple(map(form, sides))])
    found = evaluate(*job, [tuple(map(table.index.get_indexer, sides))]).mean
    assert found == pytest.approx(evaluate(Ridge(), X, y, [(y < 1, y >= 1)]).mean)


@pytest.mark.parametrize("cv", [CV, ShuffleSplit(3, random_state=888)])
def test_positions_in_a_shuffled_frame_are_taken(regression, cv):
    X = pd.DataFrame(regression[0]).sample(frac=1, random_state=888)
    job = Ridge(), X, regression[1]
    assert evaluate(*job, list(cv.split(X))).mean == evaluate(*job, cv).mean


@pytest.mark.parametrize(
    "metric",
    [
        make_scorer(roc_auc_score),
        make_scorer(log_loss, greater_is_better=False),
        lambda y, p: -np.log(np.where(y, p, 1 - p) + 1e-9).mean(),
    ],
)
def test_a_metric_of_probabilities_gets_no_labels(classification, metric):
    with pytest.raises(ValueError, match="predicted labels"):
        evaluate(LogisticRegression(), *classification, CV, metric=metric)


@pytest.mark.parametrize("said", [True, False])
def test_a_loss_in_a_scorer_is_a_loss_whatever_it_was_told(said):
    job = cvlab.independent_world(), {"a": Ridge(), "b": Ridge(30)}, {"k": CV}
    found, expected = (
        cvlab.selection_study(*job, n_repeats=3, metric=m, random_state=888).summary
        for m in (make_scorer(mean_squared_error, greater_is_better=said), "mse")
    )
    pd.testing.assert_frame_equal(found, expected)


def test_narrow_integers_do_not_wrap_round_in_a_metric(classification):
    X, y = classification
    job = GaussianNB(), X, y.astype("uint8"), CV
    found = evaluate(*job, metric=lambda y, p: abs(y - p).mean()).mean
    assert found == pytest.approx(evaluate(*job).mean)


def test_masked_cells_are_missing(regression):
    X, y = regression
    with pytest.raises(ValueError, match="y is missing"):
        evaluate(Ridge(), X, np.ma.masked_greater(y, 2), CV)
    with pytest.raises(ValueError, match="NaN"):
        evaluate(Ridge(), np.ma.masked_greater(X, 2), y, CV)
    unmasked = evaluate(Ridge(), np.ma.array(X), np.ma.array(y), CV)
    assert unmasked.mean == evaluate(Ridge(), X, y, CV).mean


@pytest.mark.filterwarnings("ignore:.*eval_set")
def test_fit_parameters_do_not_bring_in_the_held_out_rows(regression):
    X, y = regression
    model = LGBMRegressor(n_estimators=2, verbose=-1)
    for params, message in [
        ({"eval_set": [(X[40:], y[40:])]}, "holds rows of X"),
        ({"init_model": model.fit(X, y)}, "not refitted"),
        ({"sample_weight": abs(y[:40])}, "40 entries"),
    ]:
        with pytest.raises(ValueError, match=message):
            evaluate(model, X, y, CV, params=params)
    assert evaluate(model, X, y, CV, params={"eval_set": [(-X, -y)]}).mean > 0
