"""What one learning step takes: checking a batch, and cutting it into parts that fit the cache."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lipsdk.engines.network import check_frames
from lipsdk.errors import EnrollmentError
from lipsdk.model_file import GRADIENTS, Model, Objective
from lipsdk.model_file.onnx_wire import Shape, describe_shape

type Batch = Mapping[str, NDArray[Any]]

# Small parts bound the memory of a step whatever its batch, and run faster than one large one.
PIXELS_PER_MICROBATCH = 400_000


class Microbatch(NamedTuple):
    inputs: dict[str, NDArray[Any]]
    """In the order of the graph's inputs."""
    weight: float
    """What its loss and gradient count for in the whole batch's."""


def split_batch(model: Model, objective: Objective, batch: Batch) -> list[Microbatch]:
    shapes = model.signatures[GRADIENTS[objective]].inputs
    names = [name for name in shapes if name not in model.manifest.paddings]
    if set(names) != set(batch):
        raise EnrollmentError(f"a batch for {objective} holds {names}, not {list(batch)}")
    check_frames(model, batch["frames"])
    clips = len(batch["frames"])
    for name in names:
        _check_array(name, batch[name], (clips, *shapes[name][1:]))
    if objective == "transcripts":
        _check_targets(batch, len(model.manifest.vocabulary.tokens))

    count = min(clips, math.ceil(batch["frames"].size / PIXELS_PER_MICROBATCH))
    return [
        Microbatch(
            {name: np.ascontiguousarray(batch[name][rows]) for name in names},
            weight=len(rows) / clips if objective == "transcripts" else 1.0,
        )
        for rows in np.array_split(np.arange(clips), count)
    ]


def _check_array(name: str, values: NDArray[Any], shape: Shape) -> None:
    dtype = np.dtype(np.int64 if name.startswith("target") else np.float32)
    fits = values.ndim == len(shape) and all(
        wanted in (None, size) for wanted, size in zip(shape, values.shape, strict=True)
    )
    if values.dtype != dtype or not fits:
        raise EnrollmentError(
            f"{name} must be {dtype} {describe_shape(shape)},"
            f" not {values.dtype} {describe_shape(values.shape)}"
        )


def _check_targets(batch: Batch, tokens: int) -> None:
    targets, lengths = batch["targets"], batch.get("target_lengths")
    if ((targets < 0) | (targets >= tokens)).any():
        raise EnrollmentError(f"targets must be from 0 to {tokens - 1}")
    if lengths is not None and ((lengths < 0) | (lengths > targets.shape[1])).any():
        raise EnrollmentError(f"target_lengths must be from 0 to {targets.shape[1]}")
