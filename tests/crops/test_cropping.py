import itertools
from contextlib import closing

import cv2
import numpy as np
import pytest

import lipsdk
from lipsdk.crops.cropping import LOOK_AHEAD_S, Cropper
from lipsdk.endpointing.recordings import crop_take
from lipsdk.landmarks.keyframe_tracking import KeyframeTracker
from lipsdk.takes import PATCH_MOUTH
from lipsdk.video import talker
from lipsdk.video.files import at_rate
from tests.support.scenes import saying

BLACK = np.zeros_like(talker.draw())


def crop(frames, **options):
    return crop_take(at_rate(frames, talker.FPS), "test", **options)


def moved(frame, degrees=0, scale=1.0, shift=(0, 0)):
    matrix = cv2.getRotationMatrix2D((160, 120), degrees, scale)
    matrix[:, 2] += np.add(shift, (160, 120))
    return cv2.warpAffine(frame, matrix, (640, 480), borderMode=cv2.BORDER_REPLICATE)


@pytest.mark.parametrize(
    "pose",
    [*({"degrees": n} for n in (20, 90, 150, 180, 250)), {"scale": 1.8}, {"shift": (-140, 90)}],
)
def test_the_crop_follows_the_heads_pose(pose):
    frames = [talker.draw((0.6, 1, 0.5))] * 10
    upright, posed = crop(frames), crop([moved(frame, **pose) for frame in frames])
    assert np.abs(posed.lips - upright.lips).mean() < 1.5
    assert np.corrcoef(posed.pixels.ravel(), upright.pixels.ravel())[0, 1] > 0.85


def test_the_mouth_stays_put_while_the_head_sways():
    take = crop([talker.draw(sway=(20 * np.sin(n / 8), 8 * np.cos(n / 6))) for n in range(50)])
    centres = take.lips.mean(1) @ [1, 1j]
    assert np.abs(centres - PATCH_MOUTH)[3:-3].max() < 1.5


@pytest.mark.parametrize("count", [30, 31, 32])
def test_sparse_tracking_gives_every_frame_nearly_the_same_patch(count):
    frames = list(talker.talk(["Water, please"]))[:count]
    dense, sparse = crop(frames), crop(frames, sparse=True)
    assert np.array_equal(sparse.times_s, dense.times_s)
    assert np.abs(sparse.pixels.astype(int) - dense.pixels).mean() < 2


@pytest.mark.parametrize("scale", [0.5, 0.9, 2])
def test_the_crop_stays_on_the_mouth_when_the_frame_size_changes(scale):
    resized = cv2.resize(talker.draw(), None, fx=scale, fy=scale)
    take = crop([talker.draw()] * 6 + [resized] * 6, sparse=True)
    assert len(take.times_s) == 12
    assert np.abs(take.lips.mean(1) @ [1, 1j] - PATCH_MOUTH).max() < 1


def test_a_short_gap_is_bridged_and_a_long_one_is_not():
    face = [talker.draw()] * 10
    assert len(crop([*face, *[BLACK] * 3, *face]).times_s) == 23
    assert len(crop([*face, *[BLACK] * 20, *face]).times_s) == 20


def test_patches_come_within_the_look_ahead():
    cropper = Cropper()
    with closing(KeyframeTracker()) as tracker:
        for index, (picture, time_s) in enumerate(at_rate(saying("Water, please"), talker.FPS)):
            patches = cropper.push(tracker.push(picture, time_s))
            if index > 3:
                assert patches[-1].time_s >= time_s - 1 / talker.FPS - LOOK_AHEAD_S


def test_no_face_suggests_mouth_crops():
    with pytest.raises(lipsdk.NoFaceError, match="--mouth-crops"):
        crop([BLACK] * 5)
    assert crop([BLACK[:40, :60]] * 5, mouth_crops=True).pixels.shape == (5, 40, 60)


def test_a_long_clip_is_kept_if_its_speech_is_short():
    assert crop(talker.talk(["Water, please"], pause_s=5), sparse=True).duration_s < 3
    with pytest.raises(lipsdk.LimitError, match="10 s"):
        crop(talker.talk(["Water, please"] * 7), sparse=True)


def test_an_endless_take_is_refused_at_the_limit():
    with pytest.raises(lipsdk.LimitError, match="60 s"):
        crop(itertools.repeat(BLACK[:16, :16]), mouth_crops=True)
