"""A file or a caller's frames in, the takes to read out."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from lipsdk.arrays import Pixels, StrPath
from lipsdk.crops.cropping import face_patches, mouth_patches
from lipsdk.endpointing.endpointer import Endpointer
from lipsdk.endpointing.phrasing import Judge
from lipsdk.endpointing.vad import has_speech, trimmed
from lipsdk.errors import LimitError, NoFaceError, VideoError
from lipsdk.limits import MAX_CLIP_S, MAX_UTTERANCE_S
from lipsdk.takes import MIN_TAKE_FRAMES, Patch, Take
from lipsdk.video.files import TimedPicture, at_rate, pictures

type Video = StrPath | Iterable[Pixels]


def spoken_takes(
    video: Video,
    fps: float | None,
    *,
    mouth_crops: bool,
    salvage: bool = True,
    judge: Judge | None = None,
) -> Iterator[Take]:
    """A recording that may be one utterance is one. A longer one is cut at its pauses."""
    if mouth_crops:
        yield from filter(has_speech, [whole_take(video, fps, mouth_crops=True, salvage=salvage)])
        return
    frames, name = _frames_and_name(video, fps, salvage)
    clock = _Clock(frames)
    patches, opening = face_patches(clock, sparse=True), list[Patch]()
    for patch in patches:
        opening.append(patch)
        if clock.time_s > MAX_UTTERANCE_S:
            break
    if opening and clock.time_s > MAX_UTTERANCE_S:
        yield from cut_at_pauses(chain(opening, patches), name, judge)
    else:
        yield from filter(has_speech, [take_of(opening, name)])


def whole_take(
    video: Video, fps: float | None = None, *, mouth_crops: bool = False, salvage: bool = False
) -> Take:
    """Crop a recording that is known to hold one utterance."""
    return crop_take(*_frames_and_name(video, fps, salvage), mouth_crops=mouth_crops, sparse=True)


def crop_take(
    frames: Iterable[TimedPicture], source: str, *, mouth_crops: bool = False, sparse: bool = False
) -> Take:
    """Crop a whole recording of one utterance. A long one loses the stillness around it."""
    return one_utterance(crop_recording(frames, source, mouth_crops=mouth_crops, sparse=sparse))


def crop_recording(
    frames: Iterable[TimedPicture],
    source: str,
    *,
    mouth_crops: bool = False,
    sparse: bool = False,
    max_s: float = MAX_CLIP_S,
) -> Take:
    """Crop a whole recording, however many utterances it holds."""
    frames = _within_limit(frames, source, max_s)
    patches = mouth_patches(frames) if mouth_crops else face_patches(frames, sparse=sparse)
    return take_of(list(patches), source)


def one_utterance(take: Take) -> Take:
    """The take, without the stillness around it if that makes it too long to read."""
    if _is_too_long(take) and _is_too_long(take := trimmed(take)):
        raise LimitError(
            f"{take.source}: over the limit of {MAX_UTTERANCE_S:g} s for one utterance"
        )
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


def _within_limit(
    frames: Iterable[TimedPicture], source: str, max_s: float
) -> Iterator[TimedPicture]:
    for picture, time_s in frames:
        if time_s > max_s:
            raise LimitError(f"{source}: over the limit of {max_s:g} s for a clip")
        yield picture, time_s


class _Clock:
    """Passes frames on and knows how far they have come, also where they show no face."""

    def __init__(self, frames: Iterable[TimedPicture]) -> None:
        self._frames, self.time_s = frames, 0.0

    def __iter__(self) -> Iterator[TimedPicture]:
        for picture, time_s in self._frames:
            self.time_s = time_s
            yield picture, time_s


def cut_at_pauses(
    patches: Iterable[Patch], source: str, judge: Judge | None = None
) -> Iterator[Take]:
    """Each utterance in a long recording's patches, as a stream would find it."""
    endpointer = Endpointer(source, judge=judge)
    for patch in patches:
        yield from (spoken.take for spoken in endpointer.push([patch]))
    yield from (spoken.take for spoken in endpointer.flush())


def _frames_and_name(
    video: Video, fps: float | None, salvage: bool
) -> tuple[Iterator[TimedPicture], str]:
    if isinstance(video, str | os.PathLike):
        return pictures(Path(video), salvage=salvage), os.fspath(video)
    return at_rate(video, fps), "frames"
