"""Stand-ins for OpenCV's cameras."""

import itertools
import threading
import time
from types import SimpleNamespace

import numpy as np

from lipsdk.video import camera, devices


def live(blue=255):
    """BGR frames, each unlike the last."""
    for index in itertools.count():
        time.sleep(0.005)
        yield np.full((48, 64, 3), (blue, index % 256, 0), np.uint8)


class Capture:
    """Gives its frames, and then fails as an unplugged camera does. With `None` it never opens."""

    def __init__(self, frames):
        self._frames = None if frames is None else iter(frames)
        self.released = threading.Event()

    def isOpened(self):
        return self._frames is not None

    def read(self):
        frame = next(self._frames, None)
        return frame is not None, frame

    def release(self):
        self.released.set()


class Hardware:
    """A computer with a camera 0, on which every wait is short."""

    def __init__(self, monkeypatch, folder):
        self.system, self.opened, self._captures = "Linux", [], []
        (folder / "video0").touch()
        monkeypatch.setattr(devices, "_NODES", folder)
        monkeypatch.setattr(devices, "platform", SimpleNamespace(system=lambda: self.system))
        monkeypatch.setattr(devices, "_permission_settled", threading.Event())
        monkeypatch.setattr(devices.cv2, "VideoCapture", self._open)
        monkeypatch.setattr(devices, "RETRY_S", 0.01)
        monkeypatch.setattr(devices, "_PERMISSION_RETRY_S", 0.01)
        monkeypatch.setattr(devices, "_FIRST_FRAME_S", 0.5)
        monkeypatch.setattr(camera, "_FROZEN_S", 0.3)
        monkeypatch.setattr(camera, "_REOPEN_PERIOD_S", 0.05)

    def plug_in(self, *captures):
        """What each attempt to open a camera gets, in turn. `None` fails."""
        self._captures += captures

    def _open(self, index, backend):
        self.opened.append((index, backend))
        return (self._captures.pop(0) if self._captures else None) or Capture(None)
