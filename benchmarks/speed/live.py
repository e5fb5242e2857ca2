"""What a camera frame costs a stream, in processor time."""

import time
from itertools import chain, islice

from benchmarks.corpora import by_speaker, clips_of
from benchmarks.live.scenes import GRID_FPS, at_720p, frames_of, resting
from benchmarks.live.streams import streamed
from benchmarks.speed.subjects import Subject
from benchmarks.speed.timing import Work, once_s, print_ratio
from benchmarks.speed.torch_reader import TorchReader

FRAMES = 600


def run(subject: Subject) -> None:
    clips = by_speaker(clips_of("grid"))["s2"]
    baseline = TorchReader(subject.module, subject.manifest)
    scenes = {
        "talking": chain.from_iterable(map(frames_of, clips)),
        "at rest, swaying": resting(clips[1], FRAMES / GRID_FPS, swaying=True),
    }
    for name, scene in scenes.items():
        frames = [at_720p(frame) for frame in islice(scene, FRAMES)]
        timed = [(frame, index / GRID_FPS) for index, frame in enumerate(frames)]
        print_ratio(
            f"A stream's frame at 720p, {name}",
            cpu_s(lambda f=frames: baseline.read_frames(f)) / FRAMES,
            cpu_s(lambda t=timed: streamed(subject.reader, t)) / FRAMES,
        )


def cpu_s(work: Work) -> float:
    return min(once_s(work, time.process_time) for _ in range(2))
