"""Runs keyed units of work in this process, on several cores or on a cluster, and resumes them."""

import os
import time
import warnings
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from joblib import Parallel, delayed

from tfs_core.errors import InputError, check_count
from tfs_core.progress import ProgressCallback, should_stop
from tfs_core.running.units import Attempt, RecordFolder, Unit, perform

Attempts = list[Attempt | None]
"""In the order of the units; None for one that is not done."""
_CONNECT_SECONDS = 10
_RESTART_SECONDS = 60
"""How long a cluster that had workers may be without any."""
_POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Runner:
    """Where work runs and where it is kept. Neither changes any result."""

    n_jobs: int = 1
    """How many processes; -1 is one for each core."""
    scheduler: str | None = None
    """The address of a Dask scheduler, which then takes the place of `n_jobs`."""
    resume: str | os.PathLike[str] | None = None
    """A folder that keeps each finished unit. Failed ones are tried again."""

    def __post_init__(self) -> None:
        if self.n_jobs != -1:
            check_count("n_jobs", self.n_jobs)
        if not isinstance(self.scheduler, str | None) or self.scheduler == "":
            raise InputError(f"scheduler must be a Dask address, not {self.scheduler!r}.")
        if not isinstance(self.resume, str | os.PathLike | None):
            raise InputError(f"resume must be the path of a folder, not {self.resume!r}.")

    def run(
        self,
        units: Sequence[Unit],
        shared: Any,
        stage: str,
        progress: ProgressCallback | None = None,
        snapshot: Callable[[Attempts], Any] | None = None,
        earlier: Attempts | None = None,
    ) -> Attempts:
        """Do the units, earlier ones first, until all are done or `progress` asks to stop.

        `earlier` holds what a stopped run of the same units had done.
        """
        folder = None if self.resume is None else RecordFolder(self.resume)
        attempts: Attempts = list(earlier or [None] * len(units))
        for index, unit in enumerate(units):
            if folder and (found := folder.load(unit.key)):
                attempts[index] = Attempt(*found, resumed=True)
        pending = {index: unit for index, unit in enumerate(units) if attempts[index] is None}
        done, stopped = len(units) - len(pending), False
        so_far = None if snapshot is None else lambda: snapshot(attempts)

        def stop() -> bool:
            nonlocal stopped
            stopped = stopped or should_stop(progress, stage, done, len(units), so_far)
            return stopped

        if stop() or not pending:
            return attempts
        with closing(self._arrivals(pending, shared, stop)) as arrivals:
            for index, attempt in arrivals:
                if stopped:  # The unit was cut short.
                    break
                attempts[index] = attempt
                done += 1
                if folder and attempt.error is None:
                    folder.save(units[index].key, attempt.record, attempt.seconds)
                if stop():
                    break
        return attempts

    def _arrivals(
        self, units: Mapping[int, Unit], shared: Any, stop: Callable[[], bool]
    ) -> Generator[tuple[int, Attempt]]:
        if self.scheduler is not None:
            return _run_on_cluster(units, shared, self.scheduler, stop)
        if self.n_jobs != 1:
            return _run_on_cores(units, shared, self.n_jobs)
        return ((index, perform(unit, shared, lambda _: stop())) for index, unit in units.items())


def _run_on_cores(
    units: Mapping[int, Unit], shared: Any, n_jobs: int
) -> Generator[tuple[int, Attempt]]:
    # No memory maps: Numba would compile every kernel again for read-only arrays.
    parallel = Parallel(n_jobs, return_as="generator_unordered", max_nbytes=None)
    arrivals = parallel(delayed(_numbered)(index, unit, shared) for index, unit in units.items())
    try:
        for arrival in arrivals:  # noqa: UP028 (`yield from` would close it outside the filter)
            yield arrival
    except BrokenExecutor as error:
        raise InputError(
            "A worker process died, perhaps for want of memory: use a smaller n_jobs."
        ) from error
    finally:
        with warnings.catch_warnings():
            # Stopping early is meant, and joblib would warn of the cancelled work.
            warnings.filterwarnings("ignore", module="joblib")
            arrivals.close()


def _numbered(index: int, unit: Unit, shared: Any) -> tuple[int, Attempt]:
    return index, perform(unit, shared)


def _run_on_cluster(
    units: Mapping[int, Unit], shared: Any, address: str, stop: Callable[[], bool]
) -> Generator[tuple[int, Attempt]]:
    """Yield attempts as they arrive. The scheduler hands a dead worker's units to the others."""
    try:
        import distributed
    except ImportError as error:
        raise InputError("A scheduler needs Dask: install tfs[dask].") from error
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}: start one with `dask scheduler`, and give "
            "the address that it prints."
        ) from error

    with client:
        cluster, given_up = _Cluster(client, address, shared, stop), []
        for index, attempt in cluster.attempts(units):
            if attempt is None:
                given_up.append(index)
            else:
                yield index, attempt
        # Dask blames a death on all that the worker had queued. Alone, a unit answers for itself.
        died = Attempt(error="Every worker that tried it died, perhaps of memory.")
        for alone in sorted(given_up):
            for index, attempt in cluster.attempts({alone: units[alone]}):
                yield index, attempt or died


class _Cluster:
    def __init__(self, client: Any, address: str, shared: Any, stop: Callable[[], bool]) -> None:
        self.client, self.address, self.shared, self.stop = client, address, shared, stop
        self.data: Any = None
        self.deadline = time.monotonic() + _CONNECT_SECONDS

    def attempts(self, units: Mapping[int, Unit]) -> Generator[tuple[int, Attempt | None]]:
        """None stands for a unit that Dask gave up, as too many of its workers died."""
        from distributed import KilledWorker

        client, shared = self.client, self.shared
        if self.data is None or self.data.status == "error":
            # A task, unlike scattered data, is made again when the worker that held it dies.
            self.data = client.submit(lambda: shared, pure=False)
        arrived: SimpleQueue[Any] = SimpleQueue()
        waiting = {}
        for index, unit in units.items():
            future = client.submit(partial(perform, unit), self.data, pure=False, priority=-index)
            future.add_done_callback(arrived.put)
            waiting[future.key] = index, future
        while waiting and not self.stop():
            try:
                index, future = waiting.pop(arrived.get(timeout=_POLL_SECONDS).key)
            except Empty:
                self._check_workers()
                continue
            self.deadline = time.monotonic() + _RESTART_SECONDS
            try:
                attempt = future.result()
            except KilledWorker:
                attempt = None
            except Exception as error:
                raise self._failure(error) from error
            yield index, attempt

    def _check_workers(self) -> None:
        try:
            workers = self.client.nthreads()
        except Exception as error:
            raise self._failure(error) from error
        if workers:
            self.deadline = time.monotonic() + _RESTART_SECONDS
        elif time.monotonic() > self.deadline:
            raise InputError(
                f"The Dask scheduler at {self.address} has no workers: start some with "
                f"`dask worker {self.address}`, and run this again."
            )

    def _failure(self, error: Exception) -> InputError:
        return InputError(
            f"The Dask cluster at {self.address} could not do the work ({error!r}): check that "
            "it is up, and that every worker has this version of tfs."
        )
