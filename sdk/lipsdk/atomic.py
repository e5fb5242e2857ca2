"""Writing a file so that a crash leaves the old one or the new one, whole."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from glob import escape
from pathlib import Path
from typing import IO

from lipsdk.errors import StorageError

_RANDOM_CHARACTERS = 8


@contextmanager
def replacing(path: Path, *, private: bool = True) -> Iterator[IO[bytes]]:
    """Yield a file that takes the place of `path` once the block has ended without an error."""
    try:
        # Unlike `Path.resolve`, this raises nothing but OSError at a loop of links.
        target = Path(os.path.realpath(path))
        target.parent.mkdir(parents=True, exist_ok=True, mode=0o700 if private else 0o777)
        descriptor, draft = tempfile.mkstemp(".part", f".{target.name}.", target.parent)
        try:
            with os.fdopen(descriptor, "wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if not private:
                Path(draft).chmod(0o644)
            Path(draft).replace(target)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise StorageError(f"{path}: cannot be written ({error.strerror or error})") from error


def drafts_of(path: Path) -> list[Path]:
    """What killed writers of `path` left behind."""
    # The random part has no dot, and so does not match the drafts of a longer name.
    return list(path.parent.glob(f".{escape(path.name)}.{'[!.]' * _RANDOM_CHARACTERS}.part"))
