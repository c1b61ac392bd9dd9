"""Units of work on a Dask cluster."""

import time
from collections.abc import Callable, Generator, Mapping
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from tfs_core.errors import InputError
from tfs_core.running.units import Attempt, Unit, perform

_CONNECT_SECONDS = 10
_RESTART_SECONDS = 60
"""How long a cluster that had workers may be without any."""
_POLL_SECONDS = 0.2


def run_on_cluster(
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
        cluster, suspects = _Cluster(client, address, shared, stop), []
        for index, attempt in cluster.attempts(units):
            if attempt is None:
                suspects.append(index)
            else:
                yield index, attempt
        # Dask blames a death on all that the worker had queued. Alone, a unit answers for itself.
        died = Attempt(error="Every worker that tried it died, perhaps of memory.")
        for suspect in sorted(suspects):
            for index, attempt in cluster.attempts({suspect: units[suspect]}):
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
