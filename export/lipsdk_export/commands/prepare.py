"""`lipsdk prepare`: a published corpus to a clip list."""

import logging
from argparse import ArgumentParser, Namespace
from collections import Counter
from dataclasses import replace
from pathlib import Path

from lipsdk.cli import options
from lipsdk_export.datasets import CORPORA
from lipsdk_export.datasets.clip_lists import write_clip_list
from lipsdk_export.datasets.corpus import Source, prepare
from lipsdk_export.datasets.splits import TRAIN
from lipsdk_export.datasets.zenodo import GRID_RECORD, download_grid

_log = logging.getLogger(__name__)


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("dataset", choices=CORPORA, metavar="DATASET", help=", ".join(CORPORA))
    add("folder", type=Path, metavar="FOLDER", help="the corpus as its owners publish it")
    add("--out", type=Path, required=True, metavar="CLIPS.csv")
    add("--train-on-all", action="store_true", help="leave out the paper's splits")
    add("--fold", type=options.count, default=1, metavar="N", help="which speakers are held out")
    add("--splits", type=Path, metavar="FOLDER", help="LRW-ID's split files")
    add("--download", action="store_true", help="first fetch GRID from Zenodo into FOLDER")
    add("--record", default=GRID_RECORD, metavar="URL", help="a mirror of Zenodo's record")


def run(arguments: Namespace) -> None:
    if arguments.download:
        if arguments.dataset != "grid":
            arguments.usage_error("only grid can be downloaded; ask the corpus's owners for it")
        download_grid(arguments.folder, arguments.record)
    corpus, out = CORPORA[arguments.dataset], arguments.out
    converted = out.parent / f"{out.stem}-clips"
    clips = prepare(corpus, Source(arguments.folder, converted, arguments.splits, arguments.fold))
    if arguments.train_on_all:
        clips = [replace(clip, split=TRAIN) for clip in clips]
    write_clip_list(out, clips)
    splits = Counter(clip.split or TRAIN for clip in clips)
    print(f"Saved {out}: {len(clips)} clips ({', '.join(f'{n} {s}' for s, n in splits.items())})")
    if corpus.training_options and not arguments.train_on_all:
        _log.info("To follow its paper, train with: %s", corpus.training_options)
