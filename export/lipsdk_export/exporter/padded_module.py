"""An exported model in torch: a frozen module with learnable paddings.

Convolutions are caught as they are called, so it does not matter how the module writes them.
"""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from lipsdk.arrays import Paddings
from lipsdk.manifest import CropRecipe
from lipsdk_export.exporter.borders import Border
from lipsdk_export.exporter.errors import ExportError, failing_as

# Clips and frames. A size that differs between the two is not fixed by the model.
PROBES = ((2, 12), (3, 29))


@dataclass
class ConvCall:
    """One call of a 2D or 3D convolution, under the names of torch's own arguments."""

    input: Tensor
    weight: Tensor
    bias: Tensor | None = None
    stride: Any = 1
    padding: Any = 0
    dilation: Any = 1
    groups: int = 1

    def spatial(self, setting: int | Sequence[int]) -> list[int]:
        sizes: list[int] = np.ravel(setting).tolist()
        return [*sizes, *sizes][-2:]

    def border(self, explicit_pad: Sequence[int]) -> Border:
        if self.padding == "same":
            sizes = zip(self.weight.shape[-2:], self.spatial(self.dilation), strict=True)
            rows, columns = ((size - 1) * dilation for size, dilation in sizes)
        else:
            own = self.spatial(0 if self.padding == "valid" else self.padding)
            rows, columns = 2 * own[0], 2 * own[1]
        left, right, top, bottom, before, after = (max(n, 0) for n in [*explicit_pad, *[0] * 6][:6])
        return Border(
            channels=self.input.shape[1 - self.weight.ndim],
            height=self.input.shape[-2] + rows,
            width=self.input.shape[-1] + columns,
            top=top + rows // 2,
            left=left + columns // 2,
            bottom=bottom + rows - rows // 2,
            right=right + columns - columns // 2,
            blank_frames=(before, after) if self.weight.ndim == 5 else (0, 0),
        )

    def taps_inside(self, blank_frames: tuple[int, int]) -> Tensor:
        """[tap, output frame]: one where a 3D kernel's tap in time meets a frame of the clip."""
        real = self.input.new_ones(1, self.input.shape[-3] - sum(blank_frames))
        taps = torch.eye(self.weight.shape[2], device=real.device).unsqueeze(1)
        stride, padding, dilation = (
            np.ravel(setting)[0].item() for setting in (self.stride, self.padding, self.dilation)
        )
        padded = functional.pad(real, blank_frames)
        return functional.conv1d(padded, taps, None, stride, padding, dilation)


class ConvInterceptor(TorchFunctionMode):
    """Hands each convolution to `handle`, with its number and the zero pad just before it."""

    def __init__(self, handle: Callable[[int, ConvCall, Sequence[int]], Tensor]) -> None:
        super().__init__()
        self._handle = handle
        self._calls = 0
        self._zero_pads: dict[Tensor, Sequence[int]] = {}

    def __torch_function__(
        self, func: Any, types: Any, args: Any = (), kwargs: Mapping[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        if func in (torch.conv2d, torch.conv3d):
            call = ConvCall(*args, **kwargs)
            self._calls += 1
            return self._handle(self._calls - 1, call, self._zero_pads.get(call.input, ()))
        result = func(*args, **kwargs)
        if func is functional.pad:
            given = dict(zip(("input", "pad", "mode", "value"), args, strict=False), **kwargs)
            if given.get("mode", "constant") == "constant" and not given.get("value"):
                self._zero_pads[result] = given["pad"]
        return result


def convolve(call: ConvCall) -> Tensor:
    function = torch.conv2d if call.weight.ndim == 4 else torch.conv3d
    return function(**vars(call))


class PaddedModule(nn.Module):
    """A frozen copy of `module` whose only trainable parameters are its `paddings`.

    It takes and returns what the module does, and shares the memory of its weights. With `layers`,
    only the first so many padded convolutions get a padding.
    """

    def __init__(self, module: nn.Module, crop: CropRecipe, layers: int | None = None) -> None:
        super().__init__()
        self.frozen = frozen_copy(module)
        self.borders: dict[str, Border] = {}
        self.names_by_call: dict[int, str] = {}
        short, long = (self._find_borders(crop, *size) for size in PROBES)
        if len(short) != len(long):
            raise ExportError("the module runs more convolutions on more frames; batch the frames")
        for number, border in enumerate(short):
            # A canvas that grows with the clip has time as one of its sides.
            if border == long[number] and border.cells.size and len(self.borders) != layers:
                self.names_by_call[number] = name = f"padding_{len(self.borders)}"
                self.borders[name] = border
        if layers and len(self.borders) < layers:
            raise ExportError(f"the module has only {len(self.borders)} paddings, not {layers}")
        self.paddings = nn.ParameterDict(
            [(name, nn.Parameter(torch.zeros(b.shape))) for name, b in self.borders.items()]
        )
        self._cells = {name: torch.from_numpy(b.cells) for name, b in self.borders.items()}

    def train(self, mode: bool = True) -> "PaddedModule":
        """The frozen module stays in evaluation mode, as it is on a device."""
        self.training = mode
        return self

    def set_paddings(self, paddings: Paddings) -> None:
        self.paddings.load_state_dict({name: torch.tensor(v) for name, v in paddings.items()})

    def forward(self, frames: Tensor) -> Any:
        with ConvInterceptor(self._convolve_with_border):
            return self.frozen(frames)

    def _convolve_with_border(self, number: int, call: ConvCall, _: Sequence[int]) -> Tensor:
        name = self.names_by_call.get(number)
        if name is None:
            return convolve(call)
        # Convolution is linear, so the border adds the same map to every frame.
        border = self.borders[name]
        blank = call.input.new_zeros(border.channels, border.height * border.width)
        cells = self._cells[name].to(blank.device)
        canvas = blank.index_copy(1, cells, self.paddings[name].to(blank.dtype))
        volumetric = call.weight.ndim == 5
        response = functional.conv2d(
            canvas.view(1, border.channels, border.height, border.width),
            call.weight.transpose(1, 2).flatten(0, 1) if volumetric else call.weight,
            stride=call.spatial(call.stride),
            dilation=call.spatial(call.dilation),
            groups=call.groups,
        )
        if volumetric:
            by_tap = response[0].unflatten(0, (len(call.weight), -1))
            response = torch.einsum("odhw,dt->othw", by_tap, call.taps_inside(border.blank_frames))
        return convolve(call).add_(response)

    def _find_borders(self, crop: CropRecipe, clips: int, frames: int) -> list[Border]:
        borders = []

        def record(_: int, call: ConvCall, explicit_pad: Sequence[int]) -> Tensor:
            borders.append(call.border(explicit_pad))
            return convolve(call)

        example = example_frames(crop, clips, frames)
        summary = f"the module cannot read frames of shape {list(example.shape)}"
        with failing_as(summary), torch.no_grad(), ConvInterceptor(record):
            self.frozen(example)
        return borders


def example_frames(crop: CropRecipe, clips: int, frames: int) -> Tensor:
    generator = torch.Generator().manual_seed(0)
    return torch.rand(clips, 1, frames, crop.height_px, crop.width_px, generator=generator)


def split_outputs(outputs: Any) -> tuple[Tensor, Tensor | None]:
    match outputs:
        case Tensor():
            return outputs, None
        case (Tensor() as logits, Tensor() | None as features):
            return logits, features
    raise ExportError("the module must return logits, or a pair of logits and features")


def frozen_copy(module: nn.Module) -> nn.Module:
    substitutes: dict[int, Any] = {
        id(weight): nn.Parameter(weight.detach(), requires_grad=False)
        for weight in module.parameters()
    }
    for layer in module.modules():
        # Weight normalisation leaves computed tensors on a layer, which deepcopy refuses.
        substitutes |= {id(v): v.detach() for v in vars(layer).values() if isinstance(v, Tensor)}
    with failing_as("the module cannot be copied"):
        return copy.deepcopy(module, substitutes).cpu().float().eval()
