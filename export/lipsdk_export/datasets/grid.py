"""GRID: 34 talkers who each say 1,000 six-word sentences."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from lipsdk.lists import Clip
from lipsdk.text import words_of
from lipsdk_export.datasets.corpus import Corpus, Entry, Source
from lipsdk_export.datasets.splits import ADAPT, TEST, TRAIN, halves

_TEST_TALKERS = ("s1", "s2", "s20", "s22")
_TICKS_PER_S = 25_000
_SILENCES = ("sil", "sp")
_SENTENCE_CODE = "([blps][bgrw][abiw][a-z][1-9z][anps])"
# A file's name spells its sentence, a character for each word.
_WORDS: tuple[Mapping[str, str], ...] = (
    {"b": "bin", "l": "lay", "p": "place", "s": "set"},
    {"b": "blue", "g": "green", "r": "red", "w": "white"},
    {"a": "at", "b": "by", "i": "in", "w": "with"},
    {},
    {"z": "zero"},
    {"a": "again", "n": "now", "p": "please", "s": "soon"},
)


def _read(source: Source) -> Iterator[Entry]:
    videos: dict[str, dict[str, Path]] = defaultdict(dict)
    for path, match in source.find(rf"(s\d+)/(?:video/)?(?:mpg_6000/)?{_SENTENCE_CODE}\.mpg"):
        videos[match[1].lower()][match[2].lower()] = path
    alignments = _alignments(source, videos)
    for talker, paths in videos.items():
        aligned = alignments.get(talker, {})
        source.faults += [f"{aligned[code]}: has no video" for code in aligned if code not in paths]
        clips = [_clip(path, code, talker, aligned.get(code)) for code, path in paths.items()]
        if talker in _TEST_TALKERS:
            pool = set(halves(clips)[0])
            clips = [replace(clip, split=ADAPT if clip in pool else TEST) for clip in clips]
        yield from map(Entry, clips)


def _alignments(
    source: Source, videos: Mapping[str, Mapping[str, Path]]
) -> dict[str, dict[str, Path]]:
    """Each talker's alignments. A folder is matched by its sentences first and its name second."""
    folders: dict[Path, dict[str, Path]] = defaultdict(dict)
    for path, match in source.find(rf"{_SENTENCE_CODE}\.align"):
        folders[path.parent][match[1].lower()] = path
    matched = {}
    for talker, codes in videos.items():
        shared = Counter({folder: len(codes.keys() & found) for folder, found in folders.items()})
        # Two talkers share a few sentences by chance, but never most of them.
        fitting = [folder for folder, count in shared.most_common() if 2 * count > len(codes)]
        fitting += [folder for folder in folders if shared[folder] == len(folders[folder])]
        if fitting:
            named = [folder for folder in fitting if talker in folder.parts[-2:]]
            matched[talker] = folders[(named or fitting)[0]]
    return matched


def _clip(path: Path, code: str, talker: str, alignment: Path | None) -> Clip:
    words = words_of(" ".join(slot.get(c, c) for slot, c in zip(_WORDS, code, strict=True)))
    times = _word_times(alignment, words) if alignment else ""
    return Clip(path, " ".join(words), talker, TRAIN, {"word_times_s": times})


def _word_times(alignment: Path, words: Sequence[str]) -> str:
    """Empty for a damaged alignment: the clip is still good without one."""
    try:
        rows = [line.split() for line in alignment.read_text().splitlines() if line.strip()]
        spoken = [
            (int(start), int(end), word) for start, end, word in rows if word not in _SILENCES
        ]
    except (OSError, ValueError):
        return ""
    if [word for *_, word in spoken] != words:
        return ""
    return " ".join(f"{a / _TICKS_PER_S:.2f}-{b / _TICKS_PER_S:.2f}" for a, b, _ in spoken)


GRID = Corpus(
    _read,
    "s1/bbaf2n.mpg and alignments/s1/bbaf2n.align (--download fetches them)",
    "--arch sentence-gru --hold-out none",
)
