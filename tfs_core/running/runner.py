"""Runs keyed units of work in this process, on several cores or on a cluster, and resumes them."""

import os
import warnings
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from joblib import Parallel, delayed

from tfs_core.errors import InputError, check_count
from tfs_core.progress import ProgressCallback, should_stop
from tfs_core.running.cluster import run_on_cluster
from tfs_core.running.records import RecordFolder
from tfs_core.running.units import Attempt, Unit, perform

Attempts = list[Attempt | None]
"""In the order of the units; None for one that is not done."""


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
            return run_on_cluster(units, shared, self.scheduler, stop)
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
