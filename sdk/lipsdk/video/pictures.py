"""One frame's pixels, in colour for the landmark model and in grey for everything else."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from lipsdk.arrays import Pixels
from lipsdk.errors import FrameError, LimitError
from lipsdk.limits import MAX_FRAME_SIDE_PX

_TO_RGB = {1: cv2.COLOR_GRAY2RGB, 4: cv2.COLOR_RGBA2RGB}
_MIN_SIDE_PX = 8
# Video keeps black at 16 and white at 235.
_LUMA_GAIN = 255 / 219
_LUMA_BLACK = 16


@dataclass(frozen=True, eq=False)
class Picture:
    """Colour is worked out on demand, because few frames of a file ever need it."""

    rgb: Callable[[], Pixels]
    pixels: Pixels
    """RGB, BGR, or a video's own luma plane."""
    is_bgr: bool = False

    @classmethod
    def of(cls, frame: object, *, bgr: bool = False) -> "Picture":
        pixels = as_rgb(frame)
        if bgr:
            return cls(lambda: cast(Pixels, cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)), pixels, True)
        return cls(lambda: pixels, pixels)

    def grey(self, rows: slice = slice(None), columns: slice = slice(None)) -> Pixels:
        part = self.pixels[rows, columns]
        if part.ndim == 3:
            conversion = cv2.COLOR_BGR2GRAY if self.is_bgr else cv2.COLOR_RGB2GRAY
            return cast(Pixels, cv2.cvtColor(part, conversion))
        return cast(Pixels, cv2.addWeighted(part, _LUMA_GAIN, part, 0, -_LUMA_GAIN * _LUMA_BLACK))


def as_rgb(frame: object) -> Pixels:
    """Check a caller's grey, RGB or RGBA frame and return it as contiguous RGB."""
    if not isinstance(frame, np.ndarray):
        raise FrameError(f"a frame must be a NumPy array, not {type(frame).__name__}")
    if frame.dtype != np.uint8:
        raise FrameError(f"a frame must have dtype uint8, not {frame.dtype}")
    channels = frame.shape[2] if frame.ndim == 3 else 1
    if frame.ndim not in (2, 3) or channels not in (1, 3, 4) or min(frame.shape[:2]) < _MIN_SIDE_PX:
        raise FrameError(
            f"a frame must have shape (height, width) or (height, width, 1, 3 or 4) and sides of"
            f" at least {_MIN_SIDE_PX} px, not {frame.shape}"
        )
    check_size(frame.shape[1], frame.shape[0], "frame")
    pixels = np.ascontiguousarray(frame)
    return cast(Pixels, pixels if channels == 3 else cv2.cvtColor(pixels, _TO_RGB[channels]))


def check_size(width: int, height: int, source: object) -> None:
    if max(width, height) > MAX_FRAME_SIDE_PX:
        raise LimitError(
            f"{source}: {width}x{height} is over the limit of {MAX_FRAME_SIDE_PX} px a side"
        )
