"""What `--arch` may name: one of lipsdk's architectures, or a factory of the user's own."""

from torch import nn

from lipsdk.manifest import CropRecipe, Manifest, Vocabulary
from lipsdk_export.exporter import Convention, standardise
from lipsdk_export.loading.factories import load_factory
from lipsdk_export.models import ARCHITECTURES, Architecture
from lipsdk_export.models.recipes import Recipe

_OWN_CROP = CropRecipe(width_px=48, height_px=32)
_OWN_RECIPE = Recipe("adamw", rate=0.001)


def find_architecture(name: str, convention: Convention | None = None) -> Architecture:
    """A factory is imported only when the architecture is built."""

    def build(vocabulary: Vocabulary, crop: CropRecipe) -> nn.Module:
        module, _ = load_factory(name, vocabulary=vocabulary, crop=crop)
        return standardise(module, Manifest(name, crop, vocabulary), convention)

    return ARCHITECTURES.get(name) or Architecture(build, _OWN_CROP, _OWN_RECIPE, any_size=True)
