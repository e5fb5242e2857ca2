"""Finding profiles by name in the user's data folder, and changing one without losing a take."""

import logging
import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from glob import escape
from pathlib import Path

from lipsdk.arrays import StrPath
from lipsdk.errors import ProfileError, StorageError
from lipsdk.folders import data_folder

SUFFIX = ".lipprofile"

_MAX_NAME_BYTES = 120
_UNSAFE_NAME = re.compile(
    r'[\x00-\x1f\x7f/\\:*?"<>|]|^[. ]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)', re.IGNORECASE
)

_log = logging.getLogger(__name__)


def profile_path(profile: StrPath) -> Path:
    """Where a profile lives: a path ending in `.lipprofile`, or a name in the data folder."""
    text = os.fspath(profile)
    if text.lower().endswith(SUFFIX):
        return Path(text).expanduser()
    name = unicodedata.normalize("NFC", text)
    if not name or len(os.fsencode(name)) > _MAX_NAME_BYTES or _UNSAFE_NAME.search(name):
        raise ProfileError(
            f"{text!r}: not a usable profile name; use letters, digits, spaces and dashes,"
            f" or a path ending in {SUFFIX}"
        )
    return _folder() / f"{name}{SUFFIX}"


def existing_profile_path(profile: StrPath) -> Path:
    if not (path := profile_path(profile)).exists():
        raise ProfileError(f"{path}: no such profile; make it with `lipsdk enroll`")
    return path


def list_profiles() -> list[str]:
    return sorted(path.stem for path in _folder().glob(f"*{SUFFIX}"))


def delete_profile(profile: StrPath) -> None:
    """Delete a profile with all that was recorded for it, finished or not."""
    path = profile_path(profile)
    if not unfinished_takes_folder(path).exists():
        existing_profile_path(profile)
    with locked(path):
        discard_unfinished_takes(path)
        path.unlink(missing_ok=True)


def unfinished_takes_folder(path: Path) -> Path:
    """Where a guided enrollment keeps its takes until they are in the profile at `path`."""
    return path.with_name(f".{path.name}.takes")


def discard_unfinished_takes(path: Path) -> None:
    import shutil

    if (folder := unfinished_takes_folder(path)).exists():
        shutil.rmtree(folder)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold a profile against other threads and processes. The lock dies with its process."""
    import filelock

    path = path.resolve()
    lock = filelock.FileLock(path.with_name(f".{path.name}.lock"), mode=0o600)
    with ExitStack() as stack:
        try:
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            try:
                stack.enter_context(lock.acquire(blocking=False))
            except filelock.Timeout:
                _log.info("%s: waiting for another change to this profile to end.", path)
                stack.enter_context(lock)
            # A killed writer leaves a draft with pictures of the face in it.
            for draft in path.parent.glob(f".{escape(path.name)}.*.part"):
                draft.unlink()
        except OSError as error:
            raise StorageError(f"{path}: cannot be written ({error.strerror or error})") from error
        yield


def _folder() -> Path:
    return data_folder() / "profiles"
