"""CUAVE: 36 speakers who say the ten digits five times, each speaker in one long recording."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from lipsdk.errors import LimitError, ListError, VideoError
from lipsdk.lists import Clip, read_phrase_file
from lipsdk.video.files import decode
from lipsdk_export.datasets.corpus import Corpus, Entry, Source
from lipsdk_export.datasets.encoding import write_video
from lipsdk_export.datasets.splits import TEST, TRAIN, VALIDATION

_FPS = 30000 / 1001
_TICKS_PER_S = 10_000_000
_EVEN_SPEAKERS = range(2, 37, 2)
_VALIDATION_SPEAKERS = 6
_RECORDING = r"s(\d\d)[mf]?"


class _Digit(NamedTuple):
    start_s: float
    end_s: float
    word: str


def _read(source: Source) -> Iterator[Entry]:
    validation = random.Random(source.fold).sample(_EVEN_SPEAKERS, _VALIDATION_SPEAKERS)
    labels = {match[1]: path for path, match in source.find(rf"{_RECORDING}\.lab")}
    for video, match in tqdm(list(source.find(rf"{_RECORDING}\.mpg")), "Cutting", disable=None):
        number, speaker = int(match[1]), f"s{match[1]}"
        split = TEST if number % 2 else VALIDATION if number in validation else TRAIN
        try:
            digits = _still_digits(labels.get(match[1], video.with_suffix(".lab")))
            yield from _cut(source, video, digits, speaker, split)
        except (VideoError, LimitError, ListError) as error:
            source.faults.append(str(error))


def _still_digits(path: Path) -> list[_Digit]:
    """The first part of a label file, in which the speaker faces the camera and keeps still."""
    lines = read_phrase_file(path)
    part = takewhile(lambda line: not line.startswith("#"), lines[lines[0].startswith("#") :])
    try:
        return [
            _Digit(int(start) / _TICKS_PER_S, int(end) / _TICKS_PER_S, word.lower())
            for start, end, word in map(str.split, part)
            if word not in ("sil", "sp")
        ]
    except ValueError as error:
        raise ListError(f"{path}: expected lines like '7800000 14480000 zero'") from error


def _cut(
    source: Source, video: Path, digits: Sequence[_Digit], speaker: str, split: str
) -> Iterator[Entry]:
    """The recording is decoded once, so each clip is written here as its frames go by."""
    frames = decode(video)
    takes: Counter[str] = Counter()
    for number, digit in enumerate(digits, 1):
        takes[digit.word] += 1
        inside = []
        for frame, time_s in frames:
            if time_s >= digit.start_s:
                inside.append(frame)
            if time_s + 1 / _FPS > digit.end_s:
                break
        if not inside:
            source.faults.append(f"{video}: has no frames of {digit.word} at {digit.start_s:g} s")
            continue
        path = source.converted / speaker / f"{number:02}.mkv"
        write_video(path, inside, _FPS)
        columns = {"take": str(takes[digit.word]), "crop": "50x30"}
        yield Entry(Clip(path, digit.word, speaker, split, columns))


CUAVE = Corpus(_read, "s01m.mpg and its labels, s01m.lab", "--arch two-stream")
