"""The real video that benchmarks run on, found through `LIPSDK_DATA`."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import lipsdk
from lipsdk import Clip, Take
from lipsdk.endpointing.clips import takes_of


def data_folder() -> Path:
    if "LIPSDK_DATA" not in os.environ:
        raise SystemExit("Set LIPSDK_DATA to the folder that holds the corpora.")
    return Path(os.environ["LIPSDK_DATA"])


def clips_of(corpus: str) -> list[Clip]:
    return lipsdk.read_clip_list(data_folder() / corpus / "clips.csv")


def cropped(clips: Sequence[Clip], *, mouth_crops: bool = False) -> dict[Clip, Take]:
    """Crop as reading and enrollment do."""
    return dict(zip(clips, takes_of(clips, None, mouth_crops, None), strict=True))


def by_speaker(clips: Sequence[Clip]) -> dict[str, list[Clip]]:
    speakers = defaultdict(list)
    for clip in clips:
        speakers[clip.speaker].append(clip)
    return speakers


def take_number(clip: Clip) -> int:
    return int(clip.columns["take"])


def print_row(*cells: object) -> None:
    """A row of a Markdown table. Floats are fractions, and are shown as percentages."""
    shown = (f"{cell:.1%}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(shown), "|", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print_row(*["---"] * len(names))
