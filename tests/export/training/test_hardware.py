"""What differs on GPUs, clusters and Windows, with stand-ins for each."""

import copy
import os
from pathlib import Path

import pytest
import torch
from torch import nn

from lipsdk_export.training import hardware
from lipsdk_export.training.checkpoints import Checkpoint, Run
from lipsdk_export.training.distributed import synchronised
from lipsdk_export.training.optimiser import Optimiser
from tests.support.small_models import manifest

GPU = torch.device("cuda")


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_muon_follows_a_weight_that_moves_to_a_new_buffer(layout):
    stays = nn.Conv2d(2, 3, 2)
    moves = copy.deepcopy(stays)
    optimisers = [Optimiser("muon", m.parameters(), [m.weight]) for m in (stays, moves)]
    moves.weight.data = moves.weight.data.clone(memory_format=layout)
    before, images = stays.weight.clone(), torch.rand(2, 2, 4, 4)
    for module, optimiser in zip((stays, moves), optimisers, strict=True):
        module(images).square().sum().backward()
        optimiser.step(0.1)
    assert (stays.weight - before).abs().max() > 0.01
    torch.testing.assert_close(moves.weight, stays.weight, rtol=0, atol=1e-3)


@pytest.mark.parametrize("kind", [nn.GRU, nn.LSTM, nn.RNN])
def test_recurrent_layers_stay_in_float32_under_autocast(kind):
    linear, recurrent = nn.Linear(4, 4), kind(4, 4)
    with torch.autocast("cpu", torch.bfloat16), hardware.Float32Recurrence():
        hidden = linear(torch.rand(5, 2, 4))
        outputs, _ = recurrent(hidden)
    assert hidden.dtype == torch.bfloat16
    assert torch.equal(outputs, recurrent(hidden.float())[0])


def test_loaders_share_the_jobs_cores_and_not_the_hosts(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 256)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(12)), raising=False)
    assert hardware.loader_workers(GPU) == 11
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "4")
    assert hardware.loader_workers(GPU) == 2


@pytest.mark.parametrize(("has", "used"), [("avx2", "no"), ("amx_bf16", "bf16"), ("bf16", "bf16")])
def test_bf16_is_never_emulated(has, used, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {has: True})
    assert (hardware.native_precision("bf16"), hardware.native_precision("no")) == (used, "no")


def test_on_gpus_batch_norm_is_synchronised_and_keeps_its_state():
    module = nn.Sequential(nn.Sequential(nn.BatchNorm2d(2)), nn.BatchNorm1d(2))
    names = list(module.state_dict())
    module = synchronised(module, GPU)
    assert type(module[0][0]) is type(module[1]) is nn.SyncBatchNorm
    assert list(module.state_dict()) == names


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="needs Linux's list of mappings")
def test_a_loaded_checkpoint_is_not_mapped_which_would_lock_it_on_windows(tmp_path):
    run = Run("starter", manifest(), "", steps=1, batch_size=1, rate=0.1, seed=0)
    Checkpoint.of(run, 1, nn.Linear(2, 2)).save(tmp_path / "run")
    checkpoint = Checkpoint.load(tmp_path / "run")
    assert checkpoint.tensors and str(tmp_path) not in Path("/proc/self/maps").read_text()


def test_muon_multiplies_in_float32_where_bfloat16_is_emulated(monkeypatch):
    multiplied, addmm = set(), torch.addmm
    monkeypatch.setattr("lipsdk_export.training.optimiser.has_bf16", lambda: False)
    monkeypatch.setattr(
        torch, "addmm", lambda x, *a, **k: multiplied.add(x.dtype) or addmm(x, *a, **k)
    )
    weight, bias = (torch.nn.Parameter(torch.randn(shape)) for shape in ((4, 6), (4,)))
    (weight.square().sum() + bias.sum()).backward()
    Optimiser("muon", [weight, bias], [weight]).step(0.1)
    assert multiplied == {torch.float32}
