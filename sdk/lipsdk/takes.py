"""What is kept of a recording: steady grey patches of the lower face, whatever the model."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import cv2
import numpy as np

from lipsdk.arrays import Doubles, Floats, Pixels
from lipsdk.text import tidy

PATCH_WIDTH_PX = 96
PATCH_HEIGHT_PX = 88
PATCH_MOUTH = 47.5 + 41.5j
PATCH_EYE_SPAN_PX = 64
LIP_POINTS = 40
MIN_TAKE_FRAMES = 3

# Two recordings with the same number of frames reach 0.9 as faces, and 0.97 as mouth crops.
_SAME_FACE_RECORDING = 0.95
_SAME_MOUTH_RECORDING = 0.995


@dataclass(frozen=True, eq=False)
class Patch:
    """One frame's lower face. `lips` is `[point, xy]` in its pixels, or `None` for a mouth crop."""

    time_s: float
    pixels: Pixels
    lips: Floats | None


@dataclass(frozen=True, eq=False)
class Take:
    """One utterance's patches, at the camera's own times, and what was said if that is known."""

    times_s: Doubles = field(repr=False)
    pixels: Pixels = field(repr=False)
    lips: Floats | None = field(repr=False)
    text: str = ""
    source: str = "take"
    guessed: bool = False
    """Whether `text` is lipsdk's own reading rather than the person's word."""

    @classmethod
    def of(cls, patches: Sequence[Patch], source: str = "take") -> "Take":
        lips = [patch.lips for patch in patches if patch.lips is not None]
        return cls(
            np.array([patch.time_s for patch in patches]),
            np.stack([patch.pixels for patch in patches]),
            np.stack(lips) if lips else None,
            source=source,
        )

    @property
    def start_s(self) -> float:
        return float(self.times_s[0])

    @property
    def duration_s(self) -> float:
        """Counts the last frame's own time on screen."""
        frames = len(self.times_s)
        return float(self.times_s[-1] - self.times_s[0]) * frames / max(frames - 1, 1)

    @property
    def end_s(self) -> float:
        return self.start_s + self.duration_s

    @cached_property
    def digest(self) -> bytes:
        """Equal for two takes of one recording, if they were cropped alike."""
        return hashlib.sha256(self.pixels.tobytes()).digest()

    def is_recording_of(self, other: "Take") -> bool:
        """Whether both are one recording of one text, though another release cropped it."""
        least = _SAME_MOUTH_RECORDING if self.lips is None else _SAME_FACE_RECORDING
        return (
            (self.text, self.pixels.shape) == (other.text, other.pixels.shape)
            and float(self._movement @ other._movement) > least
            and np.allclose(np.diff(self.times_s), np.diff(other.times_s), atol=1e-4)
        )

    @cached_property
    def _movement(self) -> Floats:
        """How the middle of the picture departs from its mean, coarsely, scaled to length 1."""
        rows, columns = (slice(side // 4, side - side // 4) for side in self.pixels.shape[1:])
        middles = self.pixels[:, rows, columns].astype(np.float32)
        small = np.array([cv2.resize(one, (6, 5), interpolation=cv2.INTER_AREA) for one in middles])
        changes = (small - small.mean(0)).ravel()
        unit: Floats = changes / (np.linalg.norm(changes) + np.float32(1e-6))
        return unit

    def saying(self, text: str, *, guessed: bool = False) -> "Take":
        return replace(self, text=tidy(text), guessed=guessed)

    def between(self, start_s: float, end_s: float) -> "Take":
        """The frames that cover a span; never fewer than one."""
        first = max(int(np.searchsorted(self.times_s, start_s, "right")) - 1, 0)
        span = slice(first, max(int(np.searchsorted(self.times_s, end_s)), first) + 1)
        lips = None if self.lips is None else self.lips[span]
        return replace(self, times_s=self.times_s[span], pixels=self.pixels[span], lips=lips)
