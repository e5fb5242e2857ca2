"""Finding the takes that do not say their phrase: mislabelled, cut short, or someone else's."""

from collections.abc import Collection, Iterator

import numpy as np

from lipsdk.arrays import Doubles, Indices
from lipsdk.matching.matcher import Matcher
from lipsdk.matching.validation import confidences_without, held_out_distances

# Of the confidence that a blind guess would have. It is low, so that a new day's takes get in.
_MIN_SHARE_OF_CHANCE = 0.2
_PLAIN_CONFIDENCE = 0.9


def outliers(
    matcher: Matcher, confirmed: Collection[int] = (), newcomers: Collection[int] = ()
) -> set[int]:
    """The templates to which the rest give next to no confidence in their own phrase.

    Two takes that agree vouch for each other, unless they are plainly another phrase. A phrase
    keeps at least one. Of two that disagree, one of `newcomers` gives way, or else the one that
    lies unusually near to another phrase or unusually far from them all.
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
    label, limit = int(matcher.labels[take]), _MIN_SHARE_OF_CHANCE / len(matcher.phrases)
    to_own = matcher.pair_distances[take, group[group != take]]
    by_nearest, as_read = to_other_phrases.copy(), to_other_phrases.copy()
    by_nearest[label], as_read[label] = to_own.min(), matcher.soft_minimum(to_own)
    if confidences_without(matcher, take, label, group, by_nearest)[label] < limit:
        return True
    if matcher.shares(as_read)[label] >= limit:
        return False
    rival = int(as_read.argmin())
    confidences = confidences_without(matcher, take, rival, matcher.members[rival], as_read)
    return bool(confidences[rival] >= _PLAIN_CONFIDENCE)
