"""The server's side: how many clips a second are listed, cropped and trained on."""

import os
import shutil
from collections.abc import Sequence
from itertools import islice, product
from pathlib import Path
from string import ascii_lowercase
from unittest.mock import patch

from benchmarks.corpora import clips_of, data_folder, print_header, print_row
from benchmarks.speed.subjects import Subject
from benchmarks.speed.timing import LIPSDK, once_s, running
from benchmarks.speed.torch_reader import TorchReader
from lipsdk import Clip
from lipsdk.video.files import decode
from lipsdk_export.training.crop_cache import CropCache
from lipsdk_export.training.trainer import TrainingOptions, train

LISTED = 3000
CROPPED = 400
# A batch's clips, and the steps that are timed.
TRAINING = {"starter": (16, 100), "sentence-gru": (8, 12), "word-resnet": (4, 4)}
FIRST_STEPS = 2


def run(starter: Subject) -> None:
    folder, clips = starter.folder, clips_of("grid")[:CROPPED]
    print_header("On the server", "Clips a second")
    preparing = running(*LIPSDK, "prepare", "grid", linked_grid(folder), "--out", folder / "g.csv")
    print_rate("`prepare grid`", LISTED, once_s(preparing))
    baseline, few = TorchReader(starter.module, starter.manifest), clips[::10]
    cropping_s = once_s(lambda: [baseline.crops(f for f, _ in decode(Path(c.path))) for c in few])
    print_rate("Cropping, by the baseline in one process", len(few), cropping_s)
    with patch.dict(os.environ, LIPSDK_CACHE=str(folder / "cache")):
        print_rate("Filling the crop cache", CROPPED, once_s(lambda: CropCache().fill(clips)))
        for name, (size, steps) in TRAINING.items():
            options = {"batch_size": size, "precision": "bf16", "held_out": ()}
            # The first run warms up, and the second is what the third spends on starting.
            _, start_s, whole_s = (
                training_s(clips, folder, TrainingOptions(name, FIRST_STEPS + more, **options))
                for more in (0, 0, steps)
            )
            label = f"`train --arch {name} --batch-size {size} --precision bf16`"
            print_rate(label, size * steps, whole_s - start_s)


def training_s(clips: Sequence[Clip], folder: Path, options: TrainingOptions) -> float:
    (path := folder / "timed.safetensors").unlink(missing_ok=True)
    return once_s(lambda: train(clips, path, options))


def linked_grid(folder: Path) -> Path:
    """A talker in GRID's published layout: one original under many sentences' names."""
    (talker := folder / "grid" / "s3").mkdir(parents=True)
    original = shutil.copy(data_folder() / "originals" / "grid" / "s2" / "bbaf1n.mpg", folder)
    for code in islice(product("blps", "bgrw", "abiw", ascii_lowercase, "12", "n"), LISTED):
        (talker / f"{''.join(code)}.mpg").hardlink_to(original)
    return talker.parent


def print_rate(name: str, clips: int, seconds: float) -> None:
    print_row(name, f"{clips / seconds:.1f}")
