from .predicting import PAGE_COVERAGE as PAGE_COVERAGE
from .predicting import methods_for as methods_for
from .predicting import predict as predict
from .results import NumberPrediction as NumberPrediction
from .results import Predicted as Predicted
from .results import Prediction as Prediction
