"""Frames in as they come, a result out for each utterance.

Frames are tracked and cropped as a file's are, in batches between runs of the landmark model. Where
an utterance may be ending, the tracker is hurried, so that the text does not wait for a batch.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Generic, Self, TypeVar

import numpy as np

from lipsdk.arrays import Doubles, Pixels
from lipsdk.crops.cropping import LOOK_AHEAD_S, Cropper
from lipsdk.endpointing.endpointer import Endpointer, Interruption, Spoken
from lipsdk.endpointing.vad import STREAM
from lipsdk.errors import FrameError
from lipsdk.landmarks.face import Face, Landmarks
from lipsdk.landmarks.keyframe_tracking import Demand, KeyframeTracker, patch_window
from lipsdk.live.advice import Advice, Advisor
from lipsdk.takes import Take
from lipsdk.video.pictures import Picture

Result = TypeVar("Result")

_ADVICE_ON = {Interruption.FACE_LOST: Advice.FACE_LOST, Interruption.TOO_LONG: Advice.TOO_LONG}


@dataclass(frozen=True, eq=False)
class Status:
    """What a preview shows."""

    speaking: bool
    """Whether an utterance is under way."""
    advice: tuple[Advice, ...]
    lips: Doubles | None = field(repr=False)
    """`[point, xy]` in the latest frame: 20 points around the lips, then 20 inside them."""
    crop: Pixels | None = field(repr=False)
    """The latest grey patch of the lower face. Like `lips`, `None` while there is no face."""


class Stream(Generic[Result]):
    """Follows one face. Use it from one thread at a time, and close it or use `with`."""

    def __init__(
        self,
        handle: Callable[[Take, tuple[Advice, ...]], Result],
        *,
        push_to_talk: bool = False,
        pause_s: float | None = None,
        source: str = "camera",
        advise: Callable[[], tuple[Advice, ...]] = tuple,
    ) -> None:
        if pause_s is not None and not 0 < pause_s < math.inf:
            raise FrameError(f"pause_s must be a positive number of seconds, not {pause_s}")
        self._handle, self._advise = handle, advise
        options = replace(STREAM, pause_s=pause_s or STREAM.pause_s)
        self._endpointer = Endpointer(source, options, push_to_talk=push_to_talk)
        self._advisor = Advisor()
        self._tracker, self._cropper = KeyframeTracker(sparse=True), Cropper()
        self._closed = False

    @property
    def status(self) -> Status:
        speaking, advice = self._endpointer.speaking, (*self._advisor.now(), *self._advise())
        if (latest := self._tracker.latest) is None:
            return Status(speaking, advice, None, None)
        face = latest.face
        crop = latest.cut(patch_window(face.nose, face.eye_line, face.mouth))
        return Status(speaking, advice, np.stack([face.lips.real, face.lips.imag], 1), crop)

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
            tracked = tracker.push(picture, time_s, self._demand(time_s))
        else:
            height, width = picture.pixels.shape[:2]
            tracked = tracker.adopt(picture, time_s, Face.checked(landmarks, (width, height)))
        ended = self._endpointer.push(self._cropper.push(tracked))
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

    def _demand(self, time_s: float) -> Demand:
        if not self._endpointer.speaking:
            return Demand.IDLE
        return Demand.URGENT if time_s >= self._endpointer.due_s + LOOK_AHEAD_S else Demand.NORMAL

    def _catch_up(self) -> list[Spoken]:
        """Pass on the frames that were waiting for later ones."""
        patches = self._cropper.push(self._tracker.flush()) + self._cropper.flush()
        return self._endpointer.push(patches)

    def _results(self, ended: Iterable[Spoken]) -> list[Result]:
        return [self._handle(spoken.take, self._faults(spoken)) for spoken in ended]

    def _faults(self, spoken: Spoken) -> tuple[Advice, ...]:
        faults = self._advisor.during(spoken.take.start_s, spoken.take.end_s)
        return (*faults, _ADVICE_ON[spoken.interruption]) if spoken.interruption else faults
