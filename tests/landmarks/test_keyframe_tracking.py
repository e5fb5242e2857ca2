from contextlib import closing

import numpy as np
import pytest

import lipsdk
from lipsdk.landmarks.keyframe_tracking import KeyframeTracker
from lipsdk.landmarks.tracking import FaceTracker
from lipsdk.video import talker
from lipsdk.video.files import at_rate
from lipsdk.video.pictures import Picture
from tests.support.scenes import EMPTY_ROOM, saying


@pytest.fixture
def tracked_s(monkeypatch):
    times_s, track = [], FaceTracker.track
    monkeypatch.setattr(
        FaceTracker, "track", lambda *given: times_s.append(given[2]) or track(*given)
    )
    return times_s


def track(frames, **options):
    with closing(KeyframeTracker(**options)) as tracker:
        seen = [one for frame in at_rate(frames, talker.FPS) for one in tracker.push(*frame)]
        return seen + tracker.flush()


@pytest.mark.parametrize(("sparse", "most"), [(False, 20), (True, 6)])
def test_a_resting_face_is_seldom_tracked_though_it_sways(tracked_s, sparse, most):
    assert len(track(talker.talk([], pause_s=2), sparse=sparse)) == 2 * talker.FPS
    assert 4 <= len(tracked_s) <= most


def test_lips_that_part_are_tracked_at_once(tracked_s):
    track([talker.draw()] * 7 + [talker.draw((0.6, 1, 0.5))], sparse=True)
    assert tracked_s == [0, 7 / talker.FPS]


def test_sparse_tracking_runs_on_a_quarter_of_speech_and_misses_no_frame(tracked_s):
    frames = saying("Water, please")
    seen = track(frames, sparse=True)
    assert [one.time_s for one in seen] == [n / talker.FPS for n in range(len(frames))]
    assert len(tracked_s) < 0.3 * len(frames)


def test_a_slow_cameras_moving_frames_are_all_tracked(tracked_s):
    with closing(KeyframeTracker(sparse=True)) as tracker:
        for frame in at_rate([talker.draw((n % 2, 1, 0.5)) for n in range(8)], 15):
            tracker.push(*frame)
    assert len(tracked_s) == 8


def test_a_tremor_between_tracked_frames_is_followed(tracked_s):
    # It has the period of the tracking, so landmarks alone would see a head at rest.
    sways = np.tile([0, 1.5, 0, -1.5], 8)
    seen = track([talker.draw(sway=(sway, 0)) for sway in sways], sparse=True)
    noses = np.array([one.face.nose.real for one in seen])
    assert len(tracked_s) < len(sways) / 3
    assert np.std(noses - sways) < 0.5 * sways.std()


def test_a_jump_is_not_spread_over_the_frames_before_it():
    before = [talker.draw((0.1 * n, 1, 0.5)) for n in range(7)]
    seen = track([*before, *[talker.draw(sway=(25, 0))] * 3], sparse=True)
    noses = np.array([one.face.nose.real for one in seen])
    assert np.ptp(noses[:7]) < 2
    assert noses[7] - noses[6] > 20


def test_a_lost_face_keeps_its_place_only_briefly():
    seen = track([talker.draw()] * 5 + [EMPTY_ROOM] * 20)
    assert [one.lost for one in seen] == [False] * 5 + [True] * (len(seen) - 5)
    assert 13 <= len(seen) <= 15


@pytest.mark.parametrize("sparse", [False, True])
def test_the_caller_may_reuse_its_frame(sparse):
    frames, buffer = saying("Water, please"), talker.draw()
    reused = (np.copyto(buffer, frame) or buffer for frame in frames)
    for one, other in zip(track(frames, sparse=sparse), track(reused, sparse=sparse), strict=True):
        assert np.array_equal(one.pixels, other.pixels)


def test_time_must_not_go_back():
    with closing(KeyframeTracker()) as tracker:
        tracker.push(Picture.of(EMPTY_ROOM), 1.0)
        with pytest.raises(lipsdk.FrameError, match="go back"):
            tracker.push(Picture.of(EMPTY_ROOM), 0.5)


def test_an_idle_tracker_skips_frames_until_the_lips_part(tracked_s):
    rest, speech = list(talker.talk([], pause_s=2)), saying("Water, please")[:10]
    with closing(KeyframeTracker(sparse=True)) as tracker:
        frames = at_rate(rest + speech, talker.FPS)
        seen = [one for frame in frames for one in tracker.push(*frame, is_idle=True)]
        times_s = np.array([one.time_s for one in seen + tracker.flush()])
    assert sum(time_s < 2 for time_s in tracked_s) <= 4
    assert (times_s < 2).sum() < 0.7 * len(rest) and (times_s >= 2).sum() >= len(speech) - 2
