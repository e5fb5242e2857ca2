import sys

import msgspec
import numpy as np
import pytest
import torch

from lipsdk.engines.network import Network
from lipsdk.manifest import CropRecipe
from lipsdk.model_file import INFERENCE, Model
from lipsdk_export.exporter import export_model
from lipsdk_export.loading.token_lists import read_token_list
from tests.support import small_models

FACTORIES = """
from tests.support import small_models

def bare():
    return small_models.build(small_models.plain)

def described():
    return bare(), small_models.manifest()

def unpadded():
    module = small_models.build(lambda: small_models.Reader(frame=[]))
    return module, small_models.manifest()

def broken():
    raise OSError("no such folder")

def wrong():
    return "a module"
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(FACTORIES)
    (tmp_path / "tokens.txt").write_text("<blank>\n \na\nb\nc\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.delitem(sys.modules, "mine", raising=False)


def test_a_factory_its_weights_a_crop_and_tokens_make_a_model(cli):
    module = small_models.build(small_models.plain).eval()
    module.head.bias.data.normal_()
    torch.save(module.state_dict(), "weights.pt")
    options = ["--weights", "weights.pt", "--crop", "14x11,1.2,-0.1", "--tokens", "tokens.txt"]
    result = cli("export", "mine:bare", *options, "--out", "m.lipmodel")
    assert result.returncode == 0 and "2 paddings" in result.stdout
    assert "takes [B, 1, T, H, W] from 0 to 1; logits: output 0 [B, T, 5]" in result.stderr
    model = Model.load("m.lipmodel")
    assert model.manifest.crop == CropRecipe(14, 11, span=1.2, drop=-0.1)
    assert model.manifest.vocabulary.tokens == ("<blank>", " ", "a", "b", "c")
    clips = torch.rand(1, 1, 9, 11, 14)
    ours = Network(model, 1).run(clips[:, 0].numpy(), model.zero_paddings()).log_probs
    np.testing.assert_allclose(ours, module(clips)[0].log_softmax(-1).detach(), atol=1e-4)


def test_a_factory_may_bring_its_manifest(cli):
    assert cli("export", "mine:described", "--licence", "MIT", "--out", "m").returncode == 0
    manifest = Model.load("m").manifest
    assert (manifest.name, manifest.licence) == ("small", "MIT")


def test_a_model_that_cannot_learn_is_offered_for_reading(cli):
    assert "--reading-only" in cli("export", "mine:unpadded", "--out", "m").stderr
    assert cli("export", "mine:unpadded", "--reading-only", "--out", "m").returncode == 0
    assert Model.load("m").objectives == ()


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["mine:missing"], 1, "cannot be imported"),
        (["mine:broken"], 1, "failed (OSError: no such folder)"),
        (["mine:wrong"], 1, "must return a torch module"),
        (["mine:described", "--weights", "other.pt"], 1, "1 unexpected: stray"),
        (["mine:described", "--weights", "tokens.txt"], 1, "damaged"),
        (["mine:described", "--layout", "btchw"], 1, "it fails in frame.0 (Conv2d) on"),
        (["other.pt", "--features", "front"], 2, "goes with package.module:factory"),
        (["mine:described", "--weights", "absent.pt"], 1, "cannot be opened"),
        (["mine:bare"], 2, "give --crop and --tokens"),
        (["mine:bare", "--crop", "14"], 2, "is not a crop"),
        (["other.pt", "--crop", "14x11"], 2, "goes with package.module:factory"),
        (["other.pt"], 1, "--from"),
    ],
)
def test_bad_input_is_one_line(arguments, status, message, cli):
    torch.save({"stray": torch.ones(1)}, "other.pt")
    result = cli("export", *arguments, "--out", "m")
    assert result.returncode == status and message in result.stderr.splitlines()[-1]
    assert status == 2 or result.stderr.count("\n") == 1


def test_a_new_export_of_the_same_weights_takes_over_the_earlier_ones_profiles(cli):
    assert cli("export", "mine:described", "--out", "m.lipmodel").returncode == 0
    model = Model.load("m.lipmodel")
    # A docstring changes the graph's bytes, as a later exporter's rewrites would.
    members = {**model.members, INFERENCE: model.members[INFERENCE] + b"\x32\x03old"}
    (earlier := Model.assemble(model.path, model.manifest, members)).save()
    assert earlier.content_hash != model.content_hash
    for _ in range(2):
        result = cli("export", "mine:described", "--replaces", "m.lipmodel", "--out", "m.lipmodel")
        assert result.returncode == 0
        assert Model.load("m.lipmodel").content_hash == earlier.content_hash


@pytest.mark.parametrize("change", [["--weights", "other.pt"], ["--paddings", "1"]])
def test_a_model_that_reads_differently_cannot_replace_another(cli, tmp_path, change):
    module = small_models.build(small_models.plain)
    module.head.weight.data.normal_()
    torch.save(module.state_dict(), "other.pt")
    cli("export", "mine:described", "--out", "m.lipmodel")
    before = (tmp_path / "m.lipmodel").read_bytes()
    options = ["--replaces", "m.lipmodel", "--out", "m.lipmodel"]
    result = cli("export", "mine:described", *change, *options)
    assert result.returncode == 1 and "profiles would not fit" in result.stderr
    assert (tmp_path / "m.lipmodel").read_bytes() == before


def test_a_borrowed_manifest_does_not_bring_its_models_hash():
    manifest = msgspec.structs.replace(small_models.manifest(), inherited_hash="0" * 64)
    export_model(small_models.build(small_models.plain), manifest, "m.lipmodel")
    assert Model.load("m.lipmodel").content_hash != manifest.inherited_hash


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("text", ["_\n \na\n", "_ 0\n  1\na 2\n", "_ 0 \r\n  1\r\na\t2 \r\n  \r\n"])
def test_a_token_list_as_people_save_it(text, encoding, tmp_path):
    (tmp_path / "tokens.txt").write_bytes(text.encode(encoding))
    assert read_token_list(tmp_path / "tokens.txt") == ["_", " ", "a"]
