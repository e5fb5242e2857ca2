"""What the corpus readers share: their options, their entries, and turning those into clips."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from tqdm import tqdm

from lipsdk.errors import LimitError, LipsdkError, ListError, VideoError
from lipsdk.lists import Clip
from lipsdk.video.files import decode

_log = logging.getLogger(__name__)


class CorpusError(LipsdkError, ValueError):
    """A corpus cannot be fetched, or is not laid out as its owners publish it."""


@dataclass
class Source:
    """A corpus on disk, and the faults found in it so far."""

    folder: Path
    converted: Path
    """Where to write clips that the corpus does not hold as video files."""
    splits: Path | None = None
    fold: int = 1
    faults: list[str] = field(default_factory=list)

    def find(self, pattern: str) -> Iterator[tuple[Path, re.Match[str]]]:
        """Each file, at any depth, whose path ends in `pattern`. Case is ignored."""
        ending = re.compile(f"(?:^|/){pattern}$", re.IGNORECASE)
        for path in self._files():
            if match := ending.search(path.as_posix()):
                yield path, match

    def _files(self) -> Iterator[Path]:
        waiting, visited = [self.folder], set()
        while waiting:
            # Corpora are often put together from links, which may form a loop.
            if (real := (folder := waiting.pop()).resolve()) in visited:
                continue
            visited.add(real)
            try:
                # Archives made on a Mac carry a hidden `._` metadata file beside every file.
                paths = sorted(p for p in folder.iterdir() if not p.name.startswith((".", "__")))
            except OSError as error:
                self.faults.append(f"{folder}: cannot be opened ({error.strerror})")
                continue
            folders = {path for path in paths if path.is_dir()}
            waiting += sorted(folders, reverse=True)
            yield from (path for path in paths if path not in folders)


@dataclass(frozen=True)
class Entry:
    clip: Clip
    convert: Callable[[Path], None] | None = None
    """Writes the clip's video, where the corpus holds it in another form."""


@dataclass(frozen=True)
class Corpus:
    read: Callable[[Source], Iterable[Entry]]
    layout: str
    training_options: str
    """What `lipsdk train` needs to follow the corpus's paper."""


def prepare(corpus: Corpus, source: Source) -> list[Clip]:
    """The corpus's usable clips. The others are named, counted and skipped."""
    entries = list(corpus.read(source)) if source.folder.is_dir() else []
    if not entries and not source.faults:
        raise CorpusError(f"{source.folder}: holds no clips; expected {corpus.layout}")
    with ThreadPoolExecutor() as pool:
        faults = list(tqdm(pool.map(_fault, entries), "Checking", len(entries), disable=None))
    clips = [entry.clip for entry, fault in zip(entries, faults, strict=True) if not fault]
    _report([*source.faults, *filter(None, faults)], len(clips))
    if not clips:
        raise ListError(f"{source.folder}: no clip can be read; expected {corpus.layout}")
    return clips


def _fault(entry: Entry) -> str | None:
    path = Path(entry.clip.path)
    try:
        if entry.convert:
            entry.convert(path)
        next(decode(path))
    except (VideoError, LimitError) as error:
        return str(error)
    return None


def _report(faults: Sequence[str], usable: int) -> None:
    for fault in faults:
        _log.warning("Skipped %s", fault)
    if faults:
        _log.warning("Skipped %d of %d clips.", len(faults), len(faults) + usable)
