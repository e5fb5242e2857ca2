"""Speaker augmentation: one talker made to look and move like another."""

from dataclasses import replace
from typing import Any, cast

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from lipsdk.arrays import Floats, Pixels
from lipsdk.endpointing.motion import mouth_shape
from lipsdk.takes import LIP_POINTS, PATCH_MOUTH, Take

_FRAMES_FOR_A_MEAN = 8
_SUBPIXEL_BITS = 3
_UNIT_GAIN = 128
_LIP_REACH_PX = 18
_TOP_OF_UPPER_LIP = np.s_[3:8]
_BEARD_SHARE = 0.4


def as_another_speaker(take: Take, other: Take, rng: Generator) -> Take:
    """Shade `take` towards the look of `other`, with other lips that move less or more."""
    if take.pixels.shape[1:] != other.pixels.shape[1:]:
        return take
    own = _mean_face(take)
    shade = (_mean_face(other) / own) ** np.float32(rng.uniform(0, 1))
    shade /= (shade * own).mean() / min(float(own.mean()), 128)
    pixels = _shaded(take, shade).pixels
    if take.lips is not None:
        pixels = _exaggerated(_tinted(pixels, take.lips, rng), take.lips, rng)
    return replace(take, pixels=pixels)


def with_facial_hair(take: Take, rng: Generator) -> Take:
    """Darken the skin above the upper lip, and sometimes the chin, with a grainy texture."""
    if take.lips is None:
        return take
    rows, columns = _places(take.pixels)
    across = columns - PATCH_MOUTH.real
    middle = take.lips[:, _TOP_OF_UPPER_LIP, 1].mean() - rng.uniform(3, 7) + across**2 / 130
    hair = np.exp(
        -((across / rng.uniform(16, 28)) ** 4) - ((rows - middle) / rng.uniform(3, 7)) ** 2
    )
    if rng.random() < _BEARD_SHARE:
        beard = 0.5 + 0.5 * np.tanh((rows - PATCH_MOUTH.imag - rng.uniform(12, 22)) / 4)
        hair = np.maximum(hair, rng.random() * beard)
    grain = 1 + 0.5 * cv2.resize(rng.standard_normal((24, 48)), hair.shape[::-1])
    return _shaded(take, 1 - np.clip(rng.uniform(0.2, 0.8) * hair * grain, -0.2, 0.9))


def _shaded(take: Take, gains: NDArray[np.floating[Any]]) -> Take:
    gains = gains.astype(np.float32)
    frames = [cv2.multiply(frame, gains, dtype=cv2.CV_8U) for frame in take.pixels]
    return replace(take, pixels=np.array(frames, np.uint8))


def _places(frames: Pixels) -> list[Floats]:
    """Each pixel's row, and its column."""
    return list(np.indices(frames.shape[1:], np.float32).reshape(2, *frames.shape[1:]))


def _mean_face(take: Take) -> Floats:
    frames = take.pixels[:: max(len(take.pixels) // _FRAMES_FOR_A_MEAN, 1)]
    return cast(Floats, cv2.GaussianBlur(frames.mean(0, dtype=np.float32) + 4, (0, 0), 1))


def _tinted(pixels: Pixels, lips: Floats, rng: Generator) -> Pixels:
    """Give the skin, the lips and the inside of the mouth each another tone."""
    skin = rng.uniform(0.6, 1.0)
    tones = _UNIT_GAIN * np.array([skin * rng.uniform(0.65, 1.15), rng.uniform(0.5, 1.2)])
    gains = np.full_like(pixels, _UNIT_GAIN * skin)
    rings = (lips * 2**_SUBPIXEL_BITS).astype(np.int32).reshape(-1, 2, LIP_POINTS // 2, 2)
    for gain, outlines in zip(gains, rings, strict=True):
        for outline, tone in zip(outlines, tones.tolist(), strict=True):
            cv2.fillPoly(gain, [outline], (tone,), shift=_SUBPIXEL_BITS)
    width = pixels.shape[2]
    soft = cv2.blur(gains.reshape(-1, width), (3, 3))
    tinted = cv2.multiply(pixels.reshape(-1, width), soft, scale=1 / _UNIT_GAIN)
    return cast(Pixels, tinted.reshape(pixels.shape))


def _exaggerated(pixels: Pixels, lips: Floats, rng: Generator) -> Pixels:
    """Stretch each frame in step with how far its mouth is opened and spread."""
    _, heights, widths = mouth_shape(lips).T
    # A talker who already moves a lot is not made to move much more.
    vigour = rng.uniform(-0.4, min(8 / (np.ptp(heights) + 1), 1.5))
    openings = vigour * (heights - heights.min())
    spreads = vigour * rng.random() * (widths - widths.mean()) / 2
    rows, columns = _places(pixels)
    # The jaw does most of the opening.
    down = 0.2 + 0.5 * np.tanh((rows - PATCH_MOUTH.imag - 2) / (4 + 0.6 * abs(openings).max()))
    across = np.tanh((columns - PATCH_MOUTH.real) / _LIP_REACH_PX)
    down = (down * (1 - 0.6 * across**2)).astype(np.float32)
    moved = np.empty_like(pixels)
    for index, (opening, spread) in enumerate(
        zip(openings.tolist(), spreads.tolist(), strict=True)
    ):
        x, y = cv2.scaleAdd(across, -spread, columns), cv2.scaleAdd(down, -opening, rows)
        cv2.remap(pixels[index], x, y, cv2.INTER_LINEAR, moved[index], cv2.BORDER_REPLICATE)
    return moved
