"""A take's patches in, the crops that one model reads out: its size, its place, its frame rate."""

import cv2
import numpy as np
from numpy.typing import NDArray

from lipsdk.arrays import Doubles, Floats
from lipsdk.manifest import CropRecipe
from lipsdk.takes import PATCH_EYE_SPAN_PX, PATCH_MOUTH, Take

MIN_FRAMES = 4

type Grid = NDArray[np.complex128]


def render(take: Take, recipe: CropRecipe) -> Floats:
    """Return `[frame, row, column]` in 0 to 1."""
    times_s = even_times(take, frame_count(take.duration_s, recipe))
    return resample(cut(take, recipe, crop_grid(recipe)), take.times_s, times_s)


def frame_count(duration_s: float, recipe: CropRecipe) -> int:
    return recipe.frames or max(round(duration_s * recipe.fps), MIN_FRAMES)


def even_times(take: Take, frames: int) -> Doubles:
    return np.linspace(float(take.times_s[0]), float(take.times_s[-1]), frames)


def crop_grid(recipe: CropRecipe) -> Grid:
    """Each pixel's place as `x + iy` from the crop's centre, in crop widths."""
    columns, rows = (np.arange(n) - (n - 1) / 2 for n in (recipe.width_px, recipe.height_px))
    grid: Grid = np.add.outer(1j * rows, columns) / recipe.width_px
    return grid


def cut(take: Take, recipe: CropRecipe, grid: Grid, drift: Grid | None = None) -> Floats:
    """Sample every patch at `grid`, which `drift` moves in each frame."""
    if take.lips is None:
        # Video that came cut to the mouth has no face to measure, so it fills the crop.
        size = np.array(take.pixels.shape[:0:-1])
        scale, centre = size * [1, recipe.width_px / recipe.height_px], (size - 1) / 2
    else:
        scale = np.full(2, recipe.span * PATCH_EYE_SPAN_PX)
        centre = np.array([PATCH_MOUTH.real, PATCH_MOUTH.imag + recipe.drop * PATCH_EYE_SPAN_PX])
    columns = (grid.real * scale[0] + centre[0]).astype(np.float32)
    rows = (grid.imag * scale[1] + centre[1]).astype(np.float32)
    crops = np.empty((len(take.pixels), *grid.shape), np.uint8)
    shifts = [0j] * len(crops) if drift is None else (drift * scale[0]).tolist()
    for patch, crop, shift in zip(take.pixels, crops, shifts, strict=True):
        x, y = columns + shift.real, rows + shift.imag
        cv2.remap(patch, x, y, cv2.INTER_LINEAR, crop, cv2.BORDER_REPLICATE)
    return np.multiply(crops, np.float32(1 / 255), dtype=np.float32)


def resample(values: Floats, times_s: Doubles, wanted_s: Doubles) -> Floats:
    """Interpolate along the first axis; the ends are held."""
    places = np.interp(wanted_s, times_s, np.arange(len(times_s)))
    before = places.astype(np.int64)
    after = np.minimum(before + 1, len(times_s) - 1)
    shares = (places - before).astype(np.float32).reshape(-1, *[1] * (values.ndim - 1))
    first: Floats = values[before]
    first += shares * (values[after] - first)
    return first
