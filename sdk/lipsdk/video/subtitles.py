"""A video and its SubRip or WebVTT subtitles as clips, one for each cue."""

import html
import re
from itertools import pairwise
from pathlib import Path

from lipsdk.arrays import StrPath
from lipsdk.errors import ListError
from lipsdk.lists import Clip, read_text
from lipsdk.text import tidy

_TIME = r"(?:(\d{1,4}):)?([0-5]?\d):([0-5]?\d)(?:[.,](\d{1,6}))?"
_TIMING = re.compile(rf"{_TIME}\s*-->\s*{_TIME}(?:\s.*)?")
_MARKUP = re.compile(r"</?(?:[biucv]|font|lang|ruby|rt)(?:[ .][^>]*)?>|<[\d:.]+>|\{\\[^}]*\}", re.I)
_NOT_A_CUE = re.compile(r"(WEBVTT|NOTE|STYLE|REGION)\b")
# Editors let neighbouring cues touch or overlap by a frame or two.
_MAX_OVERLAP_S = 0.25


def read_subtitles(video: StrPath, subtitles: StrPath) -> list[Clip]:
    """A cue that cannot be understood is refused, since players would skip it in silence."""
    path = Path(subtitles)
    cues = [cue for block in _blocks(read_text(path)) if (cue := _cue(block, path))]
    if not cues:
        raise ListError(f"{path}: holds no subtitles; give an .srt or .vtt file")
    cues.sort()
    for (_, end_s, _, first), (start_s, _, _, second) in pairwise(cues):
        if end_s - start_s > _MAX_OVERLAP_S:
            raise ListError(
                f"{path}, lines {first} and {second}: two cues overlap; give each its own time"
            )
    return [Clip(video, text, start_s=start_s, end_s=end_s) for start_s, end_s, text, _ in cues]


def _blocks(text: str) -> list[list[tuple[int, str]]]:
    """Numbered lines, parted at blank ones and before a cue that lacks its blank line."""
    blocks: list[list[tuple[int, str]]] = [[]]
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line:
            blocks.append([])
            continue
        if _TIMING.fullmatch(line) and any(_TIMING.fullmatch(above) for _, above in blocks[-1]):
            blocks.append([blocks[-1].pop()] if blocks[-1][-1][1].isdecimal() else [])
        blocks[-1].append((number, line))
    return [block for block in blocks if block]


def _cue(block: list[tuple[int, str]], path: Path) -> tuple[float, float, str, int] | None:
    for index, (number, line) in enumerate(block):
        if timing := _TIMING.fullmatch(line):
            start_s, end_s = _seconds(*timing.groups()[:4]), _seconds(*timing.groups()[4:])
            if end_s <= start_s:
                raise ListError(f"{path}, line {number}: the cue must end after it starts")
            for below, text in block[index + 1 :]:
                if re.match(rf"{_TIME}\s*[-=>\u2013\u2014]", text):
                    raise _untimed(path, below)
            marked_up = " ".join(line for _, line in block[index + 1 :])
            text = tidy(html.unescape(_MARKUP.sub("", marked_up)))
            return (start_s, end_s, text, number) if text else None
    if _NOT_A_CUE.match(block[0][1]):
        return None
    raise _untimed(path, block[0][0])


def _untimed(path: Path, line: int) -> ListError:
    return ListError(f"{path}, line {line}: a cue needs times like 00:01:02,500 --> 00:01:04,000")


def _seconds(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    return 3600 * int(hours or 0) + 60 * int(minutes) + float(f"{seconds}.{fraction or 0}")
