"""Live reading on real video: whole phrases, their delay, the cost, and keeping quiet.

    LIPSDK_DATA=... python -m benchmarks.live.streams [PART...] [--report]

Without `--report`, it runs on the clips that settings may be tuned on.
"""

import argparse
import itertools
import random
import time
from collections.abc import Callable, Iterable, Sequence

import psutil

import lipsdk
from benchmarks.corpora import by_speaker, clips_of, cropped, print_header, print_row, take_number
from benchmarks.live import phrases
from benchmarks.live.scenes import GRID_FPS, at_720p, frames_of, joined, lay_out, resting, timed
from lipsdk import Clip, Reader, Utterance
from lipsdk.arrays import Pixels
from lipsdk.landmarks.face_mesh import open_face_mesh
from lipsdk.text import word_errors, words_of
from lipsdk.video.files import TimedFrame

PARTS = "memory", "phrases", "sentences", "cost", "still"
SENTENCES = 50
COST_CLIPS = 8
REST_S = 30


def streamed(reader: Reader, frames: Iterable[TimedFrame]) -> list[Utterance]:
    with reader.stream() as stream:
        return [found for frame in frames for found in stream.push(*frame)] + stream.flush()


def measure_sentences(reader: Reader, clips: Sequence[Clip]) -> None:
    takes = cropped(clips)
    placed = lay_out(takes, GRID_FPS, halting=False)
    said = words_of(" ".join(one.clip.text for one in placed))
    readings = {
        "In a stream": streamed(reader, joined(placed, GRID_FPS)),
        "With pauses inside": streamed(
            reader, joined(lay_out(takes, GRID_FPS, halting=True), GRID_FPS)
        ),
        "As files": [reader.read_take(takes[one.clip]) for one in placed],
    }
    print_header(f"{len(clips)} GRID sentences", "Utterances", "WER of the best guess")
    for name, utterances in readings.items():
        read = words_of(" ".join(utterance.best_guess for utterance in utterances))
        print_row(name, len(utterances), word_errors(said, read) / len(said))


def measure_cost(reader: Reader, clips: Sequence[Clip], talkers: Sequence[Clip]) -> None:
    """Both see the same frames at 720p. The stream's time includes reading its utterances."""

    def talking(some: Iterable[Clip]) -> Iterable[Pixels]:
        return itertools.chain.from_iterable(map(frames_of, some))

    faces = [own[0] for own in by_speaker(clips).values()][:3]
    enrolled = [clip for clip in talkers if take_number(clip) <= 2]
    said = [clip for clip in talkers if take_number(clip) in {3, 4}]
    person = reader.with_profile(reader.enroll(enrolled, own_phrases=True))
    still, swaying = (
        [timed(resting(face, 10, swaying=sways), GRID_FPS) for face in faces]
        for sways in (False, True)
    )
    scenes = {
        "Own phrases, 30 fps": (person, [timed(talking(said), 30)]),
        "Sentences, 25 fps": (reader, [timed(talking(clips[:COST_CLIPS]), GRID_FPS)]),
        "Unknown speech, 30 fps": (reader, [timed(talking(said), 30)]),
        "At rest": (reader, still),
        "At rest, swaying": (reader, swaying),
    }
    print_header("Processor time", "FaceMesh, ms a frame", "Stream, ms a frame", "Ratio")
    for name, (view, streams) in scenes.items():
        spent_s = [spent for frames in streams for spent in _spent_s(view, frames)]
        theirs, ours = (1000 * sum(one) / len(spent_s) for one in zip(*spent_s, strict=True))
        print_row(name, f"{theirs:.2f}", f"{ours:.2f}", f"{theirs / ours:.1f}x")


def _spent_s(reader: Reader, frames: Iterable[TimedFrame]) -> list[tuple[float, float]]:
    mesh = open_face_mesh(max_faces=1, tracking=True)
    # A few seconds at a time, so that neither finds the processor's caches emptied by the other.
    frames, spent_s = iter(frames), []
    with reader.stream() as stream:
        while batch := [(at_720p(frame), time_s) for frame, time_s in itertools.islice(frames, 50)]:
            theirs = [_cpu_s(mesh, frame) for frame, _ in batch]
            spent_s += zip(theirs, [_cpu_s(stream.push, *one) for one in batch], strict=True)
    # The first frame holds FaceMesh's start-up.
    return spent_s[1:]


def _cpu_s(work: Callable[..., object], *arguments: object) -> float:
    before_s = time.process_time()
    work(*arguments)
    return time.process_time() - before_s


def measure_still(reader: Reader, clips: Sequence[Clip], minutes: float) -> None:
    """Half a minute of each face. Every other one sways."""
    faces = enumerate(itertools.islice(itertools.cycle(clips), round(minutes * 60 / REST_S)))
    scenes = (resting(clip, REST_S, swaying=index % 2 == 1) for index, clip in faces)
    found = [one for frames in scenes for one in streamed(reader, timed(frames, GRID_FPS))]
    texts = sum(utterance.text is not None for utterance in found)
    print(f"\n{minutes:g} min of a still or swaying face: {len(found)} utterances, {texts} texts")


def measure_memory(reader: Reader, clips: Sequence[Clip], minutes: float) -> None:
    frames = itertools.chain.from_iterable(map(frames_of, itertools.cycle(clips)))
    count, process, most_mb = round(minutes * 60 * GRID_FPS), psutil.Process(), [0.0] * 3
    with reader.stream() as stream:
        for index, frame in enumerate(itertools.islice(frames, count)):
            if stream.push(at_720p(frame), index / GRID_FPS):
                third = 3 * index // count
                most_mb[third] = max(most_mb[third], process.memory_info().rss / 1e6)
    print(f"\nMost memory in each third of {minutes:g} min, in MB:", *map(round, most_mb))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=[*PARTS, []], help="default: all but memory")
    parser.add_argument("--report", action="store_true", help="use the held-out clips")
    parser.add_argument("--model", help="default: the starter")
    parser.add_argument("--still-minutes", type=float, default=5)
    parser.add_argument("--memory-minutes", type=float, default=30)
    arguments = parser.parse_args()

    parts, report = arguments.parts or PARTS[1:], arguments.report
    reader = lipsdk.load(arguments.model, threads=1)
    listed = [clip for clip in clips_of("grid") if clip.split == ("test" if report else "train")]
    clips = random.Random(0).sample(listed, SENTENCES)
    # Memory comes first, before the other parts have grown the heap.
    if "memory" in parts:
        measure_memory(reader, clips, arguments.memory_minutes)
    if "phrases" in parts:
        phrases.run(reader, report=report)
    if "sentences" in parts:
        measure_sentences(reader, clips)
    if "cost" in parts:
        javanese = (phrases.REPORTED if report else phrases.TUNING)[0]
        measure_cost(reader, clips, by_speaker(clips_of(javanese.corpus))[javanese.speakers[0]])
    if "still" in parts:
        measure_still(reader, clips, arguments.still_minutes)


if __name__ == "__main__":
    main()
