"""Weights in 8 bits: a quarter of the size, and products that a processor does in integers.

Each output channel has its own scale. Activations are scaled as they come, so no video is needed
to calibrate them. A convolution becomes a matrix product on patches, because onnxruntime's own
integer convolutions are either slow or need that calibration.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from lipsdk.arrays import Floats
from lipsdk.engines import LARGE_MODEL_BYTES
from lipsdk_export.exporter.graph import FLOAT, Graph, Node

# Without VNNI, x86 sums two products of a byte and a weight in 16 bits. Larger ones overflow.
LARGEST = 64
# Under this many inputs to a unit, scaling them costs more than integers save.
MIN_CHANNELS = 32


class Quantised(NamedTuple):
    integers: str
    """[inputs, outputs]. A convolution's inputs go by row, then column, then channel."""
    scales: str
    order: tuple[int, ...]
    """The transposition that takes the original weights there."""


def quantise_weights(graph: Graph) -> dict[str, Quantised]:
    """Keep large weights as integers, and compute their float values from those."""
    orders = {
        node.inputs[1]: order
        for node in graph.nodes
        if (order := _order(graph, node)) and node.inputs[1] in graph.constants
    }
    nodes, graph.nodes, graph.constants = graph.nodes, [], dict(graph.constants)
    is_large = sum(graph.constants[name].nbytes for name in orders) > LARGE_MODEL_BYTES
    quantised = {}
    for name, order in orders.items():
        weights: Floats = graph.constants.pop(name).transpose(order)
        matrix = weights.reshape(-1, weights.shape[-1])
        scales = np.maximum(np.abs(matrix).max(0) / LARGEST, np.finfo(np.float32).tiny)
        integers = graph.keep(np.round(matrix / scales).astype(np.int8))
        quantised[name] = Quantised(integers, graph.keep(scales), order)
        if weights.ndim == 2 and is_large:
            # Runtimes do this operator on every run, so a large model's floats are never all held.
            # Without the zeros, onnxruntime 1.19 takes the integers for unsigned.
            zeros = graph.keep(np.zeros(len(scales), np.int8))
            floats = graph("DequantizeLinear", integers, quantised[name].scales, zeros, axis=1)
        else:
            # These they do once, and can then lay the kernel out for speed.
            floats = graph("Mul", graph("Cast", integers, to=FLOAT), quantised[name].scales)
            floats = graph("Reshape", floats, weights.shape)
        # onnxruntime 1.19 takes any Transpose before a Gemm for a swap, even one that does nothing.
        if order != (0, 1):
            floats = graph("Transpose", floats, perm=np.argsort(order).tolist())
        graph.name(floats, name)
    graph.nodes += nodes
    return quantised


def multiply_in_integers(graph: Graph, quantised: Mapping[str, Quantised]) -> None:
    for node in graph.rebuild():
        original = node.unstacked or node
        weights = quantised.get(original.inputs[1]) if len(original.inputs) > 1 else None
        if weights is None or weights.order != _order(graph, original):
            graph.nodes.append(node)
        elif node.operator == "Conv":
            _convolve(graph, node, weights)
        else:
            graph.name(
                _product(graph, node, weights, *_scaled(graph, node.inputs[0])), *node.outputs
            )


def _order(graph: Graph, node: Node) -> tuple[int, ...] | None:
    """How a node's weights become a matrix, if they are worth quantising."""
    if node.operator not in ("Conv", "Gemm", "MatMul"):
        return None
    shape, settings = graph.shapes.get(node.inputs[1], ()), node.attributes
    if not shape or None in shape:
        return None
    order: tuple[int, ...]
    if node.operator == "Conv" and settings.get("group", 1) == 1:
        order = {3: (2, 1, 0), 4: (2, 3, 1, 0), 5: (3, 4, 1, 2, 0)}[len(shape)]
        channels = shape[1]
    elif len(shape) == 2 and settings.get("alpha", 1) == settings.get("beta", 1) == 1:
        order = (1, 0) if settings.get("transB") else (0, 1)
        channels = 0 if settings.get("transA") else shape[order[0]]
    else:
        return None
    return order if (channels or 0) >= MIN_CHANNELS else None


def _scaled(graph: Graph, values: str) -> list[str]:
    """The values as bytes, their scale, and the byte that stands for zero."""
    return graph.add("DynamicQuantizeLinear", [values], graph.new_names(3))


def _product(
    graph: Graph, node: Node, weights: Quantised, values: str, scale: str, zero: str
) -> str:
    """In the form that onnxruntime fuses into one kernel."""
    total = graph("Cast", graph("MatMulInteger", values, weights.integers, zero), to=FLOAT)
    product = graph("Mul", total, graph("Mul", scale, weights.scales))
    return graph("Add", product, node.inputs[2]) if node.inputs[2:] else product


def _convolve(graph: Graph, conv: Node, weights: Quantised) -> None:
    """With the channels last. onnxruntime cancels the transpositions between two such layers."""
    source, (_, channels, *kernel) = conv.inputs[0], graph.fixed_shape(conv.inputs[1])
    rank, windows = len(kernel), _windows(graph, conv, kernel)
    if conv.ring:
        # A canvas is nearly all blank, so its patches are taken from the padding itself.
        padding, border = conv.ring
        places = np.full(border.height * border.width, len(border.cells))
        places[border.cells] = np.arange(len(border.cells))
        source, windows = graph("Unsqueeze", padding, [0]), graph("Gather", places, windows)
    channels_last = [0, 2, 1] if conv.ring else [0, *range(2, 2 + rank), 1]
    values, scale, zero = _scaled(graph, graph("Transpose", source, perm=channels_last))
    has_blanks = conv.ring or any(conv.attributes["pads"])
    if has_blanks or max(*kernel, *conv.attributes["strides"]) > 1:
        cells = graph("Reshape", values, [0, -1, channels])
        if has_blanks:
            cells = graph("Pad", cells, [0, 0, 0, 0, 1, 0], zero)
        patches = graph("Gather", cells, windows, axis=1)
        values = graph("Reshape", patches, [0] * (1 + rank) + [channels * math.prod(kernel)])
    product = _product(graph, conv, weights, values, scale, zero)
    graph.add("Transpose", [product], conv.outputs, {"perm": [0, rank + 1, *range(1, rank + 1)]})


def _windows(graph: Graph, conv: Node, kernel: list[int]) -> str:
    """The cell that each output reads with each tap. One past the last stands for the border."""
    rank, settings = len(kernel), conv.attributes
    sides = [graph.size(conv.inputs[0], 2 + axis) for axis in range(rank)]
    count = graph("ReduceProd", graph.sizes(*sides))
    cells = graph("Reshape", graph.count_to(count), graph.sizes(*sides))
    cells = graph("Pad", cells, settings["pads"], graph("Squeeze", count))
    for axis in reversed(range(rank)):
        taps = np.arange(kernel[axis]) * settings["dilations"][axis]
        spare = sum(settings["pads"][axis::rank]) - taps[-1]
        end = graph("Squeeze", graph("Add", sides[axis], spare))
        starts = graph("Unsqueeze", graph("Range", 0, end, settings["strides"][axis]), [1])
        cells = graph("Gather", cells, graph("Add", starts, taps), axis=axis)
    return graph("Transpose", cells, perm=[*range(0, 2 * rank, 2), *range(1, 2 * rank, 2)])
