"""The rules for a person's list of own phrases."""

from collections.abc import Collection, Iterable

from lipsdk.errors import EnrollmentError, LimitError
from lipsdk.limits import MAX_PHRASE_CHARACTERS, MAX_PHRASES
from lipsdk.text import phrase_key, tidy

EVERYDAY_PHRASES = (
    "I am in pain",
    "Water, please",
    "Call my family",
    "I need the toilet",
    "Turn off the lights",
    "Thank you very much",
    "Yes, that's right",
    "No, stop",
)


def check_phrases(phrases: Collection[str]) -> None:
    """Refuse a list that is too short or too long, or that names one phrase twice."""
    if len(phrases) > MAX_PHRASES:
        raise LimitError(f"{len(phrases)} phrases are over the limit of {MAX_PHRASES} in a profile")
    seen: dict[str, str] = {}
    for phrase in phrases:
        if not tidy(phrase):
            raise EnrollmentError("a phrase is empty")
        if len(phrase) > MAX_PHRASE_CHARACTERS:
            raise LimitError(
                f"{phrase[:30]!r}...: over the limit of {MAX_PHRASE_CHARACTERS} characters a phrase"
            )
        if (key := phrase_key(phrase)) in seen:
            raise EnrollmentError(f"{seen[key]!r} and {phrase!r} are the same phrase; keep one")
        seen[key] = phrase
    if len(seen) < 2:
        raise EnrollmentError(f"own phrases need at least 2 to choose between, not {len(seen)}")


def spelled_like(text: str, phrases: Iterable[str]) -> str:
    """The phrase that differs from `text` only in case or silent punctuation, or else `text`."""
    key = phrase_key(text)
    return next((phrase for phrase in phrases if phrase_key(phrase) == key), tidy(text))
