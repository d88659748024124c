"""How one of vecact's ops stands in for a module's forward, for one kind of input."""

import warnings
from typing import Any

import torch
from torch import Tensor, nn

from ._algebra import NO_MATCH
from ._builders import DEPENDS_ON_A_LAYER
from ._functions import OPS
from ._graph import FLOATS, NORMS, Node, Size, UnknownError, evaluate
from ._guard import Guard, Reads
from ._ops import is_observed
from ._patterns import AS_FAST, Match, is_close, is_gated, match
from ._saving import are_saves_watched, find_saved
from ._trace import Trace

# PyTorch's results of these do not follow x's strides. log_sigmoid's depend on the device.
_CONTIGUOUS = ("snake_filtered", "log_sigmoid", *NORMS)
_MANY_KERNELS = 6  # Their launches take as long as a guard and a call of vecact's.


def _steps_to(node: Any) -> set[Node]:
    if type(node) is not Node or node.op in ("input", "attribute", "layer"):
        return set()
    return {node}.union(*map(_steps_to, node.args))


def _start_together(a: Any, b: Any) -> bool:
    try:
        return type(a) is Tensor and type(b) is Tensor and a.data_ptr() == b.data_ptr()
    except RuntimeError:  # A transform's tensors have no memory.
        return False


class Plan:
    """Children are called on the input, the op runs, and further children are called in a chain."""

    _fused: Node  # What the op computes.

    def __init__(
        self, module: nn.Module, shape: tuple[int, ...], dtype: torch.dtype, accuracy: str
    ) -> None:
        """Raises UnknownError if the forward is anything else."""
        self._sizes: list[Size] = []
        self._cast_after: dict[torch.dtype, torch.dtype | None] = {}
        try:
            trace = self._trace(Trace(module), shape, dtype)
        except UnknownError as error:
            if str(error) != DEPENDS_ON_A_LAYER:
                raise
            trace = self._trace_each_dtype(module, shape, dtype)
        if self.match.op in AS_FAST or (self._fused.op == "layer_norm" and dtype.itemsize > 2):
            raise UnknownError("PyTorch's is as fast")
        if not self._is_close(dtype):
            raise UnknownError(f"its constants are too coarse for {dtype}")
        self.guard = Guard(trace.reads)
        # TorchScript joins a function's ops on a GPU.
        self.has_few_kernels = trace.has_script or len(_steps_to(self._fused)) < _MANY_KERNELS
        self._fixed = [(each.axis, each.length) for each in self._sizes if each.is_fixed]
        self._tensors = [each for each in trace.reads.inputs.values() if each.shape is not None]
        self._has_layers = bool(trace.layers)
        self._reuses_memory = False
        self._result_types: dict[torch.dtype, torch.dtype | None] = {}

        self._op = OPS[self.match.op]
        self._saves: dict[tuple[Any, ...], list[bool]] = {}
        rest = self._op.arguments[len(self.match.arguments) : -1]
        self._arguments: list[Any] = [*self.match.arguments, *(a.default for a in rest), accuracy]
        while self._arguments[-1] == self._op.arguments[len(self._arguments) - 1].default:
            self._arguments.pop()  # The dispatcher takes its time over each.
        self._operands = [each for each in enumerate(self._arguments) if type(each[1]) is Node]

    def _trace(self, trace: Trace, shape: tuple[int, ...], dtype: torch.dtype) -> Trace:
        try:
            self._x, y = trace.run(shape, dtype)
            self.match = self._divide(y, trace.layers)
        except UnknownError as error:
            raise UnknownError(trace.obstacle or str(error)) from None
        except (ArithmeticError, RecursionError):  # Absurd constants, or a very long formula.
            raise UnknownError(NO_MATCH) from None
        self._sizes += [each for each in self._x.shape or () if isinstance(each, Size)]
        return trace

    def _trace_each_dtype(
        self, module: nn.Module, shape: tuple[int, ...], dtype: torch.dtype
    ) -> Trace:
        """The layers cannot run twice, so what they return may decide only a cast, as in T5."""
        reads, forms = Reads(), set()
        for supposed in sorted(FLOATS, key=lambda each: each is dtype):
            try:
                trace = self._trace(Trace(module, reads, supposed), shape, dtype)
            except UnknownError:
                raise UnknownError(DEPENDS_ON_A_LAYER) from None
            reads, layers = trace.reads, trace.layers
            places = [layers.index(a) if a in layers else a for a in self.match.arguments]
            called = [(id(each.args[0].args[0]), each.args[0].args[1]) for each in layers]
            forms.add((self.match.op, *places, *called))
            self._cast_after[supposed] = self._fused.dtype
            self._fused = self._fused.args[0] if self._fused.op == "to" else self._fused
            if len(forms) > 1 or self._fused.dtype is not supposed:
                raise UnknownError(DEPENDS_ON_A_LAYER)
        return trace

    def _divide(self, y: Node, layers: list[Node]) -> Match:
        self._after: list[Node] = []
        while y.op == "layer":
            self._after.insert(0, y)
            y = y.args[1]
        self._before = layers[: len(layers) - len(self._after)]
        self._fused = y
        found = match(y.args[0] if y.op == "to" else y)

        self._is_gated = is_gated(found.op)
        operands = found.arguments[: 2 if self._is_gated else 1]
        sources = {each.args[0].args[0] if each.op == "half" else each for each in operands}
        # A layer may write to x, so the op cannot wait for one to read x itself.
        is_whole = sources <= set(self._before or [self._x])
        is_in_order = layers == self._before + self._after and all(
            each.args[1] is self._x for each in self._before
        )
        if not is_whole or not is_in_order or (layers and not self._is_gated):
            raise UnknownError(NO_MATCH)
        return found

    def _is_close(self, dtype: torch.dtype) -> bool:
        return is_close(self.match.difference, dtype)

    def inputs(self, module: nn.Module, x: Tensor) -> dict[Any, Any] | None:
        """None if the module or the input is no longer what was traced."""
        for axis, length in self._fixed:
            if x.shape[axis] != length:
                return None
        return self.guard.inputs(module, x)

    def run(self, x: Tensor, known: dict[Any, Any]) -> Any:
        """NotImplemented if the module's own code must."""
        if self._reuses_memory:
            return NotImplemented
        if self.match.op == "group_norm" and x.numel() == x.size(0) * x.size(1):
            return NotImplemented  # PyTorch refuses some of these.
        may_train = torch.is_grad_enabled() and (
            x.requires_grad
            or self._has_layers
            or any(known[each].requires_grad for each in self._tensors)
        )
        if may_train and are_saves_watched():
            return NotImplemented
        known[self._x] = x
        for layer in self._before:
            known[layer] = known[layer.args[0]](x)
        if len(self._before) > 1 and _start_together(
            known[self._before[0]], known[self._before[-1]]
        ):
            self._reuses_memory = True  # The second result has overwritten the first.
            return NotImplemented
        y = self._run_op(known, may_train)
        if not self._has_layers:
            return NotImplemented if y is None else y
        if y is None:  # The children must not run twice.
            y = evaluate(self._fused, known)
        if self._cast_after:
            y = y.to(self._cast_after.get(y.dtype) or y.dtype)
        after = [known[layer.args[0]] for layer in self._after]
        known.clear()  # The projections' memory is free again before the next child runs.
        for child in after:
            y = child(y)
        return y

    def _run_op(self, known: dict[Any, Any], may_train: bool) -> Tensor | None:
        args = self._arguments.copy()
        for index, node in self._operands:
            args[index] = known[node] if node in known else evaluate(node, known)
        x = args[0]
        if type(x) is not Tensor or (
            self._is_gated and (type(args[1]) is not Tensor or args[1].dtype is not x.dtype)
        ):
            return None
        dtype = self._result_types.get(x.dtype)
        if dtype is not x.dtype:
            if is_observed(x):  # It must not see the ops below.
                return None
            if x.dtype not in self._result_types:
                dtype = self._result_types[x.dtype] = self._result_type(x, known)
            if dtype is None:
                return None
            args[0] = x.to(torch.promote_types(x.dtype, dtype))
        if self.match.op in _CONTIGUOUS and not self._is_dense(x):
            if self.match.op != "snake_filtered" or is_observed(x):
                return None
            args[0] = args[0].contiguous()
        try:
            y = self._record(args, x, known) if may_train else self._op.direct(*args)
        except NotImplementedError:
            return None
        except ValueError as error:
            warnings.warn(f"vecact leaves this call to PyTorch: {error}", stacklevel=1)
            return None
        y = y[0] if type(y) is list else y
        return y if y.dtype is dtype else y.to(dtype)

    def _is_dense(self, x: Tensor) -> bool:
        """PyTorch's group norm keeps channels last, if even an axis of length 1 has that stride."""
        if x.is_contiguous() or self._fused.op != "group_norm" or x.dim() != 4:
            return x.is_contiguous()
        _, channels, height, width = x.shape
        return x.stride() == (height * width * channels, 1, width * channels, channels)

    def _record(self, args: list[Any], x: Tensor, known: dict[Any, Any]) -> Any:
        """The op gets a copy of whatever it saves and the module's own code does not."""
        if is_observed(x):
            raise NotImplementedError
        given = [known[node] for _, node in self._operands]
        if not any(each.requires_grad for each in given):
            return self._op.direct(*args)
        kind = (x.dtype, *(each.requires_grad for each in given))
        if kind not in self._saves:
            small = self._small_inputs(x, known)
            operands = [
                small.setdefault(node, each).detach().requires_grad_(each.requires_grad)
                for (_, node), each in zip(self._operands, given, strict=True)
            ]
            small |= zip((node for _, node in self._operands), operands, strict=True)
            self._saves[kind] = find_saved(lambda: evaluate(self._fused, small), operands)
        *are_saved, is_result_saved = self._saves[kind]
        if self._op.saves_result:
            y = self._op.record(*args)
            return y if is_result_saved else y.clone()
        for (index, _), is_saved in zip(self._operands, are_saved, strict=True):
            args[index] = args[index] if is_saved else args[index].clone()
        return self._op.record(*args)

    def _small_inputs(self, x: Tensor, known: dict[Any, Any]) -> dict[Any, Any]:
        """For PyTorch's own ops to show what they do."""
        sizes = {each: each.length if each.is_fixed else 1 for each in self._sizes}
        shape = [1] if self._is_gated else [*sizes.values()]
        operands = self.match.arguments[: 2 if self._is_gated else 1]
        tensors = {each: known[each] for each in self._tensors}
        return sizes | tensors | {each: x.new_zeros(shape) for each in operands}

    def _result_type(self, x: Tensor, known: dict[Any, Any]) -> torch.dtype | None:
        """What promotion and autocast make of it, or None if the op cannot give that."""
        dtype = self._fused.dtype
        if dtype is None:
            try:
                dtype = evaluate(self._fused, self._small_inputs(x, known)).dtype
            except RuntimeError:
                return None
        is_usable = self._is_close(x.dtype) and self._is_close(dtype)
        return dtype if is_usable and (dtype is x.dtype or not self._is_gated) else None
