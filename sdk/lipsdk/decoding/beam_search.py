"""CTC beam search held to a grammar.

The search advances token by token, not frame by frame: a prefix carries its probability of ending
at every frame, and CTC's recursion over frames is then a running sum that NumPy does in one call.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lipsdk.arrays import Doubles, Floats
from lipsdk.decoding.grammar import Grammar, Node

BEAM_WIDTH = 100
BEAM_MARGIN = 12.0

# Keeps running sums finite, and is far below anything that decides a reading.
_LOG_FLOOR = -60.0


class Sentence(NamedTuple):
    words: tuple[str, ...]
    log_probability: float


class _Prefix(NamedTuple):
    words: tuple[str, ...]
    node: Node
    token: int


def search(
    log_probs: Floats, grammar: Grammar, width: int = BEAM_WIDTH, margin: float = BEAM_MARGIN
) -> list[Sentence]:
    """The likeliest sentences for `[frame, token]`, best first; none if no sentence fits."""
    totals = _running_totals(log_probs)
    steps = np.diff(totals)
    beam = [_Prefix((), grammar.root, 0)]
    # Column t is the log probability that the first t frames spell the prefix.
    on_blank = on_either = totals[:1]
    sentences: list[Sentence] = []
    best = -math.inf
    while extensions := [(n, new) for n, prefix in enumerate(beam) for new in _extended(prefix)]:
        parents = [parent for parent, _ in extensions]
        tokens = np.array([prefix.token for _, prefix in extensions])
        repeats = tokens == [beam[parent].token for parent in parents]
        entries = np.where(repeats[:, None], on_blank[parents], on_either[parents])
        scores = _log_sum(entries[:, :-1] + steps[tokens])
        kept = np.argsort(-scores)[:width]
        kept = kept[scores[kept] > max(scores[kept[0]], best) - margin]
        if not kept.size:
            break
        beam = [extensions[index][1] for index in kept]
        on_token = _stay(entries[kept], totals[tokens[kept]], np.logaddexp)
        on_blank = _stay(on_token, totals[0], np.logaddexp)
        on_either = np.logaddexp(on_token, on_blank)
        for prefix, score in zip(beam, on_either[:, -1].tolist(), strict=True):
            if prefix.node.may_stop and score > -math.inf:
                sentences += [Sentence((*prefix.words, word), score) for word in prefix.node.words]
                best = max(best, score)
    return sorted(sentences, key=lambda sentence: -sentence.log_probability)[:width]


def log_likelihood(log_probs: Floats, tokens: Sequence[int]) -> float:
    """The log probability of one spelling, summed over its alignments."""
    *_, on_either = _spell(_running_totals(log_probs), tokens, np.logaddexp)
    return float(on_either[-1])


def token_frames(log_probs: Floats, tokens: Sequence[int]) -> list[tuple[int, int]]:
    """The frames that each token spans on the likeliest path, as first and one past the last."""
    totals = _running_totals(log_probs)
    entries, on_token, _ = _spell(totals, tokens, np.maximum)
    spans: list[tuple[int, int]] = []
    limit, after = len(log_probs), 0
    for token, entry, ending in zip(tokens[::-1], entries[::-1], on_token[::-1], strict=True):
        end = int((ending - totals[0])[: limit + (token != after)].argmax())
        limit, after = int((entry - totals[token])[:end].argmax()), token
        spans.append((limit, end))
    return spans[::-1]


def _extended(prefix: _Prefix) -> Iterator[_Prefix]:
    words, node, _ = prefix
    for token, child in node.children.items():
        yield _Prefix(words, child, token)
    if node.after_word is not None:
        for word in node.words:
            for token, child in node.after_word.children.items():
                yield _Prefix((*words, word), child, token)


def _running_totals(log_probs: Floats) -> Doubles:
    totals = np.zeros((log_probs.shape[1], len(log_probs) + 1))
    np.maximum(log_probs.T, _LOG_FLOOR).cumsum(1, np.float64, totals[:, 1:])
    return totals


def _spell(
    totals: Doubles, tokens: Sequence[int], merge: np.ufunc
) -> tuple[list[Doubles], list[Doubles], Doubles]:
    entries, on_token = [], []
    on_blank = on_either = totals[0]
    for token, before in zip(tokens, [0, *tokens], strict=False):
        entries.append(on_blank if token == before else on_either)
        on_token.append(_stay(entries[-1], totals[token], merge))
        on_blank = _stay(on_token[-1], totals[0], merge)
        on_either = merge(on_token[-1], on_blank)
    return entries, on_token, on_either


def _stay(entries: Doubles, totals: Doubles, merge: np.ufunc) -> Doubles:
    """Enter a token after any frame and stay on it, for one frame or more."""
    staying = np.full(entries.shape, -np.inf)
    staying[..., 1:] = merge.accumulate((entries - totals)[..., :-1], -1) + totals[..., 1:]
    return staying


def _log_sum(rows: Doubles) -> Doubles:
    peaks = np.maximum(rows.max(1), np.finfo(np.float64).min)
    with np.errstate(divide="ignore"):
        sums: Doubles = peaks + np.log(np.exp(rows - peaks[:, None]).sum(1))
    return sums
