"""Runs a module's forward on stand-ins, which gives its graph and all that the graph depends on.

The code gets a stand-in for everything that it can reach: self, its globals and its closure. So it
has no effect, and it reads nothing unnoticed.
"""

import builtins
import dis
import inspect
import operator
import weakref
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import pairwise
from types import BuiltinFunctionType, CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import torch
from torch import Tensor, nn

from . import _symbols
from ._graph import FLOATS, Node, Opaque, Size, UnknownError
from ._guard import Key, Reads
from ._hooks import has_hooks, has_own_forward
from ._ops import PLAIN_TYPES
from ._symbols import Symbol, hidden

_CONSTANTS = (type(None), bool, int, float, str, torch.dtype)
_PURE = (abs, bool, float, int, len, max, min, pow, range)
_FORBIDDEN = {
    "it assigns to a variable outside it": ("STORE_GLOBAL", "STORE_DEREF", "DELETE_"),
    "it has an import, a with, a try or a match": ("IMPORT_", "PUSH_EXC_INFO", "SETUP_", "MATCH_"),
}
_CALL = nn.Module.__call__
_MOST_CALLS = 100  # Some five times what BigVGAN's activation takes.


@cache
def _globals_of(code: CodeType) -> frozenset[str]:
    """Refuses code that could act, or tell a stand-in from the real thing."""
    names = set()
    for previous, each in pairwise([None, *dis.get_instructions(code)]):
        assert each is not None
        for reason, prefixes in _FORBIDDEN.items():
            if each.opname.startswith(prefixes):
                raise UnknownError(reason)
        if each.opname == "IS_OP" and (previous is None or previous.opname != "LOAD_CONST"):
            raise UnknownError("it compares identities")
        if each.opname == "LOAD_GLOBAL":
            names.add(each.argval)
    inner = (_globals_of(each) for each in code.co_consts if isinstance(each, CodeType))
    return frozenset(names.union(*inner))


class _Watched(Opaque):
    """Any object but a tensor or a constant. A module also knows where it was found."""

    __slots__ = ("parts",)

    def __init__(self, trace: "Trace", target: object, key: Key | None = None) -> None:
        object.__setattr__(self, "parts", (trace, target, key))

    def __getattribute__(self, name: str) -> Any:
        trace, target, key = hidden(self, "parts")
        trace.rely_on(key, target)
        return trace.attribute(target, name)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        trace, target, key = hidden(self, "parts")
        if key is not None:
            return trace.call_child(target, key, args, kwargs)
        return trace.call(target, args, kwargs)


@dataclass
class Trace:
    module: nn.Module
    reads: Reads = field(default_factory=Reads)
    layer_dtype: torch.dtype | None = None
    """What to suppose that the layers return."""
    layers: list[Node] = field(default_factory=list)
    """The calls of children that could not be followed, in order."""
    obstacle: str | None = None
    """A child that was not even tried."""
    calls: int = 0
    has_script: bool = False

    def run(self, shape: tuple[int, ...], dtype: torch.dtype) -> tuple[Node, Node]:
        """The input and the output."""
        x = Node("input", (), tuple(Size(*each) for each in enumerate(shape)), dtype)
        try:
            y = self._call_forward(self.module, (Symbol(x),), {})
        except UnknownError:
            raise
        except Exception as error:  # The code is someone else's.
            raise UnknownError(f"it could not be traced: {error!r}") from None
        if type(y) is not Symbol:
            raise UnknownError("it returns no tensor")
        return x, hidden(y, "node")

    def attribute(self, target: Any, name: str) -> Any:
        key = (id(target), name)
        # The module owns its guard. A cycle would keep its weights until the collector runs.
        holder = weakref.proxy(target) if target is self.module else target
        of_class = None if isinstance(target, (ModuleType, type)) else _in_class(target, name)
        if hasattr(of_class, "__get__") and not isinstance(of_class, (FunctionType, staticmethod)):
            raise UnknownError(f"its {name} is a property")
        value = getattr(target, name)
        if isinstance(value, MethodType) and value.__self__ is target:
            self.reads.methods[key] = (holder, name, value.__func__)
        elif isinstance(value, Tensor):
            if type(value) not in PLAIN_TYPES or value.dtype not in FLOATS:
                raise UnknownError(f"its {name} is no plain tensor of floats")
            node = Node("attribute", (holder, name), tuple(value.shape), value.dtype)
            return Symbol(self.reads.inputs.setdefault(key, node))
        elif isinstance(value, nn.Module):
            if key not in self.reads.objects:
                self.reads.inputs.setdefault(key, Node("attribute", (holder, name)))
            return _Watched(self, value, key)
        else:
            self.reads.objects[key] = (holder, name, value)
        return self._stand_in(value)

    def rely_on(self, key: Key | None, module: object) -> None:
        """From here on, it matters which module is in that place."""
        if key in self.reads.inputs:
            holder, name = self.reads.inputs.pop(key).args
            self.reads.objects[key] = (holder, name, module)

    def call_child(self, child: nn.Module, key: Key, args: Any, kwargs: Any) -> Any:
        reads, layers, calls = self.reads.copy(), list(self.layers), self.calls
        if has_hooks(child) or has_own_forward(child):
            self.obstacle = f"its {key[1]} has hooks, or a forward of its own"
        elif type(child).__call__ is _CALL:
            try:
                self.rely_on(key, child)
                self.attribute(type(child), "__call__")
                self._entry(vars(child), "forward")
                self.reads.followed.append(child)
                return self._call_forward(child, args, kwargs)
            except Exception:  # Then it must be called.
                self.reads, self.layers, self.calls = reads, layers, calls + 1
        if kwargs or len(args) != 1 or type(args[0]) is not Symbol:
            raise UnknownError(f"it does more with its {key[1]} than call it on a tensor")
        if key not in self.reads.inputs:  # The code has also looked inside it.
            self.reads.inputs[key] = Node("attribute", self.reads.objects[key][:2])
        called = (self.reads.inputs[key], hidden(args[0], "node"))
        self.layers.append(Node("layer", called, None, self.layer_dtype))
        return Symbol(self.layers[-1])

    def call(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        self.calls += 1
        if self.calls > _MOST_CALLS:
            raise UnknownError("it is too long")
        if isinstance(function, FunctionType) and function.__globals__ is not vars(nn.functional):
            return self._rebuilt(function)(*args, **kwargs)
        if function is isinstance and [*map(type, args)] == [Symbol, _Watched]:
            if hidden(args[1], "parts")[1] is Tensor:
                return True
        elif isinstance(function, (FunctionType, BuiltinFunctionType, type)):
            package = (function.__module__ or "").partition(".")[0]
            if package == "torch":
                return _symbols.call(function.__name__, *args, **kwargs)
            if package == "math" or function in _PURE:
                return function(*args, **kwargs)
        if isinstance(function, MethodType):
            return self.call(function.__func__, (self._stand_in(function.__self__), *args), kwargs)
        if type(function) is partial:
            bound = {key: self._entry(function.keywords, key) for key in function.keywords}
            return self.call(function.func, (*self._stand_in(function.args), *args), bound | kwargs)
        if isinstance(function, torch.jit.ScriptFunction) and not kwargs:
            self.has_script = True
            return _run_script(function, args)
        raise UnknownError(f"it calls {getattr(function, '__name__', type(function).__name__)}")

    def _call_forward(self, module: nn.Module, args: Any, kwargs: Any) -> Any:
        holder = weakref.proxy(module) if module is self.module else module
        self.reads.objects[id(module), "__class__"] = (holder, "__class__", type(module))
        if not isinstance(_in_class(module, "forward"), FunctionType):
            raise UnknownError("its forward is no Python function")
        forward = self.attribute(type(module), "forward")
        return forward(_Watched(self, module), *args, **kwargs)

    def _stand_in(self, value: Any) -> Any:
        if type(value) is tuple:
            return tuple(map(self._stand_in, value))
        return value if type(value) in _CONSTANTS else _Watched(self, value)

    def _entry(self, table: dict[str, Any], name: str) -> Any:
        self.reads.objects[id(table), name] = (table, name, table.get(name))
        return self._stand_in(table.get(name))

    def _rebuilt(self, function: FunctionType) -> FunctionType:
        """The same code, in a world of stand-ins."""

        def read(holder: object, name: str) -> Any:
            value = getattr(holder, name)
            self.reads.objects[id(holder), name] = (holder, name, value)
            return value

        code = read(function, "__code__")
        world: dict[str, Any] = {"__builtins__": {}}
        for name in _globals_of(code):
            world[name] = self._entry(function.__globals__, name)
            if name not in function.__globals__:
                world[name] = self._stand_in(getattr(builtins, name))
        cells = (self._stand_in(read(each, "cell_contents")) for each in function.__closure__ or ())
        defaults = function.__defaults__ and self._stand_in(read(function, "__defaults__"))
        rebuilt = FunctionType(code, world, None, defaults, tuple(map(CellType, cells)))
        named = function.__kwdefaults__ or {}
        rebuilt.__kwdefaults__ = {name: self._entry(named, name) for name in named}
        return rebuilt


def _in_class(target: object, name: str) -> object:
    return next(
        (vars(kind)[name] for kind in inspect.getmro(type(target)) if name in vars(kind)), None
    )


def _run_script(function: Any, args: tuple[Any, ...]) -> Any:
    """A TorchScript function, such as DAC's Snake. It has frozen all that it reads."""
    graph = function.graph
    values = dict(zip((each.unique() for each in graph.inputs()), args, strict=True))
    for node in graph.nodes():
        kind, inputs = node.kind(), [values[each.unique()] for each in node.inputs()]
        if kind in ("aten::add", "aten::sub") and inputs[2:] == [1]:
            inputs.pop()  # The factor of the second operand.
        if kind == "prim::Constant":
            value = node.output().toIValue()
        elif kind == "prim::ListConstruct":
            value = inputs
        elif kind == "aten::__getitem__":
            value = operator.getitem(*inputs)
        else:
            value = _symbols.call(kind.removeprefix("aten::"), *inputs)
        values[node.output().unique()] = value
    (output,) = graph.outputs()
    return values[output.unique()]
