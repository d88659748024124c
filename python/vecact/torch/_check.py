"""Whether two modules compute the same function.

Copies of both run in float64 on the CPU, where rounding cannot hide a different formula.
"""

import copy
from collections.abc import Iterator

import torch
from torch import Tensor, nn

from ._candidates import PROJECTIONS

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


def _inputs(module: nn.Module) -> Iterator[Tensor]:
    random = torch.Generator().manual_seed(1)
    own = next(module.parameters(), None)
    # Where there are no channels, far values show any clamp, and a matrix any use of an axis.
    shapes = [(2, 3, 200), (5, 40)] if own is None else [(2, own.numel(), 17), (1, own.numel(), 2)]
    for shape in shapes:
        x = 3 * torch.randn(shape, generator=random, dtype=torch.float64)
        yield x
        yield x**7 if own is None else 10 * x


def difference(original: nn.Module, replacement: nn.Module) -> float:
    """The largest, over max(1, |y|). It is infinite if they differ in more than rounding could."""
    worst = 0.0
    with torch.random.fork_rng(devices=[]), torch.no_grad(), torch.device("cpu"):
        for seed, is_training in ((1, False), (None, True)):
            theirs, ours = (
                _copy_to_probe(m, seed).train(is_training) for m in (original, replacement)
            )
            for x in _inputs(ours):
                given = x.clone()
                expected, y = theirs(given), ours(x)
                if not isinstance(expected, Tensor) or expected.shape != y.shape:
                    return float("inf")
                error = (y - expected).abs() / expected.abs().clamp(min=1)
                worst = max(worst, float(error.nan_to_num(float("inf")).max()))
                if worst > TOLERANCE or not torch.equal(given, x):
                    return float("inf")
    return worst
