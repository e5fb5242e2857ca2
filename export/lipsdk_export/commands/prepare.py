"""`lipsdk prepare`: a published corpus to a clip list."""

import logging
from collections import Counter
from dataclasses import replace
from pathlib import Path

import click

from lipsdk.cli import options
from lipsdk_export.datasets import CORPORA
from lipsdk_export.datasets.clip_lists import write_clip_list
from lipsdk_export.datasets.corpus import Source, prepare
from lipsdk_export.datasets.splits import TRAIN
from lipsdk_export.datasets.zenodo import GRID_RECORD, download_grid

_log = logging.getLogger(__name__)


@click.command()
@click.argument("dataset", type=click.Choice(CORPORA))
@click.argument("folder", type=options.PATH)
@click.option("--out", type=options.PATH, required=True, metavar="CLIPS.csv")
@click.option("--train-on-all", is_flag=True, help="leave out the paper's splits")
@click.option(
    "--fold", type=options.COUNT, default=1, metavar="N", help="which speakers are held out"
)
@click.option("--splits", type=options.PATH, metavar="FOLDER", help="LRW-ID's split files")
@click.option("--download", is_flag=True, help="first fetch GRID from Zenodo into FOLDER")
@click.option("--record", default=GRID_RECORD, metavar="URL", help="a mirror of Zenodo's record")
def command(
    dataset: str,
    folder: Path,
    out: Path,
    train_on_all: bool,
    fold: int,
    splits: Path | None,
    download: bool,
    record: str,
) -> None:
    """Turn a corpus, in FOLDER as its owners publish it, into a clip list."""
    if download:
        if dataset != "grid":
            raise click.UsageError("only grid can be downloaded; ask the corpus's owners for it")
        download_grid(folder, record)
    corpus = CORPORA[dataset]
    converted = out.parent / f"{out.stem}-clips"
    clips = prepare(corpus, Source(folder, converted, splits, fold))
    if train_on_all:
        clips = [replace(clip, split=TRAIN) for clip in clips]
    write_clip_list(out, clips)
    sizes = Counter(clip.split or TRAIN for clip in clips)
    print(f"Saved {out}: {len(clips)} clips ({', '.join(f'{n} {s}' for s, n in sizes.items())})")
    if corpus.training_options and not train_on_all:
        _log.info("To follow its paper, train with: %s", corpus.training_options)
