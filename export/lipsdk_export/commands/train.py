"""`lipsdk train`: a clip list to a checkpoint."""

from pathlib import Path
from typing import Any

import click
import torch

import lipsdk
from lipsdk.cli import options
from lipsdk_export.commands import module_options
from lipsdk_export.loading.factories import names_a_factory
from lipsdk_export.models import ARCHITECTURES
from lipsdk_export.training.objectives import INVARIANCE
from lipsdk_export.training.optimiser import OPTIMISERS
from lipsdk_export.training.trainer import TrainingOptions, train
from lipsdk_export.training.vocabularies import read_lexicon

_DEFAULTS = TrainingOptions()


@click.command()
@click.argument("clip_list", type=options.PATH, metavar="CLIPS.csv")
@click.option(
    "--out", type=options.PATH, required=True, metavar="CHECKPOINT", help="resumed if it exists"
)
@click.option(
    "--arch",
    "architecture",
    default=_DEFAULTS.architecture,
    metavar="NAME",
    help=f"{', '.join(ARCHITECTURES)}, or package.module:factory",
)
@click.option("--steps", type=options.COUNT, metavar="N", help="default: by the number of clips")
@click.option("--batch-size", type=options.COUNT, metavar="N", help="over all processes")
@click.option("--rate", type=options.AMOUNT, metavar="RATE", help="the peak learning rate")
@click.option("--optimiser", type=click.Choice(OPTIMISERS))
@click.option(
    "--variation", type=options.Number(0, 1), metavar="X", help="how strongly clips are augmented"
)
@click.option(
    "--speaker-invariant",
    "invariance",
    type=options.AMOUNT,
    is_flag=False,
    flag_value=INVARIANCE,
    metavar="[WEIGHT]",
    help=f"hide the speaker by gradient reversal (default weight: {INVARIANCE})",
)
@click.option("--seed", type=options.SEED, default=_DEFAULTS.seed, metavar="N")
@click.option(
    "--hold-out", metavar="A,B", help="speakers to validate on and not learn from, or 'none'"
)
@click.option(
    "--lexicon",
    type=options.PATH,
    metavar="FILE",
    help="each word's phonemes (default: its letters)",
)
@click.option(
    "--init", "initial", type=options.PATH, metavar="CHECKPOINT", help="start from its weights"
)
@click.option(
    "--unlabelled",
    type=options.PATH,
    multiple=True,
    metavar="FOLDER",
    help="one speaker's videos, with no text (starter-2); may be repeated",
)
@click.option("--precision", type=click.Choice(["no", "bf16"]), default=_DEFAULTS.precision)
@click.option("--curves", type=options.PATH, metavar="FOLDER", help="write curves for TensorBoard")
@click.option(
    "--save-every",
    "save_period_s",
    type=options.AMOUNT,
    default=_DEFAULTS.save_period_s,
    metavar="SECONDS",
)
@module_options.calling
@options.threads
@options.mouth_crops
def command(
    clip_list: Path,
    out: Path,
    architecture: str,
    invariance: float | None,
    hold_out: str | None,
    lexicon: Path | None,
    unlabelled: tuple[Path, ...],
    threads: int | None,
    **settings: Any,
) -> None:
    """Train a model on a list of labelled clips."""
    convention = module_options.pop_convention(settings)
    if architecture in ARCHITECTURES:
        options.refuse(*module_options.FLAGS, because=module_options.ONLY_FOR_FACTORIES)
    elif not names_a_factory(architecture):
        raise click.UsageError(
            f"--arch is one of {', '.join(ARCHITECTURES)}, or package.module:factory"
        )
    if threads:
        torch.set_num_threads(threads)
    held_out = None if hold_out is None else hold_out.split(",")
    training = TrainingOptions(
        architecture=architecture,
        convention=None if architecture in ARCHITECTURES else convention,
        held_out=() if held_out == ["none"] else held_out,
        lexicon=read_lexicon(lexicon) if lexicon else None,
        invariance=invariance or 0.0,
        unlabelled=[
            lipsdk.Clip(path, "", folder.name)
            for folder in unlabelled
            for path in sorted(folder.iterdir())
        ],
        **settings,
    )
    if scores := train(lipsdk.read_clip_list(clip_list), out, training):
        print(f"Validation, {scores}")
