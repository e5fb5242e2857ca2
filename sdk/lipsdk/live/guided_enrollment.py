"""Enrollment at a camera: what to mouth next, whether a take will do, and then the profile."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, Self

from lipsdk.adaptation.checking import PhraseChecker
from lipsdk.adaptation.learning import Progress
from lipsdk.adaptation.transcript_checking import TranscriptChecker
from lipsdk.endpointing.phrasing import Judgement
from lipsdk.endpointing.vad import has_speech, speech_in
from lipsdk.errors import EnrollmentError, ProfileError
from lipsdk.live.advice import Advice
from lipsdk.live.judging import judge_answer
from lipsdk.live.streaming import Stream
from lipsdk.manifest import Manifest
from lipsdk.profiles.profile import Profile
from lipsdk.recognition import View
from lipsdk.takes import Take

# Longer than in reading: the second half of a halting phrase would answer the next prompt.
_PAUSE_S = 0.6
# Nobody answers a prompt sooner, so earlier speech is the rest of the last phrase.
_READING_S = 0.5


class Learning(Protocol):
    """What guided enrollment needs of `lipsdk.Reader`, which imports this module."""

    @property
    def manifest(self) -> Manifest: ...

    @property
    def profile(self) -> Profile | None: ...

    @property
    def _view(self) -> View: ...

    def with_profile(self, profile: Path | None) -> Self: ...

    def update_profile(self, profile: Path, change: Callable[[Self], Profile]) -> Profile: ...

    def enroll(
        self, clips: Iterable[Take], *, own_phrases: bool, progress: Progress | None
    ) -> Profile: ...

    def add(self, clips: Iterable[Take], *, corrections: bool) -> Profile: ...


@dataclass(frozen=True)
class Verdict:
    """What became of a take. `fault` says why its prompt is asked again."""

    prompt: str | None
    """`None` for a take that nobody asked for: during a pause, or after the last prompt."""
    fault: Advice | None = None

    @property
    def accepted(self) -> bool:
        return self.prompt is not None and self.fault is None


class GuidedEnrollment(ABC):
    """Made by `Reader.guide` and `Reader.refresh`."""

    prompts: tuple[str, ...]
    rounds: int
    set_aside: tuple[str, ...] = ()
    """The text of each earlier take that is not among the prompts. These stay on disk."""

    def __init__(self, reader: Learning, path: Path, *, own_phrases: bool) -> None:
        self.path = path
        self._reader, self._own_phrases = reader, own_phrases
        person = reader.with_profile(path if path.exists() else None)
        self._stored = person.profile
        if self._stored:
            self._check_can_add_to(self._stored)
        view = person._view
        self._checker = (
            PhraseChecker(view)
            if own_phrases
            else TranscriptChecker(view.recogniser, view.paddings)
        )
        self._takes: list[Take] = []
        self._doubted: Take | None = None
        self._paused = False
        self._stream: Stream[Verdict] | None = None
        self._prompted_s = -math.inf

    @property
    def paused(self) -> bool:
        """While this is set, streams still give advice but no take is kept."""
        return self._paused

    @paused.setter
    def paused(self, paused: bool) -> None:
        if self._paused and not paused:
            self._note_new_prompt()
        self._paused = paused

    @property
    def total(self) -> int:
        return self.rounds * len(self.prompts)

    @property
    def done(self) -> int:
        counts = self._counts()
        return sum(min(counts[prompt], self.rounds) for prompt in self.prompts)

    @property
    def rounds_done(self) -> int:
        """The takes that every prompt has. `done` can run ahead, since two tries may both count."""
        counts = self._counts()
        return min(counts[prompt] for prompt in self.prompts)

    @property
    def prompt(self) -> str | None:
        """What to mouth now, or `None` when it is time to `finish`."""
        counts = self._counts()
        neediest = min(self.prompts, key=counts.__getitem__)
        return neediest if counts[neediest] < self.rounds else None

    def stream(
        self, *, push_to_talk: bool = False, pause_s: float | None = None
    ) -> Stream[Verdict]:
        """A stream that offers each utterance as the answer to the current prompt."""

        def answer(take: Take, faults: Sequence[Advice]) -> Verdict:
            # Pressing the key is itself a sign that the prompt was read.
            speech = None if push_to_talk else speech_in(take)
            if speech and speech.start_s < self._prompted_s + _READING_S:
                faults = (*faults, Advice.TOO_SOON)
            self._note_new_prompt()
            return self.offer(take, faults)

        def judge(take: Take) -> Judgement:
            return judge_answer(take, self.prompt or "", self._takes)

        self._stream = Stream(
            answer,
            push_to_talk=push_to_talk,
            pause_s=pause_s or _PAUSE_S,
            judge=None if pause_s else judge,
        )
        self._note_new_prompt()
        return self._stream

    def offer(self, take: Take, faults: Sequence[Advice] = ()) -> Verdict:
        if self.paused or (prompt := self.prompt) is None:
            return Verdict(None)
        if faults:
            return Verdict(prompt, faults[0])
        if is_still(take):
            return Verdict(prompt, Advice.TOO_SOON)
        if any(take.digest == saved.digest for saved in self._takes):
            return Verdict(prompt, Advice.REPEATED)
        take, doubted = take.saying(prompt), self._doubted
        if self._checker.doubts(take, self._takes):
            if doubted is None or doubted.digest == take.digest:
                self._doubted = take
                return Verdict(prompt, Advice.UNLIKE)
            # Asking a third time might never end. If the two tries agree, the fault is likelier in
            # an earlier take, and both are kept to outvote it.
            if not self._checker.doubts(take, [*self._takes, doubted]):
                self._keep(doubted)
        self._keep(take)
        self._doubted = None
        return Verdict(prompt)

    def redo(self) -> str | None:
        """Delete the last take, so that it is asked for again. Gives its text, if there was one."""
        if not self._takes:
            return None
        text, done = self._takes[-1].text, self.done
        self._forget(self._takes[-1])
        # Two tries that agreed may have answered the last prompt together.
        if self.done == done and self._takes[-1].text == text:
            self._forget(self._takes[-1])
        self._doubted = None
        self._note_new_prompt()
        return text

    @abstractmethod
    def finish(self, progress: Progress | None = None) -> Profile:
        """Learn from the takes so far and those in the profile already, and save the profile."""

    def _keep(self, take: Take) -> None:
        self._takes.append(take)

    def _forget(self, take: Take) -> None:
        self._takes.remove(take)

    def _note_new_prompt(self) -> None:
        if self._stream:
            self._prompted_s = self._stream.time_s

    def _counts(self) -> Counter[str]:
        return Counter(take.text for take in self._takes)

    def _check_can_add_to(self, stored: Profile) -> None:
        if not stored.takes:
            raise ProfileError(f"{self.path}: exported without its takes, so it can learn no more")
        if bool(stored.phrases) != self._own_phrases:
            kind = "own phrases" if stored.phrases else "the model's vocabulary"
            raise EnrollmentError(f"{self.path}: is a profile for {kind}; choose another profile")


def is_still(take: Take) -> bool:
    """Enrollment would refuse such a take, and there would be no way on."""
    return take.lips is not None and not has_speech(take)
