"""What learning from video with no transcripts gains or harms, and when it is declined.

    LIPSDK_DATA=... python -m benchmarks.adaptation.unlabelled

Half of each person's phrases are enrolled, so the others stand for speech that never was. A
declined video leaves the profile as it was.
"""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import lipsdk
from benchmarks.adaptation.people import Person, people
from benchmarks.corpora import by_speaker, clips_of, cropped, print_header, print_row
from lipsdk import Evaluation, Reader, Take, Utterance

FOLDS = 3

type Readings = list[tuple[str, Utterance]]


@dataclass
class Tally:
    declined: list[bool] = field(default_factory=list)
    wrong_guesses: list[bool] = field(default_factory=list)
    enrolled: tuple[Readings, Readings] = field(default_factory=lambda: ([], []))
    unenrolled: tuple[Readings, Readings] = field(default_factory=lambda: ([], []))
    """Both are before and after."""

    def add(self, view: Reader, unlabelled: Sequence[Take], tested: Sequence[Take]) -> None:
        taught, said = view, {take.id: take.text for take in unlabelled}
        with suppress(lipsdk.EnrollmentError):
            taught = view.with_profile(view.enroll_unlabelled([t.saying("") for t in unlabelled]))
            self.wrong_guesses += [t.text != said[t.id] for t in taught.profile.takes if t.guessed]
        self.declined.append(taught is view)
        own = view.profile.phrases if view.profile else ()
        for take in tested:
            before, after = self.unenrolled if own and take.text not in own else self.enrolled
            before.append((take.text, view.read_take(take)))
            after.append(before[-1] if taught is view else (take.text, taught.read_take(take)))

    def cells(self, *measures: str) -> list[str]:
        scores = [Evaluation.of(readings) for readings in self.enrolled]
        changes = [[getattr(score, measure) for score in scores] for measure in measures]
        if self.unenrolled[0]:
            changes.append([1 - Evaluation.of(readings).unknown for readings in self.unenrolled])
        return [
            *(f"{sum(one)} of {len(one)}" for one in (self.declined, self.wrong_guesses)),
            str(scores[0].clips),
            *(f"{before:.1%} to {after:.1%}" for before, after in changes),
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="score the tuning clips instead")
    tuning, reader = parser.parse_args().tuning, lipsdk.load()
    rows: dict[tuple[str, int], Tally] = defaultdict(Tally)
    for person in people(tuning=tuning):
        for numbers in (1,), (1, 2, 3):
            own_phrases(reader, person, numbers, rows)
    counts = "Declined", "Wrong guesses", "Clips"
    print_header("The video holds", "Takes enrolled", *counts, "Understood", "Wrong", "False")
    for row, tally in sorted(rows.items()):
        print_row(*row, *tally.cells("understood", "wrong"))

    talker, tally = "s3" if tuning else "s2", Tally()
    takes = list(cropped(by_speaker(clips_of("grid"))[talker]).values())
    for tested in (takes[fold::FOLDS] for fold in range(FOLDS)):
        tally.add(reader, [take for take in takes if take not in tested], tested)
    print_header("Sentences", *counts, "Word error rate")
    print_row(talker, *tally.cells("wer"))


def own_phrases(
    reader: Reader, person: Person, numbers: Sequence[int], rows: dict[tuple[str, int], Tally]
) -> None:
    takes = person.takes(numbers)
    half = sorted({take.text for take in takes})[::2]
    view = reader.with_profile(
        reader.enroll([t for t in takes if t.text in half], own_phrases=True)
    )
    # The video has two or more takes of each phrase, none of them enrolled or tested.
    tested = person.tested[-2:] if person.tested[-1] > 6 else person.tested[-1:]
    spare = [n for n in range(1, 6) if n not in numbers]
    for is_other in (False, True) if person.sitting else (False,):
        video = person.takes(spare, other_sitting=is_other)
        unseen = person.takes(tested, other_sitting=is_other)
        own = [take for take in video if take.text in half]
        strays = [take for take in video if take.text not in half]
        day = ", from another sitting" if is_other else ""
        rows[f"Enrolled phrases{day}", len(numbers)].add(view, own, unseen)
        for name, share in ("A fifth", 4), ("Half", 1):
            mixed = [*own, *strays[::share]]
            rows[f"{name} other speech{day}", len(numbers)].add(view, mixed, unseen)


if __name__ == "__main__":
    main()
