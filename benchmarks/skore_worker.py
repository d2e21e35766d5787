"""Time skore's cross-validation report. This runs in skore's own environment."""

import io
import pickle
import sys
import time
from contextlib import redirect_stdout
from pathlib import Path

import matplotlib.pyplot as plt
import skore
from sklearn.base import is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor

POINTS = 600  # As in our plot.


def make_report(model, X, y, cv):
    """Make skore's page, with the metrics and the plot of predictions that ours has.

    Ours gives each metric for the baseline too. skore has no diagram of the splits,
    and draws calibration for one split at a time, so it is asked only for the first.
    """
    report = skore.CrossValidationReport(model, X, y, splitter=cv)
    if is_classifier(model):
        metrics = ["accuracy", "roc_auc", "log_loss", "brier_score"]
        report.metrics.confusion_matrix().frame()
        curve = report.reports_[0].inspection.calibration_curve()
        rule, figure = DummyClassifier(), curve.plot()
    else:
        metrics = ["rmse", "mae", "r2"]
        errors = report.metrics.prediction_error(subsample=POINTS)
        rule, figure = DummyRegressor(), errors.plot(kind="actual_vs_predicted")
    for each in report, skore.CrossValidationReport(rule, X, y, splitter=cv):
        each.metrics.summarize(metric=metrics).frame()
    figure.savefig(io.BytesIO(), format="svg")
    plt.close(figure)
    return report._repr_html_()


if __name__ == "__main__":
    plt.switch_backend("Agg")
    job, taken = pickle.loads(Path(sys.argv[1]).read_bytes()), []
    for _ in range(int(sys.argv[2])):
        start = time.process_time()
        with redirect_stdout(io.StringIO()):
            make_report(*job)
        taken.append(time.process_time() - start)
    print(min(taken))
