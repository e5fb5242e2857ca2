"""MIRACL-VC1 mouths: the padding paper's methods on the unseen speakers of `words.py`'s folds."""

import argparse
from dataclasses import replace
from pathlib import Path

from benchmarks.adaptation.words import FOLDS, STEPS
from benchmarks.corpora import by_speaker, clips_of
from lipsdk_export.protocol.experiment import METHODS, Experiment, Protocol
from lipsdk_export.protocol.pools import Amount
from lipsdk_export.protocol.reports import Report
from lipsdk_export.training.checkpoints import Checkpoint
from lipsdk_export.training.objectives import INVARIANCE
from lipsdk_export.training.trainer import TrainingOptions, train

PROTOCOL = Protocol(
    methods=[name for name in METHODS if name not in ("unsupervised", "self-training")],
    amounts=[Amount(takes, "takes") for takes in (1, 3, 5)],
    folds=1,
    steps=40,
    batch_size=20,
    rate=0.08,
    mouth_crops=True,
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the folds' checkpoints are kept")
    parser.add_argument("--folds", type=int, nargs="+", default=range(FOLDS))
    parser.add_argument("--steps", type=int, default=STEPS, help="of training")
    parser.add_argument("--precision", default="bf16", choices=["no", "bf16"])
    arguments = parser.parse_args()
    clips, protocol = clips_of("miracl-mouths"), replace(PROTOCOL, precision=arguments.precision)
    rows = {}
    for fold in arguments.folds:
        unseen = sorted(by_speaker(clips))[fold::FOLDS]
        known = [clip for clip in clips if clip.speaker not in unseen]
        options = TrainingOptions(
            steps=arguments.steps, held_out=(), mouth_crops=True, precision=arguments.precision
        )
        checkpoints = []
        for suffix, invariance in (("", 0.0), ("-invariant", INVARIANCE)):
            path = arguments.folder / f"fold{fold}{suffix}.safetensors"
            train(known, path, replace(options, invariance=invariance))
            checkpoints.append(Checkpoint.load(path))
        for row in Experiment(clips, *checkpoints, replace(protocol, speakers=unseen)).rows():
            pooled = rows.setdefault((row.method, row.amount), replace(row, trials=[]))
            pooled.trials.extend(row.trials)
        report = Report("accuracy", protocol)
        for row in rows.values():
            report.add(row)
        report.write(arguments.folder / "adaptation")
    print(report.summary(), end="")


if __name__ == "__main__":
    main()
