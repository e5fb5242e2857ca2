"""The phrases and takes of an enrollment that is under way, kept on disk a file to a take."""

import logging
import time
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from lipsdk.arrays import StrPath
from lipsdk.atomic import replacing
from lipsdk.errors import ProfileError, StorageError
from lipsdk.lists import read_text
from lipsdk.profiles.migration import read_npz_take
from lipsdk.profiles.store import profile_path, unfinished_takes_folder
from lipsdk.profiles.take_format import SUFFIX, read_take, write_take
from lipsdk.takes import Take
from lipsdk.text import tidy

_PHRASES = "phrases.txt"

_log = logging.getLogger(__name__)


def unfinished_phrases(profile: StrPath) -> list[str]:
    """The own phrases of a guided enrollment that was begun and not finished, if there is one."""
    file = unfinished_takes_folder(profile_path(profile)) / _PHRASES
    return read_text(file).splitlines() if file.exists() else []


def set_unfinished_phrases(profile: StrPath, phrases: Sequence[str]) -> None:
    """Keep a list that is still being made. With no phrase and no take, nothing is left on disk."""
    store = UnfinishedTakes(profile_path(profile))
    if phrases:
        store.begin([tidy(phrase) for phrase in phrases])
    else:
        store.end([])


def unfinished_takes(profile: StrPath) -> list[Take]:
    """The takes that are recorded and not yet learned, oldest first."""
    return list(UnfinishedTakes(profile_path(profile)).load().values())


def drop_unfinished_takes(profile: StrPath, ids: Collection[str]) -> None:
    store = UnfinishedTakes(profile_path(profile))
    store.remove(file for file, take in store.load().items() if take.id in ids)


class UnfinishedTakes:
    def __init__(self, profile: Path) -> None:
        self._profile = profile
        self.folder = unfinished_takes_folder(profile)
        self._is_open = False

    def begin(self, phrases: Sequence[str]) -> None:
        """Also shows, before anyone has recorded, whether the folder can be written."""
        # `replacing` makes only the file's own folder private, and not the profiles' above it.
        with suppress(OSError):
            self.folder.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with replacing(self.folder / _PHRASES) as file:
            file.write("\n".join(phrases).encode())
        if not phrases:
            self.remove([self.folder / _PHRASES])
        self._is_open = True

    def load(self) -> dict[Path, Take]:
        """Oldest first. Takes that lipsdk 0.1.0 left are converted on the way."""
        takes = {}
        for file in sorted([*self.folder.glob(f"*{SUFFIX}"), *self.folder.glob("*.npz")]):
            try:
                take = read_take(file) if file.suffix == SUFFIX else read_npz_take(file)
            except StorageError:
                _log.warning("%s: damaged; this take will be asked for again.", file)
                continue
            if file.suffix != SUFFIX:
                write_take(take, file.with_suffix(SUFFIX))
                self.remove([file])
            takes[file.with_suffix(SUFFIX)] = take
        return takes

    def save(self, take: Take) -> Path:
        self.check_not_deleted()
        write_take(take, path := self.folder / f"{time.time_ns()}-{take.id}{SUFFIX}")
        return path

    def check_not_deleted(self) -> None:
        if self._is_open and not self.folder.exists():
            raise ProfileError(
                f"{self._profile}: its enrollment was deleted or finished elsewhere; begin again"
            )

    def remove(self, files: Iterable[Path]) -> None:
        for file in files:
            try:
                file.unlink(missing_ok=True)
            except OSError as error:
                raise StorageError(f"{file}: cannot be deleted ({error.strerror})") from error

    def end(self, learned: Iterable[Path]) -> None:
        """Remove what is now in the profile. The folder stays while it holds any other take."""
        self._is_open = False
        self.remove([*learned, self.folder / _PHRASES, *self.folder.glob(".*.part")])
        with suppress(OSError):
            self.folder.rmdir()
