"""Puts the call of an op in the place of a chain of nodes."""

import operator
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import fx

from ._chains import Chain
from ._formulas import parameter_type
from ._fx import example, name_of, readers
from ._stages import StagedOp

_MAKE_A_TENSOR = ("add", "mul", "div", "linear", "matmul", "conv1d", "conv2d", "conv_transpose1d")


def _fold_affine(graph: fx.Graph, chain: Chain) -> dict[str, Any]:
    """The weight and the bias, as [batch, channels] or [channels]."""
    dtype = parameter_type(example(chain.root))

    def widened(node: fx.Node | None) -> fx.Node | None:
        return node and graph.call_method("to", (node, dtype))

    def combine(op: Callable[..., Any], a: fx.Node | None, b: fx.Node | None) -> fx.Node | None:
        return b if a is None else graph.call_function(op, (a, b))

    weight, bias = widened(chain.arguments["weight"]), widened(chain.arguments["bias"])
    for name, node in chain.affine:
        operand = widened(graph.call_method("flatten", (node, 1)))
        if name == "mul":
            weight = combine(operator.mul, weight, operand)
            bias = bias and combine(operator.mul, bias, operand)
        else:
            bias = combine(operator.add, bias, operand)
    return {"weight": weight, "bias": bias}


def _may_be_written(node: fx.Node, chain: Chain) -> bool:
    """False if no other tensor can share its memory, in the graph or outside."""
    return any(name_of(each) not in _MAKE_A_TENSOR for each in {node} | readers(node) - chain.inner)


def _is_last_reader(chain: Chain) -> bool:
    """Whether the op can work in place, and nothing seems to need x or the residual afterwards."""
    if chain.needs_gradient or "snake_filtered" in chain.stages or chain.op.is_gated:
        return False
    spent = filter(None, (chain.x, chain.arguments.get("residual")))
    return all(each.op != "placeholder" and max(readers(each)) <= chain.root for each in spent)


def _call(chain: Chain, given: dict[str, Any], is_eager: bool) -> list[fx.Node]:
    """Its results: y, and any sum."""
    graph, op = chain.root.graph, chain.op

    def copy(keys: Iterable[str]) -> list[fx.Node]:
        copies = {key: graph.call_method("clone", (given[key],)) for key in keys if given.get(key)}
        given.update(copies)
        return list(copies.values())

    if not is_eager and _is_last_reader(chain):
        results = copy(("x", "residual"))  # Inductor drops each copy that is not needed.
        graph.call_function(op.in_place, tuple(given[key] for key in op.names))
        return results
    # Autograd raises if what it has saved is overwritten, and the chain may have saved less.
    is_wary = is_eager and chain.needs_gradient and len(chain.inner) > 1
    if is_wary and not op.saves_result:
        copy([key for key in op.tensors if given[key] and _may_be_written(given[key], chain)])
    y = graph.call_function(op.op, tuple(given[key] for key in op.names))
    if isinstance(op, StagedOp):
        return [graph.call_function(operator.getitem, (y, i)) for i in range(2 if chain.sum else 1)]
    return [graph.call_method("clone", (y,)) if is_wary and op.saves_result else y]


def replace(chain: Chain, accuracy: str, is_eager: bool) -> None:
    for number in chain.symbolic_floats:
        float(number)  # Dynamo guards it from here on.
    graph, op, dtype = chain.root.graph, chain.op, example(chain.root).dtype
    with graph.inserting_before(chain.root):
        given: dict[str, Any] = {a.name: a.default for a in op.arguments} | chain.arguments
        given |= {"accuracy": accuracy} | (_fold_affine(graph, chain) if chain.affine else {})
        wide = torch.promote_types(example(chain.x).dtype, dtype)
        for key in ("x", "up") if op.is_gated else ("x",):
            if given[key] is not None and example(given[key]).dtype is not wide:
                given[key] = graph.call_method("to", (given[key], wide))
        y, *h = _call(chain, given, is_eager)
        results = {chain.root: y if wide is dtype else graph.call_method("to", (y, dtype))}
        results |= {chain.sum: h[0]} if chain.sum else {}
    for old, new in results.items():
        new.meta |= old.meta
        old.replace_all_uses_with(new, lambda user: user not in chain.inner)
    for node in sorted(chain.inner | results.keys(), reverse=True):
        if not node.users and node.op != "placeholder":
            graph.erase_node(node)
