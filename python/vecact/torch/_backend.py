"""The backend of torch.compile: it puts vecact's ops into a graph where they gain."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import fx

from ._chains import Chain, chain_of
from ._channels_last import move_channels_last
from ._fx import example, lengths, may_have_effects, name_of, now, readers
from ._graph import NORMS
from ._ops import check_accuracy
from ._patterns import AS_FAST, is_close
from ._quantizing import Quantization, can_take, quantization_of, replace_quantization
from ._replacing import replace
from ._report import Left, Report, Swapped

# On a CPU, the elements from which an op's gain over Inductor's code repays a call from Python.
_REPAYS_FROM = {
    "snake_filtered": 0,
    **dict.fromkeys(("gelu", "gelu_tanh", "tanh", "softcap"), 1 << 16),
    **dict.fromkeys(("snake", "layer_norm", "group_norm"), 1 << 19),
}
# On a GPU, Inductor's other kernels are as fast as a copy, and also add a convolution's bias.
_REPAYS_ON_A_GPU = {"snake_filtered": 0}
_REPAYS_IN_GPU_TRAINING = {"snake_filtered": 0, "snake": 1 << 24}
_CODES_REPAY_FROM = {"cpu": 1 << 16, "cuda": 1 << 24}
# The elements that take as long as an eager node's own call, and the nodes that ours takes.
_NODE = {"cpu": 1 << 14, "cuda": 1 << 21}
_NODES_IN_A_CALL = {"cpu": 3, "cuda": 6}
# Dynamo keeps one example of a tensor, which after these shows only its last shape.
_RESHAPING = {
    *("as_strided_", "resize_", "resize_as_", "set_", "squeeze_", "unsqueeze_"),
    *("swapaxes_", "swapdims_", "t_", "transpose_"),
}
_ELSEWHERE = "its tensors are not all on one CPU or CUDA device"
_MAY_WRITE = "a node among its own may write to a tensor, or change a mode"


def _nodes_from(first: fx.Node, last: fx.Node) -> Iterator[fx.Node]:
    while first is not last:
        yield first
        first = first.next


def _hazard(chain: Chain, writers: set[fx.Node]) -> str:
    """Why the call might not give what the chain does."""
    y, x = example(chain.root), example(chain.x)
    if y.device.type not in ("cpu", "cuda") or any(
        example(each).device != y.device for each in chain.operands
    ):
        return _ELSEWHERE
    if not is_close(chain.difference, x.dtype) or not is_close(chain.difference, y.dtype):
        return f"its constants are too coarse for {y.dtype}"
    up = chain.arguments.get("up") if chain.op.is_gated else None
    if up is not None and example(up).dtype is not x.dtype:
        return "its inputs have two dtypes"
    ours = torch.empty_like(x) if chain.op.follows_x else y.new_empty(y.shape)
    is_alike = str(ours.stride()) == str(y.stride()) and "log_sigmoid" not in chain.stages
    if not (is_alike or (ours.is_contiguous() and y.is_contiguous())):
        return "its result has other strides than vecact's"
    large = (n for n in chain.inner - {chain.root} if lengths(n) == lengths(chain.root))
    if any(not readers(each) <= chain.inner for each in large):
        return "another node reads a value inside it"
    first = min(chain.inner | {chain.sum or chain.root})
    if not writers.isdisjoint(_nodes_from(first, chain.root)):
        return _MAY_WRITE
    # An epsilon is symbolic only by Dynamo's default. Each new temperature would be compiled anew.
    if chain.symbolic_floats and {*NORMS, "snake", "snake_filtered"}.isdisjoint(chain.stages):
        return "a number in it may vary"
    return ""


def _no_gain(chain: Chain, is_eager: bool) -> str:
    y, stages = example(chain.root), set(chain.stages)
    as_fast = f"{'PyTorch' if is_eager else 'Inductor'} is as fast"
    # A size that varies counts as it is now. A guard would compile the model again for each layer.
    size = math.prod(map(now, y.shape))
    limits = _REPAYS_FROM
    if y.is_cuda:
        limits = _REPAYS_IN_GPU_TRAINING if chain.needs_gradient else _REPAYS_ON_A_GPU
    if stages <= {*AS_FAST, "add"} if is_eager else stages.isdisjoint(limits):
        return as_fast
    if is_eager:
        place = "cuda" if y.is_cuda else "cpu"
        repays = len(chain.inner) * (size / _NODE[place] + 1) >= _NODES_IN_A_CALL[place]
    else:
        repays = any(size >= limits.get(each, math.inf) for each in stages)
    return "" if repays else "it is too small to repay a call"


def _origin(nodes: set[fx.Node], root: fx.Node) -> tuple[str, str]:
    """The path and the class of the innermost module that has them all."""
    first, last = (node.meta.get("nn_module_stack", {}).values() for node in (min(nodes), root))
    path, kind = [(root.name, "the top level"), *(m for m in last if m in first)][-1]
    return path, getattr(kind, "__name__", str(kind))


def _rewrite_quantization(
    found: Quantization, writers: set[fx.Node], accuracy: str, is_eager: bool
) -> tuple[Swapped | Left, set[fx.Node]]:
    """Also gives the nodes that are gone."""
    chain, y = chain_of(found.source, is_eager), example(found.source)
    if chain is not None and (_hazard(chain, writers) or not can_take(found, chain)):
        chain = None
    nodes = found.inner | (chain.inner if chain else set())
    name, original = _origin(nodes, found.codes)
    stages = " + ".join([*(chain.stages if chain else []), "quantize"])
    reason = ""
    if not is_eager and math.prod(map(now, y.shape)) < _CODES_REPAY_FROM.get(y.device.type, 0):
        reason = "it is too small to repay a call"
    if y.device.type not in _CODES_REPAY_FROM:
        reason = _ELSEWHERE
    if not writers.isdisjoint(_nodes_from(min(nodes), found.codes)):
        reason = _MAY_WRITE
    if reason:
        return Left(name, f"{original} ({stages})", reason), set()
    replace_quantization(found, chain, accuracy)
    gone = nodes | ({chain.sum} if chain and chain.sum else set())
    return Swapped(name, original, stages, chain.difference if chain else 0), gone


def rewrite(graph: fx.Graph, accuracy: str, is_eager: bool) -> Report:
    report = Report()
    is_opaque = any(name_of(n) in _RESHAPING or "make_dual" in str(n.target) for n in graph.nodes)
    writers = set(filter(may_have_effects, graph.nodes))
    seen: set[fx.Node | None] = set()
    for node in reversed(list(graph.nodes)):
        if node not in seen and not is_opaque and (found := quantization_of(node)):
            entry, gone = _rewrite_quantization(found, writers, accuracy, is_eager)
            seen |= gone
            if isinstance(entry, Left):
                report.left.insert(0, entry)
            else:
                report.swapped.insert(0, entry)
        if node in seen or (chain := chain_of(node, is_eager)) is None:
            continue
        seen |= chain.inner
        (name, original), stages = _origin(chain.inner, chain.root), " + ".join(chain.stages)
        stages = stages.replace("snake_filtered", "snake_antialiased")
        if is_opaque:
            reason = "its graph reshapes in place, or has forward-mode gradients"
        else:
            reason = _no_gain(chain, is_eager) or _hazard(chain, writers)
        if reason:
            report.left.insert(0, Left(name, f"{original} ({stages})", reason))
        else:
            report.swapped.insert(0, Swapped(name, original, stages, chain.difference))
            seen.add(chain.sum)
            replace(chain, accuracy, is_eager)
    for node in () if is_eager or is_opaque else move_channels_last(graph):
        report.swapped.append(Swapped(node.name, "a convolution", "one with channels last", 0))
    return report


def backend(
    module: fx.GraphModule,
    inputs: Sequence[Any],
    *,
    mode: str | None = None,
    options: dict[str, Any] | None = None,
    name: str | None = None,
) -> Callable[..., Any]:
    """torch.compile(model, backend="vecact").

    Its own options are "rest" ("inductor" or "eager"), "accuracy", and "report", a function that
    gets each graph's Report. Inductor gets the others, and the mode.
    """
    settings = dict(options or {})
    rest, show = settings.pop("rest", "inductor"), settings.pop("report", None)
    accuracy = check_accuracy(settings.pop("accuracy", "precise"))
    if rest not in ("inductor", "eager"):
        raise ValueError(f"rest={rest!r} is unknown; the choices are 'inductor', 'eager'")
    if rest == "eager" and settings:
        raise ValueError(f"the option {next(iter(settings))!r} is unknown without Inductor")
    report = rewrite(module.graph, accuracy, rest == "eager")
    module.recompile()
    if show is not None:
        show(report)
    if rest == "eager":
        return module.forward

    # The manual of torch.compile names both of these. Their module takes seconds to import.
    from torch._inductor import compile, list_mode_options  # noqa: PLC0415

    compiled: Callable[..., Any] = compile(
        module, list(inputs), list_mode_options(mode or "default") | settings
    )
    return compiled
