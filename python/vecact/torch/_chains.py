"""Joins the stages of a graph into the calls that vecact has: a residual, a norm, an activation."""

from dataclasses import dataclass, field
from typing import Any

import torch
from torch import fx

from ._functions import OPS
from ._fx import Stage, example, is_plain, is_readable, lengths, name_of, readers, stage_of
from ._graph import NORMS
from ._ops import Op
from ._snakes import WITH_RESIDUAL

_SNAKE_PARAMETERS = ("alpha", "gain", "beta", "model")


@dataclass
class Chain:
    op: Op
    arguments: dict[str, Any]
    root: fx.Node
    inner: set[fx.Node]
    stages: list[str]
    difference: float
    sum: fx.Node | None = None  # The residual's, which other nodes may read.
    affine: list[tuple[str, fx.Node]] = field(default_factory=list)
    """Products and sums after the norm, in their order, which its weight and its bias take in."""

    @staticmethod
    def of(stage: Stage) -> "Chain":
        found, op = stage.match, OPS[stage.match.op]
        arguments = dict(zip(op.names, found.arguments, strict=False))
        return Chain(op, arguments, stage.root, stage.inner, [found.op], found.difference)

    @property
    def x(self) -> fx.Node:
        x: fx.Node = self.arguments["x"]
        return x

    @property
    def operands(self) -> list[fx.Node]:
        given = (*self.arguments.values(), *(each for _, each in self.affine))
        return [each for each in given if isinstance(each, fx.Node)]

    @property
    def symbolic_floats(self) -> list[torch.SymFloat]:
        given = (example(each) for node in self.inner for each in node.all_input_nodes)
        return [each for each in given if isinstance(each, torch.SymFloat)]

    @property
    def needs_gradient(self) -> bool:
        return bool(example(self.root).requires_grad)


def _are_alike(a: object, b: fx.Node) -> bool:
    return (
        isinstance(a, fx.Node)
        and is_plain(a)
        and lengths(a) == lengths(b)
        and example(a).dtype is example(b).dtype
    )


def _is_per_channel(node: object, of: fx.Node) -> bool:
    """It may differ from one batch item to the next."""
    if not isinstance(node, fx.Node) or not is_plain(node) or len(lengths(of)) < 3:
        return False
    batch, channels, *time = lengths(of)
    return lengths(node) in ((items, channels, *[1] * len(time)) for items in (1, batch))


def _norm_of(root: fx.Node) -> Chain | None:
    """With any scaling and shifting that follows a group norm, as in AdaIN."""
    affine: list[tuple[str, fx.Node]] = []
    steps, node = set(), root
    while (stage := stage_of(node)) is None or stage.match.op not in NORMS:
        if name_of(node) not in ("add", "mul") or node.kwargs or not is_readable(node):
            return None
        a, b = node.args[:2]
        n, factor = (a, b) if _is_per_channel(b, root) else (b, a)
        if not (isinstance(n, fx.Node) and isinstance(factor, fx.Node)):
            return None
        if not (_is_per_channel(factor, root) and _are_alike(n, root) and readers(n) == {node}):
            return None
        affine.insert(0, (name_of(node), factor))
        steps.add(node)
        node = n
    if affine and stage.match.op != "group_norm":
        return None
    chain = Chain.of(stage)
    chain.root, chain.affine, chain.inner = root, affine, chain.inner | steps
    return chain


def _after_norm(chain: Chain) -> Chain:
    """The chain is an activation, which the norm that alone feeds it may be able to apply."""
    name, given = chain.stages[0], chain.arguments
    source = given["up"] if name.endswith("_and_mul") else chain.x
    norm = _norm_of(source) if readers(source) <= chain.inner else None
    if norm is None or not (_are_alike(norm.x, chain.root) and _are_alike(source, chain.root)):
        return chain
    if name == "snake" and norm.stages == ["group_norm"] and given["axis"] == 1:
        norm.arguments |= {key: given[key] for key in _SNAKE_PARAMETERS}
    elif name.endswith("_and_mul") and norm.stages == ["rms_norm"] and _are_alike(chain.x, source):
        norm.arguments["gate"] = chain.x
    elif chain.op.names != ("x", "bias", "accuracy"):
        return chain
    norm.arguments["activation"] = name
    norm.root, norm.inner, norm.stages = chain.root, norm.inner | chain.inner, [*norm.stages, name]
    norm.difference = max(norm.difference, chain.difference)
    return norm


def _take_residual(chain: Chain) -> None:
    h, op = chain.x, WITH_RESIDUAL.get(chain.stages[0], chain.op)
    if "residual" not in op.names or name_of(h) != "add" or h.kwargs or not is_readable(h):
        return
    is_read_later = all(each in chain.inner or each > chain.root for each in h.users)
    terms = [each for each in h.args if _are_alike(each, h) and example(each).is_contiguous()]
    if is_read_later and len(terms) == len(h.args) == 2 and _are_alike(h, chain.root):
        chain.arguments |= {"x": terms[0], "residual": terms[1]}
        chain.op, chain.sum, chain.stages = op, h, ["add", *chain.stages]


def _take_interleaving(chain: Chain) -> None:
    halves = [chain.x, chain.arguments["up"]]
    if all(name_of(each) == "getitem" for each in halves):
        (whole, even), (other, odd) = (each.args for each in halves)
        is_paired = (even, odd) == ((..., slice(None, None, 2)), (..., slice(1, None, 2)))
        if is_paired and whole is other and lengths(halves[0]) == lengths(halves[1]):
            chain.arguments |= {"x": whole, "up": None, "interleaved": True}


def chain_of(root: fx.Node, is_eager: bool) -> Chain | None:
    if not is_readable(root) or name_of(root) == "dropout":
        return None
    stage, y = stage_of(root), example(root)
    can_join = not y.requires_grad  # A backward pass would compute all the stages again.
    chain = Chain.of(stage) if stage is not None else _norm_of(root) if can_join else None
    if chain is None:
        return None
    if can_join and chain.stages[0] not in NORMS:
        chain = _after_norm(chain)
    # On a GPU, Inductor adds a convolution's bias in the same kernel as the residual.
    if can_join and (is_eager or not y.is_cuda):
        _take_residual(chain)
    if chain.op.is_gated:
        _take_interleaving(chain)
    return chain
