"""The network's log probabilities in, an utterance in the model's own vocabulary out."""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby

import numpy as np

from lipsdk.arrays import Doubles, Floats
from lipsdk.decoding.beam_search import log_likelihood, token_frames
from lipsdk.decoding.biasing import choose_search
from lipsdk.decoding.grammar import Grammar, Reading
from lipsdk.manifest import Vocabulary
from lipsdk.takes import Take
from lipsdk.text import openers
from lipsdk.utterances import MAX_ALTERNATIVES, Alternative, Utterance, Word

_MIN_SHARE = 0.4
# Speech from outside the grammar reads much better as free tokens than as any sentence.
# This is the gap, in nats a token, at which it is as likely outside as in.
_EVEN_MISFIT = 0.8
_MISFIT_SCALE = 0.1
# CTC is surer of itself than it should be.
_SENTENCE_TEMPERATURE = 1.3
# CTC marks a token for an instant, and its sound goes on until the next.
_LONGEST_TOKEN_S = 0.2
_MAX_LOSS = 20.0


class Decoder:
    def __init__(
        self, vocabulary: Vocabulary, phrases: Sequence[str] = (), hot_words: Sequence[str] = ()
    ) -> None:
        self.grammar = Grammar(vocabulary)
        self._search = choose_search(self.grammar, phrases, hot_words)
        self._openers = openers(phrases)
        self.knows_endings = vocabulary.task != "words" and bool(phrases or vocabulary.slots)
        """False where any word may be a sentence's last."""

    def read(self, log_probs: Floats, take: Take, min_confidence: float | None = None) -> Utterance:
        if self.grammar.vocabulary.task == "words":
            chances = np.exp(log_probs, dtype=np.float64)
            return choose(self.grammar.vocabulary.tokens, chances, 1.0, take, min_confidence)
        sentences = self._search(log_probs)
        if not sentences:
            return Utterance(None, 0.0, (), (), take)
        scores = np.array([sentence.log_probability for sentence in sentences])
        known = logistic(self._log_odds_of_fitting(log_probs, sentences[0]))
        chances = known * softmax(scores / _SENTENCE_TEMPERATURE)
        guesses = tuple(
            Alternative(" ".join(sentence.words), float(chance))
            for sentence, chance in zip(sentences[:MAX_ALTERNATIVES], chances, strict=False)
        )
        if known < 0.5 if min_confidence is None else guesses[0].confidence < min_confidence:
            return Utterance(None, guesses[0].confidence, (), guesses, take)
        words = tuple(self._words(log_probs, sentences, chances, take))
        return Utterance(guesses[0].text, guesses[0].confidence, words, guesses, take)

    def whole_and_begun(self, log_probs: Floats) -> tuple[float, float]:
        """The log odds that the frames spell a whole sentence, and that they spell a beginning."""
        if not (sentences := self._search(log_probs)):
            return -math.inf, 0.0
        best = sentences[0]
        whole = self._log_odds_of_fitting(log_probs, best)
        beginnings = {
            tokens
            for sentence in sentences[:MAX_ALTERNATIVES]
            for tokens in accumulate(sentence.spellings[:-1], initial=())
        }
        lead = max(log_likelihood(log_probs, one) for one in beginnings) - best.log_probability
        # The few best sentences need not hold the one that frames which fit none have begun.
        if whole < 0 or best.words in self._openers:
            lead = max(lead, 0)
        return whole, min(whole + lead, _EVEN_MISFIT / _MISFIT_SCALE)

    def loss(self, log_probs: Floats, take: Take) -> float:
        """How unlikely the take's own text is, in nats a token."""
        tokens = self.grammar.encode(take.text, take.source)
        if self.grammar.vocabulary.task == "words":
            return -float(log_probs[tokens[0]])
        return min(-log_likelihood(log_probs, tokens) / len(tokens), _MAX_LOSS)

    def _log_odds_of_fitting(self, log_probs: Floats, best: Reading) -> float:
        free_tokens = [token for token, _ in groupby(log_probs.argmax(1).tolist()) if token]
        gap = log_likelihood(log_probs, free_tokens) - best.log_probability
        # A subword is several sounds, so an open vocabulary counts letters.
        misfit = gap / sum(map(len, best.words if self.grammar.tokenizer else best.spellings))
        return (_EVEN_MISFIT - misfit) / _MISFIT_SCALE

    def _words(
        self, log_probs: Floats, sentences: Sequence[Reading], chances: Doubles, take: Take
    ) -> Iterator[Word]:
        words, _, spellings = sentences[0]
        frames = token_frames(log_probs, [token for tokens in spellings for token in tokens])
        starts_s, ends_s = take.start_s + np.transpose(frames) * take.duration_s / len(log_probs)
        ends_s = np.minimum(
            ends_s + _LONGEST_TOKEN_S, [*starts_s[1:], take.start_s + take.duration_s]
        )
        ends = np.cumsum([len(tokens) for tokens in spellings])
        for place, (word, first, end) in enumerate(zip(words, [0, *ends], ends, strict=False)):
            agree = [sentence.words[place : place + 1] == (word,) for sentence in sentences]
            confidence = min(float(chances[agree].sum()), 1.0)
            start_s, end_s = float(starts_s[first]), float(ends_s[end - 1])
            yield Word(word, take.on_camera_s(start_s), take.on_camera_s(end_s), confidence)


def choose(
    texts: Sequence[str], shares: Doubles, known: float, take: Take, min_confidence: float | None
) -> Utterance:
    """Answer from a closed set. `known` is the chance that what was said is in the set at all."""
    ranked = np.argsort(-shares, kind="stable")[:MAX_ALTERNATIVES]
    guesses = tuple(Alternative(texts[index], known * float(shares[index])) for index in ranked)
    best = guesses[0]
    is_unsure = known < 0.5 or shares.max() < _MIN_SHARE
    if is_unsure if min_confidence is None else best.confidence < min_confidence:
        return Utterance(None, best.confidence, (), guesses, take)
    word = Word(best.text, take.start_s, take.end_s, best.confidence)
    return Utterance(best.text, best.confidence, (word,), guesses, take)


def logistic(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)


def softmax(scores: Doubles) -> Doubles:
    weights: Doubles = np.exp(scores - scores.max(-1, keepdims=True))
    weights /= weights.sum(-1, keepdims=True)
    return weights
