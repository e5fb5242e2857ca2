"""Which bursts of movement make up one phrase, by what a judge makes of them.

No one length of pause suits both a person who halts in mid-phrase and one who wants an answer at
once. So each brief stillness is put to a judge, which knows what may be said. As in connected-word
recognition, a beam search finds the parting into phrases and filler that fits best over time.
"""

import heapq
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from lipsdk.endpointing.vad import Span, VadOptions, has_speech
from lipsdk.takes import MIN_TAKE_FRAMES, Patch, Pause, Take

# Stillness is counted between frames that show movement, and the lips are still for `LAG_S` more.
_BRIEF_S = 0.05
# A halt of 1.5 s, and the slow movement on either side of it.
PATIENCE_S = 2.2
# Movement begins too slowly to be seen, so this much of a pause is kept before it.
_ONSET_S = 0.08
# Movement this brief, right beside a phrase, is the mouth opening or coming to rest.
_SLIGHT_S = 0.6

# In log odds.
_SURE = 1.0
_FINISHED_BY = 0.5
_FILLER, _FILLER_SPREAD = -6.0, 2.0

# In log odds times seconds of speech.
_BEAM = 1.5
_BRIEF_PARTING_COST = 1.0
_MAX_PATHS = 3


class Judgement(NamedTuple):
    """What a judge makes of a take. By default it has no opinion, and a pause ends the take."""

    take: Take
    """The take as it should be read."""
    whole: float = -math.inf
    """The log odds that it is a whole phrase."""
    begun: float = -math.inf
    """The log odds that it is how a phrase begins. "Water" may be both."""

    @property
    def may_go_on(self) -> bool:
        return self.whole < self.begun + _FINISHED_BY


type Judge = Callable[[Take], Judgement]


@dataclass(frozen=True, eq=False)
class _Part:
    """Bursts that are taken together, and through `before` the parts that came earlier."""

    before: "_Part | None" = None
    score_before: float = 0.0
    bursts: tuple[Span, ...] = ()
    judgement: Judgement | None = None
    """`None` if the movement is not speech."""
    speech_s: float = 0.0
    """Movement before the part became speech is left out, or a phrase would gain by taking it."""

    def fit(self, *, is_finished: bool) -> float:
        if (judgement := self.judgement) is None:
            return -math.inf
        return judgement.whole if is_finished else max(judgement.whole, judgement.begun)

    def score(self, *, is_finished: bool) -> float:
        fit = self.fit(is_finished=is_finished)
        # A softplus: speech that fits no phrase counts as filler, however badly it fits.
        gain = _FILLER_SPREAD * float(np.logaddexp(0, (fit - _FILLER) / _FILLER_SPREAD))
        return self.score_before + gain * self.speech_s

    def path(self) -> list["_Part"]:
        return [*self.before.path(), self] if self.before else [self]


class Phraser:
    """Follows the bursts of movement in `patches`, which its owner keeps up to date."""

    def __init__(
        self, judge: Judge, patches: Sequence[Patch], source: str, options: VadOptions
    ) -> None:
        self._judge, self._patches, self._source, self._options = judge, patches, source, options
        self._beam: list[_Part] = []
        self._moved_s = self._answered_s = -math.inf

    def is_over(self, bursts: Sequence[Span], now_s: float) -> bool:
        """At once after a finished phrase, after `PATIENCE_S` if it may go on, else at a pause."""
        if now_s - bursts[-1].end_s < _BRIEF_S:
            return False
        self._follow(bursts)
        if (still_s := now_s - self._moved_s) >= PATIENCE_S or not self._beam:
            return True
        part = self._best(is_finished=False)
        if still_s < self._options.pause_s:
            last = part.judgement
            return last is not None and last.whole >= _SURE and not last.may_go_on
        spoken = [
            one.judgement for one in part.path() if one.judgement and not self._is_slight(one)
        ]
        return not (spoken and spoken[-1].may_go_on)

    def end(self, bursts: Sequence[Span]) -> list[Take]:
        """A take for each phrase, and for other speech between them."""
        self._follow(bursts)
        takes = self._takes(self._best(is_finished=True).path()) if self._beam else []
        self._beam = []
        return takes

    def end_earlier(self, bursts: Sequence[Span]) -> tuple[list[Take], float]:
        """The takes before the phrase that is under way, and when that one began."""
        self._follow(bursts)
        if not self._beam:
            return [], bursts[0].start_s
        *earlier, last = self._best(is_finished=False).path()
        self._beam = [replace(last, before=None)]
        return self._takes(earlier), last.bursts[0].start_s

    def forget(self) -> None:
        """Start afresh with whatever bursts come next."""
        self._beam, self._moved_s = [], -math.inf

    def _best(self, *, is_finished: bool) -> _Part:
        return max(self._beam, key=lambda part: part.score(is_finished=is_finished))

    def _follow(self, bursts: Sequence[Span]) -> None:
        """Take in the movement since the last stillness that was judged."""
        if new := [burst for burst in bursts if burst.end_s > self._moved_s]:
            # Faint movement that was given up on may turn out to lead into more speech.
            burst = Span(max(new[0].start_s, self._moved_s), new[-1].end_s)
            self._beam, self._moved_s = self._advanced(burst), burst.end_s

    def _advanced(self, burst: Span) -> list[_Part]:
        """The parts that a burst may belong to. Each costs a run of the network, so few stay."""
        if not self._beam:
            return [self._extended(_Part(), burst)]
        before = self._best(is_finished=True)
        is_brief = before.judgement and burst.start_s - self._moved_s < self._options.pause_s
        new = _Part(
            before, before.score(is_finished=True) - (_BRIEF_PARTING_COST if is_brief else 0)
        )
        scores = {part: part.score(is_finished=False) for part in [*self._beam, new]}
        best = heapq.nlargest(_MAX_PATHS, scores, scores.__getitem__)
        kept = [part for part in scores if part in best and scores[part] >= scores[best[0]] - _BEAM]
        beam = [self._extended(part, burst) for part in kept]
        # What looked like a beginning may have been a smile.
        if new not in kept and all(part.fit(is_finished=False) < _SURE for part in beam):
            beam.append(self._extended(new, burst))
        return beam

    def _extended(self, part: _Part, burst: Span) -> _Part:
        bursts = (*part.bursts, burst)
        start_s, end_s = Span(bursts[0].start_s, burst.end_s).padded(self._options)
        if part.before:
            start_s = max(start_s, part.before.bursts[-1].end_s)
        stills = [
            (earlier.end_s, later.start_s - _ONSET_S)
            for earlier, later in pairwise(bursts)
            if later.start_s - earlier.end_s >= self._options.pause_s
        ]
        patches, pauses = _without(
            [p for p in self._patches if start_s <= p.time_s < end_s], stills
        )
        if len(patches) >= MIN_TAKE_FRAMES:
            take = replace(Take.of(patches, self._source), pauses=pauses)
            if has_speech(take, self._options):
                speech_s = part.speech_s + burst.end_s - burst.start_s
                return replace(part, bursts=bursts, judgement=self._judge(take), speech_s=speech_s)
        return replace(part, bursts=bursts, judgement=None)

    def _takes(self, path: Sequence[_Part]) -> list[Take]:
        takes = []
        starts_s = [part.bursts[0].start_s for part in path]
        for part, next_s in zip(path, [*starts_s[1:], math.inf], strict=False):
            if part.judgement and not self._is_slight(part, next_s):
                takes.append(part.judgement.take)
                if part.judgement.whole >= 0:
                    self._answered_s = part.bursts[-1].end_s
        return takes

    def _is_slight(self, part: _Part, next_s: float = math.inf) -> bool:
        start_s, end_s = part.bursts[0].start_s, part.bursts[-1].end_s
        is_beside = min(start_s - self._answered_s, next_s - end_s) < self._options.pause_s
        return is_beside and end_s - start_s < _SLIGHT_S and part.fit(is_finished=True) < 0


def _without(
    patches: Sequence[Patch], stills: Sequence[tuple[float, float]]
) -> tuple[list[Patch], tuple[Pause, ...]]:
    """The patches outside these spans, moved up to close the gaps."""

    def is_cut(patch: Patch) -> bool:
        return any(start_s < patch.time_s < end_s for start_s, end_s in stills)

    groups = [list(group) for _, group in groupby(patches, is_cut)]
    kept, pauses, cut_s = groups[0] if groups else [], list[Pause](), 0.0
    for cut, resumed in zip(groups[1::2], groups[2::2], strict=False):
        pauses.append(Pause(cut[0].time_s - cut_s, resumed[0].time_s - cut[0].time_s))
        cut_s += pauses[-1].length_s
        kept += [replace(patch, time_s=patch.time_s - cut_s) for patch in resumed]
    return kept, tuple(pauses)
