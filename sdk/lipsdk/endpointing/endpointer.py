"""Patches in, takes out: where utterances start and end, in constant memory."""

import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from lipsdk.endpointing.motion import LAG_S, MotionMeter
from lipsdk.endpointing.vad import RECORDING, STREAM, Span, VadOptions, has_speech, speech_span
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

    With `push_to_talk`, only `press` and `flush` start and end one.
    """

    def __init__(
        self, source: str, options: VadOptions = STREAM, *, push_to_talk: bool = False
    ) -> None:
        if push_to_talk:
            # The key vouches for the utterance, as a file does for its recording.
            options = replace(RECORDING, lead_s=options.lead_s, max_faint_s=options.max_faint_s)
        self._source, self._options, self._push_to_talk = source, options, push_to_talk
        self._meter = MotionMeter()
        self._recent: deque[tuple[Patch, float]] = deque()
        self._start_s: float | None = None
        self._interruption: Interruption | None = None
        self._resumed_s = -math.inf
        self.due_s = math.inf
        """The time of the first patch that could end the utterance under way."""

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
        span = self._speech()
        was_moving = span is not None and self._recent[-1][0].time_s - span.end_s < LAG_S
        if self.speaking and (was_moving or self._push_to_talk):
            self._interruption = Interruption.FACE_LOST
        ended = self._cut(math.inf)
        if not self._push_to_talk:
            self._start_s, self.due_s = None, math.inf
        self._recent.clear()
        self._meter, self._resumed_s = MotionMeter(), math.inf
        return ended

    def _push(self, patch: Patch) -> list[Spoken]:
        now_s, options = patch.time_s, self._options
        is_after_gap = self._recent and now_s - self._recent[-1][0].time_s > MAX_GAP_S
        ended = self._restart() if is_after_gap else []
        self._resumed_s = min(self._resumed_s, now_s)
        level = self._meter.push(now_s, patch.pixels, patch.lips)
        self._recent.append((patch, level))
        if level >= options.clear_movement and not self._push_to_talk:
            self.due_s = now_s + options.pause_s
            if self._start_s is None and (span := self._speech()):
                self._start_s = span.start_s
        if self._start_s is None:
            self._idle(now_s)
            return ended
        self._drop_before(Span(self._start_s, now_s).padded(options).start_s)
        if now_s >= self.due_s:
            ended += self._end_if_over(now_s)
        if self._recent and now_s - self._recent[0][0].time_s >= MAX_UTTERANCE_S:
            ended += self._split()
        return ended

    def _idle(self, now_s: float) -> None:
        """Keep only what could lead into an utterance."""
        earliest = Span(now_s - self._options.max_faint_s, now_s)
        self._drop_before(earliest.padded(self._options).start_s)
        if now_s - self._resumed_s > LAG_S + self._options.pause_s:
            self._interruption = None

    def _end_if_over(self, now_s: float) -> list[Spoken]:
        """The one place that decides whether stillness has ended an utterance."""
        if (span := self._speech()) is None:
            return self._end(now_s)
        self.due_s = span.end_s + self._options.pause_s
        return self._end(span.padded(self._options).end_s) if now_s >= self.due_s else []

    def _speech(self) -> Span | None:
        times_s = np.array([patch.time_s for patch, _ in self._recent])
        return speech_span(times_s, np.array([level for _, level in self._recent]), self._options)

    def _end(self, end_s: float) -> list[Spoken]:
        ended = self._cut(end_s)
        self._start_s, self._interruption, self.due_s = None, None, math.inf
        return ended

    def _split(self) -> list[Spoken]:
        """Cut an overlong utterance at its quietest late moment, so that no word is halved."""
        late = list(self._recent)[len(self._recent) // 2 :]
        if heads := self._cut(min(late, key=lambda entry: entry[1])[0].time_s):
            self._interruption = Interruption.TOO_LONG
        return [Spoken(head.take, Interruption.TOO_LONG) for head in heads]

    def _cut(self, end_s: float) -> list[Spoken]:
        if not self.speaking or len(patches := self._drop_before(end_s)) < MIN_TAKE_FRAMES:
            return []
        take = Take.of(patches, self._source)
        return [Spoken(take, self._interruption)] if has_speech(take, self._options) else []

    def _drop_before(self, time_s: float) -> list[Patch]:
        dropped = []
        while self._recent and self._recent[0][0].time_s < time_s:
            dropped.append(self._recent.popleft()[0])
        return dropped
