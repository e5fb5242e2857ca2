"""Stand-ins behave as OpenCV's sources and issue threads say that real cameras do."""

import itertools
import threading
import time
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

import lipsdk
from lipsdk.video import camera, devices, talker
from tests.support.cameras import Capture, Hardware, live
from tests.support.scenes import resting


@pytest.fixture
def hardware(monkeypatch, tmp_path):
    return Hardware(monkeypatch, tmp_path)


def first_frame(source):
    return next(iter(source))[0]


def test_a_file_plays_in_real_time_from_when_it_is_first_read(tmp_path):
    with lipsdk.Camera(talker.record(tmp_path / "a.mp4", resting(0.4))) as source:
        time.sleep(0.6)
        started_s = time.monotonic()
        times_s = [time_s for _, time_s in source]
    assert times_s == pytest.approx(np.arange(10) / talker.FPS)
    assert time.monotonic() - started_s >= times_s[-1]


def test_a_reader_that_falls_behind_gets_only_fresh_frames(tmp_path):
    with lipsdk.Camera(talker.record(tmp_path / "a.mp4", resting(1.2))) as source:
        frames = iter(source)
        next(frames)
        source._feed._thread.join()
        times_s = [time_s for _, time_s in frames]
    assert times_s[-1] == pytest.approx(1.16) and times_s[0] > 0.6


@pytest.mark.parametrize("leap_s", [10**5, 10**12])
def test_a_file_whose_clock_leaps_plays_on(cli, tmp_path, monkeypatch, leap_s):
    monkeypatch.setattr(camera, "_LONGEST_HOLD_S", 0.1)
    with av.open(path := tmp_path / "leap.mkv", "w") as container:
        stream = container.add_stream(
            "mjpeg", talker.FPS, width=320, height=240, pix_fmt="yuvj420p"
        )
        for index, pixels in enumerate(resting(0.4)):
            for packet in stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")):
                packet.time_base = Fraction(1, talker.FPS)
                packet.pts = packet.dts = index + (index > 4) * leap_s * talker.FPS
                container.mux(packet)
    with lipsdk.Camera(path) as source:
        assert [time_s for _, time_s in source][-1] > leap_s
    assert cli("read", "--live", "--camera", path, "--no-window").returncode == 0


def test_empty_first_frames_are_waited_out(hardware):
    hardware.plug_in(Capture(itertools.chain([None, np.empty(0), None], live())))
    with lipsdk.Camera(0) as source:
        assert first_frame(source)[0, 0, 2] == 255


def test_macos_is_given_time_to_ask_for_permission_but_only_once(hardware, caplog):
    hardware.system = "Darwin"
    hardware.plug_in(None, None, None, Capture(live()))
    with lipsdk.Camera(0) as source:
        assert first_frame(source).size and "allow it" in caplog.text
    with pytest.raises(lipsdk.VideoError, match="Privacy & Security"):
        lipsdk.Camera(1)
    assert len(hardware.opened) == 5


def test_windows_tries_its_slow_backend_last(hardware):
    hardware.system = "Windows"
    hardware.plug_in(Capture(live()), None, Capture(live()))
    lipsdk.Camera(0).close()
    lipsdk.Camera(1).close()
    assert hardware.opened == [(0, cv2.CAP_DSHOW), (1, cv2.CAP_DSHOW), (1, cv2.CAP_ANY)]


@pytest.mark.parametrize("failure", ["unplugged", "repeats", "hangs"])
def test_a_camera_that_stops_is_reported_and_picked_up_again(hardware, caplog, failure):
    freed = threading.Event()
    after = {
        "unplugged": (),
        "repeats": itertools.repeat(next(live())),
        "hangs": iter(lambda: freed.wait() and None, None),
    }
    failing = Capture(itertools.chain(itertools.islice(live(), 4), after[failure]))
    hardware.plug_in(failing, None, working := Capture(live(blue=7)))
    with lipsdk.Camera(0) as source:
        times_s = []
        for frame, time_s in source:
            times_s.append(time_s)
            if frame[0, 0, 2] == 7 and not source.frozen:
                break
    freed.set()
    assert "no new pictures" in caplog.text and times_s == sorted(times_s)
    assert failing.released.wait(30) and working.released.is_set()


def test_linux_finds_a_camera_again_under_another_number(hardware, tmp_path):
    (link := tmp_path / "v4l/by-id/usb-camera").parent.mkdir(parents=True)
    link.symlink_to("../../video0")
    device = devices.Device(0)
    link.unlink()
    assert device.reopen() is None and not hardware.opened
    link.symlink_to("../../video2")
    device.reopen()
    assert hardware.opened == [(2, cv2.CAP_ANY)]


def test_a_camera_that_stays_away_is_an_error_in_the_end(hardware):
    hardware.plug_in(capture := Capture(itertools.islice(live(), 4)))
    with (
        pytest.raises(lipsdk.VideoError, match="plug it in again"),
        lipsdk.Camera(0, patience_s=0.5) as source,
    ):
        list(source)
    assert capture.released.is_set()


def test_a_busy_camera_says_what_to_do(hardware):
    hardware.plug_in(capture := Capture(()))
    with pytest.raises(lipsdk.VideoError, match="close any other program"):
        lipsdk.Camera("0")
    assert capture.released.is_set()


def test_a_refused_camera_says_what_to_do(hardware, monkeypatch):
    monkeypatch.setattr(devices.os, "access", lambda *_: False)
    with pytest.raises(lipsdk.VideoError, match=r"permission refused.*usermod"):
        lipsdk.Camera(0)


def test_a_missing_camera_or_file_is_refused_at_once(hardware, tmp_path):
    with pytest.raises(lipsdk.VideoError, match="plug one in"):
        lipsdk.Camera(5)
    with pytest.raises(lipsdk.VideoError, match="cannot be opened"):
        lipsdk.Camera(tmp_path / "none.mp4")
