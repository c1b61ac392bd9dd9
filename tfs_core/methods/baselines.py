"""The methods that select nothing."""

from tfs_core.learners.protocol import Learner
from tfs_core.methods.base import Fit, TransferMethod, fit_pooled
from tfs_core.problem.problem import Prepared
from tfs_core.progress import ProgressCallback


class TargetOnly(TransferMethod):
    """The classifier on the target's rows. It never reads the source."""

    uses_source = False


class SourceOnly(TransferMethod):
    """The classifier on the source's rows. The target sets only the scales and the classes."""

    needs_target_labels = False

    def _transfer(
        self, prepared: Prepared, learner: Learner, progress: ProgressCallback | None
    ) -> Fit:
        source = prepared.source
        return Fit(learner.fit(source.X, source.y, prepared.schema), {"source_rows": len(source)})


class Pooled(TransferMethod):
    """The classifier on all rows of both domains."""

    def _transfer(
        self, prepared: Prepared, learner: Learner, progress: ProgressCallback | None
    ) -> Fit:
        return Fit(fit_pooled(prepared, learner), {"source_rows": len(prepared.source)})
