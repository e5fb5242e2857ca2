"""`lipsdk experiment`: the padding paper's protocol, from a checkpoint to a table and a plot."""

import logging
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, get_args

import torch

import lipsdk
from lipsdk.cli import options
from lipsdk_export.protocol.experiment import METHODS, Experiment, Protocol
from lipsdk_export.protocol.pools import Amount, Unit
from lipsdk_export.protocol.reports import Report
from lipsdk_export.training.checkpoints import Checkpoint

T = TypeVar("T")

_log = logging.getLogger(__name__)


def configure(parser: ArgumentParser) -> None:
    defaults = Protocol()
    add = parser.add_argument
    add("checkpoint", type=Path, metavar="CHECKPOINT", help="trained without the test speakers")
    add("clips", metavar="CLIPS.csv")
    add("--out", type=Path, required=True, metavar="FOLDER", help="for the table, JSON and plot")
    add("--methods", type=_several(_method), default=defaults.methods, help=", ".join(METHODS))
    add("--invariant", type=Path, metavar="CHECKPOINT", help="the same, trained speaker-invariant")
    add("--minutes", type=_several(options.amount), metavar="A,B", help="default: 1,3,5")
    add("--percent", type=_several(_percent), metavar="A,B", help="of each speaker's pool")
    add("--takes", type=_several(options.count), metavar="A,B", help="of each text")
    add("--layers", type=_several(options.count), metavar="A,B", help="pad only the first so many")
    add("--folds", type=options.count, default=defaults.folds, metavar="N")
    add("--speakers", type=_several(str), metavar="A,B", help="default: those with 'adapt' rows")
    add("--test-on-all", action="store_true", help="test on the pool too; for unlabelled methods")
    add("--steps", type=options.count, metavar="N", help="default: the paper's, by the minutes")
    add("--batch-size", type=options.count, default=defaults.batch_size, metavar="N")
    add("--rate", type=options.amount, default=defaults.rate)
    add("--seed", type=int, default=defaults.seed, metavar="N")
    add("--precision", choices=["no", "bf16"], default=defaults.precision)
    add("--threads", type=options.count, metavar="N", help="threads for the network on a CPU")
    options.add_mouth_crops(parser)


def run(arguments: Namespace) -> None:
    if arguments.seed < 0:
        arguments.usage_error("--seed must not be negative")
    if arguments.threads:
        torch.set_num_threads(arguments.threads)
    amounts = [Amount(n, unit) for unit in get_args(Unit) for n in getattr(arguments, unit) or ()]
    protocol = Protocol(
        methods=arguments.methods,
        amounts=amounts or Protocol.amounts,
        layers=arguments.layers or Protocol.layers,
        folds=arguments.folds,
        speakers=arguments.speakers,
        test_on_all=arguments.test_on_all,
        steps=arguments.steps,
        batch_size=arguments.batch_size,
        rate=arguments.rate,
        seed=arguments.seed,
        mouth_crops=arguments.mouth_crops,
        precision=arguments.precision,
    )
    checkpoint = Checkpoint.load(arguments.checkpoint)
    invariant = arguments.invariant and Checkpoint.load(arguments.invariant)
    clips = lipsdk.read_clip_list(arguments.clips)
    reads_words = checkpoint.run.manifest.vocabulary.task == "words"
    report = Report("accuracy" if reads_words else "wer", protocol)
    for row in Experiment(clips, checkpoint, invariant, protocol).rows():
        _log.info("%s: %s", f"{row.method} {row.amount}".strip(), report.add(row))
        # A run can take days, so what is done so far is always on disk.
        report.write(arguments.out)
    print(report.summary(), end="")


def _several(parse: Callable[[str], T]) -> Callable[[str], list[T]]:
    def values(text: str) -> list[T]:
        return list(dict.fromkeys(parse(part.strip()) for part in text.split(",")))

    return values


def _method(text: str) -> str:
    if text not in METHODS:
        raise ArgumentTypeError(f"{text!r} is not one of {', '.join(METHODS)}")
    return text


def _percent(text: str) -> float:
    if options.amount(text) > 100:
        raise ArgumentTypeError(f"{text!r} is over 100")
    return float(text)
