import dataclasses
import math
from functools import partial

import numpy as np
import pytest
import safetensors.torch
import torch

from lipsdk.engines.network import Network
from lipsdk.manifest import Vocabulary
from lipsdk.model_file import Model
from lipsdk_export.exporter import ExportError, PaddedModule, padded_module
from lipsdk_export.presets import PRESETS, auto_avsr, load_preset

UNITS = ["<unk>", "'", "S", "\u2581", "\u2581GO", "\u2581NO"]
SHRUNKEN = auto_avsr.Sizes(stage_widths=(4, 8), width=16, heads=2, blocks=2)
NEW, OLD = auto_avsr.PRESET.layouts


def skeleton(name, tokens):
    with torch.device("meta"):
        return PRESETS[name].build(Vocabulary("words", tuple(map(str, range(tokens)))))


@pytest.fixture
def units(tmp_path):
    lines = [f"{unit} {number}\n" for number, unit in enumerate(UNITS, 1)]
    (tmp_path / "units.txt").write_text("".join(lines), "utf-8")
    return tmp_path / "units.txt"


@pytest.fixture
def small_avsr(monkeypatch):
    build = partial(auto_avsr.AutoAvsr, sizes=SHRUNKEN)
    monkeypatch.setitem(PRESETS, "auto_avsr", dataclasses.replace(auto_avsr.PRESET, build=build))
    torch.manual_seed(0)
    return build(auto_avsr.PRESET.vocabulary(UNITS)).eval()


def published(module, name, layout=None):
    layouts = PRESETS[name].layouts
    rename = layouts[layout or next(iter(layouts))].rename
    return {rename(key): values for key, values in module.state_dict().items()}


@pytest.mark.parametrize(
    ("name", "paddings", "values"),
    [("auto_avsr", 17, 108_356), ("lipnet", 3, 12_336), ("padding_paper", 17, 153_188)],
)
def test_the_counts_of_paddings_are_the_published_ones(name, paddings, values, monkeypatch):
    monkeypatch.setattr(padded_module, "PROBES", ((1, 1), (1, 2)))
    preset = PRESETS[name]
    sizes = {"sizes": auto_avsr.Sizes(blocks=0)} if name == "auto_avsr" else {}
    module = preset.build(Vocabulary("words", ("yes", "no")), **sizes)
    shapes = [border.shape for border in PaddedModule(module, preset.crop).borders.values()]
    assert (len(shapes), sum(map(math.prod, shapes))) == (paddings, values)


@pytest.mark.parametrize(
    ("name", "layout", "key", "shape"),
    [
        ("auto_avsr", NEW, "frontend.trunk.layer2.0.downsample.0.weight", (128, 64, 1, 1)),
        ("auto_avsr", NEW, "encoder.encoders.11.self_attn.pos_bias_v", (12, 64)),
        ("auto_avsr", OLD, "encoder.frontend.frontend3D.0.weight", (64, 1, 5, 7, 7)),
        ("auto_avsr", OLD, "encoder.embed.0.weight", (768, 512)),
        ("lipnet", None, "gru2.weight_ih_l0_reverse", (768, 512)),
        ("padding_paper", None, "v_front_state_dict.resnet.out_layer.3.weight", (512, 8192)),
        (
            "padding_paper",
            None,
            "tcn_state_dict.tcn.mb_ms_tcn.network.3.cbcr1_2.conv.weight",
            (256, 768, 7),
        ),
    ],
)
def test_weights_go_by_their_published_names(name, layout, key, shape):
    module = skeleton(name, 2)
    weights = published(module, name, layout)
    assert weights[key].shape == shape
    assert len(weights) == len(module.state_dict())


def test_a_subword_checkpoint_exports_from_the_command_line(small_avsr, units, cli, tmp_path):
    weights = published(small_avsr, "auto_avsr") | {"decoder.embed.0.weight": torch.ones(3)}
    torch.save(weights, checkpoint := tmp_path / "vsr.pth")
    out = tmp_path / "vsr.lipmodel"
    result = cli("export", checkpoint, "--from", "auto_avsr", "--tokens", units, "--out", out)
    assert result.returncode == 0, result.stderr
    model = Model.load(out)
    assert model.manifest.vocabulary.tokens == ("<blank>", *UNITS, "<eos>")
    assert model.manifest.vocabulary.is_open and "Apache-2.0" in model.manifest.licence
    clips = torch.rand(1, 1, 33, 88, 88)
    ours = Network(model, 1).run(clips[:, 0].numpy(), model.zero_paddings()).log_probs
    np.testing.assert_allclose(ours, small_avsr(clips)[0].log_softmax(-1).detach(), atol=1e-4)


@pytest.mark.parametrize("layout", [NEW, OLD])
@pytest.mark.parametrize(
    "save",
    [
        safetensors.torch.save_file,
        lambda weights, path: torch.save({f"module.{k}": v for k, v in weights.items()}, path),
        lambda weights, path: torch.save(
            {"epoch": 3, "state_dict": {f"model.{k}": v for k, v in weights.items()}}, path
        ),
    ],
)
def test_both_layouts_load_however_they_were_saved(layout, save, small_avsr, units, tmp_path):
    save(published(small_avsr, "auto_avsr", layout), tmp_path / "vsr")
    module, _ = load_preset("auto_avsr", tmp_path / "vsr", units)
    torch.testing.assert_close(module.state_dict(), small_avsr.state_dict(), rtol=0, atol=0)


def test_keys_that_do_not_match_are_named_with_the_likely_layout(small_avsr, units, tmp_path):
    weights = published(small_avsr, "auto_avsr", OLD)
    weights["fusion.weight"] = weights.pop("encoder.embed.0.bias")
    weights["ctc.ctc_lo.bias"] = torch.zeros(41)
    torch.save(weights, tmp_path / "vsr.pth")
    with pytest.raises(ExportError) as failure:
        load_preset("auto_avsr", tmp_path / "vsr.pth", units)
    message = str(failure.value)
    assert "1 missing: encoder.embed.0.bias; 1 unexpected: fusion.weight;" in message
    assert "ctc.ctc_lo.bias is [41] for [8]" in message and OLD in message
    with pytest.raises(ExportError, match=r"missing: conv1\.weight, .*, \.\.\.;.*--from auto_avsr"):
        load_preset("lipnet", tmp_path / "vsr.pth")


class Marker:
    """Makes a file if it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_code_in_a_checkpoint_is_never_run(cli, tmp_path):
    torch.save({"weights": Marker(tmp_path / "ran")}, tmp_path / "net.pt")
    result = cli("export", tmp_path / "net.pt", "--from", "lipnet", "--out", tmp_path / "m")
    assert result.returncode == 1 and result.stderr.count("\n") == 1
    assert not (tmp_path / "ran").exists()


def test_a_token_list_is_asked_for_only_where_there_is_one(units, tmp_path):
    with pytest.raises(ExportError, match=r"needs --tokens FILE: .*units\.txt"):
        load_preset("auto_avsr", tmp_path / "vsr.pth")
    with pytest.raises(ExportError, match="leave out --tokens"):
        load_preset("lipnet", tmp_path / "net.pt", units)
