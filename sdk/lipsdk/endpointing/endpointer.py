"""Patches in, takes out: where utterances start and end, in constant memory."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from lipsdk.arrays import Doubles
from lipsdk.endpointing.motion import (
    CLEAR_MOVEMENT,
    LAG_S,
    PAUSE_S,
    MotionMeter,
    faint_movement,
    mouth_shape,
)
from lipsdk.landmarks.keyframe_tracking import MAX_GAP_S
from lipsdk.limits import MAX_UTTERANCE_S
from lipsdk.takes import MIN_TAKE_FRAMES, Patch, Take

_PRE_ROLL_S = LAG_S + 0.3
_POST_ROLL_S = 0.24
# Faint movement leads into and out of speech, but a restless mouth must not hold an utterance open.
_MAX_FAINT_S = 0.5
_MIN_LIP_TRAVEL_PX = 0.8
_MAX_LEAP_PX = 8.0
_UPPER_LIP = np.s_[:11]
_BRIEF_S = 0.5
_BRIEF_RETURN_SHARE = 0.6


@dataclass(frozen=True)
class Spoken:
    """A take, and whether it was ended by something other than the talker."""

    take: Take
    face_lost: bool = False
    too_long: bool = False


class Endpointer:
    """Clear movement starts an utterance, faint movement keeps it going, and a pause ends it.

    With `push_to_talk`, only `press` and `flush` start and end one.
    """

    def __init__(
        self, source: str, *, pause_s: float = PAUSE_S, push_to_talk: bool = False
    ) -> None:
        self._source, self._pause_s, self._push_to_talk = source, pause_s, push_to_talk
        self._meter = MotionMeter()
        self._recent: deque[tuple[Patch, float]] = deque()
        self._pressed = False
        self._peak = 0.0
        self._start_s: float | None = None
        self._clear_s = self._moved_s = self._stirred_s = -math.inf

    @property
    def speaking(self) -> bool:
        return self._pressed or self._start_s is not None

    def push(self, patch: Patch) -> list[Spoken]:
        now_s = patch.time_s
        is_after_gap = self._recent and now_s - self._recent[-1][0].time_s > MAX_GAP_S
        ended = self.lose_face() if is_after_gap else []
        movement = self._meter.push(now_s, patch.pixels, patch.lips)
        self._recent.append((patch, movement))
        self._follow(now_s, movement)
        if self._start_s is None:
            self._drop_before(now_s - _MAX_FAINT_S - _PRE_ROLL_S)
        elif not self._push_to_talk and now_s - self._moved_s >= self._pause_s:
            ended += map(Spoken, self._end(self._moved_s + _POST_ROLL_S))
        elif now_s - self._recent[0][0].time_s >= MAX_UTTERANCE_S:
            ended += (Spoken(take, too_long=True) for take in self._split())
        return ended

    def press(self) -> None:
        self._pressed = self._push_to_talk

    def flush(self) -> list[Spoken]:
        """End the utterance that is under way, and let go of the key."""
        self._pressed = False
        return [Spoken(take) for take in self._end(math.inf)]

    def lose_face(self) -> list[Spoken]:
        """End the utterance that is under way, and compare nothing later with what came before."""
        was_moving = bool(self._recent) and self._recent[-1][0].time_s - self._moved_s < LAG_S
        takes = self._end(math.inf)
        self._recent.clear()
        self._meter = MotionMeter()
        return [Spoken(take, face_lost=was_moving) for take in takes]

    def _follow(self, now_s: float, movement: float) -> None:
        if is_clear := movement >= CLEAR_MOVEMENT:
            self._clear_s = now_s
        self._peak = movement if self._start_s is None else max(self._peak, movement)
        is_trailing = self._start_s is not None and now_s - self._clear_s > _MAX_FAINT_S
        if movement >= faint_movement(self._peak) and not is_trailing:
            if now_s - self._moved_s >= self._pause_s:
                self._stirred_s = now_s
            self._moved_s = now_s
        if self._start_s is None and (self._pressed if self._push_to_talk else is_clear):
            self._start_s = now_s if self._pressed else max(self._stirred_s, now_s - _MAX_FAINT_S)
            self._drop_before(self._start_s - _PRE_ROLL_S)

    def _end(self, end_s: float) -> list[Take]:
        if self._start_s is None:
            return []
        self._start_s = None
        return self._cut(end_s)

    def _split(self) -> list[Take]:
        """Cut an overlong utterance at its quietest late moment, so that no word is halved."""
        late = list(self._recent)[len(self._recent) // 2 :]
        return self._cut(min(late, key=lambda entry: entry[1])[0].time_s)

    def _cut(self, end_s: float) -> list[Take]:
        if len(entries := self._drop_before(end_s)) < MIN_TAKE_FRAMES:
            return []
        take = Take.of([patch for patch, _ in entries], self._source)
        levels = np.array([movement for _, movement in entries])
        has_moved = levels.max() >= CLEAR_MOVEMENT
        is_wanted = has_moved and (self._push_to_talk or _looks_spoken(take, levels))
        return [take] if is_wanted else []

    def _drop_before(self, time_s: float) -> list[tuple[Patch, float]]:
        dropped = []
        while self._recent and self._recent[0][0].time_s < time_s:
            dropped.append(self._recent.popleft())
        return dropped


def _looks_spoken(take: Take, levels: Doubles) -> bool:
    """Speech both parts and closes the lips. Chewing does neither, and a held smile only one."""
    if take.lips is None:
        return True
    gap = mouth_shape(take.lips)[:, 0]
    parting, closing = gap - np.minimum.accumulate(gap), np.maximum.accumulate(gap) - gap
    lesser, greater = sorted([float(parting.max()), float(closing.max())])
    if lesser < _MIN_LIP_TRAVEL_PX:
        return False
    if np.ptp(take.times_s[levels >= CLEAR_MOVEMENT]) >= _BRIEF_S:
        return True
    # A jump in the picture is as brief as a short word, but it throws the whole mouth aside, or
    # the landmarks overshoot and come only part of the way back.
    leap = np.linalg.norm(np.diff(take.lips[:, _UPPER_LIP].mean(1), axis=0), axis=1).max()
    return bool(leap <= _MAX_LEAP_PX and lesser >= _BRIEF_RETURN_SHARE * greater)
