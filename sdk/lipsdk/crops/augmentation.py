"""A take as it might have looked on another day or, at full strength, on another face."""

from functools import cache
from typing import cast

import cv2
import numpy as np
from numpy.random import Generator

from lipsdk.arrays import Doubles, Floats
from lipsdk.crops.rendering import Grid, crop_grid, cut, even_times, resample
from lipsdk.manifest import CropRecipe
from lipsdk.takes import Take

_NOISE_FRAMES = 256


def vary(
    take: Take, recipe: CropRecipe, frames: int, rng: Generator, strength: float = 1.0
) -> Floats:
    """Render `take` at a length of `frames` with a random pose, pace, light and camera."""
    return vary_at(take, recipe, paced(take, frames, rng, strength), rng, strength)


def vary_at(
    take: Take, recipe: CropRecipe, times_s: Doubles, rng: Generator, strength: float = 1.0
) -> Floats:
    grid = _posed(crop_grid(recipe), rng, strength, can_zoom_in=take.lips is not None)
    crops = cut(take, recipe, grid, _drift(take.times_s, rng, strength))
    crops = _filmed(_lit(crops, rng, strength), rng, strength)
    kept = _frames_of_a_slower_camera(take, rng, strength)
    return resample(crops[kept], take.times_s[kept], times_s)


def _posed(grid: Grid, rng: Generator, strength: float, *, can_zoom_in: bool) -> Grid:
    x, y = grid.real, grid.imag
    # Lips differ in thickness and curve, which no straight-line map can imitate.
    bends = np.stack([_smooth_field(grid.shape, 4, rng) for _ in "xy"]) * 0.02 * strength
    size, aspect, tilt, shear, turn, right, down = rng.uniform(-strength, strength, 7)
    x = (x + bends[0] + 0.12 * shear * y + 0.25 * turn * x * x) * np.exp(-0.08 * aspect)
    y = (y + bends[1]) * np.exp(0.12 * aspect)
    # Only strangers are mirrored or boxed tightly, as mouth-only corpora are.
    if rng.random() < strength - 0.5:
        x = -x
    if can_zoom_in and rng.random() < 0.3 * (strength - 0.5):
        x, y = 0.7 * x, 0.6 * y
    moved: Grid = (x + 1j * y) * np.exp(0.18 * size + 0.14j * tilt) + 0.05 * (right + 1j * down)
    return moved


def _drift(times_s: Doubles, rng: Generator, strength: float) -> Grid:
    """A tracker's sway and tremble."""
    sway, tremble = rng.random(2) ** 2 * strength
    waves = np.sin(np.outer(times_s, rng.uniform(1, 9, 2)) + rng.uniform(0, 7, 2))
    offsets = 0.02 * sway * waves + 0.004 * tremble * rng.standard_normal(waves.shape)
    drift: Grid = offsets[:, 0] + 1j * offsets[:, 1]
    return drift


def _lit(crops: Floats, rng: Generator, strength: float) -> Floats:
    shape = crops.shape[1:]
    crops = (crops + np.float32(0.01)) ** np.float32(np.exp(0.6 * strength * rng.uniform(-1, 1)))
    # Broad shade stands for a lamp to one side, fine shade for stubble and the lips' own tone.
    shade = 0.25 * rng.random() * _smooth_field(shape, 2, rng)
    shade += 0.12 * rng.random() * _smooth_field(shape, 6, rng)
    crops *= np.exp(strength * shade).astype(np.float32)
    return crops


def _filmed(crops: Floats, rng: Generator, strength: float) -> Floats:
    frames, height, width = crops.shape
    if rng.random() < 0.5:
        sigma = 0.3 + rng.random() * strength * width / 48
        stacked = cv2.GaussianBlur(crops.reshape(-1, width), (0, 0), sigma)
        crops = cast(Floats, stacked.reshape(frames, height, width))
    bank = _noise(height, width)
    noise = bank[rng.integers(len(bank), size=frames)]
    crops += np.float32(0.2 * strength * rng.random() ** 2 * crops[0].std()) * noise
    return crops


def _frames_of_a_slower_camera(take: Take, rng: Generator, strength: float) -> slice:
    is_fast = len(take.times_s) > max(20 * take.duration_s, 8)
    return (
        slice(rng.integers(2), None, 2)
        if is_fast and rng.random() < 0.3 * strength
        else slice(None)
    )


def paced(take: Take, frames: int, rng: Generator, strength: float = 1.0) -> Doubles:
    """Times that hurry through some parts and linger on others."""
    knots = 2 + int(take.duration_s / 0.2)
    elapsed = np.append(0, np.exp(0.35 * strength * rng.standard_normal(knots)).cumsum())
    steps: Doubles = np.linspace(0, elapsed[-1], frames)
    return np.interp(steps, elapsed, even_times(take, knots + 1))


def _smooth_field(shape: tuple[int, ...], cells: int, rng: Generator) -> Doubles:
    coarse = rng.standard_normal((cells, cells))
    return cast(Doubles, cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC))


@cache
def _noise(height: int, width: int) -> Floats:
    """Drawing fresh noise would take longer than all the rest."""
    return np.random.default_rng(0).standard_normal((_NOISE_FRAMES, height, width), np.float32)
