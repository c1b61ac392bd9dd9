"""Units of work on a Dask cluster."""

from collections.abc import Callable, Generator, Mapping
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from tfs_core.errors import InputError
from tfs_core.running.units import Attempt, Unit, perform

_CONNECT_SECONDS = 10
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
        # A task, unlike scattered data, is made again when the worker that held it dies.
        data = client.submit(lambda: shared, pure=False)
        arrived: SimpleQueue[Any] = SimpleQueue()
        waiting = {}
        for index, unit in units.items():
            future = client.submit(partial(perform, unit), data, pure=False, priority=-index)
            future.add_done_callback(arrived.put)
            waiting[future.key] = index, future
        while waiting and not stop():
            try:
                index, future = waiting.pop(arrived.get(timeout=_POLL_SECONDS).key)
            except Empty:
                continue
            try:
                yield index, future.result()
            except distributed.KilledWorker:
                yield index, Attempt(error="Every worker that tried it died, perhaps of memory.")
            except Exception as error:
                raise InputError(
                    f"The Dask cluster at {address} could not do the work ({error!r}): check that "
                    "it is up, and that every worker has this version of tfs."
                ) from error
