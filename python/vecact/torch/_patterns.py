"""Finds which of vecact's ops computes a node of a graph. It knows nothing of modules."""

import math
from collections.abc import Callable, Iterator
from itertools import permutations, product
from typing import Any, NamedTuple

import torch

from ._algebra import NO_MATCH, Applied, Candidate, Parameter, Reader, Sum
from ._graph import FLOATS, Node, UnknownError
from ._norm_patterns import norms_for

TOLERANCE = 1e-6  # The two GELUs differ by 2e-4.
AS_FAST = ("relu", "leaky_relu", "hardsigmoid", "hardswish")  # In PyTorch.


class Match(NamedTuple):
    op: str
    arguments: tuple[Any, ...]
    """The first ones that the custom op takes, with nodes for tensors."""
    difference: float
    """The largest relative one between a constant of the graph and the op's."""


def is_close(difference: float, dtype: torch.dtype) -> bool:
    """Whether constants that differ so much are the same in that dtype."""
    return dtype in FLOATS and difference <= 4 * torch.finfo(dtype).eps


def _gelu_tanh(x: Sum) -> Sum:
    return x * (((x + x**3 * 0.044715) * math.sqrt(2 / math.pi)).apply("tanh") + 1) / 2


_SPELLED_OUT: dict[str, Callable[[Sum], Sum]] = {
    "gelu": lambda x: x * ((x / math.sqrt(2)).apply("erf") + 1) / 2,
    "gelu_tanh": _gelu_tanh,
    "gelu_quick": lambda x: x * (x * 1.702).apply("sigmoid"),
    "silu": lambda x: x * x.apply("sigmoid"),
    "mish": lambda x: x * x.apply("softplus").apply("tanh"),
    "relu2": lambda x: x.apply("relu") ** 2,
}
_NAMED = (
    *("gelu", "gelu_tanh", "silu", "mish", "sigmoid", "tanh", "softplus", "log_sigmoid"),
    *("relu", "hardsigmoid", "hardswish"),
)
_WITH_A_SCALAR = ("elu", "leaky_relu")
_GATES = ("silu", "gelu", "gelu_tanh", "relu", "sigmoid")


def _activations(x: Node) -> Iterator[tuple[str, Sum]]:
    yield from ((name, Sum.of(x).apply(name)) for name in _NAMED)
    yield from ((name, formula(Sum.of(x))) for name, formula in _SPELLED_OUT.items())


def _rate(argument: Sum) -> float | None:
    """The factor of a lone term, if it is in the range that ops take for one."""
    (_, factor), *others = argument.terms
    return factor if not others and 2**-16 <= factor <= 2**16 else None


def _unary(x: Node, applied: list[Applied]) -> Iterator[Candidate]:
    yield from ((name, (x, None), form) for name, form in _activations(x))
    for name, argument, scalars in applied:
        if name == "tanh" and (rate := _rate(argument)) is not None:
            yield "softcap", (x, 1 / rate, None), (Sum.of(x) * rate).apply(name) / rate
        if name in _WITH_A_SCALAR:
            yield name, (x, float(*scalars), None), Sum.of(x).apply(name, *scalars)


def _gated(gate: Node, up: Node, applied: list[Applied]) -> Iterator[Candidate]:
    for name, form in _activations(gate):
        if name in _GATES:
            yield f"{name}_and_mul", (gate, up, False), form * Sum.of(up)
    limits = {each.scalars[1] for each in applied if each.function == "clamp"}
    rates = {_rate(each.argument) for each in applied if each.function == "sigmoid"}
    for limit, rate in product(limits, rates):
        if rate is not None and 0 <= limit < math.inf:
            low = Sum.of(gate).apply("clamp", -math.inf, limit)
            form = (
                low * (low * rate).apply("sigmoid") * (Sum.of(up).apply("clamp", -limit, limit) + 1)
            )
            yield "clamped_swiglu", (gate, up, rate, float(limit), 1.0, False), form


def _snakes(x: Node, parameters: set[Parameter]) -> Iterator[Candidate]:
    axes = {each.axis for each in parameters} - {None}
    if len(axes) > 1 or x.shape is None:
        return
    axis = len(x.shape) + (axes.pop() or 0) if axes else 1
    v = Sum.of(x)
    for alpha, beta in product(parameters, repeat=2):
        a, b = Sum.of(alpha), Sum.of(beta)
        models = {
            "plain": (a, b),
            "dac": (a, b + 1e-9),
            "log_beta": (a.apply("exp"), b.apply("exp") + 1e-9),
        }
        for model, (frequency, divisor) in models.items():
            given = (x, alpha.node, None, axis, None if beta == alpha else beta.node, model)
            yield "snake", (*given, None, None), v + (frequency * v).apply("sin") ** 2 / divisor


def _elementwise(node: Node) -> Match:
    reader = Reader()
    formula = reader.read(node)
    factors = formula.factors()
    variables = [each for each in factors if isinstance(each, Node)]
    parameters = {each for each in factors if isinstance(each, Parameter)}
    applied = [each for each in factors if isinstance(each, Applied)]
    candidates: list[Candidate] = []
    if len(variables) == 2 and not parameters:
        candidates = [each for a, b in permutations(variables) for each in _gated(a, b, applied)]
    elif len(variables) != 1 or node.shape != variables[0].shape:
        pass
    elif not parameters:
        candidates += _unary(variables[0], applied)
    elif len(parameters) <= 2:
        candidates += _snakes(variables[0], parameters)
    found = _nearest(formula, candidates, reader.difference) or _nearest(*norms_for(node))
    if found is None:
        raise UnknownError(NO_MATCH)
    return found


def _nearest(formula: Sum, candidates: list[Candidate], least: float = 0) -> Match | None:
    for op, arguments, form in candidates:
        difference = max(formula.distance(form), least)
        if difference <= TOLERANCE:
            return Match(op, arguments, difference)
    return None


def _operand(node: Node, op: str, *rest: Any) -> Node:
    """The first operand of that op, whose further ones are these."""
    if node.op != op or node.args[1 : 1 + len(rest)] != rest:
        raise UnknownError(NO_MATCH)
    first: Node = node.args[0]
    return first


def _filtered(node: Node, op: str, padding: tuple[int, int]) -> tuple[Node, Node]:
    """The signal and the taps of a filter that all channels share, with a stride of 2."""
    signal = _operand(_operand(node, op), "pad", padding, "replicate")
    taps = _operand(node.args[1], "expand")
    if node.args[2] not in (2, (2,)) or taps.op != "attribute" or taps.shape != (1, 1, 12):
        raise UnknownError(NO_MATCH)
    return signal, taps


def _antialiased_snake(node: Node) -> Match:
    activated, down = _filtered(node, "conv1d", (5, 6))
    snake = _elementwise(activated)
    upsampled, *parameters = snake.arguments[:6]
    if snake.op != "snake" or parameters[2] != 1:
        raise UnknownError(NO_MATCH)
    doubled = Reader().read(_operand(upsampled, "crop", 15, -15))
    convolved = next(iter(doubled.factors()), None)
    if not isinstance(convolved, Node) or doubled != Sum.of(convolved) * 2:
        raise UnknownError(NO_MATCH)
    x, up = _filtered(convolved, "conv_transpose1d", (5, 5))
    return Match("snake_filtered", (x, *parameters, up, down), snake.difference)


def match(node: Node) -> Match:
    """Raises UnknownError if there is none. The caller sees to it that the dtypes are right."""
    return _antialiased_snake(node) if node.op == "conv1d" else _elementwise(node)
