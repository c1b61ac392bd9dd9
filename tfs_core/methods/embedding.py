"""What MMDE and TCA share: learn a map of both domains, then pool them in its image."""

from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import numpy as np
from sklearn.utils import gen_batches

from tfs_core.arrays import Floats, Ints
from tfs_core.errors import check_count
from tfs_core.learners.protocol import Learner, Model
from tfs_core.methods.base import Fit, TransferMethod
from tfs_core.problem.folds import sample_rows
from tfs_core.problem.preparation import one_hot
from tfs_core.problem.problem import Prepared
from tfs_core.progress import ProgressCallback
from tfs_core.randomness import stream

# Both methods hold a matrix of all pairs of the rows that they learn from.
_MOST_ROWS = 2_000
_BLOCK_ROWS = 500


class Map(Protocol):
    @property
    def coordinates(self) -> Floats:
        """Where the rows that it was learned from lie."""

    def place(self, X: Floats) -> Floats: ...


class Embedding(TransferMethod):
    takes_gaps: ClassVar[bool] = False

    def __init__(
        self, classifier: Any = "nb", seed: int = 0, components: int = 10, *, outcome: str = "class"
    ) -> None:
        super().__init__(classifier, seed, outcome=outcome)
        self.components = components

    def check_options(self) -> None:
        super().check_options()
        check_count("components", self.components)

    def _learn_map(
        self, X: Floats, contrast: Floats, progress: ProgressCallback | None
    ) -> tuple[Map, bool]:
        """The map of the rows `X`, and whether the work ran to its end.

        `contrast @ X` is the target's mean less the source's, so the papers' L is its outer square.
        """
        raise NotImplementedError

    def _transfer(
        self, prepared: Prepared, learner: Learner, progress: ProgressCallback | None
    ) -> Fit:
        target, source, levels = prepared.target, prepared.source, prepared.schema.levels
        rng, strata = stream(self.seed, "map rows"), prepared.outcome.strata
        of_target = sample_rows(
            strata(target.y), max(_MOST_ROWS // 2, _MOST_ROWS - len(source)), rng
        )
        of_source = sample_rows(strata(source.y), _MOST_ROWS - len(of_target), rng)
        sampled = np.concatenate([of_target, len(target) + of_source])
        contrast = np.where(sampled < len(target), 1 / len(of_target), -1 / len(of_source))

        rows = target.joined(source)
        space, finished = self._learn_map(one_hot(rows.X[sampled], levels), contrast, progress)
        Z = np.empty((len(rows), space.coordinates.shape[1]))
        Z[sampled] = space.coordinates
        others = np.setdiff1d(np.arange(len(rows)), sampled)
        Z[others] = _place(space, rows.X[others], levels)

        # One scale for all components keeps the geometry that was learned.
        centre = Z[: len(target)].mean(axis=0)
        scale = float(np.sqrt(Z[: len(target)].var(axis=0).mean()))
        scale = scale if scale > 1e-12 else 1.0
        schema = prepared.schema.of_components(Z.shape[1])
        model = learner.fit((Z - centre) / scale, rows.y, schema)
        note = (
            f"The map was learned from a seeded sample of {len(sampled):,} of the "
            f"{len(rows):,} rows, and the others were placed in it."
        )
        return Fit(
            EmbeddedModel(model, space, levels, centre, scale),
            {"source_rows": len(source), "components": Z.shape[1]},
            [note] if len(others) else [],
            finished,
        )


@dataclass(frozen=True, eq=False)
class EmbeddedModel:
    model: Model
    space: Map
    levels: Ints
    centre: Floats
    scale: float

    def predict_proba(self, X: Floats) -> Floats:
        Z = _place(self.space, X, self.levels)
        return self.model.predict_proba((Z - self.centre) / self.scale)


def _place(space: Map, X: Floats, levels: Ints) -> Floats:
    Z = np.empty((len(X), space.coordinates.shape[1]))
    for block in gen_batches(len(X), _BLOCK_ROWS) if len(X) else ():
        Z[block] = space.place(one_hot(X[block], levels))
    return Z
