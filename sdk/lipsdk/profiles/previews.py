"""Pictures of a take, for a person to see what was recorded."""

from pathlib import Path

import numpy as np
from PIL import Image

from lipsdk.arrays import Pixels, StrPath
from lipsdk.atomic import replacing
from lipsdk.errors import StorageError
from lipsdk.takes import Take

_ZOOM = 3
_MIN_FRAME_MS = 20
_HOLD_MS = 600


def filmstrip(take: Take, frames: int = 12) -> Pixels:
    """Evenly spaced frames side by side, as one grey `[row, column]` picture."""
    chosen = np.linspace(0, len(take.pixels) - 1, min(frames, len(take.pixels))).round()
    return np.hstack(list(take.pixels[chosen.astype(int)]))


def save_preview(take: Take, path: StrPath) -> None:
    """Write a `.gif` that plays at the take's own pace, or a `.png` filmstrip."""
    path = Path(path)
    if (kind := path.suffix.lower()) not in (".gif", ".png"):
        raise StorageError(f"{path}: a preview's name must end in .gif or .png")
    with replacing(path) as file:
        if kind == ".png":
            Image.fromarray(filmstrip(take)).save(file, "PNG")
            return
        size = _ZOOM * take.pixels.shape[2], _ZOOM * take.pixels.shape[1]
        first, *rest = (Image.fromarray(frame).resize(size) for frame in take.pixels)
        # Rounding the times and not their steps keeps the pace: GIF counts hundredths.
        steps_ms = np.maximum(10 * np.diff(np.round(100 * take.times_s)), _MIN_FRAME_MS)
        durations = [*steps_ms.astype(int).tolist(), _HOLD_MS]
        first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
