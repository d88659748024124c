"""Registers an op with PyTorch's dispatcher, and chooses how each call of it runs.

torch.ops.vecact.<name> is the op that autograd and graphs see. <name>_direct is the same kernel
with nothing around it, which saves microseconds. It raises NotImplementedError wherever a gradient,
a tracer, a transform or an unusual tensor needs more.
"""

import inspect
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.autograd.forward_ad import unpack_dual
from torch.compiler import is_compiling
from torch.overrides import has_torch_function

from .. import _core
from ._definitions import Formula
from ._gradients import OF_RESULT, Found
from ._shards import is_sharded, run_on_shards

PLAIN_TYPES = (Tensor, torch.nn.Parameter)
REQUIRED = inspect.Parameter.empty

LIBRARY = torch.library.Library("vecact", "DEF")
DEVICES = ("CPU", "CUDA")
_TAGS = [torch.Tag.flexible_layout]  # Any strides will do, which spares Inductor a copy.
_NOT_IN_PYTORCH = ("out", "backend", "threads")
_OBSERVERS = ("Python", "Tracer", "FuncTorchDynamicLayerFrontMode")


class Argument(NamedTuple):
    kind: str  # As a schema spells it.
    name: str
    default: object = REQUIRED

    def __str__(self) -> str:
        default = "" if self.default is REQUIRED else f"={self.default!r}".replace("'", '"')
        return f"{self.kind} {self.name}{default}"


X = Argument("Tensor", "x")


def optional(name: str, kind: str = "Tensor") -> Argument:
    return Argument(f"{kind}?", name, None)


def like_x(x: Tensor, **_: object) -> Tensor:
    return torch.empty_like(x)


def refuse_gradient(name: str, value: object) -> None:
    """For numbers and lists of them, as which PyTorch would read a tensor and drop its gradient."""
    if isinstance(value, (list, tuple)):
        for each in value:
            refuse_gradient(name, each)
    elif isinstance(value, Tensor) and (
        (value.requires_grad and torch.is_grad_enabled()) or _is_transformed(value)
    ):
        raise RuntimeError(f"{name} requires a gradient, but is read as plain numbers here")


def _is_transformed(x: Tensor) -> bool:
    is_in_dual_level = unpack_dual(x).primal is not x  # There it is a view, even with no tangent.
    return is_in_dual_level or (not is_compiling() and torch.func.debug_unwrap(x) is not x)


def _needs_formula(x: object) -> bool:
    """Whether only PyTorch's own ops know what to do with it."""
    if not isinstance(x, Tensor):
        return False
    is_foreign = type(x) not in PLAIN_TYPES and not torch.compiler.is_exporting()
    is_unusual = x.is_nested or x.is_quantized or x.layout != torch.strided
    return is_foreign or is_unusual or _is_transformed(x)


def _decline(*_: object) -> Tensor:
    raise NotImplementedError("this call is being observed or transformed; use vecact.torch")


LIBRARY.define("is_observed(Tensor x) -> bool")
LIBRARY.impl("is_observed", lambda _: False, "CompositeExplicitAutograd")
LIBRARY.impl("is_observed", torch.library.fallthrough_kernel, "Autograd")
for _key in _OBSERVERS:
    LIBRARY.impl("is_observed", lambda _: True, _key)

is_observed: Callable[[Tensor], bool] = torch.ops.vecact.is_observed.default
"""Whether a mode, a tracer or a transform would see an op on x."""


def check_accuracy(accuracy: str) -> str:
    if accuracy not in ("precise", "fast"):
        raise ValueError(f"accuracy={accuracy!r} is unknown; the choices are 'precise', 'fast'")
    return accuracy


class Op:
    """Calls take the arguments by position, and may leave out the last ones."""

    returns = "Tensor"

    def __init__(
        self,
        name: str,
        arguments: Sequence[Argument],
        formula: Formula,
        allocate: Formula = like_x,
        kernel: str | None = None,
        gradients: Callable[..., Found] = lambda *_, **__: None,
    ) -> None:
        self._name = name
        self.arguments = (*arguments, Argument("str", "accuracy", "precise"))
        self.names = tuple(each.name for each in self.arguments)
        self.tensors = tuple(each.name for each in arguments if "Tensor" in each.kind)
        self.kernel: Formula = getattr(_core, kernel or name)
        self._by_position = self._adapt(_core._for_pytorch[kernel or name])
        self.formula = formula
        self.allocate = allocate
        self.follows_x = allocate is like_x  # In its strides; or else it is row-major.
        self.is_gated = "interleaved" in self.names
        self.saves_result = name in OF_RESULT
        self._gradients = gradients

        schema = f"({', '.join(map(str, self.arguments))}) -> {self.returns}"
        direct = f"{name}_direct"
        for key, run in ((name, self._run), (direct, self._by_position)):
            LIBRARY.define(key + schema, tags=_TAGS)
            for device in DEVICES:
                LIBRARY.impl(key, run, device)
        self.op: Any = getattr(torch.ops.vecact, name).default
        self.direct: Formula = getattr(torch.ops.vecact, direct).default

        torch.library.register_fake(self.op, self._fake, lib=LIBRARY)
        torch.library.register_autograd(
            self.op, self._backward, setup_context=self._save, lib=LIBRARY
        )
        LIBRARY.impl(direct, torch.library.fallthrough_kernel, "Autograd")
        for key in _OBSERVERS:
            LIBRARY.impl(direct, _decline, key)

    @cached_property
    def in_place(self) -> Any:
        """An op for compiled graphs, which writes y over x and any sum over the residual."""
        written = {"x": "Tensor(a!) x", "residual": "Tensor(b!)? residual=None"}
        schema = ", ".join(written.get(each.name, str(each)) for each in self.arguments)
        name = f"{self._name}_"
        LIBRARY.define(f"{name}({schema}) -> ()", tags=_TAGS)
        for key in DEVICES:
            LIBRARY.impl(name, self._run_in_place, key)
        LIBRARY.impl(name, torch.library.fallthrough_kernel, "Autograd")
        torch.library.register_fake(f"vecact::{name}", lambda *_: None, lib=LIBRARY)
        return getattr(torch.ops.vecact, name).default

    def _run_in_place(self, *args: Any) -> None:
        with torch.no_grad():
            self._by_position(*args, out=self._own_memory(args))

    def _own_memory(self, args: Sequence[Any]) -> Any:
        return args[0]

    def _adapt(self, kernel: Formula) -> Formula:
        return kernel

    def call(self, *args: Any) -> Tensor:
        needs_gradient = torch.is_grad_enabled() and getattr(args[0], "requires_grad", False)
        if not (is_compiling() or has_torch_function(args) or needs_gradient):
            try:
                return self.direct(*args)
            except NotImplementedError:
                pass
        if is_sharded(args[0]) and not is_compiling():
            joined: Tensor = run_on_shards(self.kernel.__name__, self.call, self._by_name(args))
            if joined is not None:
                return joined
        if torch.onnx.is_in_onnx_export() or any(_needs_formula(each) for each in args):
            return self._compose(self._by_name(args))
        y: Tensor = self.op(*args)
        return y

    def record(self, *args: Any) -> Any:
        """As `direct`, but for autograd to record. The caller has seen that nothing observes it."""
        if any(map(_needs_formula, args)):
            _decline()
        return self._recorded(*args)

    @cached_property
    def _recorded(self) -> Callable[..., Any]:
        """The op's own way through the dispatcher would take twice as long."""
        if self.returns != "Tensor":
            return self.op  # type: ignore[no-any-return]

        def forward(ctx: Any, *args: Any) -> Tensor:
            y = self.direct(*args)
            self._save(ctx, args, y)
            return y

        members = {"forward": staticmethod(forward), "backward": staticmethod(self._backward)}
        function: Any = type(f"vecact_{self._name}", (torch.autograd.Function,), members)
        return function.apply  # type: ignore[no-any-return]

    def _by_name(self, args: Sequence[object]) -> dict[str, Any]:
        rest = (each.default for each in self.arguments[len(args) :])
        return dict(zip(self.names, (*args, *rest), strict=True))

    def _compose(self, arguments: dict[str, Any]) -> Tensor:
        check_accuracy(arguments["accuracy"])
        return self.formula(**{key: arguments[key] for key in self.names[:-1]})

    def _run(self, *args: Any) -> Tensor:
        # With the strides that a compiled graph expects.
        out = self.allocate(**self._by_name(args))
        with torch.no_grad():
            return self._by_position(*args, out=out)

    def _fake(self, *args: object) -> Tensor:
        """One tensor on the meta device brings a whole call here, whatever x is."""
        arguments = self._by_name(args)
        x = arguments["x"]
        for key in self.tensors:
            if arguments[key] is not None and arguments[key].is_meta and not x.is_meta:
                raise ValueError(f"{key} is on device meta, but x is on {x.device}")
        return self.allocate(**arguments)

    def _save(self, ctx: Any, inputs: tuple[object, ...], output: Tensor) -> None:
        arguments = self._by_name(inputs) | ({"x": output} if self.saves_result else {})
        ctx.save_for_backward(*(arguments.pop(key) for key in self.tensors))
        ctx.numbers = arguments

    def _backward(self, ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        needs = dict(zip(self.names, ctx.needs_input_grad, strict=False))
        wanted = [key for key, is_needed in needs.items() if is_needed]
        arguments = ctx.numbers | dict(zip(self.tensors, ctx.saved_tensors, strict=True))
        first = gradient[0] if isinstance(gradient, list) else gradient
        found = None
        if self.saves_result or unpack_dual(first).tangent is None:
            found = self._gradients(gradient, wanted, **{k: arguments[k] for k in self.names[:-1]})
        if found is None:
            found = self._differentiate(gradient, wanted, arguments)
        return tuple(found[key] if key in wanted else None for key in needs)

    def _differentiate(
        self, gradient: Tensor, wanted: list[str], arguments: dict[str, Any]
    ) -> dict[str, Tensor | None]:
        """By computing the op again from its formula."""
        is_higher_order = torch.is_grad_enabled()
        with torch.enable_grad():
            # Views keep the paths apart if one argument is derived from another.
            views = {key: arguments[key].view_as(arguments[key]) for key in wanted}
            y = self._compose(arguments | views)
        pairs = zip(y, gradient, strict=True) if isinstance(y, list) else [(y, gradient)]
        ends, seeds = zip(*(pair for pair in pairs if pair[0].requires_grad), strict=True)
        found = torch.autograd.grad(
            ends, list(views.values()), seeds, create_graph=is_higher_order, allow_unused=True
        )
        return dict(zip(wanted, found, strict=True))


def as_function(op: Op, extended: Callable[..., Any] | None = None) -> Callable[..., Tensor]:
    """With the name and the signature of the op's kernel.

    `extended` takes a call with any keyword that the op's schema lacks, with all arguments by name.
    """
    name = op.kernel.__name__
    declared = inspect.signature(op.kernel)
    parameters = [each for key, each in declared.parameters.items() if key not in _NOT_IN_PYTORCH]
    further = tuple(each.name for each in parameters if each.name not in op.names)
    positional = sum(each.kind is not each.KEYWORD_ONLY for each in parameters)
    required = sum(each.default is REQUIRED for each in op.arguments)
    usual = range(required, len({"x", "up"}.intersection(op.tensors)) + 1)  # Tensors alone.

    def bind(args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Any]:
        if len(args) > positional:
            raise TypeError(f"{name}() takes at most {positional} positional arguments")
        values = [*args, *(kwargs.pop(a.name, a.default) for a in op.arguments[len(args) :])]
        for key in kwargs:
            raise TypeError(f"{name}() got an unknown or repeated argument {key!r}")
        for key, value in zip(op.names, values, strict=True):
            if value is REQUIRED:
                raise TypeError(f"{name}() needs the argument {key!r}")
            if key not in op.tensors:
                refuse_gradient(key, value)
        return values

    def function(*args: Any, **kwargs: Any) -> Tensor:
        if not kwargs and len(args) in usual:
            return op.call(*args)
        given = {key: kwargs.pop(key, None) for key in further}
        values = bind(args, kwargs)
        if extended is None or all(each is None for each in given.values()):
            return op.call(*values)
        y: Tensor = extended(**dict(zip(op.names, values, strict=True)), **given)
        return y

    # torch.compile limits the recompilations of each code object, so none may be shared.
    function.__code__ = function.__code__.replace(co_name=name)
    function.__name__ = function.__qualname__ = name
    function.__module__ = "vecact.torch"
    function.__doc__ = op.kernel.__doc__
    vars(function)["__signature__"] = declared.replace(parameters=parameters)
    return function
