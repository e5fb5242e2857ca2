import json
from dataclasses import replace
from pathlib import Path

import msgspec
import pytest
import torch

import lipsdk
from lipsdk_export.protocol import adapters
from lipsdk_export.protocol.experiment import METHODS, Protocol
from lipsdk_export.protocol.pools import Amount, unseen_speakers
from lipsdk_export.protocol.results import Score, Trial
from lipsdk_export.training.checkpoints import Checkpoint
from lipsdk_export.training.crop_cache import CropCache
from lipsdk_export.training.planning import clips_digest
from lipsdk_export.training.trainer import TrainingOptions, train
from tests.support.small_corpora import cached_corpus, one_thread  # noqa: F401

CACHE = CropCache(mouth_crops=True)
QUICK = ["--mouth-crops", "--speakers", "cho", "--steps", 2, "--batch-size", 3]


@pytest.fixture
def trained(cached_corpus):  # noqa: F811
    """A clip list, and a checkpoint that has not seen its speaker cho."""

    def list_and_checkpoint(task="words", invariance=0.0):
        clips = cached_corpus(task)
        path = clips.with_name(f"invariance-{invariance}")
        options = TrainingOptions(
            steps=10, batch_size=4, mouth_crops=True, held_out=(), invariance=invariance
        )
        train([c for c in lipsdk.read_clip_list(clips) if c.speaker != "cho"], path, options)
        return clips, path

    return list_and_checkpoint


def test_every_method_comes_out_in_a_table_json_and_a_plot(trained, cli, tmp_path):
    (clips, plain), (_, invariant) = trained(), trained(invariance=0.1)
    options = ["--methods", ",".join(METHODS), "--invariant", invariant, "--takes", "1,2"]
    result = cli("experiment", plain, clips, "--out", tmp_path, *QUICK, *options, "--folds", 2)
    assert result.returncode == 0 and all(f"| {name} |" in result.stdout for name in METHODS)
    rows = json.loads((tmp_path / "results.json").read_text())["rows"]
    rows = {(row["method"], row["amount"]): row for row in rows}
    assert len(rows) == 4 + 4 * 2
    assert [t["adaptation_clips"] for t in rows["paddings", "2 takes"]["trials"]] == [6, 6]
    assert rows["none", None]["speakers"]["cho"]["test_clips"] == 6
    (trial,) = rows["none", None]["trials"]
    assert [Path(clip).stem[:-1] for clip in trial["clips"]] == trial["references"]
    assert list(map(str.__ne__, trial["references"], trial["hypotheses"])) == trial["errors"]
    sizes = {method: row["bytes_per_speaker"] for (method, _), row in rows.items()}
    assert sizes["none"] == 0 and sizes["speaker-code"] == 4 * (128 + 64 + 32)
    assert sizes["fine-tuning"] == sum(
        weight.nbytes for weight in Checkpoint.load(plain).module().parameters()
    )
    assert result.stdout in (tmp_path / "table.md").read_text()
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_sentences_are_scored_by_word_errors_for_each_number_of_layers(trained, cli, tmp_path):
    clips, checkpoint = trained("sentences")
    options = ["--methods", "paddings", "--layers", "1,5", "--percent", 50, "--folds", 1]
    cli("experiment", checkpoint, clips, "--out", tmp_path, *QUICK, *options)
    results = json.loads((tmp_path / "results.json").read_text())
    first, all_five = results["rows"]
    assert results["metric"] == "wer" and first["trials"][0]["chances"] == [3] * 5
    assert first["bytes_per_speaker"] == 4 * 3 * (36 * 52 - 32 * 48) < all_five["bytes_per_speaker"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--minutes", 1], "cho has less than 1 min"),
        (["--methods", "invariant"], "--speaker-invariant"),
        (["--speakers", "nobody"], "'nobody' needs clips"),
        (["--speakers", "cho,ana"], "trained on ana,"),
        (["--layers", 17], "only 5 paddings"),
        (["--test-on-all"], "leaves no labels"),
    ],
)
def test_an_impossible_experiment_is_refused_at_once(options, message, trained, cli, tmp_path):
    clips, checkpoint = trained()
    result = cli("experiment", checkpoint, clips, "--out", tmp_path / "out", *QUICK, *options)
    assert result.returncode == 1 and message in result.stderr
    assert not (tmp_path / "out").exists()


def test_a_checkpoint_that_names_no_speakers_is_known_by_its_clips(trained, cli, tmp_path):
    clips, path = trained()
    checkpoint = Checkpoint.load(path)
    digest = clips_digest(lipsdk.read_clip_list(clips), mouth_crops=True)
    run = msgspec.structs.replace(checkpoint.run, speakers=None, clips_digest=digest)
    replace(checkpoint, run=run).save(tmp_path / "old")
    result = cli("experiment", tmp_path / "old", clips, "--out", tmp_path / "out", *QUICK)
    assert result.returncode == 1 and "trained on cho," in result.stderr


def test_folds_draw_different_clips_and_never_a_test_clip(cached_corpus):  # noqa: F811
    (speaker,) = unseen_speakers(lipsdk.read_clip_list(cached_corpus("words")), ["cho"], CACHE)
    draws = [speaker.draw(Amount(1, "takes"), [0, fold], CACHE) for fold in range(5)]
    assert all(sorted(clip.text for clip in draw) == ["open", "round", "wide"] for draw in draws)
    assert len({frozenset(draw) for draw in draws}) > 1
    assert not set(speaker.tested) & {clip for draw in draws for clip in draw}
    assert len(speaker.draw(Amount(0.9 / 60, "minutes"), [0, 0], CACHE)) == 4


def test_an_adapter_starts_as_the_network_and_leaves_it_unchanged(trained):
    checkpoint = Checkpoint.load(trained()[1])
    network, crop = checkpoint.module(), checkpoint.run.manifest.crop
    frames = torch.rand(2, 1, 5, crop.height_px, crop.width_px)
    before, _ = network(frames)
    for adapter in (
        adapters.with_paddings(network, crop, None),
        adapters.fine_tuned(network),
        adapters.CodedNetwork(network, crop, (4, 3, 2), speakers=2).for_new_speaker(),
    ):
        torch.testing.assert_close(adapter.eval()(frames)[0], before)
        adapter.train()(frames)[0].sum().backward()
        torch.optim.SGD(adapter.parameters(), 1.0).step()
        statistics = [value for name, value in adapter.named_buffers() if "running" in name]
        assert all(map(torch.equal, statistics, (b for b in network.buffers() if b.ndim)))
        assert torch.equal(network(frames)[0], before)


def test_an_export_can_keep_only_the_first_paddings(trained, cli, tmp_path):
    cli("export", trained()[1], "--out", tmp_path / "m.lipmodel", "--paddings", 2)
    paddings = lipsdk.load(tmp_path / "m.lipmodel").manifest.paddings
    assert [channels for channels, _ in paddings.values()] == [3, 32]


def test_the_default_steps_are_the_papers():
    assert [Protocol().steps_for(minutes) for minutes in (1, 3, 5)] == [200, 300, 400]


def test_repeating_a_fold_does_not_narrow_the_interval():
    trials = [Trial("ana", fold, 1, [1] * 20 + [0] * 80, [1] * 100) for fold in range(5)]
    once, five_times = Score.of(trials[:1], "accuracy"), Score.of(trials, "accuracy")
    assert (once.value, once.low, once.high) == pytest.approx((0.8, 0.72, 0.88), abs=0.011)
    assert (five_times.low, five_times.high) == (once.low, once.high)
    assert five_times.folds == [0.8] * 5
