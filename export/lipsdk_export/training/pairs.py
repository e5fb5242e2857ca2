"""Batches for contrastive learning, in which rows `2n` and `2n + 1` show the same speech."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
from numpy.random import Generator

from lipsdk.arrays import Doubles, Floats
from lipsdk.crops.augmentation import paced, vary_at
from lipsdk.lists import Clip
from lipsdk.takes import Take
from lipsdk_export.training.dataset import FRAME_MULTIPLE, Batch, Batches
from lipsdk_export.training.speaker_augmentation import with_facial_hair

_UNLABELLED_SHARE = 0.2
# Reversed speech has mouth movements that a small vocabulary lacks.
_REVERSED_SHARE = 0.1
_MILD_SHARE = 0.25
_MILD_VARIATION = 0.4
_STRONG_VARIATION = 1.15
_OTHER_SPEAKER_SHARE = 0.8
_FACIAL_HAIR_SHARE = 0.35
_CLOSE_UP_SHARE = 0.35
_CLOSE_UP_SPANS = 0.65, 1.0
_HELD_FRAMES = 0, 0, FRAME_MULTIPLE, 2 * FRAME_MULTIPLE


class PairedBatches(Batches):
    """Adds each frame's time in its clip, `times_s`, and whether a row is `labelled`."""

    def __init__(self, *arguments: Any, unlabelled: Sequence[Clip] = (), **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self._unlabelled = unlabelled

    def __getitem__(self, step: int) -> Batch:
        rng = np.random.default_rng([self.seed, step])
        indices, duration_s = self._lengths.draw(self._size // 2, rng)
        frames, held = self._frame_count(duration_s, rng), rng.choice(_HELD_FRAMES)
        pairs = list(zip(indices, rng.spawn(len(indices)), strict=True))
        first, end, _ = self._part.indices(self._size)
        rows, times_s, labelled = [], [], []
        for index, own_rng in pairs[first // 2 : end // 2]:
            example = self._examples[index]
            take = self._take(example)
            if is_unlabelled := bool(self._unlabelled) and own_rng.random() < _UNLABELLED_SHARE:
                take = self._unlabelled_take(duration_s, own_rng)
            is_reversed = own_rng.random() < _REVERSED_SHARE
            for _ in range(2):
                # A held first or last frame stands for a mouth that rests open.
                before = own_rng.integers(held + 1)
                times = paced(take, frames, own_rng, self._variation)
                times = np.pad(times, (before, held - before), "edge")[:: -1 if is_reversed else 1]
                rows.append((example, times, self._view(take, times, own_rng)))
                times_s.append(times)
                labelled.append(not is_unlabelled and not is_reversed)
        return self._collate(
            rows, times_s=np.array(times_s, np.float32), labelled=np.array(labelled)
        )

    def _unlabelled_take(self, duration_s: float, rng: Generator) -> Take:
        take = self._cache.take(self._unlabelled[int(rng.integers(len(self._unlabelled)))])
        start_s = take.start_s + rng.uniform(0, max(take.duration_s - duration_s, 0))
        return take.between(start_s, start_s + duration_s)

    def _view(self, take: Take, times_s: Doubles, rng: Generator) -> Floats:
        crop = self._crop
        if rng.random() < _MILD_SHARE:
            return vary_at(take, crop, times_s, rng, _MILD_VARIATION * self._variation)
        if rng.random() < _OTHER_SPEAKER_SHARE * self._variation:
            take = self._as_another_speaker(take, rng)
        if rng.random() < _FACIAL_HAIR_SHARE * self._variation:
            take = with_facial_hair(take, rng)
        if rng.random() < _CLOSE_UP_SHARE * self._variation:
            crop = msgspec.structs.replace(crop, span=crop.span * rng.uniform(*_CLOSE_UP_SPANS))
        return vary_at(take, crop, times_s, rng, _STRONG_VARIATION * self._variation)
