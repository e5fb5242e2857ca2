"""A tiny picture of the lower face, in which change is cheap to measure."""

import math

import cv2
import numpy as np

from lipsdk.arrays import Floats, Pixels

THUMBNAIL_PX = 24, 22
MOUTH = np.s_[6:16, 6:18]
NOSE = np.s_[0:4, 4:20]
# Turns a change in contrast into about the pixels that the lips moved in a patch.
PIXELS_PER_CONTRAST = 40


def picture_changes(earlier: Pixels, later: Pixels) -> tuple[float, float]:
    """How much the mouth and the nose differ between two thumbnails of a patch."""
    change = np.subtract(later, earlier, dtype=np.float32)
    scale = PIXELS_PER_CONTRAST / max(cv2.mean(earlier[MOUTH])[0], 1.0)
    mouth, nose = (scale * math.sqrt(variance(change[part])) for part in (MOUTH, NOSE))
    return mouth, nose


def variance(values: Floats) -> float:
    # Several times faster than NumPy's on so few values.
    return float(cv2.meanStdDev(values)[1][0, 0]) ** 2
