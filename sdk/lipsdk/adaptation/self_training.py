"""Self-training: learning from video with no transcripts, from its own confident readings."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import msgspec
import numpy as np

from lipsdk.adaptation.enrollment import Enroller
from lipsdk.arrays import Floats, Paddings
from lipsdk.errors import EnrollmentError
from lipsdk.manifest import Vocabulary
from lipsdk.profiles.profile import Profile
from lipsdk.profiles.retention import merged
from lipsdk.recognition import View
from lipsdk.takes import Take
from lipsdk.utterances import Utterance

_MIN_CONFIDENCE = {"sentences": 0.9, "words": 0.8}
# Label smoothing leaves a word model less sure than it should be.
_TEMPERATURE = 0.6
_SINKHORN_ITERATIONS = 10
_MAX_CHANGED_SHARE = 0.5
_MAX_UNSURE_SHARE = 0.25


@dataclass(frozen=True)
class SelfTraining:
    rounds: int = 2
    """Each round reads better than the last, and so finds more confident readings."""
    min_labels: int = 5
    balances_words: bool = True
    """Whether a word model's guesses assume that every word is said about equally often."""


PAPER_RULE = SelfTraining(rounds=1, min_labels=1, balances_words=False)
"""The padding paper's: one round on every reading that is confident."""


class Student(Protocol):
    """A model and its unlabelled takes. It reads them with whatever it learned last."""

    @property
    def vocabulary(self) -> Vocabulary | None:
        """`None` where it matches own phrases."""

    def readings(self) -> Sequence[Utterance]: ...

    def log_probs(self) -> Sequence[Floats]: ...

    def learn(self, labels: Mapping[int, str]) -> None:
        """Learn afresh from these texts, given by the positions of their takes."""


def pseudo_label(student: Student, settings: SelfTraining) -> int:
    """Teach the student from its own confident guesses, and give the number of those."""
    vocabulary = student.vocabulary
    least = _MIN_CONFIDENCE[vocabulary.task if vocabulary else "words"]
    learned = 0
    for _ in range(settings.rounds):
        if settings.balances_words and vocabulary and vocabulary.task == "words":
            guesses = _balanced_guesses(student.log_probs(), vocabulary.tokens)
        else:
            guesses = [(reading.text, reading.confidence) for reading in student.readings()]
        labels = {n: text for n, (text, sure) in enumerate(guesses) if text and sure > least}
        if len(labels) < max(settings.min_labels, learned + 1):
            break
        student.learn(labels)
        learned = len(labels)
    if not learned:
        raise EnrollmentError(
            f"only {len(labels)} of {len(guesses)} utterances were read with a confidence over"
            f" {least}, and learning needs {settings.min_labels}; record more, or enroll with text"
        )
    return learned


def self_train(enroller: Enroller, takes: Sequence[Take], profile: Profile | None) -> Profile:
    started_s = time.perf_counter()
    student = _ProfileStudent(enroller, takes, profile)
    if profile and profile.matcher:
        _check_is_familiar(View(enroller.recogniser, profile.paddings, profile.matcher), takes)
    # In a second round, a guess that became a template would vouch for those like it.
    pseudo_label(student, SelfTraining() if student.vocabulary else SelfTraining(rounds=1))
    assert student.profile
    report = msgspec.structs.replace(
        student.profile.report, learn_s=time.perf_counter() - started_s
    )
    return replace(student.profile, report=report)


def _check_is_familiar(view: View, takes: Sequence[Take]) -> None:
    """Decline where guesses at own phrases would do harm as takes.

    Many unsure readings are a sign of speech that was never enrolled, of which some passes for a
    phrase. Guesses from another day draw all of that day's speech to their phrases.
    """
    matcher, unsure, unfamiliar = view.matcher, 0, 0
    assert matcher
    for take in takes:
        features = view.features(take)
        unsure += matcher.read(features, take).confidence <= _MIN_CONFIDENCE["words"]
        unfamiliar += matcher.cues(features, matcher.distances(features))["new_day"] > 0.5
    most = _MAX_UNSURE_SHARE * len(takes)
    if unfamiliar > most:
        raise EnrollmentError(
            f"{unfamiliar} of {len(takes)} utterances look like another day than the profile's"
            " takes, and guessing at them would add wrong readings; refresh it, or enroll with text"
        )
    if unsure > most:
        raise EnrollmentError(
            f"{unsure} of {len(takes)} utterances are not surely the profile's phrases, so some"
            " guesses would be wrong for good; enroll with text"
        )


class _ProfileStudent:
    def __init__(self, enroller: Enroller, takes: Sequence[Take], profile: Profile | None) -> None:
        self._enroller, self._recogniser, self._takes = enroller, enroller.recogniser, takes
        self._earlier = profile.takes if profile else ()
        self._own_phrases = bool(profile and profile.phrases)
        self.vocabulary = None if self._own_phrases else self._recogniser.model.manifest.vocabulary
        self.profile = profile

    def readings(self) -> list[Utterance]:
        matcher = self.profile.matcher if self.profile else None
        return list(map(View(self._recogniser, self._paddings, matcher).read, self._takes))

    def log_probs(self) -> list[Floats]:
        return [self._recogniser.log_probs(take, self._paddings) for take in self._takes]

    def learn(self, labels: Mapping[int, str]) -> None:
        guessed = [self._takes[n].saying(text, guessed=True) for n, text in labels.items()]
        takes = merged(self._earlier, guessed)
        self.profile = self._enroller.enroll(takes, own_phrases=self._own_phrases)

    @property
    def _paddings(self) -> Paddings:
        return self.profile.paddings if self.profile else self._recogniser.model.zero_paddings()


def _balanced_guesses(
    log_probs: Sequence[Floats], words: Sequence[str]
) -> list[tuple[str | None, float]]:
    """Each take's word and its chance, after Sinkhorn normalisation to equally frequent words.

    An unfamiliar face biases a word model towards a few words. Learning from its plain readings
    would deepen that bias.
    """
    if not log_probs:
        return []
    scores = np.array(log_probs, np.float64)
    chances = np.exp(scores / _TEMPERATURE) + 1e-12
    for _ in range(_SINKHORN_ITERATIONS):
        chances /= chances.sum(0)
        chances /= chances.sum(1, keepdims=True)
    changed_share = np.mean(chances.argmax(1) != scores.argmax(1))
    if len(scores) < len(words) or changed_share > _MAX_CHANGED_SHARE:
        raise EnrollmentError(
            f"these {len(scores)} utterances do not read as all of the model's {len(words)} words,"
            " each about equally often; record each word, or enroll with text"
        )
    return [(words[row.argmax()], float(row.max())) for row in chances]
