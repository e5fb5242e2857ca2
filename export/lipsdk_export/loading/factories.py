"""Building a user's own network from the function that they name."""

import pkgutil
import re
import sys
from collections.abc import Callable
from pathlib import Path

from torch import nn

from lipsdk.manifest import CropRecipe, Manifest, Vocabulary
from lipsdk_export.exporter.convention_search import required_arguments
from lipsdk_export.exporter.errors import ExportError, failing_as
from lipsdk_export.loading.weights import Layout, closest_match, read_weights

_FACTORY = re.compile(r"[\w.]+:[\w.]+")


def names_a_factory(source: str) -> bool:
    return bool(_FACTORY.fullmatch(source)) and not Path(source).exists()


def load_factory(
    name: str,
    weights: Path | None = None,
    *,
    vocabulary: Vocabulary | None = None,
    crop: CropRecipe | None = None,
) -> tuple[nn.Module, Manifest | None]:
    """Call `package.module:factory`, which gives a module or a module and its manifest."""
    # Last, so that a stray file in this folder cannot stand in for an installed package.
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    with failing_as(f"{name} cannot be imported from this folder or this environment"):
        factory = pkgutil.resolve_name(name)
    with failing_as(f"{name}() failed"):
        made = factory(**_arguments(factory, vocabulary, crop))
    module, manifest = made if isinstance(made, tuple) and len(made) == 2 else (made, None)
    if not isinstance(module, nn.Module) or not isinstance(manifest, Manifest | None):
        raise ExportError(f"{name}() must return a torch module, or a module and a Manifest")
    if weights:
        match = closest_match(module, read_weights(weights), {"the module's own": Layout()})
        if match.faults:
            raise ExportError(f"{weights}: does not fit {name} ({match})")
        match.load()
    return module, manifest


def _arguments(
    factory: Callable[..., object], vocabulary: Vocabulary | None, crop: CropRecipe | None
) -> dict[str, object]:
    """A factory may require `vocabulary`, `crop`, and one other argument: the number of tokens."""
    known: dict[str, object] = {"vocabulary": vocabulary, "crop": crop}
    required = required_arguments(factory)
    if vocabulary and len(others := set(required) - set(known)) == 1:
        known[others.pop()] = len(vocabulary.tokens)
    return {name: known[name] for name in required if known.get(name)}
