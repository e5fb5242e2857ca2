"""Writes models, batches and the answers to them, for engine tests that run without torch."""

from unittest.mock import patch

import numpy as np
import torch

from lipsdk.engines import open_engine
from lipsdk.model_file import Model
from lipsdk_export.exporter import Convention, PaddedModule, export_model, quantisation, standardise
from lipsdk_export.exporter.checks import (
    random_batch,
    random_paddings,
    torch_gradients,
    torch_loss,
)
from lipsdk_export.exporter.padded_module import split_outputs
from tests.support import small_models, varied_modules

SIZES = [(2, 5), (3, 14)]


def write_cases(folder, rate):
    folder.mkdir(parents=True, exist_ok=True)
    for name, builder in small_models.BUILDERS.items():
        convention = Convention(features="none" if name == "resnet" else None)
        _write_model(folder, name, small_models.build(builder), convention, rate)
    (folder / "varied").mkdir(exist_ok=True)
    for name in varied_modules.MODULES:
        module = varied_modules.build(name)
        path = folder / "varied" / f"{name}.lipmodel"
        export_model(module, small_models.manifest(module.task), path, convention=module.convention)
    module = small_models.build(small_models.wide)
    for large_bytes in (0, 10**9):
        with patch.object(quantisation, "LARGE_MODEL_BYTES", large_bytes):
            path = folder / f"int8-{large_bytes}.lipmodel"
            export_model(module, small_models.manifest(), path, int8=True)


def _write_model(folder, name, module, convention, rate):
    manifest, path = small_models.manifest(module.task), folder / f"{name}.lipmodel"
    module = standardise(module, manifest, convention)
    export_model(module, manifest, path)
    model, padded = Model.load(path), PaddedModule(module, small_models.CROP)
    for objective in model.objectives:
        groups = _case(model, padded, objective, rate)
        arrays = {f"{g}/{key}": v for g, group in groups.items() for key, v in group.items()}
        np.savez(folder / f"{name}.{objective}.npz", **arrays)


def _case(model, padded, objective, rate):
    random = np.random.default_rng(1)
    start = random_paddings(model, random)
    batches = [random_batch(model, padded, objective, size, random) for size in SIZES]
    groups = {"start": start}
    for number, batch in enumerate(batches):
        loss, groups[f"gradients{number}"] = torch_gradients(padded, batch, start)
        logits, _ = split_outputs(padded(torch.tensor(batch["frames"]).unsqueeze(1)))
        groups[f"batch{number}"] = batch
        groups[f"outputs{number}"] = {"loss": loss, "log_probs": logits.detach().log_softmax(-1)}

    engine = open_engine(model, objective, "ort", threads=1)
    engine.reset(start)
    optimizer = torch.optim.AdamW(padded.paddings.parameters(), rate, weight_decay=1e-5)
    for batch in batches * 2:
        engine.step(batch, rate)
        optimizer.zero_grad()
        torch_loss(padded(torch.tensor(batch["frames"]).unsqueeze(1)), batch).backward()
        optimizer.step()
    by_torch = {name: values.detach().numpy() for name, values in padded.paddings.items()}
    return groups | {"by_ort": engine.paddings(), "by_torch": by_torch}
