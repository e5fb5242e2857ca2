"""A trained model in each of the forms that the speed benchmark times."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import torch
from torch import nn

import lipsdk
from benchmarks.speed.timing import medians_s
from lipsdk.manifest import Manifest
from lipsdk_export.exporter import export_model
from lipsdk_export.training.checkpoints import Checkpoint


@dataclass(frozen=True)
class Subject:
    checkpoint: Path
    folder: Path

    @cached_property
    def manifest(self) -> Manifest:
        return Checkpoint.load(self.checkpoint).run.manifest

    @property
    def reads_words(self) -> bool:
        return self.manifest.vocabulary.task == "words"

    @property
    def clip_frames(self) -> int:
        """As in LRW and in GRID."""
        return 29 if self.reads_words else 75

    @cached_property
    def module(self) -> nn.Module:
        """The baseline: frozen, with its kernels' channels last if that reads faster."""
        plain, last = self._load(), self._load()
        layouts = {4: torch.channels_last, 5: torch.channels_last_3d}
        for weight in last.parameters():
            weight.data = weight.to(memory_format=layouts.get(weight.ndim, torch.preserve_format))
        crop = self.manifest.crop
        clip = torch.rand(1, 1, self.clip_frames, crop.height_px, crop.width_px)
        plain_s, last_s = medians_s(lambda: plain(clip), lambda: last(clip), rounds=5, repeats=3)
        return plain if plain_s < last_s else last

    @cached_property
    def reader(self) -> lipsdk.Reader:
        return lipsdk.load(self.export())

    def export(self, *, int8: bool = True, padded: bool = True) -> Path:
        path = self.folder / f"{self.checkpoint.stem}-{int8}-{padded}.lipmodel"
        if not path.exists():
            bare = {} if padded else {"paddings": 0, "reading_only": True}
            export_model(self._load(), self.manifest, path, int8=int8, **bare)
        return path

    def _load(self) -> nn.Module:
        return Checkpoint.load(self.checkpoint).module().eval().requires_grad_(False)
