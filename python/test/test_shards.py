"""Two processes, each of which runs vecact's kernels on its own shard."""

import copy
import os

import torch
from families import build, vecact_calls
from torch import distributed, multiprocessing
from torch.distributed import fsdp
from torch.distributed.tensor import Replicate, Shard, distribute_tensor, parallel

import vecact.torch as vt

# Each takes x, of [batch, 5, 6], a value for each channel, and one for each column.
OPS = (
    lambda x, a, w: vt.gelu(x, bias=w),
    lambda x, a, w: vt.silu_and_mul(x),
    lambda x, a, w: vt.gelu_and_mul(x, x * x),
    lambda x, a, w: vt.softmax(x, 1),
    lambda x, a, w: vt.snake(x, a.view(1, 5, 1), 0.5),
    lambda x, a, w: vt.snake(x, w, axis=-1),
    lambda x, a, w: vt.snake_antialiased(x, a, beta=a * a, model="log_beta"),
    lambda x, a, w: vt.rms_norm(x, w, residual=x * x)[0],
    lambda x, a, w: vt.group_norm(x, 1, a),
)


def check_ops(mesh, batch):
    whole = [(torch.rand(size).double() + 0.5).requires_grad_() for size in ((batch, 5, 6), 5, 6)]
    for op in OPS:
        expected = op(*whole)
        slopes = torch.autograd.grad(expected.sin().sum(), whole, allow_unused=True)
        for place in (Replicate(), Shard(0), Shard(1), Shard(2)):
            places = (place, Replicate(), Replicate())
            given = [
                distribute_tensor(t.detach(), mesh, [p]).requires_grad_()
                for t, p in zip(whole, places, strict=True)
            ]
            with vecact_calls() as calls:
                y = op(*given)
            assert calls
            assert place != Shard(0) or y.placements == (place,)
            torch.testing.assert_close(y.full_tensor(), expected)
            y.full_tensor().sin().sum().backward()
            found = [None if each.grad is None else each.grad.full_tensor() for each in given]
            torch.testing.assert_close(found, slopes)


def check_models(mesh):
    plain, x = build("llama", "cpu")
    split, spread = copy.deepcopy(plain), copy.deepcopy(plain)
    plan = {"gate_proj": parallel.ColwiseParallel(), "up_proj": parallel.ColwiseParallel()}
    plan["down_proj"] = parallel.RowwiseParallel()
    parallel.parallelize_module(split.model.layers[0].mlp, mesh, plan)
    for each in (spread.model.layers[0], spread):
        fsdp.fully_shard(each, mesh=mesh)
    expected = plain(x)
    expected.sin().sum().backward()
    for model in (split, spread):
        vt.patch(model)
        with vecact_calls() as calls:
            y = model(x)
        assert "vecact::silu_and_mul_direct" in calls
        torch.testing.assert_close(y, expected)
        y.sin().sum().backward()
        ours, theirs = (m.model.layers[0].mlp.up_proj.weight.grad for m in (model, plain))
        torch.testing.assert_close(ours.full_tensor(), theirs, rtol=1e-4, atol=1e-4)


def as_one_of_two(rank, store):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.set_num_threads(1)
    torch.manual_seed(1)
    distributed.init_process_group("gloo", f"file://{store}", rank=rank, world_size=2)
    try:
        mesh = distributed.init_device_mesh("cpu", (2,))
        check_ops(mesh, 3)
        check_ops(mesh, 1)  # One process has nothing.
        check_models(mesh)
    finally:
        distributed.destroy_process_group()


def test_two_processes_give_what_one_does(tmp_path):
    multiprocessing.spawn(as_one_of_two, (tmp_path / "store",), nprocs=2)
