"""Finding the takes that do not say their phrase: mislabelled, cut short, or someone else's."""

from collections.abc import Collection, Iterator

import numpy as np

from lipsdk.arrays import Doubles, Indices
from lipsdk.matching.matcher import Matcher
from lipsdk.matching.validation import confidences_without, held_out_distances

# Of the confidence that a blind guess would have. It is low, so that a new day's takes get in.
_MIN_SHARE_OF_CHANCE = 0.2


def outliers(
    matcher: Matcher, confirmed: Collection[int] = (), newcomers: Collection[int] = ()
) -> set[int]:
    """The templates to which the rest give next to no confidence in their own phrase.

    A take is measured from the nearest other take of its phrase, so two that agree vouch for each
    other. A phrase keeps at least one. Of two that disagree, one of `newcomers` gives way, or else
    the one that lies unusually near to another phrase or unusually far from them all.
    """
    matcher = matcher.doubting(())
    distances = held_out_distances(matcher)
    distances[np.arange(len(distances)), matcher.labels] = np.inf
    rivals = np.nan_to_num(distances.min(1), posinf=0)
    oddness = np.abs(rivals - np.median(rivals))

    def outliers_of(group: Indices) -> Iterator[int]:
        suspects = [take for take in group.tolist() if take not in confirmed]
        while len(group) > 1:
            suspects = [n for n in suspects if _is_outlier(matcher, n, group, distances[n])]
            if not suspects:
                return
            worst = max(suspects, key=lambda take: (take in newcomers, oddness[take]))
            suspects.remove(worst)
            group = group[group != worst]
            yield worst

    return {take for group in matcher.members for take in outliers_of(group)}


def _is_outlier(matcher: Matcher, take: int, group: Indices, to_other_phrases: Doubles) -> bool:
    assert matcher.pair_distances is not None
    label, distances = int(matcher.labels[take]), to_other_phrases.copy()
    distances[label] = matcher.pair_distances[take, group[group != take]].min()
    confidences = confidences_without(matcher, take, label, group, distances)
    return bool(confidences[label] < _MIN_SHARE_OF_CHANCE / len(matcher.phrases))
