"""Names for the array types, and read-only views."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]


def objects(values: Sequence[Any]) -> NDArray[Any]:
    """An array of Python's own objects, in which text is never padded or cut to one length."""
    return np.array(values, dtype=object)


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """A view that cannot be written to. The array itself is left as it is."""
    view = array.view()
    view.setflags(write=False)
    return view
