"""The starter: a small 2D network on each frame's shape and motion, then convolutions over time."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lipsdk.manifest import CropRecipe, Vocabulary

CROP = CropRecipe(width_px=48, height_px=32, fps=25.0, span=0.95, drop=0.04)

_WIDTH = 160
_DILATIONS = (1, 2, 1, 4)
_RESTING_FACE_FRAMES = 12.0
_ORIENTATIONS = 8
_CELL_PX = 4, 6
_CELLS = _ORIENTATIONS, CROP.height_px // _CELL_PX[0], CROP.width_px // _CELL_PX[1]

FEATURE_WIDTHS = math.prod(_CELLS) // 2, _WIDTH, _WIDTH


class Starter(nn.Module):
    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.reads_words = vocabulary.task == "words"
        self.front = nn.Sequential(
            _spatial(3, 32, kernel=5, stride=2),
            _spatial(32, 48, stride=2),
            _spatial(48, 48),
            _spatial(48, 64, stride=2),
            _spatial(64, 64),
        )
        cells = CROP.width_px * CROP.height_px // 64
        self.embed = nn.Sequential(
            nn.Flatten(), nn.Dropout(0.15), nn.Linear(64 * cells, _WIDTH), nn.BatchNorm1d(_WIDTH)
        )
        self.blocks = nn.ModuleList(_temporal(dilation) for dilation in _DILATIONS)
        self.head = nn.Linear(_WIDTH, len(vocabulary.tokens))

    def forward(self, clips: Tensor) -> tuple[Tensor, Tensor]:
        with torch.autocast(clips.device.type, enabled=False):
            views = _shape_and_motion(clips[:, 0])
        images = views.flatten(0, 1).permute(0, 3, 1, 2)
        maps = self.front[:-1](images)
        hidden = [self.embed(self.front[-1](maps)).unflatten(0, views.shape[:2]).transpose(1, 2)]
        for block in self.blocks:
            hidden.append(hidden[-1] + block(hidden[-1]))
        logits = self.head(hidden[-1].transpose(1, 2))
        features = self._features(views[..., 0], maps, hidden)
        return logits.mean(1) if self.reads_words else logits, features

    def _features(self, frames: Tensor, maps: Tensor, hidden: list[Tensor]) -> Tensor:
        """The fourth convolution, which has not yet narrowed to the training words."""
        features: Tensor = maps.flatten(1).unflatten(0, frames.shape[:2])
        return features


class Starter2(Starter):
    """The same weights. Its features are the picture's edges and the first two temporal blocks."""

    def _features(self, frames: Tensor, maps: Tensor, hidden: list[Tensor]) -> Tensor:
        blocks = torch.cat(hidden[1:3], 1).transpose(1, 2)
        # The histograms have no weights, so training has no use for them.
        return blocks if self.training else torch.cat([_oriented_gradients(frames), blocks], 2)


def _oriented_gradients(frames: Tensor) -> Tensor:
    """Histograms of oriented gradients, added to their mirror image so that mirroring is moot."""
    angles = torch.arange(_ORIENTATIONS, device=frames.device) * (2 * math.pi / _ORIENTATIONS)
    slope = torch.tensor([[0.0, 0, 0], [-2, 0, 2], [0, 0, 0]], device=frames.device)
    kernels = angles.cos()[:, None, None] * slope + angles.sin()[:, None, None] * slope.T
    edges = functional.conv2d(frames.flatten(0, 1)[:, None], kernels[:, None]).relu()
    cells = (functional.avg_pool2d(edges, _CELL_PX, _CELL_PX, 1) + 1e-4).sqrt().flatten(1)
    places = np.arange(math.prod(_CELLS)).reshape(_CELLS)
    mirrored = places[(_ORIENTATIONS // 2 - np.arange(_ORIENTATIONS)) % _ORIENTATIONS, :, ::-1]
    left, right = (one[..., : _CELLS[2] // 2].flatten().tolist() for one in (places, mirrored))
    histograms: Tensor = (cells[:, left] + cells[:, right]).unflatten(0, frames.shape[:2])
    return histograms


def _shape_and_motion(frames: Tensor) -> Tensor:
    """Each frame, its difference from the resting face, and its change from the frame before."""
    centred = frames - frames.mean((2, 3), keepdim=True)
    shape = centred / ((centred * centred).mean((2, 3), keepdim=True) + 1e-5).sqrt()
    times = torch.arange(frames.shape[1], device=frames.device).float() / _RESTING_FACE_FRAMES
    gaps = times[:, None] - times
    resting = ((-0.5 * gaps * gaps).softmax(1) @ shape.flatten(2)).reshape(shape.shape)
    previous = torch.cat([shape[:, :1], shape], 1)[:, :-1]
    return torch.stack([0.5 * shape, 2 * (shape - resting), 3 * (shape - previous)], -1)


def _spatial(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _temporal(dilation: int) -> nn.Module:
    convolution = nn.Conv1d(_WIDTH, _WIDTH, 3, padding=dilation, dilation=dilation, bias=False)
    return nn.Sequential(nn.Dropout(0.15), convolution, nn.BatchNorm1d(_WIDTH), nn.ReLU())
