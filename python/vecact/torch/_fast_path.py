"""The forward that patch puts in front of a module's own."""

import copy
import inspect
import operator
import weakref
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, update_wrapper
from types import FrameType, FunctionType, MethodType
from typing import Any

import torch
from torch import Tensor, nn
from torch.compiler import is_compiling
from torch.overrides import has_torch_function

from ._graph import UnknownError
from ._hooks import Transparent, has_global_hooks, has_own_forward
from ._plan import Plan

_FREE_TRACES = 16
_MODULE_GLOBALS = vars(nn.modules.module)
_is_tracing: Callable[[], bool] = torch.jit.is_tracing  # type: ignore[attr-defined]


def _answer(owner: "FastPath | nn.Module", args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """The owner is a module if some library has bound the forward's function anew."""
    if not isinstance(owner, FastPath):
        module = owner
    elif is_compiling():
        module = owner.module()
    elif (heir := owner.heir(inspect.currentframe())) is not None:
        module = heir
        owner.remove_from(heir)
    else:
        module = owner.module()
        y = owner.run(module, args[0]) if len(args) == 1 and not kwargs else NotImplemented
        if y is not NotImplemented:
            return y
    return type(module).forward(module, *args, **kwargs)


@cache
def _in_front_of(own: FunctionType) -> Callable[..., Any]:
    """Exporters and TorchScript read a forward's name, signature, source and globals."""
    answer = _answer

    def forward(owner: Any, /, *args: Any, **kwargs: Any) -> Any:
        return answer(owner, args, kwargs)

    code = forward.__code__.replace()  # torch.compile limits the recompilations of each.
    return update_wrapper(FunctionType(code, own.__globals__, closure=forward.__closure__), own)


class FastPath(Transparent):
    """Lives in three attributes of a module: its forward, and two that steer copies of it."""

    def __init__(self, module: nn.Module, accuracy: str | None, fewest: tuple[int, int]) -> None:
        self._fewest_on_a_cpu, self._fewest_on_a_gpu = fewest
        self._module = weakref.ref(module)  # A cycle would keep a deleted model's memory.
        self.set_accuracy(accuracy)

    @staticmethod
    def of(module: nn.Module) -> "FastPath | None":
        """Also if some library has since wrapped the module's forward."""
        path = getattr(vars(module).get("__deepcopy__"), "__self__", None)
        return path if isinstance(path, FastPath) else None

    def module(self) -> nn.Module:
        module = self._module()
        if module is None:
            raise ReferenceError("a patched module's forward was kept, but not the module")
        return module

    def set_accuracy(self, accuracy: str | None) -> None:
        """With None, only the module's own code runs."""
        self._accuracy = accuracy
        self._plans: dict[object, Plan] = {}
        self._misses: Counter[object] = Counter()

    def install(self) -> None:
        """A method, since torch.compile would start anew for each layer with any other forward."""
        module = self.module()
        forward = MethodType(_in_front_of(type(module).forward), self)
        vars(module).update(forward=forward, __reduce_ex__=self._reduce, __deepcopy__=self._copy)

    @staticmethod
    def remove_from(module: nn.Module) -> None:
        attributes = vars(module)
        for name in ("__reduce_ex__", "__deepcopy__"):
            attributes.pop(name, None)
        if isinstance(getattr(attributes.get("forward"), "__self__", None), FastPath):
            del attributes["forward"]

    def heir(self, frame: FrameType | None) -> nn.Module | None:
        """The module being called, if it only has a copy of this one's attributes.

        DataParallel makes such modules. An attribute is not told through which object it was found.
        """
        caller = frame and frame.f_back and frame.f_back.f_back
        if caller is None or caller.f_globals is not _MODULE_GLOBALS:
            return None
        called: nn.Module | None = caller.f_locals.get("self")
        if called is self._module() or called is None or FastPath.of(called) is not self:
            return None
        return called

    def run(self, module: nn.Module, x: Any) -> Any:
        """NotImplemented if the module's own code must."""
        if (
            type(x) is not Tensor
            or self._accuracy is None
            or (has_torch_function((x,)) or _is_tracing() or x.is_nested)
            or x.numel() < (self._fewest_on_a_gpu if x.is_cuda else self._fewest_on_a_cpu)
            or (has_global_hooks() or not (x.is_cuda or x.is_cpu))
        ):
            return NotImplemented
        device = "cuda" if x.is_cuda else "cpu"
        autocast = torch.is_autocast_enabled(device) and torch.get_autocast_dtype(device)
        kind = (x.dtype, x.dim(), device, autocast)
        plan = self._plans.get(kind)
        known = None if plan is None else plan.inputs(module, x)
        if known is None:
            # A module that keeps changing, or that no longer matches, is traced ever more rarely.
            misses = self._misses[kind] = self._misses[kind] + 1
            if misses <= _FREE_TRACES or misses.bit_count() == 1:
                with suppress(UnknownError):
                    plan = self._plans[kind] = Plan(module, tuple(x.shape), x.dtype, self._accuracy)
                    known = plan.inputs(module, x)
        return NotImplemented if plan is None or known is None else plan.run(x, known)

    def __reduce__(self) -> tuple[Any, ...]:
        """In a copy, a wrapper that held this forward holds the module's own."""
        return operator.getitem, ((self.module(),), 0)

    @contextmanager
    def _lifted(self) -> Iterator[nn.Module]:
        module = self.module()
        attributes = dict(vars(module))
        self.remove_from(module)
        try:
            yield module
        finally:
            vars(module).update(attributes | vars(module))

    def _reduce(self, protocol: int) -> Any:
        with self._lifted() as module:
            return module.__reduce_ex__(protocol)

    def _copy(self, memo: dict[int, Any]) -> nn.Module:
        with self._lifted() as module:
            twin = copy.deepcopy(module, memo)
        if not has_own_forward(twin):
            FastPath(twin, self._accuracy, (self._fewest_on_a_cpu, self._fewest_on_a_gpu)).install()
        return twin
