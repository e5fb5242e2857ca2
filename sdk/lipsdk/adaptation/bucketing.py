"""Batches of takes that last about as long as each other, so that none needs filler frames."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from lipsdk.arrays import Doubles, Indices
from lipsdk.manifest import CropRecipe

_LENGTH_RATIO = 1.3


class BucketSampler:
    def __init__(
        self, durations_s: Sequence[float], crop: CropRecipe, weights: Doubles | None = None
    ) -> None:
        if crop.frames:
            durations_s = [crop.frames / crop.fps] * len(durations_s)
        self._order = np.argsort(durations_s, kind="stable")
        self._durations_s = np.asarray(durations_s)[self._order]
        weights = np.ones(len(self._order)) if weights is None else weights[self._order]
        self._weight_below = np.append(0, weights.cumsum())

    def draw(self, size: int, rng: Generator) -> tuple[Indices, float]:
        """Return `size` takes' indices, and the duration to stretch them all to."""
        anchor_s = self._durations_s[self._spread(0, len(self._order), 1, rng)[0]]
        bounds_s = anchor_s / _LENGTH_RATIO, anchor_s * _LENGTH_RATIO
        first, last = np.searchsorted(self._durations_s, bounds_s, "right")
        return self._order[self._spread(first, last, size, rng)], float(anchor_s)

    def _spread(self, first: int, last: int, size: int, rng: Generator) -> Indices:
        """One draw from each equal share of the weight, which repeats fewer than free draws do."""
        low, high = self._weight_below[[first, last]]
        marks = low + (high - low) * (np.arange(size) + rng.random(size)) / size
        places: Indices = np.searchsorted(self._weight_below, marks, "right") - 1
        return places
