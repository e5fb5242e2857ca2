"""From a torch module to a graph whose padded convolutions are marked."""

import io
import traceback
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from inspect import getfile
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn
from torch.jit._trace import TracerWarning
from torch.onnx import symbolic_helper, utils
from torch.onnx.errors import OnnxExporterError, UnsupportedOperatorError

from lipsdk.manifest import CropRecipe
from lipsdk_export.exporter.decompositions import Decomposing
from lipsdk_export.exporter.errors import ExportError, cause_of, failing_as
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

_UNTRACEABLE = "the module cannot be traced into ONNX"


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
        self.standard = padded.frozen
        self._names_by_call = padded.names_by_call

    def forward(self, frames: Tensor) -> tuple[Tensor, ...]:
        # The exporter has just turned this on, and would print its whole graph on a failure.
        torch._C._jit_set_onnx_log_enabled(False)
        with ConvInterceptor(self._mark), Decomposing():
            logits, features = split_outputs(self.standard(frames.unsqueeze(1)))
        log_probs = logits.log_softmax(-1)
        return (log_probs,) if features is None else (log_probs, features)

    def _mark(self, number: int, call: ConvCall, _: Sequence[int]) -> Tensor:
        if name := self._names_by_call.get(number):
            call = replace(call, input=_Mark.apply(call.input, name))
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
def _tracing(module: nn.Module) -> Iterator[list[str]]:
    """Yields the lines of the module's code at which the tracer warns."""
    lines: list[str] = []

    def note(_: object, category: type[Warning], *__: object) -> None:
        if issubclass(category, TracerWarning) and (line := _warning_line()) and line not in lines:
            lines.append(line)

    utils.register_custom_op_symbolic("aten::unflatten", _unflatten, OPSET)
    try:
        with failing_as(_UNTRACEABLE, module), warnings.catch_warnings(action="always"):
            warnings.showwarning = note  # type: ignore[assignment]
            try:
                yield lines
            except OnnxExporterError as error:
                raise ExportError(_UNTRACEABLE + _failed_operator(error)) from error
    finally:
        utils.unregister_custom_op_symbolic("aten::unflatten", OPSET)


def _warning_line() -> str | None:
    """The line that is turning a tensor into a Python value, unless that cannot change a result."""
    # From Python 3.14, the code of `warnings` is in another file than the module.
    dispatchers = torch.overrides.__file__, torch._tensor.__file__, getfile(warnings.formatwarning)
    for frame in reversed(traceback.extract_stack()):
        path = Path(frame.filename)
        if frame.filename in dispatchers or path.parent == Path(__file__).parent:
            continue
        # torch's own layers only validate shapes, and an assertion can only raise.
        is_torchs = path.is_relative_to(Path(torch.__file__).parent)
        is_harmless = is_torchs or (frame.line or "").startswith("assert ")
        return None if is_harmless else f"{path.name}:{frame.lineno}"
    return None


def _failed_operator(error: OnnxExporterError) -> str:
    """torch's message names neither the layer nor its shapes, but the node in hand has both."""
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    nodes = [node for f in frames if isinstance(node := f.f_locals.get("node"), torch.Node)]
    if not nodes:
        return f" ({cause_of(error)})"
    scopes = (scope.partition("::")[2] for scope in nodes[-1].scopeName().split("/"))
    types = (value.type() for value in nodes[-1].inputs())
    shapes = [
        str(kind.sizes()) for kind in types if isinstance(kind, torch.TensorType) and kind.dim()
    ]
    place = _place(f"{'/'.join(scopes)}/")
    text = f": {nodes[-1].kind()}, in {place}, on {', '.join(shapes)}"
    if isinstance(error, UnsupportedOperatorError):
        return f"{text}, has no counterpart in opset {OPSET}"
    return f"{text} ({cause_of(error)})"


def trace(padded: PaddedModule, crop: CropRecipe) -> tuple[Graph, list[str]]:
    """A graph from `frames` to `log_probs`, and to `features` if the module gives them.

    With it come the lines of the module's code at which the trace may have fixed a value.
    """
    file = io.BytesIO()
    with _tracing(padded.frozen.get_submodule("module")) as fixed_lines:
        # Not torch.export, which takes many times as long (docs/exporting.md).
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
    return graph, fixed_lines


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
            _make_pads_explicit(node.attributes)
            node.inputs = [names[name] for name in node.inputs]
            for attribute in node.attributes.values():
                _rename_outer_values(attribute, names)
            names |= {name: graph.new_name() for name in node.outputs if name}
            node.outputs = [names[name] for name in node.outputs]
            graph.nodes.append(node)
    for output, name in zip(proto.output, ("log_probs", "features"), strict=False):
        graph.name(names[output.name], name)
    return graph


def _make_pads_explicit(settings: dict[str, Any]) -> None:
    """torch allows `padding="same"` at stride 1 only, where it does not depend on the input."""
    mode = settings.pop("auto_pad", b"NOTSET")
    if mode != b"NOTSET":
        sizes = zip(settings["kernel_shape"], settings["dilations"], strict=True)
        totals = [0 if mode == b"VALID" else (size - 1) * dilation for size, dilation in sizes]
        settings["pads"] = [n // 2 for n in totals] + [(n + 1) // 2 for n in totals]


def _place(node_name: str) -> str:
    """From "/standard/module/front/front.0/Conv" to "front.0"."""
    scopes = node_name.split("/")[3:-1]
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
