"""Reading an untrusted checkpoint without running code, and loading it strictly into a module."""

import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn

from lipsdk_export.exporter import ExportError

# Where training frameworks put the weights, and what their wrappers add to each name.
_CONTAINERS = ("state_dict", "model_state_dict", "model")
_WRAPPERS = ("", "module.", "model.", "_orig_mod.")
_COUNTER = "num_batches_tracked"
_SHOWN_KEYS = 3


@dataclass(frozen=True)
class Layout:
    """How a checkpoint names a module's weights."""

    renames: Mapping[str, str] = field(default_factory=dict)
    """Substitutions by regular expression, in order, from the module's names to the file's."""
    unused: tuple[str, ...] = ()
    """The beginnings of names that the module has no use for."""

    def rename(self, name: str) -> str:
        for pattern, replacement in self.renames.items():
            name = re.sub(pattern, replacement, name)
        return name


class Match:
    """How a checkpoint's keys compare with a module's, in one layout."""

    def __init__(
        self, module: nn.Module, weights: Mapping[str, Tensor], name: str, layout: Layout, top: str
    ) -> None:
        self.layout, self._module = name, module
        wanted = {k: v for k, v in module.state_dict().items() if not k.endswith(_COUNTER)}
        keys = {top + layout.rename(ours): ours for ours in wanted}
        unused = tuple(top + start for start in layout.unused)
        self._found = {ours: weights[key] for key, ours in keys.items() if key in weights}
        self.share_found = len(self._found) / max(len(keys), 1)
        faults = {
            "missing": [key for key in keys if key not in weights],
            "unexpected": [
                key
                for key in weights
                if key not in keys and not key.endswith(_COUNTER) and not key.startswith(unused)
            ],
            "of another shape": [
                f"{key} is {list(weights[key].shape)} for {list(wanted[ours].shape)}"
                for key, ours in keys.items()
                if key in weights and weights[key].shape != wanted[ours].shape
            ],
        }
        self.faults = {kind: found for kind, found in faults.items() if found}

    def __str__(self) -> str:
        return "; ".join(f"{len(keys)} {kind}: {_few(keys)}" for kind, keys in self.faults.items())

    def load(self) -> None:
        """Hand the checkpoint's own tensors to the module, so that nothing is copied."""
        counters = {k: torch.tensor(0) for k in self._module.state_dict() if k.endswith(_COUNTER)}
        self._module.load_state_dict(self._found | counters, assign=True)


def closest_match(
    module: nn.Module, weights: Mapping[str, Tensor], layouts: Mapping[str, Layout]
) -> Match:
    matches = (
        Match(module, weights, *named, top) for named in layouts.items() for top in _WRAPPERS
    )
    return max(matches, key=lambda match: match.share_found)


def read_weights(path: Path) -> dict[str, Tensor]:
    """The tensors of a safetensors or torch file. Nested dictionaries give dotted names."""
    try:
        with path.open("rb") as file:
            # Its header is a length of eight bytes and then JSON.
            is_safetensors = file.read(9)[8:] == b"{"
    except OSError as error:
        raise ExportError(f"{path}: cannot be opened ({error.strerror})") from error
    try:
        with warnings.catch_warnings(action="ignore"):
            saved = (
                safetensors.torch.load_file(path)
                if is_safetensors
                else torch.load(path, "cpu", weights_only=True)
            )
    except Exception as error:
        raise ExportError(
            f"{path}: damaged, or holds more than tensors, which lipsdk does not run; save just"
            " the weights with torch.save(model.state_dict(), FILE)"
        ) from error
    for name in _CONTAINERS:
        if isinstance(saved, Mapping) and isinstance(saved.get(name), Mapping):
            saved = saved[name]
    return dict(_tensors(saved, ()))


def _tensors(saved: object, names: tuple[str, ...]) -> Iterator[tuple[str, Tensor]]:
    if isinstance(saved, Tensor):
        yield ".".join(names), saved
    elif isinstance(saved, Mapping):
        for name, inner in saved.items():
            yield from _tensors(inner, (*names, str(name)))


def _few(keys: Sequence[str]) -> str:
    shown = ", ".join(" ".join(key.split())[:120] for key in keys[:_SHOWN_KEYS])
    return f"{shown}, ..." if len(keys) > _SHOWN_KEYS else shown
