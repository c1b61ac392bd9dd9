"""Arrays for the algorithms: the problem, its outcome, preparation, folds and copies."""

from typing import TYPE_CHECKING

from tfs_core.faces import lazy_face

if TYPE_CHECKING:
    from tfs_core.problem.class_scores import auc
    from tfs_core.problem.encoding import category_name
    from tfs_core.problem.outcome import Outcome, rounded
    from tfs_core.problem.preparation import prepare
    from tfs_core.problem.problem import Problem, Rows
else:
    __getattr__ = lazy_face(__name__)
