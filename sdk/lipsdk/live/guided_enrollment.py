"""Enrollment at a camera: what to mouth next, whether a take will do, and then the profile."""

import logging
import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, Self

from lipsdk.adaptation.learning import Progress
from lipsdk.endpointing.vad import has_speech, speech_in
from lipsdk.errors import EnrollmentError, LimitError, ProfileError
from lipsdk.limits import MAX_TAKES
from lipsdk.live.advice import Advice
from lipsdk.live.prompts import SENTENCES_A_MINUTE, model_prompts
from lipsdk.live.streaming import Stream
from lipsdk.manifest import Manifest
from lipsdk.phrases import check_phrases, spelled_like
from lipsdk.profiles.profile import Profile
from lipsdk.profiles.unfinished import UnfinishedTakes
from lipsdk.takes import Take
from lipsdk.text import tidy

_ROUNDS = 3
# Longer than in reading: the second half of a halting phrase would answer the next prompt.
_PAUSE_S = 0.6
# Nobody answers a prompt sooner, so earlier speech is the rest of the last phrase.
_READING_S = 0.5

_log = logging.getLogger(__name__)


class _Reader(Protocol):
    """What guided enrollment needs of `lipsdk.Reader`, which imports this module."""

    @property
    def manifest(self) -> Manifest: ...

    @property
    def profile(self) -> Profile | None: ...

    def with_profile(self, profile: Path) -> Self: ...

    def update_profile(self, profile: Path, change: Callable[[Self], Profile]) -> Profile: ...

    def enroll(
        self, clips: Iterable[Take], *, own_phrases: bool, progress: Progress | None
    ) -> Profile: ...


@dataclass(frozen=True)
class Verdict:
    """What became of a take. `fault` says why its prompt is asked again."""

    prompt: str | None
    """`None` for a take that nobody asked for: during a pause, or after the last prompt."""
    fault: Advice | None = None

    @property
    def accepted(self) -> bool:
        return self.prompt is not None and self.fault is None


class GuidedEnrollment:
    """Made by `Reader.guide`. Takes are saved as they are accepted, so a new one resumes."""

    def __init__(
        self, reader: _Reader, path: Path, phrases: Sequence[str] | None, rounds: int | None
    ) -> None:
        self.path = path
        self.paused = False
        """While this is set, streams still give advice but no take is kept."""
        self._reader, self._own_phrases = reader, phrases is not None
        stored = reader.with_profile(path).profile if path.exists() else None
        if stored:
            self._check_can_add_to(stored)
        if phrases is None:
            self.prompts = tuple(model_prompts(reader.manifest.vocabulary))
            usual_rounds = min(-(-SENTENCES_A_MINUTE // len(self.prompts)), _ROUNDS)
        else:
            self.prompts = _checked(phrases, stored.phrases if stored else ())
            usual_rounds = _ROUNDS
        self.rounds = usual_rounds if rounds is None else rounds
        if self.rounds < 1:
            raise EnrollmentError(f"each prompt needs at least 1 take, not {self.rounds}")
        earlier = stored.takes if stored else ()
        if (count := self.total + sum(not take.correction for take in earlier)) > MAX_TAKES:
            raise LimitError(f"{count} takes are over the limit of {MAX_TAKES} in a profile")
        self._store = UnfinishedTakes(path)
        self._store.begin(self.prompts if self._own_phrases else ())
        self._takes: dict[Path, Take] = {}
        self.set_aside: tuple[str, ...] = ()
        """The text of each earlier take that is not among the prompts. These stay on disk."""
        self._resume()

    @property
    def total(self) -> int:
        return self.rounds * len(self.prompts)

    @property
    def done(self) -> int:
        counts = self._counts()
        return sum(min(counts[prompt], self.rounds) for prompt in self.prompts)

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
        prompted_s = -math.inf

        def answer(take: Take, faults: Sequence[Advice]) -> Verdict:
            nonlocal prompted_s
            # Pressing the key is itself a sign that the prompt was read.
            speech = None if push_to_talk else speech_in(take)
            if speech and speech.start_s < prompted_s + _READING_S:
                faults = (*faults, Advice.TOO_SOON)
            prompted_s = stream.time_s
            return self.offer(take, faults)

        stream = Stream(answer, push_to_talk=push_to_talk, pause_s=pause_s or _PAUSE_S)
        return stream

    def offer(self, take: Take, faults: Sequence[Advice] = ()) -> Verdict:
        if self.paused or (prompt := self.prompt) is None:
            return Verdict(None)
        if faults:
            return Verdict(prompt, faults[0])
        if _is_still(take):
            return Verdict(prompt, Advice.TOO_SOON)
        if any(take.digest == saved.digest for saved in self._takes.values()):
            return Verdict(prompt, Advice.REPEATED)
        take = take.saying(prompt)
        self._takes[self._store.save(take)] = take
        return Verdict(prompt)

    def redo(self) -> str | None:
        """Delete the last take, so that it is asked for again. Gives its text, if there was one."""
        if not self._takes:
            return None
        self._store.remove([next(reversed(self._takes))])
        return self._takes.popitem()[1].text

    def finish(self, progress: Progress | None = None) -> Profile:
        """Learn from the takes so far and those in the profile already, and save the profile."""

        def learn(reader: _Reader) -> Profile:
            self._store.check_not_deleted()
            takes = [take for file, take in self._takes.items() if file.exists()]
            return reader.enroll(takes, own_phrases=self._own_phrases, progress=progress)

        profile = self._reader.update_profile(self.path, learn)
        self._store.end(self._takes)
        return profile

    def _counts(self) -> Counter[str]:
        return Counter(take.text for take in self._takes.values())

    def _check_can_add_to(self, stored: Profile) -> None:
        if not stored.takes:
            raise ProfileError(f"{self.path}: exported without its takes, so it can learn no more")
        if bool(stored.phrases) != self._own_phrases:
            kind = "own phrases" if stored.phrases else "the model's vocabulary"
            raise EnrollmentError(f"{self.path}: is a profile for {kind}; choose another name")

    def _resume(self) -> None:
        for file, take in self._store.load().items():
            if _is_still(take):
                _log.warning("The lips do not move in a take of %r; it is asked again.", take.text)
                self._store.remove([file])
            elif (text := spelled_like(take.text, self.prompts)) in self.prompts:
                self._takes[file] = take.saying(text)
            else:
                self.set_aside += (text,)
        if self.set_aside:
            _log.warning(
                "Earlier takes of %s are not on this list. They stay in %s, and count again when"
                " their phrases are listed.",
                ", ".join(map(repr, dict.fromkeys(self.set_aside))),
                self._store.folder,
            )


def _is_still(take: Take) -> bool:
    """Enrollment would refuse such a take, and there would be no way on."""
    return take.lips is not None and not has_speech(take)


def _checked(phrases: Sequence[str], known: Sequence[str]) -> tuple[str, ...]:
    if isinstance(phrases, str) or not phrases:
        raise EnrollmentError("give a list of the phrases to enroll")
    prompts = [tidy(phrase) for phrase in phrases]
    check_phrases([*prompts, *(old for old in known if spelled_like(old, prompts) not in prompts)])
    return tuple(spelled_like(prompt, known) for prompt in prompts)
