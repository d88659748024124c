"""Norms and quantisation."""

from typing import Any

from torch import Tensor

from .._quantize import Quantize
from . import _formulas, _gradients
from ._functions import OPS, QUANTIZING
from ._ops import Argument, X, like_x, optional
from ._snakes import Values, as_tensor
from ._stages import StagedOp


def _row_major(x: Tensor, **_: object) -> Tensor:
    return x.new_empty(x.shape)


def _standardised(h: Tensor, eps: float, is_centred: bool = True) -> Tensor:
    """Along the last axis, and not yet rounded to 16 bits."""
    d = h.to(_formulas.parameter_type(h))
    for _ in range(2 if is_centred else 0):  # The second takes what an f32 mean cannot hold.
        d = d - d.mean(-1, keepdim=True)
    return d * (d.square().mean(-1, keepdim=True) + eps).rsqrt()


def _affine(z: Tensor, weight: Tensor | None, bias: Tensor | None) -> Tensor:
    n = z if weight is None else z * weight.to(z.dtype)
    return n if bias is None else n + bias.to(z.dtype)


def _activated(n: Tensor, name: str | None, gate: Tensor | None = None) -> Tensor:
    if gate is not None:
        op = OPS.get(f"{name or 'silu'}_and_mul") or OPS.get(name or "")
        if op is None or "up" not in op.names:
            raise ValueError(f"activation={name!r} is no gated op")
        return op.call(gate, n)
    if name is not None and (name not in OPS or OPS[name].tensors != ("x", "bias")):
        raise ValueError(f"activation={name!r} is no op of one input")
    return n if name is None else OPS[name].call(n)


def _rms_norm(
    x: Tensor,
    weight: Tensor | None,
    eps: float,
    weight_offset: float,
    residual: Tensor | None,
    activation: str | None,
    gate: Tensor | None,
) -> Any:
    if weight is None and weight_offset != 0:
        raise ValueError("weight_offset needs a weight")
    h = x if residual is None else residual + x
    z = _standardised(h, eps, is_centred=False)
    n = z if weight is None else z * (weight.to(z.dtype) + weight_offset)
    y = _activated(n.to(x.dtype), activation, gate)
    return y if residual is None else (y, h)


def _layer_norm(
    x: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    eps: float,
    residual: Tensor | None,
    activation: str | None,
) -> Any:
    h = x if residual is None else residual + x
    y = _activated(_affine(_standardised(h, eps), weight, bias).to(x.dtype), activation)
    return y if residual is None else (y, h)


def _group_norm(
    x: Tensor,
    groups: int,
    weight: Tensor | None,
    bias: Tensor | None,
    eps: float,
    axis: int,
    residual: Tensor | None,
    activation: str | None,
    **snake: Any,
) -> Any:
    if groups < 1 or x.size(axis) % groups != 0:
        raise ValueError(f"groups={groups} does not divide the {x.size(axis)} channels")
    h = x if residual is None else residual + x
    first = min(axis % x.dim(), 1)
    signals = h.movedim(axis, first)
    z = _standardised(signals.unflatten(first, (groups, -1)).flatten(first + 1), eps)
    z = z.reshape(signals.shape).movedim(first, axis)
    weight, bias = (None if p is None else _formulas.along(p, x, axis) for p in (weight, bias))
    n = _affine(z, weight, bias).to(x.dtype)
    if activation == "snake":
        if snake["alpha"] is None:
            raise TypeError("alpha must be a number, a list or an array, not None")
        y = OPS["snake"].call(n, snake["alpha"], snake["gain"], axis, snake["beta"], snake["model"])
    elif snake["model"] != "plain" or any(snake[k] is not None for k in ("alpha", "gain", "beta")):
        raise ValueError("alpha, gain, beta and model need activation='snake'")
    else:
        y = _activated(n, activation)
    return y if residual is None else (y, h)


_EPS, _STAGES = Argument("float", "eps"), (optional("residual"), optional("activation", "str"))
_WEIGHTS = (optional("weight"), optional("bias"))
_RMS_NORM = StagedOp(
    "rms_norm",
    [
        X,
        optional("weight"),
        _EPS._replace(default=1e-06),
        Argument("float", "weight_offset", 0.0),
        *_STAGES,
        optional("gate"),
    ],
    _rms_norm,
    _row_major,
    gradients=_gradients.rms_norm,
)
_LAYER_NORM = StagedOp(
    "layer_norm",
    [X, *_WEIGHTS, _EPS._replace(default=1e-5), *_STAGES],
    _layer_norm,
    _row_major,
    gradients=_gradients.centred_norm,
)
_GROUP_NORM = StagedOp(
    "group_norm",
    [
        X,
        Argument("int", "groups"),
        *_WEIGHTS,
        _EPS._replace(default=1e-05),
        Argument("int", "axis", 1),
        *_STAGES,
        *map(optional, ("alpha", "gain", "beta")),
        Argument("str", "model", "plain"),
    ],
    _group_norm,
    like_x,
    gradients=_gradients.centred_norm,
)
_QUANTIZE = StagedOp("quantize", [X], lambda x: x, _row_major)
OPS.update(rms_norm=_RMS_NORM, layer_norm=_LAYER_NORM, group_norm=_GROUP_NORM)
QUANTIZING.update({None: _QUANTIZE, _RMS_NORM: _RMS_NORM, _LAYER_NORM: _LAYER_NORM})


def rms_norm(
    x: Tensor,
    weight: Tensor | None = None,
    *,
    eps: float = 1e-6,
    weight_offset: float = 0,
    residual: Tensor | None = None,
    activation: str | None = None,
    quantize: Quantize | None = None,
    gate: Tensor | None = None,
    accuracy: str = "precise",
) -> Any:
    """As vecact.rms_norm."""
    arguments = (x, weight, eps, weight_offset, residual, activation, gate)
    return _RMS_NORM.run(*arguments, quantize=quantize, accuracy=accuracy)


def layer_norm(
    x: Tensor,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    *,
    eps: float = 1e-5,
    residual: Tensor | None = None,
    activation: str | None = None,
    quantize: Quantize | None = None,
    accuracy: str = "precise",
) -> Any:
    """As vecact.layer_norm."""
    arguments = (x, weight, bias, eps, residual, activation)
    return _LAYER_NORM.run(*arguments, quantize=quantize, accuracy=accuracy)


def group_norm(
    x: Tensor,
    groups: int,
    weight: Values | None = None,
    bias: Values | None = None,
    *,
    eps: float = 1e-5,
    axis: int = 1,
    residual: Tensor | None = None,
    activation: str | None = None,
    alpha: Values | None = None,
    gain: Values | None = None,
    beta: Values | None = None,
    model: str = "plain",
    accuracy: str = "precise",
) -> Any:
    """As vecact.group_norm."""
    arguments = (x, groups, as_tensor(weight, x), as_tensor(bias, x), eps, axis, residual)
    snake = (as_tensor(alpha, x), as_tensor(gain, x), as_tensor(beta, x), model)
    return _GROUP_NORM.run(*arguments, activation, *snake, accuracy=accuracy)


def quantize(x: Tensor, spec: Quantize) -> Any:
    """As vecact.quantize."""
    if spec is None:
        raise TypeError("spec must be a vecact.Quantize, not None")
    return _QUANTIZE.run(x, quantize=spec)
