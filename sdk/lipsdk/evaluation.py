"""Scoring readings against transcripts, by what a person is shown."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lipsdk.text import phrase_key, word_errors, words_of
from lipsdk.utterances import Utterance


@dataclass(frozen=True)
class PhraseScore:
    """The fractions of one text's clips."""

    text: str
    clips: int
    understood: float
    wrong: float
    unknown: float
    confused_with: tuple[str, ...]
    """The other texts that were its best guess, the commonest first."""


@dataclass(frozen=True)
class Failure:
    """A clip that was not understood."""

    source: str
    start_s: float
    text: str
    shown: str | None
    best_guess: str
    confidence: float


@dataclass(frozen=True)
class Evaluation:
    """Fractions. `understood`, `wrong` and `unknown` add up to 1.

    `wer` and `accuracy` score the best guess, even where it was called unknown.
    """

    clips: int
    wer: float
    accuracy: float
    unknown: float
    understood: float = 0.0
    """Shown, and right."""
    wrong: float = 0.0
    """Shown as another text."""
    phrases: tuple[PhraseScore, ...] = ()
    failures: tuple[Failure, ...] = ()
    own_takes: tuple[str, ...] = ()
    """The sources of the clips that the profile has as takes. These flatter it."""

    @classmethod
    def of(cls, readings: Iterable[tuple[str, Utterance]]) -> "Evaluation":
        """Score pairs of what was said and what was read."""
        outcomes = [_outcome(text, reading) for text, reading in readings]
        by_text = defaultdict(list)
        for outcome in outcomes:
            by_text[phrase_key(outcome.text)].append(outcome)
        whole = _score(outcomes)
        return cls(
            clips=len(outcomes),
            wer=sum(o.errors for o in outcomes) / max(sum(o.words for o in outcomes), 1),
            accuracy=sum(o.is_right for o in outcomes) / max(len(outcomes), 1),
            unknown=whole.unknown,
            understood=whole.understood,
            wrong=whole.wrong,
            phrases=tuple(map(_score, by_text.values())),
            failures=tuple(outcome.failure for outcome in outcomes if outcome.failure),
        )

    def __str__(self) -> str:
        return (
            f"{self.clips} clips: understood {self.understood:.1%}, wrong {self.wrong:.1%},"
            f" unknown {self.unknown:.1%}; best guess: word error rate {self.wer:.1%},"
            f" accuracy {self.accuracy:.1%}"
        )


class _Outcome(NamedTuple):
    text: str
    guess: str
    is_shown: bool
    is_right: bool
    words: int
    errors: int
    failure: Failure | None


def _outcome(text: str, reading: Utterance) -> _Outcome:
    guess = reading.best_guess
    said, read = (words_of(one) or one.split() for one in (text, guess))
    # A vocabulary's words come bare, so "1-2-3" is read rightly as "one two three".
    is_right = phrase_key(text) == phrase_key(guess) or " ".join(said) == guess
    errors = word_errors(said, read)
    is_shown, failure = reading.text is not None, None
    if not (is_shown and is_right):
        where = reading.source, reading.start_s
        failure = Failure(*where, text, reading.text, guess, reading.confidence)
    return _Outcome(text, guess, is_shown, is_right, len(said), errors, failure)


def _score(outcomes: Sequence[_Outcome]) -> PhraseScore:
    clips = max(len(outcomes), 1)
    guesses = Counter(o.guess for o in outcomes if o.guess and not o.is_right)
    return PhraseScore(
        text=outcomes[0].text if outcomes else "",
        clips=len(outcomes),
        understood=sum(o.is_shown and o.is_right for o in outcomes) / clips,
        wrong=sum(o.is_shown and not o.is_right for o in outcomes) / clips,
        unknown=sum(not o.is_shown for o in outcomes) / clips,
        confused_with=tuple(guess for guess, _ in guesses.most_common()),
    )
