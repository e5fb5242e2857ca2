"""Fetching GRID from Zenodo. A download that is cut off goes on from where it stopped."""

import hashlib
import logging
import re
import shutil
import zipfile
from http import HTTPStatus
from http.client import HTTPException
from importlib.metadata import version
from pathlib import Path
from urllib.request import Request, urlopen

import msgspec
from tqdm import tqdm

from lipsdk_export.datasets.corpus import CorpusError

GRID_RECORD = "https://zenodo.org/api/records/3625687"

_WANTED = re.compile(r"(s\d+|alignments)\.zip")
_TIMEOUT_S = 60
_MAX_RECORD_BYTES = 4 << 20

_log = logging.getLogger(__name__)


class _Archive(msgspec.Struct):
    key: str
    size: int
    checksum: str
    links: dict[str, str]


class _Record(msgspec.Struct):
    files: list[_Archive]


def download_grid(folder: Path, record_url: str = GRID_RECORD) -> None:
    """Unpack the video and the alignments into `folder`, keeping one archive on disk at a time."""
    url = record_url
    try:
        with urlopen(_request(url), timeout=_TIMEOUT_S) as response:
            record = msgspec.json.decode(response.read(_MAX_RECORD_BYTES), type=_Record)
        archives = [archive for archive in record.files if _WANTED.fullmatch(archive.key)]
        _log.info("GRID is %.1f GB, under CC BY 4.0.", sum(a.size for a in archives) / 1e9)
        folder.mkdir(parents=True, exist_ok=True)
        for archive in archives:
            url = archive.links["self"]
            if not (done := folder / f".{archive.key}.done").exists():
                part = folder / f".{archive.key}.part"
                _fetch(url, part, archive)
                _unpack(part, archive)
                done.touch()
                part.unlink()
    except (msgspec.DecodeError, KeyError, zipfile.BadZipFile) as error:
        raise CorpusError(f"{url}: not what Zenodo's record of GRID holds ({error})") from error
    except (OSError, HTTPException) as error:
        raise CorpusError(f"{url}: download failed ({error}); run again to go on") from error


def _request(url: str, start: int = 0) -> Request:
    if not url.startswith(("https://", "http://")):
        raise CorpusError(f"{url}: not an http or https address")
    # Zenodo turns away urllib's own User-Agent.
    headers = {"User-Agent": f"lipsdk/{version('lipsdk')}"}
    return Request(url, headers=headers | ({"Range": f"bytes={start}-"} if start else {}))


def _fetch(url: str, part: Path, archive: _Archive) -> None:
    start = part.stat().st_size if part.exists() else 0
    if start >= archive.size:
        return
    with urlopen(_request(url, start), timeout=_TIMEOUT_S) as response:
        # A server may ignore the range and send everything.
        start = start if response.status == HTTPStatus.PARTIAL_CONTENT else 0
        with (
            part.open("ab" if start else "wb") as file,
            tqdm.wrapattr(
                file, "write", archive.size, initial=start, desc=archive.key, disable=None
            ) as counted,
        ):
            shutil.copyfileobj(response, counted)
    if part.stat().st_size < archive.size:
        raise ConnectionError("the connection was closed early")


def _unpack(part: Path, archive: _Archive) -> None:
    with part.open("rb") as file:
        digest = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False))
    if f"md5:{digest.hexdigest()}" != archive.checksum:
        part.unlink()
        raise CorpusError(f"{archive.key}: arrived damaged; run again to fetch it anew")
    with zipfile.ZipFile(part) as contents:
        contents.extractall(part.parent)
