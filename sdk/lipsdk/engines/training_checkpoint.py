"""Writing the checkpoint of onnxruntime-training, which only that build can otherwise make.

Slot numbers are those of its ort_training_checkpoint.fbs.
"""

from collections.abc import Sequence

import flatbuffers
import numpy as np

from lipsdk.arrays import Floats, Paddings
from lipsdk.model_file.onnx_wire import FLOAT

_FILE_IDENTIFIER = b"ODTC"
_VERSION = 2
_OFFSET_BYTES = 4


def encode_checkpoint(paddings: Paddings) -> bytes:
    """The paddings as the parameters to learn, with no frozen ones and a fresh optimiser."""
    builder = flatbuffers.Builder()
    learned = _vector(builder, [_tensor(builder, *named) for named in paddings.items()])
    state = _table(builder, {0: learned, 1: _vector(builder, [])})
    builder.Finish(_table(builder, {1: state}, {0: _VERSION}), _FILE_IDENTIFIER)
    return bytes(builder.Output())


def _tensor(builder: flatbuffers.Builder, name: str, values: Floats) -> int:
    parts = {
        0: builder.CreateString(name),
        2: builder.CreateNumpyVector(np.array(values.shape, np.int64)),
        4: builder.CreateByteVector(values.astype("<f4").tobytes()),
    }
    return _table(builder, parts, {3: FLOAT})


def _table(
    builder: flatbuffers.Builder, offsets: dict[int, int], numbers: dict[int, int] | None = None
) -> int:
    numbers = numbers or {}
    builder.StartObject(max(offsets | numbers) + 1)
    for slot, offset in offsets.items():
        builder.PrependUOffsetTRelativeSlot(slot, offset, 0)
    for slot, number in numbers.items():
        builder.PrependInt32Slot(slot, number, 0)
    return int(builder.EndObject())


def _vector(builder: flatbuffers.Builder, offsets: Sequence[int]) -> int:
    builder.StartVector(_OFFSET_BYTES, len(offsets), _OFFSET_BYTES)
    for offset in reversed(offsets):
        builder.PrependUOffsetTRelative(offset)
    return int(builder.EndVector())
