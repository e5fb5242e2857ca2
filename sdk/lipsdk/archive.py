"""The container of models and profiles: a zip with a versioned JSON header and no pickles.

These files come from strangers, so members are only ever read into memory by name, and sizes are
checked before anything is unpacked.
"""

import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path, PurePosixPath

import msgspec

from lipsdk.atomic import replacing
from lipsdk.errors import LipsdkError

type Members = Mapping[str, bytes] | Iterable[tuple[str, bytes]]

HEADER_NAME = "manifest.json"
MAX_HEADER_BYTES = 16 << 20
# Weights and crops barely compress, so a larger ratio means a zip bomb.
MAX_EXPANSION = 50


class _Stamp(msgspec.Struct):
    format: str
    version: int


@dataclass(frozen=True)
class ArchiveFormat:
    name: str
    version: int
    max_bytes: int
    error: type[LipsdkError]
    private: bool

    def write(self, path: Path, header: msgspec.Struct, members: Members) -> None:
        """Members that are given as pairs are held in memory only one at a time."""
        stamped = {"format": self.name, "version": self.version, **msgspec.to_builtins(header)}
        encoded = msgspec.json.format(msgspec.json.encode(stamped))
        if len(encoded) > MAX_HEADER_BYTES:
            raise self.error(f"{path}: its header would be over {MAX_HEADER_BYTES >> 20} MB")
        pairs = members.items() if isinstance(members, Mapping) else members
        room = self.max_bytes
        with replacing(path, private=self.private) as file, zipfile.ZipFile(file, "w") as archive:
            for name, content in chain([(HEADER_NAME, encoded)], pairs):
                if (room := room - len(content)) < 0:
                    limit = f"{self.max_bytes >> 20} MB"
                    raise self.error(f"{path}: would be over the limit of {limit}")
                # A bare ZipInfo has a fixed date, so equal contents give equal files.
                archive.writestr(zipfile.ZipInfo(name), content)

    @contextmanager
    def read[Header](
        self, path: Path, header_type: type[Header]
    ) -> Iterator[tuple[Header, zipfile.ZipFile]]:
        """Yield the header and the archive. A `ValueError` in the block marks the file damaged."""
        try:
            with zipfile.ZipFile(path) as archive:
                self._check_members(archive, path.stat().st_size)
                header = archive.read(HEADER_NAME)
                self._check_stamp(path, msgspec.json.decode(header, type=_Stamp))
                yield msgspec.json.decode(header, type=header_type), archive
        except LipsdkError:
            raise
        except OSError as error:
            raise self.error(f"{path}: cannot be opened ({error.strerror or error})") from error
        except (
            zipfile.BadZipFile,
            zlib.error,
            msgspec.DecodeError,
            EOFError,
            KeyError,
            RuntimeError,
            ValueError,
        ) as error:
            raise self.error(f"{path}: damaged, or not a .{self.name} file ({error})") from error

    def _check_members(self, archive: zipfile.ZipFile, packed_bytes: int) -> None:
        members = archive.infolist()
        allowed = min(self.max_bytes, MAX_HEADER_BYTES + MAX_EXPANSION * packed_bytes)
        if (
            sum(member.file_size for member in members) > allowed
            or archive.getinfo(HEADER_NAME).file_size > MAX_HEADER_BYTES
        ):
            raise ValueError("too large when unpacked")
        for member in members:
            name = PurePosixPath(member.filename.replace("\\", "/"))
            if name.is_absolute() or ".." in name.parts:
                raise ValueError(f"{member.filename!r} points outside the file")
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError(f"{member.filename!r} uses an unknown compression")

    def _check_stamp(self, path: Path, stamp: _Stamp) -> None:
        if stamp.format != self.name:
            raise ValueError(f"its format is {stamp.format!r}")
        if stamp.version > self.version:
            raise self.error(
                f"{path}: format version {stamp.version} is newer than this lipsdk reads"
                f" ({self.version}); upgrade lipsdk"
            )
