"""The papers' selections as methods: select rows or features, then pool what was selected."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

from tfs_core.conformal.cut import THRESHOLD, CutRule
from tfs_core.conformal.scoring import scoring_notes, without_offsets
from tfs_core.conformal.search import SearchOptions, search_features
from tfs_core.conformal.selection import select_rows
from tfs_core.learners.protocol import Learner
from tfs_core.methods.base import Fit, SubsetModel, TransferMethod, fit_pooled, fit_selection
from tfs_core.problem.problem import Prepared, Problem
from tfs_core.progress import ProgressCallback
from tfs_core.swarm.options import SUITED, SwarmOptions
from tfs_core.swarm.search import search_swarm


@dataclass(eq=False, repr=False, kw_only=True)
class _WithCut(TransferMethod):
    threshold: float = THRESHOLD
    ties: str = "mid"
    correction: bool = False
    per_class: bool = True
    cut_by: str = "mean_p"
    remove_offset: bool | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class Pass(_WithCut):
    """The target with the source rows that PASS keeps. The options are `select_source`'s."""

    features: list[str] | None = None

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


@dataclass(eq=False, repr=False, kw_only=True)
class CFSWIT(_WithCut):
    """The features and source rows that the wrapper finds. The options are `run_wrapper`'s."""

    patience: int = 5
    max_evaluations: int = 5000
    direction: str = "backward"
    use_source: bool = True
    score_on: str = "pooled"
    max_rows: int | None = None
    keep: Sequence[str] | None = None
    exact: bool = False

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


@dataclass(eq=False, repr=False, kw_only=True)
class Swarm(TransferMethod):
    """Both domains on the features that the swarm selects. The options are `run_swarm`'s."""

    fitness: str = "knn"
    weights: Sequence[float] | None = None
    min_features: float | None = None
    max_iterations: int = SwarmOptions.max_iterations
    preset: str = SUITED
    gamma: float | None = None
    mmd_rows: int | None = SwarmOptions.mmd_rows
    max_rows: int | None = None
    particles: int = SwarmOptions.particles
    patience: int | None = None
    max_life: int = SwarmOptions.max_life
    pulls: Sequence[float] | None = None
    keep: Sequence[str] | None = None

    def check_options(self) -> None:
        super().check_options()
        self._options(None)

    def _options(self, problem: Prepared | None) -> SwarmOptions:
        return SwarmOptions.of(
            problem, **{f.name: getattr(self, f.name) for f in fields(SwarmOptions)}
        )

    def _transfer(
        self, prepared: Prepared, learner: Learner, progress: ProgressCallback | None
    ) -> Fit:
        # The swarm rescales to [0, 1], so the standardising before it makes no difference.
        found = search_swarm(
            Problem.of(prepared), self._options(prepared), self.seed, progress, pruned=True
        )
        model = fit_selection(prepared, learner, prepared.feature_indices(found.features))
        details = {"source_rows": len(prepared.source), "features": found.features}
        return Fit(model, details, found.notes, found.finished)
