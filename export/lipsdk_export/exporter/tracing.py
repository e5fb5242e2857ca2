"""From a torch module to a graph whose padded convolutions are marked."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn
from torch.onnx import symbolic_helper, utils

from lipsdk.manifest import CropRecipe
from lipsdk_export.exporter.errors import ExportError, failing_as
from lipsdk_export.exporter.graph import OPSET, TO_THE_END, Graph, Node, Port
from lipsdk_export.exporter.padded_module import (
    PROBES,
    ConvCall,
    ConvInterceptor,
    PaddedModule,
    convolve,
    example_frames,
    split_outputs,
)


class _Mark(torch.autograd.Function):
    """Passes a convolution's input through, and leaves the padding's name in the trace."""

    @staticmethod
    def forward(_: Any, values: Tensor, name: str) -> Tensor:
        return values.clone()

    @staticmethod
    def symbolic(graph: Any, values: Any, name: str) -> Any:
        return graph.op("lipsdk::Mark", values, padding_s=name).setType(values.type())


class _Traced(nn.Module):
    def __init__(self, padded: PaddedModule) -> None:
        super().__init__()
        self.module = padded.frozen
        self._names_by_call = padded.names_by_call

    def forward(self, frames: Tensor) -> tuple[Tensor, ...]:
        # The exporter has just turned this on, and would print its whole graph on a failure.
        torch._C._jit_set_onnx_log_enabled(False)
        with ConvInterceptor(self._mark):
            logits, features = split_outputs(self.module(frames.unsqueeze(1)))
        log_probs = logits.log_softmax(-1)
        return (log_probs,) if features is None else (log_probs, features)

    def _mark(self, number: int, call: ConvCall, _: Sequence[int]) -> Tensor:
        if name := self._names_by_call.get(number):
            call = replace(call, input=_Mark.apply(call.input, name))  # type: ignore[no-untyped-call]
        return convolve(call)


def _unflatten(graph: Any, values: Any, axis: Any, sizes: Any) -> Any:
    """torch's own version loses the shape, after which attention keeps the traced length."""
    position = int(symbolic_helper._get_const(axis, "i", "dim")) % values.type().dim()

    def sizes_between(start: int, end: int) -> Any:
        bounds = (graph.op("Constant", value_t=torch.tensor([at])) for at in (start, end))
        return graph.op("Slice", graph.op("Shape", values), *bounds)

    parts = (sizes_between(0, position), sizes, sizes_between(position + 1, TO_THE_END))
    return graph.op("Reshape", values, graph.op("Concat", *parts, axis_i=0))


@contextmanager
def _tracing() -> Iterator[None]:
    utils.register_custom_op_symbolic("aten::unflatten", _unflatten, OPSET)
    try:
        # Warnings about what a trace may have fixed are answered by the checks at other sizes.
        with failing_as("the module cannot be traced into ONNX"), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        utils.unregister_custom_op_symbolic("aten::unflatten", OPSET)


def trace(padded: PaddedModule, crop: CropRecipe) -> Graph:
    """A graph from `frames` to `log_probs`, and to `features` if the module gives them."""
    file = io.BytesIO()
    with _tracing():
        # The tracing exporter keeps recurrent layers whole and writes opset 17 itself.
        torch.onnx.export(
            _Traced(padded).eval(),
            (example_frames(crop, *PROBES[0])[:, 0],),
            file,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=OPSET,
            input_names=["frames"],
            dynamic_axes={"frames": {0: "clips", 1: "frames"}},
            custom_opsets={"lipsdk": 1} if padded.borders else None,
        )
    graph = _read_graph(onnx.load_from_string(file.getvalue()).graph)
    graph.inputs = [
        Port("frames", ["clips", "frames", crop.height_px, crop.width_px]),
        *(Port(name, border.shape) for name, border in padded.borders.items()),
    ]
    return graph


def _read_graph(proto: onnx.GraphProto) -> Graph:
    graph = Graph()
    names = {"frames": "frames", "": ""}
    marks: dict[str, str] = {}

    def keep(name: str, tensor: onnx.TensorProto) -> None:
        values = numpy_helper.to_array(tensor)
        if values.dtype.kind == "f":
            if np.isnan(values).any():
                raise ExportError("the module's weights hold NaN")
            # Model files hold finite numbers only, and a mask works as well with the largest.
            values = np.nan_to_num(values)
        names[name] = graph.keep(np.asarray(values))

    for tensor in proto.initializer:
        keep(tensor.name, tensor)
    for source in proto.node:
        node = Node.from_proto(source)
        if node.operator == "Constant":
            keep(node.outputs[0], node.attributes["value"])
        elif node.operator in ("Identity", "Mark"):
            names[node.outputs[0]] = names[node.inputs[0]]
            if node.operator == "Mark":
                marks[node.outputs[0]] = node.attributes["padding"].decode()
        else:
            node.place = _place(source.name)
            node.padding = marks.get(node.inputs[0]) if node.operator == "Conv" else None
            _spell_out_pads(node.attributes)
            node.inputs = [names[name] for name in node.inputs]
            for attribute in node.attributes.values():
                _rename_outer_values(attribute, names)
            names |= {name: graph.new_name() for name in node.outputs if name}
            node.outputs = [names[name] for name in node.outputs]
            graph.nodes.append(node)
    for output, name in zip(proto.output, ("log_probs", "features"), strict=False):
        graph.name(names[output.name], name)
    return graph


def _spell_out_pads(settings: dict[str, Any]) -> None:
    """torch allows `padding="same"` at stride 1 only, where it does not depend on the input."""
    mode = settings.pop("auto_pad", b"NOTSET")
    if mode != b"NOTSET":
        sizes = zip(settings["kernel_shape"], settings["dilations"], strict=True)
        totals = [0 if mode == b"VALID" else (size - 1) * dilation for size, dilation in sizes]
        settings["pads"] = [n // 2 for n in totals] + [(n + 1) // 2 for n in totals]


def _place(node_name: str) -> str:
    """From "/module/front/front.0/Conv" to "front.0"."""
    scopes = node_name.split("/")[2:-1]
    pairs = pairwise([*scopes, ""])
    path = ".".join(scope for scope, inner in pairs if not inner.startswith(f"{scope}."))
    return path or "the module's own forward"


def _rename_outer_values(attribute: object, names: dict[str, str]) -> None:
    if isinstance(attribute, onnx.GraphProto):
        for node in attribute.node:
            node.ClearField("doc_string")
            node.input[:] = [names.get(name, name) for name in node.input]
            for inner in node.attribute:
                _rename_outer_values(inner.g, names)
