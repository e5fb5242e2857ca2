import json

import numpy as np
import pytest
import torch
from torch import nn

import lipsdk
from lipsdk.decoding.grammar import Grammar
from lipsdk.engines import open_engine
from lipsdk.manifest import Vocabulary
from lipsdk.model_file import Model
from lipsdk_export.exporter import PaddedModule, checks
from lipsdk_export.models import ARCHITECTURES, rbm, two_stream
from lipsdk_export.training.objectives import reverse_gradient
from tests.support.small_corpora import cached_corpus, one_thread  # noqa: F401

YES_NO = Vocabulary("words", ("yes", "no"))


def build(name, vocabulary=YES_NO):
    torch.manual_seed(0)
    return ARCHITECTURES[name].build(vocabulary, ARCHITECTURES[name].crop).eval()


@pytest.fixture
def exported(cached_corpus, cli, tmp_path, monkeypatch):  # noqa: F811
    # These are full-size networks, and the exporter's own tests cover the real lengths.
    monkeypatch.setattr(checks, "USUAL_CLIP_S", 0.6)
    monkeypatch.setattr(checks, "MAX_UTTERANCE_S", 0.6)

    def train_and_export(name, task, steps):
        checkpoint, model = tmp_path / "run", tmp_path / "m.lipmodel"
        options = ["--arch", name, "--steps", steps, "--batch-size", 2, "--hold-out", "none"]
        cli("train", cached_corpus(task), "--out", checkpoint, "--mouth-crops", *options)
        # An export fails unless its outputs and gradients match torch's.
        return model, cli("export", checkpoint, "--out", model).stdout

    return train_and_export


@pytest.mark.parametrize(
    ("name", "task", "paddings"),
    [("sentence-gru", "sentences", "5 paddings"), ("word-resnet", "words", "17 paddings, 153,188")],
)
def test_the_padding_papers_models_train_export_and_learn(name, task, paddings, exported):
    path, report = exported(name, task, steps=1)
    assert paddings in report
    model = Model.load(path)
    crop, vocabulary = model.manifest.crop, model.manifest.vocabulary
    frames = np.random.default_rng(0).random((1, 4, crop.height_px, crop.width_px), np.float32)
    batch = {"frames": frames, **Grammar(vocabulary).targets([[1]])}
    engine = open_engine(model, "transcripts", threads=1)
    engine.reset(model.zero_paddings())
    assert engine.step(batch, 0.01) > engine.step(batch, 0.01)


def test_the_two_stream_model_trains_exports_enrolls_and_reads(
    exported,
    cached_corpus,  # noqa: F811
    cli,
    tmp_path,
):
    path, report = exported("two-stream", "words", steps=5)
    assert "8 paddings, 7,100 values" in report
    reader, clip = lipsdk.load(path, threads=1), lipsdk.read_clip_list(cached_corpus("words"))[0]
    assert (reader.manifest.crop.width_px, reader.manifest.crop.height_px) == (12, 8)
    profile = reader.enroll([clip], mouth_crops=True)
    assert profile.report.losses[-1] < profile.report.losses[0]
    profile.save(tmp_path / "p.lipprofile")
    through = ["--model", path, "--profile", tmp_path / "p.lipprofile", "--mouth-crops", "--json"]
    read = json.loads(cli("read", clip.path, *through).stdout)
    assert read["alternatives"][0]["text"] == clip.text


def test_the_sentence_model_has_the_papers_layers():
    module = build("sentence-gru")
    kinds = [type(layer) for layer in module.modules()]
    assert [kinds.count(kind) for kind in (nn.Conv3d, nn.Conv2d, nn.GRU)] == [3, 2, 2]
    assert all(gru.bidirectional for gru in module.grus)


def test_deltas_are_the_slope_of_a_line():
    line = (0.5 * torch.arange(40.0))[None, :, None].expand(1, 40, 50)
    slopes = two_stream.deltas(line)
    torch.testing.assert_close(slopes[:, 9:-9], torch.full((1, 22, 50), 0.5))
    torch.testing.assert_close(slopes[:, 0], torch.full((1, 50), 0.25))


def test_the_majority_beats_one_very_sure_frame():
    frames = torch.tensor([[[0.1, 0.0], [0.1, 0.0], [0.0, 9.0]]])
    assert frames.softmax(2).mean(1).argmax() == 1
    assert two_stream.majority_vote(frames).argmax() == 0


@pytest.mark.parametrize("name", ["raw-stream", "difference-stream"])
def test_a_stream_sees_neither_the_face_nor_the_contrast(name):
    stream, clips, face = build(name), torch.rand(2, 1, 6, 30, 40), torch.rand(30, 40)
    images = stream.images(clips)
    torch.testing.assert_close(stream.images(0.5 * clips + face), images, atol=1e-4, rtol=0)
    torch.testing.assert_close(images[:, 1:].std(2), torch.ones(2, 5), atol=1e-3, rtol=0)


def test_a_two_stream_padding_is_an_offset_on_an_encoder_layer():
    stream, clips = build("raw-stream"), torch.rand(1, 1, 6, 30, 40)
    padded_stream = PaddedModule(stream, two_stream.CROP)
    assert [len(padding) for padding in padded_stream.paddings.values()] == [2000, 1000, 500, 50]
    offset = np.random.default_rng(0).normal(size=(1000, 1)).astype(np.float32)
    zeros = {
        name: np.zeros(border.shape, np.float32) for name, border in padded_stream.borders.items()
    }
    padded_stream.set_paddings(zeros | {"padding_1": offset})
    with torch.no_grad():
        _, padded = padded_stream(clips)
        stream.encoder[1].bias += stream.encoder[1].gain[:, 0, 0, 0] * torch.tensor(offset[:, 0])
        torch.testing.assert_close(stream(clips)[1], padded)


@pytest.mark.parametrize("rectified", [True, False])
def test_an_rbm_learns_to_rebuild_its_input(rectified):
    torch.manual_seed(0)
    examples = torch.randn(100, 3) @ torch.randn(3, 40) / 3**0.5
    machine = rbm.Machine(nn.Linear(40, 30), rectified=rectified)
    errors = [(machine.learn(examples, momentum=0.9) - examples).std() for _ in range(400)]
    assert errors[-1] < 0.6 * errors[0]


def test_a_reversed_gradient_keeps_the_values():
    values = torch.tensor([1.0, -2.0], requires_grad=True)
    passed = reverse_gradient(values, 0.5)
    passed.sum().backward()
    assert passed.tolist() == [1, -2] and values.grad.tolist() == [-0.5, -0.5]
