"""How many rows naive Bayes gets right on each subset."""

from tfs_core.arrays import Ints
from tfs_core.jit import kernel
from tfs_core.swarm.kernels.lanes import LANES
from tfs_core.swarm.kernels.sums import BLOCK, Plan, Terms, add_block

IMPOSSIBLE = -(2**63)


@kernel
def count_right(
    terms: Terms,
    priors: Ints,
    labels: Ints,
    plan: Plan,
    sums: Terms,
    best: Terms,
    chosen: Terms,
    right: Ints,
) -> None:
    n_tiles, n_classes, n_features, _ = terms.shape
    for tile in range(n_tiles):
        best.fill(IMPOSSIBLE)
        for label in range(n_classes):
            first = (tile * n_classes + label) * n_features
            for block in range(plan.bounds.shape[0]):
                add_block(terms, first + block * BLOCK, plan, block, sums)
            lane_priors = priors[label, tile * LANES :]
            for particle in range(len(right)):
                for lane in range(sums.shape[1]):
                    prior = lane_priors[lane]
                    joint = prior if prior == IMPOSSIBLE else prior + sums[particle, lane]
                    if joint > best[particle, lane]:
                        best[particle, lane], chosen[particle, lane] = joint, label
        for particle in range(len(right)):
            count = 0
            for lane in range(sums.shape[1]):
                count += chosen[particle, lane] == labels[tile, lane]
            right[particle] = right[particle] + count
