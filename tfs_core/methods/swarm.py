"""The swarm (Castillo-García et al.) as a method: select features, then pool both domains."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from tfs_core.learners.protocol import Learner
from tfs_core.learners.registry import DEFAULT_LEARNER
from tfs_core.methods.base import Fit, TransferMethod, fit_selection
from tfs_core.problem.problem import Prepared, Problem
from tfs_core.progress import ProgressCallback
from tfs_core.swarm.options import SUITED, SwarmOptions
from tfs_core.swarm.search import search_swarm


class Swarm(TransferMethod):
    """Both domains on the features that the swarm selects. The options are `run_swarm`'s."""

    def __init__(
        self,
        classifier: Any = DEFAULT_LEARNER,
        seed: int = 0,
        fitness: str = "knn",
        weights: Sequence[float] | None = None,
        min_features: float | None = None,
        max_iterations: int = SwarmOptions.max_iterations,
        preset: str = SUITED,
        gamma: float | None = None,
        mmd_rows: int | None = SwarmOptions.mmd_rows,
        max_rows: int | None = None,
        particles: int = SwarmOptions.particles,
        patience: int | None = None,
        max_life: int = SwarmOptions.max_life,
        pulls: Sequence[float] | None = None,
        *,
        keep: Sequence[str] | None = None,
        outcome: str = "class",
    ) -> None:
        super().__init__(classifier, seed, outcome=outcome)
        self.fitness = fitness
        self.weights = weights
        self.min_features = min_features
        self.max_iterations = max_iterations
        self.preset = preset
        self.gamma = gamma
        self.mmd_rows = mmd_rows
        self.max_rows = max_rows
        self.particles = particles
        self.patience = patience
        self.max_life = max_life
        self.pulls = pulls
        self.keep = keep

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
            Problem.of(prepared), self._options(prepared), self.seed, progress, thrifty=True
        )
        model = fit_selection(prepared, learner, prepared.feature_indices(found.features))
        details = {"source_rows": len(prepared.source), "features": found.features}
        return Fit(model, details, found.notes, found.finished)
