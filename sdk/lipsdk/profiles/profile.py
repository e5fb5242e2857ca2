"""One person's paddings, own phrases and takes, and the `.lipprofile` file that holds them."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from lipsdk.archive import ArchiveFormat
from lipsdk.arrays import Paddings, StrPath
from lipsdk.errors import LipsdkError, ProfileError
from lipsdk.limits import MAX_PROFILE_BYTES
from lipsdk.matching.matcher import Matcher
from lipsdk.profiles import take_format
from lipsdk.profiles.assessment import Assessment, assess_by_error, assess_phrases
from lipsdk.profiles.matcher_format import (
    ArrayReader,
    MatcherHeader,
    Size,
    matcher_arrays,
    matcher_header,
    read_matcher,
)
from lipsdk.profiles.migration import Version1Take
from lipsdk.profiles.retention import MAX_STORED_TAKES
from lipsdk.takes import Take

_FORMAT = ArchiveFormat("lipprofile", 2, MAX_PROFILE_BYTES, ProfileError, private=True)
_DTYPES = {"u8": "u1", "f32": "<f4", "f64": "<f8"}
# Anything larger would become infinity on its way through the network.
_LARGEST_VALUE = 1e6


class Report(Struct, frozen=True):
    """How an enrollment went. The errors are `None` where there were too few takes to tell."""

    clips: int
    video_s: float
    learn_s: float
    engine: str
    error_before: float | None
    error_after: float | None
    paddings_kept: bool
    """False where learning did not help, and the paddings are zero."""
    losses: tuple[float, ...] = ()
    look_alikes: tuple[tuple[str, str], ...] = ()
    """Pairs of own phrases whose takes are read as each other's, worst first."""


@dataclass(frozen=True, eq=False)
class Profile:
    model_hash: str
    model_name: str
    report: Report
    paddings: Paddings = field(repr=False)
    takes: tuple[Take, ...] = field(repr=False)
    matcher: Matcher | None = field(default=None, repr=False)

    @property
    def phrases(self) -> tuple[str, ...]:
        """The person's own phrases; none if the profile is for the model's vocabulary."""
        return self.matcher.phrases if self.matcher else ()

    @cached_property
    def assessment(self) -> Assessment:
        """Whether it is ready, how each own phrase fares, and which takes are doubtful."""
        if self.matcher and self.matcher.is_validated:
            return assess_phrases(self.matcher, self.takes)
        return assess_by_error(self.report.error_after, self.takes)

    def take(self, take_id: str) -> Take:
        for take in self.takes:
            if take.id == take_id.strip().lower():
                return take
        raise ProfileError(
            f"the profile has no take {take_id!r}; `lipsdk profiles takes` lists them"
        )

    def without_takes(self) -> "Profile":
        """A copy that reads as well and holds no pictures, but can learn nothing more."""
        return replace(self, takes=())

    def save(self, path: StrPath) -> None:
        """Write this profile alone, with nothing to undo."""
        ProfileFile(self).write(Path(path))

    @classmethod
    def load(cls, path: StrPath) -> "Profile":
        return ProfileFile.read(Path(path)).current


@dataclass(frozen=True)
class ProfileFile:
    """A profile, and what undo or redo would make of it. Takes that they share are stored once."""

    current: Profile
    previous: Profile | None = None
    undone: Profile | None = None

    def write(self, path: Path) -> None:
        states = {"": self.current, "previous/": self.previous, "undone/": self.undone}
        present = {folder: profile for folder, profile in states.items() if profile}
        takes = list(dict.fromkeys(take for profile in present.values() for take in profile.takes))
        numbers = {take: number for number, take in enumerate(takes)}
        arrays = {
            folder + name: np.asarray(values, _dtype(name)).tobytes()
            for folder, profile in present.items()
            for name, values in _arrays(profile)
        }
        entries = {folder: _entry(profile, numbers) for folder, profile in present.items()}
        header = _Header(
            **msgspec.structs.asdict(entries[""]),
            previous=entries.get("previous/"),
            undone=entries.get("undone/"),
        )
        try:
            # What could not be loaded must not take the place of a good profile.
            decoded = msgspec.json.decode(msgspec.json.encode(header), type=_Header)
            _profile(decoded, _array_reader(arrays.__getitem__, ""), takes.__getitem__)
            encoded = ((_take_name(n), take_format.encode_take(t)) for t, n in numbers.items())
            _FORMAT.write(path, header, chain(arrays.items(), encoded))
        except LipsdkError:
            raise
        except (msgspec.DecodeError, ValueError) as error:
            raise ProfileError(f"{path}: not saved, as it could not be opened ({error})") from error

    @classmethod
    def read(cls, path: Path, *, whole: bool = False) -> "ProfileFile":
        """What undo and redo need is read only if `whole`."""
        with _FORMAT.read(path, _Header) as (header, archive):

            @cache
            def take(number: int) -> Take:
                return take_format.decode_take(archive.read(_take_name(number)))

            def other(entry: _Entry | None, folder: str) -> Profile | None:
                if not whole or entry is None:
                    return None
                return _profile(entry, _array_reader(archive.read, folder), take)

            return cls(
                _profile(header, _array_reader(archive.read, ""), take),
                other(header.previous, "previous/"),
                other(header.undone, "undone/"),
            )


def fingerprint(path: Path) -> object:
    """Equal for two profile files with the same contents, and quick: zip lists their checksums."""
    with _FORMAT.read(path, Struct) as (_, archive):
        return tuple((member.filename, member.file_size, member.CRC) for member in archive.filelist)


class _Entry(Struct):
    model_hash: str
    model_name: str
    report: Report
    paddings: dict[str, tuple[Size, ...]]
    takes: Annotated[list[int | Version1Take], Meta(max_length=MAX_STORED_TAKES)]
    phrases: MatcherHeader | None


class _Header(_Entry):
    previous: _Entry | None = None
    undone: _Entry | None = None


def _entry(profile: Profile, numbers: Mapping[Take, int]) -> _Entry:
    return _Entry(
        profile.model_hash,
        profile.model_name,
        profile.report,
        {name: values.shape for name, values in profile.paddings.items()},
        [numbers[take] for take in profile.takes],
        matcher_header(profile.matcher) if profile.matcher else None,
    )


def _arrays(profile: Profile) -> Iterator[tuple[str, NDArray[Any]]]:
    for index, values in enumerate(profile.paddings.values()):
        yield f"paddings/{index}.f32", values
    if profile.matcher:
        yield from matcher_arrays(profile.matcher).items()


def _profile(entry: _Entry, array: ArrayReader, take: Callable[[int], Take]) -> Profile:
    takes = tuple(
        take(listed) if isinstance(listed, int) else listed.read(index, array)
        for index, listed in enumerate(entry.takes)
    )
    if entry.phrases:
        texts = [template.text for template in entry.phrases.templates]
        if len(set(texts)) < 2 or (takes and texts != [take.text for take in takes]):
            raise ValueError("its phrases and takes do not match")
    shapes = enumerate(entry.paddings.items())
    paddings = {name: array(f"paddings/{index}.f32", *shape) for index, (name, shape) in shapes}
    matcher = read_matcher(entry.phrases, array) if entry.phrases else None
    return Profile(entry.model_hash, entry.model_name, entry.report, paddings, takes, matcher)


def _array_reader(member: Callable[[str], bytes], folder: str) -> ArrayReader:
    def array(name: str, *shape: int) -> NDArray[Any]:
        values = np.frombuffer(member(folder + name), _dtype(name))
        if values.size != math.prod(shape):
            raise ValueError(f"{name} has the wrong size")
        if values.dtype.kind == "f" and not (np.abs(values) < _LARGEST_VALUE).all():
            raise ValueError(f"{name} holds NaN or infinity")
        return values.reshape(shape)

    return array


def _dtype(member: str) -> str:
    return _DTYPES[member.rpartition(".")[2]]


def _take_name(number: int) -> str:
    return f"takes/{number}{take_format.SUFFIX}"
