"""Working out from a corpus's transcripts what its model should be able to say."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from lipsdk.errors import ListError
from lipsdk.lists import read_phrase_file
from lipsdk.manifest import BLANK, Vocabulary
from lipsdk.text import phrase_key, words_of

type Lexicon = Mapping[str, tuple[str, ...]]

_CLOSED_SET_REPEATS = 2
_SLOT_REPEATS = 3


def read_lexicon(path: Path) -> Lexicon:
    """Read a word and then its phonemes on each line."""
    rows = [line.split() for line in read_phrase_file(path)]
    return {phrase_key(word): tuple(phonemes) for word, *phonemes in rows if phonemes}


def infer_vocabulary(
    texts: Sequence[str], lexicon: Lexicon | None = None, *, word_tokens: bool = False
) -> Vocabulary:
    """A closed set where texts recur; else sentences, in `lexicon`'s tokens, words or letters."""
    distinct = sorted({phrase_key(text) for text in texts})
    if len(distinct) < 2:
        raise ListError("training needs at least two different texts")
    if lexicon is None and len(texts) >= _CLOSED_SET_REPEATS * len(distinct):
        return Vocabulary("words", tuple(distinct))
    sentences = [words_of(text) for text in distinct]
    words = sorted({word for sentence in sentences for word in sentence})
    if lexicon is not None and (missing := [word for word in words if word not in lexicon]):
        raise ListError(f"the lexicon lacks {len(missing)} of the words, first {missing[0]!r}")
    lexicon = lexicon or {word: (word,) if word_tokens else tuple(word) for word in words}
    spellings = {word: lexicon[word] for word in words}
    tokens = sorted({token for spelling in spellings.values() for token in spelling})
    return Vocabulary("sentences", (BLANK, *tokens), spellings, _slots(sentences))


def _slots(sentences: Sequence[Sequence[str]]) -> tuple[tuple[str, ...], ...]:
    """Sentences of one length whose words recur in their places follow a fixed grammar."""
    if len({len(sentence) for sentence in sentences}) > 1:
        return ()
    slots = tuple(tuple(sorted(set(words))) for words in zip(*sentences, strict=True))
    is_fixed = sum(map(len, slots)) * _SLOT_REPEATS <= len(sentences) * len(slots)
    return slots if is_fixed else ()
