"""How every Numba kernel is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL.

    No `fastmath`, which would change results between machines, and no `parallel`: Numba's default
    threading layer aborts the process when two of the dashboard's threads enter it.
    """
    try:
        return numba.njit(function, cache=True, nogil=True, error_model="numpy")
    except RuntimeError:
        # Neither the package folder nor the user's cache is writable.
        return numba.njit(function, nogil=True, error_model="numpy")
