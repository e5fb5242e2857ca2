"""Layers that act on a process's share of a batch as they would on the whole batch."""

import torch
from torch import Tensor, distributed, nn


def synchronised(module: nn.Module, device: torch.device) -> nn.Module:
    """`module` with dropout, and on GPUs BatchNorm, acting on the whole batch.

    torch's SyncBatchNorm does not run on CPUs, where each process normalises its own share.
    """
    for parent in list(module.modules()):
        for name, layer in list(parent.named_children()):
            if isinstance(layer, nn.Dropout):
                setattr(parent, name, _SharedDropout(layer.p))
    if device.type != "cpu":
        module = nn.SyncBatchNorm.convert_sync_batchnorm(module)
    return module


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
