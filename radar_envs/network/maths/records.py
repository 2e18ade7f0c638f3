"""NumPy records: named fields that kernels pass by pointer and Python reads as columns."""

from typing import Any

import numpy as np

Record = Any
Records = Any  # an array of records


def record(**fields: Any) -> np.dtype[np.void]:
    """A dtype from `name=type` or `name=(type, shape)`."""
    return np.dtype(list(fields.items()), align=True)
