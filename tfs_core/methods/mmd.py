"""Methods that draw the domains together by their maximum mean discrepancy.

MMDE (Pan et al. 2008) and TCA (Pan et al. 2011) learn a map of both, and pool them in its image.
f-MMD (Uguroglu and Carbonell 2011) drops features; with a linear kernel it has a closed form.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, eigsh
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel
from sklearn.utils import gen_batches

from tfs_core.arrays import Floats, Ints
from tfs_core.errors import check_count, check_share
from tfs_core.learners.protocol import Learner, Model
from tfs_core.methods.base import Fit, TransferMethod, fit_selection
from tfs_core.methods.unfolding import principal_components, unfold
from tfs_core.problem.folds import sample_rows
from tfs_core.problem.preparation import one_hot
from tfs_core.problem.problem import Prepared
from tfs_core.progress import ProgressCallback
from tfs_core.randomness import stream

# Both methods hold a matrix of all pairs of the rows that they learn from.
_MOST_ROWS = 2_000
_BLOCK_ROWS = 500
NEIGHBOURS = 10
_MU = 1.0
# Up to this many rows, all eigenvectors at once are cheaper than a few by iteration.
_DENSE_ROWS = 150


class Map(Protocol):
    @property
    def coordinates(self) -> Floats:
        """Where the rows that it was learned from lie."""

    def place(self, X: Floats) -> Floats: ...


@dataclass(eq=False, repr=False, kw_only=True)
class Embedding(TransferMethod):
    takes_gaps = False

    components: int = 10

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


class MMDE(Embedding):
    """Pools both domains in a learned kernel that draws them together and keeps near distances."""

    def _learn_map(
        self, X: Floats, contrast: Floats, progress: ProgressCallback | None
    ) -> tuple[Map, bool]:
        rng = stream(self.seed, "unfolding")
        Z, finished = unfold(X, neighbour_edges(X), contrast, self.components, rng, progress)
        return NeighbourMap(X, principal_components(Z, self.components)), finished


@dataclass(frozen=True, eq=False)
class NeighbourMap:
    rows: Floats
    coordinates: Floats

    def place(self, X: Floats) -> Floats:
        """A row goes to the mix of its neighbours' places that best rebuilds it from them."""
        near = _nearest(euclidean_distances(X, self.rows, squared=True), NEIGHBOURS)
        offsets = self.rows[near] - X[:, None]
        gram = offsets @ offsets.transpose(0, 2, 1)
        ridge = 1e-3 * np.trace(gram, axis1=1, axis2=2) + 1e-12
        gram += ridge[:, None, None] * np.eye(near.shape[1])
        mix = np.linalg.solve(gram, np.ones(near.shape[1]))
        return np.einsum("ik,ikc->ic", mix / mix.sum(axis=1, keepdims=True), self.coordinates[near])


def neighbour_edges(X: Floats) -> Ints:
    """Pairs (edges, 2) of each row and its neighbours, and the shortest links that join them up."""
    n = len(X)
    distances = euclidean_distances(X, squared=True)
    np.fill_diagonal(distances, np.inf)
    near = _nearest(distances, min(NEIGHBOURS, n - 1))
    edges = np.column_stack([np.repeat(np.arange(n), near.shape[1]), near.ravel()])

    graph = coo_array((np.ones(len(edges)), edges.T), shape=(n, n))
    part = connected_components(graph, directed=False)[1]
    joined = part == part[0]
    while not joined.all():
        inside, outside = np.flatnonzero(joined), np.flatnonzero(~joined)
        a, b = divmod(int(distances[np.ix_(inside, outside)].argmin()), len(outside))
        edges = np.vstack([edges, [inside[a], outside[b]]])
        joined |= part == part[outside[b]]
    codes = np.unique(edges.min(axis=1) * n + edges.max(axis=1))
    return np.column_stack(np.divmod(codes, n))


def _nearest(distances: Floats, count: int) -> Ints:
    count = min(count, distances.shape[1])
    return np.argpartition(distances, count - 1, axis=1)[:, :count]


class TCA(Embedding):
    """Pools both domains in the kernel components that keep variance and hide the domain."""

    def _learn_map(
        self, X: Floats, contrast: Floats, progress: ProgressCallback | None
    ) -> tuple[Map, bool]:
        gamma = 1 / max(2 * X.var(axis=0).sum(), 1e-12)
        K = rbf_kernel(X, gamma=gamma)
        W = transfer_components(K, contrast, self.components, stream(self.seed, "eigenvectors"))
        return KernelMap(X, gamma, W, K @ W), True


@dataclass(frozen=True, eq=False)
class KernelMap:
    rows: Floats
    gamma: float
    W: Floats
    coordinates: Floats

    def place(self, X: Floats) -> Floats:
        return rbf_kernel(X, self.rows, gamma=self.gamma) @ self.W


def transfer_components(
    K: Floats, contrast: Floats, components: int, rng: np.random.Generator
) -> Floats:
    """The leading eigenvectors W of (KLK + μI)⁻¹ KHK, scaled so that WᵀKHKW = I.

    L has rank one, so R = (KLK + μI)^-½ has a closed form and RKHKR needs no matrix product.
    """
    n, u = len(K), K @ contrast
    root = np.sqrt(1 + u @ u / _MU)

    def R(V: Floats) -> Floats:
        return (V - np.multiply.outer(u, u @ V) / (_MU * root * (1 + root))) / np.sqrt(_MU)

    def RKHKR(V: Floats) -> Floats:
        image = K @ R(V)
        return R(K @ (image - image.mean(axis=0)))

    if np.ptp(K) < 1e-12:
        return np.zeros((n, 1))
    if n <= max(_DENSE_ROWS, 2 * components):
        values, vectors = np.linalg.eigh(RKHKR(np.eye(n)))
    else:
        operator = LinearOperator((n, n), matvec=RKHKR, dtype=np.float64)
        values, vectors = eigsh(operator, components, which="LA", v0=rng.normal(size=n), tol=1e-8)
    leading = np.argsort(-values)[:components]
    leading = leading[values[leading] > 1e-10 * values.max()]
    return R(vectors[:, leading]) / np.sqrt(values[leading])


@dataclass(eq=False, repr=False, kw_only=True)
class FMMD(TransferMethod):
    """Pools both domains without the features whose weight in the MMD is above `threshold`."""

    threshold: float = 0.1

    def check_options(self) -> None:
        super().check_options()
        check_share("threshold", self.threshold)

    def _transfer(
        self, prepared: Prepared, learner: Learner, progress: ProgressCallback | None
    ) -> Fit:
        weights = variant_weights(prepared)
        features = np.flatnonzero(weights <= max(self.threshold, weights.min()))
        details = {
            "source_rows": len(prepared.source),
            "features": prepared.feature_names(features),
        }
        return Fit(fit_selection(prepared, learner, features), details)


def variant_weights(prepared: Prepared) -> Floats:
    """w = g / ‖g‖, with g the squared gap between the domains' means, or shares of categories."""
    g = np.zeros(len(prepared.features))
    for feature, levels in enumerate(prepared.schema.levels):
        columns = [rows.X[:, feature] for rows in (prepared.target, prepared.source)]
        known = [column[~np.isnan(column)] for column in columns]
        if all(len(column) for column in known):
            in_target, in_source = (_mean(column, levels) for column in known)
            g[feature] = np.sum((in_target - in_source) ** 2)
    # Below this, a gap is rounding error, which the norm would blow up.
    g[g < 1e-20] = 0
    return g / (np.linalg.norm(g) or 1)


def _mean(column: Floats, levels: int) -> Floats:
    if levels:
        return np.bincount(column.astype(np.int64), minlength=levels) / len(column)
    return column.mean(keepdims=True)
