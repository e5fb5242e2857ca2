"""The verdict on a profile: whether to rely on it, how each phrase fares, and what to do."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from lipsdk.matching.matcher import Matcher
from lipsdk.matching.validation import HeldOut, held_out_readings
from lipsdk.takes import Take

MAX_DOUBTFUL_SHARE = 0.25
# Leaving a take out leaves its phrase one short, so new speech does better than this.
_MIN_UNDERSTOOD = 0.6
_MAX_ERROR = 0.3


@dataclass(frozen=True)
class Doubt:
    """A take that is kept out of matching and learning."""

    take: Take
    resembles: str | None = None
    """The other own phrase that it is read as, if there is one."""

    def __str__(self) -> str:
        if self.resembles:
            return f"looks like {self.resembles!r}, not {self.take.text!r}"
        return f"does not look like {self.take.text!r}"


@dataclass(frozen=True)
class PhraseAssessment:
    text: str
    takes: int
    doubtful: int
    understood: float | None
    """The share of its takes in use that the others understand. `None` with only one."""
    confused_with: tuple[str, ...]
    """The other phrases that were the best guess for those takes, the commonest first."""
    advice: str
    """What to do, as a sentence. Empty if all is well."""
    shown_as: tuple[str | None, ...]
    """How each of those takes is read, with `None` for "unknown"."""


@dataclass(frozen=True)
class Assessment:
    """What a profile's own takes say of it. They cannot tell how another day will go."""

    ready: bool
    """False for a profile that should not be relied on."""
    summary: str
    """The same in a sentence or two, with what to do."""
    understood: float | None = None
    """Over all own phrases."""
    phrases: tuple[PhraseAssessment, ...] = ()
    doubts: tuple[Doubt, ...] = ()


def assess_phrases(matcher: Matcher, takes: Sequence[Take]) -> Assessment:
    """`takes` are those of the templates, or none if the profile was exported without them."""
    readings, phrases = list(held_out_readings(matcher)), matcher.phrases
    # A guess became a take because it was understood, so it is no test.
    for n in (n for n, take in enumerate(takes) if take.guessed):
        readings[n] = readings[n]._replace(is_testable=False)
    doubts = tuple(
        Doubt(take, phrases[one.guess] if one.is_shown and one.guess != one.label else None)
        for take, one in zip(takes, readings, strict=False)
        if take.doubtful
    )
    counts = Counter(template.text for template in matcher.templates)
    rows = tuple(
        _assess_phrase(text, counts[text], [readings[n] for n in group], phrases)
        for text, group in zip(phrases, matcher.members, strict=True)
    )
    outcomes = [shown == row.text for row in rows for shown in row.shown_as]
    understood = sum(outcomes) / len(outcomes) if outcomes else None
    # A pile of mistaken corrections does no harm, but a pile of mistaken takes is a bad enrollment.
    enrolled = [t.doubtful for t in [t for t in takes if not t.correction] or matcher.templates]
    if sum(enrolled) > MAX_DOUBTFUL_SHARE * len(enrolled):
        return Assessment(False, _too_many_doubts(enrolled), understood, rows, doubts)
    if understood is None or 2 * sum(bool(row.shown_as) for row in rows) < len(rows):
        summary = "Not ready: one take of a phrase cannot be checked. Record another of each."
        return Assessment(False, summary, understood, rows, doubts)
    figure = f"{understood:.0%} of takes are understood when each is left out in turn."
    ready = understood >= _MIN_UNDERSTOOD
    summary = f"Ready: {figure}" if ready else f"Not ready: only {figure} Record more takes."
    return Assessment(ready, summary, understood, rows, doubts)


def assess_by_error(error: float | None, takes: Sequence[Take]) -> Assessment:
    """For a profile whose takes were not compared with each other, by its error at enrollment."""
    doubts = tuple(Doubt(take) for take in takes if take.doubtful)
    if len(doubts) > MAX_DOUBTFUL_SHARE * len(takes):
        ready, summary = False, _too_many_doubts([take.doubtful for take in takes])
    elif error is None:
        ready, summary = False, "Not ready: there are too few takes to check. Record more."
    elif error > _MAX_ERROR:
        ready = False
        summary = f"Not ready: the error on takes set aside is {error:.0%}. Record more takes."
    else:
        ready, summary = True, f"Ready: the error on takes set aside is {error:.0%}."
    return Assessment(ready, summary, doubts=doubts)


def _assess_phrase(
    text: str, takes: int, in_use: Sequence[HeldOut], phrases: Sequence[str]
) -> PhraseAssessment:
    tested = [one for one in in_use if one.is_testable]
    shown_as = tuple(phrases[one.guess] if one.is_shown else None for one in tested)
    understood = shown_as.count(text) / len(tested) if tested else None
    guesses = Counter(phrases[one.guess] for one in tested if one.guess != one.label)
    rivals = tuple(guess for guess, _ in guesses.most_common())
    if doubtful := takes - len(in_use):
        advice = "Look at its doubtful takes, then confirm, relabel or drop them."
    elif understood is None:
        advice = "Record another take, so that it can be checked."
    elif rivals:
        advice = "Record another take. If it is still confused, reword it."
    else:
        advice = "Record another take." if understood < 1 else ""
    return PhraseAssessment(text, takes, doubtful, understood, rivals, advice, shown_as)


def _too_many_doubts(doubtful: Sequence[bool]) -> str:
    return (
        f"Not ready: {sum(doubtful)} of {len(doubtful)} takes do not seem to say their text."
        " Check their labels, or record them again."
    )
