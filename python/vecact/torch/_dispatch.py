"""Registers an op as torch.ops.vecact.<name>, and skips the dispatcher where that is safe."""

import inspect
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

from .. import _core
from ._formulas import Formula

Function = Callable[..., Tensor]

_LIBRARY = torch.library.Library("vecact", "DEF")
_PLAIN_TYPES = {Tensor, torch.nn.Parameter, type(None)}  # None is an absent tensor.
_is_compiling = torch.compiler.is_dynamo_compiling
_is_grad_enabled = torch.is_grad_enabled
_count_modes = torch._C._len_torch_dispatch_stack
_is_tracing = getattr(torch._C, "_is_tracing", bool)  # PyTorch is retiring TorchScript.

# Each function needs code of its own, since torch.compile limits the recompilations of each.
_SOURCE = """
def make(kernel, threads, through_pytorch):
    def {name}{signature}:
        if (
            not (_is_compiling() or _count_modes())
            and ({are_plain} or not _intercept_functions({tensors}))
            and not (getattr(x, "requires_grad", False) and _is_grad_enabled())
        ):
            try:
                return kernel({keywords}, threads=threads)  # Several microseconds sooner.
            except (TypeError, ValueError, RuntimeError):
                if not _only_pytorch_can_run({tensors}):
                    raise
        return through_pytorch({keywords})
    return {name}
"""


def like_x(x: Tensor, **_: object) -> Tensor:
    return torch.empty_like(x)


def _is_transformed() -> bool:
    return forward_ad._current_level >= 0 or torch._C._are_functorch_transforms_active()


def _intercept_functions(*tensors: Any) -> bool:
    others = (each for each in tensors if type(each) not in _PLAIN_TYPES)
    return any(hasattr(each, "__torch_function__") for each in others)


def _needs_gradient(value: object) -> bool:
    return isinstance(value, Tensor) and value.requires_grad and _is_grad_enabled()


def _only_pytorch_can_run(*tensors: Any) -> bool:
    """The rarer cases. A kernel refuses each by itself, so no other call pays to look for them."""
    are_unreadable = (isinstance(t, Tensor) and (t.is_meta or t.is_nested) for t in tensors)
    return (
        any(map(_needs_gradient, tensors))
        or any(are_unreadable)
        or bool(_is_tracing())
        or _is_transformed()
    )


def refuse_gradient(name: str, value: object) -> None:
    """For numbers and lists of them, as which PyTorch would read a tensor and drop its gradient."""
    if isinstance(value, (list, tuple)):
        for each in value:
            refuse_gradient(name, each)
    elif _needs_gradient(value):
        raise RuntimeError(f"{name} requires a gradient, but is read as plain numbers here")


class _Op:
    def __init__(self, name: str, parameters: str, formula: Formula, allocate: Function) -> None:
        self.kernel: Function = getattr(_core, name)
        self.formula = formula
        self.allocate = allocate
        _LIBRARY.define(f'{name}({parameters}, str accuracy="precise") -> Tensor')
        self.op: Any = getattr(torch.ops.vecact, name).default
        arguments = self.op._schema.arguments
        self.tensors = [each.name for each in arguments if "Tensor" in str(each.type)]
        declared = inspect.signature(self.kernel).parameters
        self.defaults = {each.name: declared[each.name].default for each in arguments}

        _LIBRARY.impl(name, self.run, "CPU")
        _LIBRARY.impl(name, self.run, "CUDA")
        torch.library.register_fake(
            self.op, lambda *args: allocate(**self.by_name(args)), lib=_LIBRARY
        )
        torch.library.register_autograd(
            self.op, self.backward, setup_context=self.save, lib=_LIBRARY
        )

    def by_name(self, args: tuple[object, ...]) -> dict[str, Any]:
        given = zip(self.defaults, args, strict=False)
        return self.defaults | {key: value for key, value in given if value is not None}

    def compose(self, arguments: dict[str, Any]) -> Tensor:
        return self.formula(**{key: arguments[key] for key in self.defaults if key != "accuracy"})

    def run(self, *args: object) -> Tensor:
        if forward_ad._current_level >= 0:
            raise RuntimeError(f"{self.op} would drop a forward-mode gradient; use vecact.torch")
        arguments = self.by_name(args)
        out = self.allocate(**arguments)  # With the strides that a compiled graph expects.
        with torch.no_grad():
            return self.kernel(**arguments, out=out, threads=_core._pytorch_threads)

    def save(self, ctx: Any, inputs: tuple[object, ...], output: Tensor) -> None:
        arguments = self.by_name(inputs)
        ctx.save_for_backward(*(arguments.pop(key) for key in self.tensors))
        ctx.numbers = arguments

    def backward(self, ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        needs = dict(zip(self.defaults, ctx.needs_input_grad, strict=False))
        wanted = [key for key, is_needed in needs.items() if is_needed]
        arguments = ctx.numbers | dict(zip(self.tensors, ctx.saved_tensors, strict=True))
        is_higher_order = torch.is_grad_enabled()
        with torch.enable_grad():
            # Views keep the paths apart if one argument is derived from another.
            views = {key: arguments[key].view_as(arguments[key]) for key in wanted}
            y = self.compose(arguments | views)
        found = torch.autograd.grad(
            y, list(views.values()), gradient, create_graph=is_higher_order, allow_unused=True
        )
        return tuple(map(dict(zip(wanted, found, strict=True)).get, needs))

    def through_pytorch(self, **arguments: Any) -> Tensor:
        for key, value in arguments.items():
            if key not in self.tensors:
                refuse_gradient(key, value)
        if _is_transformed() or (isinstance(arguments["x"], Tensor) and arguments["x"].is_nested):
            return self.compose(arguments)
        y: Tensor = self.op(*(arguments[key] for key in self.defaults))
        return y


def register(name: str, parameters: str, formula: Formula, allocate: Function = like_x) -> Function:
    """`parameters` is the op's schema up to its accuracy. The two functions take them by name."""
    op = _Op(name, parameters, formula, allocate)
    signature = inspect.signature(op.kernel)
    kept = [each for each in signature.parameters.values() if each.name in op.defaults]
    source = _SOURCE.format(
        name=name,
        signature=str(signature.replace(parameters=kept)).replace("inf", "1e999"),
        tensors=", ".join(op.tensors),
        are_plain=" and ".join(f"type({key}) in _PLAIN_TYPES" for key in op.tensors),
        keywords=", ".join(f"{key}={key}" for key in op.defaults),
    )
    made: dict[str, Any] = {}
    exec(source, globals(), made)
    function: Function = made["make"](op.kernel, _core._pytorch_threads, op.through_pytorch)
    function.__qualname__ = name
    function.__module__ = "vecact.torch"
    function.__doc__ = op.kernel.__doc__
    return function
