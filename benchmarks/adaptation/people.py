"""The people whose profiles the benchmarks of checking and of unlabelled video start from."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from benchmarks.matching import episodes
from lipsdk import Take

ENROLLED = 1, 2, 3


@dataclass(frozen=True)
class Person:
    """One speaker in one sitting, with the numbers of the takes that may be scored."""

    corpus: str
    speaker: str
    tested: tuple[int, ...]
    sitting: str | None = None

    def takes(self, numbers: Collection[int], *, other_sitting: bool = False) -> list[Take]:
        clips = episodes.chosen(self.corpus, [self.speaker], numbers)
        return episodes.takes(
            [c for c in clips if (c.columns.get("sitting") != self.sitting) == other_sitting]
        )

    def visitor(self, *, tuning: bool) -> list[Take]:
        """One other person, who says other things."""
        episode = episodes.Episode("", self.corpus, self.speaker, (), ())
        clips = episodes.visitors(episode, tuning=tuning)
        # The one speaker of `names` is two to look at.
        who = [(clip.speaker, clip.columns.get("sitting")) for clip in clips]
        return episodes.takes([c for c, one in zip(clips, who, strict=True) if one == who[0]])


def people(*, tuning: bool) -> Iterator[Person]:
    speakers = episodes.TUNING_SPEAKERS if tuning else episodes.REPORTED_SPEAKERS
    later = (4, 5, 6) if tuning else (7, 8, 9, 10)
    if not tuning:
        yield Person("miracl-faces", "F01", (4, 5, 6, 7))
    yield from (Person("miracl-mouths", name, later) for name in speakers["miracl-mouths"])
    yield from (Person("javanese", name, (4, 5, 6)) for name in speakers["javanese"])
    yield from (Person("names", "n1", later, sitting) for sitting in "12")
