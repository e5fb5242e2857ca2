"""Ways to fit a trained network to one speaker. What an adapter learns is what must be stored."""

import copy
from collections.abc import Sequence
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from lipsdk.manifest import CropRecipe
from lipsdk_export.exporter import PaddedModule
from lipsdk_export.training.dataset import Batch
from lipsdk_export.training.objectives import Reading, after_front_end, front_end_width


class Adapter(nn.Module):
    """Learns as the paper does: with dropout, and with BatchNorm's statistics frozen."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, frames: Tensor) -> Any:
        return self.network(frames)

    def train(self, mode: bool = True) -> Self:
        for layer in self.modules():
            layer.training = mode and not isinstance(layer, _BatchNorm)
        return self

    def stored_bytes(self) -> int:
        return sum(weight.nbytes for weight in self.parameters() if weight.requires_grad)


def with_paddings(network: nn.Module, crop: CropRecipe, layers: int | None) -> Adapter:
    return Adapter(PaddedModule(network, crop, layers))


def fine_tuned(network: nn.Module) -> Adapter:
    return Adapter(copy.deepcopy(network).requires_grad_())


class CodedNetwork(nn.Module):
    """A frozen network with three layers after its front end, each fed a part of a speaker's code.

    Abdel-Hamid and Jiang's adaptation network, here as a residual that starts at zero.
    """

    def __init__(
        self, network: nn.Module, crop: CropRecipe, code_widths: Sequence[int], speakers: int
    ) -> None:
        super().__init__()
        self.frozen = copy.deepcopy(network).requires_grad_(False)
        self.code_widths = list(code_widths)
        width = front_end_width(self.frozen, crop)
        layers = [nn.Linear(width + code_width, width) for code_width in code_widths]
        for weight in layers[-1].parameters():
            nn.init.zeros_(weight)
        self.layers = nn.ModuleList(layers)
        self.codes = nn.Parameter(torch.randn(speakers, sum(code_widths)))
        self.speakers: Tensor | None = None
        """Each clip's speaker, where there are several codes."""

    def forward(self, frames: Tensor) -> Any:
        clips, _, length, *_ = frames.shape
        codes = self.codes.expand(clips, -1) if self.speakers is None else self.codes[self.speakers]
        parts = codes.repeat_interleave(length, 0).split(self.code_widths, 1)

        def transform(features: Tensor) -> Tensor:
            hidden = features
            for number, (layer, part) in enumerate(zip(self.layers, parts, strict=True)):
                hidden = layer(torch.cat([hidden.relu() if number else hidden, part], 1))
            return features + hidden

        with after_front_end(self.frozen, transform):
            return self.frozen(frames)

    def for_new_speaker(self) -> Adapter:
        """A copy in which only one code learns, from the mean of the known speakers'."""
        adapted = copy.deepcopy(self).requires_grad_(False)
        adapted.codes = nn.Parameter(self.codes.detach().mean(0, keepdim=True))
        adapted.speakers = None
        return Adapter(adapted)


class CodeLearning(Reading):
    """Reading with each clip's own speaker's code."""

    def __init__(self, coded: CodedNetwork) -> None:
        super().__init__(Adapter(coded))
        self.coded = coded

    def forward(self, batch: Batch) -> Tensor:
        self.coded.speakers = batch["speakers"]
        return super().forward(batch)

    def train(self, mode: bool = True) -> Self:
        self.network.train(mode)
        return self
