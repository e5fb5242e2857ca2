"""Comparing an exported model with torch, through the code that a device runs."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from lipsdk.arrays import Floats, Paddings
from lipsdk.crops.rendering import frame_count
from lipsdk.engines import GradientGraph
from lipsdk.engines.microbatches import Batch
from lipsdk.engines.network import Network, Outputs
from lipsdk.limits import MAX_UTTERANCE_S
from lipsdk.model_file import INFERENCE, Model, Objective
from lipsdk_export.exporter.errors import ExportError, failing_as
from lipsdk_export.exporter.padded_module import PaddedModule, split_outputs

OUTPUT_TOLERANCE = 1e-4
GRADIENT_TOLERANCE = 1e-3
NOISY_GRADIENT_TOLERANCE = 1e-2
INT8_TOLERANCE = 0.2
REPLACEMENT_TOLERANCE = 0.01
ROUNDING = 1e-6
# Clips and frames, both unlike those that the graph was traced and measured with.
SMALL_BATCH = (4, 10)
SHORT_CLIP_FRAMES = 7
USUAL_CLIP_S = 3.0
PADDING_SPREAD = 0.3
# Rounding can put a unit on the other side of a ReLU's kink. A wrong gradient fails every draw.
DRAWS = 4


class _Draw(NamedTuple):
    error: float
    allowed: float


def check_outputs(model: Model, padded: PaddedModule, *, exhaustive: bool) -> float:
    """The worst error of an output, as a share of the largest output where that is over 1.

    `exhaustive` is for a module that may branch on its input's length or values.
    """
    network = Network(model, torch.get_num_threads())
    random = np.random.default_rng(0)
    paddings = random_paddings(model, random)
    padded.set_paddings(paddings)

    def error(module: nn.Module, frames: Floats, paddings: Paddings, what: str) -> float:
        summary = f"the module cannot read {what}"
        with failing_as(summary, padded.frozen.get_submodule("module")):
            theirs = _torch_outputs(module, frames)
        pairs = _paired(network.run(frames, paddings), theirs)
        for ours, wanted in pairs:
            if ours.shape != wanted.shape:
                raise ExportError(
                    f"on {what}, the graph gives {[*ours.shape]} and torch {[*wanted.shape]}"
                )
        worst = float(np.max([_output_error(*pair) for pair in pairs]))
        return _within(worst, OUTPUT_TOLERANCE, f"on {what}, the outputs")

    batch = _random_frames(model, SMALL_BATCH, random)
    errors = [error(padded.frozen, batch, model.zero_paddings(), "frames with zero paddings")]
    for what, frames in _checked_clips(model, random, exhaustive):
        errors.append(error(padded, frames, paddings, what))
    return max(errors)


def _checked_clips(
    model: Model, random: np.random.Generator, exhaustive: bool
) -> Iterator[tuple[str, Floats]]:
    crop = model.manifest.crop
    usual, longest = frame_count(USUAL_CLIP_S, crop), frame_count(MAX_UTTERANCE_S, crop)
    yield f"{SMALL_BATCH[0]} clips", _random_frames(model, SMALL_BATCH, random)
    lengths = [SHORT_CLIP_FRAMES, usual, longest]
    if exhaustive and not crop.frames:
        lengths += range(SHORT_CLIP_FRAMES, longest)
    for length in dict.fromkeys(lengths):
        yield f"{length} frames", _random_frames(model, (1, length), random)
    if exhaustive:
        frames = _random_frames(model, (1, usual), random)
        yield "dark frames", 0.1 * frames
        yield "bright frames", 1 - 0.1 * frames
        yield "nearly still frames", 0.99 * frames[:, :1] + 0.01 * frames


def check_gradients(model: Model, padded: PaddedModule, *, exhaustive: bool) -> float:
    """The worst error of a loss or of one padding's gradient, relative to torch's."""
    length = frame_count(USUAL_CLIP_S, model.manifest.crop) if exhaustive else SHORT_CLIP_FRAMES
    random = np.random.default_rng(0)
    worst = 0.0
    for objective in model.objectives:
        graph = GradientGraph(model, objective, torch.get_num_threads())
        for size in ((1, length), SMALL_BATCH):
            draws = []
            for _ in range(DRAWS):
                batch = random_batch(model, padded, objective, size, random)
                draws.append(_gradient_error(graph, padded, batch, random_paddings(model, random)))
                if draws[-1].error <= GRADIENT_TOLERANCE:
                    break
            error, allowed = min(draws, key=lambda draw: (draw.error > draw.allowed, draw.error))
            what = f"at {size[1]} frames, the gradients for {objective}"
            worst = max(worst, _within(error, allowed, what))
    return worst


def check_int8(model: Model, padded: PaddedModule) -> float:
    """The worst error of an int8 model's outputs, relative to their spread."""
    network = Network(model, torch.get_num_threads())
    random = np.random.default_rng(0)
    frames, paddings = (
        _random_frames(model, SMALL_BATCH, random),
        random_paddings(model, random),
    )
    padded.set_paddings(paddings)
    pairs = _paired(network.run(frames, paddings), _torch_outputs(padded, frames))
    error = _spread_error(pairs)
    if not error <= INT8_TOLERANCE:
        raise ExportError(f"8 bits move the outputs by {error:.0%}; export it without int8")
    return error


def check_replacement(model: Model, earlier: Model) -> None:
    """Refuse a model that would not read with the profiles of `earlier` as that did."""
    ours, theirs = (
        (one.manifest.crop, one.manifest.vocabulary, one.signatures[INFERENCE].inputs)
        for one in (model, earlier)
    )
    # Features that the earlier model lacked do no harm to its profiles.
    outputs, earlier_outputs = (one.signatures[INFERENCE].outputs for one in (model, earlier))
    if ours == theirs and earlier_outputs.items() <= outputs.items():
        random = np.random.default_rng(0)
        given = _random_frames(model, SMALL_BATCH, random), random_paddings(model, random)
        pairs = _paired(Network(model).run(*given), Network(earlier).run(*given))
        if _spread_error(pairs) <= REPLACEMENT_TOLERANCE:
            return
    raise ExportError(
        f"{earlier.path} reads differently, so its profiles would not fit; to replace it, export"
        " the same weights with the same options"
    )


def torch_loss(outputs: Any, batch: Batch) -> Tensor:
    """The loss that a gradient graph computes for `batch`, from a module's outputs."""
    logits, features = split_outputs(outputs)
    given = {name: torch.from_numpy(values) for name, values in batch.items()}
    if features is not None and "feature_gradients" in given:
        return (features * given["feature_gradients"]).sum()
    if "target_lengths" not in given:
        return functional.cross_entropy(logits, given["targets"])
    clips, frames, _ = logits.shape
    total = functional.ctc_loss(
        logits.log_softmax(-1).transpose(0, 1),
        given["targets"],
        torch.full([clips], frames),
        given["target_lengths"],
        reduction="sum",
        zero_infinity=True,
    )
    return total / clips


def torch_gradients(
    padded: PaddedModule, batch: Batch, paddings: Paddings
) -> tuple[float, Paddings]:
    padded.set_paddings(paddings)
    with torch.enable_grad():
        loss = torch_loss(padded(torch.tensor(batch["frames"]).unsqueeze(1)), batch)
    parameters = [padded.paddings[name] for name in paddings]
    gradients = torch.autograd.grad(loss, parameters, materialize_grads=True)
    return loss.item(), {name: g.numpy() for name, g in zip(paddings, gradients, strict=True)}


def random_paddings(model: Model, random: np.random.Generator) -> Paddings:
    return {
        name: random.normal(0, PADDING_SPREAD, shape).astype(np.float32)
        for name, shape in model.manifest.paddings.items()
    }


def random_batch(
    model: Model,
    padded: PaddedModule,
    objective: Objective,
    size: tuple[int, int],
    random: np.random.Generator,
) -> dict[str, NDArray[Any]]:
    frames = _random_frames(model, size, random)
    with torch.no_grad():
        logits, features = split_outputs(padded.frozen(torch.tensor(frames).unsqueeze(1)))
    if objective == "features" and features is not None:
        gradients = random.standard_normal(tuple(features.shape), np.float32)
        return {"frames": frames, "feature_gradients": gradients}
    clips, tokens = len(frames), logits.shape[-1]
    if model.manifest.vocabulary.task == "words":
        return {"frames": frames, "targets": random.integers(0, tokens, clips)}
    longest = (logits.shape[1] + 1) // 2
    lengths = random.integers(1, longest + 1, clips)
    targets = random.integers(1, tokens, (clips, longest)) * (np.arange(longest) < lengths[:, None])
    return {"frames": frames, "targets": targets, "target_lengths": lengths}


@torch.no_grad()
def _torch_outputs(module: nn.Module, frames: Floats) -> Outputs:
    logits, features = split_outputs(module(torch.tensor(frames).unsqueeze(1)))
    return Outputs(logits.log_softmax(-1).numpy(), None if features is None else features.numpy())


def _paired(ours: Outputs, theirs: Outputs) -> list[tuple[Floats, Floats]]:
    return [(a, b) for a, b in zip(ours, theirs, strict=True) if a is not None and b is not None]


def _gradient_error(
    graph: GradientGraph, padded: PaddedModule, batch: Batch, paddings: Paddings
) -> _Draw:
    loss, gradients = graph.run(batch, paddings)
    true_loss, true_gradients = torch_gradients(padded, batch, paddings)
    loss_error = abs(loss - true_loss) / max(abs(true_loss), 1)
    error = float(np.max([loss_error, _distance(gradients, true_gradients)]))
    if error <= GRADIENT_TOLERANCE:
        return _Draw(error, GRADIENT_TOLERANCE)
    # In a deep network some units cross a kink in every draw, and torch differs from itself.
    signs = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), batch["frames"].shape)
    nudged = {**batch, "frames": batch["frames"] + ROUNDING * signs}
    noise = _distance(torch_gradients(padded, nudged, paddings)[1], true_gradients)
    return _Draw(error, float(np.clip(2 * noise, GRADIENT_TOLERANCE, NOISY_GRADIENT_TOLERANCE)))


def _distance(ours: Paddings, theirs: Paddings) -> float:
    norms = {name: np.linalg.norm(values) for name, values in theirs.items()}
    # A gradient that a later normalisation cancels is rounding noise on both sides.
    floor = max(1e-2 * float(np.max(list(norms.values()))), 1e-30)
    errors = [np.linalg.norm(ours[n] - theirs[n]) / max(float(norms[n]), floor) for n in theirs]
    return float(np.max(errors))


def _random_frames(model: Model, size: tuple[int, int], random: np.random.Generator) -> Floats:
    crop = model.manifest.crop
    return random.random((*size, crop.height_px, crop.width_px), np.float32)


def _spread_error(pairs: Iterable[tuple[Floats, Floats]]) -> float:
    return max(float((ours - theirs).std() / theirs.std()) for ours, theirs in pairs)


def _output_error(ours: Floats, theirs: Floats) -> float:
    return float(np.abs(ours - theirs).max() / np.abs(theirs).max(initial=1))


def _within(error: float, tolerance: float, what: str) -> float:
    if not error <= tolerance:
        raise ExportError(
            f"{what} differ from torch's by {error:.2g}, and {tolerance:.2g} is allowed; the module"
            " may be random, or may branch on its input's size or values"
        )
    return error
