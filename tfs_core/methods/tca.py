"""Transfer component analysis (Pan et al. 2011)."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh
from sklearn.metrics.pairwise import rbf_kernel

from tfs_core.arrays import Floats
from tfs_core.methods.embedding import Embedding, Map
from tfs_core.progress import ProgressCallback
from tfs_core.randomness import stream

_MU = 1.0
# Up to this many rows, all eigenvectors at once are cheaper than a few by iteration.
_DENSE_ROWS = 150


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
