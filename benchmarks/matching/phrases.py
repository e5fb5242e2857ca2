"""Own phrases at default settings: how often a person is understood, and what else is shown."""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import batched, pairwise
from statistics import fmean

import numpy as np

import lipsdk
from benchmarks.corpora import print_header, print_row
from benchmarks.matching.episodes import Episode, episodes, impostors, takes, visitors
from lipsdk import Clip, Evaluation, Reader, Take, Utterance

type Readings = list[tuple[str, Utterance]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="default: the starter")
    parser.add_argument("--tuning", action="store_true", help="score the tuning clips instead")
    parser.add_argument("--min-confidence", type=float, help="default: the profile's own")
    arguments = parser.parse_args()
    reader = lipsdk.load(arguments.model).with_min_confidence(arguments.min_confidence)
    rows = defaultdict(list)
    for episode in episodes(tuning=arguments.tuning):
        rows[episode.name].append(episode)
    print_header(
        *("Test", "Speakers", "Clips", "Understood", "Wrong", "Best guess"),
        *("In a stream: understood", "wrong"),
        *("False: own other phrases", "visitors", "impostors"),
    )
    everything = [
        reading
        for name, row in rows.items()
        for reading in run(reader, name, row, arguments.tuning)
    ]
    print_confidences(everything)
    print_header("Phrases, three takes", "Clips", "Understood", "Wrong", "False")
    for count in (2, 5):
        few(reader, [e for name, row in rows.items() if "three takes" in name for e in row], count)


def few(reader: Reader, row: Sequence[Episode], count: int) -> None:
    """Each person's phrases, `count` at a time in profiles of their own."""
    own, others = [], []
    for episode in row:
        enrolled, tested = takes(episode.enrolled), takes(episode.tested)
        texts = sorted({take.text for take in enrolled})
        for phrases in batched(texts, count):
            view = enroll(reader, [take for take in enrolled if take.text in phrases])
            own += read(view.read_take, [take for take in tested if take.text in phrases])
            others += read(view.read_take, [t for t in tested if t.text not in phrases][::7])
    scores = Evaluation.of(own)
    print_row(
        count, scores.clips, scores.understood, scores.wrong, 1 - Evaluation.of(others).unknown
    )


def run(reader: Reader, name: str, row: Sequence[Episode], tuning: bool) -> Readings:
    files, streamed, unenrolled, visiting, imposing = ([] for _ in range(5))
    for episode in row:
        enrolled, tested = episode.takes_to_enroll(), takes(episode.tested)
        person = enroll(reader, enrolled)
        files += read(person.read_take, tested)
        shuffled = [tested[index] for index in np.random.default_rng(0).permutation(len(tested))]
        streamed += read(person.session().read, shuffled)
        visiting += read(person.read_take, takes(visitors(episode, tuning=tuning)))
        imposing += read(person.read_take, takes(impostors(episode, tuning=tuning)))
        for turn in (0, 1):
            half = sorted(person.profile.phrases)[turn::2]
            view = enroll(reader, [take for take in enrolled if take.text in half])
            unenrolled += read(view.read_take, [take for take in tested if take.text not in half])
    scores, live = Evaluation.of(files), Evaluation.of(streamed)
    clips: set[Clip] = {clip for episode in row for clip in episode.tested}
    print_row(
        *(name, len({episode.speaker for episode in row}), len(clips)),
        *(scores.understood, scores.wrong, scores.accuracy, live.understood, live.wrong),
        *(
            1 - Evaluation.of(one).unknown if one else ""
            for one in (unenrolled, visiting, imposing)
        ),
    )
    # Calibration takes one utterance in three to be of a phrase that was not enrolled.
    return files + unenrolled[::2]


def enroll(reader: Reader, enrolled: Iterable[Take]) -> Reader:
    return reader.with_profile(reader.enroll(enrolled, own_phrases=True))


def read(reading: Callable[[Take], Utterance], tested: Iterable[Take]) -> Readings:
    return [(take.text, reading(take)) for take in tested]


def print_confidences(readings: Readings) -> None:
    print_header("Confidence", "Readings", "Mean confidence", "Best guess right")
    for low, high in pairwise((0, 0.25, 0.5, 0.75, 0.9, 1)):
        band = [(text, one) for text, one in readings if low < one.confidence <= high]
        mean = fmean(one.confidence for _, one in band)
        print_row(f"{low} to {high}", len(band), mean, Evaluation.of(band).accuracy)


if __name__ == "__main__":
    main()
