import json
import shutil
import subprocess
from pathlib import Path

import msgspec
import numpy as np
import onnx
import pytest

from lipsdk.engines import GradientGraph
from lipsdk.engines.network import Network
from lipsdk.engines.runtime import open_session
from lipsdk.model_file import INFERENCE, MODEL_FORMAT, WEIGHTS, Model
from lipsdk.profiles.profile import Profile, Report
from lipsdk.unpacking import unpack
from lipsdk_export.exporter import export_model
from lipsdk_export.exporter.checks import random_paddings
from tests.support import small_models

WEB = Path(__file__).parent / "web"

needs_web = pytest.mark.skipif(
    not (shutil.which("node") and (WEB / "node_modules").is_dir()),
    reason="needs Node and onnxruntime-web: run `npm install` in tests/web",
)


class Case:
    """A model, a profile for it, some frames, and what lipsdk itself makes of them."""

    def __init__(self, folder, builder, **options):
        self.path, self.profile = folder / "small.lipmodel", folder / "ana.lipprofile"
        module = small_models.build(builder)
        export_model(module, small_models.manifest(module.task), self.path, **options)
        self.model, random = Model.load(self.path), np.random.default_rng(0)
        self.paddings = random_paddings(self.model, random)
        report = Report(0, 0.0, 0.0, "ort", None, None, paddings_kept=True)
        Profile(self.model.content_hash, "small", report, self.paddings, ()).save(self.profile)
        crop = small_models.CROP
        self.frames = random.random((1, 17, crop.height_px, crop.width_px), np.float32)
        self.outputs = Network(self.model, 1).run(self.frames, self.paddings)


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    return Case(tmp_path_factory.mktemp("case"), small_models.plain)


def stored_paddings(folder):
    shapes = json.loads((folder / "manifest.json").read_text())["paddings"]
    return {
        name: np.fromfile(folder / "paddings" / f"{name}.f32", "<f4").reshape(shape)
        for name, shape in shapes.items()
    }


def test_the_files_alone_read_and_learn(case, cli, tmp_path):
    result = cli("unpack", case.path, "--profile", case.profile, "--out", tmp_path)
    assert result.returncode == 0
    files = {path for path in tmp_path.rglob("*") if path.is_file()}
    assert set(map(Path, result.stdout.splitlines())) == files
    assert {"checkpoint", "optimizer.onnx", "transcripts.onnx", "features.onnx"} == {
        path.name for path in (tmp_path / "ort-training").iterdir()
    }
    inputs = {"frames": case.frames, **stored_paddings(tmp_path)}
    onnx.checker.check_model(tmp_path / "inference.onnx")
    reading = open_session((tmp_path / "inference.onnx").read_bytes(), 1)
    np.testing.assert_array_equal(reading.run(["log_probs"], inputs)[0], case.outputs.log_probs)

    targets = {"targets": np.array([[1, 2]]), "target_lengths": np.array([2])}
    learning = open_session((tmp_path / "gradients" / "transcripts.onnx").read_bytes(), 1)
    _, gradients = GradientGraph(case.model, "transcripts", 1).run(
        {"frames": case.frames, **targets}, case.paddings
    )
    (unpacked,) = learning.run(["padding_1.gradient"], inputs | targets)
    np.testing.assert_array_equal(unpacked, gradients["padding_1"])


def test_a_baked_graph_takes_only_frames(case, tmp_path):
    unpack(case.path, tmp_path, case.profile, bake=True)
    proto = onnx.load(tmp_path / "inference.onnx")
    onnx.checker.check_model(proto)
    assert [port.name for port in proto.graph.input] == ["frames"]
    outputs = open_session(proto.SerializeToString(), 1).run(None, {"frames": case.frames})
    for baked, expected in zip(outputs, case.outputs, strict=True):
        np.testing.assert_allclose(baked, expected, atol=1e-5)


def test_the_starter_unpacks_with_zero_paddings(cli, tmp_path):
    assert cli("unpack", "--out", tmp_path).returncode == 0
    paddings = stored_paddings(tmp_path)
    assert paddings and not any(values.any() for values in paddings.values())


def test_another_models_profile_is_refused(case, cli, tmp_path):
    result = cli("unpack", "--profile", case.profile, "--out", tmp_path / "out")
    assert result.returncode == 1 and "made for another model" in result.stderr
    assert not (tmp_path / "out").exists()


@needs_web
@pytest.mark.parametrize(
    ("name", "int8", "bake"),
    [
        ("plain", False, False),
        ("plain", False, True),
        ("volumetric", False, False),
        ("conformer", False, False),
        ("wide", True, False),
    ],
)
def test_onnxruntime_web_gives_the_same_outputs(name, int8, bake, tmp_path):
    case = Case(tmp_path, getattr(small_models, name), int8=int8)
    unpack(case.path, tmp_path / "web", case.profile, bake=bake)
    case.frames.tofile(tmp_path / "frames.f32")
    command = ["node", WEB / "read.js", tmp_path / "web", tmp_path / "frames.f32"]
    outputs = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    for key, expected in case.outputs._asdict().items():
        # A value on the edge between two bytes may fall either way.
        np.testing.assert_allclose(outputs[key], expected.ravel(), atol=5e-3 if int8 else 1e-4)


@pytest.mark.parametrize("name", ["../../pad", "..\\pad", "c:pad"])
def test_a_paddings_name_cannot_lead_out_of_the_folder(name, case, cli, tmp_path):
    graph = onnx.load_from_string(case.model.members[INFERENCE])
    graph.graph.node.insert(0, onnx.helper.make_node("Identity", [name], ["padding_0"]))
    next(value for value in graph.graph.input if value.name == "padding_0").name = name
    shapes = {name if n == "padding_0" else n: s for n, s in case.model.manifest.paddings.items()}
    manifest = msgspec.structs.replace(case.model.manifest, paddings=shapes)
    members = {INFERENCE: graph.SerializeToString(), WEIGHTS: case.model.members[WEIGHTS]}
    MODEL_FORMAT.write(path := tmp_path / "odd.lipmodel", manifest, members)
    result = cli("unpack", path, "--out", tmp_path / "out")
    assert result.returncode == 1 and "padding's name" in result.stderr
    assert list(tmp_path.iterdir()) == [path]
