import itertools
import math
from collections import defaultdict
from string import ascii_lowercase

import numpy as np
import pytest

from lipsdk.decoding import open_search
from lipsdk.decoding.biasing import choose_search
from lipsdk.decoding.grammar import Grammar
from lipsdk.errors import ModelError, TranscriptError
from lipsdk.manifest import Vocabulary

LETTERS = Vocabulary("sentences", ("<blank>", " ", *ascii_lowercase))
SUBWORDS = Vocabulary(
    "sentences", ("<blank>", "<unk>", "▁", "▁CALL", "▁PAT", "▁MAT", "▁B", "▁THE", *"ALST", "<eos>")
)


def heard(vocabulary, *frames):
    """Log probabilities for frames that are a token, or tokens with their chances."""
    chances = np.full((len(frames), len(vocabulary.tokens)), 1e-7)
    for row, frame in zip(chances, frames, strict=True):
        for token, chance in (frame if isinstance(frame, dict) else {frame: 1}).items():
            row[vocabulary.tokens.index(token or "<blank>")] = chance
    return np.log(chances).astype(np.float32)


def best(vocabulary, log_probs, **expected):
    return " ".join(choose_search(Grammar(vocabulary), **expected)(log_probs)[0].words)


@pytest.mark.parametrize(
    ("vocabulary", "text", "tokens"),
    [
        (LETTERS, "Go, 2!", list("go two")),
        (SUBWORDS, "Call the bats", ["▁CALL", "▁THE", "▁B", "A", "T", "S"]),
        (SUBWORDS, "salt", ["▁", "S", "A", "L", "T"]),
        (Vocabulary("sentences", ("_", "你", "好")), "你 好", ["你", "好"]),
    ],
)
def test_a_transcript_is_cut_into_the_models_tokens(vocabulary, text, tokens):
    assert [vocabulary.tokens[n] for n in Grammar(vocabulary).encode(text, "a.mp4")] == tokens


def test_a_word_that_the_tokens_cannot_write_is_named():
    with pytest.raises(TranscriptError, match=r"a\.mp4: the model does not know 'café'"):
        Grammar(LETTERS).encode("the café", "a.mp4")


def test_letters_and_subwords_become_words():
    assert best(LETTERS, heard(LETTERS, *" ggo", "", *"od ", "", *" day ")) == "good day"
    frames = heard(SUBWORDS, "▁CALL", "▁CALL", "", "▁", "S", "A", "T", {"<eos>": 0.9, "": 0.1})
    (sentence, *_) = choose_search(Grammar(SUBWORDS))(frames)
    assert sentence.words == ("call", "sat")
    assert [len(tokens) for tokens in sentence.spellings] == [1, 3]


def test_silence_is_no_sentence():
    assert choose_search(Grammar(LETTERS))(heard(LETTERS, "", {"": 0.9, "a": 0.1}, " ")) == []


@pytest.mark.parametrize("seed", range(4))
def test_scores_are_the_sums_over_every_path_and_every_cut(seed, monkeypatch):
    monkeypatch.setattr(open_search, "BEAM_WIDTH", 10_000)
    monkeypatch.setattr(open_search, "TOKEN_MARGIN", 100)
    texts = ["", " a", " ab", "b", " "]
    chances = np.random.default_rng(seed).dirichlet(np.ones(len(texts)), 5)
    sums = defaultdict(float)
    for path in itertools.product(range(len(texts)), repeat=len(chances)):
        text = "".join(texts[token] for token, _ in itertools.groupby(path))
        sums[tuple(text.split())] += chances[range(len(path)), path].prod()
    del sums[()]
    found = open_search.OpenSearch(texts)(np.log(chances))
    assert {s.words: math.exp(s.log_probability) for s in found} == pytest.approx(sums)


def test_a_hot_word_wins_where_the_lips_allow_it_and_nowhere_else():
    alike = heard(
        SUBWORDS, "▁CALL", {"▁MAT": 0.8, "▁B": 0.2}, {"": 0.5, "A": 0.5}, {"": 0.5, "T": 0.5}
    )
    assert best(SUBWORDS, alike).startswith("call mat")
    assert best(SUBWORDS, alike, hot_words=["Bat"]) == "call bat"
    plain = heard(SUBWORDS, "▁CALL", "▁MAT", "", "")
    assert best(SUBWORDS, plain, hot_words=["Bat"]) == "call mat"


def test_the_beginning_of_a_hot_word_earns_nothing():
    frames = heard(LETTERS, {"m": 0.6, "p": 0.4}, *"at")
    assert best(LETTERS, frames, hot_words=["patricia"]) == "mat"


def test_a_phrase_list_is_all_that_can_be_read():
    frames = heard(SUBWORDS, "▁CALL", {"▁MAT": 0.9, "▁PAT": 0.1})
    phrases = ["The mat", "Call Pat!", "call the bats"]
    found = choose_search(Grammar(SUBWORDS), phrases)(frames)
    assert [" ".join(sentence.words) for sentence in found] == ["call pat", "the mat"]
    assert found[0].log_probability == pytest.approx(math.log(0.1), abs=1e-4)


def test_biasing_that_cannot_work_is_refused():
    closed = Vocabulary("sentences", ("_", "a"), {"a": ("a",)})
    with pytest.raises(ModelError, match="open vocabulary"):
        choose_search(Grammar(closed), hot_words=["a"])
    with pytest.raises(ModelError, match="single words"):
        choose_search(Grammar(Vocabulary("words", ("yes", "no"))), ["yes"])
    with pytest.raises(TranscriptError, match="hot words: the model does not know 'zoë'"):
        choose_search(Grammar(LETTERS), hot_words=["Zoë"])
