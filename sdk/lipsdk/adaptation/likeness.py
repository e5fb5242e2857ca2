"""How alike one person's utterances are, before there are labels for them."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from lipsdk.adaptation.metric_fitting import personal_metric
from lipsdk.arrays import Floats
from lipsdk.endpointing.segmentation import without_held_frames
from lipsdk.endpointing.vad import trimmed
from lipsdk.matching.building import compare_templates, template_of
from lipsdk.matching.dtw import Templates
from lipsdk.matching.lda import unit
from lipsdk.matching.matcher import Matcher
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

    def matchers(self, ways: Sequence[Sequence[Take]]) -> Iterator[Matcher]:
        """For each way of cutting one recording, its pieces compared under one metric."""
        features = {self._speech(piece): self._features(piece) for piece in ways[0]}
        metric = personal_metric(self._recogniser, self._zero, features)
        template = cache(lambda piece: template_of(piece, self._features(piece), metric))
        matcher = None
        for way in ways:
            matcher = compare_templates(current_recipe(), metric, [*map(template, way)], matcher)
            yield matcher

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
