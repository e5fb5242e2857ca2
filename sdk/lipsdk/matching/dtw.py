"""Dynamic time warping between sequences of unit vectors, many pairs at once."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from lipsdk.arrays import Floats, Indices

_FAR = np.float32(1e4)
_MAX_CELLS = 1 << 22
_EDGE_WEIGHT = 0.1
# In a shorter sequence the tapers shrink in proportion.
_FULL_TAPER_FRAMES = 30

_Frames = Annotated[float, Meta(ge=0, le=_FULL_TAPER_FRAMES)]


class Warping(Struct, frozen=True):
    """The costs of an alignment. By default every frame counts the same."""

    stall_cost: Annotated[float, Meta(ge=0, le=10)] = 0.2
    """What it costs to hold one sequence while the other moves on."""
    opening_frames: _Frames = 0.0
    closing_frames: _Frames = 0.0
    """The weights taper over these. How a mouth opens and closes says little of the phrase."""

    def weights(self, frames: int) -> Floats:
        middles = np.arange(frames) + 0.5
        scale = min(frames / _FULL_TAPER_FRAMES, 1)
        opened = middles / (scale * self.opening_frames + 1e-6)
        closed = middles[::-1] / (scale * self.closing_frames + 1e-6)
        ramp = np.minimum(np.minimum(opened, closed), 1) ** 2
        weights: Floats = (_EDGE_WEIGHT + (1 - _EDGE_WEIGHT) * ramp).astype(np.float32)
        return weights


PLAIN = Warping()


class Templates:
    """Sequences to compare others with, laid out once."""

    def __init__(self, sequences: Sequence[Floats], warping: Warping = PLAIN) -> None:
        self._warping = warping
        self._lengths = np.array([len(sequence) for sequence in sequences])
        self._frames = _padded(sequences)
        self._weights = _padded([warping.weights(len(sequence)) for sequence in sequences])

    def distances(self, query: Floats) -> Floats:
        """The weighted mean cosine distance along the best alignment with each template."""
        count, weights = len(self._lengths), self._warping.weights(len(query))
        rows_at_once = max(_MAX_CELLS // self._weights.size, 1)
        frames = self._frames.reshape(-1, query.shape[1]).T
        blocks = (query[i : i + rows_at_once] @ frames for i in range(0, len(query), rows_at_once))
        costs = (row for block in blocks for row in 1 - block.reshape(len(block), -1, count))
        for totals in _accumulate(costs, weights, self._weights, self._warping.stall_cost):
            last = totals
        ends = last[self._lengths, np.arange(count)]
        distances: Floats = ends / (self._weights.sum(0) + weights.sum())
        return distances


def alignments(
    firsts: Sequence[Floats], seconds: Sequence[Floats], warping: Warping = PLAIN
) -> Floats:
    """For each pair, `[i, j]` is the share of its distance that frames `i` and `j` make up."""
    rows, columns = (np.array([len(s) for s in side]) for side in (firsts, seconds))
    down, across = (
        _padded([warping.weights(n) for n in side.tolist()]) for side in (rows, columns)
    )
    costs = 1 - _padded(firsts).transpose(1, 0, 2) @ _padded(seconds).transpose(1, 2, 0)
    by_row = np.ascontiguousarray(costs.transpose(1, 2, 0))
    totals = np.stack(list(_accumulate(by_row, down, across, warping.stall_cost)))
    shares: Floats = np.zeros_like(costs)
    pairs: Indices = np.arange(len(costs))
    while pairs.size:
        i, j = rows[pairs] - 1, columns[pairs] - 1
        # The three steps that lead here: along both sequences, the first, and the second.
        weights = np.array([down[i, pairs] + across[j, pairs], down[i, pairs], across[j, pairs]])
        before = np.array([totals[i, j, pairs], totals[i, j + 1, pairs], totals[i + 1, j, pairs]])
        stalls = np.array([[0], [warping.stall_cost], [warping.stall_cost]])
        steps = np.argmin(before + weights * (costs[pairs, i, j] + stalls), axis=0)
        shares[pairs, i, j] = np.choose(steps, weights)
        rows[pairs] -= steps != 2
        columns[pairs] -= steps != 1
        pairs = pairs[(rows[pairs] > 0) & (columns[pairs] > 0)]
    shares /= (down.sum(0) + across.sum(0))[:, None, None]
    return shares


def _accumulate(
    costs: Iterable[Floats], down: Floats, across: Floats, stall_cost: float
) -> Iterator[Floats]:
    """From each row's `[column, pair]` costs, the least totals, with a leading row and column.

    A step costs its cell times the weight of each frame that it moves on to: `down` has the rows'
    weights, and `across` the columns'.
    """
    above = np.full((len(across) + 1, across.shape[1]), _FAR)
    above[0] = 0
    yield above
    for row, weight in zip(costs, down, strict=True):
        stalled = row + np.float32(stall_cost)
        entries = np.minimum(above[:-1] + row * (across + weight), above[1:] + stalled * weight)
        # Moving along the row adds up its costs, so the best entry is a running minimum.
        along = np.cumsum(stalled * across, axis=0)
        above = np.empty_like(above)
        above[0] = _FAR
        np.add(np.minimum.accumulate(entries - along), along, out=above[1:])
        yield above


def _padded(sequences: Sequence[Floats]) -> Floats:
    """`[frame, sequence, ...]`, filled up with zeros."""
    shape = max(map(len, sequences)), len(sequences), *sequences[0].shape[1:]
    padded = np.zeros(shape, np.float32)
    for index, sequence in enumerate(sequences):
        padded[: len(sequence), index] = sequence
    return padded
