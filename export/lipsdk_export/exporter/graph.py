"""A small editable form of an ONNX graph."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray
from onnx import helper, numpy_helper

from lipsdk.model_file.onnx_wire import Shape
from lipsdk_export.exporter.borders import Border

# Old enough for onnxruntime-training and for mobile and web runtimes.
OPSET = 17
IR_VERSION = 8
FLOAT, DOUBLE = onnx.TensorProto.FLOAT, onnx.TensorProto.DOUBLE
INT64, BOOL = onnx.TensorProto.INT64, onnx.TensorProto.BOOL
TO_THE_END = np.iinfo(np.int64).max

type Operand = str | ArrayLike
"""The name of a value, or a constant."""


class Port(NamedTuple):
    """An input or output. A free size is given by name; `None` leaves even the rank open."""

    name: str
    shape: Sequence[int | str] | None = None
    element_type: int = FLOAT

    def to_proto(self) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(self.name, self.element_type, self.shape)


@dataclass
class Node:
    operator: str
    inputs: list[str]
    outputs: list[str]
    attributes: dict[str, Any] = field(default_factory=dict)
    place: str = ""
    """The layer of the torch module that it came from."""
    padding: str | None = None
    """On a convolution, the input that is yet to be wired to its border."""
    unstacked: "Node | None" = None
    """On a convolution over stacked frames, the 3D convolution that it stands for."""
    ring: tuple[str, Border] | None = None
    """On the convolution of a canvas, the padding that is all that the canvas holds."""

    def reads(self) -> Iterator[str]:
        """Its inputs, and the values that its subgraphs take from around it."""
        yield from self.inputs
        for attribute in self.attributes.values():
            if isinstance(attribute, onnx.GraphProto):
                for inner in attribute.node:
                    yield from Node.from_proto(inner).reads()

    @classmethod
    def from_proto(cls, proto: onnx.NodeProto) -> "Node":
        attributes = {item.name: helper.get_attribute_value(item) for item in proto.attribute}
        return cls(proto.op_type, list(proto.input), list(proto.output), attributes)

    def to_proto(self) -> onnx.NodeProto:
        # onnxruntime 1.19 names a fused node after its parts, and rejects two of one name.
        name = max(self.outputs)
        return helper.make_node(self.operator, self.inputs, self.outputs, name, **self.attributes)


@dataclass
class Graph:
    """Nodes in running order. Calling the graph appends a node and gives its output's name."""

    inputs: list[Port] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)
    constants: dict[str, NDArray[Any]] = field(default_factory=dict)
    shapes: dict[str, Shape] = field(default_factory=dict)
    """As last measured. Values added since then have none."""
    place: str = ""
    """The place given to new nodes."""
    _serials: Iterator[int] = field(default_factory=count)
    _constant_names: dict[tuple[Any, ...], str] = field(default_factory=dict)

    def __call__(self, operator: str, *operands: Operand, **attributes: Any) -> str:
        return self.add(operator, operands, [self.new_name()], attributes)[0]

    def add(
        self,
        operator: str,
        operands: Iterable[Operand],
        outputs: list[str],
        attributes: Mapping[str, Any] | None = None,
    ) -> list[str]:
        inputs = [item if isinstance(item, str) else self.constant(item) for item in operands]
        self.nodes.append(Node(operator, inputs, outputs, dict(attributes or {}), self.place))
        return outputs

    def rebuild(self) -> Iterator[Node]:
        """Empty the graph and give its nodes in order, for the caller to put back or replace."""
        nodes, self.nodes = self.nodes, []
        for node in nodes:
            self.place = node.place
            yield node

    def new_name(self) -> str:
        return f"v{next(self._serials)}"

    def new_names(self, how_many: int) -> list[str]:
        return [self.new_name() for _ in range(how_many)]

    def name(self, value: str, name: str) -> None:
        self.add("Identity", [value], [name])

    def constant(self, values: ArrayLike) -> str:
        """Python floats become float32, and Python integers int64."""
        array = np.asarray(values)
        if array.dtype.kind in "fi":
            array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        key = (array.dtype.str, array.shape, array.tobytes())
        if key not in self._constant_names:
            self._constant_names[key] = self.keep(array)
        return self._constant_names[key]

    def keep(self, values: NDArray[Any]) -> str:
        """A new constant, of the type that it has."""
        name = self.new_name()
        self.constants[name] = values
        return name

    def branch(self) -> "Graph":
        """A copy that can grow apart, and that never picks a name which this graph does."""
        return replace(self, inputs=[*self.inputs], nodes=[*self.nodes], shapes={**self.shapes})

    def scan(
        self,
        advance: Callable[..., tuple[list[str], str]],
        states: Sequence[str],
        sequences: Sequence[str],
        *,
        backwards: bool,
    ) -> tuple[list[str], str]:
        """Loop over the first axis of `sequences`, giving the last states and a new sequence.

        `advance(graph, *states, *items)` builds one iteration: the next states and an item.
        """
        body = replace(self, nodes=[])
        inputs = self.new_names(len(states) + len(sequences))
        next_states, item = advance(body, *inputs)
        # One value may not stand for two outputs.
        outputs = [Port(body("Identity", name)).to_proto() for name in (*next_states, item)]
        nodes = [node.to_proto() for node in body.nodes]
        attributes = {
            "body": helper.make_graph(nodes, "turn", [Port(n).to_proto() for n in inputs], outputs),
            "num_scan_inputs": len(sequences),
            "scan_input_directions": [int(backwards)] * len(sequences),
            "scan_output_directions": [int(backwards)],
        }
        results = self.add("Scan", [*states, *sequences], self.new_names(len(outputs)), attributes)
        return results[:-1], results[-1]

    def fixed_shape(self, value: str) -> list[int]:
        return [size for size in self.shapes[value] if size is not None]

    def size(self, value: str, axis: int) -> str:
        """The size of one axis, as a vector of one element."""
        known = self.shapes.get(value)
        if known is not None and (size := known[axis]) is not None:
            return self.constant([size])
        return self("Gather", self("Shape", value), [axis])

    def sizes(self, *parts: Operand) -> str:
        return self("Concat", *parts, axis=0)

    def reshape_like(self, value: str, other: str) -> str:
        shape = self.shapes.get(other)
        if shape and shape.count(None) <= 1:
            return self("Reshape", value, [-1 if size is None else size for size in shape])
        return self("Reshape", value, self("Shape", other))

    def count_to(self, size: str) -> str:
        """0, 1, 2 and so on, below a size."""
        return self("Range", 0, self("Squeeze", size), 1)

    def needed_for(self, outputs: Iterable[str]) -> tuple[list[Node], set[str]]:
        """The nodes that `outputs` depend on, and every value that those read."""
        values, nodes = set(outputs), []
        for node in reversed(self.nodes):
            if values.intersection(filter(None, node.outputs)):
                values.update(node.reads())
                nodes.append(node)
        return nodes[::-1], values

    def serialize(self, outputs: Sequence[Port], without: Iterable[str] = ()) -> bytes:
        """An ONNX model of what `outputs` need, less the constants that are stored elsewhere."""
        nodes, values = self.needed_for(port.name for port in outputs)
        graph = helper.make_graph(
            [node.to_proto() for node in nodes],
            "lipsdk",
            [port.to_proto() for port in self.inputs],
            [port.to_proto() for port in outputs],
        )
        model = helper.make_model(
            graph, ir_version=IR_VERSION, opset_imports=[helper.make_opsetid("", OPSET)]
        )
        serialized: bytes = model.SerializeToString()
        return serialized + self.serialize_constants(values.difference(without))

    def serialize_constants(self, names: set[str]) -> bytes:
        """A fragment that adds these constants to any model that it is appended to."""
        model = onnx.ModelProto()
        for name, values in self.constants.items():
            if name in names:
                model.graph.initializer.append(numpy_helper.from_array(values, name))
        serialized: bytes = model.SerializeToString()
        return serialized
