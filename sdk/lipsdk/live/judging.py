"""What is made of a take that may be unfinished, for the endpointer to decide by."""

import math
from collections.abc import Callable, Iterable, Sequence
from statistics import median

import numpy as np

from lipsdk.arrays import Floats
from lipsdk.crops.rendering import frame_count
from lipsdk.decoding.decoder import Decoder
from lipsdk.endpointing.motion import LAG_S
from lipsdk.endpointing.phrasing import Judgement
from lipsdk.endpointing.vad import RECORDING, speech_in
from lipsdk.manifest import CropRecipe
from lipsdk.matching.beginnings import Beginnings
from lipsdk.matching.matcher import Matcher
from lipsdk.takes import Take
from lipsdk.text import openers, words_of

type Encode = Callable[[Take], Floats]

_TAKES_MEASURED = 15
# How much quicker or slower than any of their takes a person may say a phrase.
_MAX_PACE = 2.0
# Of the log of how much longer an utterance is than its phrase's takes.
_SLOWNESS_SPREAD = 0.3
# In log odds. A phrase that leads the others by more than this is likelier to be whole.
_EVEN_CONTRAST = 5.0
# From these log odds on, each further one counts this much against waiting.
_CLEAR, _HASTE = 5.0, 0.25

# Until the person's own pace is known.
_USUAL_LETTER_S = 0.075
_MIN_SHARE_OF_PROMPT = 0.75
_LOG_ODDS_A_LOG_SHARE = 10.0


class PhraseJudge:
    """Judges by a person's own phrases."""

    def __init__(self, matcher: Matcher, takes: Sequence[Take], crop: CropRecipe) -> None:
        self._crop = crop
        self._openers = openers(matcher.phrases)
        self._frames = np.array([len(template.frames) for template in matcher.templates])
        self._before_s, self._after_s = _margins_s(takes[:: 1 + len(takes) // _TAKES_MEASURED])
        still_frames = self._before_s * crop.fps, (self._after_s + LAG_S) * crop.fps
        self._beginnings = Beginnings(matcher, still_frames)

    def __call__(self, take: Take, matcher: Matcher, encode: Encode) -> Judgement:
        """`matcher` is the one that this was made with, or that one adapted to the day."""
        if span := speech_in(take):
            take = take.between(span.start_s - self._before_s, span.end_s + self._after_s)
        frames = frame_count(take.duration_s, self._crop)
        if frames < self._frames.min() / _MAX_PACE:
            return Judgement(take, begun=0.0)
        if frames > self._frames.max() * _MAX_PACE:
            return Judgement(take)
        distances = matcher.distances(features := encode(take))
        nearest = int(distances.argmin())
        # Two phrases run together can lie as near to a take as one does. But they are long, and
        # lie about as near to every other phrase.
        contrast = float(np.delete(distances, nearest).mean() - distances[nearest])
        slowness = max(math.log(frames / self._frames[matcher.members[nearest]].mean()), 0)
        whole = matcher.recipe.log_odds(matcher.cues(features, distances))
        whole += contrast / matcher.recipe.temperature - _EVEN_CONTRAST
        whole -= (slowness / _SLOWNESS_SPREAD) ** 2 / 2
        leads = self._beginnings.log_odds(features)
        # To hear out a phrase that is already clear would not change the answer.
        leads[nearest] -= _HASTE * max(whole - _CLEAR, 0)
        lead = float(leads.max())
        if tuple(words_of(matcher.phrases[nearest])) in self._openers:
            lead = max(lead, 0)
        return Judgement(take, whole, whole + lead)


def judge_sentence(take: Take, decoder: Decoder, encode: Encode) -> Judgement:
    """Judges by a model's grammar, or by the phrases that are expected."""
    if not decoder.knows_endings:
        return Judgement(take)
    return Judgement(take, *decoder.whole_and_begun(encode(take)))


def judge_answer(take: Take, prompt: str, earlier: Sequence[Take]) -> Judgement:
    """Judges by length alone, as enrollment must: a take too short for its prompt may go on."""
    if len(words_of(prompt)) < 2:
        return Judgement(take)
    paces_s = [_speech_s(one) / _letters(one.text) for one in earlier[-_TAKES_MEASURED:]]
    least_s = _MIN_SHARE_OF_PROMPT * median(paces_s or [_USUAL_LETTER_S]) * _letters(prompt)
    if (speech_s := _speech_s(take)) >= least_s:
        return Judgement(take, whole=0.0)
    return Judgement(take, _LOG_ODDS_A_LOG_SHARE * math.log(speech_s / least_s), begun=0.0)


def _speech_s(take: Take) -> float:
    return max(span.end_s - span.start_s if (span := speech_in(take)) else 0.0, LAG_S)


def _letters(text: str) -> int:
    return max(sum(map(len, words_of(text))), 1)


def _margins_s(takes: Iterable[Take]) -> tuple[float, float]:
    """The stillness that these takes have before and after their speech.

    Phrases that were enrolled from tightly cut files match best if a stream's are cut as tightly.
    """
    most_s = LAG_S + RECORDING.lead_s, RECORDING.trail_s
    margins_s = [
        # A take that ends in mid-movement lacks even the frames that the meter lags by.
        (span.start_s - take.start_s, float(take.times_s[-1]) - span.end_s or -LAG_S)
        for take in takes
        if (span := speech_in(take))
    ]
    before_s, after_s = map(median, zip(*margins_s or [most_s], strict=True))
    return min(before_s, most_s[0]), min(after_s, most_s[1])
