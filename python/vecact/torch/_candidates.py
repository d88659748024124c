"""What a module might be replaced with, to judge by its name and its parts."""

import re
from collections.abc import Iterator

import torch
from torch import Tensor, nn

from ._formulas import KAISER
from .modules import PROJECTIONS, Activation, AntialiasedSnake, GatedMLP, Snake, SnakeBeta

_ACTIVATION_NAME = re.compile("elu|silu|swish|mish|sigmoid|tanh|softplus", re.IGNORECASE)
_UNARY_OPS = (
    *("gelu", "gelu_tanh", "gelu_quick", "silu", "mish", "sigmoid", "tanh", "softplus"),
    *("log_sigmoid", "elu", "relu2", "relu", "leaky_relu", "hardsigmoid", "hardswish"),
)
_GATED_OPS = ("silu", "gelu", "gelu_tanh", "relu", "sigmoid")


def _activations(module: nn.Module, accuracy: str) -> Iterator[nn.Module]:
    scalars = {
        "elu": {"alpha": getattr(module, "alpha", 1.0)},
        "leaky_relu": {"slope": getattr(module, "negative_slope", 0.01)},
    }
    for op in _UNARY_OPS:
        yield Activation(op, **scalars.get(op, {}), accuracy=accuracy)


def _snakes(module: nn.Module, accuracy: str) -> Iterator[Snake]:
    parameters = dict(module.named_parameters())
    if set(parameters) not in ({"alpha"}, {"alpha", "beta"}):
        return
    for log_scale in (False, True):
        kind = SnakeBeta if "beta" in parameters else Snake
        candidate = kind(1, log_scale=log_scale, accuracy=accuracy)
        for name, parameter in parameters.items():
            setattr(candidate, name, parameter)
        yield candidate


def _antialiased_snakes(module: nn.Module, accuracy: str) -> Iterator[nn.Module]:
    buffers: dict[str, Tensor] = dict(module.named_buffers(remove_duplicate=False))
    if set(buffers) != {"upsample.filter", "downsample.lowpass.filter"}:
        return
    if any(taps.numel() != len(KAISER) or taps.is_meta for taps in buffers.values()):
        return
    for act in _snakes(module.get_submodule("act"), accuracy):
        candidate = AntialiasedSnake(act)
        for name, taps in buffers.items():
            holder = candidate.get_submodule(name.removesuffix(".filter"))
            holder.filter = taps
            holder.read_taps(taps)  # type: ignore[operator]
        yield candidate


def _gated_mlps(module: nn.Module, accuracy: str) -> Iterator[nn.Module]:
    projections = {name: child for name, child in module.named_children() if name in PROJECTIONS}
    for op in _GATED_OPS:
        with torch.device("meta"):
            candidate = GatedMLP(
                1, 1, f"{op}_and_mul", packed="gate_up_proj" in projections, accuracy=accuracy
            )
        for name, projection in projections.items():
            setattr(candidate, name, projection)
        yield candidate


def candidates(module: nn.Module, accuracy: str) -> Iterator[nn.Module] | None:
    """None if it does not look like an activation. Each shares the module's parameters."""
    name = getattr(module, "original_name", type(module).__name__)  # TorchScript keeps it there.
    children = {key for key, _ in module.named_children()}
    if children >= {"act", "upsample", "downsample"}:
        return _antialiased_snakes(module, accuracy)
    if "down_proj" in children and (
        children >= {"gate_proj", "up_proj"} or "gate_up_proj" in children
    ):
        return _gated_mlps(module, accuracy)
    if children - {"parametrizations"}:
        return None
    if "snake" in name.lower():
        return _snakes(module, accuracy)
    return _activations(module, accuracy) if _ACTIVATION_NAME.search(name) else None
