"""Replacing PRelu, which onnxruntime runs one value at a time and outside its blocked layout."""

from lipsdk_export.exporter.graph import Graph


def decompose_prelu(graph: Graph) -> None:
    for node in graph.rebuild():
        if node.operator != "PRelu":
            graph.nodes.append(node)
            continue
        values, slopes = node.inputs
        rectified = graph("Mul", graph("Relu", values), graph("Sub", 1.0, slopes))
        graph.add("Add", [rectified, graph("Mul", values, slopes)], node.outputs)
