"""Scoring a search step's subsets on several cores."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from queue import Empty, SimpleQueue

from joblib import effective_n_jobs

from tfs_core.arrays import Ints
from tfs_core.conformal.subset_score import SubsetScorer
from tfs_core.errors import check_count
from tfs_core.running.pace import clock

# A quicker subset is mostly Python, where threads only get in each other's way.
_LEAST_SECONDS = 0.0015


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
