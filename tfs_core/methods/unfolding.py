"""MMDE's semidefinite programme, solved in low rank.

    minimise tr(KL) − λ tr(K)  over centred K = ZZᵀ,  with ‖z_i − z_j‖ = ‖x_i − x_j‖ on each edge

The constraints enter an augmented Lagrangian (Burer and Monteiro 2003), minimised by L-BFGS.
"""

from collections import deque
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.linalg import eigh

from tfs_core.arrays import Floats, Ints
from tfs_core.jit import kernel
from tfs_core.progress import ProgressCallback, should_stop

VARIANCE_WEIGHT = 0.1
"""λ times the number of rows: the total variance counts a tenth as much as the squared MMD."""

_SPARE_RANK = 6
_ROUNDS, _STEPS = 16, 20
_FIRST_PENALTY, _PENALTY_GROWTH = 2.0, 1.6
_MEMORY = 4


def unfold(
    X: Floats,
    edges: Ints,
    contrast: Floats,
    components: int,
    rng: np.random.Generator,
    progress: ProgressCallback | None = None,
) -> tuple[Floats, bool]:
    """Z, of a rank somewhat above `components`, and whether the solver ran to its end."""
    lengths = _lengths(X, edges)
    unit = lengths.mean()
    if unit == 0:
        return np.zeros((len(X), 1)), True
    lengths = lengths / unit
    # The rows themselves are a feasible start. Noise lets it leave their subspace.
    start = principal_components(X / unit, components + _SPARE_RANK)
    Z = rng.normal(scale=0.01, size=(len(X), components + _SPARE_RANK))
    Z[:, : start.shape[1]] += start

    multipliers, strain, penalty = np.zeros(len(edges)), np.empty(len(edges)), _FIRST_PENALTY
    for done in range(1, _ROUNDS + 1):
        lagrangian = partial(_lagrangian, edges, lengths, contrast, multipliers, penalty, strain)
        Z = _minimise(lagrangian, Z)
        multipliers += penalty * strain
        penalty *= _PENALTY_GROWTH
        if should_stop(progress, "Learning the kernel", done, _ROUNDS):
            break
    return (Z - Z.mean(axis=0)) * unit, done == _ROUNDS


def principal_components(X: Floats, count: int) -> Floats:
    """The rows' scores on at most `count` leading components."""
    X = X - X.mean(axis=0)
    wide = X.shape[1] > len(X)
    size = min(X.shape)
    leading = [max(0, size - count), size - 1]
    values, vectors = eigh(X @ X.T if wide else X.T @ X, subset_by_index=leading)
    scores = vectors * np.sqrt(np.maximum(values, 0)) if wide else X @ vectors
    return np.ascontiguousarray(scores[:, ::-1])


def _lengths(X: Floats, edges: Ints) -> Floats:
    blocks = np.array_split(edges, 1 + len(edges) * X.shape[1] // 1_000_000)
    return np.concatenate([np.linalg.norm(X[b[:, 0]] - X[b[:, 1]], axis=1) for b in blocks])


def _lagrangian(
    edges: Ints,
    lengths: Floats,
    contrast: Floats,
    multipliers: Floats,
    penalty: float,
    strain: Floats,
    Z: Floats,
) -> tuple[float, Floats]:
    """The value, times the number of rows, and its gradient. The violations go to `strain`."""
    n = len(Z)
    gap, mean = contrast @ Z, np.full(n, 1 / n) @ Z
    gradient = np.outer(2 * n * contrast, gap) - 2 * VARIANCE_WEIGHT * (Z - mean)
    value = np.vdot(Z, gradient) / 2
    return value + _add_edges(Z, edges, lengths, multipliers, penalty, strain, gradient), gradient


@kernel
def _add_edges(
    Z: Floats,
    edges: Ints,
    lengths: Floats,
    multipliers: Floats,
    penalty: float,
    strain: Floats,
    gradient: Floats,
) -> float:
    """Σ multiplier·strain + ½ penalty·strain², where strain is about the error in the length."""
    value = 0.0
    for edge in range(len(edges)):
        a, b = Z[edges[edge, 0]], Z[edges[edge, 1]]
        squared = 0.0
        for c in range(len(a)):
            squared += (a[c] - b[c]) ** 2
        # The floor is for copies, whose length is 0.
        stiffness = 1 / max(lengths[edge], 0.3)
        strain[edge] = (squared - lengths[edge] ** 2) * stiffness / 2
        value += (multipliers[edge] + penalty * strain[edge] / 2) * strain[edge]
        pull = (multipliers[edge] + penalty * strain[edge]) * stiffness
        at_a, at_b = gradient[edges[edge, 0]], gradient[edges[edge, 1]]
        for c in range(len(a)):
            force = pull * (a[c] - b[c])
            at_a[c] += force
            at_b[c] -= force
    return value


def _minimise(function: Callable[[Floats], tuple[float, Floats]], Z: Floats) -> Floats:
    """A few steps of L-BFGS. SciPy's spends several times as long on its bounds as on the work."""
    value, gradient = function(Z)
    history: deque[tuple[Floats, Floats, float]] = deque(maxlen=_MEMORY)
    for _ in range(_STEPS):
        move = _newton_step(gradient, history)
        slope = np.vdot(gradient, move)
        for _ in range(40):
            new_value, new_gradient = function(moved := Z + move)
            if new_value <= value + 1e-4 * slope:
                break
            move, slope = move / 4, slope / 4
        change = new_gradient - gradient
        if (curvature := float(np.vdot(move, change))) > 1e-14:
            history.append((move, change, curvature))
        Z, value, gradient = moved, new_value, new_gradient
    return Z


def _newton_step(gradient: Floats, history: deque[tuple[Floats, Floats, float]]) -> Floats:
    """The two-loop recursion."""
    step, shares = -gradient, []
    for move, change, curvature in reversed(history):
        shares.append(np.vdot(move, step) / curvature)
        step -= shares[-1] * change
    if history:
        _, change, curvature = history[-1]
        step *= curvature / np.vdot(change, change)
    else:
        step *= 0.01
    for (move, change, curvature), share in zip(history, reversed(shares), strict=True):
        step += (share - np.vdot(change, step) / curvature) * move
    return step
