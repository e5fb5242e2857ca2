"""Contextual biasing: the search that reads a model's sentences, given what is expected."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from lipsdk.arrays import Floats
from lipsdk.decoding.beam_search import log_likelihood, search
from lipsdk.decoding.grammar import Grammar, Reading
from lipsdk.decoding.open_search import OpenSearch
from lipsdk.errors import LimitError, ModelError
from lipsdk.text import words_of

MAX_EXPECTED_TEXTS = 1000

type Search = Callable[[Floats], list[Reading]]


def choose_search(
    grammar: Grammar, phrases: Sequence[str] = (), hot_words: Sequence[str] = ()
) -> Search:
    """`phrases` are all that may be read. `hot_words` are favoured, and anything may be read."""
    if (count := len(phrases) + len(hot_words)) > MAX_EXPECTED_TEXTS:
        raise LimitError(f"{count} expected texts are over the limit of {MAX_EXPECTED_TEXTS}")
    if count and grammar.vocabulary.task == "words":
        raise ModelError("this model reads single words; to narrow them, enroll own phrases")
    if hot_words and (phrases or not grammar.tokenizer):
        raise ModelError("hot words need a model with an open vocabulary, and no phrase list")
    if phrases:
        return _PhraseList(grammar, phrases)
    if not grammar.tokenizer:
        return partial(_search_grammar, grammar)
    for text in hot_words:
        grammar.spell(text, "hot words")
    return OpenSearch(grammar.tokenizer.texts, (" ".join(words_of(text)) for text in hot_words))


def _search_grammar(grammar: Grammar, log_probs: Floats) -> list[Reading]:
    return [
        Reading(words, score, tuple(tuple(grammar.spellings[word]) for word in words))
        for words, score in search(log_probs, grammar)
    ]


class _PhraseList:
    def __init__(self, grammar: Grammar, phrases: Sequence[str]) -> None:
        self._spellings = {tuple(words_of(p)): grammar.spell(p, "phrase list") for p in phrases}

    def __call__(self, log_probs: Floats) -> list[Reading]:
        sentences = []
        for words, spellings in self._spellings.items():
            # Of thousands of tokens, a phrase needs only its own and the blank.
            used, tokens = np.unique(np.concatenate([[0], *spellings]), return_inverse=True)
            score = log_likelihood(log_probs[:, used], tokens[1:].tolist())
            if score > -math.inf:
                sentences.append(Reading(words, score, spellings))
        return sorted(sentences, key=lambda sentence: -sentence.log_probability)
