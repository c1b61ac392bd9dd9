"""The recommended method: the borrowing model as an estimator."""

from copy import copy
from dataclasses import replace
from typing import Self

from tfs_core.arrays import Floats
from tfs_core.borrowing.model import BorrowingModel, borrow, label_notes
from tfs_core.borrowing.source_models import fit_sources
from tfs_core.methods.base import TransferMethod
from tfs_core.problem.problem import Problem
from tfs_core.progress import ProgressCallback
from tfs_core.running.threads import one_thread


class Auto(TransferMethod):
    """Borrows from each source as far as the target's labels bear it out.

    It is its own learner, so `classifier` has no effect, and its probabilities need no calibration.
    `details_["stances"]` holds the probability of each view of the source.
    """

    model_: BorrowingModel

    is_calibrated = True
    needs_target_labels = False

    def fit_problem(self, problem: Problem, progress: ProgressCallback | None = None) -> Self:
        self.check_options()
        self.require_labels(problem)
        rows, notes = len(problem.source), []
        if not len(problem.target):
            problem = replace(problem.without_source(), target=problem.source)
            notes = ["With no target labels, this is the source's model, untested on the target."]
        with one_thread():
            fits = fit_sources(problem, self.seed) if len(problem.source) else None
            fitted = borrow(problem, fits.models if fits else None, self.seed)
            self.model_ = fitted.model
        self.details_ = {"source_rows": rows, "stances": fitted.stances}
        self.notes_ = notes + (fits.notes if fits else []) + label_notes(problem)
        self.outcome_, self.n_features_in_ = problem.outcome, len(problem.features)
        self.finished_ = True
        return self

    def refitted(self, part: Problem, progress: ProgressCallback | None = None) -> Self:
        """The sources' models see no target row, so they hold as long as their own rows stay."""
        if not len(part.target) or len(part.source) != self.details_["source_rows"]:
            return super().refitted(part, progress)
        twin = copy(self)
        with one_thread():
            fitted = borrow(part, self.model_.terms.sources, self.seed)
            twin.model_ = fitted.model
        twin.details_ = self.details_ | {"stances": fitted.stances}
        return twin

    def predict_encoded(self, X: Floats) -> Floats:
        return self.model_.predict_proba(X)

    @property
    def learner_name(self) -> str:
        return "a model of its own"
