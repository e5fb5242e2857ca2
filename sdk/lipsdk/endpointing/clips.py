"""Labelled clips in, labelled takes out, cropped side by side."""

import logging
import os
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from lipsdk.endpointing.motion import is_still
from lipsdk.endpointing.recordings import Video, whole_take
from lipsdk.endpointing.source_files import SourceFile
from lipsdk.errors import EnrollmentError, LipsdkError
from lipsdk.lists import Clip
from lipsdk.takes import Take
from lipsdk.text import phrase_key, tidy

Labelled = Clip | Take
OnFault = Callable[[LipsdkError], None]

_MAX_THREADS = 4

_log = logging.getLogger(__name__)


def take_from(
    video: Video, fps: float | None = None, *, text: str = "", mouth_crops: bool = False
) -> Take:
    """Crop one utterance from a file, or from RGB frames at `fps`."""
    take = whole_take(video, fps, mouth_crops=mouth_crops).saying(text)
    return SourceFile.of(video).marked(take) if isinstance(video, str | os.PathLike) else take


def takes_of(
    clips: Iterable[Labelled], threads: int | None, mouth_crops: bool, on_fault: OnFault | None
) -> Iterator[Take]:
    """Crop in order and only a little ahead. A bad clip goes to `on_fault`, or else is raised."""

    def crop(clip: Labelled) -> Take:
        if isinstance(clip, Take):
            clip.check()
            return clip.saying(clip.text, guessed=clip.guessed)
        return take_from(clip.path, text=clip.text, mouth_crops=mouth_crops)

    workers = min(threads or os.cpu_count() or 1, _MAX_THREADS)
    waiting = deque(clips)
    running: deque[Future[Take]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        while waiting or running:
            while waiting and len(running) <= workers:
                running.append(pool.submit(crop, waiting.popleft()))
            try:
                yield running.popleft().result()
            except LipsdkError as fault:
                if on_fault is None:
                    raise
                on_fault(fault)


def spoken(takes: Iterable[Take]) -> Iterator[Take]:
    """Refuse a take with nothing to learn from: it would make stillness read as its text."""
    for take in takes:
        if take.lips is not None and is_still(take):
            raise EnrollmentError(
                f"{take.source}: the lips do not move; record {take.text!r} again"
            )
        yield take


def source_of(clip: Labelled) -> str:
    return clip.source if isinstance(clip, Take) else os.fspath(clip.path)


def in_rounds(clips: Sequence[Labelled]) -> list[Labelled]:
    """Every text's first clip, then every text's second, so that a cut-off is fair to all."""
    seen: Counter[str] = Counter()
    rounds = []
    for clip in clips:
        seen[clip.text] += 1
        rounds.append(seen[clip.text])
    return [clips[index] for index in sorted(range(len(clips)), key=rounds.__getitem__)]


def first_minutes(takes: Iterable[Take], minutes: float) -> Iterator[Take]:
    left_s = 60 * minutes
    for take in takes:
        yield take
        if (left_s := left_s - take.duration_s) <= 0:
            return


def one_spelling_each(texts: Iterable[str], known: Sequence[str]) -> dict[str, str]:
    """Map texts that differ only in case, punctuation or Unicode form to the first of them."""
    first = {phrase_key(phrase): phrase for phrase in known}
    spellings = {text: first.setdefault(phrase_key(text), tidy(text)) for text in texts}
    for text, spelling in spellings.items():
        if text != spelling:
            _log.warning("%r is the same phrase as %r; their takes are joined.", text, spelling)
    return spellings
