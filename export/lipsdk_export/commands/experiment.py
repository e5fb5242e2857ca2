"""`lipsdk experiment`: the padding paper's protocol, from a checkpoint to a table and a plot."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import click
import torch

import lipsdk
from lipsdk.cli import options
from lipsdk_export.commands import module_options
from lipsdk_export.protocol.experiment import METHODS, Experiment, Protocol
from lipsdk_export.protocol.pools import Amount, Unit
from lipsdk_export.protocol.reports import Report
from lipsdk_export.training.checkpoints import Checkpoint

_DEFAULTS = Protocol()

_log = logging.getLogger(__name__)


class _Several(click.types.StringParamType):
    """Values with commas between them."""

    name = "A,B"

    def __init__(self, each: Callable[..., Any]) -> None:
        self._each = each

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        values = (self._each(part.strip(), param, ctx) for part in value.split(","))
        return list(dict.fromkeys(values))


@click.command()
@click.argument("checkpoint_file", type=options.PATH, metavar="CHECKPOINT")
@click.argument("clip_list", type=options.PATH, metavar="CLIPS.csv")
@click.option(
    "--out", type=options.PATH, required=True, metavar="FOLDER", help="for the table, JSON and plot"
)
@click.option(
    "--methods",
    type=_Several(click.Choice(METHODS)),
    default=",".join(_DEFAULTS.methods),
    help=", ".join(METHODS),
)
@click.option(
    "--invariant",
    "invariant_file",
    type=options.PATH,
    metavar="CHECKPOINT",
    help="the same, trained speaker-invariant",
)
@click.option("--minutes", type=_Several(options.AMOUNT), help="default: 1,3,5")
@click.option(
    "--percent", type=_Several(options.Number(0, 100, min_open=True)), help="of each speaker's pool"
)
@click.option("--takes", type=_Several(options.COUNT), help="of each text")
@click.option("--layers", type=_Several(options.COUNT), help="pad only the first so many")
@click.option("--folds", type=options.COUNT, default=_DEFAULTS.folds, metavar="N")
@click.option("--speakers", type=_Several(click.STRING), help="default: those with 'adapt' rows")
@click.option("--test-on-all", is_flag=True, help="test on the pool too; for unlabelled methods")
@click.option(
    "--steps", type=options.COUNT, metavar="N", help="default: the paper's, by the minutes"
)
@click.option("--batch-size", type=options.COUNT, default=_DEFAULTS.batch_size, metavar="N")
@click.option("--rate", type=options.AMOUNT, default=_DEFAULTS.rate, metavar="RATE")
@click.option("--seed", type=options.SEED, default=_DEFAULTS.seed, metavar="N")
@click.option("--precision", type=click.Choice(["no", "bf16"]), default=_DEFAULTS.precision)
@module_options.trusted_factory
@options.threads
@options.mouth_crops
def command(
    checkpoint_file: Path,
    clip_list: Path,
    out: Path,
    invariant_file: Path | None,
    factory: str | None,
    layers: list[int] | None,
    threads: int | None,
    **settings: Any,
) -> None:
    """Compare ways of adapting CHECKPOINT to speakers that it was trained without."""
    if threads:
        torch.set_num_threads(threads)
    amounts = [
        Amount(n, unit) for unit in get_args(Unit.__value__) for n in settings.pop(unit) or ()
    ]
    protocol = Protocol(
        amounts=amounts or _DEFAULTS.amounts, layers=layers or _DEFAULTS.layers, **settings
    )
    checkpoint = Checkpoint.load(checkpoint_file, factory)
    invariant = Checkpoint.load(invariant_file, factory) if invariant_file else None
    clips = lipsdk.read_clip_list(clip_list)
    reads_words = checkpoint.run.manifest.vocabulary.task == "words"
    report = Report(
        "accuracy" if reads_words else "wer",
        protocol,
        checkpoint=checkpoint_file,
        invariant=invariant_file,
        clip_list=clip_list,
    )
    for row in Experiment(clips, checkpoint, invariant, protocol).rows():
        _log.info("%s: %s", f"{row.method} {row.amount}".strip(), report.add(row))
        # A run can take days, so what is done so far is always on disk.
        report.write(out)
    print(report.summary(), end="")
