"""Finds a dynamic quantisation to fp8 in a graph, and puts an op in its place.

It is spelled `scales = y.abs().amax(-1, keepdim=True).clamp(min=floor) / 448` in f32, and then
`(y / scales).to(torch.float8_e4m3fn)`, on rows or on a view of their groups.
"""

import operator
from typing import Any, NamedTuple

import torch
from torch import Tensor, fx

from ._chains import Chain
from ._functions import QUANTIZING
from ._fx import example, is_plain, lengths, name_of, readers

_LARGEST = 448
_VIEWS = ("view", "reshape", "unflatten")


class Quantization(NamedTuple):
    source: fx.Node
    view: fx.Node | None  # As groups.
    floor: float
    scales: fx.Node
    codes: fx.Node
    inner: set[fx.Node]


class _MismatchError(Exception):
    pass


class _Walk:
    """From the codes back to the source."""

    def __init__(self) -> None:
        self.inner: set[fx.Node] = set()

    def take(self, node: Any, name: str, *keys: str) -> list[Any]:
        """The node's input and its other arguments, which are None where they are not given."""
        is_known = isinstance(node, fx.Node) and name_of(node) == name and node.args
        if not is_known or len(node.args) > len(keys) + 1 or not set(node.kwargs) <= set(keys):
            raise _MismatchError
        self.inner.add(node)
        return [*node.args, *map(node.kwargs.get, keys[len(node.args) - 1 :])]

    def before_widening(self, node: Any) -> Any:
        while is_plain(node) and name_of(node) in ("float", "to") and not node.kwargs:
            if example(node).dtype is not torch.float32 or not is_plain(node.args[0]):
                break
            self.inner.add(node)
            node = node.args[0]
        return node

    def find(self, codes: fx.Node) -> Quantization:
        ratio, _ = self.take(codes, "to", "dtype")
        if name_of(ratio) == "clamp":
            ratio, *bounds = self.take(ratio, "clamp", "min", "max")
            _require(bounds == [-_LARGEST, _LARGEST])
        groups, scales = self.take(ratio, "div", "other")
        floored, largest = self.take(scales, "div", "other")
        _require(
            largest == _LARGEST and is_plain(floored) and example(floored).dtype is torch.float32
        )
        is_clamp = name_of(floored) == "clamp"
        size, floor = self.take(floored, "clamp" if is_clamp else "clamp_min", "min")
        sizes, axis, keeps = self.take(self.before_widening(size), "amax", "dim", "keepdim")
        groups = self.before_widening(groups)
        (measured,) = self.take(self.before_widening(sizes), "abs")
        _require(self.before_widening(measured) is groups and is_plain(groups) and keeps is True)
        _require(example(groups).dim() > 0 and axis in (-1, example(groups).dim() - 1))
        _require(isinstance(floor, float) and 2.0**-100 <= floor <= 2.0**100)
        source, view = groups, None
        if name_of(groups) in _VIEWS and _splits_rows(groups) and readers(groups) <= self.inner:
            self.inner.add(groups)
            source, view = self.before_widening(groups.args[0]), groups
        _require(all(readers(each) <= self.inner for each in self.inner - {scales, codes}))
        y = example(source)
        _require(y.itemsize <= 4 and y.is_contiguous() and not y.requires_grad)
        _require(all(example(each).device == y.device for each in self.inner))
        return Quantization(source, view, floor, scales, codes, self.inner)


def _require(condition: object) -> None:
    if not condition:
        raise _MismatchError


def _splits_rows(view: fx.Node) -> bool:
    whole = view.args[0] if view.args else None
    if not (isinstance(whole, fx.Node) and is_plain(whole) and lengths(whole)):
        return False
    # The same view is later taken of the codes, whose dtype is another.
    if any(isinstance(each, torch.dtype) for each in (*view.args, *view.kwargs.values())):
        return False
    cols, group = lengths(whole)[-1], lengths(view)[-1]
    return isinstance(cols, int) and isinstance(group, int) and group > 0 and cols % group == 0


def quantization_of(node: fx.Node) -> Quantization | None:
    if getattr(example(node), "dtype", None) is not torch.float8_e4m3fn:
        return None
    try:
        return _Walk().find(node)
    except _MismatchError:
        return None


def can_take(found: Quantization, chain: Chain) -> bool:
    """Whether the chain that ends in the source can write the codes in its place."""
    is_alike = example(chain.x).dtype is example(chain.root).dtype
    return chain.op in QUANTIZING and is_alike and readers(chain.root) <= found.inner


def _one_for_each_row(scales: Tensor, codes: Tensor) -> Tensor:
    return scales.reshape(*codes.shape[:-1], 1)


def replace_quantization(found: Quantization, chain: Chain | None, accuracy: str) -> None:
    graph, op = found.codes.graph, QUANTIZING[chain.op if chain else None]
    given: dict[str, Any] = {a.name: a.default for a in op.arguments}
    given |= chain.arguments if chain else {"x": found.source}
    given |= {"codes": "float8_e4m3fn", "floor": found.floor, "accuracy": accuracy}
    given["group"] = found.view and lengths(found.view)[-1]
    for number in chain.symbolic_floats if chain else ():
        float(number)  # Dynamo guards it from here on.
    olds = [found.codes, found.scales, *([chain.sum] if chain and chain.sum else [])]
    with graph.inserting_before(chain.root if chain else min(found.inner)):
        call = graph.call_function(op.op, tuple(given[key] for key in op.names))
        news = [graph.call_function(operator.getitem, (call, i)) for i in range(len(olds))]
    if (view := found.view) is not None:
        with graph.inserting_before(view):  # Only there are its sizes known.
            codes = news[0] = graph.create_node(
                view.op, view.target, (news[0], *view.args[1:]), view.kwargs
            )
            news[1] = graph.call_function(_one_for_each_row, (news[1], codes))
    inner = found.inner | (chain.inner if chain else set())
    for old, new in zip(olds, news, strict=True):
        new.meta |= old.meta
        old.replace_all_uses_with(new, lambda user: user not in inner)
    for node in sorted(inner | set(olds), reverse=True):
        if not node.users and node.op != "placeholder":
            graph.erase_node(node)
