"""Filling in a clip list's speakers, and joining those whom a person finds to be the same."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from lipsdk.arrays import Floats
from lipsdk.errors import LimitError, ListError, NoFaceError, VideoError
from lipsdk.lists import Clip, read_table
from lipsdk_export.datasets.clip_lists import relative_path, write_table
from lipsdk_export.speakers.clustering import Thresholds, borderline_pairs, find_speakers
from lipsdk_export.speakers.faces import FaceEmbedder
from lipsdk_export.training.hardware import usable_cores

_PAIR_COLUMNS = ("speaker", "other", "similarity", "clip", "other_clip", "same")
_YES = ("y", "yes", "true", "1", "x")

_log = logging.getLogger(__name__)


def label_speakers(
    clips: Sequence[Clip], embedder: FaceEmbedder, thresholds: Thresholds, pairs_path: Path
) -> list[Clip]:
    """A clip that shows no face is named, and keeps an empty speaker."""
    found = _embeddings(clips, embedder)
    embeddings = np.stack(list(found.values()))
    labels = find_speakers(embeddings, thresholds)
    examples = dict(zip(labels.tolist(), (clips[row].path for row in found), strict=True))
    pairs = sorted(
        borderline_pairs(embeddings, labels, thresholds.review), key=lambda pair: -pair.similarity
    )
    rows = [
        (
            _name(a),
            _name(b),
            f"{alike:.3f}",
            *(relative_path(examples[n], pairs_path) for n in (a, b)),
            "",
        )
        for a, b, alike in pairs
    ]
    write_table(pairs_path, _PAIR_COLUMNS, [dict(zip(_PAIR_COLUMNS, r, strict=True)) for r in rows])
    _log.info("%s lists %d borderline pairs to check.", pairs_path, len(pairs))
    names = dict(zip(found, map(_name, labels.tolist()), strict=True))
    return [replace(clip, speaker=names.get(row, "")) for row, clip in enumerate(clips)]


def merge_checked(clips: Sequence[Clip], pairs_path: Path) -> list[Clip]:
    """Join the pairs that say yes under `same`."""
    table = read_table(pairs_path, ("speaker", "other", "same"))
    joined = {clip.speaker: clip.speaker for clip in clips}

    def final(name: str) -> str:
        if name not in joined:
            raise ListError(f"{pairs_path}: the clip list has no speaker {name!r}")
        while joined[name] != name:
            name = joined[name]
        return name

    for _, row in table:
        if row.get("same", "").casefold() in _YES:
            joined[final(row.get("other", ""))] = final(row.get("speaker", ""))
    return [replace(clip, speaker=final(clip.speaker)) for clip in clips]


def _embeddings(clips: Sequence[Clip], embedder: FaceEmbedder) -> dict[int, Floats]:
    def embed(clip: Clip) -> Floats | None:
        try:
            return embedder.embed(Path(clip.path))
        except (VideoError, NoFaceError, LimitError) as error:
            _log.warning("Skipped %s", error)
            return None

    with ThreadPoolExecutor(usable_cores()) as pool:
        results = tqdm(pool.map(embed, clips), "Faces", len(clips), disable=None)
        found = {row: vector for row, vector in enumerate(results) if vector is not None}
    if not found:
        raise ListError("no clip shows a face; speakers cannot be told from mouth crops")
    if len(found) < len(clips):
        _log.warning("Skipped %d of %d clips.", len(clips) - len(found), len(clips))
    return found


def _name(label: int) -> str:
    return f"speaker{label + 1}"
