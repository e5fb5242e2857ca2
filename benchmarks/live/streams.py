"""Live reading on real video: finding utterances, keeping quiet, and what it costs.

    LIPSDK_DATA=... python -m benchmarks.live.streams [joined] [still] [timing] [memory]

Run `timing` on an idle machine.
"""

import argparse
import itertools
import random
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import psutil

import lipsdk
from benchmarks.corpora import clips_of
from lipsdk.arrays import Pixels
from lipsdk.text import word_errors, words_of
from lipsdk.video.files import TimedFrame, decode

GRID_FPS = 25
CAMERA_FPS = 30
CAMERA_PX = 1280, 720
PAUSES_S = 0.5, 3.0
NOISE_LEVELS = 2.0


@dataclass(frozen=True)
class Sentence:
    """A clip, placed in a stream."""

    clip: lipsdk.Clip
    start_s: float
    pause_s: float

    @property
    def speech_s(self) -> tuple[float, float]:
        words = self.clip.columns["word_times_s"].split()
        first, last = words[0].partition("-")[0], words[-1].partition("-")[2]
        return self.start_s + float(first), self.start_s + float(last)

    def is_in(self, utterance: lipsdk.Utterance) -> bool:
        return utterance.start_s < self.speech_s[1] and utterance.end_s > self.speech_s[0]


def frames_of(clip: lipsdk.Clip) -> list[Pixels]:
    return [frame for frame, _ in decode(Path(clip.path))]


def lay_out(clips: Sequence[lipsdk.Clip]) -> list[Sentence]:
    rng, sentences, end_s = random.Random(0), [], 0.0
    for clip in clips:
        pause_s = round(rng.uniform(*PAUSES_S) * GRID_FPS / 2) * 2 / GRID_FPS
        sentences.append(Sentence(clip, end_s + pause_s / 2, pause_s))
        end_s += pause_s + len(frames_of(clip)) / GRID_FPS
    return sentences


def joined(sentences: Iterable[Sentence]) -> Iterator[Pixels]:
    """Each clip's first and last frames are held, so the picture jumps in mid-pause."""
    for sentence in sentences:
        frames, held = frames_of(sentence.clip), round(sentence.pause_s * GRID_FPS / 2)
        yield from [frames[0]] * held + frames + [frames[-1]] * held


def filmed(frames: Iterable[Pixels], fps: float) -> Iterator[TimedFrame]:
    """GRID's frames as a camera at another rate would catch them."""
    tick = 0
    for index, frame in enumerate(frames):
        while tick / fps < (index + 0.5) / GRID_FPS:
            yield frame, tick / fps
            tick += 1


def at_720p(frame: Pixels) -> Pixels:
    width, height = CAMERA_PX
    scaled = cv2.resize(frame, (frame.shape[1] * height // frame.shape[0], height))
    spare = width - scaled.shape[1]
    return cv2.copyMakeBorder(scaled, 0, 0, spare // 2, spare - spare // 2, cv2.BORDER_REPLICATE)


def streamed(reader: lipsdk.Reader, frames: Iterable[TimedFrame]) -> list[lipsdk.Utterance]:
    with reader.stream() as stream:
        return [found for frame in frames for found in stream.push(*frame)] + stream.flush()


def word_error_rate(readings: Iterable[tuple[str, Sequence[lipsdk.Utterance]]]) -> float:
    pairs = [
        (words_of(said), words_of(" ".join(utterance.best_guess for utterance in utterances)))
        for said, utterances in readings
    ]
    return sum(word_errors(*pair) for pair in pairs) / sum(len(said) for said, _ in pairs)


def measure_joined(reader: lipsdk.Reader, sentences: Sequence[Sentence], rates: list[int]) -> None:
    for fps in rates:
        utterances = streamed(reader, filmed(joined(sentences), fps))
        found = [(s.clip.text, [u for u in utterances if s.is_in(u)]) for s in sentences]
        once = sum(len(us) == 1 and sum(s.is_in(us[0]) for s in sentences) == 1 for _, us in found)
        extra = [u for u in utterances if not any(s.is_in(u) for s in sentences)]
        alone = (
            (s.clip.text, reader.read((frame for frame, _ in filmed(frames_of(s.clip), fps)), fps))
            for s in sentences
        )
        print(
            f"{fps} fps: {once} of {len(sentences)} found once, {len(extra)} extra;"
            f" WER {word_error_rate([*found, ('', extra)]):.1%} in the stream,"
            f" {word_error_rate(alone):.1%} one by one"
        )


def resting(clips: Sequence[lipsdk.Clip], minutes: float) -> Iterator[Iterator[Pixels]]:
    """Half a minute for each face, with sensor noise. Every other one sways, tilts and nears."""
    noises = np.random.default_rng(0).normal(0, NOISE_LEVELS, (17, 288, 360, 3)).astype(np.int16)

    def face(frame: Pixels, sway: float) -> Iterator[Pixels]:
        height, width = frame.shape[:2]
        for index in range(30 * GRID_FPS):
            tilt, zoom, x, y = sway * np.sin(np.array([0.7, 0.3, 1.1, 0.8]) * index / GRID_FPS)
            motion = cv2.getRotationMatrix2D((width / 2, height / 2), 6 * tilt, 1 + 0.08 * zoom)
            motion[:, 2] += 20 * x, 10 * y
            moved = cv2.warpAffine(frame, motion, (width, height), borderMode=cv2.BORDER_REPLICATE)
            yield np.clip(moved + noises[index % len(noises)], 0, 255).astype(np.uint8)

    for index, clip in zip(range(round(2 * minutes)), itertools.cycle(clips)):
        yield face(frames_of(clip)[-1], index % 2)


def measure_still(reader: lipsdk.Reader, clips: Sequence[lipsdk.Clip], minutes: float) -> None:
    found = [
        u for face in resting(clips, minutes) for u in streamed(reader, filmed(face, GRID_FPS))
    ]
    texts = sum(utterance.text is not None for utterance in found)
    print(f"{minutes:g} min of a resting face: {len(found)} utterances, {texts} with text")


def measure_timing(reader: lipsdk.Reader, sentences: Sequence[Sentence]) -> None:
    """Frames come in real time. Making them is the camera's work, and is not counted."""
    after_detection_s, after_speech_s, cpu_s = [], [], 0.0
    with reader.stream() as stream:
        origin_s = time.perf_counter()
        for small, time_s in filmed(joined(sentences), CAMERA_FPS):
            frame = at_720p(small)
            time.sleep(max(origin_s + time_s - time.perf_counter(), 0))
            pushed_s, cpu_before_s = time.perf_counter(), time.process_time()
            utterances = stream.push(frame, time_s)
            told_s = time.perf_counter()
            cpu_s += time.process_time() - cpu_before_s
            for utterance in utterances:
                after_detection_s.append(told_s - pushed_s)
                ends_s = [s.speech_s[1] for s in sentences if s.is_in(utterance)]
                after_speech_s += [told_s - origin_s - end_s for end_s in ends_s[-1:]]
    for name, delays_s in ("detected", after_detection_s), ("of the last word", after_speech_s):
        median_ms, p95_ms = np.percentile(delays_s, [50, 95]) * 1000
        print(f"Text after the end {name}: median {median_ms:.0f} ms, p95 {p95_ms:.0f} ms")
    print(f"CPU: {cpu_s / time_s:.1%} of one core over {time_s:.0f} s")


def measure_memory(reader: lipsdk.Reader, sentences: Sequence[Sentence], minutes: float) -> None:
    frames = filmed(joined(itertools.cycle(sentences)), CAMERA_FPS)
    process, sizes_mb = psutil.Process(), []
    with reader.stream() as stream:
        for frame, time_s in itertools.islice(frames, round(minutes * 60 * CAMERA_FPS)):
            if stream.push(at_720p(frame), time_s):
                sizes_mb.append(process.memory_info().rss / 1e6)
    thirds = ", ".join(f"{max(third):.0f}" for third in np.array_split(sizes_mb, 3))
    print(f"Most memory in each third of {minutes:g} min: {thirds} MB")


def main() -> None:
    parts = ["joined", "still", "timing", "memory"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=[*parts, []], metavar="PART")
    parser.add_argument("--split", default="test", help="tune on `train` only")
    parser.add_argument("--clips", type=int, default=50)
    parser.add_argument("--fps", type=int, nargs="+", default=[25, 15, 30])
    parser.add_argument("--still-minutes", type=float, default=5)
    parser.add_argument("--memory-minutes", type=float, default=30)
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()

    listed = clips_of("grid")
    timed = [c for c in listed if c.split == arguments.split and c.columns["word_times_s"]]
    clips = random.Random(0).sample(timed, arguments.clips)
    speakers = ", ".join(sorted({clip.speaker for clip in clips}))
    print(f"{len(clips)} `{arguments.split}` clips of {speakers}")
    reader, sentences = lipsdk.load(threads=arguments.threads), lay_out(clips)
    chosen = arguments.parts or parts
    # Memory comes first, before the other parts have grown the heap.
    if "memory" in chosen:
        measure_memory(reader, sentences, arguments.memory_minutes)
    if "timing" in chosen:
        measure_timing(reader, sentences)
    if "joined" in chosen:
        measure_joined(reader, sentences, arguments.fps)
    if "still" in chosen:
        measure_still(reader, clips, arguments.still_minutes)


if __name__ == "__main__":
    main()
