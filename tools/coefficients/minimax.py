"""Weighted minimax fitting, with coefficients that are exact in a binary floating-point format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from mpmath import mp

mp.prec = 320  # The normal equations of a degree-12 rational function lose about 200 bits.

Real: TypeAlias = Any  # mpmath.mpf, which has no type information.

# Maps (coefficients, x) to the weighted error at x and its gradient over the coefficients.
ErrorModel: TypeAlias = Callable[[Sequence[Real], Real], tuple[Real, list[Real]]]


@dataclass(frozen=True)
class Fit:
    coefficients: list[Real]
    worst_error: Real


def round_to(bits: int, value: Real) -> Real:
    """Rounds to the nearest number with a significand of `bits` bits."""
    with mp.workprec(bits):
        return +mp.mpf(value)


def horner(coefficients: Sequence[Real], x: Real) -> Real:
    """Evaluates a polynomial given from its constant term up."""
    return mp.polyval(list(reversed(coefficients)), x)


def nodes(low: Real, high: Real, count: int = 100) -> list[Real]:
    """Chebyshev nodes: they crowd at the ends, where a fit's error moves fastest."""
    angles = (mp.pi * (i + mp.mpf(0.5)) / count for i in range(count))
    return [low + (high - low) * (1 - mp.cos(angle)) / 2 for angle in angles]


def least_squares_step(
    model: ErrorModel,
    coefficients: Sequence[Real],
    xs: Sequence[Real],
    weights: Sequence[Real],
    free: Sequence[int],
) -> list[Real]:
    """One Gauss-Newton step, damped until it helps, on the coefficients listed in `free`."""
    errors, gradients = zip(*(model(coefficients, x) for x in xs), strict=True)
    columns = [[gradient[i] for gradient in gradients] for i in free]
    weighted = [[w * v for w, v in zip(weights, column, strict=True)] for column in columns]
    gram = mp.matrix([[mp.fdot(left, right) for right in columns] for left in weighted])
    slope = mp.matrix([mp.fdot(left, errors) for left in weighted])
    cost = mp.fdot(weights, [e * e for e in errors])
    for damping in (0, *(mp.mpf(10) ** -k for k in range(16, -1, -2))):
        scaled = mp.diag([damping * gram[i, i] for i in range(len(free))])
        moved = list(coefficients)
        for i, step in zip(free, mp.lu_solve(gram + scaled, slope), strict=True):
            moved[i] -= step
        if mp.fdot(weights, [model(moved, x)[0] ** 2 for x in xs]) <= cost:
            return moved
    return list(coefficients)


def minimax(model: ErrorModel, start: Sequence[Real], xs: Sequence[Real], bits: int) -> Fit:
    """Lawson's reweighting; then rounds one coefficient at a time and refits the others."""
    coefficients = list(start)
    weights = [mp.one] * len(xs)
    free = list(range(len(start)))
    for iteration in range(30):
        coefficients = least_squares_step(model, coefficients, xs, weights, free)
        if iteration >= 4:  # A nonlinear model has settled by now.
            errors = [abs(model(coefficients, x)[0]) for x in xs]
            mean = mp.fdot(weights, errors) / len(xs)
            weights = [w * e / mean + 1e-4 for w, e in zip(weights, errors, strict=True)]
    while free:
        i = free.pop(0)
        coefficients[i] = round_to(bits, coefficients[i])
        if free:
            coefficients = least_squares_step(model, coefficients, xs, weights, free)
    return Fit(coefficients, max(abs(model(coefficients, x)[0]) for x in xs))


def fit_polynomial(
    target: Callable[[Real], Real],
    weight: Callable[[Real], Real],
    degree: int,
    xs: Sequence[Real],
    bits: int,
) -> Fit:
    """Minimises the largest weight(x) * |p(x) - target(x)|."""
    samples = {x: (target(x), weight(x)) for x in xs}

    def model(c: Sequence[Real], x: Real) -> tuple[Real, list[Real]]:
        value, scale = samples[x]
        return scale * (horner(c, x) - value), [scale * x**i for i in range(degree + 1)]

    return minimax(model, [mp.zero] * (degree + 1), xs, bits)
