"""Face embeddings in, speakers out: section 3.2 of the padding paper.

Embeddings are rows of unit length, so their products are cosine similarities.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lipsdk.arrays import Floats, Indices
from lipsdk.matching.lda import unit

# The paper does not give its value.
_MOMENTUM = 0.9


@dataclass(frozen=True)
class Thresholds:
    join: float = 0.41
    verify: float = 0.63
    merge: float = 0.63
    review: float = 0.59


class Pair(NamedTuple):
    first: int
    second: int
    similarity: float


def find_speakers(embeddings: Floats, thresholds: Thresholds) -> Indices:
    """Each clip's speaker, numbered from 0 in order of appearance."""
    labels = cluster(embeddings, thresholds.join)
    labels = verify(embeddings, labels, thresholds.verify)
    return _linked(_centres(embeddings, labels), thresholds.merge)[labels]


def cluster(embeddings: Floats, threshold: float) -> Indices:
    """Each clip joins the most similar cluster and draws it closer, or else starts its own."""
    centres, count = np.empty_like(embeddings), 0
    labels = np.empty(len(embeddings), np.int64)
    for index, embedding in enumerate(embeddings):
        similarities = centres[:count] @ embedding
        if count and similarities.max() >= threshold:
            labels[index] = best = similarities.argmax()
            centres[best] = unit(_MOMENTUM * centres[best] + (1 - _MOMENTUM) * embedding)
        else:
            labels[index], centres[count] = count, embedding
            count += 1
    return labels


def verify(embeddings: Floats, labels: Indices, threshold: float) -> Indices:
    """Split each cluster into the groups that chains of similar clips hold together."""
    first_clips = np.empty_like(labels)
    for members in np.split(np.argsort(labels, kind="stable"), np.bincount(labels).cumsum()[:-1]):
        groups = _linked(embeddings[members], threshold)
        first_clips[members] = members[np.unique(groups, return_index=True)[1]][groups]
    return np.unique(first_clips, return_inverse=True)[1]


def borderline_pairs(embeddings: Floats, labels: Indices, threshold: float) -> Iterator[Pair]:
    """Speakers who were kept apart, but are alike enough that a person should look."""
    centres = _centres(embeddings, labels)
    for second, centre in enumerate(centres):
        similarities = centres[:second] @ centre
        for first in np.flatnonzero(similarities >= threshold).tolist():
            yield Pair(first, second, float(similarities[first]))


def _centres(embeddings: Floats, labels: Indices) -> Floats:
    totals = np.zeros((labels.max() + 1, embeddings.shape[1]), np.float32)
    np.add.at(totals, labels, embeddings)
    return unit(totals)


def _linked(vectors: Floats, threshold: float) -> Indices:
    """Connected components, found a row at a time: a corpus's whole matrix would not fit."""
    labels, count = np.full(len(vectors), -1, np.int64), 0
    for start in range(len(vectors)):
        if labels[start] >= 0:
            continue
        labels[start], waiting = count, [start]
        while waiting:
            near = np.flatnonzero((vectors @ vectors[waiting.pop()] >= threshold) & (labels < 0))
            labels[near] = count
            waiting += near.tolist()
        count += 1
    return labels
