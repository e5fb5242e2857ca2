"""Patches in, takes out: where utterances start and end, in constant memory."""

import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from lipsdk.endpointing.motion import LAG_S, MotionMeter
from lipsdk.endpointing.phrasing import Judge, Phraser
from lipsdk.endpointing.vad import RECORDING, STREAM, Span, VadOptions, bursts, has_speech
from lipsdk.landmarks.keyframe_tracking import MAX_GAP_S
from lipsdk.limits import MAX_UTTERANCE_S
from lipsdk.takes import MIN_TAKE_FRAMES, Patch, Take


class Interruption(Enum):
    FACE_LOST = auto()
    TOO_LONG = auto()


@dataclass(frozen=True)
class Spoken:
    take: Take
    interruption: Interruption | None = None
    """Why the take is only a part of an utterance. Every part has it, the last included."""


class Endpointer:
    """Cuts a take from the start of speech to the pause that ends it.

    With a `judge`, what was said decides which stillness ends it. With `push_to_talk`, only `press`
    and `flush` start and end one.
    """

    def __init__(
        self,
        source: str,
        options: VadOptions = STREAM,
        *,
        push_to_talk: bool = False,
        judge: Judge | None = None,
    ) -> None:
        if push_to_talk:
            # The key vouches for the utterance, as a file does for its recording.
            options = replace(RECORDING, lead_s=options.lead_s, max_faint_s=options.max_faint_s)
            judge = None
        self._source, self._options, self._push_to_talk = source, options, push_to_talk
        self._meter = MotionMeter()
        self._patches: deque[Patch] = deque()
        self._levels: deque[float] = deque()
        self._phraser = Phraser(judge, self._patches, source, options) if judge else None
        self._start_s: float | None = None
        self._interruption: Interruption | None = None
        self._resumed_s = -math.inf

    @property
    def speaking(self) -> bool:
        return self._start_s is not None

    def push(self, patches: Iterable[Patch]) -> list[Spoken]:
        return [spoken for patch in patches for spoken in self._push(patch)]

    def press(self, time_s: float) -> None:
        if self._push_to_talk and not self.speaking:
            self._start_s, self._interruption = time_s, None

    def flush(self) -> list[Spoken]:
        """End the utterance that is under way, and let go of the key."""
        return self._end(math.inf)

    def lose_face(self) -> list[Spoken]:
        """Cut off the utterance under way, and any that is under way when the face is back."""
        ended = self._restart()
        self._interruption = Interruption.FACE_LOST
        return ended

    def _restart(self) -> list[Spoken]:
        """Compare nothing later with what came before."""
        if self.speaking and (self._is_moving() or self._push_to_talk):
            ended = self._cut_earlier_phrases()
            self._interruption = Interruption.FACE_LOST
            ended += self._cut(math.inf)
        else:
            ended = self._cut_phrases(math.inf)
        if not self._push_to_talk:
            self._start_s = None
        self._drop_before(math.inf)
        self._meter, self._resumed_s = MotionMeter(), math.inf
        return ended

    def _push(self, patch: Patch) -> list[Spoken]:
        now_s, options = patch.time_s, self._options
        is_after_gap = self._patches and now_s - self._patches[-1].time_s > MAX_GAP_S
        ended = self._restart() if is_after_gap else []
        self._resumed_s = min(self._resumed_s, now_s)
        self._patches.append(patch)
        self._levels.append(self._meter.push(now_s, patch.pixels, patch.lips))
        is_clear = self._levels[-1] >= options.clear_movement
        if is_clear and self._start_s is None and not self._push_to_talk:
            self._start_s = self._bursts()[0].start_s
        if self._start_s is None:
            self._idle(now_s)
            return ended
        self._drop_before(Span(self._start_s, now_s).padded(options).start_s)
        if not is_clear and not self._push_to_talk:
            ended += self._end_if_over(now_s)
        return ended + self._make_room() if self._is_full() else ended

    def _idle(self, now_s: float) -> None:
        """Keep only what could lead into an utterance."""
        earliest = Span(now_s - self._options.max_faint_s, now_s)
        self._drop_before(earliest.padded(self._options).start_s)
        if now_s - self._resumed_s > LAG_S + self._options.pause_s:
            self._interruption = None

    def _end_if_over(self, now_s: float) -> list[Spoken]:
        """The one place that decides whether stillness has ended an utterance."""
        if not (found := self._bursts()):
            return self._end(now_s)
        if self._phraser:
            is_over = self._phraser.is_over(found, now_s)
        else:
            is_over = now_s - found[-1].end_s >= self._options.pause_s
        return self._end(found[-1].padded(self._options).end_s) if is_over else []

    def _bursts(self) -> tuple[Span, ...]:
        times_s = np.array([patch.time_s for patch in self._patches])
        return bursts(times_s, np.array(self._levels), self._options)

    def _is_full(self) -> bool:
        patches = self._patches
        return bool(patches) and patches[-1].time_s - patches[0].time_s >= MAX_UTTERANCE_S

    def _is_moving(self, within_s: float = LAG_S) -> bool:
        found = self._bursts()
        return bool(found) and self._patches[-1].time_s - found[-1].end_s < within_s

    def _end(self, end_s: float) -> list[Spoken]:
        ended = self._cut_phrases(end_s)
        self._start_s = self._interruption = None
        return ended

    def _make_room(self) -> list[Spoken]:
        """At the limit of an utterance, give out first what has only been waiting."""
        if self._phraser and not self._is_moving(self._options.pause_s):
            return self._end(math.inf)
        ended = self._cut_earlier_phrases()
        return ended + self._split() if self._is_full() else ended

    def _split(self) -> list[Spoken]:
        """Cut an overlong utterance at its quietest late moment, so that no word is halved."""
        half = len(self._levels) // 2
        quietest = half + int(np.argmin(list(self._levels)[half:]))
        if heads := self._cut(self._patches[quietest].time_s):
            self._interruption = Interruption.TOO_LONG
        return [Spoken(head.take, Interruption.TOO_LONG) for head in heads]

    def _cut_earlier_phrases(self) -> list[Spoken]:
        """Give out whatever is no part of the phrase under way."""
        if not self._phraser or not (found := self._bursts()):
            return []
        takes, self._start_s = self._phraser.end_earlier(found)
        self._drop_before(Span(self._start_s, math.inf).padded(self._options).start_s)
        return self._spoken(takes)

    def _cut_phrases(self, end_s: float) -> list[Spoken]:
        if not (self._phraser and self.speaking):
            return self._cut(end_s)
        takes = self._phraser.end(self._bursts())
        self._drop_before(end_s)
        return self._spoken(takes)

    def _spoken(self, takes: list[Take]) -> list[Spoken]:
        """Only the first can be the rest of an interrupted utterance."""
        ended = []
        for take in takes:
            ended.append(Spoken(take, self._interruption))
            self._interruption = None
        return ended

    def _cut(self, end_s: float) -> list[Spoken]:
        """Everything up to a time as one take, whatever was said."""
        if self._phraser:
            self._phraser.forget()
        if not self.speaking or len(patches := self._drop_before(end_s)) < MIN_TAKE_FRAMES:
            return []
        take = Take.of(patches, self._source)
        return [Spoken(take, self._interruption)] if has_speech(take, self._options) else []

    def _drop_before(self, time_s: float) -> list[Patch]:
        dropped = []
        while self._patches and self._patches[0].time_s < time_s:
            dropped.append(self._patches.popleft())
            self._levels.popleft()
        return dropped
