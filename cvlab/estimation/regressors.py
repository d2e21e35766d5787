"""The check of a model whose misses on unseen rows are to be measured in numbers."""

from __future__ import annotations

from typing import Any

from cvlab.estimation.delivery import predicts_classes


def check_regressor(model: Any) -> None:
    """Refuse a classifier."""
    if isinstance(model, type) or not hasattr(model, "get_params"):
        return  # Task says what a model is.
    if predicts_classes(model):
        raise ValueError(
            f"{type(model).__name__} predicts classes, not numbers. Use a regressor, "
            "or evaluate(...).out_of_fold for probabilities."
        )
