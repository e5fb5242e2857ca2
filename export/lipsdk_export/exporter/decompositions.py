"""Layers that the tracer cannot write in ONNX at every length, in terms of those that it can."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode


class Decomposing(TorchFunctionMode):
    def __torch_function__(
        self, func: Any, types: Any, args: Any = (), kwargs: Mapping[str, Any] | None = None
    ) -> Any:
        return _DECOMPOSITIONS.get(func, func)(*args, **(kwargs or {}))


def _adaptive_pool(
    rank: int, average: bool, input: Tensor, output_size: Any, return_indices: bool = False
) -> Tensor:
    """One axis at a time, with windows that are computed from its size."""
    sizes = list(output_size) if isinstance(output_size, Sequence) else [output_size] * rank
    if average and all(isinstance(size, int) and size == 1 for size in sizes):
        pooled: Tensor = getattr(functional, f"adaptive_avg_pool{rank}d")(input, 1)
        return pooled
    for axis, size in enumerate(sizes, input.ndim - rank):
        if size is None:
            continue
        if isinstance(size, int) and size == 1:
            input = input.mean(axis, keepdim=True) if average else input.amax(axis, keepdim=True)
            continue
        length = input.shape[axis]
        cells, windows = torch.arange(length)[:, None], torch.arange(size)
        inside = ((cells + 1) * size > windows * length) & (cells * size < (windows + 1) * length)
        rows = input.transpose(axis, -1)
        if average:
            rows = rows @ (inside.float() / inside.float().sum(0))
        else:
            rows = torch.where(inside, rows.unsqueeze(-1), torch.finfo(rows.dtype).min).amax(-2)
        input = rows.transpose(axis, -1)
    return input


def _interpolate(input: Tensor, **settings: Any) -> Tensor:
    if settings["mode"] == "area" and settings["size"] is not None:
        return _adaptive_pool(input.ndim - 2, True, input, settings["size"])
    resized: Tensor = functional.interpolate(input, **settings)
    return resized


def _channel_shuffle(input: Tensor, groups: int) -> Tensor:
    return input.index_select(1, torch.arange(input.shape[1]).view(groups, -1).t().flatten())


def _rms_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    eps: float | None = None,
) -> Tensor:
    power = (input * input).mean(list(range(-len(normalized_shape), 0)), keepdim=True)
    normalised = input / (power + (torch.finfo(input.dtype).eps if eps is None else eps)).sqrt()
    return normalised if weight is None else normalised * weight


# The clips of a batch have one length, so a packed sequence is a padded one, flattened.
def _pack(input: Tensor, lengths: Tensor, batch_first: bool) -> tuple[Tensor, Tensor]:
    by_time = (input.transpose(0, 1) if batch_first else input)[: lengths.max()]
    clips = torch.ones(by_time.shape[0], dtype=torch.int64) * by_time.shape[1]
    return by_time.flatten(0, 1), clips


def _by_time(data: Tensor, batch_sizes: Tensor) -> Tensor:
    return data.reshape(batch_sizes.shape[0], -1, *data.shape[1:])


def _unpack(
    data: Tensor, batch_sizes: Tensor, batch_first: bool, padding_value: float, total_length: Any
) -> tuple[Tensor, Tensor]:
    by_time = _by_time(data, batch_sizes)
    frames, *rest = by_time.shape
    lengths = torch.ones(rest[0], dtype=torch.int64) * frames
    padded = torch.cat([by_time, by_time.new_full([total_length - frames, *rest], padding_value)])
    return padded.transpose(0, 1) if batch_first else padded, lengths


def _recurrent(layer: Callable[..., Any], data: Tensor, second: Any, *others: Any) -> Any:
    if not isinstance(second, Tensor) or second.is_floating_point():
        return layer(data, second, *others)
    outputs, *states = layer(_by_time(data, second), *others, False)
    return outputs.flatten(0, 1), *states


def _item(value: Tensor) -> Any:
    """A count stays a tensor, as sizes do, so that `lengths.max().item()` is not fixed."""
    return value.reshape([]) if value.dtype == torch.int64 else value.item()


_DECOMPOSITIONS: dict[Any, Callable[..., Any]] = {
    **{
        getattr(functional, f"adaptive_{kind}_pool{rank}d"): partial(
            _adaptive_pool, rank, kind == "avg"
        )
        for kind in ("avg", "max")
        for rank in (1, 2, 3)
    },
    Tensor.item: _item,
    functional.interpolate: _interpolate,
    torch.channel_shuffle: _channel_shuffle,
    functional.rms_norm: _rms_norm,
    torch.rms_norm: _rms_norm,
    torch._pack_padded_sequence: _pack,
    torch._pad_packed_sequence: _unpack,
    torch.gru: partial(_recurrent, torch.gru),
    torch.lstm: partial(_recurrent, torch.lstm),
}
