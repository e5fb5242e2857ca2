"""The ways in which a recording of several utterances might be cut at its pauses."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from statistics import median

import cv2
import numpy as np

from lipsdk.endpointing.motion import LAG_S, movements
from lipsdk.endpointing.vad import RECORDING, STREAM, Span, has_speech, speech_span
from lipsdk.takes import MIN_TAKE_FRAMES, Take

# A longer pause than this always parts two utterances.
_MAX_PAUSE_S = 3.0
_ROUNDING_S = 0.01
# Movement this much briefer than the usual may be a lick of the lips.
_SLIGHT_SHARE = 0.4
# Speech puts at most a third of its change into a moment as short as this.
_JUMP_S = 1 / 15
_JUMP_SHARE = 0.38
_THUMBNAIL_PX = 12, 11
# Of a piece's liveliest frames. The crop's own drift changes even a frozen picture a little.
_HELD_SHARE = 0.2


def segmentations(recording: Take) -> list[tuple[Take, ...]]:
    """Each distinct way, the plainest first. Ways that share a piece share its object.

    No one length of pause suits everybody: one person halts in mid-sentence for longer than
    another rests between phrases. So the caller chooses, by how alike the pieces are.
    """

    @cache
    def piece(span: Span) -> Take:
        return recording.between(*span.padded(RECORDING))

    bursts = [span for span in _bursts(recording) if not _is_jump(recording, span)]
    spoken = [span for span in bursts if has_speech(piece(span), STREAM)]
    ways = [
        _joined(spans, pause_s) for spans in (spoken, bursts) if spans for pause_s in _pauses(spans)
    ]
    ways += [_without_slight(way) for way in ways]
    return [tuple(map(piece, way)) for way in dict.fromkeys(ways)]


def without_held_frames(piece: Take) -> Take:
    """Cut off a still picture before or after the speech: it makes all takes look alike."""
    times_s = piece.times_s
    changes = np.abs(np.diff(piece.pixels.astype(np.int16), axis=0)).mean((1, 2))
    held = np.flatnonzero(changes < _HELD_SHARE * np.percentile(changes, 90))
    # A file at twice its camera's rate holds every other frame, and is not frozen.
    held = held[np.isin(held - 1, held) | np.isin(held + 1, held)]
    before = held[times_s[held] < times_s[0] + RECORDING.lead_s + 2 * LAG_S]
    after = held[times_s[held + 1] > times_s[-1] - RECORDING.trail_s - 2 * LAG_S]
    first, last = before.max(initial=-1) + 1, after.min(initial=len(changes))
    if last - first < MIN_TAKE_FRAMES:
        return piece
    return piece.between(float(times_s[first]), float(times_s[last]))


def _bursts(recording: Take) -> Iterator[Span]:
    times_s, levels = recording.times_s, np.fromiter(movements(recording), np.float64)
    clear = np.flatnonzero(levels >= STREAM.clear_movement)
    before_pauses = np.flatnonzero(np.diff(times_s[clear]) > STREAM.pause_s)
    cuts = (clear[before_pauses] + clear[before_pauses + 1] + 1) // 2
    for first, stop in pairwise([0, *cuts, len(times_s)]):
        if span := speech_span(times_s[first:stop], levels[first:stop], STREAM):
            yield span


def _is_jump(recording: Take, span: Span) -> bool:
    """Whether the movement is a cut, as where a recording was paused or clips were joined."""
    first, last = np.searchsorted(recording.times_s, span)
    thumbnails = [
        cv2.resize(pixels.astype(np.float32), _THUMBNAIL_PX, interpolation=cv2.INTER_AREA)
        for pixels in recording.pixels[max(first - 1, 0) : last + 1]
    ]
    steps = np.diff(np.array(thumbnails), axis=0).std((1, 2))
    frames = max(round(_JUMP_S * len(recording.times_s) / recording.duration_s), 1)
    return bool(np.convolve([*steps, 0], np.ones(frames)).max() > _JUMP_SHARE * steps.sum())


def _pauses(spans: Sequence[Span]) -> list[float]:
    """Each limit on a pause within an utterance that gives another cut, shortest first."""
    gaps_s = (round(b.start_s - a.end_s + _ROUNDING_S, 2) for a, b in pairwise(spans))
    longer = {gap_s for gap_s in gaps_s if RECORDING.pause_s < gap_s <= _MAX_PAUSE_S}
    return [RECORDING.pause_s, *sorted(longer)]


def _joined(spans: Sequence[Span], pause_s: float) -> tuple[Span, ...]:
    joined = [spans[0]]
    for span in spans[1:]:
        if span.start_s - joined[-1].end_s > pause_s:
            joined.append(span)
        else:
            joined[-1] = Span(joined[-1].start_s, span.end_s)
    return tuple(joined)


def _without_slight(spans: Sequence[Span]) -> tuple[Span, ...]:
    lengths_s = [span.end_s - span.start_s for span in spans]
    least_s = _SLIGHT_SHARE * median(sorted(lengths_s)[len(spans) // 2 :])
    return tuple(
        span for span, length_s in zip(spans, lengths_s, strict=True) if length_s >= least_s
    )
