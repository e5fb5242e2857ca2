"""Undoing a channels-last stack, which speeds torch's convolutions and slows a runtime's."""

import numpy as np

from lipsdk_export.exporter.graph import Graph, Node

CHANNELS_FIRST = [0, 3, 1, 2]


def stack_as_planes(graph: Graph) -> None:
    """Join images on the channel axis where they were joined on the last and then transposed."""
    makers = {output: node for node in graph.nodes for output in node.outputs}
    for node in graph.rebuild():
        joined = makers.get(node.inputs[0]) if node.operator == "Shape" else None
        if joined and not node.attributes and _interleaves(graph, joined):
            # Otherwise the images would be joined for their shape alone.
            sizes = graph("Shape", joined.inputs[0], end=-1)
            graph.name(graph.sizes(sizes, [len(joined.inputs)]), *node.outputs)
        elif images := _interleaved_images(graph, node, makers):
            shape = np.array([-1, 1, *graph.shapes[node.outputs[0]][2:]])
            planes = [graph("Reshape", image, shape) for image in images]
            graph.add("Concat", planes, node.outputs, {"axis": 1})
        else:
            graph.nodes.append(node)


def _interleaved_images(graph: Graph, node: Node, makers: dict[str, Node]) -> list[str]:
    if node.operator != "Transpose" or node.attributes["perm"] != CHANNELS_FIRST:
        return []
    *image_shape, channels = graph.shapes[node.inputs[0]][1:]
    maker = makers.get(node.inputs[0])
    if maker and maker.operator == "Reshape":
        maker = makers.get(maker.inputs[0])
    if not maker or not _interleaves(graph, maker) or None in image_shape:
        return []
    return maker.inputs if graph.shapes[maker.outputs[0]][-3:] == (*image_shape, channels) else []


def _interleaves(graph: Graph, node: Node) -> bool:
    return (
        node.operator == "Concat"
        and graph.shapes[node.outputs[0]][-1] == len(node.inputs)
        and node.attributes["axis"] in (-1, len(graph.shapes[node.outputs[0]]) - 1)
        and all(graph.shapes[name][-1] == 1 for name in node.inputs)
    )
