"""Visual voice activity detection: whether and when a mouth speaks.

Clear movement is speech, and so is the faint movement that no pause parts from it. Recordings and
streams use this one rule, with different options.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from lipsdk.arrays import Doubles, Floats
from lipsdk.endpointing.motion import LAG_S, mouth_shape, movements
from lipsdk.takes import Take

_UPPER_LIP = np.s_[:11]


@dataclass(frozen=True)
class VadOptions:
    """The defaults suit a recording that is known to hold one utterance.

    Stored profiles were trimmed with the defaults, so changing one changes how those read.
    Movement and lengths are in the pixels of a patch.
    """

    clear_movement: float = 1.2
    """A face at rest stays under 0.4, and soft speech reaches 2."""
    faint_movement: float = 0.55
    faint_share: float = 0.08
    """Faint movement must also be this share of the peak: a lively mouth is less quiet at rest."""
    max_faint_s: float = math.inf
    """How long faint movement may lead into or out of clear movement."""
    pause_s: float = 0.35
    lead_s: float = 0.16
    """The stillness that is kept before speech."""
    trail_s: float = 0.16
    """The stillness that is kept after it."""
    min_peak: float = 0.0
    """The landmarks of a swaying face can jitter just past clear movement."""
    min_reversal_px: float = 0.0
    """How far the mouth must move one way and then back. A smile that is held does not."""
    min_reversal_share: float = 0.0
    """The same as a share of its whole movement, since landmarks overshoot a quick one."""
    max_leap_px: float = math.inf
    """A mouth that is thrown further than this in one frame shows a jump in the picture."""
    leap_s: float = 0.5
    """Movement that lasts this long is more than such a jump."""


RECORDING = VadOptions()
# Nobody vouches for what a camera sees, and a restless mouth must not hold an utterance open.
STREAM = VadOptions(
    max_faint_s=0.5,
    lead_s=0.3,
    trail_s=0.24,
    min_peak=1.8,
    min_reversal_px=0.8,
    min_reversal_share=0.15,
    max_leap_px=8,
)


class Span(NamedTuple):
    """The times of the first and the last frame that show movement."""

    start_s: float
    end_s: float

    def padded(self, options: VadOptions) -> "Span":
        """Movement is seen `LAG_S` after it begins, so the start goes back by that too."""
        return Span(self.start_s - LAG_S - options.lead_s, self.end_s + options.trail_s)


# A profile's takes are asked about again after every change to it.
_spans = WeakKeyDictionary[Take, Span | None]()


def speech_span(times_s: Doubles, levels: Doubles, options: VadOptions) -> Span | None:
    """From the start of the first speech to the end of the last, given each frame's movement."""
    found = bursts(times_s, levels, options)
    return Span(found[0].start_s, found[-1].end_s) if found else None


def bursts(times_s: Doubles, levels: Doubles, options: VadOptions) -> tuple[Span, ...]:
    """Each stretch of speech in which no frame is still."""
    if not len(clear_s := times_s[levels >= options.clear_movement]):
        return ()
    faint = max(options.faint_movement, options.faint_share * levels.max())
    moving = np.flatnonzero(levels >= min(faint, options.clear_movement))
    moving_s = times_s[moving]
    runs = np.cumsum(np.diff(moving_s, prepend=-np.inf) > options.pause_s)
    is_near = np.searchsorted(clear_s, moving_s - options.max_faint_s) < np.searchsorted(
        clear_s, moving_s + options.max_faint_s, "right"
    )
    spoken = moving[is_near & np.isin(runs, runs[np.searchsorted(moving_s, clear_s)])]
    stretches = np.split(times_s[spoken], np.flatnonzero(np.diff(spoken) > 1) + 1)
    return tuple(Span(float(one[0]), float(one[-1])) for one in stretches)


def has_speech(take: Take, options: VadOptions = RECORDING) -> bool:
    """Judged from the take alone, so that whoever asks again gets the same answer."""
    least = max(options.clear_movement, options.min_peak)
    if all(level < least for level in movements(take)):
        return False
    return take.lips is None or (_reverses(take.lips, options) and not _is_a_jump(take, options))


def speech_in(take: Take) -> Span | None:
    """When the speech in a recording starts and ends."""
    if take not in _spans:
        _spans[take] = speech_span(
            take.times_s, np.fromiter(movements(take), np.float64), RECORDING
        )
    return _spans[take]


def trimmed(take: Take) -> Take:
    """The take without the stillness before and after its speech. A still take stays whole."""
    return take.between(*span.padded(RECORDING)) if (span := speech_in(take)) else take


def _reverses(lips: Floats, options: VadOptions) -> bool:
    """Whether the mouth's gap, height or width both rises and falls. It need not close again."""
    shape = mouth_shape(lips)
    rise = (shape - np.minimum.accumulate(shape)).max(0)
    fall = (np.maximum.accumulate(shape) - shape).max(0)
    least = max(options.min_reversal_px, options.min_reversal_share * np.ptp(shape, axis=0).max())
    return bool(np.minimum(rise, fall).max() >= least)


def _is_a_jump(take: Take, options: VadOptions) -> bool:
    assert take.lips is not None
    steps = np.diff(take.lips[:, _UPPER_LIP].mean(1), axis=0)
    if (np.linalg.norm(steps, axis=1) <= options.max_leap_px).all():
        return False
    is_clear = np.fromiter(movements(take), np.float64) >= options.clear_movement
    return bool(np.ptp(take.times_s[is_clear]) < options.leap_s)
