"""The architectures that `lipsdk train --arch` knows."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from torch import nn

from lipsdk.manifest import CropRecipe, Vocabulary
from lipsdk_export.models import sentence_gru, starter, two_stream, word_resnet
from lipsdk_export.models.recipes import Recipe


@dataclass(frozen=True)
class Architecture:
    """A network from `[clip, 1, frame, row, column]` to logits and features, and how it learns."""

    build: Callable[[Vocabulary, CropRecipe], nn.Module]
    crop: CropRecipe
    recipe: Recipe = field(default_factory=Recipe)
    any_size: bool = False
    """Whether it takes the crop size that a clip list's `crop` column asks for."""
    code_widths: tuple[int, ...] = (128, 64, 32)
    """Of the speaker-code baseline."""
    feature_widths: tuple[int, ...] = ()


ARCHITECTURES = {
    "starter": Architecture(
        lambda vocabulary, _: starter.Starter(vocabulary), starter.CROP, Recipe(evens_pace=True)
    ),
    "starter-2": Architecture(
        lambda vocabulary, _: starter.Starter2(vocabulary),
        starter.CROP,
        Recipe(evens_pace=True, contrastive=True),
        feature_widths=starter.FEATURE_WIDTHS,
    ),
    "sentence-gru": Architecture(
        lambda vocabulary, _: sentence_gru.SentenceGru(vocabulary),
        sentence_gru.CROP,
        Recipe("adamw", batch_size=112, rate=0.001, steps_per_clip=2, word_tokens=True),
    ),
    "word-resnet": Architecture(
        lambda vocabulary, _: word_resnet.WordResNet(vocabulary),
        word_resnet.CROP,
        Recipe("adamw", batch_size=220, rate=0.001, steps_per_clip=0.4),
        code_widths=(256, 128, 64),
    ),
    "two-stream": Architecture(
        two_stream.TwoStream, two_stream.CROP, two_stream.RECIPE, any_size=True
    ),
    **{
        f"{name}-stream": Architecture(
            partial(two_stream.Stream, differences=name == "difference"),
            two_stream.CROP,
            two_stream.STREAM_RECIPE,
            any_size=True,
        )
        for name in ("raw", "difference")
    },
}
