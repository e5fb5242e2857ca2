"""Writing the tables that `prepare` and `label-speakers` make."""

import csv
import io
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from lipsdk.arrays import StrPath
from lipsdk.atomic import replacing
from lipsdk.lists import Clip

_FORMULA = re.compile(r"(?!-[\d.]+\Z)'*[=+\-@]")


def write_clip_list(path: Path, clips: Sequence[Clip]) -> None:
    rows = []
    for clip in clips:
        own = {
            "path": relative_path(clip.path, path),
            "speaker": clip.speaker,
            "text": clip.text,
            "split": clip.split,
        }
        span = {"start": clip.start_s, "end": clip.end_s}
        own |= {name: repr(time_s) for name, time_s in span.items() if time_s is not None}
        rows.append(own | {name: cell for name, cell in clip.columns.items() if name not in own})
    write_table(path, list(dict.fromkeys(name for row in rows for name in row)), rows)


def write_table(path: Path, header: Sequence[str], rows: Sequence[Mapping[str, str]]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, header, lineterminator="\n")
    for row in (dict(zip(header, header, strict=True)), *rows):
        writer.writerow({name: _as_text(cell) for name, cell in row.items()})
    with replacing(path, private=False) as file:
        file.write(text.getvalue().encode())


def _as_text(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running a cell. lipsdk's reader drops it again."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def relative_path(video: StrPath, table: Path) -> str:
    """Relative where the video lies under the table's folder, so the two can move together."""
    path, folder = (Path(os.path.realpath(place)) for place in (video, table.parent))
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()
