"""Reading takes as lipsdk 0.1.0 stored them."""

import zipfile
from pathlib import Path
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from lipsdk.errors import LipsdkError, StorageError
from lipsdk.profiles.matcher_format import ArrayReader, Size
from lipsdk.takes import LIP_POINTS, Take


class Version1Take(Struct):
    """A take's entry in the header of a version 1 profile."""

    text: str
    guessed: bool
    shape: Annotated[tuple[Size, ...], Meta(min_length=3, max_length=3)]
    has_lips: bool

    def read(self, index: int, array: ArrayReader) -> Take:
        folder, frames = f"takes/{index}", self.shape[0]
        take = Take(
            array(f"{folder}/times.f64", frames),
            array(f"{folder}/pixels.u8", *self.shape),
            array(f"{folder}/lips.f32", frames, LIP_POINTS, 2) if self.has_lips else None,
            self.text,
            f"take {index + 1}",
            self.guessed,
        )
        try:
            take.check()
        except LipsdkError as error:
            raise ValueError(error) from error
        return take


def read_npz_take(path: Path) -> Take:
    """A take of an unfinished enrollment."""
    try:
        with np.load(path, allow_pickle=False) as saved:
            arrays = saved["times_s"], saved["pixels"], saved.get("lips")
            take = Take(*arrays, str(saved["text"]), "camera")
        take.check()
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise StorageError(f"{path}: damaged ({error})") from error
    return take
