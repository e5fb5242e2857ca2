"""Video files that are cut off, damaged or of an unknown kind."""

from functools import cache

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lipsdk
from lipsdk.video import talker
from lipsdk.video.files import pictures
from tests.support.mutations import mutations_of

CODECS = {"mp4": "h264", "mkv": "h264", "avi": "mpeg4", "webm": "libvpx", "ts": "mpeg2video"}


@pytest.fixture(scope="module")
def encoded(tmp_path_factory):
    """Noise at 25 fps. An MP4's index is at the front, where cutting the file leaves it."""

    @cache
    def encode(suffix, frames=50, sound_s=0):
        path = tmp_path_factory.mktemp("noise") / f"noise.{suffix}"
        options = {"movflags": "faststart"} if suffix == "mp4" else {}
        with av.open(str(path), "w", options=options) as container:
            container.metadata["title"] = "senor"
            video = container.add_stream(CODECS[suffix], 25, width=48, height=32)
            if sound_s:
                sound = container.add_stream("aac", 8000, layout="mono")
                silence = np.zeros((1, 8000 * sound_s), np.float32)
                frame = av.AudioFrame.from_ndarray(silence, "fltp", "mono")
                frame.rate, frame.pts = 8000, 0
                container.mux(sound.encode(frame) + sound.encode())
            for pixels in np.random.default_rng(0).integers(0, 256, (frames, 32, 48, 3), np.uint8):
                container.mux(video.encode(av.VideoFrame.from_ndarray(pixels)))
            container.mux(video.encode())
        return path.read_bytes()

    return encode


@pytest.fixture
def frames_in(tmp_path):
    def count(content, **options):
        (path := tmp_path / "video").write_bytes(content)
        return len(list(pictures(path, **options)))

    return count


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi", "webm"])
def test_a_cut_off_video_is_refused_or_salvaged_with_a_warning(suffix, encoded, frames_in, caplog):
    whole = encoded(suffix)
    assert frames_in(whole) == 50
    cut = whole[: len(whole) * 2 // 3]
    with pytest.raises(lipsdk.VideoError, match=r"video: (ends early, at .* of 2.0 s|damaged)"):
        frames_in(cut)
    assert 0 < frames_in(cut, salvage=True) < 50
    assert len(caplog.messages) == 1


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi"])
def test_so_is_one_with_a_hole_in_it(suffix, encoded, frames_in, caplog):
    content = bytearray(encoded(suffix))
    middle = len(content) // 2
    content[middle : middle + 600] = bytes(600)
    with pytest.raises(lipsdk.VideoError, match=r"video: (damaged near|ends early)"):
        frames_in(content)
    assert frames_in(content, salvage=True) > 20
    assert len(caplog.messages) == 1


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_sound_that_outlasts_the_pictures_is_no_damage(suffix, encoded, frames_in):
    assert frames_in(encoded(suffix, sound_s=4)) == 50


def test_a_title_in_an_old_encoding_is_no_damage(encoded, frames_in):
    assert frames_in(encoded("avi").replace(b"senor", b"se\xf1or")) == 50


def test_an_unknown_codec_is_named_and_the_next_file_is_read(encoded, cli, talker_clips, tmp_path):
    (path := tmp_path / "odd.mp4").write_bytes(encoded("mp4").replace(b"avc", b"zzz"))
    result = cli("read", path, talker_clips[0].path)
    assert result.returncode == 1 and "odd.mp4: its video codec is unknown" in result.stderr
    assert result.stdout.startswith(str(talker_clips[0].path))


@pytest.mark.parametrize("suffix", CODECS)
@given(data=st.data())
def test_a_mutated_video_is_decoded_or_refused(suffix, encoded, frames_in, data):
    content = data.draw(mutations_of(encoded(suffix, frames=3)))
    try:
        assert frames_in(content, salvage=True) > 0
    except lipsdk.LipsdkError as error:
        assert "video: " in str(error) and "\n" not in str(error)


def test_a_cut_off_video_is_read_with_a_warning_and_refused_as_a_take(
    cli, talker_profile, tmp_path
):
    talker_profile.save(stored := lipsdk.profile_path("me"))
    before = stored.read_bytes()
    video = talker.record(tmp_path / "cut.mkv", talker.talk(["Water, please"], pause_s=2))
    video.write_bytes(video.read_bytes()[: video.stat().st_size * 3 // 4])
    read = cli("read", video, "--profile", "me")
    assert read.returncode == 0 and read.stdout and "cut.mkv: ends early" in read.stderr
    for learn in (["profiles", "add", "me", "Water"], ["enroll", "--profile=new", "--unlabelled"]):
        refused = cli(*learn, video)
        assert refused.returncode == 1 and "record it again" in refused.stderr
    assert stored.read_bytes() == before
