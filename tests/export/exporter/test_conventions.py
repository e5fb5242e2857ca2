import numpy as np
import pytest
import torch
from torch import nn

from lipsdk.engines.network import Network
from lipsdk.model_file import Model
from lipsdk_export.exporter import Convention, ExportError, export_model, standardise
from tests.support import varied_modules
from tests.support.small_models import CROP, Apply, manifest
from tests.support.varied_modules import MODULES, Net, NetWithLengths, channels_first

CLIPS = torch.rand(2, 1, 75, CROP.height_px, CROP.width_px)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "m.lipmodel"


def standard(module, **convention):
    return standardise(module, manifest(module.task), Convention(**convention))


@pytest.mark.parametrize("name", MODULES)
def test_a_module_as_written_matches_torch_at_75_frames(name, path):
    module = varied_modules.build(name)
    export_model(module, manifest(module.task), path, convention=module.convention)
    model = Model.load(path)
    ours = Network(model, 1).run(CLIPS[:, 0].numpy(), model.zero_paddings())
    theirs = MODULES[name][1](module, CLIPS).log_softmax(-1).detach()
    np.testing.assert_allclose(ours.log_probs, theirs, atol=1e-4)
    assert model.objectives == ("transcripts", "features")


def test_the_convention_is_described():
    assert standard(varied_modules.build("packed_lstm"), mean=(0.4,), std=(0.2,)).describe() == (
        "takes [B, T, 1, H, W] as (pixel - 0.4) / 0.2, and lengths; logits: the output [T, B, 5];"
        " features: the output of front.2 [B*T, 168]"
    )


def test_features_are_the_front_ends_unless_returned_or_named():
    module, frames = varied_modules.build("logits_alone"), CLIPS.transpose(1, 2)
    maps = module.front(frames.flatten(0, 1)).unflatten(0, (2, 75))
    torch.testing.assert_close(standard(module)(CLIPS)[1], maps)
    torch.testing.assert_close(standard(module, features="time")(CLIPS)[1], module.hidden(frames))
    assert standard(module, features="none")(CLIPS)[1] is None
    module = varied_modules.build("dict")
    torch.testing.assert_close(standard(module)(CLIPS)[1], module(frames)["feats"])


def test_a_layer_whose_frames_are_merged_time_first_is_not_taken_for_features():
    def call(net, x):
        return net.head(net.embed(x.movedim(2, 0))).transpose(0, 1)

    assert str(standard(Net(call)).features) == "the input of head [T, B, 6]"


def two_heads(net, x):
    return {"main": channels_first(net, x), "other": -channels_first(net, x)}


class WithMask(Net):
    def forward(self, x, mask):
        return channels_first(self, x)


class WithCounts(Net):
    def forward(self, x, n):
        return channels_first(self, x) / n[:, None, None]


def summing_channels(net, x):
    return net.logits(x.sum(2, keepdim=True))


@pytest.mark.parametrize(
    ("module", "message", "remedy"),
    [
        (lambda: Net(two_heads), "--logits main or other", {"logits": "other"}),
        (lambda: WithCounts(None), "also needs n;.*--lengths", {"lengths": "n"}),
        (lambda: Net(summing_channels), "BTCHW --channels 1 or .* 3", {"channels": 3}),
    ],
)
def test_what_probing_cannot_settle_asks_for_an_option(module, message, remedy):
    with pytest.raises(ExportError, match=message):
        standard(module())
    assert standard(module(), **remedy)(CLIPS)[0].shape == (2, 75, 5)


@pytest.mark.parametrize(
    ("module", "convention", "message"),
    [
        (lambda: WithMask(None), {}, "also needs mask"),
        (lambda: Net(Net.logits), {"features": "fornt"}, "no output or layer named 'fornt'"),
        (lambda: Net(Net.logits), {"layout": "BTHH"}, "a layout orders"),
        (lambda: Net(Net.logits), {"std": (0.0,)}, "over 0"),
        (lambda: Net(Net.logits), {"mean": (0.0, 0.0), "channels": 3}, "for every channel"),
        (lambda: Net(Net.hidden), {}, r"\[B, T, 5\], but the module gives the output \[B, T, 6\]"),
        (
            lambda: Net(Net.logits, nn.Linear(9, 9), channels=3),
            {},
            r"shape \[2, 12, 3, 11, 14\]: it fails in front\.2 \(Linear\) on \[24, 4, 6, 7\]",
        ),
    ],
)
def test_a_module_that_cannot_be_called_is_one_line(module, convention, message):
    with pytest.raises(ExportError, match=message) as failure:
        standard(module(), **convention)
    assert "\n" not in str(failure.value)


def clip_by_clip(net, x, lengths):
    hidden = net.hidden(x)
    return net.head(torch.stack([hidden[n, :length].mean(0) for n, length in enumerate(lengths)]))


@pytest.mark.parametrize(
    ("module", "message"),
    [
        (
            lambda: Net(Net.logits, Apply(torch.lgamma)),
            r"aten::lgamma, in front\.2, on \[24, 4, 6, 7\], has no counterpart in opset 17$",
        ),
        (
            lambda: Net(Net.logits, Apply(lambda x: x.unfold(0, 1, 1))),
            r"aten::unfold, in front\.2, on \[24, 4, 6, 7\] \(.*\)$",
        ),
        (
            lambda: NetWithLengths(clip_by_clip, task="words"),
            r"fixed a size or a value at test_conventions\.py:\d+$",
        ),
    ],
)
def test_a_module_that_cannot_be_traced_is_one_quiet_line(module, message, path, capfd):
    module = module()
    standard(module)
    with pytest.raises(ExportError, match=message) as failure:
        export_model(module, manifest(module.task), path)
    assert "\n" not in str(failure.value) and len(str(failure.value)) < 500
    assert capfd.readouterr() == ("", "")
