"""A file or a caller's frames in, the takes to read out."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain, filterfalse
from pathlib import Path

from lipsdk.arrays import Pixels
from lipsdk.cropping import crop_take, face_patches, take_of
from lipsdk.endpointing import Endpointer
from lipsdk.limits import MAX_UTTERANCE_S
from lipsdk.lists import StrPath
from lipsdk.motion import is_still
from lipsdk.takes import Patch, Take
from lipsdk.video import TimedPicture, at_rate, pictures

Video = StrPath | Iterable[Pixels]


def spoken_takes(video: Video, fps: float | None, *, mouth_crops: bool) -> Iterator[Take]:
    """A recording that may be one utterance is one. A longer one is cut at its pauses."""
    if mouth_crops:
        yield from filterfalse(is_still, [whole_take(video, fps, mouth_crops=True)])
        return
    frames, name = _frames_and_name(video, fps)
    clock = _Clock(frames)
    patches, opening = face_patches(clock, sparse=True), list[Patch]()
    for patch in patches:
        opening.append(patch)
        if clock.time_s > MAX_UTTERANCE_S:
            break
    if opening and clock.time_s > MAX_UTTERANCE_S:
        yield from _cut_at_pauses(chain(opening, patches), name)
    else:
        yield from filterfalse(is_still, [take_of(opening, name)])


def whole_take(video: Video, fps: float | None = None, *, mouth_crops: bool = False) -> Take:
    """Crop a recording that is known to hold one utterance."""
    return crop_take(*_frames_and_name(video, fps), mouth_crops=mouth_crops, sparse=True)


class _Clock:
    """Passes frames on and knows how far they have come, also where they show no face."""

    def __init__(self, frames: Iterable[TimedPicture]) -> None:
        self._frames, self.time_s = frames, 0.0

    def __iter__(self) -> Iterator[TimedPicture]:
        for picture, time_s in self._frames:
            self.time_s = time_s
            yield picture, time_s


def _cut_at_pauses(patches: Iterable[Patch], name: str) -> Iterator[Take]:
    endpointer = Endpointer(name)
    for patch in patches:
        yield from (spoken.take for spoken in endpointer.push(patch))
    yield from (spoken.take for spoken in endpointer.flush())


def _frames_and_name(video: Video, fps: float | None) -> tuple[Iterator[TimedPicture], str]:
    if isinstance(video, str | os.PathLike):
        return pictures(Path(video)), os.fspath(video)
    return at_rate(video, fps), "frames"
