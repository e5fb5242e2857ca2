"""A folder of videos as clips: a subfolder for each phrase, or files named for their phrase."""

import logging
import re
from collections.abc import Collection, Sequence
from pathlib import Path

from lipsdk.arrays import StrPath
from lipsdk.errors import ListError
from lipsdk.lists import Clip
from lipsdk.text import phrase_key, tidy

_VIDEO_SUFFIX = re.compile(
    r"\.(3gp|asf|avi|dv|flv|gif|m2ts|m4v|mkv|mov|mp4|mpe?g|mts|mxf|ogv|ts|webm|wmv|y4m)", re.I
)
_TAKE_MARK = re.compile(r"(\s*\(\d+\)|[\s_-]+take[\s_-]?\d+|\s+-\s+copy)+$", re.I)
_JOINED_NUMBER = re.compile(r"\s*[_-]\s*\d+$")
_LOOSE_NUMBER = re.compile(r"(?<=[^\d\s.,/])\s*\d+$|\s+\d+$")
_CAMERA_NAME = re.compile(r"(img|vid|mvi|dscf?|mov|pxl|gopr|g[hx]|win|video|clip)[\W_]*\d", re.I)
_DATE = re.compile(r"\d{8}|\d{4}-\d\d-\d\d")
_REMEDY = "put each phrase's videos in a subfolder named for it"

_log = logging.getLogger(__name__)


def read_clip_folder(folder: StrPath, known: Collection[str] = ()) -> list[Clip]:
    """`known` are the profile's phrases, which settle whether "Room 2" is a take of "Room"."""
    folder = Path(folder)
    videos, subfolders = _listing(folder)
    clips = []
    for subfolder in subfolders:
        inside, deeper = _listing(subfolder)
        if nested := [path for path in deeper if _listing(path)[0]]:
            raise ListError(f"{nested[0]}: too deep; give the folder whose subfolders are phrases")
        if not inside:
            _log.warning("%s: holds no video, so it gives no phrase.", subfolder)
        clips += [Clip(video, _as_text(subfolder.name)) for video in inside]
    if clips and videos:
        raise ListError(f"{videos[0]}: lies beside the phrases' subfolders; move it into one")
    if not clips and not videos:
        raise ListError(f"{folder}: holds no video; {_REMEDY}")
    return clips or list(map(Clip, videos, _phrases(videos, known)))


def is_video_name(path: Path) -> bool:
    return bool(_VIDEO_SUFFIX.fullmatch(path.suffix))


def _listing(folder: Path) -> tuple[list[Path], list[Path]]:
    """Videos and subfolders in natural order, without what systems and editors leave there."""
    try:
        entries = [path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX"))]
        entries.sort(key=lambda path: re.sub(r"\d+", lambda run: run[0].zfill(12), path.stem))
        subfolders = [path for path in entries if path.is_dir()]
    except OSError as error:
        raise ListError(f"{folder}: cannot be opened ({error.strerror})") from error
    files = [path for path in entries if path not in subfolders]
    videos = [path for path in files if is_video_name(path)]
    if others := [path.name for path in files if path not in videos]:
        _log.info("%s: left out as not video: %s", folder, ", ".join(others))
    return videos, subfolders


def _phrases(videos: Sequence[Path], known: Collection[str]) -> list[str]:
    """Names without their take numbers. A folder is taken to number its takes in one way."""
    names = [video.stem for video in videos]
    for video, name in zip(videos, names, strict=True):
        if _CAMERA_NAME.match(name) or _DATE.search(name) or name.isdecimal():
            raise ListError(f"{video}: its name is not a phrase; {_REMEDY}")
    keys = {phrase_key(phrase) for phrase in known}
    for mark in _TAKE_MARK, _JOINED_NUMBER, _LOOSE_NUMBER:
        bare = [mark.sub("", name) for name in names]
        if bare == names:
            continue
        if mark is not _TAKE_MARK and any(_key(name) in keys for name in set(names) - set(bare)):
            break
        found = set(map(_key, bare))
        if len(found | keys) < 2:
            # One phrase alone makes no profile, so these numbers must tell phrases apart.
            break
        numbered = {short for short, name in zip(bare, names, strict=True) if short != name}
        if mark is _LOOSE_NUMBER and not _numbers_takes(numbered, bare, keys):
            video = next(video for video in videos if mark.search(video.stem))
            raise ListError(f"{video}: its number may be the take's or the phrase's; {_REMEDY}")
        return list(map(_as_text, bare))
    return list(map(_as_text, names))


def _numbers_takes(numbered: set[str], bare: Sequence[str], known_keys: set[str]) -> bool:
    """Beside a plain "Water", "Room 1" and "Room 2" may well be two phrases."""
    if all(_key(name) in known_keys for name in numbered):
        return True
    return numbered == set(bare) and all(bare.count(name) > 1 for name in numbered)


def _key(name: str) -> str:
    return phrase_key(_as_text(name))


def _as_text(name: str) -> str:
    return tidy(name.replace("_", " "))
