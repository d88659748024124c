"""The backward pass of both Snakes by vecact's kernels, in the form of _gradients.py."""

import math
from collections.abc import Collection
from typing import Any

import torch
from torch import Tensor

from .. import _core
from ._formulas import Taps, parameter_type
from ._gradients import Found
from ._ops import DEVICES, LIBRARY

LIBRARY.define(
    "snake_backward(Tensor x, Tensor gradient, Tensor alpha, Tensor? beta, str model, "
    "bool is_last, bool is_filtered, Tensor? up, Tensor? down) -> (Tensor, Tensor)"
)
for _device in DEVICES:
    LIBRARY.impl("snake_backward", _core._for_pytorch["_snake_backward"], _device)
_KERNEL = torch.ops.vecact.snake_backward.default


@torch.library.register_fake("vecact::snake_backward", lib=LIBRARY)  # type: ignore[untyped-decorator]
def _results(x: Tensor, _: Tensor, alpha: Tensor, beta: Tensor | None, *rest: Any) -> Any:
    dx = x.new_empty(x.mT.shape).mT if rest[1] else x.new_empty(x.shape)
    return dx, x.new_empty((1 if beta is None else 2, x.size(1)), dtype=parameter_type(x))


def _signals(x: Tensor, axis: int | None, is_filtered: bool) -> Tensor:
    """As [batch, channels, time]. Without filters, any axes can pass for time."""
    if axis is None:
        return x.reshape(1, 1, -1)
    if x.dim() == 3 and axis == 1:
        return x
    channels = x.size(axis)
    if axis == x.dim() - 1:
        return x.reshape(-1, x.size(-2) if is_filtered else x.numel() // channels, channels).mT
    if is_filtered:
        return x.movedim(axis, -2).reshape(-1, channels, x.size(-1))
    return x.reshape(math.prod(x.shape[:axis]), channels, -1)


def _restored(signals: Tensor, x: Tensor, axis: int | None, is_filtered: bool) -> Tensor:
    if x.dim() == 3 and axis == 1:
        return signals
    if axis == x.dim() - 1:
        return signals.mT.reshape(x.shape)
    if axis is not None and is_filtered:
        return signals.reshape(x.movedim(axis, -2).shape).movedim(-2, axis)
    return signals.reshape(x.shape)


def backward(
    is_filtered: bool,
    gradient: Tensor,
    wanted: Collection[str],
    x: Tensor,
    alpha: Tensor,
    gain: Tensor | None,
    axis: int,
    beta: Tensor | None,
    model: str,
    up: Taps = None,
    down: Taps = None,
    scale: Tensor | None = None,
    shift: Tensor | None = None,
) -> Found:
    is_usual = scale is None and shift is None and "up" not in wanted and "down" not in wanted
    if torch.is_grad_enabled() or not is_usual or x.numel() == 0:
        return None
    parameters = {"alpha": alpha, "gain": gain, "beta": beta}
    given = {name: each for name, each in parameters.items() if each is not None}
    is_uniform = all(each.numel() == 1 for each in given.values())
    has_channels = x.dim() > 1 if is_filtered else not is_uniform
    along = axis % x.dim() if has_channels else None
    signals = _signals(x, along, is_filtered)
    dx, sums = _KERNEL(
        signals,
        _signals(gradient, along, is_filtered),
        alpha,
        beta if gain is None else gain,
        model if gain is None else "gain",
        bool(signals.stride(1) == 1 and signals.stride(2) != 1),
        is_filtered,
        *(
            torch.tensor(t, dtype=torch.float64, device="cpu") if isinstance(t, list) else t
            for t in (up, down)
        ),
    )
    found: dict[str, Tensor | None] = {"x": _restored(dx, x, along, is_filtered)}
    for row, (name, each) in enumerate(given.items()):
        found[name] = (sums[row].sum() if each.numel() == 1 else sums[row]).reshape(each.shape)
    return found
