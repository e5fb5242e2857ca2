"""Opening a camera, which each system makes hard in its own way."""

import logging
import os
import platform
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import cast

import cv2

from lipsdk.arrays import Pixels
from lipsdk.errors import VideoError

RETRY_S = 0.1

_FIRST_FRAME_S = 3.0
_PERMISSION_S = 30.0
_PERMISSION_RETRY_S = 0.5
_NODES = Path("/dev")
_SETTINGS = {
    "Darwin": "System Settings > Privacy & Security > Camera",
    "Windows": "Settings > Privacy & security > Camera",
}

_log = logging.getLogger(__name__)
# macOS asks once for all cameras.
_permission_settled = threading.Event()


class Device:
    """A camera's number, and on Linux the name that it keeps when it is plugged in again."""

    def __init__(self, index: int) -> None:
        self.name, self._index = f"camera {index}", index
        self._node = _NODES / f"video{index}"
        links = _NODES.glob("v4l/by-id/*")
        self._link = next((link for link in links if link.resolve() == self._node), None)

    def open(self) -> cv2.VideoCapture:
        """A capture that has given a picture, or an error that says what to do."""
        if platform.system() == "Linux":
            self._check_node()
        capture = _opened(self._index) or self._opened_once_allowed()
        _permission_settled.set()
        if capture is not None:
            # First frames can be empty. A busy camera often opens too, and then gives nothing.
            for _ in _attempts(_FIRST_FRAME_S, RETRY_S):
                if read(capture) is not None:
                    return capture
            capture.release()
        remedy = "close any other program that uses it, or choose another with --camera N"
        if settings := _SETTINGS.get(platform.system()):
            remedy = f"plug it in, allow it in {settings}, {remedy}"
        raise VideoError(f"{self.name}: gives no picture; {remedy}")

    def reopen(self) -> cv2.VideoCapture | None:
        """A new capture, if the camera is back."""
        if self._link is None:
            return _opened(self._index)
        number = self._link.resolve().name.removeprefix("video")
        return _opened(int(number)) if number.isdecimal() else None

    def _opened_once_allowed(self) -> cv2.VideoCapture | None:
        """On macOS, OpenCV asks for permission and fails without waiting for the answer."""
        if platform.system() != "Darwin" or _permission_settled.is_set():
            return None
        _log.warning("Waiting for %s. If macOS asks whether it may be used, allow it.", self.name)
        tries = (_opened(self._index) for _ in _attempts(_PERMISSION_S, _PERMISSION_RETRY_S))
        return next(filter(None, tries), None)

    def _check_node(self) -> None:
        if not self._node.exists():
            raise VideoError(
                f"{self.name}: not found; plug one in, or give --camera another or a video file"
            )
        if not os.access(self._node, os.R_OK | os.W_OK):
            raise VideoError(
                f"{self.name}: permission refused; run `sudo usermod -aG video $USER`, log in again"
            )


def read(capture: cv2.VideoCapture) -> Pixels | None:
    """The next frame in RGB, if there is one."""
    with suppress(cv2.error):
        delivered, frame = capture.read()
        if delivered and frame is not None and frame.size:
            return cast(Pixels, cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))
    return None


def _opened(index: int) -> cv2.VideoCapture | None:
    # Windows' default, Media Foundation, can take minutes to open a camera. Its switch for that
    # only works before OpenCV is imported, which an app has usually done.
    preferred = [cv2.CAP_DSHOW] if platform.system() == "Windows" else []
    with _opencv_silenced():
        for backend in *preferred, cv2.CAP_ANY:
            if (capture := cv2.VideoCapture(index, backend)).isOpened():
                return capture
            capture.release()
    return None


def _attempts(for_s: float, every_s: float) -> Iterator[None]:
    end_s = time.monotonic() + for_s
    yield
    while time.monotonic() < end_s:
        time.sleep(every_s)
        yield


@contextmanager
def _opencv_silenced() -> Iterator[None]:
    """OpenCV logs a failure for every backend that it tries."""
    log = getattr(cv2.utils, "logging", cv2)
    level = log.getLogLevel()
    log.setLogLevel(0)
    try:
        yield
    finally:
        log.setLogLevel(level)
