"""The fast search against every alignment, counted one by one."""

import itertools
import math
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipsdk import Take
from lipsdk.decoding.beam_search import log_likelihood, search, token_frames
from lipsdk.decoding.decoder import Decoder
from lipsdk.decoding.grammar import Grammar
from lipsdk.manifest import Vocabulary

TOKENS = ("-", "a", "b")
SPELLINGS = {"a": ("a",), "ah": ("a",), "ab": ("a", "b"), "bb": ("b", "b"), "ba": ("b", "a")}

slot = st.lists(st.sampled_from(sorted(SPELLINGS)), min_size=1, unique=True).map(tuple)
outputs = st.builds(
    lambda seed, frames: np.log(np.random.default_rng(seed).dirichlet([1] * 3, frames), dtype="f"),
    st.integers(0, 10_000),
    st.integers(1, 6),
)


def alignments_by_spelling(log_probs):
    found = defaultdict(list)
    for path in itertools.product(range(len(TOKENS)), repeat=len(log_probs)):
        spelling = tuple(token for token, _ in itertools.groupby(path) if token)
        found[spelling].append(sum(float(log_probs[pair]) for pair in enumerate(path)))
    return found


@given(outputs, st.lists(slot, max_size=3).map(tuple))
def test_search_finds_each_sentence_with_its_exact_probability(log_probs, slots):
    grammar = Grammar(Vocabulary("sentences", TOKENS, SPELLINGS, slots))
    free = (s for n in range(1, 5) for s in itertools.product(SPELLINGS, repeat=n))
    by_spelling = alignments_by_spelling(log_probs)
    spelled = (
        (words, by_spelling.get(tuple(grammar.encode(" ".join(words), ""))))
        for words in (itertools.product(*slots) if slots else free)
    )
    expected = {words: np.logaddexp.reduce(scores) for words, scores in spelled if scores}
    sentences = search(log_probs, grammar, width=10_000, margin=math.inf)
    assert dict(sentences) == pytest.approx(expected, abs=1e-4)
    assert sentences == sorted(sentences, key=lambda sentence: -sentence.log_probability)
    assert [s.log_probability for s in search(log_probs, grammar)[:1]] == pytest.approx(
        [s.log_probability for s in sentences[:1]]
    )


@given(outputs)
def test_likelihood_sums_the_alignments_and_token_frames_picks_the_best(log_probs):
    for tokens, scores in alignments_by_spelling(log_probs).items():
        assert log_likelihood(log_probs, tokens) == pytest.approx(
            np.logaddexp.reduce(scores), abs=1e-4
        )
        path = np.zeros(len(log_probs), int)
        for token, (first, end) in zip(tokens, token_frames(log_probs, tokens), strict=True):
            path[first:end] = token
        assert tuple(token for token, _ in itertools.groupby(path) if token) == tokens
        assert log_probs[np.arange(len(path)), path].sum() == pytest.approx(max(scores), abs=1e-4)


def read(frames):
    log_probs = np.log(
        [[0.98 if token == f else 0.01 for token in TOKENS] for f in frames], dtype="f"
    )
    take = Take(10 + np.arange(len(frames)) / 10, np.zeros((len(frames), 8, 8), np.uint8), None)
    slots = ("ab", "bb"), ("ba", "bb")
    return Decoder(Vocabulary("sentences", TOKENS, SPELLINGS, slots)).read(log_probs, take)


def test_words_are_timed_on_the_takes_clock():
    utterance = read("--ab------b-a-------")
    assert utterance.text == "ab ba"
    assert [word.start_s for word in utterance.words] == pytest.approx([10.2, 11.0])
    assert 10.4 <= utterance.words[0].end_s <= 11.0
    assert utterance.confidence == utterance.alternatives[0].confidence > 0.7


def test_speech_outside_the_grammar_is_unknown_and_keeps_its_guesses():
    utterance = read("a-a-a-a-a-a-a-a-a-a-")
    assert (utterance.text, utterance.words) == (None, ())
    assert utterance.alternatives
    assert utterance.confidence < 0.1
