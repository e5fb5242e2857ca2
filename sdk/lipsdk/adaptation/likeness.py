"""How alike one person's utterances are, before there are labels for them."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from lipsdk.adaptation.metric_fitting import personal_metric
from lipsdk.arrays import Doubles, Floats
from lipsdk.endpointing.segmentation import without_held_frames
from lipsdk.endpointing.vad import trimmed
from lipsdk.matching.dtw import Templates
from lipsdk.matching.lda import Metric, unit
from lipsdk.matching.recipe import current_recipe
from lipsdk.recognition import Recogniser
from lipsdk.takes import Take


class Likeness:
    """Compares the pieces of recordings as the matcher would compare them as takes."""

    def __init__(self, recogniser: Recogniser) -> None:
        self._recogniser, self._zero = recogniser, recogniser.model.zero_paddings()
        self._warping = current_recipe().warping
        self._speech = cache(lambda piece: trimmed(without_held_frames(piece)))
        self._features = cache(lambda piece: recogniser.features(self._speech(piece), self._zero))

    def metric(self, pieces: Sequence[Take]) -> Metric:
        features = {self._speech(piece): self._features(piece) for piece in pieces}
        return personal_metric(self._recogniser, self._zero, features)

    def distances(self, pieces: Sequence[Take], metric: Metric) -> Doubles:
        """`[piece, piece]`, less each one's mean: a bland one lies near everything."""
        embedded = [metric.embed(self._features(piece)) for piece in pieces]
        templates = Templates(embedded, self._warping)
        distances = np.array([templates.distances(frames) for frames in embedded], np.float64)
        np.fill_diagonal(distances, np.nan)
        means = np.nanmean(distances, 1)
        centred: Doubles = np.nan_to_num(distances - means - means[:, None])
        return centred

    def share_of_chance(self, first: Take, second: Take) -> float:
        """Their distance, as a share of that with the second's frames in a wrong order.

        Backwards, or with its halves swapped, it has the same mouth shapes, so this needs no other
        phrase to compare with, and a metric adds nothing. It is about 1 for unrelated movements.
        """
        frames = self._movement(second)
        orders = [frames, frames[::-1], np.roll(frames, len(frames) // 2, 0)]
        distances = Templates(orders, self._warping).distances(self._movement(first))
        return float(distances[0] / max(distances[1:].mean(), 1e-6))

    def _movement(self, piece: Take) -> Floats:
        """The features without their mean, which is the face."""
        features = self._features(piece)
        return unit(features - features.mean(0))
