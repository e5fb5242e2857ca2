"""Leave-one-out validation: what a matcher's own takes say of how well it will read."""

import numpy as np

from lipsdk.arrays import Doubles
from lipsdk.matching.matcher import Matcher

# Unrelated movements lie about 1 apart, and two takes of one phrase 0.6 to 0.8.
_LOOK_ALIKE_DISTANCE = 0.73


def held_out_distances(matcher: Matcher) -> Doubles:
    """`[take, phrase]`, leaving each take out in turn. Infinite where a phrase has none left."""
    assert matcher.pair_distances is not None
    distances = matcher.pair_distances.copy()
    np.fill_diagonal(distances, np.inf)
    return matcher.by_phrase(distances)


def held_out_error(matcher: Matcher) -> float | None:
    """The share of takes that lie nearer to another phrase, if enough have a fellow to tell."""
    distances = held_out_distances(matcher)
    testable = np.isfinite(distances[np.arange(len(distances)), matcher.labels])
    misread = distances.argmin(1) != matcher.labels
    return float(misread[testable].mean()) if len(set(matcher.labels[testable])) >= 2 else None


def look_alikes(matcher: Matcher) -> tuple[tuple[str, str], ...]:
    """Pairs of phrases whose takes lie unusually close, the closest first."""
    by_take = held_out_distances(matcher)
    between = np.array([by_take[group].mean(0) for group in matcher.members])
    firsts, seconds = np.triu_indices(len(between), 1)
    distances = between[firsts, seconds]
    return tuple(
        (matcher.phrases[firsts[pair]], matcher.phrases[seconds[pair]])
        for pair in np.argsort(distances)
        if distances[pair] < _LOOK_ALIKE_DISTANCE
    )
