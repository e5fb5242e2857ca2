"""Tiny modules, written as people write lip readers, with no thought of lipsdk."""

from collections import namedtuple
from dataclasses import dataclass

import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from lipsdk_export.exporter import Convention
from tests.support.small_models import TOKENS, Apply, conv

WIDTH = 6
Result = namedtuple("Result", ["hidden", "scores"])


@dataclass
class ModelOutput:
    loss: torch.Tensor | None
    logits: torch.Tensor
    aux: torch.Tensor


class Net(nn.Module):
    """`call(net, x)` is its forward."""

    def __init__(self, call, *frame, channels=1, task="sentences", time=None, convention=None):
        super().__init__()
        self.call, self.task, self.convention = call, task, convention
        self.front = nn.Sequential(conv(channels, 4, stride=2), nn.Tanh(), *frame, nn.Flatten())
        self.project = nn.LazyLinear(WIDTH)
        self.time = time or nn.Conv1d(WIDTH, WIDTH, 3, padding=1)
        self.head = nn.Linear(WIDTH, len(TOKENS))

    def forward(self, x):
        return self.call(self, x)

    def embed(self, x):
        """From [B, T, C, H, W]."""
        b, t, c, h, w = x.size()
        return self.project(self.front(x.reshape(b * t, c, h, w))).view(b, t, -1)

    def hidden(self, x):
        return self.time(self.embed(x).transpose(1, 2)).transpose(1, 2)

    def logits(self, x):
        hidden = self.hidden(x)
        return self.head(hidden.mean(1) if self.task == "words" else hidden)


class NetWithLengths(Net):
    def forward(self, x, lengths):
        return self.call(self, x, lengths)


def channels_first(net, x):
    return net.logits(x.transpose(1, 2))


def masked_mean(net, x, lengths):
    hidden = net.hidden(x.transpose(1, 2))
    mask = torch.arange(lengths.max().item())[None] < lengths[:, None]
    return net.head((hidden * mask[..., None]).sum(1) / lengths[:, None])


def packed(net, x, lengths):
    sequence = pack_padded_sequence(net.embed(x), lengths.cpu(), True, enforce_sorted=False)
    hidden, lengths = pad_packed_sequence(net.time(sequence)[0], batch_first=True)
    return net.head(hidden), lengths


def packed_short(net, x, lengths):
    embedded = net.embed(x)[:, ::2].transpose(0, 1)
    hidden, (last, _) = net.time(pack_padded_sequence(embedded, lengths // 2))
    return net.head(pad_packed_sequence(hidden, total_length=embedded.size(0))[0] + last)


def time_first(net, x):
    hidden, _ = net.time(net.embed(x.transpose(0, 1)).transpose(0, 1))
    return net.head(hidden)


def as_dict(net, x):
    hidden = net.hidden(x)
    return {"pooled": hidden.mean(1), "feats": hidden, "out": net.head(hidden)}


def as_dataclass(net, x):
    return ModelOutput(None, net.logits(x), net.head(net.embed(x)))


def as_named_tuple(net, x):
    hidden = net.hidden(x)
    return Result(
        hidden, net.head(functional.adaptive_max_pool1d(hidden.transpose(1, 2), 1).squeeze())
    )


def volumetric(*pools, task="sentences"):
    def to_rows(x):
        return x.flatten(1) if task == "words" else x.transpose(1, 2).flatten(2)

    layers = [nn.Conv3d(3, 4, 3, (1, 2, 2), 1), nn.Tanh(), *pools, Apply(to_rows)]
    module = nn.Sequential(*layers, nn.LazyLinear(len(TOKENS)))
    module.task, module.convention = task, None
    return module


def resize(**settings):
    return Apply(lambda x: functional.interpolate(x, **settings))


IMAGENET = Convention(mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225))


def colour(x):
    return x.expand(-1, 3, -1, -1, -1)


def btchw(x):
    return x.transpose(1, 2)


def imagenet(x):
    mean, std = (torch.tensor(v).view(3, 1, 1) for v in (IMAGENET.mean, IMAGENET.std))
    return (btchw(x) - mean) / std


def lengths_of(x):
    return torch.full([len(x)], x.shape[2])


# Each has its builder, and how its author would get batch-first logits from standard frames.
MODULES = {
    "logits_alone": (lambda: Net(channels_first), lambda m, x: m(x)),
    "time_before_channels": (lambda: Net(Net.logits, task="words"), lambda m, x: m(btchw(x))),
    "no_channel_axis": (
        lambda: Net(lambda net, x: net.logits(x.unsqueeze(2))),
        lambda m, x: m(x[:, 0]),
    ),
    "first_channel_taken": (
        lambda: Net(lambda net, x: net.logits(x[:, :, 0].unsqueeze(2)), task="words"),
        lambda m, x: m(btchw(x)),
    ),
    "colour_last": (
        lambda: Net(lambda net, x: net.logits(x.permute(0, 1, 4, 2, 3)), channels=3),
        lambda m, x: m(colour(x).movedim(1, -1)),
    ),
    "imagenet": (
        lambda: Net(Net.logits, channels=3, convention=IMAGENET),
        lambda m, x: m(imagenet(x)),
    ),
    "masked_by_lengths": (
        lambda: NetWithLengths(masked_mean, task="words", convention=Convention(std=(0.2,))),
        lambda m, x: m(x / 0.2, lengths_of(x)),
    ),
    "packed_gru": (
        lambda: NetWithLengths(packed, time=nn.GRU(WIDTH, WIDTH // 2, 2, bidirectional=True)),
        lambda m, x: m(btchw(x), lengths_of(x))[0],
    ),
    "packed_lstm": (
        lambda: NetWithLengths(packed_short, time=nn.LSTM(WIDTH, WIDTH)),
        lambda m, x: m(btchw(x), lengths_of(x)).transpose(0, 1),
    ),
    "time_first_throughout": (
        lambda: Net(time_first, time=nn.GRU(WIDTH, WIDTH)),
        lambda m, x: m(x.movedim(2, 0)).transpose(0, 1),
    ),
    "log_probs_for_ctc": (
        lambda: Net(lambda net, x: channels_first(net, x).log_softmax(2).transpose(0, 1)),
        lambda m, x: m(x).transpose(0, 1),
    ),
    "tokens_before_time": (
        lambda: Net(lambda net, x: net.logits(x).transpose(1, 2), nn.ChannelShuffle(2)),
        lambda m, x: m(btchw(x)).transpose(1, 2),
    ),
    "probabilities": (
        lambda: Net(lambda net, x: net.logits(x).softmax(1), task="words"),
        lambda m, x: m(btchw(x)).log(),
    ),
    "dict": (lambda: Net(as_dict, nn.RMSNorm([6, 7])), lambda m, x: m(btchw(x))["out"]),
    "dataclass": (
        lambda: Net(
            as_dataclass, nn.AdaptiveMaxPool2d(1), convention=Convention(features="project")
        ),
        lambda m, x: m(btchw(x)).logits,
    ),
    "named_tuple": (
        lambda: Net(as_named_tuple, nn.AdaptiveAvgPool2d((4, 3)), task="words"),
        lambda m, x: m(btchw(x)).scores,
    ),
    "pooled_in_space": (
        lambda: volumetric(nn.AdaptiveMaxPool3d((None, 4, 2))),
        lambda m, x: m(colour(x)),
    ),
    "pooled_to_four_steps": (
        lambda: volumetric(nn.AdaptiveAvgPool3d((4, 1, 2)), task="words"),
        lambda m, x: m(colour(x)),
    ),
    "resized_in_space": (
        lambda: Net(
            channels_first,
            resize(scale_factor=1.5),
            resize(size=(5, 8), mode="bilinear"),
            resize(size=(7, 6), mode="bicubic", align_corners=True),
            resize(size=4, mode="area"),
        ),
        lambda m, x: m(x),
    ),
    "resized_in_time": (
        lambda: Net(channels_first, time=nn.Upsample(scale_factor=2, mode="linear")),
        lambda m, x: m(x),
    ),
}


def build(name):
    torch.manual_seed(0)
    builder, as_written = MODULES[name]
    module = builder().eval()
    as_written(module, torch.rand(2, 1, 6, 11, 14))
    for layer in module.modules():
        if isinstance(layer, nn.RMSNorm):
            nn.init.uniform_(layer.weight, 0.5, 1.5)
    return module
