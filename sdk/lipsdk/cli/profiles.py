"""`lipsdk profiles`: look after stored profiles."""

import json
import logging
import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click
import msgspec

import lipsdk
from lipsdk.cli import options
from lipsdk.cli.reports import describe_errors, warn_of_look_alikes
from lipsdk.cli.terminal import printable

_log = logging.getLogger(__name__)


_profile = click.argument("name", metavar="P", shell_complete=options.complete_profile)
_text = click.argument("text", type=str.strip)


class _TakesText(click.Command):
    """A phrase such as "-5 degrees" is an argument, not a run of short options."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if "--" not in args:
            args = [f" {arg}" if re.match(r"-([\d.]|[^-]* )", arg) else arg for arg in args]
        return super().parse_args(ctx, args)


@click.group()
def command() -> None:
    """Look after stored profiles. P is a name, or a path ending in .lipprofile."""


@command.command("list")
@options.as_json
def _list(as_json: bool) -> None:
    """Name the profiles in the data folder."""
    names = lipsdk.list_profiles()
    if as_json:
        print(json.dumps(names))
    elif names:
        print(*names, sep="\n")
    else:
        _log.info("There are no profiles yet; make one with `lipsdk enroll`.")


@command.command("show")
@_profile
@options.as_json
def _show(name: str, as_json: bool) -> None:
    """Describe a profile."""
    _describe(lipsdk.profile_path(name), as_json=as_json)


def _describe(path: Path, *, as_json: bool) -> None:
    profile = lipsdk.Profile.load(path)
    if as_json:
        facts = {"profile": str(path), "model": profile.model_name, "phrases": profile.phrases}
        print(
            json.dumps(facts | {"takes": len(profile.takes)} | msgspec.to_builtins(profile.report))
        )
        return
    takes = Counter(take.text for take in profile.takes)
    print(f"File: {path}\nModel: {printable(profile.model_name)} ({profile.model_hash[:12]})")
    print(
        f"Takes: {takes.total()}, {sum(take.duration_s for take in profile.takes):.0f} s of video"
    )
    print(describe_errors(profile.report))
    for phrase in profile.phrases:
        print(f"Phrase: {printable(phrase)} (takes: {takes[phrase]})")
    for first, second in profile.report.look_alikes:
        print(f"Alike on the lips: {first!r} and {second!r}")


@command.command("delete")
@_profile
def _delete(name: str) -> None:
    """Delete a profile and all its takes."""
    lipsdk.delete_profile(name)
    _log.info("Deleted %s", lipsdk.profile_path(name))


@command.command("export")
@_profile
@click.argument("file", type=options.PATH, required=False)
@click.option("--out", type=options.PATH, metavar="FILE", help="the same as FILE")
def _export(name: str, file: Path | None, out: Path | None) -> None:
    """Write a copy that reads as well and holds no takes.

    FILE is P-export.lipprofile by default.
    """
    source = lipsdk.profile_path(name)
    target = out or file or Path(f"{source.stem}-export.lipprofile")
    profile = lipsdk.Profile.load(source)
    if target.exists():
        raise lipsdk.StorageError(f"{target}: exists already; choose another file")
    profile.without_takes().save(target)
    print(target)


@command.command("add", cls=_TakesText)
@_profile
@_text
@click.argument("videos", type=options.PATH, nargs=-1, required=True, metavar="VIDEO...")
@options.reading
def _add(name: str, text: str, videos: Sequence[Path], mouth_crops: bool, **reading: Any) -> None:
    """Add a phrase, or more takes of one."""
    clips = [lipsdk.Clip(video, text) for video in videos]
    _change(name, lambda reader: reader.add(clips, mouth_crops=mouth_crops), **reading)


command.add_command(
    _TakesText(
        "correct",
        callback=_add.callback,
        params=_add.params,
        help="Say what a wrongly read video really says.",
    )
)


@command.command("remove", cls=_TakesText)
@_profile
@_text
@options.reading
def _remove(name: str, text: str, mouth_crops: bool, **reading: Any) -> None:
    """Forget a phrase and its takes."""
    _change(name, lambda reader: reader.remove(text), **reading)


def _change(
    name: str,
    change: "Callable[[lipsdk.Reader], lipsdk.Profile]",
    *,
    model: Path | None,
    threads: int | None,
    as_json: bool,
) -> None:
    path = lipsdk.profile_path(name)
    profile = lipsdk.load(model, threads=threads).update_profile(path, change)
    warn_of_look_alikes(profile.report)
    if as_json:
        _describe(path, as_json=True)
    else:
        print(f"Saved {path} with {len(profile.takes)} takes.")
