"""The two-stream model: fully connected encoders of frames and of their changes, then BLSTMs.

Petridis, Wang, Ma, Li and Pantic, "End-to-End Visual Speech Recognition for Small-Scale Datasets".
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice, pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from lipsdk.manifest import CropRecipe, Vocabulary
from lipsdk_export.models import rbm
from lipsdk_export.models.recipes import Recipe, Stage

CROP = CropRecipe(width_px=40, height_px=30, fps=25.0, span=0.95, drop=0.04)

_ENCODER_WIDTHS = (2000, 1000, 500, 50)
_LSTM_WIDTH = 250
_DELTA_REACH = 9
# Brings an offset to the scale at which enrollment moves a convolution's padding.
_OFFSET_GAIN = 0.1
_MAX_RBM_CLIPS = 4000


class Stream(nn.Module):
    """One stream, which is also a model by itself."""

    def __init__(self, vocabulary: Vocabulary, crop: CropRecipe, *, differences: bool) -> None:
        super().__init__()
        self.differences = differences
        widths = pairwise((crop.width_px * crop.height_px, *_ENCODER_WIDTHS))
        self.encoder = nn.ModuleList(_OffsetLinear(*pair) for pair in widths)
        self.blstm = _Blstm(3 * _ENCODER_WIDTHS[-1])
        self.head = _FrameLabels(vocabulary)

    def forward(self, clips: Tensor) -> tuple[Tensor, Tensor]:
        states, features = self.encode(clips)
        return self.head(states), features

    def encode(self, clips: Tensor) -> tuple[Tensor, Tensor]:
        """The BLSTM's states, and its input: the bottleneck with its two derivatives."""
        *rectified, bottleneck = self.encoder
        hidden = self.images(clips)
        for layer in rectified:
            hidden = layer(hidden).relu()
        codes = bottleneck(hidden)
        slopes = deltas(codes)
        features = torch.cat([codes, slopes, deltas(slopes)], 2)
        return self.blstm(features), features

    def images(self, clips: Tensor) -> Tensor:
        """`[clip, frame, pixel]`, free of the talker's mean image, and each z-normalised."""
        frames = clips[:, 0].flatten(2)
        if self.differences:
            images = frames - torch.cat([frames[:, :1], frames], 1)[:, :-1]
        else:
            images = frames - frames.mean(1, keepdim=True)
        centred = images - images.mean(2, keepdim=True)
        return centred / ((centred * centred).mean(2, keepdim=True) + 1e-8).sqrt()

    def pretrain(self, clips: Iterable[Tensor]) -> None:
        images = [self.images(clip)[0] for clip in islice(clips, _MAX_RBM_CLIPS)]
        layers = [layer for layer in self.encoder if isinstance(layer, nn.Linear)]
        rbm.pretrain(layers, torch.cat(images))


class TwoStream(nn.Module):
    def __init__(self, vocabulary: Vocabulary, crop: CropRecipe) -> None:
        super().__init__()
        self.raw = Stream(vocabulary, crop, differences=False)
        self.difference = Stream(vocabulary, crop, differences=True)
        self.fusion = _Blstm(2 * _LSTM_WIDTH)
        self.head = _FrameLabels(vocabulary)

    def forward(self, clips: Tensor) -> tuple[Tensor, Tensor]:
        states, features = zip(self.raw.encode(clips), self.difference.encode(clips), strict=True)
        return self.head(self.fusion(torch.cat(states, 2))), torch.cat(features, 2)


def deltas(sequence: Tensor) -> Tensor:
    """The slope of a line fitted around each frame of `[clip, frame, width]`; the ends are held."""
    before, after = ([end] * _DELTA_REACH for end in (sequence[:, :1], sequence[:, -1:]))
    held = torch.cat([*before, sequence, *after], 1).transpose(1, 2)
    lags = torch.arange(-_DELTA_REACH, _DELTA_REACH + 1.0, device=sequence.device)
    kernel = (lags / (lags * lags).sum()).repeat(_ENCODER_WIDTHS[-1], 1, 1)
    return functional.conv1d(held, kernel, groups=_ENCODER_WIDTHS[-1]).transpose(1, 2)


def majority_vote(frame_logits: Tensor) -> Tensor:
    """The log of the frames' mean probabilities, with the most voted word lifted to the top."""
    shares = frame_logits.softmax(2).mean(1)
    # The shares are under one, so they only break ties.
    votes = _is_largest(frame_logits).sum(1) + shares
    lifted = _is_largest(votes) * (1.001 * shares.amax(1, keepdim=True) - shares)
    return (shares + lifted + 1e-12).log()


def _is_largest(scores: Tensor) -> Tensor:
    return (scores == scores.amax(-1, keepdim=True)).float()


class _OffsetLinear(nn.Linear):
    """A layer with a speaker's offset, which is zero until someone enrolls.

    The offset is the border of a blank, one-cell image, so it is a padding like any other.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs)
        self.blank = nn.Buffer(torch.zeros(1, outputs, 1, 1), persistent=False)
        self.gain = nn.Buffer(torch.full((outputs, 1, 1, 2), _OFFSET_GAIN), persistent=False)

    def forward(self, inputs: Tensor) -> Tensor:
        bordered = functional.pad(self.blank, (1, 0))
        offset = functional.conv2d(bordered, self.gain, groups=self.out_features)
        return super().forward(inputs) + offset.flatten()


class _Blstm(nn.Module):
    """The two directions are summed."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, _LSTM_WIDTH, batch_first=True, bidirectional=True)
        for weight in self.lstm.parameters():
            if weight.ndim == 1:
                nn.init.zeros_(weight)
                continue
            for gate in weight.detach().chunk(4):
                nn.init.xavier_uniform_(gate)

    def forward(self, sequence: Tensor) -> Tensor:
        states: Tensor = self.lstm(sequence)[0]
        return states[..., :_LSTM_WIDTH] + states[..., _LSTM_WIDTH:]


class _FrameLabels(nn.Linear):
    """Every frame learns its clip's word, and in reading the frames vote."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__(_LSTM_WIDTH, len(vocabulary.tokens))
        self.reads_words = vocabulary.task == "words"

    def forward(self, states: Tensor) -> Tensor:
        logits = super().forward(states)
        return majority_vote(logits.float()) if self.reads_words and not self.training else logits


STREAM_RECIPE = Recipe(
    optimiser="adam",
    batch_size=10,
    rate=0.0003,
    steps_per_clip=3,
    anneals=False,
    variation=0.25,
    label_smoothing=0.0,
    patience_epochs=5,
    stages=(Stage(initialise=Stream.pretrain),),
)
RECIPE = replace(
    STREAM_RECIPE,
    steps_per_clip=7.5,
    stages=(
        Stage("raw", 0.4, initialise=Stream.pretrain, saved_as="raw-stream"),
        Stage("difference", 0.4, initialise=Stream.pretrain, saved_as="difference-stream"),
        Stage(step_share=0.2, rate_share=1 / 3),
    ),
)
