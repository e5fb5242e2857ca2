"""Finding the takes that do not say their phrase: mislabelled, cut short, or someone else's."""

from collections.abc import Collection, Iterator

import numpy as np

from lipsdk.arrays import Doubles, Indices
from lipsdk.matching.matcher import Matcher
from lipsdk.matching.validation import confidences_without, days_from_own, held_out_distances

# Of the confidence that a blind guess would have. It is low, so that a new day's takes get in.
_MIN_SHARE_OF_CHANCE = 0.2
_PLAIN_CONFIDENCE = 0.9
_SITTING_TAKES = 3
_LENIENCY = 3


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
    limits = _limits(matcher)

    def outliers_of(group: Indices) -> Iterator[int]:
        suspects = [take for take in group.tolist() if take not in confirmed]
        while len(group) > 1:
            suspects = [
                n for n in suspects if _is_outlier(matcher, n, group, distances[n], limits[n])
            ]
            if not suspects:
                return
            worst = max(suspects, key=lambda take: (take in newcomers, oddness[take]))
            suspects.remove(worst)
            group = group[group != worst]
            yield worst

    return {take for group in matcher.members for take in outliers_of(group)}


def _limits(matcher: Matcher) -> Doubles:
    """The least confidence for each take.

    A phrase's takes are poor judges of a later sitting, such as a refresh, and the more so if they
    are few. Refusing some of a sitting's takes would also favour the phrases of the rest. A stray
    take, such as a visitor's, gets no such benefit.
    """
    apart = matcher.days_apart
    from_first_sitting = np.quantile(apart[:, [group[0] for group in matcher.members]], 0.25, 1)
    is_later = np.minimum(from_first_sitting, days_from_own(matcher))
    has_company = (apart < 0.5).sum(1) >= _SITTING_TAKES
    judges = np.maximum(np.bincount(matcher.labels)[matcher.labels] - 1, 1)
    usual = _MIN_SHARE_OF_CHANCE / len(matcher.phrases)
    limits: Doubles = usual ** (1 + _LENIENCY * is_later * has_company / judges)
    return limits


def _is_outlier(
    matcher: Matcher, take: int, group: Indices, to_other_phrases: Doubles, limit: float
) -> bool:
    assert matcher.pair_distances is not None
    label = int(matcher.labels[take])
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
