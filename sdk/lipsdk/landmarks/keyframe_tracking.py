"""Frames in, the face in each of them out, with as few runs of the landmark model as will do.

That model is most of the cost of reading. A frame that looks like the last one that it saw has the
same landmarks, moved with the head. Those between two runs can be interpolated.
"""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from lipsdk.arrays import Pixels
from lipsdk.errors import FrameError
from lipsdk.landmarks.face import Face
from lipsdk.landmarks.keyframes import Keyframe
from lipsdk.landmarks.tracking import FaceTracker
from lipsdk.landmarks.warping import Window
from lipsdk.takes import PATCH_EYE_SPAN_PX, PATCH_HEIGHT_PX, PATCH_MOUTH, PATCH_WIDTH_PX
from lipsdk.video.pictures import Picture

MAX_GAP_S = 0.4

_MIN_FRAME_PERIOD_S = 1 / 45
_IDLE_FRAME_PERIOD_S = 1 / 17
_STILL_AFTER_S = 0.09
# With frames further apart than this, interpolating between them costs accuracy.
_SLOW_FRAME_PERIOD_S = 1 / 18
# Room around a patch, for the head to have moved.
_MARGIN_EYE_SPANS = 0.35


class _Pace(NamedTuple):
    """The longest waits for the landmark model, and how soon after movement the face is at rest."""

    moving_s: float
    resting_s: float
    settling_s: float
    min_change: float = 0.5
    """The least change in the picture that is movement: by default, under the faintest speech."""


# Held landmarks catch up in one step, which must stay too small to pass for movement.
_DENSE = _Pace(moving_s=0.0, resting_s=0.25, settling_s=0.15)
# Every fourth frame at both 25 and 30 fps. Every fifth reads own phrases less well.
_SPARSE = _Pace(moving_s=0.165, resting_s=0.5, settling_s=0.0)
# A swaying head changes the picture too, but slowly enough to be interpolated.
_IDLE = _SPARSE._replace(resting_s=0.8, min_change=1.2)


@dataclass(frozen=True, eq=False)
class TrackedFrame:
    """The grey pixels around the mouth in one frame, and the face there."""

    time_s: float
    face: Face
    pixels: Pixels
    corner: complex
    """Where `pixels` begin in the frame."""
    frame_shape: tuple[int, ...]
    lost: bool = False
    """Whether the face was not found here, so that `face` is the last that was."""

    @classmethod
    def around(cls, face: Face, picture: Picture, time_s: float) -> "TrackedFrame":
        mouth, across = face.nose + face.mouth * face.eye_line, face.eye_line
        half_patch = (abs(across.real) + abs(across.imag)) * PATCH_WIDTH_PX / PATCH_EYE_SPAN_PX / 2
        reach = half_patch + _MARGIN_EYE_SPANS * abs(across)
        height, width = shape = picture.pixels.shape[:2]
        rows, columns = _within(mouth.imag, reach, height), _within(mouth.real, reach, width)
        corner = complex(columns.start, rows.start)
        return cls(time_s, face, picture.grey(rows, columns), corner, shape)

    def cut(self, window: Window) -> Pixels:
        return window.moved(-self.corner).cut(self.pixels)


@dataclass
class _Segment:
    """The frames since the landmark model last found the face."""

    start: TrackedFrame
    keyframe: Keyframe
    due_s: float
    """When the model has to run again."""
    shift: complex = 0j
    """How far the head has moved since the start."""
    waiting: list[TrackedFrame] = field(default_factory=list)

    def settled(self, end: TrackedFrame) -> list[TrackedFrame]:
        """Spread over the waiting frames what `end` shows that the head's shift does not."""
        start, unshifted = self.start, end.face.moved(-self.shift)
        settled = []
        for one in self.waiting:
            share = (one.time_s - start.time_s) / (end.time_s - start.time_s)
            face = start.face.towards(unshifted, share).moved(one.face.nose - start.face.nose)
            settled.append(replace(one, face=face))
        return settled


class KeyframeTracker:
    """Follows one face through gaps of up to `MAX_GAP_S`. Longer ones give no tracked frames.

    A `sparse` tracker finds moving lips about seven times a second and interpolates between, so
    its tracked frames come late. Any other finds them in every frame, and returns each at once.
    """

    def __init__(self, *, sparse: bool = False) -> None:
        self._tracker = FaceTracker()
        self._sparse, self._pace = sparse, _SPARSE if sparse else _DENSE
        self._segment: _Segment | None = None
        self._seen: TrackedFrame | None = None
        self._latest_s = self._moved_s = -math.inf

    @property
    def latest(self) -> TrackedFrame | None:
        """The latest frame with its best landmarks so far, if it shows the face."""
        return self._seen if self._seen and self._seen.time_s == self._latest_s else None

    @property
    def time_s(self) -> float:
        """When the latest frame came."""
        return self._latest_s

    @property
    def is_lost(self) -> bool:
        """Whether the face has been gone for too long to be followed through the gap."""
        return self._seen is None or self._latest_s - self._seen.time_s > MAX_GAP_S

    @property
    def is_still(self) -> bool:
        """Whether the latest frames have all looked like their keyframe."""
        return self._latest_s - self._moved_s > _STILL_AFTER_S

    def push(self, picture: Picture, time_s: float, *, is_idle: bool = False) -> list[TrackedFrame]:
        """Take a frame and return the tracked frames that are now final.

        `is_idle` says that nobody is speaking, so it is enough to notice the lips part.
        """
        may_skip = is_idle and self.is_still
        period_s = self._advance(time_s, _IDLE_FRAME_PERIOD_S if may_skip else _MIN_FRAME_PERIOD_S)
        if period_s is None:
            return []
        self._pace = pace = _IDLE if is_idle else _SPARSE if self._sparse else _DENSE
        segment = self._segment
        if segment is None or segment.start.frame_shape != picture.pixels.shape[:2]:
            self._moved_s = time_s
            return self.flush() + self._track(picture, time_s)
        guess = TrackedFrame.around(segment.start.face.moved(segment.shift), picture, time_s)
        comparison = segment.keyframe.compare(guess.cut, segment.shift)
        if (
            comparison.shift is not None
            and comparison.change >= pace.min_change
            and not self._sparse
        ):
            # A second comparison, where the head now is, may save a run of the model.
            comparison = segment.keyframe.compare(guess.cut, comparison.shift)
        if comparison.change >= pace.min_change:
            wait_s = pace.moving_s if period_s < _SLOW_FRAME_PERIOD_S else 0.0
            self._moved_s, segment.due_s = time_s, segment.start.time_s + wait_s
        if comparison.shift is None:
            return self.flush() + self._track(picture, time_s)
        segment.shift = comparison.shift
        if time_s + period_s > segment.due_s:
            return self._track(picture, time_s, guess)
        self._seen = replace(guess, face=segment.start.face.moved(segment.shift))
        segment.waiting.append(self._seen)
        return [] if self._sparse else self.flush()

    def adopt(self, picture: Picture, time_s: float, face: Face | None) -> list[TrackedFrame]:
        """Take a frame whose face someone else has looked for."""
        if not self._advance(time_s):
            return []
        waiting, self._segment, self._moved_s = self.flush(), None, time_s
        if face is None:
            return waiting + self._bridged(picture, time_s)
        self._seen = TrackedFrame.around(face, picture, time_s)
        return [*waiting, self._seen]

    def flush(self) -> list[TrackedFrame]:
        """Return the tracked frames that were waiting for a later frame."""
        if self._segment is None:
            return []
        waiting, self._segment.waiting = self._segment.waiting, []
        return waiting

    def close(self) -> None:
        self._tracker.close()

    def _advance(self, time_s: float, min_period_s: float = _MIN_FRAME_PERIOD_S) -> float | None:
        """The time since the last frame, or `None` for a frame that comes too soon to be used."""
        if not math.isfinite(time_s) or time_s < self._latest_s:
            raise FrameError(f"frame times must not go back: {time_s} follows {self._latest_s}")
        if (period_s := time_s - self._latest_s) < min_period_s:
            return None
        self._latest_s = time_s
        return period_s

    def _bridged(self, picture: Picture, time_s: float) -> list[TrackedFrame]:
        """A frame with no face, cut where the face last was, unless that was long ago."""
        if self._seen is None or self.is_lost:
            return []
        return [replace(TrackedFrame.around(self._seen.face, picture, time_s), lost=True)]

    def _track(
        self, picture: Picture, time_s: float, guess: TrackedFrame | None = None
    ) -> list[TrackedFrame]:
        """Run the landmark model. `guess` lends its pixels if the face is where it was expected."""
        if (face := self._tracker.track(picture.rgb(), time_s)) is None:
            waiting, self._segment = self.flush(), None
            return waiting + self._bridged(picture, time_s)
        seen = replace(guess, face=face) if guess else TrackedFrame.around(face, picture, time_s)
        self._seen = seen
        settled = self._segment.settled(seen) if self._segment else []
        keyframe = Keyframe(seen.cut, patch_window(face.nose, face.eye_line, face.mouth))
        is_settled = time_s - self._moved_s >= self._pace.settling_s
        wait_s = self._pace.resting_s if is_settled else self._pace.moving_s
        self._segment = _Segment(seen, keyframe, time_s + wait_s)
        return [*settled, seen]


def patch_window(nose: complex, eye_line: complex, mouth: complex) -> Window:
    """Where a patch lies in the frame, for a face with these properties."""
    step = eye_line / PATCH_EYE_SPAN_PX
    origin = nose + mouth * eye_line - step * PATCH_MOUTH
    return Window(origin, step, PATCH_WIDTH_PX, PATCH_HEIGHT_PX)


def _within(middle: float, reach: float, length: int) -> slice:
    """Never empty, even for a mouth that is out of the picture."""
    start = min(max(int(middle - reach), 0), length - 1)
    return slice(start, max(int(middle + reach), start) + 1)
