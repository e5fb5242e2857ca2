"""Finding the takes that do not say their phrase: mislabelled, cut short, or someone else's."""

import math
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from lipsdk.arrays import Doubles, Indices
from lipsdk.decoding.decoder import logistic
from lipsdk.matching.matcher import Matcher
from lipsdk.matching.validation import held_out_cues, held_out_distances

# Far below what reading asks for, so that a take from a new day gets in.
_MIN_CONFIDENCE = math.exp(-5)


def outliers(
    matcher: Matcher, confirmed: Collection[int] = (), newcomers: Collection[int] = ()
) -> set[int]:
    """The templates to which the rest give next to no confidence in their own phrase.

    A take is measured from its nearest fellow, so two that agree vouch for each other. A phrase
    keeps at least one. Where it is one take's word against another's, one of `newcomers` gives
    way, or else the one that lies oddly near to other phrases or oddly far from them all.
    """
    trusting = tuple(replace(template, doubtful=False) for template in matcher.templates)
    matcher = replace(matcher, templates=trusting)
    distances = held_out_distances(matcher)
    distances[np.arange(len(distances)), matcher.labels] = np.inf
    rivals = distances.min(1)
    oddness = np.abs(rivals - np.median(rivals))
    found = set()
    for group in matcher.members:
        suspects = [take for take in group.tolist() if take not in confirmed]
        while len(group) > 1 and (
            suspects := [
                take
                for take in suspects
                if take in group
                and _confidence(matcher, take, group, distances[take]) < _MIN_CONFIDENCE
            ]
        ):
            found.add(worst := max(suspects, key=lambda take: (take in newcomers, oddness[take])))
            group = group[group != worst]
    return found


def _confidence(matcher: Matcher, take: int, group: Indices, to_others: Doubles) -> float:
    assert matcher.pair_distances is not None
    fellows, label, distances = group[group != take], matcher.labels[take], to_others.copy()
    distances[label] = nearest = float(matcher.pair_distances[take, fellows].min())
    cues = dict(held_out_cues(matcher, take, fellows, distances))
    cues["nearest"], cues["second"] = nearest, float(to_others.min())
    return logistic(matcher.recipe.log_odds(cues)) * float(matcher.shares(distances)[label])
