"""Who is enrolled from which takes, and tested on which: for tuning, or for reporting."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cache

from benchmarks.corpora import clips_of, cropped, take_number
from lipsdk import Clip, Take

TUNING_SPEAKERS = {
    "miracl-mouths": ("F02", "F04", "F05", "F06", "M01", "M02"),
    "javanese": ("j01", "j03", "j04"),
}
REPORTED_SPEAKERS = {
    "miracl-mouths": ("F07", "F09", "F10", "M04", "M07"),
    "javanese": ("j06", "j08", "j10"),
}
_MOUTH_CROPS = "miracl-mouths", "names"
# Whose speech stands for a visitor's: the same kind of picture, and other words.
_VISITORS = {
    "miracl-faces": "javanese",
    "javanese": "miracl-faces",
    "miracl-mouths": "names",
    "names": "miracl-mouths",
}


@dataclass(frozen=True)
class Episode:
    name: str
    corpus: str
    speaker: str
    enrolled: tuple[Clip, ...]
    tested: tuple[Clip, ...]
    refreshed: tuple[Clip, ...] = ()

    def takes_to_enroll(self) -> list[Take]:
        """A refresh's takes count as corrections."""
        refreshed = (replace(take, correction=True) for take in takes(self.refreshed))
        return [*takes(self.enrolled), *refreshed]


def episodes(*, tuning: bool) -> Iterator[Episode]:
    speakers = TUNING_SPEAKERS if tuning else REPORTED_SPEAKERS

    def episode(
        name: str, corpus: str, speaker: str, enrolled: Collection[int], tested: Collection[int]
    ) -> Episode:
        learned = chosen(corpus, [speaker], enrolled)
        unseen = chosen(corpus, [speaker], set(tested) - set(enrolled))
        return Episode(f"`{corpus}`, {name}", corpus, speaker, learned, unseen)

    faces = range(1, 4) if tuning else range(4, 8)
    if tuning:
        for pair in ({1, 2}, {1, 3}, {2, 3}):
            yield episode("two takes", "miracl-faces", "F01", pair, faces)
    else:
        yield episode("three takes", "miracl-faces", "F01", {1, 2, 3}, faces)
    for first in (1, 2, 3):
        yield episode("one take", "miracl-faces", "F01", {first}, faces)
    for name, enrolled in {"three takes": {1, 2, 3}, "one take": {2}}.items():
        for speaker in speakers["miracl-mouths"]:
            yield episode(name, "miracl-mouths", speaker, enrolled, range(4, 8 if tuning else 11))
    for speaker in speakers["javanese"]:
        for enrolled in ({1, 2}, {3, 4}, {5, 6}):
            yield episode("two takes", "javanese", speaker, enrolled, range(1, 7))
    later = range(4, 7) if tuning else range(7, 11)
    for home, away in ("12", "21"):
        before, today = _sitting(home, {1, 2, 3}), _sitting(away, {1})
        for name, sitting, refreshed in [
            ("the same sitting", home, ()),
            ("the other sitting", away, ()),
            ("the other, after 5 phrases said once", away, today[::4]),
            ("the other, after every phrase said once", away, today),
        ]:
            tested = _sitting(sitting, later)
            yield Episode(f"`names`, {name}", "names", "n1", before, tested, refreshed)


def visitors(episode: Episode, *, tuning: bool) -> tuple[Clip, ...]:
    """Other people, who say other things."""
    corpus = _VISITORS[episode.corpus]
    speakers = (TUNING_SPEAKERS if tuning else REPORTED_SPEAKERS).get(corpus)
    return chosen(corpus, speakers, {1, 2} if tuning else {6, 7})[
        :: 3 if corpus == "miracl-mouths" else 1
    ]


def impostors(episode: Episode, *, tuning: bool) -> tuple[Clip, ...]:
    """Other people, who say the enrolled phrases before the same camera."""
    speakers = (TUNING_SPEAKERS if tuning else REPORTED_SPEAKERS).get(episode.corpus, ())
    return chosen(episode.corpus, set(speakers) - {episode.speaker}, {4})


def chosen(
    corpus: str, speakers: Collection[str] | None, takes: Collection[int]
) -> tuple[Clip, ...]:
    return tuple(
        clip
        for clip in _clips(corpus)
        if (speakers is None or clip.speaker in speakers) and take_number(clip) in takes
    )


def takes(clips: Collection[Clip]) -> list[Take]:
    """Each clip is cropped once."""
    if missing := [clip for clip in clips if clip not in _cropped]:
        is_mouth = any(missing[0] in _clips(corpus) for corpus in _MOUTH_CROPS)
        _cropped.update(cropped(missing, mouth_crops=is_mouth))
    return [_cropped[clip] for clip in clips]


def _sitting(number: str, takes: Collection[int]) -> tuple[Clip, ...]:
    return tuple(c for c in chosen("names", None, takes) if c.columns["sitting"] == number)


_clips = cache(clips_of)
_cropped: dict[Clip, Take] = {}
