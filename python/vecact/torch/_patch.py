"""Putting fast paths in front of a model's activations, and taking them away."""

import re
from itertools import chain

import torch
from torch import nn

from . import modules
from ._fast_path import FastPath
from ._functions import OPS
from ._graph import NORMS, UnknownError
from ._hooks import has_own_forward
from ._ops import check_accuracy
from ._patterns import Match
from ._plan import Plan
from ._report import Left, Report, Swapped

# Names decide only which of the modules that are left the report mentions.
_ACTIVATION_NAME = re.compile(
    "elu|silu|swish|mish|sigmoid|tanh|softplus|snake|(rms|layer|group|instance)norm", re.IGNORECASE
)
_INSTANCE_NORMS = (nn.InstanceNorm1d, nn.InstanceNorm2d, nn.InstanceNorm3d)
_TELLING_CHILDREN = ({"act", "upsample", "downsample"}, {"down_proj"})


def _class_name(module: nn.Module) -> str:
    return str(module.original_name if _is_script(module) else type(module).__name__)


def _is_script(module: nn.Module) -> bool:
    return isinstance(module, torch.jit.ScriptModule)


def _looks_like_activation(module: nn.Module) -> bool:
    children = {name for name, _ in module.named_children()} - {"parametrizations"}
    if children:
        return any(children >= each for each in _TELLING_CHILDREN)
    return _ACTIVATION_NAME.search(_class_name(module)) is not None


def _describe(found: Match) -> str:
    """As the module of vecact's that computes the same, if there is one."""
    if found.op == "snake":
        return "Snake" if found.arguments[4] is None else "SnakeBeta"
    if found.op == "snake_filtered":
        return "AntialiasedSnake"
    kind = "Norm" if found.op in NORMS else "GatedMLP" if OPS[found.op].is_gated else "Activation"
    return f"{kind}({found.op})"


def _trial(module: nn.Module, accuracy: str) -> Plan:
    """For an input that the module is likely to get. Calls make plans of their own."""
    if _is_script(module):
        raise UnknownError("it is TorchScript")
    if has_own_forward(module):
        raise UnknownError("something else has replaced its forward")
    first = next(chain(module.parameters(), module.buffers()), None)
    is_usable = first is not None and not nn.parameter.is_lazy(first) and first.is_floating_point()
    channels, dtype = (first.numel(), first.dtype) if is_usable and first is not None else (2, None)
    further: tuple[int, ...] = (5,)
    if isinstance(module, (nn.LayerNorm, nn.RMSNorm)):  # PyTorch's norms may have no weight.
        further = module.normalized_shape[-1:]
    elif isinstance(module, nn.GroupNorm):
        channels = module.num_channels
    elif isinstance(module, _INSTANCE_NORMS):
        channels = module.num_features
        further *= next(i for i, kind in enumerate(_INSTANCE_NORMS, 1) if isinstance(module, kind))
    try:
        return Plan(module, (3, channels, *further), dtype or torch.float32, accuracy)
    except UnknownError as error:
        try:
            return Plan(module, (3, 5, channels), dtype or torch.float32, accuracy)
        except UnknownError:
            raise error from None


def _check_model(model: nn.Module) -> None:
    if not isinstance(model, nn.Module):
        raise TypeError(f"model must be a torch.nn.Module, not {type(model).__name__}")


def _unpatch_one(module: nn.Module) -> None:
    if (path := FastPath.of(module)) is not None:
        path.set_accuracy(None)  # A wrapper may still call it.
        path.remove_from(module)


def patch(model: nn.Module, *, accuracy: str = "precise") -> Report:
    """Lets vecact run each module whose ops are one of its own, wherever that changes nothing.

    The modules stay, with their classes, children, attributes and hooks. An activation that a model
    calls as a function is not seen.
    """
    _check_model(model)
    check_accuracy(accuracy)
    report = Report()
    covered: set[int] = set()  # Children whose ops are part of their parent's.
    for name, module in model.named_modules():
        if has_own_forward(module) and (wrapped := FastPath.of(module)) is not None:
            wrapped.set_accuracy(accuracy)
        else:
            _unpatch_one(module)
        if id(module) in covered or type(module).__module__ == modules.__name__:
            continue
        try:
            plan = _trial(module, accuracy)
        except UnknownError as error:
            if _looks_like_activation(module):
                report.left.append(Left(name, _class_name(module), str(error)))
            continue
        FastPath(module, accuracy, plan.fewest).install()
        covered.update(map(id, plan.guard.followed))
        found = plan.match
        report.swapped.append(
            Swapped(name, _class_name(module), _describe(found), found.difference)
        )
    return report


def unpatch(model: nn.Module) -> None:
    """Undoes patch."""
    _check_model(model)
    for module in model.modules():
        _unpatch_one(module)
