"""`lipsdk label-speakers`: fill in a clip list's `speaker` column by face recognition."""

from dataclasses import astuple
from pathlib import Path

import click

import lipsdk
from lipsdk.cli import options
from lipsdk_export.datasets.clip_lists import write_clip_list
from lipsdk_export.speakers.clustering import Thresholds
from lipsdk_export.speakers.faces import FaceEmbedder
from lipsdk_export.speakers.labelling import label_speakers, merge_checked


@click.command()
@click.argument("clip_list", type=options.PATH, metavar="CLIPS.csv")
@click.option("--out", type=options.PATH, required=True, metavar="LABELLED.csv")
@click.option("--face-model", type=options.PATH, metavar="ONNX", help="such as ArcFace")
@click.option("--merge", type=options.PATH, metavar="PAIRS.csv", help="join the pairs marked 'yes'")
@click.option("--raw-pixels", is_flag=True, help="the model takes 0 to 255, not -1 to 1")
@click.option(
    "--thresholds",
    type=options.Number(-1, 1),
    nargs=4,
    default=astuple(Thresholds()),
    metavar="JOIN VERIFY MERGE REVIEW",
    help="cosine similarities; the defaults are the paper's",
)
def command(
    clip_list: Path,
    out: Path,
    face_model: Path | None,
    merge: Path | None,
    raw_pixels: bool,
    thresholds: tuple[float, ...],
) -> None:
    """Fill in a clip list's speakers by face recognition."""
    if bool(face_model) == bool(merge):
        raise click.UsageError("give either --face-model or --merge")
    clips = lipsdk.read_clip_list(clip_list)
    if merge:
        clips = merge_checked(clips, merge)
    elif face_model:
        embedder = FaceEmbedder(face_model, raw_pixels=raw_pixels)
        pairs = out.parent / f"{out.stem}-pairs.csv"
        clips = label_speakers(clips, embedder, Thresholds(*thresholds), pairs)
    write_clip_list(out, clips)
    print(f"Saved {out}: {len({clip.speaker for clip in clips} - {''})} speakers")
