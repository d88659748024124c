"""Modules that load the state dicts of the ones that they replace."""

import inspect
from typing import Any

import torch
from torch import Tensor, nn
from torch.compiler import is_dynamo_compiling

from .. import _core
from ._formulas import KAISER
from ._functions import ACTIVATIONS, snake, snake_antialiased

PROJECTIONS = ("gate_proj", "up_proj", "gate_up_proj", "down_proj")


def _check_accuracy(accuracy: str) -> str:
    if accuracy not in ("precise", "fast"):
        raise ValueError(f"accuracy={accuracy!r} is unknown; the choices are 'precise', 'fast'")
    return accuracy


def _signals(x: Tensor) -> Tensor:
    """The originals disagree about which axis has the channels in any other rank."""
    if isinstance(x, Tensor) and x.dim() != 3:
        raise ValueError(f"x must be [batch, channels, time], but has shape {tuple(x.shape)}")
    return x


class _Listed(nn.Module):
    def __init__(self, kind: str, op: str, options: dict[str, Any]) -> None:
        super().__init__()
        choices = [name for name, entry in _core._activations.items() if entry[0] == kind]
        if op not in choices:
            raise ValueError(f"{op!r} is no {kind} op; the choices are {', '.join(choices)}")
        inspect.signature(ACTIVATIONS[op]).bind(None, **options)
        _check_accuracy(options.get("accuracy", "precise"))
        self.op = op
        self.options = options

    def extra_repr(self) -> str:
        return ", ".join([repr(self.op), *(f"{k}={v!r}" for k, v in self.options.items())])


class Activation(_Listed):
    """An op of one input with its keywords, such as Activation("elu", alpha=0.5)."""

    def __init__(self, op: str, **options: float | str) -> None:
        super().__init__("unary", op, options)

    def forward(self, x: Tensor) -> Tensor:
        return ACTIVATIONS[self.op](x, **self.options)


class GatedActivation(_Listed):
    """A gated op with its keywords, such as GatedActivation("clamped_swiglu", interleaved=True)."""

    def __init__(self, op: str = "silu_and_mul", **options: float | str) -> None:
        super().__init__("gated", op, options)

    def forward(self, x: Tensor, up: Tensor | None = None) -> Tensor:
        return ACTIVATIONS[self.op](x, up, **self.options)


class GatedMLP(_Listed):
    """Llama's MLP. With packed=True it is Phi-3's, whose gate and up are one projection."""

    def __init__(
        self,
        hidden_size: int,
        intermediate_size: int,
        op: str = "silu_and_mul",
        *,
        bias: bool = False,
        packed: bool = False,
        accuracy: str = "precise",
    ) -> None:
        super().__init__("gated", op, {"accuracy": accuracy})
        self.packed = packed
        if packed:
            self.gate_up_proj = nn.Linear(hidden_size, 2 * intermediate_size, bias)
        else:
            self.gate_proj = nn.Linear(hidden_size, intermediate_size, bias)
            self.up_proj = nn.Linear(hidden_size, intermediate_size, bias)
        self.down_proj = nn.Linear(intermediate_size, hidden_size, bias)

    def forward(self, x: Tensor) -> Tensor:
        # A small model waits for Python, and nn.Module takes microseconds to find a child by name.
        parts: dict[str, Any] = self._modules
        if (
            is_dynamo_compiling()
            or type(self) is not GatedMLP
            or not vars(self).keys().isdisjoint(PROJECTIONS)
        ):
            parts = {name: getattr(self, name, None) for name in PROJECTIONS}
        gated, accuracy = ACTIVATIONS[self.op], self.options["accuracy"]
        # No name holds the projections, so their memory is free again before down_proj runs.
        if self.packed:
            hidden = gated(parts["gate_up_proj"](x), accuracy=accuracy)
        else:
            hidden = gated(parts["gate_proj"](x), parts["up_proj"](x), accuracy=accuracy)
        y: Tensor = parts["down_proj"](hidden)
        return y


class Snake(nn.Module):
    """x + sin(alpha * x)^2 / (alpha + 1e-9) on [batch, channels, time], as in DAC and SNAC.

    With log_scale, the parameter is alpha's logarithm. A checkpoint's may be [C] or [1, C, 1].
    """

    beta: nn.Parameter | None

    def __init__(
        self, channels: int, *, log_scale: bool = False, accuracy: str = "precise"
    ) -> None:
        super().__init__()
        self.model = "log_beta" if log_scale else "dac"
        self.accuracy = _check_accuracy(accuracy)
        self.alpha = nn.Parameter(torch.full((1, channels, 1), 0.0 if log_scale else 1.0))
        self.register_parameter("beta", None)

    def forward(self, x: Tensor) -> Tensor:
        return snake(
            _signals(x), self.alpha, beta=self.beta, model=self.model, accuracy=self.accuracy
        )

    def extra_repr(self) -> str:
        return f"{self.alpha.numel()}, log_scale={self.model == 'log_beta'}"

    def _load_from_state_dict(
        self, state_dict: dict[str, Any], prefix: str, *args: Any, **kwargs: Any
    ) -> None:
        for name, own in self.named_parameters(recurse=False):
            given = state_dict.get(prefix + name)
            if isinstance(given, Tensor) and given.squeeze().shape == own.squeeze().shape:
                state_dict[prefix + name] = given.reshape(own.shape)
        super()._load_from_state_dict(state_dict, prefix, *args, **kwargs)


class SnakeBeta(Snake):
    """x + sin(alpha * x)^2 / (beta + 1e-9), as in BigVGAN and Oobleck."""

    def __init__(self, channels: int, *, log_scale: bool = True, accuracy: str = "precise") -> None:
        super().__init__(channels, log_scale=log_scale, accuracy=accuracy)
        self.beta = nn.Parameter(self.alpha.detach().clone())


class _Filter(nn.Module):
    """Holds a checkpoint's taps, and a copy on the host that the kernels can read with no wait."""

    def __init__(self) -> None:
        super().__init__()
        self.taps = KAISER
        self.register_buffer("filter", torch.tensor(KAISER).view(1, 1, -1))

    def read_taps(self, taps: Tensor) -> None:
        self.taps = tuple(taps.flatten().tolist())

    def _load_from_state_dict(
        self, state_dict: dict[str, Any], prefix: str, *args: Any, **kwargs: Any
    ) -> None:
        given = state_dict.get(prefix + "filter")
        if isinstance(given, Tensor) and given.shape == (1, 1, len(KAISER)) and not given.is_meta:
            self.read_taps(given)
        super()._load_from_state_dict(state_dict, prefix, *args, **kwargs)


class _Downsample(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lowpass = _Filter()


class AntialiasedSnake(nn.Module):
    """BigVGAN's Activation1d on [batch, channels, time], around a Snake or a SnakeBeta."""

    def __init__(self, activation: Snake) -> None:
        super().__init__()
        if not isinstance(activation, Snake):
            raise TypeError(
                f"activation must be vecact's Snake or SnakeBeta, not {type(activation)}"
            )
        self.act = activation
        self.upsample = _Filter()
        self.downsample = _Downsample()

    def forward(self, x: Tensor) -> Tensor:
        act = self.act
        return snake_antialiased(
            _signals(x),
            act.alpha,
            beta=act.beta,
            model=act.model,
            up=self.upsample.taps,
            down=self.downsample.lowpass.taps,
            accuracy=act.accuracy,
        )
