"""`lipsdk enroll`: from what has been recorded, with its texts or without, or at the camera."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

import lipsdk
from lipsdk.cli import live_options, options
from lipsdk.cli.reports import learning_bar, print_enrollment, print_found
from lipsdk.video.clip_folders import is_video_name

_log = logging.getLogger(__name__)


@click.command()
@click.argument("files", type=options.PATH, nargs=-1, metavar="[CLIPS.csv | FOLDER | VIDEO...]")
@options.profile(required=True)
@click.option("--own-phrases", is_flag=True, help="the list's texts are the phrases to recognise")
@click.option("--subtitles", type=options.PATH, metavar="FILE", help="the video's .srt or .vtt")
@click.option("--unlabelled", is_flag=True, help="learn from confident readings of the videos")
@click.option("--minutes", type=options.AMOUNT, metavar="N", help="use only this much")
@click.option("--engine", type=click.Choice(["auto", "ort", "ort-training"]), default="auto")
@options.report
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
@click.option(
    "--refresh",
    type=click.Choice(["few", "all"]),
    is_flag=False,
    flag_value="few",
    help="on a new day, say a few of the phrases once (default), or all",
)
@live_options.add
def command(
    files: Sequence[Path],
    profile: str,
    own_phrases: bool,
    subtitles: Path | None,
    unlabelled: bool,
    minutes: float | None,
    engine: str,
    report: Path | None,
    speaker: str | None,
    split: str | None,
    model: Path | None,
    threads: int | None,
    as_json: bool,
    mouth_crops: bool,
    phrases: Path | None,
    model_prompts: bool,
    takes: int | None,
    refresh: str | None,
    **at_camera: Any,
) -> None:
    """Learn one person from video files, or at the camera.

    \b
    CLIPS.csv                a list with the columns path and text
    FOLDER                   a subfolder for each phrase, or files named for it
    VIDEO --subtitles FILE   one long video with its subtitles
    VIDEO --phrases FILE     one long video of each phrase several times
    --unlabelled VIDEO...    videos with no texts
    --camera                 be prompted
    --camera --refresh       bring own phrases up to a new day
    """
    live = live_options.LiveOptions(**at_camera)
    _check_usage(files, unlabelled=unlabelled, at_camera=live.camera is not None)
    path = lipsdk.profile_path(profile)
    reader = lipsdk.load(model, threads=threads, engine=engine)

    def tell(enrolled: lipsdk.Profile) -> None:
        print_enrollment(enrolled, path, as_json=as_json, is_learned=not refresh)
        if report:
            lipsdk.save_report(enrolled, report)

    if live.camera is not None:
        from lipsdk.cli.camera_enrollment import enroll_at_camera, refresh_at_camera

        tell(
            refresh_at_camera(reader, path, live, everything=refresh == "all")
            if refresh
            else enroll_at_camera(
                reader, path, live, phrase_file=phrases, model_prompts=model_prompts, takes=takes
            )
        )
        return

    is_list = not (unlabelled or subtitles or phrases or os.path.isdir(files[0]))  # noqa: PTH112
    if not is_list:
        options.refuse("--speaker", "--split", because="needs a clip list")
    earlier: list[lipsdk.Take] = []

    def clips(reader: lipsdk.Reader) -> Sequence[lipsdk.Clip | lipsdk.Take]:
        if is_list:
            return _listed(files[0], speaker, split)
        if subtitles:
            return lipsdk.read_subtitles(files[0], subtitles)
        if phrases:
            texts = lipsdk.read_phrase_file(phrases)
            return reader.find_takes(files[0], texts, mouth_crops=mouth_crops)
        return lipsdk.read_clip_folder(files[0], reader.profile.phrases if reader.profile else ())

    def learn(reader: lipsdk.Reader) -> lipsdk.Profile:
        earlier.extend(reader.profile.takes if reader.profile else ())
        with learning_bar() as progress:
            if unlabelled:
                return reader.enroll_unlabelled(
                    files, mouth_crops=mouth_crops, minutes=minutes, progress=progress
                )
            # The starter's vocabulary is of no everyday use, so there these forms mean own phrases.
            is_implied = not is_list and reader.is_starter and reader.profile is None
            return reader.enroll(
                clips(reader),
                own_phrases=own_phrases or is_implied,
                mouth_crops=mouth_crops,
                minutes=minutes,
                progress=progress,
            )

    enrolled = reader.update_profile(path, learn)
    if not as_json:
        print_found(enrolled, earlier)
    if earlier:
        _log.info("The profile's earlier takes were kept; `lipsdk profiles undo` goes back.")
    tell(enrolled)


def _listed(clip_list: Path, speaker: str | None, split: str | None) -> "list[lipsdk.Clip]":
    if is_video_name(clip_list):
        raise lipsdk.ListError(
            f"{clip_list}: a video needs its texts; add --subtitles FILE or --phrases FILE"
        )
    clips = options.chosen_clips(clip_list, speaker, split)
    if len(speakers := {clip.speaker for clip in clips}) > 1:
        _log.warning("The list has %d speakers; --speaker picks one of them.", len(speakers))
    return clips


def _check_usage(files: Sequence[Path], *, unlabelled: bool, at_camera: bool) -> None:
    if at_camera == bool(files) or (len(files) > 1 and not unlabelled):
        raise click.UsageError(
            "give one of CLIPS.csv, FOLDER, VIDEO, --unlabelled VIDEO... and --camera"
        )
    options.at_most_one("--phrases", "--model-prompts", "--subtitles", "--unlabelled", "--refresh")
    options.at_most_one("--takes", "--refresh")
    options.at_most_one("--own-phrases", "--unlabelled")
    if at_camera:
        files_only = "--subtitles", "--unlabelled", "--mouth-crops", "--minutes"
        options.refuse(
            *files_only, "--speaker", "--split", because="is for files, not for --camera"
        )
    else:
        camera_only = "--model-prompts", "--takes", "--refresh", *live_options.FLAGS
        options.refuse(*camera_only, because="needs --camera")
