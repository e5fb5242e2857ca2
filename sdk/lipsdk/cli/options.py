"""Options and value types that several commands share."""

import logging
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource
from click.shell_completion import CompletionItem

import lipsdk
from lipsdk.text import folded

_log = logging.getLogger(__name__)


class Number(click.FloatRange):
    """A range that also refuses NaN and infinity."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not math.isfinite(number := super().convert(value, param, ctx)):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


COUNT = click.IntRange(min=1)
AMOUNT = Number(min=0, min_open=True)
SEED = click.IntRange(min=0)
# These complete as files and check nothing: a bad file is a failure, not wrong usage.
PATH = click.Path(readable=False, path_type=Path)
PATH_AS_TYPED = click.Path(readable=False)


def complete_profile(
    ctx: click.Context, param: click.Parameter, typed: str
) -> list[CompletionItem]:
    names = [CompletionItem(name) for name in lipsdk.list_profiles() if name.startswith(typed)]
    return names or [CompletionItem(typed, type="file")]


def _check_report_name(ctx: click.Context, param: click.Parameter, path: Path | None) -> Any:
    """Before the slow part. The report replaces its file, which must not be a list or a video."""
    if path and path.suffix.lower() != ".html":
        raise click.BadParameter("its name must end in .html")
    return path


def together[Function: Callable[..., Any]](
    *options: Callable[[Any], Any],
) -> Callable[[Function], Function]:
    """Several options as one decorator."""

    def decorate(function: Function) -> Function:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def profile[Function: Callable[..., Any]](
    *, required: bool = False
) -> Callable[[Function], Function]:
    return click.option(
        "--profile",
        metavar="P",
        required=required,
        shell_complete=complete_profile,
        help="a name, or a path ending in .lipprofile",
    )


model = click.option(
    "--model", type=PATH, metavar="MODEL", help="a .lipmodel (default: the bundled starter)"
)
threads = click.option("--threads", type=COUNT, metavar="N", help="most threads for the network")
as_json = click.option("--json", "as_json", is_flag=True, help="print JSON")
mouth_crops = click.option("--mouth-crops", is_flag=True, help="the video shows only a mouth")
min_confidence = click.option(
    "--min-confidence",
    type=Number(0, 1),
    metavar="X",
    help='say "unknown" below this: higher for fewer wrong readings',
)
report = click.option(
    "--report",
    type=PATH,
    metavar="FILE.html",
    callback=_check_report_name,
    help="draw the confusion matrix and each take",
)
reading = together(model, threads, as_json, mouth_crops)
row_filters = together(
    click.option("--speaker", metavar="NAME", help="use only this speaker's rows"),
    click.option("--split", type=str.casefold, metavar="NAME", help="use only these rows"),
)


def given(*flags: str) -> list[str]:
    """Which of these options are on the command line."""
    ctx = click.get_current_context()
    names = {flag: param.name or "" for param in ctx.command.params for flag in param.opts}
    return [f for f in flags if ctx.get_parameter_source(names[f]) is ParameterSource.COMMANDLINE]


def refuse(*flags: str, because: str) -> None:
    """An option that would be ignored is wrong usage."""
    if ignored := given(*flags):
        raise click.UsageError(f"{ignored[0]} {because}")


def at_most_one(*flags: str) -> None:
    if len(clashing := given(*flags)) > 1:
        raise click.UsageError(f"{' and '.join(clashing)} do not go together")


def chosen_clips(clip_list: Path, speaker: str | None, split: str | None) -> "list[lipsdk.Clip]":
    clips = [
        clip
        for clip in lipsdk.read_clip_list(clip_list)
        if (speaker is None or folded(speaker) == folded(clip.speaker))
        and split in (None, clip.split)
    ]
    if not clips:
        raise lipsdk.ListError(f"{clip_list}: no row has that speaker and split")
    return clips


class Faults:
    """Names each bad file and carries on, remembering to fail at the end."""

    def __init__(self) -> None:
        self.exit_status = 0

    def __call__(self, fault: lipsdk.LipsdkError) -> None:
        _log.error("%s", fault)
        self.exit_status = 1
