"""How a matcher compares and decides. A profile stores its own, so no release changes it."""

from collections.abc import Mapping
from functools import cache
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from lipsdk.folders import asset
from lipsdk.matching.dtw import Warping

type Cue = Literal[
    "constant",
    "nearest",
    "second",
    "log_frames",
    "log_phrases",
    "spread",
    "single",
    "change",
    "new_day",
    "new_day_spread",
    "new_day_single",
]
"""What is known of an utterance; `Matcher.cues` defines each."""
type Cues = Mapping[Cue, float]

_Temperature = Annotated[float, Meta(ge=0.005, le=10)]
type _Weights = dict[Cue, Annotated[float, Meta(ge=-1e4, le=1e4)]]


class Recipe(Struct, frozen=True):
    warping: Warping
    takes_temperature: _Temperature
    """Of the soft minimum over a phrase's takes."""
    temperature: _Temperature
    """Of the softmax over phrases."""
    tests: Annotated[tuple[_Weights, ...], Meta(min_length=1, max_length=8)]
    """Logistic regressions on the cues. An utterance is as likely enrolled as the worst says."""
    min_confidence: Annotated[float, Meta(ge=0, le=1)]
    """What is less sure than this is "unknown"."""
    same_day_penalty: Annotated[float, Meta(ge=0, le=1)] = 0.0
    """Today's corrections lie near all of today's speech, which would favour their phrases."""

    def log_odds(self, cues: Cues) -> float:
        return min(sum(weight * cues[cue] for cue, weight in test.items()) for test in self.tests)


@cache
def current_recipe() -> Recipe:
    """For new profiles. `benchmarks.matching.calibrate` fits it."""
    return msgspec.json.decode(asset("matching-recipe.json").read_bytes(), type=Recipe)
