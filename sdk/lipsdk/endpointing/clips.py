"""Labelled clips in, labelled takes out, cropped side by side."""

import os
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from lipsdk.arrays import StrPath
from lipsdk.endpointing.recordings import Video, crop_recording, one_utterance, whole_take
from lipsdk.endpointing.source_files import SourceFile
from lipsdk.endpointing.spans import crop_spans
from lipsdk.errors import LipsdkError
from lipsdk.limits import MAX_SESSION_S
from lipsdk.lists import Clip
from lipsdk.takes import Take
from lipsdk.video.files import pictures

type Labelled = Clip | Take
type OnFault = Callable[[LipsdkError], None]

_MAX_THREADS = 4


def take_from(
    video: Video, fps: float | None = None, *, text: str = "", mouth_crops: bool = False
) -> Take:
    """Crop one utterance from a file, or from RGB frames at `fps`."""
    take = whole_take(video, fps, mouth_crops=mouth_crops).saying(text)
    return SourceFile.of(video).marked(take) if isinstance(video, str | os.PathLike) else take


def session_of(video: StrPath, *, mouth_crops: bool) -> Take:
    """Crop the whole of a long video."""
    frames, name = pictures(Path(video)), os.fspath(video)
    take = crop_recording(frames, name, mouth_crops=mouth_crops, sparse=True, max_s=MAX_SESSION_S)
    return SourceFile.of(video).marked(take)


def takes_of(
    clips: Iterable[Labelled], threads: int | None, mouth_crops: bool, on_fault: OnFault | None
) -> Iterator[Take]:
    """Each clip as one utterance. A bad clip goes to `on_fault`, or else is raised."""
    clips = list(clips)
    for clip, cropped in zip(clips, _cropped(clips, threads, mouth_crops), strict=True):
        try:
            yield as_given(clip) if isinstance(clip, Take) else one_utterance(_checked(cropped))
        except LipsdkError as fault:
            if on_fault is None:
                raise
            on_fault(fault)


def recordings_of(
    clips: Sequence[Labelled], threads: int | None, mouth_crops: bool
) -> Iterator[Take]:
    """Each clip whole, however many utterances it holds. A `Take` is passed on as it is."""
    return (_checked(cropped) for cropped in _cropped(clips, threads, mouth_crops))


def _cropped(
    clips: Sequence[Labelled], threads: int | None, mouth_crops: bool
) -> Iterator[Take | LipsdkError]:
    """Crop in order and only a little ahead, a video's clips together."""
    by_video: defaultdict[Path, list[Clip]] = defaultdict(list)
    for clip in clips:
        if isinstance(clip, Clip):
            by_video[Path(clip.path)].append(clip)
    waiting, unread = deque(by_video), Counter({v: len(own) for v, own in by_video.items()})
    jobs: dict[Path, Future[dict[Clip, Take | LipsdkError]]] = {}
    workers = min(threads or os.cpu_count() or 1, _MAX_THREADS)
    with ThreadPoolExecutor(workers) as pool:
        for clip in clips:
            if isinstance(clip, Take):
                yield clip
                continue
            video = Path(clip.path)
            while waiting and (len(jobs) <= workers or video not in jobs):
                upcoming = waiting.popleft()
                jobs[upcoming] = pool.submit(crop_spans, by_video[upcoming], mouth_crops)
            yield jobs[video].result()[clip]
            unread[video] -= 1
            if not unread[video]:
                del jobs[video]


def as_given(take: Take) -> Take:
    """A caller's take, checked and with its text tidied."""
    take.check()
    return take.saying(take.text, guessed=take.guessed)


def _checked(cropped: Take | LipsdkError) -> Take:
    if isinstance(cropped, LipsdkError):
        raise cropped
    return cropped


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


def first_minutes(
    takes: Iterable[Take], minutes: float, needed: Collection[str] = ()
) -> Iterator[Take]:
    """Stop at that much video, but not before a take of each text that is `needed`."""
    left_s, missing = 60 * minutes, set(needed)
    for take in takes:
        if left_s > 0 or take.text in missing:
            yield take
            left_s -= take.duration_s
            missing.discard(take.text)
        if left_s <= 0 and not missing:
            return
