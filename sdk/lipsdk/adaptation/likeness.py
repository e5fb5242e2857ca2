"""How alike one person's utterances are, before anything has been learned about that person."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from lipsdk.arrays import Doubles, Floats
from lipsdk.matching.dtw import Templates
from lipsdk.matching.lda import unit
from lipsdk.recognition import Recogniser
from lipsdk.takes import Take

# The stillness around an utterance is the same for every phrase, and would swamp a short one.
_MARGIN_S = 0.24
_WIDTH = 48
_BASIS_FRAMES = 600


class Likeness:
    """Compares the network's features, each utterance's without their mean: that is the face."""

    def __init__(self, recogniser: Recogniser) -> None:
        zero = recogniser.model.zero_paddings()

        @cache
        def centred(take: Take) -> Floats:
            margin_s = min(_MARGIN_S, take.duration_s / 4)
            middle = take.between(take.start_s + margin_s, float(take.times_s[-1]) - margin_s)
            features = recogniser.features(middle, zero)
            changes: Floats = features - features.mean(0)
            return changes

        self._centred = centred

    def distances(self, takes: Sequence[Take]) -> Doubles:
        """`[take, take]`, less each take's mean: a bland one lies near everything."""
        sequences = [self._centred(take) for take in takes]
        sample = np.concatenate([frames[:: 1 + len(takes) // 20] for frames in sequences])
        _, spreads, axes = np.linalg.svd(sample[:: 1 + len(sample) // _BASIS_FRAMES], False)
        whitening = axes[:_WIDTH].T / np.sqrt(spreads[:_WIDTH] + np.float32(1e-6))
        embedded = [unit(frames @ whitening) for frames in sequences]
        templates = Templates(embedded)
        distances = np.array([templates.distances(frames) for frames in embedded], np.float64)
        np.fill_diagonal(distances, np.nan)
        means = np.nanmean(distances, 1)
        centred: Doubles = np.nan_to_num(distances - means - means[:, None])
        return centred

    def share_of_chance(self, first: Take, second: Take) -> float:
        """Their distance, as a share of that with the second's frames in a wrong order.

        Backwards, or with its halves swapped, it has the same mouth shapes, so this needs no other
        phrase to compare with. It is about 1 for unrelated movements.
        """
        frames = unit(self._centred(second))
        orders = [frames, frames[::-1], np.roll(frames, len(frames) // 2, 0)]
        distances = Templates(orders).distances(unit(self._centred(first)))
        return float(distances[0] / max(distances[1:].mean(), 1e-6))
