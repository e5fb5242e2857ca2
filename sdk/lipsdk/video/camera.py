"""A camera, or a video file played like one, read on a thread of its own.

OpenCV's own buffer holds stale frames and its frame rate is often wrong, so frames are taken as
soon as they come and timed by this machine's clock.
"""

import logging
import math
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Self

import cv2

from lipsdk.arrays import StrPath
from lipsdk.errors import VideoError
from lipsdk.video import devices
from lipsdk.video.files import TimedFrame, decode

# Long enough to ride out reading an utterance without losing the start of the next.
_STALE_S = 0.5
_FROZEN_S = 3.0
_REOPEN_PERIOD_S = 1.0
_POLL_S = 0.1
# A file's clock can leap by years.
_LONGEST_HOLD_S = 2.0
_REPEAT_WAIT_S = 0.01

_log = logging.getLogger(__name__)


class Camera:
    """Iterate for `(RGB frame, time_s)`. A reader that falls behind misses the stale frames.

    `source` is a camera's number or a video file. Use it on the main thread, as macOS demands.
    Nothing is captured until the first frame is asked for, so a file loses none to start-up.
    A camera that freezes or is unplugged is opened again, until `patience_s` pass with no frame.
    """

    def __init__(self, source: int | StrPath = 0, *, patience_s: float = 60.0) -> None:
        name = str(source) if isinstance(source, int) else os.fspath(source)
        self._device = devices.Device(int(name)) if name.isdecimal() else None
        self.name = self._device.name if self._device else name
        self.frozen = False
        """Whether the camera has stopped sending new pictures."""
        self.ended = False
        """Whether the last frame has been taken."""
        self._patience_s = patience_s
        self._origin_s = self._delivered_s = self._changed_s = self._reopen_s = time.monotonic()
        if self._device:
            self._feed = self._feed_from(self._device.open())
        else:
            next(decode(Path(name)))
            self._feed = _Feed(partial(_played, Path(name)))

    @property
    def is_file(self) -> bool:
        return self._device is None

    def __iter__(self) -> Iterator[TimedFrame]:
        while not self.ended:
            if frame := self.poll():
                yield frame

    def poll(self) -> TimedFrame | None:
        """The next frame, or `None` after a tenth of a second, so that a window stays alive."""
        if self._feed.start():
            self._reopen_s = time.monotonic() + _FROZEN_S
            if not self.frozen:
                self._delivered_s = self._changed_s = time.monotonic()
        frame = self._feed.take()
        if frame is None and self._feed.is_over:
            self.ended = True
            if self._feed.fault:
                raise self._feed.fault
        elif self._device:
            self._watch(self._device)
        return frame

    def close(self) -> None:
        self._feed.stop(wait_s=_FROZEN_S)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _watch(self, device: devices.Device) -> None:
        """Runs on the reader's thread, because the capturing one may be stuck in the driver."""
        now_s = time.monotonic()
        if now_s - self._delivered_s > self._patience_s:
            raise VideoError(f"{self.name}: stopped sending pictures; plug it in again")
        was_frozen, self.frozen = self.frozen, now_s - self._changed_s > _FROZEN_S
        if self.frozen and not was_frozen:
            _log.warning("%s sends no new pictures; plug it in again or uncover it.", self.name)
        elif was_frozen and not self.frozen:
            _log.info("%s is back.", self.name)
        if self.frozen and now_s >= self._reopen_s:
            self._feed.stop(wait_s=_REOPEN_PERIOD_S)
            capture = device.reopen()
            self._feed = self._feed_from(capture) if capture else _Feed(_nothing, started=True)
            self._reopen_s = time.monotonic() + _REOPEN_PERIOD_S

    def _feed_from(self, capture: cv2.VideoCapture) -> "_Feed":
        return _Feed(partial(self._captured, capture), capture.release)

    def _captured(self, capture: cv2.VideoCapture, stopping: threading.Event) -> "_Frames":
        previous = None
        while not stopping.is_set():
            if (frame := devices.read(capture)) is None:
                stopping.wait(devices.RETRY_S)
                continue
            self._delivered_s = now_s = time.monotonic()
            # Some drivers repeat their last frame for ever. A sensor's noise never does.
            if (sample := frame[::8, ::8].tobytes()) == previous:
                stopping.wait(_REPEAT_WAIT_S)
            elif previous is not None:
                self._changed_s = now_s
            previous = sample
            yield frame, now_s - self._origin_s


_Frames = Generator[TimedFrame, None, None]


class _Feed:
    """One thread's frames. `release` is called once, when nothing reads from the source."""

    def __init__(
        self,
        frames: Callable[[threading.Event], _Frames],
        release: Callable[[], None] = lambda: None,
        *,
        started: bool = False,
    ) -> None:
        self.fault: Exception | None = None
        self._frames, self._release = frames, release
        self._waiting: deque[TimedFrame] = deque()
        self._changed, self._stopping = threading.Condition(), threading.Event()
        self._finished = False
        self._thread = threading.Thread(target=self._run, name="lipsdk-camera", daemon=True)
        if started:
            self.start()

    @property
    def is_over(self) -> bool:
        return self._finished and not self._waiting

    def start(self) -> bool:
        """Whether this call was the one that started it."""
        if is_new := self._thread.ident is None:
            self._thread.start()
        return is_new

    def take(self) -> TimedFrame | None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._finished, _POLL_S)
            return self._waiting.popleft() if self._waiting else None

    def stop(self, wait_s: float) -> None:
        """A thread that is stuck for longer releases its source when it comes free."""
        self._stopping.set()
        self.start()
        self._thread.join(wait_s)

    def _run(self) -> None:
        try:
            with closing(self._frames(self._stopping)) as frames:
                for frame, time_s in frames:
                    with self._changed:
                        self._waiting.append((frame, time_s))
                        while self._waiting[0][1] < time_s - _STALE_S:
                            self._waiting.popleft()
                        self._changed.notify()
        except Exception as fault:
            self.fault = fault
        finally:
            self._release()
            with self._changed:
                self._finished = True
                self._changed.notify()


def _played(path: Path, stopping: threading.Event) -> _Frames:
    origin_s = -math.inf
    for frame, time_s in decode(path):
        wait_s = origin_s + time_s - (now_s := time.monotonic())
        # After a hold-up the file plays on from where it was, and does not rush to catch up.
        if not -_POLL_S <= wait_s <= _LONGEST_HOLD_S:
            wait_s = min(max(wait_s, 0), _LONGEST_HOLD_S)
            origin_s = now_s + wait_s - time_s
        if stopping.wait(max(wait_s, 0)):
            return
        yield frame, time_s


def _nothing(stopping: threading.Event) -> _Frames:
    stopping.wait()
    yield from ()
