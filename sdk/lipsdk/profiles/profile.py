"""One person's paddings, own phrases and takes, and the `.lipprofile` file that holds them."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from lipsdk.archive import ArchiveFormat
from lipsdk.arrays import Paddings, StrPath
from lipsdk.errors import ProfileError
from lipsdk.limits import MAX_PROFILE_BYTES, MAX_TAKES, MAX_UTTERANCE_S
from lipsdk.matching.matcher import Matcher
from lipsdk.profiles.matcher_format import (
    ArrayReader,
    MatcherHeader,
    Size,
    matcher_arrays,
    matcher_header,
    read_matcher,
)
from lipsdk.takes import LIP_POINTS, Take

_FORMAT = ArchiveFormat("lipprofile", 1, MAX_PROFILE_BYTES, ProfileError, private=True)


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
    """Pairs of own phrases that are hard to tell apart on the lips, worst first."""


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

    def without_takes(self) -> "Profile":
        """A copy that reads as well and holds no pictures, but can learn nothing more."""
        return replace(self, takes=())

    def save(self, path: StrPath) -> None:
        arrays: dict[str, NDArray[Any]] = {
            f"paddings/{index}.f32": values for index, values in enumerate(self.paddings.values())
        }
        for index, take in enumerate(self.takes):
            arrays[f"takes/{index}/times.f64"] = take.times_s - take.start_s
            arrays[f"takes/{index}/pixels.u8"] = take.pixels
            if take.lips is not None:
                arrays[f"takes/{index}/lips.f32"] = take.lips
        if self.matcher:
            arrays |= matcher_arrays(self.matcher)
        header = _Header(
            self.model_hash,
            self.model_name,
            self.report,
            {name: values.shape for name, values in self.paddings.items()},
            [_Take(t.text, t.guessed, t.pixels.shape, t.lips is not None) for t in self.takes],
            matcher_header(self.matcher) if self.matcher else None,
        )
        members = {name: np.asarray(a, _dtype(name)).tobytes() for name, a in arrays.items()}
        _FORMAT.write(Path(path), header, members)

    @classmethod
    def load(cls, path: StrPath) -> "Profile":
        with _FORMAT.read(Path(path), _Header) as (header, archive):

            def array(name: str, *shape: int) -> NDArray[Any]:
                values = np.frombuffer(archive.read(name), _dtype(name))
                if values.size != math.prod(shape):
                    raise ValueError(f"{name} has the wrong size")
                if values.dtype.kind == "f" and not (np.abs(values) < _LARGEST_VALUE).all():
                    raise ValueError(f"{name} holds NaN or infinity")
                return values.reshape(shape)

            paddings = enumerate(header.paddings.items())
            return cls(
                header.model_hash,
                header.model_name,
                header.report,
                {name: array(f"paddings/{index}.f32", *shape) for index, (name, shape) in paddings},
                tuple(_take(entry, index, array) for index, entry in enumerate(header.takes)),
                read_matcher(header.phrases, array) if header.phrases else None,
            )


class _Take(Struct):
    text: str
    guessed: bool
    shape: Annotated[tuple[Size, ...], Meta(min_length=3, max_length=3)]
    has_lips: bool


class _Header(Struct):
    model_hash: str
    model_name: str
    report: Report
    paddings: dict[str, tuple[Size, ...]]
    takes: Annotated[list[_Take], Meta(max_length=MAX_TAKES)]
    phrases: MatcherHeader | None

    def __post_init__(self) -> None:
        if self.phrases:
            texts = [template.text for template in self.phrases.templates]
            if len(set(texts)) < 2 or (self.takes and texts != [t.text for t in self.takes]):
                raise ValueError("its phrases and takes do not match")


_DTYPES = {"u8": "u1", "f32": "<f4", "f64": "<f8"}
# Anything larger would become infinity on its way through the network.
_LARGEST_VALUE = 1e6


def _dtype(member: str) -> str:
    return _DTYPES[member.rpartition(".")[2]]


def _take(entry: _Take, index: int, array: ArrayReader) -> Take:
    frames = entry.shape[0]
    times_s = array(f"takes/{index}/times.f64", frames)
    if (np.diff(times_s) < 0).any() or times_s[-1] - times_s[0] > 2 * MAX_UTTERANCE_S:
        raise ValueError(f"take {index} has impossible times")
    lips = array(f"takes/{index}/lips.f32", frames, LIP_POINTS, 2) if entry.has_lips else None
    pixels = array(f"takes/{index}/pixels.u8", *entry.shape)
    return Take(times_s, pixels, lips, entry.text, f"take {index + 1}", entry.guessed)
