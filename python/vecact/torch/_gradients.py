"""Backward passes by PyTorch's own kernels, from what a forward pass has saved.

Each takes the gradient of the result, the names that need one, and the op's arguments. It gives
the gradients by name, or None where the op's formula must be differentiated instead.
"""

import math
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import torch
from torch import Tensor

from ._formulas import parameter_type

Found = dict[str, Tensor | None] | None
_Slope = Callable[..., Tensor]  # Of the gradient, x or the result, and the scalars.

aten = torch.ops.aten

# These read the result, as PyTorch's do, and can be differentiated again.
OF_RESULT: dict[str, _Slope] = {
    "sigmoid": aten.sigmoid_backward,
    "tanh": aten.tanh_backward,
    "exp": torch.mul,
    "expm1": lambda gradient, y: gradient * (y + 1),
    "relu": lambda gradient, y: aten.threshold_backward(gradient, y, 0),
    "softmax": lambda gradient, y, axis: aten._softmax_backward_data(gradient, y, axis, y.dtype),
    "log_softmax": lambda gradient, y, axis: aten._log_softmax_backward_data(
        gradient, y, axis, y.dtype
    ),
}
_OF_INPUT: dict[str, _Slope] = {
    "gelu": aten.gelu_backward,
    "gelu_tanh": partial(aten.gelu_backward, approximate="tanh"),
    "silu": aten.silu_backward,
    "mish": aten.mish_backward,
    "softplus": lambda gradient, x: aten.softplus_backward(gradient, x, 1, 40),
    "softplus_beta": lambda gradient, x, beta: aten.softplus_backward(gradient, x, beta, 40),
    "log_sigmoid": lambda gradient, x: gradient * x.neg().sigmoid(),
    "elu": lambda gradient, x, alpha: aten.elu_backward(gradient, alpha, 1, 1, False, x),
    "leaky_relu": lambda gradient, x, slope: aten.leaky_relu_backward(gradient, x, slope, False),
    "hardsigmoid": lambda gradient, x: aten.hardtanh_backward(gradient, x, -3, 3) / 6,
    "hardswish": aten.hardswish_backward,
    "log": torch.div,
    "log1p": lambda gradient, x: gradient / (x + 1),
    "abs": lambda gradient, x: gradient * x.sign(),
    "neg": lambda gradient, _: -gradient,
    "identity": lambda gradient, _: gradient,
}
_OF_GATE = _OF_INPUT | {
    "relu": OF_RESULT["relu"],
    "sigmoid": lambda gradient, x: aten.sigmoid_backward(gradient, x.sigmoid()),
}


def unary(
    name: str, gradient: Tensor, _: object, x: Tensor, bias: Tensor | None = None, **scalars: Any
) -> Found:
    """For an op of OF_RESULT, x is the result. Autograd sums a bias's gradient to its shape."""
    if name in OF_RESULT:
        slope = OF_RESULT[name]
    elif name in _OF_INPUT and not torch.is_grad_enabled():
        slope, x = _OF_INPUT[name], x if bias is None else x + bias
    else:
        return None
    return dict.fromkeys(("x", "bias"), slope(gradient, x, *scalars.values()))


def gated(
    name: str,
    gradient: Tensor,
    wanted: Collection[str],
    x: Tensor,
    up: Tensor | None,
    interleaved: bool,
    **_: float,
) -> Found:
    slope = _OF_GATE.get(name.removesuffix("_and_mul"))
    if slope is None or torch.is_grad_enabled():
        return None
    gate, factor = x, up
    if factor is None:
        gate, factor = (x[..., ::2], x[..., 1::2]) if interleaved else x.chunk(2, -1)
    of_gate = of_up = None
    if "x" in wanted:
        of_gate = slope(gradient * factor, gate.expand_as(gradient))
    if "up" in wanted or up is None:
        of_up = getattr(torch.ops.vecact, name)(gate, gradient)
    if up is not None or of_gate is None or of_up is None:
        return {"x": of_gate, "up": of_up}
    return {"x": torch.stack((of_gate, of_up), -1 if interleaved else -2).reshape(x.shape)}


def _is_norm_alone(x: Tensor, stages: dict[str, Any], *parameters: Tensor | None) -> bool:
    """Whether it has no further stage, and its parameters are vectors."""
    further = ("residual", "activation", "gate", "codes")
    return (
        not torch.is_grad_enabled()
        and x.numel() > 0
        and all(stages.get(key) is None for key in further)
        and all(each is None or each.dim() == 1 for each in parameters)
    )


def rms_norm(
    gradients: list[Tensor],
    wanted: Collection[str],
    x: Tensor,
    weight: Tensor | None,
    eps: float,
    weight_offset: float,
    **stages: Any,
) -> Found:
    if not _is_norm_alone(x, stages, weight):
        return None
    h, gradient = x.to(parameter_type(x)), gradients[0].to(parameter_type(x))
    scale = (torch.linalg.vector_norm(h, dim=-1, keepdim=True) ** 2 / h.size(-1) + eps).rsqrt()
    z = h * scale
    of_weight = gradient * z
    along_z = of_weight
    if weight is not None:
        w = weight.to(h.dtype) + weight_offset
        gradient, along_z = gradient * w, of_weight * w
    of_x = torch.addcmul(gradient, z, along_z.mean(-1, keepdim=True), value=-1) * scale
    return {"x": of_x, "weight": of_weight if "weight" in wanted else None}


def centred_norm(
    gradients: list[Tensor],
    wanted: Collection[str],
    x: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    eps: float,
    groups: int | None = None,
    axis: int = -1,
    **stages: Any,
) -> Found:
    """A layer or a group norm. PyTorch's forward kernel is its quickest way to the moments."""
    if not _is_norm_alone(x, stages, weight, bias) or x.dim() < 2 or axis != (1 if groups else -1):
        return None
    size, dtype = x.size(axis), parameter_type(x)
    if any(each is not None and each.numel() != size for each in (weight, bias)):
        return None
    h, gradient = (each.to(dtype).contiguous() for each in (x, gradients[0]))
    w = h.new_ones(size) if weight is None else weight.to(dtype)
    names = ("x", "weight", "bias")
    mask = [name in wanted for name in names]
    if groups is None:
        _, *moments = aten.native_layer_norm(h, [size], None, None, eps)
        found = aten.native_layer_norm_backward(gradient, h, [size], *moments, w, w, mask)
    else:
        sizes = (h.size(0), size, math.prod(h.shape[2:]), groups)
        _, *moments = aten.native_group_norm(h, None, None, *sizes, eps)
        found = aten.native_group_norm_backward(gradient, h, *moments, w, *sizes, mask)
    return dict(zip(names, found, strict=True))
