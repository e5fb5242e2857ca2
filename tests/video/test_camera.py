import threading
import time

import numpy as np
import pytest

import lipsdk
from lipsdk.video import camera, talker
from tests.support.scenes import resting

BLUE_IN_BGR = np.full((48, 64, 3), (255, 0, 0), np.uint8)


class Device:
    """Stands in for OpenCV's capture, and is unplugged after some frames."""

    def __init__(self, frames):
        self.frames, self.released = frames, threading.Event()

    def isOpened(self):
        return True

    def read(self):
        self.frames -= 1
        return (True, BLUE_IN_BGR) if self.frames >= 0 else (False, None)

    def release(self):
        self.released.set()


@pytest.fixture
def plug_in(monkeypatch, tmp_path):
    def plug(device):
        monkeypatch.setattr(camera, "_node", lambda index: tmp_path)
        monkeypatch.setattr(camera.cv2, "VideoCapture", lambda index: device)
        return device

    return plug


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
        source._thread.join()
        times_s = [time_s for _, time_s in frames]
    assert times_s[-1] == pytest.approx(1.16) and times_s[0] > 0.6


def test_an_unplugged_camera_gives_its_frames_and_then_says_so(plug_in, monkeypatch):
    monkeypatch.setattr(camera, "_SILENT_CAMERA_S", 0.2)
    device, frames = plug_in(Device(4)), []
    with pytest.raises(lipsdk.VideoError, match="plug it in again"), lipsdk.Camera(0) as source:
        frames.extend(frame for frame, _ in source)
    assert frames[-1][0, 0].tolist() == [0, 0, 255]
    assert device.released.is_set()


def test_a_busy_camera_says_what_to_do(plug_in):
    device = plug_in(Device(0))
    with pytest.raises(lipsdk.VideoError, match="close any other program"):
        lipsdk.Camera("0")
    assert device.released.is_set()


def test_a_refused_camera_says_what_to_do(plug_in, monkeypatch):
    plug_in(Device(1))
    monkeypatch.setattr(camera.os, "access", lambda *_: False)
    with pytest.raises(lipsdk.VideoError, match=r"permission refused.*usermod"):
        lipsdk.Camera(0)


def test_a_missing_camera_or_file_is_refused_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr(camera, "_node", lambda index: tmp_path / "none")
    with pytest.raises(lipsdk.VideoError, match="plug one in"):
        lipsdk.Camera(0)
    with pytest.raises(lipsdk.VideoError, match="cannot be opened"):
        lipsdk.Camera(tmp_path / "none.mp4")
