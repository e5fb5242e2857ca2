"""Labelling one long recording of a list of phrases, said AAABBB or in rounds.

Counting alone would shift every label after one slip, so an order is believed only where the
utterances that it gives one label resemble each other.
"""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from lipsdk.adaptation.likeness import Likeness
from lipsdk.adaptation.repeats import describe_spans, numbered
from lipsdk.arrays import Doubles, Indices
from lipsdk.endpointing.segmentation import segmentations
from lipsdk.errors import EnrollmentError, LimitError
from lipsdk.limits import MAX_TAKES, MAX_UTTERANCE_S
from lipsdk.matching.matcher import Matcher
from lipsdk.matching.validation import held_out_readings
from lipsdk.takes import Take

# A take under its own label is seldom over 0.2, and under another's about 1.
_MAX_MISFIT = 0.4
_MAX_MISFIT_SHARE = 0.25
_MIN_CONFIDENCE = 0.35
# Where the list lacks phrases, two of them share a label, which about halves the confidence.
_CLEARLY_SURER = 1.25
_MIN_TAKES = 2
_REMEDY = "give their times with subtitles, or with start and end in a clip list"

_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class _Labelling:
    order: str
    pieces: Sequence[Take]
    labels: Indices
    confidence: float
    """The mean with which the other utterances read each as its label."""
    misfits: Doubles
    """How much nearer each is to another phrase than to its own, as a share of the usual lead."""
    rivals: Indices
    """That other phrase."""

    @property
    def phrases(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def is_orderly(self) -> bool:
        misfit_share = float(np.mean(self.misfits > 0))
        return self.confidence >= _MIN_CONFIDENCE and misfit_share <= _MAX_MISFIT_SHARE

    @property
    def odd(self) -> Indices:
        return np.flatnonzero(self.misfits > _MAX_MISFIT)

    def is_slip(self, place: int) -> bool:
        """Whether an odd utterance casts doubt on others: a slip shows as a neighbour's phrase."""
        neighbours = self.labels[max(place - 1, 0) : place + 2]
        fellows = np.count_nonzero(self.labels[self.odd] == self.labels[place])
        return bool(self.rivals[place] in neighbours or fellows > 1)


def label_session(recording: Take, phrases: Sequence[str], likeness: Likeness) -> list[Take]:
    ways = segmentations(recording)
    if ways and min(map(len, ways)) > MAX_TAKES:
        raise LimitError(f"{recording.source}: over the limit of {MAX_TAKES} takes in a profile")
    fitting = [
        way
        for way in ways
        if len(way) % len(phrases) == 0
        and len(way) >= _MIN_TAKES * len(phrases)
        and max(piece.duration_s for piece in way) <= MAX_UTTERANCE_S
    ]
    if not fitting:
        found = ways[0] if ways else ()
        raise EnrollmentError(
            f"{recording.source}: found {len(found)} utterances, which is not {len(phrases)}"
            f" phrases each said equally often and at least twice; {_REMEDY}"
            + (f" (found at {describe_spans(found)})" if found else "")
        )
    labellings = [
        labelling
        for way, matcher in zip(fitting, likeness.matchers(fitting), strict=True)
        for count in range(len(phrases), len(way) // _MIN_TAKES + 1)
        if len(way) % count == 0
        for labelling in _labellings(way, count, matcher)
    ]
    labellings.sort(key=lambda labelling: -labelling.confidence)
    best, surest = next(one for one in labellings if one.phrases == len(phrases)), labellings[0]
    if surest.is_orderly and surest.confidence > _CLEARLY_SURER * best.confidence:
        raise EnrollmentError(
            f"{recording.source}: seems to hold {surest.phrases} phrases, and the list has"
            f" {len(phrases)}; list them all, or {_REMEDY}"
            f" (found at {describe_spans(surest.pieces)})"
        )
    if not best.is_orderly:
        raise EnrollmentError(
            f"{recording.source}: its utterances do not repeat as {len(phrases)} phrases would,"
            f" said AAABBB or in rounds; {_REMEDY} (found at {describe_spans(best.pieces)})"
        )
    for place in filter(best.is_slip, best.odd):
        raise EnrollmentError(
            f"{recording.source}: the utterance at {describe_spans([best.pieces[place]])} should be"
            f" {phrases[best.labels[place]]!r} but looks like another phrase, so the order is in"
            f" doubt; {_REMEDY} (found at {describe_spans(best.pieces)})"
        )
    labelled = zip(numbered(best.pieces), best.labels, strict=True)
    takes = [piece.saying(phrases[label]) for piece, label in labelled]
    for place in best.odd[::-1]:
        odd = takes.pop(place)
        _log.warning(
            "%s: the utterance at %s does not look like %r, and is left out.",
            recording.source,
            describe_spans([odd]),
            odd.text,
        )
    _log.info("%s: %d utterances, said %s.", recording.source, len(takes), best.order)
    for phrase in phrases:
        _log.info("%r at %s", phrase, describe_spans([t for t in takes if t.text == phrase]))
    return takes


def _labellings(pieces: Sequence[Take], phrases: int, matcher: Matcher) -> Iterator[_Labelling]:
    distances = _centred(matcher)
    places, takes = np.arange(len(pieces)), len(pieces) // phrases
    for order, labels in ("phrase by phrase", places // takes), ("in rounds", places % phrases):
        is_own = labels[:, None] == np.arange(phrases)
        to_phrases = distances @ is_own / (takes - is_own)
        own, others = to_phrases[is_own], to_phrases[~is_own].reshape(len(pieces), -1)
        lead = float(np.median(others) - np.median(own))
        misfits = (own - others.min(1)) / max(lead, 1e-6)
        rivals = np.where(is_own, np.inf, to_phrases).argmin(1)
        yield _Labelling(order, pieces, labels, _confidence(matcher, labels), misfits, rivals)


def _centred(matcher: Matcher) -> Doubles:
    """`[piece, piece]` distances, less each one's mean: a bland one lies near everything."""
    distances = np.array(matcher.pair_distances, np.float64)
    np.fill_diagonal(distances, np.nan)
    means = np.nanmean(distances, 1)
    centred: Doubles = np.nan_to_num(distances - means - means[:, None])
    return centred


def _confidence(matcher: Matcher, labels: Indices) -> float:
    pairs = zip(matcher.templates, labels, strict=True)
    labelled = replace(matcher, templates=tuple(replace(one, text=str(n)) for one, n in pairs))
    return fmean(one.confidences[one.label] for one in held_out_readings(labelled))
