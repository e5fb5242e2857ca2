"""Reverse-mode differentiation of an ONNX graph, in standard ONNX operators.

torch's own exported backward pass fixes the length of recurrent layers and has no CTC. Here the
weights are frozen, so a rule only has to carry a gradient from a node's output to its input.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import reduce

from lipsdk.model_file.onnx_wire import describe_shape
from lipsdk_export.exporter.errors import READING_ONLY_OFFER, ExportError
from lipsdk_export.exporter.gradients import convolution, elementwise, layout, recurrent, reductions
from lipsdk_export.exporter.gradients.rule import NoGradientError, Rule, Step
from lipsdk_export.exporter.graph import DOUBLE, FLOAT, Graph, Node

RULES: dict[str, Rule] = (
    elementwise.RULES | layout.RULES | reductions.RULES | convolution.RULES | recurrent.RULES
)

# Their outputs do not vary smoothly with their inputs, so a gradient stops here.
PIECEWISE_CONSTANT = frozenset(
    {"Shape", "Size", "ArgMax", "ArgMin", "NonZero", "IsNaN", "IsInf", "Sign", "Floor", "Ceil"}
    | {"Round", "Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual"}
)


def differentiate(graph: Graph, seeds: Mapping[str, str], inputs: Sequence[str]) -> dict[str, str]:
    """Add the nodes that carry `seeds`, the gradients of some values, back to `inputs`."""
    forward, _ = graph.needed_for(seeds)
    varying = set(inputs)
    for node in forward:
        if _passes_gradients(node) and varying.intersection(node.reads()):
            varying.update(filter(None, node.outputs))

    shares = defaultdict(list, {value: [seed] for value, seed in seeds.items()})

    def total(value: str) -> str | None:
        parts = shares.pop(value, None)
        return reduce(lambda one, other: graph("Add", one, other), parts) if parts else None

    for node in reversed(forward):
        gradients = [total(name) for name in node.outputs]
        if not any(gradients) or not varying.intersection(node.outputs):
            continue
        try:
            if node.operator not in RULES:
                raise NoGradientError
            for index, name in enumerate(node.inputs):
                if name in varying:
                    shares[name].append(RULES[node.operator](Step(graph, node, gradients, index)))
        except NoGradientError as error:
            operator = f"{node.operator} {error}".strip()
            shape = describe_shape(graph.shapes.get(node.inputs[0], ()))
            raise ExportError(
                f"{operator}, in {node.place}, has no gradient (its input is {shape});"
                f" {READING_ONLY_OFFER}"
            ) from None
    return {name: total(name) or graph("ConstantOfShape", graph("Shape", name)) for name in inputs}


def _passes_gradients(node: Node) -> bool:
    if node.operator == "Cast":
        return node.attributes["to"] in (FLOAT, DOUBLE)
    return node.operator not in PIECEWISE_CONSTANT
