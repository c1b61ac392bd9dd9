"""The recommended method: the borrowing model as an estimator."""

from copy import copy
from dataclasses import replace
from typing import Any, Self

from tfs_core.arrays import Floats
from tfs_core.borrowing.accounts import Accounts
from tfs_core.borrowing.doubt import held_out_scores, rule_scores
from tfs_core.borrowing.mends import Account, mended, recoded
from tfs_core.borrowing.model import Borrowing, BorrowingModel, borrow, label_notes
from tfs_core.borrowing.naming import name_mends
from tfs_core.methods.base import TransferMethod
from tfs_core.problem.problem import Problem
from tfs_core.progress import ProgressCallback
from tfs_core.running.threads import one_thread

_UNTESTED = "With no target labels, this is the source's model, untested on the target."


class Auto(TransferMethod):
    """Borrows from each source as far as the target's labels bear it out.

    It is its own learner, so `classifier` has no effect, and its probabilities need no calibration.
    `details_["stances"]` holds the probability of each view of the source, and
    `details_["conflicts"]` the parts of it that were found to mislead, and mended.
    """

    model_: BorrowingModel
    _accounts: Accounts | None = None
    _mends: Account = ()

    is_calibrated = True
    needs_target_labels = False

    def fit_problem(self, problem: Problem, progress: ProgressCallback | None = None) -> Self:
        self.fit_posterior(problem)
        return self

    def fit_posterior(self, problem: Problem) -> Borrowing:
        """Fit, and return the posterior behind `model_`, which is too large to keep."""
        self.check_options()
        self.require_labels(problem)
        return self._fit(problem, Accounts(problem, self.seed) if len(problem.source) else None)

    def refitted(self, part: Problem, progress: ProgressCallback | None = None) -> Self:
        """What the source teaches holds as long as its own rows stay: it sees no target label."""
        if self._accounts is None or not self._accounts.suits(part):
            return super().refitted(part, progress)
        refit = copy(self)
        refit._fit(part, self._accounts)
        return refit

    def mended(self, problem: Problem) -> Problem:
        """The problem that it was fitted to, with the conflicts of its source mended."""
        return mended(problem, self._mends)

    def recoded(self, problem: Problem) -> Problem:
        """The same with every row, and only the columns mended: the values that it has seen."""
        return recoded(problem, self._mends)

    def held_out_source(self, part: Problem) -> Floats:
        """Predictions for some `mended` source rows, as if their own labels had not been seen."""
        assert self._accounts is not None
        fits, X = self._accounts.fits(self._mends), part.source.X
        return self.model_.predict_proba(X, held_out_scores(fits, part) - rule_scores(fits, X))

    def _fit(self, problem: Problem, accounts: Accounts | None) -> Borrowing:
        notes, learned, self._mends = [], problem, ()
        with one_thread():
            if accounts is None:
                fitted = borrow(problem, None, self.seed)
            else:
                weighed = accounts.weigh(problem)
                self._mends = weighed.found
                if len(problem.target):
                    fitted, notes = weighed.borrowing, accounts.notes
                else:
                    source = mended(problem, weighed.found).source
                    learned = replace(problem.without_source(), target=source)
                    fitted, notes = borrow(learned, None, self.seed), [_UNTESTED]
            self.model_ = fitted.model
        conflicts = name_mends(self._mends, problem)
        self.details_ = {
            "source_rows": len(problem.source),
            "stances": fitted.stances,
            "conflicts": [each.rule for each in conflicts],
        }
        mends = [
            f"A conflict of the source was mended: {each.rule} ({each.action})."
            for each in conflicts
        ]
        self.notes_ = mends + notes + label_notes(learned)
        self.outcome_, self.n_features_in_ = problem.outcome, len(problem.features)
        self._accounts, self.finished_ = accounts, True
        return fitted

    def __getstate__(self) -> dict[str, Any]:
        """Without the source's rows, which only make a refit quicker."""
        return super().__getstate__() | {"_accounts": None}

    def predict_encoded(self, X: Floats) -> Floats:
        return self.model_.predict_proba(X)

    @property
    def learner_name(self) -> str:
        return "a model of its own"
