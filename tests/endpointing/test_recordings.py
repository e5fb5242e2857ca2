import pytest

import lipsdk
from lipsdk.endpointing.recordings import spoken_takes
from lipsdk.video.talker import FPS
from tests.support.scenes import EMPTY_ROOM, PHRASES, resting, saying


def takes(frames, mouth_crops=False):
    return list(spoken_takes(frames, FPS, mouth_crops=mouth_crops))


@pytest.mark.parametrize("mouth_crops", [False, True])
def test_a_short_recording_is_one_take_despite_its_pauses(mouth_crops):
    frames = saying(*PHRASES[:2])
    cut = [frame[140:190, 120:200] for frame in frames] if mouth_crops else frames
    assert [len(take.times_s) for take in takes(cut, mouth_crops)] == [len(frames)]


@pytest.mark.parametrize("mouth_crops", [False, True])
def test_a_still_recording_has_no_take(mouth_crops):
    assert takes(resting(1), mouth_crops) == []


def test_a_long_recording_is_cut_at_pauses_as_it_is_read():
    frames = iter(saying(*PHRASES * 2) + resting(2))
    found = spoken_takes(frames, FPS, mouth_crops=False)
    assert next(found).end_s < 2
    assert frames.__length_hint__() > 0
    assert len(list(found)) == 5


def test_a_long_recording_counts_its_time_without_a_face():
    assert len(takes(saying(*PHRASES[:2]) + [EMPTY_ROOM] * 200)) == 2


def test_no_face_is_an_error():
    with pytest.raises(lipsdk.NoFaceError):
        takes([EMPTY_ROOM] * 10)
