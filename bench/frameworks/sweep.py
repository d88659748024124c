"""Each family of ops over shapes, strides and kinds of value, to find its slow cases.

A case is timed beside PyTorch, and beside the same op on a dense square of usual values.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

import vecact

from ..results import PRECISE, USUAL_CASE, Case, Contender
from ..run import Run
from ..timing import host_timer
from . import problem
from .problem import EAGER, TYPES

SIDE = 512
ELEMENTS = SIDE * SIDE
WIDTHS = (1, 2, 3, 7, 16, 33, 128, SIDE, ELEMENTS // 16, ELEMENTS // 2)

# Each gives a view of [rows, cols], from a function that makes dense matrices.
Dense = Callable[[int, int], Tensor]
STRIDES: dict[str, Callable[[Dense, int, int], Tensor]] = {
    "dense": lambda dense, rows, cols: dense(rows, cols),
    "gaps": lambda dense, rows, cols: dense(rows, cols + 3)[:, :cols],
    "every_other": lambda dense, rows, cols: dense(rows, 2 * cols)[:, ::2],
    "transposed": lambda dense, rows, cols: dense(cols, rows).T,
    "one_row": lambda dense, rows, cols: dense(1, cols).expand(rows, cols),
    "one_column": lambda dense, rows, cols: dense(rows, 1).expand(rows, cols),
}
# The factor on normal(0, 1).
VALUES = {
    "zero": 0,
    "wide": 30,
    "tiny": 1e-20,
    "subnormal": 3e-39,
    "inf": math.inf,
    "nan": math.nan,
}

Function = Callable[..., Tensor]


@dataclass(frozen=True)
class Op:
    """Both functions take x, and then what `others` makes for it."""

    ours: Function
    theirs: Function
    others: Callable[[Tensor], tuple[Tensor, ...]] = lambda _: ()


def like(x: Tensor, *shape: int) -> Tensor:
    return (torch.rand(shape) + 0.5).to(x.dtype)


def one_row(x: Tensor) -> tuple[Tensor]:
    return (like(x, x.shape[1]),)


def one_matrix(x: Tensor) -> tuple[Tensor]:
    return (like(x, *x.shape),)


def snake(name: str, axis: int) -> Op:
    def theirs(x: Tensor, a: Tensor, g: Tensor) -> Tensor:
        function = problem.snake(name, a[:, None].to(x.dtype), g[:, None].to(x.dtype))
        return function(x.movedim(axis, 0)).movedim(0, axis)

    def parameters(x: Tensor) -> tuple[Tensor, Tensor]:
        return like(x, x.shape[axis]).float(), like(x, x.shape[axis]).float()

    return Op(partial(getattr(vecact, name), axis=axis), theirs, parameters)


def along_each_axis(name: str, theirs: Function) -> dict[str, Op]:
    return {
        f"{name}_{what}": Op(partial(getattr(vecact, name), axis=axis), partial(theirs, dim=axis))
        for what, axis in (("rows", 1), ("columns", 0))
    }


OPS = {
    "gelu": Op(vecact.gelu, functional.gelu),
    "gelu_biased": Op(
        lambda x, b: vecact.gelu(x, bias=b), lambda x, b: functional.gelu(x + b), one_row
    ),
    "add": Op(lambda x, a: vecact.add(a, x), lambda x, a: a + x, one_matrix),
    "silu_and_mul": Op(vecact.silu_and_mul, lambda x, up: functional.silu(x) * up, one_matrix),
    "snake_first": snake("snake", 0),
    "snake_last": snake("snake", 1),
    "antialiased_first": snake("snake_antialiased", 0),
    "antialiased_last": snake("snake_antialiased", 1),
    "sum": Op(vecact.sum, torch.sum),
    "max": Op(vecact.max, torch.amax),
    **along_each_axis("sum", torch.sum),
    **along_each_axis("max", torch.amax),
    **along_each_axis("softmax", torch.softmax),
    "layer_norm": Op(vecact.layer_norm, lambda x, w: functional.layer_norm(x, w.shape, w), one_row),
}


@dataclass(frozen=True)
class Point:
    op: str
    cols: int = SIDE
    strides: str = "dense"
    values: str = ""

    def arguments(self, dtype: torch.dtype) -> tuple[Tensor, ...]:
        def dense(rows: int, cols: int) -> Tensor:
            return (VALUES.get(self.values, 2) * torch.randn(rows, cols)).to(dtype)

        torch.manual_seed(1)
        x = STRIDES[self.strides](dense, ELEMENTS // self.cols, self.cols)
        return x, *OPS[self.op].others(x)


def layouts() -> Iterator[Point]:
    return (Point(op, cols, strides) for op in OPS for strides in STRIDES for cols in WIDTHS)


def values() -> Iterator[Point]:
    return (Point(op, values=kind) for op in OPS for kind in VALUES)


def share_of_bound(result: Tensor, truth: Tensor) -> float:
    """The bound only tells whether this is the op. Peers differ on what is not finite."""
    is_finite = truth.abs() < torch.finfo(result.dtype).max
    size = truth.where(is_finite, 0).abs()
    allowed = 2**-5 * size.clamp(min=max(float(size.mean()), 2**-6))
    return float(((result - truth).abs() / allowed).where(is_finite, 0).max())


def measure(run: Run, point: Point) -> None:
    op, dtype = OPS[point.op], getattr(torch, run.options.dtype)
    kind = next(name for name, each in TYPES.items() if each == dtype)
    shape = f"{ELEMENTS // point.cols}x{point.cols}"
    with run.measuring(Case(point.op, kind, shape, point.values or point.strides)) as case:
        given = point.arguments(dtype)
        calls = {
            PRECISE: partial(op.ours, *given),
            USUAL_CASE: partial(op.ours, *Point(point.op).arguments(dtype)),
            EAGER: partial(op.theirs, *given),
        }
        truth = op.theirs(*(each.double() for each in given))
        shares = {PRECISE: share_of_bound(calls[PRECISE](), truth)}
        seconds = run.time(case, {name: host_timer(call) for name, call in calls.items()}, 5)
        for name, taken in seconds.items():
            case.contenders.append(Contender(name, taken / ELEMENTS * 1e9, None, shares.get(name)))
