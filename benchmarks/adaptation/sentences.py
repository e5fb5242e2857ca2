"""GRID sentences: a seen talker, and unseen ones before and after enrollment."""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import lipsdk
from benchmarks.corpora import by_speaker, clips_of, cropped, print_header, print_row
from benchmarks.matching.episodes import REPORTED_SPEAKERS, chosen
from lipsdk import Evaluation, Profile, Reader, Take, Utterance

FOLDS = 3
SLOTS = {"letter": 3, "digit": 4, "last word": 5}

type Readings = list[tuple[str, Utterance]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="default: the starter")
    parser.add_argument("--unseen", default="s2", help="talkers that the model never learned from")
    parser.add_argument("--control", default="s3", help="the talker whose profile is the wrong one")
    arguments = parser.parse_args()
    reader, talkers = lipsdk.load(arguments.model), by_speaker(clips_of("grid"))
    control = reader.enroll(cropped(talkers[arguments.control]).values())
    print_header("Talker", "Clips", "Profile", "WER", *(f"Errors: {s}" for s in SLOTS), "Unknown")
    if arguments.model is None:
        seen = cropped([clip for clip in talkers["s1"] if clip.split == "test"])
        print_scores("s1", "none", read(reader, None, list(seen.values())))
    for talker in arguments.unseen.split(","):
        takes = list(cropped(talkers[talker]).values())
        own: Readings = []
        backwards: Readings = []
        for fold in range(FOLDS):
            tested = takes[fold::FOLDS]
            profile = reader.enroll(take for take in takes if take not in tested)
            own += read(reader, profile, tested)
            backwards += read(reader, profile, [reversed_in_time(take) for take in tested])
        print_scores(talker, "none", read(reader, None, takes))
        print_scores(talker, "own", own)
        print_scores(talker, f"{arguments.control}'s", read(reader, control, takes))
        print_scores(f"{talker}, backwards", "own", backwards)
    if arguments.model is None:
        foreign = reader.evaluate(chosen("javanese", REPORTED_SPEAKERS["javanese"], range(1, 7)))
        print_row("javanese", foreign.clips, "none", *[""] * (1 + len(SLOTS)), foreign.unknown)


def read(reader: Reader, profile: Profile | None, takes: Sequence[Take]) -> Readings:
    personal = reader.with_profile(profile)
    return [(take.text, personal.read_take(take)) for take in takes]


def reversed_in_time(take: Take) -> Take:
    return replace(
        take, pixels=take.pixels[::-1], lips=None if take.lips is None else take.lips[::-1]
    )


def print_scores(talker: str, profile: str, readings: Readings) -> None:
    scores = Evaluation.of(readings)
    slot_errors = (
        fmean(text.split()[slot] != reading.best_guess.split()[slot] for text, reading in readings)
        for slot in SLOTS.values()
    )
    print_row(talker, scores.clips, profile, scores.wer, *slot_errors, scores.unknown)


if __name__ == "__main__":
    main()
