"""Gradients of arithmetic and of activations."""

import math
from collections.abc import Callable

from lipsdk_export.exporter.gradients.rule import NoGradientError, Rule, Step
from lipsdk_export.exporter.graph import FLOAT, Graph, Operand


def sigmoid_slope(op: Graph, y: str) -> str:
    return op("Mul", y, op("Sub", 1.0, y))


def tanh_slope(op: Graph, y: str) -> str:
    return op("Sub", 1.0, op("Mul", y, y))


def _above(op: Graph, x: Operand, bound: Operand) -> str:
    return op("Cast", op("Greater", x, bound), to=FLOAT)


def _between(op: Graph, x: str, low: Operand, high: Operand) -> str:
    return op("Mul", _above(op, x, low), _above(op, high, x))


def _leaky_slope(op: Graph, x: str, leak: Operand) -> str:
    return op("Add", op("Mul", _above(op, x, 0.0), op("Sub", 1.0, leak)), leak)


def _clip_slope(op: Graph, step: Step) -> str:
    step.require_fixed_weights()
    return _between(op, step.x, step.optional_input(1) or -3e38, step.optional_input(2) or 3e38)


def _power_slope(op: Graph, step: Step) -> str:
    base, exponent = step.node.inputs
    if step.index == 1:
        return op("Mul", step.y, op("Log", base))
    exponent = op("Cast", exponent, to=FLOAT)
    return op("Mul", exponent, op("Pow", base, op("Sub", exponent, 1.0)))


def _quotient_slope(op: Graph, step: Step) -> str:
    divisor = step.node.inputs[1]
    return op("Div", op("Neg", step.y), divisor) if step.index else op("Reciprocal", divisor)


def _extreme_slope(op: Graph, step: Step) -> str:
    """Inputs that tie share the gradient, as in torch."""
    wins = [op("Cast", op("Equal", name, step.y), to=FLOAT) for name in step.node.inputs]
    return op("Div", wins[step.index], op("Sum", *wins))


def _elu_slope(op: Graph, step: Step) -> str:
    return _leaky_slope(op, step.x, op("Add", op("Min", step.y, 0.0), step.attribute("alpha", 1.0)))


def _hard_swish_slope(op: Graph, step: Step) -> str:
    ramp = op("Mul", _between(op, step.x, -3.0, 3.0), op("Div", step.x, 6.0))
    return op("Add", op("HardSigmoid", step.x, alpha=1 / 6), ramp)


SLOPES: dict[str, Callable[[Graph, Step], Operand]] = {
    "Abs": lambda op, s: op("Sign", s.x),
    "Clip": _clip_slope,
    "Cos": lambda op, s: op("Neg", op("Sin", s.x)),
    "Div": _quotient_slope,
    "Elu": _elu_slope,
    "Erf": lambda op, s: op(
        "Mul", op("Exp", op("Neg", op("Mul", s.x, s.x))), 2 / math.sqrt(math.pi)
    ),
    "Exp": lambda op, s: s.y,
    "HardSigmoid": lambda op, s: op("Mul", _between(op, s.y, 0.0, 1.0), s.attribute("alpha", 0.2)),
    "HardSwish": _hard_swish_slope,
    "LeakyRelu": lambda op, s: _leaky_slope(op, s.x, s.attribute("alpha", 0.01)),
    "Log": lambda op, s: op("Reciprocal", s.x),
    "Max": _extreme_slope,
    "Min": _extreme_slope,
    "Mul": lambda op, s: s.node.inputs[1 - s.index],
    "Neg": lambda op, s: -1.0,
    "Pow": _power_slope,
    "Reciprocal": lambda op, s: op("Neg", op("Mul", s.y, s.y)),
    # A step that runtimes can take in their convolutions' own layout, unlike a comparison.
    "Relu": lambda op, s: op("HardSigmoid", s.y, alpha=1e30, beta=0.0),
    "Sigmoid": lambda op, s: sigmoid_slope(op, s.y),
    "Sin": lambda op, s: op("Cos", s.x),
    "Softplus": lambda op, s: op("Sigmoid", s.x),
    "Sqrt": lambda op, s: op("Div", 0.5, s.y),
    "Tanh": lambda op, s: tanh_slope(op, s.y),
}


def _chain(step: Step) -> str:
    slope = SLOPES[step.node.operator](step.graph, step)
    return step.unbroadcast(step.graph("Mul", step.dy, slope))


def _sum(step: Step) -> str:
    return step.unbroadcast(step.dy)


def _difference(step: Step) -> str:
    return step.graph("Neg", _sum(step)) if step.index else _sum(step)


def _where(step: Step) -> str:
    choices: tuple[Operand, Operand] = (step.dy, 0.0) if step.index == 1 else (0.0, step.dy)
    return step.unbroadcast(step.graph("Where", step.node.inputs[0], *choices))


def _cast(step: Step) -> str:
    if step.attribute("to") != FLOAT:
        raise NoGradientError("to double precision")
    return step.dy


RULES: dict[str, Rule] = {
    **dict.fromkeys(SLOPES, _chain),
    "Add": _sum,
    "Cast": _cast,
    "Expand": _sum,
    "Identity": _sum,
    "Sub": _difference,
    "Sum": _sum,
    "Where": _where,
}
