import shutil

import torch

import lipsdk
from lipsdk.manifest import Manifest
from lipsdk_export.models.starter import CROP
from lipsdk_export.training.checkpoints import Checkpoint
from lipsdk_export.training.crop_cache import CropCache
from lipsdk_export.training.objectives import info_nce
from lipsdk_export.training.pairs import PairedBatches
from lipsdk_export.training.vocabularies import infer_vocabulary
from tests.support.small_corpora import cached_corpus  # noqa: F401


def test_the_loss_is_low_only_where_each_frame_finds_its_own_moment():
    torch.manual_seed(0)
    times_s = torch.arange(8) * 0.2
    clips = torch.randn(3, 8, 64).repeat_interleave(2, 0)
    clips[1::2] = clips[1::2].flip(1)
    matching = info_nce(clips.flatten(0, 1), torch.stack([times_s, times_s.flip(0)] * 3))
    assert matching < 0.1 < 5 < info_nce(clips.flatten(0, 1), times_s.expand(6, 8))


def test_a_pair_shows_one_clip_and_each_process_gets_whole_pairs(cached_corpus):  # noqa: F811
    clips, cache = lipsdk.read_clip_list(cached_corpus("sentences")), CropCache(mouth_crops=True)
    manifest = Manifest("pairs", CROP, infer_vocabulary([clip.text for clip in clips]))
    whole, half = (
        PairedBatches(clips, cache, manifest, size=40, seed=0, unlabelled=clips[:1], part=part)[0]
        for part in (slice(None), slice(20, 40))
    )
    assert torch.equal(whole["targets"][0::2], whole["targets"][1::2])
    assert torch.equal(whole["labelled"][0::2], whole["labelled"][1::2])
    assert 0 < whole["labelled"].sum() < 40
    assert not torch.equal(whole["frames"][0], whole["frames"][1])
    assert torch.equal(half["frames"], whole["frames"][20:])


def test_a_run_starts_from_anothers_weights_and_knows_its_unlabelled_speakers(
    cached_corpus,  # noqa: F811
    cli,
    tmp_path,
):
    clips = cached_corpus("sentences")
    first, second = tmp_path / "first.safetensors", tmp_path / "second.safetensors"
    visitor = shutil.copytree(clips.parent / "ana", tmp_path / "dee", ignore=lambda _, n: n[1:])
    common = [clips, "--mouth-crops", "--hold-out", "none", "--batch-size", 4, "--steps", 2]
    assert cli("train", *common, "--arch", "starter-2", "--out", first).returncode == 0
    more = ["--init", first, "--unlabelled", visitor, "--seed", 1, "--rate", 1e-9, "--out", second]
    assert "cannot learn from --unlabelled" in cli("train", *common, *more).stderr
    assert cli("train", *common, "--arch", "starter-2", *more).returncode == 0
    before, after = (Checkpoint.load(path) for path in (first, second))
    torch.testing.assert_close(after.module().head.weight, before.module().head.weight)
    assert "dee" in after.run.speakers
    features = after.module()(torch.rand(1, 1, 5, CROP.height_px, CROP.width_px))[1]
    assert features.shape[2] == sum(after.run.manifest.feature_widths)
