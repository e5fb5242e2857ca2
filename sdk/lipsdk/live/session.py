"""Adapting to how a person looks and moves today, in memory and from their readings alone."""

from collections import deque
from dataclasses import replace
from functools import reduce
from operator import add
from typing import NamedTuple, Protocol
from weakref import WeakKeyDictionary

from lipsdk.arrays import Floats
from lipsdk.endpointing.phrasing import Judgement
from lipsdk.live.judging import PhraseJudge, judge_sentence
from lipsdk.matching.wccn import Scatter
from lipsdk.profiles.profile import Profile
from lipsdk.recognition import View
from lipsdk.takes import Take
from lipsdk.utterances import Utterance

_REMEMBERED = 40
_TAKES_COMPARED = 3
_WATCHED = 8
_MAX_UNKNOWN = 4


class _Reader(Protocol):
    """`lipsdk.Reader`, which imports this module."""

    @property
    def profile(self) -> Profile | None: ...

    @property
    def _view(self) -> View: ...


class _Reading(NamedTuple):
    take_id: str
    text: str
    features: Floats
    scatter: Scatter


class Session:
    """Made by `Reader.session`. It stores nothing; use it from one thread at a time.

    What differs between an understood utterance and its phrase's takes counts for less in later
    readings. No utterance becomes a take, so a wrong reading cannot teach a wrong phrase.
    """

    def __init__(self, reader: _Reader) -> None:
        self._enrolled = self._today = reader._view
        self._profile = reader.profile
        self._judge: PhraseJudge | None = None
        self._encodings = WeakKeyDictionary[Take, Floats]()
        self._readings: deque[_Reading] = deque(maxlen=_REMEMBERED)
        self._unknown: deque[bool] = deque(maxlen=_WATCHED)

    @property
    def needs_refresh(self) -> bool:
        """Whether most of the latest utterances of own phrases were not understood."""
        return sum(self._unknown) > _MAX_UNKNOWN

    def judge(self, take: Take) -> Judgement:
        """For `Stream`: whether a take is a whole phrase, or how one begins. It learns nothing."""
        view = self._today
        if view.matcher is None:
            return judge_sentence(take, view.sentence_decoder, self._encode)
        if self._judge is None:
            takes = self._profile.takes if self._profile else ()
            self._judge = PhraseJudge(view.matcher, takes, view.recogniser.crop)
        return self._judge(take, view.matcher, self._encode)

    def read(self, take: Take) -> Utterance:
        encoding = self._encodings.pop(take, None)
        if encoding is None:
            encoding = self._today.encode(take)
        utterance = self._today.decode(encoding, take)
        if self._today.matcher is None:
            return utterance
        self._unknown.append(utterance.text is None)
        if utterance.text is not None:
            self._remember(take.id, utterance.text, encoding)
            self._adapt()
        return utterance

    def forget(self, take: Take) -> None:
        """Unlearn a reading that was wrong, or was someone else's."""
        kept = (reading for reading in self._readings if reading.take_id != take.id)
        self._readings = deque(kept, _REMEMBERED)
        self._adapt()

    def use(self, reader: _Reader) -> None:
        """Go on with the same person's changed profile, or with other settings."""
        readings, self._enrolled = list(self._readings), reader._view
        self._profile, self._judge = reader.profile, None
        self._encodings.clear()
        self._readings.clear()
        self._unknown.clear()
        for take_id, text, features, _ in readings:
            self._remember(take_id, text, features)
        self._adapt()

    def _encode(self, take: Take) -> Floats:
        """Kept for as long as the take is, so that reading it need not run the network again."""
        encoding = self._encodings[take] = self._today.encode(take, is_trimmed=True)
        return encoding

    def _remember(self, take_id: str, text: str, features: Floats) -> None:
        matcher = self._enrolled.matcher
        if matcher is None or not matcher.is_validated or text not in matcher.phrases:
            return
        embedding = matcher.metric.embed(features)
        group = matcher.members[matcher.phrases.index(text)][-_TAKES_COMPARED:]
        pairs = [(embedding, matcher.templates[index].frames) for index in group]
        scatter = Scatter.of(pairs, matcher.metric.widths, matcher.recipe.warping)
        self._readings.append(_Reading(take_id, text, features, scatter))

    def _adapt(self) -> None:
        self._today = self._enrolled
        if (matcher := self._enrolled.matcher) and self._readings:
            scatter = reduce(add, (reading.scatter for reading in self._readings), matcher.scatter)
            self._today = replace(self._enrolled, matcher=replace(matcher, scatter=scatter))
