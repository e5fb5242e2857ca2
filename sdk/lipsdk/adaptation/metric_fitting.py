"""Fitting a person's metric on augmented copies of their takes."""

from collections.abc import Mapping

import numpy as np
from numpy.random import Generator

from lipsdk.arrays import Floats, Paddings
from lipsdk.crops.augmentation import paced, vary_at
from lipsdk.crops.rendering import even_times, frame_count
from lipsdk.errors import ModelError
from lipsdk.matching.lda import Copy, Metric, fit_metric
from lipsdk.recognition import Recogniser
from lipsdk.takes import Take

_STRENGTH = 0.8
_PACES = 0.85, 1.15
# More measure no gain, however many the takes.
_COPIED_FRAMES = 3000
_MAX_COPIES = 12
# A few short phrases span about one direction a frame, however often they are said. Whitening
# further ones would magnify only noise.
_MIN_DIRECTIONS = 40


def personal_metric(
    recogniser: Recogniser, paddings: Paddings, features: Mapping[Take, Floats]
) -> Metric:
    """`features` are those of trimmed takes."""
    rng, takes = np.random.default_rng(0), list(features)
    width = features[takes[0]].shape[1]
    if sum(widths := recogniser.model.manifest.feature_widths or (width,)) != width:
        raise ModelError(f"{recogniser.model.path}: its feature_widths do not add up to {width}")
    copies, frames = [], 0
    for index in np.tile(rng.permutation(len(takes)), _MAX_COPIES):
        copies.append(_copy(recogniser, paddings, takes[index], features[takes[index]], rng))
        if (frames := frames + len(copies[-1].features)) >= _COPIED_FRAMES:
            break
    # A take with no text may be a phrase of its own.
    phrase_frames = sum({take.text or take: len(one) for take, one in features.items()}.values())
    return fit_metric(copies, widths, max(phrase_frames, _MIN_DIRECTIONS))


def _copy(
    recogniser: Recogniser, paddings: Paddings, take: Take, original: Floats, rng: Generator
) -> Copy:
    crop = recogniser.crop
    times_s = paced(take, frame_count(take.duration_s * rng.uniform(*_PACES), crop), rng, _STRENGTH)
    crops = vary_at(take, crop, times_s, rng, _STRENGTH)
    features = recogniser.batch_features(crops[None], paddings)[0]
    # A network with a stride in time gives fewer features than it was given frames.
    shown_s = times_s[np.linspace(0, len(times_s) - 1, len(features)).round().astype(int)]
    places = np.interp(shown_s, even_times(take, len(original)), np.arange(len(original)))
    return Copy(features, original, places.round().astype(np.int64))
