"""Two ways to run AdamW on a model's gradient graph: plain onnxruntime and its training build."""

import math
import tempfile
from pathlib import Path
from typing import Any, Literal, Protocol, get_args

import numpy as np

from lipsdk.arrays import Paddings
from lipsdk.engines.microbatches import Batch, split_batch
from lipsdk.engines.runtime import (
    Interruptible,
    blaming,
    open_session,
    session_options,
    training_api,
)
from lipsdk.engines.training_checkpoint import encode_checkpoint
from lipsdk.errors import ModelError, SetupError
from lipsdk.model_file import OPTIMIZER, WEIGHTS, Model, Objective, gradient_name

__all__ = ["Batch", "Engine", "EngineName", "GradientGraph", "installed_engine", "open_engine"]

type EngineName = Literal["auto", "ort", "ort-training"]

MEAN_DECAY = 0.9
SQUARE_DECAY = 0.999
EPSILON = 1e-8
WEIGHT_DECAY = 1e-5
# With more weights than this, learning gives up some speed to stay within a device's memory.
LARGE_MODEL_BYTES = 100 << 20


class Engine(Protocol):
    """Learns one set of paddings, from zero until it is reset."""

    name: str

    def reset(self, paddings: Paddings) -> None:
        """Start again from `paddings`, with a fresh optimiser."""

    def step(self, batch: Batch, rate: float) -> float:
        """Learn from `frames` and the objective's inputs. Gives the loss before the step."""

    def paddings(self) -> Paddings:
        """A copy of the paddings as they stand."""


def installed_engine() -> str:
    return OrtEngine.name if training_api() is None else OrtTrainingEngine.name


def choose_engine(name: str) -> str:
    """The engine that `name` stands for, if it is installed."""
    if name not in get_args(EngineName.__value__):
        raise SetupError(f"there is no engine {name!r}; choose auto, ort or ort-training")
    if name == OrtTrainingEngine.name != installed_engine():
        raise SetupError(
            "the ort-training engine is not installed; on Python 3.12 or older, switch to it"
            " with: pip uninstall -y onnxruntime && pip install onnxruntime-training-cpu"
        )
    return installed_engine() if name == "auto" else name


def open_engine(
    model: Model, objective: Objective, name: str = "auto", threads: int | None = None
) -> Engine:
    if not model.objectives:
        raise ModelError(f"{model.path}: was exported for reading only, so it cannot learn")
    if objective not in model.objectives:
        raise ModelError(f"{model.path}: cannot learn from {objective}")
    engine = OrtEngine if choose_engine(name) == OrtEngine.name else OrtTrainingEngine
    return engine(model, objective, threads)


class GradientGraph:
    """The loss and its gradient with respect to the paddings."""

    def __init__(self, model: Model, objective: Objective, threads: int | None = None) -> None:
        self._model, self._objective = model, objective
        with blaming(model.path):
            self._session = Interruptible(
                open_session(model.gradient_graph(objective), threads, frugal=_is_large(model))
            )

    def run(self, batch: Batch, paddings: Paddings) -> tuple[float, Paddings]:
        loss, totals = 0.0, self._model.zero_paddings()
        outputs = ["loss", *map(gradient_name, totals)]
        with blaming(self._model.path):
            for part in split_batch(self._model, self._objective, batch):
                part_loss, *gradients = self._session.run(outputs, part.inputs | paddings)
                loss += part.weight * float(part_loss)
                for total, gradient in zip(totals.values(), gradients, strict=True):
                    total += part.weight * gradient
        return _finite(loss, self._model), totals


class OrtEngine:
    name = "ort"

    def __init__(self, model: Model, objective: Objective, threads: int | None) -> None:
        self._model = model
        self._graph = GradientGraph(model, objective, threads)
        self.reset(model.zero_paddings())

    def reset(self, paddings: Paddings) -> None:
        self._model.check_paddings(paddings)
        self._paddings = {name: values.astype(np.float32) for name, values in paddings.items()}
        self._means = self._model.zero_paddings()
        self._squares = self._model.zero_paddings()
        self._steps = 0

    def step(self, batch: Batch, rate: float) -> float:
        loss, gradients = self._graph.run(batch, self._paddings)
        self._steps += 1
        for name, gradient in gradients.items():
            mean, square = self._means[name], self._squares[name]
            mean += (1 - MEAN_DECAY) * (gradient - mean)
            square += (1 - SQUARE_DECAY) * (gradient * gradient - square)
            spread = np.sqrt(square / (1 - SQUARE_DECAY**self._steps)) + EPSILON
            self._paddings[name] *= 1 - rate * WEIGHT_DECAY
            self._paddings[name] -= rate / (1 - MEAN_DECAY**self._steps) * mean / spread
        return loss

    def paddings(self) -> Paddings:
        return {name: values.copy() for name, values in self._paddings.items()}


class OrtTrainingEngine:
    name = "ort-training"

    def __init__(self, model: Model, objective: Objective, threads: int | None) -> None:
        self._api: Any = training_api()
        self._model, self._objective, self._threads = model, objective, threads
        self.reset(model.zero_paddings())

    def reset(self, paddings: Paddings) -> None:
        api, model = self._api, self._model
        model.check_paddings(paddings)
        device = api.OrtDevice(api.OrtDevice.cpu(), api.OrtDevice.default_memory(), 0)
        # Freed first, so that a large model's graph is never loaded twice over.
        self._module: Any = None
        # The optimiser's moments live in the checkpoint, so only a new one clears them.
        # These classes load from files alone.
        with blaming(model.path), tempfile.TemporaryDirectory(prefix="lipsdk-") as folder:
            graph, optimizer, checkpoint = (Path(folder, name) for name in ("g", "o", "c"))
            graph.write_bytes(model.training_graph(self._objective))
            optimizer.write_bytes(model.members[OPTIMIZER])
            checkpoint.write_bytes(encode_checkpoint(paddings))
            state = api.load_checkpoint(str(checkpoint))
            options = session_options(self._threads, frugal=_is_large(model))
            self._module = api.Module(str(graph), state, None, device, options)
            self._optimizer = api.Optimizer(str(optimizer), state, device, session_options(1))
            # Both point into the state without owning it, so the old one has to outlive them.
            self._state = state

    def step(self, batch: Batch, rate: float) -> float:
        loss = 0.0
        with blaming(self._model.path):
            self._module.lazy_reset_grad()
            for part in split_batch(self._model, self._objective, batch):
                outputs = self._api.OrtValueVector()
                weight = np.array([part.weight], np.float32)
                self._module.train_step([*part.inputs.values(), weight], outputs)
                part_loss = outputs[0]
                loss += part.weight * float(part_loss.numpy())
            _finite(loss, self._model)
            self._optimizer.set_learning_rate(rate)
            self._optimizer.optimizer_step()
        return loss

    def paddings(self) -> Paddings:
        paddings = {}
        for name in self._model.manifest.paddings:
            # A chain of calls would free each object before the next had been read.
            parameter = self._state.get_parameter(name)
            value = parameter.data
            paddings[name] = value.numpy().copy()
        return paddings


def _is_large(model: Model) -> bool:
    return len(model.members[WEIGHTS]) > LARGE_MODEL_BYTES


def _finite(loss: float, model: Model) -> float:
    """Checked before a step is taken, so that the paddings are never spoiled."""
    if not math.isfinite(loss):
        raise ModelError(f"{model.path}: its graph gives a loss of {loss} for these frames")
    return loss
