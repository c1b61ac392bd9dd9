"""How every Numba kernel is compiled.

No `fastmath`, which would change results between machines, and no `parallel`: Numba's default
threading layer aborts the process when two of the dashboard's threads enter it.
"""

import inspect
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function, **options: Any) -> Function:
    """Compile on first use, cache on disk, and release the GIL."""
    # Numba's cache watches a kernel's own file only, though its code includes the kernels that it
    # calls. It files the code under the kernel's name, so their checksum goes into that.
    called = sorted(_kernel_files(function.__globals__, set()))
    function.__qualname__ += f"_{zlib.crc32(b''.join(file.read_bytes() for file in called)):x}"
    compiled = numba.njit(function, nogil=True, error_model="numpy", **options)
    with suppress(RuntimeError):  # Neither the package's folder nor the user's cache is writable.
        compiled._cache = _OptionalCache(function)
    return compiled


class _OptionalCache(FunctionCache):
    """Numba's cache, except that a full disk only means compiling again in the next process."""

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except OSError:
            # The index is written first, and may now point at the code of an earlier version.
            with suppress(OSError):
                Path(self._cache_file._index_path).unlink()


def kernel_part(function: Function) -> Function:
    """A step that only kernels call. Called from Python, it runs uncompiled."""
    return register_jitable(error_model="numpy")(function)


def kernel_stage(function: Function) -> Function:
    """A step that calls others, pasted into its caller: each level would compile them again."""
    return numba.njit(function, inline="always")


def _kernel_files(names: dict[str, Any], found: set[Path]) -> set[Path]:
    """The files in `kernels` folders from which `names` were imported, at any remove."""
    for value in list(names.values()):
        home = inspect.getmodule(value) if callable(value) else None
        if home is not None and "kernels" in home.__name__.split("."):
            file = Path(inspect.getfile(home))
            if file not in found:
                found.add(file)
                _kernel_files(vars(home), found)
    return found
