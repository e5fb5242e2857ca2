"""The one loop that moves weights, on Accelerate: for a CPU, a GPU, or many under `torchrun`."""

import os
from collections.abc import Callable, Iterator
from datetime import timedelta

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs, InitProcessGroupKwargs
from torch import Tensor, nn
from torch.utils.data import DataLoader

from lipsdk_export.training.dataset import Batches
from lipsdk_export.training.hardware import loader_workers, mixed_precision, native_precision
from lipsdk_export.training.optimiser import Optimiser

_MAX_GRADIENT_NORM = 5.0
# The other processes wait while one of them crops a whole corpus.
_LONGEST_WAIT = timedelta(days=2)


def open_accelerator(precision: str, *, unused_weights: bool = False) -> Accelerator:
    """`unused_weights` allows for weights that a step leaves without a gradient."""
    on_cpu = not torch.cuda.is_available()
    among_processes = [
        InitProcessGroupKwargs("gloo" if on_cpu else "nccl", timeout=_LONGEST_WAIT),
        DistributedDataParallelKwargs(find_unused_parameters=unused_weights),
    ]
    is_alone = os.environ.get("WORLD_SIZE", "1") == "1"
    return Accelerator(
        mixed_precision=native_precision(precision),
        cpu=on_cpu,
        kwargs_handlers=[] if is_alone else among_processes,
    )


def train_steps(
    accelerator: Accelerator,
    objective: nn.Module,
    optimiser: Optimiser,
    batches: Batches,
    steps: range,
    rate_at: Callable[[int], float],
) -> Iterator[tuple[int, Tensor]]:
    """Take `steps`. After each, yield how many of the run's are done, and this process's loss."""
    loader = DataLoader(
        batches, None, sampler=steps, num_workers=loader_workers(accelerator.device)
    )
    prepared = accelerator.prepare(objective) if accelerator.num_processes > 1 else objective
    try:
        for done, batch in enumerate(loader, steps.start + 1):
            # Seeding dropout by the step makes a resumed run equal an unbroken one.
            torch.manual_seed(hash((batches.seed, done, 0)))
            with mixed_precision(accelerator):
                loss = prepared.train()({k: v.to(accelerator.device) for k, v in batch.items()})
            objective.zero_grad()
            accelerator.backward(loss)
            nn.utils.clip_grad_norm_(optimiser.weights, _MAX_GRADIENT_NORM)
            optimiser.step(rate_at(done))
            yield done, loss.detach()
    finally:
        if prepared is not objective:
            # A wrapper that lived on would go on averaging these weights' gradients.
            del prepared
            accelerator.free_memory()
