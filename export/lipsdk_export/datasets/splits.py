"""Which clips to learn from and which to validate on. An `adapt` or `test` row is never either."""

import hashlib
import random
from collections import Counter
from collections.abc import Collection, Sequence

from lipsdk.endpointing.clips import in_rounds
from lipsdk.errors import ListError
from lipsdk.lists import Clip

TRAIN, VALIDATION, ADAPT, TEST = "train", "val", "adapt", "test"

_LEARNING_SPLITS = ("", TRAIN, "training")
_VALIDATION_SPLITS = (VALIDATION, "valid", "validation", "dev")
_VALIDATION_SHARE = 0.1


def split(
    clips: Sequence[Clip], held_out: Collection[str] | None, seed: int
) -> tuple[list[Clip], list[Clip]]:
    """Hold out the named speakers; by default the `val` rows, or else a tenth of the speakers."""
    learning = [clip for clip in clips if clip.split in _LEARNING_SPLITS]
    validation = [clip for clip in clips if clip.split in _VALIDATION_SPLITS]
    speakers = Counter(clip.speaker for clip in learning)
    if held_out is None:
        held_out = () if validation else _validation_speakers(speakers, seed)
    if absent := [name for name in held_out if name not in speakers]:
        raise ListError(f"no training clip has the speaker {absent[0]!r}")
    validation += [clip for clip in learning if clip.speaker in held_out]
    learning = [clip for clip in learning if clip.speaker not in held_out]
    if not learning:
        raise ListError("no clips are left to train on: their split must be 'train' or empty")
    return learning, validation


def halves(clips: Sequence[Clip]) -> tuple[list[Clip], list[Clip]]:
    """One speaker's clips to adapt on, and to test on: each text's earlier takes, and its later."""
    # Lists are often sorted by text, which would leave some words to one half alone.
    scattered = sorted(clips, key=lambda clip: hashlib.sha256(clip.text.encode()).digest())
    ordered = [clip for clip in in_rounds(scattered) if isinstance(clip, Clip)]
    return ordered[: len(ordered) // 2], ordered[len(ordered) // 2 :]


def _validation_speakers(speakers: Counter[str], seed: int) -> list[str]:
    """Chosen among the speakers who have at most a third of the clips."""
    minor = sorted(name for name, clips in speakers.items() if 3 * clips <= speakers.total())
    count = min(max(round(_VALIDATION_SHARE * len(speakers)), 1), len(minor))
    return random.Random(seed).sample(minor, count)
