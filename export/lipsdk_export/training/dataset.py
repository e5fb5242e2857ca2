"""Training batches. Each is a function of the seed and its step, so a run resumes exactly."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch.utils.data import Dataset

from lipsdk.adaptation.bucketing import BucketSampler
from lipsdk.arrays import Doubles, Floats
from lipsdk.crops.augmentation import paced, vary_at
from lipsdk.crops.rendering import crop_grid, cut, even_times, frame_count, resample
from lipsdk.decoding.grammar import Grammar
from lipsdk.errors import ListError
from lipsdk.lists import Clip
from lipsdk.manifest import Manifest
from lipsdk.takes import Take
from lipsdk.text import words_of
from lipsdk_export.training.crop_cache import CropCache
from lipsdk_export.training.speaker_augmentation import as_another_speaker

type Batch = dict[str, torch.Tensor]

# A speaker's share of the batches grows more slowly than their number of clips.
_SPEAKER_SHARE_POWER = 0.65
_OTHER_SPEAKER_SHARE = 0.7
_OWN_FACE_VARIATION = 0.5
_LOG_STRETCH = -0.15, 0.4
_WORD_SLACK_S = 0.08
_MIN_SPAN_S = 0.4
_MAX_SILENCE_S = 0.6
# Few distinct lengths let the convolution libraries reuse their plans.
FRAME_MULTIPLE = 4


@dataclass(frozen=True)
class _Example:
    clip: Clip
    text: str
    start_s: float
    end_s: float
    word_times_s: Doubles | None = None
    """The start and end of each word of `text`, where the list gives them."""


class Batches(Dataset[Batch]):
    """One process's part of each step's batch."""

    def __init__(
        self,
        clips: Sequence[Clip],
        cache: CropCache,
        manifest: Manifest,
        *,
        size: int,
        seed: int,
        variation: float = 1.0,
        part: slice = slice(None),
    ) -> None:
        self._cache, self._crop, self._grammar = cache, manifest.crop, Grammar(manifest.vocabulary)
        self._size, self.seed, self._variation, self._part = size, seed, variation, part
        rng = np.random.default_rng(seed)
        can_split = manifest.vocabulary.task == "sentences"
        self._examples = [e for clip in clips for e in _examples(clip, cache, can_split, rng)]
        by_speaker = defaultdict(list)
        for clip in clips:
            by_speaker[clip.speaker].append(clip)
        self._by_speaker = list(by_speaker.values())
        self._speaker_numbers = {name: number for number, name in enumerate(by_speaker)}
        self.speaker_count = len(by_speaker)
        durations_s = [example.end_s - example.start_s for example in self._examples]
        self._lengths = BucketSampler(durations_s, self._crop, _weights(self._examples, clips))

    def __getitem__(self, step: int) -> Batch:
        rng = np.random.default_rng([self.seed, step])
        indices, duration_s = self._lengths.draw(self._size, rng)
        frames = self._frame_count(duration_s, rng)
        rows = []
        for index, own_rng in list(zip(indices, rng.spawn(self._size), strict=True))[self._part]:
            example = self._examples[index]
            rows.append((example, *self._render(self._take(example), frames, own_rng)))
        return self._collate(rows)

    def _frame_count(self, duration_s: float, rng: Generator) -> int:
        stretch = np.exp(self._variation * rng.uniform(*_LOG_STRETCH))
        frames = frame_count(duration_s * stretch, self._crop)
        return frames + (-frames % FRAME_MULTIPLE if self._variation else 0)

    def _take(self, example: _Example) -> Take:
        return self._cache.take(example.clip).between(example.start_s, example.end_s)

    def _collate(
        self, rows: Sequence[tuple[_Example, Doubles, Floats]], **more: NDArray[Any]
    ) -> Batch:
        """Each row is an example, the times at which it is shown, and its crops."""
        transcripts = [self._grammar.encode(e.text, str(e.clip.path)) for e, _, _ in rows]
        arrays: dict[str, NDArray[Any]] = {
            "frames": np.stack([crops for _, _, crops in rows])[:, None],
            "allowed": np.stack([self._allowed_tokens(e, times_s) for e, times_s, _ in rows]),
            "speakers": np.array(
                [self._speaker_numbers[e.clip.speaker] for e, _, _ in rows], np.int64
            ),
            **self._grammar.targets(transcripts),
            **more,
        }
        return {name: torch.from_numpy(array) for name, array in arrays.items()}

    def _as_another_speaker(self, take: Take, rng: Generator) -> Take:
        others = self._by_speaker[rng.integers(len(self._by_speaker))]
        return as_another_speaker(take, self._cache.take(others[rng.integers(len(others))]), rng)

    def _render(self, take: Take, frames: int, rng: Generator) -> tuple[Doubles, Floats]:
        """The times at which the take is shown, and its crops."""
        if not self._variation:
            times_s, crops = even_times(take, frames), cut(take, self._crop, crop_grid(self._crop))
            return times_s, resample(crops, take.times_s, times_s)
        # Milder variation stands for the same person on another day, so it leaves the face alone.
        if self._variation > _OWN_FACE_VARIATION and rng.random() < _OTHER_SPEAKER_SHARE:
            take = self._as_another_speaker(take, rng)
        times_s = paced(take, frames, rng, self._variation)
        return times_s, vary_at(take, self._crop, times_s, rng, self._variation)

    def _allowed_tokens(self, example: _Example, times_s: Doubles) -> NDArray[np.bool_]:
        """`[frame, token]`. Left free, CTC learns to guess faint words at the clip's edge."""
        shape = len(times_s), len(self._grammar.vocabulary.tokens)
        allowed = np.full(shape, example.word_times_s is None)
        if example.word_times_s is not None:
            allowed[:, 0] = True
            for word, (start_s, end_s) in zip(
                words_of(example.text), example.word_times_s, strict=True
            ):
                near = (times_s > start_s - _WORD_SLACK_S) & (times_s < end_s + _WORD_SLACK_S)
                allowed[np.ix_(near, self._grammar.spellings[word])] = True
        return allowed


def _examples(clip: Clip, cache: CropCache, can_split: bool, rng: Generator) -> Iterator[_Example]:
    """The clip and, given word times, each run of its words, so that word order is no clue."""
    take = cache.take(clip)
    if not can_split or not clip.columns.get("word_times_s"):
        yield _Example(clip, clip.text, take.start_s, take.end_s)
        return
    words = words_of(clip.text)
    times_s = _word_times(clip, len(words))
    yield _Example(clip, clip.text, take.start_s, take.end_s, times_s)
    for first in range(len(words)):
        for last in range(first, len(words)):
            before_s, after_s = rng.uniform(0, _MAX_SILENCE_S, 2)
            start_s = max(times_s[first, 0] - before_s * (first == 0), take.start_s)
            end_s = min(times_s[last, 1] + after_s * (last == len(words) - 1), take.end_s)
            if end_s - start_s >= _MIN_SPAN_S:
                run = slice(first, last + 1)
                yield _Example(clip, " ".join(words[run]), start_s, end_s, times_s[run])


def _word_times(clip: Clip, words: int) -> Doubles:
    spans = [span.split("-") for span in clip.columns["word_times_s"].split()]
    try:
        return np.array(spans, np.float64).reshape(words, 2)
    except ValueError as error:
        raise ListError(f"{clip.path}: word_times_s needs one START-END for each word") from error


def _weights(examples: Sequence[_Example], clips: Sequence[Clip]) -> Doubles:
    """Even out speakers, and each speaker's words: a face must not predict what it says."""
    clip_counts = Counter(clip.speaker for clip in clips)
    word_counts = Counter((clip.speaker, word) for clip in clips for word in words_of(clip.text))
    weights = []
    totals: dict[str, float] = dict.fromkeys(clip_counts, 0.0)
    for example in examples:
        speaker = example.clip.speaker
        counts = [word_counts[speaker, word] for word in words_of(example.text)] or [1]
        weights.append(sum(1 / count for count in counts) / len(counts))
        totals[speaker] += weights[-1]
    shares = {
        name: count**_SPEAKER_SHARE_POWER / totals[name] for name, count in clip_counts.items()
    }
    return np.multiply(weights, [shares[example.clip.speaker] for example in examples])
