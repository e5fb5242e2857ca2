"""A graph's shapes and branches, from runs at two sizes: ONNX's shape inference misses many."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from lipsdk.engines.runtime import open_session
from lipsdk.manifest import CropRecipe
from lipsdk_export.exporter.errors import ExportError, cause_of
from lipsdk_export.exporter.graph import INT64, Graph, Node, Port
from lipsdk_export.exporter.padded_module import PROBES, example_frames

SEQUENCE_MAKERS = ("SplitToSequence", "SequenceConstruct", "SequenceEmpty", "SequenceInsert")


def measure_shapes(graph: Graph, crop: CropRecipe) -> None:
    values = [port.name for port in graph.inputs]
    for node in graph.nodes:
        if node.operator not in SEQUENCE_MAKERS:
            values += filter(None, node.outputs)
    graph.shapes = {name: constant.shape for name, constant in graph.constants.items()}
    for name, (short, long) in _probe(graph, crop, "Shape", values).items():
        sizes = zip(short.tolist(), long.tolist(), strict=True)
        graph.shapes[name] = tuple(one if one == other else None for one, other in sizes)


def inline_constant_branches(graph: Graph, crop: CropRecipe) -> None:
    """Inline each If that always goes one way. torch writes one where it is unsure of a size."""
    conditions = [node.inputs[0] for node in graph.nodes if node.operator == "If"]
    if not conditions:
        return
    outcomes = _probe(graph, crop, "Cast", conditions, to=INT64)
    for node in graph.rebuild():
        ways = {way.item() for way in outcomes[node.inputs[0]]} if node.operator == "If" else set()
        if len(ways) != 1:
            graph.nodes.append(node)
            continue
        branch = node.attributes["then_branch" if ways.pop() else "else_branch"]
        for inner in map(Node.from_proto, branch.node):
            graph.add(inner.operator, inner.inputs, inner.outputs, inner.attributes)
        for result, name in zip(branch.output, node.outputs, strict=True):
            graph.name(result.name, name)


def _probe(
    graph: Graph, crop: CropRecipe, operator: str, values: Sequence[str], **attributes: Any
) -> dict[str, tuple[NDArray[np.int64], NDArray[np.int64]]]:
    """What `operator` makes of each value, on a short batch and on a long one."""
    probe = graph.branch()
    ports = [Port(probe(operator, name, **attributes), None, INT64) for name in values]
    paddings = {
        port.name: np.zeros([int(size) for size in port.shape or ()], np.float32)
        for port in graph.inputs[1:]
    }
    try:
        session = open_session(probe.serialize(ports), torch.get_num_threads(), optimised=False)
        short, long = (
            session.run(None, {"frames": example_frames(crop, *size)[:, 0].numpy(), **paddings})
            for size in PROBES
        )
    except Exception as error:
        raise ExportError(_failure(graph, error)) from error
    return dict(zip(values, zip(short, long, strict=True), strict=True))


def _failure(graph: Graph, error: Exception) -> str:
    """onnxruntime names a node by its output, which leads back to the layer."""
    summary = "the traced graph does not run at every clip length"
    if named := re.search(r"Name:'(\w+)' Status Message: (.*)", str(error)):
        for node in graph.nodes:
            if named[1] in node.outputs:
                # The message starts with a place in onnxruntime's own source.
                detail = re.sub(r"^.* was false\. ", "", named[2])
                return f"{summary}: {node.operator} fails in {node.place} ({detail[:300]})"
    return f"{summary} ({cause_of(error)})"
