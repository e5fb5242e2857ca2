"""Frames in as they come, a result out for each utterance.

Frames are tracked and cropped as a file's are, in batches between runs of the landmark model. Once
the picture is still, no frame waits for a later one, so that the text comes as soon as it can.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from lipsdk.arrays import Doubles, Pixels
from lipsdk.crops.cropping import Cropper
from lipsdk.endpointing.endpointer import Endpointer, Interruption, Spoken
from lipsdk.endpointing.phrasing import Judge
from lipsdk.endpointing.vad import STREAM
from lipsdk.errors import FrameError
from lipsdk.landmarks.face import Face, Landmarks
from lipsdk.landmarks.keyframe_tracking import KeyframeTracker, TrackedFrame, patch_window
from lipsdk.live.advice import Advice, Advisor
from lipsdk.takes import Take
from lipsdk.video.pictures import Picture

_ADVICE_ON = {Interruption.FACE_LOST: Advice.FACE_LOST, Interruption.TOO_LONG: Advice.TOO_LONG}


@dataclass(frozen=True, eq=False)
class Status:
    """What a preview shows."""

    speaking: bool
    """Whether an utterance is under way."""
    advice: tuple[Advice, ...]
    _latest: TrackedFrame | None = field(repr=False)

    @cached_property
    def lips(self) -> Doubles | None:
        """`[point, xy]` in the latest frame: 20 points around the lips, then 20 inside them."""
        if self._latest is None:
            return None
        lips = self._latest.face.lips
        return np.stack([lips.real, lips.imag], 1)

    @cached_property
    def crop(self) -> Pixels | None:
        """The latest grey patch of the lower face. Like `lips`, `None` while there is no face."""
        if self._latest is None:
            return None
        face = self._latest.face
        return self._latest.cut(patch_window(face.nose, face.eye_line, face.mouth))


class Stream[Result]:
    """Follows one face. Use it from one thread at a time, and close it or use `with`.

    Stillness of `pause_s` ends an utterance, unless a `judge` ends it sooner or has it wait.
    """

    def __init__(
        self,
        handle: Callable[[Take, tuple[Advice, ...]], Result],
        *,
        push_to_talk: bool = False,
        pause_s: float | None = None,
        source: str = "camera",
        advise: Callable[[], tuple[Advice, ...]] = tuple,
        judge: Judge | None = None,
    ) -> None:
        if pause_s is not None and not 0 < pause_s < math.inf:
            raise FrameError(f"pause_s must be a positive number of seconds, not {pause_s}")
        self._handle, self._advise = handle, advise
        options = replace(STREAM, pause_s=pause_s or STREAM.pause_s)
        self._endpointer = Endpointer(source, options, push_to_talk=push_to_talk, judge=judge)
        self._advisor = Advisor()
        self._tracker, self._cropper = KeyframeTracker(sparse=True), Cropper()
        self._closed = False

    @property
    def status(self) -> Status:
        advice = (*self._advisor.now(), *self._advise())
        return Status(self._endpointer.speaking, advice, self._tracker.latest)

    @property
    def time_s(self) -> float:
        """The time of the latest frame, or minus infinity before the first."""
        return self._tracker.time_s

    def push(
        self, frame: Pixels, time_s: float, *, bgr: bool = False, landmarks: Landmarks | None = None
    ) -> list[Result]:
        """Take an RGB, RGBA or grey frame and its time on any clock that does not go back.

        `bgr` says that the colours are in OpenCV's order. `landmarks` are MediaPipe's for the face
        in this frame, or empty if it has none. With them, lipsdk looks for no face itself.
        """
        if self._closed:
            raise FrameError("this stream is closed; open another")
        picture, tracker = Picture.of(frame, bgr=bgr), self._tracker
        if landmarks is None:
            tracked = tracker.push(picture, time_s, is_idle=not self._endpointer.speaking)
        else:
            height, width = picture.pixels.shape[:2]
            tracked = tracker.adopt(picture, time_s, Face.checked(landmarks, (width, height)))
        ended = self._endpointer.push(self._cropper.push(tracked))
        if self._endpointer.speaking and tracker.is_still:
            ended += self._catch_up()
        self._advisor.push(picture.pixels, tracker.latest.face if tracker.latest else None, time_s)
        return self._results(ended) + (self.interrupt() if tracker.is_lost else [])

    def press(self) -> None:
        """Start an utterance, in a push-to-talk stream."""
        self._endpointer.press(self.time_s)

    def release(self) -> list[Result]:
        """End the utterance that `press` started. Still lips give no result."""
        return self.flush()

    def flush(self) -> list[Result]:
        """End the utterance under way, as when the frames have run out. More frames may follow."""
        return self._results(self._catch_up() + self._endpointer.flush())

    def interrupt(self) -> list[Result]:
        """Cut off the utterance under way as a lost face does, when the camera has failed."""
        return self._results(self._catch_up() + self._endpointer.lose_face())

    def close(self) -> None:
        """An utterance under way is dropped: `flush` first to have it."""
        if not self._closed:
            self._closed = True
            self._tracker.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _catch_up(self) -> list[Spoken]:
        """Pass on the frames that were waiting for later ones."""
        patches = self._cropper.push(self._tracker.flush()) + self._cropper.flush()
        return self._endpointer.push(patches)

    def _results(self, ended: Iterable[Spoken]) -> list[Result]:
        return [self._handle(spoken.take, self._faults(spoken)) for spoken in ended]

    def _faults(self, spoken: Spoken) -> tuple[Advice, ...]:
        faults = self._advisor.during(spoken.take.start_s, spoken.take.end_s)
        return (*faults, _ADVICE_ON[spoken.interruption]) if spoken.interruption else faults
