"""Cutting a turned and scaled window out of a frame."""

from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from lipsdk.arrays import Pixels


@dataclass(frozen=True)
class Window:
    """Maps a window's point `z` to `origin + step * z` in the frame. Points are `x + iy`."""

    origin: complex
    step: complex
    width_px: int
    height_px: int

    def moved(self, shift: complex) -> "Window":
        return Window(self.origin + shift, self.step, self.width_px, self.height_px)

    def cut(self, frame: Pixels) -> Pixels:
        origin, step = self.origin, self.step
        # Bilinear sampling alone would alias, and keep all the noise, of a large face.
        if (shrink := round(abs(step))) > 1:
            across, down = step * self.width_px, step * self.height_px * 1j
            corners = origin, origin + across, origin + down, origin + across + down
            rows = _whole_blocks([corner.imag for corner in corners], shrink, frame.shape[0])
            columns = _whole_blocks([corner.real for corner in corners], shrink, frame.shape[1])
            if (part := frame[rows, columns]).size:
                frame = _shrunk(part, shrink)
                first_centre = complex(columns.start, rows.start) + (shrink - 1) * (0.5 + 0.5j)
                origin, step = (origin - first_centre) / shrink, step / shrink
        matrix = [[step.real, -step.imag, origin.real], [step.imag, step.real, origin.imag]]
        window = cv2.warpAffine(
            frame,
            np.array(matrix),
            (self.width_px, self.height_px),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        return cast(Pixels, window)


def _shrunk(pixels: Pixels, factor: int) -> Pixels:
    """OpenCV halves an image several times faster than it shrinks one by any other factor."""
    step = factor if factor % 2 else 2
    size = pixels.shape[1] // step, pixels.shape[0] // step
    smaller = cast(Pixels, cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))
    return smaller if step == factor else _shrunk(smaller, factor // step)


def _whole_blocks(places: list[float], block: int, length: int) -> slice:
    start = min(max(int(min(places)) - block, 0), length)
    stop = max(min(int(max(places)) + 2 * block, length), start)
    return slice(start, stop - (stop - start) % block)
