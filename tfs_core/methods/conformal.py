"""PASS and the conformal wrapper (Zhou et al.) as methods: select, then pool what was selected."""

from collections.abc import Sequence
from typing import Any

from tfs_core.conformal.cut import THRESHOLD, CutRule
from tfs_core.conformal.scoring import scoring_notes, without_offsets
from tfs_core.conformal.search import SearchOptions, search_features
from tfs_core.conformal.selection import select_rows
from tfs_core.learners.protocol import Learner
from tfs_core.learners.registry import DEFAULT_LEARNER
from tfs_core.methods.base import Fit, SubsetModel, TransferMethod, fit_pooled, fit_selection
from tfs_core.problem.problem import Prepared
from tfs_core.progress import ProgressCallback


class Pass(TransferMethod):
    """The target with the source rows that PASS keeps. The options are `select_source`'s."""

    def __init__(
        self,
        classifier: Any = DEFAULT_LEARNER,
        seed: int = 0,
        features: list[str] | None = None,
        threshold: float = THRESHOLD,
        ties: str = "mid",
        correction: bool = False,
        per_class: bool = True,
        cut_by: str = "mean_p",
        *,
        remove_offset: bool | None = None,
        outcome: str = "class",
    ) -> None:
        super().__init__(classifier, seed, outcome=outcome)
        self.features = features
        self.threshold = threshold
        self.ties = ties
        self.correction = correction
        self.per_class = per_class
        self.cut_by = cut_by
        self.remove_offset = remove_offset

    def check_options(self) -> None:
        super().check_options()
        self._rule()

    def _rule(self) -> CutRule:
        return CutRule(self.threshold, self.ties, self.correction, self.per_class, self.cut_by)

    def _transfer(
        self, prepared: Prepared, learner: Learner, progress: ProgressCallback | None
    ) -> Fit:
        features = prepared.feature_indices(self.features)
        chosen = prepared.with_features(features)
        chosen, _ = without_offsets(chosen, learner, self.seed, self.remove_offset)
        kept = select_rows(chosen, learner, self._rule(), self.seed)
        model = SubsetModel(fit_pooled(chosen.with_source(kept), learner), features)
        return Fit(model, {"source_rows": len(kept)}, scoring_notes(prepared))


class CFSWIT(TransferMethod):
    """The features and source rows that the wrapper finds. The options are `run_wrapper`'s."""

    def __init__(
        self,
        classifier: Any = DEFAULT_LEARNER,
        seed: int = 0,
        patience: int = 5,
        max_evaluations: int = 5000,
        direction: str = "backward",
        use_source: bool = True,
        score_on: str = "pooled",
        threshold: float = THRESHOLD,
        ties: str = "mid",
        correction: bool = False,
        per_class: bool = True,
        cut_by: str = "mean_p",
        *,
        remove_offset: bool | None = None,
        max_rows: int | None = None,
        keep: Sequence[str] | None = None,
        exact: bool = False,
        outcome: str = "class",
    ) -> None:
        super().__init__(classifier, seed, outcome=outcome)
        self.max_rows = max_rows
        self.keep = keep
        self.exact = exact
        self.patience = patience
        self.max_evaluations = max_evaluations
        self.direction = direction
        self.use_source = use_source
        self.score_on = score_on
        self.threshold = threshold
        self.ties = ties
        self.correction = correction
        self.per_class = per_class
        self.cut_by = cut_by
        self.remove_offset = remove_offset

    def check_options(self) -> None:
        super().check_options()
        self._options()

    def _options(self) -> SearchOptions:
        return SearchOptions.from_settings(self.get_params(deep=False))

    def _transfer(
        self, prepared: Prepared, learner: Learner, progress: ProgressCallback | None
    ) -> Fit:
        search = search_features(prepared, learner, self._options(), self.seed, progress)
        model = fit_selection(search.problem.with_source(search.kept), learner, search.features)
        details = {
            "source_rows": len(search.kept),
            "features": prepared.feature_names(search.features),
            "subsets": len(search.visits),
        }
        return Fit(model, details, search.notes, finished=search.ended_by != "stop")
