"""CTC beam search with no word list, and with a bonus for words that the caller expects.

With thousands of tokens, only the few likely ones in each frame can be tried, so this search goes
frame by frame. Prefixes that write the same text are one, however they cut it into tokens.
"""

import heapq
import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np

from lipsdk.arrays import Floats
from lipsdk.decoding.grammar import Reading, Spellings

BEAM_WIDTH = 24
TOKENS_A_FRAME = 10
TOKEN_MARGIN = 8.0
BONUS_A_LETTER = 1.0
"""In nats. A hot word of seven letters counts as a thousand times likelier than the lips say."""


class HotWords:
    """Texts here have a space before each word, and after the last one if it is finished."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._whole = {f" {text} " for text in texts}
        self._beginnings = {text[:end] for text in self._whole for end in range(2, len(text))}
        self._all = "\n".join(self._whole)

    def __bool__(self) -> bool:
        return bool(self._whole)

    def use(self, piece: str) -> bool:
        return piece in self._all

    def earned(self, text: str) -> float:
        spans = (text[start : end + 1] for start, end in combinations(_spaces(text), 2))
        return BONUS_A_LETTER * sum(len(span) - 2 for span in spans if span in self._whole)

    def advanced(self, text: str) -> float:
        """Also for a hot word that is under way, or it would be pruned before it paid."""
        begun = (len(text) - at - 1 for at in _spaces(text) if text[at:] in self._beginnings)
        return self.earned(text[: text.rindex(" ") + 1]) + BONUS_A_LETTER * next(begun, 0)


@dataclass(slots=True)
class _Prefix:
    tokens: tuple[int, ...]
    on_blank: float = -math.inf
    on_token: float = -math.inf

    @property
    def total(self) -> float:
        return _log_add(self.on_blank, self.on_token)


type _Beam = dict[tuple[str, int], _Prefix]
"""By text, which begins with a space, and last token."""


class OpenSearch:
    def __init__(self, texts: Sequence[str], hot_words: Iterable[str] = ()) -> None:
        self._texts, self._hot_words = texts, HotWords(hot_words)
        # A token is tried on its chances with the bonus that it could bring.
        self._head_start = np.array(
            [BONUS_A_LETTER * len(t) * self._hot_words.use(t) if t else -np.inf for t in texts]
        )

    def __call__(self, log_probs: Floats) -> list[Reading]:
        """The likeliest sentences for `[frame, token]`, best first; none if silence is likelier."""
        bonus = cache(self._hot_words.advanced) if self._hot_words else lambda _: 0.0
        beam: _Beam = {(" ", 0): _Prefix((), on_blank=0.0)}
        for frame in log_probs:
            beam = _pruned(self._advance(beam, frame), bonus)
        sentences: dict[tuple[str, ...], Reading] = {}
        for (text, _), prefix in beam.items():
            words, score = tuple(text.split()), prefix.total + self._hot_words.earned(f"{text} ")
            known = sentences.get(words, Reading(words, -math.inf, self._by_word(prefix.tokens)))
            sentences[words] = known._replace(
                log_probability=_log_add(known.log_probability, score)
            )
        ranked = sorted(sentences.values(), key=lambda sentence: -sentence.log_probability)
        return [sentence for sentence in ranked if sentence.words] if ranked[0].words else []

    def _advance(self, beam: _Beam, frame: Floats) -> _Beam:
        promise = frame + self._head_start
        likely = np.flatnonzero(promise >= max(promise.max(), frame[0]) - TOKEN_MARGIN)
        likely = likely[np.argsort(-promise[likely])[:TOKENS_A_FRAME]]
        tried = list(zip(likely.tolist(), frame[likely].tolist(), strict=True))
        following = {
            key: _Prefix(
                old.tokens, old.total + float(frame[0]), old.on_token + float(frame[key[1]])
            )
            for key, old in beam.items()
        }
        for (text, last), old in beam.items():
            total = old.total
            for token, log_prob in tried:
                entry = old.on_blank if token == last else total
                if entry == -math.inf:
                    continue
                piece = self._texts[token]
                longer = text + (piece.lstrip() if text.endswith(" ") else piece)
                new = following.setdefault((longer, token), _Prefix((*old.tokens, token)))
                new.on_token = _log_add(new.on_token, entry + log_prob)
        return following

    def _by_word(self, tokens: Sequence[int]) -> Spellings:
        words: list[list[int]] = []
        after_space = True
        for token in tokens:
            piece = self._texts[token]
            if piece.strip():
                if after_space or piece.startswith(" "):
                    words.append([])
                words[-1].append(token)
            after_space = piece.endswith(" ")
        return tuple(map(tuple, words))


def _pruned(beam: _Beam, bonus: Callable[[str], float]) -> _Beam:
    possible = (item for item in beam.items() if item[1].total > -math.inf)
    return dict(heapq.nlargest(BEAM_WIDTH, possible, lambda i: i[1].total + bonus(i[0][0])))


def _spaces(text: str) -> list[int]:
    return [space.start() for space in re.finditer(" ", text)]


def _log_add(one: float, other: float) -> float:
    low, high = (one, other) if one < other else (other, one)
    return high if low == -math.inf else high + math.log1p(math.exp(low - high))
