"""The visual model of auto_avsr, up to its CTC head: a ResNet-18 and twelve Conformer blocks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from torch import Tensor, nn
from torch.nn import functional

from lipsdk.manifest import BLANK, CropRecipe, Vocabulary
from lipsdk_export.loading.weights import Layout
from lipsdk_export.models.word_resnet import projection, stem
from lipsdk_export.presets.conformer import ConformerBlock, encode_gaps, layer_norm
from lipsdk_export.presets.preset import Preset

CROP = CropRecipe(width_px=88, height_px=88, fps=25.0, span=1.12, drop=0.0)

_GREY_MEAN, _GREY_SPREAD = 0.421, 0.165


@dataclass(frozen=True)
class Sizes:
    stage_widths: tuple[int, ...] = (64, 128, 256, 512)
    width: int = 768
    heads: int = 12
    blocks: int = 12


PUBLISHED_SIZES = Sizes()


class AutoAvsr(nn.Module):
    def __init__(self, vocabulary: Vocabulary, sizes: Sizes = PUBLISHED_SIZES) -> None:
        super().__init__()
        first, last, self.width = sizes.stage_widths[0], sizes.stage_widths[-1], sizes.width
        self.stem = stem(first, nn.SiLU())
        self.stages = nn.Sequential(
            *(
                nn.Sequential(_Block(inputs, outputs), _Block(outputs, outputs))
                for inputs, outputs in pairwise((first, *sizes.stage_widths))
            )
        )
        self.embed = nn.Linear(last, self.width)
        self.blocks = nn.ModuleList(
            ConformerBlock(self.width, sizes.heads) for _ in range(sizes.blocks)
        )
        self.norm = layer_norm(self.width)
        self.head = nn.Linear(self.width, len(vocabulary.tokens))

    def forward(self, clips: Tensor) -> tuple[Tensor, Tensor]:
        maps = self.stem((clips - _GREY_MEAN) / _GREY_SPREAD).transpose(1, 2)
        # Own phrases may be in any language, so they are matched before the English of the blocks.
        features = self.stages(maps.flatten(0, 1)).mean((2, 3)).unflatten(0, maps.shape[:2])
        hidden = self.embed(features) * math.sqrt(self.width)
        gap_codes = encode_gaps(hidden.shape[1], self.width)
        for block in self.blocks:
            hidden = block(hidden, gap_codes)
        return self.head(self.norm(hidden)), features


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.residual = nn.Sequential(
            nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False),
            nn.BatchNorm2d(outputs),
            nn.SiLU(),
            nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False),
            nn.BatchNorm2d(outputs),
        )
        self.shortcut = projection(inputs, outputs, stride) if stride > 1 else nn.Identity()

    def forward(self, maps: Tensor) -> Tensor:
        return functional.silu(self.residual(maps) + self.shortcut(maps))


_INNER_NAMES = {
    "residual.0": "conv1",
    "residual.1": "bn1",
    "residual.3": "conv2",
    "residual.4": "bn2",
    "shortcut": "downsample",
    "before.0": "norm_ff_macaron",
    "before.1": "feed_forward_macaron.w_1",
    "before.3": "feed_forward_macaron.w_2",
    "attention.norm": "norm_mha",
    "attention.query": "self_attn.linear_q",
    "attention.key": "self_attn.linear_k",
    "attention.value": "self_attn.linear_v",
    "attention.out": "self_attn.linear_out",
    "attention.gap": "self_attn.linear_pos",
    "attention.content_bias": "self_attn.pos_bias_u",
    "attention.gap_bias": "self_attn.pos_bias_v",
    "convolution.norm": "norm_conv",
    "convolution.layers.0": "conv_module.pointwise_cov1",
    "convolution.layers.2": "conv_module.depthwise_conv",
    "convolution.layers.3": "conv_module.norm",
    "convolution.layers.5": "conv_module.pointwise_cov2",
    "after.0": "norm_ff",
    "after.1": "feed_forward.w_1",
    "after.3": "feed_forward.w_2",
    "norm": "norm_final",
}


def _layout(front_end: str, embed: str) -> Layout:
    renames = {
        **{rf"(?<=\d\.){ours}\b": theirs for ours, theirs in _INNER_NAMES.items()},
        r"^stem": f"{front_end}.frontend3D",
        **{rf"^stages\.{n}": f"{front_end}.trunk.layer{n + 1}" for n in range(4)},
        r"^embed": embed,
        r"^blocks": "encoder.encoders",
        r"^norm": "encoder.after_norm",
        r"^head": "ctc.ctc_lo",
    }
    return Layout(renames, unused=("decoder.",))


def _vocabulary(units: Sequence[str]) -> Vocabulary:
    tokens = units if units[0] == BLANK else (BLANK, *units, "<eos>")
    return Vocabulary("sentences", tuple(tokens))


PRESET = Preset(
    build=AutoAvsr,
    layouts={
        "as saved since January 2025": _layout("frontend", "proj_encoder"),
        "as saved before January 2025": _layout("encoder.frontend", "encoder.embed.0"),
    },
    crop=CROP,
    vocabulary=_vocabulary,
    token_list="spm/unigram/unigram5000_units.txt in its repository",
    licence="the terms of its training data, which its authors pass on; their code is Apache-2.0",
    training_data="LRS3 and, for some checkpoints, other corpora",
)
