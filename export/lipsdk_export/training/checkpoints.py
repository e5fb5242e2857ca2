"""A training run in one safetensors file: weights, optimiser state and manifest, with no pickle."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import msgspec
import safetensors
import safetensors.torch
from torch import Tensor, nn

from lipsdk.atomic import replacing
from lipsdk.errors import ModelError
from lipsdk.manifest import Manifest
from lipsdk_export.models import ARCHITECTURES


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

    def new_module(self) -> nn.Module:
        return ARCHITECTURES[self.architecture].build(self.manifest.vocabulary, self.manifest.crop)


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
        tensors = {
            f"{group}/{name}": value.cpu().contiguous()
            for group, values in {"weights": module.state_dict(), **groups}.items()
            for name, value in values.items()
        }
        return cls(run, step, tensors)

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        try:
            with safetensors.safe_open(path, "pt") as file:
                header = file.metadata() or {}
            run = msgspec.json.decode(header["run"], type=Run)
            if run.architecture not in ARCHITECTURES:
                raise ValueError(f"unknown architecture {run.architecture!r}")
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
        module = self.run.new_module()
        try:
            module.load_state_dict(self.group("weights"))
        except RuntimeError as error:
            raise ModelError(
                f"the checkpoint's weights do not fit {self.run.architecture!r}; train it again"
            ) from error
        return module.eval()

    def group(self, name: str) -> dict[str, Tensor]:
        prefix = f"{name}/"
        return {k.removeprefix(prefix): v for k, v in self.tensors.items() if k.startswith(prefix)}
