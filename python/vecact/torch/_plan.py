"""How one of vecact's ops stands in for a module's forward, for one kind of input."""

from typing import Any

import torch
from torch import Tensor, nn

from ._algebra import NO_MATCH
from ._builders import DEPENDS_ON_A_LAYER
from ._call import Call, Known
from ._functions import OPS
from ._graph import FLOATS, NORMS, Node, Size, UnknownError, evaluate
from ._guard import Guard, Reads
from ._patterns import AS_FAST, Match, is_close, match
from ._saving import are_saves_watched
from ._trace import Trace

FEWEST_FOR_A_NORM, FEWEST_FOR_FEW_KERNELS = 1 << 19, 1 << 24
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
        if not is_close(self.match.difference, dtype):
            raise UnknownError(f"its constants are too coarse for {dtype}")
        self.guard = Guard(trace.reads)
        # TorchScript joins a function's ops on a GPU.
        has_few_kernels = trace.has_script or len(_steps_to(self._fused)) < _MANY_KERNELS
        self.fewest = (
            FEWEST_FOR_A_NORM if self.match.op in NORMS else 1,
            FEWEST_FOR_FEW_KERNELS if has_few_kernels else 1,
        )
        """The elements that repay a call from Python, on a CPU and on a GPU."""
        self._fixed = [(each.axis, each.length) for each in self._sizes if each.is_fixed]
        self._tensors = [each for each in trace.reads.inputs.values() if each.shape is not None]
        self._has_layers = bool(trace.layers)
        self._reuses_memory = False
        self._call = Call(self.match, self._fused, self._sizes, self._tensors, accuracy)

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

        is_gated = OPS[found.op].is_gated
        operands = found.arguments[: 2 if is_gated else 1]
        sources = {each.args[0].args[0] if each.op == "half" else each for each in operands}
        # A layer may write to x, so the op cannot wait for one to read x itself.
        is_whole = sources <= set(self._before or [self._x])
        is_in_order = layers == self._before + self._after and all(
            each.args[1] is self._x for each in self._before
        )
        if not is_whole or not is_in_order or (layers and not is_gated):
            raise UnknownError(NO_MATCH)
        return found

    def inputs(self, module: nn.Module, x: Tensor) -> Known | None:
        """None if the module or the input is no longer what was traced."""
        for axis, length in self._fixed:
            if x.shape[axis] != length:
                return None
        return self.guard.inputs(module, x)

    def run(self, x: Tensor, known: Known) -> Any:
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
        y = self._call.run(known, may_train)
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
