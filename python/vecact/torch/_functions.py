"""The ops of the op list, and the softmaxes."""

import math
from functools import partial
from typing import Any

import torch
from torch import Tensor

from .. import _core
from . import _formulas, _gradients
from ._definitions import Formula
from ._ops import REQUIRED, Argument, Op, X, as_function, optional
from ._stages import StagedOp

QUANTIZING: dict[Op | None, StagedOp] = {}
"""For each op that can, its form that writes codes. That of None only quantises."""


def _scalar(name: str, default: float | None) -> Argument:
    if default in (math.inf, -math.inf):  # A schema has no word for infinity.
        return Argument("float?", name, None)
    return Argument("float", name, REQUIRED if default is None else default)


def _gated_output(x: Tensor, up: Tensor | None, **_: object) -> Tensor:
    if up is not None:
        return x.new_empty(torch.broadcast_shapes(x.shape, up.shape))
    return x.new_empty((*x.shape[:-1], x.shape[-1] // 2) if x.dim() else ())


def _activation(name: str) -> Op:
    kind, defaults, _ = _core._op_list[name]
    formula = _formulas.of_op(name)
    scalars = [_scalar(*each) for each in defaults.items()]
    if kind == "unary":
        arguments, gradients = [X, *scalars, optional("bias")], partial(_gradients.unary, name)
        return Op(name, arguments, partial(_formulas.unary, formula), gradients=gradients)
    arguments = [X, optional("up"), *scalars, Argument("bool", "interleaved", False)]
    gradients = partial(_gradients.gated, name)
    return Op(name, arguments, partial(_formulas.gated, formula), _gated_output, None, gradients)


def _gated_in_stages(
    op: Op, /, x: Tensor, bias: Tensor | None, counts: Tensor | None, **rest: Any
) -> Tensor:
    if bias is not None and rest["up"] is not None:
        raise ValueError("a bias is added to an x that holds both inputs, so up must be None")
    if counts is not None:
        x = x.where((torch.arange(x.size(1), device=x.device) < counts[:, None])[..., None], 0)
    if bias is None:
        return op.formula(x=x, **rest)
    return op.formula(x=x.to(_formulas.parameter_type(x)) + bias, **rest).to(x.dtype)


def _function(name: str, op: Op) -> Formula:
    if "up" not in op.names:
        return as_function(op)
    arguments = [*op.arguments[:-1], optional("bias"), optional("counts")]
    formula = partial(_gated_in_stages, op)
    staged = QUANTIZING[op] = StagedOp(f"{name}_staged", arguments, formula, _gated_output, name)
    return as_function(op, staged.run)


def _softmax(name: str, formula: Formula) -> Formula:
    op = Op(
        name, [X, Argument("int", "axis", -1)], formula, gradients=partial(_gradients.unary, name)
    )

    def widened(x: Tensor, axis: int, accuracy: str, dtype: torch.dtype) -> Tensor:
        return op.call(x.to(dtype), axis, accuracy)

    return as_function(op, widened)


OPS = {name: _activation(name) for name, row in _core._op_list.items() if row[0] != "binary"}
ACTIVATIONS = {name: _function(name, op) for name, op in OPS.items()}
softmax = _softmax("softmax", _formulas.softmax)
log_softmax = _softmax("log_softmax", _formulas.log_softmax)
