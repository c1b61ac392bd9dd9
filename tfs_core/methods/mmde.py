"""Maximum mean discrepancy embedding (Pan et al. 2008)."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.metrics.pairwise import euclidean_distances

from tfs_core.arrays import Floats, Ints
from tfs_core.methods.embedding import Embedding, Map
from tfs_core.methods.unfolding import principal_components, unfold
from tfs_core.progress import ProgressCallback
from tfs_core.randomness import stream

NEIGHBOURS = 10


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
