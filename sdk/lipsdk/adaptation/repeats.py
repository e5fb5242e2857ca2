"""Finding the takes in a recording of one phrase that may have been said several times."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import fmean, median

from lipsdk.adaptation.likeness import Likeness
from lipsdk.endpointing.segmentation import segmentations, without_held_frames
from lipsdk.endpointing.vad import trimmed
from lipsdk.errors import EnrollmentError
from lipsdk.takes import Take

# The evidence that pieces are repeats is in standard deviations of what unrelated speech gives.
_SPREAD = 0.11
_ENOUGH = 1.35
_ENOUGH_AGAINST_THE_ODDS = 2.5
_TOO_LITTLE = 0.75
_HABIT_PHRASES = 3
_USUAL_SHARE = 0.85
# Between pieces, which keep some stillness of their own. A comma leaves less.
_REST_S = 0.2
_STILLNESS_S = 0.45
_MAX_LENGTH_RATIO = 2.2
_EVENNESS_WEIGHT = 0.2
_COMPARED_TAKES = 5

_log = logging.getLogger(__name__)

type _Way = tuple[Take, ...]


@dataclass(frozen=True)
class _Candidate:
    """The likeliest way in which a recording holds repeats."""

    recording: Take
    pieces: _Way
    evidence: float
    fits_other_takes: bool


def split_repeats(
    recordings: Sequence[Take], whole: Sequence[Take], likeness: Likeness
) -> dict[Take, list[Take]]:
    """Each recording's repeats, or else itself: a phrase with a pause in it stays one take.

    Takes known to be `whole`, and recordings with no pause, show how long a phrase takes to say.
    Those of other phrases show how alike this person's unrelated speech is.
    """
    ways = {one: list(filter(_are_equally_long, segmentations(one))) for one in recordings}
    said_once = [*whole, *(one for one in recordings if not ways[one])]
    speech = [*said_once, *(own[0][0] for own in ways.values() if own)]
    candidates = []
    for one in filter(ways.__getitem__, recordings):
        same = [take for take in said_once if take.text == one.text]
        if possible := _fitting(ways[one], same):
            way = min(
                possible, key=lambda w: _share(w, likeness) * _length_ratio(w) ** _EVENNESS_WEIGHT
            )
            evidence = _evidence(way, [take for take in speech if take.text != one.text], likeness)
            candidates.append(_Candidate(one, way, evidence, bool(same)))
    files = Counter(one.text for one in recordings)
    repeats = {one: [one] for one in recordings}
    for found in candidates:
        one, spans = found.recording, describe_spans(found.pieces)
        if _is_habit(found, candidates) or _is_repeated(found, files[one.text]):
            _log.info("%s: said %d times (%s).", one.source, len(found.pieces), spans)
            repeats[one] = numbered(found.pieces)
        elif _has_rests(found.pieces):
            _log.info("%s: taken as said once, with pauses (%s).", one.source, spans)
    return repeats


def _is_habit(found: _Candidate, candidates: Sequence[_Candidate]) -> bool:
    """Whether it is like the other files, and those hold repeats: people record all one way."""
    alike = [other for other in candidates if len(other.pieces) == len(found.pieces)]
    return (
        found.evidence > 0
        and len({other.recording.text for other in alike}) >= _HABIT_PHRASES
        and median(other.evidence for other in alike) >= _ENOUGH
    )


def _is_repeated(found: _Candidate, files: int) -> bool:
    """Raises where the evidence is too weak either way. `files` counts those of its phrase."""
    # Several files of a phrase that all pause are most likely several halting takes.
    if not _has_rests(found.pieces) or (files > 1 and not found.fits_other_takes):
        return found.evidence >= _ENOUGH_AGAINST_THE_ODDS
    if _TOO_LITTLE <= found.evidence < _ENOUGH and not found.fits_other_takes:
        raise EnrollmentError(
            f"{found.recording.source}: may hold {found.recording.text!r} once with pauses, or"
            f" {len(found.pieces)} times ({describe_spans(found.pieces)}); cut the file, or add"
            " another take of the phrase"
        )
    return found.evidence >= _TOO_LITTLE


def numbered(pieces: Sequence[Take]) -> list[Take]:
    """The pieces of one recording, each with an origin of its own."""
    return [
        replace(
            without_held_frames(piece),
            origin=piece.origin and f"{piece.origin} {number}/{len(pieces)}",
        )
        for number, piece in enumerate(pieces, 1)
    ]


def describe_spans(takes: Sequence[Take]) -> str:
    return ", ".join(f"{take.start_s:.1f}-{take.end_s:.1f}" for take in takes) + " s"


def _are_equally_long(pieces: Sequence[Take]) -> bool:
    return len(pieces) > 1 and _length_ratio(pieces) <= _MAX_LENGTH_RATIO


def _length_ratio(pieces: Sequence[Take]) -> float:
    lengths_s = [piece.duration_s for piece in pieces]
    return max(lengths_s) / max(min(lengths_s), 1e-6)


def _has_rests(pieces: Sequence[Take]) -> bool:
    return fmean(second.start_s - first.end_s for first, second in pairwise(pieces)) >= _REST_S


def _fitting(ways: Sequence[_Way], said_once: Sequence[Take]) -> Sequence[_Way]:
    """Those where the phrase's usual length is nearer, as a ratio, to one piece than to all."""
    if not said_once:
        return ways
    usual_s = median(trimmed(take).duration_s for take in said_once[-_COMPARED_TAKES:])
    return [way for way in ways if usual_s < _mean_length_s(way) * math.sqrt(len(way))]


def _mean_length_s(pieces: Sequence[Take]) -> float:
    return fmean(piece.duration_s for piece in pieces)


def _share(pieces: Sequence[Take], likeness: Likeness) -> float:
    return fmean(likeness.share_of_chance(*pair) for pair in pairwise([*pieces, pieces[0]]))


def _evidence(pieces: Sequence[Take], unrelated: Sequence[Take], likeness: Likeness) -> float:
    """Longer and more pieces are less often alike by luck."""
    length_s = _mean_length_s(pieces)
    compared = sorted(unrelated, key=lambda take: abs(take.duration_s - length_s))[:_COMPARED_TAKES]
    shares = [likeness.share_of_chance(piece, take) for piece in pieces[:2] for take in compared]
    gain = 1 - _share(pieces, likeness) / max(fmean(shares or [_USUAL_SHARE]), 1e-6)
    compared_s = max(length_s - _STILLNESS_S, 0) * (1 if len(pieces) == 2 else len(pieces))
    return gain * math.sqrt(compared_s) / _SPREAD
