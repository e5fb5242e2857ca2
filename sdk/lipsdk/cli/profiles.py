"""`lipsdk profiles`: look after stored profiles."""

import json
import logging
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click
import msgspec

import lipsdk
from lipsdk.cli import options
from lipsdk.cli.reports import (
    describe_take,
    print_verdict,
    take_facts,
    verdict_facts,
    warn_of_doubts,
    warn_of_look_alikes,
)
from lipsdk.cli.terminal import printable
from lipsdk.profiles.store import SUFFIX, existing_profile_path

_log = logging.getLogger(__name__)


_profile = click.argument("name", metavar="P", shell_complete=options.complete_profile)
_text = click.argument("text", type=str.strip)
_ids = click.argument("ids", nargs=-1, required=True, metavar="ID...")
_videos = click.argument("videos", type=options.PATH, nargs=-1, required=True, metavar="VIDEO...")
_learning = options.together(options.model, options.threads, options.as_json)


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
    """Name the profiles in the data folder, and the enrollments that are unfinished."""
    names, unfinished = lipsdk.list_profiles(), lipsdk.list_unfinished()
    if as_json:
        print(json.dumps(names))
    else:
        for name in sorted({*names, *unfinished}):
            print(name if name in names else f"{name} (unfinished enrollment)")
    for name in unfinished:
        _log.info("%r has an unfinished enrollment; `lipsdk enroll --camera` goes on.", name)
    if not (as_json or names or unfinished):
        _log.info("There are no profiles yet; make one with `lipsdk enroll`.")


@command.command("show")
@_profile
@options.report
@options.as_json
def _show(name: str, report: Path | None, as_json: bool) -> None:
    """Say whether a profile is ready, and how each phrase fares."""
    profile = lipsdk.Profile.load(path := lipsdk.profile_path(name))
    if as_json:
        _print_facts(profile, path)
    else:
        _describe(profile, path)
    if report:
        lipsdk.save_report(profile, report)


def _print_facts(profile: "lipsdk.Profile", path: Path) -> None:
    facts = {"profile": str(path), "model": profile.model_name, "phrases": profile.phrases}
    facts |= {"takes": len(profile.takes)} | msgspec.to_builtins(profile.report)
    print(json.dumps(facts | verdict_facts(profile.assessment)))


def _describe(profile: "lipsdk.Profile", path: Path) -> None:
    video_s = sum(take.duration_s for take in profile.takes)
    print(f"File: {path}\nModel: {printable(profile.model_name)} ({profile.model_hash[:12]})")
    print(f"Takes: {len(profile.takes)}, {video_s:.0f} s of video")
    if not profile.assessment.phrases:
        for phrase in profile.phrases:
            print(f"Phrase: {printable(phrase)}")
    print_verdict(profile)
    for doubt in profile.assessment.doubts:
        print(f"Not used: take {doubt.take.id} ({printable(doubt.take.source)}) {doubt}")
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
    if target.suffix.lower() != SUFFIX:
        # `--profile` tells a path from a name by this ending.
        target = Path(f"{target}{SUFFIX}")
    profile = lipsdk.Profile.load(source)
    if target.exists():
        raise lipsdk.StorageError(f"{target}: exists already; choose another file")
    profile.without_takes().save(target)
    print(target)
    _log.info("This is no backup: it holds no takes. `lipsdk profiles backup` keeps everything.")


@command.command("backup")
@_profile
@click.argument("file", type=options.PATH)
@click.option("--overwrite", is_flag=True, help="replace FILE if it exists")
def _backup(name: str, file: Path, overwrite: bool) -> None:
    """Write the whole profile, with its takes, to one file."""
    profile = lipsdk.back_up_profile(name, file, overwrite=overwrite)
    print(f"Saved {file} with {len(profile.takes)} takes.")


@command.command("restore")
@click.argument("file", type=options.PATH)
@_profile
def _restore(file: Path, name: str) -> None:
    """Store a backup as profile P, on any computer."""
    _print_saved(name, lipsdk.restore_profile(file, name))


@command.command("undo")
@_profile
def _undo(name: str) -> None:
    """Take back the last change, of any kind."""
    _print_saved(name, lipsdk.undo_change(name))
    _log.info("The last change is undone; `lipsdk profiles redo` makes it again.")


@command.command("redo")
@_profile
def _redo(name: str) -> None:
    """Make the change again that was just undone."""
    _print_saved(name, lipsdk.redo_change(name))


@command.command("purge")
@_profile
def _purge(name: str) -> None:
    """Erase what is kept for undo and redo, such as dropped takes."""
    lipsdk.purge_history(name)
    _log.info("Nothing is kept for undo or redo any more.")


@command.command("takes")
@_profile
@options.as_json
def _takes(name: str, as_json: bool) -> None:
    """List the takes, one a line."""
    takes = lipsdk.Profile.load(lipsdk.profile_path(name)).takes
    for take in takes:
        print(json.dumps(take_facts(take)) if as_json else describe_take(take))
    if not takes:
        _log.info("This profile was exported without its takes.")


@command.command("preview")
@_profile
@click.argument("take_id", metavar="ID")
@click.argument("file", type=options.PATH, required=False)
def _preview(name: str, take_id: str, file: Path | None) -> None:
    """Write a take as a moving .gif or a .png filmstrip.

    FILE is ID.gif by default.
    """
    take = lipsdk.Profile.load(lipsdk.profile_path(name)).take(take_id)
    if (file := file or Path(f"{take.id}.gif")).exists():
        raise lipsdk.StorageError(f"{file}: exists already; choose another file")
    lipsdk.save_preview(take, file)
    print(file)


@command.command("add", cls=_TakesText)
@_profile
@_text
@_videos
@options.reading
def _add(name: str, text: str, videos: Sequence[Path], mouth_crops: bool, **reading: Any) -> None:
    """Add a phrase, or more takes of one."""
    clips = [lipsdk.Clip(video, text) for video in videos]
    _change(name, lambda reader: reader.add(clips, mouth_crops=mouth_crops), **reading)


@command.command("correct", cls=_TakesText)
@_profile
@_text
@_videos
@options.reading
def _correct(
    name: str, text: str, videos: Sequence[Path], mouth_crops: bool, **reading: Any
) -> None:
    """Say what a wrongly read video really says."""
    clips = [lipsdk.Clip(video, text) for video in videos]
    _change(name, lambda r: r.add(clips, mouth_crops=mouth_crops, corrections=True), **reading)


@command.command("remove", cls=_TakesText)
@_profile
@_text
@options.reading
def _remove(name: str, text: str, mouth_crops: bool, **reading: Any) -> None:
    """Forget a phrase and its takes."""
    _change(name, lambda reader: reader.remove(text), **reading)


@command.command("rename", cls=_TakesText)
@_profile
@click.argument("old", type=str.strip)
@click.argument("new", type=str.strip)
@_learning
def _rename(name: str, old: str, new: str, **learning: Any) -> None:
    """Give a phrase another text."""
    _change(name, lambda reader: reader.rename(old, new), **learning)


@command.command("drop")
@_profile
@_ids
@_learning
def _drop(name: str, ids: Sequence[str], **learning: Any) -> None:
    """Forget single takes."""
    _change(name, lambda reader: reader.drop(ids), **learning)


@command.command("relabel", cls=_TakesText)
@_profile
@_ids
@_text
@_learning
def _relabel(name: str, ids: Sequence[str], text: str, **learning: Any) -> None:
    """Say that these takes are really TEXT."""
    _change(name, lambda reader: reader.relabel(ids, text), **learning)


@command.command("confirm")
@_profile
@_ids
@_learning
def _confirm(name: str, ids: Sequence[str], **learning: Any) -> None:
    """Say that doubtful takes are right."""
    _change(name, lambda reader: reader.confirm(ids), **learning)


def _change(
    name: str,
    change: "Callable[[lipsdk.Reader], lipsdk.Profile]",
    *,
    model: Path | None,
    threads: int | None,
    as_json: bool,
) -> None:
    path = existing_profile_path(name)
    earlier: list[lipsdk.Take] = []

    def changed(reader: lipsdk.Reader) -> lipsdk.Profile:
        earlier.extend(reader.profile.takes if reader.profile else ())
        return change(reader)

    profile = lipsdk.load(model, threads=threads).update_profile(path, changed)
    warn_of_doubts(profile, earlier)
    warn_of_look_alikes(profile.report)
    if as_json:
        _print_facts(profile, path)
    else:
        _print_saved(name, profile)


def _print_saved(name: str, profile: "lipsdk.Profile") -> None:
    print(f"Saved {lipsdk.profile_path(name)} with {len(profile.takes)} takes.")
