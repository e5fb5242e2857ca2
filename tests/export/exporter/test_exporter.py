import copy
import itertools
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
import torch
from torch import nn
from torch.nn import functional

from lipsdk.engines import GradientGraph, open_engine
from lipsdk.engines.network import Network
from lipsdk.errors import FrameError, ModelError, ProfileError
from lipsdk.model_file import Model
from lipsdk_export.exporter import ExportError, PaddedModule, export_model, gradients, standardise
from lipsdk_export.exporter.checks import random_batch, random_paddings, torch_gradients
from tests.support.small_models import (
    BUILDERS,
    CROP,
    WIDTH,
    Apply,
    Reader,
    along_time,
    build,
    conv,
    manifest,
    plain,
)

pytestmark = pytest.mark.filterwarnings("ignore:Using padding='same'")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "small.lipmodel"


@pytest.fixture
def random():
    return np.random.default_rng(2)


def export(builder, path, **options):
    module = build(builder)
    export_model(module, manifest(module.task), path, **options)
    return Model.load(path), PaddedModule(standardise(module, manifest(module.task)), CROP)


def assert_gradients_match(model, padded, objective, batch, paddings):
    loss, ours = GradientGraph(model, objective, 1).run(batch, paddings)
    true_loss, theirs = torch_gradients(padded, batch, paddings)
    assert loss == pytest.approx(true_loss, rel=1e-4, abs=1e-4)
    for name, values in theirs.items():
        assert np.linalg.norm(ours[name] - values) <= 1e-3 * np.linalg.norm(values)


@pytest.mark.parametrize("name", BUILDERS)
def test_every_kind_of_layer_matches_torch_on_short_and_long_clips(name, path, random):
    model, padded = export(BUILDERS[name], path)
    network = Network(model, 1)
    for size, objective in itertools.product([(1, 3), (2, 61)], model.objectives):
        batch = random_batch(model, padded, objective, size, random)
        assert_gradients_match(model, padded, objective, batch, random_paddings(model, random))
        outputs = padded.frozen(torch.tensor(batch["frames"]).unsqueeze(1))
        logits, _ = outputs
        ours = network.run(batch["frames"], model.zero_paddings())
        np.testing.assert_allclose(ours.log_probs, logits.log_softmax(-1), atol=1e-4)
        np.testing.assert_allclose(ours.features, outputs[1], atol=1e-4)


@pytest.mark.parametrize("seed", range(12))
def test_convolutions_of_any_geometry(seed, path):
    random = np.random.default_rng(seed)

    def layer(kind, channels, axes):
        kernel, stride = random.integers(1, 5, (2, axes)).tolist()
        dilation = random.integers(1, 4, axes).tolist()
        least = [(size - 1) * gap // 2 for size, gap in zip(kernel, dilation, strict=True)]
        padding = (least + random.integers(0, 4, axes)).tolist()
        return kind(channels, channels, kernel, stride, padding, dilation, random.choice([1, 2]))

    def builder():
        frame = [conv(1, 4), layer(nn.Conv2d, 4, 2)]
        return Reader(frame=frame, time=[along_time(layer(nn.Conv1d, WIDTH, 1))], task="words")

    module = build(builder)
    assert export_model(module, manifest("words"), path).gradient_error < 1e-4


@pytest.mark.parametrize("targets", [[], [3], [2, 2, 2], [1, 2, 1, 2, 1], [1, 1, 1, 1]])
def test_ctc_at_its_edges(targets, path, random):
    model, padded = export(plain, path)
    batch = random_batch(model, padded, "transcripts", (1, 5), random)
    batch |= {"targets": np.array([targets], np.int64), "target_lengths": np.array([len(targets)])}
    assert_gradients_match(model, padded, "transcripts", batch, random_paddings(model, random))


def test_ctc_learns_from_a_model_that_is_sure_and_wrong(path, random):
    def overconfident():
        module = plain()
        module.head.bias.data[0] = 40
        return module

    model, padded = export(overconfident, path)
    batch = random_batch(model, padded, "transcripts", (1, 75), random)
    batch |= {"targets": np.array([[1, 2, 3] * 10]), "target_lengths": np.array([30])}
    assert_gradients_match(model, padded, "transcripts", batch, model.zero_paddings())


def test_a_padding_is_the_ring_around_each_frame():
    convolution = nn.Conv3d(1, 2, 3, stride=(1, 2, 2), padding=(1, 2, 1))
    padded = PaddedModule(convolution, CROP)
    ring = nn.init.normal_(padded.paddings["padding_0"])
    clips = torch.rand(2, 1, 4, CROP.height_px, CROP.width_px)

    ringed = functional.pad(clips, (1, 1, 2, 2), value=torch.nan)
    outside = ringed[0, 0, 0].isnan()
    ringed[..., outside] = ring[0]
    ringed = functional.pad(ringed, (0, 0, 0, 0, 1, 1))
    literal = functional.conv3d(ringed, convolution.weight, convolution.bias, (1, 2, 2))
    torch.testing.assert_close(padded(clips), literal)


def test_paddings_are_found_however_they_are_written(path):
    module = build(BUILDERS["written_every_way"])
    report = export_model(module, manifest(), path)
    shapes = list(Model.load(path).manifest.paddings.values())
    assert shapes == [
        (1, 13 * 16 - 11 * 14),
        (1, 12 * 17 - 11 * 14),
        (4, 13 * 15 - 11 * 14),
        (4, 2 * 11),
        (4, 11 * 11 - 9 * 7),
        (4, 11 * 11 - 9 * 9),
        (4, 11 * 11 - 9 * 9),
    ]
    assert (report.padding_count, report.padding_values) == (7, sum(a * b for a, b in shapes))


def test_the_module_is_left_as_it_was(path):
    module = build(plain).train()
    before = copy.deepcopy(module.state_dict())
    with torch.inference_mode():
        export_model(module, manifest(), path)
    torch.testing.assert_close(module.state_dict(), before, rtol=0, atol=0)
    assert all(layer.training for layer in module.modules())
    assert all(weight.requires_grad and weight.grad is None for weight in module.parameters())


def test_only_the_paddings_learn():
    padded = PaddedModule(build(plain), CROP).train()
    learning = [name for name, weight in padded.named_parameters() if weight.requires_grad]
    assert learning == ["paddings.padding_0", "paddings.padding_1"]
    assert not any(layer.training for layer in padded.frozen.modules())


def test_the_file_holds_standard_graphs_with_the_weights_once(path):
    def wide():
        return Reader(time=[nn.Linear(WIDTH, 300), nn.Linear(300, 300), nn.Linear(300, WIDTH)])

    model, padded = export(wide, path)
    weight_bytes = sum(weight.nbytes for weight in padded.frozen.parameters())
    assert path.stat().st_size < 1.15 * weight_bytes
    for graph in (model.inference_graph(), *map(model.gradient_graph, model.objectives)):
        proto = onnx.load_from_string(graph)
        onnx.checker.check_model(proto)
        assert [(opset.domain, opset.version) for opset in proto.opset_import] == [("", 17)]
        assert proto.ir_version <= 9
    with zipfile.ZipFile(path) as archive:
        contents = b"".join(map(archive.read, archive.namelist()))
    assert b".py" not in contents and b"small_models" not in contents


def test_equal_modules_give_equal_files(path, tmp_path):
    export(BUILDERS["conformer"], path)
    export(BUILDERS["conformer"], tmp_path / "again.lipmodel")
    assert path.read_bytes() == (tmp_path / "again.lipmodel").read_bytes()


def test_one_network_serves_many_threads_and_profiles(path, random):
    model, _ = export(plain, path)
    network = Network(model, 1)
    frames = random.random((1, 9, CROP.height_px, CROP.width_px), np.float32)
    profiles = [random_paddings(model, random) for _ in range(8)]
    alone = [network.run(frames, paddings).log_probs for paddings in profiles]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda paddings: network.run(frames, paddings)[0], profiles * 5))
    np.testing.assert_array_equal(together, alone * 5)
    assert not np.allclose(alone[0], alone[1])
    with pytest.raises(FrameError, match="not float64"):
        network.run(frames.astype(float), profiles[0])
    with pytest.raises(ProfileError, match="another model"):
        network.run(frames, {})


def test_an_operator_with_no_gradient_is_named_and_can_still_read(path):
    def builder():
        return Reader(time=[nn.Identity(), Apply(lambda x: x.cumsum(1))])

    with pytest.raises(ExportError, match=r"CumSum, in time\.1, has no gradient.*reading_only"):
        export(builder, path)
    assert not path.exists()
    model, _ = export(builder, path, reading_only=True)
    assert model.objectives == ()
    with pytest.raises(ModelError, match="reading only"):
        open_engine(model, "transcripts")


def test_a_module_with_no_padded_convolution_says_so(path):
    def builder():
        return Reader(frame=[conv(1, 2, padding=0)])

    with pytest.raises(ExportError, match="no zero-padded 2D or 3D convolution"):
        export(builder, path)
    assert export(builder, path, reading_only=True)[0].zero_paddings() == {}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x: x * 2 if int(x.shape[1]) > 8 else x, "outputs differ from torch's"),
        (lambda x: x * 2 if x.shape[1] > 200 else x, r"250 frames.*test_exporter\.py:\d+$"),
        (lambda x: x if x.shape[1] < 16 else x * 2, "on 75 frames, the outputs differ"),
        (lambda x: x * 2 if x.shape[1] % 16 == 0 else x, "on 16 frames, the outputs differ"),
        (lambda x: x * 2 if x.std(1).max() < 0.005 else x, "still frames, the outputs differ"),
        (lambda x: x + torch.ones(99, 1)[: x.shape[1]], r"250 frames: it fails in time\.0"),
        (lambda x: x + torch.rand(WIDTH), "outputs differ from torch's"),
        (lambda x: x + x.detach(), "gradients for transcripts differ from torch's"),
        (lambda x: x.reshape(2, 6, WIDTH), "cannot read frames of shape"),
        (lambda x: x + torch.zeros(int(x.shape[1]), 1), r"every clip length: Add fails in time\.0"),
        (lambda x: x * torch.nan, "NaN"),
    ],
)
def test_an_unfaithful_export_fails_and_keeps_the_old_file(change, message, path):
    path.write_bytes(b"old")
    with pytest.raises(ExportError, match=message) as failure:
        export(lambda: Reader(time=[Apply(change)]), path)
    assert "\n" not in str(failure.value)
    assert path.read_bytes() == b"old"


def test_a_branch_that_never_changes_the_result_is_allowed(path):
    module = build(lambda: Reader(time=[Apply(lambda x: -x if x.shape[2] > 99 else x)]))
    assert export_model(module, manifest(), path).output_error < 1e-5


def test_a_wrong_gradient_rule_is_caught(path, monkeypatch):
    monkeypatch.setitem(gradients.RULES, "Relu", lambda step: step.dy)
    with pytest.raises(ExportError, match="gradients for transcripts differ"):
        export(plain, path)


def test_a_slightly_wrong_gradient_is_not_taken_for_rounding(path):
    def builder():
        return Reader(time=[Apply(lambda x: 0.997 * x + 0.003 * x.detach())])

    with pytest.raises(ExportError, match=r"by 0\.003, and 0\.001 is allowed"):
        export(builder, path)


def test_logits_must_fit_the_vocabulary(path):
    with pytest.raises(ExportError, match=r"\[B, 5\], but the module gives output 0 \[B, T, 5\]"):
        export_model(build(plain), manifest("words"), path)
