"""What has to be known about a published model to export its checkpoint."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from torch import nn

from lipsdk.manifest import CropRecipe, Vocabulary
from lipsdk_export.loading.weights import Layout


@dataclass(frozen=True)
class Preset:
    build: Callable[[Vocabulary], nn.Module]
    layouts: Mapping[str, Layout]
    """The ways that its authors have named the weights, each under a description."""
    crop: CropRecipe
    vocabulary: Callable[[Sequence[str]], Vocabulary]
    """From the lines of the token list."""
    token_list: str | None
    """Where a user finds the token list. `None` if there is only one possible."""
    licence: str
    training_data: str
