import shutil

import numpy as np
import pytest

import lipsdk
from lipsdk.engines.network import Network
from lipsdk.video import talker
from tests.support.scenes import PHRASES, resting, saying


@pytest.mark.parametrize("own_phrases", [False, True])
def test_crops_are_what_reading_feeds_the_graph(
    own_phrases, cli, talker_profile, tmp_path, monkeypatch
):
    talker_profile.save(lipsdk.profile_path("me"))
    profile = ["--profile", "me"] if own_phrases else []
    video = talker.record(tmp_path / "take.mp4", resting(1) + saying(PHRASES[0]))
    assert cli("crop", video, "--out", tmp_path, *profile).stdout == f"{tmp_path / 'take.npy'}\n"
    fed, run = [], Network.run
    monkeypatch.setattr(Network, "run", lambda *given: fed.append(given[1]) or run(*given))
    cli("read", video, *profile)
    crops = np.load(tmp_path / "take.npy")
    assert crops.dtype == np.float32 and np.array_equal(crops, fed[0][0])


def test_a_long_video_gives_a_file_for_each_utterance(cli, tmp_path):
    frames = saying(PHRASES[0]) + resting(9) + saying(PHRASES[1])
    result = cli("crop", talker.record(tmp_path / "a.mp4", frames), "--out", tmp_path)
    assert result.stdout.split() == [str(tmp_path / name) for name in ("a.npy", "a.2.npy")]


def test_a_video_does_not_overwrite_its_namesake(cli, talker_clips, tmp_path):
    first = talker_clips[0].path
    second = shutil.copy(talker_clips[1].path, tmp_path / first.name)
    result = cli("crop", first, second, "--out", tmp_path)
    assert (result.returncode, result.stdout.count("\n")) == (1, 1)
    assert f"is taken by {first}" in result.stderr
