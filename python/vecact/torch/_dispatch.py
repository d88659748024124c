"""Registers an op as torch.ops.vecact.<name>, and skips the dispatcher where that is safe."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

from .. import _core
from ._formulas import Formula

_LIBRARY = torch.library.Library("vecact", "DEF")
_PLAIN_TYPES = {Tensor, torch.nn.Parameter}
_CONSTANT_TYPES = {type(None), int, float, str, tuple}
_is_tracing = getattr(torch._C, "_is_tracing", bool)  # PyTorch is retiring TorchScript.


def like_x(x: Tensor, **_: object) -> Tensor:
    return torch.empty_like(x)


def _pytorch_must_see(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    for value in (*args, *kwargs.values()):
        if type(value) in _PLAIN_TYPES:
            if value.is_meta or (value.requires_grad and torch.is_grad_enabled()):
                return True
        elif type(value) not in _CONSTANT_TYPES and hasattr(value, "__torch_function__"):
            return True
    return bool(torch._C._len_torch_dispatch_stack() or _is_tracing())


def register(
    name: str,
    parameters: str,
    formula: Formula,
    allocate: Callable[..., Tensor] = like_x,
    none_means: Mapping[str, float] | None = None,
) -> Callable[..., Tensor]:
    """`parameters` is the op's schema up to its accuracy. The two functions take them by name."""
    kernel: Callable[..., Tensor] = getattr(_core, name)
    threads = _core._pytorch_threads
    _LIBRARY.define(f'{name}({parameters}, str accuracy="precise") -> Tensor')
    op: Any = getattr(torch.ops.vecact, name).default
    defaults = {argument.name: argument.default_value for argument in op._schema.arguments}
    defaults.update(none_means or {})

    def by_name(args: tuple[object, ...]) -> dict[str, Any]:
        given = zip(defaults, args, strict=False)
        return defaults | {key: value for key, value in given if value is not None}

    def compose(arguments: dict[str, Any]) -> Tensor:
        return formula(**{key: value for key, value in arguments.items() if key != "accuracy"})

    def run(*args: object) -> Tensor:
        arguments = by_name(args)
        out = allocate(**arguments)  # With the strides that a compiled graph expects.
        with torch.no_grad():
            kernel(**arguments, out=out, threads=threads)
        return out

    def save(ctx: Any, inputs: tuple[object, ...], output: Tensor) -> None:
        tensors = {k: value for k, value in by_name(inputs).items() if isinstance(value, Tensor)}
        ctx.arguments = by_name(inputs) | dict.fromkeys(tensors)
        ctx.tensor_names = list(tensors)
        ctx.save_for_backward(*tensors.values())

    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        tensors = dict(zip(ctx.tensor_names, ctx.saved_tensors, strict=True))
        pull_back = torch.func.vjp(lambda each: compose(ctx.arguments | each), tensors)[1]
        return tuple(map(pull_back(gradient)[0].get, defaults))[: len(ctx.needs_input_grad)]

    _LIBRARY.impl(name, run, "CPU")
    _LIBRARY.impl(name, run, "CUDA")
    torch.library.register_fake(op, lambda *args: allocate(**by_name(args)), lib=_LIBRARY)
    torch.library.register_autograd(op, backward, setup_context=save, lib=_LIBRARY)

    def function(*args: Any, **kwargs: Any) -> Tensor:
        # A custom op would silently drop a tangent.
        if forward_ad._current_level >= 0 or torch._C._are_functorch_transforms_active():
            return compose(by_name(args) | kwargs)
        if torch.compiler.is_compiling() or _pytorch_must_see(args, kwargs):
            result: Tensor = op(*args, **kwargs)
            return result
        return kernel(*args, **kwargs, threads=threads)  # Several microseconds sooner.

    function.__name__ = function.__qualname__ = name
    function.__doc__ = kernel.__doc__
    return function
