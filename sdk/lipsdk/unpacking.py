"""A model and a profile as plain files, for runtimes on Android, iOS and the web."""

import logging
from collections.abc import Iterator
from pathlib import Path

import msgspec

from lipsdk.arrays import Paddings, StrPath
from lipsdk.atomic import replacing
from lipsdk.engines.training_checkpoint import encode_checkpoint
from lipsdk.model_file import OPTIMIZER, Model
from lipsdk.profiles.profile import Profile
from lipsdk.reader import load

_log = logging.getLogger(__name__)


def unpack(
    model: StrPath | None,
    folder: StrPath,
    profile: Profile | StrPath | None = None,
    *,
    bake: bool = False,
) -> list[Path]:
    """Write a model's graphs and a profile's paddings under `folder`, and give the files' paths.

    With `bake`, there is one graph, for reading, and the paddings are constants inside it.
    """
    reader = load(model).with_profile(profile)
    # A profile without takes may read with an earlier starter.
    loaded, fitted = reader._view.recogniser.model, reader.profile
    if fitted and fitted.phrases:
        _log.warning("Own phrases are matched outside the graphs, so they are not unpacked.")
    paddings = fitted.paddings if fitted else loaded.zero_paddings()
    written = []
    for name, content in (_baked if bake else _parts)(loaded, paddings):
        written.append(Path(folder, name))
        with replacing(written[-1], private=fitted is not None) as file:
            file.write(content)
    return written


def _baked(model: Model, paddings: Paddings) -> Iterator[tuple[str, bytes]]:
    yield "manifest.json", _json(msgspec.structs.replace(model.manifest, paddings={}))
    yield "inference.onnx", model.inference_graph(baked=paddings)


def _parts(model: Model, paddings: Paddings) -> Iterator[tuple[str, bytes]]:
    yield "manifest.json", _json(model.manifest)
    yield "inference.onnx", model.inference_graph()
    for name, values in paddings.items():
        yield f"paddings/{name}.f32", values.astype("<f4").tobytes()
    for objective in model.objectives:
        yield f"gradients/{objective}.onnx", model.gradient_graph(objective)
        yield f"ort-training/{objective}.onnx", model.training_graph(objective)
    if model.objectives:
        yield "ort-training/optimizer.onnx", model.members[OPTIMIZER]
        yield "ort-training/checkpoint", encode_checkpoint(paddings)


def _json(value: msgspec.Struct) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value))
