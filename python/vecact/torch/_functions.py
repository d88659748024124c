"""The functions of vecact.torch."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor

from .. import _core
from . import _formulas
from ._dispatch import refuse_gradient, register

Values = Tensor | float | Sequence[float]


def _gated_output(x: Tensor, up: Tensor | None, **_: object) -> Tensor:
    if up is not None:
        return x.new_empty(torch.broadcast_shapes(x.shape, up.shape))
    return x.new_empty((*x.shape[:-1], x.shape[-1] // 2) if x.dim() else ())


def _register_activation(name: str) -> Callable[..., Tensor]:
    kind, defaults = _core._activations[name]
    # A schema has no word for infinity, so None stands for such a default.
    scalars = ""
    for key, value in defaults.items():
        is_infinite = value in (math.inf, -math.inf)
        default = "" if value is None else f"={value}"
        scalars += f", float? {key}=None" if is_infinite else f", float {key}{default}"
    if kind == "unary":
        schema = f"Tensor x{scalars}, Tensor? bias=None"
        return register(name, schema, partial(_formulas.unary, name))
    schema = f"Tensor x, Tensor? up=None{scalars}, bool interleaved=False"
    return register(name, schema, partial(_formulas.gated, name), _gated_output)


ACTIVATIONS = {name: _register_activation(name) for name in _core._activations}

softmax = register("softmax", "Tensor x, int axis=-1", _formulas.softmax)
log_softmax = register("log_softmax", "Tensor x, int axis=-1", _formulas.log_softmax)

_SNAKE = (
    'Tensor x, Tensor alpha, Tensor? gain=None, int axis=1, Tensor? beta=None, str model="plain"'
)
_snake = register("snake", f"{_SNAKE}, Tensor? scale=None, Tensor? shift=None", _formulas.snake)
_snake_antialiased = register(
    "snake_antialiased",
    f"{_SNAKE}, float[]? up=None, float[]? down=None",
    _formulas.snake_antialiased,
)


def _tensor(values: Values | None, x: Tensor) -> Values | None:
    if isinstance(values, (int, float)):
        return x.new_full((), values, dtype=_formulas.parameter_type(x))
    if values is None or isinstance(values, (Tensor, torch.fx.Proxy)):
        return values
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
    accuracy: str = "precise",
) -> Tensor:
    """As vecact.snake."""
    return _snake(
        x,
        _tensor(alpha, x),
        _tensor(gain, x),
        axis=axis,
        beta=_tensor(beta, x),
        model=model,
        scale=_tensor(scale, x),
        shift=_tensor(shift, x),
        accuracy=accuracy,
    )


def snake_antialiased(
    x: Tensor,
    alpha: Values,
    gain: Values | None = None,
    *,
    axis: int = 1,
    beta: Values | None = None,
    model: str = "plain",
    up: Sequence[float] | None = None,
    down: Sequence[float] | None = None,
    accuracy: str = "precise",
) -> Tensor:
    """As vecact.snake_antialiased. The taps are numbers, and so have no gradient."""
    if isinstance(up, Tensor) or isinstance(down, Tensor):
        raise TypeError("up and down must be lists of 12 numbers: pass filter.flatten().tolist()")
    return _snake_antialiased(
        x,
        _tensor(alpha, x),
        _tensor(gain, x),
        axis=axis,
        beta=_tensor(beta, x),
        model=model,
        up=up,
        down=down,
        accuracy=accuracy,
    )
