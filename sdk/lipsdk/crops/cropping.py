"""Tracked frames in, steady patches of the lower face out, one by one with a short look-ahead."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import cast

import cv2
import numpy as np

from lipsdk.arrays import Pixels
from lipsdk.landmarks.keyframe_tracking import (
    MAX_GAP_S,
    KeyframeTracker,
    TrackedFrame,
    patch_window,
)
from lipsdk.takes import Patch
from lipsdk.video.files import TimedPicture

LOOK_AHEAD_S = 0.1
MAX_MOUTH_CROP_PX = 128

_HISTORY_S = 1.2
# The head's place is followed closely. Its size and tilt change slowly, and the mouth's place on
# it slowest of all, so that the lips' own movement stays in the picture.
_SMOOTHING_S = np.array([0.05, 0.15, 0.5])


class Cropper:
    """Cuts each frame where the faces around it in time say that the mouth is."""

    def __init__(self) -> None:
        self._waiting: deque[TrackedFrame] = deque()
        self._times_s: deque[float] = deque()
        self._poses: deque[tuple[complex, complex, complex]] = deque()
        self._frame_shape: tuple[int, ...] = ()

    def push(self, frames: Iterable[TrackedFrame]) -> list[Patch]:
        """Take frames and return the patches that are now final."""
        patches = []
        for frame in frames:
            if self._times_s and self._is_after_a_cut(frame):
                patches += self.flush()
                self._times_s.clear()
                self._poses.clear()
            if not frame.lost:
                face, self._frame_shape = frame.face, frame.frame_shape
                self._times_s.append(frame.time_s)
                self._poses.append((face.nose, face.eye_line, face.mouth))
            if self._times_s:
                self._waiting.append(frame)
                patches += self._cut_until(self._times_s[-1] - LOOK_AHEAD_S)
        return patches

    def flush(self) -> list[Patch]:
        """Return the patches that were waiting for later frames, up to the last with a face."""
        patches = self._cut_until(self._times_s[-1]) if self._times_s else []
        self._waiting.clear()
        return patches

    def _is_after_a_cut(self, frame: TrackedFrame) -> bool:
        """Poses cannot be averaged across a gap, or across a picture that flips or is resized."""
        return (
            frame.time_s - self._times_s[-1] > MAX_GAP_S
            or frame.frame_shape != self._frame_shape
            or (frame.face.eye_line / self._poses[-1][1]).real <= 0
        )

    def _cut_until(self, end_s: float) -> list[Patch]:
        patches = []
        while self._waiting and self._waiting[0].time_s <= end_s:
            patches.append(self._cut(self._waiting.popleft()))
        return patches

    def _cut(self, frame: TrackedFrame) -> Patch:
        while self._times_s[0] < frame.time_s - _HISTORY_S:
            self._times_s.popleft()
            self._poses.popleft()
        distances_s = np.array(self._times_s) - frame.time_s
        weights = np.exp(-0.5 * (distances_s[:, None] / _SMOOTHING_S) ** 2)
        window = patch_window(*((weights * self._poses).sum(0) / weights.sum(0)).tolist())
        lips = ((frame.face.lips - window.origin) / window.step).astype(np.complex64)
        return Patch(frame.time_s, frame.cut(window), lips.view(np.float32).reshape(-1, 2))


def face_patches(frames: Iterable[TimedPicture], *, sparse: bool = False) -> Iterator[Patch]:
    cropper = Cropper()
    with closing(KeyframeTracker(sparse=sparse)) as tracker:
        for picture, time_s in frames:
            yield from cropper.push(tracker.push(picture, time_s))
        yield from cropper.push(tracker.flush()) + cropper.flush()


def mouth_patches(frames: Iterable[TimedPicture]) -> Iterator[Patch]:
    """Patches of video that is already cut to the mouth, all at the first frame's size."""
    size = None
    for picture, time_s in frames:
        grey = picture.grey()
        size = size or [min(side, MAX_MOUTH_CROP_PX) for side in grey.shape[::-1]]
        yield Patch(
            time_s, cast(Pixels, cv2.resize(grey, size, interpolation=cv2.INTER_AREA)), None
        )
