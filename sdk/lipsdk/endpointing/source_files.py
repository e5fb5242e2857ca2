"""Telling exactly which recording a take came from, however it was cropped."""

import hashlib
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from lipsdk.arrays import StrPath
from lipsdk.errors import VideoError
from lipsdk.takes import Take


@dataclass(frozen=True)
class SourceFile:
    digest: str
    modified_at: datetime

    @classmethod
    def of(cls, path: StrPath) -> "SourceFile":
        try:
            with Path(path).open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            return cls(digest, datetime.fromtimestamp(Path(path).stat().st_mtime, UTC))
        except OSError as error:
            raise VideoError(f"{path}: cannot be opened ({error.strerror})") from error

    def marked(self, take: Take, start_s: float | None = None, end_s: float | None = None) -> Take:
        """The take as this file's, or as that of a span in it."""
        origin = f"{self.digest} {'mouth' if take.lips is None else 'face'} {start_s} {end_s}"
        return replace(take, origin=origin, recorded_at=self.modified_at)
