"""Whether an utterance is more like how an own phrase begins than like a whole one."""

import numpy as np

from lipsdk.arrays import Doubles, Floats
from lipsdk.matching.dtw import Templates
from lipsdk.matching.lda import join_layers, split_layers
from lipsdk.matching.matcher import Matcher

# Warping covers the lengths between these. A longer share may lack only the mouth's coming to rest.
_SHARES = 0.35, 0.55, 0.75
_MAX_TAKES_A_PHRASE, _MAX_TAKES = 3, 100


class Beginnings:
    """The first parts of each phrase's latest takes, to be compared with the whole takes."""

    def __init__(self, matcher: Matcher, still_frames: tuple[float, float]) -> None:
        """`still_frames` are those that a take has before and after its speech."""
        self._matcher, self._still_frames = matcher, still_frames
        each = min(max(_MAX_TAKES // len(matcher.phrases), 1), _MAX_TAKES_A_PHRASE)
        self._chosen = np.concatenate([group[-each:] for group in matcher.members])
        wholes = [matcher.scatter.normalise(matcher.templates[n].frames) for n in self._chosen]
        parts = [self._beginning(whole, share) for share in _SHARES for whole in wholes]
        self._layout = Templates(wholes + parts, matcher.recipe.warping)

    def log_odds(self, features: Floats) -> Doubles:
        """Of each phrase's nearest beginning, against the nearest whole phrase."""
        matcher = self._matcher
        embedding = matcher.scatter.normalise(matcher.metric.embed(features))
        distances = np.full((1 + len(_SHARES), len(matcher.templates)), np.inf, np.float32)
        distances[:, self._chosen] = self._layout.distances(embedding).reshape(len(distances), -1)
        by_phrase = matcher.by_phrase(distances)
        leads: Doubles = by_phrase[0].min() - by_phrase[1:].min(0)
        return leads / matcher.recipe.temperature

    def _beginning(self, frames: Floats, share: float) -> Floats:
        """An utterance that stops here has its own mean removed, so the same is done to this."""
        spoken = max(len(frames) - sum(self._still_frames), 0)
        part = frames[: max(round(self._still_frames[0] + share * spoken), 2)]
        metric = self._matcher.metric
        if metric.centre is not None:
            return part
        return join_layers(split_layers(part - part.mean(0), metric.widths))
