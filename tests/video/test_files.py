import os
import shutil

import cv2
import numpy as np
import pytest

import lipsdk
from benchmarks.video.forms import FORMS, convert
from lipsdk.video import talker
from lipsdk.video.files import decode, pictures
from lipsdk.video.pictures import as_rgb

needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")


@needs_ffmpeg
@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_like_the_original(form, reader, talker_profile, talker_clips, tmp_path):
    clip = talker_clips[-1]
    video = convert(clip.path, FORMS[form], tmp_path)
    assert [u.best_guess for u in reader.with_profile(talker_profile).read(video)] == [clip.text]


@needs_ffmpeg
@pytest.mark.parametrize(
    "form", ["rotation 90", "rotation 180", "rotation 270", "non-square pixels"]
)
def test_frames_come_as_a_player_shows_them(form, talker_clips, tmp_path):
    original, _ = next(decode(talker_clips[0].path))
    shown, _ = next(decode(convert(talker_clips[0].path, FORMS[form], tmp_path)))
    if form == "non-square pixels":
        assert shown.shape[1] * original.shape[0] == shown.shape[0] * original.shape[1]
    else:
        assert np.abs(shown.astype(int) - original).mean() < 3


@needs_ffmpeg
@pytest.mark.parametrize("form", ["rotation 90", "odd size", "10-bit", "non-square pixels"])
def test_a_pictures_grey_is_that_of_its_colours(form, talker_clips, tmp_path):
    picture, _ = next(pictures(convert(talker_clips[0].path, FORMS[form], tmp_path)))
    expected = cv2.cvtColor(picture.rgb(), cv2.COLOR_RGB2GRAY)
    assert np.abs(picture.grey().astype(int) - expected).mean() < 2


def test_ordinary_videos_give_a_result_or_name_their_cause(data, cli):
    for video in sorted((data / "videos").iterdir()):
        result = cli("read", video)
        assert result.returncode in (0, 1)
        assert result.stdout or video.name in result.stderr
        assert result.stderr.count("\n") <= 1


@pytest.mark.parametrize(
    "convert_frame",
    [
        lambda frame: frame[..., 1],
        lambda frame: frame[..., 1:2],
        lambda frame: np.dstack([frame, np.full(frame.shape[:2], 255, np.uint8)]),
        np.asfortranarray,
        lambda frame: frame[..., ::-1].copy()[..., ::-1],
    ],
    ids=["grey", "one channel", "RGBA", "column-major", "flipped view"],
)
def test_an_apps_frames_read_in_any_layout(convert_frame, reader, talker_profile):
    frames = map(convert_frame, talker.talk(["Water, please"], seed=77))
    (utterance,) = reader.with_profile(talker_profile).read(frames, talker.FPS)
    assert utterance.best_guess == "Water, please"


@pytest.mark.parametrize(
    ("frame", "named"),
    [
        ([[0]], "list"),
        (None, "NoneType"),
        (np.zeros((99, 99, 3), np.float32), "float32"),
        (np.zeros((3, 99, 99), np.uint8), r"\(3, 99, 99\)"),
        (np.zeros((0, 99, 3), np.uint8), r"\(0, 99, 3\)"),
    ],
)
def test_a_wrong_frame_is_refused_by_name(frame, named):
    with pytest.raises(lipsdk.FrameError, match=named):
        as_rgb(frame)


def test_a_frame_past_the_limit_is_refused():
    with pytest.raises(lipsdk.LimitError, match="8192"):
        as_rgb(np.zeros((8, 8193), np.uint8))


@pytest.mark.parametrize("fps", [None, 0, -1, float("nan")])
def test_frames_need_their_rate(fps, reader):
    with pytest.raises(lipsdk.FrameError, match="fps"):
        reader.read([talker.draw()] * 5, fps)


@pytest.mark.parametrize("content", [b"", b"not a video", bytes(range(256)) * 40])
def test_a_file_that_is_no_video_is_named(content, tmp_path):
    (path := tmp_path / "broken.mp4").write_bytes(content)
    with pytest.raises(lipsdk.VideoError, match=r"broken\.mp4"):
        list(decode(path))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_folders_and_pipes_are_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "pipe.mp4")
    for path in (tmp_path, tmp_path / "pipe.mp4"):
        with pytest.raises(lipsdk.VideoError, match="not a file"):
            list(decode(path))
