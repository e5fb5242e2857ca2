"""Finding profiles by name in the user's data folder, and changing one without losing a take."""

import logging
import os
import re
import time
import unicodedata
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from glob import escape
from pathlib import Path

from lipsdk.arrays import StrPath
from lipsdk.atomic import drafts_of
from lipsdk.errors import ProfileError, StorageError
from lipsdk.folders import data_folder

SUFFIX = ".lipprofile"

_MAX_NAME_BYTES = 120
_UNSAFE_NAME = re.compile(
    r'[\x00-\x1f\x7f/\\:*?"<>|\ud800-\udfff]|^[. ]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)',
    re.IGNORECASE,
)

_log = logging.getLogger(__name__)


def profile_path(profile: StrPath) -> Path:
    """Where a profile lives: a path ending in `.lipprofile`, or a name in the data folder."""
    text = os.fspath(profile)
    if text.lower().endswith(SUFFIX):
        return _usable(text)
    name = unicodedata.normalize("NFC", text)
    if not name or _UNSAFE_NAME.search(name) or len(name.encode()) > _MAX_NAME_BYTES:
        raise ProfileError(
            f"{text!r}: not a usable profile name; use letters, digits, spaces and dashes,"
            f" or a path ending in {SUFFIX}"
        )
    return _usable(_folder() / f"{name}{SUFFIX}")


def existing_profile_path(profile: StrPath) -> Path:
    if not (path := profile_path(profile)).exists():
        raise ProfileError(f"{path}: no such profile; make it with `lipsdk enroll`")
    return path


def list_profiles() -> list[str]:
    return sorted(path.stem for path in _folder().glob(f"*{SUFFIX}"))


def list_unfinished() -> list[str]:
    """The names with a guided enrollment that was begun and not finished."""
    folders = _folder().glob(f".*{SUFFIX}.takes")
    return sorted(folder.name[1:].removesuffix(f"{SUFFIX}.takes") for folder in folders)


def delete_profile(profile: StrPath) -> None:
    """Delete a profile with all that was recorded for it, finished or not.

    For a symbolic link, both the link and the profile that it leads to go.
    """
    import shutil

    path = profile_path(profile)
    target = path.resolve()
    if not (_remains(path) or _remains(target) or drafts_of(target) or _lock_path(target).exists()):
        existing_profile_path(profile)
    with locked(path):
        for remnant in dict.fromkeys([*_remains(target), *_remains(path)]):
            try:
                if remnant.is_dir() and remnant.suffix == ".takes":
                    shutil.rmtree(remnant)
                else:
                    remnant.unlink(missing_ok=True)
            except OSError as error:
                cause = error.strerror or error
                raise StorageError(f"{remnant}: cannot be deleted ({cause})") from error


def unfinished_takes_folder(path: Path) -> Path:
    """Where a guided enrollment keeps its takes until they are in the profile at `path`."""
    return path.with_name(f".{path.name}.takes")


def set_aside(path: Path) -> Path:
    """Move a profile that cannot be opened out of the way, to where deleting will find it."""
    target = path.resolve()
    try:
        return target.rename(target.with_name(f".{target.name}.damaged-{time.time_ns()}"))
    except OSError as error:
        raise StorageError(f"{path}: cannot be moved ({error.strerror})") from error


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold a profile against other threads and processes. The lock dies with its process."""
    import filelock

    path = path.resolve()
    lock = filelock.FileLock(_lock_path(path), mode=0o600)
    with ExitStack() as stack:
        try:
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            try:
                stack.enter_context(lock.acquire(blocking=False))
            except filelock.Timeout:
                _log.info("%s: waiting for another change to this profile to end.", path)
                stack.enter_context(lock)
            # A killed writer leaves a draft with pictures of the face in it.
            for draft in drafts_of(path):
                draft.unlink()
        except OSError as error:
            raise StorageError(f"{path}: cannot be written ({error.strerror or error})") from error
        try:
            yield
        finally:
            # The lock's file bears the person's name. Windows removes it on release instead.
            with suppress(OSError):
                if not path.exists():
                    _lock_path(path).unlink()


def _lock_path(path: Path) -> Path:
    return path.with_name(f".{path.name}.lock")


def _remains(path: Path) -> list[Path]:
    damaged = path.parent.glob(f".{escape(path.name)}.damaged-*")
    return list(filter(os.path.lexists, [unfinished_takes_folder(path), *damaged, path]))


def _usable(location: StrPath) -> Path:
    """Refuse here, in one line, a path at which any later question to the system would fail."""
    try:
        path = Path(location).expanduser()
        with suppress(FileNotFoundError, NotADirectoryError):
            path.stat()
        with suppress(FileNotFoundError, NotADirectoryError):
            unfinished_takes_folder(path).stat()
    except (OSError, RuntimeError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise ProfileError(f"{location}: not a usable path ({cause})") from error
    return path


def _folder() -> Path:
    return data_folder() / "profiles"
