from dataclasses import replace

import numpy as np
import pytest

import lipsdk
from lipsdk.endpointing.recordings import whole_take
from lipsdk.endpointing.vad import has_speech, trimmed
from lipsdk.video import talker
from tests.support.scenes import resting, saying


@pytest.fixture(scope="module")
def padded():
    """A take with 1.5 s of stillness on each side, and when its speech ends."""
    speech = saying("Water, please")
    frames = resting(1.5) + speech + resting(1.5)
    return whole_take(frames, talker.FPS), 1.5 + len(speech) / talker.FPS


@pytest.mark.parametrize("has_landmarks", [True, False])
def test_trimming_keeps_the_speech_and_a_margin(padded, has_landmarks):
    take, end_s = padded
    kept = trimmed(take if has_landmarks else replace(take, lips=None))
    assert 1.0 < kept.start_s < 1.45
    assert end_s < kept.end_s < end_s + 0.8


def test_a_swaying_face_in_noisy_dim_light_is_still_and_stays_whole():
    rng = np.random.default_rng(0)
    frames = [talker.draw(sway=(12 * np.sin(i / 15), 5 * np.sin(i / 11))) for i in range(75)]
    dim = [(0.35 * f + rng.normal(0, 3, f.shape)).clip(0, 255).astype(np.uint8) for f in frames]
    take = whole_take(dim, talker.FPS)
    assert not has_speech(take)
    assert len(trimmed(take).times_s) == len(take.times_s)


def test_trimming_real_sentences_cuts_silence_and_no_word(data):
    clips = [c for c in lipsdk.read_clip_list(data / "grid/clips.csv") if c.split == "test"]
    for clip in [clip for clip in clips if clip.speaker == "s1"][:5]:
        words = clip.columns["word_times_s"].replace("-", " ").split()
        take = whole_take(clip.path)
        kept = trimmed(take)
        assert kept.start_s <= float(words[0]) and kept.end_s >= float(words[-1])
        assert kept.duration_s < take.duration_s


def test_real_clips_without_silence_stay_whole(data):
    for clip in lipsdk.read_clip_list(data / "miracl-mouths/clips.csv")[::100]:
        take = whole_take(clip.path, mouth_crops=True)
        assert has_speech(take)
        assert len(trimmed(take).times_s) == len(take.times_s)
