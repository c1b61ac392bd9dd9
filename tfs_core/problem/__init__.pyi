from .class_scores import auc as auc
from .encoding import category_name as category_name
from .outcome import Outcome as Outcome
from .outcome import rounded as rounded
from .preparation import prepare as prepare
from .problem import Problem as Problem
from .problem import Rows as Rows
