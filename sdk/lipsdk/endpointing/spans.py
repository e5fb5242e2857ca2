"""Cropping several spans of one video while decoding it once."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from lipsdk.endpointing.recordings import crop_recording
from lipsdk.endpointing.source_files import SourceFile
from lipsdk.errors import LipsdkError, ListError, VideoError
from lipsdk.lists import Clip
from lipsdk.takes import Take
from lipsdk.video.files import TimedPicture, pictures

# Times in lists and subtitles are rounded to milliseconds.
_ROUNDING_S = 0.001
# A last cue is often left on screen a little past the end.
_MAX_OVERRUN_S = 1.0


class Playhead:
    """Hands out the frames of one span after another, going back to the start only if it must."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._frames: Iterator[TimedPicture] | None = None
        self._ahead: TimedPicture | None = None
        self._passed_s = -math.inf

    def frames(self, clip: Clip) -> Iterator[TimedPicture]:
        """Timed from the clip's start."""
        start_s, end_s = clip.start_s or 0.0, math.inf if clip.end_s is None else clip.end_s
        if not 0 <= start_s < end_s:
            raise ListError(f"{clip.path}: a clip cannot run from {start_s:g} s to {end_s:g} s")
        if self._frames is None or self._passed_s >= start_s - _ROUNDING_S:
            self._frames, self._passed_s = pictures(self._path), -math.inf
            self._ahead = next(self._frames, None)
        while self._ahead and self._ahead[1] < end_s - _ROUNDING_S:
            picture, self._passed_s = self._ahead
            if self._passed_s >= start_s - _ROUNDING_S:
                yield picture, self._passed_s - start_s
            self._ahead = next(self._frames, None)
        needed_s = max(start_s, (clip.end_s or 0) - _MAX_OVERRUN_S)
        if self._ahead is None and self._passed_s < needed_s:
            raise VideoError(
                f"{clip.path}: ends at {self._passed_s:.1f} s, before the end of the clip at"
                f" {start_s:g} s; check that the times are this video's"
            )


def crop_spans(clips: Iterable[Clip], mouth_crops: bool) -> dict[Clip, Take | LipsdkError]:
    """Each clip's recording, at the video's own times, or its fault. All are of one video."""
    first, *_ = ordered = sorted(clips, key=lambda clip: clip.start_s or 0)
    results: dict[Clip, Take | LipsdkError] = {}
    playhead, file = Playhead(Path(first.path)), None
    for clip in ordered:
        start_s = clip.start_s or 0
        is_whole = clip.start_s is None and clip.end_s is None
        source = str(clip.path) if is_whole else f"{clip.path} at {start_s:g} s"
        try:
            take = crop_recording(
                playhead.frames(clip), source, mouth_crops=mouth_crops, sparse=True
            )
            file = file or SourceFile.of(clip.path)
        except LipsdkError as fault:
            results[clip] = fault
            if isinstance(fault, VideoError):
                playhead = Playhead(Path(first.path))
            continue
        take = replace(take, times_s=take.times_s + start_s, source=str(clip.path))
        results[clip] = file.marked(take, clip.start_s, clip.end_s).saying(clip.text)
    return results
