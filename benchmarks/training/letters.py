"""AVLetters by the two-stream paper's protocol: takes 1 and 2 to train, take 3 to test."""

import argparse
from collections import defaultdict
from pathlib import Path
from statistics import fmean, stdev

from benchmarks.corpora import clips_of, print_header, print_row, take_number
from lipsdk_export.models import ARCHITECTURES
from lipsdk_export.training.checkpoints import Checkpoint
from lipsdk_export.training.crop_cache import CropCache
from lipsdk_export.training.trainer import TrainingOptions, stage_path, train
from lipsdk_export.training.validation import evaluate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the checkpoints are kept")
    parser.add_argument("--arch", default="two-stream", choices=ARCHITECTURES)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--steps", type=int)
    parser.add_argument("--variation", type=float)
    parser.add_argument("--precision", default="bf16", choices=["no", "bf16"])
    parser.add_argument(
        "--tuning", action="store_true", help="train on take 1 and test on 2, to choose settings"
    )
    arguments = parser.parse_args()
    clips, cache = clips_of("avletters"), CropCache(mouth_crops=True)
    test_take = 2 if arguments.tuning else 3
    learning = [clip for clip in clips if take_number(clip) < test_take]
    tested = cache.fill([clip for clip in clips if take_number(clip) == test_take])
    accuracies = defaultdict(list)
    for seed in arguments.seeds:
        path = arguments.folder / f"{arguments.arch}-{seed}.safetensors"
        options = TrainingOptions(
            arguments.arch,
            arguments.steps,
            seed=seed,
            held_out=(),
            mouth_crops=True,
            precision=arguments.precision,
            variation=arguments.variation,
        )
        train(learning, path, options)
        stages = ARCHITECTURES[arguments.arch].recipe.stages
        for saved in [*(stage_path(path, s.saved_as) for s in stages if s.saved_as), path]:
            checkpoint = Checkpoint.load(saved)
            scores = evaluate(checkpoint.module(), checkpoint.run.manifest, map(cache.take, tested))
            accuracies[checkpoint.run.architecture].append(scores.accuracy)
    print_header("Model", *(f"Seed {seed}" for seed in arguments.seeds), "Mean", "Deviation")
    for name, values in accuracies.items():
        print_row(name, *values, fmean(values), stdev(values) if len(values) > 1 else "")


if __name__ == "__main__":
    main()
