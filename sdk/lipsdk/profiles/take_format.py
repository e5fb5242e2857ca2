"""A take as bytes: the same in a profile, an unfinished enrollment and the training crop cache.

It is one MessagePack map. The pixels are decoded as a view, so a mapped file is read only where
it is used.
"""

import mmap
import os
from datetime import datetime
from pathlib import Path, PurePath
from typing import Annotated

import msgspec
import numpy as np

from lipsdk.atomic import replacing
from lipsdk.errors import StorageError
from lipsdk.takes import LIP_POINTS, Take

SUFFIX = ".liptake"

_Side = Annotated[int, msgspec.Meta(ge=1, le=1 << 16)]


class _Record(msgspec.Struct):
    text: str
    source: str
    origin: str
    recorded_at: Annotated[datetime, msgspec.Meta(tz=True)] | None
    guessed: bool
    correction: bool
    doubtful: bool
    confirmed: bool
    shape: tuple[_Side, _Side, _Side]
    times_s: memoryview
    lips: memoryview | None
    pixels: memoryview


_LABELS = "text", "origin", "recorded_at", "guessed", "correction", "doubtful", "confirmed"


def encode_take(take: Take) -> bytes:
    take.check()
    record = _Record(
        **{name: getattr(take, name) for name in _LABELS},
        # Folders often carry a user's or a patient's name.
        source=os.fsencode(PurePath(take.source).name).decode(errors="replace"),
        shape=take.pixels.shape,  # type: ignore[arg-type, unused-ignore]
        times_s=np.ascontiguousarray(take.times_s, "<f8").data,
        lips=None if take.lips is None else np.ascontiguousarray(take.lips, "<f4").data,
        pixels=np.ascontiguousarray(take.pixels).data,
    )
    return msgspec.msgpack.encode(record)


def decode_take(content: bytes | memoryview) -> Take:
    """Raises `ValueError` for anything but a sound take."""
    try:
        record = msgspec.msgpack.decode(content, type=_Record)
        lips = None if record.lips is None else np.frombuffer(record.lips, "<f4").copy()
        take = Take(
            np.frombuffer(record.times_s, "<f8").copy(),
            np.frombuffer(record.pixels, np.uint8).reshape(record.shape),
            None if lips is None else lips.reshape(-1, LIP_POINTS, 2),
            source=record.source,
            **{name: getattr(record, name) for name in _LABELS},
        )
        take.check()
    except (msgspec.DecodeError, ValueError, OverflowError) as error:
        raise ValueError(f"a take cannot be decoded: {error}") from error
    return take


def write_take(take: Take, path: Path) -> None:
    content = encode_take(take)
    with replacing(path) as file:
        file.write(content)


def read_take(path: Path, *, mapped: bool = False) -> Take:
    """A mapped take keeps its file open for as long as its pixels are in use."""
    try:
        with path.open("rb") as file:
            if mapped:
                return decode_take(memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)))
            return decode_take(file.read())
    except OSError as error:
        raise StorageError(f"{path}: cannot be opened ({error.strerror or error})") from error
    except ValueError as error:
        raise StorageError(f"{path}: damaged ({error})") from error
