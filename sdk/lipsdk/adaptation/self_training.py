"""Learning from video with no transcripts, by trusting the readings that are confident."""

import time
from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from lipsdk.adaptation.enrollment import Enroller
from lipsdk.arrays import Paddings
from lipsdk.errors import EnrollmentError
from lipsdk.profiles.profile import Profile
from lipsdk.profiles.retention import merged
from lipsdk.recognition import Recogniser
from lipsdk.takes import Take

_MIN_CONFIDENCE = {"sentences": 0.9, "words": 0.8}
_MIN_CONFIDENT_TAKES = 5
# Each round reads better than the last, and so finds more takes to trust.
_ROUNDS = 2
# Label smoothing leaves a word model less sure than it should be.
_SHARPENING = 1 / 0.6
_EVENING_PASSES = 10
_MAX_CHANGED_SHARE = 0.5


def self_train(enroller: Enroller, takes: Sequence[Take], profile: Profile | None) -> Profile:
    started_s = time.perf_counter()
    recogniser = enroller.recogniser
    earlier, own_phrases = (profile.takes, bool(profile.phrases)) if profile else ((), False)
    least = _MIN_CONFIDENCE["words" if own_phrases else recogniser.model.manifest.vocabulary.task]
    learned: Profile | None = None
    trusted: list[Take] = []
    for _ in range(_ROUNDS):
        current = learned or profile
        paddings = current.paddings if current else recogniser.model.zero_paddings()
        matcher = current.matcher if current else None
        if matcher is None and recogniser.model.manifest.vocabulary.task == "words":
            guesses = _evened_guesses(recogniser, takes, paddings)
        else:
            readings = (recogniser.read(take, paddings, matcher) for take in takes)
            guesses = [(reading.text, reading.confidence) for reading in readings]
        confident = [
            take.saying(text, guessed=True)
            for take, (text, confidence) in zip(takes, guesses, strict=True)
            if text is not None and confidence > least
        ]
        if len(confident) < max(_MIN_CONFIDENT_TAKES, len(trusted) + 1):
            break
        trusted = confident
        learned = enroller.enroll(merged(earlier, trusted), own_phrases=own_phrases)
    if learned is None:
        raise EnrollmentError(
            f"only {len(confident)} of {len(takes)} utterances were read with a confidence over"
            f" {least}, and learning needs {_MIN_CONFIDENT_TAKES}; record more, or enroll with text"
        )
    report = msgspec.structs.replace(learned.report, learn_s=time.perf_counter() - started_s)
    return replace(learned, report=report)


def _evened_guesses(
    recogniser: Recogniser, takes: Sequence[Take], paddings: Paddings
) -> list[tuple[str | None, float]]:
    """Each take's word and its chance, given that every word is said about equally often.

    A strange face tilts a word model towards a few words. Learning from its plain readings would
    deepen that tilt.
    """
    if not takes:
        return []
    log_probs = np.array([recogniser.log_probs(take, paddings) for take in takes], np.float64)
    chances = np.exp(_SHARPENING * log_probs) + 1e-12
    for _ in range(_EVENING_PASSES):
        chances /= chances.sum(0)
        chances /= chances.sum(1, keepdims=True)
    words = recogniser.model.manifest.vocabulary.tokens
    changed_share = np.mean(chances.argmax(1) != log_probs.argmax(1))
    if len(takes) < len(words) or changed_share > _MAX_CHANGED_SHARE:
        raise EnrollmentError(
            f"these {len(takes)} utterances do not read as all of the model's {len(words)} words,"
            " each about equally often; record each word, or enroll with text"
        )
    return [(words[row.argmax()], float(row.max())) for row in chances]
