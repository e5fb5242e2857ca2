"""The published models that `lipsdk export --from` knows."""

from collections.abc import Mapping
from pathlib import Path

import torch
from torch import Tensor, nn

from lipsdk.manifest import Manifest, Vocabulary
from lipsdk_export.exporter import ExportError
from lipsdk_export.loading.token_lists import read_token_list
from lipsdk_export.loading.weights import closest_match, read_weights
from lipsdk_export.presets import auto_avsr, lipnet, padding_paper
from lipsdk_export.presets.preset import Preset

__all__ = ["PRESETS", "Preset", "load_preset"]

PRESETS = {
    "auto_avsr": auto_avsr.PRESET,
    "lipnet": lipnet.PRESET,
    "padding_paper": padding_paper.PRESET,
}

_ANY_VOCABULARY = Vocabulary("words", ("yes", "no"))


def load_preset(
    name: str, checkpoint: Path, token_list: Path | None = None
) -> tuple[nn.Module, Manifest]:
    """A published checkpoint as the module and manifest that `export_model` takes."""
    preset = PRESETS[name]
    if preset.token_list and not token_list:
        raise ExportError(f"{name} needs --tokens FILE: {preset.token_list}")
    if token_list and not preset.token_list:
        raise ExportError(f"{name} has fixed tokens; leave out --tokens")
    vocabulary = preset.vocabulary(read_token_list(token_list) if token_list else ())
    module, weights = _skeleton(preset, vocabulary), read_weights(checkpoint)
    match = closest_match(module, weights, preset.layouts)
    if match.faults:
        raise ExportError(f"{checkpoint}: does not fit {name} ({match}); {_diagnosis(weights)}")
    match.load()
    manifest = Manifest(name, preset.crop, vocabulary, {}, preset.licence, preset.training_data)
    return module.eval(), manifest


def _skeleton(preset: Preset, vocabulary: Vocabulary) -> nn.Module:
    """The network on the meta device, where its weights take no memory."""
    with torch.device("meta"):
        return preset.build(vocabulary)


def _diagnosis(weights: Mapping[str, Tensor]) -> str:
    matches = {
        name: closest_match(_skeleton(preset, _ANY_VOCABULARY), weights, preset.layouts)
        for name, preset in PRESETS.items()
    }
    name = max(matches, key=lambda name: matches[name].share_found)
    if matches[name].share_found < 0.5:
        return "it looks like no preset, so name its network: package.module:factory --weights FILE"
    return f"its keys look like those of --from {name}, {matches[name].layout}"
