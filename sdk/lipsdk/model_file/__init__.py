"""The .lipmodel file: a manifest, the weights, and the graphs that share them.

Serialized protobufs merge by concatenation, so a whole ONNX model is a graph's bytes followed by
the weights' bytes, and the weights are stored once.
"""

import hashlib
import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Self

import msgspec
import numpy as np

from lipsdk.archive import ArchiveFormat
from lipsdk.arrays import Paddings
from lipsdk.errors import ModelError, ProfileError
from lipsdk.limits import MAX_MODEL_BYTES
from lipsdk.manifest import Manifest
from lipsdk.model_file.onnx_wire import Inspector, Shape, Signature

type Objective = Literal["transcripts", "features"]

MODEL_FORMAT = ArchiveFormat("lipmodel", 1, MAX_MODEL_BYTES, ModelError, private=False)
WEIGHTS = "weights.pb"
INFERENCE = "inference.pb"
GRADIENTS: dict[Objective, str] = {
    "transcripts": "gradients/transcripts.pb",
    "features": "gradients/features.pb",
}
ACCUMULATORS = "ort-training/accumulators.pb"
OPTIMIZER = "ort-training/optimizer.onnx"
OWN_HASH = "own-hash.txt"
MAX_PADDING_VALUES = 1 << 24

# A padding's name becomes a file's name when a model is unpacked.
_PADDING_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")
# lipsdk 0.1.0 wrote no OWN_HASH. This is its starter's, by the hash that the starter inherits.
_RELEASED_OWN_HASHES = {
    "698985a623ce3365e44a78f3a0c4e6d0308906d69e34419b7429a9e0077f2ea2": (
        b"b4acf06644d1b43225d5857db9ba520f783ca447c8518c6b0ca2e3f7f69a53c8"
    )
}


def gradient_name(padding: str) -> str:
    return f"{padding}.gradient"


@dataclass(frozen=True, eq=False)
class Model:
    path: Path
    manifest: Manifest
    members: Mapping[str, bytes] = field(repr=False)
    content_hash: str
    """Covers what a profile depends on, so a new name or licence does not change it."""
    signatures: Mapping[str, Signature] = field(repr=False)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        path = Path(path)
        with MODEL_FORMAT.read(path, Manifest) as (manifest, archive):
            names = [WEIGHTS, INFERENCE]
            if gradients := [name for name in GRADIENTS.values() if name in archive.namelist()]:
                names += [*gradients, ACCUMULATORS, OPTIMIZER]
            names += {OWN_HASH}.intersection(archive.namelist())
            return cls.assemble(path, manifest, {name: archive.read(name) for name in names})

    @classmethod
    def assemble(cls, path: Path, manifest: Manifest, members: Mapping[str, bytes]) -> Self:
        """Vet the parts of a model, raising `ValueError` where they are unsound."""
        inspector = Inspector()
        signatures = {
            name: inspector.inspect(part) for name, part in members.items() if name != OWN_HASH
        }
        _check_signatures(manifest, signatures)
        # Unset fields are left out, so that a release which adds one keeps every model's hash.
        crop = {k: v for k, v in msgspec.structs.asdict(manifest.crop).items() if v is not None}
        recipe = (crop, manifest.vocabulary, manifest.paddings)
        digest = hashlib.sha256(msgspec.json.encode(recipe, order="deterministic"))
        digest.update(members[INFERENCE])
        digest.update(members[WEIGHTS])
        content_hash = digest.hexdigest()
        if inherited := manifest.inherited_hash:
            # A model that was changed after its export no longer reads as its predecessor did.
            own = content_hash.encode()
            members = {OWN_HASH: _RELEASED_OWN_HASHES.get(inherited, own), **members}
            content_hash = inherited if members[OWN_HASH] == own else content_hash
        return cls(path, manifest, members, content_hash, signatures)

    def replacing(self, earlier: "Model") -> Self:
        """This model, which has inherited nothing yet, taking over the profiles of `earlier`."""
        manifest = msgspec.structs.replace(self.manifest, inherited_hash=earlier.content_hash)
        members = {**self.members, OWN_HASH: self.content_hash.encode()}
        return replace(self, manifest=manifest, members=members, content_hash=earlier.content_hash)

    def save(self) -> None:
        MODEL_FORMAT.write(self.path, self.manifest, self.members)

    @property
    def objectives(self) -> tuple[Objective, ...]:
        """What the paddings can be learned from. Empty in a model exported for reading only."""
        return tuple(objective for objective, name in GRADIENTS.items() if name in self.members)

    def zero_paddings(self) -> Paddings:
        return {name: np.zeros(shape, np.float32) for name, shape in self.manifest.paddings.items()}

    def check_paddings(self, paddings: Paddings) -> None:
        if {name: values.shape for name, values in paddings.items()} != self.manifest.paddings:
            raise ProfileError(f"{self.path}: these paddings were made for another model")

    def inference_graph(self, baked: Paddings | None = None) -> bytes:
        """With `baked`, those paddings are constants and `frames` is the only input."""
        return self._merged(INFERENCE, WEIGHTS, constants=baked)

    def gradient_graph(self, objective: Objective) -> bytes:
        return self._merged(GRADIENTS[objective], WEIGHTS)

    def training_graph(self, objective: Objective) -> bytes:
        """The gradient graph in the form that onnxruntime-training takes."""
        return self._merged(GRADIENTS[objective], WEIGHTS, ACCUMULATORS)

    def _merged(self, *names: str, constants: Paddings | None = None) -> bytes:
        return Inspector().merge((self.members[name] for name in names), constants or {})


def _check_signatures(manifest: Manifest, signatures: Mapping[str, Signature]) -> None:
    if not all(map(_PADDING_NAME.fullmatch, manifest.paddings)):
        raise ValueError("a padding's name is not a plain identifier")
    shapes = manifest.paddings.values()
    if not all(len(shape) == 2 and min(shape) > 0 for shape in shapes):
        raise ValueError("a padding has an impossible shape")
    if sum(map(math.prod, shapes)) > MAX_PADDING_VALUES:
        raise ValueError("the paddings are too large")

    crop, vocabulary = manifest.crop, manifest.vocabulary
    sentences = vocabulary.task == "sentences"
    inputs: dict[str, Shape] = {"frames": (None, None, crop.height_px, crop.width_px)}
    inputs |= manifest.paddings
    tokens = len(vocabulary.tokens)
    outputs: dict[str, Shape] = {"log_probs": (None, None, tokens) if sentences else (None, tokens)}
    features = signatures[INFERENCE].outputs.get("features", ())
    if len(features) == 3:
        outputs["features"] = features
    if manifest.feature_widths and features[2:] != (sum(manifest.feature_widths),):
        raise ValueError("feature_widths do not add up to the width of the features")
    targets: dict[str, Shape] = (
        {"targets": (None, None), "target_lengths": (None,)} if sentences else {"targets": (None,)}
    )
    gradients: dict[str, Shape] = {"loss": ()}
    gradients |= {gradient_name(name): shape for name, shape in manifest.paddings.items()}
    expected = {
        WEIGHTS: Signature(),
        INFERENCE: Signature(inputs, outputs),
        GRADIENTS["transcripts"]: Signature(inputs | targets, gradients),
        GRADIENTS["features"]: Signature(inputs | {"feature_gradients": features}, gradients),
    }
    for name, signature in signatures.items():
        if signature != expected.get(name, signature):
            raise ValueError(f"the inputs or outputs of {name} do not match the manifest")
