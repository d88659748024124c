"""Snake and anti-aliased Snake."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from . import _formulas
from ._functions import OPS
from ._ops import Argument, Op, X, like_x, optional, refuse_gradient
from ._snake_gradients import backward
from ._stages import StagedOp

Values = Tensor | float | Sequence[float]

_SNAKE = (
    *(X, Argument("Tensor", "alpha"), optional("gain"), Argument("int", "axis", 1)),
    *(optional("beta"), Argument("str", "model", "plain")),
)
OPS["snake"] = Op(
    "snake",
    [*_SNAKE, optional("scale"), optional("shift")],
    _formulas.snake,
    gradients=partial(backward, False),
)
OPS["snake_antialiased"] = Op(
    "snake_antialiased",
    [*_SNAKE, Argument("float[]?", "up", None), Argument("float[]?", "down", None)],
    _formulas.snake_antialiased,
    gradients=partial(backward, True),
)
OPS["snake_filtered"] = Op(  # The same with tensors of taps, which a schema must tell from lists.
    "snake_filtered",
    [*_SNAKE, optional("up"), optional("down")],
    _formulas.snake_antialiased,
    kernel="snake_antialiased",
    gradients=partial(backward, True),
)


def _after_sum(
    op: Op, /, x: Tensor, bias: Tensor | None, residual: Tensor | None, **rest: Any
) -> Any:
    h = x
    if bias is not None:
        h = h + _formulas.along(bias, x, rest["axis"])
    if residual is not None:
        h = (residual + h).to(x.dtype)
    y = op.call(h, *(rest.get(key) for key in op.names[1:-1])).to(x.dtype)
    return y if residual is None else (y, h)


def _staged(name: str, plain: Op, *taps: Argument) -> StagedOp:
    arguments = [*_SNAKE, *taps, optional("bias"), optional("residual")]
    formula = partial(_after_sum, plain)
    return StagedOp(f"{name}_staged", arguments, formula, like_x, name)


WITH_RESIDUAL = {
    "snake": _staged("snake", OPS["snake"]),
    "snake_filtered": _staged(
        "snake_antialiased", OPS["snake_filtered"], optional("up"), optional("down")
    ),
}


def as_tensor(values: Values | None, x: Tensor) -> Values | None:
    if values is None or isinstance(values, (Tensor, torch.fx.Proxy)):
        return values
    if isinstance(values, (int, float)):
        return x.new_full((), values, dtype=_formulas.parameter_type(x))
    refuse_gradient("a list's element", values)
    return torch.as_tensor(values, dtype=_formulas.parameter_type(x), device=x.device)


def snake(
    x: Tensor,
    alpha: Values,
    gain: Values | None = None,
    *,
    axis: int = 1,
    beta: Values | None = None,
    model: str = "plain",
    scale: Values | None = None,
    shift: Values | None = None,
    bias: Tensor | None = None,
    residual: Tensor | None = None,
    accuracy: str = "precise",
) -> Any:
    """As vecact.snake."""
    shared = (x, as_tensor(alpha, x), as_tensor(gain, x), axis, as_tensor(beta, x), model)
    if bias is None and residual is None:
        return OPS["snake"].call(*shared, as_tensor(scale, x), as_tensor(shift, x), accuracy)
    if scale is not None or shift is not None:
        raise ValueError("scale and shift go with neither bias nor residual")
    return WITH_RESIDUAL["snake"].run(*shared, bias, residual, accuracy=accuracy)


def snake_antialiased(
    x: Tensor,
    alpha: Values,
    gain: Values | None = None,
    *,
    axis: int = 1,
    beta: Values | None = None,
    model: str = "plain",
    up: Tensor | Sequence[float] | None = None,
    down: Tensor | Sequence[float] | None = None,
    bias: Tensor | None = None,
    residual: Tensor | None = None,
    accuracy: str = "precise",
) -> Any:
    """As vecact.snake_antialiased."""
    shared = (x, as_tensor(alpha, x), as_tensor(gain, x), axis, as_tensor(beta, x), model)
    if bias is not None or residual is not None:
        taps = (as_tensor(up, x), as_tensor(down, x))
        return WITH_RESIDUAL["snake_filtered"].run(
            *shared, *taps, bias, residual, accuracy=accuracy
        )
    if isinstance(up, (Tensor, torch.fx.Proxy)) or isinstance(down, (Tensor, torch.fx.Proxy)):
        return OPS["snake_filtered"].call(*shared, as_tensor(up, x), as_tensor(down, x), accuracy)
    refuse_gradient("a list's element", (up, down))
    return OPS["snake_antialiased"].call(*shared, up, down, accuracy)
