"""`lipsdk label-speakers`: fill in a clip list's `speaker` column by face recognition."""

from argparse import ArgumentParser, Namespace
from dataclasses import astuple
from pathlib import Path

import lipsdk
from lipsdk_export.datasets.clip_lists import write_clip_list
from lipsdk_export.speakers.clustering import Thresholds
from lipsdk_export.speakers.faces import FaceEmbedder
from lipsdk_export.speakers.labelling import label_speakers, merge_checked


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("clips", metavar="CLIPS.csv")
    parser.add_argument("--out", type=Path, required=True, metavar="LABELLED.csv")
    job = parser.add_mutually_exclusive_group(required=True)
    job.add_argument("--face-model", type=Path, metavar="ONNX", help="such as ArcFace")
    job.add_argument("--merge", type=Path, metavar="PAIRS.csv", help="join the pairs marked 'yes'")
    parser.add_argument(
        "--raw-pixels", action="store_true", help="the model takes 0 to 255, not -1 to 1"
    )
    parser.add_argument(
        "--thresholds",
        type=float,
        nargs=4,
        default=astuple(Thresholds()),
        metavar=("JOIN", "VERIFY", "MERGE", "REVIEW"),
        help="cosine similarities (default: the paper's, %(default)s)",
    )


def run(arguments: Namespace) -> None:
    if not all(-1 <= threshold <= 1 for threshold in arguments.thresholds):
        arguments.usage_error("--thresholds must be from -1 to 1")
    clips, out = lipsdk.read_clip_list(arguments.clips), arguments.out
    if arguments.merge:
        clips = merge_checked(clips, arguments.merge)
    else:
        embedder = FaceEmbedder(arguments.face_model, raw_pixels=arguments.raw_pixels)
        pairs = out.parent / f"{out.stem}-pairs.csv"
        clips = label_speakers(clips, embedder, Thresholds(*arguments.thresholds), pairs)
    write_clip_list(out, clips)
    print(f"Saved {out}: {len({clip.speaker for clip in clips} - {''})} speakers")
