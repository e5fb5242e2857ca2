"""What a thumbnail of the lower face can tell between two runs of the landmark model."""

import math
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from lipsdk.arrays import Floats, Pixels
from lipsdk.landmarks.thumbnails import THUMBNAIL_PX, picture_changes
from lipsdk.landmarks.warping import Window

type Cut = Callable[[Window], Pixels]

_BONY = np.s_[0:5, 3:21]
# In the units of `picture_changes`: no longer the same nose.
_JOLTED = 4.0
_MAX_STEP_PX = 1.0


class Comparison(NamedTuple):
    change: float
    """How much the mouth or the nose differs from the keyframe's."""
    shift: complex | None
    """How far the head has moved, in the frame's pixels, unless that is too far to follow."""


class Keyframe:
    """A frame with landmarks, for the frames after it to be compared with."""

    def __init__(self, cut: Cut, patch: Window) -> None:
        step = patch.step * patch.width_px / THUMBNAIL_PX[0]
        self._window = Window(patch.origin, step, *THUMBNAIL_PX)
        self._thumbnail = cut(self._window)
        self._solver = _shift_solver(self._thumbnail)

    def compare(self, cut: Cut, shift: complex) -> Comparison:
        """Compare a later frame, whose head is thought to have moved by `shift`."""
        thumbnail = cut(self._window.moved(shift))
        change = np.subtract(thumbnail[_BONY], self._thumbnail[_BONY], dtype=np.float32)
        further = complex(*(self._solver @ change.ravel()))
        mouth, nose = picture_changes(self._thumbnail, thumbnail)
        if nose > _JOLTED or abs(further) > _MAX_STEP_PX:
            return Comparison(math.inf, None)
        return Comparison(max(mouth, nose), shift - further * self._window.step)


def _shift_solver(thumbnail: Pixels) -> Floats:
    """One Lucas-Kanade step: from a change in the nose's pixels to the move that made it."""
    slopes: Floats = np.array(
        [
            cv2.Sobel(thumbnail, cv2.CV_32F, *axis, ksize=1, scale=0.5)[_BONY].ravel()
            for axis in ((1, 0), (0, 1))
        ]
    )
    # Without their mean, a change of light is no move.
    slopes -= slopes.mean(1, keepdims=True)
    solver: Floats = cv2.invert(slopes.dot(slopes.T))[1] @ slopes
    return solver
