"""Beam search at width 100 beside pyctcdecode and flashlight-text, on the same network outputs.

Neither takes a slot grammar. flashlight gets the lexicon; pyctcdecode searches free tokens, and so
has no WER.
"""

from collections.abc import Callable
from statistics import fmean

import numpy as np
from flashlight.lib.text import decoder as flashlight
from pyctcdecode import build_ctcdecoder

from benchmarks.corpora import clips_of, cropped
from benchmarks.speed.timing import medians_s, print_ratio
from lipsdk import Reader
from lipsdk.arrays import Floats
from lipsdk.decoding.beam_search import BEAM_MARGIN, BEAM_WIDTH, search
from lipsdk.decoding.grammar import Grammar
from lipsdk.text import word_errors


def run(reader: Reader) -> None:
    takes = cropped([clip for clip in clips_of("grid") if clip.split == "test"][::3]).values()
    recogniser, grammar = reader._recogniser, Grammar(reader.manifest.vocabulary)
    outputs = [recogniser.log_probs(take, recogniser.model.zero_paddings()) for take in takes]
    labels = ["", *(chr(ord("A") + n) for n in range(1, outputs[0].shape[1]))]
    free = build_ctcdecoder(labels)
    decoders = {
        "lipsdk": lambda log_probs: search(log_probs, grammar)[0].words,
        "flashlight-text": flashlight_decoder(grammar),
        "pyctcdecode": lambda log_probs: free.decode(log_probs, BEAM_WIDTH),
    }
    works = [lambda decode=decode: [*map(decode, outputs)] for decode in decoders.values()]
    ours_s, flashlight_s, pyctcdecode_s = np.divide(medians_s(*works, rounds=3), len(outputs))
    ours, theirs = (
        fmean(
            word_errors(t.text.split(), words) / 6 for t, words in zip(takes, work(), strict=True)
        )
        for work in works[:2]
    )
    print_ratio(
        "Beam search: flashlight-text", flashlight_s, ours_s, f"WER {theirs:.1%} and {ours:.1%}"
    )
    print_ratio("Beam search: pyctcdecode", pyctcdecode_s, ours_s, "it gives tokens, not words")


def flashlight_decoder(grammar: Grammar) -> Callable[[Floats], list[str]]:
    words, tokens = list(grammar.spellings), len(grammar.vocabulary.tokens)
    trie = flashlight.Trie(tokens, 0)
    for index, word in enumerate(words):
        trie.insert(grammar.spellings[word], index, 0)
    options = flashlight.LexiconDecoderOptions(
        BEAM_WIDTH, tokens, BEAM_MARGIN, 0, 0, -np.inf, 0, True, flashlight.CriterionType.CTC
    )
    model = flashlight.ZeroLM()
    decoder = flashlight.LexiconDecoder(options, trie, model, 0, 0, -1, [], False)

    def decode(log_probs: Floats, _keep_alive: object = (trie, model)) -> list[str]:
        best = decoder.decode(np.ascontiguousarray(log_probs).ctypes.data, *log_probs.shape)[0]
        return [words[index] for index in best.words if index >= 0]

    return decode
