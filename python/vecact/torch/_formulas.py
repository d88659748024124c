"""The ops in PyTorch's own terms, from which autograd derives their gradients."""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

Formula = Callable[..., Tensor]

_HALF_KAISER = (
    0.0020289664,
    0.0093894639,
    -0.0255434641,
    -0.0576573755,
    0.1285726091,
    0.4432098001,
)
KAISER = _HALF_KAISER + _HALF_KAISER[::-1]

_gelu_tanh = partial(functional.gelu, approximate="tanh")

UNARY: dict[str, Formula] = {
    "sigmoid": torch.sigmoid,
    "gelu": functional.gelu,
    "gelu_tanh": _gelu_tanh,
    "gelu_quick": lambda x: x * torch.sigmoid(1.702 * x),
    "silu": functional.silu,
    "tanh": torch.tanh,
    "softcap": lambda x, cap: cap * torch.tanh(x / cap),
    "softplus": lambda x: -functional.logsigmoid(-x),
    "log_sigmoid": functional.logsigmoid,
    "mish": functional.mish,
    "elu": functional.elu,
    "relu": torch.relu,
    "relu2": lambda x: torch.relu(x) ** 2,
    "leaky_relu": functional.leaky_relu,
    "clamp": torch.clamp,
    "hardsigmoid": lambda x: functional.relu6(x + 3) / 6,
    "hardswish": functional.hardswish,
    "identity": torch.clone,
    "exp": torch.exp,
    "expm1": torch.expm1,
    "log": torch.log,
    "log1p": torch.log1p,
    "abs": torch.abs,
    "neg": torch.neg,
    "affine": lambda x, scale, shift: scale * x + shift,
}


def _look_up(name: str) -> Formula:
    if name not in UNARY:
        raise NotImplementedError(f"vecact.torch has no gradient for {name}")
    return UNARY[name]


def unary(name: str, x: Tensor, bias: Tensor | None, **scalars: float) -> Tensor:
    return _look_up(name)(x if bias is None else x + bias, *scalars.values())


def gated(name: str, x: Tensor, up: Tensor | None, interleaved: bool, **scalars: float) -> Tensor:
    if up is None:
        x, up = (x[..., ::2], x[..., 1::2]) if interleaved else x.chunk(2, dim=-1)
    if name != "clamped_swiglu":
        return _look_up(name.removesuffix("_and_mul"))(x) * up
    alpha, limit, beta = scalars.values()
    gate = x.clamp(max=limit)
    return gate * torch.sigmoid(alpha * gate) * (up.clamp(-limit, limit) + beta)


def softmax(x: Tensor, axis: int) -> Tensor:
    return torch.softmax(x, axis)


def log_softmax(x: Tensor, axis: int) -> Tensor:
    return torch.log_softmax(x, axis)


def parameter_type(x: Tensor) -> torch.dtype:
    return torch.float64 if x.dtype == torch.float64 else torch.float32


def _along(values: Tensor, x: Tensor, axis: int) -> Tensor:
    """A parameter, shaped to broadcast against x."""
    values = values.to(x.device, parameter_type(x))
    if values.numel() == 1:
        return values.reshape(())
    axis %= x.dim()
    shape = [1] * x.dim()
    shape[axis] = x.shape[axis]
    if values.numel() != x.shape[axis]:
        batch_axes = min(axis, x.dim() - 2)
        shape[:batch_axes] = x.shape[:batch_axes]
    return values.reshape(shape)


def snake(
    x: Tensor,
    alpha: Tensor,
    gain: Tensor | None,
    axis: int,
    beta: Tensor | None,
    model: str,
    scale: Tensor | None = None,
    shift: Tensor | None = None,
) -> Tensor:
    if model not in ("plain", "dac", "log_beta"):
        raise ValueError(f"model={model!r} is unknown; the choices are 'plain', 'dac', 'log_beta'")
    a = _along(alpha, x, axis)
    denominator = a if beta is None else _along(beta, x, axis)
    if model == "log_beta":
        a, denominator = a.exp(), denominator.exp()
    if model != "plain":
        denominator = denominator + 1e-9
    # At the pole the gain is 0, and its gradient must not be NaN.
    is_finite = denominator.reciprocal().isfinite()
    g = is_finite / denominator.where(is_finite, 1) if gain is None else _along(gain, x, axis)

    v = x.to(a.dtype)
    if scale is not None:
        v = v * _along(scale, x, axis)
    if shift is not None:
        v = v + _along(shift, x, axis)
    return (v + g * torch.sin(a * v) ** 2).to(x.dtype)


def _filter(convolve: Formula, x: Tensor, taps: Sequence[float]) -> Tensor:
    # In float64 on a CPU, a batch beats as many groups on short signals, such as patch's probes.
    groups = 1 if x.device.type == "cpu" and x.dtype == torch.float64 else x.size(1)
    weights = x.new_tensor(taps).repeat(groups, 1, 1)
    y = convolve(x.reshape(-1, groups, x.size(2)), weights, stride=2, groups=groups)
    return y.reshape(x.size(0), x.size(1), -1)


def snake_antialiased(
    x: Tensor,
    alpha: Tensor,
    gain: Tensor | None,
    axis: int,
    beta: Tensor | None,
    model: str,
    up: Sequence[float] | None,
    down: Sequence[float] | None,
) -> Tensor:
    if x.numel() == 0:
        return x.clone()
    signals = x[None] if x.dim() == 1 else x.movedim(axis, -2)
    u = signals.reshape(-1, *signals.shape[-2:]).to(parameter_type(x))
    u = functional.pad(u, (5, 5), mode="replicate")
    u = 2 * _filter(functional.conv_transpose1d, u, up or KAISER)[..., 15:-15]
    u = functional.pad(snake(u, alpha, gain, 1, beta, model), (5, 6), mode="replicate")
    y = _filter(functional.conv1d, u, down or KAISER).reshape(signals.shape)
    return (y[0] if x.dim() == 1 else y.movedim(-2, axis)).to(x.dtype)
