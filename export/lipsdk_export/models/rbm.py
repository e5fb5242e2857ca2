"""Greedy pretraining of fully connected layers as restricted Boltzmann machines.

Visible units are Gaussian and hidden units are noisy, as in Hinton's "A Practical Guide to Training
Restricted Boltzmann Machines". Each machine learns by one step of contrastive divergence.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import trange

EPOCHS = 20

_BATCH_SIZE = 100
_RATE = 0.001
_WEIGHT_DECAY = 0.0002
_FIRST_SPREAD = 0.01
_EARLY_MOMENTUM, _LATE_MOMENTUM = 0.5, 0.9
_EARLY_EPOCHS = 5


@torch.no_grad()
def pretrain(layers: Sequence[nn.Linear], examples: Tensor, epochs: int = EPOCHS) -> None:
    """Fit each layer to the outputs of the one below. The last is linear, the rest rectified."""
    for layer in layers:
        machine = Machine(layer, rectified=layer is not layers[-1])
        for epoch in trange(epochs, desc=f"RBM of {layer.out_features}", leave=False, disable=None):
            for rows in torch.randperm(len(examples)).split(_BATCH_SIZE):
                machine.learn(
                    examples[rows], _EARLY_MOMENTUM if epoch < _EARLY_EPOCHS else _LATE_MOMENTUM
                )
        examples = machine.hidden(examples)


class Machine:
    """Learns in the layer's own weights."""

    def __init__(self, layer: nn.Linear, *, rectified: bool) -> None:
        self._weight = nn.init.normal_(layer.weight.detach(), std=_FIRST_SPREAD)
        self._hidden_bias = layer.bias.detach().zero_()
        self._visible_bias = self._weight.new_zeros(layer.in_features)
        self._rectified = rectified
        groups: list[dict[str, Any]] = [
            {"params": [self._weight], "weight_decay": _WEIGHT_DECAY},
            {"params": [self._hidden_bias, self._visible_bias]},
        ]
        self._optimiser = torch.optim.SGD(groups, _RATE, _EARLY_MOMENTUM, fused=True)

    def hidden(self, visible: Tensor) -> Tensor:
        return self._activate(functional.linear(visible, self._weight, self._hidden_bias))

    def learn(self, seen: Tensor, momentum: float) -> Tensor:
        """Take one step, and return the reconstruction of `seen` from before it."""
        device = seen.device.type
        # Left to autocast, the weights would be rounded anew for each product.
        dtype = (
            torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else seen.dtype
        )
        weight, seen = self._weight.to(dtype), seen.to(dtype)
        drive = functional.linear(seen, weight, self._hidden_bias)
        spread = drive.sigmoid().sqrt() if self._rectified else 1.0
        sample = self._activate(drive + spread * torch.randn_like(drive))
        dreamt = functional.linear(sample, weight.T, self._visible_bias)
        echo = functional.linear(dreamt, weight, self._hidden_bias)
        hidden = torch.cat([self._activate(echo), -self._activate(drive)]) / len(seen)
        self._weight.grad = (hidden.T @ torch.cat([dreamt, seen])).float()
        self._hidden_bias.grad = hidden.float().sum(0)
        self._visible_bias.grad = (dreamt - seen).float().mean(0)
        for group in self._optimiser.param_groups:
            group["momentum"] = momentum
        self._optimiser.step()
        return dreamt

    def _activate(self, drive: Tensor) -> Tensor:
        return drive.relu() if self._rectified else drive
