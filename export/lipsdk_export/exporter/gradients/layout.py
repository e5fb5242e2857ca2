"""Gradients of the operators that move values without changing them."""

from functools import reduce

import numpy as np

from lipsdk_export.exporter.gradients.rule import NoGradientError, Rule, Step


def _reshape(step: Step) -> str:
    return step.graph.reshape_like(step.dy, step.x)


def _transpose(step: Step) -> str:
    return step.graph("Transpose", step.dy, perm=np.argsort(step.attribute("perm")).tolist())


def _tile(step: Step) -> str:
    op = step.graph
    sizes = [op("Unsqueeze", part, [1]) for part in (step.node.inputs[1], op("Shape", step.x))]
    copies = op("Reshape", step.dy, op("Reshape", op("Concat", *sizes, axis=1), [-1]))
    return op("ReduceSum", copies, list(range(0, 2 * len(step.shape), 2)), keepdims=0)


def _concat(step: Step) -> str:
    op, axis = step.graph, step.axis(0)
    earlier = [op.size(name, axis) for name in step.node.inputs[: step.index]]
    start = reduce(lambda total, size: op("Add", total, size), earlier, op.constant([0]))
    return op("Slice", step.dy, start, op("Add", start, op.size(step.x, axis)), [axis])


def _split(step: Step) -> str:
    parts = zip(step.gradients, step.node.outputs, strict=True)
    pieces = [gradient or step.zeros_like(output) for gradient, output in parts]
    return step.graph("Concat", *pieces, axis=step.axis(0))


def _slice(step: Step) -> str:
    """Each position looks up where it went, or a row of zeros if it was left out."""
    op, rank, gradient = step.graph, len(step.shape), step.dy
    axes = step.fixed_input(3)
    if axes is None:
        axes = np.arange(op.fixed_shape(step.node.inputs[1])[0])
    strides = step.optional_input(4) or op.constant([1] * len(axes))
    for number, axis in enumerate((axes % rank).tolist()):
        start, end, stride = (
            op("Gather", setting, [number]) for setting in (*step.node.inputs[1:3], strides)
        )
        size, kept = op.size(step.x, axis), op.size(step.y, axis)
        taken = op("Slice", op.count_to(size), start, end, [0], stride)
        sources = op("ScatterElements", op("Expand", kept, size), taken, op.count_to(kept))
        one_more = [int(position == rank + axis) for position in range(2 * rank)]
        gradient = op("Gather", op("Pad", gradient, one_more), sources, axis=axis)
    return gradient


def _add_back(step: Step, gradient: str, positions: str, axis: int) -> str:
    """The gradient of taking `positions` along one axis."""
    op = step.graph
    others = [other for other in range(len(step.shape)) if other != axis]
    if others:
        positions = op("Unsqueeze", positions, others)
    spread = op("Expand", positions, op("Shape", gradient))
    shape = op("ScatterElements", op("Shape", gradient), [axis], op.size(step.x, axis))
    blank = op("ConstantOfShape", shape)
    return op("ScatterElements", blank, spread, gradient, axis=axis, reduction="add")


def _gather(step: Step) -> str:
    op, axis = step.graph, step.axis(0)
    sizes = [[-1] if other == axis else op.size(step.x, other) for other in range(len(step.shape))]
    positions = op("Reshape", step.node.inputs[1], [-1])
    return _add_back(step, op("Reshape", step.dy, op.sizes(*sizes)), positions, axis)


def _gather_elements(step: Step) -> str:
    operands = (step.zeros_like(step.x), step.node.inputs[1], step.dy)
    return step.graph("ScatterElements", *operands, axis=step.axis(0), reduction="add")


def _scatter_elements(step: Step) -> str:
    if step.index == 0 or step.attribute("reduction", b"none") == b"mul":
        raise NoGradientError("into values that are computed from the video")
    return step.graph("GatherElements", step.dy, step.node.inputs[1], axis=step.axis(0))


def _scatter_nd(step: Step) -> str:
    """How torch writes an assignment to a slice."""
    _, positions, updates = step.node.inputs
    if step.index == 0:
        return step.graph("ScatterND", step.dy, positions, step.zeros_like(updates))
    return step.graph("GatherND", step.dy, positions)


def _pad(step: Step) -> str:
    step.require_fixed_weights()
    op, pads, mode = step.graph, step.node.inputs[1], step.attribute("mode", b"constant")
    if mode == b"constant":
        return op("Pad", step.dy, op("Neg", pads))
    # Reflecting and repeating are look-ups, found by padding the positions themselves.
    rank, gradient = len(step.shape), step.dy
    for axis in range(rank):
        if step.shape[axis] is not None and step.shape[axis] == op.shapes[step.y][axis]:
            continue
        size = op.size(step.x, axis)
        positions = op("Pad", op.count_to(size), op("Gather", pads, [axis, rank + axis]), mode=mode)
        gradient = _add_back(step, gradient, positions, axis)
    return gradient


def _resize(step: Step) -> str:
    """Resizing is linear along each axis, and its matrix is the identity, resized alike."""
    step.require_fixed_weights()
    op, rank, gradient = step.graph, len(step.shape), step.dy
    scales, sizes = step.optional_input(2), step.optional_input(3)
    for axis in range(2, rank):
        size = op.size(step.x, axis)
        identity = op("EyeLike", op("ConstantOfShape", op.sizes(size, size)))
        if sizes:
            target = ["", op.sizes(op("Gather", sizes, [axis]), size)]
        else:
            target = [op("Concat", op("Gather", scales or "", [axis]), [1.0], axis=0)]
        matrix = op("Resize", identity, "", *target, **step.node.attributes)
        swap = list(range(rank))
        swap[axis], swap[-1] = swap[-1], swap[axis]
        product = op("MatMul", op("Transpose", gradient, perm=swap), matrix)
        gradient = op("Transpose", product, perm=swap)
    return gradient


RULES: dict[str, Rule] = {
    **dict.fromkeys(("Flatten", "Reshape", "Squeeze", "Unsqueeze"), _reshape),
    "Concat": _concat,
    "Gather": _gather,
    "GatherElements": _gather_elements,
    "Pad": _pad,
    "Resize": _resize,
    "ScatterElements": _scatter_elements,
    "ScatterND": _scatter_nd,
    "Slice": _slice,
    "Split": _split,
    "Tile": _tile,
    "Transpose": _transpose,
}
