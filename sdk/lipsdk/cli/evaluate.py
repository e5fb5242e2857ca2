"""`lipsdk evaluate`: score readings against a clip list."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

import click

import lipsdk
from lipsdk.cli import options


@click.command()
@click.argument("clip_list", type=options.PATH, metavar="CLIPS.csv")
@options.profile()
@options.row_filters
@options.min_confidence
@options.reading
def command(
    clip_list: Path,
    profile: str | None,
    speaker: str | None,
    split: str | None,
    min_confidence: float | None,
    model: Path | None,
    threads: int | None,
    as_json: bool,
    mouth_crops: bool,
) -> None:
    """Score readings of a list of labelled clips."""
    clips, faults = options.chosen_clips(clip_list, speaker, split), options.Faults()
    reader = lipsdk.load(model, threads=threads).with_profile(profile)
    reader = reader.with_min_confidence(min_confidence)
    evaluation = reader.evaluate(clips, mouth_crops=mouth_crops, on_fault=faults)
    print(json.dumps(asdict(evaluation)) if as_json else evaluation)
    sys.exit(faults.exit_status)
