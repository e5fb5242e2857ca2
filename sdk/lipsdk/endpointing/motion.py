"""How much the mouth moves.

Landmarks jitter on a small or dim face, and pixels change with the light and the turn of the head.
Speech changes both, so the measure is the geometric mean of the two. It is in about the pixels of
a patch.
"""

import math
from collections import deque
from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np

from lipsdk.arrays import Floats, Pixels
from lipsdk.landmarks.thumbnails import MOUTH, NOSE, PIXELS_PER_CONTRAST, THUMBNAIL_PX, variance
from lipsdk.takes import Take

# Movement is measured over a time and not a number of frames, so every frame rate gives the same.
LAG_S = 0.12

_MOUTH_CROP_THUMBNAIL_PX = 12, 8
# Sensor noise and a shaky crop change the nose as much as the mouth, and speech does not.
_NOISE_HISTORY_S = 1.0
_NOISE_ALLOWANCE = 1.5

# Rows: the gap between the lips, the mouth's height, and its width, which jitters more.
_SHAPE_WEIGHTS = np.zeros((3, 40, 2), np.float32)
_SHAPE_WEIGHTS[0, 33:38, 1] = _SHAPE_WEIGHTS[1, 13:18, 1] = 0.2
_SHAPE_WEIGHTS[0, 23:28, 1] = _SHAPE_WEIGHTS[1, 3:8, 1] = -0.2
_SHAPE_WEIGHTS[2, [0, 10], 0] = -0.7, 0.7


class _Look(NamedTuple):
    time_s: float
    mouth: Floats
    nose: Floats | None = None
    shape: Floats | None = None


class MotionMeter:
    """Takes patches in order and says how far the mouth has moved in the last `LAG_S`."""

    def __init__(self) -> None:
        self._looks: deque[_Look] = deque()
        self._noises: deque[tuple[float, float]] = deque()

    def push(self, time_s: float, pixels: Pixels, lips: Floats | None) -> float:
        looks, now = self._looks, _look(time_s, pixels, lips)
        while len(looks) > 1 and looks[0].time_s + looks[1].time_s < 2 * (time_s - LAG_S):
            looks.popleft()
        looks.append(now)
        if (then := looks[0]) is now:
            return 0.0
        change = variance(now.mouth - then.mouth)
        if now.nose is None or then.nose is None or now.shape is None or then.shape is None:
            return PIXELS_PER_CONTRAST * math.sqrt(change)
        noise = self._noise(time_s, variance(now.nose - then.nose))
        seen = PIXELS_PER_CONTRAST * math.sqrt(max(change - _NOISE_ALLOWANCE * noise, 0))
        return math.sqrt(seen * math.dist(now.shape, then.shape))

    def _noise(self, time_s: float, nose_change: float) -> float:
        self._noises.append((time_s, nose_change))
        while self._noises[0][0] < time_s - _NOISE_HISTORY_S:
            self._noises.popleft()
        return median(change for _, change in self._noises)


def mouth_shape(lips: Floats) -> Floats:
    """`[..., point, xy]` as `[..., (gap, height, width)]`, which a swaying head leaves alone."""
    shape: Floats = np.einsum("...pc,spc->...s", lips, _SHAPE_WEIGHTS)
    return shape


def movements(take: Take) -> Iterator[float]:
    """The meter's reading at each frame."""
    lips = [None] * len(take.times_s) if take.lips is None else take.lips
    return map(MotionMeter().push, take.times_s.tolist(), take.pixels, lips)


def _look(time_s: float, pixels: Pixels, lips: Floats | None) -> _Look:
    size = _MOUTH_CROP_THUMBNAIL_PX if lips is None else THUMBNAIL_PX
    small = np.asarray(cv2.resize(pixels.astype(np.float32), size, interpolation=cv2.INTER_AREA))
    mouth = small if lips is None else small[MOUTH]
    light = max(float(mouth.sum()) / mouth.size, 1.0)
    if lips is None:
        return _Look(time_s, mouth / light)
    return _Look(time_s, mouth / light, small[NOSE] / light, mouth_shape(lips))
