"""`lipsdk read`: video files or a camera to text."""

import logging
import shlex
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import click

import lipsdk
from lipsdk.cli import live_options, options
from lipsdk.cli.live_options import LiveOptions
from lipsdk.cli.transcripts import FORMATS, Transcript, caption

type Tell = Callable[["lipsdk.Utterance"], None]

_log = logging.getLogger(__name__)


@click.command()
@click.argument("videos", type=options.PATH_AS_TYPED, nargs=-1, metavar="[VIDEO]...")
@click.option("--format", "form", type=click.Choice(FORMATS), default="text")
@click.option("--speak", is_flag=True, help="say each text aloud")
@click.option("--voice", metavar="NAME", help="which of the system's voices speaks")
@click.option("--phrases", type=options.PATH, metavar="FILE", help="show only these, one a line")
@click.option("--hot-words", type=options.PATH, metavar="FILE", help="favour these, one a line")
@options.profile()
@options.min_confidence
@options.reading
@click.option("--live", is_flag=True, help="read a camera until Ctrl-C or q")
@click.option(
    "--camera",
    type=options.PATH_AS_TYPED,
    metavar="SOURCE",
    help="a number (default: 0) or a video file",
)
@live_options.add
def command(
    videos: Sequence[str],
    form: str,
    speak: bool,
    voice: str | None,
    phrases: Path | None,
    hot_words: Path | None,
    profile: str | None,
    min_confidence: float | None,
    model: Path | None,
    threads: int | None,
    as_json: bool,
    mouth_crops: bool,
    live: bool,
    **at_camera: Any,
) -> None:
    """Read video files or a camera."""
    if live == bool(videos):
        raise click.UsageError("give either video files or --live")
    if form != "text" and (as_json or len(videos) > 1):
        raise click.UsageError(f"--format {form} takes one video, and no --json")
    if live:
        options.refuse("--mouth-crops", because="is for files, not for --live")
    else:
        options.refuse("--camera", *live_options.FLAGS, because="needs --live")
    if not speak:
        options.refuse("--voice", because="needs --speak")
    options.at_most_one("--phrases", "--hot-words")

    only, favoured = (
        lipsdk.read_phrase_file(path) if path else () for path in (phrases, hot_words)
    )
    reader = lipsdk.load(model, threads=threads).with_profile(profile)
    reader = reader.with_min_confidence(min_confidence)
    reader = reader.expecting(phrases=only, hot_words=favoured)
    faults = options.Faults()
    with ExitStack() as stack:
        speaker = stack.enter_context(lipsdk.Voice(voice)) if speak else None
        transcript = Transcript("json" if as_json else form, name_sources=len(videos) > 1)

        def tell(utterance: lipsdk.Utterance) -> None:
            transcript.add(utterance)
            if speaker and utterance.text:
                speaker.say(utterance.text)

        if live:
            _read_camera(reader, profile, LiveOptions(**at_camera), tell)
        for video in videos:
            try:
                _read_file(reader, video, mouth_crops, tell)
            except lipsdk.LipsdkError as fault:
                faults(fault)
    sys.exit(faults.exit_status)


def _read_file(reader: "lipsdk.Reader", video: str, mouth_crops: bool, tell: Tell) -> None:
    is_silent = True
    for utterance in reader.iter_read(video, mouth_crops=mouth_crops):
        tell(utterance)
        is_silent = False
    if is_silent:
        _log.warning("%s: no speech; the lips do not move as in speaking", video)


def _read_camera(
    reader: "lipsdk.Reader", profile: str | None, live: LiveOptions, tell: Tell
) -> None:
    from lipsdk.cli.live import open_studio

    def show(utterances: Iterable[lipsdk.Utterance]) -> None:
        for utterance in utterances:
            tell(utterance)
            studio.texts.main = caption(utterance)
            studio.texts.note = "" if utterance.text else "Not recognised: please mouth it again."

    with (
        suppress(KeyboardInterrupt),
        open_studio(live) as studio,
        reader.stream(live.push_to_talk, pause_s=live.pause_s, source=studio.camera.name) as stream,
    ):
        studio.texts.note = "Mouth a phrase, then keep your lips still."
        refresh = shlex.join(
            ["lipsdk", "enroll", "--camera", "--profile", f"{profile}", "--refresh"]
        )
        studio.remedies[lipsdk.Advice.REFRESH] = f"{lipsdk.Advice.REFRESH} Run: {refresh}"
        studio.prepare(reader.profile.phrases if reader.profile else (), {})
        _log.info("Reading %s. Ctrl-C stops.", studio.camera.name)
        try:
            show(studio.results(stream))
        finally:
            show(stream.flush())
