"""Just enough of ONNX's protobuf encoding to vet and join graphs without the onnx package.

Field numbers are those of onnx.proto. Every fault is a `ValueError`.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from lipsdk.arrays import Floats

type Shape = tuple[int | None, ...]
"""A size for each axis, or `None` where it is free."""
type Chunk = bytes | memoryview

VARINT, FIXED_64, DELIMITED, FIXED_32 = 0, 1, 2, 5
FLOAT = 1
ELEMENT_TYPES = {FLOAT: "<f4", 2: "u1", 3: "i1", 6: "<i4", 7: "<i8", 9: "?", 11: "<f8"}
# Operators outside the standard can open files, so only those of the training artifacts pass.
TRAINING_OPERATORS = {b"InPlaceAccumulatorV2", b"AdamWOptimizer"}
MAX_FIELDS = 1_000_000
MAX_NESTING = 8
MAX_RANK = 16


@dataclass
class Signature:
    inputs: dict[str, Shape] = field(default_factory=dict)
    outputs: dict[str, Shape] = field(default_factory=dict)


class Inspector:
    """Reads the graphs of one file, within one budget of work for them all."""

    def __init__(self) -> None:
        self._fields_left = MAX_FIELDS

    def inspect(self, model: bytes) -> Signature:
        """Check that a serialized model is self-contained and finite, and give its signature."""
        signature = Signature()
        for number, content in self._messages(memoryview(model)):
            if number == 7:
                self._graph(content, signature, depth=0)
            elif number in (20, 25):
                raise ValueError("a graph holds functions or training information")
        return signature

    def merge(self, parts: Iterable[bytes], constants: Mapping[str, Floats]) -> bytes:
        """One model from vetted fragments, with `constants` in place of the inputs so named.

        Concatenation would do for onnxruntime, but not every protobuf reader merges messages.
        """
        model: list[Chunk] = []
        graph: list[Chunk] = []
        for part in parts:
            for number, content in self._fields(memoryview(part)):
                if isinstance(content, int):
                    model.append(_varint(number << 3 | VARINT) + _varint(content))
                elif number != 7:
                    model += _delimited(number, [content])
                else:
                    for inner, message in self._messages(content):
                        if inner != 11 or self._name(message) not in constants:
                            graph += _delimited(inner, [message])
        for name, values in constants.items():
            graph += _tensor_field(name, values)
        return b"".join(model + _delimited(7, graph))

    def _graph(self, graph: memoryview, signature: Signature, depth: int) -> None:
        if depth > MAX_NESTING:
            raise ValueError("graphs are nested too deeply")
        for number, content in self._messages(graph):
            if number == 1:
                self._node(content, depth)
            elif number == 5:
                self._tensor(content)
            elif number in (11, 12):
                ports = signature.inputs if number == 11 else signature.outputs
                ports[self._name(content)] = self._shape(content)
            elif number == 15:
                raise ValueError("a graph holds sparse weights")

    def _node(self, node: memoryview, depth: int) -> None:
        operator = domain = b""
        for number, content in self._messages(node):
            if number == 4:
                operator = content.tobytes()
            elif number == 7:
                domain = content.tobytes()
            elif number == 5:
                self._attribute(content, depth)
        if domain and operator not in TRAINING_OPERATORS:
            raise ValueError(f"{operator[:60]!r} is not a standard ONNX operator")

    def _attribute(self, attribute: memoryview, depth: int) -> None:
        for number, content in self._messages(attribute):
            if number in (5, 10):
                self._tensor(content)
            elif number in (6, 11):
                self._graph(content, Signature(), depth + 1)
            elif number in (22, 23):
                raise ValueError("a graph holds sparse weights")

    def _tensor(self, tensor: memoryview) -> None:
        sizes: list[int] = []
        element_type, raw = None, tensor[:0]
        for number, content in self._fields(tensor):
            if number == 13 or (number == 14 and content != 0):
                raise ValueError("a graph points at external data")
            if number == 1 and isinstance(content, int) and len(sizes) < MAX_RANK:
                sizes.append(content)
            elif number == 2 and isinstance(content, int):
                element_type = ELEMENT_TYPES.get(content)
            elif number == 9 and isinstance(content, memoryview):
                raw = content
            elif number not in (8, 12, 14):
                raise ValueError("a weight is not stored as raw bytes")
        if element_type is None:
            raise ValueError("a weight has an unknown type")
        values = np.frombuffer(raw, element_type)
        if values.size != math.prod(sizes):
            raise ValueError("a weight does not match its shape")
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            raise ValueError("a weight is NaN or infinite")

    def _name(self, port: memoryview) -> str:
        return self._child(port, 1).tobytes().decode()

    def _shape(self, port: memoryview) -> Shape:
        shape = self._child(self._child(self._child(port, 2), 1), 2)
        sizes = (dict(self._fields(axis)).get(1) for _, axis in self._messages(shape))
        return tuple(size if isinstance(size, int) else None for size in sizes)

    def _child(self, message: memoryview, number: int) -> memoryview:
        return dict(self._messages(message)).get(number, message[:0])

    def _messages(self, message: memoryview) -> Iterator[tuple[int, memoryview]]:
        for number, content in self._fields(message):
            if not isinstance(content, int):
                yield number, content

    def _fields(self, message: memoryview) -> Iterator[tuple[int, int | memoryview]]:
        at, end = 0, len(message)
        while at < end:
            self._fields_left -= 1
            if self._fields_left < 0:
                raise ValueError("the graphs are too large")
            key, at = _read_varint(message, at)
            encoding = key & 7
            if encoding == DELIMITED:
                length, at = _read_varint(message, at)
                yield key >> 3, message[at : at + length]
                at += length
            elif encoding == VARINT:
                value, at = _read_varint(message, at)
                yield key >> 3, value
            elif encoding in (FIXED_32, FIXED_64):
                length = 4 if encoding == FIXED_32 else 8
                yield key >> 3, int.from_bytes(message[at : at + length], "little")
                at += length
            else:
                raise ValueError("a graph is not ONNX")
            # Protobuf cuts a key to 32 bits, so a longer one could pass for another field.
            if key >> 32 or at > end:
                raise ValueError("a graph is cut short or is not ONNX")


def describe_shape(shape: Shape) -> str:
    return f"[{', '.join('any' if size is None else str(size) for size in shape)}]"


def _tensor_field(name: str, values: Floats) -> list[Chunk]:
    """A weight, as a field of a graph."""
    numbers = [*((1, size) for size in values.shape), (2, FLOAT)]
    header = b"".join(_varint(number << 3 | VARINT) + _varint(value) for number, value in numbers)
    raw = values.astype("<f4").tobytes()
    return _delimited(5, [header, *_delimited(8, [name.encode()]), *_delimited(9, [raw])])


def _delimited(number: int, chunks: list[Chunk]) -> list[Chunk]:
    return [_varint(number << 3 | DELIMITED) + _varint(sum(map(len, chunks))), *chunks]


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)


def _read_varint(message: memoryview, at: int) -> tuple[int, int]:
    value = shift = 0
    while at < len(message) and shift < 70:
        byte = message[at]
        at += 1
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value, at
        shift += 7
    raise ValueError("a graph is cut short or is not ONNX")
