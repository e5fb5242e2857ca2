"""Which takes a profile keeps: every enrolled take, and a few recent and varied corrections."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from itertools import pairwise

from lipsdk.limits import MAX_PHRASES, MAX_TAKES
from lipsdk.takes import Take

CORRECTIONS_A_TEXT = 5
"""So a profile of three takes a phrase stops growing at under three times its first size."""
MAX_STORED_TAKES = MAX_TAKES + CORRECTIONS_A_TEXT * MAX_PHRASES
VOCABULARY_CORRECTIONS = 60
"""In all, where a profile is for the model's vocabulary: its sentences seldom recur."""


def merged(earlier: Iterable[Take], later: Iterable[Take]) -> list[Take]:
    """The takes to keep, each recording once and under the text that it was given last.

    A recording that is there already keeps its pixels, and so its id.
    """
    takes = {take.digest: take for take in earlier}
    digests = {take.origin: take.digest for take in takes.values() if take.origin}
    for take in later:
        digest = digests.get(take.origin, take.digest)
        takes[digest] = _given_again(takes[digest], take) if digest in takes else take
        if take.origin:
            digests[take.origin] = digest
    by_text = defaultdict(list)
    for take in takes.values():
        by_text[take.text].append(take)
    kept = {take for group in by_text.values() for take in thinned(group, CORRECTIONS_A_TEXT)}
    return [take for take in takes.values() if take in kept]


def thinned(takes: Sequence[Take], room: int) -> list[Take]:
    """The takes, oldest first, with no more corrections than there is `room` for.

    The newer half always stays. Of the others, a doubtful one goes first, then one from the same
    day as the next, then the oldest: other days bring other light, pose and effort.
    """
    corrections = [take for take in takes if take.correction]
    while len(corrections) > room:
        older = list(pairwise(corrections))[: len(corrections) - (room + 1) // 2]
        take, _ = max(older, key=lambda pair: (pair[0].doubtful, _day(pair[0]) == _day(pair[1])))
        corrections.remove(take)
    return [take for take in takes if not take.correction or take in corrections]


def _given_again(stored: Take, new: Take) -> Take:
    """A guess never overrules the person's word, and an enrolled take stays enrolled."""
    if new.guessed and not stored.guessed:
        return stored
    is_same_text = new.text == stored.text
    labels = {
        "text": new.text,
        "guessed": new.guessed,
        "origin": stored.origin or new.origin,
        "correction": stored.correction and new.correction,
        "doubtful": stored.doubtful and is_same_text and not new.confirmed,
        "confirmed": new.confirmed or (stored.confirmed and is_same_text),
    }
    if all(getattr(stored, name) == value for name, value in labels.items()):
        return stored
    return replace(stored, **labels)  # type: ignore[arg-type]


def _day(take: Take) -> date | None:
    return take.recorded_at.date() if take.recorded_at else None
