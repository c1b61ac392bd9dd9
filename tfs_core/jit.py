"""How every Numba kernel is compiled.

No `fastmath`, which would change results between machines, and no `parallel`: Numba's default
threading layer aborts the process when two of the dashboard's threads enter it.

The three classes here override methods that Numba does not promise to keep. Were one renamed,
Numba's own way would return: slower to compile, and blind to edits of a kernel in another file.
"""

import gc
import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])


class _Library(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        """Left to the passes over the whole module, which follow."""


class _Compiler(Compiler):
    """Numba's own, less some work that makes no code faster."""

    def compile_extra(self, function: Any) -> Any:
        if self.state.library is None:
            self.state.library = _Library(self.state.targetctx.codegen(), function.__qualname__)
            self.state.library.enable_object_caching()
        # Compiling makes millions of objects, and each collection would visit all the libraries'.
        collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if collecting:
                gc.enable()


_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "pipeline_class": _Compiler}
# Code that allocates nothing needs no reference counts, which are slow to compile and to run.
_UNCOUNTED = {"_nrt": False}
_SOURCES: dict[int, Any] = {}
"""The Python function of everything compiled, by the id of what stands for it."""


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL."""
    return _entry(function, _OPTIONS)


def lean_kernel(function: Function) -> Function:
    """A kernel that makes no arrays, and so compiles sooner."""
    return _entry(function, _OPTIONS | _UNCOUNTED)


def kernel_part(function: Function) -> Function:
    """A step of a kernel that makes no arrays. Called from Python, it runs uncompiled."""
    return _noted(register_jitable(**_OPTIONS, **_UNCOUNTED)(function), function)


def kernel_line(function: Function) -> Function:
    """A step so short that calling it would cost more than doing it."""
    return _noted(register_jitable(forceinline=True, **_OPTIONS, **_UNCOUNTED)(function), function)


def kernel_stage(function: Function) -> Function:
    """A step that calls others, pasted into its caller: each level would compile them again."""
    return _noted(numba.njit(function, inline="always"), function)


def _entry(function: Function, options: dict[str, Any]) -> Function:
    compiled = numba.njit(function, nogil=True, **options)
    # Where neither the package folder nor the user's cache is writable, each process compiles.
    with suppress(RuntimeError, AttributeError):
        compiled.enable_caching()
        compiled._cache = _DiskCache(function)
    return _noted(compiled, function)


def _noted(compiled: Any, function: Function) -> Function:
    _SOURCES[id(compiled)] = function
    return compiled


class _DiskCache(FunctionCache):
    """Numba watches a kernel's own file only, but its code includes the kernels that it calls."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        if others := sorted(_files_reached(function, set()) - {inspect.getfile(function)}):
            index = self._cache_file
            index._source_stamp = (index._source_stamp, *map(_digest, others))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # A full disk costs the next process some time, not this one its result.
        with suppress(OSError):
            super().save_overload(signature, compiled)


def _files_reached(function: Any, found: set[str]) -> set[str]:
    """The function's file, and those of the kernels that it imports, at any remove."""
    if (file := inspect.getfile(function)) not in found:
        found.add(file)
        for value in list(function.__globals__.values()):
            if id(value) in _SOURCES:
                _files_reached(_SOURCES[id(value)], found)
    return found


@cache
def _digest(file: str) -> bytes:
    return hashlib.sha256(Path(file).read_bytes()).digest()
