"""`lipsdk enroll`: from a clip list, from unlabelled video, or at the camera."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

import lipsdk
from lipsdk.cli import live_options, options
from lipsdk.cli.reports import learning_bar, print_enrollment

_log = logging.getLogger(__name__)


@click.command()
@click.argument("files", type=options.PATH, nargs=-1, metavar="[CLIPS.csv | VIDEO...]")
@options.profile(required=True)
@click.option("--own-phrases", is_flag=True, help="the list's texts are the phrases to recognise")
@click.option("--unlabelled", is_flag=True, help="learn from confident readings of the videos")
@click.option("--minutes", type=options.AMOUNT, metavar="N", help="use only this much")
@click.option("--engine", type=click.Choice(["auto", "ort", "ort-training"]), default="auto")
@options.row_filters
@options.reading
@click.option(
    "--camera",
    type=options.PATH_AS_TYPED,
    is_flag=False,
    flag_value="0",
    metavar="[SOURCE]",
    help="be prompted at a camera: a number (default: 0) or a video file",
)
@click.option("--phrases", type=options.PATH, metavar="FILE", help="your own phrases, one a line")
@click.option("--model-prompts", is_flag=True, help="prompt from the model's vocabulary")
@click.option("--takes", type=options.COUNT, metavar="N", help="takes of each phrase")
@live_options.add
def command(
    files: Sequence[Path],
    profile: str,
    own_phrases: bool,
    unlabelled: bool,
    minutes: float | None,
    engine: str,
    speaker: str | None,
    split: str | None,
    model: Path | None,
    threads: int | None,
    as_json: bool,
    mouth_crops: bool,
    phrases: Path | None,
    model_prompts: bool,
    takes: int | None,
    **at_camera: Any,
) -> None:
    """Learn one person from a list of labelled clips, from unlabelled video, or at the camera."""
    live = live_options.LiveOptions(**at_camera)
    _check_usage(files, unlabelled=unlabelled, at_camera=live.camera is not None)
    path = lipsdk.profile_path(profile)
    reader = lipsdk.load(model, threads=threads, engine=engine)
    if live.camera is not None:
        from lipsdk.cli.camera_enrollment import enroll_at_camera

        enrolled = enroll_at_camera(
            reader, path, live, phrase_file=phrases, model_prompts=model_prompts, takes=takes
        )
        print_enrollment(enrolled, path, as_json=as_json)
        return

    clips = [] if unlabelled else options.chosen_clips(files[0], speaker, split)
    if len(speakers := {clip.speaker for clip in clips}) > 1:
        _log.warning("The list has %d speakers; --speaker picks one of them.", len(speakers))

    def learn(reader: lipsdk.Reader) -> lipsdk.Profile:
        with learning_bar() as progress:
            if unlabelled:
                return reader.enroll_unlabelled(files, mouth_crops=mouth_crops, progress=progress)
            return reader.enroll(
                clips,
                own_phrases=own_phrases,
                mouth_crops=mouth_crops,
                minutes=minutes,
                progress=progress,
            )

    existed = path.exists()
    enrolled = reader.update_profile(path, learn)
    if existed:
        _log.info("The profile's earlier takes were kept; `lipsdk profiles delete` starts afresh.")
    print_enrollment(enrolled, path, as_json=as_json)


def _check_usage(files: Sequence[Path], *, unlabelled: bool, at_camera: bool) -> None:
    if at_camera == bool(files) or (len(files) > 1 and not unlabelled):
        raise click.UsageError("give one of CLIPS.csv, --unlabelled VIDEO... and --camera")
    options.at_most_one("--phrases", "--model-prompts")
    if at_camera:
        files_only = "--unlabelled", "--mouth-crops", "--minutes", "--speaker", "--split"
        options.refuse(*files_only, because="is for files, not for --camera")
    else:
        camera_only = "--phrases", "--model-prompts", "--takes", *live_options.FLAGS
        options.refuse(*camera_only, because="needs --camera")
