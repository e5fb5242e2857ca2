"""The padding paper's sentence model on the GRID sample, which is 3% of the corpus."""

import argparse
from pathlib import Path

import lipsdk
from benchmarks.corpora import by_speaker, clips_of, print_header, print_row
from lipsdk_export.exporter import export_model
from lipsdk_export.training.checkpoints import Checkpoint
from lipsdk_export.training.trainer import TrainingOptions, train


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the checkpoint and the model are kept")
    parser.add_argument("--steps", type=int, default=2000)
    parser.add_argument("--precision", default="bf16", choices=["no", "bf16"])
    arguments = parser.parse_args()
    clips, path = clips_of("grid"), arguments.folder / "sentence-gru.safetensors"
    # The paper's AdamW on batches of 112 would take days on a CPU.
    options = TrainingOptions(
        "sentence-gru",
        arguments.steps,
        batch_size=8,
        rate=0.003,
        optimiser="muon",
        variation=0.5,
        held_out=(),
        precision=arguments.precision,
    )
    train(clips, path, options)
    checkpoint, model = Checkpoint.load(path), path.with_suffix(".lipmodel")
    export_model(checkpoint.module(), checkpoint.run.manifest, model)
    reader = lipsdk.load(model)
    print_header("Talker", "Test clips", "Word error rate")
    for speaker, tested in by_speaker([clip for clip in clips if clip.split == "test"]).items():
        print_row(speaker, len(tested), reader.evaluate(tested).wer)


if __name__ == "__main__":
    main()
