"""What the person at the camera can do to be read better."""

from collections import Counter, deque
from enum import StrEnum
from statistics import median

from lipsdk.arrays import Pixels
from lipsdk.landmarks.face import Face
from lipsdk.limits import MAX_UTTERANCE_S

_MIN_LIGHT = 30
_MIN_EYE_SPAN_PX = 28
_MAX_YAW_DEG = 35
# A camera that is set to 10 frames a second delivers a little fewer.
_MIN_FPS = 8.5
_NOW_S = 1.0
_HISTORY_S = MAX_UTTERANCE_S + 2


class Advice(StrEnum):
    """Each value is a sentence to show. The most pressing come first."""

    TOO_DARK = "It is too dark: put more light on your face."
    NO_FACE = "No face is in view: look at the camera."
    TOO_FAR = "You are too far away: come closer to the camera."
    TURNED_AWAY = "Your head is turned away: face the camera."
    TOO_FEW_FRAMES = "Too few frames a second: add light, or close other programs."
    FACE_LOST = "Your face left the picture: stay in view until you have finished."
    TOO_LONG = "That was too long: mouth the phrase once, then keep your lips still."
    TOO_SOON = "Wait for the prompt, then mouth the whole phrase."
    REPEATED = "That very recording is saved already: make a new one."
    UNLIKE = "That did not look like the earlier takes: mouth the whole phrase again."
    REFRESH = "Little is understood today: refresh the profile by saying a few phrases once."


class Advisor:
    """Advises on what is wrong with most frames of a span, so that advice does not flicker."""

    def __init__(self) -> None:
        self._frames: deque[tuple[float, list[Advice]]] = deque()

    def push(self, frame: Pixels, face: Face | None, time_s: float) -> None:
        self._frames.append((time_s, _faults(frame, face)))
        while len(self._frames) > 2 and self._frames[0][0] < time_s - _HISTORY_S:
            self._frames.popleft()

    def now(self) -> tuple[Advice, ...]:
        if not self._frames:
            return ()
        return self.during(self._frames[-1][0] - _NOW_S, self._frames[-1][0])

    def during(self, start_s: float, end_s: float) -> tuple[Advice, ...]:
        frames = list(self._frames)
        chosen = [index for index, (time_s, _) in enumerate(frames) if start_s <= time_s <= end_s]
        counts = Counter(fault for index in chosen for fault in frames[index][1])
        periods_s = [frames[index][0] - frames[index - 1][0] for index in chosen if index]
        if periods_s and median(periods_s) > 1 / _MIN_FPS:
            counts[Advice.TOO_FEW_FRAMES] = len(chosen)
        return tuple(advice for advice in Advice if 2 * counts[advice] > len(chosen))


def _faults(frame: Pixels, face: Face | None) -> list[Advice]:
    if face is None:
        return [Advice.TOO_DARK if _light(frame) < _MIN_LIGHT else Advice.NO_FACE]
    span_px = abs(face.eye_line)
    left, top = (max(round(middle - span_px / 2), 0) for middle in (face.nose.real, face.nose.imag))
    skin = frame[top : top + round(span_px), left : left + round(span_px)]
    found = {
        Advice.TOO_DARK: _light(skin if skin.size else frame) < _MIN_LIGHT,
        Advice.TOO_FAR: span_px < _MIN_EYE_SPAN_PX,
        Advice.TURNED_AWAY: abs(face.yaw_deg) > _MAX_YAW_DEG,
    }
    return [advice for advice, applies in found.items() if applies]


def _light(pixels: Pixels) -> float:
    step = max(min(pixels.shape[:2]) // 16, 1)
    return float(pixels[::step, ::step].mean())
