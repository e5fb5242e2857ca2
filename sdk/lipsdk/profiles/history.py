"""Changing a stored profile so that the change can be undone, and copying one whole."""

import logging
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from weakref import WeakValueDictionary

from lipsdk.arrays import StrPath
from lipsdk.errors import ProfileError, StorageError
from lipsdk.profiles.profile import Profile, ProfileFile, fingerprint
from lipsdk.profiles.store import (
    existing_profile_path,
    locked,
    profile_path,
    set_aside,
    unfinished_takes_folder,
)

type Fit = Callable[[Profile], Profile]
"""Gives the profile as it is, or learned again for the model in use."""

# Saved profiles that are still in use, by file. A large one takes as long to load as to change.
_saved: WeakValueDictionary[object, Profile] = WeakValueDictionary()

_log = logging.getLogger(__name__)


def change_profile(path: Path, fit: Fit, change: Callable[[Profile | None], Profile]) -> Profile:
    """Save `change` of the stored profile, if there is one, and keep that for undoing."""
    with locked(path):
        stored = fit(_saved.get(fingerprint(path)) or Profile.load(path)) if path.exists() else None
        changed = change(stored)
        if changed is not stored:
            # A profile that was stripped of its pictures must not keep them for undoing.
            ProfileFile(changed, previous=stored if changed.takes else None).write(path)
            _saved[fingerprint(path)] = changed
    return changed


def upgrade_profile(path: Path, fit: Fit) -> Profile:
    """Save the profile as fitted, which is no change to undo. Reading goes on if that fails."""
    fitted = None
    try:
        with locked(path):
            file = ProfileFile.read(path, whole=True)
            if (fitted := fit(file.current)) is not file.current:
                replace(file, current=fitted).write(path)
    except StorageError as error:
        _log.warning("%s. It will be learned again each time until it can be saved.", error)
    return fitted or fit(Profile.load(path))


def undo_change(profile: StrPath) -> Profile:
    """Put a stored profile back exactly as it was before its last change."""
    with locked(path := existing_profile_path(profile)):
        file = ProfileFile.read(path, whole=True)
        if file.previous is None:
            raise ProfileError(
                f"{path}: nothing to undo; only the last change is kept, and `lipsdk profiles"
                " drop` takes out any take"
            )
        ProfileFile(file.previous, undone=file.current).write(path)
    return file.previous


def redo_change(profile: StrPath) -> Profile:
    """Make the change again that was just undone."""
    with locked(path := existing_profile_path(profile)):
        file = ProfileFile.read(path, whole=True)
        if file.undone is None:
            raise ProfileError(f"{path}: nothing to redo; no change has just been undone")
        ProfileFile(file.undone, previous=file.current).write(path)
    return file.undone


def purge_history(profile: StrPath) -> None:
    """Erase what is kept for undo and redo, such as the pictures of takes just dropped."""
    with locked(path := existing_profile_path(profile)):
        Profile.load(path).save(path)


def back_up_profile(profile: StrPath, file: StrPath, *, overwrite: bool = False) -> Profile:
    """Write the profile with all its takes to one file, which any computer can restore."""
    path, file = existing_profile_path(profile), Path(file)
    if os.path.exists(file) and (not overwrite or file.samefile(path)):  # noqa: PTH110
        raise StorageError(f"{file}: exists already; choose another file")
    (stored := Profile.load(path)).save(file)
    if unfinished_takes_folder(path).exists():
        _log.warning("%s: the takes of its unfinished enrollment are not in the backup.", path)
    return stored


def restore_profile(file: StrPath, profile: StrPath) -> Profile:
    """Store a backup as `profile`. Replacing a profile is a change that can be undone."""
    restored, stored = Profile.load(file), None
    with locked(path := profile_path(profile)):
        try:
            stored = Profile.load(path) if path.exists() else None
        except ProfileError as error:
            _log.warning("%s. It is kept as %s", error, set_aside(path))
        if stored and stored.takes and not restored.takes:
            raise ProfileError(f"{file}: an export without takes, not a backup; use another name")
        ProfileFile(restored, previous=stored).write(path)
    if stored:
        _log.warning("%s: replaced; `lipsdk profiles undo` brings it back.", path)
    return restored
