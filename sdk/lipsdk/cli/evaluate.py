"""`lipsdk evaluate`: score readings against a clip list."""

import json
import logging
import sys
from dataclasses import asdict
from pathlib import Path

import click

import lipsdk
from lipsdk.cli import options
from lipsdk.cli.reports import describe_confusion
from lipsdk.cli.terminal import printable

_FAILURES_SHOWN = 20

_log = logging.getLogger(__name__)


@click.command()
@click.argument("clip_list", type=options.PATH, metavar="CLIPS.csv")
@options.profile()
@options.row_filters
@options.min_confidence
@options.report
@options.reading
def command(
    clip_list: Path,
    profile: str | None,
    speaker: str | None,
    split: str | None,
    min_confidence: float | None,
    report: Path | None,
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
    if as_json:
        print(json.dumps(asdict(evaluation)))
    else:
        _print(evaluation)
    if own := evaluation.own_takes:
        _log.warning(
            "%d of %d clips are the profile's own takes, such as %s, so the figures are too good.",
            *(len(own), evaluation.clips, own[0]),
        )
    if report:
        lipsdk.save_report(reader.profile, report, evaluation)
    sys.exit(faults.exit_status)


def _print(evaluation: "lipsdk.Evaluation") -> None:
    print(evaluation)
    # A table of sentences that each come once would say no more than the list of failures.
    if len(evaluation.phrases) <= max(evaluation.clips / 2, _FAILURES_SHOWN):
        print("Clips  Understood  Wrong  Unknown  Phrase")
        for row in evaluation.phrases:
            figures = f"{row.clips:5}  {row.understood:10.0%}  {row.wrong:5.0%}  {row.unknown:7.0%}"
            print(f"{figures}  {printable(row.text)}{describe_confusion(row.confused_with)}")
    for failure in evaluation.failures[:_FAILURES_SHOWN]:
        shown = repr(failure.shown) if failure.shown else f"unknown (best: {failure.best_guess!r})"
        source = f"{printable(failure.source)} at {failure.start_s:.1f} s"
        print(f"Failed: {source}: {failure.text!r} was read as {shown}")
    if (more := len(evaluation.failures) - _FAILURES_SHOWN) > 0:
        print(f"{more} more failed; --json and --report list them all.")
