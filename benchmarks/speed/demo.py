"""What a camera frame costs the demo app's server, in processor time. Needs Python 3.12.

    LIPSDK_DATA=... python -m benchmarks.speed.demo

The baseline decodes each whole frame's JPEG and runs FaceMesh on it, with no socket or network.
"""

import base64
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import cv2
import numpy as np
import psutil
from websockets.sync.client import ClientConnection, connect

import lipsdk
from benchmarks.corpora import by_speaker, clips_of, cropped, print_header
from benchmarks.live.scenes import GRID_FPS, at_720p, frames_of, resting
from benchmarks.speed.timing import LIPSDK, duration, once_s, print_ratio
from lipsdk.arrays import Pixels
from lipsdk.landmarks.face_mesh import open_face_mesh

FRAMES = 400
STARTING_FRAMES = 25
# As the page sends them until it is told otherwise.
SENT_PX = 960, 540
JPEG_QUALITY = 88


class Page:
    """Like the real one, it sends only the window and scale that the last reply asked for."""

    def __init__(self, connection: ClientConnection) -> None:
        self._connection, self._time_s = connection, 0.0
        self._size, self._window = SENT_PX, None

    def ask(self, kind: str, **fields: object) -> Any:
        self._connection.send(json.dumps({"type": kind, **fields}))
        if "error" in (reply := json.loads(self._connection.recv())):
            raise RuntimeError(reply["error"])
        return reply["result"]

    def show(self, frame: Pixels, fps: float) -> None:
        self._time_s += 1 / fps
        left, top, right, bottom = self._window or (0, 0, *self._size)
        part = base64.b64encode(jpeg(cv2.resize(frame, self._size)[top:bottom, left:right]))
        sent = {"jpeg": part.decode(), "size": self._size, "corner": (left, top)}
        seen = self.ask("Frame", time_s=self._time_s, **sent)
        size = seen["max_side_px"], seen["max_side_px"] * SENT_PX[1] // SENT_PX[0]
        self._size, self._window = size, seen["window"] if size == self._size else None


def run() -> None:
    grid, javanese = by_speaker(clips_of("grid"))["s2"], by_speaker(clips_of("javanese"))["j01"]
    scenes = {
        "Talking, 25 fps": (grid[-5:], chain.from_iterable(map(frames_of, grid)), GRID_FPS),
        "Talking, 30 fps": (javanese[::3], chain.from_iterable(map(frames_of, javanese)), 30),
        "At rest, swaying": (
            grid[-5:],
            resting(grid[1], FRAMES / GRID_FPS, swaying=True),
            GRID_FPS,
        ),
    }
    print_header("A frame for the demo", "JPEG and FaceMesh", "Server", "Ratio", "FaceMesh alone")
    with tempfile.TemporaryDirectory() as home, serving(home) as (server, page):
        for name, (enrolled, scene, fps) in scenes.items():
            profile = lipsdk.load().enroll(cropped(enrolled).values(), own_phrases=True)
            profile.save(Path(home, "profiles", "me.lipprofile"))
            page.ask("Listen", name="me")
            frames = (cv2.resize(at_720p(frame), SENT_PX) for frame in scene)
            mesh = open_face_mesh(max_faces=1, tracking=True)
            spent_s = (spent_on(frame, fps, mesh, server, page) for frame in frames)
            counted_s = list(islice(spent_s, STARTING_FRAMES, FRAMES))
            decoding_s, mesh_s, ours_s = np.mean(counted_s, 0)
            print_ratio(name, decoding_s + mesh_s, ours_s, duration(mesh_s))


def spent_on(
    frame: Pixels, fps: float, mesh: Any, server: psutil.Process, page: Page
) -> tuple[float, float, float]:
    """By decoding, FaceMesh and the server: in turn, so that a noisy moment harms them alike."""
    sent = np.frombuffer(jpeg(frame), np.uint8)
    return (
        once_s(lambda: unpacked(sent), time.process_time),
        once_s(lambda: mesh(frame), time.process_time),
        once_s(lambda: page.show(frame, fps), lambda: sum(server.cpu_times()[:2])),
    )


def jpeg(frame: Pixels) -> bytes:
    sent = cv2.cvtColor(frame, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", sent, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()


def unpacked(content: np.ndarray) -> Pixels:
    return cv2.cvtColor(cv2.imdecode(content, cv2.IMREAD_COLOR), cv2.COLOR_BGR2RGB)


@contextmanager
def serving(home: str) -> Iterator[tuple[psutil.Process, Page]]:
    command = [*LIPSDK, "demo", "--port", "0", "--no-browser"]
    environment = os.environ | {"LIPSDK_HOME": home}
    quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with psutil.Popen(command, env=environment, text=True, **quiet) as server:
        try:
            _, host, path, *_ = urlsplit(server.stdout.readline().strip())
            with connect(f"ws://{host}{path}socket", origin=f"http://{host}", proxy=None) as socket:
                yield server, Page(socket)
        finally:
            server.terminate()


if __name__ == "__main__":
    run()
