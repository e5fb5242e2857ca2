"""A person's own phrases, recognised by the takes that they lie closest to."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lipsdk.arrays import Doubles, Floats, Indices
from lipsdk.decoding.decoder import choose, logistic, softmax
from lipsdk.matching.dtw import Templates
from lipsdk.matching.lda import Metric
from lipsdk.matching.recipe import Cues, Recipe
from lipsdk.matching.wccn import Scatter
from lipsdk.takes import Take
from lipsdk.utterances import Utterance

# The log distances in appearance that are usual within one sitting, and between two.
_SAME_DAY, _NEW_DAY = -3.0, -2.0
_UNRELATED = 1.5
# How likely a phrase is taken to be while only others are expected.
_UNEXPECTED_ODDS = 0.2


@dataclass(frozen=True, eq=False)
class Template:
    """One take under the metric."""

    text: str
    frames: Floats
    appearance: Floats | None = None
    doubtful: bool = False
    """Whether it is kept out of matching."""
    offset: float = 0.0
    """Added to every distance from it."""
    correction: bool = False


@dataclass(frozen=True, eq=False)
class Matcher:
    """`matching.building` makes and changes one."""

    recipe: Recipe
    metric: Metric
    templates: tuple[Template, ...]
    scatter: Scatter
    pair_distances: Floats | None = None
    """`[template, template]` under the metric alone, which no label has shaped."""
    expected: tuple[str, ...] = ()
    """If any, only these are shown. The rest still compete, so as not to pass for one of them."""

    @property
    def is_validated(self) -> bool:
        """False for one from a version 1 profile, whose takes were not compared."""
        return self.pair_distances is not None

    @cached_property
    def phrases(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(template.text for template in self.templates))

    @cached_property
    def labels(self) -> Indices:
        """Each template's place in `phrases`."""
        places = {phrase: place for place, phrase in enumerate(self.phrases)}
        return np.array([places[template.text] for template in self.templates])

    @cached_property
    def members(self) -> list[Indices]:
        """The templates that each phrase is matched by. One with only doubtful takes has those."""
        trusted = np.array([not template.doubtful for template in self.templates])
        groups = (np.flatnonzero(self.labels == place) for place in range(len(self.phrases)))
        return [group[trusted[group]] if trusted[group].any() else group for group in groups]

    @cached_property
    def days_apart(self) -> Floats:
        """`[template, template]`: 0 where two look like one sitting, and 1 where like two."""
        return _new_day(self._changes(self._appearances.T))

    def doubting(self, doubtful: Collection[int]) -> "Matcher":
        """A copy in which just these templates are doubtful."""
        templates = (replace(one, doubtful=n in doubtful) for n, one in enumerate(self.templates))
        return replace(self, templates=tuple(templates))

    def read(self, features: Floats, take: Take, min_confidence: float | None = None) -> Utterance:
        distances, texts = self.distances(features), self.expected or self.phrases
        odds = [1 if phrase in texts else _UNEXPECTED_ODDS for phrase in self.phrases]
        shares = self.shares(distances - self.recipe.temperature * np.log(odds))
        best = int(shares.argmax())
        known = logistic(self.recipe.log_odds(self.cues(features, distances, best)))
        utterance = choose(
            texts, shares[[self.phrases.index(t) for t in texts]], known, take, min_confidence
        )
        is_unsure = min_confidence is None and utterance.confidence < self.recipe.min_confidence
        if is_unsure or self.phrases[best] not in texts:
            return replace(utterance, text=None, words=())
        return utterance

    def distances(self, features: Floats) -> Doubles:
        """How far an utterance lies from each phrase."""
        embedding = self.scatter.normalise(self.metric.embed(features))
        is_today = 1 - _new_day(self._changes(self.metric.appearance(features)))
        offsets = self._offsets + self.recipe.same_day_penalty * is_today * self._head_starts
        return self.by_phrase(self._layout.distances(embedding) + offsets)

    def by_phrase(self, distances: Floats) -> Doubles:
        """`[..., template]` to `[..., phrase]`."""
        return np.stack([self.soft_minimum(distances[..., group]) for group in self.members], -1)

    def soft_minimum(self, distances: Floats) -> Doubles:
        """Over the last axis, which is one phrase's takes. An infinite distance is left out."""
        temperature = self.recipe.takes_temperature
        nearness = np.exp(-distances.astype(np.float64) / temperature).sum(-1)
        with np.errstate(divide="ignore"):
            logs: Doubles = np.log(nearness / np.maximum(np.isfinite(distances).sum(-1), 1))
        return -temperature * logs

    def shares(self, distances: Doubles) -> Doubles:
        """The chance of each phrase, given that one of them was said."""
        return softmax(-distances / self.recipe.temperature)

    def cues(self, features: Floats, distances: Doubles, phrase: int | None = None) -> Cues:
        """What tells an enrolled phrase from other speech. By default, for the nearest phrase."""
        phrase = int(distances.argmin()) if phrase is None else phrase
        appearance = self.metric.appearance(features)
        return self.cues_for(phrase, self.members[phrase], distances, len(features), appearance)

    def cues_for(
        self, phrase: int, group: Indices, distances: Doubles, frames: int, appearance: Floats
    ) -> Cues:
        """The cues for an utterance being `phrase`, as the templates of `group` stand for it.

        `spread` is how far those lie from each other, unless there is a `single` one. `change` is
        how unlike them the face looks. On a `new_day` their spread says less.
        """
        spread, changes = self._spread(group), self._changes(appearance, group)
        change, new_day = float(changes.min()), float(_new_day(changes).min())
        return {
            "constant": 1.0,
            "nearest": float(distances[phrase]),
            # With a take left out, the only other phrase may have none.
            "second": min(float(np.delete(distances, phrase).min()), _UNRELATED),
            "log_frames": math.log(frames),
            "log_phrases": math.log(len(distances)),
            "spread": spread or 0.0,
            "single": float(spread is None),
            "change": change,
            "new_day": new_day,
            "new_day_spread": new_day * (spread or 0.0),
            "new_day_single": new_day * (spread is None),
        }

    def _spread(self, group: Indices) -> float | None:
        if self.pair_distances is None or len(group) < 2:
            return None
        return float(np.sort(self.pair_distances[np.ix_(group, group)])[:, 1].mean())

    def _changes(self, appearance: Floats, group: Indices | slice = slice(None)) -> Floats:
        """The log distance in appearance from each template."""
        changes: Floats = np.log(np.maximum(1 - self._appearances[group] @ appearance, 1e-3))
        return changes

    @cached_property
    def _appearances(self) -> Floats:
        unknown = np.zeros(len(self.metric.projections[0]), np.float32)
        return np.array([unknown if t.appearance is None else t.appearance for t in self.templates])

    @cached_property
    def _head_starts(self) -> Floats:
        """For each correction, the share of the phrases that have no take from its day."""
        shares = np.zeros(len(self.templates), np.float32)
        for index in np.flatnonzero([template.correction for template in self.templates]):
            apart = self.days_apart[index]
            shares[index] = np.mean([apart[group].min() for group in self.members])
        return shares

    @cached_property
    def _layout(self) -> Templates:
        frames = [self.scatter.normalise(template.frames) for template in self.templates]
        return Templates(frames, self.recipe.warping)

    @cached_property
    def _offsets(self) -> Floats:
        return np.array([template.offset for template in self.templates], np.float32)


def _new_day(changes: Floats) -> Floats:
    """From 0 for a change that is usual within a sitting, to 1 for one between sittings."""
    shares: Floats = np.clip((changes - _SAME_DAY) / (_NEW_DAY - _SAME_DAY), 0, 1)
    return shares
