"""Own phrases in bedside pictures. They are simulated on whole frames, before tracking."""

import argparse
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

import lipsdk
from benchmarks.corpora import print_header, print_row
from benchmarks.matching.episodes import episodes, takes
from benchmarks.matching.phrases import enroll
from lipsdk import Clip, Evaluation, Take
from lipsdk.arrays import Pixels
from lipsdk.endpointing.recordings import crop_take
from lipsdk.video.files import decode
from lipsdk.video.pictures import Picture


def dim(frame: Pixels) -> Pixels:
    """A quarter of the light, and a sensor's noise."""
    noise = cv2.randn(np.empty(frame.shape[:2], np.float32), 0, 3)[..., None]
    return (frame * np.float32(0.25) + noise).clip(0, 255).astype(np.uint8)


def infrared(frame: Pixels) -> Pixels:
    """Skin and lips are both pale under a night camera's lamp, as they are in the red channel."""
    tones = (255 * (np.arange(256) / 255) ** 0.6).astype(np.uint8)
    return cv2.GaussianBlur(cv2.LUT(frame[..., 0], tones), (0, 0), 0.7)


CHANGES: dict[str, Callable[[Pixels], Pixels]] = {
    "Clean": lambda frame: frame,
    "Mirrored": lambda frame: frame[:, ::-1],
    "Upside down": lambda frame: frame[::-1, ::-1],
    "Dim": dim,
    "Infrared": infrared,
    "Foreshortened by a fifth": lambda frame: cv2.resize(frame, None, fx=1, fy=0.8),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="score the tuning clips instead")
    tuning, reader, readings = parser.parse_args().tuning, lipsdk.load(), defaultdict(list)
    faces = [e for e in episodes(tuning=tuning) if e.corpus in ("miracl-faces", "javanese")]
    for episode in {e.speaker: e for e in reversed(faces)}.values():
        person = enroll(reader, takes(episode.enrolled))
        for clip in episode.tested:
            for name, take in changed_takes(clip).items():
                readings[name].append((clip.text, person.read_take(take)))
    print_header("Picture", "Clips", "Understood", "Wrong")
    for name, scored in readings.items():
        scores = Evaluation.of(scored)
        print_row(name, scores.clips, scores.understood, scores.wrong)


def changed_takes(clip: Clip) -> dict[str, Take]:
    frames = list(decode(Path(clip.path)))
    return {
        name: crop_take(((Picture.of(change(f)), s) for f, s in frames), name, sparse=True)
        for name, change in CHANGES.items()
    }


if __name__ == "__main__":
    main()
