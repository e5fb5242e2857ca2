"""The padding paper's word model: a ResNet-18 on each frame, then multi-scale convolutions in time.

Kim, Kim and Ro, "Speaker-adaptive Lip Reading with User-dependent Padding", ECCV 2022.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn

from lipsdk.manifest import CropRecipe, Vocabulary

# Tighter than the paper's box, which reaches past the edges of a take.
CROP = CropRecipe(width_px=112, height_px=112, fps=25.0, span=1.2, drop=0.04)

_GREY_MEAN, _GREY_SPREAD = 0.4136, 0.17
_STAGE_WIDTHS = (64, 128, 256, 512)
_LAST_MAP_CELLS = 4 * 4
_KERNELS = (3, 5, 7)
_BRANCH_WIDTH = 256
_DILATIONS = (1, 2, 4, 8)


class WordResNet(nn.Module):
    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.reads_words = vocabulary.task == "words"
        first, last = _STAGE_WIDTHS[0], _STAGE_WIDTHS[-1]
        self.stem = stem(first, nn.PReLU(first))
        self.stages = nn.Sequential(
            *(
                nn.Sequential(_Block(inputs, outputs, opens=True), _Block(outputs, outputs))
                for inputs, outputs in pairwise((first, *_STAGE_WIDTHS))
            )
        )
        self.embed = nn.Sequential(
            nn.BatchNorm2d(last),
            nn.Dropout(0.4),
            nn.Flatten(),
            nn.Linear(last * _LAST_MAP_CELLS, last),
            nn.LayerNorm(last),
        )
        width = _BRANCH_WIDTH * len(_KERNELS)
        self.levels = nn.Sequential(
            *(_Level(width if n else last, width, d) for n, d in enumerate(_DILATIONS))
        )
        self.head = nn.Linear(width, len(vocabulary.tokens))

    def forward(self, clips: Tensor) -> tuple[Tensor, Tensor]:
        maps = self.stem((clips - _GREY_MEAN) / _GREY_SPREAD).transpose(1, 2)
        features = self.embed(self.stages(maps.flatten(0, 1))).unflatten(0, maps.shape[:2])
        hidden = self.levels(features.transpose(1, 2)).transpose(1, 2)
        return self.head(hidden.mean(1) if self.reads_words else hidden), features


def stem(width: int, activation: nn.Module) -> nn.Module:
    """The usual 3D stem: a kernel of five frames, and maps a quarter as wide as the crop."""
    return nn.Sequential(
        nn.Conv3d(1, width, (5, 7, 7), (1, 2, 2), (2, 3, 3), bias=False),
        nn.BatchNorm3d(width),
        activation,
        nn.MaxPool3d((1, 3, 3), (1, 2, 2), (0, 1, 1)),
    )


def projection(inputs: int, outputs: int, stride: int) -> nn.Module:
    """The shortcut of a residual block that changes its map's shape."""
    return nn.Sequential(nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs))


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, *, opens: bool = False) -> None:
        super().__init__()
        stride = outputs // inputs
        self.residual = nn.Sequential(
            nn.BatchNorm2d(inputs),
            nn.Conv2d(inputs, outputs, 3, 1, 1, bias=False),
            nn.BatchNorm2d(outputs),
            nn.PReLU(outputs),
            nn.Conv2d(outputs, outputs, 3, stride, 1, bias=False),
            nn.BatchNorm2d(outputs),
        )
        self.shortcut = projection(inputs, outputs, stride) if opens else nn.Identity()

    def forward(self, maps: Tensor) -> Tensor:
        total: Tensor = self.shortcut(maps) + self.residual(maps)
        return total


class _Level(nn.Module):
    def __init__(self, inputs: int, outputs: int, dilation: int) -> None:
        super().__init__()
        self.scales = nn.ModuleList(
            nn.ModuleList(_branch(width, kernel, dilation) for kernel in _KERNELS)
            for width in (inputs, outputs)
        )
        self.dropout = nn.Dropout(0.2)
        self.shortcut = nn.Conv1d(inputs, outputs, 1)
        self.activation = nn.PReLU(outputs)

    def forward(self, sequence: Tensor) -> Tensor:
        hidden = sequence
        for branches in self.scales:
            hidden = self.dropout(torch.cat([branch(hidden) for branch in branches.children()], 1))
        total: Tensor = self.activation(hidden + self.shortcut(sequence))
        return total


def _branch(inputs: int, kernel: int, dilation: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv1d(inputs, _BRANCH_WIDTH, kernel, padding=kernel // 2 * dilation, dilation=dilation),
        nn.BatchNorm1d(_BRANCH_WIDTH),
        nn.PReLU(_BRANCH_WIDTH),
    )
