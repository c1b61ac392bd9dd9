"""The swarm (Castillo-García et al.) as a method: select features, then pool both domains."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from tfs_core.learners.protocol import Learner
from tfs_core.methods.base import Fit, TransferMethod, fit_selection
from tfs_core.problem.problem import Prepared, Problem
from tfs_core.progress import ProgressCallback
from tfs_core.swarm.options import SwarmOptions
from tfs_core.swarm.search import search_swarm


class Swarm(TransferMethod):
    """Both domains on the features that the swarm selects. The options are `run_swarm`'s."""

    def __init__(
        self,
        classifier: Any = "nb",
        seed: int = 0,
        fitness: str = SwarmOptions.fitness,
        weights: Sequence[float] | None = None,
        min_features: float | None = None,
        max_iterations: int = SwarmOptions.max_iterations,
        preset: str = SwarmOptions.preset,
        gamma: float | None = None,
        mmd_rows: int | None = SwarmOptions.mmd_rows,
        max_rows: int = SwarmOptions.max_rows,
        particles: int = SwarmOptions.particles,
        patience: int = SwarmOptions.patience,
        max_life: int = SwarmOptions.max_life,
        pulls: Sequence[float] = SwarmOptions.pulls,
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
        self._options()

    def _options(self) -> SwarmOptions:
        return SwarmOptions(**{f.name: getattr(self, f.name) for f in fields(SwarmOptions)})

    def _transfer(
        self, prepared: Prepared, learner: Learner, progress: ProgressCallback | None
    ) -> Fit:
        # The swarm rescales to [0, 1], so the standardising before it makes no difference.
        found = search_swarm(
            Problem.of(prepared), self._options(), self.seed, progress, thrifty=True
        )
        model = fit_selection(prepared, learner, prepared.feature_indices(found.features))
        details = {"source_rows": len(prepared.source), "features": found.features}
        return Fit(model, details, found.notes, found.finished)
