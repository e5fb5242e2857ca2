"""MIRACL-VC1 mouths: train on some speakers, then enroll the others with and without labels."""

import argparse
from pathlib import Path
from statistics import fmean

import lipsdk
from benchmarks.corpora import by_speaker, clips_of, cropped, print_header, print_row, take_number
from lipsdk import Reader, Take
from lipsdk_export.exporter import export_model
from lipsdk_export.training.checkpoints import Checkpoint
from lipsdk_export.training.trainer import TrainingOptions, train

FOLDS = 4
STEPS = 2400


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the folds' models are kept")
    parser.add_argument("--precision", default="bf16", choices=["no", "bf16"])
    arguments = parser.parse_args()
    clips = clips_of("miracl-mouths")
    speakers, takes = by_speaker(clips), cropped(clips, mouth_crops=True)
    rows = {}
    for fold in range(FOLDS):
        unseen = sorted(speakers)[fold::FOLDS]
        model = arguments.folder / f"fold{fold}.lipmodel"
        if not model.exists():
            options = TrainingOptions(
                steps=STEPS, held_out=unseen, mouth_crops=True, precision=arguments.precision
            )
            train(clips, model.with_suffix(".safetensors"), options)
            checkpoint = Checkpoint.load(model.with_suffix(".safetensors"))
            export_model(checkpoint.module(), checkpoint.run.manifest, model)
        reader = lipsdk.load(model, threads=1)
        for speaker in unseen:
            rows[speaker] = accuracies(
                reader, [(take_number(c), takes[c]) for c in speakers[speaker]]
            )
    print_header("Speaker", "No profile", "Takes 1 to 3", "Takes 1 to 5, unlabelled")
    for speaker in sorted(rows):
        print_row(speaker, *rows[speaker])
    means = [fmean(column) for column in zip(*rows.values(), strict=True)]
    print_row("Mean", *means)
    print_row("Errors removed", "", *((after - means[0]) / (1 - means[0]) for after in means[1:]))


def accuracies(reader: Reader, takes: list[tuple[int, Take]]) -> list[float]:
    labelled = reader.enroll(take for number, take in takes if number <= 3)
    try:
        unlabelled = reader.enroll_unlabelled(take.saying("") for n, take in takes if n <= 5)
    except lipsdk.EnrollmentError:
        unlabelled = None
    tested = [take for number, take in takes if number >= 6]
    return [reader.with_profile(p).evaluate(tested).accuracy for p in (None, labelled, unlabelled)]


if __name__ == "__main__":
    main()
