"""What this job's processors can do: how many there are, and whether they compute in bfloat16."""

import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
from accelerate import Accelerator
from torch import Tensor
from torch.overrides import TorchFunctionMode

_BF16_INSTRUCTIONS = ("avx512_bf16", "amx_bf16", "bf16")
_RECURRENT = (torch.gru, torch.lstm, torch.rnn_tanh, torch.rnn_relu)

_log = logging.getLogger(__name__)


def usable_cores() -> int:
    """The cores that this job may run on, which on a cluster are fewer than the host's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def loader_workers(device: torch.device) -> int:
    """A CPU needs its cores for the network; a GPU needs them to keep it fed."""
    if device.type == "cpu":
        return 1
    return max(usable_cores() // int(os.environ.get("LOCAL_WORLD_SIZE", "1")) - 1, 1)


def has_bf16() -> bool:
    if torch.cuda.is_available():
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return any(map(torch.cpu.get_capabilities().get, _BF16_INSTRUCTIONS))


def native_precision(precision: str) -> str:
    """Emulated bfloat16 is slower than float32, so it is not used."""
    if precision == "bf16" and not has_bf16():
        _log.info("This processor has no bfloat16 instructions; computing in float32.")
        return "no"
    return precision


@contextmanager
def mixed_precision(accelerator: Accelerator) -> Iterator[None]:
    is_mixed = accelerator.mixed_precision != "no"
    with accelerator.autocast(), Float32Recurrence() if is_mixed else nullcontext():
        yield


class Float32Recurrence(TorchFunctionMode):
    """Keeps recurrent layers out of autocast.

    It would run cuDNN's in float16 even under bfloat16, where unscaled gradients underflow.
    """

    def __torch_function__(
        self, func: Any, types: Any, args: Any = (), kwargs: Mapping[str, Any] | None = None
    ) -> Any:
        if func not in _RECURRENT:
            return func(*args, **(kwargs or {}))
        with torch.autocast(args[0].device.type, enabled=False):
            return func(*map(_in_float32, args), **(kwargs or {}))


class WithoutBfloat16(TorchFunctionMode):
    """Turns a cast to bfloat16 into one to float32.

    Muon always casts its updates, and emulating that takes longer than the rest of a step.
    """

    def __torch_function__(
        self, func: Any, types: Any, args: Any = (), kwargs: Mapping[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        if func is Tensor.bfloat16 or (func is Tensor.to and torch.bfloat16 in kwargs.values()):
            return args[0].to(torch.float32, copy=True)
        return func(*args, **kwargs)


def _in_float32(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_in_float32(item) for item in value]
    return value.float() if isinstance(value, Tensor) and value.is_floating_point() else value
