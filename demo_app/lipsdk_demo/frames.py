"""Pictures to and from the page.

Decoding a whole frame costs more than reading it, so the page sends only a window around the face.
That is pasted over the last whole frame, and to lipsdk the face never jumps. A face that is near
the camera has more pixels than lipsdk uses, so its frames are also scaled down further.
"""

import cmath
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

import lipsdk

MAX_SIDE_PX = 2048

_USUAL_SIDE_PX, _NEAR_SIDE_PX = 960, 640
# The mouth's share of the frame's side at which a face becomes near, and stops being so. At the
# second, a take's pixels are still no smaller than the frame's.
_NEAR_FROM, _NEAR_UNTIL = 0.072, 0.06
# The weight of one frame in the running mean of that share.
_SMOOTHING = 0.05
_CORNERS_OF_MOUTH = [0, 10]
# In mouth widths: from the mouth up to the middle of the face, and from there to a window's edge.
_TO_MIDDLE = 0.8
_MIN_REACH, _REACH, _MAX_REACH = 1.8, 2.2, 2.8
# JPEG's blocks stay put when a window moves by whole ones, so a still face does not flicker.
_BLOCK_PX = 16

type Pixels = NDArray[np.uint8]


class Window(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    def holds(self, other: "Window") -> bool:
        starts_before = self.left <= other.left and self.top <= other.top
        return starts_before and self.right >= other.right and self.bottom >= other.bottom


class Frames:
    def __init__(self) -> None:
        self._frame: Pixels = np.zeros((0, 0, 3), np.uint8)
        self._window: Window | None = None
        self._mouth_share = 0.0
        self.max_side_px = _USUAL_SIDE_PX
        """What the page should scale the next frames down to."""

    def paste(self, jpeg: bytes, size: tuple[int, int], corner: tuple[int, int]) -> Pixels:
        """The whole frame, of this width and height, with the JPEG at `corner`."""
        (width, height), (left, top) = size, corner
        if self._frame.shape[:2] != (height, width):
            self._frame, self._window = np.zeros((height, width, 3), np.uint8), None
        if (part := cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)) is None:
            raise lipsdk.FrameError("a frame is not a readable JPEG")
        place = self._frame[top : top + part.shape[0], left : left + part.shape[1]]
        if place.shape != part.shape:
            raise lipsdk.FrameError("a JPEG does not fit in its frame")
        cv2.cvtColor(part, cv2.COLOR_BGR2RGB, place)
        return self._frame

    def window(self, lips: NDArray[np.float64] | None, *, speaking: bool) -> Window | None:
        """What the next frames should show: with no face, everything. It moves only if it must."""
        if lips is None:
            self._window = None
            return None
        left, right = (complex(*corner) for corner in lips[_CORNERS_OF_MOUTH].tolist())
        side_px = max(self._frame.shape)
        # Lips purse and stretch in speech, which says nothing of the face's size.
        if not (speaking and self._window):
            self._follow_size(abs(right - left) / side_px)
        mouth_px = self._mouth_share * side_px
        upwards = -1j * cmath.rect(mouth_px, cmath.phase(right - left))
        middle = (left + right) / 2 + _TO_MIDDLE * upwards
        least, usual, most = (
            self._around(middle, reach * mouth_px) for reach in (_MIN_REACH, _REACH, _MAX_REACH)
        )
        if not (self._window and self._window.holds(least) and most.holds(self._window)):
            self._window = usual
        return self._window if usual.left < usual.right and usual.top < usual.bottom else None

    def _follow_size(self, mouth_share: float) -> None:
        weight = _SMOOTHING if self._window else 1.0
        self._mouth_share += weight * (mouth_share - self._mouth_share)
        least = _NEAR_UNTIL if self.max_side_px == _NEAR_SIDE_PX else _NEAR_FROM
        self.max_side_px = _NEAR_SIDE_PX if self._mouth_share > least else _USUAL_SIDE_PX

    def _around(self, middle: complex, reach: float) -> Window:
        height, width = self._frame.shape[:2]

        def edge(place: float, length: int) -> int:
            return min(max(round(place / _BLOCK_PX) * _BLOCK_PX, 0), length)

        return Window(
            edge(middle.real - reach, width),
            edge(middle.imag - reach, height),
            edge(middle.real + reach, width),
            edge(middle.imag + reach, height),
        )


def film(take: lipsdk.Take, frames: int) -> dict[str, object]:
    """Evenly spaced frames of a take, side by side."""
    _, jpeg = cv2.imencode(".jpg", lipsdk.filmstrip(take, frames))
    count = min(frames, len(take.pixels))
    return {"jpeg": jpeg.tobytes(), "frames": count, "duration_s": take.duration_s}
