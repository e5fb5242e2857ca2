"""Enrollment beside the padding paper's recipe in PyTorch."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from statistics import fmean

import msgspec
import numpy as np
import torch

from benchmarks.corpora import by_speaker, clips_of, cropped
from benchmarks.speed.subjects import Subject
from benchmarks.speed.timing import once_s, print_ratio
from lipsdk import Evaluation, LearningStep, Take
from lipsdk.arrays import Paddings
from lipsdk.crops.rendering import frame_count, render
from lipsdk.decoding.grammar import Grammar
from lipsdk_export.exporter import PaddedModule
from lipsdk_export.exporter.checks import torch_loss

PATH = "Learning, for each minute of video"
FOLDS = 3
SEEDS = 3
PAPER_STEPS = 200
SHIFT_PX = 2
SAMPLED_STEPS = 8
SAMPLED_CLIPS = 4


def run(subject: Subject) -> None:
    """Both ways in full, on an unseen talker's folds. lipsdk's random batches get several seeds."""
    reader, takes = subject.reader, list(cropped(by_speaker(clips_of("grid"))["s2"]).values())
    times_s, readings, video_s = np.zeros(2), ([], []), 0.0
    for fold in range(FOLDS):
        tested = takes[fold::FOLDS]
        learned = [take for take in takes if take not in tested]
        profiles = [reader.enroll(learned, seed=seed) for seed in range(SEEDS)]
        started_s = time.perf_counter()
        papers = replace(profiles[0], paddings=papers_recipe(subject, learned, PAPER_STEPS))
        times_s += time.perf_counter() - started_s, fmean(p.report.learn_s for p in profiles)
        video_s += papers.report.video_s
        for scored, some in zip(readings, ([papers], profiles), strict=True):
            views = map(reader.with_profile, some)
            scored += [(take.text, view.read_take(take)) for view in views for take in tested]
    theirs, ours = (Evaluation.of(scored).wer for scored in readings)
    note = f"WER {theirs:.1%} and {ours:.1%} on {len(takes)} clips"
    print_ratio(PATH, *times_s * 60 / video_s, note)


def run_scaled(subject: Subject) -> None:
    """A few steps of each, scaled: the paper's recipe would take up to an hour."""
    clips = clips_of("miracl-faces")[::2] if subject.reads_words else clips_of("grid")[:20]
    takes = list(cropped(clips).values())
    sample = takes[:: len(takes) // SAMPLED_CLIPS][:SAMPLED_CLIPS]
    video_s, sample_s = (sum(take.duration_s for take in some) for some in (takes, sample))
    paper_s = once_s(partial(papers_recipe, subject, sample, SAMPLED_STEPS))
    steps: list[tuple[float, int]] = []

    def note_step(step: LearningStep) -> None:
        steps.append((time.perf_counter(), step.steps))
        if len(steps) > SAMPLED_STEPS:
            raise InterruptedError

    with suppress(InterruptedError):
        subject.reader.enroll(takes, progress=note_step)
    (first_s, planned), (last_s, _) = steps[0], steps[-1]
    theirs_s, ours_s = paper_s * PAPER_STEPS / sample_s, (last_s - first_s) * planned / video_s
    print_ratio(PATH, *np.multiply([theirs_s, ours_s], 60 / SAMPLED_STEPS), "scaled")


def papers_recipe(subject: Subject, takes: Sequence[Take], steps: int) -> Paddings:
    crop, grammar = subject.manifest.crop, Grammar(subject.manifest.vocabulary)
    padded = PaddedModule(subject.module, crop)
    length = frame_count(fmean(take.duration_s for take in takes), crop)
    crops = [render(take, msgspec.structs.replace(crop, frames=length)) for take in takes]
    frames = torch.tensor(np.stack(crops))[:, None]
    targets = grammar.targets([grammar.encode(take.text, take.source) for take in takes])
    optimiser = torch.optim.AdamW(padded.paddings.values(), 0.01, weight_decay=1e-5)
    rng = np.random.default_rng(0)
    for _ in range(steps):
        shifted = frames.roll(rng.integers(-SHIFT_PX, SHIFT_PX + 1, 2).tolist(), (3, 4))
        optimiser.zero_grad()
        torch_loss(padded(shifted.flip(4) if rng.random() < 0.5 else shifted), targets).backward()
        optimiser.step()
    return {name: values.detach().numpy() for name, values in padded.paddings.items()}
