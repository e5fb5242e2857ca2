"""Within-class covariance normalisation: shrinking what differs when a phrase is said again.

It works on embeddings, so it can be fitted anew after a correction, or while a stream runs.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lipsdk.arrays import Floats
from lipsdk.matching.dtw import PLAIN, Warping, alignments
from lipsdk.matching.lda import join_layers, split_layers

_PAIRS_AT_ONCE = 32
# With few frames the scatter is mostly chance, so it is trusted less.
_PRIOR_FRAMES = 500


@dataclass(frozen=True, eq=False)
class Scatter:
    """Each layer's sum of outer products of the differences between aligned frames."""

    sums: tuple[Floats, ...]
    frames: float = 0.0

    @classmethod
    def of(
        cls, pairs: Sequence[tuple[Floats, Floats]], widths: Sequence[int], warping: Warping = PLAIN
    ) -> "Scatter":
        """Each pair is two embeddings of one phrase."""
        scatter = cls(tuple(np.zeros((width, width), np.float32) for width in widths))
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            differences = _differences(pairs[start : start + _PAIRS_AT_ONCE], warping)
            layers = split_layers(differences, widths)
            scatter += cls(tuple(layer.T @ layer for layer in layers), len(differences))
        return scatter

    def __add__(self, other: "Scatter") -> "Scatter":
        return Scatter(tuple(map(np.add, self.sums, other.sums)), self.frames + other.frames)

    def normalise(self, embedding: Floats) -> Floats:
        if not self.frames:
            return embedding
        layers = split_layers(embedding, [len(total) for total in self.sums])
        return join_layers(map(np.matmul, layers, self._whitenings))

    @cached_property
    def _whitenings(self) -> list[Floats]:
        whitenings = []
        for total in self.sums:
            spreads, axes = np.linalg.eigh(total)
            spreads = np.maximum(spreads, 0) + np.float32(1e-9)
            shrunk = spreads / spreads.mean() + 1 + _PRIOR_FRAMES / self.frames
            whitenings.append((axes / np.sqrt(shrunk)).astype(np.float32))
        return whitenings


def _differences(pairs: Sequence[tuple[Floats, Floats]], warping: Warping) -> Floats:
    firsts, seconds = zip(*pairs, strict=True)
    differences = []
    for (first, second), shares in zip(pairs, alignments(firsts, seconds, warping), strict=True):
        rows, columns = shares.nonzero()
        weights = np.minimum(
            warping.weights(len(first))[rows], warping.weights(len(second))[columns]
        )
        differences.append((first[rows] - second[columns]) * np.sqrt(weights)[:, None])
    return np.concatenate(differences)
