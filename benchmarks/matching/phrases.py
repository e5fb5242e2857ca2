"""Own phrases: accuracy with and without paddings, on another day, and for phrases not enrolled."""

import argparse
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from statistics import fmean

import lipsdk
from benchmarks.corpora import by_speaker, clips_of, cropped, print_header, print_row, take_number
from benchmarks.matching.another_day import changed_take
from lipsdk import Profile, Reader, Take
from lipsdk.adaptation.phrase_task import PhraseTask
from lipsdk.model_file import Model
from lipsdk.recognition import Recogniser

Outcomes = Iterator[tuple[str, bool]]

ACCURACY = "Accuracy", "No paddings", "Another day", "Another day, no paddings"
UNKNOWN = "Left out", "Enrolled", "Enrolled, another day"
PARTS = "accuracy", "unknown", "corrections"


@dataclass(frozen=True)
class Protocol:
    corpus: str
    choices: Sequence[Collection[int]]
    """Each choice of takes to enroll. The others are tested, from `first_tested` on."""
    first_tested: int = 1
    calibrating_speakers: int = 0
    """Tracking and the limit for "unknown" were tuned on the first few, so they are not scored."""


# Settings were chosen on miracl-mouths and on takes 1 to 3 of miracl-faces.
PROTOCOLS = [
    Protocol("miracl-faces", [{1 + (n + k) % 7 for k in (0, 1, 3)} for n in range(7)], 4),
    Protocol("miracl-faces", [{n} for n in range(1, 8)], 4),
    Protocol("javanese", [{1, 2}, {3, 4}, {5, 6}], calibrating_speakers=3),
    Protocol("miracl-mouths", [{1, 2, 3}], 6),
    Protocol("miracl-mouths", [{1}], 6),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="default: the starter")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    reader = lipsdk.load(arguments.model)
    for part, trial, columns in [("accuracy", recognise, ACCURACY), ("unknown", reject, UNKNOWN)]:
        if part in arguments.only:
            print_header("Corpus", "Takes", "Speakers", "Clips", *columns)
            for protocol in PROTOCOLS:
                run(reader, protocol, trial, columns)
    if "corrections" in arguments.only:
        print_corrections(reader)


def run(
    reader: Reader, protocol: Protocol, trial: Callable[..., Outcomes], columns: Sequence[str]
) -> None:
    speakers = list(by_speaker(clips_of(protocol.corpus)).values())
    speakers = speakers[protocol.calibrating_speakers :]
    clips, has_faces = (
        [clip for own in speakers for clip in own],
        protocol.corpus != "miracl-mouths",
    )
    takes = cropped(clips, mouth_crops=not has_faces)
    testable = [clip for clip in clips if take_number(clip) >= protocol.first_tested]
    changed = {clip: changed_take(clip, seed) for seed, clip in enumerate(testable) if has_faces}
    outcomes = defaultdict(list)
    for own in speakers:
        for turn, choice in enumerate(protocol.choices):
            enrolled = [takes[clip] for clip in own if take_number(clip) in choice]
            tested = [c for c in own if c in testable and take_number(c) not in choice]
            days = [[day[clip] for clip in tested] for day in (takes, changed) if day]
            for column, outcome in trial(reader, enrolled, days, turn):
                outcomes[column].append(outcome)
    means = (fmean(outcomes[column]) if outcomes[column] else "" for column in columns)
    print_row(protocol.corpus, len(protocol.choices[0]), len(speakers), len(testable), *means)


def recognise(reader: Reader, enrolled: list[Take], days: list[list[Take]], _: int) -> Outcomes:
    profile = reader.enroll(enrolled, own_phrases=True)
    views = [reader.with_profile(p) for p in (profile, without_paddings(reader, profile))]
    for column, (day, view) in zip(ACCURACY, product(days, views), strict=False):
        yield from ((column, view.read_take(take).best_guess == take.text) for take in day)


def reject(reader: Reader, enrolled: list[Take], days: list[list[Take]], turn: int) -> Outcomes:
    half = sorted({take.text for take in enrolled})[turn % 2 :: 2]
    view = reader.with_profile(
        reader.enroll((t for t in enrolled if t.text in half), own_phrases=True)
    )
    for number, day in enumerate(days):
        for take in day:
            if take.text in half or number == 0:
                yield UNKNOWN[(take.text in half) + number], view.read_take(take).text is None


def without_paddings(reader: Reader, profile: Profile) -> Profile:
    model = Model.load(reader._recogniser.model.path)
    zero = model.zero_paddings()
    matcher = PhraseTask(Recogniser(model, None)).matcher(zero, profile.takes)
    return replace(profile, paddings=zero, matcher=matcher)


def print_corrections(reader: Reader) -> None:
    """Correct 20 takes of half of the phrases, and watch the other half."""
    takes = cropped(clips_of("miracl-faces"))
    print_header("Enrolled take", "Other phrases before 20 corrections", "After")
    for first in (1, 2, 3):
        profile = reader.enroll(
            (t for c, t in takes.items() if take_number(c) == first), own_phrases=True
        )
        corrected = sorted(profile.phrases)[first % 2 :: 2]
        others: list[Take] = [
            take
            for clip, take in takes.items()
            if take_number(clip) > 3 and clip.text not in corrected
        ]
        view = reader.with_profile(profile)
        before = view.evaluate(others).accuracy
        for clip, take in takes.items():
            if first != take_number(clip) <= 3 and clip.text in corrected:
                view = view.with_profile(view.correct(view.read_take(take), clip.text))
        print_row(first, before, view.evaluate(others).accuracy)


if __name__ == "__main__":
    main()
