"""How the tree's kernels are compiled, which halves the wait for a first result.

They allocate nothing, so they need no reference counts, and only an entry can be called from
Python.
"""

from typing import Any

import numba
from numba.extending import register_jitable

from tfs_core.jit import Function, kernel

_LEAN = {"_nrt": False, "no_cfunc_wrapper": True}


def kernel_entry(function: Function) -> Function:
    compiled: Any = kernel(function)
    # Plain Python when NUMBA_DISABLE_JIT is set.
    getattr(compiled, "targetoptions", {}).update(_LEAN)
    return compiled


def kernel_part(function: Function) -> Function:
    """A step of a kernel. Called from Python, it runs uncompiled."""
    return register_jitable(error_model="numpy", **_LEAN)(function)


def kernel_stage(function: Function) -> Function:
    """A step that calls others, pasted into its caller: each level would compile them again."""
    pasted: Any = numba.njit(function, inline="always")
    return pasted
