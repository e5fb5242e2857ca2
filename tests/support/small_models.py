"""Small torch modules that between them hold every kind of layer that the exporter knows."""

import math

import torch
from torch import nn
from torch.nn import functional

from lipsdk.manifest import CropRecipe, Manifest, Vocabulary

CROP = CropRecipe(width_px=14, height_px=11)
TOKENS = ("_", "a", "b", "c", "d")
WIDTH = 8


def manifest(task="sentences"):
    return Manifest("small", CROP, Vocabulary(task, TOKENS, {"ab": ("a", "b")}))


class Apply(nn.Module):
    """Calls `function(x, *layers)`."""

    def __init__(self, function, *layers):
        super().__init__()
        self.function, self.layers = function, nn.ModuleList(layers)

    def forward(self, x):
        return self.function(x, *self.layers)


class Reader(nn.Module):
    """Layers over the video, then over each frame, then over [clips, frames, WIDTH]."""

    def __init__(self, video=(), frame=None, time=(), task="sentences", features=True):
        super().__init__()
        self.video = nn.Sequential(*video)
        self.frame = nn.Sequential(*([conv(1, 4, stride=2), nn.Tanh()] if frame is None else frame))
        self.embed = nn.LazyLinear(WIDTH)
        self.time = nn.Sequential(*time)
        self.head = nn.Linear(WIDTH, len(TOKENS))
        self.task, self.gives_features = task, features

    def forward(self, clips):
        frames = self.video(clips).transpose(1, 2)
        hidden = self.embed(self.frame(frames.flatten(0, 1)).flatten(1))
        features = self.time(hidden.view(frames.shape[0], frames.shape[1], WIDTH))
        logits = self.head(features.mean(1) if self.task == "words" else features)
        return (logits, features) if self.gives_features else logits


def conv(inputs, outputs, kernel=3, padding=1, **settings):
    return nn.Conv2d(inputs, outputs, kernel, padding=padding, **settings)


def along_time(*layers):
    return Apply(lambda x, inner: inner(x.transpose(1, 2)).transpose(1, 2), nn.Sequential(*layers))


def residual(*layers):
    return Apply(lambda x, inner: x + inner(x), nn.Sequential(*layers))


def recurrent(kind, width=WIDTH, **settings):
    return Apply(lambda x, layer: layer(x)[0], kind(WIDTH, width, batch_first=True, **settings))


class RelativeAttention(nn.Module):
    """Scores for each distance are moved into place by padding and reshaping."""

    def __init__(self):
        super().__init__()
        self.project = nn.Linear(WIDTH, 3 * WIDTH)
        self.distance = nn.Linear(WIDTH, WIDTH, bias=False)
        self.bias = nn.Parameter(torch.randn(2, 1, WIDTH // 2))
        angles = torch.arange(-249, 250)[:, None] * torch.logspace(0, -2, WIDTH)
        self.register_buffer("table", angles.sin())

    def forward(self, x):
        clips, frames, _ = x.shape
        queries, keys, values = (
            part.view(clips, frames, 2, -1).transpose(1, 2) for part in self.project(x).chunk(3, -1)
        )
        distances = self.distance(self.table[250 - frames : 249 + frames]).view(-1, 2, WIDTH // 2)
        by_distance = (queries + self.bias) @ distances.permute(1, 2, 0)
        padded = torch.cat([by_distance.new_zeros(clips, 2, frames, 1), by_distance], -1)
        shifted = padded.view(clips, 2, -1, frames)[:, :, 1:].reshape(by_distance.shape)
        scores = (queries @ keys.transpose(2, 3) + shifted[..., :frames]) / math.sqrt(WIDTH)
        times = torch.arange(frames)
        weights = scores.masked_fill((times[:, None] - times).abs() > 4, -math.inf).softmax(-1)
        return (weights @ values).transpose(1, 2).flatten(2)


def plain(task="sentences"):
    frame = [
        conv(1, 4, 5, 2, stride=2),
        nn.BatchNorm2d(4),
        nn.ReLU(inplace=True),
        conv(4, 6, stride=2),
        nn.ReLU(),
        nn.Conv2d(6, 4, 1),
    ]
    dilated = nn.Conv1d(WIDTH, WIDTH, 3, padding=2, dilation=2)
    time = [residual(along_time(dilated, nn.BatchNorm1d(WIDTH), nn.ReLU(), nn.Dropout()))]
    return Reader(frame=frame, time=time, task=task)


def resnet():
    video = [
        nn.Conv3d(1, 4, (5, 3, 3), (1, 1, 1), (2, 1, 1), bias=False),
        nn.BatchNorm3d(4),
        nn.PReLU(4),
        nn.MaxPool3d((1, 3, 3), (1, 2, 2), (0, 1, 1)),
    ]
    block = nn.Sequential(
        nn.BatchNorm2d(4), conv(4, 6), nn.BatchNorm2d(6), nn.PReLU(6), conv(6, 6, stride=2)
    )
    frame = [
        Apply(lambda x, block, shortcut: block(x) + shortcut(x), block, nn.Conv2d(4, 6, 1, 2)),
        nn.AdaptiveAvgPool2d(1),
    ]
    return Reader(video, frame, [nn.LayerNorm(WIDTH)], task="words", features=False)


def volumetric():
    video = [
        nn.Conv3d(1, 4, 3, padding="same"),
        nn.SiLU(),
        nn.AvgPool3d((1, 2, 2)),
        nn.Conv3d(4, 4, 3, (2, 1, 2), (2, 1, 1), (2, 1, 1), groups=2),
        nn.MaxPool3d((3, 1, 1), 1, (1, 0, 0)),
        nn.GroupNorm(2, 4),
        nn.Conv3d(4, 2, (3, 1, 1), padding=(1, 0, 0)),
        nn.ZeroPad3d((1, 0, 0, 1, 2, 0)),
        nn.Conv3d(2, 2, (3, 2, 2)),
    ]
    return Reader(video, [], [recurrent(nn.GRU, WIDTH // 2, bidirectional=True, num_layers=2)])


def written_every_way():
    frame = [
        conv(1, 1),
        conv(1, 4, (2, 4), "same"),
        nn.ZeroPad2d((0, 1, 2, 0)),
        conv(4, 4, padding="valid", stride=(1, 2)),
        Apply(lambda x, c: functional.conv2d(x, weight=c.weight, padding=(0, 1)), conv(4, 4)),
        Apply(lambda x, c: c(functional.pad(x, (1, 1))), conv(4, 4)),
        conv(4, 4, padding_mode="reflect"),
        Apply(lambda x, twice: twice(twice(x).tanh()), conv(4, 4)),
    ]
    over_time_and_width = Apply(lambda x, c: c(x.unsqueeze(1)).squeeze(1), conv(1, 1))
    return Reader(frame=frame, time=[over_time_and_width])


def grouped():
    frame = [
        conv(1, 4),
        nn.GroupNorm(2, 4),
        nn.GELU(),
        Apply(lambda x: torch.stack(x.unbind(1)[::-1], -1).permute(0, 3, 1, 2)),
        conv(4, 8, groups=4, stride=2),
        nn.AvgPool2d(3, 1, 1, count_include_pad=False),
        conv(8, 4, padding=2, dilation=2, groups=2, stride=3),
        nn.MaxPool2d(2, ceil_mode=True),
        conv(4, 4, padding=3),
        nn.AvgPool2d(3, 2, 1),
    ]
    return Reader(frame=frame, time=[along_time(nn.Conv1d(WIDTH, WIDTH, 3, 2, 1))])


def activations():
    kinds = [nn.ELU, nn.Hardsigmoid, nn.Hardswish, nn.LeakyReLU, nn.Mish, nn.ReLU6, nn.Softsign]
    layers = [kind() for kind in kinds] + [nn.GELU("tanh"), nn.LogSoftmax(-1)]
    return Reader(time=[residual(nn.Linear(WIDTH, WIDTH), layer) for layer in layers])


def arithmetic():
    def mix(x):
        x = x + (x.square() + 1).log() - x.exp().rsqrt() + x.sin() * x.cos()
        x = torch.maximum(x, x.flip(1) / 2) + torch.minimum(x, x.roll(1, 2))
        x = torch.where(x > 0, x, -x / 3) + x.amax(1, keepdim=True) + x.logsumexp(-1)[..., None]
        x = x + torch.einsum("bts,bsd->btd", torch.einsum("btd,bsd->bts", x, x).softmax(-1), x)
        x = x + x.gather(2, x.argmax(2, keepdim=True)) + x[:, :, [1, 1, 0, 2, 7, 5, 5, 5]]
        x = x + torch.cat(x.split([3, 5], -1)[::-1], -1) + x[:, :, ::2].repeat(1, 1, 2)
        change = torch.zeros_like(x)
        change[:, 1:] = x[:, 1:] - x[:, :-1]
        x = x + change.view(x.shape[0], -1, x.shape[2] // WIDTH, WIDTH).squeeze(2)
        return functional.normalize(x + x[:, -1].unsqueeze(1).expand_as(x), dim=-1)

    return Reader(time=[Apply(mix)])


def transformer():
    layer = nn.TransformerEncoderLayer(WIDTH, 2, 16, activation="gelu", batch_first=True)
    causal = Apply(lambda x: functional.scaled_dot_product_attention(x, x, x, is_causal=True))
    return Reader(time=[nn.TransformerEncoder(layer, 2), causal])


def conformer():
    convolution = along_time(
        nn.Conv1d(WIDTH, 2 * WIDTH, 1),
        nn.GLU(1),
        nn.Conv1d(WIDTH, WIDTH, 7, padding=3, groups=WIDTH),
        nn.BatchNorm1d(WIDTH),
        nn.SiLU(),
    )
    blocks = [RelativeAttention(), convolution, nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.SiLU())]
    return Reader(time=[residual(nn.LayerNorm(WIDTH), block) for block in blocks])


def lstm():
    both_ways = recurrent(nn.LSTM, WIDTH // 2, bidirectional=True)
    return Reader(time=[both_ways, recurrent(nn.LSTM, bias=False), recurrent(nn.GRU)])


def recurrent_states():
    def hand_over(x, first, second, third):
        _, (hidden, cell) = second(x, first(x)[1])
        return x + third(x, hidden + cell)[1].transpose(0, 1)

    layers = [kind(WIDTH, WIDTH, batch_first=True) for kind in (nn.LSTM, nn.LSTM, nn.GRU)]
    return Reader(time=[Apply(hand_over, *layers)], task="words")


class OnRows(nn.Linear):
    """On a matrix, torch exports a linear layer as Gemm with transposed weights."""

    def forward(self, x):
        return super().forward(x.flatten(0, 1)).unflatten(0, x.shape[:2])


def wide():
    """Every kind of layer that has an integer form, wide enough to be given it."""
    video = [nn.Conv3d(1, 32, 3, padding=1), nn.SiLU(), nn.Conv3d(32, 32, 3, (1, 2, 2), 1)]
    frame = [
        residual(conv(32, 32, (3, 2), (2, 1), dilation=2), nn.SiLU(), nn.Conv2d(32, 32, 1)),
        conv(32, 32, groups=4),
        nn.Conv2d(32, 32, 1, 2, bias=False),
        conv(32, 8, stride=(1, 2), bias=False),
    ]
    time = [
        nn.Linear(WIDTH, 32),
        along_time(nn.Conv1d(32, 32, 3, 2, 2, 2), nn.Tanh(), nn.Conv1d(32, 40, 1)),
        OnRows(40, WIDTH),
    ]
    return Reader(video, frame, time)


BUILDERS = {
    "plain": plain,
    "plain_words": lambda: plain("words"),
    "resnet": resnet,
    "volumetric": volumetric,
    "written_every_way": written_every_way,
    "grouped": grouped,
    "activations": activations,
    "arithmetic": arithmetic,
    "transformer": transformer,
    "conformer": conformer,
    "lstm": lstm,
    "recurrent_states": recurrent_states,
}


def build(builder):
    """A seeded module whose normalisations are far from the identity."""
    torch.manual_seed(0)
    module = builder()
    with torch.no_grad():
        module(torch.rand(2, 1, 6, CROP.height_px, CROP.width_px))
        for layer in module.modules():
            if "Norm" in type(layer).__name__ or isinstance(layer, nn.PReLU):
                for values in layer.state_dict().values():
                    if values.is_floating_point():
                        values.uniform_(0.5, 1.5)
    return module
