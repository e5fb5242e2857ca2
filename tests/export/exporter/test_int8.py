import numpy as np
import onnx
import pytest
import torch
from torch import nn

from lipsdk.engines import GradientGraph, open_engine
from lipsdk.engines.network import Network
from lipsdk.model_file import WEIGHTS, Model
from lipsdk_export.exporter import ExportError, PaddedModule, export_model
from lipsdk_export.exporter.checks import random_batch, random_paddings, torch_gradients
from tests.support.small_models import CROP, WIDTH, Apply, Reader, build, manifest, wide


@pytest.fixture(scope="module")
def padded():
    return PaddedModule(build(wide), CROP)


@pytest.fixture(scope="module")
def model(padded, tmp_path_factory):
    path = tmp_path_factory.mktemp("int8") / "wide.lipmodel"
    assert 0 < export_model(padded.frozen, manifest(), path, int8=True).int8_error < 0.05
    return Model.load(path)


def distance(ours, theirs):
    return np.linalg.norm(ours - theirs) / np.linalg.norm(theirs - theirs.mean())


def test_wide_layers_are_stored_and_multiplied_as_integers(model, padded):
    assert len(model.members[WEIGHTS]) < 0.35 * sum(w.nbytes for w in padded.frozen.parameters())
    proto = onnx.load_from_string(model.inference_graph())
    onnx.checker.check_model(proto)
    assert sum(node.op_type == "MatMulInteger" for node in proto.graph.node) >= 9


@pytest.mark.parametrize("size", [(1, 3), (2, 30)])
def test_outputs_and_gradients_stay_close_to_torch(model, padded, size):
    random = np.random.default_rng(0)
    paddings = random_paddings(model, random)
    batch = random_batch(model, padded, "transcripts", size, random)
    _, ours = GradientGraph(model, "transcripts", 1).run(batch, paddings)
    _, theirs = torch_gradients(padded, batch, paddings)
    assert max(distance(ours[name], theirs[name]) for name in theirs) < 0.05

    network = Network(model, 1)
    with torch.no_grad():
        clips = torch.tensor(batch["frames"]).unsqueeze(1)
        effect = (padded(clips)[1] - padded.frozen(clips)[1]).numpy()
    padded, bare = (network.run(batch["frames"], p) for p in (paddings, model.zero_paddings()))
    assert distance(padded.features - bare.features, effect) < 0.2


def test_what_the_float_gradient_learns_shows_in_the_integer_reading(model, padded):
    random = np.random.default_rng(0)
    batch = random_batch(model, padded, "features", (2, 8), random)
    engine, network = open_engine(model, "features", "ort", 1), Network(model, 1)
    losses = [engine.step(batch, 0.1) for _ in range(10)]
    features = network.run(batch["frames"], engine.paddings()).features
    assert (features * batch["feature_gradients"]).sum() < losses[-1] < losses[0]


def test_a_module_that_8_bits_would_spoil_is_refused(tmp_path):
    def builder():
        lopsided = Apply(lambda x: torch.cat([x.repeat(1, 1, 4), x[..., :1] * 0 + 1e4], 2))
        narrow = nn.Linear(4 * WIDTH + 1, WIDTH)
        narrow.weight.data[:, -1] = 0
        return Reader(time=[lopsided, narrow])

    with pytest.raises(ExportError, match="export it without int8"):
        export_model(build(builder), manifest(), tmp_path / "m.lipmodel", int8=True)
