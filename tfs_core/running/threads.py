"""Numerical libraries on one thread: the order of a threaded sum would change its last digits."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_blas_limits = ExitStack()
_holders = 0


@contextmanager
def one_thread() -> Iterator[None]:
    """OpenMP's limit is each thread's own. BLAS's is the process's: the last to leave lifts it."""
    global _holders
    with _pools("openmp").limit(limits=1):
        with _lock:
            if not _holders:
                _blas_limits.enter_context(_pools("blas").limit(limits=1))
            _holders += 1
        try:
            yield
        finally:
            with _lock:
                _holders -= 1
                if not _holders:
                    _blas_limits.close()


@cache
def _pools(api: str) -> ThreadpoolController:
    return ThreadpoolController().select(user_api=api)
