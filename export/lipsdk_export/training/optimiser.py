"""AdamW, alone or with Muon for the hidden layers' weights, stepped and stored as one."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext

import torch
from torch import Tensor, nn

from lipsdk_export.training.hardware import WithoutBfloat16, has_bf16

OPTIMISERS = ("muon", "adamw", "adam")

_MUON_DECAY = 0.1
_ADAMW_DECAY = 1e-5


def hidden_weights(module: nn.Module) -> Sequence[Tensor]:
    """What Muon is good for: the matrices and kernels between the first layer and the last."""
    return [weight for weight in module.parameters() if weight.ndim > 1][1:-1]


class Optimiser:
    def __init__(self, name: str, weights: Iterable[Tensor], hidden: Sequence[Tensor] = ()) -> None:
        self.weights = [weight for weight in weights if weight.requires_grad]
        self._hidden = hidden if name == "muon" else ()
        # Muon takes only matrices, so it is given the convolutions' kernels flattened.
        self._matrices = [weight.detach().flatten(1) for weight in self._hidden]
        others = [weight for weight in self.weights if all(weight is not w for w in self._hidden)]
        decay = _ADAMW_DECAY if name == "adamw" else 0.0
        self.parts: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(others, weight_decay=decay, fused=True)
        ]
        if self._matrices:
            muon = torch.optim.Muon(
                self._matrices, weight_decay=_MUON_DECAY, adjust_lr_fn="match_rms_adamw"
            )
            self.parts.insert(0, muon)

    @torch.no_grad()
    def step(self, rate: float) -> None:
        pairs = list(zip(self._matrices, self._hidden, strict=True))
        for matrix, weight in pairs:
            # Flattened anew, because cuDNN moves a recurrent layer's weights to a new buffer.
            matrix.data = weight.flatten(1)
            matrix.grad = None if weight.grad is None else weight.grad.flatten(1)
        with nullcontext() if has_bf16() else WithoutBfloat16():
            for part in self.parts:
                part.param_groups[0]["lr"] = rate
                part.step()
        for matrix, weight in pairs:
            # A channels-last kernel was flattened into a copy.
            weight.copy_(matrix.view_as(weight))

    def state(self) -> dict[str, Tensor]:
        return {
            f"{number}/{index}/{name}": value
            for number, part in enumerate(self.parts)
            for index, values in part.state_dict()["state"].items()
            for name, value in values.items()
        }

    def restore(self, tensors: Mapping[str, Tensor]) -> None:
        states: list[dict[int, dict[str, Tensor]]] = [defaultdict(dict) for _ in self.parts]
        for key, value in tensors.items():
            number, index, name = key.split("/")
            states[int(number)][int(index)][name] = value
        for part, state in zip(self.parts, states, strict=True):
            part.load_state_dict({**part.state_dict(), "state": state})
