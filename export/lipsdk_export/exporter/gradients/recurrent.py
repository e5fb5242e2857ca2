"""Gradients of GRU and LSTM layers, back through time at any length.

The layers give out only their hidden states, so the gates are worked out again from those, for
all frames at once. What is left for the loop is linear in the gradient.
"""

from functools import reduce

from lipsdk_export.exporter.gradients.elementwise import sigmoid_slope, tanh_slope
from lipsdk_export.exporter.gradients.rule import Rule, Step
from lipsdk_export.exporter.graph import TO_THE_END, Graph

# The positions of the operators' inputs.
SEQUENCE, INPUT_WEIGHTS, HIDDEN_WEIGHTS, BIASES, LENGTHS, FIRST_HIDDEN, FIRST_CELL = range(7)


class _Direction:
    """One direction of a layer. Its sequences have the shape [frames, clips, width]."""

    def __init__(self, step: Step, number: int) -> None:
        self.step, self.number, op = step, number, step.graph
        self.backwards = number == 1 or step.attribute("direction") == b"reverse"
        self.hidden = op("Gather", step.y, number, axis=1)
        self.input_weights, self.hidden_weights = (
            op("Gather", step.node.inputs[index], number)
            for index in (INPUT_WEIGHTS, HIDDEN_WEIGHTS)
        )
        self.previous = self.delay(self.hidden, self.state(step.optional_input(FIRST_HIDDEN)))
        self.from_input, self.from_hidden = (
            op("MatMul", values, op("Transpose", weights, perm=[1, 0]))
            for values, weights in (
                (step.node.inputs[SEQUENCE], self.input_weights),
                (self.previous, self.hidden_weights),
            )
        )
        if biases := step.optional_input(BIASES):
            input_bias, hidden_bias = self.split(op("Gather", biases, number), 2)
            self.from_input = op("Add", self.from_input, input_bias)
            self.from_hidden = op("Add", self.from_hidden, hidden_bias)
        gradient, *last_gradients = [*step.gradients, None, None][:3]
        self.gradient = (
            op("Gather", gradient, number, axis=1) if gradient else step.zeros_like(self.hidden)
        )
        self.last_gradients = [self.state(last) for last in last_gradients]

    def state(self, of_all_directions: str | None) -> str:
        op = self.step.graph
        if of_all_directions is None:
            return op("ConstantOfShape", op("Shape", self.hidden, start=1))
        return op("Gather", of_all_directions, self.number)

    def delay(self, sequence: str, first: str) -> str:
        """At each frame, the value of the frame that was read before it."""
        op = self.step.graph
        first = op("Unsqueeze", first, [0])
        if self.backwards:
            return op("Slice", op("Concat", sequence, first, axis=0), [1], [TO_THE_END])
        return op("Slice", op("Concat", first, sequence, axis=0), [0], [-1])

    def split(self, gates: str, count: int) -> list[str]:
        op = self.step.graph
        return op.add("Split", [gates], op.new_names(count), {"axis": -1})


def _product(op: Graph, *factors: str) -> str:
    return reduce(lambda one, other: op("Mul", one, other), factors)


def _gru(op: Graph, layer: _Direction) -> tuple[list[str], str]:
    """The gradients of the first states, and of the gates as the input drives them."""
    inputs, hiddens = layer.split(layer.from_input, 3), layer.split(layer.from_hidden, 3)
    keep, reset = (op("Sigmoid", op("Add", inputs[gate], hiddens[gate])) for gate in (0, 1))
    new = op("Tanh", op("Add", inputs[2], op("Mul", reset, hiddens[2])))
    via_new = op("Mul", op("Sub", 1.0, keep), tanh_slope(op, new))
    via_keep = op("Mul", op("Sub", layer.previous, new), sigmoid_slope(op, keep))
    via_reset = _product(op, via_new, hiddens[2], sigmoid_slope(op, reset))
    hidden_slopes = op("Concat", via_keep, via_reset, op("Mul", via_new, reset), axis=-1)

    def step_back(
        turn: Graph, carried: str, arriving: str, slopes: str, kept: str
    ) -> tuple[list[str], str]:
        hidden = turn("Add", carried, arriving)
        thrice = turn("Concat", hidden, hidden, hidden, axis=-1)
        through_gates = turn("MatMul", turn("Mul", thrice, slopes), layer.hidden_weights)
        return [turn("Add", through_gates, turn("Mul", hidden, kept))], thrice

    first, gradients = op.scan(
        step_back,
        layer.last_gradients[:1],
        [layer.gradient, hidden_slopes, keep],
        backwards=not layer.backwards,
    )
    return first, op("Mul", gradients, op("Concat", via_keep, via_reset, via_new, axis=-1))


def _lstm(op: Graph, layer: _Direction) -> tuple[list[str], str]:
    *gates, candidate = layer.split(op("Add", layer.from_input, layer.from_hidden), 4)
    admit, show, keep = (op("Sigmoid", gate) for gate in gates)
    candidate = op("Tanh", candidate)

    def advance(turn: Graph, cell: str, kept: str, added: str) -> tuple[list[str], str]:
        cell = turn("Add", turn("Mul", cell, kept), added)
        return [cell], cell

    first_cell = layer.state(layer.step.optional_input(FIRST_CELL))
    _, cells = op.scan(
        advance, [first_cell], [keep, op("Mul", admit, candidate)], backwards=layer.backwards
    )
    shown = op("Tanh", cells)
    gate_slopes = op(
        "Concat",
        op("Mul", candidate, sigmoid_slope(op, admit)),
        op("Mul", shown, sigmoid_slope(op, show)),
        op("Mul", layer.delay(cells, first_cell), sigmoid_slope(op, keep)),
        op("Mul", admit, tanh_slope(op, candidate)),
        axis=-1,
    )

    def step_back(
        turn: Graph, hidden: str, cell: str, arriving: str, slopes: str, exposed: str, kept: str
    ) -> tuple[list[str], str]:
        hidden = turn("Add", hidden, arriving)
        cell = turn("Add", cell, turn("Mul", hidden, exposed))
        gates = turn("Mul", turn("Concat", cell, hidden, cell, cell, axis=-1), slopes)
        return [turn("MatMul", gates, layer.hidden_weights), turn("Mul", cell, kept)], gates

    sequences = [layer.gradient, gate_slopes, op("Mul", show, tanh_slope(op, shown)), keep]
    return op.scan(step_back, layer.last_gradients, sequences, backwards=not layer.backwards)


def _recurrent(step: Step) -> str:
    if step.index not in (SEQUENCE, FIRST_HIDDEN, FIRST_CELL):
        step.require_fixed_weights()
    op, differentiate = step.graph, _gru if step.node.operator == "GRU" else _lstm
    parts = []
    for number in range(2 if step.attribute("direction") == b"bidirectional" else 1):
        layer = _Direction(step, number)
        first_states, gates = differentiate(op, layer)
        if step.index == SEQUENCE:
            parts.append(op("MatMul", gates, layer.input_weights))
        else:
            parts.append(op("Unsqueeze", first_states[step.index - FIRST_HIDDEN], [0]))
    return op("Sum", *parts) if step.index == SEQUENCE else op("Concat", *parts, axis=0)


RULES: dict[str, Rule] = {"GRU": _recurrent, "LSTM": _recurrent}
