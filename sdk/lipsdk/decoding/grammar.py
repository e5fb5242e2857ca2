"""A vocabulary as a graph of tokens to search, and transcripts as tokens to learn from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lipsdk.arrays import Indices
from lipsdk.decoding.tokenizer import Tokenizer
from lipsdk.errors import TranscriptError
from lipsdk.manifest import Vocabulary
from lipsdk.text import phrase_key, words_of

type Spellings = tuple[tuple[int, ...], ...]
"""The tokens of each word."""


class Reading(NamedTuple):
    """A sentence that a search has found, with the tokens that it found it in."""

    words: tuple[str, ...]
    log_probability: float
    spellings: Spellings


@dataclass(eq=False)
class Node:
    """A point inside a word, or between two."""

    children: dict[int, "Node"] = field(default_factory=dict)
    words: list[str] = field(default_factory=list)
    """The words whose spelling ends here."""
    after_word: "Node | None" = None
    may_stop: bool = False
    """Whether a sentence may end with one of `words`."""


class Grammar:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        index = {token: number for number, token in enumerate(vocabulary.tokens)}
        self.spellings = {
            word: [index[token] for token in tokens]
            for word, tokens in vocabulary.spellings.items()
        }
        self.tokenizer = Tokenizer(vocabulary.tokens) if vocabulary.is_open else None
        self._classes = {phrase_key(token): number for token, number in index.items()}
        slots: Sequence[Iterable[str]] = vocabulary.slots or [self.spellings]
        roots = [Node() for _ in slots]
        self.root = roots[0]
        following = [*roots[1:], None if vocabulary.slots else self.root]
        for root, words, after_word in zip(roots, slots, following, strict=True):
            for word in words:
                node = root
                for token in self.spellings[word]:
                    node = node.children.setdefault(token, Node())
                node.words.append(word)
                node.after_word, node.may_stop = after_word, root is roots[-1]

    def encode(self, text: str, source: str) -> list[int]:
        """The tokens of a transcript: one for a word model, its spelling for a sentence model."""
        return [token for spelling in self.spell(text, source) for token in spelling]

    def spell(self, text: str, source: str) -> Spellings:
        is_whole = self.vocabulary.task == "words"
        spellings = []
        for place, word in enumerate([phrase_key(text)] if is_whole else words_of(text) or [text]):
            if not (spelling := self._spelling(word, is_first=not place)):
                raise TranscriptError(
                    f"{source}: the model does not know {word!r}"
                    " (to teach it your own phrases, use --own-phrases)"
                )
            spellings.append(tuple(spelling))
        return tuple(spellings)

    def targets(self, transcripts: Sequence[Sequence[int]]) -> dict[str, Indices]:
        """Encoded transcripts as the loss takes them."""
        lengths = np.array([len(tokens) for tokens in transcripts], np.int64)
        targets = np.zeros((len(lengths), lengths.max()), np.int64)
        for row, tokens in zip(targets, transcripts, strict=True):
            row[: len(tokens)] = tokens
        if self.vocabulary.task == "words":
            return {"targets": targets[:, 0]}
        return {"targets": targets, "target_lengths": lengths}

    def _spelling(self, word: str, *, is_first: bool) -> list[int] | None:
        if self.tokenizer:
            return self.tokenizer.spell(word, is_first=is_first)
        if self.vocabulary.task == "words":
            return [self._classes[word]] if word in self._classes else None
        return self.spellings.get(word)
