"""Names for the types that pass between the stages."""

import os

import numpy as np
from numpy.typing import NDArray

StrPath = str | os.PathLike[str]
Pixels = NDArray[np.uint8]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Indices = NDArray[np.int64]
Paddings = dict[str, Floats]


def is_zero(paddings: Paddings) -> bool:
    return not any(values.any() for values in paddings.values())
