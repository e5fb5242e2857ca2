"""Each test speaker's clips: a pool to adapt on, the rest to test on, and draws from the pool."""

import logging
import random
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import Literal

from lipsdk.endpointing.clips import first_minutes, in_rounds
from lipsdk.errors import ListError
from lipsdk.lists import Clip
from lipsdk_export.datasets.splits import ADAPT, TEST, halves, split
from lipsdk_export.training.checkpoints import Run
from lipsdk_export.training.crop_cache import CropCache
from lipsdk_export.training.planning import clips_digest

type Unit = Literal["minutes", "percent", "takes"]

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Amount:
    """How much of a pool to adapt on. `takes` counts clips of each text."""

    size: float
    unit: Unit

    def __str__(self) -> str:
        takes = " take" if self.size == 1 else " takes"
        return f"{self.size:g}" + {"minutes": " min", "percent": "%", "takes": takes}[self.unit]


@dataclass(frozen=True)
class Speaker:
    name: str
    pool: list[Clip]
    tested: list[Clip]

    def draw(self, amount: Amount, seed: Sequence[int], cache: CropCache) -> list[Clip]:
        """A random part of the pool. For one seed, a smaller amount is part of a larger one."""
        clips = random.Random(repr((self.name, *seed))).sample(self.pool, len(self.pool))
        if amount.unit == "percent":
            return clips[: max(round(amount.size / 100 * len(clips)), 1)]
        if amount.unit == "minutes":
            takes = first_minutes(map(cache.take, clips), amount.size)
            durations_s = [take.duration_s for take in takes]
            chosen = clips[: len(durations_s)]
            is_short = len(chosen) == len(clips) and sum(durations_s) < 60 * amount.size
        else:
            wanted = round(amount.size) * len({clip.text for clip in clips})
            chosen = [clip for clip in in_rounds(clips)[:wanted] if isinstance(clip, Clip)]
            is_short = len(chosen) < wanted
        if is_short:
            raise ListError(f"{self.name} has less than {amount} to adapt on; ask for less")
        return chosen


def unseen_speakers(
    clips: Sequence[Clip], names: Collection[str] | None, cache: CropCache
) -> list[Speaker]:
    """The named speakers, or those with `adapt` rows. One without such rows is cut in half."""
    by_speaker = defaultdict(list)
    for clip in clips:
        by_speaker[clip.speaker].append(clip)
    names = names or dict.fromkeys(clip.speaker for clip in clips if clip.split == ADAPT)
    if not names:
        raise ListError(f"no row has the split {ADAPT!r}; name the test speakers with --speakers")
    speakers = []
    for name in names:
        own = cache.fill(by_speaker[name])
        pool, tested = ([clip for clip in own if clip.split == s] for s in (ADAPT, TEST))
        if not pool:
            pool, tested = halves(own)
        if not pool or not tested:
            raise ListError(f"the speaker {name!r} needs clips to adapt on and clips to test on")
        speakers.append(Speaker(name, pool, tested))
    return speakers


def refuse_seen_speakers(run: Run, clips: Sequence[Clip], tested: Sequence[Speaker]) -> None:
    seen = _speakers_by_digest(run, clips) if run.speakers is None else run.speakers
    if seen is None:
        _log.warning("The checkpoint does not name its speakers; it must not have seen these.")
    elif names := [speaker.name for speaker in tested if speaker.name in seen]:
        raise ListError(
            f"the checkpoint was trained on {', '.join(names)}, so their scores would mislead;"
            f" train with --hold-out {','.join(names)}"
        )


def _speakers_by_digest(run: Run, clips: Sequence[Clip]) -> set[str] | None:
    """The speakers of a run that does not name them, if it learned from this list's usual rows."""
    for held_out, mouth_crops in product((None, ()), (False, True)):
        with suppress(ListError):
            learning, _ = split(clips, held_out, run.seed)
            if clips_digest(learning, mouth_crops) == run.clips_digest:
                return {clip.speaker for clip in learning}
    return None
