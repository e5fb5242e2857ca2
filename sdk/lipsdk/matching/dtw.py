"""Dynamic time warping between sequences of unit vectors, many pairs at once."""

from collections.abc import Iterator, Sequence

import numpy as np

from lipsdk.arrays import Floats, Indices

# What it costs to hold one sequence while the other moves on.
_STALL_COST = np.float32(0.2)
_FAR = np.float32(1e4)
_MAX_CELLS = 1 << 22


class Templates:
    """Sequences to compare others with, laid out once."""

    def __init__(self, sequences: Sequence[Floats]) -> None:
        self._lengths = np.array([len(sequence) for sequence in sequences])
        self._frames = _padded(sequences)

    def distances(self, query: Floats) -> Floats:
        """The mean cosine distance along the best alignment with each template."""
        count = len(self._lengths)
        rows_at_once = max(_MAX_CELLS // (self._frames.size // query.shape[1]), 1)
        frames = self._frames.reshape(-1, query.shape[1]).T
        blocks = (query[i : i + rows_at_once] @ frames for i in range(0, len(query), rows_at_once))
        costs = (row for block in blocks for row in 1 - block.reshape(len(block), -1, count))
        for totals in _accumulate(costs):
            last = totals
        distances: Floats = last[self._lengths, np.arange(count)] / (self._lengths + len(query))
        return distances.astype(np.float32)


def alignments(firsts: Sequence[Floats], seconds: Sequence[Floats]) -> Floats:
    """For each pair, `[i, j]` is the share of its distance that frames `i` and `j` make up."""
    rows, columns = (np.array([len(s) for s in side]) for side in (firsts, seconds))
    costs = 1 - _padded(firsts).transpose(1, 0, 2) @ _padded(seconds).transpose(1, 2, 0)
    totals = np.stack(list(_accumulate(iter(np.ascontiguousarray(costs.transpose(1, 2, 0))))))
    shares = np.zeros_like(costs)
    pairs: Indices = np.arange(len(costs))
    share = 1 / (rows + columns)
    while pairs.size:
        i, j = rows[pairs], columns[pairs]
        steps = np.argmin(
            [
                totals[i - 1, j - 1, pairs] + costs[pairs, i - 1, j - 1],
                totals[i - 1, j, pairs] + _STALL_COST,
                totals[i, j - 1, pairs] + _STALL_COST,
            ],
            axis=0,
        )
        shares[pairs, i - 1, j - 1] = share[pairs] * (1 + (steps == 0))
        rows[pairs], columns[pairs] = i - (steps != 2), j - (steps != 1)
        pairs = pairs[(rows[pairs] > 0) & (columns[pairs] > 0)]
    return shares


def _accumulate(costs: Iterator[Floats]) -> Iterator[Floats]:
    """From each row's `[column, pair]` costs, the least totals, with a leading row and column."""
    above = None
    for row in costs:
        if above is None:
            above = np.full((len(row) + 1, row.shape[1]), _FAR)
            above[0] = 0
            yield above
        entries = np.minimum(above[:-1] + row, above[1:] + _STALL_COST) + row
        # Moving along the row adds up its costs, so the best entry is a running minimum.
        along = np.cumsum(row + _STALL_COST, axis=0)
        above = np.empty_like(above)
        above[0] = _FAR
        np.add(np.minimum.accumulate(entries - along), along, out=above[1:])
        yield above


def _padded(sequences: Sequence[Floats]) -> Floats:
    """`[frame, sequence, feature]`, filled up with zeros."""
    shape = max(map(len, sequences)), len(sequences), sequences[0].shape[1]
    padded = np.zeros(shape, np.float32)
    for index, sequence in enumerate(sequences):
        padded[: len(sequence), index] = sequence
    return padded
