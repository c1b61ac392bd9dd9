"""Predictions for new rows, with how far each can be trusted."""

from typing import TYPE_CHECKING

from tfs_core.faces import lazy_face

if TYPE_CHECKING:
    from tfs_core.prediction.predicting import PAGE_COVERAGE, methods_for, predict
    from tfs_core.prediction.results import NumberPrediction, Predicted, Prediction
else:
    __getattr__ = lazy_face(__name__)
