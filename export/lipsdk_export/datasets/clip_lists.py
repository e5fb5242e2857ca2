"""Writing the tables that `prepare` and `label-speakers` make."""

import csv
import io
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from lipsdk.arrays import StrPath
from lipsdk.atomic import replacing
from lipsdk.lists import Clip


def write_clip_list(path: Path, clips: Sequence[Clip]) -> None:
    rows = []
    for clip in clips:
        own = {
            "path": relative_path(clip.path, path),
            "speaker": clip.speaker,
            "text": clip.text,
            "split": clip.split,
        }
        rows.append(own | {name: cell for name, cell in clip.columns.items() if name not in own})
    write_table(path, list(dict.fromkeys(name for row in rows for name in row)), rows)


def write_table(path: Path, header: Sequence[str], rows: Sequence[Mapping[str, str]]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, header, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    with replacing(path, private=False) as file:
        file.write(text.getvalue().encode())


def relative_path(video: StrPath, table: Path) -> str:
    """Relative where the video lies under the table's folder, so the two can move together."""
    path, folder = (Path(os.path.realpath(place)) for place in (video, table.parent))
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()
