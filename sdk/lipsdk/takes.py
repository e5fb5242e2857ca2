"""What is kept of a recording: steady grey patches of the lower face, whatever the model."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lipsdk.arrays import Doubles, Floats, Pixels
from lipsdk.errors import FrameError, LimitError
from lipsdk.limits import MAX_UTTERANCE_S
from lipsdk.text import tidy

PATCH_WIDTH_PX = 96
PATCH_HEIGHT_PX = 88
PATCH_MOUTH = 47.5 + 41.5j
PATCH_EYE_SPAN_PX = 64
LIP_POINTS = 40
MIN_TAKE_FRAMES = 3

_ID_DIGITS = 10
# An utterance, with room for the stillness around it.
_MAX_TAKE_S = 2 * MAX_UTTERANCE_S
_FARTHEST_LIP_PX = 1e6


@dataclass(frozen=True, eq=False)
class Patch:
    """One frame's lower face. `lips` is `[point, xy]` in its pixels, or `None` for a mouth crop."""

    time_s: float
    pixels: Pixels
    lips: Floats | None


class Pause(NamedTuple):
    """Stillness that was cut out of a take, just before the frame that is now at `at_s`."""

    at_s: float
    length_s: float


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
    origin: str = field(default="", repr=False)
    """A digest of the file and span that it was cropped from, or empty."""
    recorded_at: datetime | None = None
    correction: bool = False
    """Whether it came as a correction. Only a few of those are kept, unlike enrolled takes."""
    doubtful: bool = False
    """Whether it is unlike the other takes of its text, and so is kept out of matching."""
    confirmed: bool = False
    """Whether the user has said that `text` is right."""
    pauses: tuple[Pause, ...] = field(default=(), repr=False)
    """The frames after each were moved up by its length. A profile does not store these."""

    @classmethod
    def of(cls, patches: Sequence[Patch], source: str = "take") -> "Take":
        lips = [patch.lips for patch in patches if patch.lips is not None]
        return cls(
            np.array([patch.time_s for patch in patches]),
            np.stack([patch.pixels for patch in patches]),
            np.stack(lips) if lips else None,
            source=source,
            recorded_at=datetime.now(UTC),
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
        return self.on_camera_s(self.start_s + self.duration_s)

    def on_camera_s(self, time_s: float) -> float:
        """One of the take's times as the camera's clock had it, with the pauses put back."""
        return time_s + sum(pause.length_s for pause in self.pauses if pause.at_s < time_s)

    @cached_property
    def digest(self) -> bytes:
        """Of the pixels: equal for two takes of one recording, if they were cropped alike."""
        return hashlib.sha256(np.ascontiguousarray(self.pixels).data).digest()

    @property
    def id(self) -> str:
        """Names the take in a profile, whatever else changes."""
        return self.digest.hex()[:_ID_DIGITS]

    def is_same_recording(self, other: "Take") -> bool:
        return self.digest == other.digest or bool(self.origin and self.origin == other.origin)

    def check(self) -> None:
        """Refuse a take that could not be stored and read again."""
        pixels, times_s, lips = self.pixels, self.times_s, self.lips
        if pixels.dtype != np.uint8 or pixels.ndim != 3 or not pixels.size:
            raise FrameError(f"{self.source}: pixels must be uint8, as [frame, row, column]")
        frames = len(pixels)
        if times_s.shape != (frames,) or not np.isfinite(times_s).all():
            raise FrameError(f"{self.source}: needs one finite time for each frame")
        if (np.diff(times_s) < 0).any():
            raise FrameError(f"{self.source}: its times go backwards")
        if times_s[-1] - times_s[0] > _MAX_TAKE_S:
            raise LimitError(f"{self.source}: over the limit of {_MAX_TAKE_S:g} s for a take")
        if lips is not None and not (
            lips.shape == (frames, LIP_POINTS, 2) and (np.abs(lips) < _FARTHEST_LIP_PX).all()
        ):
            raise FrameError(f"{self.source}: lips must be finite, as [frame, {LIP_POINTS}, xy]")
        if self.recorded_at and self.recorded_at.tzinfo is None:
            raise FrameError(f"{self.source}: recorded_at needs a time zone")

    def saying(self, text: str, *, guessed: bool = False) -> "Take":
        return replace(self, text=tidy(text), guessed=guessed)

    def flagged(self, *, doubtful: bool) -> "Take":
        """The very same take if nothing changes: a profile's file stores those once."""
        return self if self.doubtful == doubtful else replace(self, doubtful=doubtful)

    def between(self, start_s: float, end_s: float) -> "Take":
        """The frames that cover a span; never fewer than one."""
        first = max(int(np.searchsorted(self.times_s, start_s, "right")) - 1, 0)
        span = slice(first, max(int(np.searchsorted(self.times_s, end_s)), first) + 1)
        lips = None if self.lips is None else self.lips[span]
        return replace(self, times_s=self.times_s[span], pixels=self.pixels[span], lips=lips)
