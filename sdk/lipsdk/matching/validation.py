"""Leave-one-out validation: what a matcher's own takes say of how well it will read."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from lipsdk.arrays import Doubles, Floats, Indices
from lipsdk.decoding.decoder import logistic
from lipsdk.matching.matcher import Matcher

# The mean confidence that two phrases' takes give each other's phrase, where they look alike.
_CONFUSED = 0.15
# A phrase's only take has none of its own to compete with the other phrase.
_CONFUSED_IF_SINGLE = 0.75


class HeldOut(NamedTuple):
    """A take as the other takes read it."""

    label: int
    confidences: Doubles
    """For each phrase."""
    guess: int
    is_shown: bool
    is_testable: bool
    """Whether its own phrase has another take to be read by."""


def held_out_distances(matcher: Matcher) -> Doubles:
    """`[take, phrase]`, leaving each take out in turn. Infinite where a phrase has none left.

    All takes of one day lie near each other. So where a take's phrase has no other from its day,
    the other phrases' takes from that day are held back, as they are in reading.
    """
    assert matcher.pair_distances is not None
    head_starts = np.maximum(days_from_own(matcher)[:, None] - matcher.days_apart, 0)
    distances = matcher.pair_distances + matcher.recipe.same_day_penalty * head_starts
    np.fill_diagonal(distances, np.inf)
    return matcher.by_phrase(distances)


def days_from_own(matcher: Matcher) -> Floats:
    """For each take, 1 if its phrase's other takes are all from other days, and 0 if not."""
    is_own = (matcher.labels[:, None] == matcher.labels) & ~np.eye(len(matcher.labels), dtype=bool)
    apart: Floats = matcher.days_apart.min(1, initial=1, where=is_own) * is_own.any(1)
    return apart


def confidences_without(
    matcher: Matcher, take: int, phrase: int, group: Indices, distances: Doubles
) -> Doubles:
    """A template's confidence for each phrase, if the rest of `group` stands for `phrase`."""
    frames, appearance = matcher.templates[take].frames, matcher.templates[take].appearance
    assert appearance is not None
    cues = matcher.cues_for(phrase, group[group != take], distances, len(frames), appearance)
    return logistic(matcher.recipe.log_odds(cues)) * matcher.shares(distances)


def held_out_readings(matcher: Matcher) -> Iterator[HeldOut]:
    """One for each template, decided as `Matcher.read` does."""
    for take, distances in enumerate(held_out_distances(matcher)):
        label, guess = int(matcher.labels[take]), int(distances.argmin())
        confidences = confidences_without(matcher, take, guess, matcher.members[guess], distances)
        is_shown = bool(confidences[guess] >= matcher.recipe.min_confidence)
        yield HeldOut(label, confidences, guess, is_shown, bool(np.isfinite(distances[label])))


def held_out_error(matcher: Matcher, untested: Collection[int] = ()) -> float | None:
    """The share of takes in use that lie nearer to another phrase, if enough can be tested."""
    distances = held_out_distances(matcher)
    testable = np.isfinite(distances[np.arange(len(distances)), matcher.labels])
    testable &= [not one.doubtful and n not in untested for n, one in enumerate(matcher.templates)]
    misread = distances.argmin(1) != matcher.labels
    return float(misread[testable].mean()) if len(set(matcher.labels[testable])) >= 2 else None


def look_alikes(matcher: Matcher) -> tuple[tuple[str, str], ...]:
    """Pairs of phrases whose takes are read as each other's, the worst first."""
    by_take = np.array([reading.confidences for reading in held_out_readings(matcher)])
    confusion = np.array([by_take[group].mean(0) for group in matcher.members])
    limits = [[_CONFUSED if len(group) > 1 else _CONFUSED_IF_SINGLE] for group in matcher.members]
    excess = confusion - limits
    firsts, seconds = np.triu_indices(len(excess), 1)
    by_pair = (excess + excess.T)[firsts, seconds]
    return tuple(
        (matcher.phrases[firsts[pair]], matcher.phrases[seconds[pair]])
        for pair in np.argsort(-by_pair)
        if by_pair[pair] > 0
    )
