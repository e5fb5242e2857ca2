import json
import os
import subprocess
import sys
import time
from dataclasses import replace

import msgspec
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import lipsdk
from lipsdk import Clip, ListError
from lipsdk.evaluation import Evaluation
from lipsdk_export.datasets.splits import halves, split
from lipsdk_export.models import two_stream
from lipsdk_export.training import trainer
from lipsdk_export.training.checkpoints import Checkpoint
from lipsdk_export.training.crop_cache import CropCache
from lipsdk_export.training.trainer import TrainingOptions, stage_path, train
from lipsdk_export.training.vocabularies import infer_vocabulary
from tests.support.small_corpora import OWN_ARCHITECTURE, WORDS, cached_corpus, one_thread  # noqa: F401

SMALL = TrainingOptions(steps=6, batch_size=4, mouth_crops=True, held_out=())
SMALL_ARGUMENTS = ["--mouth-crops", "--batch-size", "4", "--hold-out", "none", "--threads", "1"]


@pytest.fixture
def words(cached_corpus):  # noqa: F811
    return cached_corpus("words")


def weights(path):
    return Checkpoint.load(path, OWN_ARCHITECTURE).group("weights")


def curve(folder, name):
    return EventAccumulator(str(folder)).Reload().Scalars(name)


def test_recurring_texts_are_a_closed_set():
    vocabulary = infer_vocabulary(["Yes", "no", "yes!", "No"])
    assert (vocabulary.task, vocabulary.tokens) == ("words", ("no", "yes"))


def test_sentences_are_spelled_in_letters_words_or_a_lexicon():
    texts = ["go on", "no go now"]
    assert infer_vocabulary(texts).spellings["now"] == ("n", "o", "w")
    assert infer_vocabulary(texts, word_tokens=True).tokens[1:] == ("go", "no", "now", "on")
    lexicon = {"go": ("G", "OW"), "on": ("AA", "N"), "no": ("N", "OW"), "now": ("N", "AW")}
    assert infer_vocabulary(texts, lexicon).spellings == lexicon
    with pytest.raises(ListError, match="lacks 3 of the words"):
        infer_vocabulary(texts, {"go": ("G", "OW")})


def test_only_sentences_of_one_pattern_get_a_grammar():
    texts = [f"{a} {b} {c}" for a in ("set", "lay") for b in ("red", "blue") for c in "ab"]
    assert infer_vocabulary(texts).slots == (("lay", "set"), ("blue", "red"), ("a", "b"))
    assert infer_vocabulary([*texts, "set red"]).slots == ()


def test_test_and_adapt_rows_are_never_learned_or_validated_on():
    clips = [Clip(f"{name}.mp4", "a", "ana", name) for name in ("train", "val", "test", "adapt")]
    assert split(clips, None, 0) == (clips[:1], clips[1:2])


def test_whole_speakers_are_held_out_but_never_the_main_one():
    clips = [Clip(f"{n}.mp4", "a", "main" if n > 3 else f"s{n}") for n in range(20)]
    for seed in range(10):
        learning, validation = split(clips, None, seed)
        assert len(validation) == 1 and validation[0].speaker != "main"
        assert len(learning) == 19
    with pytest.raises(ListError, match="'nobody'"):
        split(clips, ["nobody"], 0)


def test_halves_adapt_on_each_texts_earlier_takes():
    clips = [Clip(f"{take}", text) for text in "abc" for take in range(4)]
    assert [{clip.path for clip in half} for half in halves(clips)] == [{"0", "1"}, {"2", "3"}]


def test_broken_clips_are_listed_counted_and_skipped(words, tmp_path, caplog):
    (tmp_path / "broken.mp4").write_bytes(b"not video")
    good = lipsdk.read_clip_list(words)[:3]
    bad = [Clip(tmp_path / name, "open") for name in ("broken.mp4", "missing.mp4")]
    assert CropCache(mouth_crops=True).fill([*bad, *good]) == good
    assert all(text in caplog.text for text in ("broken.mp4", "missing.mp4", "Skipped 2 of 5"))


def test_cached_crops_are_mapped_and_not_loaded(words):
    take = CropCache(mouth_crops=True).take(lipsdk.read_clip_list(words)[0])
    assert not take.pixels.flags.owndata and not take.pixels.flags.writeable


def test_a_trained_model_reads_an_unseen_speaker(words, cli, tmp_path):
    checkpoint, model, curves = tmp_path / "run", tmp_path / "m.lipmodel", tmp_path / "curves"
    options = ["--mouth-crops", "--steps", 60, "--hold-out", "cho", "--variation", 0.3]
    trained = cli("train", words, "--out", checkpoint, *options, "--curves", curves)
    assert "accuracy 100.0%" in trained.stdout
    assert cli("export", checkpoint, "--out", model).returncode == 0
    videos = [words.parent / "cho" / f"{word}0.mkv" for word in WORDS]
    read = cli("read", *videos, "--model", model, "--mouth-crops", "--json")
    assert [json.loads(line)["text"] for line in read.stdout.splitlines()] == list(WORDS)
    assert [point.step for point in curve(curves, "train/loss")] == list(range(1, 61))
    assert curve(curves, "validation/accuracy")[-1].value == 1


def test_a_killed_run_resumes_exactly(words, command, cli, tmp_path):
    arguments = ["train", str(words), *SMALL_ARGUMENTS, "--steps", "10", "--speaker-invariant"]
    killed, whole = tmp_path / "killed", tmp_path / "whole"
    # It hangs after its third save, so the kill cannot come too late however slow this process is.
    hanging = (
        "import sys, time, lipsdk.cli, lipsdk_export.training.checkpoints as c\n"
        "save = c.Checkpoint.save\n"
        "c.Checkpoint.save = lambda s, p: (save(s, p), s.step == 3 and time.sleep(600))\n"
        "lipsdk.cli.main(sys.argv[1:])"
    )
    line = [command[0], "-c", hanging, *arguments, "--out", killed, "--save-every", "1e-9"]
    with subprocess.Popen(line) as process:
        try:
            while not (killed.exists() and Checkpoint.load(killed).step == 3):
                assert process.poll() is None
                time.sleep(0.1)
        finally:
            process.kill()
    assert "Going on from step 3 of 10" in cli(*arguments, "--out", killed).stderr
    cli(*arguments, "--out", whole)
    torch.testing.assert_close(weights(killed), weights(whole), rtol=0, atol=0)


def test_stages_stop_early_keep_their_best_and_resume(words, tmp_path, monkeypatch):
    clips = lipsdk.read_clip_list(words)
    options = replace(SMALL, architecture="two-stream", steps=25, batch_size=24, held_out=["cho"])
    scored = []

    def never_better(part, *_):
        scored.append({name: value.clone() for name, value in part.state_dict().items()})
        if len(scored) == interrupt_at:
            raise KeyboardInterrupt
        return Evaluation(1, 0.5, 0.5, 0.0)

    monkeypatch.setattr(two_stream, "_ENCODER_WIDTHS", (20, 10))
    monkeypatch.setattr(two_stream, "_LSTM_WIDTH", 10)
    monkeypatch.setattr(trainer, "evaluate", never_better)
    interrupt_at = None
    train(clips, tmp_path / "whole", options)
    # An epoch is one step. Each stream stops after six of its ten; the joint stage has five.
    assert len(scored) == 6 + 6 + 5 + 1
    raw = Checkpoint.load(stage_path(tmp_path / "whole", "raw-stream")).module()
    torch.testing.assert_close(raw.state_dict(), scored[0], rtol=0, atol=0)

    interrupt_at = len(scored) + 9
    with pytest.raises(KeyboardInterrupt):
        train(clips, tmp_path / "cut", replace(options, save_period_s=0))
    train(clips, tmp_path / "cut", options)
    torch.testing.assert_close(
        weights(tmp_path / "cut"), weights(tmp_path / "whole"), rtol=0, atol=0
    )


def test_two_processes_match_one_on_a_network_without_batch_norm(words, cli, tmp_path):
    arguments = ["train", str(words), *SMALL_ARGUMENTS, "--steps", "2", "--optimiser", "adamw"]
    arguments += ["--arch", OWN_ARCHITECTURE]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    loopback = ["--rdzv-backend", "c10d", "--rdzv-endpoint", "127.0.0.1:0"]
    line = [*torchrun, *loopback, "--local-addr", "127.0.0.1", "-m", "lipsdk", *arguments]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    one, two = (["--out", tmp_path / n, "--curves", tmp_path / f"{n}-curves"] for n in "12")
    subprocess.run([*line, *two], check=True, env=environment)
    cli(*arguments, *one)
    alone, together = ([point.value for point in curve(run[3], "train/loss")] for run in (one, two))
    assert together == pytest.approx(alone, rel=1e-3)
    # Adam takes a full step along a gradient that is only rounding, so a few weights differ.
    alone, together = (
        torch.cat([v.flatten() for _, v in sorted(weights(run[1]).items())]) for run in (one, two)
    )
    assert ((alone - together).abs() < 1e-4).float().mean() > 0.99


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (["--steps", 1], "--steps 2, not 1"),
        (["--steps", 3, "--seed", 4, "--rate", 0.5], "--rate 0.003, not 0.5; --seed 0, not 4"),
        (["--steps", 2, "--hold-out", "cho"], "other clips"),
    ],
)
def test_a_checkpoint_of_another_run_is_left_alone(options, named, words, cli, tmp_path):
    train(lipsdk.read_clip_list(words), tmp_path / "run", replace(SMALL, steps=2))
    before = (tmp_path / "run").read_bytes()
    result = cli("train", words, "--out", tmp_path / "run", *SMALL_ARGUMENTS, *options)
    assert result.returncode == 1 and named in result.stderr
    assert (tmp_path / "run").read_bytes() == before


def test_a_finished_run_is_extended_and_the_extension_resumes(words, tmp_path, monkeypatch):
    clips, whole, cut = lipsdk.read_clip_list(words), tmp_path / "whole", tmp_path / "cut"
    train(clips, whole, replace(SMALL, steps=2))
    finished, save = Checkpoint.load(whole), Checkpoint.save
    # As lipsdk 0.1.0 wrote it.
    replace(finished, run=msgspec.structs.replace(finished.run, speakers=None)).save(cut)
    train(clips, whole, SMALL)
    assert Checkpoint.load(whole).step == 6
    assert not torch.equal(weights(whole)["head.bias"], finished.group("weights")["head.bias"])

    def save_and_stop(checkpoint, path):
        save(checkpoint, path)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Checkpoint, "save", save_and_stop)
        train(clips, cut, replace(SMALL, save_period_s=0))
    train(clips, cut, SMALL)
    torch.testing.assert_close(weights(cut), weights(whole), rtol=0, atol=0)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_a_pickle_is_refused_unopened(words, cli, tmp_path):
    torch.save(Trap(tmp_path / "sprung"), tmp_path / "run")
    result = cli("train", words, "--out", tmp_path / "run", *SMALL_ARGUMENTS)
    assert result.returncode == 1 and "not a checkpoint" in result.stderr
    assert not (tmp_path / "sprung").exists()
