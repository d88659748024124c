"""Whether two modules compute the same function.

Copies of both run in float64 on the CPU, where rounding cannot hide a different formula.
"""

import copy
import math
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from .modules import PROJECTIONS

TOLERANCE = 1e-6  # Of max(1, |y|). The two GELUs differ by 2e-4.


class _Projection(nn.Module):
    """Stands in for a layer of any size, with a result that tells it from the others."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.shift = PROJECTIONS.index(name)
        self.is_packed = name == "gate_up_proj"

    def forward(self, x: Tensor) -> Tensor:
        y = x.roll(self.shift, -1)
        return torch.cat((x, y), -1) if self.is_packed else y


class _SharedFiltersAsMatrices(TorchFunctionMode):
    """Applies a filter that all channels share as one matrix. PyTorch would loop over them."""

    def __torch_function__(
        self, function: Callable[..., Any], _types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        options = kwargs or {}
        if function in (torch.conv1d, torch.conv_transpose1d) and len(args) == 2:
            x, taps = args
            is_shared = taps.stride(0) == 0 and not taps.requires_grad
            is_depthwise = x.dim() == 3 and taps.shape[:2] == (x.size(1), 1)
            is_plain = options.get("groups") == taps.size(0) and options.get("bias") is None
            if is_shared and is_depthwise and is_plain:
                impulses = torch.eye(x.size(2), dtype=x.dtype)[:, None]
                return x @ function(impulses, taps[:1], **options | {"groups": 1})[:, 0]
        return function(*args, **options)


def _copy_to_probe(module: nn.Module, seed: int | None) -> nn.Module:
    """With a seed, the parameters are random: fresh ones are too alike to tell formulas apart."""
    substitutes: dict[int, object] = {
        id(child): _Projection(name)
        for name, child in module.named_children()
        if name in PROJECTIONS
    }
    random = torch.Generator().manual_seed(seed or 0)
    for name, own in sorted(module.named_parameters()):
        if name.partition(".")[0] in PROJECTIONS:
            continue
        is_random = seed is not None or own.is_meta
        values = 0.3 + torch.rand(own.shape, generator=random) if is_random else own.detach()
        substitutes[id(own)] = nn.Parameter(values.to("cpu", torch.float64, copy=True))
    return copy.deepcopy(module, substitutes).to("cpu", torch.float64)


def _inputs(module: nn.Module) -> Iterator[tuple[Tensor, bool]]:
    """Each with whether its values are of a usual size."""
    random = torch.Generator().manual_seed(1)
    own = next(module.parameters(), None)
    # Where there are no channels, far values show any clamp, and a matrix any use of an axis.
    shapes = [(2, 3, 200), (5, 40)] if own is None else [(2, own.numel(), 17), (1, own.numel(), 2)]
    for shape in shapes:
        x = 3 * torch.randn(shape, generator=random, dtype=torch.float64)
        yield x, True
        yield x**7 if own is None else 10 * x, False


def _results(module: nn.Module, x: Tensor, *, with_gradients: bool) -> list[Tensor]:
    """The output and what is left of the input; then the gradients, which may be made-up ones."""
    leaf = x.clone().requires_grad_(with_gradients)
    given = leaf.clone()
    y = module(given)
    if not isinstance(y, Tensor):
        return []
    if not with_gradients or not y.requires_grad:
        return [y, given]
    leaves = [leaf, *(each for _, each in sorted(module.named_parameters()))]
    weights = torch.arange(y.numel(), dtype=y.dtype).cos().view(y.shape)
    return [y, given, *torch.autograd.grad(y, leaves, weights, materialize_grads=True)]


def _distance(expected: list[Tensor], actual: list[Tensor]) -> float:
    if [each.shape for each in expected] != [each.shape for each in actual]:
        return math.inf
    errors = ((a - e).abs() / e.abs().clamp(min=1) for e, a in zip(expected, actual, strict=True))
    return max(float(each.detach().nan_to_num(math.inf).max()) for each in errors)


def difference(original: nn.Module, replacement: nn.Module) -> float:
    """The largest, over max(1, |y|), or else the first that is past the tolerance."""
    worst = 0.0
    with (
        torch.random.fork_rng(devices=[]),
        torch.inference_mode(False),
        torch.enable_grad(),
        torch.device("cpu"),
        _SharedFiltersAsMatrices(),
    ):
        for seed, is_training in ((1, False), (None, True)):
            pair = [
                _copy_to_probe(each, seed).train(is_training) for each in (original, replacement)
            ]
            for x, is_usual in _inputs(pair[1]):
                worst = max(
                    worst, _distance(*(_results(m, x, with_gradients=is_usual) for m in pair))
                )
                if worst > TOLERANCE:
                    return worst
        # A module may widen its result on purpose.
        narrow = pair[0].to(torch.bfloat16)(x.to(torch.bfloat16))
        return worst if narrow.dtype == torch.bfloat16 else math.inf
