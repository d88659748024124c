"""The fused stages beside the same chain of PyTorch's ops, and beside a copy of as many bytes."""

import ctypes
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

import vecact

from ..results import PRECISE, Contender
from ..run import Run
from ..timing import Call, host_timer
from .cuda import graph_timer
from .onnx_graphs import bind_chain
from .problem import COMPILED, EAGER, TYPES, Size

Chain = Callable[[Tensor, Tensor, Tensor], tuple[Tensor, ...]]  # Of x, a second array, a weight.

RUNTIME = "ONNX Runtime"
FP8, FP8_GROUPS = vecact.Quantize("float8_e4m3fn"), vecact.Quantize("float8_e4m3fn", 128)


def rms_norm(x: Tensor, w: Tensor) -> Tensor:
    return functional.rms_norm(x, w.shape, w, 1e-6)


def layer_norm(x: Tensor, w: Tensor) -> Tensor:
    return functional.layer_norm(x, w.shape, w, w)


def to_fp8(y: Tensor, group: int | None = None) -> tuple[Tensor, Tensor]:
    groups = y.float().view(len(y), -1, group or y.shape[1])
    scales = groups.abs().amax(-1, keepdim=True).clamp(min=1e-10) / 448
    return (groups / scales).to(torch.float8_e4m3fn).view(y.shape), scales[..., 0]


# PyTorch's chain, and vecact's call. The second array is a residual or a gate.
CHAINS: dict[str, tuple[Chain, Callable[..., Any]]] = {
    "add_rms_norm": (
        lambda x, r, w: (rms_norm(h := x + r, w), h),
        lambda x, r, w, out: vecact.rms_norm(x, w, residual=r, out=out),
    ),
    "add_layer_norm": (
        lambda x, r, w: (layer_norm(h := x + r, w), h),
        lambda x, r, w, out: vecact.layer_norm(x, w, w, residual=r, out=out),
    ),
    "rms_norm_fp8_rows": (
        lambda x, _, w: to_fp8(rms_norm(x, w)),
        lambda x, _, w, out: vecact.rms_norm(x, w, quantize=FP8, out=out),
    ),
    "swiglu_fp8_groups": (
        lambda x, gate, _: to_fp8(functional.silu(gate) * x, 128),
        lambda x, gate, _, out: vecact.silu_and_mul(gate, x, quantize=FP8_GROUPS, out=out),
    ),
}


def adain(x: Tensor, w: Tensor) -> Tensor:
    return functional.instance_norm(x, weight=w, bias=w)


def snake(x: Tensor, w: Tensor) -> Tensor:
    alpha = w[:, None]
    return x + torch.sin(alpha * x) ** 2 * alpha


def groups_of(x: Tensor) -> int:
    return 32 if x.is_cuda else x.size(1) // 4


GROUP_NORM_SILU: tuple[Chain, Callable[..., Any]] = (
    lambda x, _, w: (functional.silu(functional.group_norm(x, groups_of(x), w, w)),),
    lambda x, _, w, out: (
        vecact.group_norm(x, groups_of(x), w, w, activation="silu", out=out and out[0]),
    ),
)
# On [batch, rows, cols]. Here w has an element for each row.
CHANNEL_CHAINS: dict[str, tuple[Chain, Callable[..., Any]]] = {
    "group_norm_silu": GROUP_NORM_SILU,
    "group_norm_silu_last": GROUP_NORM_SILU,
    "adain_snake": (
        lambda x, _, w: (snake(adain(x, w), w),),
        lambda x, _, w, out: (
            vecact.group_norm(
                x, len(w), w, w, activation="snake", alpha=w, gain=w, out=out and out[0]
            ),
        ),
    ),
    "bias_add_snake": (
        lambda x, r, w: (snake(h := x + w[:, None] + r, w), h),
        lambda x, r, w, out: vecact.snake(x, w, w, bias=w, residual=r, out=out),
    ),
}


def sizes(is_gpu: bool) -> dict[str, list[Size]]:
    if not is_gpu:
        ops = [op for op in CHAINS | CHANNEL_CHAINS if not op.endswith("_last")]
        return {
            group: [Size(op, kind, rows, 4096) for kind in ("f32", "bf16") for op in ops]
            for group, rows in {"fused": 16, "fused_large": 8192}.items()
        }
    return {
        "fused": [Size(op, "bf16", tokens, 4096) for tokens in (1, 32) for op in CHAINS],
        "fused_large": [Size(op, "bf16", 32768, 4096) for op in CHAINS],
        "fused_channels": [  # Of 8 batch items.
            Size("bias_add_snake", "bf16", 384, 22016),
            Size("group_norm_silu", "bf16", 320, 16384),
            Size("group_norm_silu_last", "bf16", 320, 16384),
            Size("adain_snake", "f32", 128, 48001),
        ],
    }


def share_of_bound(results: tuple[Tensor, ...], truths: tuple[Tensor, ...]) -> float:
    """Of a bound that only tells whether this is the chain. An fp8 code may be a step away."""
    shares = []
    for result, truth in zip(results, truths, strict=True):
        allowed = 2**-2 if result.itemsize == 1 else 2**-4
        size = truth.double().abs()
        error = (result[tuple(map(slice, truth.shape))].double() - truth.double()).abs()
        shares.append(float((error / size.clamp(min=float(size.mean()))).max()) / allowed)
    return max(shares)


def measure(run: Run, size: Size) -> None:
    device = "cuda" if run.gpu else "cpu"
    with run.measuring(size.case("µs per call")) as case:
        torch.manual_seed(1)
        has_channels = size.op in CHANNEL_CHAINS
        whole = (
            (8 if run.gpu else 1, size.rows, size.cols) if has_channels else (size.rows, size.cols)
        )
        x, other = (2 * torch.randn(whole, device=device).to(TYPES[size.type]) for _ in range(2))
        if size.op.endswith("_last"):
            x = x.unflatten(2, (128, -1)).contiguous(memory_format=torch.channels_last)
        w = (torch.rand(whole[1], device=device) / 2 + 0.5).to(x.dtype)
        chain, own = (CHAINS | CHANNEL_CHAINS)[size.op]
        out = own(x, other, w, None)
        calls: dict[str, Any] = {
            PRECISE: partial(own, x, other, w, out),
            EAGER: partial(chain, x, other, w),
        }
        if run.options.compile:
            calls[COMPILED] = partial(torch.compile(chain, dynamic=False), x, other, w)
        if has_channels and run.gpu:
            few = (x[:1], other[:1], w)
        else:
            few = (x[..., :16, :], other[..., :16, :], w[:16] if has_channels else w)
        truths = chain(*(each.double() for each in few))
        shares = {name: share_of_bound(call(), truths) for name, call in calls.items()}
        # ONNX Runtime cannot be held below this CPU's best instructions.
        best = [each for each in vecact.backends() if each != "cuda"][-1]
        if size.type == "f32" and run.options.backend == best:
            y = torch.empty_like(x)
            if session := bind_chain(size.op, *(each.numpy() for each in (x, other, w, y))):
                session()
                calls[RUNTIME], shares[RUNTIME] = session, share_of_bound((y,), truths[:1])

        inputs = 2 if "add" in size.op or "swiglu" in size.op else 1
        moved = x.nbytes * inputs + sum(each.nbytes for each in out)
        source, target = torch.ones(2, moved // 8, device=device)
        # In a graph, a GPU would give a large copy_ to its slower copy engine.
        calls["copy"] = (
            partial(torch.neg, source, out=target)
            if run.gpu
            else partial(ctypes.memmove, target.data_ptr(), source.data_ptr(), source.nbytes)
        )
        count, counter = 1, torch.zeros(1, device=device)

        def between_others(call: Call) -> Call:
            return lambda: (counter.add_(1), call())

        if run.gpu:  # As in cuda.py.
            count, stream = 200 if size.rows <= 32 else 2, torch.cuda.Stream()
            calls["other"] = lambda: None
            timers = {
                name: graph_timer(between_others(call), stream, count)
                for name, call in calls.items()
            }
        else:
            timers = {name: host_timer(call) for name, call in calls.items()}
        seconds = run.time(case, timers, 21 if size.rows <= 32 or run.gpu else 7)
        alone = seconds.pop("other", 0)
        case.contenders = [
            Contender(name, (taken - alone) * 1e6 / count, None, shares.get(name))
            for name, taken in seconds.items()
        ]
