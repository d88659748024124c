"""Calls a matched op so that its result's dtype and strides, and what autograd saves, are those of
the graph that it stands for."""

import warnings
from typing import Any

import torch
from torch import Tensor

from ._functions import OPS
from ._graph import NORMS, Node, Size, evaluate
from ._ops import is_observed
from ._patterns import Match, is_close
from ._saving import find_saved

Known = dict[Any, Any]  # The values of a graph's nodes.

# PyTorch's results of these do not follow x's strides. log_sigmoid's depend on the device.
_CONTIGUOUS = ("snake_filtered", "log_sigmoid", *NORMS)


class Call:
    def __init__(
        self, match: Match, fused: Node, sizes: list[Size], tensors: list[Node], accuracy: str
    ) -> None:
        """`fused` is what the op computes. `sizes` and `tensors` are its graph's other inputs."""
        self._match, self._fused, self._sizes, self._tensors = match, fused, sizes, tensors
        self._op = op = OPS[match.op]
        self._result_types: dict[torch.dtype, torch.dtype | None] = {}
        self._saves: dict[tuple[Any, ...], list[bool]] = {}
        rest = op.arguments[len(match.arguments) : -1]
        self._arguments: list[Any] = [*match.arguments, *(a.default for a in rest), accuracy]
        while self._arguments[-1] == op.arguments[len(self._arguments) - 1].default:
            self._arguments.pop()  # The dispatcher takes its time over each.
        self._operands = [each for each in enumerate(self._arguments) if type(each[1]) is Node]

    def run(self, known: Known, may_train: bool) -> Tensor | None:
        """None if PyTorch's own ops must."""
        args = self._arguments.copy()
        for index, node in self._operands:
            args[index] = known[node] if node in known else evaluate(node, known)
        x = args[0]
        if type(x) is not Tensor or (
            self._op.is_gated and (type(args[1]) is not Tensor or args[1].dtype is not x.dtype)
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
        if self._match.op in _CONTIGUOUS and not self._is_dense(x):
            if self._match.op != "snake_filtered" or is_observed(x):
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

    def _record(self, args: list[Any], x: Tensor, known: Known) -> Any:
        """The op gets a copy of whatever it saves and the module's own code does not."""
        if is_observed(x):
            raise NotImplementedError
        given: list[Tensor] = [known[node] for _, node in self._operands]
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

    def _small_inputs(self, x: Tensor, known: Known) -> Known:
        """For PyTorch's own ops to show what they do."""
        sizes = {each: each.length if each.is_fixed else 1 for each in self._sizes}
        shape = [1] if self._op.is_gated else [*sizes.values()]
        operands = self._match.arguments[: 2 if self._op.is_gated else 1]
        tensors = {each: known[each] for each in self._tensors}
        return sizes | tensors | {each: x.new_zeros(shape) for each in operands}

    def _result_type(self, x: Tensor, known: Known) -> torch.dtype | None:
        """What promotion and autocast make of it, or None if the op cannot give that."""
        dtype = self._fused.dtype
        if dtype is None:
            try:
                dtype = evaluate(self._fused, self._small_inputs(x, known)).dtype
            except RuntimeError:
                return None
        is_usable = all(is_close(self._match.difference, each) for each in (x.dtype, dtype))
        return dtype if is_usable and (dtype is x.dtype or not self._op.is_gated) else None
