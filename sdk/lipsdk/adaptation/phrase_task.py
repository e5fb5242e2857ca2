"""Learning paddings and a phrase matcher from a few takes of each of a person's own phrases."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from statistics import fmean

import numpy as np
from numpy.random import Generator

from lipsdk.adaptation.learning import Schedule, Score, Update
from lipsdk.adaptation.metric_fitting import personal_metric
from lipsdk.arrays import Floats, Paddings, is_zero
from lipsdk.crops.augmentation import vary
from lipsdk.crops.rendering import frame_count
from lipsdk.decoding.decoder import softmax
from lipsdk.endpointing.vad import trimmed
from lipsdk.engines import Engine
from lipsdk.matching.building import build_matcher, template_of
from lipsdk.matching.dtw import alignments
from lipsdk.matching.lda import Metric, join_layers, split_layers
from lipsdk.matching.matcher import Matcher
from lipsdk.matching.recipe import current_recipe
from lipsdk.matching.validation import held_out_distances, held_out_error
from lipsdk.model_file import Objective
from lipsdk.recognition import Recogniser, View
from lipsdk.takes import Take

_STRENGTH = 0.4
_BATCH_PHRASES = 5
_BATCH_FRAMES = 300
_ERROR_WORTH_LEARNING = 0.2
_STEPS = 20
_RATE = 0.02
_LOSS_TEMPERATURE = 0.1


class PhraseTask:
    objective: Objective = "features"

    def __init__(self, recogniser: Recogniser) -> None:
        self._recogniser = recogniser
        self._trimmed = cache(trimmed)
        self._zero = recogniser.model.zero_paddings()
        self._unpadded_matcher = cache(lambda takes: self._new_matcher(self._zero, takes))
        self._guide: Matcher | None = None

    def matcher(self, paddings: Paddings, takes: Sequence[Take]) -> Matcher:
        if is_zero(paddings):
            return self._unpadded_matcher(tuple(takes))
        return self._new_matcher(paddings, takes)

    def unpadded_error(self, takes: Sequence[Take]) -> float | None:
        return held_out_error(self.matcher(self._zero, takes))

    def needs_paddings(self, takes: Sequence[Take]) -> bool:
        """Where the metric alone reads most takes, paddings have measured no gain."""
        can_learn = self.objective in self._recogniser.model.objectives
        return can_learn and (self.unpadded_error(takes) or 0) > _ERROR_WORTH_LEARNING

    def schedule(self, takes: Sequence[Take]) -> Schedule:
        return Schedule(_STEPS, _RATE, settled_loss=0.001)

    def update(self, takes: Sequence[Take]) -> Update:
        """Two varied takes each of a phrase and of those nearest to it make a batch."""
        guide = self._guide = self._guide or self.matcher(self._zero, takes)
        groups = _by_text([self._trimmed(take) for take in takes])
        crop, nearest = self._recogniser.crop, held_out_distances(guide).argsort(1)

        def update(engine: Engine, rate: float, rng: Generator) -> float:
            anchor = rng.integers(len(nearest))
            texts = dict.fromkeys(
                [guide.templates[anchor].text, *(guide.phrases[n] for n in nearest[anchor])]
            )
            chosen = [
                take for text in list(texts)[:_BATCH_PHRASES] for take in _two_of(groups[text], rng)
            ]
            frames = frame_count(fmean(take.duration_s for take in chosen), crop)
            chosen = chosen[: 2 * max(_BATCH_FRAMES // (2 * frames), 2)]
            crops = np.stack([vary(take, crop, frames, rng, _STRENGTH) for take in chosen])
            features = self._recogniser.batch_features(crops, engine.paddings())
            loss, gradients = pairing_loss(features, guide.metric)
            engine.step({"frames": crops, "feature_gradients": gradients}, rate)
            return loss

        return update

    def spare(self, takes: Sequence[Take]) -> list[Take]:
        labelled = _by_text([take for take in takes if not take.guessed])
        spare = [group[-1] for group in labelled.values() if len(group) > 1]
        return spare if len(spare) >= 2 else []

    def score(self, paddings: Paddings, learned: Sequence[Take], spare: Sequence[Take]) -> Score:
        matcher = self.matcher(paddings, learned)
        view = View(self._recogniser, paddings)
        distances = np.array([matcher.distances(view.features(take)) for take in spare])
        truths = [matcher.phrases.index(take.text) for take in spare]
        chances = matcher.shares(distances)[np.arange(len(spare)), truths]
        return Score(float(np.mean(distances.argmin(1) != truths)), -float(np.log(chances).mean()))

    def _new_matcher(self, paddings: Paddings, takes: Sequence[Take]) -> Matcher:
        speech = [self._trimmed(take) for take in takes]
        features = {take: self._recogniser.features(take, paddings) for take in speech}
        metric = personal_metric(self._recogniser, paddings, features)
        templates = [template_of(take, features[take], metric) for take in speech]
        return build_matcher(current_recipe(), metric, templates)


def pairing_loss(features: Floats, metric: Metric) -> tuple[float, Floats]:
    """How badly each clip picks out its partner, and the gradient with respect to `features`.

    Clips `2n` and `2n + 1` say the same phrase, and no others do.
    """
    units = join_layers(projected := metric.project(features))
    clips, frames, width = units.shape
    firsts, seconds = np.triu_indices(clips, 1)
    shares = np.zeros((clips, frames, clips, frames), np.float32)
    shares[firsts, :, seconds] = alignments(list(units[firsts]), list(units[seconds]))
    shares += shares.transpose(2, 3, 0, 1).copy()
    flat = units.reshape(-1, width)
    likeness = (shares * (flat @ flat.T).reshape(shares.shape)).sum((1, 3), np.float64)
    np.fill_diagonal(likeness, -np.inf)
    chances = softmax(likeness / _LOSS_TEMPERATURE)
    partners = np.arange(clips), np.arange(clips) ^ 1
    loss = -float(np.log(chances[partners]).mean())
    chances[partners] -= 1
    pulls = ((chances + chances.T) / (clips * _LOSS_TEMPERATURE)).astype(np.float32)
    towards = ((shares * pulls[:, None, :, None]).reshape(len(flat), -1) @ flat).reshape(
        units.shape
    )
    layers = zip(projected, split_layers(towards, metric.widths), metric.projections, strict=True)
    gradients = np.concatenate([_through_unit(x, g) @ matrix.T for x, g, matrix in layers], -1)
    # The metric removes each clip's mean.
    return loss, (gradients - gradients.mean(1, keepdims=True)) * np.float32(len(projected) ** -0.5)


def _through_unit(vectors: Floats, gradients: Floats) -> Floats:
    """The gradient for vectors, given that for the same scaled to length 1."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True) + np.float32(1e-6)
    units = vectors / lengths
    across: Floats = (gradients - units * (gradients * units).sum(-1, keepdims=True)) / lengths
    return across


def _by_text(takes: Sequence[Take]) -> dict[str, list[Take]]:
    groups = defaultdict(list)
    for take in takes:
        groups[take.text].append(take)
    return groups


def _two_of(takes: Sequence[Take], rng: Generator) -> list[Take]:
    return [takes[int(index)] for index in rng.choice(len(takes), 2, replace=len(takes) < 2)]
