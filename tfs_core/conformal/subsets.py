"""Algorithms 2 and 3 of Zhou et al.: best-first search over feature subsets, and their score."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from queue import Empty, SimpleQueue

import numpy as np
from joblib import effective_n_jobs

from tfs_core.arrays import Bools, Ints
from tfs_core.conformal.cut import CutRule, conforming
from tfs_core.conformal.scoring import RowScorer, separate_cuts
from tfs_core.errors import check_count
from tfs_core.learners.protocol import Learner
from tfs_core.problem.folds import FoldDealer
from tfs_core.problem.problem import Prepared
from tfs_core.randomness import stream
from tfs_core.running.pace import clock

# A smaller gain is rounding noise.
_LEAST_GAIN = 1e-9
INNER_FOLDS = 5
INNER_REPEATS = 5
SCORED_ROWS = ("pooled", "target")
# A quicker subset is mostly Python, where threads only get in each other's way.
_LEAST_SECONDS = 0.0015


@dataclass(frozen=True, eq=False)
class Visit:
    """One subset scored."""

    number: int
    step: int
    """Which expansion found it; 0 for the start."""
    parent: int
    """The number of the visit that it was reached from, or -1."""
    change: int
    """The feature dropped or added to reach it, or -1."""
    features: Ints
    score: float
    is_best: bool
    """Whether it beat every subset before it."""


def best_first(
    score_all: Callable[[list[Ints]], Iterable[float]],
    n_features: int,
    direction: str,
    patience: int,
    max_evaluations: int,
    keep: Sequence[int] = (),
    left_out: Sequence[int] = (),
) -> Iterator[Visit]:
    """Yield each subset as it is scored, until `patience` expansions in a row find no better one.

    Backward search starts from all features and drops one at a time; forward starts from none,
    or from `keep`, which every subset holds. None holds a feature of `left_out`.
    The paper's Algorithm 2 is `patience=1`, and its output is the last visit that `is_best`.
    """
    backward, seen = direction == "backward", set[bytes]()
    visited: list[Visit] = []  # The paper's V.
    unexpanded: list[tuple[float, int]] = []
    best, stale = -np.inf, 0

    # Line 1: the initial set. The empty one cannot be scored, so its neighbours stand for it.
    fixed = np.isin(np.arange(n_features), [*keep, *left_out])
    start, step, parent = np.union1d(np.flatnonzero(~fixed & backward), keep).astype(int), 0, -1
    reachable = iter([(-1, start)])
    if not len(start):
        step, reachable = 1, _neighbours(start, fixed, backward, seen)
    while True:
        batch = list(islice(reachable, max_evaluations - len(visited)))
        scores = score_all([features for _, features in batch])  # Line 5.
        stale += 1
        for (change, features), score in zip(batch, scores, strict=True):
            if is_best := score > best + _LEAST_GAIN:  # Line 6.
                best, stale = score, 0
            visited.append(Visit(len(visited), step, parent, change, features, score, is_best))
            heapq.heappush(unexpanded, (-round(score, 9), len(visited) - 1))  # Line 7.
            yield visited[-1]
        if stale >= patience or not unexpanded or len(visited) >= max_evaluations:  # Line 8.
            return
        step, parent = step + 1, heapq.heappop(unexpanded)[1]  # Line 3: C, the best not expanded.
        reachable = _neighbours(visited[parent].features, fixed, backward, seen)  # Line 4: R.


def _neighbours(
    features: Ints, fixed: Bools, backward: bool, seen: set[bytes]
) -> Iterator[tuple[int, Ints]]:
    """The subsets one step on that are not in `seen`, each with the feature that changes."""
    chosen = np.zeros_like(fixed)
    chosen[features] = True
    for change in np.flatnonzero((chosen == backward) & ~fixed):
        chosen[change] = not backward
        if (key := np.packbits(chosen).tobytes()) not in seen and chosen.any():
            seen.add(key)
            yield int(change), np.flatnonzero(chosen)
        chosen[change] = backward


class SubsetScorer:
    """The score is no measure of performance: the source rows kept are the easy ones."""

    def __init__(
        self, prepared: Prepared, learner: Learner, rule: CutRule, score_on: str, seed: int
    ) -> None:
        self._scorer = RowScorer(prepared, learner, seed)
        self._rule, self._seed, self._target_only = rule, seed, score_on == "target"
        rows = self._scorer.rows
        self._outcome = prepared.outcome
        y = prepared.target.y
        cuts = separate_cuts(
            self._outcome.strata(y), self._outcome.strata(prepared.source.y, y), rule
        )
        self._cuts = [(ours, theirs, self._scorer.tie_rank[theirs]) for ours, theirs in cuts]
        strata = self._outcome.strata(rows.y).copy()
        if self._target_only:
            # Every fold needs its share of the few rows that count.
            strata[self._scorer.source_rows] += strata.max() + 1
        self._dealer = FoldDealer(
            strata, rows.groups, INNER_FOLDS, INNER_REPEATS, stream(seed, "inner folds")
        )

    def kept(self, features: Ints) -> Ints:
        """The source rows that PASS keeps on these features."""
        scorer, problem = self._scorer, self._scorer.problem
        kept = np.zeros(len(problem.source), dtype=bool)
        if len(kept):
            target = self._outcome.nonconformity(scorer.left_out(features), problem.target.y)
            source = self._outcome.nonconformity(scorer.beliefs(features), problem.source.y)
            for ours, theirs, ties in self._cuts:
                kept[theirs] = conforming(
                    target[ours], source[theirs], ties, self._rule, self._seed
                )
        return kept.nonzero()[0]

    def score(self, features: Ints) -> tuple[float, int]:
        """Algorithm 3, and the count of the rows kept. Its line 1 is to pass `features` on."""
        scorer, kept = self._scorer, self.kept(features)  # Line 2: PASS.
        # Line 3: repeated cross-validation on the target and the rows kept.
        rows = np.concatenate([scorer.target_rows, scorer.source_rows[kept]])
        folds = self._dealer.deal(rows)
        out_of_fold = scorer.session.cross_validate(features, rows, folds)
        counted = slice(len(scorer.target_rows) if self._target_only else None)
        y = scorer.rows.y[rows[counted]]
        return self._outcome.search_score(y, out_of_fold[:, counted], folds[:, counted]), len(kept)


class ScorerPool:
    """A scorer for each thread. All give the same answers, so it never matters which is asked."""

    def __init__(self, make_scorer: Callable[[], SubsetScorer], n_jobs: int) -> None:
        if n_jobs != -1:
            check_count("n_jobs", n_jobs)
        self._make_scorer, self._n_threads = make_scorer, effective_n_jobs(n_jobs)
        self._idle: SimpleQueue[SubsetScorer] = SimpleQueue()
        self._latest_seconds = 0.0

    def scores(self, subsets: list[Ints]) -> Iterator[tuple[float, int]]:
        """`SubsetScorer.score` of each, in order. Closing the iterator drops those not begun."""
        for done, features in enumerate(subsets):
            if self._n_threads > 1 and self._latest_seconds > _LEAST_SECONDS:
                yield from self._in_threads(subsets[done:])
                return
            yield self._score(features)

    def kept(self, features: Ints) -> Ints:
        scorer = self._borrow()
        kept = scorer.kept(features)
        self._idle.put(scorer)
        return kept

    def _in_threads(self, subsets: list[Ints]) -> Iterator[tuple[float, int]]:
        threads = ThreadPoolExecutor(self._n_threads)
        try:
            yield from threads.map(self._score, subsets)
        finally:
            threads.shutdown(cancel_futures=True)

    def _score(self, features: Ints) -> tuple[float, int]:
        scorer, start = self._borrow(), clock()
        answer = scorer.score(features)
        self._latest_seconds = clock() - start
        self._idle.put(scorer)
        return answer

    def _borrow(self) -> SubsetScorer:
        try:
            return self._idle.get_nowait()
        except Empty:
            return self._make_scorer()
