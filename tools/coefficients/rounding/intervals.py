"""For each 16-bit input, the floats that round as the true result does."""

from collections.abc import Callable
from dataclasses import astuple, dataclass
from functools import cache

import gmpy2
import numpy as np
from gmpy2 import erfc, exp, expm1, log, log1p, mpfr, sqrt, tanh
from minimax import Real

from .gpu import Array

gmpy2.get_context().precision = 200  # silu(2^-133) is 2^-134 of itself away from a tie.

SMALLEST_NORMAL, LARGEST_FLOAT = 2.0**-126, 2.0**128 - 2.0**104
BITS = {"f16": 11, "bf16": 8}
LOWEST_EXPONENT = {"f16": -14, "bf16": -126}
LARGEST = {"f16": 65504.0, "bf16": 255 * 2.0**120}

# An input with a bias, or a gate, is allowed a hundredth of an ULP before the rounding.
SPARE_ULPS = 0.009


def _swish(x: Real, z: Real) -> Real:
    return x / (1 + exp(-z))


def _softplus(x: Real) -> Real:
    return max(x, 0) + log1p(exp(-abs(x)))


DEFINITIONS: dict[str, Callable[[Real], Real]] = {
    "Exp": exp,
    "Expm1": expm1,
    "Gelu": lambda x: x * erfc(-x / sqrt(2)) / 2,
    "GeluQuick": lambda x: _swish(x, mpfr("1.702") * x),
    "GeluTanh": lambda x: _swish(x, sqrt(8 / gmpy2.const_pi()) * (x + mpfr("0.044715") * x**3)),
    "Log": log,
    "Log1p": log1p,
    "Mish": lambda x: x * tanh(_softplus(x)),
    "Sigmoid": lambda x: _swish(1, x),
    "Silu": lambda x: _swish(x, x),
    "Softplus": _softplus,
    "Tanh": tanh,
}


@dataclass
class Intervals:
    """The result at x must be a float in [low, high]."""

    x: Array
    low: Array
    high: Array

    def __getitem__(self, index: Array) -> "Intervals":
        return Intervals(self.x[index], self.low[index], self.high[index])

    def __add__(self, other: "Intervals") -> "Intervals":
        pairs = zip(astuple(self), astuple(other), strict=True)
        return Intervals(*map(np.concatenate, pairs))

    def hold(self, y: Array) -> Array:
        return (self.low <= y) & (y <= self.high)


def finite_numbers(tier: str) -> Array:
    bits = np.arange(1 << 16, dtype=np.uint32)
    x = bits.astype(np.uint16).view(np.float16) if tier == "f16" else (bits << 16).view(np.float32)
    return x[np.isfinite(x)].astype(np.float64)


@cache
def _truths(formula: str, tier: str) -> tuple[Array, list[Real]]:
    pairs = ((x, DEFINITIONS[formula](mpfr(x))) for x in finite_numbers(tier))
    x, y = zip(*(pair for pair in pairs if abs(pair[1]) < LARGEST[tier] * 2), strict=True)
    return np.array(x), list(y)


def _rounding_interval(x: float, truth: Real, tier: str) -> tuple[float, float]:
    size = abs(truth)
    if size < SMALLEST_NORMAL and (abs(x) > 1 or size == 0):  # A tail ends there.
        size = mpfr(0)
    exponent = max(gmpy2.get_exp(size) - 1 if size else -999, LOWEST_EXPONENT[tier])
    ulp = 2.0 ** (exponent + 1 - BITS[tier])
    nearest = float(gmpy2.rint(size / ulp)) * ulp
    is_power = nearest == 2.0**exponent and exponent > LOWEST_EXPONENT[tier]
    low = np.float32(min(nearest - ulp / (4 if is_power else 2), LARGEST_FLOAT))
    high = np.float32(nearest + ulp / 2 if nearest <= LARGEST[tier] else np.inf)
    # A tie would go to an even neighbour, or in a CPU's bf16 kernel to the larger one.
    is_odd = nearest / ulp % 2 == 1
    if is_odd:
        low = np.nextafter(low, high)
    if (is_odd or tier == "bf16") and high < np.inf:
        high = np.nextafter(high, low)
    return (-float(high), -float(low)) if truth < 0 else (float(low), float(high))


@cache
def of_rounding(formula: str, tier: str) -> Intervals:
    x, truths = _truths(formula, tier)
    bounds = [_rounding_interval(*each, tier) for each in zip(x, truths, strict=True)]
    return Intervals(x, *np.array(bounds).T)


@cache
def of_accuracy(formula: str, tier: str) -> Intervals:
    """The inputs of both types stand for those between them."""
    parts = [_truths(formula, each) for each in dict.fromkeys((tier, "f16"))]
    x = np.concatenate([inputs for inputs, _ in parts])
    y = np.array([float(each) for _, truths in parts for each in truths])
    spare = SPARE_ULPS * np.maximum(np.abs(y), 2.0 ** LOWEST_EXPONENT[tier]) / 2 ** BITS[tier]
    least = 2.0**-25 if tier == "f16" else SMALLEST_NORMAL
    return Intervals(x, y - spare, y + spare)[(least <= np.abs(y)) & (np.abs(y) <= LARGEST[tier])]
