"""What to ask a person to mouth, so that about a minute of video covers a model's vocabulary."""

import random
from collections.abc import Mapping, Sequence

from lipsdk.decoding.tokenizer import Tokenizer
from lipsdk.errors import EnrollmentError
from lipsdk.live.everyday_sentences import EVERYDAY_SENTENCES
from lipsdk.manifest import Vocabulary

SENTENCES_A_MINUTE = 25

_WORDS_A_MINUTE = 50
_WORDS_A_SENTENCE = 4


def model_prompts(vocabulary: Vocabulary) -> list[str]:
    """The same prompts every time, so that an interrupted enrollment can go on."""
    rng = random.Random(0)
    if vocabulary.task == "words":
        words = vocabulary.tokens
        return list(words) if len(words) <= _WORDS_A_MINUTE else rng.sample(words, _WORDS_A_MINUTE)
    if vocabulary.is_open:
        return _writable(EVERYDAY_SENTENCES, Tokenizer(vocabulary.tokens))
    if vocabulary.slots:
        count = min(max(map(len, vocabulary.slots)), SENTENCES_A_MINUTE)
        columns = [_dealt(slot, count, rng) for slot in vocabulary.slots]
        return [" ".join(words) for words in zip(*columns, strict=True)]
    chosen = _covering(vocabulary.spellings, SENTENCES_A_MINUTE * _WORDS_A_SENTENCE)
    starts = range(0, len(chosen), _WORDS_A_SENTENCE)
    return [" ".join(chosen[start : start + _WORDS_A_SENTENCE]) for start in starts]


def _writable(sentences: Sequence[str], tokenizer: Tokenizer) -> list[str]:
    kept = [
        s for s in sentences if all(tokenizer.spell(word, is_first=False) for word in s.split())
    ]
    if not kept:
        raise EnrollmentError("this model cannot write English prompts; enroll from a clip list")
    return kept


def _dealt(words: Sequence[str], count: int, rng: random.Random) -> list[str]:
    """Each word as often as any other, and beside different neighbours each time."""
    decks = (rng.sample(words, len(words)) for _ in range(0, count, len(words)))
    return [word for deck in decks for word in deck][:count]


def _covering(spellings: Mapping[str, Sequence[str]], count: int) -> list[str]:
    """Words that between them use every token, and then every token again."""
    left = {word: set(tokens) for word, tokens in spellings.items()}
    chosen: list[str] = []
    wanted: set[str] = set()
    while left and len(chosen) < count:
        wanted = wanted or set().union(*left.values())
        chosen.append(max(left, key=lambda word: len(left[word] & wanted)))
        wanted -= left.pop(chosen[-1])
    return chosen
