"""Real clips made into what a camera would see."""

import itertools
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from lipsdk import Clip, Take
from lipsdk.arrays import Pixels
from lipsdk.endpointing.motion import LAG_S, movements
from lipsdk.endpointing.vad import speech_in
from lipsdk.video.files import TimedFrame, decode

GRID_FPS = 25
CAMERA_PX = 1280, 720
GAPS_S = 0.5, 3.0
INNER_PAUSES_S = 0.3, 1.5
NOISE_LEVELS = 2.0


@dataclass(frozen=True)
class Placed:
    """A clip in a stream. `holds` says how many more times some of its frames are shown."""

    clip: Clip
    holds: dict[int, int]
    start_s: float
    """The lips' first movement, on the stream's clock."""
    end_s: float
    """Their last."""


def frames_of(clip: Clip) -> list[Pixels]:
    return [frame for frame, _ in decode(Path(clip.path))]


def lay_out(takes: dict[Clip, Take], fps: float, *, halting: bool) -> list[Placed]:
    """The clips in a random order. If `halting`, each of several words gets a pause inside."""
    rng, placed, clock = random.Random(0), [], 0
    for clip in rng.sample(list(takes), len(takes)):
        take, frames = takes[clip], len(frames_of(clip))
        half_gap, pause = rng.uniform(*GAPS_S) / 2, rng.uniform(*INNER_PAUSES_S)
        start_s, end_s = speech_in(take) or (take.start_s, take.times_s[-1])
        # The meter goes on showing a movement for `LAG_S`, unless the clip ends first.
        end_s -= LAG_S if end_s < take.times_s[-1] else 0
        holds = dict.fromkeys((0, frames - 1), round(half_gap * fps))
        if halting and " " in clip.text:
            holds[round(_quietest_s(take, start_s, end_s) * fps)] = round(pause * fps)
        before, inside = clock + holds[0], sum(holds.values()) - holds[0] - holds[frames - 1]
        placed.append(Placed(clip, holds, before / fps + start_s, (before + inside) / fps + end_s))
        clock += frames + sum(holds.values())
    return placed


def joined(placed: Iterable[Placed], fps: float) -> Iterator[TimedFrame]:
    """Held frames get a sensor's noise. The picture jumps in the middle of each gap."""

    def frames(one: Placed) -> Iterator[Pixels]:
        for index, frame in enumerate(frames_of(one.clip)):
            yield frame
            yield from (noisy(frame, turn) for turn in range(one.holds.get(index, 0)))

    return timed(itertools.chain.from_iterable(map(frames, placed)), fps)


def resting(clip: Clip, seconds: float, *, swaying: bool) -> Iterator[Pixels]:
    """A clip's last frame with a sensor's noise. A swaying face also tilts and nears."""
    frame = frames_of(clip)[-1]
    height, width = frame.shape[:2]
    for index in range(round(seconds * GRID_FPS)):
        tilt, zoom, x, y = swaying * np.sin(np.array([0.7, 0.3, 1.1, 0.8]) * index / GRID_FPS)
        motion = cv2.getRotationMatrix2D((width / 2, height / 2), 6 * tilt, 1 + 0.08 * zoom)
        motion[:, 2] += 20 * x, 10 * y
        moved = cv2.warpAffine(frame, motion, (width, height), borderMode=cv2.BORDER_REPLICATE)
        yield noisy(moved, index)


def timed(frames: Iterable[Pixels], fps: float) -> Iterator[TimedFrame]:
    return ((frame, index / fps) for index, frame in enumerate(frames))


def noisy(frame: Pixels, turn: int) -> Pixels:
    noises = _noises(frame.shape)
    return cv2.add(frame, noises[turn % len(noises)], dtype=cv2.CV_8U)


def at_720p(frame: Pixels) -> Pixels:
    width, height = CAMERA_PX
    scaled = cv2.resize(frame, (frame.shape[1] * height // frame.shape[0], height))
    spare = width - scaled.shape[1]
    return cv2.copyMakeBorder(scaled, 0, 0, spare // 2, spare - spare // 2, cv2.BORDER_REPLICATE)


@cache
def _noises(shape: tuple[int, ...]) -> np.ndarray:
    return np.random.default_rng(0).normal(0, NOISE_LEVELS, (17, *shape)).round().astype(np.int8)


def _quietest_s(take: Take, start_s: float, end_s: float) -> float:
    """The moment of least movement in the middle half of the speech."""
    is_middle = np.abs(take.times_s - (start_s + end_s) / 2) <= (end_s - start_s) / 4
    return take.times_s[np.where(is_middle, list(movements(take)), np.inf).argmin()]
