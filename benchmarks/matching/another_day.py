"""A clip as it might look on another day. This is a simulation on whole frames, before tracking."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from lipsdk import Clip, Take
from lipsdk.endpointing.recordings import crop_take
from lipsdk.video.files import TimedFrame, TimedPicture, decode
from lipsdk.video.pictures import Picture


def changed_take(clip: Clip, seed: int) -> Take:
    """Crop the clip with its light, size, tilt, sharpness, speed and frame rate all changed."""
    frames = _changed(list(decode(Path(clip.path))), np.random.default_rng(seed))
    return crop_take(frames, str(clip.path), sparse=True).saying(clip.text)


def _changed(frames: list[TimedFrame], rng: np.random.Generator) -> Iterator[TimedPicture]:
    height, width = frames[0][0].shape[:2]
    light, size, tilt, speed, lamp = rng.choice([-1, 1], 5) * rng.uniform(0.5, 1, 5)
    pose = cv2.getRotationMatrix2D((width / 2, height / 2), 10 * tilt, 1.25**size)
    tones = (255 * (np.arange(256) / 255) ** 1.4**light).astype(np.float32)
    shade = (1 + 0.4 * lamp * np.linspace(-1, 1, width, dtype=np.float32))[:, None]
    blur_px, fps = rng.uniform(0.5, 1.2), rng.choice([12, 20, 24, 30])
    times_s = np.array([time_s for _, time_s in frames]) * 1.2**speed
    for time_s in np.arange(0, times_s[-1] + 0.5 / fps, 1 / fps):
        frame, _ = frames[np.abs(times_s - time_s).argmin()]
        frame = cv2.warpAffine(frame, pose, (width, height), borderMode=cv2.BORDER_REPLICATE)
        lit = cv2.LUT(cv2.GaussianBlur(frame, (0, 0), blur_px), tones) * shade
        yield Picture.of(lit.clip(0, 255).astype(np.uint8)), float(time_s)
