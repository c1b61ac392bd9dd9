"""Long work in the background, shared fairly among visitors.

Only `workers` jobs compute at a time. A job gives up its turn inside its progress callback once it
has had a slice of time and another is waiting, so a short job never waits for a long one to end.
The next turn goes to the visitor who has waited longest, however many jobs the others have.

Threads share one interpreter, so a job also slows whatever runs beside it. It steps aside for
anything more urgent: first pages, then a job that a page is waiting for, then brief jobs.
"""

import logging
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Protocol

from tfs_core.errors import InputError
from tfs_core.progress import Progress, ProgressCallback

SLICE_SECONDS = 0.25
STARVED_SECONDS = 1.0
"""Jobs that have all stood aside for this long get one slice."""
SNAPSHOT_SECONDS = 0.5
LATER_SECONDS = 0.4
JOBS_PER_VISITOR = 4
MAX_JOBS = 100
_LOOK_AGAIN_SECONDS = 0.25
"""Nothing announces that a waiting job has starved or was abandoned."""

_LOG = logging.getLogger(__name__)


class Owner(Protocol):
    last_seen: float
    """When a page of this visitor last ran, on the monotonic clock."""
    last_turn: float


@dataclass(eq=False)
class Job:
    owner: Owner
    brief: bool
    same_as: Hashable = None
    """Of jobs that have this in common, one works at a time: the next may find its result."""
    stage: str = "Waiting for a turn"
    done: int = 0
    total: int | None = None
    snapshot: Any = None
    result: Any = None
    error: str | None = None
    """Why it failed, as a sentence for the visitor."""
    stopping: bool = False
    abandoned: bool = False
    started: bool = False
    awaited: bool = False
    submitted: float = field(default_factory=time.monotonic)
    ended: threading.Event = field(default_factory=threading.Event)
    drawable: threading.Event = field(default_factory=threading.Event)
    """It has a snapshot, or has ended."""

    @property
    def active(self) -> bool:
        return not self.ended.is_set()

    @property
    def urgency(self) -> int:
        return self.brief + (self.brief and self.awaited)


class Pool:
    def __init__(self, workers: int, patience: float) -> None:
        """`patience` is how many seconds a job goes on after its visitor was last seen."""
        self.workers, self.patience = workers, patience
        # A job that has begun holds its working memory even while it waits for a turn.
        self.max_started = 4 * workers
        self._jobs: list[Job] = []
        self._waiting: list[Job] = []
        self._computing: set[Job] = set()
        self._drawing: set[int] = set()
        self._last_turns: dict[int, float] = {}
        self._changed = threading.Condition()

    @property
    def jobs(self) -> list[Job]:
        return list(self._jobs)

    def submit(
        self,
        owner: Owner,
        work: Callable[[ProgressCallback], Any],
        brief: bool = False,
        same_as: Hashable = None,
        later: bool = False,
    ) -> Job:
        """A job for `later` first leaves the page a moment to reach its visitor."""
        job = Job(owner, brief, same_as)
        with self._changed:
            own = [other for other in self._jobs if other.owner is owner and not other.stopping]
            if len(own) >= JOBS_PER_VISITOR:
                raise InputError(f"{len(own)} of your analyses are running: stop one, or wait.")
            if len(self._jobs) >= MAX_JOBS:
                raise InputError("The server's queue is full: try again in a minute.")
            self._jobs.append(job)
        thread = threading.Timer(LATER_SECONDS if later else 0, self._run, (job, work))
        thread.name, thread.daemon = "tfs-job", True
        thread.start()
        return job

    def stop(self, job: Job) -> None:
        """Ask a job to end with its best so far."""
        with self._changed:
            job.stopping = True
            self._changed.notify_all()

    @contextmanager
    def drawing(self, busy: bool = True) -> Iterator[None]:
        """Jobs stand aside while this thread draws a page."""
        before = self._set_drawing(busy)
        try:
            yield
        finally:
            self._set_drawing(before)

    def wait(self, job: Job, seconds: float, until_drawable: bool = False) -> None:
        """Hold up this thread's page for a job, so long at most."""
        job.awaited = True
        with self.drawing(False):
            (job.drawable if until_drawable else job.ended).wait(seconds)
        job.awaited = False

    def _set_drawing(self, busy: bool) -> bool:
        thread = threading.get_ident()
        with self._changed:
            before = thread in self._drawing
            (self._drawing.add if busy else self._drawing.discard)(thread)
            if not self._drawing:
                self._changed.notify_all()
        return before

    def _run(self, job: Job, work: Callable[[ProgressCallback], Any]) -> None:
        try:
            if self._take_turn(job):
                job.stage = "Starting"
                job.result = work(self._listener(job))
        except InputError as error:
            job.error = str(error)
        except MemoryError:
            job.error = "The server ran out of memory: try fewer rows or features."
        except Exception:
            _LOG.exception("A job failed")
            job.error = "This analysis failed through a fault of ours: the server's log says where."
        finally:
            with self._changed:
                self._jobs.remove(job)
                self._computing.discard(job)
                self._changed.notify_all()
            job.ended.set()
            job.drawable.set()
            job.snapshot = None

    def _listener(self, job: Job) -> ProgressCallback:
        turn_ends = time.monotonic() + SLICE_SECONDS
        next_snapshot, starved = 0.0, self._outranked(job)

        def listen(progress: Progress) -> bool:
            nonlocal turn_ends, next_snapshot, starved
            job.stage, job.done, job.total = progress.stage, progress.done, progress.total
            now = time.monotonic()
            if progress.snapshot is not None and now >= next_snapshot:
                job.snapshot = progress.snapshot()
                job.drawable.set()
                # However dear a snapshot is, it takes at most a tenth of the time.
                next_snapshot = now + max(SNAPSHOT_SECONDS, 10 * (time.monotonic() - now))
            if not job.stopping and (now >= turn_ends or (not starved and self._outranked(job))):
                self._take_turn(job)
                turn_ends, starved = time.monotonic() + SLICE_SECONDS, self._outranked(job)
            return job.stopping

        return listen

    def _take_turn(self, job: Job) -> bool:
        """Queue for a turn. False if the job was stopped or abandoned before it got one."""
        with self._changed:
            self._computing.discard(job)
            self._waiting.append(job)
            self._changed.notify_all()
            while not self._should_end(job) and self._next() is not job:
                self._changed.wait(timeout=_LOOK_AGAIN_SECONDS)
            self._waiting.remove(job)
            self._changed.notify_all()
            if job.stopping:
                return False
            self._computing.add(job)
            job.started = True
            job.owner.last_turn = self._last_turns[job.urgency] = time.monotonic()
            return True

    def _should_end(self, job: Job) -> bool:
        if not job.stopping and time.monotonic() - job.owner.last_seen > self.patience:
            job.stopping = job.abandoned = True
        return job.stopping

    def _next(self) -> Job | None:
        if len(self._computing) >= self.workers:
            return None
        able = [
            job
            for job in self._waiting
            if self._may_work(job) and (not self._outranked(job) or self._is_starved(job))
        ]
        return min(able, key=lambda job: job.owner.last_turn, default=None)

    def _outranked(self, job: Job) -> bool:
        return bool(self._drawing) or any(
            other.urgency > job.urgency and self._may_work(other) for other in self.jobs
        )

    def _is_starved(self, job: Job) -> bool:
        since = max(job.submitted, self._last_turns.get(job.urgency, 0.0))
        return time.monotonic() - since > STARVED_SECONDS

    def _may_work(self, job: Job) -> bool:
        if job.started:
            return True
        twins = (other for other in self.jobs if other.same_as == job.same_as)
        return self._has_room(job) and not (job.same_as and any(twin.started for twin in twins))

    def _has_room(self, job: Job) -> bool:
        """Brief jobs have places of their own, so that long searches cannot shut them out."""
        rivals = [other for other in self.jobs if other.started and other.brief == job.brief]
        own = sum(other.owner is job.owner for other in rivals)
        return len(rivals) < self.max_started and own < self.max_started // 2
