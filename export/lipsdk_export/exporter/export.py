"""The steps of an export, in order."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec
import torch
from torch import nn

from lipsdk import model_file
from lipsdk.manifest import Manifest
from lipsdk.model_file import Model, Objective, gradient_name
from lipsdk_export.exporter import losses, ort_training
from lipsdk_export.exporter.borders import Border
from lipsdk_export.exporter.checks import (
    check_gradients,
    check_int8,
    check_outputs,
    check_replacement,
)
from lipsdk_export.exporter.convention import Convention, StandardModule
from lipsdk_export.exporter.convention_search import standardise
from lipsdk_export.exporter.errors import READING_ONLY_OFFER, ExportError, failing_as
from lipsdk_export.exporter.gradients import differentiate
from lipsdk_export.exporter.graph import Graph, Port
from lipsdk_export.exporter.padded_module import PaddedModule, frozen_copy
from lipsdk_export.exporter.per_frame import run_per_frame
from lipsdk_export.exporter.planes import stack_as_planes
from lipsdk_export.exporter.prelu import decompose_prelu
from lipsdk_export.exporter.probing import inline_constant_branches, measure_shapes
from lipsdk_export.exporter.quantisation import Quantised, multiply_in_integers, quantise_weights
from lipsdk_export.exporter.tracing import trace
from lipsdk_export.exporter.wiring import fill_narrow_borders, wire_paddings


@dataclass(frozen=True)
class ExportReport:
    padding_count: int
    padding_values: int
    output_error: float
    gradient_error: float
    """Zero for a model that is exported for reading only."""
    int8_error: float | None = None
    """How far rounding to 8 bits moved the outputs. The errors above are from before it."""
    convention: str = ""
    """How the module was called, and where its logits and features were found."""

    def __str__(self) -> str:
        text = f"{self.padding_count} paddings, {self.padding_values:,} values;"
        text += f" outputs within {self.output_error:.1g} of torch's"
        if self.gradient_error:
            text += f", gradients within {self.gradient_error:.1g}"
        return text if self.int8_error is None else f"{text}; int8 adds {self.int8_error:.1g}"


def export_model(
    module: nn.Module,
    manifest: Manifest,
    path: str | os.PathLike[str],
    *,
    reading_only: bool = False,
    int8: bool = False,
    paddings: int | None = None,
    replaces: str | os.PathLike[str] | None = None,
    convention: Convention | None = None,
) -> ExportReport:
    """Write `module` as a .lipmodel, once its graphs have been seen to agree with torch.

    What `convention` leaves open about the module's input and outputs is found by probing. The
    module is left as it was. The file's manifest gains the paddings' shapes.
    `paddings` keeps only the first so many. The profiles of the model that it `replaces`, an
    earlier export of the same module, stay valid.
    """
    earlier = None if replaces is None else Model.load(replaces)
    with torch.inference_mode(False):
        if not isinstance(module, StandardModule):
            module = standardise(frozen_copy(module), manifest, convention)
        padded = PaddedModule(module, manifest.crop, paddings)
        if not padded.borders and not reading_only:
            raise ExportError(
                "the module has no zero-padded 2D or 3D convolution, so there is nothing to"
                f" learn; {READING_ONLY_OFFER}"
            )
        shapes = {name: border.shape for name, border in padded.borders.items()}
        manifest = msgspec.structs.replace(manifest, paddings=shapes, inherited_hash=None)
        graph, fixed_lines = trace(padded, manifest.crop)

        def build(quantised: Mapping[str, Quantised]) -> Model:
            members = _build_members(graph, padded.borders, manifest, quantised, reading_only)
            return Model.assemble(Path(path), manifest, members)

        with _pointing_at(fixed_lines), failing_as("the exported graphs fail their check"):
            inline_constant_branches(graph, manifest.crop)
            measure_shapes(graph, manifest.crop)
            stack_as_planes(graph)
            model = build({})
            output_error = check_outputs(model, padded, exhaustive=bool(fixed_lines))
            gradient_error = check_gradients(model, padded, exhaustive=bool(fixed_lines))
            int8_error = None
            if int8:
                model = build(quantise_weights(graph))
                int8_error = check_int8(model, padded)
            if earlier:
                check_replacement(model, earlier)
                model = model.replacing(earlier)
    model.save()
    values = sum(map(math.prod, shapes.values()))
    return ExportReport(
        len(shapes), values, output_error, gradient_error, int8_error, module.describe()
    )


@contextmanager
def _pointing_at(fixed_lines: Sequence[str]) -> Iterator[None]:
    """Add the tracer's warnings to a failure, whose likely cause they are."""
    try:
        yield
    except ExportError as error:
        if not fixed_lines:
            raise
        lines = ", ".join(fixed_lines[:3])
        raise ExportError(f"{error}; tracing fixed a size or a value at {lines}") from error


def _build_members(
    traced: Graph,
    borders: Mapping[str, Border],
    manifest: Manifest,
    quantised: Mapping[str, Quantised],
    reading_only: bool,
) -> dict[str, bytes]:
    outputs = _output_ports(traced, manifest)
    reading, forward = traced.branch(), traced.branch()
    fill_narrow_borders(reading, borders)
    for graph in (reading, forward):
        run_per_frame(graph)
        decompose_prelu(graph)
        wire_paddings(graph, borders)
        graph.nodes, _ = graph.needed_for(port.name for port in outputs)
    if quantised:
        measure_shapes(reading, manifest.crop)
        multiply_in_integers(reading, quantised)
    _, weights = reading.needed_for(port.name for port in outputs)
    members = {
        model_file.WEIGHTS: reading.serialize_constants(weights),
        model_file.INFERENCE: reading.serialize(outputs, without=weights),
    }
    if reading_only:
        return members

    measure_shapes(forward, manifest.crop)
    results = [Port("loss", [])]
    results += [Port(gradient_name(name), shape) for name, shape in manifest.paddings.items()]
    objectives: list[Objective] = ["transcripts", "features"]
    for objective, output in zip(objectives, outputs, strict=False):
        learning = forward.branch()
        if objective == "features":
            seeds = losses.feature_loss(learning, output)
        elif manifest.vocabulary.task == "sentences":
            seeds = losses.ctc(learning)
        else:
            seeds = losses.cross_entropy(learning)
        for name, gradient in differentiate(learning, seeds, list(manifest.paddings)).items():
            learning.name(gradient, gradient_name(name))
        members[model_file.GRADIENTS[objective]] = learning.serialize(results, without=weights)
    members[model_file.ACCUMULATORS] = ort_training.accumulators(manifest.paddings)
    members[model_file.OPTIMIZER] = ort_training.optimizer()
    return members


def _output_ports(graph: Graph, manifest: Manifest) -> list[Port]:
    task, tokens = manifest.vocabulary.task, len(manifest.vocabulary.tokens)
    axes = ["clips", "steps"] if task == "sentences" else ["clips"]
    ports = [Port("log_probs", [*axes, tokens])]
    if "features" in graph.shapes:
        width = graph.fixed_shape("features")[-1]
        ports.append(Port("features", ["clips", "feature_steps", width]))
    return ports
