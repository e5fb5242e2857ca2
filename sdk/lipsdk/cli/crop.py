"""`lipsdk crop`: videos to the arrays that reading feeds a model."""

import logging
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
import numpy as np

import lipsdk
from lipsdk.arrays import Floats
from lipsdk.atomic import replacing
from lipsdk.cli import options
from lipsdk.crops.rendering import render
from lipsdk.endpointing.recordings import spoken_takes
from lipsdk.endpointing.vad import trimmed

_log = logging.getLogger(__name__)


@click.command()
@click.argument("videos", type=options.PATH, nargs=-1, required=True, metavar="VIDEO...")
@click.option("--out", type=options.PATH, required=True, metavar="FOLDER")
@options.model
@options.profile()
@options.mouth_crops
def command(
    videos: Sequence[Path], out: Path, model: Path | None, profile: str | None, mouth_crops: bool
) -> None:
    """Write what reading feeds the model: STEM.npy, float32 [frames, height, width].

    A video's later utterances are STEM.2.npy, STEM.3.npy and so on.
    """
    reader = lipsdk.load(model).with_profile(profile)
    faults, sources = options.Faults(), dict[str, Path]()
    for video in videos:
        try:
            number = 0
            for number, crops in enumerate(_crops(reader, video, mouth_crops), 1):
                target = out / (f"{video.stem}.{number}.npy" if number > 1 else f"{video.stem}.npy")
                # Some file systems ignore case.
                if (source := sources.setdefault(target.name.casefold(), video)) != video:
                    raise lipsdk.StorageError(f"{video}: {target} is taken by {source}; rename one")
                with replacing(target) as file:
                    np.save(file, crops)
                print(target)
            if not number:
                _log.warning("%s: no speech, so nothing is written", video)
        except lipsdk.LipsdkError as fault:
            faults(fault)
    sys.exit(faults.exit_status)


def _crops(reader: lipsdk.Reader, video: Path, mouth_crops: bool) -> Iterator[Floats]:
    has_own_phrases = bool(reader.profile and reader.profile.phrases)
    for take in spoken_takes(video, None, mouth_crops=mouth_crops, judge=reader.session().judge):
        yield render(trimmed(take) if has_own_phrases else take, reader.manifest.crop)
