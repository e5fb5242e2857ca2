"""Reading and enrollment with the full-size auto_avsr network, beside PyTorch.

The weights and frames are random, which changes no timing. Each stage has a process of its own, so
that its peak memory is its own. Run it on an idle Linux machine:

    python -m benchmarks.speed.large_model [--float32] [--threads 2]
"""

import argparse
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.speed.timing import medians_s
from lipsdk.engines import open_engine
from lipsdk.engines.network import Network
from lipsdk.manifest import Manifest, Vocabulary
from lipsdk.model_file import Model

TOKENS = 5049
CLIP_S = 3
CLIP_FRAMES = 25 * CLIP_S
CLIP_TOKENS = 10
CLIPS_A_MINUTE = 60 // CLIP_S
CLIPS_A_STEP = 4
PASSES = 5
READINGS = 7


def export_and_read(path: Path, options: argparse.Namespace) -> None:
    import torch

    from lipsdk_export.exporter import export_model
    from lipsdk_export.exporter.checks import random_paddings
    from lipsdk_export.presets.auto_avsr import CROP, PUBLISHED_SIZES, AutoAvsr, Sizes

    torch.set_num_threads(options.threads)
    torch.manual_seed(0)
    vocabulary = Vocabulary("sentences", tuple(map(str, range(TOKENS))))
    sizes = Sizes((8, 16), width=32, heads=2, blocks=1) if options.shrunken else PUBLISHED_SIZES
    module = AutoAvsr(vocabulary, sizes).eval()
    report = export_model(
        module, Manifest("large", CROP, vocabulary), path, int8=not options.float32
    )
    weights = sum(values.numel() for values in module.parameters())
    print(f"{weights / 1e6:.0f} M weights in {path.stat().st_size / 1e6:.0f} MB; {report}")

    model = Model.load(path)
    network = Network(model, options.threads)
    frames = random_clips(model, 1)
    paddings = random_paddings(model, np.random.default_rng(0))
    (ours_s,) = medians_s(lambda: network.run(frames, paddings), rounds=READINGS)
    print(f"Reading {CLIP_S} s, lipsdk: {ours_s:.3f} s, {CLIP_S / ours_s:.1f}x real time")
    clips = torch.from_numpy(frames)[:, None]
    for layout in (torch.contiguous_format, torch.channels_last):
        module.stages.to(memory_format=layout)
        with torch.inference_mode():
            (theirs_s,) = medians_s(lambda: module(clips)[0].log_softmax(2), rounds=READINGS)
        print(f"Reading {CLIP_S} s, {layout}: {theirs_s:.3f} s, {theirs_s / ours_s:.2f}x lipsdk's")


def enroll(path: Path, options: argparse.Namespace) -> None:
    """From opening the file, with the reading graph loaded too, as it is in a real enrollment."""
    started_s = time.perf_counter()
    model = Model.load(path)
    network = Network(model, options.threads)
    engine = open_engine(model, "transcripts", threads=options.threads)
    batch = {
        "frames": random_clips(model, CLIPS_A_STEP),
        "targets": np.random.default_rng(0).integers(1, TOKENS, (CLIPS_A_STEP, CLIP_TOKENS)),
        "target_lengths": np.full(CLIPS_A_STEP, CLIP_TOKENS),
    }
    losses = [engine.step(batch, 0.01) for _ in range(PASSES * CLIPS_A_MINUTE // CLIPS_A_STEP)]
    network.run(batch["frames"][:1], engine.paddings())
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(
        f"{PASSES} passes over a minute: {time.perf_counter() - started_s:.0f} s, {peak_gb:.2f} GB,"
        f" loss {losses[0]:.1f} to {losses[-1]:.1f}"
    )


def random_clips(model: Model, clips: int) -> np.ndarray:
    crop = model.manifest.crop
    shape = (clips, CLIP_FRAMES, crop.height_px, crop.width_px)
    return np.random.default_rng(0).random(shape, np.float32)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--float32", action="store_true", help="keep the weights as they are")
    parser.add_argument("--shrunken", action="store_true", help="a tiny network, to try the script")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for stage in (export_and_read, enroll):
            with ProcessPoolExecutor(1) as process:
                process.submit(stage, Path(folder, "large.lipmodel"), options).result()


if __name__ == "__main__":
    main()
