"""A camera, or a video file played like one, read on a thread of its own.

OpenCV's own buffer holds stale frames and its frame rate is often wrong, so frames are taken as
soon as they come and timed by this machine's clock.
"""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Self, cast

import cv2

from lipsdk.arrays import Pixels, StrPath
from lipsdk.errors import VideoError
from lipsdk.video.files import TimedFrame, decode

# Long enough to ride out reading an utterance without losing the start of the next.
_STALE_S = 0.5
_SILENT_CAMERA_S = 5.0
_POLL_S = 0.1
_SETTINGS = {
    "darwin": "System Settings > Privacy & Security > Camera",
    "win32": "Settings > Privacy & security > Camera",
}


class Camera:
    """Iterate for `(RGB frame, time_s)`. A reader that falls behind misses the stale frames.

    `source` is a camera's number or a video file. Make it on the main thread, as macOS demands.
    Nothing is captured until the first frame is asked for, so a file loses none to start-up.
    """

    def __init__(self, source: int | StrPath = 0) -> None:
        name = str(source) if isinstance(source, int) else os.fspath(source)
        self._device = _open_device(int(name)) if name.isdecimal() else None
        self.name = name if self._device is None else f"camera {name}"
        if self._device is None:
            next(decode(Path(name)))
        self._waiting: deque[TimedFrame] = deque()
        self._changed = threading.Condition()
        self._closing = threading.Event()
        self._ended = False
        self._fault: Exception | None = None
        self._thread = threading.Thread(target=self._capture, name="lipsdk-camera", daemon=True)

    @property
    def is_file(self) -> bool:
        return self._device is None

    def __iter__(self) -> Iterator[TimedFrame]:
        if self._thread.ident is None:
            self._thread.start()
        while (frame := self._next()) is not None:
            yield frame
        if self._fault:
            raise self._fault

    def close(self) -> None:
        self._closing.set()
        if self._thread.is_alive():
            self._thread.join(_SILENT_CAMERA_S)
        if self._device is not None and not self._thread.is_alive():
            self._device.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _next(self) -> TimedFrame | None:
        with self._changed:
            # Ctrl-C does not interrupt an endless wait on Windows.
            while not self._changed.wait_for(lambda: self._waiting or self._ended, _POLL_S):
                pass
            return self._waiting.popleft() if self._waiting else None

    def _capture(self) -> None:
        try:
            frames = self._played() if self._device is None else self._captured(self._device)
            with closing(frames):
                for frame, time_s in frames:
                    with self._changed:
                        self._waiting.append((frame, time_s))
                        while self._waiting[0][1] < time_s - _STALE_S:
                            self._waiting.popleft()
                        self._changed.notify()
        except Exception as fault:
            self._fault = fault
        finally:
            with self._changed:
                self._ended = True
                self._changed.notify()

    def _played(self) -> Generator[TimedFrame, None, None]:
        origin_s = -float("inf")
        for frame, time_s in decode(Path(self.name)):
            # After a hold-up the file plays on from where it was, and does not rush to catch up.
            if (now_s := time.monotonic()) - (origin_s + time_s) > _POLL_S:
                origin_s = now_s - time_s
            if self._closing.wait(max(origin_s + time_s - now_s, 0)):
                return
            yield frame, time_s

    def _captured(self, device: cv2.VideoCapture) -> Generator[TimedFrame, None, None]:
        origin_s = seen_s = time.monotonic()
        while not self._closing.is_set():
            delivered, frame = device.read()
            if delivered:
                seen_s = time.monotonic()
                yield cast(Pixels, cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)), seen_s - origin_s
            elif time.monotonic() - seen_s > _SILENT_CAMERA_S:
                raise VideoError(f"{self.name}: stopped sending pictures; plug it in again")
            else:
                self._closing.wait(_POLL_S)


def _open_device(index: int) -> cv2.VideoCapture:
    if sys.platform == "linux":
        _check_node(index)
    with _opencv_silenced():
        device = cv2.VideoCapture(index)
        # A busy camera often opens, and only then gives nothing.
        if device.isOpened() and device.read()[0]:
            return device
        device.release()
    remedy = "close any other program that uses it, or choose another with --camera N"
    if settings := _SETTINGS.get(sys.platform):
        remedy = f"plug it in, allow it in {settings}, {remedy}"
    raise VideoError(f"camera {index}: gives no picture; {remedy}")


def _node(index: int) -> Path:
    return Path(f"/dev/video{index}")


def _check_node(index: int) -> None:
    if not _node(index).exists():
        raise VideoError(
            f"camera {index}: not found; plug one in, or name another or a video file with --camera"
        )
    if not os.access(_node(index), os.R_OK | os.W_OK):
        raise VideoError(
            f"camera {index}: permission refused; run `sudo usermod -aG video $USER`, log in again"
        )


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
