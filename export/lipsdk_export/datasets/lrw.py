"""LRW, 500 words cut from television, and LRW-ID, the same clips split by speaker."""

from collections.abc import Iterator
from pathlib import Path

from lipsdk.lists import Clip, read_phrase_file
from lipsdk_export.datasets.corpus import Corpus, CorpusError, Entry, Source
from lipsdk_export.datasets.splits import ADAPT, TEST, TRAIN

_VIDEO = r"(([a-z]+)/(train|val|test)/\2_\d+)\.mp4"
_LAYOUT = "ABOUT/train/ABOUT_00001.mp4"
_TRAINING = "--arch word-resnet"
# LRW-ID's validation clips are the test speakers', and are what they adapt on.
_SPLIT_FILES = {"LRW_ID_train.txt": TRAIN, "LRW_ID_val.txt": ADAPT, "LRW_ID_test.txt": TEST}


def _read_lrw(source: Source) -> Iterator[Entry]:
    for path, match in source.find(_VIDEO):
        yield Entry(Clip(path, match[2].lower(), split=match[3].lower()))


def _read_lrw_id(source: Source) -> Iterator[Entry]:
    videos = {match[1]: (path, match[2].lower()) for path, match in source.find(_VIDEO)}
    if not videos:
        return
    for name, split in _SPLIT_FILES.items():
        for speaker, key in _lines(_split_file(source, name)):
            if key in videos:
                yield Entry(Clip(*videos[key], speaker, split))
            else:
                source.faults.append(f"{key}.mp4: listed in {name}, but missing")


def _split_file(source: Source, name: str) -> Path:
    folder = source.splits or source.folder
    for path in (folder / name, folder / "Splits" / name):
        if path.is_file():
            return path
    raise CorpusError(f"{folder}: has no {name}; give --splits the Splits folder of LRW-ID")


def _lines(path: Path) -> Iterator[list[str]]:
    for line in read_phrase_file(path):
        if len(cells := line.split()) != 2:
            raise CorpusError(f"{path}: has {line[:60]!r}; expected '7 ABOUT/val/ABOUT_00001'")
        yield cells


LRW = Corpus(_read_lrw, _LAYOUT, _TRAINING)
LRW_ID = Corpus(_read_lrw_id, _LAYOUT, f"{_TRAINING} --hold-out none")
