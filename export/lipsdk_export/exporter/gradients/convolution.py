"""Gradients of convolution and pooling.

The gradient of a convolution is written as plain convolutions by the flipped kernel, which
runtimes do faster than ConvTranspose. With a stride, every phase of the input meets its own few
taps of the kernel, so it gets a convolution of its own and the phases are then interleaved.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lipsdk_export.exporter.gradients.rule import NoGradientError, Rule, Step
from lipsdk_export.exporter.graph import TO_THE_END


@dataclass(frozen=True)
class _Phase:
    """A convolution along one axis, from the output's gradient to every stride-th input's."""

    taps: list[int]
    dilation: int
    before: int
    after: int
    """A negative pad crops."""


@dataclass(frozen=True)
class _Axis:
    size: int | None
    kernel: int
    stride: int
    dilation: int
    before: int
    after: int

    def phase(self, first_input: int) -> _Phase:
        reaches = {
            tap: (first_input + self.before - tap * self.dilation) // self.stride
            for tap in reversed(range(self.kernel))
            if (first_input + self.before - tap * self.dilation) % self.stride == 0
        }
        offsets = list(reaches.values()) or [0]
        # Where the size is free, enough is made for any size and the excess is cut off later.
        sizes = range(self.stride) if self.size is None else [self.size]
        spare = self.before + self.after - (self.kernel - 1) * self.dilation - 1
        missing = max(math.ceil(n / self.stride) - (n + spare) // self.stride - 1 for n in sizes)
        dilation = self.dilation // math.gcd(self.dilation, self.stride)
        return _Phase(list(reaches), dilation, -offsets[0], missing + offsets[-1])

    @property
    def divides_evenly(self) -> bool:
        return self.stride == 1 or (self.size is not None and self.size % self.stride == 0)


def _axes(step: Step, kernel: list[int]) -> list[_Axis]:
    rank = len(kernel)
    strides, dilations = (step.attribute(name, [1] * rank) for name in ("strides", "dilations"))
    pads = step.attribute("pads", [0] * 2 * rank)
    settings = zip(
        step.shape[2:], kernel, strides, dilations, pads[:rank], pads[rank:], strict=True
    )
    return [_Axis(*values) for values in settings]


def _transposed_conv(step: Step, gradient: str, weights: str, shape: list[int], groups: int) -> str:
    """Carry `gradient` back through a convolution by `weights` of the given shape."""
    op, (outputs, inputs, *kernel) = step.graph, shape
    axes, spatial = _axes(step, kernel), list(range(2, len(shape)))
    grouped = op("Reshape", weights, [groups, outputs // groups, inputs, -1])
    swapped = op("Transpose", grouped, perm=[0, 2, 1, 3])
    weights = op("Reshape", swapped, [groups * inputs, outputs // groups, *kernel])

    def convolve(phases: list[_Phase]) -> str | None:
        if not all(phase.taps for phase in phases):
            return None
        taps = weights
        for axis, phase in zip(spatial, phases, strict=True):
            taps = op("Gather", taps, phase.taps, axis=axis)
        before, after = [phase.before for phase in phases], [phase.after for phase in phases]
        pads = [max(pad, 0) for pad in before + after]
        dilations = [phase.dilation for phase in phases]
        result = op("Conv", gradient, taps, group=groups, dilations=dilations, pads=pads)
        if min(before + after) >= 0:
            return result
        ends = [pad if pad < 0 else TO_THE_END for pad in after]
        return op("Slice", result, [max(-pad, 0) for pad in before], ends, spatial)

    interleaved = _interleave(step, axes, [], convolve)
    if interleaved is None:
        return step.zeros_like(step.x)
    if all(axis.divides_evenly for axis in axes):
        return interleaved
    return op("Slice", interleaved, [0] * len(shape), op("Shape", step.x))


def _interleave(
    step: Step,
    axes: list[_Axis],
    chosen: list[_Phase],
    convolve: Callable[[list[_Phase]], str | None],
) -> str | None:
    """Interleave the phases of the axes after those `chosen`. `None` stands for all zeros."""
    if len(chosen) == len(axes):
        return convolve(chosen)
    op, axis, position = step.graph, axes[len(chosen)], 2 + len(chosen)
    parts = [
        _interleave(step, axes, [*chosen, axis.phase(first)], convolve)
        for first in range(axis.stride)
    ]
    filled = next(filter(None, parts), None)
    if filled is None or axis.stride == 1:
        return filled
    # Concat does this several times faster than Transpose or DepthToSpace.
    columns = [op("Unsqueeze", part or step.zeros_like(filled), [position + 1]) for part in parts]
    merged = op.sizes([0] * position + [-1], op("Shape", filled, start=position + 1))
    return op("Reshape", op("Concat", *columns, axis=position + 1), merged)


def _conv(step: Step) -> str:
    step.require_fixed_weights()
    weights = step.node.inputs[1]
    shape = step.graph.fixed_shape(weights)
    return _transposed_conv(step, step.dy, weights, shape, step.attribute("group", 1))


def _average_pool(step: Step) -> str:
    op, kernel, channels = step.graph, step.attribute("kernel_shape"), step.shape[1]
    if step.attribute("ceil_mode") or channels is None:
        raise NoGradientError("with ceil_mode" if channels else "with time as its channels")
    counts = op.constant(float(math.prod(kernel)))
    if not step.attribute("count_include_pad"):
        ones = op("Expand", 1.0, op.sizes([1, 1], op("Shape", step.x, start=2)))
        window = {k: v for k, v in step.node.attributes.items() if k in ("pads", "strides")}
        counts = op("Conv", ones, np.ones([1, 1, *kernel]), **window)
    shape = [channels, 1, *kernel]
    return _transposed_conv(
        step, op("Div", step.dy, counts), op("Expand", 1.0, shape), shape, channels
    )


def _max_pool(step: Step) -> str:
    op = step.graph
    _, winners = op.add("MaxPool", [step.x], op.new_names(2), step.node.attributes)
    blank = op("ConstantOfShape", op("ReduceProd", op("Shape", step.x)))
    flat = [op("Reshape", values, [-1]) for values in (winners, step.dy)]
    return op.reshape_like(op("ScatterElements", blank, *flat, reduction="add"), step.x)


RULES: dict[str, Rule] = {"AveragePool": _average_pool, "Conv": _conv, "MaxPool": _max_pool}
