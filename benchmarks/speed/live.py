"""What a camera frame costs a stream and the demo app's server, in processor time."""

import base64
import json
import os
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any
from urllib.parse import urlsplit

import cv2
import numpy as np
import psutil
from websockets.sync.client import ClientConnection, connect

from benchmarks.corpora import by_speaker, clips_of, cropped
from benchmarks.live.scenes import GRID_FPS, at_720p, frames_of, resting
from benchmarks.live.streams import streamed
from benchmarks.speed.subjects import Subject
from benchmarks.speed.timing import LIPSDK, Work, once_s, print_ratio
from benchmarks.speed.torch_reader import TorchReader
from lipsdk.arrays import Pixels

FRAMES = 600
# As the demo's page sends them.
SENT_PX = 960, 540
JPEG_QUALITY = 88


def run(subject: Subject) -> None:
    clips = by_speaker(clips_of("grid"))["s2"]
    baseline = TorchReader(subject.module, subject.manifest)
    scenes = {
        "talking": chain.from_iterable(map(frames_of, clips)),
        "at rest, swaying": resting(clips[1], FRAMES / GRID_FPS, swaying=True),
    }
    profile = subject.reader.enroll(cropped(clips[-5:]).values(), own_phrases=True)
    profile.save(subject.folder / "profiles" / "me.lipprofile")
    for name, scene in scenes.items():
        frames = [at_720p(frame) for frame in islice(scene, FRAMES)]
        timed = [(frame, index / GRID_FPS) for index, frame in enumerate(frames)]
        print_ratio(
            f"A stream's frame at 720p, {name}",
            cpu_s(lambda f=frames: baseline.read_frames(f)) / FRAMES,
            cpu_s(lambda t=timed: streamed(subject.reader, t)) / FRAMES,
        )
        jpegs = [jpeg(cv2.resize(frame, SENT_PX)) for frame in frames]
        theirs_s = cpu_s(lambda j=jpegs: baseline.read_frames(map(unpacked, j)))
        ours_s = served_cpu_s(subject, frames)
        print_ratio(f"The demo's frame, {name}", theirs_s / FRAMES, ours_s / FRAMES)


def cpu_s(work: Work) -> float:
    return min(once_s(work, time.process_time) for _ in range(2))


def jpeg(frame: Pixels) -> bytes:
    sent = cv2.cvtColor(frame, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", sent, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()


def unpacked(content: bytes) -> Pixels:
    sent = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR)
    return cv2.cvtColor(sent, cv2.COLOR_BGR2RGB)


def served_cpu_s(subject: Subject, frames: Sequence[Pixels]) -> float:
    """Like the page, this sends only the window that the last reply asked for."""
    with demo(subject) as (server, page):
        ask(page, "Listen", name="me")
        before_s, window = sum(server.cpu_times()[:2]), None
        for index, frame in enumerate(frames):
            left, top, right, bottom = window or (0, 0, *SENT_PX)
            part = jpeg(cv2.resize(frame, SENT_PX)[top:bottom, left:right])
            sent = {"jpeg": base64.b64encode(part).decode(), "size": SENT_PX, "corner": (left, top)}
            window = ask(page, "Frame", time_s=index / GRID_FPS, **sent)["window"]
        return sum(server.cpu_times()[:2]) - before_s


@contextmanager
def demo(subject: Subject) -> Iterator[tuple[psutil.Process, ClientConnection]]:
    command = [*LIPSDK, "demo", "--port", "0", "--no-browser", "--model", subject.export()]
    environment = os.environ | {"LIPSDK_HOME": str(subject.folder)}
    quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with psutil.Popen(command, env=environment, text=True, **quiet) as server:
        try:
            _, host, path, *_ = urlsplit(server.stdout.readline().strip())
            with connect(f"ws://{host}{path}socket", origin=f"http://{host}", proxy=None) as page:
                yield server, page
        finally:
            server.terminate()


def ask(page: ClientConnection, kind: str, **fields: object) -> Any:
    page.send(json.dumps({"type": kind, **fields}))
    if "error" in (reply := json.loads(page.recv())):
        raise RuntimeError(reply["error"])
    return reply["result"]
