"""A forward and a backward pass of both Snakes on a GPU, beside a copy of as many bytes."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

import vecact.torch

from ..results import PRECISE, Contender
from ..run import Run
from ..timing import Call
from .cuda import graph_timer
from .problem import EAGER, HALF_KAISER, TYPES, Size, antialiased

Layer = Callable[[Tensor, Tensor], Tensor]

BATCH = 8
SIZES = [
    Size(op, kind, 384, 22016) for op in ("snake", "snake_antialiased") for kind in ("f32", "bf16")
]


def measure(run: Run, size: Size) -> None:
    stream = torch.cuda.Stream()
    with run.measuring(size.case("µs per call")) as case, torch.cuda.stream(stream):
        torch.manual_seed(1)
        x, dy = 2 * torch.randn(2, BATCH, size.rows, size.cols, device="cuda").to(TYPES[size.type])
        alpha = torch.rand(size.rows, 1, device="cuda") + 0.5

        taps = torch.tensor(HALF_KAISER + HALF_KAISER[::-1], dtype=torch.float64, device="cuda")

        def step(layer: Layer, x: Tensor, alpha: Tensor, dy: Tensor) -> tuple[Tensor, ...]:
            given = [each.detach().requires_grad_() for each in (x, alpha)]
            return torch.autograd.grad(layer(*given), given, dy)

        def theirs(x: Tensor, alpha: Tensor) -> Tensor:
            rows, a = x.flatten(0, 1), alpha.repeat(len(x), 1)

            def plain(u: Tensor) -> Tensor:
                return u + torch.sin(a * u) ** 2 / a

            filtered = partial(antialiased, plain, taps.to(x.dtype).repeat(len(a), 1, 1))
            return (plain if size.op == "snake" else filtered)(rows).view_as(x)

        own = partial(step, getattr(vecact.torch, size.op))
        truths = step(theirs, x[:1].double(), alpha.double(), dy[:1].double())
        errors = (
            (found - truth).norm() / truth.norm()
            for found, truth in zip(own(x[:1], alpha, dy[:1]), truths, strict=True)
        )
        share = float(max(errors)) / (16 * torch.finfo(x.dtype).eps)
        source, target = torch.ones(2, 5 * x.nbytes // 8, device="cuda")
        calls: dict[str, Call] = {
            PRECISE: partial(own, x, alpha, dy),
            EAGER: partial(step, theirs, x, alpha.to(x.dtype), dy),
            "copy": partial(torch.neg, source, out=target),
        }
        for call in calls.values():
            call()
        timers = {name: graph_timer(call, stream, 1) for name, call in calls.items()}
        case.contenders = [
            Contender(name, taken * 1e6, None, share if name == PRECISE else None)
            for name, taken in run.time(case, timers, 5).items()
        ]
