"""The network alone and one gradient step, beside PyTorch on the same batch."""

import subprocess
from pathlib import Path

import numpy as np
import torch

from benchmarks.speed.subjects import Subject
from benchmarks.speed.timing import duration, medians_s, print_ratio
from lipsdk.engines import open_engine
from lipsdk.engines.network import Network
from lipsdk.model_file import Model
from lipsdk_export.exporter import PaddedModule
from lipsdk_export.exporter.checks import random_batch, random_paddings, torch_gradients

CLIPS_A_STEP = 2


def run(subject: Subject, ort_training: Path | None, *, compiled: bool) -> None:
    module, rng = subject.module, np.random.default_rng(0)
    model, padded = Model.load(subject.export()), PaddedModule(module, subject.manifest.crop)
    batch = random_batch(model, padded, "transcripts", (CLIPS_A_STEP, subject.clip_frames), rng)
    paddings, engine = random_paddings(model, rng), open_engine(model, "transcripts")
    pace = {"rounds": 25, "repeats": 9} if compiled else {"rounds": 5, "repeats": 2}
    theirs_s, ours_s = medians_s(
        lambda: torch_gradients(padded, batch, paddings), lambda: engine.step(batch, 0.01), **pace
    )
    print_ratio(f"Gradient step, `{engine.name}`", theirs_s, ours_s)
    if ort_training:
        np.savez(saved := subject.folder / "batch.npz", **batch)
        command = [ort_training, "-m", "benchmarks.speed.time_a_step", model.path, saved]
        ours_s = float(subprocess.check_output(command))
        print_ratio("Gradient step, `ort-training`", theirs_s, ours_s)

    frames = batch["frames"][:1]
    clip = torch.from_numpy(frames)[:, None]
    integers, floats, bare = (
        Network(Model.load(subject.export(**form)))
        for form in ({}, {"int8": False}, {"padded": False})
    )
    baselines = [module, torch.compile(module)] if compiled else [module]
    with torch.inference_mode():
        integers_s, floats_s, bare_s, eager_s, *compiled_s = medians_s(
            lambda: integers.run(frames, paddings),
            lambda: floats.run(frames, paddings),
            lambda: bare.run(frames, {}),
            *(lambda baseline=baseline: baseline(clip) for baseline in baselines),
            **pace,
        )
    notes = (f"`torch.compile` {duration(seconds)}" for seconds in compiled_s)
    print_ratio("Network alone, int8", eager_s, integers_s, *notes)
    print_ratio("Network alone, float32", eager_s, floats_s)
    note = f"it adds {integers_s / bare_s - 1:.0%}"
    print_ratio("A profile, beside no padding inputs", bare_s, integers_s, note)

    alone, threads = Network(model, 1), torch.get_num_threads()
    torch.set_num_threads(1)
    with torch.inference_mode():
        times_s = medians_s(lambda: module(clip), lambda: alone.run(frames, paddings), **pace)
    torch.set_num_threads(threads)
    print_ratio("Network alone, int8, one thread each", *times_s)
