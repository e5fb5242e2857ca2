"""AVLetters and AVLetters2: the letters A to Z, as mouth crops in MATLAB files and as video."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy.io import loadmat

from lipsdk.errors import VideoError
from lipsdk.lists import Clip
from lipsdk_export.datasets.corpus import Corpus, Entry, Source
from lipsdk_export.datasets.encoding import write_video
from lipsdk_export.datasets.splits import TEST, TRAIN, VALIDATION

_FPS = 25
_TEST_TAKE = "3"
_SECOND_CORPUS_SPEAKERS = 5


def _read_first(source: Source) -> Iterator[Entry]:
    for path, match in source.find(r"([a-z])([123])_(\w+)-lips\.mat"):
        letter, take, speaker = match.groups()
        video = source.converted / speaker / f"{letter}{take}.mkv"
        split = TEST if take == _TEST_TAKE else TRAIN
        clip = Clip(video, letter.lower(), speaker, split, {"take": take, "crop": "40x30"})
        yield Entry(clip, partial(_convert, path))


def _convert(matlab: Path, video: Path) -> None:
    try:
        arrays = loadmat(matlab, variable_names=["vid", "siz"])
        rows, columns, count = arrays["siz"].ravel().astype(int)
        pixels = arrays["vid"].reshape((rows, columns, count), order="F").round().clip(0, 255)
        if not pixels.size:
            raise ValueError("no frames")
    except Exception as error:  # SciPy has no one error for a damaged file.
        raise VideoError(f"{matlab}: damaged, or holds no 'vid' and 'siz'") from error
    write_video(video, list(np.ascontiguousarray(pixels.transpose(2, 0, 1), np.uint8)), _FPS)


def _read_second(source: Source) -> Iterator[Entry]:
    """Each fold tests one speaker and validates on the next."""
    splits = {0: TEST, 1: VALIDATION}
    for path, match in source.find(r"sp([1-5])[_/-]([a-z])[_-]?([1-7])\.(?:mov|mp4|avi)"):
        speaker, letter, take = match.groups()
        split = splits.get((int(speaker) - source.fold) % _SECOND_CORPUS_SPEAKERS, TRAIN)
        columns = {"take": take, "crop": "45x30"}
        yield Entry(Clip(path, letter.lower(), f"sp{speaker}", split, columns))


AVLETTERS = Corpus(
    _read_first, "Lips/A1_Anya-lips.mat", "--arch two-stream --mouth-crops --hold-out none"
)
AVLETTERS2 = Corpus(_read_second, "sp1_A1.mov or sp1/A1.mov", "--arch two-stream")
