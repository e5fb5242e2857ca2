"""Names for the types that pass between the stages."""

import os

import numpy as np
from numpy.typing import NDArray

type StrPath = str | os.PathLike[str]
type Pixels = NDArray[np.uint8]
type Floats = NDArray[np.float32]
type Doubles = NDArray[np.float64]
type Indices = NDArray[np.int64]
type Paddings = dict[str, Floats]


def is_zero(paddings: Paddings) -> bool:
    return not any(values.any() for values in paddings.values())
