"""Bundles MediaPipe's face networks as lipsdk is built, so that an install works offline.

MediaPipe's current wheels hold no networks. Release 0.10.21 is the last that does, and its
landmark network is several times faster than the one that Google offers for download.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
import zipimport
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

BUNDLE = "assets/face-mesh-0.10.21.task"
REQUIREMENT = "mediapipe==0.10.21"
# Nothing is installed from it, so one wheel serves every system.
WHEEL = "mediapipe-0.10.21-cp312-cp312-manylinux_2_28_x86_64.whl"
WHEEL_TAGS = ["--python-version=3.12", "--implementation=cp", "--platform=manylinux_2_28_x86_64"]
WHEEL_SHA256 = "956eb1ebc275c629e61b085b2cab89c3a5b9e93bad1bb107348d98dafb5a4bb5"
VALUES_WITHOUT_IRISES, VALUES_WITH_IRISES = 3 * 468, 3 * 478
NOTICE = """\
These networks are from MediaPipe 0.10.21, copyright The MediaPipe Authors, under LICENSE.
lipsdk changed face_landmarks_detector.tflite: its output repeats ten points in place of irises.
"""


class FaceModelHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        scratch, bundle = Path(self._scratch.name), Path(self.root, BUNDLE)
        if not bundle.exists():
            made = bundled(download(scratch), scratch / bundle.name)
            # An editable install reads it in the checkout. Other builds leave the checkout alone.
            bundle = shutil.move(made, bundle) if version == "editable" else made
        if version != "editable":
            build_data["force_include"][str(bundle)] = f"lipsdk/{BUNDLE}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()


def download(folder: Path) -> Path:
    """Through pip, with the user's own index, proxy and cache."""
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--dest", folder]
    # Constraints are for the MediaPipe that is being installed.
    environment = {name: value for name, value in os.environ.items() if name != "PIP_CONSTRAINT"}
    if subprocess.call(
        [*command, "--only-binary=:all:", *WHEEL_TAGS, REQUIREMENT], env=environment
    ):
        sys.exit(f"pip cannot download {WHEEL}; offline, set PIP_FIND_LINKS to a folder with it")
    wheel = next(folder.glob("*.whl"))
    if hashlib.sha256(wheel.read_bytes()).hexdigest() != WHEEL_SHA256:
        sys.exit(f"the package index gave a {wheel.name} that is not the one that Google published")
    return wheel


def bundled(wheel: Path, path: Path) -> Path:
    """Write the archive that MediaPipe's face landmarker opens."""
    source, modules = zipfile.Path(wheel), "mediapipe/modules"
    detector = source / modules / "face_detection/face_detection_short_range.tflite"
    landmarks = source / modules / "face_landmark/face_landmark.tflite"
    members = {
        "face_detector.tflite": detector.read_bytes(),
        "face_landmarks_detector.tflite": with_irises(landmarks.read_bytes(), tflite_schema(wheel)),
        "LICENSE": (source / "mediapipe-0.10.21.dist-info/LICENSE").read_bytes(),
        "NOTICE": NOTICE.encode(),
    }
    source.root.close()
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return path


def tflite_schema(wheel: Path) -> Any:
    importer = zipimport.zipimporter(str(wheel / "mediapipe/tasks/metadata"))
    schema = module_from_spec(importer.find_spec("schema_py_generated"))
    importer.exec_module(schema)
    return schema


def with_irises(network: bytes, schema: Any) -> bytes:
    """The landmarker insists on ten iris points. Copies of others leave the face's box as it is."""
    model = schema.ModelT.InitFromObj(schema.Model.GetRootAs(network))
    (graph,) = model.subgraphs

    def tensor(shape: list[int], element_type: int, content: np.ndarray | None = None) -> int:
        model.buffers.append(filled(schema.BufferT(), data=content))
        fields = {"shape": shape, "type": element_type, "buffer": len(model.buffers) - 1}
        graph.tensors.append(filled(schema.TensorT(), **fields))
        return len(graph.tensors) - 1

    places = np.arange(VALUES_WITH_IRISES, dtype="<i4") % VALUES_WITHOUT_IRISES
    indices = tensor([VALUES_WITH_IRISES], schema.TensorType.INT32, places.view(np.uint8))
    points = tensor([1, 1, 1, VALUES_WITH_IRISES], schema.TensorType.FLOAT32)
    code = schema.BuiltinOperator.GATHER
    model.operatorCodes.append(
        filled(schema.OperatorCodeT(), builtinCode=code, deprecatedBuiltinCode=code)
    )
    gather = filled(
        schema.OperatorT(),
        opcodeIndex=len(model.operatorCodes) - 1,
        inputs=[graph.outputs[0], indices],
        outputs=[points],
        builtinOptionsType=schema.BuiltinOptions.GatherOptions,
        builtinOptions=filled(schema.GatherOptionsT(), axis=3),
    )
    graph.operators.append(gather)
    graph.outputs = [points, *graph.outputs[1:]]
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def filled[Table](table: Table, **fields: object) -> Table:
    vars(table).update(fields)
    return table
