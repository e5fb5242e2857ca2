"""The phrases and takes of an enrollment that is under way, kept on disk a file to a take."""

import logging
import time
import zipfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from lipsdk.arrays import StrPath
from lipsdk.atomic import replacing
from lipsdk.errors import StorageError
from lipsdk.lists import read_phrase_file
from lipsdk.profiles.store import profile_path, unfinished_takes_folder
from lipsdk.takes import Take

_PHRASES = "phrases.txt"

_log = logging.getLogger(__name__)


def unfinished_phrases(profile: StrPath) -> list[str]:
    """The own phrases of a guided enrollment that was begun and not finished, if there is one."""
    file = unfinished_takes_folder(profile_path(profile)) / _PHRASES
    return read_phrase_file(file) if file.exists() else []


class UnfinishedTakes:
    def __init__(self, profile: Path) -> None:
        self.folder = unfinished_takes_folder(profile)

    def begin(self, phrases: Sequence[str]) -> None:
        """Also shows, before anyone has recorded, whether the folder can be written."""
        # Only the last folder of a path is made private along with a file, so this one comes first.
        with suppress(OSError):
            self.folder.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with replacing(self.folder / _PHRASES) as file:
            file.write("\n".join(phrases).encode())
        if not phrases:
            self.remove([self.folder / _PHRASES])

    def load(self) -> dict[Path, Take]:
        """Oldest first."""
        takes = {}
        for file in sorted(self.folder.glob("*.npz")):
            try:
                with np.load(file, allow_pickle=False) as saved:
                    arrays = saved["times_s"], saved["pixels"], saved.get("lips")
                    takes[file] = Take(*arrays, str(saved["text"]), str(file))
            except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
                _log.warning("%s: damaged; this take will be asked for again.", file)
        return takes

    def save(self, take: Take) -> Path:
        path = self.folder / f"{time.time_ns()}-{take.digest.hex()[:8]}.npz"
        lips = {} if take.lips is None else {"lips": take.lips}
        with replacing(path) as file:
            np.savez(file, text=take.text, times_s=take.times_s, pixels=take.pixels, **lips)
        return path

    def remove(self, files: Iterable[Path]) -> None:
        for file in files:
            try:
                file.unlink(missing_ok=True)
            except OSError as error:
                raise StorageError(f"{file}: cannot be deleted ({error.strerror})") from error

    def end(self, learned: Iterable[Path]) -> None:
        """Remove what is now in the profile. The folder stays while it holds any other take."""
        self.remove([*learned, self.folder / _PHRASES, *self.folder.glob(".*.part")])
        with suppress(OSError):
            self.folder.rmdir()
