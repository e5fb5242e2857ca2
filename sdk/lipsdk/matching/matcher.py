"""A person's own phrases, recognised by the takes that they lie closest to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

import numpy as np

from lipsdk.arrays import Doubles, Floats
from lipsdk.decoding.decoder import choose, logistic, softmax
from lipsdk.matching.dtw import Templates
from lipsdk.matching.lda import Metric, coarse
from lipsdk.takes import Take
from lipsdk.utterances import Utterance

TEMPERATURE = 0.025

_TAKES_TEMPERATURE = 0.05
_NEIGHBOURS = 5
_CROWDING_SHARE = 0.5
_LOOK_ALIKE_MARGIN = 0.65
_USUAL_COARSE_DISTANCE = 0.8
# A logistic fit on enrolled and left-out phrases. Past the limit an utterance is more likely not
# enrolled at all. It grows with the distance to the second phrase, with how far the person's own
# takes fall from each other, and with the log of the utterance's frames.
_LEAST_LIMIT = 0.264
_LIMIT_GROWTH = np.array([0.142, 0.245, 0.051])
_LIMIT_SOFTNESS = 0.03
# With one take of each phrase, only their crowding shows a very regular talker.
_ONE_TAKE_DISTANCE = 0.6
_LIMIT_OF_CROWDING = 0.9


@dataclass(frozen=True, eq=False)
class Template:
    """One take under the metric, and how near the other phrases came when it was added."""

    text: str
    frames: Floats
    crowding: float
    """The mean distance to the nearest few."""
    rival: str
    rival_margin: float
    """The distance to the nearest, as a share of the distance to the next few."""


@dataclass(frozen=True, eq=False)
class Matcher:
    metric: Metric
    templates: tuple[Template, ...]
    usual_distance: float | None = None
    """How far takes that were set aside lay from their own phrase, if any were."""

    @classmethod
    def of(
        cls, metric: Metric, takes: Sequence[tuple[str, Floats]], kept: Sequence[Template] = ()
    ) -> "Matcher":
        """Add takes, as their texts and features, after the templates that are `kept`."""
        added = [(text, metric.embed(features)) for text, features in takes]
        # Comparing with one take of each phrase keeps the work in step with the number of takes.
        latest = dict([*((template.text, template.frames) for template in kept), *added])
        others = Templates(list(latest.values()))
        coarse_others = Templates([coarse(frames) for frames in latest.values()])
        templates = list(kept)
        for text, frames in added:
            is_other = np.array([other != text for other in latest])
            crowding = np.sort(others.distances(frames)[is_other])[:_NEIGHBOURS].mean()
            distances = np.where(is_other, coarse_others.distances(coarse(frames)), np.inf)
            nearest, *following = np.sort(distances[is_other])[:_NEIGHBOURS].tolist()
            margin = nearest / max(fmean(following or [_USUAL_COARSE_DISTANCE]), 0.1)
            rival = list(latest)[distances.argmin()]
            templates.append(Template(text, frames, float(crowding), rival, margin))
        return cls(metric, tuple(templates))

    @cached_property
    def phrases(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(template.text for template in self.templates))

    def read(self, features: Floats, take: Take) -> Utterance:
        distances = self.distances(features)
        nearest, second = np.sort(distances)[:2].tolist()
        known = logistic((self._limit(second, len(features)) - nearest) / _LIMIT_SOFTNESS)
        return choose(self.phrases, softmax(-distances / TEMPERATURE), known, take)

    def distances(self, features: Floats) -> Doubles:
        """How far an utterance lies from each phrase."""
        # A bland take lies near everything, and would win too often.
        handicaps = _CROWDING_SHARE * (self._crowding - self._crowding.mean())
        distances = self._layout.distances(self.metric.embed(features)) - handicaps
        nearness = np.bincount(self._labels, np.exp(-distances / _TAKES_TEMPERATURE))
        soft_minimum: Doubles = -_TAKES_TEMPERATURE * np.log(nearness / np.bincount(self._labels))
        return soft_minimum

    def look_alikes(self) -> tuple[tuple[str, str], ...]:
        close = (
            template
            for template in sorted(self.templates, key=lambda template: template.rival_margin)
            if template.rival_margin < _LOOK_ALIKE_MARGIN and template.rival in self.phrases
        )
        return tuple(dict.fromkeys(self._in_order(t.text, t.rival) for t in close))

    def _in_order(self, *pair: str) -> tuple[str, str]:
        first, second = sorted(pair, key=self.phrases.index)
        return first, second

    def _limit(self, second_distance: float, frames: int) -> float:
        usual = _ONE_TAKE_DISTANCE if self.usual_distance is None else self.usual_distance
        limit = _LEAST_LIMIT + float(_LIMIT_GROWTH @ [second_distance, usual, np.log(frames)])
        if self.usual_distance is None:
            return min(limit, _LIMIT_OF_CROWDING * float(self._crowding.mean()))
        return limit

    @cached_property
    def _layout(self) -> Templates:
        return Templates([template.frames for template in self.templates])

    @cached_property
    def _labels(self) -> list[int]:
        return [self.phrases.index(template.text) for template in self.templates]

    @cached_property
    def _crowding(self) -> Doubles:
        return np.array([template.crowding for template in self.templates])
