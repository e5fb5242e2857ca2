"""A training run in one safetensors file: weights, optimiser state and manifest, with no pickle."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import msgspec
import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn

from lipsdk.atomic import replacing
from lipsdk.errors import ModelError
from lipsdk.manifest import Manifest
from lipsdk_export.exporter import Convention, ExportError
from lipsdk_export.loading.factories import names_a_factory
from lipsdk_export.models import ARCHITECTURES
from lipsdk_export.training.architectures import find_architecture


class Run(msgspec.Struct, frozen=True):
    """Everything that decides a run's result."""

    architecture: str
    manifest: Manifest
    clips_digest: str
    steps: int
    batch_size: int
    rate: float
    seed: int
    optimiser: str = "muon"
    variation: float = 1.0
    invariance: float = 0.0
    speakers: tuple[str, ...] | None = None
    """Those whom it learns from. Checkpoints of lipsdk 0.1.0 do not name them."""
    extends_steps: int = 0
    """The steps of the finished run that this one goes on from."""
    convention: Convention | None = None
    """What the user said of calling their own module."""

    def new_module(self) -> nn.Module:
        architecture = find_architecture(self.architecture, self.convention)
        return architecture.build(self.manifest.vocabulary, self.manifest.crop)


@dataclass(frozen=True)
class Checkpoint:
    run: Run
    step: int
    tensors: dict[str, Tensor]

    @classmethod
    def of(
        cls, run: Run, step: int, module: nn.Module, **groups: Mapping[str, Tensor]
    ) -> "Checkpoint":
        """`groups` are whatever else the run needs to go on, such as its optimiser's state."""
        # Copies, because safetensors refuses weights that share their memory.
        tensors = {
            f"{group}/{name}": value.cpu().clone(memory_format=torch.contiguous_format)
            for group, values in {"weights": module.state_dict(), **groups}.items()
            for name, value in values.items()
        }
        return cls(run, step, tensors)

    @classmethod
    def load(cls, path: Path, factory: str | None = None) -> "Checkpoint":
        """A file may come from anyone, so the `factory` that it names runs only if named here."""
        try:
            with safetensors.safe_open(path, "pt") as file:
                header = file.metadata() or {}
            run = msgspec.json.decode(header["run"], type=Run)
            if run.architecture not in (*ARCHITECTURES, factory):
                if not names_a_factory(run.architecture):
                    raise ValueError(f"unknown architecture {run.architecture!r}")
                raise ExportError(
                    f"{path}: was trained with code that is not lipsdk's; to run that code, add"
                    f" --arch {run.architecture}"
                )
            # Read and not mapped, because Windows cannot replace a file that is mapped.
            return cls(run, int(header["step"]), safetensors.torch.load(path.read_bytes()))
        except OSError as error:
            raise ModelError(f"{path}: cannot be opened") from error
        except (safetensors.SafetensorError, msgspec.DecodeError, KeyError, ValueError) as error:
            raise ModelError(f"{path}: not a checkpoint of `lipsdk train` ({error})") from error

    def save(self, path: Path) -> None:
        header = {"run": msgspec.json.encode(self.run).decode(), "step": str(self.step)}
        with replacing(path, private=False) as file:
            file.write(safetensors.torch.save(self.tensors, header))

    def module(self) -> nn.Module:
        return self.fill(self.run.new_module()).eval()

    def fill(self, module: nn.Module) -> nn.Module:
        """Give `module` this checkpoint's weights."""
        try:
            module.load_state_dict(self.group("weights"))
        except RuntimeError as error:
            raise ModelError(
                f"the weights of this {self.run.architecture!r} checkpoint do not fit the network"
                " and its vocabulary"
            ) from error
        return module

    def group(self, name: str) -> dict[str, Tensor]:
        prefix = f"{name}/"
        return {k.removeprefix(prefix): v for k, v in self.tensors.items() if k.startswith(prefix)}
