"""Names for the kinds of array that the core passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Labels = NDArray[Any]
"""Coded by an `Outcome`: class codes, or floats."""
