"""`lipsdk train`: a clip list to a checkpoint."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import torch

import lipsdk
from lipsdk.cli import options
from lipsdk_export.models import ARCHITECTURES
from lipsdk_export.training.objectives import INVARIANCE
from lipsdk_export.training.optimiser import OPTIMISERS
from lipsdk_export.training.trainer import TrainingOptions, train
from lipsdk_export.training.vocabularies import read_lexicon


def configure(parser: ArgumentParser) -> None:
    defaults = TrainingOptions()
    add = parser.add_argument
    add("clips", metavar="CLIPS.csv", help="a list of labelled clips")
    add("--out", type=Path, required=True, metavar="CHECKPOINT", help="resumed if it exists")
    add("--arch", choices=ARCHITECTURES, default=defaults.architecture)
    add("--steps", type=options.count, metavar="N", help="default: by the number of clips")
    add("--batch-size", type=options.count, metavar="N", help="over all processes")
    add("--rate", type=options.amount, help="the peak learning rate")
    add("--optimiser", choices=OPTIMISERS)
    add("--variation", type=float, metavar="0..1", help="how strongly clips are augmented")
    add(
        "--speaker-invariant",
        type=options.amount,
        nargs="?",
        const=INVARIANCE,
        default=0.0,
        metavar="WEIGHT",
        help=f"hide the speaker by gradient reversal (default weight: {INVARIANCE})",
    )
    add("--seed", type=int, default=defaults.seed, metavar="N")
    add("--hold-out", metavar="A,B", help="speakers to validate on and not learn from, or 'none'")
    add("--lexicon", type=Path, metavar="FILE", help="each word's phonemes (default: its letters)")
    add("--precision", choices=["no", "bf16"], default=defaults.precision)
    add("--curves", type=Path, metavar="FOLDER", help="write curves for TensorBoard")
    add("--save-every", type=options.amount, default=defaults.save_period_s, metavar="SECONDS")
    add("--threads", type=options.count, metavar="N", help="threads for the network on a CPU")
    options.add_mouth_crops(parser)


def run(arguments: Namespace) -> None:
    if arguments.seed < 0:
        arguments.usage_error("--seed must not be negative")
    if arguments.variation is not None and not 0 <= arguments.variation <= 1:
        arguments.usage_error("--variation must be from 0 to 1")
    if arguments.threads:
        torch.set_num_threads(arguments.threads)
    held_out = None if arguments.hold_out is None else arguments.hold_out.split(",")
    settings = TrainingOptions(
        architecture=arguments.arch,
        steps=arguments.steps,
        batch_size=arguments.batch_size,
        rate=arguments.rate,
        seed=arguments.seed,
        held_out=() if held_out == ["none"] else held_out,
        lexicon=arguments.lexicon and read_lexicon(arguments.lexicon),
        mouth_crops=arguments.mouth_crops,
        precision=arguments.precision,
        optimiser=arguments.optimiser,
        variation=arguments.variation,
        invariance=arguments.speaker_invariant,
        curves=arguments.curves,
        save_period_s=arguments.save_every,
    )
    if scores := train(lipsdk.read_clip_list(arguments.clips), arguments.out, settings):
        print(f"Validation, {scores}")
