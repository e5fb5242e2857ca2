"""Sightings in, steady patches of the lower face out, one by one with a short look-ahead."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from typing import cast

import cv2
import numpy as np

from lipsdk.arrays import Pixels
from lipsdk.errors import LimitError, NoFaceError, VideoError
from lipsdk.limits import MAX_CLIP_S, MAX_UTTERANCE_S
from lipsdk.motion import trimmed
from lipsdk.sighting import MAX_GAP_S, Sighter, Sighting, patch_window
from lipsdk.takes import Patch, Take
from lipsdk.video import TimedPicture

LOOK_AHEAD_S = 0.1
MIN_TAKE_FRAMES = 3
MAX_MOUTH_CROP_PX = 128

_HISTORY_S = 1.2
# The head's place is followed closely. Its size and tilt change slowly, and the mouth's place on
# it slowest of all, so that the lips' own movement stays in the picture.
_SMOOTHING_S = np.array([0.05, 0.15, 0.5])


class Cropper:
    """Cuts each sighting where the faces around it in time say that the mouth is."""

    def __init__(self) -> None:
        self._waiting: deque[Sighting] = deque()
        self._times_s: deque[float] = deque()
        self._poses: deque[tuple[complex, complex, complex]] = deque()

    def push(self, sightings: Iterable[Sighting]) -> list[Patch]:
        """Take sightings and return the patches that are now final."""
        patches = []
        for sighting in sightings:
            if self._times_s and sighting.time_s - self._times_s[-1] > MAX_GAP_S:
                patches += self.flush()
                self._times_s.clear()
                self._poses.clear()
            if not sighting.lost:
                face = sighting.face
                self._times_s.append(sighting.time_s)
                self._poses.append((face.nose, face.eye_line, face.mouth))
            if self._times_s:
                self._waiting.append(sighting)
                patches += self._cut_until(self._times_s[-1] - LOOK_AHEAD_S)
        return patches

    def flush(self) -> list[Patch]:
        """Return the patches that were waiting for later frames, up to the last with a face."""
        patches = self._cut_until(self._times_s[-1]) if self._times_s else []
        self._waiting.clear()
        return patches

    def _cut_until(self, end_s: float) -> list[Patch]:
        patches = []
        while self._waiting and self._waiting[0].time_s <= end_s:
            patches.append(self._cut(self._waiting.popleft()))
        return patches

    def _cut(self, sighting: Sighting) -> Patch:
        while self._times_s[0] < sighting.time_s - _HISTORY_S:
            self._times_s.popleft()
            self._poses.popleft()
        distances_s = np.array(self._times_s) - sighting.time_s
        weights = np.exp(-0.5 * (distances_s[:, None] / _SMOOTHING_S) ** 2)
        window = patch_window(*((weights * self._poses).sum(0) / weights.sum(0)).tolist())
        lips = ((sighting.face.lips - window.origin) / window.step).astype(np.complex64)
        return Patch(sighting.time_s, sighting.cut(window), lips.view(np.float32).reshape(-1, 2))


def face_patches(frames: Iterable[TimedPicture], *, sparse: bool = False) -> Iterator[Patch]:
    cropper = Cropper()
    with closing(Sighter(sparse=sparse)) as sighter:
        for picture, time_s in frames:
            yield from cropper.push(sighter.push(picture, time_s))
        yield from cropper.push(sighter.flush()) + cropper.flush()


def mouth_patches(frames: Iterable[TimedPicture]) -> Iterator[Patch]:
    """Patches of video that is already cut to the mouth, all at the first frame's size."""
    size = None
    for picture, time_s in frames:
        grey = picture.grey()
        size = size or [min(side, MAX_MOUTH_CROP_PX) for side in grey.shape[::-1]]
        yield Patch(
            time_s, cast(Pixels, cv2.resize(grey, size, interpolation=cv2.INTER_AREA)), None
        )


def crop_take(
    frames: Iterable[TimedPicture], source: str, *, mouth_crops: bool = False, sparse: bool = False
) -> Take:
    """Crop a whole recording of one utterance. A long one loses the stillness around it."""
    frames = _within_limit(frames, source)
    patches = mouth_patches(frames) if mouth_crops else face_patches(frames, sparse=sparse)
    take = take_of(list(patches), source)
    if _is_too_long(take) and _is_too_long(take := trimmed(take)):
        raise LimitError(f"{source}: over the limit of {MAX_UTTERANCE_S:g} s for one utterance")
    return take


def take_of(patches: Sequence[Patch], source: str) -> Take:
    """Join a recording's patches, or say why there are too few."""
    if not patches:
        raise NoFaceError(f"{source}: no face found (if it shows only a mouth, use --mouth-crops)")
    if len(patches) < MIN_TAKE_FRAMES:
        raise VideoError(f"{source}: too short to read (frames with a mouth: {len(patches)})")
    return Take.of(patches, source)


def _is_too_long(take: Take) -> bool:
    return float(take.times_s[-1]) - take.start_s > MAX_UTTERANCE_S


def _within_limit(frames: Iterable[TimedPicture], source: str) -> Iterator[TimedPicture]:
    for picture, time_s in frames:
        if time_s > MAX_CLIP_S:
            raise LimitError(f"{source}: over the limit of {MAX_CLIP_S:g} s for a clip")
        yield picture, time_s
