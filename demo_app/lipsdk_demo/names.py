"""People's names, which can be any text, and the names of their profiles, which cannot."""

import hashlib
import unicodedata
from contextlib import suppress
from pathlib import Path

import lipsdk
from lipsdk_demo import private_files

_MAX_CHARACTERS = 200
# At four bytes each, these and the digest still fit in a profile's name.
_KEPT_CHARACTERS = 24
_DIGEST_DIGITS = 8


def tidy(name: str) -> str:
    if not (name := " ".join(unicodedata.normalize("NFC", name).split())):
        raise lipsdk.ProfileError("the name is empty")
    if len(name) > _MAX_CHARACTERS:
        raise lipsdk.LimitError(f"the name is over the limit of {_MAX_CHARACTERS} characters")
    return name


def is_same(one: str, other: str) -> bool:
    return _folded(one) == _folded(other)


def path_of(name: str) -> Path:
    """A name that no file can have gives its first letters and a digest: `Bed 4_A-1c9e52d0`."""
    # lipsdk takes a name with this ending for a path, and the page may reach only the data folder.
    if not name.lower().endswith(".lipprofile"):
        with suppress(lipsdk.ProfileError):
            return lipsdk.profile_path(name)
    start = "".join(
        c if c == " " or unicodedata.category(c)[0] in "LMN" else "_"
        for c in tidy(name)[:_KEPT_CHARACTERS]
    )
    digest = hashlib.sha256(name.encode()).hexdigest()[:_DIGEST_DIGITS]
    return lipsdk.profile_path(f"{start}-{digest}")


def keep(name: str) -> None:
    """Store the name beside its profile, if the profile's own name does not tell it."""
    if (stem := path_of(name).stem) != name:
        private_files.write(_file_of(stem), name)


def everyone() -> list[str]:
    """Those with a profile or an unfinished enrollment. The names of all others are erased."""
    stems = {*lipsdk.list_profiles(), *lipsdk.list_unfinished()}
    for file in private_files.folder().glob(_file_of("*")):
        if file.stem.removeprefix(".") not in stems:
            file.unlink(missing_ok=True)
    return sorted((private_files.read(_file_of(stem)) or stem for stem in stems), key=_folded)


def _file_of(stem: str) -> str:
    return f".{stem}.name"


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()
