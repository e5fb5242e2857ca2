"""What a gradient rule is given, and the pieces that many rules share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from lipsdk.model_file.onnx_wire import Shape
from lipsdk_export.exporter.graph import Graph, Node


class NoGradientError(Exception):
    """An operator, or this use of it, has no rule. The message names the use."""


@dataclass(frozen=True)
class Step:
    """What a rule is to compute: the gradient of input `index` of `node`."""

    graph: Graph
    node: Node
    gradients: list[str | None]
    """One for each output of the node, or `None` where nothing depends on that output."""
    index: int

    @property
    def x(self) -> str:
        return self.node.inputs[self.index]

    @property
    def y(self) -> str:
        return self.node.outputs[0]

    @property
    def dy(self) -> str:
        if self.gradients[0] is None or any(self.gradients[1:]):
            raise NoGradientError("with a second output")
        return self.gradients[0]

    @property
    def shape(self) -> Shape:
        return self.graph.shapes[self.x]

    def attribute(self, name: str, default: Any = None) -> Any:
        return self.node.attributes.get(name, default)

    def axis(self, default: int) -> int:
        return int(self.attribute("axis", default)) % len(self.shape)

    def optional_input(self, index: int) -> str | None:
        return self.node.inputs[index] or None if index < len(self.node.inputs) else None

    def fixed_input(self, index: int) -> NDArray[Any] | None:
        name = self.optional_input(index)
        if name is not None and name not in self.graph.constants:
            raise NoGradientError("with computed settings")
        return None if name is None else self.graph.constants[name]

    def require_fixed_weights(self) -> None:
        if self.index != 0:
            raise NoGradientError("with weights that are computed from the video")

    def unbroadcast(self, gradient: str, shape: Shape | None = None) -> str:
        """Sum a gradient of `shape`, the output's by default, over the axes that were stretched."""
        shape = self.graph.shapes[self.y] if shape is None else shape
        added = len(shape) - len(self.shape)
        stretched = [
            axis for axis, size in enumerate(self.shape, added) if size == 1 and shape[axis] != 1
        ]
        if stretched:
            gradient = self.graph("ReduceSum", gradient, stretched)
        if added:
            gradient = self.graph("ReduceSum", gradient, list(range(added)), keepdims=0)
        return gradient

    def zeros_like(self, value: str) -> str:
        return self.graph("ConstantOfShape", self.graph("Shape", value))


type Rule = Callable[[Step], str]
