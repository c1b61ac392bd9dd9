"""How much the cut owes to the luck of which target rows were labelled.

A resampled target is a random half of the labelled rows to learn from, and the other half to
compare scores with. A half strays from the whole about as far as the whole strays from another
draw, and unlike a bootstrap it holds no row twice, which kNN would take for a neighbour.
"""

from dataclasses import replace

import numpy as np

from tfs_core.arrays import Floats, Ints
from tfs_core.conformal.scoring import RowScorer, find_offsets, moved_labels
from tfs_core.learners.registry import LearnerKind
from tfs_core.problem.folds import stratified_folds
from tfs_core.problem.problem import BothDomains
from tfs_core.progress import ProgressCallback, should_stop
from tfs_core.randomness import stream

RESAMPLES = 30
LEAST_LABELS = 10
_FEWEST = 10
# In rows of a few features that a quick learner scores.
_AFFORDED = 300_000
_LEAST_WIDTH = 0.15


def affordable_resamples(problem: BothDomains, kind: LearnerKind) -> int:
    """As many as add no wait worth the name. It goes by size, so that every machine agrees."""
    rows = len(problem.source) + len(problem.target)
    work = rows * max(1, len(problem.features) / 20)
    work *= max(1, len(problem.target) / 100) if kind.compares_rows else 1
    count = min(RESAMPLES, int(_AFFORDED / work))
    return count if count >= _FEWEST else 0


def resample(
    scorer: RowScorer, count: int, seed: int, progress: ProgressCallback | None
) -> tuple[Floats, Floats] | None:
    """Scores of the target and of the source under each resampled target. None if stopped.

    The target's are (resamples, rows), NaN in the half that was learned from. The source's are
    (versions, resamples, rows): as they are, and for a number also without the offsets.
    """
    problem = scorer.problem
    outcome, target, source = problem.outcome, problem.target, problem.source
    features, rng = np.arange(len(problem.features)), stream(seed, "resampled targets")
    splits = stratified_folds(outcome.strata(target.y), target.groups, 2, (count + 1) // 2, rng)
    halves = [split == side for split in splits for side in (0, 1)][:count]
    halves = [half for half in halves if outcome.has_enough(target.y[half]) and not half.all()]
    ours = np.full((len(halves), len(target)), np.nan)
    theirs = np.empty((1 if outcome.classes else 2, len(halves), len(source)))
    for done, half in enumerate(halves):
        if should_stop(progress, "Resampling the target", done, len(halves)):
            return None
        rest = target.take(~half)
        tested = np.concatenate([np.flatnonzero(~half), scorer.source_rows])
        predicted = scorer.session.predict(features, np.flatnonzero(half), tested)
        left_out, beliefs = np.split(predicted, [len(rest)])
        ours[done, ~half] = outcome.nonconformity(left_out, rest.y)
        theirs[0, done] = outcome.nonconformity(beliefs, source.y)
        if not outcome.classes:
            offsets = find_offsets(replace(problem, target=rest), left_out, beliefs)
            theirs[1, done] = outcome.nonconformity(beliefs, moved_labels(problem, offsets))
    return ours, theirs


def usual_range(counts: Ints) -> tuple[int, int]:
    """The middle 80%."""
    low, high = np.quantile(counts, 0.1, method="lower"), np.quantile(counts, 0.9, method="higher")
    return int(low), int(high)


def is_unsteady(kept: Ints, rows: int) -> bool:
    """Whether the doubt about the cut exceeds what it cuts off, and is large enough to matter."""
    (low, high), middle = usual_range(kept), float(np.median(kept))
    return high - low > max(_LEAST_WIDTH * rows, min(middle, rows - middle))
