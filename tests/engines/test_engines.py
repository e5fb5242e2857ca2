"""Both engines against torch. This file also runs where onnxruntime-training is and torch is not.

A run with torch writes its cases to the folder named by LIPSDK_ENGINE_CASES, for a run without.
"""

import os
import subprocess
import sys
from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

import lipsdk
from lipsdk import engines
from lipsdk.engines import GradientGraph, installed_engine, microbatches, open_engine
from lipsdk.engines.network import Network
from lipsdk.errors import EnrollmentError, FrameError, ModelError, ProfileError, SetupError
from lipsdk.model_file import GRADIENTS, Model

pytestmark = pytest.mark.filterwarnings("ignore:Using padding='same'")

RATE = 0.02
HAS_TORCH = find_spec("torch") is not None


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    named = os.environ.get("LIPSDK_ENGINE_CASES")
    if not HAS_TORCH:
        return Path(named) if named else pytest.skip("needs torch or LIPSDK_ENGINE_CASES")
    from tests.support.engine_cases import write_cases

    folder = Path(named) if named else tmp_path_factory.mktemp("cases")
    write_cases(folder, RATE)
    return folder


@pytest.fixture(params=sorted({"ort", installed_engine()}))
def engine_name(request):
    return request.param


class Case:
    def __init__(self, path, engine_name):
        self.name = path.stem
        model_name, self.objective = path.stem.split(".")
        self.model = Model.load(path.with_name(f"{model_name}.lipmodel"))
        self.groups = defaultdict(dict)
        with np.load(path) as arrays:
            for key, values in arrays.items():
                group, name = key.split("/")
                self.groups[group][name] = values
        self.start, self.batches = self["start"], [self["batch0"], self["batch1"]]
        self.engine = open_engine(self.model, self.objective, engine_name, threads=1)

    def __getitem__(self, group):
        return self.groups[group]

    @cached_property
    def graph(self):
        return GradientGraph(self.model, self.objective, 1)

    def learn(self):
        self.engine.reset(self.start)
        for batch in self.batches * 2:
            self.engine.step(batch, RATE)
        return self.engine.paddings()

    def loss_and_gradients(self, batch):
        self.engine.reset(self.start)
        loss = self.engine.step(batch, RATE)
        if self.engine.name == "ort":
            return loss, self.graph.run(batch, self.start)[1]
        gradients = {}
        for name in self.start:
            parameter = self.engine._state.get_parameter(name)
            gradient = parameter.grad
            gradients[name] = gradient.numpy().copy()
        return loss, gradients

    def assert_close(self, ours, theirs, tolerance):
        assert ours.keys() == theirs.keys()
        for name, values in theirs.items():
            error = np.linalg.norm(ours[name] - values)
            assert error <= tolerance * np.linalg.norm(values), (self.name, name)


@pytest.fixture
def cases(folder, engine_name):
    paths = sorted(folder.glob("*.npz"))
    assert len(paths) > 20
    return (Case(path, engine_name) for path in paths)


@pytest.fixture
def plain(folder, engine_name):
    return Case(folder / "plain.transcripts.npz", engine_name)


@pytest.mark.parametrize("large_bytes", [0, 10**9], ids=["as a large one", "as a small one"])
def test_an_int8_model_reads_and_learns(folder, plain, engine_name, large_bytes, monkeypatch):
    monkeypatch.setattr(engines, "LARGE_MODEL_BYTES", large_bytes)
    model, batch = Model.load(folder / f"int8-{large_bytes}.lipmodel"), plain.batches[1]
    engine = open_engine(model, "transcripts", engine_name, threads=1)
    losses = [engine.step(batch, RATE) for _ in range(4)]
    assert losses == sorted(losses, reverse=True) and losses[-1] < losses[0]
    log_probs = Network(model, 1).run(batch["frames"], engine.paddings()).log_probs
    np.testing.assert_allclose(np.exp(log_probs).sum(2), 1, atol=1e-5)


@pytest.mark.parametrize("pixels_per_part", [10**9, 4000], ids=["whole", "in uneven parts"])
def test_gradients_match_torch_at_two_lengths(cases, pixels_per_part, monkeypatch):
    monkeypatch.setattr(microbatches, "PIXELS_PER_MICROBATCH", pixels_per_part)
    for case in cases:
        for number, batch in enumerate(case.batches):
            loss, gradients = case.loss_and_gradients(batch)
            assert loss == pytest.approx(case[f"outputs{number}"]["loss"], rel=1e-4, abs=1e-4)
            case.assert_close(gradients, case[f"gradients{number}"], 1e-3)


def test_reading_matches_torch_on_the_installed_runtime(folder):
    for path in folder.glob("*.transcripts.npz"):
        case = Case(path, "ort")
        outputs = Network(case.model, 1).run(case.batches[1]["frames"], case.start)
        np.testing.assert_allclose(outputs.log_probs, case["outputs1"]["log_probs"], atol=1e-4)


def test_engines_and_torch_reach_the_same_paddings(cases):
    for case in cases:
        learned = case.learn()
        case.assert_close(learned, case["by_ort"], 1e-4)
        case.assert_close(learned, case["by_torch"], 1e-4)


def moving_takes(texts):
    """Two takes of each text, in which a pattern of its own fades in and out."""
    random, times_s = np.random.default_rng(0), np.arange(16) / 25
    swing = np.sin(np.linspace(0, np.pi, len(times_s)))[:, None, None]
    takes = []
    for text in texts:
        pattern = random.uniform(-100, 100, (11, 14))
        for _ in range(2):
            pixels = 128 + swing * pattern + random.normal(0, 2, (len(times_s), 11, 14))
            takes.append(lipsdk.Take(times_s, pixels.astype(np.uint8), None, text, "take"))
    return takes


def test_modules_of_every_convention_enroll(folder, engine_name):
    paths = sorted(folder.glob("varied/*.lipmodel"))
    assert len(paths) == 20
    for path in paths:
        reader = lipsdk.load(path, threads=1, engine=engine_name)
        reads_words = reader.manifest.vocabulary.task == "words"
        profile = reader.enroll(moving_takes(["a" if reads_words else "ab"]))
        assert profile.report.engine == engine_name, path.stem
        assert any(values.any() for values in profile.paddings.values()), path.stem


def test_a_module_that_gives_only_logits_learns_own_phrases(folder, engine_name):
    reader = lipsdk.load(folder / "varied" / "logits_alone.lipmodel", threads=1, engine=engine_name)
    takes = moving_takes(["Water", "Help", "Thank you"])
    personal = reader.with_profile(reader.enroll(takes, own_phrases=True))
    assert [personal.read_take(take).best_guess for take in takes] == [t.text for t in takes]


def test_learning_lowers_the_loss_and_leaves_the_model_file_alone(plain):
    before = plain.model.path.read_bytes()
    losses = [plain.engine.step(plain.batches[1], 0.1) for _ in range(30)]
    assert losses[-1] < 0.9 * losses[0]
    assert plain.model.path.read_bytes() == before


def test_reset_clears_the_optimiser_and_shares_no_memory(plain):
    start = {name: values.copy() for name, values in plain.start.items()}
    first = plain.learn()
    plain.engine.step(plain.batches[0], RATE)
    plain.assert_close(plain.learn(), first, 0)
    plain.assert_close(plain.start, start, 0)


def test_a_target_that_cannot_fit_counts_for_nothing(plain):
    frames = plain.batches[0]["frames"]
    too_long, fitting = [1, 1, 2, 2], [1, 2, 2, 3]
    both = {"targets": np.array([too_long, fitting]), "target_lengths": np.array([4, 4])}
    loss, gradients = plain.loss_and_gradients({"frames": frames, **both})
    second = {name: values[1:] for name, values in {"frames": frames, **both}.items()}
    second_loss, second_gradients = plain.loss_and_gradients(second)
    assert loss == pytest.approx(second_loss / 2) and loss > 0
    plain.assert_close(gradients, {name: g / 2 for name, g in second_gradients.items()}, 1e-5)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"frames": np.zeros((2, 5, 9, 9), np.float32)}, FrameError, "11, 14"),
        ({"frames": np.full((2, 5, 11, 14), np.nan, np.float32)}, FrameError, "NaN"),
        ({"targets": np.ones((2, 3), np.int32)}, EnrollmentError, "int64"),
        ({"targets": np.ones((3, 3), np.int64)}, EnrollmentError, r"\[2, any\]"),
        ({"targets": np.full((2, 3), 5)}, EnrollmentError, "from 0 to 4"),
        ({"target_lengths": np.array([1, 9])}, EnrollmentError, "from 0 to 3"),
        ({"labels": np.ones(2)}, EnrollmentError, "labels"),
    ],
)
def test_a_bad_batch_is_named_and_changes_nothing(plain, change, error, message):
    with pytest.raises(error, match=message):
        plain.engine.step(plain.batches[0] | change, RATE)
    plain.assert_close(plain.engine.paddings(), plain.model.zero_paddings(), 0)


def test_paddings_of_another_model_are_refused(plain):
    with pytest.raises(ProfileError, match="another model"):
        plain.engine.reset({"padding_0": np.zeros((1, 3), np.float32)})


def test_a_graph_that_cannot_load_is_one_quiet_line(plain, engine_name, capfd):
    member = GRADIENTS["transcripts"]
    broken = plain.model.members[member].replace(b"Softmax", b"Softmix")
    model = replace(plain.model, members={**plain.model.members, member: broken})
    with pytest.raises(ModelError, match=r"^[^\n]*plain\.lipmodel[^\n]*$"):
        open_engine(model, "transcripts", engine_name)
    assert capfd.readouterr() == ("", "")


def test_a_graph_that_cannot_run_is_one_quiet_line(folder, engine_name, capfd):
    case = Case(folder / "plain.features.npz", engine_name)
    batch = case.batches[0] | {"feature_gradients": case.batches[0]["feature_gradients"][:, :2]}
    with pytest.raises(ModelError, match=r"^[^\n]*plain\.lipmodel[^\n]*$"):
        case.engine.step(batch, RATE)
    assert capfd.readouterr() == ("", "")


def test_choosing_an_engine(folder):
    model = Model.load(folder / "resnet.lipmodel")
    assert open_engine(model, "transcripts").name == installed_engine()
    with pytest.raises(ModelError, match="cannot learn from features"):
        open_engine(model, "features")
    with pytest.raises(SetupError, match="choose auto, ort or ort-training"):
        open_engine(model, "transcripts", "torch")
    if not HAS_TORCH:
        assert installed_engine() == "ort-training"
    elif installed_engine() == "ort":
        with pytest.raises(SetupError, match="pip install onnxruntime-training-cpu"):
            open_engine(model, "transcripts", "ort-training")


def test_a_device_learns_without_torch_onnx_or_telemetry(folder):
    script = """
import os, sys
sys.modules.update(torch=None, onnx=None)
from lipsdk.engines import open_engine
from lipsdk.model_file import Model
open_engine(Model.load(sys.argv[1]), "transcripts")
print(os.environ["ORT_DISABLE_TELEMETRY"])
"""
    result = subprocess.run(
        [sys.executable, "-c", script, folder / "plain.lipmodel"],
        env=os.environ | {"ORT_DISABLE_TELEMETRY": "0"},
        capture_output=True,
        text=True,
    )
    assert (result.stdout, result.stderr) == ("1\n", "")
