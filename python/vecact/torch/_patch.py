"""Swapping a model's activations for vecact's."""

import inspect
from collections import Counter
from dataclasses import dataclass, field

from torch import nn

from . import modules
from ._candidates import candidates
from ._check import TOLERANCE, difference
from .modules import PROJECTIONS

_NO_FASTER = ("relu", "leaky_relu", "hardsigmoid", "hardswish")
_HOOKS = ("_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks")


@dataclass(frozen=True)
class Swapped:
    name: str
    original: str
    replacement: str
    difference: float


@dataclass(frozen=True)
class Left:
    name: str
    original: str
    reason: str


@dataclass(frozen=True, repr=False)
class Report:
    """What patch did with each module that looked like an activation. It prints as a summary."""

    swapped: list[Swapped] = field(default_factory=list)
    left: list[Left] = field(default_factory=list)

    def __repr__(self) -> str:
        lines = Counter(f"swapped {each.original} for {each.replacement}" for each in self.swapped)
        lines += Counter(f"left {each.original}: {each.reason}" for each in self.left)
        summary = "\n".join(f"{count} x {line}" for line, count in lines.items())
        return summary or "no module looks like an activation"


def _obstacle(module: nn.Module) -> str | None:
    """What a swap would lose, whatever the numbers say."""
    if hasattr(module, "original_name"):
        return "it is TorchScript"
    if getattr(module, "inplace", False):
        return "it works in place"
    for name, part in module.named_modules():
        has_hooks = "forward" in vars(part) or any(getattr(part, hooks) for hooks in _HOOKS)
        if has_hooks and name.partition(".")[0] not in PROJECTIONS:
            return "it has hooks"
    if len(inspect.signature(module.forward).parameters) != 1:
        return "it takes further arguments"
    return None


def _choose(module: nn.Module, accuracy: str) -> tuple[nn.Module, float] | str | None:
    """A replacement and its difference; or a reason; or None if this is no activation."""
    choices = candidates(module, accuracy)
    if choices is None:
        return None
    if obstacle := _obstacle(module):
        return obstacle
    for choice in choices:
        if choice.state_dict().keys() != module.state_dict().keys():
            return "it has state that vecact's module lacks"
        try:
            error = difference(module, choice)
        except Exception as failure:  # The module is someone else's code.
            return f"it could not be checked: {type(failure).__name__}: {failure}".splitlines()[0]
        if error <= TOLERANCE:
            is_no_faster = isinstance(choice, modules.Activation) and choice.op in _NO_FASTER
            return "PyTorch's is as fast" if is_no_faster else (choice, error)
    return "its results match none of vecact's ops"


def _describe(module: nn.Module) -> str:
    op = getattr(module, "op", None)
    return type(module).__name__ + (f"({op})" if op else "")


def _take_place_of(original: nn.Module, replacement: nn.Module) -> None:
    """The rest of the model may read the original's attributes."""
    for name, part in replacement.named_modules():
        if name.partition(".")[0] not in PROJECTIONS:
            part.training = original.training
    for key, value in vars(original).items():
        if not key.startswith("_") and not hasattr(replacement, key):
            setattr(replacement, key, value)
    for key, child in original.named_children():
        if not hasattr(replacement, key):
            replacement.add_module(key, child)
    for key, buffer in original.named_buffers(recurse=False):
        replacement.register_buffer(key, buffer, persistent=False)


def patch(model: nn.Module, *, accuracy: str = "precise") -> Report:
    """Replaces, in place, each activation module that has the results of one of vecact's.

    The parameters and the state dict stay as they are. An activation that a model calls as a
    function is not seen.
    """
    if not isinstance(model, nn.Module):
        raise TypeError(f"model must be a torch.nn.Module, not {type(model).__name__}")
    modules._check_accuracy(accuracy)
    report = Report()
    visited: dict[nn.Module, nn.Module] = {}  # A module that is shared stays shared.

    def visit(name: str, module: nn.Module) -> nn.Module:
        if module in visited or type(module).__module__ == modules.__name__:
            return visited.get(module, module)
        visited[module] = module
        outcome = _choose(module, accuracy)
        if isinstance(outcome, tuple) and module is model:
            outcome = "it is the model itself; wrap it in nn.Sequential"
        if isinstance(outcome, tuple):
            visited[module], error = outcome
            _take_place_of(module, visited[module])
            report.swapped.append(
                Swapped(name, type(module).__name__, _describe(visited[module]), error)
            )
            return visited[module]
        if outcome is not None:
            report.left.append(Left(name, type(module).__name__, outcome))
        for key, child in list(module._modules.items()):
            if (
                child is not None
                and (new := visit(f"{name}.{key}".lstrip("."), child)) is not child
            ):
                setattr(module, key, new)
        return module

    visit("", model)
    return report
