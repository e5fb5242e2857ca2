"""What checking takes catches and what it lets in: wrong labels, a visitor, and a new day.

LIPSDK_DATA=... python -m benchmarks.adaptation.checks
"""

import argparse
import random
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean

import lipsdk
from benchmarks.adaptation.people import ENROLLED, Person, people
from benchmarks.corpora import by_speaker, clips_of, cropped, print_header, print_row
from lipsdk import Reader, Take

MISLABELLED_SHARE = 0.1
DRAWS = 3
MISTAKES = 3

Outcomes = defaultdict[str, list[bool]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="score the tuning clips instead")
    tuning, reader = parser.parse_args().tuning, lipsdk.load()
    corpora: dict[str, Outcomes] = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "person.lipprofile")
        for person in people(tuning=tuning):
            outcomes, rng = corpora[person.corpus], random.Random(repr(person))
            enrolled, tested = person.takes(ENROLLED), person.takes(person.tested)
            view = mislabel(reader, enrolled, tested, outcomes, rng, own_phrases=True)
            miscorrect(view, path, person.visitor(tuning=tuning), outcomes, rng)
            if person.sitting:
                come_back(view, path, person, outcomes)
    talker = list(cropped(by_speaker(clips_of("grid"))["s3" if tuning else "s2"]).values())
    mislabel(reader, talker, [], corpora["grid"], random.Random(0), own_phrases=False)
    print_header("", *corpora)
    for measure in dict.fromkeys(name for outcomes in corpora.values() for name in outcomes):
        cells = (outcomes[measure] for outcomes in corpora.values())
        print_row(measure, *(f"{fmean(one):.1%} of {len(one)}" if one else "" for one in cells))


def mislabel(
    reader: Reader,
    enrolled: Sequence[Take],
    tested: Sequence[Take],
    outcomes: Outcomes,
    rng: random.Random,
    *,
    own_phrases: bool,
) -> Reader:
    """Enroll with right labels, with a tenth wrong, and with all shuffled. Gives the first."""
    texts = [take.text for take in enrolled]

    def enroll(labels: Iterable[str]) -> Reader:
        takes = map(Take.saying, enrolled, labels)
        return reader.with_profile(reader.enroll(takes, own_phrases=own_phrases))

    clean = enroll(texts)
    outcomes["Right labels: takes named"] += [take.doubtful for take in clean.profile.takes]
    outcomes["Right labels: understood"] += understood(clean, tested)
    outcomes["Right labels: profiles ready"].append(clean.profile.assessment.ready)
    for _ in range(DRAWS):
        labels = list(texts)
        for place in rng.sample(range(len(texts)), round(MISLABELLED_SHARE * len(texts))):
            labels[place] = rng.choice([text for text in texts if text != texts[place]])
        view = enroll(labels)
        for take, text in zip(view.profile.takes, texts, strict=True):
            kind = "good" if take.text == text else "wrong"
            outcomes[f"A tenth wrong: {kind} takes named"].append(take.doubtful)
        outcomes["A tenth wrong: understood"] += understood(view, tested)
    scrambled = enroll(rng.sample(texts, len(texts)))
    outcomes["Scrambled: profiles ready"].append(scrambled.profile.assessment.ready)
    return clean


def miscorrect(
    view: Reader, path: Path, visitor: Sequence[Take], outcomes: Outcomes, rng: random.Random
) -> None:
    """The visitor's clip is corrected to its best guess, which is the hardest case to notice."""
    before = [view.read_take(take) for take in visitor]
    view.profile.save(path)
    for mistake in rng.sample(before, MISTAKES):
        view.update_profile(path, lambda own, one=mistake: own.correct(one, one.best_guess))
        misled = view.with_profile(path)
        outcomes["A visitor's clip as a correction: named"].append(
            misled.profile.takes[-1].doubtful
        )
        outcomes["Their other speech shown"] += [
            misled.read_take(take).text is not None for take in visitor if take is not mistake.take
        ]
        undone = view.with_profile(lipsdk.undo_change(path))
        outcomes["Undo gives the same readings"].append([*map(undone.read_take, visitor)] == before)


def come_back(view: Reader, path: Path, person: Person, outcomes: Outcomes) -> None:
    """Good takes from the other sitting. A refresh gets a second one where it asks again."""
    first, second = ({t.text: t for t in person.takes({n}, other_sitting=True)} for n in (1, 2))
    tested = person.takes(person.tested, other_sitting=True)
    for take in first.values():
        is_used = not view.add([take], corrections=True).takes[-1].doubtful
        outcomes["A new day: a lone correction is used"].append(is_used)
    outcomes["A new day: understood"] += understood(view, tested)
    view.profile.save(path)
    refresh = view.refresh(path, everything=True)
    while prompt := refresh.prompt:
        is_accepted = refresh.offer(first[prompt]).accepted
        outcomes["A refresh: accepted at the first try"].append(is_accepted)
        if not is_accepted and not refresh.offer(second[prompt]).accepted:
            break
    refreshed = view.with_profile(refresh.finish())
    used = {take.text for take in refreshed.profile.takes if take.correction and not take.doubtful}
    outcomes["A refresh: phrases with a new take in use"] += [text in used for text in first]
    outcomes["A refresh: understood"] += understood(refreshed, tested)


def understood(view: Reader, takes: Iterable[Take]) -> list[bool]:
    return [view.read_take(take).text == take.text for take in takes]


if __name__ == "__main__":
    main()
