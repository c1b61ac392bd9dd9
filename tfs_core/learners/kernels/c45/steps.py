"""How the steps of a tree are compiled: without counting references to their arrays.

They allocate nothing, and hand some thirty arrays to each other at every node. Counting those makes
a search up to 1.8 times slower. Numba does not promise to keep the switch: its version is capped.
"""

from numba.extending import register_jitable

from tfs_core.jit import Function, kernel


def tree_kernel(function: Function) -> Function:
    return kernel(function, _nrt=False)


def tree_step(function: Function) -> Function:
    return register_jitable(error_model="numpy", _nrt=False)(function)


def tree_line(function: Function) -> Function:
    """A step so short that calling it would cost more than doing it."""
    return register_jitable(error_model="numpy", _nrt=False, forceinline=True)(function)
