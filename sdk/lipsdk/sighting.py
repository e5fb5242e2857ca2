"""Frames in, the face in each of them out, with as few runs of the landmark model as will do.

That model is most of the cost of reading. A frame that looks like the last one that it saw has the
same landmarks, and in a file, those between two runs can be interpolated.
"""

import math
from dataclasses import dataclass, replace

from lipsdk.arrays import Pixels
from lipsdk.errors import FrameError
from lipsdk.glances import Keyframe
from lipsdk.pictures import Picture
from lipsdk.takes import PATCH_EYE_SPAN_PX, PATCH_HEIGHT_PX, PATCH_MOUTH, PATCH_WIDTH_PX
from lipsdk.tracking import Face, FaceTracker
from lipsdk.warping import Window

MAX_GAP_S = 0.4

_MIN_FRAME_PERIOD_S = 1 / 45
_SPARSE_PERIOD_S = 0.17
_MAX_HOLD_S = 0.5
# A patch at any tilt, and room for the head to have moved.
_REACH_EYE_SPANS = 1.5


@dataclass(frozen=True, eq=False)
class Sighting:
    """The grey pixels around the mouth in one frame, and the face there."""

    time_s: float
    face: Face
    pixels: Pixels
    corner: complex
    """Where `pixels` begin in the frame."""
    lost: bool = False
    """Whether the face was not found here, so that `face` is the last that was."""

    @classmethod
    def around(cls, face: Face, picture: Picture, time_s: float) -> "Sighting":
        mouth, reach = face.nose + face.mouth * face.eye_line, _REACH_EYE_SPANS * abs(face.eye_line)
        rows = _within(mouth.imag, reach, picture.pixels.shape[0])
        columns = _within(mouth.real, reach, picture.pixels.shape[1])
        return cls(time_s, face, picture.grey(rows, columns), complex(columns.start, rows.start))

    def cut(self, window: Window) -> Pixels:
        return window.moved(-self.corner).cut(self.pixels)


class Sighter:
    """Follows one face through gaps of up to `MAX_GAP_S`. Longer ones give no sightings.

    A `sparse` sighter finds a moving face's landmarks about six times a second, and only follows
    its nose between, so its sightings come late.
    """

    def __init__(self, *, sparse: bool = False) -> None:
        self.face: Face | None = None
        """The face in the latest frame that was tracked."""
        self._tracker = FaceTracker()
        self._period_s = _SPARSE_PERIOD_S if sparse else 0.0
        self._keyframe: Keyframe | None = None
        self._known: tuple[float, Face] | None = None
        self._skipped: list[tuple[Sighting, complex]] = []
        self._latest_s = self._tracked_s = -math.inf

    def push(self, picture: Picture, time_s: float) -> list[Sighting]:
        """Take a frame and return the sightings that are now final."""
        if not math.isfinite(time_s) or time_s < self._latest_s:
            raise FrameError(f"frame times must not go back: {time_s} follows {self._latest_s}")
        if (period_s := time_s - self._latest_s) < _MIN_FRAME_PERIOD_S:
            return []
        self._latest_s = time_s
        if self.face is None or self._keyframe is None:
            return self._track(picture, time_s)
        guess = Sighting.around(self.face, picture, time_s)
        glance = self._keyframe.glance(guess.cut, self._skipped[-1][1] if self._skipped else 0)
        next_wait_s = time_s + period_s - self._tracked_s
        if glance.unchanged and not self._skipped and next_wait_s <= _MAX_HOLD_S:
            self._known = time_s, self.face
            return [guess]
        if glance.shift is None or next_wait_s > self._period_s:
            return self._track(picture, time_s, glance.shift)
        self._skipped.append((guess, glance.shift))
        return []

    def flush(self) -> list[Sighting]:
        """Return the sightings that were waiting for a later frame."""
        return self._settle(self._latest_s, None)

    def close(self) -> None:
        self._tracker.close()

    def _track(
        self, picture: Picture, time_s: float, shift: complex | None = None
    ) -> list[Sighting]:
        """`shift` is how far the head has moved, if it could be followed from the keyframe."""
        self.face = face = self._tracker.track(picture.rgb(), time_s)
        seen = self._settle(time_s, None if face is None or shift is None else face.moved(-shift))
        if face is not None:
            seen.append(Sighting.around(face, picture, time_s))
            window = patch_window(face.nose, face.eye_line, face.mouth)
            self._keyframe, self._tracked_s = Keyframe(seen[-1].cut, window), time_s
            self._known = time_s, face
        elif self._known and time_s - self._known[0] <= MAX_GAP_S:
            seen.append(replace(Sighting.around(self._known[1], picture, time_s), lost=True))
        return seen

    def _settle(self, end_s: float, end: Face | None) -> list[Sighting]:
        """Give each skipped frame a face between the last known and `end`, where its head was."""
        if self._known is None:
            return []
        (start_s, start), skipped, self._skipped = self._known, self._skipped, []
        settled = []
        for sighting, shift in skipped:
            face = start.towards(end or start, (sighting.time_s - start_s) / (end_s - start_s))
            settled.append(replace(sighting, face=face.moved(shift)))
        return settled


def patch_window(nose: complex, eye_line: complex, mouth: complex) -> Window:
    """Where a patch lies in the frame, for a face with these properties."""
    step = eye_line / PATCH_EYE_SPAN_PX
    origin = nose + mouth * eye_line - step * PATCH_MOUTH
    return Window(origin, step, PATCH_WIDTH_PX, PATCH_HEIGHT_PX)


def _within(middle: float, reach: float, length: int) -> slice:
    """Never empty, even for a mouth that is out of the picture."""
    start = min(max(int(middle - reach), 0), length - 1)
    return slice(start, max(int(middle + reach), start) + 1)
