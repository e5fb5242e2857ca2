"""A module as its author wrote it, behind the one signature that the exporter and trainer use."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from typing import Any, NamedTuple

import msgspec
import torch
from torch import Tensor, nn

from lipsdk_export.exporter.errors import ExportError

STANDARD_LAYOUT = "BCTHW"
NO_FEATURES = "none"
# What an axis of a tensor counts. MERGED is every frame of one clip, then of the next.
CLIPS, TIME, MERGED, FIXED = "B", "T", "M", "."


class Convention(msgspec.Struct, frozen=True):
    """How a module is called. What is `None` is found by probing."""

    layout: str | None = None
    """The input's axes, as in "BTCHW". Without C, it has no channel axis."""
    channels: int | None = None
    """The grey crop is repeated to fill them."""
    mean: tuple[float, ...] = (0.0,)
    std: tuple[float, ...] = (1.0,)
    """Of pixels from 0 to 1: one value, or one for each channel."""
    lengths: str | None = None
    """The argument of `forward` that takes each clip's number of frames."""
    logits: str | None = None
    """The key or position of the logits among the outputs."""
    features: str | None = None
    """The key or position of an output, the name of a layer, or "none"."""

    def __post_init__(self) -> None:
        if self.layout and sorted(self.layout.replace("C", "", 1)) != sorted("BTHW"):
            raise ExportError(f"a layout orders B, T, H, W and perhaps C, unlike {self.layout!r}")
        counts = {len(self.mean), len(self.std)} - {1}
        if len(counts | ({self.channels} if self.channels else set())) > 1 or 0 in counts:
            raise ExportError("give one mean and one deviation, or one of each for every channel")
        if not all(map(math.isfinite, (*self.mean, *self.std))) or min(self.std) <= 0:
            raise ExportError("a mean must be finite, and a deviation finite and over 0")


class Place(NamedTuple):
    """Where a tensor is found: among the module's outputs, or at one of its layers."""

    name: str
    side: str = ""
    """For a layer, "input" or "output"."""

    def __str__(self) -> str:
        if self.side:
            return f"the {self.side} of {self.name}"
        return f"output {self.name}" if self.name else "the output"


class Source(NamedTuple):
    """A tensor of the module, and the meaning of its axes."""

    place: Place
    axes: str
    shape: tuple[int, ...]
    """The sizes of the fixed axes."""

    @property
    def width(self) -> int:
        return math.prod(self.shape)

    @property
    def has_time(self) -> bool:
        return TIME in self.axes or MERGED in self.axes

    def arranged(self, values: Tensor, clips: int) -> Tensor:
        """As `[clips, frames, width]`, or without time as `[clips, width]`."""
        order = sorted(range(len(self.axes)), key=lambda axis: "MBT.".index(self.axes[axis]))
        if order != sorted(order):
            values = values.permute(order)
        # A word model's `squeeze()` also drops the axis of a single clip.
        if TIME not in self.axes or len(self.shape) != 1:
            values = values.reshape(clips, *[-1] * self.has_time, self.width)
        return values

    def __str__(self) -> str:
        sizes = iter(self.shape)
        axes = (str(next(sizes)) if a == FIXED else a.replace(MERGED, "B*T") for a in self.axes)
        return f"{self.place} [{', '.join(axes)}]"


class StandardModule(nn.Module):
    """Takes grey `[clips, 1, frames, height, width]` from 0 to 1, and gives logits and features."""

    mean: Tensor
    std: Tensor

    def __init__(self, module: nn.Module, convention: Convention) -> None:
        """The convention states its layout, channels and lengths. Set the sources before use."""
        super().__init__()
        self.module, self.convention = module, convention
        self.logits: Source | None = None
        self.features: Source | None = None
        self.gives_probabilities = False
        for name in ("mean", "std"):
            values = torch.tensor(getattr(convention, name), dtype=torch.float32)
            self.register_buffer(name, values.view(-1, 1, 1, 1), persistent=False)

    def forward(self, frames: Tensor) -> tuple[Tensor, Tensor | None]:
        assert self.logits
        found: dict[Place, Tensor] = {}
        inner = self.features and self.features.place
        self.run(frames, [inner.name] if inner and inner.side else [], found)
        logits, features = (
            source.arranged(found[source.place], frames.shape[0]) if source else None
            for source in (self.logits, self.features)
        )
        assert logits is not None
        return logits.clamp_min(1e-30).log() if self.gives_probabilities else logits, features

    def run(
        self,
        frames: Tensor,
        layers: Iterable[str],
        found: dict[Place, Tensor],
        *,
        shapes_only: bool = False,
    ) -> None:
        """Add the tensors at `layers` to `found` in the order they arise, and then the outputs."""

        def keep(place: Place, *hook_arguments: Any) -> None:
            for _, values in _tensors(hook_arguments[-1]):
                found.pop(place, None)
                # A copy, because the next layer may change it in place.
                found[place] = values.to("meta") if shapes_only else values.clone()
                break

        keywords = {}
        if name := self.convention.lengths:
            keywords[name] = torch.full((frames.shape[0],), frames.shape[2], dtype=torch.int64)
        with ExitStack() as hooks:
            for name in layers:
                layer = self.module.get_submodule(name)
                before, after = (partial(keep, Place(name, side)) for side in ("input", "output"))
                hooks.enter_context(layer.register_forward_pre_hook(before))
                hooks.enter_context(layer.register_forward_hook(after))
            outputs = self.module(self.as_input(frames), **keywords)
        found.update((Place(name), values) for name, values in _tensors(outputs))

    def as_input(self, frames: Tensor) -> Tensor:
        layout, channels = self.convention.layout, self.convention.channels
        assert layout and channels
        if channels > 1:
            frames = frames.repeat(1, channels, 1, 1, 1)
        if self._normalises:
            frames = (frames - self.mean) / self.std
        if layout == STANDARD_LAYOUT:
            return frames
        frames, axes = (frames, STANDARD_LAYOUT) if "C" in layout else (frames[:, 0], "BTHW")
        return frames.permute([axes.index(axis) for axis in layout]).contiguous()

    def describe(self) -> str:
        convention = self.convention
        takes = f"[{', '.join(convention.layout or '')}]".replace("C", str(convention.channels))
        if self._normalises:
            mean, std = (",".join(f"{v:g}" for v in vs) for vs in (convention.mean, convention.std))
            takes += f" as (pixel - {mean}) / {std}"
        else:
            takes += " from 0 to 1"
        if convention.lengths:
            takes += f", and {convention.lengths}"
        scores = "probabilities" if self.gives_probabilities else "logits"
        return f"takes {takes}; {scores}: {self.logits}; features: {self.features or NO_FEATURES}"

    @property
    def _normalises(self) -> bool:
        return (set(self.convention.mean), set(self.convention.std)) != ({0}, {1})


def _tensors(value: Any, name: str = "") -> Iterator[tuple[str, Tensor]]:
    """The floating-point tensors inside a value, by key, field or position."""
    items: Iterable[tuple[Any, Any]] = ()
    if isinstance(value, Tensor):
        if value.is_floating_point() and not value.is_nested:
            yield name, value
    elif isinstance(value, Mapping):
        items = value.items()
    elif isinstance(value, list | tuple):
        items = zip(getattr(value, "_fields", range(len(value))), value, strict=True)
    elif hasattr(value, "__dataclass_fields__"):
        items = ((field, getattr(value, field)) for field in value.__dataclass_fields__)
    for key, item in items:
        yield from _tensors(item, f"{name}.{key}" if name else str(key))
