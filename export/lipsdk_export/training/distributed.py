"""Layers that act on a process's share of a batch as they would on the whole batch.

With them, the number of processes changes a run's speed and not its result.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, distributed, nn
from torch.nn.modules.batchnorm import _BatchNorm


def share_batch(module: nn.Module, device: torch.device) -> None:
    """Replace the layers of `module` that look across a batch. Its state keeps its names."""
    if device.type != "cpu":
        nn.SyncBatchNorm.convert_sync_batchnorm(module)
    for parent in list(module.modules()):
        for name, layer in list(parent.named_children()):
            if isinstance(layer, nn.Dropout):
                setattr(parent, name, _SharedDropout(layer.p))
            elif isinstance(layer, _BatchNorm) and device.type == "cpu":
                shared = _SharedBatchNorm(layer.num_features, layer.eps, layer.momentum)
                shared.load_state_dict(layer.state_dict())
                setattr(parent, name, shared)


class _SharedDropout(nn.Dropout):
    """Every process draws the whole batch's mask from the same seed, and uses its own rows."""

    def forward(self, values: Tensor) -> Tensor:
        if not self.training:
            return values
        processes = distributed.get_world_size()
        # A mask is drawn in memory order, so it is laid out like the values.
        order = [0, *sorted(range(1, values.ndim), key=values.stride, reverse=True)]
        shape = processes * len(values), *values.shape[1:]
        whole = torch.empty_permuted(shape, order, dtype=values.dtype, device=values.device)
        return values * super().forward(whole.fill_(1)).chunk(processes)[distributed.get_rank()]


class _Total(torch.autograd.Function):
    """The sum over processes. Its gradient is the sum of theirs."""

    @staticmethod
    def forward(_: Any, values: Tensor) -> Tensor:
        distributed.all_reduce(total := values.clone())
        return total

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        return _Total.forward(context, gradient)


_total: Callable[[Tensor], Tensor] = _Total.apply


class _SharedBatchNorm(_BatchNorm):
    """torch's SyncBatchNorm runs only on GPUs."""

    def _check_input_dim(self, values: Tensor) -> None:
        """Any rank will do."""

    def forward(self, values: Tensor) -> Tensor:
        if not self.training:
            return super().forward(values)
        channels_last = values.float().movedim(1, -1)
        rows = channels_last.flatten(0, -2)
        count = len(rows) * distributed.get_world_size()
        mean = _total(rows.sum(0)) / count
        variance = _total((rows - mean).square().sum(0)) / count
        self._track(mean.detach(), variance.detach() * count / (count - 1))
        scale = self.weight * (variance + self.eps).rsqrt()
        normalised: Tensor = (channels_last - mean) * scale + self.bias
        return normalised.movedim(-1, 1).to(values.dtype)

    def _track(self, mean: Tensor, variance: Tensor) -> None:
        assert self.momentum is not None
        self.get_buffer("running_mean").lerp_(mean, self.momentum)
        self.get_buffer("running_var").lerp_(variance, self.momentum)
        self.get_buffer("num_batches_tracked").add_(1)
